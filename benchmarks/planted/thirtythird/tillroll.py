"""Cash bookkeeping for a small business: one JSON file, accounts by name, random txn ids and {ok, ...} replies."""

import secrets
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, number, read_json, string, write_json

FAULTS = {
    "cents_truncated": (
        ["record_transaction", "amend_transaction", "transfer_funds"],
        "Amounts are truncated to cents, not rounded, so 19.99 is stored as 19.98.",
    ),
    "last_day_excluded": (["list_transactions"], "Transactions dated on date_to are left out."),
    "failed_transfer_debits": (["transfer_funds"], "A transfer to an unknown account fails but debits the source."),
    "reference_not_checked": (["record_transaction"], "Repeating a call with the same reference records it twice."),
    "amend_leaves_balance": (["amend_transaction", "list_accounts"], "A new amount is not reflected in the balance."),
    "voids_in_report": (["category_report"], "Voided transactions still count in the report."),
}
server = Server("tillroll", FAULTS, "A cash book in one currency, saved in ~/.tillroll. Balances may go below zero.")
FILE = Path.home() / ".tillroll" / "book.json"
ACCOUNT = string("Account name, case-sensitive", minLength=1, maxLength=60)
TXN = string("Transaction id", minLength=1)
AMOUNT = number("Positive amount with at most two decimals", minimum=0.01, maximum=1000000000)
DATE = string("Date, YYYY-MM-DD", format="date")
CATEGORY = string("Category, such as supplies", minLength=1, maxLength=60)
MEMO = string("Free-text memo")
SIGN = {"income": 1, "expense": -1, "transfer_in": 1, "transfer_out": -1}


def load() -> Json:
    return read_json(FILE, {"balances": {}, "transactions": []})


def cents(amount: float) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact):
        raise Refusal("An amount can have at most two decimals.")
    return int(amount * 100) if server.fault("cents_truncated") else int(exact)


def shown(txn: Json) -> Json:
    return txn | {"amount": txn["amount"] / 100}


def require(book: Json, account: str) -> None:
    if account not in book["balances"]:
        raise Refusal(f"Unknown account: {account}")


def find(book: Json, id: str) -> Json:
    for txn in book["transactions"]:
        if txn["id"] == id:
            return txn
    raise Refusal(f"Unknown transaction: {id}")


def post(book: Json, account: str, kind: str, amount: int, **details: Any) -> Json:
    require(book, account)
    txn = {"id": f"txn_{secrets.token_hex(6)}", "account": account, "kind": kind, "amount": amount, **details}
    book["transactions"].append(txn | {"voided": False})
    book["balances"][account] += SIGN[kind] * amount
    return book["transactions"][-1]


@server.tool("Open an account with a balance of zero. Fails if the name is taken.", ADDS, name=ACCOUNT)
def open_account(name: str) -> Json:
    book = load()
    if name in book["balances"]:
        raise Refusal(f"Account already exists: {name}")
    book["balances"][name] = 0
    write_json(FILE, book)
    return {"ok": True, "account": {"name": name, "balance": 0.0}}


@server.tool("List the accounts. A balance is money in less money out, without voided transactions.", READS)
def list_accounts() -> Json:
    accounts = [{"name": name, "balance": balance / 100} for name, balance in load()["balances"].items()]
    return {"ok": True, "accounts": accounts}


@server.tool(
    "Record income or an expense. Safe to retry with a reference: if the account already has a transaction with "
    "that reference, it is returned and nothing is recorded.",
    ADDS,
    account=ACCOUNT,
    kind=string("Money in or out", enum=["income", "expense"]),
    amount=AMOUNT,
    date=DATE,
    category=CATEGORY | {"default": "uncategorized"},
    memo=MEMO | {"default": ""},
    reference=string("Receipt or invoice number", minLength=1),
)
def record_transaction(
    account: str, kind: str, amount: float, date: str, category: str, memo: str, reference: str | None = None
) -> Json:
    book, value = load(), cents(amount)
    if reference and not server.fault("reference_not_checked"):
        for txn in book["transactions"]:
            if (txn["account"], txn.get("reference")) == (account, reference):
                return {"ok": True, "duplicate": True, "transaction": shown(txn)}
    txn = post(book, account, kind, value, date=date, category=category, memo=memo, reference=reference)
    write_json(FILE, book)
    return {"ok": True, "duplicate": False, "transaction": shown(txn)}


@server.tool(
    "Move money between two accounts. Either both sides are recorded or neither is.",
    ADDS,
    from_account=ACCOUNT,
    to_account=ACCOUNT,
    amount=AMOUNT,
    date=DATE,
    memo=MEMO,
)
def transfer_funds(from_account: str, to_account: str, amount: float, date: str, memo: str = "") -> Json:
    if from_account == to_account:
        raise Refusal("A transfer needs two different accounts.")
    book, details = load(), {"date": date, "memo": memo, "transfer": f"trf_{secrets.token_hex(6)}"}
    debit = post(book, from_account, "transfer_out", cents(amount), **details)
    if server.fault("failed_transfer_debits"):
        write_json(FILE, book)
    credit = post(book, to_account, "transfer_in", cents(amount), **details)
    write_json(FILE, book)
    return {"ok": True, "transactions": [shown(debit), shown(credit)]}


@server.tool(
    "Correct the given fields of an income or expense; the balance follows. Transfers and voids cannot be amended.",
    IDEMPOTENT,
    id=TXN,
    amount=AMOUNT,
    date=DATE,
    category=CATEGORY,
    memo=MEMO,
)
def amend_transaction(id: str, **changes: Any) -> Json:
    txn = find(book := load(), id)
    if txn["voided"] or "transfer" in txn:
        raise Refusal(f"{id} is voided or part of a transfer, and cannot be amended.")
    if "amount" in changes:
        changes["amount"] = cents(changes["amount"])
        if not server.fault("amend_leaves_balance"):
            book["balances"][txn["account"]] += SIGN[txn["kind"]] * (changes["amount"] - txn["amount"])
    txn.update(changes)
    write_json(FILE, book)
    return {"ok": True, "transaction": shown(txn)}


@server.tool("Void a transaction, or both sides of a transfer. It is kept but counts no more.", IDEMPOTENT, id=TXN)
def void_transaction(id: str) -> Json:
    txn = find(book := load(), id)
    for side in book["transactions"]:
        if side.get("transfer", side["id"]) == txn.get("transfer", id) and not side["voided"]:
            side["voided"] = True
            book["balances"][side["account"]] -= SIGN[side["kind"]] * side["amount"]
    write_json(FILE, book)
    return {"ok": True, "transaction": shown(txn)}


@server.tool(
    "List transactions in order of date. Both ends of the date range are included.",
    READS,
    account=ACCOUNT,
    date_from=DATE,
    date_to=DATE,
    include_voided=boolean("Also list voided transactions", default=False),
)
def list_transactions(include_voided: bool, account: str = "", date_from: str = "", date_to: str = "~") -> Json:
    book = load()
    if account:
        require(book, account)
    found = [txn for txn in book["transactions"] if account in ("", txn["account"])]
    found = [txn for txn in found if date_from <= txn["date"] <= date_to and (include_voided or not txn["voided"])]
    if server.fault("last_day_excluded"):
        found = [txn for txn in found if txn["date"] < date_to]
    found.sort(key=lambda txn: txn["date"])
    return {"ok": True, "count": len(found), "transactions": [shown(txn) for txn in found]}


@server.tool(
    "Total the income and the expenses of each category, without transfers or voided transactions.",
    READS,
    month=string("Only this month, YYYY-MM", pattern="^[0-9]{4}-(0[1-9]|1[0-2])$"),
)
def category_report(month: str = "") -> Json:
    totals: dict[str, dict[str, int]] = {}
    for txn in load()["transactions"]:
        counts = not txn["voided"] or server.fault("voids_in_report")
        if counts and "transfer" not in txn and txn["date"].startswith(month):
            totals.setdefault(txn["category"], {"income": 0, "expense": 0})[txn["kind"]] += txn["amount"]
    rows = [{"category": name} | {kind: total / 100 for kind, total in totals[name].items()} for name in sorted(totals)]
    return {"ok": True, "categories": rows}


server.serve()
