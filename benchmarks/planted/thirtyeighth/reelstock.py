"""An electronics bench's parts inventory: noun_verb tools, stock by drawer, kits, and a JSON file read on each call."""

from collections import Counter
from itertools import count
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
    array,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "partial_kit": (["kit_pull"], "A kit refused for lack of one part still takes the parts on earlier lines."),
    "transfer_overwrites": (["stock_transfer"], "A transfer replaces the count in the destination instead of adding."),
    "take_goes_negative": (["stock_take"], "A take is checked against the part's total, so a drawer can go negative."),
    "ids_restart": (["part_create"], "Ids begin at 1 again after a restart, so new parts replace stored ones."),
    "filter_after_limit": (["part_list"], "low_only is applied after the page is cut, so low parts are missed."),
    "datasheet_not_updated": (["part_update"], "A new datasheet is echoed in the reply but not stored."),
    "tail_misses_newest": (["stock_history"], "tail returns the movements before the newest one."),
}
server = Server("reelstock", FAULTS, "Electronic parts and the drawers that hold them. The inventory is kept on disk.")
FILE = Path.home() / ".reelstock.json"
PART = integer("Part id", minimum=1)
MPN = string("Manufacturer's part number, such as NE555P", minLength=1)
DETAILS = {
    "package": string("Such as DIP-8"),
    "datasheet": string("Where the datasheet is; only stored, never opened"),
    "minimum": integer("The part is low when its total is below this", minimum=0),
}
DRAWER = string("Drawer label, such as A3", minLength=1, maxLength=60)
QUANTITY = integer("Number of pieces", minimum=1, maximum=1_000_000)
LINE = {
    "type": "object",
    "properties": {"part_id": PART, "quantity": QUANTITY},
    "required": ["part_id", "quantity"],
    "additionalProperties": False,
}
serial = count(1)


def load() -> Json:
    return read_json(FILE, {"last_id": 0, "parts": {}})


def find(store: Json, part_id: int) -> Json:
    if str(part_id) not in store["parts"]:
        raise Refusal(f"PART_NOT_FOUND: {part_id}")
    return store["parts"][str(part_id)]


def total(part: Json) -> int:
    return sum(part["drawers"].values())


def view(part: Json) -> Json:
    shown = {field: value for field, value in part.items() if field != "history"}
    return shown | {"total": total(part), "low": total(part) < part["minimum"]}


def save(store: Json, part: Json) -> Json:
    write_json(FILE, store)
    return {"ok": True, "part": view(part)}


def move(part: Json, drawer: str, change: int, reason: str) -> None:
    part["drawers"][drawer] = part["drawers"].get(drawer, 0) + change
    if not part["drawers"][drawer]:
        del part["drawers"][drawer]
    part["history"].append({"seq": len(part["history"]) + 1, "drawer": drawer, "change": change, "reason": reason})


def require(part: Json, held: int, quantity: int) -> None:
    if held < quantity:
        raise Refusal(f"NOT_ENOUGH: {quantity} of {part['mpn']} wanted, {held} available")


@server.tool("Add a part to the catalogue, with no stock.", ADDS, mpn=MPN, **DETAILS)
def part_create(mpn: str, package: str = "", datasheet: str = "", minimum: int = 0) -> Json:
    store = load()
    store["last_id"] = part_id = next(serial) if server.fault("ids_restart") else store["last_id"] + 1
    part = {"part_id": part_id, "mpn": mpn, "package": package, "datasheet": datasheet, "minimum": minimum}
    store["parts"][str(part_id)] = part = part | {"drawers": {}, "history": []}
    return save(store, part)


@server.tool("Get a part and its stock in each drawer.", READS, part_id=PART)
def part_get(part_id: int) -> Json:
    return {"ok": True, "part": view(find(load(), part_id))}


@server.tool("Change only the fields given.", IDEMPOTENT, part_id=PART, mpn=MPN, **DETAILS)
def part_update(part_id: int, **changes: Any) -> Json:
    part = find(store := load(), part_id)
    skipped = ["datasheet"] if server.fault("datasheet_not_updated") else []
    part.update({field: value for field, value in changes.items() if field not in skipped})
    return save(store, part | changes)


@server.tool("Delete a part and its history. Fails while any of it is in stock.", CHANGES, part_id=PART)
def part_delete(part_id: int) -> Json:
    if find(store := load(), part_id)["drawers"]:
        raise Refusal(f"IN_STOCK: part {part_id} is still in stock")
    del store["parts"][str(part_id)]
    write_json(FILE, store)
    return {"ok": True, "deleted": part_id}


@server.tool(
    "List parts in order of id.",
    READS,
    low_only=boolean("Only parts whose total is below their minimum", default=False),
    limit=integer("The most parts to return", minimum=1, maximum=200, default=50),
    skip=integer("Matching parts to skip", minimum=0, default=0),
)
def part_list(low_only: bool, limit: int, skip: int) -> Json:
    parts = [view(part) for part in load()["parts"].values()]
    found = [part for part in parts if part["low"] or not low_only]
    page = found[skip : skip + limit]
    if server.fault("filter_after_limit"):
        page = [part for part in parts[skip : skip + limit] if part in found]
    return {"ok": True, "parts": page, "matching": len(found)}


@server.tool("Put more pieces into a drawer.", ADDS, part_id=PART, drawer=DRAWER, quantity=QUANTITY)
def stock_receive(part_id: int, drawer: str, quantity: int) -> Json:
    move(part := find(store := load(), part_id), drawer, quantity, "received")
    return save(store, part)


@server.tool(
    "Take pieces out of a drawer. Fails if that drawer holds too few.",
    CHANGES,
    part_id=PART,
    drawer=DRAWER,
    quantity=QUANTITY,
)
def stock_take(part_id: int, drawer: str, quantity: int) -> Json:
    part = find(store := load(), part_id)
    require(part, total(part) if server.fault("take_goes_negative") else part["drawers"].get(drawer, 0), quantity)
    move(part, drawer, -quantity, "taken")
    return save(store, part)


@server.tool(
    "Move pieces from one drawer to another. The part's total stays the same.",
    CHANGES,
    part_id=PART,
    from_drawer=DRAWER,
    to_drawer=DRAWER,
    quantity=QUANTITY,
)
def stock_transfer(part_id: int, from_drawer: str, to_drawer: str, quantity: int) -> Json:
    part = find(store := load(), part_id)
    if from_drawer == to_drawer:
        raise Refusal("SAME_DRAWER: choose two different drawers")
    require(part, part["drawers"].get(from_drawer, 0), quantity)
    move(part, from_drawer, -quantity, "transfer")
    move(part, to_drawer, quantity, "transfer")
    if server.fault("transfer_overwrites"):
        part["drawers"][to_drawer] = quantity
    return save(store, part)


@server.tool(
    "Read a part's stock movements, oldest first.",
    READS,
    part_id=PART,
    tail=integer("Only this many of the newest movements", minimum=1),
)
def stock_history(part_id: int, tail: int = 0) -> Json:
    history = find(load(), part_id)["history"]
    if tail:
        history = history[-tail - 1 : -1] if server.fault("tail_misses_newest") else history[-tail:]
    return {"ok": True, "movements": history}


@server.tool(
    "Take all the parts for a build, from drawers in order of label. If any part is short, nothing is taken.",
    CHANGES,
    lines=array("The parts needed", items=LINE, minItems=1),
    dry_run=boolean("Only show the pick list, and take nothing", default=False),
)
def kit_pull(lines: list[Json], dry_run: bool) -> Json:
    store, needs, picks = load(), Counter[int](), []
    for line in lines:
        needs[line["part_id"]] += line["quantity"]
    for part_id, needed in needs.items():
        part = find(store, part_id)
        require(part, total(part), needed)
        for drawer, held in sorted(part["drawers"].items()):
            if (taken := min(held, needed)) > 0:
                move(part, drawer, -taken, "kit")
                picks.append({"part_id": part_id, "drawer": drawer, "quantity": taken})
                needed -= taken
        if not dry_run and server.fault("partial_kit"):
            write_json(FILE, store)
    if not dry_run:
        write_json(FILE, store)
    return {"ok": True, "dry_run": dry_run, "picks": picks}


server.serve()
