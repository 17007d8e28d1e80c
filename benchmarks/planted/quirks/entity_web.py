"""A knowledge graph of entities and relations."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("entity_web", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".entity_web" / "state.json"
db = read_json(FILE, {"entities": {}, "relations": []})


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


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


@server.tool(
    "Create entities. Existing names are skipped; returns the new ones.",
    entities={
        "type": "array",
        "minItems": 1,
        "items": {
            "type": "object",
            "properties": {
                "name": {"type": "string", "minLength": 1},
                "entityType": {"type": "string", "minLength": 1},
                "observations": {"type": "array", "items": {"type": "string", "minLength": 1}},
            },
            "required": ["name", "entityType", "observations"],
        },
    },
)
@transaction
def create_entities(entities: list[Json]) -> list[Json]:
    return [db["entities"].setdefault(e["name"], e) for e in entities if e["name"] not in db["entities"]]


@server.tool(
    "Relations should be in active voice. Duplicates are ignored.",
    relations={
        "type": "array",
        "minItems": 1,
        "items": {
            "type": "object",
            "properties": {
                "from": {"type": "string", "minLength": 1},
                "to": {"type": "string", "minLength": 1},
                "relationType": {"type": "string", "minLength": 1},
            },
            "required": ["from", "to", "relationType"],
        },
    },
)
@transaction
def create_relations(relations: list[Json]) -> list[Json]:
    added = []
    for r in relations:
        need("entities", r["from"])
        need("entities", r["to"])
        if r not in db["relations"]:
            db["relations"].append(r)
            added.append(r)
    return added


@server.tool(
    "Add new observations to an entity",
    entityName={"type": "string", "minLength": 1},
    contents={"type": "array", "items": {"type": "string", "minLength": 1}},
)
@transaction
def add_observations(entityName: str, contents: list[str]) -> Json:
    e = need("entities", entityName)
    new = [c for c in dict.fromkeys(contents) if c not in e["observations"]]
    e["observations"] += new
    return {"addedObservations": new}


@server.tool(
    "Delete entities and their relations. Unknown names are ignored.",
    entityNames={"type": "array", "items": {"type": "string", "minLength": 1}},
)
@transaction
def delete_entities(entityNames: list[str]) -> str:
    gone = [n for n in entityNames if db["entities"].pop(n, None)]
    db["relations"] = [r for r in db["relations"] if r["from"] not in gone and r["to"] not in gone]
    return f"{len(gone)} entities deleted"


@server.tool("")
def read_graph() -> Json:
    return {"entities": rows("entities"), "relations": db["relations"]}


@server.tool("Matching entities, plus every relation that touches one", query={"type": "string", "minLength": 1})
def search_nodes(query: str) -> Json:
    hits = {
        n: e
        for n, e in db["entities"].items()
        if any(query.lower() in t.lower() for t in [n, e["entityType"], *e["observations"]])
    }
    return {
        "entities": list(hits.values()),
        "relations": [r for r in db["relations"] if r["from"] in hits or r["to"] in hits],
    }


server.serve()
