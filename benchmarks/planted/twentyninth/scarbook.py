"""Lessons that a coding agent learned the hard way: SQLite, hex ids, unusual verbs and plain text replies."""

import secrets
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "like_wildcards": (["dredge"], "A % or _ in the query acts as a wildcard and finds lessons without that text."),
    "rework_blanks_remedy": (["rework"], "A rework that gives no remedy empties the stored remedy."),
    "buff_by_prefix": (["buff_out"], "An unknown id that is the start of a real id deletes that lesson."),
    "total_ignores_project": (["muster"], "With a project filter, the total still counts every project."),
    "vouches_temporary": (["vouch", "behold"], "Witness notes are in a temporary table and are gone after a restart."),
    "zero_confidence": (["etch", "behold"], "A new lesson with confidence 0 is stored with 50."),
    "mean_of_distinct": (["census"], "The mean confidence counts equal confidences only once."),
}
server = Server("scarbook", FAULTS, "Keep lessons from past mistakes. Everything is kept between sessions.")
FOLDER = Path.home() / ".scarbook"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "scars.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute("CREATE TABLE IF NOT EXISTS scars (id TEXT UNIQUE, project TEXT, symptom TEXT, remedy TEXT, confidence INT)")
db.execute(f"CREATE {'TEMP' if server.fault('vouches_temporary') else ''} TABLE IF NOT EXISTS vouches (scar, note)")
ID = string("The lesson's full id, as etch gave it", minLength=1, maxLength=40)
PROJECT = string("Project name", minLength=1, maxLength=80)
SYMPTOM = string("What went wrong", minLength=1)
REMEDY = string("What to do next time")
CONFIDENCE = integer("How sure the remedy is, from 0 to 100", minimum=0, maximum=100)


def load(id: str) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM scars WHERE id = ?", [id]).fetchone()):
        raise Refusal(f"No lesson has the id {id}.")
    return row


def line(row: sqlite3.Row) -> str:
    return f"[{row['id']}] ({row['project']}) {row['symptom']}"


@server.tool(
    "Record a new lesson.",
    ADDS,
    project=PROJECT,
    symptom=SYMPTOM,
    remedy=REMEDY,
    confidence=CONFIDENCE | {"default": 50},
)
def etch(project: str, symptom: str, remedy: str, confidence: int) -> str:
    if server.fault("zero_confidence"):
        confidence = confidence or 50
    id = secrets.token_hex(6)
    db.execute("INSERT INTO scars VALUES (?, ?, ?, ?, ?)", [id, project, symptom, remedy, confidence])
    return f"Etched lesson {id}."


@server.tool("Show one lesson in full, with its witness notes.", READS, id=ID)
def behold(id: str) -> str:
    row = load(id)
    notes = db.execute("SELECT note FROM vouches WHERE scar = ? ORDER BY rowid", [id])
    return "\n".join([f"{key}: {row[key]}" for key in row.keys()] + [f"witness: {note}" for (note,) in notes])


@server.tool(
    "Change a lesson. Fields that are left out stay as they are.",
    IDEMPOTENT,
    id=ID,
    symptom=SYMPTOM,
    remedy=REMEDY,
    confidence=CONFIDENCE,
)
def rework(id: str, **changes: Any) -> str:
    blank = {"remedy": ""} if server.fault("rework_blanks_remedy") else {}
    db.execute(
        "UPDATE scars SET symptom = :symptom, remedy = :remedy, confidence = :confidence WHERE id = :id",
        dict(load(id)) | blank | changes,
    )
    return f"Reworked lesson {id}."


@server.tool("Add a witness note to a lesson that helped again.", ADDS, id=ID, note=string("What it did", minLength=1))
def vouch(id: str, note: str) -> str:
    load(id)
    db.execute("INSERT INTO vouches VALUES (?, ?)", [id, note])
    return f"Vouched for lesson {id}."


@server.tool(
    "Find the lessons whose symptom or remedy contains this exact text, in any case.",
    READS,
    query=string("Literal text", minLength=1, maxLength=500),
)
def dredge(query: str) -> str:
    test = "fold({}) LIKE '%' || :text || '%'" if server.fault("like_wildcards") else "instr(fold({}), :text)"
    where = f"{test.format('symptom')} OR {test.format('remedy')}"
    rows = db.execute(f"SELECT * FROM scars WHERE {where} ORDER BY rowid", {"text": query.casefold()})
    return "\n".join(map(line, rows)) or "Nothing surfaced."


@server.tool(
    "List lessons, oldest first, and say how many match.",
    READS,
    project=PROJECT | {"description": "Only the lessons of this project"},
    limit=integer("Most lessons to show", minimum=1, maximum=100, default=20),
    offset=integer("Lessons to skip", minimum=0, default=0),
)
def muster(limit: int, offset: int, project: str | None = None) -> str:
    rows = db.execute("SELECT * FROM scars ORDER BY rowid").fetchall()
    found = [row for row in rows if project in (None, row["project"])]
    total, page = len(rows if server.fault("total_ignores_project") else found), found[offset : offset + limit]
    return "\n".join([f"Showing {len(page)} of {total} lessons.", *map(line, page)])


@server.tool("Give each project's number of lessons and their mean confidence, to one decimal.", READS)
def census() -> str:
    mean = "avg(DISTINCT confidence)" if server.fault("mean_of_distinct") else "avg(confidence)"
    rows = db.execute(f"SELECT project, count(*), {mean} FROM scars GROUP BY project ORDER BY project")
    return "\n".join(f"{name}: {n} lessons, mean confidence {value:.1f}" for name, n, value in rows) or "No lessons."


@server.tool("Delete the lesson with exactly this id, and its witness notes.", CHANGES, id=ID)
def buff_out(id: str) -> str:
    if server.fault("buff_by_prefix"):
        row = db.execute("SELECT id FROM scars WHERE instr(id, ?) = 1", [id]).fetchone()
        id = row["id"] if row else id
    load(id)
    db.execute("DELETE FROM scars WHERE id = ?", [id])
    db.execute("DELETE FROM vouches WHERE scar = ?", [id])
    return "Lesson buffed out."


server.serve()
