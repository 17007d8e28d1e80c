"""Mailboxes for cooperating agents."""

import copy
import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("agent_post", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".agent_post" / "state.json"
db = read_json(FILE, {"mail": {}})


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


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


@server.tool(
    "Send one copy to each distinct recipient",
    sender={"type": "string", "minLength": 1},
    to={"type": "array", "items": {"type": "string", "minLength": 1}},
    body={"type": "string", "minLength": 1},
)
@transaction
def send(sender: str, to: list[str], body: str) -> Json:
    check(to, "No recipients")
    return {
        "ids": [put("mail", nid("msg"), sender=sender, to=t, body=body, read=False)["id"] for t in dict.fromkeys(to)]
    }


@server.tool(
    "Fetch unread messages and mark them read. Call this at the start of EVERY turn.",
    agent={"type": "string", "minLength": 1},
    limit={"type": "integer", "minimum": 1, "default": 10},
)
@transaction
def check_inbox(agent: str, limit: int) -> str:
    found = rows("mail", to=agent, read=False)[:limit]
    for m in found:
        m["read"] = True
    return lines((f"📨 {m['id']} from {m['sender']}: {m['body']}" for m in found), "📭 No new messages")


@server.tool("", agent={"type": "string", "minLength": 1})
def unread_count(agent: str) -> str:
    return str(len(rows("mail", to=agent, read=False)))


@server.tool(
    "Search read and unread messages",
    text={"type": "string", "minLength": 1},
    sender={"type": "string", "minLength": 1},
)
def search_mail(text: str, sender: str | None = None) -> list[Json]:
    return [m for m in rows("mail", sender=sender) if text.lower() in m["body"].lower()]


@server.tool("", message_id={"type": "string", "minLength": 1})
@transaction
def mark_unread(message_id: str) -> str:
    need("mail", message_id)["read"] = False
    return "Marked unread"


@server.tool("Withdraw a message that is unread", message_id={"type": "string", "minLength": 1})
@transaction
def unsend(message_id: str) -> str:
    m = need("mail", message_id)
    check(not m["read"], "Already read")
    drop("mail", [m])
    return "Withdrawn"


server.serve()
