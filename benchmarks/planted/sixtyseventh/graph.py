"""An in-memory knowledge graph, with one tool for nodes and one for edges."""

import secrets
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, array, boolean, integer, mapping, string

FAULTS = {
    "patch_replaces_properties": (["node"], "A patch drops the properties that it does not name."),
    "remove_leaves_incoming": (["node"], "Removing a node leaves the edges that point to it."),
    "disconnect_any_relation": (["edge"], "Disconnecting removes every edge between the nodes, whatever its relation."),
    "limit_before_filter": (["find_nodes"], "The page is cut before the filters apply, so matches go missing."),
    "ingest_partial": (["ingest"], "A batch that is rejected keeps the nodes before the bad one."),
    "directions_swapped": (["neighbors"], "The directions in and out are swapped."),
}
server = Server("scratch-graph", FAULTS, "A working graph for this session. Nothing is kept after the server stops.")

nodes: dict[str, Json] = {}
edges: list[Json] = []


def need(**values: Any) -> None:
    if missing := [name for name, value in values.items() if value is None]:
        raise Refusal(f"This action needs {' and '.join(missing)}.")


def lookup(node_id: str) -> Json:
    if node_id not in nodes:
        raise Refusal(f"Unknown node {node_id}.")
    return nodes[node_id]


def insert(name: str, kind: str = "concept", properties: Json | None = None) -> Json:
    ensure_free(name)
    node_id = f"n_{secrets.token_hex(5)}"
    nodes[node_id] = {"id": node_id, "name": name, "kind": kind, "properties": properties or {}}
    return nodes[node_id]


def ensure_free(name: str) -> None:
    if any(other["name"] == name for other in nodes.values()):
        raise Refusal(f"A node named {name} already exists.")


@server.tool(
    "Work with nodes. add: create one (names are unique). fetch: read one. patch: change the given fields, merging "
    "properties key by key. remove: delete one together with all its edges.",
    CHANGES,
    action=string("What to do", enum=["add", "fetch", "patch", "remove"]),
    id=string("Node id, for fetch, patch and remove"),
    name=string("Name; required for add", minLength=1),
    kind=string("Such as service, team or concept", minLength=1),
    properties=mapping("Free-form attributes"),
)
def node(action: str, id: str | None = None, **fields: Any) -> Json:
    if action == "add":
        need(name=fields.get("name"))
        return {"node": insert(**fields)}
    need(id=id)
    found = lookup(id)
    if action == "patch":
        if fields.get("name", found["name"]) != found["name"]:
            ensure_free(fields["name"])
        if "properties" in fields and not server.fault("patch_replaces_properties"):
            fields["properties"] = found["properties"] | fields["properties"]
        found.update(fields)
    if action == "remove":
        ends = ["source"] if server.fault("remove_leaves_incoming") else ["source", "target"]
        edges[:] = [link for link in edges if all(link[end] != id for end in ends)]
        del nodes[id]
        return {"removed": id}
    return {"node": found}


@server.tool(
    "Work with directed edges. connect: link two nodes, unless that edge exists. disconnect: remove that one edge. "
    "list: show all edges.",
    CHANGES,
    action=string("What to do", enum=["connect", "disconnect", "list"]),
    source=string("Id of the node it starts at"),
    target=string("Id of the node it points to"),
    relation=string("Such as depends_on", minLength=1, default="related_to"),
)
def edge(action: str, relation: str, source: str | None = None, target: str | None = None) -> Json:
    if action == "list":
        return {"edges": edges}
    need(source=source, target=target)
    link = {"source": lookup(source)["id"], "target": lookup(target)["id"], "relation": relation}
    if action == "connect":
        if link not in edges:
            edges.append(link)
        return {"edge": link}
    if link not in edges:
        raise Refusal("No such edge.")
    edges.remove(link)
    if server.fault("disconnect_any_relation"):
        edges[:] = [other for other in edges if (other["source"], other["target"]) != (source, target)]
    return {"removed": link}


@server.tool(
    "Find nodes, in the order they were added. Without filters, lists them all.",
    READS,
    text=string("Part of the name, any case", default=""),
    kind=string("Only this kind"),
    offset=integer("Matches to skip", minimum=0, default=0),
    limit=integer("Most matches to return", minimum=1, maximum=200, default=25),
)
def find_nodes(text: str, offset: int, limit: int, kind: str | None = None) -> Json:
    def fits(item: Json) -> bool:
        return text.casefold() in item["name"].casefold() and kind in (None, item["kind"])

    matches = [*filter(fits, nodes.values())]
    page = matches[offset : offset + limit]
    if server.fault("limit_before_filter"):
        page = [*filter(fits, [*nodes.values()][offset : offset + limit])]
    return {"nodes": page, "total": len(matches)}


@server.tool(
    "Show the nodes one edge away from a node.",
    READS,
    id=string("Node id"),
    direction=string("out: nodes it points to; in: nodes that point to it", enum=["out", "in", "both"], default="both"),
)
def neighbors(id: str, direction: str) -> Json:
    lookup(id)
    sides = {"out": ("source", "target"), "in": ("target", "source")}
    if server.fault("directions_swapped"):
        sides = {"out": sides["in"], "in": sides["out"]}
    found = [
        {"direction": way, "relation": link["relation"], "node": nodes.get(link[far])}
        for way, (near, far) in sides.items()
        for link in edges
        if direction in (way, "both") and link[near] == id
    ]
    return {"neighbors": found}


ITEM = mapping(
    "A node",
    required=["name"],
    properties={
        "name": string("Unique name", minLength=1),
        "kind": string("Kind", minLength=1),
        "properties": mapping("Free-form attributes"),
    },
)


@server.tool(
    "Add many nodes at once. If any name is taken, none is added.",
    CHANGES,
    items=array("Nodes to add", items=ITEM, minItems=1),
    dry_run=boolean("Only check the batch", default=False),
)
def ingest(items: list[Json], dry_run: bool) -> Json:
    if len({item["name"] for item in items}) < len(items):
        raise Refusal("The batch holds the same name twice.")
    if dry_run or not server.fault("ingest_partial"):
        for item in items:
            ensure_free(item["name"])
    return {"would_add": len(items)} if dry_run else {"added": [insert(**item) for item in items]}


@server.tool("Count the nodes and the edges.", READS)
def graph_stats() -> Json:
    return {"nodes": len(nodes), "edges": len(edges)}


server.serve()
