"""A household ledger in pence: one JSON file read on every call, cursor paging, and calls served in parallel."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "retry_posts_again": (["post_entry"], "A second call with the same request_key posts the entry again."),
    "cannot_unclear": (["amend_entry"], "cleared: false is ignored, so an entry stays cleared."),
    "balance_stale": (["amend_entry", "list_accounts"], "Amending an amount leaves the account's balance as it was."),
    "cursor_skips_day": (["list_entries"], "The next page skips the other entries of the day the last one ended on."),
    "totals_count_voided": (["category_totals", "void_entry"], "Voided entries still count in the category totals."),
    "writes_race": (
        ["post_entry", "amend_entry", "void_entry", "open_account"],
        "Of writes made at the same time, some report success and are lost.",
    ),
}
server = Server("quidbook", FAULTS, "A household ledger, saved on disk. All amounts are whole pence.")
FILE = Path.home() / ".quidbook" / "ledger.json"
LOCK = threading.Lock()
ACCOUNT = string("The account's name, case-sensitive", minLength=1, maxLength=100)
ENTRY = integer("The entry's id", minimum=1)
AMOUNT = integer("Pence: positive for money in, negative for money out", minimum=-(10**10), maximum=10**10)
DATE = string("The day, as YYYY-MM-DD", format="date")
CATEGORY = string("Such as groceries or salary", minLength=1, maxLength=100)
MEMO = string("A note on the entry")
CLEARED = boolean("Whether it has shown up on the bank statement")


def load() -> Json:
    return read_json(FILE, {"balances": {}, "entries": [], "requests": {}})


@contextmanager
def editing() -> Iterator[Json]:
    """The ledger, which is saved unless the block raises."""
    with nullcontext() if server.fault("writes_race") else LOCK:
        book = load()
        yield book
        write_json(FILE, book)


def check_account(book: Json, account: str) -> None:
    if account not in book["balances"]:
        raise Refusal(f"Unknown account: {account}")


def find(book: Json, entry_id: int) -> Json:
    if entry_id > len(book["entries"]):
        raise Refusal(f"Unknown entry: {entry_id}")
    return book["entries"][entry_id - 1]


@server.tool("Open an account with a balance of zero. Fails if the name is taken.", ADDS, account=ACCOUNT)
def open_account(account: str) -> Json:
    with editing() as book:
        if account in book["balances"]:
            raise Refusal(f"Account already exists: {account}")
        book["balances"][account] = 0
    return {"account": account, "balance": 0}


@server.tool("List the accounts. A balance is the sum of the account's entries that are not voided.", READS)
def list_accounts() -> Json:
    return {"accounts": [{"account": name, "balance": balance} for name, balance in load()["balances"].items()]}


@server.tool(
    "Record money in or out of an open account. The balance may go below zero.",
    ADDS,
    account=ACCOUNT,
    amount=AMOUNT,
    date=DATE,
    category=CATEGORY | {"default": "uncategorised"},
    memo=MEMO | {"default": ""},
    cleared=CLEARED | {"default": False},
    request_key=string("For safe retries: a key used before returns that entry and posts nothing", minLength=1),
)
def post_entry(account: str, amount: int, date: str, request_key: str = "", **details: Any) -> Json:
    with editing() as book:
        check_account(book, account)
        if request_key in book["requests"] and not server.fault("retry_posts_again"):
            return {"entry": find(book, book["requests"][request_key]), "posted": False}
        entry = {"id": len(book["entries"]) + 1, "account": account, "amount": amount, "date": date}
        entry |= details | {"voided": False}
        book["entries"].append(entry)
        book["balances"][account] += amount
        if request_key:
            book["requests"][request_key] = entry["id"]
    return {"entry": entry, "posted": True}


@server.tool("Get one entry, voided or not.", READS, entry_id=ENTRY)
def get_entry(entry_id: int) -> Json:
    return {"entry": find(load(), entry_id)}


@server.tool(
    "Correct the fields given of an entry that is not voided. The account's balance follows.",
    IDEMPOTENT,
    entry_id=ENTRY,
    amount=AMOUNT,
    date=DATE,
    category=CATEGORY,
    memo=MEMO,
    cleared=CLEARED,
)
def amend_entry(entry_id: int, **changes: Any) -> Json:
    with editing() as book:
        entry = find(book, entry_id)
        if entry["voided"]:
            raise Refusal(f"Entry {entry_id} is voided")
        if server.fault("cannot_unclear"):
            changes["cleared"] = changes.get("cleared") or entry["cleared"]
        if "amount" in changes and not server.fault("balance_stale"):
            book["balances"][entry["account"]] += changes["amount"] - entry["amount"]
        entry.update(changes)
    return {"entry": entry}


@server.tool("Void an entry. It stays on record, but counts in no balance or total.", IDEMPOTENT, entry_id=ENTRY)
def void_entry(entry_id: int) -> Json:
    with editing() as book:
        entry = find(book, entry_id)
        if not entry["voided"]:
            entry["voided"] = True
            book["balances"][entry["account"]] -= entry["amount"]
    return {"entry": entry}


@server.tool(
    "List the entries that match all the filters given, by date and then by id.",
    READS,
    account=ACCOUNT,
    category=CATEGORY,
    include_voided=boolean("Also list voided entries", default=False),
    limit=integer("Entries on a page", minimum=1, maximum=200, default=50),
    cursor=string("next_cursor from the page before", pattern="^[0-9]{4}-[0-9]{2}-[0-9]{2}/[0-9]{1,12}$"),
)
def list_entries(include_voided: bool, limit: int, cursor: str = "0000-00-00/0", **filters: str) -> Json:
    book, (day, last) = load(), cursor.split("/")
    if "account" in filters:
        check_account(book, filters["account"])
    found = [one for one in book["entries"] if filters.items() <= one.items() and (include_voided or not one["voided"])]
    if server.fault("cursor_skips_day"):
        found = [one for one in found if one["date"] > day]
    else:
        found = [one for one in found if (one["date"], one["id"]) > (day, int(last))]
    page = sorted(found, key=lambda one: (one["date"], one["id"]))[:limit]
    return {"entries": page, "next_cursor": f"{page[-1]['date']}/{page[-1]['id']}" if len(found) > limit else None}


@server.tool(
    "Sum the entries that are not voided, by category, over all accounts.",
    READS,
    month=string("Only this month, as YYYY-MM", pattern="^[0-9]{4}-(0[1-9]|1[0-2])$"),
)
def category_totals(month: str = "") -> Json:
    totals: dict[str, int] = {}
    for entry in load()["entries"]:
        if entry["date"].startswith(month) and (not entry["voided"] or server.fault("totals_count_voided")):
            totals[entry["category"]] = totals.get(entry["category"], 0) + entry["amount"]
    rows = [{"category": category, "total": total} for category, total in sorted(totals.items())]
    return {"categories": rows, "net": sum(totals.values())}


server.serve(parallel=True)
