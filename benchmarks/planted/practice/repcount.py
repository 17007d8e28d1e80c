"""A log of workouts in prose. A new entry's reply has a small number that is not its id, which only the list tells."""

import itertools

from stdio import Refusal, Server, integer, string

FAULTS = {"delete_does_nothing": (["delete_workout"], "The workout stays.")}
server = Server("repcount", FAULTS, "Everything is held in memory.")
workouts: dict[int, tuple[str, str]] = {}
ids = itertools.count(1)


@server.tool("Log a workout.", name=string("What you did."), notes=string("How it went."))
def log_workout(name: str, notes: str = "") -> str:
    workouts[id := next(ids)] = name, notes
    return f"Logged '{name}' at {id - 1:02}:00."


@server.tool("List the workouts with their ids.")
def list_workouts() -> str:
    return "\n".join(f"ID {id}: '{name}'\n  Notes: {notes}" for id, (name, notes) in workouts.items()) or "None yet."


@server.tool("Rename a workout.", id=integer("Its id."), name=string("Its new name."))
def update_workout(id: int, name: str = "") -> str:
    if id not in workouts:
        raise Refusal(f"There is no workout {id}.")
    workouts[id] = name or workouts[id][0], workouts[id][1]
    return "Updated."


@server.tool("Delete a workout.", id=integer("Its id."))
def delete_workout(id: int) -> str:
    if id not in workouts:
        raise Refusal(f"There is no workout {id}.")
    if not server.fault("delete_does_nothing"):
        del workouts[id]
    return "Deleted."


if __name__ == "__main__":
    server.serve()
