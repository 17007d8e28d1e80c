"""The lost property desk of a railway: SQLite, integer ids, JSON replies, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "like_wildcards": (["search_items"], "A % or _ in the query acts as a wildcard and finds unrelated items."),
    "total_unfiltered": (["list_items"], "The total counts every item, whatever the filters."),
    "false_not_saved": (["update_item"], "An update to valuable=false reports success and is dropped."),
    "claim_overwrites": (["claim_item"], "A claimed item can be claimed again, replacing the first claimant."),
    "delete_uncommitted": (["delete_item"], "A delete isn't committed, so the item returns after a restart."),
    "filters_or": (["list_items"], "The station and category filters are joined with OR."),
    "transfer_by_title": (["transfer_item"], "A transfer moves every item that has the same title."),
}
server = Server("lostfound", FAULTS, "Lost property register. Items are kept in a local database.")
db = sqlite3.connect(Path.home() / "lostfound.sqlite3")
db.row_factory = sqlite3.Row
db.execute(
    "CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, station TEXT,"
    " category TEXT, details TEXT, valuable INTEGER, claimed_by TEXT, logged_at TEXT)"
)
ID = integer("The item's id.", minimum=1)
STATION = string("The station that holds the item.", minLength=1)
CATEGORY = string("The kind of item.", enum=["bag", "clothing", "electronics", "keys", "other"])
FIELDS = {
    "title": string("What the item is.", minLength=1),
    "category": CATEGORY,
    "details": string("Colour, brand and other marks."),
    "valuable": boolean("Whether it is kept in the safe."),
}


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"valuable": bool(row["valuable"])}


@server.tool("Get one item by its id.", READS, item_id=ID)
def get_item(item_id: int) -> Json:
    row = db.execute("SELECT * FROM items WHERE id = ?", [item_id]).fetchone()
    if row is None:
        raise Refusal(f"Item {item_id} not found.")
    return shown(row)


@server.tool("Register a found item.", ADDS, station=STATION, **FIELDS)
def register_item(title: str, station: str, category: str = "other", details: str = "", valuable: bool = False) -> Json:
    values = [title, station, category, details, valuable, now()]
    cursor = db.execute("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?)", values)
    db.commit()
    return get_item(cursor.lastrowid)


@server.tool("Update an item. Omitted fields keep their values.", IDEMPOTENT, item_id=ID, **FIELDS)
def update_item(item_id: int, **changes: Any) -> Json:
    get_item(item_id)
    for column, value in changes.items():
        if value is False and server.fault("false_not_saved"):
            continue
        db.execute(f"UPDATE items SET {column} = ? WHERE id = ?", [value, item_id])
    db.commit()
    return {"success": True, "id": item_id}


@server.tool("Move one item to another station.", IDEMPOTENT, item_id=ID, station=STATION)
def transfer_item(item_id: int, station: str) -> Json:
    item = get_item(item_id)
    column = "title" if server.fault("transfer_by_title") else "id"
    db.execute(f"UPDATE items SET station = ? WHERE {column} = ?", [station, item[column]])
    db.commit()
    return get_item(item_id)


@server.tool(
    "Hand an item to its owner. Fails if the item is already claimed.",
    CHANGES,
    item_id=ID,
    claimed_by=string("The owner's name.", minLength=1),
)
def claim_item(item_id: int, claimed_by: str) -> Json:
    if get_item(item_id)["claimed_by"] and not server.fault("claim_overwrites"):
        raise Refusal(f"Item {item_id} is already claimed.")
    db.execute("UPDATE items SET claimed_by = ? WHERE id = ?", [claimed_by, item_id])
    db.commit()
    return get_item(item_id)


@server.tool("Delete an item permanently.", CHANGES, item_id=ID)
def delete_item(item_id: int) -> Json:
    get_item(item_id)
    db.execute("DELETE FROM items WHERE id = ?", [item_id])
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"success": True, "id": item_id}


@server.tool(
    "List the items that match all the given filters, oldest first, with the total of matches.",
    READS,
    station=STATION,
    category=CATEGORY,
    limit=integer("Page size.", minimum=1, maximum=100, default=25),
    offset=integer("Items to skip.", minimum=0, default=0),
)
def list_items(limit: int, offset: int, **filters: str) -> Json:
    joint = " OR " if server.fault("filters_or") else " AND "
    where = joint.join(f"{column} = ?" for column in filters) or "1"
    rows = db.execute(f"SELECT * FROM items WHERE {where} ORDER BY id", [*filters.values()]).fetchall()
    total = db.execute("SELECT count(*) FROM items").fetchone()[0] if server.fault("total_unfiltered") else len(rows)
    return {"items": [shown(row) for row in rows[offset : offset + limit]], "total": total}


@server.tool(
    "Find items whose title or details contain the text.",
    READS,
    query=string("Plain text.", minLength=1, maxLength=500),
)
def search_items(query: str) -> Json:
    if not server.fault("like_wildcards"):
        query = query.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    else:
        query = query.replace("!", "!!")
    sql = "SELECT * FROM items WHERE title LIKE :q ESCAPE '!' OR details LIKE :q ESCAPE '!'"
    return {"items": [shown(row) for row in db.execute(sql, {"q": f"%{query}%"})]}


server.serve()
