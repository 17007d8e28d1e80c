"""Contacts, matched by e-mail."""

import copy
import functools
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("rolodex", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".rolodex" / "state.json"
db = read_json(FILE, {"contacts": {}})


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


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data, **meta}


@server.tool(
    "Create a contact, or update the one with this e-mail (case-insensitive). Tags are merged.",
    IDEMPOTENT,
    email={"type": "string", "minLength": 1},
    name={"type": "string", "minLength": 1},
    tags={"type": "array", "items": {"type": "string", "minLength": 1}, "default": []},
)
@transaction
def save_contact(email: str, name: str, tags: list[str]) -> Json:
    old = rows("contacts", email=email.lower())
    c = old[0] if old else put("contacts", str(uuid.uuid4()), email=email.lower(), tags=[])
    c.update(name=name, tags=sorted({*c["tags"], *tags}))
    return ok(c, created=not old)


@server.tool("Data is null when there is no such contact", READS, id={"type": "string", "minLength": 1})
def get_contact(id: str) -> Json:
    return ok(db["contacts"].get(id))


@server.tool(
    "In e-mail order",
    READS,
    after={"type": "string", "minLength": 1, "description": "The next value of the previous page"},
    limit={"type": "integer", "minimum": 1, "maximum": 100, "default": 20},
)
def list_contacts(limit: int, after: str | None = None) -> Json:
    found = sorted((c for c in rows("contacts") if c["email"] > (after or "")), key=lambda c: c["email"])
    return ok(found[:limit], next=found[limit - 1]["email"] if len(found) > limit else None)


@server.tool(
    "Move tags to the primary and delete the duplicate",
    CHANGES,
    primary_id={"type": "string", "minLength": 1},
    duplicate_id={"type": "string", "minLength": 1},
)
@transaction
def merge_contacts(primary_id: str, duplicate_id: str) -> Json:
    check(primary_id != duplicate_id, "Pick two contacts")
    a = need("contacts", primary_id)
    b = need("contacts", duplicate_id)
    a["tags"] = sorted({*a["tags"], *b["tags"]})
    drop("contacts", [b])
    return ok(a)


@server.tool("", IDEMPOTENT, id={"type": "string", "minLength": 1}, tag={"type": "string", "minLength": 1})
@transaction
def untag_contact(id: str, tag: str) -> Json:
    c = need("contacts", id)
    c["tags"] = [t for t in c["tags"] if t != tag]
    return ok(c)


@server.tool("Succeeds also when already gone", IDEMPOTENT, id={"type": "string", "minLength": 1})
@transaction
def delete_contact(id: str) -> Json:
    return ok({"existed": db["contacts"].pop(id, None) is not None})


server.serve()
