"""Warehouse stock by SKU and bin: camelCase tools, structured replies and one JSON file."""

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
    now,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "create_overwrites": (["createItem"], "Creating a SKU that exists replaces the item and wipes its stock."),
    "supplier_dropped": (["createItem", "getItem"], "The supplier given at creation is not stored."),
    "receive_clears_bins": (["receiveStock"], "Receiving into a new bin wipes the item's stock in its other bins."),
    "transfer_sets_target": (["transferStock"], "A transfer sets the target bin's quantity instead of adding to it."),
    "pick_partly_applied": (["pickOrder"], "When a line is short, the call fails but the lines before it stay picked."),
    "limit_before_filter": (["listItems"], "The page is cut before the filters are applied, so matches are missed."),
    "recent_drops_newest": (["getMovements"], "recent gives the movements before the newest one, leaving it out."),
}
server = Server("aislewise", FAULTS, "Track stock across warehouse bins. Everything is saved to disk.", structured=True)
FILE = Path.home() / ".aislewise" / "inventory.json"
SKU = string("Stock code, such as BOLT-M8; case matters", minLength=1, maxLength=64)
BIN = string("Bin label, such as A-01", minLength=1, maxLength=64)
QUANTITY = integer("Number of units", minimum=1, maximum=1000000)
DETAILS = {
    "name": string("What the item is called", minLength=1, maxLength=200),
    "category": string("Product category", minLength=1, maxLength=100),
    "supplier": string("Who supplies it; empty for nobody", maxLength=200),
    "reorderPoint": integer("Stock is low when onHand is below this", minimum=0, maximum=1000000),
}
LINE = {
    "type": "object",
    "properties": {"sku": SKU, "bin": BIN, "quantity": QUANTITY},
    "required": ["sku", "bin", "quantity"],
    "additionalProperties": False,
}


def load() -> Json:
    return read_json(FILE, {})


def find(items: Json, sku: str) -> Json:
    if sku not in items:
        raise Refusal(f"ITEM_NOT_FOUND: {sku}")
    return items[sku]


def view(item: Json) -> Json:
    fields = {field: value for field, value in item.items() if field != "movements"}
    return fields | {"onHand": sum(item["bins"].values())}


def commit(items: Json, sku: str) -> Json:
    write_json(FILE, items)
    return {"item": view(items[sku])}


def shift(item: Json, bin: str, change: int, kind: str) -> None:
    held = item["bins"].get(bin, 0)
    if held + change < 0:
        raise Refusal(f"INSUFFICIENT_STOCK: bin {bin} holds {held} of {item['sku']}")
    item["bins"][bin] = held + change
    if not item["bins"][bin]:
        del item["bins"][bin]
    entry = {"number": len(item["movements"]) + 1, "kind": kind, "bin": bin, "change": change, "at": now()}
    item["movements"].append(entry)


@server.tool("Add an item to the catalogue, with no stock. Fails if the SKU exists.", ADDS, sku=SKU, **DETAILS)
def createItem(sku: str, name: str, category: str = "general", supplier: str = "", reorderPoint: int = 0) -> Json:
    items = load()
    if sku in items and not server.fault("create_overwrites"):
        raise Refusal(f"DUPLICATE_SKU: {sku}")
    item = {"sku": sku, "name": name, "category": category, "supplier": "", "reorderPoint": reorderPoint}
    if not server.fault("supplier_dropped"):
        item["supplier"] = supplier
    items[sku] = item | {"bins": {}, "movements": []}
    return commit(items, sku)


@server.tool("Get an item, with its stock in each bin and in all.", READS, sku=SKU)
def getItem(sku: str) -> Json:
    return {"item": view(find(load(), sku))}


@server.tool("Change the details given, and nothing else.", IDEMPOTENT, sku=SKU, **DETAILS)
def updateItem(sku: str, **changes: Any) -> Json:
    items = load()
    find(items, sku).update(changes)
    return commit(items, sku)


@server.tool("Delete an item and its movements. Fails while any of it is in stock.", CHANGES, sku=SKU)
def deleteItem(sku: str) -> Json:
    items = load()
    if find(items, sku)["bins"]:
        raise Refusal(f"STOCK_REMAINS: {sku}")
    del items[sku]
    write_json(FILE, items)
    return {"deletedSku": sku}


@server.tool(
    "List the items that match all the filters, ordered by SKU.",
    READS,
    category=DETAILS["category"],
    lowStockOnly=boolean("Only items whose onHand is below their reorderPoint", default=False),
    skip=integer("Matching items to pass over", minimum=0, default=0),
    take=integer("At most this many items", minimum=1, maximum=500, default=100),
)
def listItems(lowStockOnly: bool, skip: int, take: int, category: str = "") -> Json:
    def matches(item: Json) -> bool:
        return category in ("", item["category"]) and (not lowStockOnly or item["onHand"] < item["reorderPoint"])

    everything = [view(item) for _, item in sorted(load().items())]
    found = list(filter(matches, everything))
    page = (everything if server.fault("limit_before_filter") else found)[skip : skip + take]
    return {"items": list(filter(matches, page)), "totalCount": len(found)}


@server.tool("Add delivered units to a bin.", ADDS, sku=SKU, bin=BIN, quantity=QUANTITY)
def receiveStock(sku: str, bin: str, quantity: int) -> Json:
    items = load()
    item = find(items, sku)
    if bin not in item["bins"] and server.fault("receive_clears_bins"):
        item["bins"] = {bin: 0}
    shift(item, bin, quantity, "receipt")
    return commit(items, sku)


@server.tool(
    "Move units from one bin to another. The item's onHand stays the same.",
    CHANGES,
    sku=SKU,
    fromBin=BIN,
    toBin=BIN,
    quantity=QUANTITY,
)
def transferStock(sku: str, fromBin: str, toBin: str, quantity: int) -> Json:
    items = load()
    item = find(items, sku)
    if fromBin == toBin:
        raise Refusal("SAME_BIN: fromBin and toBin must differ")
    shift(item, fromBin, -quantity, "transfer")
    shift(item, toBin, quantity, "transfer")
    if server.fault("transfer_sets_target"):
        item["bins"][toBin] = quantity
    return commit(items, sku)


@server.tool(
    "Take an order's lines out of stock. Either every line is picked or none is.",
    CHANGES,
    lines=array("What to pick, and from where", items=LINE, minItems=1),
    dryRun=boolean("Check that the order can be picked, and change nothing", default=False),
)
def pickOrder(lines: list[Json], dryRun: bool) -> Json:
    items = load()
    for line in lines:
        shift(find(items, line["sku"]), line["bin"], -line["quantity"], "pick")
        if not dryRun and server.fault("pick_partly_applied"):
            write_json(FILE, items)
    if not dryRun:
        write_json(FILE, items)
    return {"units": sum(line["quantity"] for line in lines), "dryRun": dryRun}


@server.tool(
    "Read an item's stock movements, oldest first.",
    READS,
    sku=SKU,
    recent=integer("Only the last this many", minimum=1),
)
def getMovements(sku: str, recent: int = 0) -> Json:
    movements = shown = find(load(), sku)["movements"]
    if recent:
        shown = movements[-recent - 1 : -1] if server.fault("recent_drops_newest") else movements[-recent:]
    return {"sku": sku, "movements": shown, "totalCount": len(movements)}


server.serve()
