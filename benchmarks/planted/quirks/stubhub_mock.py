"""Simulated HTTP stubs; no socket is opened."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from stdio import Json, Refusal, Server

FAULTS = {}
server = Server("stubhub_mock", FAULTS)
MISSING = "{key} not found in {table}"
db = {"stubs": {}, "requests": []}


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
    "Register a stub. The newest match wins.",
    path={"type": "string", "minLength": 1},
    method={"type": "string", "enum": ["GET", "POST", "PUT", "DELETE"], "default": "GET"},
    status={"type": "integer", "minimum": 100, "maximum": 599, "default": 200},
    body={"type": "string"},
    once={"type": "boolean", "description": "Remove after the first hit", "default": False},
)
@transaction
def add_stub(path: str, method: str, status: int, once: bool, body: str | None = None) -> Json:
    return put("stubs", nid("stub-"), path=path, method=method, status=status, body=body, once=once)


@server.tool(
    "Match a request against the stubs and log it. Unmatched requests get a simulated 404.",
    path={"type": "string", "minLength": 1},
    method={"type": "string", "enum": ["GET", "POST", "PUT", "DELETE"], "default": "GET"},
)
@transaction
def simulate_request(path: str, method: str) -> Json:
    hit = rows("stubs", path=path, method=method)[-1:]
    db["requests"] = (db["requests"] + [{"path": path, "method": method, "matched": bool(hit)}])[-20:]
    drop("stubs", [s for s in hit if s["once"]])
    return {"status": hit[0]["status"], "body": hit[0]["body"]} if hit else {"status": 404, "body": "No stub matched"}


@server.tool("", {"readOnlyHint": True}, method={"type": "string", "enum": ["GET", "POST", "PUT", "DELETE"]})
def list_stubs(method: str | None = None) -> list[Json]:
    return rows("stubs", method=method)


@server.tool("", id={"type": "string", "minLength": 1})
@transaction
def remove_stub(id: str) -> Json:
    return {"removed": drop("stubs", [need("stubs", id)])}


@server.tool(
    "Only the last 20 requests are kept",
    {"readOnlyHint": True},
    unmatched_only={"type": "boolean", "default": False},
)
def request_log(unmatched_only: bool) -> list[Json]:
    return [r for r in db["requests"] if not (unmatched_only and r["matched"])]


@server.tool("Clear the log, and the stubs too if asked", stubs={"type": "boolean", "default": False})
@transaction
def reset(stubs: bool) -> Json:
    db["requests"] = []
    return {"log": "cleared", "stubs_removed": drop("stubs", rows("stubs") if stubs else [])}


server.serve()
