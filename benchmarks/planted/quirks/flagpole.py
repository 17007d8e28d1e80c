"""Feature flags with percentage rollouts and an audit trail."""

import copy
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, now, read_json, write_json

FAULTS = {}
server = Server("flagpole", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".flagpole" / "state.json"
db = read_json(FILE, {"flags": {}, "audit": []})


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


def given(**fields: Any) -> Json:
    return {k: v for k, v in fields.items() if v is not None}


def note(action: str, key: str) -> None:
    db["audit"].append({"action": action, "flag": key, "at": now()})


@server.tool(
    "New flags start switched off",
    ADDS,
    key={"type": "string", "minLength": 1},
    rollout={"type": "integer", "minimum": 0, "maximum": 100, "default": 100},
)
@transaction
def create_flag(key: str, rollout: int) -> Json:
    check(key not in db["flags"], "Flag exists")
    note("create", key)
    return put("flags", key, enabled=False, rollout=rollout, version=1)


@server.tool(
    "Every call bumps the version",
    CHANGES,
    key={"type": "string", "minLength": 1},
    enabled={"type": "boolean"},
    rollout={"type": "integer", "minimum": 0, "maximum": 100},
)
@transaction
def update_flag(key: str, enabled: bool | None = None, rollout: int | None = None) -> Json:
    f = need("flags", key)
    f.update(given(enabled=enabled, rollout=rollout), version=f["version"] + 1)
    note("update", key)
    return f


@server.tool(
    "Stable for each user. Unknown flags give the fallback.",
    READS,
    key={"type": "string", "minLength": 1},
    user={"type": "string", "minLength": 1},
    fallback={"type": "boolean", "default": False},
)
def evaluate(key: str, user: str, fallback: bool) -> Json:
    f = db["flags"].get(key)
    if not f:
        return {"value": fallback, "reason": "FLAG_NOT_FOUND"}
    return {
        "value": f["enabled"] and int(hashlib.sha256(f"{key}:{user}".encode()).hexdigest(), 16) % 100 < f["rollout"],
        "reason": "ROLLOUT" if f["enabled"] else "OFF",
    }


@server.tool("", READS, enabled={"type": "boolean"})
def list_flags(enabled: bool | None = None) -> list[Json]:
    return rows("flags", enabled=enabled)


@server.tool("Switch the flag off first", CHANGES, key={"type": "string", "minLength": 1})
@transaction
def delete_flag(key: str) -> Json:
    f = need("flags", key)
    check(not f["enabled"], "Flag is still on")
    drop("flags", [f])
    note("delete", key)
    return {"deleted": key}


@server.tool("Newest first, deleted flags included", READS, limit={"type": "integer", "minimum": 1, "default": 20})
def audit_trail(limit: int) -> list[Json]:
    return db["audit"][::-1][:limit]


server.serve()
