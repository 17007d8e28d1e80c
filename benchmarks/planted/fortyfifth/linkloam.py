"""A knowledge graph with camelCase names and batch creation, kept in one JSON file."""

from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    integer,
    mapping,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "disconnect_ignores_relation": (["disconnectNodes"], "Every edge from the source to the target is removed."),
    "rename_skips_incoming": (["renameNode"], "Edges that point at a renamed node keep its old name."),
    "batch_half_applied": (["createNodes"], "A refused batch still creates the nodes before the taken name."),
    "edge_duplicated": (["connectNodes"], "Connecting the same nodes with the same relation again adds a second edge."),
    "query_case_kept": (["searchNodes"], "A query with a capital letter finds nothing."),
    "evidence_not_written": (["connectNodes"], "The evidence of an edge is empty after a restart."),
    "walk_one_too_far": (["getNeighborhood"], "Nodes one hop beyond maxHops are returned."),
}
server = Server("linkloam", FAULTS, "A persistent graph of things, facts about them and the edges between them.", True)
FILE = Path.home() / ".local" / "share" / "linkloam" / "graph.json"
stored: Json = read_json(FILE, {"nodes": [], "edges": []})
nodes: dict[str, Json] = {node["name"]: node for node in stored["nodes"]}
edges: list[Json] = [{"evidence": ""} | edge for edge in stored["edges"]]
NAME = string("The exact name of a node", minLength=1, maxLength=200)
RELATION = string("The kind of edge, such as worksAt", minLength=1, maxLength=100)
NODE = mapping(
    "A new node",
    properties={
        "name": NAME,
        "nodeType": string("Such as person or project", minLength=1),
        "facts": strings("What is known about it. Repeats are kept once"),
    },
    required=["name", "nodeType"],
    additionalProperties=False,
)


def save() -> None:
    fields = ["source", "relation", "target"] + ([] if server.fault("evidence_not_written") else ["evidence"])
    write_json(FILE, {"nodes": [*nodes.values()], "edges": [{key: edge[key] for key in fields} for edge in edges]})


def find(name: str) -> Json:
    if name not in nodes:
        raise Refusal(f"Node not found: {name}")
    return nodes[name]


def touching(name: str) -> list[Json]:
    return [edge for edge in edges if name in (edge["source"], edge["target"])]


def between(source: str, target: str) -> list[Json]:
    return [edge for edge in edges if (edge["source"], edge["target"]) == (source, target)]


@server.tool(
    "Create nodes. If any name is taken, the call fails and none is created.",
    ADDS,
    newNodes=array("The nodes to create", items=NODE, minItems=1),
)
def createNodes(newNodes: list[Json]) -> Json:
    batch: dict[str, Json] = {}
    for node in newNodes:
        if node["name"] in nodes or node["name"] in batch:
            raise Refusal(f"Node name is taken: {node['name']}")
        batch[node["name"]] = node | {"facts": [*dict.fromkeys(node.get("facts", []))]}
        if server.fault("batch_half_applied"):
            nodes.update(batch)
    nodes.update(batch)
    save()
    return {"created": [*batch.values()]}


@server.tool("Get a node with its facts and all edges from or to it.", READS, name=NAME)
def getNode(name: str) -> Json:
    return {"node": find(name), "edges": touching(name)}


@server.tool(
    "Add facts to a node. Those it already has are skipped.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    facts=strings("The facts to add", minItems=1),
)
def addFacts(name: str, facts: list[str]) -> Json:
    node = find(name)
    node["facts"] = [*dict.fromkeys(node["facts"] + facts)]
    save()
    return {"node": node}


@server.tool(
    "Add a directed edge between existing nodes. If that edge exists, only its evidence is replaced, when given.",
    IDEMPOTENT,
    source=NAME,
    relation=RELATION,
    target=NAME,
    evidence=string("How this is known"),
)
def connectNodes(source: str, relation: str, target: str, evidence: str | None = None) -> Json:
    same = [edge for edge in between(find(source)["name"], find(target)["name"]) if edge["relation"] == relation]
    if not same or server.fault("edge_duplicated"):
        same = [{"source": source, "relation": relation, "target": target, "evidence": ""}]
        edges.extend(same)
    if evidence is not None:
        same[0]["evidence"] = evidence
    save()
    return {"edge": same[0]}


@server.tool("Remove one edge.", CHANGES, source=NAME, relation=RELATION, target=NAME)
def disconnectNodes(source: str, relation: str, target: str) -> Json:
    named = [edge for edge in between(source, target) if edge["relation"] == relation]
    if not named:
        raise Refusal(f"Edge not found: {source} {relation} {target}")
    for edge in between(source, target) if server.fault("disconnect_ignores_relation") else named:
        edges.remove(edge)
    save()
    return {"removed": named[0]}


@server.tool("Give a node a name that is not taken. Its edges follow it.", CHANGES, name=NAME, newName=NAME)
def renameNode(name: str, newName: str) -> Json:
    find(name)
    if newName in nodes:
        raise Refusal(f"Node name is taken: {newName}")
    nodes[newName] = nodes.pop(name) | {"name": newName}
    ends = ["source"] if server.fault("rename_skips_incoming") else ["source", "target"]
    for edge in edges:
        edge.update({end: newName for end in ends if edge[end] == name})
    save()
    return {"node": nodes[newName]}


@server.tool("Delete a node and all edges from or to it.", CHANGES, name=NAME)
def deleteNode(name: str) -> Json:
    find(name)
    attached = touching(name)
    edges[:] = [edge for edge in edges if edge not in attached]
    del nodes[name]
    save()
    return {"deleted": name, "edgesRemoved": len(attached)}


@server.tool("Find nodes whose name, type or facts contain some text, ignoring case.", READS, query=string("The text"))
def searchNodes(query: str) -> Json:
    wanted = query if server.fault("query_case_kept") else query.casefold()
    found = [
        node
        for node in nodes.values()
        if any(wanted in text.casefold() for text in (node["name"], node["nodeType"], *node["facts"]))
    ]
    return {"nodes": found, "totalCount": len(found)}


@server.tool(
    "Name the other nodes within maxHops edges of a node, following edges in either direction.",
    READS,
    name=NAME,
    maxHops=integer("How many edges away to look", minimum=1, maximum=6, default=1),
)
def getNeighborhood(name: str, maxHops: int) -> Json:
    reached = {find(name)["name"]}
    for _ in range(maxHops + 1 if server.fault("walk_one_too_far") else maxHops):
        reached |= {edge[end] for near in reached for edge in touching(near) for end in ("source", "target")}
    return {"neighbors": sorted(reached - {name})}


@server.tool("Read every node and edge.", READS)
def dumpGraph() -> Json:
    return {"nodes": [*nodes.values()], "edges": edges}


server.serve()
