"""A tailor's counter: tickets and their alterations in SQLite, with JSON replies and offset paging."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "amend_resets_rush": (["amend_ticket"], "Amending a ticket without giving rush turns rush off."),
    "unpick_every_ticket": (["unpick_job"], "The job with that line number is removed from every ticket."),
    "search_wildcards": (["browse_tickets"], "A % or _ in the search text acts as a wildcard."),
    "total_ignores_status": (["browse_tickets"], "total counts tickets of any status when status is given."),
    "hand_back_uncommitted": (["hand_back"], "A hand-back is lost on restart unless another write follows it."),
    "phone_stored_as_number": (
        ["take_in_garment", "amend_ticket", "look_up_ticket"],
        "A phone number of digits loses its leading zeros or plus sign.",
    ),
    "due_ignores_quantity": (["look_up_ticket", "pin_job"], "due_cents counts each job once, whatever its quantity."),
}
server = Server("mendery", FAULTS, "Tickets for an alterations shop, kept in a local database.")
FOLDER = Path.home() / ".local" / "share" / "mendery"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "shop.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(f"""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS tickets (
        ticket_no INTEGER PRIMARY KEY AUTOINCREMENT, customer TEXT, garment TEXT,
        phone {"NUMERIC" if server.fault("phone_stored_as_number") else "TEXT"},
        promised_for TEXT, rush INTEGER, status TEXT DEFAULT 'in_shop', last_line INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS jobs (
        ticket_no INTEGER REFERENCES tickets ON DELETE CASCADE, line INTEGER,
        work TEXT, price_cents INTEGER, quantity INTEGER, PRIMARY KEY (ticket_no, line));
""")
TICKET = integer("Ticket number", minimum=1)
FIELDS = {
    "customer": string("Customer's name", minLength=1, maxLength=120),
    "garment": string("What was brought in", minLength=1, maxLength=300),
    "phone": string("Phone number, kept as typed", maxLength=40),
    "promised_for": string("Day it should be ready, YYYY-MM-DD", format="date"),
    "rush": boolean("Whether it jumps the queue"),
}


def shown(row: sqlite3.Row) -> Json:
    plain = {field: row[field] for field in ("ticket_no", *FIELDS, "status")}
    return plain | {"rush": bool(row["rush"]), "phone": str(row["phone"])}


def ticket(ticket_no: int) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM tickets WHERE ticket_no = ?", [ticket_no]).fetchone()):
        raise Refusal(f"There is no ticket {ticket_no}.")
    return row


def in_shop(ticket_no: int) -> sqlite3.Row:
    if (row := ticket(ticket_no))["status"] != "in_shop":
        raise Refusal(f"Ticket {ticket_no} has already been collected.")
    return row


@server.tool("Write a new ticket for a garment.", ADDS, **FIELDS)
def take_in_garment(
    customer: str, garment: str, phone: str = "", promised_for: str | None = None, rush: bool = False
) -> Json:
    with db:
        made = db.execute(
            "INSERT INTO tickets (customer, garment, phone, promised_for, rush) VALUES (?, ?, ?, ?, ?)",
            [customer, garment, phone, promised_for, rush],
        )
    return {"ticket_no": made.lastrowid, "status": "in_shop"}


@server.tool("Show a ticket, its jobs and due_cents, the sum of price times quantity.", READS, ticket_no=TICKET)
def look_up_ticket(ticket_no: int) -> Json:
    query = "SELECT line, work, price_cents, quantity FROM jobs WHERE ticket_no = ? ORDER BY line"
    jobs = [dict(row) for row in db.execute(query, [ticket_no])]
    due = sum(job["price_cents"] * (1 if server.fault("due_ignores_quantity") else job["quantity"]) for job in jobs)
    return shown(ticket(ticket_no)) | {"jobs": jobs, "due_cents": due}


@server.tool("Correct a ticket. Fields left out keep their values.", IDEMPOTENT, ticket_no=TICKET, **FIELDS)
def amend_ticket(ticket_no: int, **changes: Any) -> Json:
    ticket(ticket_no)
    if server.fault("amend_resets_rush"):
        changes["rush"] = bool(changes.get("rush"))
    with db:
        for field, value in changes.items():
            db.execute(f"UPDATE tickets SET {field} = ? WHERE ticket_no = ?", [value, ticket_no])
    return look_up_ticket(ticket_no)


@server.tool(
    "List tickets by number. total is how many match all the filters.",
    READS,
    search=string("Literal text in the customer or garment, in any case", minLength=1, maxLength=300),
    status=string("Only this status", enum=["in_shop", "collected"]),
    limit=integer("Most tickets to return", minimum=1, maximum=100, default=20),
    offset=integer("Tickets to skip", minimum=0, default=0),
)
def browse_tickets(limit: int, offset: int, search: str = "", status: str | None = None) -> Json:
    test = "fold({}) LIKE '%' || :text || '%'" if server.fault("search_wildcards") else "instr(fold({}), :text)"
    matching = f"FROM tickets WHERE ({test.format('customer')} OR {test.format('garment')})"
    narrowed = matching + (" AND status = :status" if status else "")
    values = {"text": search.casefold(), "status": status, "limit": limit, "offset": offset}
    counted = matching if server.fault("total_ignores_status") else narrowed
    total = db.execute(f"SELECT count(*) {counted}", values).fetchone()[0]
    rows = db.execute(f"SELECT * {narrowed} ORDER BY ticket_no LIMIT :limit OFFSET :offset", values)
    return {"tickets": [shown(row) for row in rows], "total": total}


@server.tool(
    "Add an alteration to a ticket that is still in the shop.",
    ADDS,
    ticket_no=TICKET,
    work=string("What to do, such as 'shorten sleeve'", minLength=1, maxLength=300),
    price_cents=integer("Price for one", minimum=0, maximum=10_000_000),
    quantity=integer("How many", minimum=1, maximum=100, default=1),
)
def pin_job(ticket_no: int, work: str, price_cents: int, quantity: int) -> Json:
    line = in_shop(ticket_no)["last_line"] + 1
    with db:
        db.execute("UPDATE tickets SET last_line = ? WHERE ticket_no = ?", [line, ticket_no])
        db.execute("INSERT INTO jobs VALUES (?, ?, ?, ?, ?)", [ticket_no, line, work, price_cents, quantity])
    return look_up_ticket(ticket_no)


@server.tool(
    "Remove one alteration from a ticket that is still in the shop.",
    CHANGES,
    ticket_no=TICKET,
    line=integer("The job's line number on that ticket", minimum=1),
)
def unpick_job(ticket_no: int, line: int) -> Json:
    in_shop(ticket_no)
    if not db.execute("SELECT 1 FROM jobs WHERE ticket_no = ? AND line = ?", [ticket_no, line]).fetchone():
        raise Refusal(f"Ticket {ticket_no} has no line {line}.")
    with db:
        if server.fault("unpick_every_ticket"):
            db.execute("DELETE FROM jobs WHERE line = ?", [line])
        else:
            db.execute("DELETE FROM jobs WHERE ticket_no = ? AND line = ?", [ticket_no, line])
    return look_up_ticket(ticket_no)


@server.tool("Mark a garment as collected by its owner.", CHANGES, ticket_no=TICKET)
def hand_back(ticket_no: int) -> Json:
    in_shop(ticket_no)
    db.execute("UPDATE tickets SET status = 'collected' WHERE ticket_no = ?", [ticket_no])
    if not server.fault("hand_back_uncommitted"):
        db.commit()
    return look_up_ticket(ticket_no)


@server.tool("Delete a ticket and its jobs for good.", CHANGES, ticket_no=TICKET)
def void_ticket(ticket_no: int) -> Json:
    ticket(ticket_no)
    with db:
        db.execute("DELETE FROM tickets WHERE ticket_no = ?", [ticket_no])
    return {"voided": ticket_no}


server.serve()
