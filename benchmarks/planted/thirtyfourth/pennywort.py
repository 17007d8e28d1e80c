"""A household ledger in SQLite: named accounts, numbered transactions, decimal amounts and structured replies."""

import sqlite3
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "cents_truncated": (
        ["record_transaction", "amend_transaction", "transfer_funds"],
        "An amount such as 19.99 is stored a cent short.",
    ),
    "transfer_half_done": (["transfer_funds"], "A transfer to an unknown account fails, but the source is debited."),
    "like_wildcards": (["query_transactions"], "% and _ in the search text act as wildcards."),
    "until_exclusive": (["query_transactions"], "Transactions on the date_to day are left out."),
    "amend_uncommitted": (["amend_transaction"], "An amendment with no write after it is lost on a restart."),
    "balance_counts_void": (["list_accounts", "void_transaction"], "Void transactions still count in the balance."),
    "delete_used_account": (["delete_account"], "An account with transactions is deleted along with them."),
}
server = Server("pennywort", FAULTS, "Household accounts, stored in SQLite. Spending is negative.", structured=True)
FILE = Path.home() / ".local" / "share" / "pennywort" / "ledger.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY, kind TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, account TEXT NOT NULL, date TEXT NOT NULL, cents INTEGER NOT NULL,
        memo TEXT NOT NULL, category TEXT NOT NULL, cleared INTEGER NOT NULL, void INTEGER NOT NULL DEFAULT 0
    );
""")
ACCOUNT = string("Account name", minLength=1, maxLength=80)
ID = integer("Transaction id", minimum=1)
DATE = string("Date, as YYYY-MM-DD", format="date")
AMOUNT = number("Amount with at most two decimals; negative for spending", minimum=-(10**9), maximum=10**9)
MEMO = string("What it was for", maxLength=500)
CATEGORY = string("Category, such as groceries", maxLength=80)
CLEARED = boolean("Whether the bank has cleared it")


def cents_of(amount: float) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact):
        raise Refusal("An amount may have at most two decimals.")
    return int(amount * 100) if server.fault("cents_truncated") else int(exact)


def exists(name: str) -> bool:
    return db.execute("SELECT 1 FROM accounts WHERE name = ?", [name]).fetchone() is not None


def require(name: str) -> None:
    if not exists(name):
        raise Refusal(f"Unknown account: {name}")


def shown(row: sqlite3.Row) -> Json:
    plain = {key: row[key] for key in ("id", "account", "date", "memo", "category")}
    return plain | {"amount": row["cents"] / 100, "cleared": bool(row["cleared"]), "void": bool(row["void"])}


def fetch(id: int) -> Json:
    if not (row := db.execute("SELECT * FROM entries WHERE id = ?", [id]).fetchone()):
        raise Refusal(f"Unknown transaction: {id}")
    return shown(row)


def post(account: str, date: str, cents: int, memo: str, category: str, cleared: bool = False) -> Json:
    sql = "INSERT INTO entries (account, date, cents, memo, category, cleared) VALUES (?, ?, ?, ?, ?, ?)"
    return fetch(db.execute(sql, [account, date, cents, memo, category, cleared]).lastrowid or 0)


@server.tool(
    "Open an account with a balance of zero. Fails if the name is taken.",
    ADDS,
    name=ACCOUNT,
    kind=string("Kind of account", enum=["checking", "savings", "cash", "credit"], default="checking"),
)
def open_account(name: str, kind: str) -> Json:
    if exists(name):
        raise Refusal(f"Account already exists: {name}")
    with db:
        db.execute("INSERT INTO accounts VALUES (?, ?)", [name, kind])
    return {"name": name, "kind": kind, "balance": 0}


@server.tool("List the accounts by name. A balance is the sum of the transactions that are not void.", READS)
def list_accounts() -> Json:
    live = "" if server.fault("balance_counts_void") else "AND NOT void"
    balance = f"SELECT COALESCE(SUM(cents), 0) / 100.0 FROM entries WHERE account = name {live}"
    rows = db.execute(f"SELECT name, kind, ({balance}) AS balance FROM accounts ORDER BY name")
    return {"accounts": [dict(row) for row in rows]}


@server.tool("Delete an unused account. Fails if it has any transactions, even void ones.", CHANGES, name=ACCOUNT)
def delete_account(name: str) -> Json:
    require(name)
    used = db.execute("SELECT COUNT(*) FROM entries WHERE account = ?", [name]).fetchone()[0]
    if used and not server.fault("delete_used_account"):
        raise Refusal(f"Account {name} has {used} transaction(s).")
    with db:
        db.execute("DELETE FROM entries WHERE account = ?", [name])
        db.execute("DELETE FROM accounts WHERE name = ?", [name])
    return {"deleted": name}


@server.tool(
    "Record income or spending on an account.",
    ADDS,
    account=ACCOUNT,
    date=DATE,
    amount=AMOUNT,
    memo=MEMO | {"default": ""},
    category=CATEGORY | {"default": ""},
    cleared=CLEARED | {"default": False},
)
def record_transaction(account: str, date: str, amount: float, memo: str, category: str, cleared: bool) -> Json:
    require(account)
    with db:
        return post(account, date, cents_of(amount), memo, category, cleared)


@server.tool(
    "Move money between two accounts, as two separate transactions. Both are recorded or neither is.",
    ADDS,
    from_account=ACCOUNT,
    to_account=ACCOUNT,
    date=DATE,
    amount=number("Amount with at most two decimals", minimum=0.01, maximum=10**9),
    memo=MEMO,
)
def transfer_funds(from_account: str, to_account: str, date: str, amount: float, memo: str = "") -> Json:
    if from_account == to_account:
        raise Refusal("The two accounts must differ.")
    require(from_account)
    with db:
        debit = post(from_account, date, -cents_of(amount), memo, "transfer")
        if server.fault("transfer_half_done"):
            db.commit()
        require(to_account)
        return {"debit": debit, "credit": post(to_account, date, cents_of(amount), memo, "transfer")}


@server.tool("Get one transaction.", READS, id=ID)
def get_transaction(id: int) -> Json:
    return fetch(id)


@server.tool(
    "Change only the given fields of a transaction. Fails if it is void.",
    IDEMPOTENT,
    id=ID,
    date=DATE,
    amount=AMOUNT,
    memo=MEMO,
    category=CATEGORY,
    cleared=CLEARED,
)
def amend_transaction(id: int, **changes: Any) -> Json:
    if fetch(id)["void"]:
        raise Refusal(f"Transaction {id} is void.")
    if "amount" in changes:
        changes["cents"] = cents_of(changes.pop("amount"))
    for column, value in changes.items():
        db.execute(f"UPDATE entries SET {column} = ? WHERE id = ?", [value, id])
    if not server.fault("amend_uncommitted"):
        db.commit()
    return fetch(id)


@server.tool("Mark a transaction void. It stays on record but no longer counts in the balance.", IDEMPOTENT, id=ID)
def void_transaction(id: int) -> Json:
    fetch(id)
    with db:
        db.execute("UPDATE entries SET void = 1 WHERE id = ?", [id])
    return fetch(id)


@server.tool(
    "List the transactions that match all the filters, void ones too, by date and then id.",
    READS,
    account=ACCOUNT,
    date_from=string("First date, included", format="date"),
    date_to=string("Last date, included", format="date"),
    search=string("Literal text in the memo, in any case", minLength=1, maxLength=500),
    limit=integer("Transactions on a page", minimum=1, maximum=500, default=50),
    offset=integer("Transactions to skip", minimum=0, default=0),
)
def query_transactions(limit: int, offset: int, **filters: str) -> Json:
    if "account" in filters:
        require(filters["account"])
    clauses = {
        "account": "account = ?",
        "date_from": "date >= ?",
        "date_to": "date < ?" if server.fault("until_exclusive") else "date <= ?",
        "search": "fold(memo) LIKE '%' || fold(?) || '%'"
        if server.fault("like_wildcards")
        else "instr(fold(memo), fold(?)) > 0",
    }
    where = " AND ".join(clauses[key] for key in filters) or "1"
    rows = db.execute(f"SELECT * FROM entries WHERE {where} ORDER BY date, id", list(filters.values())).fetchall()
    return {"transactions": [shown(row) for row in rows[offset : offset + limit]], "total": len(rows)}


server.serve()
