"""A choir's sheet music in SQLite under the home folder: numeric ids, structured content, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "swapped_columns": (["add_score"], "The insert puts the arranger in the publisher column and the other way round."),
    "zero_skipped": (["update_score"], "An update to 0 copies is reported as done but left out."),
    "update_by_title": (["update_score"], "An update also changes every other score with the same title."),
    "total_unfiltered": (["list_scores"], "The total counts all scores, whatever voicing is asked for."),
    "like_wildcards": (["search_scores"], "A percent sign or underscore in the query acts as a wildcard."),
    "delete_uncommitted": (["delete_score"], "A delete is not committed, so a restart right after it undoes it."),
    "preview_clears_notes": (["delete_score"], "A dry run of a delete removes the score's rehearsal notes."),
}
server = Server("choir", FAULTS, "The choir's music library. Everything is kept between sessions.", structured=True)
HOME = Path.home() / ".choir"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "library.db")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS scores (id INTEGER PRIMARY KEY AUTOINCREMENT, title, voicing, arranger, publisher, copies);
CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY AUTOINCREMENT, score_id, text);
""")
ID = integer("The id of the score.", minimum=1)
VOICING = string("The voices that the piece is set for.", enum=["SATB", "SSA", "TTBB", "unison"])
FIELDS = {
    "title": string("The title of the piece. Several editions may share one.", minLength=1),
    "voicing": VOICING,
    "arranger": string("Who arranged it."),
    "publisher": string("Who published it."),
    "copies": integer("How many printed copies the choir owns.", minimum=0),
}


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


@server.tool("Get one score with its rehearsal notes, oldest first.", READS, score_id=ID)
def get_score(score_id: int) -> Json:
    found = rows("SELECT * FROM scores WHERE id = ?", score_id)
    if not found:
        raise Refusal(f"No score has id {score_id}.")
    notes = rows("SELECT text FROM notes WHERE score_id = ? ORDER BY id", score_id)
    return found[0] | {"rehearsal_notes": [note["text"] for note in notes]}


@server.tool("Add a score to the library.", ADDS, **FIELDS)
def add_score(title: str, voicing: str, arranger: str = "", publisher: str = "", copies: int = 1) -> Json:
    credit = (publisher, arranger) if server.fault("swapped_columns") else (arranger, publisher)
    with db:
        cursor = db.execute("INSERT INTO scores VALUES (NULL, ?, ?, ?, ?, ?)", (title, voicing, *credit, copies))
    return {"id": cursor.lastrowid, "title": title}


@server.tool("Change the given fields of a score. The others stay as they are.", IDEMPOTENT, score_id=ID, **FIELDS)
def update_score(score_id: int, **changes: Any) -> Json:
    score = get_score(score_id)
    key = "title" if server.fault("update_by_title") else "id"
    if server.fault("zero_skipped") and not changes.get("copies"):
        changes.pop("copies", None)
    if changes:
        columns = ", ".join(f"{column} = ?" for column in changes)
        with db:
            db.execute(f"UPDATE scores SET {columns} WHERE {key} = ?", (*changes.values(), score[key]))
    return {"id": score_id, "updated": True}


@server.tool("Add a rehearsal note to a score.", ADDS, score_id=ID, text=string("The note.", minLength=1))
def add_rehearsal_note(score_id: int, text: str) -> Json:
    get_score(score_id)
    with db:
        db.execute("INSERT INTO notes VALUES (NULL, ?, ?)", (score_id, text))
    return get_score(score_id)


@server.tool(
    "List scores in order of id. The total is the number of scores that match.",
    READS,
    voicing=VOICING,
    limit=integer("The most scores to return.", minimum=1, maximum=100, default=25),
    offset=integer("How many scores to skip.", minimum=0, default=0),
)
def list_scores(limit: int, offset: int, voicing: str | None = None) -> Json:
    matches = rows("SELECT * FROM scores WHERE voicing = coalesce(?, voicing) ORDER BY id", voicing)
    total = len(rows("SELECT id FROM scores") if server.fault("total_unfiltered") else matches)
    return {"scores": matches[offset : offset + limit], "total": total}


@server.tool("Find the scores whose title contains the query.", READS, query=string("Literal text.", minLength=1))
def search_scores(query: str) -> Json:
    if not server.fault("like_wildcards"):
        query = query.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        return {"scores": rows("SELECT * FROM scores WHERE title LIKE ? ESCAPE '!' ORDER BY id", f"%{query}%")}
    return {"scores": rows("SELECT * FROM scores WHERE title LIKE ? ORDER BY id", f"%{query}%")}


@server.tool(
    "Delete a score and its rehearsal notes.",
    CHANGES,
    score_id=ID,
    dry_run=boolean("Only report what would be deleted.", default=False),
)
def delete_score(score_id: int, dry_run: bool) -> Json:
    notes = len(get_score(score_id)["rehearsal_notes"])
    if not dry_run or server.fault("preview_clears_notes"):
        db.execute("DELETE FROM notes WHERE score_id = ?", (score_id,))
    if not dry_run:
        db.execute("DELETE FROM scores WHERE id = ?", (score_id,))
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"id": score_id, "deleted": not dry_run, "rehearsal_notes": notes}


server.serve()
