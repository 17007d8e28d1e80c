"""A knowledge graph of nodes, their facts and the typed edges between them, in one JSON file."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, read_json, string, strings, write_json

FAULTS = {
    "create_resets_node": (["create_node"], "A name that is taken replaces that node and its facts."),
    "unlink_any_relation": (["delete_edge"], "Every edge from the source to the target goes, whatever its relation."),
    "edges_left_dangling": (["delete_node"], "Edges that point to the deleted node stay in the graph."),
    "facts_removed_from_copy": (["remove_facts"], "The facts are reported removed but stay on the node."),
    "edges_lost_on_load": (["create_edge"], "Edges are not read back from the file after a restart."),
    "facts_not_searched": (["search_nodes"], "Only names and kinds are searched, not facts."),
    "added_counts_repeats": (["add_facts"], "added counts the facts that were skipped as already known."),
}
server = Server("skeinwork", FAULTS, "A graph that persists across sessions. Node names are case-sensitive.", True)
FILE = Path.home() / ".local" / "share" / "skeinwork" / "graph.json"
stored: Json = read_json(FILE, {"nodes": {}, "edges": []})
nodes: dict[str, Json] = stored["nodes"]
edges: list[Json] = [] if server.fault("edges_lost_on_load") else stored["edges"]
NAME = string("Name of the node", minLength=1, maxLength=200)
EDGE = {
    "source": string("Name of the node where the edge starts", minLength=1),
    "target": string("Name of the node where the edge ends", minLength=1),
    "relation": string("The relation, such as works_at", minLength=1, maxLength=100),
}


def save() -> None:
    write_json(FILE, {"nodes": nodes, "edges": edges})


def node_of(name: str) -> Json:
    if name not in nodes:
        raise Refusal(f"Node '{name}' does not exist")
    return nodes[name]


@server.tool(
    "Create a node. A name that is taken is refused.",
    ADDS,
    name=NAME,
    kind=string("What sort of thing it is, such as person", minLength=1, maxLength=100),
    facts=strings("Statements about it; repeats are kept once"),
)
def create_node(name: str, kind: str, facts: list[str] | None = None) -> Json:
    if name in nodes and not server.fault("create_resets_node"):
        raise Refusal(f"Node '{name}' already exists")
    nodes[name] = {"name": name, "kind": kind, "facts": list(dict.fromkeys(facts or []))}
    save()
    return {"node": nodes[name]}


@server.tool(
    "Add facts to a node, skipping those it has. Returns how many were new.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    facts=strings("Statements to add", minItems=1),
)
def add_facts(name: str, facts: list[str]) -> Json:
    node = node_of(name)
    new = [fact for fact in dict.fromkeys(facts) if fact not in node["facts"]]
    node["facts"] += new
    save()
    return {"name": name, "added": len(facts if server.fault("added_counts_repeats") else new)}


@server.tool(
    "Remove facts from a node. Returns how many it had.",
    CHANGES,
    name=NAME,
    facts=strings("Exact statements to remove", minItems=1),
)
def remove_facts(name: str, facts: list[str]) -> Json:
    node = dict(node_of(name)) if server.fault("facts_removed_from_copy") else node_of(name)
    before = len(node["facts"])
    node["facts"] = [fact for fact in node["facts"] if fact not in facts]
    save()
    return {"name": name, "removed": before - len(node["facts"])}


@server.tool("Link two existing nodes. The same edge is never stored twice.", ADDS | {"idempotentHint": True}, **EDGE)
def create_edge(source: str, target: str, relation: str) -> Json:
    edge = {"source": node_of(source)["name"], "target": node_of(target)["name"], "relation": relation}
    if edge not in edges:
        edges.append(edge)
        save()
    return {"edge": edge}


@server.tool("Delete one edge.", CHANGES, **EDGE)
def delete_edge(source: str, target: str, relation: str) -> Json:
    edge = {"source": source, "target": target, "relation": relation}
    if edge not in edges:
        raise Refusal(f"Edge '{relation}' from '{source}' to '{target}' does not exist")
    keys = ["source", "target"] if server.fault("unlink_any_relation") else list(edge)
    edges[:] = [one for one in edges if any(one[key] != edge[key] for key in keys)]
    save()
    return {"deleted": edge}


@server.tool("Delete a node along with all edges from it and to it.", CHANGES, name=NAME)
def delete_node(name: str) -> Json:
    node_of(name)
    del nodes[name]
    ends = ["source"] if server.fault("edges_left_dangling") else ["source", "target"]
    edges[:] = [one for one in edges if all(one[end] != name for end in ends)]
    save()
    return {"deleted": name}


@server.tool("Read a node and the edges that touch it.", READS, name=NAME)
def get_node(name: str) -> Json:
    return {"node": node_of(name), "edges": [one for one in edges if name in (one["source"], one["target"])]}


@server.tool(
    "Find the nodes whose name, kind or facts contain a text, ignoring case.",
    READS,
    query=string("Literal text to find", minLength=1),
)
def search_nodes(query: str) -> Json:
    def texts(node: Json) -> list[str]:
        return [node["name"], node["kind"], *([] if server.fault("facts_not_searched") else node["facts"])]

    return {"nodes": [one for one in nodes.values() if any(query.casefold() in text.casefold() for text in texts(one))]}


@server.tool("Read the whole graph.", READS)
def dump_graph() -> Json:
    return {"nodes": list(nodes.values()), "edges": edges}


server.serve()
