"""Layered configuration."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("layerconf", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".layerconf" / "state.json"
db = read_json(FILE, {"base": {}, "dev": {}, "prod": {}})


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


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def shown(entry: Json) -> Json:
    return entry | {"value": "********"} if entry["secret"] else entry


@server.tool(
    "Set a value. Secret values are masked in every reply.",
    key={"type": "string", "minLength": 1},
    value={"type": "string"},
    env={"type": "string", "enum": ["base", "dev", "prod"], "default": "base"},
    secret={"type": "boolean", "default": False},
)
@transaction
def config_set(key: str, value: str, env: str, secret: bool) -> Json:
    return shown(put(env, key, value=value, secret=secret, source=env))


@server.tool(
    "Effective value: falls back to base",
    key={"type": "string", "minLength": 1},
    env={"type": "string", "enum": ["base", "dev", "prod"], "default": "base"},
)
def config_get(key: str, env: str) -> Json:
    return shown(db[env].get(key) or need("base", key))


@server.tool(
    "Remove from one layer; a base value then shows through",
    key={"type": "string", "minLength": 1},
    env={"type": "string", "enum": ["base", "dev", "prod"], "default": "base"},
)
@transaction
def config_unset(key: str, env: str) -> Json:
    return {"removed": db[env].pop(key, None) is not None}


@server.tool(
    "Effective configuration",
    env={"type": "string", "enum": ["base", "dev", "prod"], "default": "base"},
    inherited={"type": "boolean", "default": True},
)
def config_list(env: str, inherited: bool) -> list[Json]:
    return [shown(e) for e in ((db["base"] if inherited else {}) | db[env]).values()]


@server.tool("Keys whose effective value differs between dev and prod")
def config_diff() -> list[str]:
    a, b = ({k: e["value"] for k, e in (db["base"] | db[env]).items()} for env in ("dev", "prod"))
    return sorted(k for k in a | b if a.get(k) != b.get(k))


@server.tool("Copy dev overrides to prod", dry_run={"type": "boolean", "default": True})
@transaction
def config_promote(dry_run: bool) -> Json:
    if not dry_run:
        db["prod"] |= {k: e | {"source": "prod"} for k, e in db["dev"].items()}
    return {"applied": not dry_run, "keys": list(db["dev"])}


server.serve()
