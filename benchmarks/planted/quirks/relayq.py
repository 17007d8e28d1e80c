"""An SQS-like message queue."""

import copy
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("relayq", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".relayq" / "state.json"
db = read_json(FILE, {"messages": {}})


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            reply = function(**arguments)
            write_json(FILE, db)
            return reply
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def need(table: str, key: str) -> Json:
    if key not in db[table]:
        raise Refusal(MISSING.format(key=key, table=table))
    return db[table][key]


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


@server.tool(
    "Enqueue. A dedup_id still in the queue returns the earlier message.",
    ADDS,
    body={"type": "string", "minLength": 1},
    queue={"type": "string", "minLength": 1, "default": "default"},
    dedup_id={"type": "string", "minLength": 1},
)
@transaction
def send_message(body: str, queue: str, dedup_id: str | None = None) -> Json:
    old = rows("messages", queue=queue, dedup_id=dedup_id) if dedup_id else []
    return {
        "MessageId": (
            old[0]
            if old
            else put("messages", nid("m-"), body=body, queue=queue, dedup_id=dedup_id, visible_at=0, receives=0)
        )["id"],
        "Deduplicated": bool(old),
    }


def visible(queue: str) -> list[Json]:
    return [m for m in rows("messages", queue=queue) if m["visible_at"] <= time.time()]


@server.tool(
    "Take messages and hide them for the visibility timeout",
    CHANGES,
    queue={"type": "string", "minLength": 1, "default": "default"},
    max_messages={"type": "integer", "minimum": 1, "maximum": 10, "default": 1},
    visibility_timeout={"type": "integer", "minimum": 0, "maximum": 3600, "default": 30},
)
@transaction
def receive_messages(queue: str, max_messages: int, visibility_timeout: int) -> Json:
    found = visible(queue)[:max_messages]
    for m in found:
        m.update(visible_at=time.time() + visibility_timeout, receives=m["receives"] + 1)
    return {"Messages": found}


@server.tool(
    "Visible messages, without taking them",
    READS,
    queue={"type": "string", "minLength": 1, "default": "default"},
)
def peek_messages(queue: str) -> Json:
    return {"Messages": visible(queue)}


@server.tool("Remove a received message", CHANGES, message_id={"type": "string", "minLength": 1})
@transaction
def ack_message(message_id: str) -> Json:
    m = need("messages", message_id)
    check(m["receives"], "Message was never received")
    return {"Acked": drop("messages", [m])}


@server.tool("Depth of a queue", READS, queue={"type": "string", "minLength": 1, "default": "default"})
def queue_attributes(queue: str) -> Json:
    n = len(visible(queue))
    return {"Visible": n, "InFlight": len(rows("messages", queue=queue)) - n}


@server.tool("Drop all messages of a queue", IDEMPOTENT, queue={"type": "string", "minLength": 1})
@transaction
def purge_queue(queue: str) -> Json:
    return {"Purged": drop("messages", rows("messages", queue=queue))}


server.serve()
