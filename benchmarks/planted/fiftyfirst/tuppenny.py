"""An expense book: camelCase tools, amounts kept as cents, and one JSON file."""

import csv
import io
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
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "cent_lost": (["addExpense", "updateExpense"], "Cents are truncated, so 19.99 is stored as 19.98."),
    "false_ignored": (["updateExpense"], "reimbursable: false is taken as not given, so the flag can't be cleared."),
    "last_day_left_out": (["listExpenses"], "Expenses dated on toDate are left out."),
    "amounts_sorted_as_text": (["listExpenses"], "Amounts are compared as text, so 9 ranks above 100."),
    "dry_run_saves": (["renameCategory"], "A dry run renames the category too."),
    "refunds_added": (["summarizeSpending"], "Refunds raise the totals instead of lowering them."),
    "csv_unquoted": (["exportCsv"], "Fields aren't quoted, so a comma in one shifts the columns."),
}
server = Server("tuppenny", FAULTS, "Personal expenses, all in one currency.")
FILE = Path.home() / ".tuppenny" / "expenses.json"
ID = string("The expense's id, such as exp-1", minLength=1)
CATEGORY = string("Category name; case matters", minLength=1, maxLength=60)
FIELDS = {
    "merchant": string("Who was paid", minLength=1, maxLength=200),
    "amount": number("Amount, with at most two decimals; negative for a refund", minimum=-1000000, maximum=1000000),
    "date": string("Day of payment", format="date"),
    "category": CATEGORY,
    "reimbursable": boolean("Whether someone will pay it back"),
}


def load() -> Json:
    return read_json(FILE, {"issued": 0, "expenses": {}})


def find(book: Json, id: str) -> Json:
    if id not in book["expenses"]:
        raise Refusal(f"No expense with id {id}")
    return book["expenses"][id]


def cents(amount: float) -> int:
    if round(amount, 2) != amount:
        raise Refusal("amount must have at most two decimals")
    return int(amount * 100) if server.fault("cent_lost") else round(amount * 100)


def shown(expense: Json) -> Json:
    return expense | {"amount": expense["amount"] / 100}


@server.tool("Record an expense. Unless you say so, it is not reimbursable.", ADDS, **FIELDS)
def addExpense(merchant: str, amount: float, date: str, category: str, reimbursable: bool = False) -> Json:
    book = load()
    book["issued"] += 1
    id = f"exp-{book['issued']}"
    expense = {"id": id, "merchant": merchant, "amount": cents(amount), "date": date, "category": category}
    book["expenses"][id] = expense | {"reimbursable": reimbursable}
    write_json(FILE, book)
    return {"success": True, "expenseId": id}


@server.tool("Get one expense.", READS, expenseId=ID)
def getExpense(expenseId: str) -> Json:
    return shown(find(load(), expenseId))


@server.tool("Change the given fields of an expense and keep the rest.", IDEMPOTENT, expenseId=ID, **FIELDS)
def updateExpense(expenseId: str, **changes: Any) -> Json:
    book = load()
    if "amount" in changes:
        changes["amount"] = cents(changes["amount"])
    if server.fault("false_ignored") and not changes.get("reimbursable"):
        changes.pop("reimbursable", None)
    find(book, expenseId).update(changes)
    write_json(FILE, book)
    return {"success": True, "expenseId": expenseId}


@server.tool("Delete one expense.", CHANGES, expenseId=ID)
def deleteExpense(expenseId: str) -> Json:
    book = load()
    del book["expenses"][find(book, expenseId)["id"]]
    write_json(FILE, book)
    return {"success": True, "expenseId": expenseId}


@server.tool(
    "List expenses, the latest or the largest first.",
    READS,
    category=CATEGORY,
    fromDate=string("First day, inclusive", format="date"),
    toDate=string("Last day, inclusive", format="date"),
    sortBy=string("What to sort by, descending", enum=["date", "amount"], default="date"),
)
def listExpenses(sortBy: str, category: str = "", fromDate: str = "", toDate: str = "9999-12-31") -> Json:
    found = [shown(one) for one in load()["expenses"].values() if fromDate <= one["date"] <= toDate]
    found = [one for one in found if category in ("", one["category"])]
    if server.fault("last_day_left_out"):
        found = [one for one in found if one["date"] < toDate]
    found.sort(
        key=lambda one: str(one[sortBy]) if server.fault("amounts_sorted_as_text") else one[sortBy], reverse=True
    )
    return {"expenses": found, "count": len(found)}


@server.tool(
    "Move every expense in a category to another one, new or existing.",
    CHANGES,
    category=CATEGORY,
    newCategory=CATEGORY,
    dryRun=boolean("Only report which expenses would move", default=False),
)
def renameCategory(category: str, newCategory: str, dryRun: bool) -> Json:
    book = load()
    moved = [one for one in book["expenses"].values() if one["category"] == category]
    if not moved:
        raise Refusal(f"No expenses in category {category}")
    for expense in moved:
        expense["category"] = newCategory
    if not dryRun or server.fault("dry_run_saves"):
        write_json(FILE, book)
    return {"success": True, "dryRun": dryRun, "expenseIds": [one["id"] for one in moved]}


@server.tool("Sum all expenses, overall and by category. Refunds are subtracted.", READS)
def summarizeSpending() -> Json:
    sums: dict[str, int] = {}
    for expense in load()["expenses"].values():
        amount = abs(expense["amount"]) if server.fault("refunds_added") else expense["amount"]
        sums[expense["category"]] = sums.get(expense["category"], 0) + amount
    groups = [{"category": name, "total": total / 100} for name, total in sorted(sums.items())]
    return {"total": sum(sums.values()) / 100, "byCategory": groups}


@server.tool("Return all expenses as RFC 4180 CSV text with a header row.", READS)
def exportCsv() -> str:
    table = [["id", *FIELDS], *(list(shown(one).values()) for one in load()["expenses"].values())]
    if server.fault("csv_unquoted"):
        return "".join(",".join(map(str, row)) + "\r\n" for row in table)
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return text.getvalue()


server.serve()
