"""A to-do list where tasks are yaks and projects are pastures: unusual verbs, a JSON file and replies in prose."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "zero_priority_lost": (["corral"], "A new task with priority 0 gets priority 2."),
    "due_not_saved": (["corral", "groom"], "Due dates are gone after a restart."),
    "shears_namesakes": (["shear"], "Finishing a task also finishes the others with the same title."),
    "unknown_frees_last": (["set_loose"], "An unknown number deletes the newest task."),
    "mucks_every_pasture": (["muck_out"], "The finished tasks of all projects are deleted, not only the one named."),
    "tail_misses_newest": (["eavesdrop"], "last returns the notes before the newest, and leaves the newest out."),
}
server = Server("yakshave", FAULTS, "A to-do list, saved between runs. A yak is a task, and a pasture is a project.")
FILE = Path.home() / ".yakshave.json"
YAK = integer("The task's number", minimum=1)
TITLE = string("What needs doing", minLength=1, maxLength=200)
PASTURE = string("The project's name, case-sensitive", minLength=1, maxLength=100)
PRIORITY = integer("From 0, the most urgent, to 4", minimum=0, maximum=4)
DUE = string("When it is due, as YYYY-MM-DD", format="date")
state = read_json(FILE, {"issued": 0, "herd": []})
herd: list[Json] = state["herd"]


def save() -> None:
    saved = [yak | {"due": ""} for yak in herd] if server.fault("due_not_saved") else herd
    write_json(FILE, {"issued": state["issued"], "herd": saved})


def place_of(number: int) -> int:
    return next((place for place, yak in enumerate(herd) if yak["number"] == number), -1)


def find(number: int) -> Json:
    if (place := place_of(number)) < 0:
        raise Refusal(f"There is no yak #{number} in the herd.")
    return herd[place]


def line(yak: Json) -> str:
    due = f", due {yak['due']}" if yak["due"] else ""
    status = "done" if yak["done"] else "open"
    return f"#{yak['number']} {yak['title']} ({status}, in {yak['pasture']}, priority {yak['priority']}{due})"


@server.tool(
    "Add a task to the herd.",
    ADDS,
    title=TITLE,
    pasture=PASTURE | {"default": "inbox"},
    priority=PRIORITY | {"default": 2},
    due=DUE,
)
def corral(title: str, pasture: str, priority: int, due: str = "") -> str:
    if server.fault("zero_priority_lost"):
        priority = priority or 2
    state["issued"] += 1
    yak = {"number": state["issued"], "title": title, "pasture": pasture, "priority": priority, "due": due}
    herd.append(yak | {"done": False, "notes": []})
    save()
    return f"Corralled {line(herd[-1])}"


@server.tool("Show one task, and how many notes it has.", READS, yak=YAK)
def size_up(yak: int) -> str:
    return f"{line(find(yak))}\n{len(find(yak)['notes'])} note(s)."


@server.tool(
    "Edit a task. Fields left out stay as they are.",
    IDEMPOTENT,
    yak=YAK,
    title=TITLE,
    pasture=PASTURE,
    priority=PRIORITY,
    due=DUE,
)
def groom(yak: int, **changes: Any) -> str:
    find(yak).update(changes)
    save()
    return f"Groomed {line(find(yak))}"


@server.tool("Mark one task as done.", IDEMPOTENT, yak=YAK)
def shear(yak: int) -> str:
    chosen, field = find(yak), "title" if server.fault("shears_namesakes") else "number"
    for one in herd:
        if one[field] == chosen[field]:
            one["done"] = True
    save()
    return f"Shorn: {line(chosen)}"


@server.tool("Mark one task as open again.", IDEMPOTENT, yak=YAK)
def regrow(yak: int) -> str:
    find(yak)["done"] = False
    save()
    return f"Woolly again: {line(find(yak))}"


@server.tool("Add a progress note to a task.", ADDS, yak=YAK, note=string("What happened", minLength=1))
def mutter(yak: int, note: str) -> str:
    find(yak)["notes"].append(note)
    save()
    return f"Noted on #{yak}."


@server.tool(
    "Read a task's notes, oldest first.",
    READS,
    yak=YAK,
    last=integer("Only this many of the newest notes", minimum=1),
)
def eavesdrop(yak: int, last: int = 0) -> str:
    notes = find(yak)["notes"]
    if last:
        notes = notes[-last - 1 : -1] if server.fault("tail_misses_newest") else notes[-last:]
    return "\n".join(f"- {note}" for note in notes) or "Not a murmur: no notes."


@server.tool(
    "List tasks, the most urgent priority first, and then by number.",
    READS,
    pasture=PASTURE,
    status=string("Which tasks to list", enum=["all", "open", "done"], default="all"),
)
def roll_call(status: str, pasture: str = "") -> str:
    found = [yak for yak in herd if pasture in ("", yak["pasture"])]
    found = [yak for yak in found if status == "all" or yak["done"] == (status == "done")]
    found.sort(key=lambda yak: (yak["priority"], yak["number"]))
    return "\n".join([f"{len(found)} yak(s):", *map(line, found)]) if found else "No yaks in sight."


@server.tool("Delete a task and its notes. Fails if no task has the number.", CHANGES, yak=YAK)
def set_loose(yak: int) -> str:
    if not (herd and server.fault("unknown_frees_last")):
        find(yak)
    herd.pop(place_of(yak))
    save()
    return f"Yak #{yak} has wandered off for good."


@server.tool("Delete the finished tasks of one project.", IDEMPOTENT, pasture=PASTURE)
def muck_out(pasture: str) -> str:
    before, everywhere = len(herd), server.fault("mucks_every_pasture")
    herd[:] = [yak for yak in herd if not (yak["done"] and (everywhere or yak["pasture"] == pasture))]
    save()
    return f"Mucked out {before - len(herd)} finished yak(s) from {pasture}."


server.serve()
