"""A support desk with tickets and their conversations, kept in SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "edit_resets_priority": (["edit_ticket"], "An edit that leaves out the priority sets it back to normal."),
    "count_ignores_filter": (["browse_tickets"], "The total counts every ticket, whatever the filters."),
    "search_unescaped": (["search_tickets"], "% and _ in a query act as wildcards and match unrelated tickets."),
    "public_false_ignored": (["reply_to_ticket"], "A reply with public set to false is stored as public."),
    "solve_repeats_note": (["solve_ticket"], "Solving a solved ticket adds the closing note once more."),
    "merge_drops_target": (["merge_tickets"], "A merge deletes the messages that the target ticket already had."),
    "priority_alphabetical": (["browse_tickets"], "Sorting by priority is alphabetical, so low comes before high."),
}
server = Server("helpdesk", FAULTS, "Customer support tickets. Data is stored in ~/.helpdesk/desk.db.")

PRIORITIES = ["urgent", "high", "normal", "low"]
TICKET = integer("Ticket number", minimum=1)
HOME = Path.home() / ".helpdesk"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "desk.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS tickets (
        id INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT, description TEXT, requester TEXT,
        priority TEXT, assignee TEXT, status TEXT DEFAULT 'open', created_at TEXT);
    CREATE TABLE IF NOT EXISTS messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, ticket_id INTEGER, body TEXT, public INTEGER, created_at TEXT);
""")


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def load(ticket_id: int) -> Json:
    found = rows("SELECT * FROM tickets WHERE id = ?", ticket_id)
    if not found:
        raise Refusal(f"Ticket #{ticket_id} not found.")
    messages = rows("SELECT id, body, public, created_at FROM messages WHERE ticket_id = ? ORDER BY id", ticket_id)
    return found[0] | {"messages": [message | {"public": bool(message["public"])} for message in messages]}


def post(ticket_id: int, body: str, public: bool) -> None:
    db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)", (ticket_id, body, public, now()))


@server.tool(
    "Open a new support ticket.",
    ADDS,
    subject=string("One-line summary", minLength=1),
    requester=string("Customer's name or email", minLength=1),
    description=string("What the customer reported", default=""),
    priority=string("Priority", enum=PRIORITIES, default="normal"),
    assignee=string("Agent in charge", default=""),
)
def open_ticket(subject: str, requester: str, description: str, priority: str, assignee: str) -> Json:
    with db:
        cursor = db.execute(
            "INSERT INTO tickets VALUES (NULL, ?, ?, ?, ?, ?, 'open', ?)",
            (subject, description, requester, priority, assignee, now()),
        )
    return load(cursor.lastrowid)


@server.tool("Show a ticket with its whole conversation.", READS, ticket_id=TICKET)
def show_ticket(ticket_id: int) -> Json:
    return load(ticket_id)


@server.tool(
    "Edit a ticket. Only the fields you pass are changed.",
    IDEMPOTENT,
    ticket_id=TICKET,
    subject=string("New subject", minLength=1),
    description=string("New description"),
    priority=string("New priority", enum=PRIORITIES),
    assignee=string("New agent; empty to unassign"),
)
def edit_ticket(ticket_id: int, **changes: str) -> Json:
    load(ticket_id)
    if server.fault("edit_resets_priority"):
        changes.setdefault("priority", "normal")
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE tickets SET {column} = ? WHERE id = ?", (value, ticket_id))
    return load(ticket_id)


@server.tool(
    "Browse tickets a page at a time. total is the number of tickets that match the filters.",
    READS,
    status=string("Only this status", enum=["open", "solved"]),
    assignee=string("Only this agent's tickets"),
    sort=string("oldest first, or priority (most urgent first)", enum=["oldest", "priority"], default="oldest"),
    page=integer("Page, from 1", minimum=1, default=1),
    per_page=integer("Tickets per page", minimum=1, maximum=100, default=25),
)
def browse_tickets(sort: str, page: int, per_page: int, **filters: str) -> Json:
    where = " AND ".join(f"{column} = ?" for column in filters) or "1"
    found = rows(f"SELECT * FROM tickets WHERE {where} ORDER BY id", *filters.values())
    if sort == "priority" and server.fault("priority_alphabetical"):
        found.sort(key=lambda ticket: ticket["priority"], reverse=True)
    elif sort == "priority":
        found.sort(key=lambda ticket: PRIORITIES.index(ticket["priority"]))
    total = len(rows("SELECT id FROM tickets")) if server.fault("count_ignores_filter") else len(found)
    return {"tickets": found[(page - 1) * per_page : page * per_page], "page": page, "total": total}


@server.tool(
    "Find tickets whose subject or description contains the text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=1000),
)
def search_tickets(query: str) -> list[Json]:
    test = "instr(fold({}), ?)"
    if server.fault("search_unescaped"):
        test = "fold({}) LIKE '%' || ? || '%'"
    where = f"{test.format('subject')} OR {test.format('description')}"
    return rows(f"SELECT * FROM tickets WHERE {where} ORDER BY id", query.casefold(), query.casefold())


@server.tool(
    "Add a reply or an internal note to a ticket's conversation.",
    ADDS,
    ticket_id=TICKET,
    body=string("Message text", minLength=1),
    public=boolean("False for an internal note that the customer can't see", default=True),
)
def reply_to_ticket(ticket_id: int, body: str, public: bool) -> Json:
    load(ticket_id)
    with db:
        post(ticket_id, body, public or server.fault("public_false_ignored"))
    return load(ticket_id)


@server.tool(
    "Mark a ticket as solved and add a closing note. A ticket that is already solved is left as it is.",
    IDEMPOTENT,
    ticket_id=TICKET,
    note=string("Closing note", minLength=1, default="Marked as solved."),
)
def solve_ticket(ticket_id: int, note: str) -> Json:
    if load(ticket_id)["status"] != "solved" or server.fault("solve_repeats_note"):
        with db:
            db.execute("UPDATE tickets SET status = 'solved' WHERE id = ?", (ticket_id,))
            post(ticket_id, note, True)
    return load(ticket_id)


@server.tool(
    "Merge a duplicate into another ticket: its messages join the target's, and the duplicate is deleted.",
    CHANGES,
    duplicate_id=integer("Ticket that goes away", minimum=1),
    target_id=integer("Ticket that stays", minimum=1),
)
def merge_tickets(duplicate_id: int, target_id: int) -> Json:
    if load(duplicate_id)["id"] == load(target_id)["id"]:
        raise Refusal("A ticket can't be merged into itself.")
    with db:
        if server.fault("merge_drops_target"):
            db.execute("DELETE FROM messages WHERE ticket_id = ?", (target_id,))
        db.execute("UPDATE messages SET ticket_id = ? WHERE ticket_id = ?", (target_id, duplicate_id))
        db.execute("DELETE FROM tickets WHERE id = ?", (duplicate_id,))
    return load(target_id)


@server.tool("Permanently delete a ticket and its conversation.", CHANGES, ticket_id=TICKET)
def delete_ticket(ticket_id: int) -> Json:
    load(ticket_id)
    with db:
        db.execute("DELETE FROM messages WHERE ticket_id = ?", (ticket_id,))
        db.execute("DELETE FROM tickets WHERE id = ?", (ticket_id,))
    return {"deleted": ticket_id}


server.serve()
