"""An applicant tracker: SQLite, ids like cand_1, interview notes that belong to candidates, structured content."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, string, strings

FAULTS = {
    "apostrophe_breaks_search": (["candidates_search"], "The query is pasted into SQL, so an apostrophe breaks it."),
    "join_duplicates": (["candidates_list"], "A candidate is listed once for each of their notes."),
    "note_edit_hits_siblings": (["notes_edit"], "Editing a note rewrites all the notes of that candidate."),
    "bulk_partial": (["candidates_move_stage"], "A refused all-or-nothing move keeps the changes made so far."),
    "source_not_stored": (["candidates_create"], "The source is accepted and never stored."),
    "order_ignored": (["candidates_list"], "The descending order is ignored."),
    "note_delete_noop": (["notes_delete"], "Deleting a note reports success and leaves it."),
}
server = Server("hiring", FAULTS, "Tracks job candidates in a local database.", structured=True)
db = sqlite3.connect(Path.home() / "hiring.db")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS candidates (n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, name TEXT, role TEXT,
        source TEXT, years_experience INTEGER, stage TEXT, created_at TEXT);
    CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY AUTOINCREMENT,
        candidate_id TEXT REFERENCES candidates (id) ON DELETE CASCADE, text TEXT);
""")
CANDIDATE = string("The candidate's id.", minLength=1)
NOTE = integer("The note's id.", minimum=1)
TEXT = string("The text of the note.", minLength=1)
STAGE = string("The stage of the pipeline.", enum=["applied", "screening", "interview", "offer"])
FIELDS = {
    "name": string("Full name.", minLength=1),
    "role": string("The job applied for.", minLength=1),
    "source": string("Where the application came from."),
    "years_experience": integer("Years of experience.", minimum=0, maximum=70),
}


def rows(sql: str, *values: Any) -> list[Json]:
    return [{key: value for key, value in dict(row).items() if key != "n"} for row in db.execute(sql, values)]


def one(table: str, key: str | int) -> Json:
    if found := rows(f"SELECT * FROM {table} WHERE id = ?", key):
        return found[0]
    raise Refusal(f"{key} was not found among the {table}.")


@server.tool("Add a candidate at the stage 'applied'.", ADDS, **FIELDS)
def candidates_create(name: str, role: str, source: str = "", years_experience: int = 0) -> Json:
    values = [name, role, "" if server.fault("source_not_stored") else source, years_experience, now()]
    with db:
        n = db.execute("INSERT INTO candidates VALUES (NULL, NULL, ?, ?, ?, ?, 'applied', ?)", values).lastrowid
        db.execute("UPDATE candidates SET id = 'cand_' || n WHERE n = ?", [n])
    return {"id": f"cand_{n}", "name": name, "role": role, "source": source}


@server.tool("Get a candidate with their notes.", READS, candidate_id=CANDIDATE)
def candidates_get(candidate_id: str) -> Json:
    notes = rows("SELECT id, text FROM notes WHERE candidate_id = ?", candidate_id)
    return one("candidates", candidate_id) | {"notes": notes}


@server.tool("Update the given fields of a candidate.", IDEMPOTENT, candidate_id=CANDIDATE, **FIELDS)
def candidates_update(candidate_id: str, **changes: Any) -> Json:
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE candidates SET {column} = ? WHERE id = ?", [value, candidate_id])
    return one("candidates", candidate_id)


@server.tool(
    "Move candidates to a stage. If any id is unknown, none is moved.",
    IDEMPOTENT,
    candidate_ids=strings("The candidates' ids.", minItems=1),
    stage=STAGE,
)
def candidates_move_stage(candidate_ids: list[str], stage: str) -> Json:
    with db:
        for key in candidate_ids:
            one("candidates", key)
            db.execute("UPDATE candidates SET stage = ? WHERE id = ?", [stage, key])
            if server.fault("bulk_partial"):
                db.commit()
    return {"moved": len({*candidate_ids})}


@server.tool("Delete a candidate and all their notes.", CHANGES, candidate_id=CANDIDATE)
def candidates_delete(candidate_id: str) -> Json:
    one("candidates", candidate_id)
    with db:
        db.execute("DELETE FROM candidates WHERE id = ?", [candidate_id])
    return {"deleted": candidate_id}


@server.tool(
    "List candidates by the time they were added.",
    READS,
    stage=STAGE,
    order=string("asc is oldest first, desc newest first.", enum=["asc", "desc"], default="asc"),
)
def candidates_list(order: str, stage: str | None = None) -> Json:
    join = "LEFT JOIN notes ON candidate_id = c.id" if server.fault("join_duplicates") else ""
    order = "asc" if server.fault("order_ignored") else order
    sql = f"SELECT c.* FROM candidates c {join} WHERE stage = coalesce(?, stage) ORDER BY n {order}"
    return {"candidates": rows(sql, stage)}


@server.tool("Find candidates whose name or role contains the text.", READS, query=string("The text.", minLength=1))
def candidates_search(query: str) -> Json:
    sql = "SELECT * FROM candidates WHERE instr(lower(name), lower({0})) OR instr(lower(role), lower({0}))"
    if server.fault("apostrophe_breaks_search"):
        return {"candidates": rows(sql.format(f"'{query}'"))}
    return {"candidates": rows(sql.format("?"), query, query)}


@server.tool("Add an interview note to a candidate.", ADDS, candidate_id=CANDIDATE, text=TEXT)
def notes_add(candidate_id: str, text: str) -> Json:
    one("candidates", candidate_id)
    with db:
        return one("notes", db.execute("INSERT INTO notes VALUES (NULL, ?, ?)", [candidate_id, text]).lastrowid)


@server.tool("Replace the text of one note.", IDEMPOTENT, note_id=NOTE, text=TEXT)
def notes_edit(note_id: int, text: str) -> Json:
    column = "candidate_id" if server.fault("note_edit_hits_siblings") else "id"
    with db:
        db.execute(f"UPDATE notes SET text = ? WHERE {column} = ?", [text, one("notes", note_id)[column]])
    return one("notes", note_id)


@server.tool("Delete one note.", CHANGES, note_id=NOTE)
def notes_delete(note_id: int) -> Json:
    one("notes", note_id)
    column = "candidate_id" if server.fault("note_delete_noop") else "id"
    with db:
        db.execute(f"DELETE FROM notes WHERE {column} = ?", [note_id])
    return {"deleted": note_id}


server.serve()
