"""A small shop: a catalogue with stock, carts and orders, saved as JSON."""

import secrets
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
    "subtotal_ignores_quantity": (["cart"], "The cart's total adds up unit prices and ignores the quantities."),
    "remove_by_prefix": (["cart"], "Removing a SKU also removes the lines whose SKU starts with it."),
    "order_counter_resets": (["checkout"], "Order numbers start again after a restart, and replace earlier orders."),
    "cancel_restocks_twice": (["cancel_order"], "Cancelling a cancelled order puts its items back in stock again."),
    "revise_unknown_creates": (["revise_product"], "Revising an unknown SKU creates a blank product."),
    "sold_out_listed": (["browse_catalog"], "The in-stock filter lets through products with a stock of 0."),
}
server = Server("storefront", FAULTS, "Prices are in cents. Products, carts and orders are kept between sessions.")
FILE = Path.home() / ".local" / "share" / "storefront" / "shop.json"
SKU = string("Stock keeping unit, e.g. MUG-01", minLength=1, maxLength=40)
PRODUCT = {
    "title": string("Product title", minLength=1),
    "price_cents": integer("Unit price in cents", minimum=0, maximum=10**8),
    "stock": integer("Units on hand", minimum=0, maximum=10**6),
    "vendor": string("Vendor or brand"),
}
shop: Json = read_json(FILE, {"products": {}, "carts": {}, "orders": {}})
placed_this_run: list[str] = []


def lookup(kind: str, key: str | None) -> Json:
    if key not in shop[f"{kind}s"]:
        raise Refusal(f"No such {kind}: {key}")
    return shop[f"{kind}s"][key]


def reply(**result: Any) -> Json:
    return {"status": "ok", "result": result}


def commit(**result: Any) -> Json:
    write_json(FILE, shop)
    return reply(**result)


def priced(quantities: dict[str, int], by_quantity: bool = True) -> Json:
    lines = []
    for sku, quantity in quantities.items():
        product = lookup("product", sku)
        lines.append({"sku": sku, "title": product["title"], "price_cents": product["price_cents"]})
        lines[-1]["quantity"] = quantity
    total = sum(line["price_cents"] * (line["quantity"] if by_quantity else 1) for line in lines)
    return {"lines": lines, "total_cents": total}


@server.tool("Add a product to the catalog. The SKU must be new.", ADDS, sku=SKU, **PRODUCT)
def publish_product(sku: str, title: str, price_cents: int, stock: int, vendor: str = "") -> Json:
    if sku in shop["products"]:
        raise Refusal(f"SKU {sku} is already in use")
    shop["products"][sku] = {"sku": sku, "title": title, "price_cents": price_cents, "stock": stock, "vendor": vendor}
    return commit(product=shop["products"][sku])


@server.tool("Change the given fields of an existing product.", IDEMPOTENT, sku=SKU, **PRODUCT)
def revise_product(sku: str, **changes: Any) -> Json:
    if server.fault("revise_unknown_creates"):
        shop["products"].setdefault(sku, {"sku": sku, "title": "", "price_cents": 0, "stock": 0, "vendor": ""})
    product = lookup("product", sku)
    product.update(changes)
    return commit(product=product)


@server.tool(
    "Browse or search the catalog.",
    READS,
    query=string("Text in the title or SKU", default=""),
    in_stock_only=boolean("Leave out sold-out products", default=False),
)
def browse_catalog(query: str, in_stock_only: bool) -> Json:
    least = 1 if in_stock_only and not server.fault("sold_out_listed") else 0
    found = [
        product
        for product in shop["products"].values()
        if product["stock"] >= least and any(query.casefold() in product[key].casefold() for key in ("title", "sku"))
    ]
    return reply(products=found, count=len(found))


@server.tool(
    "Work with a shopping cart: start a new one, view it, add units of a product, or remove a product's line.",
    CHANGES,
    action=string("Operation", enum=["start", "view", "add", "remove"]),
    cart_id=string("Cart id (all but start)"),
    sku=SKU,
    quantity=integer("Units to add", minimum=1, maximum=999, default=1),
)
def cart(action: str, quantity: int, cart_id: str | None = None, sku: str | None = None) -> Json:
    if action == "start":
        cart_id = f"cart_{secrets.token_hex(5)}"
        shop["carts"][cart_id] = {}
    if cart_id is None:
        raise Refusal(f"cart_id is required for {action}")
    if sku is None and action in ("add", "remove"):
        raise Refusal(f"sku is required for {action}")
    items = lookup("cart", cart_id)
    if action == "add":
        lookup("product", sku)
        items[sku] = items.get(sku, 0) + quantity
    elif action == "remove":
        doomed = [key for key in items if (key.startswith(sku) if server.fault("remove_by_prefix") else key == sku)]
        if not doomed:
            raise Refusal(f"{sku} is not in the cart")
        for key in doomed:
            del items[key]
    contents = priced(items, not server.fault("subtotal_ignores_quantity"))
    return (reply if action == "view" else commit)(cart_id=cart_id, **contents)


@server.tool(
    "Turn a cart into an order, taking its items out of stock and closing the cart. Fails if stock is short.",
    CHANGES,
    cart_id=string("Cart id"),
    note=string("Note for the order", default=""),
)
def checkout(cart_id: str, note: str) -> Json:
    items = lookup("cart", cart_id)
    if not items:
        raise Refusal("The cart is empty")
    if short := [sku for sku, quantity in items.items() if lookup("product", sku)["stock"] < quantity]:
        raise Refusal(f"Not enough stock for {', '.join(short)}")
    for sku, quantity in items.items():
        lookup("product", sku)["stock"] -= quantity
    order_id = f"ORD-{1001 + len(placed_this_run if server.fault('order_counter_resets') else shop['orders'])}"
    placed_this_run.append(order_id)
    shop["orders"][order_id] = {"order_id": order_id, "state": "placed", "note": note, **priced(items)}
    del shop["carts"][cart_id]
    return commit(order=shop["orders"][order_id])


@server.tool("List orders, oldest first.", READS, state=string("Only this state", enum=["placed", "cancelled"]))
def order_history(state: str | None = None) -> Json:
    orders = [order for order in shop["orders"].values() if state in (None, order["state"])]
    return reply(orders=orders, count=len(orders))


@server.tool("Cancel an order and return its items to stock.", IDEMPOTENT, order_id=string("Order id, e.g. ORD-1001"))
def cancel_order(order_id: str) -> Json:
    order = lookup("order", order_id)
    if order["state"] == "placed" or server.fault("cancel_restocks_twice"):
        for line in order["lines"]:
            lookup("product", line["sku"])["stock"] += line["quantity"]
    order["state"] = "cancelled"
    return commit(order=order)


server.serve()
