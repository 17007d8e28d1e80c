"""A shopping cart over a fixed catalogue."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server

FAULTS = {}
server = Server("basket", FAULTS)
db = {"cart": {}, "orders": {}}


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            return function(**arguments)
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


PRICES = {"tea": 450, "coffee": 900, "mug": 1200}


@server.tool("Prices in cents", READS, max_price={"type": "integer", "minimum": 0})
def browse_catalog(max_price: int | None = None) -> Json:
    return {k: v for k, v in PRICES.items() if max_price is None or v <= max_price}


@server.tool(
    "Adds to the quantity already there",
    ADDS,
    sku={"type": "string", "enum": ["tea", "coffee", "mug"]},
    quantity={"type": "integer", "minimum": 1, "maximum": 99, "default": 1},
)
@transaction
def add_to_cart(sku: str, quantity: int) -> Json:
    return put("cart", sku, quantity=db["cart"].get(sku, {}).get("quantity", 0) + quantity)


@server.tool(
    "Zero removes the line",
    IDEMPOTENT,
    sku={"type": "string", "enum": ["tea", "coffee", "mug"]},
    quantity={"type": "integer", "minimum": 0, "maximum": 99},
)
@transaction
def set_quantity(sku: str, quantity: int) -> Json:
    line = put("cart", sku, quantity=quantity)
    if not quantity:
        drop("cart", [line])
    return view_cart()


@server.tool("Shipping is 500, free from 3000", READS)
def view_cart() -> Json:
    net = sum(PRICES[x["id"]] * x["quantity"] for x in rows("cart"))
    fee = 500 if 0 < net < 3000 else 0
    return {"items": rows("cart"), "subtotal": net, "shipping": fee, "total": net + fee}


@server.tool("Place a simulated order and empty the cart", CHANGES)
@transaction
def checkout() -> Json:
    check(db["cart"], "Cart is empty")
    order = put("orders", nid("ORD-"), **view_cart())
    db["cart"] = {}
    return order


@server.tool("Newest first", READS, limit={"type": "integer", "minimum": 1, "default": 5})
def order_history(limit: int) -> list[Json]:
    return rows("orders")[::-1][:limit]


server.serve()
