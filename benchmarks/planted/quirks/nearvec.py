"""A vector-like store with bag-of-words similarity."""

import copy
import functools
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Server, read_json, write_json

FAULTS = {}
server = Server("nearvec", FAULTS, structured=True)
FILE = Path.home() / ".nearvec" / "state.json"
db = read_json(FILE, {"docs": {}})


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
    "Insert or replace a document",
    id={"type": "string", "minLength": 1},
    text={"type": "string", "minLength": 1},
    namespace={"type": "string", "minLength": 1, "default": "default"},
)
@transaction
def upsert_document(id: str, text: str, namespace: str) -> Json:
    return put("docs", id, text=text, namespace=namespace)


@server.tool(
    "Nearest neighbours. Returns top_k results however distant, unless min_score is set.",
    text={"type": "string", "minLength": 1},
    namespace={"type": "string", "minLength": 1, "default": "default"},
    top_k={"type": "integer", "minimum": 1, "maximum": 50, "default": 3},
    min_score={"type": "number", "minimum": 0, "maximum": 1, "default": 0},
)
def query(text: str, namespace: str, top_k: int, min_score: float) -> Json:
    q = words(text)
    scored = [
        d | {"score": round(len(q & words(d["text"])) / (len(q | words(d["text"])) or 1), 4)}
        for d in rows("docs", namespace=namespace)
    ]
    return {"matches": sorted((d for d in scored if d["score"] >= min_score), key=lambda d: -d["score"])[:top_k]}


@server.tool("Fetch by IDs", ids={"type": "array", "items": {"type": "string", "minLength": 1}})
def fetch(ids: list[str]) -> Json:
    return {
        "documents": [d for d in rows("docs") if d["id"] in ids],
        "missing": [i for i in ids if i not in db["docs"]],
    }


@server.tool("A sample: the first few documents", limit={"type": "integer", "minimum": 1, "default": 3})
def peek(limit: int) -> Json:
    return {"sample": rows("docs")[:limit]}


@server.tool("Unknown IDs are ignored", ids={"type": "array", "items": {"type": "string", "minLength": 1}})
@transaction
def delete_documents(ids: list[str]) -> Json:
    return {"deleted": drop("docs", [d for d in rows("docs") if d["id"] in ids])}


@server.tool("")
def describe_index() -> Json:
    return {"total": len(db["docs"]), "namespaces": Counter(d["namespace"] for d in rows("docs"))}


server.serve()
