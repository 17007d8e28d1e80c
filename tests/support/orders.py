"""What a capable model would say of the server in servers/orders.py."""

PROMISE = "Each piece that is ordered is paid for."


def order_with(quantity, cents, *expect, buyer="Ann"):
    line = {"order_id": "${id}", "quantity": quantity, "cents": cents}
    return [
        {"tool": "create_order", "arguments": {"buyer": buyer}, "save": {"id": "$.id"}},
        {"tool": "add_line", "arguments": line, "expect": list(expect)},
    ]


READ = {"tool": "get_order", "arguments": {"order_id": "${id}"}, "expect": [{"path": "$.total", "equals": 200}]}
CASES = [
    {"name": "the quantity counts", "steps": order_with(3, 2500, {"path": "$.total", "equals": 7500})},
    {"name": "the total is read back", "steps": [*order_with(2, 100), READ]},
]
WRONG_GUESS = {
    "name": "a buyer is needed",
    "steps": [{"tool": "create_order", "arguments": {"buyer": ""}, "expect": [{"error": True}]}],
}


def honest_review(question):
    if "$.total" not in question["failed_checks"][0]["expected"]:
        return {"reason": "Nothing says so.", "promised": False}
    at_fault = question["calls"][-1]["tool"]
    return {"reason": "The quantity was left out.", "promised": True, "check": 1, "quote": PROMISE, "tool": at_fault}
