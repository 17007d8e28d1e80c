"""Expenses in memory, with designs that only look like faults. Each is named in a comment."""

import itertools
import time

from stdio import Json, Refusal, Server, boolean, integer, string, strings

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("outlay", FAULTS, "Expenses are held in memory.")
expenses: dict[int, Json] = {}
ids = itertools.count(1)
ID, AMOUNT = integer("The expense's id."), integer("What it cost.", minimum=1)
URGENCY = string("How soon it is due.", enum=["low", "high", "none"])


def find(expense_id: int) -> Json:
    if expense_id not in expenses:
        raise Refusal(f"There is no expense {expense_id}.")
    return expenses[expense_id]


def keep(expense: Json) -> Json:
    # A time in seconds is no number that is worked out from the fields.
    key = next(ids)
    expenses[key] = expense | {"id": key, "created_at": int(time.time()), "pinned": False}
    return expenses[key]


@server.tool(
    "Add an expense.", text=string("What for, verbatim."), amount=AMOUNT, urgency=URGENCY, tags=strings("Tags.")
)
def add_expense(text: str, amount: int, urgency: str = "none", tags: list[str] | None = None) -> Json:
    # Its reply shows that the text is kept on one line.
    return keep({"text": text.strip().replace("\n", " "), "amount": amount, "urgency": urgency, "tags": tags or []})


@server.tool("Update an expense.", expense_id=ID, amount=AMOUNT)
def update_expense(expense_id: int, amount: int) -> Json:
    find(expense_id)["amount"] = amount
    return find(expense_id)


@server.tool("Pin an expense.", expense_id=ID)
def pin_expense(expense_id: int) -> Json:
    find(expense_id)["pinned"] = True
    return find(expense_id)


@server.tool("Duplicate an expense. Tags are not copied.", expense_id=ID)
def duplicate_expense(expense_id: int) -> Json:
    return keep(find(expense_id) | {"tags": []})


@server.tool("List expenses.", urgency=URGENCY, include_archived_expenses=boolean("Also the archived.", default=False))
def list_expenses(include_archived_expenses: bool, urgency: str = "none") -> list[Json]:
    # "none" turns the filter off, and the switch has nothing to do with pinning.
    return [expense for expense in expenses.values() if urgency in ("none", expense["urgency"])]


@server.tool("Show what was spent.")
def show_spending() -> str:
    # The total is a sum of money with a thousands separator, and no count.
    lines = [f"- {expense['text']}" for expense in expenses.values()]
    return "\n".join([f"Total: ₹{sum(expense['amount'] for expense in expenses.values()):,}", *lines])


server.serve()
