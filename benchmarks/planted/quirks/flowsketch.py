"""A Mermaid flowchart builder."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from stdio import Json, Refusal, Server

FAULTS = {}
server = Server("flowsketch", FAULTS)
MISSING = "{key} not found in {table}"
db = {"nodes": {}, "edges": {}}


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
    "Add a node, or relabel it if it exists",
    id={"type": "string", "minLength": 1},
    label={"type": "string", "minLength": 1},
)
@transaction
def add_node(id: str, label: str | None = None) -> Json:
    return put("nodes", id, label=label or db["nodes"].get(id, {}).get("label", id))


@server.tool(
    "Draw an arrow. Missing nodes are created.",
    source={"type": "string", "minLength": 1},
    target={"type": "string", "minLength": 1},
)
@transaction
def connect(source: str, target: str) -> Json:
    for n in (source, target):
        db["nodes"].setdefault(n, {"id": n, "label": n})
    return put("edges", nid("e"), source=source, target=target)


@server.tool("Remove a node with its arrows", id={"type": "string", "minLength": 1})
@transaction
def remove_node(id: str) -> Json:
    drop("nodes", [need("nodes", id)])
    return {"edgesRemoved": drop("edges", [e for e in rows("edges") if id in (e["source"], e["target"])])}


@server.tool("", id={"type": "string", "minLength": 1})
@transaction
def remove_edge(id: str) -> Json:
    return {"edgesRemoved": drop("edges", [need("edges", id)])}


@server.tool("Nodes and edges as JSON", {"readOnlyHint": True})
def get_scene() -> Json:
    return {"nodes": rows("nodes"), "edges": rows("edges")}


@server.tool(
    "Mermaid source, with generated node names and escaped labels",
    {"readOnlyHint": True},
    direction={"type": "string", "enum": ["TD", "LR"], "default": "TD"},
)
def render(direction: str) -> str:
    at = {k: i for i, k in enumerate(db["nodes"])}
    return "\n".join(
        [f"flowchart {direction}"]
        + ['n{}["{}"]'.format(at[n["id"]], n["label"].replace('"', "#quot;")) for n in rows("nodes")]
        + [f"n{at[e['source']]} --> n{at[e['target']]}" for e in rows("edges")]
    )


server.serve()
