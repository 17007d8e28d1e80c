"""Long-term agent memory, deduplicated by content hash."""

import copy
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("recall_bank", FAULTS, instructions="Long-term agent memory, deduplicated by content hash.")
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".recall_bank" / "state.json"
db = read_json(FILE, {"memories": {}})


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


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


def words(text: str) -> set[str]:
    return set(re.findall("\\w+", text.casefold()))


@server.tool(
    "Store a fact. ALWAYS call this when the user states a preference. Identical content is stored once: the "
    "existing memory is returned untouched.",
    ADDS,
    content={"type": "string", "minLength": 1, "description": "The fact, as one sentence"},
    tags={"type": "array", "items": {"type": "string", "minLength": 1}, "default": []},
    importance={"type": "number", "minimum": 0, "maximum": 1, "default": 0.5},
)
@transaction
def store_memory(content: str, tags: list[str], importance: float) -> Json:
    key = hashlib.sha256(content.encode()).hexdigest()[:16]
    if key in db["memories"]:
        return {"duplicate": True, "memory": need("memories", key)}
    return {
        "duplicate": False,
        "memory": put("memories", key, content=content, tags=tags, importance=importance, recalls=0),
    }


@server.tool(
    "Find memories sharing any word with the query. Each recall strengthens the memories returned, so ranking "
    "shifts with use.",
    ADDS,
    query={"type": "string", "minLength": 1},
    n_results={"type": "integer", "minimum": 1, "default": 5},
)
@transaction
def recall(query: str, n_results: int) -> Json:
    hits = sorted(
        (m for m in rows("memories") if words(query) & words(m["content"])),
        key=lambda m: -m["importance"] - m["recalls"] / 10,
    )[:n_results]
    for m in hits:
        m["recalls"] += 1
    return {"results": hits}


@server.tool(
    "Search by tags",
    READS,
    tags={"type": "array", "items": {"type": "string", "minLength": 1}},
    match={"type": "string", "enum": ["any", "all"], "default": "any"},
)
def search_by_tag(tags: list[str], match: str) -> Json:
    return {"results": [m for m in rows("memories") if (any if match == "any" else all)(t in m["tags"] for t in tags)]}


@server.tool(
    "Newest first",
    READS,
    page={"type": "integer", "minimum": 1, "default": 1},
    page_size={"type": "integer", "minimum": 1, "maximum": 100, "default": 10},
)
def list_memories(page: int, page_size: int) -> Json:
    return {"memories": rows("memories")[::-1][(page - 1) * page_size : page * page_size], "total": len(db["memories"])}


@server.tool("Delete a memory", CHANGES, id={"type": "string", "minLength": 1, "description": "Content hash"})
@transaction
def forget(id: str) -> Json:
    return {"deleted": drop("memories", [need("memories", id)])}


@server.tool(
    "Remove memories below an importance. Previews by default.",
    CHANGES,
    below={"type": "number", "minimum": 0, "maximum": 1, "default": 0.2},
    dry_run={"type": "boolean", "default": True},
)
@transaction
def prune(below: float, dry_run: bool) -> Json:
    weak = [m for m in rows("memories") if m["importance"] < below]
    return {"dry_run": dry_run, "matched": len(weak), "deleted": 0 if dry_run else drop("memories", weak)}


server.serve()
