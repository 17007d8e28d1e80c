"""Mailboxes and file reservations for coding agents that share a repository."""

import sqlite3
from pathlib import Path

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "partial_send": (["send_message"], "A send that fails on an unknown recipient still reaches those named before."),
    "ack_for_everyone": (["acknowledge"], "One recipient's acknowledgement marks the message read for all of them."),
    "inbox_marks_read": (["fetch_inbox"], "The read-only fetch marks the messages that it returns as read."),
    "cursor_repeats": (["fetch_inbox"], "Each later page starts with the last message of the page before."),
    "search_wildcards": (["search_messages"], "% and _ in a query act as wildcards, so other messages match."),
    "release_ignores_holder": (["release_path"], "An agent can release a path that another agent holds."),
    "reservations_temporary": (["reserve_path"], "Reservations go to a temporary table and are gone after a restart."),
}
server = Server("agent-postbox", FAULTS, "Register first, then send mail and reserve files. All state is persistent.")
FOLDER = Path.home() / ".agent-postbox"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "mail.db")
db.row_factory = sqlite3.Row
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS agents (name TEXT PRIMARY KEY, role TEXT);
    CREATE TABLE IF NOT EXISTS messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, sender TEXT, subject TEXT, body TEXT, importance TEXT, sent_at TEXT);
    CREATE TABLE IF NOT EXISTS deliveries (
        message INTEGER, agent TEXT, read INTEGER DEFAULT 0, PRIMARY KEY (message, agent));
    CREATE {"TEMP" if server.fault("reservations_temporary") else ""} TABLE IF NOT EXISTS reservations (
        path TEXT PRIMARY KEY, agent TEXT, reason TEXT);
""")
AGENT = string("A registered agent's name", minLength=1)
PATH = string("File path in the repository", minLength=1)


def rows(sql: str, *values: object) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def require(agent: str) -> None:
    if not rows("SELECT 1 FROM agents WHERE name = ?", agent):
        raise Refusal(f"No agent is registered as {agent}.")


@server.tool(
    "Register an agent. Fails if the name is in use.",
    ADDS,
    name=string("Unique name", minLength=1, maxLength=80),
    role=string("What it works on", default=""),
)
def register_agent(name: str, role: str) -> Json:
    if rows("SELECT 1 FROM agents WHERE name = ?", name):
        raise Refusal(f"The name {name} is in use.")
    with db:
        db.execute("INSERT INTO agents VALUES (?, ?)", (name, role))
    return {"name": name, "role": role}


@server.tool("List the registered agents and the paths that each has reserved.", READS)
def roster() -> Json:
    agents = rows("SELECT * FROM agents ORDER BY name")
    for agent in agents:
        agent["reservations"] = rows("SELECT path, reason FROM reservations WHERE agent = ? ORDER BY 1", agent["name"])
    return {"agents": agents}


@server.tool(
    "Send a message to one or more registered agents.",
    ADDS,
    sender=AGENT,
    to=strings("Recipients' names", minItems=1),
    subject=string("Subject", minLength=1),
    body=string("Markdown body"),
    importance=string("Importance", enum=["low", "normal", "urgent"], default="normal"),
)
def send_message(sender: str, to: list[str], subject: str, body: str, importance: str) -> Json:
    require(sender)
    recipients = list(dict.fromkeys(to))
    with db:
        values = (sender, subject, body, importance, now())
        id = db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
        for agent in recipients:
            require(agent)
            db.execute("INSERT INTO deliveries (message, agent) VALUES (?, ?)", (id, agent))
            if server.fault("partial_send"):
                db.commit()
    return {"message_id": id, "delivered_to": recipients}


@server.tool(
    "Fetch an agent's messages, oldest first. This does not mark them read.",
    READS,
    agent=AGENT,
    unread_only=boolean("Leave out acknowledged messages", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    cursor=integer("next_cursor of the page before", minimum=0, default=0),
)
def fetch_inbox(agent: str, unread_only: bool, limit: int, cursor: int) -> Json:
    require(agent)
    after = ">=" if server.fault("cursor_repeats") else ">"
    found = rows(
        f"SELECT m.*, d.read FROM messages m JOIN deliveries d ON d.message = m.id WHERE d.agent = ? "
        f"AND m.id {after} ? AND NOT (? AND d.read) ORDER BY m.id LIMIT ?",
        agent,
        cursor,
        unread_only,
        limit + 1,
    )
    page = [message | {"read": bool(message["read"])} for message in found[:limit]]
    if server.fault("inbox_marks_read"):
        with db:
            seen = [(message["id"], agent) for message in page]
            db.executemany("UPDATE deliveries SET read = 1 WHERE message = ? AND agent = ?", seen)
    return {"messages": page, "next_cursor": page[-1]["id"] if len(found) > limit else None}


@server.tool("Mark a message read in this agent's inbox.", IDEMPOTENT, agent=AGENT, message_id=integer("Message id"))
def acknowledge(agent: str, message_id: int) -> Json:
    if not rows("SELECT 1 FROM deliveries WHERE message = ? AND agent = ?", message_id, agent):
        raise Refusal(f"Message {message_id} is not in the inbox of {agent}.")
    with db:
        if server.fault("ack_for_everyone"):
            db.execute("UPDATE deliveries SET read = 1 WHERE message = ?", (message_id,))
        else:
            db.execute("UPDATE deliveries SET read = 1 WHERE message = ? AND agent = ?", (message_id, agent))
    return {"message_id": message_id, "agent": agent, "read": True}


@server.tool("Find all messages whose subject or body contains the text.", READS, query=string("Text", minLength=1))
def search_messages(query: str) -> Json:
    if not server.fault("search_wildcards"):
        query = query.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    else:
        query = query.replace("!", "!!")
    sql = "SELECT * FROM messages WHERE subject LIKE ? ESCAPE '!' OR body LIKE ? ESCAPE '!' ORDER BY id"
    found = rows(sql, f"%{query}%", f"%{query}%")
    return {"count": len(found), "messages": found}


@server.tool(
    "Reserve a file so that others know not to edit it. Fails if it is already reserved.",
    ADDS,
    agent=AGENT,
    path=PATH,
    reason=string("Why it is needed", default=""),
)
def reserve_path(agent: str, path: str, reason: str) -> Json:
    require(agent)
    if held := rows("SELECT agent FROM reservations WHERE path = ?", path):
        raise Refusal(f"{path} is reserved by {held[0]['agent']}.")
    with db:
        db.execute("INSERT INTO reservations VALUES (?, ?, ?)", (path, agent, reason))
    return {"path": path, "agent": agent, "reason": reason}


@server.tool("Release a reservation. Only the agent that holds it can.", IDEMPOTENT, agent=AGENT, path=PATH)
def release_path(agent: str, path: str) -> Json:
    require(agent)
    held = rows("SELECT agent FROM reservations WHERE path = ?", path)
    if held and held[0]["agent"] != agent and not server.fault("release_ignores_holder"):
        raise Refusal(f"{path} is reserved by {held[0]['agent']}, not by {agent}.")
    with db:
        db.execute("DELETE FROM reservations WHERE path = ?", (path,))
    return {"path": path, "released": bool(held)}


server.serve()
