"""A small CRM: customers and their interactions in SQLite, numeric ids, numbered pages and JSON replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "update_resets_opt_in": (["customer_update"], "An update that omits newsletter switches it off."),
    "phone_as_number": (["customer_create", "customer_update"], "A phone of digits loses its leading zeros or plus."),
    "like_wildcards": (["customer_search"], "% and _ in the query are wildcards, so other customers match."),
    "total_ignores_stage": (["customer_list"], "total counts all customers even when a stage is given."),
    "pages_overlap": (["customer_list"], "The offset is the page number less one, so pages repeat customers."),
    "history_inherited": (
        ["customer_delete", "customer_create", "interaction_history"],
        "A deleted customer's interactions stay, and belong to the next customer who gets the same id.",
    ),
    "update_duplicates_email": (["customer_update"], "An update accepts an email that another customer has."),
}
server = Server("tradewinds", FAULTS, "Customers and your interactions with them, in a local SQLite database.")
FOLDER = Path.home() / ".local" / "share" / "tradewinds"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "crm.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(f"""
    PRAGMA foreign_keys = {"OFF" if server.fault("history_inherited") else "ON"};
    CREATE TABLE IF NOT EXISTS customers (
        id INTEGER PRIMARY KEY {"" if server.fault("history_inherited") else "AUTOINCREMENT"},
        name TEXT, email TEXT, company TEXT, stage TEXT, newsletter INTEGER,
        phone {"NUMERIC" if server.fault("phone_as_number") else "TEXT"});
    CREATE TABLE IF NOT EXISTS interactions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, customer_id INTEGER REFERENCES customers ON DELETE CASCADE,
        channel TEXT, date TEXT, summary TEXT);
""")
ID = integer("The customer's id", minimum=1)
STAGE = string("Where the customer is in the pipeline", enum=["lead", "prospect", "active", "churned"])
FIELDS = {
    "name": string("Full name", minLength=1, maxLength=200),
    "email": string("Email address, or empty for none", maxLength=200),
    "company": string("Company name", maxLength=200),
    "phone": string("Phone number, as it is dialled", maxLength=60),
    "stage": STAGE,
    "newsletter": boolean("Whether they agreed to get the newsletter"),
}
BLANK = {"email": "", "company": "", "phone": "", "stage": "lead", "newsletter": False}


def customers(clause: str, *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM customers {clause}", values)
    return [dict(row) | {"newsletter": bool(row["newsletter"]), "phone": str(row["phone"])} for row in rows]


def load(customer_id: int) -> Json:
    if not (found := customers("WHERE id = ?", customer_id)):
        raise Refusal(f"Customer {customer_id} does not exist.")
    return found[0]


def check_email(email: str, owner: int = 0) -> None:
    if email and (others := customers("WHERE fold(email) = fold(?) AND id != ?", email, owner)):
        raise Refusal(f"Customer {others[0]['id']} already has that email.")


@server.tool("Create a customer, a lead by default. Fails if another customer has the email.", ADDS, **FIELDS)
def customer_create(name: str, **fields: Any) -> Json:
    row = BLANK | fields | {"name": name}
    check_email(row["email"])
    cursor = db.execute(
        "INSERT INTO customers VALUES (NULL, :name, :email, :company, :stage, :newsletter, :phone)",
        row,
    )
    return {"customer": load(cursor.lastrowid or 0)}


@server.tool("Get one customer.", READS, customer_id=ID)
def customer_get(customer_id: int) -> Json:
    return {"customer": load(customer_id)}


@server.tool(
    "Change the fields given and keep the rest. Fails if another customer has the email.",
    IDEMPOTENT,
    customer_id=ID,
    **FIELDS,
)
def customer_update(customer_id: int, **changes: Any) -> Json:
    row = load(customer_id) | changes
    if not server.fault("update_duplicates_email"):
        check_email(changes.get("email", ""), customer_id)
    if server.fault("update_resets_opt_in"):
        row["newsletter"] = bool(changes.get("newsletter"))
    db.execute(f"UPDATE customers SET {', '.join(f'{key} = :{key}' for key in FIELDS)} WHERE id = :id", row)
    return {"customer": load(customer_id)}


@server.tool("Delete a customer and all their interactions.", CHANGES, customer_id=ID)
def customer_delete(customer_id: int) -> Json:
    load(customer_id)
    db.execute("DELETE FROM customers WHERE id = ?", (customer_id,))
    return {"deleted": customer_id}


@server.tool(
    "List customers by id, a page at a time. total is the number that match, over all pages.",
    READS,
    stage=STAGE,
    page=integer("Page number, from 1", minimum=1, maximum=1_000_000, default=1),
    per_page=integer("Customers on a page", minimum=1, maximum=100, default=20),
)
def customer_list(page: int, per_page: int, stage: str = "") -> Json:
    offset = (page - 1) * (1 if server.fault("pages_overlap") else per_page)
    found = customers("WHERE ? IN ('', stage) ORDER BY id LIMIT ? OFFSET ?", stage, per_page, offset)
    counted = "" if server.fault("total_ignores_stage") else stage
    total = db.execute("SELECT count(*) FROM customers WHERE ? IN ('', stage)", (counted,)).fetchone()[0]
    return {"customers": found, "page": page, "per_page": per_page, "total": total}


@server.tool(
    "Find customers whose name, email or company contains this exact text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=200),
)
def customer_search(query: str) -> Json:
    test = "fold({}) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold({}), ?)"
    where = " OR ".join(map(test.format, ["name", "email", "company"]))
    return {"customers": customers(f"WHERE {where} ORDER BY id", *[query.casefold()] * 3)}


@server.tool(
    "Record a call, email or meeting with a customer.",
    ADDS,
    customer_id=ID,
    channel=string("How you were in touch", enum=["call", "email", "meeting"]),
    date=string("The day it happened", format="date"),
    summary=string("What was said", minLength=1),
)
def interaction_log(customer_id: int, channel: str, date: str, summary: str) -> Json:
    load(customer_id)
    row = {"customer_id": customer_id, "channel": channel, "date": date, "summary": summary}
    cursor = db.execute("INSERT INTO interactions VALUES (NULL, :customer_id, :channel, :date, :summary)", row)
    return {"interaction": {"id": cursor.lastrowid} | row}


@server.tool("List a customer's interactions, latest date first.", READS, customer_id=ID)
def interaction_history(customer_id: int) -> Json:
    load(customer_id)
    rows = db.execute("SELECT * FROM interactions WHERE customer_id = ? ORDER BY date DESC, id DESC", (customer_id,))
    return {"interactions": [dict(row) for row in rows]}


server.serve()
