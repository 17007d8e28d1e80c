"""Orders of a ship's chandler: camelCase tools, structured replies, and SQLite."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, string

FAULTS = {
    "line_dropped_everywhere": (["removeOrderLine"], "The SKU is removed from every order."),
    "refused_order_stays": (["placeOrder"], "An order refused for a repeated SKU is kept with its first lines."),
    "total_ignores_quantity": (["getOrder", "findOrders"], "totalCents sums unit prices without their quantities."),
    "percent_is_wildcard": (["findOrders"], "% and _ in the customer text act as wildcards."),
    "pages_overlap": (["findOrders"], "The offset is the page number less one, not multiplied by the page size."),
    "cancelled_ships": (["setOrderStatus"], "A cancelled order can be shipped or opened again."),
    "sku_leading_zeros": (["placeOrder", "addOrderLine"], "An all-digit SKU loses its leading zeros."),
}
server = Server("bunkerslip", FAULTS, "Customer orders. Money is in whole cents.", True)
FILE = Path.home() / ".bunkerslip" / "orders.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS orders (orderId INTEGER PRIMARY KEY AUTOINCREMENT, customer, note, status);
    CREATE TABLE IF NOT EXISTS lines (orderId, sku, quantity, unitCents, UNIQUE (orderId, sku));
""")
ORDER = integer("Number of the order", minimum=1)
STATUS = string("State of the order", enum=["open", "shipped", "cancelled"])
LINE = {
    "sku": string("Article code or barcode, such as ROPE-12 or 0042", minLength=1, maxLength=40),
    "quantity": integer("Units ordered", minimum=1, maximum=10000),
    "unitCents": integer("Price of one unit", minimum=0, maximum=10**8),
}


def fetch(order: int) -> Json:
    row = db.execute("SELECT * FROM orders WHERE orderId = ?", [order]).fetchone()
    if row is None:
        raise Refusal(f"Order {order} not found")
    lines = db.execute(
        "SELECT sku, quantity, unitCents FROM lines WHERE orderId = ? ORDER BY rowid", [order]
    ).fetchall()
    total = sum(price * (1 if server.fault("total_ignores_quantity") else units) for _, units, price in lines)
    return dict(row) | {"lines": [dict(line) for line in lines], "totalCents": total}


def require_open(order: int) -> None:
    if (status := fetch(order)["status"]) != "open":
        raise Refusal(f"Order {order} is {status} and can no longer be changed")


def insert_line(order: int, sku: str, quantity: int, unitCents: int) -> None:
    if server.fault("sku_leading_zeros") and sku.isdecimal():
        sku = str(int(sku))
    if not db.execute("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)", [order, sku, quantity, unitCents]).rowcount:
        raise Refusal(f"SKU {sku} may appear only once in an order")


@server.tool(
    "Place a new, open order. A SKU may appear once; if any line is refused, no order is made.",
    ADDS,
    customer=string("Name of the customer or vessel", minLength=1, maxLength=200),
    note=string("Delivery instructions", maxLength=2000, default=""),
    lines=array(
        "What is ordered",
        items={"type": "object", "properties": LINE, "required": list(LINE), "additionalProperties": False},
    ),
)
def placeOrder(customer: str, note: str, lines: list[Json] | None = None) -> Json:
    with db:
        order = db.execute("INSERT INTO orders VALUES (NULL, ?, ?, 'open')", [customer, note]).lastrowid or 0
        for line in lines or []:
            insert_line(order, **line)
            if server.fault("refused_order_stays"):
                db.commit()
    return {"orderId": order, "status": "open"}


@server.tool("Get an order with its lines. totalCents is the sum of quantity times unitCents.", READS, orderId=ORDER)
def getOrder(orderId: int) -> Json:
    return fetch(orderId)


@server.tool("Add a line to an open order that does not have the SKU yet.", ADDS, orderId=ORDER, **LINE)
def addOrderLine(orderId: int, sku: str, quantity: int, unitCents: int) -> Json:
    require_open(orderId)
    with db:
        insert_line(orderId, sku, quantity, unitCents)
    return {"orderId": orderId, "added": sku}


@server.tool("Remove one line from an open order.", CHANGES, orderId=ORDER, sku=LINE["sku"])
def removeOrderLine(orderId: int, sku: str) -> Json:
    require_open(orderId)
    if all(line["sku"] != sku for line in fetch(orderId)["lines"]):
        raise Refusal(f"SKU {sku} not found in order {orderId}")
    with db:
        if server.fault("line_dropped_everywhere"):
            db.execute("DELETE FROM lines WHERE sku = ?", [sku])
        else:
            db.execute("DELETE FROM lines WHERE sku = ? AND orderId = ?", [sku, orderId])
    return {"orderId": orderId, "removed": sku}


@server.tool(
    "Set an order's status. Shipped and cancelled are final: such an order takes no other status.",
    IDEMPOTENT,
    orderId=ORDER,
    status=STATUS,
)
def setOrderStatus(orderId: int, status: str) -> Json:
    before = fetch(orderId)["status"]
    if before != status and not (before == "cancelled" and server.fault("cancelled_ships")):
        require_open(orderId)
    with db:
        db.execute("UPDATE orders SET status = ? WHERE orderId = ?", [status, orderId])
    return {"orderId": orderId, "status": status}


@server.tool(
    "List orders, newest first, a page at a time.",
    READS,
    customer=string("Only customers whose name contains this literal text, in any case", maxLength=200, default=""),
    status=STATUS,
    page=integer("Page number, from 1", minimum=1, default=1),
    pageSize=integer("Orders on a page", minimum=1, maximum=100, default=25),
)
def findOrders(customer: str, page: int, pageSize: int, status: str = "") -> Json:
    test = "fold(customer) LIKE '%' || ? || '%'" if server.fault("percent_is_wildcard") else "instr(fold(customer), ?)"
    query = f"SELECT orderId FROM orders WHERE {test} AND ? IN ('', status) ORDER BY orderId DESC"
    found = [row[0] for row in db.execute(query, [customer.casefold(), status])]
    start = (page - 1) * (1 if server.fault("pages_overlap") else pageSize)
    return {"orders": [fetch(order) for order in found[start : start + pageSize]], "totalCount": len(found)}


server.serve()
