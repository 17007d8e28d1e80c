"""A household ledger in SQLite: accounts, entries in whole cents, transfers, voiding and offset paging."""

import sqlite3
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "cents_truncated": (["post_entry", "transfer_funds"], "Some amounts, such as 19.99, are stored a cent short."),
    "failed_transfer_debits": (["transfer_funds"], "A transfer to an unknown account fails but debits the source."),
    "reference_not_checked": (["post_entry"], "Posting again with the same reference makes a second entry."),
    "voided_in_balance": (["list_accounts", "void_entry"], "A voided entry still counts toward the balance."),
    "total_unfiltered": (["list_entries"], "total counts every entry, whatever the filters."),
    "relabel_not_committed": (["relabel_entry"], "A relabel is lost on restart, unless another write came after it."),
}
server = Server("copperpot", FAULTS, "A household ledger in one currency, stored in a local SQLite database.", True)
db = sqlite3.connect(Path.home() / ".copperpot.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY, kind TEXT);
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, account TEXT, date TEXT, cents INTEGER, category TEXT, memo TEXT,
        reference TEXT, counterpart INTEGER, voided INTEGER DEFAULT 0
    );
""")
ACCOUNT = string("The account's name", minLength=1, maxLength=80)
ENTRY = integer("The entry's id", minimum=1)
DATE = string("The day that the money moved", format="date")
CATEGORY = string("Such as groceries", minLength=1, maxLength=80)
MEMO = string("A free note")


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def shown(row: Json) -> Json:
    fields = {key: value for key, value in row.items() if key != "cents"}
    return fields | {"amount": row["cents"] / 100, "voided": bool(row["voided"])}


def require(account: str) -> None:
    if not rows("SELECT name FROM accounts WHERE name = ?", account):
        raise Refusal(f"Account '{account}' does not exist.")


def cents_of(amount: float) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact):
        raise Refusal("An amount has at most two decimal places.")
    return int(amount * 100) if server.fault("cents_truncated") else int(exact)


def insert(account: str, date: str, cents: int, category: str, memo: str, reference: str | None = None) -> int:
    require(account)
    sql = "INSERT INTO entries (account, date, cents, category, memo, reference) VALUES (?, ?, ?, ?, ?, ?)"
    return db.execute(sql, (account, date, cents, category, memo, reference)).lastrowid or 0


@server.tool(
    "Open an account with a balance of zero. Fails if the name is taken.",
    ADDS,
    name=ACCOUNT,
    kind=string("The kind of account", enum=["checking", "savings", "cash", "credit"], default="checking"),
)
def open_account(name: str, kind: str) -> Json:
    if rows("SELECT name FROM accounts WHERE name = ?", name):
        raise Refusal(f"Account '{name}' already exists.")
    with db:
        db.execute("INSERT INTO accounts VALUES (?, ?)", (name, kind))
    return {"name": name, "kind": kind, "balance": 0.0}


@server.tool("List the accounts with their balances, which may be negative.", READS)
def list_accounts() -> Json:
    live = "" if server.fault("voided_in_balance") else "AND NOT voided"
    balance = f"SELECT total(cents) / 100 FROM entries WHERE account = name {live}"
    return {"accounts": rows(f"SELECT name, kind, ({balance}) AS balance FROM accounts ORDER BY name")}


@server.tool(
    "Record income or spending. If the account has an entry with this reference, it is returned and none is added.",
    ADDS,
    account=ACCOUNT,
    date=DATE,
    amount=number("Positive for income, negative for spending; two decimals at most", minimum=-1e9, maximum=1e9),
    category=CATEGORY | {"default": "uncategorized"},
    memo=MEMO | {"default": ""},
    reference=string("A key of your own that makes a retry safe", minLength=1),
)
def post_entry(account: str, date: str, amount: float, category: str, memo: str, reference: str | None = None) -> Json:
    earlier = rows("SELECT * FROM entries WHERE account = ? AND reference = ?", account, reference)
    if earlier and not server.fault("reference_not_checked"):
        return {"entry": shown(earlier[0]), "duplicate": True}
    with db:
        entry_id = insert(account, date, cents_of(amount), category, memo, reference)
    return get_entry(entry_id) | {"duplicate": False}


@server.tool(
    "Move money between two accounts, as a pair of entries. Either both are made or neither.",
    ADDS,
    from_account=ACCOUNT,
    to_account=ACCOUNT,
    date=DATE,
    amount=number("How much; two decimals at most", minimum=0.01, maximum=1e9),
    memo=MEMO,
)
def transfer_funds(from_account: str, to_account: str, date: str, amount: float, memo: str = "") -> Json:
    if from_account == to_account:
        raise Refusal("The two accounts must differ.")
    with db:
        debit = insert(from_account, date, -cents_of(amount), "transfer", memo)
        if server.fault("failed_transfer_debits"):
            db.commit()
        credit = insert(to_account, date, cents_of(amount), "transfer", memo)
        db.executemany("UPDATE entries SET counterpart = ? WHERE id = ?", [(debit, credit), (credit, debit)])
    return {"entries": [get_entry(one)["entry"] for one in (debit, credit)]}


@server.tool("Get one entry, voided or not.", READS, entry_id=ENTRY)
def get_entry(entry_id: int) -> Json:
    if not (found := rows("SELECT * FROM entries WHERE id = ?", entry_id)):
        raise Refusal(f"Entry {entry_id} does not exist.")
    return {"entry": shown(found[0])}


@server.tool("Change an entry's category, memo or both.", IDEMPOTENT, entry_id=ENTRY, category=CATEGORY, memo=MEMO)
def relabel_entry(entry_id: int, **changes: str) -> Json:
    entry = get_entry(entry_id)["entry"] | changes
    db.execute("UPDATE entries SET category = :category, memo = :memo WHERE id = :id", entry)
    if not server.fault("relabel_not_committed"):
        db.commit()
    return {"entry": entry}


@server.tool(
    "Void an entry, or both halves of a transfer. It stays on record but no longer counts toward a balance.",
    CHANGES,
    entry_id=ENTRY,
)
def void_entry(entry_id: int) -> Json:
    if get_entry(entry_id)["entry"]["voided"]:
        raise Refusal(f"Entry {entry_id} is already void.")
    with db:
        db.execute("UPDATE entries SET voided = 1 WHERE ? IN (id, counterpart)", (entry_id,))
    return get_entry(entry_id)


@server.tool(
    "List entries, the latest date first. total is how many match the filters, over all pages.",
    READS,
    account=ACCOUNT,
    category=CATEGORY,
    include_voided=boolean("List voided entries too", default=False),
    limit=integer("Entries on a page", minimum=1, maximum=200, default=50),
    offset=integer("Entries to skip", minimum=0, default=0),
)
def list_entries(include_voided: bool, limit: int, offset: int, **filters: str) -> Json:
    if "account" in filters:
        require(filters["account"])
    where = " AND ".join(["voided <= ?", *(f"{column} = ?" for column in filters)])
    found = rows(f"SELECT * FROM entries WHERE {where} ORDER BY date DESC, id DESC", include_voided, *filters.values())
    counted = rows("SELECT id FROM entries") if server.fault("total_unfiltered") else found
    return {"entries": [shown(row) for row in found[offset : offset + limit]], "total": len(counted)}


server.serve()
