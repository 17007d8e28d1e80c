"""Mailboxes and advisory file reservations for coding agents that share a repository."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "peek_marks_read": (["peek_message"], "The read-only peek marks the message as read for all its recipients."),
    "ack_for_everyone": (["acknowledge"], "One recipient's acknowledgement marks the message read for the others."),
    "failed_send_delivers": (["send_message"], "A send that fails on an unknown agent reaches those named before."),
    "cursor_repeats": (["check_inbox"], "The message at the cursor is repeated on the next page."),
    "search_wildcards": (["search_mail"], "% and _ in a search act as wildcards and match other messages."),
    "reservation_stolen": (["reserve_file"], "Reserving a path that another agent holds takes it over."),
}
server = Server("agent-mailroom", FAULTS, "Register first, then message other agents. Mail persists between sessions.")
FOLDER = Path.home() / ".agent-mailroom"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "mail.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS agents (name TEXT PRIMARY KEY, role TEXT);
    CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, sender TEXT, subject TEXT, body TEXT, importance TEXT);
    CREATE TABLE IF NOT EXISTS deliveries (message INTEGER, agent TEXT, seen INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS reservations (path TEXT PRIMARY KEY, agent TEXT, reason TEXT);
""")
AGENT = string("Agent name", minLength=1, maxLength=64)
MESSAGE = integer("Message number", minimum=1)
PATH = string("Path relative to the repository root", minLength=1)


def require(agent: str) -> None:
    if not db.execute("SELECT 1 FROM agents WHERE name = ?", [agent]).fetchone():
        raise Refusal(f"No agent named {agent} is registered.")


def headline(row: sqlite3.Row) -> str:
    return f"- **#{row['id']}** {row['subject']} (from {row['sender']}, {row['importance']})"


@server.tool("Register an agent under a unique name.", ADDS, name=AGENT, role=string("What it works on", default=""))
def register_agent(name: str, role: str) -> str:
    with db:
        if not db.execute("INSERT OR IGNORE INTO agents VALUES (?, ?)", [name, role]).rowcount:
            raise Refusal(f"The name {name} is taken.")
    return f"Registered **{name}**."


@server.tool("Show the registered agents and the files that each has reserved.", READS)
def roster() -> str:
    lines = ["# Agents"]
    for agent in db.execute("SELECT * FROM agents ORDER BY name").fetchall():
        lines.append(f"- **{agent['name']}**: {agent['role']}")
        held = db.execute("SELECT * FROM reservations WHERE agent = ? ORDER BY path", [agent["name"]])
        lines += [f"  - holds `{row['path']}` {row['reason']}" for row in held]
    return "\n".join(lines)


@server.tool(
    "Send a message to one or more registered agents.",
    ADDS,
    sender=AGENT,
    to=strings("Names of the recipient agents", minItems=1),
    subject=string("Subject", minLength=1),
    body=string("Markdown body"),
    importance=string("Importance", enum=["low", "normal", "urgent"], default="normal"),
)
def send_message(sender: str, to: list[str], subject: str, body: str, importance: str) -> str:
    require(sender)
    with db:
        id = db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)", [sender, subject, body, importance]).lastrowid
        for agent in dict.fromkeys(to):
            require(agent)
            db.execute("INSERT INTO deliveries (message, agent) VALUES (?, ?)", [id, agent])
            if server.fault("failed_send_delivers"):
                db.commit()
    return f"Sent message **#{id}** to {', '.join(dict.fromkeys(to))}."


@server.tool(
    "List an agent's messages, newest first.",
    READS,
    agent=AGENT,
    unread_only=boolean("Leave out acknowledged messages", default=False),
    limit=integer("Most messages to show", minimum=1, maximum=100, default=20),
    before=integer("Only messages with a lower number than this, for paging", minimum=1),
)
def check_inbox(agent: str, unread_only: bool, limit: int, before: int = 2**62) -> str:
    require(agent)
    older = "<=" if server.fault("cursor_repeats") else "<"
    rows = db.execute(
        "SELECT messages.*, seen FROM messages JOIN deliveries ON message = id "
        f"WHERE agent = ? AND id {older} ? AND NOT (seen AND ?) ORDER BY id DESC LIMIT ?",
        [agent, before, unread_only, limit + 1],
    ).fetchall()
    lines = [f"{headline(row)} [{'read' if row['seen'] else 'unread'}]" for row in rows[:limit]]
    more = [f"\nMore: call again with before={rows[limit - 1]['id']}"] if len(rows) > limit else []
    return "\n".join([f"# Inbox of {agent}", *(lines or ["_No messages._"]), *more])


@server.tool("Show a whole message without marking it as read.", READS, message_id=MESSAGE)
def peek_message(message_id: int) -> str:
    if not (row := db.execute("SELECT * FROM messages WHERE id = ?", [message_id]).fetchone()):
        raise Refusal(f"Message #{message_id} does not exist.")
    to = ", ".join(each["agent"] for each in db.execute("SELECT agent FROM deliveries WHERE message = ?", [message_id]))
    if server.fault("peek_marks_read"):
        with db:
            db.execute("UPDATE deliveries SET seen = 1 WHERE message = ?", [message_id])
    head = f"**From:** {row['sender']}\n**To:** {to}\n**Importance:** {row['importance']}"
    return f"# #{message_id} {row['subject']}\n{head}\n\n{row['body']}"


@server.tool("Mark a message as read in one agent's inbox.", IDEMPOTENT, agent=AGENT, message_id=MESSAGE)
def acknowledge(agent: str, message_id: int) -> str:
    keys, where = {"agent": agent, "id": message_id}, "message = :id AND agent = :agent"
    if not db.execute(f"SELECT 1 FROM deliveries WHERE {where}", keys).fetchone():
        raise Refusal(f"Message #{message_id} is not in the inbox of {agent}.")
    if server.fault("ack_for_everyone"):
        where = "message = :id"
    with db:
        db.execute(f"UPDATE deliveries SET seen = 1 WHERE {where}", keys)
    return f"Message **#{message_id}** acknowledged."


@server.tool("Find messages whose subject or body contains some text.", READS, text=string("Plain text", minLength=1))
def search_mail(text: str) -> str:
    if not server.fault("search_wildcards"):
        text = text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    else:
        text = text.replace("!", "!!")
    query = "SELECT * FROM messages WHERE subject LIKE :text ESCAPE '!' OR body LIKE :text ESCAPE '!' ORDER BY id DESC"
    rows = db.execute(query, {"text": f"%{text}%"}).fetchall()
    return "\n".join([f"# Results ({len(rows)})", *map(headline, rows)])


@server.tool(
    "Tell other agents that you are editing a file. Fails if another agent holds it.",
    IDEMPOTENT,
    agent=AGENT,
    path=PATH,
    reason=string("Why you need it"),
)
def reserve_file(agent: str, path: str, reason: str) -> str:
    require(agent)
    held = db.execute("SELECT agent FROM reservations WHERE path = ?", [path]).fetchone()
    if held and held["agent"] != agent and not server.fault("reservation_stolen"):
        raise Refusal(f"`{path}` is reserved by {held['agent']}.")
    with db:
        db.execute("INSERT OR REPLACE INTO reservations VALUES (?, ?, ?)", [path, agent, reason])
    return f"`{path}` is reserved for **{agent}**."


@server.tool("Give up your reservation of a file.", CHANGES, agent=AGENT, path=PATH)
def release_file(agent: str, path: str) -> str:
    with db:
        if not db.execute("DELETE FROM reservations WHERE path = ? AND agent = ?", [path, agent]).rowcount:
            raise Refusal(f"{agent} does not hold `{path}`.")
    return f"Released `{path}`."


server.serve()
