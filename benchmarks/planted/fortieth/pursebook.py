"""A household ledger: SQLite, named accounts, numbered entries and amounts kept in cents."""

import sqlite3
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "cents_truncated": (["post_entry", "amend_entry", "transfer"], "An amount such as 19.99 is stored a cent short."),
    "retry_moves_balance": (["post_entry", "balances"], "A repeated reference adds no entry but moves the balance."),
    "transfer_half_done": (["transfer"], "A transfer to an unknown account fails, yet the source is debited."),
    "amend_keeps_balance": (["amend_entry", "balances"], "Amending an amount leaves the account's balance as it was."),
    "until_exclusive": (["statement"], "Entries dated on the until day are left out."),
    "tail_balance_from_zero": (["statement"], "With last, the running balance starts from zero at the first row."),
    "voided_in_totals": (["category_totals", "void_entry"], "Voided entries still count in the totals."),
}
server = Server("pursebook", FAULTS, "A ledger in one currency, kept in ~/.pursebook.db. Spending is negative.")
db = sqlite3.connect(Path.home() / ".pursebook.db")
db.row_factory = sqlite3.Row
db.executescript(
    """CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY, kind TEXT, cents INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, account TEXT, date TEXT, cents INTEGER, memo TEXT,
    category TEXT, reference TEXT UNIQUE, paired_with INTEGER, voided INTEGER DEFAULT 0);"""
)
ACCOUNT = string("The account's name", minLength=1, maxLength=60)
ENTRY = integer("The entry's number", minimum=1)
DATE = string("YYYY-MM-DD", format="date")
AMOUNT = number("Positive for income, negative for spending; two decimals at most", minimum=-(10**9), maximum=10**9)
MEMO = string("What it was for", maxLength=500)
CATEGORY = string("Such as groceries or salary", minLength=1, maxLength=60)
SINCE = string("The first day to include", format="date")
UNTIL = string("The last day to include", format="date")


def cents_of(amount: float) -> int:
    if (cents := Decimal(str(amount)) * 100) % 1:
        raise Refusal("An amount can have two decimals at most.")
    return int(amount * 100) if server.fault("cents_truncated") else int(cents)


def account_named(name: str) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM accounts WHERE name = ?", [name]).fetchone()):
        raise Refusal(f"Unknown account: {name}")
    return row


def entry_numbered(entry_id: int) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM entries WHERE id = ?", [entry_id]).fetchone()):
        raise Refusal(f"Unknown entry: {entry_id}")
    return row


def shown(row: sqlite3.Row) -> Json:
    fields = {key: row[key] for key in ("account", "date", "memo", "category", "reference", "paired_with")}
    return {"entry_id": row["id"], "amount": row["cents"] / 100, **fields, "voided": bool(row["voided"])}


def move(account: str, cents: int) -> None:
    db.execute("UPDATE accounts SET cents = cents + ? WHERE name = ?", [cents, account])


def book(account: str, date: str, cents: int, memo: str, category: str, reference: str | None = None) -> int:
    account_named(account)
    move(account, cents)
    insert = "INSERT INTO entries (account, date, cents, memo, category, reference) VALUES (?, ?, ?, ?, ?, ?)"
    return db.execute(insert, [account, date, cents, memo, category, reference]).lastrowid or 0


@server.tool(
    "Open an empty account. Fails if the name is taken.",
    ADDS,
    name=ACCOUNT,
    kind=string("The kind of account", enum=["current", "savings", "cash", "card"], default="current"),
)
def open_account(name: str, kind: str) -> Json:
    with db:
        if not db.execute("INSERT OR IGNORE INTO accounts (name, kind) VALUES (?, ?)", [name, kind]).rowcount:
            raise Refusal(f"There is already an account named {name}")
    return {"name": name, "kind": kind, "balance": 0}


@server.tool("Show every account and its balance: the sum of its entries that are not voided.", READS)
def balances() -> Json:
    rows = db.execute("SELECT * FROM accounts ORDER BY name").fetchall()
    accounts = [{"name": row["name"], "kind": row["kind"], "balance": row["cents"] / 100} for row in rows]
    return {"accounts": accounts, "net_worth": sum(row["cents"] for row in rows) / 100}


@server.tool(
    "Record income or spending. If the reference was used before, that entry is returned and nothing changes.",
    ADDS,
    account=ACCOUNT,
    date=DATE,
    amount=AMOUNT,
    memo=MEMO | {"default": ""},
    category=CATEGORY | {"default": "uncategorised"},
    reference=string("A key of your own that makes a retry safe", minLength=1, maxLength=100),
)
def post_entry(account: str, date: str, amount: float, memo: str, category: str, reference: str | None = None) -> Json:
    cents = cents_of(amount)
    account_named(account)
    with db:
        if earlier := db.execute("SELECT * FROM entries WHERE reference = ?", [reference]).fetchone():
            if server.fault("retry_moves_balance"):
                move(account, cents)
            return {"entry": shown(earlier), "duplicate": True}
        return {"entry": shown(entry_numbered(book(account, date, cents, memo, category, reference)))}


@server.tool(
    "Move money between two accounts, as a pair of entries: both are posted or neither. Balances may go negative.",
    ADDS,
    from_account=ACCOUNT,
    to_account=ACCOUNT,
    date=DATE,
    amount=number("How much to move; two decimals at most", minimum=0.01, maximum=10**9),
    memo=MEMO | {"default": ""},
)
def transfer(from_account: str, to_account: str, date: str, amount: float, memo: str) -> Json:
    if from_account == to_account:
        raise Refusal("The two accounts must differ.")
    cents = cents_of(amount)
    with db:
        debit = book(from_account, date, -cents, memo, "transfer")
        if server.fault("transfer_half_done"):
            db.commit()
        credit = book(to_account, date, cents, memo, "transfer")
        db.executemany("UPDATE entries SET paired_with = ? WHERE id = ?", [(debit, credit), (credit, debit)])
    return {"entries": [shown(entry_numbered(debit)), shown(entry_numbered(credit))]}


@server.tool(
    "Correct the given fields of an entry. Transfers and voided entries cannot be amended.",
    IDEMPOTENT,
    entry_id=ENTRY,
    date=DATE,
    amount=AMOUNT,
    memo=MEMO,
    category=CATEGORY,
)
def amend_entry(entry_id: int, amount: float | None = None, **changes: Any) -> Json:
    old = entry_numbered(entry_id)
    if old["voided"] or old["paired_with"]:
        raise Refusal(f"Entry {entry_id} is {'voided' if old['voided'] else 'part of a transfer'}.")
    new = dict(old) | changes | {"cents": old["cents"] if amount is None else cents_of(amount)}
    with db:
        db.execute("UPDATE entries SET date=:date, cents=:cents, memo=:memo, category=:category WHERE id=:id", new)
        if not server.fault("amend_keeps_balance"):
            move(old["account"], new["cents"] - old["cents"])
    return {"entry": shown(entry_numbered(entry_id))}


@server.tool(
    "Void an entry, or both halves of a transfer. It stays on record but no longer counts.", CHANGES, entry_id=ENTRY
)
def void_entry(entry_id: int) -> Json:
    entry = entry_numbered(entry_id)
    if entry["voided"]:
        raise Refusal(f"Entry {entry_id} is already voided.")
    rows = [entry, entry_numbered(entry["paired_with"])] if entry["paired_with"] else [entry]
    with db:
        for row in rows:
            db.execute("UPDATE entries SET voided = 1 WHERE id = ?", [row["id"]])
            move(row["account"], -row["cents"])
    return {"voided": [row["id"] for row in rows]}


@server.tool(
    "An account's entries by date, oldest first, each with the account's balance after it. Voided ones are marked.",
    READS,
    account=ACCOUNT,
    since=SINCE,
    until=UNTIL,
    last=integer("Only this many of the latest entries in the period", minimum=1),
)
def statement(account: str, since: str = "0001-01-01", until: str = "9999-12-31", last: int = 0) -> Json:
    account_named(account)
    before = "<" if server.fault("until_exclusive") else "<="
    query = f"SELECT * FROM entries WHERE account = ? AND date {before} ? ORDER BY date, id"
    rows = db.execute(query, [account, until]).fetchall()
    if last and server.fault("tail_balance_from_zero"):
        rows = rows[-last:]
    entries, running = [], 0
    for row in rows:
        running += 0 if row["voided"] else row["cents"]
        if row["date"] >= since:
            entries.append(shown(row) | {"balance_after": running / 100})
    return {"account": account, "entries": entries[-last:]}


@server.tool(
    "Total each category over all accounts, without transfers or voided entries.", READS, since=SINCE, until=UNTIL
)
def category_totals(since: str = "0001-01-01", until: str = "9999-12-31") -> Json:
    counted = "paired_with IS NULL" if server.fault("voided_in_totals") else "paired_with IS NULL AND NOT voided"
    query = f"SELECT category, sum(cents), count(*) FROM entries WHERE {counted} AND date BETWEEN ? AND ? GROUP BY 1"
    rows = db.execute(query, [since, until])
    return {"categories": [{"category": name, "total": cents / 100, "entries": count} for name, cents, count in rows]}


server.serve()
