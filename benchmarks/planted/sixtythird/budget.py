"""Envelope budgeting for a household, with one tool for each kind of thing."""

import uuid
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, integer, mapping, read_json, string, write_json

FAULTS = {
    "edit_resets_date": (["expense"], "An edit that leaves out the date clears it."),
    "unknown_id_removes_last": (["expense"], "Removing an unknown id removes the latest expense."),
    "failed_move_debits": (["move_money"], "A move to an unknown envelope fails, but the source loses the money."),
    "partial_import": (["import_expenses"], "A failed import keeps the rows that came before the bad one."),
    "amount_sorted_as_text": (["query_expenses"], "Amounts are sorted as text, so 900 comes before 1000."),
    "total_of_page": (["query_expenses"], "total_count is the size of the page, not the number of matches."),
}
server = Server("envelope-budget", FAULTS, "Money is in whole cents. The budget is saved after every change.")

FILE = Path.home() / ".envelope-budget.json"
NAME = string("Envelope name", minLength=1)
EXPENSE = {
    "envelope": string("Name of the envelope it is paid from", minLength=1),
    "amount": integer("Amount in cents", minimum=1, maximum=10**10),
    "payee": string("Who was paid"),
    "date": string("Day of the expense", format="date"),
    "memo": string("Note"),
}


def load() -> Json:
    return read_json(FILE, {"envelopes": {}, "expenses": []})


def require(action: str, given: Json, *names: str) -> None:
    if missing := [name for name in names if given.get(name) is None]:
        raise Refusal(f"'{action}' needs {' and '.join(missing)}.")


def summary(book: Json, name: str) -> Json:
    if name not in book["envelopes"]:
        raise Refusal(f"Unknown envelope: {name}")
    spent = sum(entry["amount"] for entry in book["expenses"] if entry["envelope"] == name)
    budgeted = book["envelopes"][name]
    return {"name": name, "budgeted": budgeted, "spent": spent, "available": budgeted - spent}


def enter(book: Json, fields: Json) -> Json:
    summary(book, fields["envelope"])
    entry = {"id": str(uuid.uuid4()), "payee": "", "date": None, "memo": ""} | fields
    book["expenses"].append(entry)
    return entry


@server.tool(
    "Manage envelopes: open a new one, set its budget, or close one that has no expenses.",
    CHANGES,
    action=string("What to do", enum=["open", "set_budget", "close"]),
    name=NAME,
    budgeted=integer("Budget in cents (open, set_budget)", minimum=0, maximum=10**10),
)
def envelope(action: str, name: str, budgeted: int | None = None) -> Json:
    book = load()
    if action == "open":
        if name in book["envelopes"]:
            raise Refusal(f"Envelope already exists: {name}")
        book["envelopes"][name] = budgeted or 0
    elif action == "set_budget":
        require(action, {"budgeted": budgeted}, "budgeted")
        summary(book, name)
        book["envelopes"][name] = budgeted
    elif summary(book, name)["spent"]:
        raise Refusal(f"{name} still has expenses.")
    else:
        del book["envelopes"][name]
    write_json(FILE, book)
    return {"closed": name} if action == "close" else summary(book, name)


@server.tool(
    "Work with one expense. add needs envelope and amount; show, edit and remove need id. edit sets the given fields.",
    CHANGES,
    action=string("What to do", enum=["add", "show", "edit", "remove"]),
    id=string("Expense id"),
    **EXPENSE,
)
def expense(action: str, id: str | None = None, **fields: Any) -> Json:
    book = load()
    if action == "add":
        require(action, fields, "envelope", "amount")
        entry = enter(book, fields)
        write_json(FILE, book)
        return {"expense": entry}
    require(action, {"id": id}, "id")
    index = next((place for place, entry in enumerate(book["expenses"]) if entry["id"] == id), -1)
    if index < 0 and not (action == "remove" and book["expenses"] and server.fault("unknown_id_removes_last")):
        raise Refusal(f"Unknown expense: {id}")
    entry = book["expenses"][index]
    if action == "show":
        return {"expense": entry}
    if action == "remove":
        del book["expenses"][index]
    else:
        summary(book, fields.get("envelope", entry["envelope"]))
        entry.update(({"date": None} if server.fault("edit_resets_date") else {}) | fields)
    write_json(FILE, book)
    return {"removed": id} if action == "remove" else {"expense": entry}


@server.tool(
    "Move available money from one envelope to another.",
    CHANGES,
    from_envelope=NAME,
    to_envelope=NAME,
    amount=EXPENSE["amount"],
)
def move_money(from_envelope: str, to_envelope: str, amount: int) -> Json:
    book = load()
    if summary(book, from_envelope)["available"] < amount:
        raise Refusal(f"Not enough is available in {from_envelope}.")
    book["envelopes"][from_envelope] -= amount
    if server.fault("failed_move_debits"):
        write_json(FILE, book)
    book["envelopes"][to_envelope] = summary(book, to_envelope)["budgeted"] + amount
    write_json(FILE, book)
    return {"from": summary(book, from_envelope), "to": summary(book, to_envelope)}


@server.tool(
    "Add several expenses at once. If any row is invalid, none is added.",
    ADDS,
    rows=array("Rows", minItems=1, items=mapping("An expense", properties=EXPENSE, required=["envelope", "amount"])),
)
def import_expenses(rows: list[Json]) -> Json:
    book, ids = load(), []
    for row in rows:
        ids.append(enter(book, row)["id"])
        if server.fault("partial_import"):
            write_json(FILE, book)
    write_json(FILE, book)
    return {"imported": len(ids), "ids": ids}


@server.tool(
    "List expenses, with the total number that match.",
    READS,
    envelope=string("Only this envelope", minLength=1),
    sort=string("entered: as they were added; amount: largest first", enum=["entered", "amount"], default="entered"),
    limit=integer("Rows to return", minimum=1, maximum=200, default=50),
    offset=integer("Rows to skip", minimum=0, default=0),
)
def query_expenses(sort: str, limit: int, offset: int, envelope: str | None = None) -> Json:
    found = [entry for entry in load()["expenses"] if envelope in (None, entry["envelope"])]
    if sort == "amount":
        convert = str if server.fault("amount_sorted_as_text") else int
        found.sort(key=lambda entry: convert(entry["amount"]), reverse=True)
    page = found[offset : offset + limit]
    return {"expenses": page, "total_count": len(page if server.fault("total_of_page") else found)}


@server.tool("Show what is budgeted, spent and available in each envelope.", READS)
def overview() -> Json:
    book = load()
    envelopes = [summary(book, name) for name in book["envelopes"]]
    return {"envelopes": envelopes, "total_available": sum(one["available"] for one in envelopes)}


server.serve()
