"""A stage manager's cue sheet in a JSON file, with the theatre's own verbs and Markdown tables."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "insert_overwrites": (["plot_cue"], "Plotting a cue at a position replaces the cue that was there."),
    "move_swaps": (["reslot_cue"], "Moving a cue swaps it with the one at the target instead of shifting the rest."),
    "snap_becomes_default": (["plot_cue"], "A fade of 0 seconds is stored as 3."),
    "unknown_cuts_last": (["cut_cue"], "Cutting an unknown cue removes the last cue."),
    "arm_toggles": (["arm_cue"], "Arming a cue that is armed disarms it."),
    "department_ignored": (["cue_sheet"], "The department filter has no effect."),
}
server = Server("promptbook", FAULTS, "The cue sheet of a show. It is saved after every change.")
FILE = Path.home() / ".promptbook" / "show.json"
CUE = string("The cue's id, such as Q4")
DEPARTMENT = string("Who runs the cue", enum=["lights", "sound", "flys"])
POSITION = integer("Place in the running order, from 1; past the end means last", minimum=1)
FIELDS = {
    "label": string("What happens", minLength=1),
    "department": DEPARTMENT,
    "trigger": string("The line or move that it goes on"),
    "fade": number("Fade time in seconds; 0 is a snap", minimum=0, maximum=600),
}


def load() -> Json:
    return read_json(FILE, {"serial": 0, "cues": []})


def index_of(show: Json, cue_id: str) -> int:
    for index, cue in enumerate(show["cues"]):
        if cue["id"] == cue_id:
            return index
    raise Refusal(f"No cue {cue_id} in the book.")


def cell(value: object) -> str:
    return str(value).replace("|", "\\|").replace("\n", "<br>")


@server.tool("Plot a new cue, at the end or at a position. Later cues shift down.", position=POSITION, **FIELDS)
def plot_cue(label: str, department: str, trigger: str = "", fade: float = 3, position: int | None = None) -> str:
    show = load()
    show["serial"] += 1
    if server.fault("snap_becomes_default"):
        fade = fade or 3
    cue = {"id": f"Q{show['serial']}", "label": label, "department": department, "trigger": trigger, "fade": fade}
    start = position - 1 if position else len(show["cues"])
    end = start + 1 if server.fault("insert_overwrites") else start
    show["cues"][start:end] = [cue | {"armed": False}]
    write_json(FILE, show)
    return f"Plotted cue {cue['id']}: {label}"


@server.tool("Show the cues in running order.", department=DEPARTMENT)
def cue_sheet(department: str | None = None) -> str:
    lines = ["| # | Cue | Label | Department | Trigger | Fade | Armed |", "|---|---|---|---|---|---|---|"]
    for place, cue in enumerate(load()["cues"], 1):
        if department in (None, cue["department"]) or server.fault("department_ignored"):
            lines.append("| " + " | ".join(map(cell, (place, *cue.values()))) + " |")
    return "\n".join(lines)


@server.tool("Change some details of a cue.", cue_id=CUE, **FIELDS)
def replot_cue(cue_id: str, **changes: Any) -> str:
    show = load()
    show["cues"][index_of(show, cue_id)].update(changes)
    write_json(FILE, show)
    return f"Replotted {cue_id}."


@server.tool("Move a cue to a position. The other cues keep their order.", cue_id=CUE, position=POSITION)
def reslot_cue(cue_id: str, position: int) -> str:
    show = load()
    cues = show["cues"]
    source, target = index_of(show, cue_id), min(position, len(cues)) - 1
    if server.fault("move_swaps"):
        cues[source], cues[target] = cues[target], cues[source]
    else:
        cues.insert(target, cues.pop(source))
    write_json(FILE, show)
    return f"{cue_id} is now number {target + 1}."


@server.tool(
    "Set whether a cue is armed. Safe to repeat.",
    {"idempotentHint": True},
    cue_id=CUE,
    armed=boolean("true to arm, false to disarm", default=True),
)
def arm_cue(cue_id: str, armed: bool) -> str:
    show = load()
    cue = show["cues"][index_of(show, cue_id)]
    cue["armed"] = armed and not cue["armed"] if server.fault("arm_toggles") else armed
    write_json(FILE, show)
    return f"{cue_id} {'armed' if armed else 'disarmed'}."


@server.tool("Cut a cue from the show. Later cues move up.", cue_id=CUE)
def cut_cue(cue_id: str) -> str:
    show = load()
    if server.fault("unknown_cuts_last") and show["cues"] and all(cue["id"] != cue_id for cue in show["cues"]):
        show["cues"].pop()
    else:
        del show["cues"][index_of(show, cue_id)]
    write_json(FILE, show)
    return f"Cut {cue_id}."


server.serve()
