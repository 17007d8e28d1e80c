"""A debugging notebook of hypotheses and evidence: SQLite, integer ids, JSON replies and offset paging."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "zero_confidence_lost": (["posit", "examine"], "A confidence of 0 is stored as the default of 50."),
    "like_wildcards": (["sift"], "A % or _ in the search text acts as a wildcard, so other hunches match."),
    "total_unfiltered": (["sift"], "total counts every hunch, whatever the filters."),
    "discard_wrong_evidence": (["discard"], "It deletes the evidence whose own id is the hunch's id, on any hunch."),
    "settle_again": (["settle"], "A settled hunch can be settled again, which overwrites its verdict."),
    "reword_uncommitted": (["reword"], "A rewording is not committed, so a restart before the next write loses it."),
    "against_counts_all": (["examine", "adduce"], "The tally against a hunch counts supporting evidence as well."),
}
server = Server("hunchlog", FAULTS, "Track what you suspect while debugging. Everything is kept between sessions.")
FOLDER = Path.home() / ".hunchlog"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "hunches.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS hunches (
        id INTEGER PRIMARY KEY AUTOINCREMENT, claim TEXT, area TEXT, confidence INTEGER, status TEXT, created_at TEXT);
    CREATE TABLE IF NOT EXISTS evidence (
        id INTEGER PRIMARY KEY AUTOINCREMENT, hunch_id INTEGER, observation TEXT, supports INTEGER);
""")
ID = integer("The hunch's id", minimum=1)
CLAIM = string("What you suspect", minLength=1, maxLength=2000)
AREA = string("The part of the system, such as auth", maxLength=100)
CONFIDENCE = integer("How sure you are, in percent", minimum=0, maximum=100)


def load(id: int) -> Json:
    if not (row := db.execute("SELECT * FROM hunches WHERE id = ?", (id,)).fetchone()):
        raise Refusal(f"There is no hunch {id}.")
    return dict(row)


@server.tool("Record a new, open hunch.", ADDS, claim=CLAIM, area=AREA, confidence=CONFIDENCE | {"default": 50})
def posit(claim: str, confidence: int, area: str = "") -> Json:
    if server.fault("zero_confidence_lost"):
        confidence = confidence or 50
    with db:
        added = db.execute("INSERT INTO hunches VALUES (NULL, ?, ?, ?, 'open', ?)", (claim, area, confidence, now()))
    return load(added.lastrowid or 0)


@server.tool("Get a hunch with its evidence, oldest first, and a tally of the evidence for and against.", READS, id=ID)
def examine(id: int) -> Json:
    hunch = load(id)
    rows = db.execute("SELECT id, observation, supports FROM evidence WHERE hunch_id = ? ORDER BY id", (id,))
    evidence = [dict(row) | {"supports": bool(row["supports"])} for row in rows]
    backing = sum(one["supports"] for one in evidence)
    against = len(evidence) - (0 if server.fault("against_counts_all") else backing)
    return hunch | {"evidence": evidence, "tally": {"for": backing, "against": against}}


@server.tool("Change a hunch. Omitted fields stay.", IDEMPOTENT, id=ID, claim=CLAIM, area=AREA, confidence=CONFIDENCE)
def reword(id: int, **changes: Any) -> Json:
    hunch = load(id) | changes
    db.execute("UPDATE hunches SET claim = :claim, area = :area, confidence = :confidence WHERE id = :id", hunch)
    if not server.fault("reword_uncommitted"):
        db.commit()
    return load(id)


@server.tool(
    "Add a piece of evidence to a hunch.",
    ADDS,
    id=ID,
    observation=string("What you saw", minLength=1, maxLength=5000),
    supports=boolean("True if it supports the hunch, false if it speaks against it"),
)
def adduce(id: int, observation: str, supports: bool) -> Json:
    load(id)
    with db:
        added = db.execute("INSERT INTO evidence VALUES (NULL, ?, ?, ?)", (id, observation, supports))
    return {"evidence_id": added.lastrowid, "hunch_id": id, "observation": observation, "supports": supports}


@server.tool(
    "Close an open hunch with a verdict. Fails if it is already settled.",
    CHANGES,
    id=ID,
    verdict=string("The hunch's new status", enum=["confirmed", "refuted"]),
)
def settle(id: int, verdict: str) -> Json:
    if load(id)["status"] != "open" and not server.fault("settle_again"):
        raise Refusal(f"Hunch {id} is already settled.")
    with db:
        db.execute("UPDATE hunches SET status = ? WHERE id = ?", (verdict, id))
    return load(id)


@server.tool("Delete a hunch and its evidence for good.", CHANGES, id=ID)
def discard(id: int) -> Json:
    load(id)
    column = "id" if server.fault("discard_wrong_evidence") else "hunch_id"
    with db:
        db.execute(f"DELETE FROM evidence WHERE {column} = ?", (id,))
        db.execute("DELETE FROM hunches WHERE id = ?", (id,))
    return {"discarded": id}


@server.tool(
    "List the hunches that match all the filters given, oldest first. total is the number that match.",
    READS,
    text=string("Literal text that the claim contains, in any case", maxLength=2000),
    area=AREA,
    status=string("Only this status", enum=["open", "confirmed", "refuted"]),
    limit=integer("At most this many", minimum=1, maximum=100, default=20),
    offset=integer("Skip this many", minimum=0, default=0),
)
def sift(limit: int, offset: int, text: str = "", **filters: str) -> Json:
    match = "fold(claim) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(claim), ?) > 0"
    where = " AND ".join([match, *(f"{column} = ?" for column in filters)])
    found = db.execute(f"SELECT * FROM hunches WHERE {where} ORDER BY id", (text.casefold(), *filters.values()))
    hunches = [dict(row) for row in found]
    total = len(hunches)
    if server.fault("total_unfiltered"):
        total = db.execute("SELECT count(*) FROM hunches").fetchone()[0]
    return {"hunches": hunches[offset : offset + limit], "total": total}


server.serve()
