"""Mailboxes and file claims for coding agents that work in one repository."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "peek_marks_read": (["fetch_inbox"], "The read-only inbox listing marks the messages it returns as read."),
    "cursor_repeats": (["fetch_inbox"], "Each page starts with the last message of the page before."),
    "ack_earlier_too": (["acknowledge"], "Acknowledging a message also marks that inbox's earlier ones as read."),
    "claim_partial": (["claim_files"], "A claim that fails on a conflict keeps the paths that came before it."),
    "release_any_owner": (["release_files"], "An agent can release a path that another agent holds."),
    "search_quote": (["search_messages"], "A query with an apostrophe fails with an SQL error."),
    "claims_lost": (["claim_files"], "Claims go into a temporary table and are gone after a restart."),
}
server = Server("agentpost", FAULTS, "Register first. Agents, messages and claims persist between sessions.")
FOLDER = Path.home() / ".agentpost"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "post.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS agents (name TEXT PRIMARY KEY, role TEXT);
    CREATE TABLE IF NOT EXISTS messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, sender TEXT, recipient TEXT, subject TEXT, body TEXT,
        urgent INTEGER, read INTEGER DEFAULT 0, sent_at TEXT);
    CREATE {"TEMP" if server.fault("claims_lost") else ""} TABLE IF NOT EXISTS claims (
        path TEXT PRIMARY KEY, agent TEXT, reason TEXT);
""")
AGENT = string("A registered agent's name", minLength=1)
MESSAGE = integer("Message id")


def ok(**data: Any) -> Json:
    return {"ok": True, "data": data}


def rows(sql: str, *values: Any) -> list[Json]:
    found = [dict(row) for row in db.execute(sql, values)]
    return [row | {key: bool(row[key]) for key in ("urgent", "read") if key in row} for row in found]


def known(name: str) -> None:
    if not rows("SELECT name FROM agents WHERE name = ?", name):
        raise Refusal(f"Agent '{name}' is not registered.")


def message(id: int) -> Json:
    if not (found := rows("SELECT * FROM messages WHERE id = ?", id)):
        raise Refusal(f"Message {id} not found.")
    return found[0]


@server.tool(
    "Register an agent. Fails if the name is in use.",
    ADDS,
    name=string("A unique name", minLength=1, maxLength=80),
    role=string("What the agent works on", default=""),
)
def register_agent(name: str, role: str) -> Json:
    if not db.execute("INSERT OR IGNORE INTO agents VALUES (?, ?)", (name, role)).rowcount:
        raise Refusal(f"The name '{name}' is in use.")
    return ok(agent={"name": name, "role": role})


@server.tool("List the registered agents.", READS)
def roster() -> Json:
    return ok(agents=rows("SELECT * FROM agents ORDER BY name"))


@server.tool(
    "Send a message to an agent.",
    ADDS,
    sender=AGENT,
    recipient=AGENT,
    subject=string("Subject", minLength=1),
    body=string("Body, in Markdown", default=""),
    urgent=boolean("Flag as urgent", default=False),
)
def send_message(sender: str, recipient: str, subject: str, body: str, urgent: bool) -> Json:
    known(sender)
    known(recipient)
    sql = "INSERT INTO messages (sender, recipient, subject, body, urgent, sent_at) VALUES (?, ?, ?, ?, ?, ?)"
    return ok(message=message(db.execute(sql, (sender, recipient, subject, body, urgent, now())).lastrowid))


@server.tool(
    "List an agent's messages, oldest first. They stay unread until acknowledged.",
    READS,
    agent=AGENT,
    unread_only=boolean("Leave out read messages", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    cursor=integer("next_cursor from the previous page", minimum=0, default=0),
)
def fetch_inbox(agent: str, unread_only: bool, limit: int, cursor: int) -> Json:
    known(agent)
    after = ">=" if server.fault("cursor_repeats") else ">"
    sql = f"SELECT * FROM messages WHERE recipient = ? AND id {after} ? AND NOT (read AND ?) ORDER BY id LIMIT ?"
    found = rows(sql, agent, cursor, unread_only, limit + 1)
    page = found[:limit]
    if server.fault("peek_marks_read"):
        db.executemany("UPDATE messages SET read = 1 WHERE id = ?", [(each["id"],) for each in page])
    return ok(messages=page, next_cursor=page[-1]["id"] if len(found) > limit else None)


@server.tool("Mark one message as read.", IDEMPOTENT, message_id=MESSAGE)
def acknowledge(message_id: int) -> Json:
    which = "<=" if server.fault("ack_earlier_too") else "="
    recipient = message(message_id)["recipient"]
    db.execute(f"UPDATE messages SET read = 1 WHERE recipient = ? AND id {which} ?", (recipient, message_id))
    return ok(message=message(message_id))


@server.tool("Search the subjects and bodies of all messages.", READS, query=string("Text to find", minLength=1))
def search_messages(query: str) -> Json:
    sql = "SELECT * FROM messages WHERE instr(fold(subject), {0}) OR instr(fold(body), {0}) ORDER BY id"
    if server.fault("search_quote"):
        return ok(messages=rows(sql.format(f"'{query.casefold()}'")))
    return ok(messages=rows(sql.format("?1"), query.casefold()))


@server.tool(
    "Claim paths before editing them. If another agent holds any of them, nothing is claimed.",
    ADDS,
    agent=AGENT,
    paths=strings("Paths in the repository", minItems=1),
    reason=string("Why", default=""),
)
def claim_files(agent: str, paths: list[str], reason: str) -> Json:
    known(agent)
    with db:
        if not server.fault("claim_partial"):
            db.execute("BEGIN")
        for path in paths:
            if held := rows("SELECT agent FROM claims WHERE path = ? AND agent != ?", path, agent):
                raise Refusal(f"{path} is held by {held[0]['agent']}. Nothing was claimed.")
            db.execute("INSERT OR IGNORE INTO claims VALUES (?, ?, ?)", (path, agent, reason))
    return ok(claims=rows("SELECT * FROM claims WHERE agent = ? ORDER BY path", agent))


@server.tool(
    "Release paths that the agent holds. Other agents' claims are left alone.",
    CHANGES,
    agent=AGENT,
    paths=strings("Paths to release", minItems=1),
)
def release_files(agent: str, paths: list[str]) -> Json:
    known(agent)
    sql, anyone = "DELETE FROM claims WHERE path = ? AND (agent = ? OR ?)", server.fault("release_any_owner")
    return ok(released=[path for path in paths if db.execute(sql, (path, agent, anyone)).rowcount])


@server.tool("Show who holds which path.", READS)
def list_claims() -> Json:
    return ok(claims=rows("SELECT * FROM claims ORDER BY path"))


server.serve()
