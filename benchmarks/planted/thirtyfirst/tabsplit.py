"""Shared costs among friends: SQLite, numbered expenses, amounts in decimals, JSON replies and offset paging."""

import sqlite3
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string, strings

FAULTS = {
    "edit_resets_category": (["edit_expense"], "An edit that gives no category sets it back to general."),
    "refused_expense_stays": (["add_expense"], "An expense refused for an unknown sharer is stored all the same."),
    "search_wildcards": (["list_expenses"], "% and _ in search act as wildcards."),
    "total_unfiltered": (["list_expenses"], "total counts all expenses, whatever the filters."),
    "odd_cents_vanish": (["add_expense", "get_expense", "get_balances"], "Uneven shares add up to too little."),
    "repayment_uncommitted": (["record_repayment"], "A repayment is lost on restart unless another write follows."),
    "cents_truncated": (["add_expense"], "Some amounts, such as 19.99, are stored one cent too low."),
}
server = Server("tabsplit", FAULTS, "Add the people first, then their expenses. Everything is saved in SQLite.")
(Path.home() / ".tabsplit").mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(Path.home() / ".tabsplit" / "tab.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS people (name TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS expenses (
        id INTEGER PRIMARY KEY AUTOINCREMENT, description TEXT, cents INTEGER, paid_by TEXT, date TEXT, category TEXT);
    CREATE TABLE IF NOT EXISTS sharers (expense INTEGER, name TEXT);
    CREATE TABLE IF NOT EXISTS repayments (id INTEGER PRIMARY KEY, payer TEXT, payee TEXT, cents INTEGER);
""")
ID = integer("The expense's id", minimum=1)
PERSON = string("The name of someone added with add_person", minLength=1, maxLength=80)
AMOUNT = number("Amount, with at most two decimals", minimum=0.01, maximum=1_000_000)
DESCRIPTION = string("What it was for", minLength=1, maxLength=300)
DATE = string("Day of the expense", format="date")
CATEGORY = string("Kind of expense", enum=["general", "food", "travel", "lodging", "fun"])


def cents_of(amount: float) -> int:
    cents = Decimal(str(amount)) * 100
    if cents != int(cents):
        raise Refusal("An amount has at most two decimals.")
    return int(cents)


def people() -> list[str]:
    return [row["name"] for row in db.execute("SELECT name FROM people ORDER BY rowid")]


def require(*names: str) -> None:
    if unknown := [name for name in names if name not in people()]:
        raise Refusal(f"Unknown person: {unknown[0]}")


def row_of(id: int) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM expenses WHERE id = ?", (id,)).fetchone()):
        raise Refusal(f"Expense {id} not found")
    return row


def shares_of(row: sqlite3.Row) -> dict[str, int]:
    names = [one["name"] for one in db.execute("SELECT name FROM sharers WHERE expense = ? ORDER BY rowid", (row[0],))]
    each, odd = divmod(row["cents"], len(names) or 1)
    if server.fault("odd_cents_vanish"):
        odd = 0
    return {name: each + (at < odd) for at, name in enumerate(names)}


def shown(row: sqlite3.Row) -> Json:
    shares = [{"name": name, "owes": cents / 100} for name, cents in shares_of(row).items()]
    fields = {key: row[key] for key in ("id", "description", "paid_by", "date", "category")}
    return fields | {"amount": row["cents"] / 100, "shares": shares}


@server.tool("Add a person. Fails if the name is taken.", ADDS, name=string("Their name", minLength=1, maxLength=80))
def add_person(name: str) -> Json:
    if name in people():
        raise Refusal(f"{name} is already in the group")
    with db:
        db.execute("INSERT INTO people VALUES (?)", (name,))
    return {"name": name}


@server.tool(
    "Record an expense, split evenly. Odd cents go to the first sharers, so that the shares add up to the amount.",
    ADDS,
    description=DESCRIPTION,
    amount=AMOUNT,
    paid_by=PERSON,
    date=DATE,
    category=CATEGORY | {"default": "general"},
    shared_by=strings("Who shares it, each named once; by default everyone now in the group", minItems=1),
)
def add_expense(
    description: str, amount: float, paid_by: str, date: str, category: str, shared_by: list[str] | None = None
) -> Json:
    sharers, cents = shared_by or people(), cents_of(amount)
    require(paid_by)
    if len(set(sharers)) < len(sharers):
        raise Refusal("shared_by names someone twice")
    if server.fault("cents_truncated"):
        cents = int(amount * 100)
    with db:
        values = (description, cents, paid_by, date, category)
        id = db.execute("INSERT INTO expenses VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid or 0
        if server.fault("refused_expense_stays"):
            db.commit()
        require(*sharers)
        db.executemany("INSERT INTO sharers VALUES (?, ?)", [(id, name) for name in sharers])
    return shown(row_of(id))


@server.tool("Get an expense, with each person's share.", READS, id=ID)
def get_expense(id: int) -> Json:
    return shown(row_of(id))


@server.tool(
    "Change the given fields of an expense and keep the others. The shares follow the amount.",
    IDEMPOTENT,
    id=ID,
    description=DESCRIPTION,
    amount=AMOUNT,
    paid_by=PERSON,
    date=DATE,
    category=CATEGORY,
)
def edit_expense(id: int, **changes: Any) -> Json:
    row_of(id)
    if "paid_by" in changes:
        require(changes["paid_by"])
    if "amount" in changes:
        changes["cents"] = cents_of(changes.pop("amount"))
    if server.fault("edit_resets_category"):
        changes.setdefault("category", "general")
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE expenses SET {column} = ? WHERE id = ?", (value, id))
    return shown(row_of(id))


@server.tool("Delete an expense and its shares.", CHANGES, id=ID)
def delete_expense(id: int) -> Json:
    row_of(id)
    with db:
        db.execute("DELETE FROM sharers WHERE expense = ?", (id,))
        db.execute("DELETE FROM expenses WHERE id = ?", (id,))
    return {"deleted": id}


@server.tool(
    "List the expenses that match all the filters, latest date first. total is how many match.",
    READS,
    paid_by=PERSON,
    category=CATEGORY,
    search=string("Plain text that the description contains, in any case", minLength=1, maxLength=300),
    limit=integer("Most expenses to return", minimum=1, maximum=100, default=20),
    offset=integer("Expenses to skip", minimum=0, default=0),
)
def list_expenses(limit: int, offset: int, search: str = "", **filters: str) -> Json:
    tests, values = [f"{column} = ?" for column in filters], [*filters.values()]
    if search:
        loose = server.fault("search_wildcards")
        tests.append("fold(description) LIKE '%' || ? || '%'" if loose else "instr(fold(description), ?) > 0")
        values.append(search.casefold())
    rows = db.execute(f"SELECT * FROM expenses WHERE {' AND '.join(tests) or 1} ORDER BY date DESC, id DESC", values)
    found = rows.fetchall()
    total = len(found)
    if server.fault("total_unfiltered"):
        total = db.execute("SELECT count(*) FROM expenses").fetchone()[0]
    return {"expenses": [shown(row) for row in found[offset : offset + limit]], "total": total}


@server.tool("Record that one person paid another back.", ADDS, payer=PERSON, payee=PERSON, amount=AMOUNT)
def record_repayment(payer: str, payee: str, amount: float) -> Json:
    require(payer, payee)
    if payer == payee:
        raise Refusal("payer and payee must differ")
    id = db.execute("INSERT INTO repayments VALUES (NULL, ?, ?, ?)", (payer, payee, cents_of(amount))).lastrowid
    if not server.fault("repayment_uncommitted"):
        db.commit()
    return {"repayment_id": id, "payer": payer, "payee": payee, "amount": amount}


@server.tool("List all the repayments, in the order recorded.", READS)
def list_repayments() -> Json:
    rows = db.execute("SELECT id AS repayment_id, payer, payee, cents / 100.0 AS amount FROM repayments ORDER BY id")
    return {"repayments": [dict(row) for row in rows]}


@server.tool("Show everyone's balance: positive if they are owed money. The balances add up to zero.", READS)
def get_balances() -> Json:
    net = dict.fromkeys(people(), 0)
    for row in db.execute("SELECT * FROM expenses").fetchall():
        net[row["paid_by"]] += row["cents"]
        for name, cents in shares_of(row).items():
            net[name] -= cents
    for row in db.execute("SELECT * FROM repayments"):
        net[row["payer"]] += row["cents"]
        net[row["payee"]] -= row["cents"]
    return {"balances": [{"name": name, "balance": cents / 100} for name, cents in net.items()]}


server.serve()
