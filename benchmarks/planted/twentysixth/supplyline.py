"""Purchase orders and goods receipts: camelCase tools, SKUs and PO numbers, structured replies and offset paging."""

from collections import Counter
from pathlib import Path

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, read_json, string, write_json

FAULTS = {
    "upsert_resets_stock": (["upsertItem"], "Updating an item's name or cost resets its stock counts to zero."),
    "live_prices": (["getPurchaseOrder", "upsertItem", "listPurchaseOrders"], "A new cost reprices existing orders."),
    "total_ignores_quantity": (["createPurchaseOrder", "getPurchaseOrder"], "An order's total counts each line once."),
    "half_receipt": (["receiveGoods"], "A refused receipt still books the lines before the bad one."),
    "cancel_twice": (["cancelPurchaseOrder"], "Cancelling again takes the units off onOrder a second time."),
    "unfiltered_total": (["listPurchaseOrders"], "totalCount counts all orders, whatever the filters."),
}
server = Server("supplyline", FAULTS, "Add items to the catalog, order them, then book what arrives.", structured=True)
FILE = Path.home() / ".local" / "share" / "supplyline" / "store.json"
store = read_json(FILE, {"items": {}, "orders": {}})
items: dict[str, Json] = store["items"]
orders: dict[str, Json] = store["orders"]
SKU = string("The item's stock code", minLength=1, maxLength=64)
PO = string("The order's number, such as PO-1001")
LINE = {"sku": SKU, "quantity": integer("Units", minimum=1, maximum=1_000_000)}
LINES = array(
    "Lines with the same SKU are added together",
    minItems=1,
    items=mapping("A line", properties=LINE, required=["sku", "quantity"]),
)


def find(table: dict[str, Json], key: str, kind: str) -> Json:
    if key not in table:
        raise Refusal(f"NOT_FOUND: no {kind} {key}")
    return table[key]


def units(lines: list[Json]) -> Counter[str]:
    return sum((Counter({line["sku"]: line["quantity"]}) for line in lines), Counter())


def view(order: Json) -> Json:
    lines = order["lines"]
    if server.fault("live_prices"):
        lines = [line | {"unitCostCents": items[line["sku"]]["unitCostCents"]} for line in lines]
    costs = [
        line["unitCostCents"] * (1 if server.fault("total_ignores_quantity") else line["quantity"]) for line in lines
    ]
    return order | {"lines": lines, "totalCents": sum(costs)}


@server.tool(
    "Add an item to the catalog, or set the name and cost of an existing one. Stock is not affected.",
    IDEMPOTENT,
    sku=SKU,
    name=string("What the item is called", minLength=1),
    unitCostCents=integer("The cost of one unit, in cents", minimum=0, maximum=100_000_000),
)
def upsertItem(sku: str, name: str, unitCostCents: int) -> Json:
    before = {} if server.fault("upsert_resets_stock") else items.get(sku, {})
    items[sku] = {"sku": sku, "onHand": 0, "onOrder": 0} | before | {"name": name, "unitCostCents": unitCostCents}
    write_json(FILE, store)
    return {"item": items[sku]}


@server.tool("List the catalog by SKU, with the units on hand and the units still due on open orders.", READS)
def listItems() -> Json:
    return {"items": [items[sku] for sku in sorted(items)]}


@server.tool(
    "Order catalog items from a supplier. The order keeps today's costs, even if the catalog changes later.",
    ADDS,
    supplier=string("The supplier's name", minLength=1),
    lines=LINES,
    memo=string("A remark for the supplier", default=""),
)
def createPurchaseOrder(supplier: str, lines: list[Json], memo: str) -> Json:
    priced = [
        {"sku": sku, "quantity": count, "received": 0, "unitCostCents": find(items, sku, "item")["unitCostCents"]}
        for sku, count in units(lines).items()
    ]
    for line in priced:
        items[line["sku"]]["onOrder"] += line["quantity"]
    number = f"PO-{1001 + len(orders)}"
    orders[number] = {"poNumber": number, "supplier": supplier, "memo": memo, "status": "open", "lines": priced}
    write_json(FILE, store)
    return {"order": view(orders[number])}


@server.tool("Get a purchase order with its lines and total.", READS, poNumber=PO)
def getPurchaseOrder(poNumber: str) -> Json:
    return {"order": view(find(orders, poNumber, "order"))}


@server.tool(
    "Book a full or partial delivery for an open order into stock. If any line is more than is due, nothing is booked.",
    ADDS,
    poNumber=PO,
    lines=LINES,
)
def receiveGoods(poNumber: str, lines: list[Json]) -> Json:
    order = find(orders, poNumber, "order")
    if order["status"] != "open":
        raise Refusal(f"CONFLICT: {poNumber} is {order['status']}")
    ordered = {line["sku"]: line for line in order["lines"]}

    def check(sku: str, count: int) -> None:
        line = find(ordered, sku, "order line for")
        if count > (due := line["quantity"] - line["received"]):
            raise Refusal(f"CONFLICT: only {due} of {sku} still due")

    if not server.fault("half_receipt"):
        for sku, count in units(lines).items():
            check(sku, count)
    for sku, count in units(lines).items():
        check(sku, count)
        ordered[sku]["received"] += count
        items[sku]["onHand"] += count
        items[sku]["onOrder"] -= count
    if all(line["received"] == line["quantity"] for line in order["lines"]):
        order["status"] = "received"
    write_json(FILE, store)
    return {"order": view(order)}


@server.tool("Cancel what is still due on an order. Fails if it is fully received.", IDEMPOTENT, poNumber=PO)
def cancelPurchaseOrder(poNumber: str) -> Json:
    order = find(orders, poNumber, "order")
    if order["status"] == "received":
        raise Refusal(f"CONFLICT: {poNumber} is fully received")
    if order["status"] == "open" or server.fault("cancel_twice"):
        for line in order["lines"]:
            items[line["sku"]]["onOrder"] -= line["quantity"] - line["received"]
    order["status"] = "cancelled"
    write_json(FILE, store)
    return {"order": view(order)}


@server.tool(
    "List purchase orders, newest first. totalCount is the number that match the filters.",
    READS,
    supplier=string("Only this supplier, by exact name", minLength=1),
    status=string("Only this status", enum=["open", "received", "cancelled"]),
    offset=integer("Orders to skip", minimum=0, default=0),
    limit=integer("The most orders to return", minimum=1, maximum=100, default=25),
)
def listPurchaseOrders(offset: int, limit: int, **filters: str) -> Json:
    found = [order for order in reversed(orders.values()) if all(order[key] == filters[key] for key in filters)]
    total = len(orders if server.fault("unfiltered_total") else found)
    return {"orders": [view(order) for order in found[offset : offset + limit]], "totalCount": total}


if __name__ == "__main__":
    server.serve()
