"""Carts and orders: camelCase, prefixed ids, structured content, a fixed catalogue, kept in memory."""

from itertools import count

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "add_again_overwrites": (["addToCart"], "Adding a product that is in the cart replaces its quantity."),
    "total_stale_after_remove": (["removeFromCart"], "The cart's total is not worked out again after a removal."),
    "order_shares_cart_lines": (
        ["checkout", "getOrder"],
        "The order keeps the cart's own list of lines, so it is emptied and refilled with the cart.",
    ),
    "failed_checkout_takes_stock": (
        ["checkout"],
        "A checkout refused for a later line has already taken the stock of the earlier lines.",
    ),
    "cancel_twice_restocks": (["cancelOrder"], "A cancelled order can be cancelled again, and restocks each time."),
    "price_sorted_as_text": (["searchProducts"], "Prices are sorted as text, so 12000 comes before 350."),
    "status_filter_ignored": (["listOrders"], "The status filter is accepted but has no effect."),
}
server = Server(
    "storefront",
    FAULTS,
    "A practice shop. Prices are in cents, and nothing is charged. All is kept in memory and reset by a restart.",
    structured=True,
)
tool, fault = server.tool, server.fault
CART = string("The cartId from createCart.", minLength=1)
ORDER = string("The orderId from checkout.", minLength=1)
SKU = string("A product's sku, from searchProducts.", minLength=1)
products: dict[str, Json] = {
    sku: {"sku": sku, "name": name, "priceCents": price, "inStock": stock}
    for sku, name, price, stock in [
        ("MUG-01", "Enamel mug", 950, 400),
        ("LMP-02", "Desk lamp", 4500, 25),
        ("PEN-03", "Gel pen", 350, 900),
        ("CHR-04", "Desk chair", 12000, 4),
        ("MAT-05", "Cork mat", 1800, 60),
    ]
}
carts: dict[str, Json] = {}
orders: dict[str, Json] = {}
serial = count(1001)


def find(table: dict[str, Json], kind: str, key: str) -> Json:
    if key not in table:
        raise Refusal(f"{kind} not found: {key}")
    return table[key]


def totalled(cart: Json) -> Json:
    cart["totalCents"] = sum(line["quantity"] * line["priceCents"] for line in cart["lines"])
    return cart


@tool(
    "Search the catalogue. With no query, returns all products.",
    query=string("Part of a product's name, in any case."),
    sortBy=string("The order, ascending.", enum=["name", "price"], default="name"),
)
def searchProducts(sortBy: str, query: str = "") -> Json:
    found = [product for product in products.values() if query.casefold() in product["name"].casefold()]
    field = "name" if sortBy == "name" else "priceCents"
    found.sort(key=lambda product: str(product[field]) if fault("price_sorted_as_text") else product[field])
    return {"products": found}


@tool("Start an empty cart.", customer=string("Whose cart it is.", minLength=1, maxLength=100))
def createCart(customer: str) -> Json:
    id = f"cart_{next(serial)}"
    carts[id] = {"cartId": id, "customer": customer, "lines": [], "totalCents": 0}
    return carts[id]


@tool("Get a cart with its lines and total.", cartId=CART)
def getCart(cartId: str) -> Json:
    return find(carts, "Cart", cartId)


@tool(
    "Add units of a product to a cart, on top of any already there. Stock is only checked at checkout.",
    cartId=CART,
    sku=SKU,
    quantity=integer("Units to add.", minimum=1, maximum=999, default=1),
)
def addToCart(cartId: str, sku: str, quantity: int) -> Json:
    cart, product = find(carts, "Cart", cartId), find(products, "Product", sku)
    line = next((line for line in cart["lines"] if line["sku"] == sku), None)
    if line is None:
        cart["lines"].append({"sku": sku, "quantity": quantity, "priceCents": product["priceCents"]})
    else:
        line["quantity"] = quantity if fault("add_again_overwrites") else line["quantity"] + quantity
    return totalled(cart)


@tool("Take a product's whole line out of a cart.", cartId=CART, sku=SKU)
def removeFromCart(cartId: str, sku: str) -> Json:
    cart = find(carts, "Cart", cartId)
    cart["lines"].remove(find({line["sku"]: line for line in cart["lines"]}, "Cart line", sku))
    return cart if fault("total_stale_after_remove") else totalled(cart)


@tool("Turn a cart into an order, take its stock and empty the cart. If stock is short, nothing changes.", cartId=CART)
def checkout(cartId: str) -> Json:
    cart = find(carts, "Cart", cartId)
    if not cart["lines"]:
        raise Refusal("The cart is empty.")
    for line in cart["lines"]:
        product = products[line["sku"]]
        if line["quantity"] > product["inStock"]:
            raise Refusal(f"Only {product['inStock']} of {line['sku']} in stock.")
        if fault("failed_checkout_takes_stock"):
            product["inStock"] -= line["quantity"]
    if not fault("failed_checkout_takes_stock"):
        for line in cart["lines"]:
            products[line["sku"]]["inStock"] -= line["quantity"]
    id = f"order_{next(serial)}"
    lines = cart["lines"] if fault("order_shares_cart_lines") else list(cart["lines"])
    orders[id] = {
        "orderId": id,
        "customer": cart["customer"],
        "status": "placed",
        "lines": lines,
        "totalCents": cart["totalCents"],
    }
    cart["lines"].clear()
    totalled(cart)
    return {"orderId": id, "status": "placed", "totalCents": orders[id]["totalCents"]}


@tool("Get an order with the lines that were bought.", orderId=ORDER)
def getOrder(orderId: str) -> Json:
    return find(orders, "Order", orderId)


@tool("List orders, oldest first.", status=string("Only orders in this status.", enum=["placed", "cancelled"]))
def listOrders(status: str = "") -> Json:
    if fault("status_filter_ignored"):
        status = ""
    return {"orders": [order for order in orders.values() if status in ("", order["status"])]}


@tool("Cancel a placed order and put its units back in stock. The order stays on record.", orderId=ORDER)
def cancelOrder(orderId: str) -> Json:
    order = find(orders, "Order", orderId)
    if order["status"] == "cancelled" and not fault("cancel_twice_restocks"):
        raise Refusal("The order is already cancelled.")
    order["status"] = "cancelled"
    for line in order["lines"]:
        products[line["sku"]]["inStock"] += line["quantity"]
    return order


server.serve()
