"""Stock levels by product and warehouse, with a ledger of movements, kept in a JSON file."""

import uuid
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
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "transfer_overwrites": (["transfer_stock"], "A transfer sets the destination's stock, instead of adding to it."),
    "refused_issue_logged": (["move_stock"], "An issue refused for lack of stock is still entered in the ledger."),
    "price_truncated": (["revise_product"], "A revised price is cut to a whole number, losing the cents."),
    "sort_as_text": (["catalog"], "Sorting by price compares text, so 100 comes before 20."),
    "retire_ignores_stock": (["retire_product"], "A product with stock on hand is removed without force."),
    "limit_before_filter": (["ledger"], "The limit is applied before the SKU filter, so entries go missing."),
}
server = Server("stockroom", FAULTS, "Inventory is stored on disk. Warehouses are created on first use.")

STORE = Path.home() / ".stockroom" / "inventory.json"
data: Json = read_json(STORE, {"products": {}, "ledger": []})

SKU = string("Product SKU (case-sensitive)", minLength=1, maxLength=64)
WAREHOUSE = string("Warehouse name", minLength=1)
QUANTITY = integer("Number of units", minimum=1, maximum=10**6)
FIELDS = {
    "name": string("Product name", minLength=1),
    "category": string("Category"),
    "price": number("Unit price", minimum=0, maximum=10**7),
    "reorder_level": integer("Reorder when stock falls below this", minimum=0),
}


def save() -> None:
    write_json(STORE, data)


def product(sku: str) -> Json:
    if sku not in data["products"]:
        raise Refusal(f"Unknown SKU: {sku}")
    return data["products"][sku]


def shown(item: Json) -> Json:
    return item | {"on_hand": sum(item["stock"].values())}


def result(value: Any) -> Json:
    return {"status": "ok", "result": value}


def enter(sku: str, warehouse: str, change: int, reference: str) -> None:
    data["ledger"].append(
        {
            "id": str(uuid.uuid4()),
            "sku": sku,
            "warehouse": warehouse,
            "change": change,
            "reference": reference,
            "at": now(),
        }
    )


@server.tool("Register a product under a new SKU.", ADDS, sku=SKU, **FIELDS)
def register_product(sku: str, name: str, price: float, category: str = "", reorder_level: int = 0) -> Json:
    if sku in data["products"]:
        raise Refusal(f"SKU {sku} is already registered")
    data["products"][sku] = {
        "sku": sku,
        "name": name,
        "category": category,
        "price": price,
        "reorder_level": reorder_level,
        "stock": {},
    }
    save()
    return result(shown(product(sku)))


@server.tool("Look up a product and its stock in each warehouse.", READS, sku=SKU)
def lookup_product(sku: str) -> Json:
    return result(shown(product(sku)))


@server.tool("Change some of a product's details.", IDEMPOTENT, sku=SKU, **FIELDS)
def revise_product(sku: str, **changes: Any) -> Json:
    if "price" in changes and server.fault("price_truncated"):
        changes["price"] = int(changes["price"])
    product(sku).update(changes)
    save()
    return result(shown(product(sku)))


@server.tool(
    "Remove a product. Fails if it has stock on hand, unless forced. Its ledger entries stay.",
    CHANGES,
    sku=SKU,
    force=boolean("Write off any remaining stock", default=False),
)
def retire_product(sku: str, force: bool) -> Json:
    item = shown(product(sku))
    if item["on_hand"] and not force and not server.fault("retire_ignores_stock"):
        raise Refusal(f"{sku} still has {item['on_hand']} units on hand")
    for warehouse, units in item["stock"].items():
        if units:
            enter(sku, warehouse, -units, "write-off")
    del data["products"][sku]
    save()
    return result({"retired": sku})


@server.tool(
    "Book stock in or out. receive adds units, issue takes them away. Stock cannot go negative.",
    CHANGES,
    action=string("Kind of movement", enum=["receive", "issue"]),
    sku=SKU,
    quantity=QUANTITY,
    warehouse=WAREHOUSE | {"default": "main"},
    reference=string("Order or delivery reference", default=""),
)
def move_stock(action: str, sku: str, quantity: int, warehouse: str, reference: str) -> Json:
    stock = product(sku)["stock"]
    change = quantity if action == "receive" else -quantity
    level = stock.get(warehouse, 0) + change
    if level >= 0 or server.fault("refused_issue_logged"):
        enter(sku, warehouse, change, reference)
    if level < 0:
        raise Refusal(f"Insufficient stock: {stock.get(warehouse, 0)} of {sku} in {warehouse}")
    stock[warehouse] = level
    save()
    return result(shown(product(sku)))


@server.tool(
    "Transfer units from one warehouse to another.",
    CHANGES,
    sku=SKU,
    quantity=QUANTITY,
    from_warehouse=WAREHOUSE | {"default": "main"},
    to_warehouse=WAREHOUSE,
)
def transfer_stock(sku: str, quantity: int, from_warehouse: str, to_warehouse: str) -> Json:
    stock = product(sku)["stock"]
    if from_warehouse == to_warehouse:
        raise Refusal("The two warehouses must differ")
    if stock.get(from_warehouse, 0) < quantity:
        raise Refusal(f"Insufficient stock: {stock.get(from_warehouse, 0)} of {sku} in {from_warehouse}")
    stock[from_warehouse] -= quantity
    stock[to_warehouse] = quantity + (0 if server.fault("transfer_overwrites") else stock.get(to_warehouse, 0))
    enter(sku, from_warehouse, -quantity, "transfer")
    enter(sku, to_warehouse, quantity, "transfer")
    save()
    return result(shown(product(sku)))


@server.tool(
    "List products in ascending order.",
    READS,
    category=string("Only this category"),
    low_stock=boolean("Only products below their reorder level", default=False),
    sort_by=string("Field to sort by", enum=["sku", "price", "on_hand"], default="sku"),
)
def catalog(low_stock: bool, sort_by: str, category: str | None = None) -> Json:
    items = [shown(item) for item in data["products"].values() if category in (None, item["category"])]
    if low_stock:
        items = [item for item in items if item["on_hand"] < item["reorder_level"]]
    as_text = sort_by == "price" and server.fault("sort_as_text")
    return result(sorted(items, key=lambda item: str(item[sort_by]) if as_text else item[sort_by]))


@server.tool("Stock movements, newest first.", READS, sku=SKU, limit=integer("Most entries", minimum=1, default=20))
def ledger(limit: int, sku: str | None = None) -> Json:
    entries = data["ledger"][::-1]
    if server.fault("limit_before_filter"):
        entries = entries[:limit]
    return result([entry for entry in entries if sku in (None, entry["sku"])][:limit])


server.serve()
