"""A workshop's stock of parts: one tool with an action argument, SKUs and a JSON file."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, array, boolean, integer, mapping, now, read_json, string, write_json

FAULTS = {
    "unknown_removes_last": (["inventory"], "remove with an unknown SKU removes the part that was added last."),
    "dry_run_logs": (["inventory"], "A stocktake with dry_run leaves quantities alone but writes to the history."),
    "page_drops_last": (["inventory"], "Each full page of list lacks its last part, which no page shows."),
    "history_tail_shifted": (["inventory"], "history with last leaves out the newest movement."),
    "reorder_level_not_stored": (["inventory"], "Every reorder_level is 0 after a restart."),
    "overdraw_allowed": (["inventory"], "adjust can take out more than there is, unless the stock is already zero."),
}
server = Server("partsbin", FAULTS, "Track parts and their stock with the inventory tool. Kept in ~/partsbin.json.")
FILE = Path.home() / "partsbin.json"
BLANK = {"location": "", "reorder_level": 0}
SKU = string("The part's stock code, such as M3-NUT; case matters", minLength=1, maxLength=60)
QUANTITY = integer("Units in stock", minimum=0, maximum=10**9)
COUNT = mapping("One counted part", properties={"sku": SKU, "quantity": QUANTITY}, required=["sku", "quantity"])
parts: list[Json] = [BLANK | part for part in read_json(FILE, [])]


def save() -> None:
    columns = ["sku", "name", "quantity", "location", "movements"]
    if not server.fault("reorder_level_not_stored"):
        columns.append("reorder_level")
    write_json(FILE, [{column: part[column] for column in columns} for part in parts])


def position(sku: str) -> int:
    return next((index for index, part in enumerate(parts) if part["sku"] == sku), -1)


def find(sku: str) -> Json:
    if (index := position(sku)) < 0:
        raise Refusal(f"Unknown SKU: {sku}")
    return parts[index]


def shown(part: Json) -> Json:
    return {field: part[field] for field in ("sku", "name", "quantity", "location", "reorder_level")}


def log(part: Json, change: int, reason: str) -> None:
    part["movements"].append({"at": now(), "change": change, "left": part["quantity"] + change, "reason": reason})


def add(sku: str, name: str, quantity: int = 0, location: str = "", reorder_level: int = 0) -> Json:
    if position(sku) >= 0:
        raise Refusal(f"SKU {sku} already exists")
    part = {"sku": sku, "name": name, "location": location, "reorder_level": reorder_level}
    parts.append(part := part | {"quantity": 0, "movements": []})
    if quantity:
        log(part, quantity, "opening stock")
        part["quantity"] = quantity
    save()
    return {"part": shown(part)}


def get(sku: str) -> Json:
    return {"part": shown(find(sku))}


def update(sku: str, name: str | None = None, location: str | None = None, reorder_level: int | None = None) -> Json:
    part, given = find(sku), {"name": name, "location": location, "reorder_level": reorder_level}
    part.update({field: value for field, value in given.items() if value is not None})
    save()
    return {"part": shown(part)}


def adjust(sku: str, change: int, reason: str = "") -> Json:
    part = find(sku)
    needed = 1 if server.fault("overdraw_allowed") else -change
    if change < 0 and part["quantity"] < needed:
        raise Refusal(f"Only {part['quantity']} of {sku} in stock")
    log(part, change, reason)
    part["quantity"] += change
    save()
    return {"part": shown(part)}


def stocktake(counts: list[Json], dry_run: bool = False) -> Json:
    if len({count["sku"] for count in counts}) < len(counts):
        raise Refusal("A SKU is counted twice")
    counted, differences = [(find(count["sku"]), count["quantity"]) for count in counts], []
    for part, quantity in counted:
        if change := quantity - part["quantity"]:
            differences.append({"sku": part["sku"], "recorded": part["quantity"], "counted": quantity})
            if not dry_run or server.fault("dry_run_logs"):
                log(part, change, "stocktake")
            if not dry_run:
                part["quantity"] = quantity
    if not dry_run:
        save()
    return {"differences": differences, "dry_run": dry_run}


def listing(location: str | None = None, low_only: bool = False, page: int = 1, per_page: int = 20) -> Json:
    found = [part for part in parts if location in (None, part["location"])]
    found = [shown(part) for part in found if not low_only or part["quantity"] <= part["reorder_level"]]
    found.sort(key=lambda part: part["sku"])
    start, stop = (page - 1) * per_page, page * per_page - server.fault("page_drops_last")
    return {"parts": found[start:stop], "total": len(found), "page": page, "pages": -(-len(found) // per_page)}


def history(sku: str, last: int = 0) -> Json:
    movements = find(sku)["movements"]
    tail = movements[-last - 1 : -1] if last and server.fault("history_tail_shifted") else movements[-last:]
    return {"sku": sku, "movements": tail, "total": len(movements)}


def remove(sku: str) -> Json:
    if not parts or not server.fault("unknown_removes_last"):
        find(sku)
    del parts[position(sku)]
    save()
    return {"removed": sku}


ACTIONS: dict[str, Callable[..., Json]] = {
    "add": add,
    "get": get,
    "update": update,
    "adjust": adjust,
    "stocktake": stocktake,
    "list": listing,
    "history": history,
    "remove": remove,
}


@server.tool(
    """Manage the parts in stock. The actions, with their arguments (? marks optional ones):
- add (sku, name, quantity?, location?, reorder_level?): a new part; fails if the SKU exists.
- get (sku): one part.
- update (sku, name?, location?, reorder_level?): change only the fields given.
- adjust (sku, change, reason?): put stock in or take it out; fails if the stock would fall below zero.
- stocktake (counts, dry_run?): set quantities to what was counted, all or none.
- list (location?, low_only?, page?, per_page?): parts in order of SKU.
- history (sku, last?): a part's stock movements, oldest first.
- remove (sku): delete a part and its history.""",
    action=string("What to do", enum=list(ACTIONS)),
    sku=SKU,
    name=string("What the part is", minLength=1, maxLength=200),
    quantity=QUANTITY,
    location=string("The shelf or drawer where it is kept", maxLength=100),
    reorder_level=integer("The part is low at or below this quantity", minimum=0, maximum=10**9),
    change=integer("Units in (positive) or out (negative)", minimum=-(10**9), maximum=10**9),
    reason=string("Why the stock changed", maxLength=500),
    counts=array("What was counted", items=COUNT, minItems=1),
    dry_run=boolean("For stocktake: report the differences and change nothing"),
    low_only=boolean("For list: only parts that are low"),
    page=integer("For list: the page, from 1", minimum=1),
    per_page=integer("For list: parts on a page, 20 unless given", minimum=1, maximum=100),
    last=integer("For history: only this many of the newest movements", minimum=1),
)
def inventory(action: str, **arguments: Any) -> Json:
    try:
        inspect.signature(ACTIONS[action]).bind(**arguments)
    except TypeError as error:
        raise Refusal(f"Invalid arguments for {action}: {error}") from None
    return {"ok": True, "action": action} | ACTIONS[action](**arguments)


server.serve()
