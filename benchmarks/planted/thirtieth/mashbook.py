"""A home brewer's batches and readings: camelCase tools, SQLite, UUIDs and structured JSON replies."""

import sqlite3
import uuid
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "update_blanks_notes": (["updateBatch"], "An update that does not give notes empties them."),
    "litres_truncated": (["createBatch"], "The fraction of volumeLitres is dropped when a batch is created."),
    "page_skips_first": (["listBatches"], "With pageSize given, page 1 starts a whole page too late."),
    "quote_breaks_search": (["searchBatches"], "A query with an apostrophe fails with an SQL error."),
    "latest_across_batches": (["getReadings"], "latest is cut from all batches' readings, so too few come back."),
    "clone_moves_readings": (["cloneBatch"], "Cloning takes the readings away from the original batch."),
    "delete_unknown_succeeds": (["deleteBatch"], "Deleting an unknown id reports that it was deleted."),
}
server = Server("mashbook", FAULTS, "A brewing log, stored in a local SQLite database.", structured=True)
FOLDER = Path.home() / ".local" / "share" / "mashbook"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "mashbook.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(
    """CREATE TABLE IF NOT EXISTS batch (batchId TEXT UNIQUE, name TEXT, volumeLitres REAL, stage TEXT, notes TEXT);
    CREATE TABLE IF NOT EXISTS reading (batchId TEXT, brix REAL, celsius REAL, comment TEXT);"""
)
ID = string("The batch's id, from createBatch", minLength=1, maxLength=100)
NAME = string("Name of the beer", minLength=1, maxLength=200)
VOLUME = number("Volume in litres, such as 18.5", minimum=0, maximum=100_000)
STAGE = string("Stage of the batch", enum=["planned", "fermenting", "conditioning", "bottled"])
NOTES = string("Free text", maxLength=10_000)


def rows(query: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(query, values)]


def load(batch_id: str) -> Json:
    if not (found := rows("SELECT * FROM batch WHERE batchId = ?", batch_id)):
        raise Refusal(f"Batch not found: {batch_id}")
    return found[0]


def insert(*values: Any) -> Json:
    db.execute("INSERT INTO batch VALUES (?, ?, ?, ?, ?)", (batch_id := str(uuid.uuid4()), *values))
    return load(batch_id)


@server.tool("Create a batch.", ADDS, name=NAME, volumeLitres=VOLUME, stage=STAGE | {"default": "planned"}, notes=NOTES)
def createBatch(name: str, volumeLitres: float, stage: str, notes: str = "") -> Json:
    return insert(name, int(volumeLitres) if server.fault("litres_truncated") else volumeLitres, stage, notes)


@server.tool("Get a batch, without its readings.", READS, batchId=ID)
def getBatch(batchId: str) -> Json:
    return load(batchId)


@server.tool(
    "Update a batch. Omitted fields keep their values.",
    IDEMPOTENT,
    batchId=ID,
    name=NAME,
    volumeLitres=VOLUME,
    stage=STAGE,
    notes=NOTES,
)
def updateBatch(batchId: str, **changes: Any) -> Json:
    load(batchId)
    if server.fault("update_blanks_notes"):
        changes.setdefault("notes", "")
    for field, value in changes.items():
        db.execute(f"UPDATE batch SET {field} = ? WHERE batchId = ?", (value, batchId))
    return load(batchId)


@server.tool(
    "List batches, oldest first.",
    READS,
    stage=STAGE,
    page=integer("Page number. The first is 1", minimum=1, maximum=1_000_000, default=1),
    pageSize=integer("Batches on a page", minimum=1, maximum=100),
)
def listBatches(page: int, pageSize: int = 0, stage: str = "") -> Json:
    found = rows("SELECT * FROM batch WHERE ? IN ('', stage) ORDER BY rowid", stage)
    size = pageSize or 50
    start = (page if pageSize and server.fault("page_skips_first") else page - 1) * size
    return {"batches": found[start : start + size], "page": page, "pageSize": size, "totalCount": len(found)}


@server.tool("Find batches with this text in the name or notes, ignoring case.", READS, query=NOTES | {"minLength": 1})
def searchBatches(query: str) -> Json:
    select, text = "SELECT * FROM batch WHERE instr(fold(name), {0}) OR instr(fold(notes), {0})", query.casefold()
    if server.fault("quote_breaks_search"):
        return {"batches": rows(select.format(f"'{text}'"))}
    return {"batches": rows(select.format("?"), text, text)}


@server.tool(
    "Add a reading to the end of a batch's log.",
    ADDS,
    batchId=ID,
    brix=number("Sugar, in degrees Brix", minimum=0, maximum=100),
    celsius=number("Temperature", minimum=-20, maximum=120),
    comment=NOTES,
)
def logReading(batchId: str, brix: float, celsius: float | None = None, comment: str = "") -> Json:
    load(batchId)
    db.execute("INSERT INTO reading VALUES (?, ?, ?, ?)", (batchId, brix, celsius, comment))
    return {"batchId": batchId, "brix": brix, "celsius": celsius, "comment": comment}


@server.tool(
    "Get a batch's readings, in the order they were logged.",
    READS,
    batchId=ID,
    latest=integer("Only this many of the batch's most recent readings", minimum=1),
)
def getReadings(batchId: str, latest: int = 0) -> Json:
    load(batchId)
    every = rows("SELECT * FROM reading ORDER BY rowid")[-latest if server.fault("latest_across_batches") else 0 :]
    return {"readings": [one for one in every if one["batchId"] == batchId][-latest:]}


@server.tool("Copy a batch and its readings under a new name. The original is unchanged.", ADDS, batchId=ID, name=NAME)
def cloneBatch(batchId: str, name: str) -> Json:
    original = load(batchId)
    copy = insert(name, original["volumeLitres"], original["stage"], original["notes"])
    query = "INSERT INTO reading SELECT ?, brix, celsius, comment FROM reading WHERE batchId = ? ORDER BY rowid"
    if server.fault("clone_moves_readings"):
        query = "UPDATE reading SET batchId = ? WHERE batchId = ?"
    db.execute(query, (copy["batchId"], batchId))
    return copy


@server.tool("Delete a batch and its readings. Fails if there is no such batch.", CHANGES, batchId=ID)
def deleteBatch(batchId: str) -> Json:
    if not server.fault("delete_unknown_succeeds"):
        load(batchId)
    for table in ("reading", "batch"):
        db.execute(f"DELETE FROM {table} WHERE batchId = ?", (batchId,))
    return {"deleted": True, "batchId": batchId}


server.serve()
