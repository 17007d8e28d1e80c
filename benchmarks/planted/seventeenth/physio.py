"""A patient's home exercises in a JSON file under the home folder: one tool with an action, uuids, JSON replies."""

from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import Json, Refusal, Server, boolean, integer, now, number, read_json, string, write_json

FAULTS = {
    "cues_truncated": (["exercises"], "prescribe silently keeps only the first line of the cues."),
    "adjust_clears_sessions": (["exercises"], "adjust rebuilds the exercise and loses its logged sessions."),
    "zero_pain_lost": (["exercises"], "log stores a pain score of 0 as null."),
    "recent_gives_oldest": (["exercises"], "history with last=N gives the first N sessions instead of the latest."),
    "unknown_retires_last": (["exercises"], "retire with an unknown id deletes the newest exercise."),
    "load_rounded": (["exercises"], "adjust cuts load_kg to a whole number."),
}
server = Server("physio", FAULTS)
FILE = Path.home() / ".physio" / "programme.json"
PLAN = ("name", "area", "reps", "load_kg", "both_sides", "cues")
TAKES = {
    "prescribe": PLAN,
    "adjust": ("id", *PLAN),
    "show": ("id",),
    "list": ("area",),
    "log": ("id", "pain", "comment"),
    "history": ("id", "last"),
    "retire": ("id",),
}


def prescribe(programme: list[Json], given: Json) -> Json:
    if "name" not in given:
        raise Refusal("name is required for prescribe.")
    if "cues" in given and server.fault("cues_truncated"):
        given["cues"] = given["cues"].split("\n")[0]
    programme.append({"id": str(uuid4()), **dict.fromkeys(PLAN), **given, "sessions": []})
    return {"id": programme[-1]["id"]}


def adjust(exercise: Json, given: Json) -> Json:
    if "load_kg" in given and server.fault("load_rounded"):
        given["load_kg"] = int(given["load_kg"])
    exercise.update(given)
    if server.fault("adjust_clears_sessions"):
        exercise["sessions"] = []
    return {"id": exercise["id"]}


def log(exercise: Json, given: Json) -> Json:
    pain = (given.get("pain") or None) if server.fault("zero_pain_lost") else given.get("pain")
    exercise["sessions"].append({"at": now(), "pain": pain, "comment": given.get("comment")})
    return {"id": exercise["id"], "sessions_logged": len(exercise["sessions"])}


def history(exercise: Json, given: Json) -> Json:
    sessions = exercise["sessions"]
    if last := given.get("last"):
        sessions = sessions[:last] if server.fault("recent_gives_oldest") else sessions[-last:]
    return {"sessions": sessions}


def act(programme: list[Json], action: str, given: Json) -> Json:
    if action == "prescribe":
        return prescribe(programme, given)
    if action == "list":
        found = [item for item in programme if given.get("area") in (None, item["area"])]
        return {"exercises": [{key: item[key] for key in ("id", "name", "area")} for item in found]}
    if "id" not in given:
        raise Refusal(f"id is required for {action}.")
    index = next((place for place, item in enumerate(programme) if item["id"] == given["id"]), -1)
    if index < 0 and not (programme and action == "retire" and server.fault("unknown_retires_last")):
        raise Refusal(f"No exercise has the id {given['id']}.")
    if action == "retire":
        del programme[index]
        return {"retired": given["id"]}
    if action == "show":
        return {"exercise": programme[index]}
    return {"adjust": adjust, "log": log, "history": history}[action](programme[index], given)


@server.tool(
    "Manage a physiotherapy programme, which is kept between conversations. Actions: prescribe (add an exercise), "
    "adjust (change only the given fields), show, list (optionally of one area), log (record a session), "
    "history (the sessions, oldest first), retire (delete an exercise and its sessions).",
    action=string("What to do.", enum=list(TAKES)),
    id=string("The exercise's id. Required for adjust, show, log, history and retire."),
    name=string("The exercise's name (prescribe, adjust). Required for prescribe.", minLength=1),
    area=string("The body area (prescribe, adjust, list).", enum=["knee", "hip", "back", "shoulder"]),
    reps=integer("Repetitions per set (prescribe, adjust).", minimum=0),
    load_kg=number("Added weight (prescribe, adjust).", minimum=0),
    both_sides=boolean("Whether to do it left and right (prescribe, adjust)."),
    cues=string("Instructions, one or more lines (prescribe, adjust)."),
    pain=integer("Pain during the session, 0 for none (log).", minimum=0, maximum=10),
    comment=string("How the session went (log)."),
    last=integer("Only the latest N sessions (history).", minimum=1),
)
def exercises(action: str, **arguments: Any) -> Json:
    programme = read_json(FILE, [])
    reply = act(programme, action, {key: arguments[key] for key in TAKES[action] if key in arguments})
    if action not in ("show", "list", "history"):
        write_json(FILE, programme)
    return {"ok": True} | reply


server.serve()
