"""A household's medicines and doses in SQLite, keyed by name, with offsets and structured replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "refill_sets_stock": (["medicine_refill"], "A refill replaces the stock instead of adding to it."),
    "undo_returns_one": (["dose_undo"], "Undoing a dose puts back one tablet, whatever its size."),
    "fraction_truncated": (["dose_log", "dose_history"], "A dose of 1.5 tablets is recorded as 1."),
    "history_ignores_name": (["dose_history"], "The medicine filter is ignored."),
    "refused_dose_logged": (["dose_log"], "A dose refused for lack of stock is still added to the history."),
    "edit_updates_all": (["medicine_edit"], "The UPDATE has no WHERE, so every medicine gets the new values."),
    "doses_dropped_at_start": (["dose_log", "dose_history"], "The doses table is dropped and made anew at each start."),
}
server = Server("pillbox", FAULTS, "Keeps a lasting record of medicines at home and doses taken.", structured=True)
FOLDER = Path.home() / ".local" / "share" / "pillbox"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "pillbox.sqlite3", isolation_level=None)
db.row_factory = sqlite3.Row
if server.fault("doses_dropped_at_start"):
    db.execute("DROP TABLE IF EXISTS doses")
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS medicines (name TEXT PRIMARY KEY, stock REAL, directions TEXT, refill_at INTEGER);
CREATE TABLE IF NOT EXISTS doses (dose_id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT REFERENCES medicines ON DELETE CASCADE, day TEXT, tablets REAL, note TEXT);
""")
NAME = string("The medicine's exact name", minLength=1, maxLength=100)
DIRECTIONS = string("How to take it")
REFILL_AT = integer("It counts as low at this many tablets or fewer", minimum=0, maximum=10000)


def query(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def medicine(name: str) -> Json:
    if not (found := query("SELECT * FROM medicines WHERE name = ?", name)):
        raise Refusal(f"Unknown medicine: {name}")
    return found[0] | {"low": found[0]["stock"] <= found[0]["refill_at"]}


def set_stock(name: str, stock: float) -> Json:
    query("UPDATE medicines SET stock = ? WHERE name = ?", stock, name)
    return medicine(name)


@server.tool(
    "Add a medicine to the cabinet. Fails if the name is already there.",
    ADDS,
    name=NAME,
    stock=integer("Tablets in hand", minimum=0, maximum=10000, default=30),
    directions=DIRECTIONS | {"default": ""},
    refill_at=REFILL_AT | {"default": 5},
)
def medicine_add(name: str, stock: int, directions: str, refill_at: int) -> Json:
    if query("SELECT name FROM medicines WHERE name = ?", name):
        raise Refusal(f"{name} is already in the cabinet")
    query("INSERT INTO medicines VALUES (?, ?, ?, ?)", name, stock, directions, refill_at)
    return medicine(name)


@server.tool("List every medicine, with its stock and whether it is low.", READS)
def medicine_list() -> Json:
    return {"medicines": [medicine(row["name"]) for row in query("SELECT name FROM medicines ORDER BY name")]}


@server.tool(
    "Change a medicine's directions or refill level. What is left out stays as it is.",
    IDEMPOTENT,
    name=NAME,
    directions=DIRECTIONS,
    refill_at=REFILL_AT,
)
def medicine_edit(name: str, directions: str | None = None, refill_at: int | None = None) -> Json:
    medicine(name)
    sql = "UPDATE medicines SET directions = coalesce(?, directions), refill_at = coalesce(?, refill_at)"
    if server.fault("edit_updates_all"):
        query(sql, directions, refill_at)
    else:
        query(f"{sql} WHERE name = ?", directions, refill_at, name)
    return medicine(name)


@server.tool(
    "Add tablets from the pharmacy to a medicine's stock.",
    ADDS,
    name=NAME,
    tablets=integer("How many were bought", minimum=1, maximum=10000),
)
def medicine_refill(name: str, tablets: int) -> Json:
    stock = medicine(name)["stock"]
    return set_stock(name, tablets if server.fault("refill_sets_stock") else stock + tablets)


@server.tool("Remove a medicine and the history of its doses.", CHANGES, name=NAME)
def medicine_remove(name: str) -> Json:
    medicine(name)
    query("DELETE FROM medicines WHERE name = ?", name)
    return {"removed": name}


@server.tool(
    "Record a dose and take it from the stock. Fails if there are not enough tablets.",
    ADDS,
    name=NAME,
    day=string("The day it was taken", format="date"),
    tablets=number("Tablets taken, in steps of a quarter", minimum=0.25, maximum=20, multipleOf=0.25, default=1),
    note=string("Such as a side effect", default=""),
)
def dose_log(name: str, day: str, tablets: float, note: str) -> Json:
    stock = medicine(name)["stock"]
    if tablets % 0.25:
        raise Refusal("Invalid arguments: tablets must be a multiple of 0.25.")
    if server.fault("fraction_truncated"):
        tablets = int(tablets)
    if tablets <= stock or server.fault("refused_dose_logged"):
        query("INSERT INTO doses (name, day, tablets, note) VALUES (?, ?, ?, ?)", name, day, tablets, note)
    if tablets > stock:
        raise Refusal(f"Only {stock:g} tablets of {name} are left")
    dose = query("SELECT * FROM doses WHERE dose_id = last_insert_rowid()")[0]
    return {"dose": dose, "stock_left": set_stock(name, stock - tablets)["stock"]}


@server.tool(
    "Delete a dose logged by mistake and put its tablets back in stock.",
    CHANGES,
    dose_id=integer("The id of the dose", minimum=1),
)
def dose_undo(dose_id: int) -> Json:
    if not (found := query("SELECT * FROM doses WHERE dose_id = ?", dose_id)):
        raise Refusal(f"Unknown dose: {dose_id}")
    query("DELETE FROM doses WHERE dose_id = ?", dose_id)
    name, back = found[0]["name"], 1 if server.fault("undo_returns_one") else found[0]["tablets"]
    return {"undone": dose_id, "stock_left": set_stock(name, medicine(name)["stock"] + back)["stock"]}


@server.tool(
    "List doses, latest day first.",
    READS,
    name=NAME | {"description": "Only doses of this medicine"},
    limit=integer("The most to return", minimum=1, maximum=200, default=50),
    offset=integer("How many to skip", minimum=0, default=0),
)
def dose_history(limit: int, offset: int, name: str | None = None) -> Json:
    wanted = None if server.fault("history_ignores_name") else name
    doses = query("SELECT * FROM doses WHERE name = coalesce(?, name) ORDER BY day DESC, dose_id DESC", wanted)
    return {"doses": doses[offset : offset + limit], "total": len(doses), "has_more": offset + limit < len(doses)}


if __name__ == "__main__":
    server.serve()
