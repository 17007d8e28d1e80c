"""Shared pots of money for a club or a flat: a ledger in SQLite, counted in cents."""

import sqlite3
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "shift_debits_first": (["shift_funds"], "A shift refused for an unknown destination still debits the source."),
    "cents_truncated": (["chip_in", "pay_out", "shift_funds"], "Amounts such as 19.99 are stored a cent short."),
    "until_exclusive": (["statement"], "Entries dated on the until day are left out."),
    "memo_in_sql": (["statement"], "memo_contains is pasted into the SQL, so an apostrophe breaks the search."),
    "void_twice": (["void_entry"], "An entry can be voided again, and the balance moves each time."),
    "cannot_empty_pot": (["pay_out", "shift_funds"], "Taking exactly the balance is refused as insufficient funds."),
    "payer_dropped": (["pay_out"], "The member given with a payment is not stored."),
}
server = Server("kittyfund", FAULTS, "A ledger of shared pots in one currency, kept in ~/.kittyfund/ledger.sqlite.")
FILE = Path.home() / ".kittyfund" / "ledger.sqlite"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS pots (pot_id INTEGER PRIMARY KEY, name TEXT UNIQUE);
    CREATE TABLE IF NOT EXISTS entries (entry_id INTEGER PRIMARY KEY, pot_id INTEGER, kind TEXT, cents INTEGER,
                                        date TEXT, member TEXT, memo TEXT, voids INTEGER);
""")
POT = integer("Id of a pot", minimum=1)
AMOUNT = number("Amount, with at most two decimals", minimum=0.01, maximum=1_000_000)
DATE = string("Day of the entry, YYYY-MM-DD", format="date")
MEMO = string("What it was for", default="")
MEMBER = string("Who paid or was paid", default="")


def cents_of(amount: float) -> int:
    exact = Decimal(str(amount)) * 100
    if exact != int(exact):
        raise Refusal("amount must have at most two decimals.")
    return int(amount * 100) if server.fault("cents_truncated") else int(exact)


def balance(pot_id: int) -> int:
    if not db.execute("SELECT 1 FROM pots WHERE pot_id = ?", [pot_id]).fetchone():
        raise Refusal(f"Pot {pot_id} does not exist.")
    return db.execute("SELECT coalesce(sum(cents), 0) FROM entries WHERE pot_id = ?", [pot_id]).fetchone()[0]


def shown(row: sqlite3.Row) -> Json:
    entry = dict(row)
    cents = entry.pop("cents")
    return entry | {"amount": abs(cents) / 100, "direction": "in" if cents > 0 else "out"}


def post(pot_id: int, kind: str, cents: int, date: str, member: str, memo: str, voids: int | None = None) -> Json:
    after = balance(pot_id) + cents
    if after < 0 or (after == 0 and kind != "void" and server.fault("cannot_empty_pot")):
        raise Refusal(f"Insufficient funds: pot {pot_id} holds {balance(pot_id) / 100:.2f}.")
    values = [pot_id, kind, cents, date, member, memo, voids]
    entry_id = db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
    return shown(db.execute("SELECT * FROM entries WHERE entry_id = ?", [entry_id]).fetchone())


@server.tool("Open an empty pot. Names are unique.", ADDS, name=string("Its name", minLength=1, maxLength=100))
def open_pot(name: str) -> Json:
    if db.execute("SELECT 1 FROM pots WHERE name = ?", [name]).fetchone():
        raise Refusal(f"A pot named {name} already exists.")
    with db:
        return {"pot_id": db.execute("INSERT INTO pots VALUES (NULL, ?)", [name]).lastrowid, "name": name, "balance": 0}


@server.tool("Show all pots and their balances.", READS)
def show_pots() -> Json:
    rows = db.execute("SELECT * FROM pots ORDER BY pot_id").fetchall()
    return {"pots": [dict(row) | {"balance": balance(row["pot_id"]) / 100} for row in rows]}


@server.tool("Record money put into a pot.", ADDS, pot_id=POT, amount=AMOUNT, date=DATE, member=MEMBER, memo=MEMO)
def chip_in(pot_id: int, amount: float, date: str, member: str, memo: str) -> Json:
    with db:
        return post(pot_id, "contribution", cents_of(amount), date, member, memo)


@server.tool(
    "Record money paid from a pot, up to and including its whole balance.",
    ADDS,
    pot_id=POT,
    amount=AMOUNT,
    date=DATE,
    member=MEMBER,
    memo=MEMO,
)
def pay_out(pot_id: int, amount: float, date: str, member: str, memo: str) -> Json:
    with db:
        return post(pot_id, "payment", -cents_of(amount), date, "" if server.fault("payer_dropped") else member, memo)


@server.tool(
    "Move money, up to the whole balance, from one pot to another. Both entries are made, or neither.",
    ADDS,
    from_pot_id=POT,
    to_pot_id=POT,
    amount=AMOUNT,
    date=DATE,
    memo=MEMO,
)
def shift_funds(from_pot_id: int, to_pot_id: int, amount: float, date: str, memo: str) -> Json:
    if from_pot_id == to_pot_id:
        raise Refusal("The two pots must differ.")
    with db:
        debit = post(from_pot_id, "shift", -cents_of(amount), date, "", memo)
        if server.fault("shift_debits_first"):
            db.commit()
        return {"entries": [debit, post(to_pot_id, "shift", cents_of(amount), date, "", memo)]}


@server.tool(
    "Cancel a contribution or payment by adding an opposite entry with the same date. "
    "Fails if it was voided before, or if the pot would be overdrawn.",
    ADDS,
    entry_id=integer("Id of the entry", minimum=1),
)
def void_entry(entry_id: int) -> Json:
    if not (row := db.execute("SELECT * FROM entries WHERE entry_id = ?", [entry_id]).fetchone()):
        raise Refusal(f"Entry {entry_id} does not exist.")
    if row["kind"] not in ("contribution", "payment"):
        raise Refusal("Only contributions and payments can be voided.")
    if db.execute("SELECT 1 FROM entries WHERE voids = ?", [entry_id]).fetchone() and not server.fault("void_twice"):
        raise Refusal(f"Entry {entry_id} is already voided.")
    with db:
        return post(row["pot_id"], "void", -row["cents"], row["date"], row["member"], row["memo"], entry_id)


@server.tool(
    "List a pot's entries by date, earliest first. current_balance is that of the whole pot, whatever the filters.",
    READS,
    pot_id=POT,
    since=string("First day, inclusive", format="date"),
    until=string("Last day, inclusive", format="date"),
    memo_contains=string("Only entries whose memo contains this text, case-sensitive", minLength=1),
)
def statement(pot_id: int, since: str = "", until: str = "", memo_contains: str = "") -> Json:
    if since and until and until < since:
        raise Refusal("until must not be before since.")
    where = "pot_id = ? AND date >= ?"
    values: list[Any] = [pot_id, since]
    if until:
        where += " AND date < ?" if server.fault("until_exclusive") else " AND date <= ?"
        values.append(until)
    if memo_contains and server.fault("memo_in_sql"):
        where += f" AND instr(memo, '{memo_contains}')"
    elif memo_contains:
        where += " AND instr(memo, ?)"
        values.append(memo_contains)
    rows = db.execute(f"SELECT * FROM entries WHERE {where} ORDER BY date, entry_id", values).fetchall()
    return {"entries": [shown(row) for row in rows], "current_balance": balance(pot_id) / 100}


server.serve()
