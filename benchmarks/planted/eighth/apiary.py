"""A beekeeper's hive records in SQLite: JSON replies, integer ids, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "inspection_not_committed": (
        ["log_inspection", "list_inspections", "get_hive"],
        "An inspection is not committed, so it is lost at a restart unless another write follows it.",
    ),
    "update_blanks_notes": (["update_hive"], "An update that does not mention the notes erases them."),
    "inspections_inherited": (
        ["remove_hive", "register_hive", "list_inspections", "get_hive"],
        "A removed hive's inspections stay behind, and the next hive gets its id and with it those inspections.",
    ),
    "summary_counts_joined_rows": (["yard_summary"], "The summary counts a hive once for each of its inspections."),
    "last_day_left_out": (["list_inspections"], "Inspections on the end date are left out of an inclusive range."),
    "total_ignores_yard": (["list_hives"], "The total counts the hives of all yards when one yard is asked for."),
    "apostrophe_breaks_search": (["search_hives"], "A search for text with an apostrophe fails with an SQL error."),
}
server = Server("apiary", FAULTS, "Keeps records of beehives and their inspections.")

FILE = Path.home() / ".apiary" / "apiary.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
KEY = "INTEGER PRIMARY KEY" if server.fault("inspections_inherited") else "INTEGER PRIMARY KEY AUTOINCREMENT"
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS hives (id {KEY}, name TEXT, yard TEXT, kind TEXT, notes TEXT);
    CREATE TABLE IF NOT EXISTS inspections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, hive_id INTEGER REFERENCES hives ON DELETE CASCADE,
        date TEXT, brood_frames INTEGER, mite_count INTEGER, remarks TEXT);
""")
if not server.fault("inspections_inherited"):
    db.execute("PRAGMA foreign_keys = ON")

HIVE = integer("The id of the hive.", minimum=1)
NAME = string("What the hive is called.", minLength=1, maxLength=120)
YARD = string("The bee yard where the hive stands.", minLength=1, maxLength=120)
KIND = string("The type of hive.", enum=["langstroth", "warre", "top_bar", "nuc"])
NOTES = string("Free notes.", maxLength=4000)


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def hive(hive_id: int) -> Json:
    if found := rows("SELECT * FROM hives WHERE id = ?", hive_id):
        return found[0]
    raise Refusal(f"Hive {hive_id} not found. Use list_hives to see the ids.")


@server.tool("Register a new hive.", ADDS, name=NAME, yard=YARD, kind=KIND | {"default": "langstroth"}, notes=NOTES)
def register_hive(name: str, yard: str, kind: str, notes: str = "") -> Json:
    with db:
        added = db.execute("INSERT INTO hives VALUES (NULL, ?, ?, ?, ?)", (name, yard, kind, notes))
    return hive(added.lastrowid or 0)


@server.tool("Get a hive, with the number of its inspections and the date of the latest.", READS, hive_id=HIVE)
def get_hive(hive_id: int) -> Json:
    sql = "SELECT COUNT(*) AS inspection_count, MAX(date) AS last_inspected FROM inspections WHERE hive_id = ?"
    return hive(hive_id) | rows(sql, hive_id)[0]


@server.tool(
    "List hives in the order they were registered. `total` is the number of matching hives on all pages.",
    READS,
    yard=string("Only hives in exactly this yard.", minLength=1),
    limit=integer("Hives per page.", minimum=1, maximum=100, default=25),
    offset=integer("Hives to skip.", minimum=0, default=0),
)
def list_hives(limit: int, offset: int, yard: str | None = None) -> Json:
    source = "FROM hives WHERE yard = COALESCE(?, yard)"
    total = rows(f"SELECT COUNT(*) AS n {source}", None if server.fault("total_ignores_yard") else yard)[0]["n"]
    return {"hives": rows(f"SELECT * {source} ORDER BY id LIMIT ? OFFSET ?", yard, limit, offset), "total": total}


@server.tool(
    "Find hives whose name or notes contain the text, ignoring case.",
    READS,
    query=string("The text to look for.", minLength=1, maxLength=4000),
)
def search_hives(query: str) -> Json:
    sql = "SELECT * FROM hives WHERE instr(fold(name), {0}) OR instr(fold(notes), {0}) ORDER BY id"
    if server.fault("apostrophe_breaks_search"):
        return {"hives": rows(sql.format(f"fold('{query}')"))}
    return {"hives": rows(sql.format("fold(?)"), query, query)}


@server.tool(
    "Update a hive. Only the fields you pass are changed.",
    IDEMPOTENT,
    hive_id=HIVE,
    name=NAME,
    yard=YARD,
    kind=KIND,
    notes=NOTES,
)
def update_hive(hive_id: int, **changes: str) -> Json:
    if server.fault("update_blanks_notes"):
        changes.setdefault("notes", "")
    with db:
        sql = "UPDATE hives SET name = :name, yard = :yard, kind = :kind, notes = :notes WHERE id = :id"
        db.execute(sql, hive(hive_id) | changes)
    return hive(hive_id)


@server.tool("Permanently remove a hive and all its inspections.", CHANGES, hive_id=HIVE)
def remove_hive(hive_id: int) -> Json:
    hive(hive_id)
    with db:
        db.execute("DELETE FROM hives WHERE id = ?", (hive_id,))
    return {"removed": hive_id}


@server.tool(
    "Record an inspection of a hive.",
    ADDS,
    hive_id=HIVE,
    date=string("The day of the inspection.", format="date"),
    brood_frames=integer("Frames with brood.", minimum=0, maximum=60),
    mite_count=integer("Varroa mites in a sample of 300 bees.", minimum=0, maximum=1000),
    remarks=NOTES,
)
def log_inspection(
    hive_id: int, date: str, brood_frames: int, mite_count: int | None = None, remarks: str = ""
) -> Json:
    hive(hive_id)
    values = (hive_id, date, brood_frames, mite_count, remarks)
    added = db.execute("INSERT INTO inspections VALUES (NULL, ?, ?, ?, ?, ?)", values)
    if not server.fault("inspection_not_committed"):
        db.commit()
    return rows("SELECT * FROM inspections WHERE id = ?", added.lastrowid)[0]


@server.tool(
    "List the inspections of a hive, latest date first.",
    READS,
    hive_id=HIVE,
    start_date=string("The first day to include.", format="date"),
    end_date=string("The last day to include.", format="date"),
)
def list_inspections(hive_id: int, start_date: str = "0", end_date: str = "a") -> Json:
    hive(hive_id)
    until = "<" if server.fault("last_day_left_out") else "<="
    sql = f"SELECT * FROM inspections WHERE hive_id = ? AND date >= ? AND date {until} ? ORDER BY date DESC, id DESC"
    return {"inspections": rows(sql, hive_id, start_date, end_date)}


@server.tool("Count the hives and inspections of each yard.", READS)
def yard_summary() -> Json:
    hives = "h.id" if server.fault("summary_counts_joined_rows") else "DISTINCT h.id"
    sql = f"""SELECT yard, COUNT({hives}) AS hive_count, COUNT(i.id) AS inspection_count
        FROM hives h LEFT JOIN inspections i ON i.hive_id = h.id GROUP BY yard ORDER BY yard"""
    return {"yards": rows(sql)}


server.serve()
