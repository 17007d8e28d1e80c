"""A sandbox shop with a catalog, carts and orders, held in memory."""

import secrets
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "subtotal_ignores_quantity": (["view_cart"], "The subtotal adds each unit price once, whatever the quantity."),
    "price_sorted_as_text": (["search_catalog"], "Sorting by price compares the prices as text."),
    "carts_share_lines": (["open_cart"], "All carts share their lines, so an add to one shows in the others."),
    "failed_checkout_takes_stock": (["checkout"], "A checkout refused for stock has taken that of earlier lines."),
    "cancel_restocks_again": (["cancel_order"], "Cancelling a cancelled order returns its stock again."),
    "set_quantity_adds": (["set_line_quantity"], "The quantity is added to the line instead of replacing it."),
}
server = Server("storefront-sandbox", FAULTS, "A test shop. No payment is taken, and all data resets on restart.")
products: dict[str, Json] = {
    sku: {"sku": sku, "title": title, "price_cents": price, "stock": stock}
    for sku, title, price, stock in [
        ("MUG-01", "Enamel mug", 950, 40),
        ("TEE-02", "Men's T-shirt (large)", 2400, 12),
        ("BAG-03", "100% canvas backpack", 11900, 3),
    ]
}
carts: dict[str, dict[str, int]] = {}
orders: dict[str, Json] = {}
NO_LINES: dict[str, int] = {}
SKU = string("Product SKU", minLength=1)
CART = string("Cart ID from open_cart")


def one(table: Json, key: str, noun: str) -> Any:
    if key not in table:
        raise Refusal(f"{noun} {key} does not exist.")
    return table[key]


def priced(cart: dict[str, int]) -> list[Json]:
    return [
        {"sku": sku, "title": products[sku]["title"], "quantity": count, "price_cents": products[sku]["price_cents"]}
        for sku, count in cart.items()
    ]


def total(lines: list[Json]) -> int:
    return sum(line["price_cents"] * line["quantity"] for line in lines)


@server.tool(
    "Publish a new product in the catalog. SKUs are unique.",
    ADDS,
    sku=SKU,
    title=string("Product title", minLength=1),
    price_cents=integer("Unit price in cents", minimum=0),
    stock=integer("Units in stock", minimum=0, default=0),
)
def publish_product(sku: str, title: str, price_cents: int, stock: int) -> Json:
    if sku in products:
        raise Refusal(f"SKU {sku} is already in use.")
    products[sku] = {"sku": sku, "title": title, "price_cents": price_cents, "stock": stock}
    return products[sku]


@server.tool(
    "Search products by title. An empty query returns the whole catalog.",
    READS,
    query=string("Part of a title", default=""),
    sort_by=string("Ascending sort order", enum=["title", "price"], default="title"),
)
def search_catalog(query: str, sort_by: str) -> Json:
    found = [product for product in products.values() if query.casefold() in product["title"].casefold()]
    price = str if server.fault("price_sorted_as_text") else int
    found.sort(key=lambda item: price(item["price_cents"]) if sort_by == "price" else item["title"].casefold())
    return {"products": found}


@server.tool("Open a new, empty cart.", ADDS)
def open_cart() -> Json:
    cart_id = f"cart_{secrets.token_hex(6)}"
    carts[cart_id] = NO_LINES if server.fault("carts_share_lines") else {}
    return {"cart_id": cart_id}


@server.tool(
    "Add units of a product to a cart. Stock is checked at checkout.",
    ADDS,
    cart_id=CART,
    sku=SKU,
    quantity=integer("Units to add", minimum=1, default=1),
)
def add_to_cart(cart_id: str, sku: str, quantity: int) -> Json:
    cart = one(carts, cart_id, "Cart")
    one(products, sku, "Product")
    cart[sku] = cart.get(sku, 0) + quantity
    return {"cart_id": cart_id, "lines": priced(cart)}


@server.tool(
    "Set how many units of a product are in a cart. 0 removes the line.",
    IDEMPOTENT,
    cart_id=CART,
    sku=SKU,
    quantity=integer("New quantity", minimum=0),
)
def set_line_quantity(cart_id: str, sku: str, quantity: int) -> Json:
    cart = one(carts, cart_id, "Cart")
    one(products, sku, "Product")
    if quantity:
        cart[sku] = quantity + (cart.get(sku, 0) if server.fault("set_quantity_adds") else 0)
    else:
        cart.pop(sku, None)
    return {"cart_id": cart_id, "lines": priced(cart)}


@server.tool("Show a cart's lines and subtotal.", READS, cart_id=CART)
def view_cart(cart_id: str) -> Json:
    lines = priced(one(carts, cart_id, "Cart"))
    subtotal = total(lines)
    if server.fault("subtotal_ignores_quantity"):
        subtotal = sum(line["price_cents"] for line in lines)
    return {"cart_id": cart_id, "lines": lines, "subtotal_cents": subtotal}


@server.tool("Turn a cart into an order, take its stock and empty it. Fails if stock is short.", CHANGES, cart_id=CART)
def checkout(cart_id: str) -> Json:
    cart = one(carts, cart_id, "Cart")
    if not cart:
        raise Refusal("The cart is empty.")
    eager = server.fault("failed_checkout_takes_stock")
    for sku, count in cart.items():
        if products[sku]["stock"] < count:
            raise Refusal(f"Only {products[sku]['stock']} of {sku} in stock.")
        if eager:
            products[sku]["stock"] -= count
    if not eager:
        for sku, count in cart.items():
            products[sku]["stock"] -= count
    order_id, lines = f"SO-{1001 + len(orders)}", priced(cart)
    orders[order_id] = {"order_id": order_id, "status": "placed", "lines": lines, "total_cents": total(lines)}
    cart.clear()
    return orders[order_id]


@server.tool("List all orders, newest first.", READS)
def order_history() -> Json:
    return {"orders": list(reversed(orders.values()))}


@server.tool("Cancel an order and return its units to stock.", IDEMPOTENT, order_id=string("Order ID, e.g. SO-1001"))
def cancel_order(order_id: str) -> Json:
    order = one(orders, order_id, "Order")
    if order["status"] != "cancelled" or server.fault("cancel_restocks_again"):
        for line in order["lines"]:
            products[line["sku"]]["stock"] += line["quantity"]
    order["status"] = "cancelled"
    return order


server.serve()
