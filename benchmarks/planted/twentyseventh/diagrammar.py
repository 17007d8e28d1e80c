"""A mind-map builder: trees held in memory, camelCase tools, short hex ids and outline replies."""

import secrets
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "move_into_own_branch": (["moveNode"], "A node can be moved under its own descendant, and the branch vanishes."),
    "remove_leaves_orphans": (["removeNode", "findNodes"], "A removed node's grandchildren stay, and are still found."),
    "edit_by_label": (["editNode"], "An edit changes every node of the map that has the same label."),
    "depth_off_by_one": (["renderOutline"], "maxDepth shows one level too few."),
    "find_case_sensitive": (["findNodes"], "The query is not lower-cased, so one with a capital finds nothing."),
    "copy_drops_note": (["copyBranch"], "The copies have no notes."),
}
server = Server("diagrammar", FAULTS, "Build mind maps node by node. They are held in memory, for this session only.")
maps: dict[str, dict[str, Json]] = {}
MAP = string("The map's name", minLength=1, maxLength=100)
NODE = string("A node's id. The centre of every map is root")
LABEL = string("The text on the node", minLength=1, maxLength=200, pattern=r"^[^\r\n]+$")
NOTE = string("A longer note behind the node")
STARRED = boolean("Whether the node is highlighted")


def nodes_of(name: str, *needed: str) -> dict[str, Json]:
    if name not in maps:
        raise Refusal(f'Error: no map named "{name}"')
    for id in needed:
        if id not in maps[name]:
            raise Refusal(f'Error: no node "{id}" in map "{name}"')
    return maps[name]


def branch(nodes: dict[str, Json], top: str) -> list[tuple[int, Json]]:
    """The node and all below it, parents first, each with its depth."""
    found, seen, stack = [], set(), [(0, nodes[top])]
    while stack:
        depth, node = stack.pop()
        if node["id"] not in seen:
            seen.add(node["id"])
            found.append((depth, node))
            stack += [(depth + 1, child) for child in reversed(nodes.values()) if child["parentId"] == node["id"]]
    return found


def attach(nodes: dict[str, Json], fields: Json) -> Json:
    id = secrets.token_hex(5)
    nodes[id] = {"id": id, "note": "", "starred": False} | fields | {"id": id}
    return nodes[id]


@server.tool("Start a map whose centre node, root, shows the topic. Fails if the name is taken.", map=MAP, topic=LABEL)
def createMap(map: str, topic: str) -> Json:
    if map in maps:
        raise Refusal(f'Error: a map named "{map}" already exists')
    maps[map] = {"root": {"id": "root", "note": "", "starred": False, "parentId": None, "label": topic}}
    return {"map": map, "rootId": "root"}


@server.tool("List the maps, each with its topic and its number of nodes, root included.")
def listMaps() -> list[Json]:
    return [{"map": name, "topic": nodes["root"]["label"], "nodeCount": len(nodes)} for name, nodes in maps.items()]


@server.tool("Add a node.", map=MAP, parentId=NODE | {"default": "root"}, label=LABEL, note=NOTE, starred=STARRED)
def addNode(map: str, parentId: str, label: str, **fields: Any) -> Json:
    return attach(nodes_of(map, parentId), {"parentId": parentId, "label": label} | fields)


@server.tool("Change the given fields of one node.", map=MAP, nodeId=NODE, label=LABEL, note=NOTE, starred=STARRED)
def editNode(map: str, nodeId: str, **changes: Any) -> Json:
    nodes = nodes_of(map, nodeId)
    field = "label" if server.fault("edit_by_label") else "id"
    for node in [node for node in nodes.values() if node[field] == nodes[nodeId][field]]:
        node.update(changes)
    return nodes[nodeId]


@server.tool(
    "Move a node, with all below it, under a new parent. Fails if the new parent is in the node's own branch.",
    map=MAP,
    nodeId=NODE,
    parentId=NODE,
)
def moveNode(map: str, nodeId: str, parentId: str) -> Json:
    nodes = nodes_of(map, nodeId, parentId)
    inside = [nodeId] if server.fault("move_into_own_branch") else [node["id"] for _, node in branch(nodes, nodeId)]
    if nodeId == "root" or parentId in inside:
        raise Refusal("Error: a node cannot be moved into its own branch")
    nodes[nodeId]["parentId"] = parentId
    return nodes[nodeId]


@server.tool("Copy a node and all below it, with every field, under a parent.", map=MAP, nodeId=NODE, parentId=NODE)
def copyBranch(map: str, nodeId: str, parentId: str) -> Json:
    nodes = nodes_of(map, nodeId, parentId)
    copies: dict[str, str] = {}
    for depth, node in branch(nodes, nodeId):
        fields = node | {"parentId": copies[node["parentId"]] if depth else parentId}
        if server.fault("copy_drops_note"):
            del fields["note"]
        copies[node["id"]] = attach(nodes, fields)["id"]
    return {"id": copies[nodeId], "copied": len(copies)}


@server.tool("Remove a node and everything below it. The root cannot be removed.", map=MAP, nodeId=NODE)
def removeNode(map: str, nodeId: str) -> Json:
    nodes = nodes_of(map, nodeId)
    if nodeId == "root":
        raise Refusal("Error: the root cannot be removed")
    shallow = server.fault("remove_leaves_orphans")
    doomed = [node["id"] for depth, node in branch(nodes, nodeId) if depth < 2 or not shallow]
    for id in doomed:
        del nodes[id]
    return {"removed": doomed}


@server.tool(
    "Return a map's nodes in full: all of them, or those whose label or note contains the query, ignoring case.",
    map=MAP,
    query=string("The text to look for", default=""),
)
def findNodes(map: str, query: str) -> list[Json]:
    text = query if server.fault("find_case_sensitive") else query.casefold()
    return [node for node in nodes_of(map).values() if any(text in node[key].casefold() for key in ("label", "note"))]


@server.tool(
    "Draw a map as an indented outline of labels and ids.",
    map=MAP,
    maxDepth=integer("Levels to show below the root: 1 shows the root and its children. All by default", minimum=1),
)
def renderOutline(map: str, maxDepth: int = 0) -> str:
    deepest = maxDepth - 1 if server.fault("depth_off_by_one") else maxDepth
    rows = [(depth, node) for depth, node in branch(nodes_of(map), "root") if not maxDepth or depth <= deepest]
    return "\n".join(f"{'  ' * depth}- {node['label']} [{node['id']}]" for depth, node in rows)


server.serve()
