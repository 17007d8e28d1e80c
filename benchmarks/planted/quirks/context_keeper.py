"""Working context with checkpoints."""

import copy
import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("context_keeper", FAULTS)
MISSING = 'Nothing called "{key}" in {table}'
FILE = Path.home() / ".context_keeper" / "state.json"
db = read_json(FILE, {"items": {}, "checkpoints": {}})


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
    "Save or replace a context item",
    key={"type": "string", "minLength": 1},
    value={"type": "string"},
    category={"type": "string", "enum": ["task", "decision", "note"], "default": "note"},
)
@transaction
def context_save(key: str, value: str, category: str) -> str:
    put("items", key, value=value, category=category)
    return f"Saved: {key}"


@server.tool(
    "Get items, all of them if no filter is given",
    {"readOnlyHint": True},
    key={"type": "string", "minLength": 1},
    category={"type": "string", "enum": ["task", "decision", "note"]},
)
def context_get(key: str | None = None, category: str | None = None) -> str:
    return lines(
        (f"• [{i['category']}] {i['id']}: {i['value']}" for i in rows("items", id=key, category=category)),
        "No matching context found",
    )


@server.tool(
    "Delete keys, reporting on each",
    keys={"type": "array", "items": {"type": "string", "minLength": 1}},
    dryRun={"type": "boolean", "default": False},
)
@transaction
def context_batch_delete(keys: list[str], dryRun: bool) -> Json:
    found = [i for i in rows("items") if i["id"] in keys]
    return {
        "dryRun": dryRun,
        "results": [{"key": k, "found": k in db["items"]} for k in keys],
        "deleted": 0 if dryRun else drop("items", found),
    }


@server.tool("Snapshot all items", name={"type": "string", "minLength": 1})
@transaction
def context_checkpoint(name: str) -> str:
    c = put("checkpoints", nid("cp"), name=name, items=copy.deepcopy(db["items"]))
    return f"Created checkpoint {name} (ID: {c['id']})"


@server.tool("Replace all items by a checkpoint", checkpointId={"type": "string", "minLength": 1})
@transaction
def context_restore(checkpointId: str) -> str:
    db["items"] = copy.deepcopy(need("checkpoints", checkpointId)["items"])
    return f"Restored {len(db['items'])} items"


@server.tool("", {"readOnlyHint": True})
def context_status() -> str:
    return f"Items: {len(db['items'])}\nCheckpoints: {', '.join(db['checkpoints']) or 'none'}"


server.serve()
