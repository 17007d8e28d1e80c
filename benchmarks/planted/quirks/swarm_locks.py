"""Register first, then lock resources before you edit them."""

import copy
import functools
import time
from collections.abc import Callable
from typing import Any

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, now

FAULTS = {}
server = Server("swarm_locks", FAULTS, instructions="Register first, then lock resources before you edit them.")
MISSING = "{key} not found in {table}"
db = {"agents": {}, "locks": {}}


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            return function(**arguments)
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


def held() -> Json:
    return {k: v for k, v in db["locks"].items() if v["expires"] > time.time()}


@server.tool(
    "Join, or refresh your registration",
    IDEMPOTENT,
    name={"type": "string", "minLength": 1},
    role={"type": "string", "minLength": 1, "default": "worker"},
)
@transaction
def register_agent(name: str, role: str) -> Json:
    return put("agents", name, role=role, last_seen=now())


@server.tool(
    "Try to lock. Check `granted`! Re-acquiring your own lock renews it.",
    CHANGES,
    agent={"type": "string", "minLength": 1},
    resource={"type": "string", "minLength": 1},
    ttl_seconds={"type": "integer", "minimum": 1, "maximum": 3600, "default": 300},
)
@transaction
def acquire_lock(agent: str, resource: str, ttl_seconds: int) -> Json:
    need("agents", agent)
    old = held().get(resource)
    if old and old["agent"] != agent:
        return {"granted": False, "held_by": old["agent"]}
    return {"granted": True, "lock": put("locks", resource, agent=agent, expires=time.time() + ttl_seconds)}


@server.tool(
    "Release your lock",
    IDEMPOTENT,
    agent={"type": "string", "minLength": 1},
    resource={"type": "string", "minLength": 1},
    force={"type": "boolean", "default": False},
)
@transaction
def release_lock(agent: str, resource: str, force: bool) -> Json:
    old = held().get(resource)
    check(not old or force or old["agent"] == agent, "Held by another agent")
    db["locks"].pop(resource, None)
    return {"released": bool(old)}


@server.tool("Unexpired locks", READS, agent={"type": "string", "minLength": 1})
def list_locks(agent: str | None = None) -> list[Json]:
    return [x for x in held().values() if agent in (None, x["agent"])]


@server.tool("", READS)
def list_agents() -> list[Json]:
    return rows("agents")


@server.tool("Unregister and release all your locks", CHANGES, agent={"type": "string", "minLength": 1})
@transaction
def leave(agent: str) -> Json:
    drop("agents", [need("agents", agent)])
    return {"locks_cleared": drop("locks", rows("locks", agent=agent))}


server.serve()
