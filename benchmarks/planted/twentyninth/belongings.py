"""A home inventory for insurance: SQLite, UUIDs, camelCase tools, wrapped JSON and numbered pages."""

import sqlite3
import uuid
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "import_half_done": (["importItems"], "An import that fails on a repeated serial keeps the items before it."),
    "false_ignored": (["updateItem"], "Setting insured to false reports success and changes nothing."),
    "page_count_rounds_down": (["listItems"], "totalPages and hasMore leave out a last page that is not full."),
    "quote_breaks_search": (["searchItems"], "A search for text with an apostrophe fails with an SQL error."),
    "move_takes_room": (["moveItem"], "Moving an item moves everything else in its room too."),
    "value_ignores_quantity": (["getValuation"], "The valuation counts each item once, whatever its quantity."),
    "order_ignored": (["listItems"], "sortOrder desc gives ascending order."),
}
server = Server("belongings", FAULTS, "Keep a home inventory in a local database.")
FOLDER = Path.home() / ".local" / "share" / "belongings"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "inventory.sqlite")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute("CREATE TABLE IF NOT EXISTS items (itemId PRIMARY KEY, name, room, serial, quantity, valueCents, insured)")
ID = string("The item's UUID", minLength=1, maxLength=64)
ROOM = string("Room name", minLength=1, maxLength=80)
EDITABLE = {
    "name": string("What the item is", minLength=1, maxLength=200),
    "quantity": integer("How many there are", minimum=0, maximum=10000),
    "valueCents": integer("The value of one, in cents", minimum=0, maximum=10**9),
    "insured": boolean("Whether a policy covers it"),
}
NEW = EDITABLE | {"room": ROOM, "serial": string("Serial number, unique unless empty", maxLength=80)}
DEFAULTS = {"serial": "", "quantity": 1, "valueCents": 0, "insured": False}
ITEM = {"type": "object", "properties": NEW, "required": ["name", "room"], "additionalProperties": False}


def ok(result: Any) -> Json:
    return {"ok": True, "result": result}


def select(clause: str, *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM items {clause}", values)
    return [dict(row) | {"insured": bool(row["insured"])} for row in rows]


def load(item_id: str) -> Json:
    if not (found := select("WHERE itemId = ?", item_id)):
        raise Refusal(f"ITEM_NOT_FOUND: {item_id}")
    return found[0]


def insert(fields: Json) -> Json:
    item = DEFAULTS | fields | {"itemId": str(uuid.uuid4())}
    if item["serial"] and select("WHERE serial = ?", item["serial"]):
        raise Refusal(f"DUPLICATE_SERIAL: {item['serial']}")
    db.execute("INSERT INTO items VALUES (:itemId, :name, :room, :serial, :quantity, :valueCents, :insured)", item)
    if server.fault("import_half_done"):
        db.commit()
    return load(item["itemId"])


@server.tool("Add an item. Fails if its serial number is already recorded.", ADDS, **NEW)
def addItem(name: str, room: str, **fields: Any) -> Json:
    with db:
        return ok(insert({"name": name, "room": room} | fields))


@server.tool("Add several items. If one is refused, none is added.", ADDS, items=array("Items", items=ITEM, minItems=1))
def importItems(items: list[Json]) -> Json:
    with db:
        return ok([insert(item) for item in items])


@server.tool("Get one item.", READS, itemId=ID)
def getItem(itemId: str) -> Json:
    return ok(load(itemId))


@server.tool("Change the fields given, and no others.", IDEMPOTENT, itemId=ID, **EDITABLE)
def updateItem(itemId: str, **changes: Any) -> Json:
    load(itemId)
    with db:
        for column, value in changes.items():
            if value is not False or not server.fault("false_ignored"):
                db.execute(f"UPDATE items SET {column} = ? WHERE itemId = ?", [value, itemId])
    return ok(load(itemId))


@server.tool("Move one item to another room.", IDEMPOTENT, itemId=ID, room=ROOM)
def moveItem(itemId: str, room: str) -> Json:
    item, column = load(itemId), "room" if server.fault("move_takes_room") else "itemId"
    with db:
        db.execute(f"UPDATE items SET room = ? WHERE {column} = ?", [room, item[column]])
    return ok(load(itemId))


@server.tool("Remove one item for good.", CHANGES, itemId=ID)
def removeItem(itemId: str) -> Json:
    load(itemId)
    with db:
        db.execute("DELETE FROM items WHERE itemId = ?", [itemId])
    return ok({"removed": itemId})


@server.tool(
    "List items a page at a time.",
    READS,
    room=ROOM | {"description": "Only the items in this room"},
    sortBy=string("What to sort by", enum=["added", "valueCents", "quantity"], default="added"),
    sortOrder=string("Direction of the sort", enum=["asc", "desc"], default="asc"),
    page=integer("Page number, from 1", minimum=1, default=1),
    pageSize=integer("Items on a page", minimum=1, maximum=100, default=20),
)
def listItems(sortBy: str, sortOrder: str, page: int, pageSize: int, room: str = "") -> Json:
    column, order = sortBy.replace("added", "rowid"), "asc" if server.fault("order_ignored") else sortOrder
    found = select(f"WHERE ? IN ('', room) ORDER BY {column} {order}, rowid", room)
    pages = (len(found) + (0 if server.fault("page_count_rounds_down") else pageSize - 1)) // pageSize
    paging = {"page": page, "totalItems": len(found), "totalPages": pages, "hasMore": page < pages}
    return ok({"items": found[(page - 1) * pageSize : page * pageSize]} | paging)


@server.tool("Find items whose name contains the text, in any case.", READS, text=string("Literal text", minLength=1))
def searchItems(text: str) -> Json:
    if server.fault("quote_breaks_search"):
        return ok(select(f"WHERE instr(fold(name), '{text.casefold()}') ORDER BY rowid"))
    return ok(select("WHERE instr(fold(name), ?) ORDER BY rowid", text.casefold()))


@server.tool("Add up quantity times valueCents, for the whole home or for one room.", READS, room=ROOM)
def getValuation(room: str = "") -> Json:
    found, once = select("WHERE ? IN ('', room)", room), server.fault("value_ignores_quantity")
    return ok({"totalCents": sum(item["valueCents"] * (1 if once else item["quantity"]) for item in found)})


server.serve()
