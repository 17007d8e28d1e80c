"""A knowledge graph of nodes, facts and links: camelCase tools, JSON replies and one JSON file."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, mapping, read_json, string, strings, write_json

FAULTS = {
    "batch_half_added": (["addNodes"], "A batch refused for a name that is taken keeps the nodes before that one."),
    "fact_by_substring": (["removeFact"], "Removing a fact also removes the node's other facts that contain its text."),
    "link_twice": (["linkNodes"], "Making the same link again stores it twice."),
    "unlink_any_relation": (["unlinkNodes"], "Every link from the source to the target goes, whatever its relation."),
    "rename_skips_incoming": (["renameNode"], "Links that point at a renamed node keep its old name."),
    "delete_not_saved": (["deleteNode"], "A deletion is not written, so the node is back after a restart."),
    "query_is_regex": (["searchNodes"], "The query is run as a regular expression, so brackets in it miss or fail."),
}
server = Server("knotwork", FAULTS, "Long-term memory as a graph. It is saved on disk between conversations.")
FILE = Path.home() / ".knotwork" / "graph.json"
NAME = string("The node's exact name", minLength=1, maxLength=200)
KIND = string("Such as person, project or place", minLength=1, maxLength=100)
NODE = mapping(
    "A node",
    properties={"name": NAME, "nodeType": KIND, "facts": strings("Short statements about it; repeats are kept once")},
    required=["name", "nodeType"],
    additionalProperties=False,
)
LINK = {
    "source": string("Name of the node that the link starts at", minLength=1),
    "target": string("Name of the node that the link points at", minLength=1),
    "relation": string("In the active voice, such as worksAt", minLength=1, maxLength=100),
}
graph = read_json(FILE, {"nodes": [], "links": []})


def save() -> None:
    write_json(FILE, graph)


def exists(name: str) -> bool:
    return any(node["name"] == name for node in graph["nodes"])


def find(name: str) -> Json:
    for node in graph["nodes"]:
        if node["name"] == name:
            return node
    raise Refusal(f"Node not found: {name}")


def links_of(name: str) -> list[Json]:
    return [link for link in graph["links"] if name in (link["source"], link["target"])]


@server.tool(
    "Create nodes. If any name is taken, the call fails and none of them is created.",
    ADDS,
    nodes=array("The new nodes", items=NODE, minItems=1),
)
def addNodes(nodes: list[Json]) -> Json:
    fresh: list[Json] = []
    for node in nodes:
        if exists(node["name"]) or any(other["name"] == node["name"] for other in fresh):
            if server.fault("batch_half_added"):
                graph["nodes"] += fresh
            raise Refusal(f"Node name is taken: {node['name']}")
        fresh.append(node | {"facts": list(dict.fromkeys(node.get("facts", [])))})
    graph["nodes"] += fresh
    save()
    return {"createdNodes": fresh}


@server.tool("Get one node with its facts and its links in both directions.", READS, name=NAME)
def getNode(name: str) -> Json:
    return find(name) | {"links": links_of(name)}


@server.tool(
    "Add facts to a node. Facts that it already has are skipped.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    facts=strings("The facts to add", minItems=1),
)
def addFacts(name: str, facts: list[str]) -> Json:
    node = find(name)
    added = [fact for fact in dict.fromkeys(facts) if fact not in node["facts"]]
    node["facts"] += added
    save()
    return {"name": name, "addedFacts": added}


@server.tool("Remove one fact from a node.", CHANGES, name=NAME, fact=string("The fact's exact text", minLength=1))
def removeFact(name: str, fact: str) -> Json:
    node = find(name)
    if fact not in node["facts"]:
        raise Refusal(f"{name} has no such fact")
    loose = server.fault("fact_by_substring")
    node["facts"] = [old for old in node["facts"] if not (fact in old if loose else fact == old)]
    save()
    return {"name": name, "removedFact": fact}


@server.tool("Link two existing nodes, unless that link exists.", ADDS | {"idempotentHint": True}, **LINK)
def linkNodes(source: str, target: str, relation: str) -> Json:
    link = {"source": find(source)["name"], "target": find(target)["name"], "relation": relation}
    if link not in graph["links"] or server.fault("link_twice"):
        graph["links"].append(link)
        save()
    return {"link": link}


@server.tool("Remove the link with this source, target and relation.", CHANGES, **LINK)
def unlinkNodes(source: str, target: str, relation: str) -> Json:
    link = {"source": source, "target": target, "relation": relation}
    if link not in graph["links"]:
        raise Refusal("Link not found")
    compared = ["source", "target"] if server.fault("unlink_any_relation") else list(link)
    graph["links"] = [old for old in graph["links"] if any(old[field] != link[field] for field in compared)]
    save()
    return {"removedLink": link}


@server.tool(
    "Rename a node. Its facts and links follow it. Fails if the new name is taken.",
    CHANGES,
    name=NAME,
    newName=NAME | {"description": "The name to give it"},
)
def renameNode(name: str, newName: str) -> Json:
    node = find(name)
    if exists(newName):
        raise Refusal(f"Node name is taken: {newName}")
    node["name"] = newName
    ends = ["source"] if server.fault("rename_skips_incoming") else ["source", "target"]
    for link in links_of(name):
        link.update({end: newName for end in ends if link[end] == name})
    save()
    return {"renamedNode": node}


@server.tool("Delete a node, with its facts and every link from or to it.", CHANGES, name=NAME)
def deleteNode(name: str) -> Json:
    graph["nodes"].remove(find(name))
    gone = links_of(name)
    graph["links"] = [link for link in graph["links"] if link not in gone]
    if not server.fault("delete_not_saved"):
        save()
    return {"deletedNode": name, "deletedLinkCount": len(gone)}


@server.tool(
    "Find the nodes whose name, type or facts contain a text, ignoring case.",
    READS,
    query=string("Plain text to look for", minLength=1),
)
def searchNodes(query: str) -> Json:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    found = [one for one in graph["nodes"] if any(map(pattern.search, [one["name"], one["nodeType"], *one["facts"]]))]
    return {"nodes": found, "matchCount": len(found)}


@server.tool("Read every node and link.", READS)
def readGraph() -> Json:
    return graph


server.serve()
