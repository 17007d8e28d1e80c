"""A sandbox shop with a catalogue, one cart, coupons and orders."""

from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {}
server = Server("storefront-sandbox", FAULTS, "A test shop: nothing is charged or shipped. Try the coupon SAVE10.")
FILE = Path.home() / ".storefront" / "shop.json"
COUPONS = {"SAVE10": 10, "WELCOME5": 5}
CATALOGUE = {
    "usb-cable": {"name": "USB-C cable", "cents": 899, "stock": 500},
    "desk-lamp": {"name": "LED desk lamp", "cents": 3450, "stock": 40},
    "keyboard": {"name": "Mechanical keyboard", "cents": 7900, "stock": 25},
    "notebook": {"name": "Dotted notebook", "cents": 1200, "stock": 200},
    "webcam": {"name": "HD webcam", "cents": 4999, "stock": 0},
}
shop = read_json(FILE, {"products": CATALOGUE, "cart": {}, "coupon": None, "orders": {}})
SKU, ORDER = string("Product SKU, from search_products"), string("Order number, e.g. SO-1001")


def money(cents: int) -> str:
    return f"${cents // 100}.{cents % 100:02}"


def product(sku: str) -> Json:
    if sku not in shop["products"]:
        raise Refusal(f"We don't sell anything with the SKU {sku}.")
    return shop["products"][sku]


def order_of(order_number: str) -> Json:
    if order_number not in shop["orders"]:
        raise Refusal(f"We couldn't find order {order_number}.")
    return shop["orders"][order_number]


def bill(items: dict[str, int], coupon: str | None) -> str:
    subtotal = sum(product(sku)["cents"] * n for sku, n in items.items())
    discount = subtotal * COUPONS.get(coupon, 0) // 100
    lines = [f"{n} x {product(sku)['name']} ({sku}): {money(product(sku)['cents'] * n)}" for sku, n in items.items()]
    if coupon:
        lines.append(f"Coupon {coupon}: -{money(discount)}")
    return "\n".join([*lines, f"Total: {money(subtotal - discount)}"])


def put(sku: str, quantity: int) -> str:
    if quantity > product(sku)["stock"]:
        raise Refusal(f"Only {product(sku)['stock']} of {sku} in stock.")
    shop["cart"] = {key: n for key, n in (shop["cart"] | {sku: quantity}).items() if n}
    write_json(FILE, shop)
    return view_cart()


@server.tool("Search the catalogue by name or SKU, cheapest first.", READS, query=string("Search text", default=""))
def search_products(query: str) -> str:
    found = sorted(shop["products"].items(), key=lambda pair: pair[1]["cents"])
    lines = [
        f"{p['name']} (SKU: {sku}), {money(p['cents'])}, {p['stock']} in stock"
        for sku, p in found
        if query.lower() in p["name"].lower() or query.lower() in sku
    ]
    return "\n".join(lines) or "No products found."


@server.tool("Show the cart and its total.", READS)
def view_cart() -> str:
    return f"Your cart{':' if shop['cart'] else ' is empty.'}\n{bill(shop['cart'], shop['coupon'])}"


@server.tool(
    "Add a product to the cart, on top of any already there.",
    ADDS,
    sku=SKU,
    quantity=integer("How many", minimum=1, default=1),
)
def add_to_cart(sku: str, quantity: int) -> str:
    return put(sku, shop["cart"].get(sku, 0) + quantity)


@server.tool(
    "Set how many of a product are in the cart. 0 takes it out.",
    IDEMPOTENT,
    sku=SKU,
    quantity=integer("How many", minimum=0),
)
def set_quantity(sku: str, quantity: int) -> str:
    return put(sku, quantity)


@server.tool("Apply a coupon to the cart, replacing any other.", IDEMPOTENT, code=string("Coupon code, in any case"))
def apply_coupon(code: str) -> str:
    if code.upper() not in COUPONS:
        raise Refusal("That coupon isn't valid.")
    shop["coupon"] = code.upper()
    write_json(FILE, shop)
    return view_cart()


@server.tool(
    "Place an order for the cart. This takes the goods out of stock and clears the cart.",
    CHANGES,
    ship_to=string("Delivery address", minLength=1),
)
def checkout(ship_to: str) -> str:
    if not shop["cart"]:
        raise Refusal("Your cart is empty.")
    for sku, quantity in shop["cart"].items():
        product(sku)["stock"] -= quantity
    number = f"SO-{1001 + len(shop['orders'])}"
    shop["orders"][number] = {"items": shop["cart"], "coupon": shop["coupon"], "ship_to": ship_to, "status": "placed"}
    shop.update(cart={}, coupon=None)
    write_json(FILE, shop)
    return f"Thank you! {track_order(number)}"


@server.tool("Show an order's status and receipt.", READS, order_number=ORDER)
def track_order(order_number: str) -> str:
    order = order_of(order_number)
    receipt = bill(order["items"], order["coupon"])
    return f"Order {order_number} is {order['status']}.\nShip to: {order['ship_to']}\n{receipt}"


@server.tool("Cancel an order and return its goods to stock.", CHANGES, order_number=ORDER)
def cancel_order(order_number: str) -> str:
    order = order_of(order_number)
    if order["status"] == "cancelled":
        raise Refusal(f"Order {order_number} is already cancelled.")
    for sku, quantity in order["items"].items():
        product(sku)["stock"] += quantity
    order["status"] = "cancelled"
    write_json(FILE, shop)
    return track_order(order_number)


@server.tool("List past orders, latest first.", READS, status=string("Only these", enum=["placed", "cancelled"]))
def order_history(status: str | None = None) -> str:
    lines = [
        f"{number}: {sum(order['items'].values())} item(s), {order['status']}"
        for number, order in reversed(shop["orders"].items())
        if status in (None, order["status"])
    ]
    return "\n".join(lines) or "No orders found."


server.serve()
