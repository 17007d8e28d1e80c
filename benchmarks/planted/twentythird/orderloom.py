"""Sales orders for a small shop: an append-only JSON Lines log, order numbers, prefixed tools and wrapped JSON."""

import json
from pathlib import Path

from stdio import Json, Refusal, Server, array, boolean, integer, mapping, string

FAULTS = {
    "address_replaced_whole": (["shop_amend_order"], "Changing one part of the address drops its other parts."),
    "gift_wrap_stays_on": (["shop_amend_order"], "gift_wrap=false does not turn gift wrapping off."),
    "limit_before_filter": (["shop_find_orders"], "The limit is applied before the filters, so matches are missed."),
    "shipped_can_be_cancelled": (["shop_cancel_order"], "An order that has shipped can be cancelled."),
    "slip_marks_shipped": (["shop_preview_packing_slip"], "The read-only preview marks an open order as shipped."),
    "revenue_counts_cancelled": (["shop_sales_report"], "Cancelled orders are counted in the revenue."),
}
server = Server("orderloom", FAULTS, "Take and ship a shop's orders. Money is in cents. Orders are kept on disk.")
LOG = Path.home() / "orderloom" / "orders.jsonl"
READ_ONLY = {"readOnlyHint": True}
NUMBER = integer("The order number, such as 1001")
ADDRESS = {key: string(key.capitalize()) for key in ("street", "city", "postcode", "country")}
LINE = {
    "sku": string("Stock code", minLength=1),
    "quantity": integer("Units", minimum=1, maximum=10000),
    "unit_price_cents": integer("Price of one unit", minimum=0, maximum=10**8),
}
ITEM = mapping("An order line", properties=LINE, required=list(LINE), additionalProperties=False)
DETAILS = {
    "address": mapping("Where to deliver", properties=ADDRESS, additionalProperties=False),
    "gift_wrap": boolean("Whether to wrap it as a gift"),
    "note": string("A note for the packer"),
}


def orders() -> dict[int, Json]:
    versions = map(json.loads, LOG.read_text().splitlines() if LOG.exists() else [])
    return {order["order_number"]: order for order in versions}


def find(order_number: int, *statuses: str) -> Json:
    if not (order := orders().get(order_number)):
        raise Refusal(f"ORDER_NOT_FOUND: there is no order {order_number}")
    if statuses and order["status"] not in statuses:
        raise Refusal(f"WRONG_STATUS: order {order_number} is {order['status']}")
    return order


def record(order: Json) -> Json:
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("a") as log:
        print(json.dumps(order), file=log)
    return {"ok": True, "result": order}


@server.tool(
    "Place a new order. Its status starts as open, and its total is the sum of quantity times unit price.",
    customer=string("The customer's name", minLength=1),
    items=array("What is ordered", items=ITEM, minItems=1),
    **DETAILS,
)
def shop_place_order(
    customer: str, items: list[Json], address: Json | None = None, gift_wrap: bool = False, note: str = ""
) -> Json:
    total = sum(item["quantity"] * item["unit_price_cents"] for item in items)
    order = {"order_number": max(orders(), default=1000) + 1, "customer": customer, "status": "open", "items": items}
    return record(order | {"total_cents": total, "address": address or {}, "gift_wrap": gift_wrap, "note": note})


@server.tool("Look up one order.", READ_ONLY, order_number=NUMBER)
def shop_get_order(order_number: int) -> Json:
    return {"ok": True, "result": find(order_number)}


@server.tool(
    "Amend an open order. Whatever is left out stays as it is, and so do the parts of the address that are left out.",
    order_number=NUMBER,
    **DETAILS,
)
def shop_amend_order(
    order_number: int, address: Json | None = None, gift_wrap: bool | None = None, note: str | None = None
) -> Json:
    order = find(order_number, "open")
    if address:
        order["address"] = address if server.fault("address_replaced_whole") else order["address"] | address
    if gift_wrap if server.fault("gift_wrap_stays_on") else gift_wrap is not None:
        order["gift_wrap"] = gift_wrap
    if note is not None:
        order["note"] = note
    return record(order)


@server.tool(
    "Mark an open order as shipped.", order_number=NUMBER, tracking_code=string("From the carrier", default="")
)
def shop_ship_order(order_number: int, tracking_code: str) -> Json:
    return record(find(order_number, "open") | {"status": "shipped", "tracking_code": tracking_code})


@server.tool("Cancel an open order; it stays on record as cancelled. Fails if it has shipped.", order_number=NUMBER)
def shop_cancel_order(order_number: int) -> Json:
    allowed = ["open", "shipped"] if server.fault("shipped_can_be_cancelled") else ["open"]
    return record(find(order_number, *allowed) | {"status": "cancelled"})


@server.tool(
    "Find orders, newest first.",
    READ_ONLY,
    status=string("Only orders with this status", enum=["open", "shipped", "cancelled"]),
    customer=string("Only customers whose name contains this, ignoring case", default=""),
    max_results=integer("Most matching orders to return", minimum=1, maximum=500, default=50),
)
def shop_find_orders(customer: str, max_results: int, status: str | None = None) -> Json:
    found = list(reversed(orders().values()))
    if server.fault("limit_before_filter"):
        found = found[:max_results]
    found = [order for order in found if status in (None, order["status"])]
    found = [order for order in found if customer.casefold() in order["customer"].casefold()]
    return {"ok": True, "result": found[:max_results], "truncated": len(found) > max_results}


@server.tool("Preview an order's packing slip as text. Changes nothing.", READ_ONLY, order_number=NUMBER)
def shop_preview_packing_slip(order_number: int) -> Json:
    order = find(order_number)
    lines = [f"Order {order_number} for {order['customer']}", *(order["address"].get(key) for key in ADDRESS)]
    lines += [f"{item['quantity']} x {item['sku']}" for item in order["items"]]
    lines += ["GIFT WRAP" if order["gift_wrap"] else "", order["note"]]
    if server.fault("slip_marks_shipped") and order["status"] == "open":
        record(order | {"status": "shipped"})
    return {"ok": True, "result": "\n".join(filter(None, lines))}


@server.tool("Report the number of orders and their revenue. Cancelled orders are left out of both.", READ_ONLY)
def shop_sales_report() -> Json:
    every = list(orders().values())
    live = [order for order in every if order["status"] != "cancelled"]
    revenue = sum(order["total_cents"] for order in (every if server.fault("revenue_counts_cancelled") else live))
    return {"ok": True, "result": {"orders": len(live), "revenue_cents": revenue}}


if __name__ == "__main__":
    server.serve()
