"""Billable time for a small practice: numeric ids, plain JSON, numbered pages, SQLite, no annotations."""

import sqlite3
from pathlib import Path

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "end_date_excluded": (["entries_list"], "Entries dated on date_to are left out, though it is inclusive."),
    "page_overlap": (["entries_list"], "Each later page starts one row early, repeating an entry."),
    "false_not_saved": (["entries_update"], "An update with billable false is ignored."),
    "delete_billed": (["entries_delete"], "An entry that is on a bill can be deleted."),
    "preview_bills": (["bills_create"], "A preview creates the bill and marks the entries as billed."),
    "whole_hours": (["bills_create", "bills_get"], "Each entry is charged for whole hours only, dropping the minutes."),
    "void_releases_all": (["bills_void"], "Voiding a bill releases the entries of the client's other bills too."),
}
server = Server(
    "billables", FAULTS, "Record time against clients and bill it. Money is in cents. Data is kept on disk."
)
db = sqlite3.connect(Path.home() / "billables.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS client (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, hourly_rate_cents INT);
CREATE TABLE IF NOT EXISTS entry (id INTEGER PRIMARY KEY AUTOINCREMENT, client_id INT, date TEXT, minutes INT,
    description TEXT, billable INT, bill_id INT);
CREATE TABLE IF NOT EXISTS bill (id INTEGER PRIMARY KEY AUTOINCREMENT, client_id INT, total_cents INT, status TEXT);
""")
CLIENT, ENTRY, BILL = (integer(f"The {kind}'s id.") for kind in ("client", "time entry", "bill"))
FIELDS = {
    "date": string("The day of the work.", format="date"),
    "minutes": integer("Time spent.", minimum=1, maximum=1440),
    "description": string("What was done."),
    "billable": boolean("Whether the client pays for it. A new entry is billable unless told."),
}


def rows(sql: str, *values: object) -> list[Json]:
    return [{k: bool(v) if k == "billable" else v for k, v in dict(row).items()} for row in db.execute(sql, values)]


def one(table: str, id: int | None) -> Json:
    if not (found := rows(f"SELECT * FROM {table} WHERE id = ?", id)):
        raise Refusal(f"No {table} with id {id}")
    return found[0]


def insert(table: str, *values: object) -> Json:
    return one(table, db.execute(f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})", values).lastrowid)


@server.tool(
    "Add a client. Fails if the name is in use.",
    name=string("The client's name.", minLength=1),
    hourly_rate_cents=integer("The price of an hour.", minimum=0, maximum=10_000_000),
)
def clients_create(name: str, hourly_rate_cents: int) -> Json:
    if rows("SELECT id FROM client WHERE name = ?", name):
        raise Refusal(f"A client named {name} already exists")
    with db:
        return insert("client", name, hourly_rate_cents)


@server.tool("List all clients.")
def clients_list() -> list[Json]:
    return rows("SELECT * FROM client ORDER BY id")


@server.tool("Record time worked for a client.", client_id=CLIENT, **FIELDS)
def entries_create(client_id: int, date: str, minutes: int, description: str = "", billable: bool = True) -> Json:
    with db:
        return insert("entry", one("client", client_id)["id"], date, minutes, description, billable, None)


@server.tool(
    "List time entries by date, earliest first.",
    client_id=integer("Only this client's entries."),
    date_from=string("The first day, inclusive.", format="date"),
    date_to=string("The last day, inclusive.", format="date"),
    page=integer("The page, from 1.", minimum=1, default=1),
    per_page=integer("Entries on a page.", minimum=1, maximum=100, default=25),
)
def entries_list(page: int, per_page: int, **filters: object) -> Json:
    before = "date < ?" if server.fault("end_date_excluded") else "date <= ?"
    tests = {"client_id": "client_id = ?", "date_from": "date >= ?", "date_to": before}
    where = " AND ".join(tests[key] for key in filters) or "1"
    found = rows(f"SELECT * FROM entry WHERE {where} ORDER BY date, id", *filters.values())
    start = (page - 1) * per_page
    if server.fault("page_overlap"):
        start = max(start - 1, 0)
    return {"entries": found[start : start + per_page], "page": page, "total_entries": len(found)}


@server.tool("Change the given fields of a time entry. Fails if it is on a bill.", entry_id=ENTRY, **FIELDS)
def entries_update(entry_id: int, **changes: object) -> Json:
    if one("entry", entry_id)["bill_id"]:
        raise Refusal("The entry is on a bill; void the bill first")
    if server.fault("false_not_saved") and not changes.get("billable"):
        changes.pop("billable", None)
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE entry SET {column} = ? WHERE id = ?", (value, entry_id))
    return one("entry", entry_id)


@server.tool("Delete a time entry. Fails if it is on a bill.", entry_id=ENTRY)
def entries_delete(entry_id: int) -> Json:
    if one("entry", entry_id)["bill_id"] and not server.fault("delete_billed"):
        raise Refusal("The entry is on a bill; void the bill first")
    with db:
        db.execute("DELETE FROM entry WHERE id = ?", (entry_id,))
    return {"deleted": entry_id}


@server.tool(
    "Bill all of a client's unbilled, billable time: minutes / 60 x the hourly rate, the total rounded to a cent.",
    client_id=CLIENT,
    preview=boolean("Show the total and save nothing.", default=False),
)
def bills_create(client_id: int, preview: bool) -> Json:
    rate, due = one("client", client_id)["hourly_rate_cents"], "client_id = ? AND billable AND bill_id IS NULL"
    if not (entries := rows(f"SELECT * FROM entry WHERE {due}", client_id)):
        raise Refusal("The client has no unbilled time")
    minutes = sum(e["minutes"] // 60 * 60 if server.fault("whole_hours") else e["minutes"] for e in entries)
    bill: Json = {"client_id": client_id, "total_cents": (minutes * rate + 30) // 60}
    if not preview or server.fault("preview_bills"):
        with db:
            id = insert("bill", client_id, bill["total_cents"], "issued")["id"]
            db.execute(f"UPDATE entry SET bill_id = ? WHERE {due}", (id, client_id))
    return bill | {"preview": True, "entry_count": len(entries)} if preview else bills_get(id)


@server.tool("Get a bill with the entries on it.", bill_id=BILL)
def bills_get(bill_id: int) -> Json:
    return one("bill", bill_id) | {"entries": rows("SELECT * FROM entry WHERE bill_id = ? ORDER BY id", bill_id)}


@server.tool("Void a bill. Its entries come off it and become unbilled again.", bill_id=BILL)
def bills_void(bill_id: int) -> Json:
    bill = one("bill", bill_id)
    column, value = ("client_id", bill["client_id"]) if server.fault("void_releases_all") else ("bill_id", bill_id)
    with db:
        db.execute(f"UPDATE entry SET bill_id = NULL WHERE {column} = ?", (value,))
        db.execute("UPDATE bill SET status = 'void' WHERE id = ?", (bill_id,))
    return bills_get(bill_id)


server.serve()
