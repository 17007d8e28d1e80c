"""Support tickets and their replies in SQLite in the working folder: keys like HD-7, structured content, hints."""

import sqlite3
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "total_ignores_filter": (["list_tickets"], "The total counts every ticket, whatever the filters."),
    "priority_as_text": (["list_tickets"], "Sorting by priority is alphabetical, so low comes before normal."),
    "like_wildcards": (["list_tickets"], "A % or _ in the search text acts as a wildcard."),
    "cannot_unassign": (["update_ticket"], "An empty assignee is skipped, so a ticket can't be unassigned."),
    "reply_uncommitted": (["post_reply"], "A reply is not committed, and is lost on restart unless a write follows."),
    "orphans_inherited": (["delete_ticket", "open_ticket"], "A new ticket can get a deleted ticket's key and replies."),
    "resolve_repeats_note": (["resolve_ticket"], "Resolving twice, though idempotent, logs the resolution twice."),
}
server = Server("helpdesk", FAULTS, "Support tickets, stored in helpdesk.db.", structured=True)
db = sqlite3.connect("helpdesk.db")
db.row_factory = sqlite3.Row
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS tickets (
        n INTEGER PRIMARY KEY {"" if server.fault("orphans_inherited") else "AUTOINCREMENT"},
        subject TEXT, details TEXT DEFAULT '', assignee TEXT DEFAULT '', priority TEXT DEFAULT 'normal',
        status TEXT DEFAULT 'open', opened_at TEXT);
    CREATE TABLE IF NOT EXISTS replies (ticket INTEGER, body TEXT, internal INTEGER);
""")
PRIORITIES = ["high", "normal", "low"]
KEY = string("The ticket's key, such as HD-7")
FIELDS = {
    "subject": string("A one-line summary", minLength=1),
    "details": string("The full request"),
    "assignee": string("Who handles it, or an empty string for nobody"),
    "priority": string("How urgent it is", enum=PRIORITIES),
}


def number_of(key: str) -> int:
    if row := db.execute("SELECT n FROM tickets WHERE 'HD-' || n = ?", [key]).fetchone():
        return int(row["n"])
    raise Refusal(f"Ticket {key} was not found.")


def shown(row: sqlite3.Row) -> Json:
    ticket = dict(row)
    return {"key": f"HD-{ticket.pop('n')}", **ticket}


def assign(n: int, fields: Json) -> None:
    with db:
        for column, value in fields.items():
            db.execute(f"UPDATE tickets SET {column} = ? WHERE n = ?", [value, n])


@server.tool("Get a ticket with its replies, oldest first.", READS, key=KEY)
def get_ticket(key: str) -> Json:
    n = number_of(key)
    rows = db.execute("SELECT body, internal FROM replies WHERE ticket = ? ORDER BY rowid", [n])
    replies = [{"body": body, "internal": bool(internal)} for body, internal in rows]
    return shown(db.execute("SELECT * FROM tickets WHERE n = ?", [n]).fetchone()) | {"replies": replies}


@server.tool("Open a new ticket.", ADDS, **FIELDS)
def open_ticket(subject: str, **fields: Any) -> Json:
    n = db.execute("INSERT INTO tickets (subject, opened_at) VALUES (?, ?) RETURNING n", [subject, now()]).fetchone()[0]
    assign(n, fields)
    return get_ticket(f"HD-{n}")


@server.tool("Change the given fields of a ticket.", IDEMPOTENT, key=KEY, **FIELDS)
def update_ticket(key: str, **fields: Any) -> Json:
    if server.fault("cannot_unassign") and not fields.get("assignee"):
        fields.pop("assignee", None)
    assign(number_of(key), fields)
    return {"key": key, "updated": True}


@server.tool(
    "List tickets a page at a time. The total is the number of tickets that match.",
    READS,
    status=string("Only tickets with this status", enum=["open", "resolved"]),
    search=string("Literal text that the subject contains", default=""),
    sort=string("Oldest first, or highest priority first", enum=["opened", "priority"], default="opened"),
    page=integer("The page, from 1", minimum=1, default=1),
    per_page=integer("Tickets on a page", minimum=1, maximum=100, default=20),
)
def list_tickets(search: str, sort: str, page: int, per_page: int, status: str | None = None) -> Json:
    match = "subject LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(lower(subject), lower(?))"
    query = f"SELECT * FROM tickets WHERE {match} AND status = coalesce(?, status) ORDER BY n"
    found = [shown(row) for row in db.execute(query, [search, status])]
    if sort == "priority":
        order = sorted(PRIORITIES) if server.fault("priority_as_text") else PRIORITIES
        found.sort(key=lambda ticket: order.index(ticket["priority"]))
    everything = db.execute("SELECT count(*) FROM tickets").fetchone()[0]
    total = everything if server.fault("total_ignores_filter") else len(found)
    return {"tickets": found[(page - 1) * per_page : page * per_page], "page": page, "total": total}


@server.tool(
    "Add a reply to a ticket.",
    ADDS,
    key=KEY,
    body=string("The reply's text", minLength=1),
    internal=boolean("Mark it as a note for staff", default=False),
)
def post_reply(key: str, body: str, internal: bool) -> Json:
    db.execute("INSERT INTO replies VALUES (?, ?, ?)", [number_of(key), body, internal])
    if not server.fault("reply_uncommitted"):
        db.commit()
    return {"key": key, "posted": True}


@server.tool(
    "Resolve a ticket and log the resolution as an internal reply. Does nothing to a ticket that is already resolved.",
    IDEMPOTENT,
    key=KEY,
    resolution=string("How it was solved", minLength=1),
)
def resolve_ticket(key: str, resolution: str) -> Json:
    if get_ticket(key)["status"] == "open" or server.fault("resolve_repeats_note"):
        post_reply(key, resolution, True)
        assign(number_of(key), {"status": "resolved"})
    return {"key": key, "status": "resolved"}


@server.tool("Delete a ticket and its replies.", CHANGES, key=KEY)
def delete_ticket(key: str) -> Json:
    n = number_of(key)
    with db:
        db.execute("DELETE FROM tickets WHERE n = ?", [n])
        if not server.fault("orphans_inherited"):
            db.execute("DELETE FROM replies WHERE ticket = ?", [n])
    return {"key": key, "deleted": True}


server.serve()
