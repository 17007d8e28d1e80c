"""A backlog of tickets with blockers and comments, for agents that plan their own work."""

import json
import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, string

FAULTS = {
    "page_overlap": (["list_tickets"], "Each page but the last also holds the first ticket of the next page."),
    "points_sort_as_text": (["list_tickets"], "Sorting by points compares text, so 13 comes before 2."),
    "edit_half_applied": (["edit_ticket"], "An edit refused because of open blockers still saves its other fields."),
    "blocker_twice": (["add_blocker"], "Adding the same blocker again lists it twice, though marked idempotent."),
    "delete_leaves_links": (["delete_ticket"], "A deleted ticket stays in other tickets' blocked_by."),
    "comment_replaces": (["comment_on_ticket"], "A new comment replaces the same author's earlier comments."),
    "summary_counts_done": (["backlog_summary"], "points_remaining includes the points of tickets that are done."),
}
server = Server("backlog-mcp", FAULTS)

STATES = ["todo", "doing", "review", "done"]
FOLDER = Path.home() / ".local" / "share" / "backlog-mcp"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "backlog.sqlite", isolation_level=None)
db.execute("CREATE TABLE IF NOT EXISTS tickets (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL)")

TICKET = integer("Ticket number", minimum=1)
FIELDS = {
    "title": string("Short summary", minLength=1, maxLength=200),
    "details": string("Longer description"),
    "assignee": string("Who works on it"),
    "points": integer("Story points", minimum=0, maximum=100),
}


def ok(data: object, **meta: object) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def everything() -> list[Json]:
    return [{"id": id} | json.loads(body) for id, body in db.execute("SELECT id, body FROM tickets ORDER BY id")]


def load(ticket_id: int) -> Json:
    row = db.execute("SELECT body FROM tickets WHERE id = ?", (ticket_id,)).fetchone()
    if not row:
        raise Refusal(f"Ticket #{ticket_id} does not exist")
    return {"id": ticket_id} | json.loads(row[0])


def save(ticket: Json) -> Json:
    db.execute("UPDATE tickets SET body = ? WHERE id = ?", (json.dumps(ticket), ticket["id"]))
    return ticket


def upstream(ticket_id: int) -> set[int]:
    links = {ticket["id"]: ticket["blocked_by"] for ticket in everything()}
    seen, waiting = set(), [ticket_id]
    while waiting:
        if (current := waiting.pop()) not in seen:
            seen.add(current)
            waiting += links.get(current, [])
    return seen


@server.tool("Open a new ticket in the todo state.", ADDS, **FIELDS)
def open_ticket(title: str, details: str = "", assignee: str = "", points: int = 1) -> Json:
    ticket = {"title": title, "details": details, "assignee": assignee, "points": points, "state": "todo"}
    ticket |= {"blocked_by": [], "comments": [], "opened_at": now()}
    return ok(load(db.execute("INSERT INTO tickets (body) VALUES (?)", (json.dumps(ticket),)).lastrowid))


@server.tool("Get a ticket with its blockers and comments.", READS, ticket_id=TICKET)
def get_ticket(ticket_id: int) -> Json:
    return ok(load(ticket_id))


@server.tool(
    "List tickets, optionally filtered.",
    READS,
    state=string("Filter by state", enum=STATES),
    assignee=string("Filter by assignee"),
    sort=string("Field to sort by, ascending", enum=["id", "points"], default="id"),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Tickets per page", minimum=1, maximum=100, default=25),
)
def list_tickets(sort: str, page: int, per_page: int, **filters: str) -> Json:
    tickets = [ticket for ticket in everything() if all(ticket[key] == value for key, value in filters.items())]
    as_text = sort == "points" and server.fault("points_sort_as_text")
    tickets.sort(key=lambda ticket: str(ticket[sort]) if as_text else ticket[sort])
    end = page * per_page + (1 if server.fault("page_overlap") else 0)
    rows = [{k: v for k, v in ticket.items() if k != "comments"} for ticket in tickets[(page - 1) * per_page : end]]
    return ok(rows, page=page, total=len(tickets), has_more=page * per_page < len(tickets))


@server.tool(
    "Change fields of a ticket. A ticket can't be moved to done while one of its blockers is unfinished.",
    IDEMPOTENT,
    ticket_id=TICKET,
    state=string("New state", enum=STATES),
    **FIELDS,
)
def edit_ticket(ticket_id: int, state: str | None = None, **changes: object) -> Json:
    ticket = load(ticket_id) | changes
    if server.fault("edit_half_applied"):
        save(ticket)
    if state == "done":
        if blockers := [t["id"] for t in everything() if t["id"] in ticket["blocked_by"] and t["state"] != "done"]:
            raise Refusal(f"Ticket #{ticket_id} is still blocked by {blockers}")
    return ok(save(ticket | {"state": state or ticket["state"]}))


@server.tool(
    "Record that a ticket waits for another. Cycles are rejected.",
    {**ADDS, "idempotentHint": True},
    ticket_id=TICKET,
    blocker_id=integer("The ticket that must be finished first", minimum=1),
)
def add_blocker(ticket_id: int, blocker_id: int) -> Json:
    ticket = load(ticket_id)
    load(blocker_id)
    if ticket_id in upstream(blocker_id):
        raise Refusal("That would create a dependency cycle")
    if blocker_id not in ticket["blocked_by"] or server.fault("blocker_twice"):
        ticket["blocked_by"].append(blocker_id)
    return ok(save(ticket))


@server.tool(
    "Add a comment to a ticket.",
    ADDS,
    ticket_id=TICKET,
    text=string("The comment", minLength=1),
    author=string("Who is writing", minLength=1, default="agent"),
)
def comment_on_ticket(ticket_id: int, text: str, author: str) -> Json:
    ticket = load(ticket_id)
    if server.fault("comment_replaces"):
        ticket["comments"] = [comment for comment in ticket["comments"] if comment["author"] != author]
    ticket["comments"].append({"author": author, "text": text, "at": now()})
    return ok(save(ticket)["comments"][-1])


@server.tool("Delete a ticket, and unblock the tickets that waited for it.", CHANGES, ticket_id=TICKET)
def delete_ticket(ticket_id: int) -> Json:
    load(ticket_id)
    db.execute("DELETE FROM tickets WHERE id = ?", (ticket_id,))
    if not server.fault("delete_leaves_links"):
        for ticket in everything():
            if ticket_id in ticket["blocked_by"]:
                save(ticket | {"blocked_by": [id for id in ticket["blocked_by"] if id != ticket_id]})
    return ok({"deleted": ticket_id})


@server.tool("Ticket counts by state, and the story points that are not done yet.", READS)
def backlog_summary() -> Json:
    tickets = everything()
    left = [ticket for ticket in tickets if ticket["state"] != "done" or server.fault("summary_counts_done")]
    counts = {state: sum(ticket["state"] == state for ticket in tickets) for state in STATES}
    return ok({"tickets": len(tickets), "by_state": counts, "points_remaining": sum(t["points"] for t in left)})


server.serve()
