"""Warehouse inventory: products, stock by location, and a ledger of movements."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {
    "receive_overwrites": (["receive_stock"], "A delivery replaces the quantity at the location instead of adding."),
    "failed_transfer_credits": (["transfer_stock"], "A transfer refused for lack of stock still credits the target."),
    "valuation_ignores_quantity": (["inventory_valuation"], "The value adds up unit costs without the quantities."),
    "ledger_limit_oldest": (["movement_history"], "The limit keeps the oldest movements instead of the newest."),
    "empty_supplier_ignored": (["revise_product"], "An empty supplier is passed over, so it can't be cleared."),
    "ledger_not_loaded": (["movement_history"], "The ledger is not read back at start, so a restart empties it."),
}
server = Server(
    "stockroom", FAULTS, "Tracks products, stock and movements. Everything persists across restarts.", structured=True
)

STORE = Path.home() / ".local" / "share" / "stockroom" / "inventory.json"
SKU = string("Stock-keeping unit, such as CBL-USB-2M", minLength=1, maxLength=64)
LOCATION = string("Warehouse or bin", minLength=1, default="main")
QUANTITY = integer("Number of units", minimum=1, maximum=1_000_000)
stored = read_json(STORE, {"products": {}, "ledger": []})
products: dict[str, Json] = stored["products"]
ledger: list[Json] = [] if server.fault("ledger_not_loaded") else stored["ledger"]


def flush() -> None:
    write_json(STORE, {"products": products, "ledger": ledger})


def product_for(sku: str) -> Json:
    if sku not in products:
        raise Refusal(f"Unknown SKU: {sku}")
    return products[sku]


def view(product: Json) -> Json:
    return product | {"on_hand": sum(product["locations"].values())}


def move(product: Json, location: str, change: int, reason: str) -> None:
    held = product["locations"].get(location, 0)
    if held + change < 0:
        raise Refusal(f"Insufficient stock: {held} of {product['sku']} at {location}.")
    product["locations"][location] = held + change
    ledger.append({"sku": product["sku"], "location": location, "change": change, "reason": reason, "at": now()})
    flush()


@server.tool(
    "Register a product, with no stock. Fails if the SKU exists.",
    ADDS,
    sku=SKU,
    name=string("Product name", minLength=1),
    supplier=string("Supplier", default=""),
    unit_cost_cents=integer("Cost of one unit, in cents", minimum=0, default=0),
)
def register_product(sku: str, name: str, supplier: str, unit_cost_cents: int) -> Json:
    if sku in products:
        raise Refusal(f"SKU {sku} is already registered.")
    details = {"sku": sku, "name": name, "supplier": supplier, "unit_cost_cents": unit_cost_cents}
    products[sku] = details | {"locations": {}}
    flush()
    return view(products[sku])


@server.tool(
    "Change some of a product's details.",
    IDEMPOTENT,
    sku=SKU,
    name=string("Product name", minLength=1),
    supplier=string("Supplier; empty for none"),
    unit_cost_cents=integer("Cost of one unit, in cents", minimum=0),
)
def revise_product(sku: str, **changes: Any) -> Json:
    product = product_for(sku)
    if server.fault("empty_supplier_ignored"):
        changes["supplier"] = changes.get("supplier") or product["supplier"]
    product.update(changes)
    flush()
    return view(product)


@server.tool("Look up a product and its stock at each location.", READS, sku=SKU)
def check_stock(sku: str) -> Json:
    return view(product_for(sku))


@server.tool("List the products in order of SKU.", READS, below=integer("Only those with fewer units on hand"))
def catalog(below: int | None = None) -> Json:
    found = [view(products[sku]) for sku in sorted(products)]
    found = [product for product in found if below is None or product["on_hand"] < below]
    return {"products": found, "count": len(found)}


@server.tool("Add delivered units to a location's stock.", ADDS, sku=SKU, quantity=QUANTITY, location=LOCATION)
def receive_stock(sku: str, quantity: int, location: str) -> Json:
    product = product_for(sku)
    if server.fault("receive_overwrites"):
        product["locations"][location] = 0
    move(product, location, quantity, "received")
    return view(product)


@server.tool("Ship units out. Fails if there are too few.", CHANGES, sku=SKU, quantity=QUANTITY, location=LOCATION)
def ship_stock(sku: str, quantity: int, location: str) -> Json:
    move(product_for(sku), location, -quantity, "shipped")
    return view(products[sku])


@server.tool(
    "Move units between two locations. Fails if the source has too few.",
    CHANGES,
    sku=SKU,
    quantity=QUANTITY,
    from_location=LOCATION,
    to_location=string("Where the units go", minLength=1),
)
def transfer_stock(sku: str, quantity: int, from_location: str, to_location: str) -> Json:
    product = product_for(sku)
    if from_location == to_location:
        raise Refusal("The two locations must differ.")
    steps = [(from_location, -quantity), (to_location, quantity)]
    for location, change in reversed(steps) if server.fault("failed_transfer_credits") else steps:
        move(product, location, change, "transfer")
    return view(product)


@server.tool(
    "Show the most recent stock movements, newest first.",
    READS,
    sku=SKU,
    limit=integer("How many to show", minimum=1, maximum=500, default=50),
)
def movement_history(limit: int, sku: str | None = None) -> Json:
    found = [movement for movement in ledger if sku in (None, movement["sku"])]
    shown = found[:limit] if server.fault("ledger_limit_oldest") else found[-limit:]
    return {"movements": shown[::-1], "total": len(found)}


@server.tool("Work out what all the stock on hand is worth at cost.", READS)
def inventory_valuation() -> Json:
    held = [product for product in map(view, products.values()) if product["on_hand"]]
    flat = server.fault("valuation_ignores_quantity")
    value = sum(product["unit_cost_cents"] * (1 if flat else product["on_hand"]) for product in held)
    return {"units": sum(product["on_hand"] for product in held), "value_cents": value}


@server.tool("Remove a product that has no stock left. Its movements stay in the history.", CHANGES, sku=SKU)
def retire_product(sku: str) -> Json:
    if view(product_for(sku))["on_hand"]:
        raise Refusal(f"{sku} still has stock.")
    del products[sku]
    flush()
    return {"retired": sku}


server.serve()
