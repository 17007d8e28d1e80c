"""A Mongo-like document store."""

import copy
import functools
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("docshelf", FAULTS)
FILE = Path.home() / ".docshelf" / "state.json"
db = read_json(FILE, {"collections": {}})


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


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def matching(collection: str, query: Json) -> list[Json]:
    return [d for d in db["collections"].get(collection, []) if all((k in d and d[k] == v for k, v in query.items()))]


@server.tool(
    "Insert documents, creating the collection if needed. _id is assigned by the server.",
    ADDS,
    collection={"type": "string", "minLength": 1},
    documents={"type": "array", "items": {"type": "object"}},
)
@transaction
def insertMany(collection: str, documents: list[Json]) -> Json:
    check(all("_id" not in d for d in documents), "_id is reserved")
    new = [{**d, "_id": uuid.uuid4().hex[:24]} for d in documents]
    db["collections"].setdefault(collection, []).extend(new)
    return {"insertedIds": [d["_id"] for d in new]}


@server.tool(
    "Equality query. An unknown collection is empty.",
    READS,
    collection={"type": "string", "minLength": 1},
    filter={"type": "object", "default": {}},
    limit={"type": "integer", "minimum": 0, "description": "0 means no limit", "default": 10},
    skip={"type": "integer", "minimum": 0, "default": 0},
)
def find(collection: str, filter: Json, limit: int, skip: int) -> list[Json]:
    return matching(collection, filter)[skip:][: limit or None]


@server.tool(
    "Count documents",
    READS,
    collection={"type": "string", "minLength": 1},
    filter={"type": "object", "default": {}},
)
def count(collection: str, filter: Json) -> Json:
    return {"count": len(matching(collection, filter))}


@server.tool(
    "Set fields on all matches",
    CHANGES,
    collection={"type": "string", "minLength": 1},
    filter={"type": "object"},
    fields={"type": "object"},
)
@transaction
def updateMany(collection: str, filter: Json, fields: Json) -> Json:
    check("_id" not in fields, "_id is immutable")
    found = matching(collection, filter)
    changed = sum(d != d | fields for d in found)
    for d in found:
        d.update(fields)
    return {"matchedCount": len(found), "modifiedCount": changed}


@server.tool(
    "Delete the first match",
    CHANGES,
    collection={"type": "string", "minLength": 1},
    filter={"type": "object"},
)
@transaction
def deleteOne(collection: str, filter: Json) -> Json:
    found = matching(collection, filter)[:1]
    for d in found:
        db["collections"][collection].remove(d)
    return {"deletedCount": len(found)}


@server.tool("", READS)
def listCollections() -> list[str]:
    return sorted(db["collections"])


server.serve()
