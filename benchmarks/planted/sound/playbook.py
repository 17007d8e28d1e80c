"""A playbook of lessons that an agent learns, tries out and comes to trust."""

import sqlite3
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, integer, now, string

FAULTS = {}
server = Server("playbook", FAULTS, "Consult the playbook before a task, and give feedback on the lessons you used.")
FOLDER = Path.home() / ".playbook"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "playbook.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS lessons (id INTEGER PRIMARY KEY AUTOINCREMENT, situation TEXT, advice TEXT, scope TEXT,
        status TEXT);
    CREATE TABLE IF NOT EXISTS outcomes (id INTEGER PRIMARY KEY AUTOINCREMENT,
        lesson INTEGER REFERENCES lessons ON DELETE CASCADE, verdict TEXT, note TEXT, at TEXT);
""")
LESSON = integer("Lesson id", minimum=1)
MOVES = {
    "adopt": (["candidate"], "adopted"),
    "retire": (["candidate", "adopted"], "retired"),
    "revive": (["retired"], "candidate"),
}


def outcomes(lesson_id: int) -> list[Json]:
    rows = db.execute("SELECT verdict, note, at FROM outcomes WHERE lesson = ? ORDER BY id", [lesson_id])
    return [dict(row) for row in rows]


def scored(row: sqlite3.Row) -> Json:
    verdicts = [outcome["verdict"] for outcome in outcomes(row["id"])]
    good = verdicts.count("helpful")
    return dict(row) | {
        "helpful": good,
        "harmful": len(verdicts) - good,
        "confidence": round((good + 1) / (len(verdicts) + 2), 3),
    }


def one(lesson_id: int | None) -> Json:
    if not (row := db.execute("SELECT * FROM lessons WHERE id = ?", [lesson_id]).fetchone()):
        raise Refusal(f"Lesson {lesson_id} not found." if lesson_id else "lesson_id is required.")
    return scored(row)


def every() -> list[Json]:
    return [scored(row) for row in db.execute("SELECT * FROM lessons ORDER BY id").fetchall()]


@server.tool(
    "Propose a lesson (needs situation and advice), amend its fields, or erase it with its feedback. "
    "An adopted lesson must be retired before it is erased.",
    CHANGES,
    action=string("Operation", enum=["propose", "amend", "erase"]),
    lesson_id=integer("For amend and erase", minimum=1),
    situation=string("When it applies", minLength=1),
    advice=string("What to do", minLength=1),
    scope=string("A project, or global (the default)", minLength=1),
)
def lesson(action: str, lesson_id: int | None = None, **fields: str) -> Json:
    if action == "propose":
        if not {"situation", "advice"} <= fields.keys():
            raise Refusal("propose needs situation and advice.")
        lesson_id = db.execute(
            "INSERT INTO lessons VALUES (NULL, :situation, :advice, :scope, 'candidate')", {"scope": "global"} | fields
        ).lastrowid
    elif action == "amend":
        db.execute(
            "UPDATE lessons SET situation = :situation, advice = :advice, scope = :scope WHERE id = :id",
            one(lesson_id) | fields,
        )
    else:
        if one(lesson_id)["status"] == "adopted":
            raise Refusal("Retire this lesson before erasing it.")
        db.execute("DELETE FROM lessons WHERE id = ?", [lesson_id])
        return {"action": action, "result": {"erased": lesson_id}}
    return {"action": action, "result": one(lesson_id)}


@server.tool(
    "Adopt a candidate that has more helpful than harmful reports, retire a lesson, or revive a retired one "
    "as a candidate.",
    CHANGES,
    action=string("Operation", enum=list(MOVES)),
    lesson_id=LESSON,
)
def curate(action: str, lesson_id: int) -> Json:
    own, (allowed, status) = one(lesson_id), MOVES[action]
    if own["status"] not in allowed:
        raise Refusal(f"Cannot {action} a lesson whose status is {own['status']}.")
    if action == "adopt" and own["helpful"] <= own["harmful"]:
        raise Refusal("A lesson needs more helpful than harmful reports to be adopted.")
    db.execute("UPDATE lessons SET status = ? WHERE id = ?", [status, lesson_id])
    return {"action": action, "result": one(lesson_id)}


@server.tool(
    "Report a lesson as helpful or harmful, or undo its latest report. Retired lessons take no feedback.",
    CHANGES,
    action=string("Operation", enum=["helpful", "harmful", "undo"]),
    lesson_id=LESSON,
    note=string("What happened", default=""),
)
def feedback(action: str, lesson_id: int, note: str) -> Json:
    if one(lesson_id)["status"] == "retired":
        raise Refusal("This lesson is retired.")
    latest = "DELETE FROM outcomes WHERE id = (SELECT max(id) FROM outcomes WHERE lesson = ?)"
    if action != "undo":
        db.execute("INSERT INTO outcomes VALUES (NULL, ?, ?, ?, ?)", [lesson_id, action, note, now()])
    elif not db.execute(latest, [lesson_id]).rowcount:
        raise Refusal("There is no report to undo.")
    return {"action": action, "result": one(lesson_id)}


@server.tool(
    "Lessons that mention any of the keywords, most confident first. Covers global lessons and the given "
    "project's, but no retired ones.",
    READS,
    keywords=string("Separated by spaces", minLength=1),
    project=string("Current project"),
    limit=integer("Most lessons", minimum=1, maximum=30, default=8),
)
def consult(keywords: str, limit: int, project: str = "") -> Json:
    found = [
        own
        for own in every()
        if own["status"] != "retired"
        and own["scope"] in ("global", project)
        and any(word in f"{own['situation']} {own['advice']}".casefold() for word in keywords.casefold().split())
    ]
    return {"result": sorted(found, key=lambda own: -own["confidence"])[:limit], "matched": len(found)}


@server.tool("One lesson with all its feedback.", READS, lesson_id=LESSON)
def inspect_lesson(lesson_id: int) -> Json:
    return {"result": one(lesson_id) | {"reports": outcomes(lesson_id)}}


@server.tool(
    "Walk through the lessons of every scope in id order.",
    READS,
    status=string("Only this status", enum=["candidate", "adopted", "retired"]),
    after=integer("next_after from the previous page", minimum=0, default=0),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
)
def review_lessons(after: int, limit: int, status: str = "") -> Json:
    found = [own for own in every() if own["id"] > after and status in ("", own["status"])]
    return {"result": found[:limit], "next_after": found[limit - 1]["id"] if len(found) > limit else None}


server.serve()
