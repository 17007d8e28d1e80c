"""Mail and advisory file claims for coding agents that share a repository, in SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "rejoin_wipes": (["join_swarm"], "Joining again blanks the profile fields that were left out."),
    "inbox_marks_read": (["fetch_inbox"], "The read-only inbox marks the messages that it returns as read."),
    "inbox_total_unfiltered": (["fetch_inbox"], "The total counts read messages even with unread_only."),
    "ack_earlier_too": (["acknowledge"], "The recipient's earlier messages are marked as read too."),
    "search_quote": (["search_mail"], "The query is pasted into the SQL, so an apostrophe breaks the search."),
    "claim_partial": (["claim_paths"], "A claim that fails on a conflict keeps the paths before the conflict."),
    "release_any_owner": (["release_path"], "An agent can release a path that another agent holds."),
}
server = Server("swarmpost", FAULTS, "Join first, then claim files before editing them. State is kept on disk.")
FOLDER = Path.home() / ".swarmpost"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "swarm.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS agents (name TEXT PRIMARY KEY, role TEXT DEFAULT '', working_on TEXT DEFAULT '');
    CREATE TABLE IF NOT EXISTS messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, sender TEXT, recipient TEXT, subject TEXT, body TEXT,
        urgent INTEGER, read INTEGER DEFAULT 0, sent_at TEXT);
    CREATE TABLE IF NOT EXISTS claims (path TEXT PRIMARY KEY, agent TEXT, reason TEXT);
""")
AGENT = string("A registered agent's name", minLength=1)


def rows(sql: str, *values: Any) -> list[Json]:
    found = [dict(row) for row in db.execute(sql, values)]
    return [row | {flag: bool(row[flag]) for flag in ("urgent", "read") if flag in row} for row in found]


def ok(data: Any, **meta: Any) -> Json:
    return {"ok": True, "data": data} | ({"meta": meta} if meta else {})


def profile(name: str) -> Json:
    for row in rows("SELECT * FROM agents WHERE name = ?", name):
        return row
    raise Refusal(f"UNKNOWN_AGENT: {name} has not joined.")


def message(message_id: int) -> Json:
    for row in rows("SELECT * FROM messages WHERE id = ?", message_id):
        return row
    raise Refusal(f"UNKNOWN_MESSAGE: {message_id}")


@server.tool(
    "Register an agent. If the name is known, the fields given are updated and the rest are kept.",
    IDEMPOTENT,
    name=string("A unique name, e.g. backend-1", minLength=1, maxLength=80),
    role=string("What the agent is for"),
    working_on=string("Its current task"),
)
def join_swarm(name: str, **fields: str) -> Json:
    verb = "REPLACE" if server.fault("rejoin_wipes") else "IGNORE"
    db.execute(f"INSERT OR {verb} INTO agents (name) VALUES (?)", (name,))
    for column, value in fields.items():
        db.execute(f"UPDATE agents SET {column} = ? WHERE name = ?", (value, name))
    return ok(profile(name))


@server.tool("List the registered agents.", READS)
def roster() -> Json:
    return ok(rows("SELECT * FROM agents ORDER BY name"))


@server.tool(
    "Put a message in another agent's local inbox.",
    ADDS,
    sender=AGENT,
    recipient=AGENT,
    subject=string("Subject line", minLength=1),
    body=string("Markdown body", default=""),
    urgent=boolean("Whether it needs attention now", default=False),
)
def post_message(sender: str, recipient: str, subject: str, body: str, urgent: bool) -> Json:
    values = (profile(sender)["name"], profile(recipient)["name"], subject, body, urgent, now())
    sql = "INSERT INTO messages (sender, recipient, subject, body, urgent, sent_at) VALUES (?, ?, ?, ?, ?, ?)"
    return ok(message(db.execute(sql, values).lastrowid))


@server.tool(
    "An agent's messages, newest first. Fetching does not mark them as read.",
    READS,
    agent=AGENT,
    unread_only=boolean("Leave out acknowledged messages", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Messages to skip", minimum=0, default=0),
)
def fetch_inbox(agent: str, unread_only: bool, limit: int, offset: int) -> Json:
    everything = rows("SELECT * FROM messages WHERE recipient = ? ORDER BY id DESC", profile(agent)["name"])
    matching = [row for row in everything if not (unread_only and row["read"])]
    page = matching[offset : offset + limit]
    if server.fault("inbox_marks_read"):
        db.executemany("UPDATE messages SET read = 1 WHERE id = ?", [(row["id"],) for row in page])
    return ok(page, total=len(everything if server.fault("inbox_total_unfiltered") else matching), offset=offset)


@server.tool("Mark one message as read.", IDEMPOTENT, message_id=integer("The message's id", minimum=1))
def acknowledge(message_id: int) -> Json:
    recipient = message(message_id)["recipient"]
    test = "<=" if server.fault("ack_earlier_too") else "="
    db.execute(f"UPDATE messages SET read = 1 WHERE recipient = ? AND id {test} ?", (recipient, message_id))
    return ok(message(message_id))


@server.tool("Search the subjects and bodies of all mail.", READS, query=string("Text to find", minLength=1))
def search_mail(query: str) -> Json:
    term, values = (f"'{query}'", ()) if server.fault("search_quote") else ("?", (query, query))
    where = f"instr(lower(subject), lower({term})) OR instr(lower(body), lower({term}))"
    found = rows(f"SELECT * FROM messages WHERE {where} ORDER BY id DESC", *values)
    return ok(found, total=len(found))


@server.tool(
    "Claim paths for an agent. Claims are advisory. If another agent holds any of the paths, none is claimed.",
    IDEMPOTENT,
    agent=AGENT,
    paths=strings("Paths relative to the repository, compared as written", minItems=1),
    reason=string("Why they are needed"),
)
def claim_paths(agent: str, paths: list[str], reason: str | None = None) -> Json:
    profile(agent)
    db.execute("BEGIN")
    for path in paths:
        if held := rows("SELECT * FROM claims WHERE path = ? AND agent != ?", path, agent):
            db.execute("COMMIT" if server.fault("claim_partial") else "ROLLBACK")
            raise Refusal(f"CONFLICT: {path} is held by {held[0]['agent']}.")
        db.execute("INSERT OR IGNORE INTO claims VALUES (?, ?, '')", (path, agent))
        db.execute("UPDATE claims SET reason = coalesce(?, reason) WHERE path = ?", (reason, path))
    db.execute("COMMIT")
    return ok([row for row in rows("SELECT * FROM claims ORDER BY path") if row["path"] in paths])


@server.tool(
    "Give up a claim. Fails unless this agent holds it.",
    IDEMPOTENT,
    agent=AGENT,
    path=string("The claimed path", minLength=1),
)
def release_path(agent: str, path: str) -> Json:
    profile(agent)
    held = rows("SELECT * FROM claims WHERE path = ?", path)
    if not held or (held[0]["agent"] != agent and not server.fault("release_any_owner")):
        raise Refusal(f"NOT_HELD: {agent} does not hold {path}.")
    db.execute("DELETE FROM claims WHERE path = ?", (path,))
    return ok({"released": path})


@server.tool("List the current claims, by path.", READS, agent=string("Only this agent's claims", minLength=1))
def active_claims(agent: str = "") -> Json:
    return ok([row for row in rows("SELECT * FROM claims ORDER BY path") if agent in ("", row["agent"])])


server.serve()
