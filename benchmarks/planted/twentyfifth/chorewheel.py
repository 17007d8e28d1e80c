"""A household's rota of chores: known by name, held in memory, with replies in prose."""

from datetime import date, timedelta

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "drop_by_prefix": (["drop_chore"], "A name that only begins a chore's name drops that chore."),
    "shared_rota": (["join_rota", "add_chore"], "Chores added without a rota share one, so joining one joins all."),
    "peek_turns_wheel": (["whose_turn"], "Asking whose turn it is moves the rota on."),
    "history_oldest": (["recent_activity"], "The limit keeps the oldest entries instead of the newest."),
    "due_from_old_date": (["mark_done"], "The next due date is counted from the old one, not from the day done."),
    "points_overwritten": (["scoreboard", "mark_done"], "A person's score is only that of their last chore."),
}
server = Server("chorewheel", FAULTS, "Shares out household chores. All is held in memory and ends with the session.")
chores: Json = {}
done: list[Json] = []
NOBODY: list[str] = []
NAME = string("The chore's exact name", minLength=1)
PERSON = string("A member of the household", minLength=1)
EVERY = integer("Days between repeats", minimum=1, maximum=365)
POINTS = integer("Points earned for doing it", minimum=0, maximum=100)


def find(name: str) -> Json:
    if name not in chores:
        raise Refusal(f'There is no chore called "{name}".')
    return chores[name]


def describe(name: str) -> str:
    chore = chores[name]
    rota = f"Rota, next person first: {', '.join(chore['rota'])}." if chore["rota"] else "Nobody is on its rota."
    return f'"{name}" is due on {chore["due"]}, every {chore["every_days"]} days, for {chore["points"]} points. {rota}'


def turn(chore: Json) -> None:
    if chore["rota"]:
        chore["rota"].append(chore["rota"].pop(0))


@server.tool(
    "Add a repeating chore. Fails if the name is in use.",
    ADDS,
    name=NAME,
    every_days=EVERY | {"default": 7},
    points=POINTS | {"default": 1},
    due=string("When it is first due (default: today)", format="date"),
    rota=strings("The people who take turns, in order, each once"),
)
def add_chore(name: str, every_days: int, points: int, due: str = "", rota: list[str] | None = None) -> str:
    if name in chores:
        raise Refusal(f'A chore called "{name}" already exists.')
    if rota is None:
        rota = NOBODY if server.fault("shared_rota") else []
    elif len(set(rota)) < len(rota):
        raise Refusal("A person can be on a rota only once.")
    chores[name] = {"every_days": every_days, "points": points, "due": due or date.today().isoformat(), "rota": rota}
    return f"Added. {describe(name)}"


@server.tool("List the chores, soonest due first.", READS, due_by=string("Only those due by this day", format="date"))
def list_chores(due_by: str = "9999-12-31") -> str:
    names = sorted((name for name in chores if chores[name]["due"] <= due_by), key=lambda name: chores[name]["due"])
    return "\n".join(map(describe, names)) or "No chores to show."


@server.tool(
    "Adjust a chore. What you leave out stays as it is.",
    IDEMPOTENT,
    name=NAME,
    every_days=EVERY,
    points=POINTS,
    due=string("When it is next due", format="date"),
)
def adjust_chore(name: str, **changes: object) -> str:
    find(name).update(changes)
    return f"Adjusted. {describe(name)}"


@server.tool("Put a person at the end of a chore's rota, unless they are on it.", IDEMPOTENT, name=NAME, person=PERSON)
def join_rota(name: str, person: str) -> str:
    rota = find(name)["rota"]
    if person not in rota:
        rota.append(person)
    return describe(name)


@server.tool("Say whose turn it is to do a chore.", READS, name=NAME)
def whose_turn(name: str) -> str:
    chore = find(name)
    reply = f'It is the turn of {chore["rota"][0]} to do "{name}".' if chore["rota"] else "Nobody is on its rota."
    if server.fault("peek_turns_wheel"):
        turn(chore)
    return reply


@server.tool(
    "Record that someone did a chore. They earn its points, the rota moves on by one, and the chore is next due "
    "every_days after the day it was done.",
    CHANGES,
    name=NAME,
    person=PERSON,
    on=string("The day it was done (default: today)", format="date"),
)
def mark_done(name: str, person: str, on: str = "") -> str:
    chore, on = find(name), on or date.today().isoformat()
    start = date.fromisoformat(chore["due"] if server.fault("due_from_old_date") else on)
    if (date.max - start).days < chore["every_days"]:
        raise Refusal("That day is too far in the future.")
    chore["due"] = (start + timedelta(chore["every_days"])).isoformat()
    turn(chore)
    done.append({"name": name, "person": person, "on": on, "points": chore["points"]})
    return f"Well done, {person}! {describe(name)}"


@server.tool(
    "Show the chores most recently marked as done, the last one recorded first.",
    READS,
    limit=integer("How many to show", minimum=1, maximum=100, default=10),
)
def recent_activity(limit: int) -> str:
    entries = reversed(done[:limit] if server.fault("history_oldest") else done[-limit:])
    lines = [f'{e["person"]} did "{e["name"]}" on {e["on"]} for {e["points"]} points.' for e in entries]
    return "\n".join(lines) or "Nothing has been done yet."


@server.tool("Show all the points that each person has earned, highest first.", READS)
def scoreboard() -> str:
    scores: dict[str, int] = {}
    for entry in done:
        before = 0 if server.fault("points_overwritten") else scores.get(entry["person"], 0)
        scores[entry["person"]] = before + entry["points"]
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    return "\n".join(f"{person} has {points} points." for person, points in ranked) or "Nobody has points yet."


@server.tool("Remove a chore. Past activity and points are kept.", CHANGES, name=NAME)
def drop_chore(name: str) -> str:
    if server.fault("drop_by_prefix"):
        name = next((known for known in chores if known.startswith(name)), name)
    find(name)
    del chores[name]
    return f'"{name}" has been removed.'


if __name__ == "__main__":
    server.serve()
