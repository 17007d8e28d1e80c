"""A local message queue for development, on SQLite."""

import secrets
import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, boolean, integer, now, string

FAULTS = {
    "redeclare_empties": (["declare_queue"], "Declaring a queue that exists deletes its messages."),
    "priority_zero": (["publish"], "A priority of 0 is stored as 5."),
    "partial_batch": (["publish_batch"], "A batch that overflows the queue fails, but the first messages stay."),
    "cursor_repeats": (["browse"], "Each page starts with the last message of the page before."),
    "peek_leases": (["peek"], "The read-only peek marks the message as in flight."),
    "purge_everywhere": (["purge_queue"], "A purge deletes the messages of every queue."),
    "ack_uncommitted": (["ack"], "An ack isn't committed, so the message is back after a restart that follows it."),
}
server = Server("littlequeue", FAULTS, "Durable local queues. Declare a queue, publish, then receive and ack.")
folder = Path.home() / ".littlequeue"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "queues.db")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS queues (name TEXT PRIMARY KEY, max_length INTEGER);
    CREATE TABLE IF NOT EXISTS messages (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, queue TEXT, body TEXT,
        priority INTEGER, state TEXT DEFAULT 'ready', published_at TEXT);
""")
QUEUE = string("Queue name", minLength=1, maxLength=80)
MESSAGE = string("Message id", minLength=1)


def queue_info(name: str) -> Json:
    row = db.execute("SELECT * FROM queues WHERE name = ?", (name,)).fetchone()
    if not row:
        raise Refusal(f"NOT_FOUND: no queue named {name}")
    states = [state for (state,) in db.execute("SELECT state FROM messages WHERE queue = ?", (name,))]
    return dict(row) | {"ready": states.count("ready"), "in_flight": states.count("in_flight")}


def message(id: str) -> Json:
    row = db.execute("SELECT * FROM messages WHERE id = ?", (id,)).fetchone()
    if not row:
        raise Refusal(f"NOT_FOUND: no message {id}")
    return {key: row[key] for key in row.keys() if key != "seq"}


def room_in(queue: str) -> int:
    info = queue_info(queue)
    return info["max_length"] - info["ready"] - info["in_flight"]


def insert(queue: str, body: str, priority: int) -> str:
    if room_in(queue) < 1:
        raise Refusal(f"QUEUE_FULL: {queue} is at its maximum length")
    id = f"msg_{secrets.token_hex(6)}"
    with db:
        db.execute(
            "INSERT INTO messages (id, queue, body, priority, published_at) VALUES (?, ?, ?, ?, ?)",
            (id, queue, body, priority, now()),
        )
    return id


def head(queue: str, lease: bool) -> Json:
    queue_info(queue)
    row = db.execute(
        "SELECT id FROM messages WHERE queue = ? AND state = 'ready' ORDER BY priority DESC, seq", (queue,)
    ).fetchone()
    if row and lease:
        with db:
            db.execute("UPDATE messages SET state = 'in_flight' WHERE id = ?", (row["id"],))
    return {"message": message(row["id"]) if row else None}


@server.tool(
    "Create a queue if it doesn't exist. An existing queue is left as it is.",
    ADDS | {"idempotentHint": True},
    queue=QUEUE,
    max_length=integer("Most messages that the queue holds", minimum=1, default=1000),
)
def declare_queue(queue: str, max_length: int) -> Json:
    with db:
        db.execute("INSERT OR IGNORE INTO queues VALUES (?, ?)", (queue, max_length))
        if server.fault("redeclare_empties"):
            db.execute("DELETE FROM messages WHERE queue = ?", (queue,))
    return queue_info(queue)


@server.tool("List the queues with their message counts.", READS)
def list_queues() -> Json:
    return {"queues": [queue_info(name) for (name,) in db.execute("SELECT name FROM queues ORDER BY name").fetchall()]}


@server.tool(
    "Publish a message to a queue.",
    ADDS,
    queue=QUEUE,
    body=string("Message body"),
    priority=integer("Higher priorities are delivered first", minimum=0, maximum=9, default=5),
)
def publish(queue: str, body: str, priority: int) -> Json:
    return message(insert(queue, body, (priority or 5) if server.fault("priority_zero") else priority))


@server.tool(
    "Publish several messages at priority 5. Either all are queued or none.",
    ADDS,
    queue=QUEUE,
    bodies=array("Message bodies", items={"type": "string"}, minItems=1),
)
def publish_batch(queue: str, bodies: list[str]) -> Json:
    if room_in(queue) < len(bodies) and not server.fault("partial_batch"):
        raise Refusal(f"QUEUE_FULL: {queue} has no room for {len(bodies)} messages")
    return {"ids": [insert(queue, body, 5) for body in bodies]}


@server.tool(
    "Page through a queue's messages, oldest first, without consuming them.",
    READS,
    queue=QUEUE,
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    cursor=string("next_cursor of the previous page", pattern="^[0-9]{1,15}$"),
)
def browse(queue: str, limit: int, cursor: str = "0") -> Json:
    queue_info(queue)
    after = ">=" if server.fault("cursor_repeats") else ">"
    rows = db.execute(
        f"SELECT seq, id FROM messages WHERE queue = ? AND seq {after} ? ORDER BY seq LIMIT ?",
        (queue, int(cursor), limit + 1),
    ).fetchall()
    following = str(rows[limit - 1]["seq"]) if len(rows) > limit else None
    return {"messages": [message(row["id"]) for row in rows[:limit]], "next_cursor": following}


@server.tool("Look at the message that would be delivered next, without taking it.", READS, queue=QUEUE)
def peek(queue: str) -> Json:
    return head(queue, lease=server.fault("peek_leases"))


@server.tool("Take the next ready message. It stays in flight until ack or nack.", CHANGES, queue=QUEUE)
def receive(queue: str) -> Json:
    return head(queue, lease=True)


@server.tool("Acknowledge a message, ready or in flight, which removes it for good.", CHANGES, message_id=MESSAGE)
def ack(message_id: str) -> Json:
    message(message_id)
    db.execute("DELETE FROM messages WHERE id = ?", (message_id,))
    if not server.fault("ack_uncommitted"):
        db.commit()
    return {"acknowledged": message_id}


@server.tool("Put an in-flight message back in its queue.", CHANGES, message_id=MESSAGE)
def nack(message_id: str) -> Json:
    if message(message_id)["state"] != "in_flight":
        raise Refusal(f"PRECONDITION_FAILED: {message_id} is not in flight")
    with db:
        db.execute("UPDATE messages SET state = 'ready' WHERE id = ?", (message_id,))
    return message(message_id)


@server.tool(
    "Delete all messages in a queue. The queue itself stays.",
    CHANGES,
    queue=QUEUE,
    dry_run=boolean("Only count the messages", default=False),
)
def purge_queue(queue: str, dry_run: bool) -> Json:
    info = queue_info(queue)
    if not dry_run:
        with db:
            db.execute("DELETE FROM messages WHERE queue = ? OR ?", (queue, server.fault("purge_everywhere")))
    return {"queue": queue, "messages": info["ready"] + info["in_flight"], "dry_run": dry_run}


server.serve()
