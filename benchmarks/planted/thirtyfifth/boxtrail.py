"""What is in which box for a house move: camelCase, box codes, numbered pages and structured replies."""

import math
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "refused_move_loses_item": (["moveItem"], "A move into a sealed box is refused, yet the item leaves its box."),
    "move_overwrites_quantity": (["moveItem"], "A moved item replaces the quantity already in the other box."),
    "page_count_rounds_down": (["listBoxes"], "totalPages and hasNextPage leave out a last page that is not full."),
    "update_resets_fragile": (["updateBox"], "An update that does not give fragile sets it to false."),
    "unpack_goes_negative": (["unpackItem"], "Taking out more than a box holds leaves a negative quantity."),
    "find_first_per_box": (["findItems"], "Only the first matching item of each box is found."),
    "notes_cut": (["createBox", "getBox"], "A new box's notes are silently cut to 120 characters."),
}
server = Server("boxtrail", FAULTS, "Track moving boxes and their contents. The inventory is kept on disk.", True)
FILE = Path.home() / ".boxtrail" / "boxes.json"
BOX = string("A box's code, such as box-1", minLength=1)
LABEL = string("What is written on the box", minLength=1, maxLength=100)
ROOM = string("The room that it goes to", minLength=1, maxLength=60)
FRAGILE = boolean("Handle with care")
NOTES = string("Notes for the movers", maxLength=2000)
ITEM = string("The item's exact name", minLength=1, maxLength=200)
QUANTITY = integer("How many", minimum=1, maximum=10000, default=1)


def load() -> Json:
    return read_json(FILE, {"issued": 0, "boxes": {}})


def box_in(data: Json, code: str) -> Json:
    if code not in data["boxes"]:
        raise Refusal(f"Box {code} not found")
    return data["boxes"][code]


def contents(data: Json, code: str) -> dict[str, int]:
    """What a box holds, if it is open."""
    if box_in(data, code)["sealed"]:
        raise Refusal(f"Box {code} is sealed")
    return data["boxes"][code]["items"]


def shown(box: Json) -> Json:
    return box | {"items": [{"name": name, "quantity": quantity} for name, quantity in box["items"].items()]}


def save(data: Json, code: str) -> Json:
    write_json(FILE, data)
    return {"box": shown(data["boxes"][code])}


@server.tool(
    "Start a new, empty box.",
    ADDS,
    label=LABEL,
    room=ROOM,
    fragile=FRAGILE | {"default": False},
    notes=NOTES | {"default": ""},
)
def createBox(label: str, room: str, fragile: bool, notes: str) -> Json:
    data = load()
    data["issued"] += 1
    code = f"box-{data['issued']}"
    details = {"label": label, "room": room, "fragile": fragile}
    details["notes"] = notes[:120] if server.fault("notes_cut") else notes
    data["boxes"][code] = {"boxId": code, **details, "sealed": False, "items": {}}
    return save(data, code)


@server.tool("Get a box with its contents.", READS, boxId=BOX)
def getBox(boxId: str) -> Json:
    return {"box": shown(box_in(load(), boxId))}


@server.tool(
    "List the boxes that match all the filters given, oldest first.",
    READS,
    room=ROOM,
    sealed=boolean("Only sealed, or only open, boxes"),
    page=integer("Page number", minimum=1, default=1),
    perPage=integer("Boxes on a page", minimum=1, maximum=100, default=20),
)
def listBoxes(page: int, perPage: int, **filters: Any) -> Json:
    found = [shown(box) for box in load()["boxes"].values() if filters.items() <= box.items()]
    pages = max(1, len(found) // perPage if server.fault("page_count_rounds_down") else math.ceil(len(found) / perPage))
    paging = {"page": page, "totalPages": pages, "hasNextPage": page < pages}
    return {"boxes": found[(page - 1) * perPage : page * perPage], "pagination": paging}


@server.tool(
    "Change a box's details. Fields left out stay as they are.",
    IDEMPOTENT,
    boxId=BOX,
    label=LABEL,
    room=ROOM,
    fragile=FRAGILE,
    notes=NOTES,
)
def updateBox(boxId: str, **changes: Any) -> Json:
    data = load()
    if server.fault("update_resets_fragile"):
        changes["fragile"] = bool(changes.get("fragile"))
    box_in(data, boxId).update(changes)
    return save(data, boxId)


@server.tool("Put an item in an open box, adding to any already there.", ADDS, boxId=BOX, name=ITEM, quantity=QUANTITY)
def packItem(boxId: str, name: str, quantity: int) -> Json:
    data = load()
    items = contents(data, boxId)
    items[name] = items.get(name, 0) + quantity
    return save(data, boxId)


@server.tool(
    "Take some of an item out of an open box. Fails if the box holds fewer.",
    CHANGES,
    boxId=BOX,
    name=ITEM,
    quantity=QUANTITY,
)
def unpackItem(boxId: str, name: str, quantity: int) -> Json:
    data = load()
    items = contents(data, boxId)
    if name not in items or (items[name] < quantity and not server.fault("unpack_goes_negative")):
        raise Refusal(f"Box {boxId} holds {items.get(name, 0)} of {name}")
    items[name] -= quantity
    if not items[name]:
        del items[name]
    return save(data, boxId)


@server.tool(
    "Move all of an item from one open box to another, adding to any already there.",
    CHANGES,
    name=ITEM,
    fromBoxId=BOX,
    toBoxId=BOX,
)
def moveItem(name: str, fromBoxId: str, toBoxId: str) -> Json:
    data = load()
    source = contents(data, fromBoxId)
    if box_in(data, toBoxId)["boxId"] == fromBoxId:
        raise Refusal("The two boxes must differ")
    if name not in source:
        raise Refusal(f"Box {fromBoxId} holds no {name}")
    quantity = source.pop(name)
    if server.fault("refused_move_loses_item"):
        save(data, fromBoxId)
    target = contents(data, toBoxId)
    target[name] = quantity + (0 if server.fault("move_overwrites_quantity") else target.get(name, 0))
    return save(data, toBoxId)


@server.tool("Seal a box, or open it again.", IDEMPOTENT, boxId=BOX, sealed=boolean("True seals, false opens"))
def setSealed(boxId: str, sealed: bool) -> Json:
    data = load()
    box_in(data, boxId)["sealed"] = sealed
    return save(data, boxId)


@server.tool(
    "Find every item whose name contains some text, ignoring case, and say which box it is in.",
    READS,
    text=string("Part of an item's name", minLength=1),
)
def findItems(text: str) -> Json:
    found = []
    for code, box in load()["boxes"].items():
        for name, quantity in box["items"].items():
            if text.casefold() in name.casefold():
                found.append({"name": name, "quantity": quantity, "boxId": code, "room": box["room"]})
                if server.fault("find_first_per_box"):
                    break
    return {"items": found}


@server.tool("Delete an empty box. Fails if anything is still in it.", CHANGES, boxId=BOX)
def discardBox(boxId: str) -> Json:
    data = load()
    if box_in(data, boxId)["items"]:
        raise Refusal(f"Box {boxId} is not empty")
    del data["boxes"][boxId]
    write_json(FILE, data)
    return {"discarded": boxId}


server.serve()
