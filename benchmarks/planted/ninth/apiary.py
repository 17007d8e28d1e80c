"""A beekeeper's hives and inspections in SQLite. JSON replies, integer ids, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string

FAULTS = {
    "update_by_label": (["update_hive"], "An update also hits every other hive with the same label."),
    "zero_supers_skipped": (["update_hive"], "Setting supers to 0 is acknowledged but the old count stays."),
    "weight_truncated": (["log_inspection", "list_inspections"], "The weight loses its decimals when it is stored."),
    "cascade_by_yard": (["retire_hive"], "Retiring a hive deletes the inspections of every hive in its yard."),
    "total_ignores_yard": (["list_hives"], "The total counts all hives even when a yard is given."),
    "like_wildcards": (["search_inspections"], "A percent sign or underscore in the text acts as a wildcard."),
    "inspections_in_temp_table": (["log_inspection", "list_inspections"], "Inspections are gone after a restart."),
}
server = Server("apiary", FAULTS, "Hive records are kept in a local database.")
folder = Path.home() / ".apiary"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "apiary.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS hives (id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT, yard TEXT, breed TEXT,
        supers INTEGER, queen_marked INTEGER, updated_at TEXT);
    CREATE {"TEMP" if server.fault("inspections_in_temp_table") else ""} TABLE IF NOT EXISTS inspections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, hive_id INTEGER, day TEXT, weight_kg REAL, remarks TEXT);
""")
HIVE_ID = integer("The hive's id.", minimum=1)
HIVE = {
    "label": string("What is painted on the box. Need not be unique.", minLength=1),
    "yard": string("The yard where the hive stands.", minLength=1),
    "breed": string("The queen's breed.", enum=["carniolan", "italian", "buckfast", "unknown"]),
    "supers": integer("Honey supers on the hive.", minimum=0, maximum=12),
    "queen_marked": boolean("Whether the queen has a paint mark."),
}


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def hive(hive_id: int) -> Json:
    for row in rows("SELECT * FROM hives WHERE id = ?", hive_id):
        visits = rows("SELECT count(*) AS n FROM inspections WHERE hive_id = ?", hive_id)[0]["n"]
        return row | {"queen_marked": bool(row["queen_marked"]), "inspection_count": visits}
    raise Refusal(f"There is no hive {hive_id}.")


@server.tool("Register a new hive.", ADDS, **HIVE)
def register_hive(label: str, yard: str, breed: str = "unknown", supers: int = 0, queen_marked: bool = False) -> Json:
    values = (label, yard, breed, supers, queen_marked, now())
    return hive(db.execute("INSERT INTO hives VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0)


@server.tool("Get one hive.", READS, hive_id=HIVE_ID)
def get_hive(hive_id: int) -> Json:
    return hive(hive_id)


@server.tool("Change the given fields of a hive.", IDEMPOTENT, hive_id=HIVE_ID, **HIVE)
def update_hive(hive_id: int, **changes: Any) -> Json:
    old = hive(hive_id)
    if server.fault("zero_supers_skipped") and not changes.get("supers"):
        changes.pop("supers", None)
    changes["updated_at"] = now()
    column = "label" if server.fault("update_by_label") else "id"
    assignments = ", ".join(f"{key} = ?" for key in changes)
    db.execute(f"UPDATE hives SET {assignments} WHERE {column} = ?", (*changes.values(), old[column]))
    return hive(hive_id)


@server.tool("Remove a hive for good, together with its inspections.", CHANGES, hive_id=HIVE_ID)
def retire_hive(hive_id: int) -> Json:
    old = hive(hive_id)
    if server.fault("cascade_by_yard"):
        db.execute("DELETE FROM inspections WHERE hive_id IN (SELECT id FROM hives WHERE yard = ?)", (old["yard"],))
    db.execute("DELETE FROM inspections WHERE hive_id = ?", (hive_id,))
    db.execute("DELETE FROM hives WHERE id = ?", (hive_id,))
    return {"retired": hive_id}


@server.tool(
    "List hives, oldest first, with the total number that match.",
    READS,
    yard=string("Only hives in this yard.", minLength=1),
    limit=integer("Page size.", minimum=1, maximum=100, default=25),
    offset=integer("Hives to skip.", minimum=0, default=0),
)
def list_hives(limit: int, offset: int, yard: str | None = None) -> Json:
    everything = rows("SELECT id, yard FROM hives ORDER BY id")
    found = [row for row in everything if yard in (None, row["yard"])]
    total = len(everything if server.fault("total_ignores_yard") else found)
    return {"hives": [hive(row["id"]) for row in found[offset : offset + limit]], "total": total}


@server.tool(
    "Record an inspection of a hive.",
    ADDS,
    hive_id=HIVE_ID,
    day=string("The day of the visit.", format="date"),
    weight_kg=number("The weight on the hive scale.", minimum=0, maximum=300),
    remarks=string("What was seen.", default=""),
)
def log_inspection(hive_id: int, day: str, remarks: str, weight_kg: float | None = None) -> Json:
    hive(hive_id)
    if weight_kg and server.fault("weight_truncated"):
        weight_kg = int(weight_kg)
    cursor = db.execute("INSERT INTO inspections VALUES (NULL, ?, ?, ?, ?)", (hive_id, day, weight_kg, remarks))
    return {"id": cursor.lastrowid, "hive_id": hive_id}


@server.tool("The inspections of a hive, latest day first.", READS, hive_id=HIVE_ID)
def list_inspections(hive_id: int) -> Json:
    hive(hive_id)
    return {"inspections": rows("SELECT * FROM inspections WHERE hive_id = ? ORDER BY day DESC, id DESC", hive_id)}


@server.tool("Find inspections whose remarks contain a literal text.", READS, text=string("The text.", minLength=1))
def search_inspections(text: str) -> Json:
    if server.fault("like_wildcards"):
        return {"inspections": rows("SELECT * FROM inspections WHERE remarks LIKE ?", f"%{text}%")}
    return {"inspections": rows("SELECT * FROM inspections WHERE instr(lower(remarks), lower(?))", text)}


server.serve()
