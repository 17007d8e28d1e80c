"""Bookkeeping for a small shop: accounts and entries in SQLite, with amounts in whole cents."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "edit_unclears": (["edit_entry"], "An edit that omits cleared sets it to false."),
    "balance_counts_voided": (["get_balance"], "Voided entries are still part of the balance."),
    "last_day_left_out": (["list_entries"], "Entries dated exactly date_to are left out."),
    "half_a_transfer": (["transfer"], "A transfer refused for an unknown target has already debited the source."),
    "void_uncommitted": (["void_entry"], "A void is not committed, so a restart before the next write undoes it."),
    "amounts_sorted_as_text": (["list_entries"], "Sorting by amount compares text, so 100 comes before 20."),
    "memo_quotes_doubled": (["add_entry"], "Apostrophes in the memo are escaped needlessly and come back doubled."),
}
server = Server("tallowbook", FAULTS, "Open an account first. Amounts are in cents; spending is negative.", True)
FOLDER = Path.home() / ".tallowbook"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "books.db")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS accounts (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY AUTOINCREMENT, account TEXT, date TEXT,
    amount_cents INTEGER, memo TEXT, cleared INTEGER, voided INTEGER DEFAULT 0);
""")
ACCOUNT = string("Name of the account", minLength=1, maxLength=80)
ENTRY_ID = integer("Id of the entry", minimum=1)
FIELDS = {
    "date": string("Day of the entry", format="date"),
    "amount_cents": integer("Signed amount in cents", minimum=-(10**10), maximum=10**10),
    "memo": string("What it was for", maxLength=500),
    "cleared": boolean("Whether the bank has confirmed it"),
}


def require(account: str) -> None:
    if not db.execute("SELECT 1 FROM accounts WHERE name = ?", [account]).fetchone():
        raise Refusal(f"No account named '{account}'")


def shown(row: sqlite3.Row) -> Json:
    return {key: value for key, value in dict(row).items() if key != "voided"} | {"cleared": bool(row["cleared"])}


def book(*values: Any) -> Json:
    sql = "INSERT INTO entries (account, date, amount_cents, memo, cleared) VALUES (?, ?, ?, ?, ?)"
    with db:
        return get_entry(db.execute(sql, values).lastrowid or 0)


@server.tool("Open an account with a balance of zero. Fails if the name is taken.", ADDS, name=ACCOUNT)
def open_account(name: str) -> Json:
    with db:
        added = db.execute("INSERT OR IGNORE INTO accounts VALUES (?)", [name]).rowcount
    if not added:
        raise Refusal(f"Account '{name}' already exists")
    return {"name": name}


@server.tool("List the accounts, oldest first.", READS)
def list_accounts() -> Json:
    return {"accounts": [dict(row) for row in db.execute("SELECT name FROM accounts ORDER BY rowid")]}


@server.tool("Record income or spending in an open account.", ADDS, account=ACCOUNT, **FIELDS)
def add_entry(account: str, date: str, amount_cents: int, memo: str = "", cleared: bool = False) -> Json:
    require(account)
    if server.fault("memo_quotes_doubled"):
        memo = memo.replace("'", "''")
    return book(account, date, amount_cents, memo, cleared)


@server.tool("Get one entry.", READS, entry_id=ENTRY_ID)
def get_entry(entry_id: int) -> Json:
    row = db.execute("SELECT * FROM entries WHERE id = ? AND NOT voided", [entry_id]).fetchone()
    if not row:
        raise Refusal(f"Entry {entry_id} not found")
    return shown(row)


@server.tool("Correct an entry. Only the fields given change.", IDEMPOTENT, entry_id=ENTRY_ID, **FIELDS)
def edit_entry(entry_id: int, **changes: Any) -> Json:
    get_entry(entry_id)
    if server.fault("edit_unclears"):
        changes.setdefault("cleared", False)
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE entries SET {column} = ? WHERE id = ?", [value, entry_id])
    return get_entry(entry_id)


@server.tool("Void an entry for good: it leaves all listings and balances.", CHANGES, entry_id=ENTRY_ID)
def void_entry(entry_id: int) -> Json:
    get_entry(entry_id)
    db.execute("UPDATE entries SET voided = 1 WHERE id = ?", [entry_id])
    if not server.fault("void_uncommitted"):
        db.commit()
    return {"voided": entry_id}


@server.tool(
    "Move money between two different accounts, as two entries. Both are recorded or neither is.",
    ADDS,
    from_account=ACCOUNT,
    to_account=ACCOUNT,
    date=FIELDS["date"],
    amount_cents=integer("Cents to move", minimum=1, maximum=10**10),
)
def transfer(from_account: str, to_account: str, date: str, amount_cents: int) -> Json:
    if from_account == to_account:
        raise Refusal("The two accounts must differ")
    require(from_account)
    if not server.fault("half_a_transfer"):
        require(to_account)
    debit = book(from_account, date, -amount_cents, f"Transfer to {to_account}", False)
    require(to_account)
    return {"entries": [debit, book(to_account, date, amount_cents, f"Transfer from {from_account}", False)]}


@server.tool(
    "List an account's entries in ascending order.",
    READS,
    account=ACCOUNT,
    date_from=string("First day to include", format="date"),
    date_to=string("Last day to include", format="date"),
    sort_by=string("Field to sort by", enum=["date", "amount_cents"], default="date"),
)
def list_entries(account: str, sort_by: str, date_from: str = "", date_to: str = "9999-12-31") -> Json:
    require(account)
    before = "<" if server.fault("last_day_left_out") else "<="
    order = f"CAST({sort_by} AS TEXT)" if server.fault("amounts_sorted_as_text") else sort_by
    sql = f"SELECT * FROM entries WHERE account = ? AND NOT voided AND date >= ? AND date {before} ?"
    rows = db.execute(f"{sql} ORDER BY {order}, id", [account, date_from, date_to])
    return {"entries": [shown(row) for row in rows]}


@server.tool("Get an account's balance: the sum of its entries, cleared or not.", READS, account=ACCOUNT)
def get_balance(account: str) -> Json:
    require(account)
    live = "" if server.fault("balance_counts_voided") else "AND NOT voided"
    row = db.execute(f"SELECT SUM(amount_cents) FROM entries WHERE account = ? {live}", [account]).fetchone()
    return {"account": account, "balance_cents": row[0] or 0}


server.serve()
