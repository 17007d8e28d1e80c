"""A nested outliner: one JSON tree on disk, UUIDs, camelCase tools and structured replies."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "move_drops_children": (["moveNode", "getOutline"], "A moved node loses everything beneath it."),
    "edit_clears_note": (["editNode", "getNode"], "An edit that omits the note empties it."),
    "position_zero_appends": (["createNode", "getOutline"], "Position 0 puts the new node last instead of first."),
    "query_is_pattern": (["findNodes"], "The query is read as a regular expression."),
    "delete_not_saved": (["deleteNode", "getOutline"], "A deletion not followed by a write is undone by a restart."),
    "copy_shares_ids": (["duplicateNode", "getOutline"], "The descendants of a copy have the ids of the originals."),
    "completion_toggles": (["setCompleted"], "Completing a node that is already completed reopens it."),
}
server = Server("outlinery", FAULTS, "An outline of nested bullet points. Each change is saved to disk.", True)
FILE = Path.home() / ".config" / "outlinery" / "outline.json"
DEEPEST = 50
NODE = string("The node's id", minLength=1)
PARENT = string("Id of the parent node; omit for the top level", minLength=1)
TEXT = string("The bullet's text", minLength=1, maxLength=1000)
NOTE = string("Longer text shown under the bullet")
root: Json = read_json(FILE, {"id": None, "children": []})


def walk(parent: Json, level: int = 1) -> Iterator[tuple[Json, Json, int]]:
    for node in parent["children"]:
        yield node, parent, level
        yield from walk(node, level + 1)


def locate(node_id: str | None) -> tuple[Json, Json, int]:
    """A node, its parent and its level. No id means the root."""
    if node_id is None:
        return root, root, 0
    for found in walk(root):
        if found[0]["id"] == node_id:
            return found
    raise Refusal(f"No node with id {node_id}")


def view(node: Json, parent: Json) -> Json:
    own = {field: value for field, value in node.items() if field != "children"}
    return own | {"parentId": parent["id"]}


def saved(node: Json, parent: Json) -> Json:
    write_json(FILE, root)
    return {"node": view(node, parent)}


def check_level(level: int) -> None:
    if level > DEEPEST:
        raise Refusal(f"An outline has at most {DEEPEST} levels")


def tree(parent: Json, depth: int) -> list[Json]:
    below = [{"children": tree(node, depth - 1)} if depth > 1 else {} for node in parent["children"]]
    return [view(node, parent) | more for node, more in zip(parent["children"], below, strict=True)]


def copied(node: Json, fresh: bool = True) -> Json:
    children = [copied(child, not server.fault("copy_shares_ids")) for child in node["children"]]
    return node | {"id": str(uuid4()) if fresh else node["id"], "children": children}


@server.tool(
    "Create a node, at the top level or under a parent.",
    ADDS,
    text=TEXT,
    note=NOTE,
    parentId=PARENT,
    position=integer("Place among its siblings, 0 being first; last if omitted or past the end", minimum=0),
)
def createNode(text: str, note: str = "", parentId: str | None = None, position: int | None = None) -> Json:
    parent, _, level = locate(parentId)
    check_level(level + 1)
    if position is None or (not position and server.fault("position_zero_appends")):
        position = len(parent["children"])
    node = {"id": str(uuid4()), "text": text, "note": note, "completed": False, "children": []}
    parent["children"].insert(position, node)
    return saved(node, parent)


@server.tool("Get one node, without its children.", READS, nodeId=NODE)
def getNode(nodeId: str) -> Json:
    return {"node": view(*locate(nodeId)[:2])}


@server.tool(
    "Get the whole outline as a tree, or the part beneath one parent.",
    READS,
    parentId=PARENT,
    depth=integer("Levels to include; all if omitted", minimum=1),
)
def getOutline(parentId: str | None = None, depth: int = DEEPEST + 1) -> Json:
    return {"nodes": tree(locate(parentId)[0], depth)}


@server.tool("Change a node's text or note. What is omitted stays.", IDEMPOTENT, nodeId=NODE, text=TEXT, note=NOTE)
def editNode(nodeId: str, **changes: Any) -> Json:
    node, parent, _ = locate(nodeId)
    if server.fault("edit_clears_note"):
        changes.setdefault("note", "")
    node.update(changes)
    return saved(node, parent)


@server.tool(
    "Mark one node as completed or not. Its children are not affected.",
    IDEMPOTENT,
    nodeId=NODE,
    completed=boolean("The state wanted", default=True),
)
def setCompleted(nodeId: str, completed: bool) -> Json:
    node, parent, _ = locate(nodeId)
    node["completed"] = completed and not (node["completed"] and server.fault("completion_toggles"))
    return saved(node, parent)


@server.tool(
    "Move a node, with all beneath it, to the end of a parent's children. Fails if that parent is inside the node.",
    IDEMPOTENT,
    nodeId=NODE,
    parentId=PARENT,
)
def moveNode(nodeId: str, parentId: str | None = None) -> Json:
    node, old, _ = locate(nodeId)
    new, _, level = locate(parentId)
    inside = list(walk({"children": [node]}))
    if any(one is new for one, _, _ in inside):
        raise Refusal("A node cannot be moved into itself")
    check_level(level + max(height for _, _, height in inside))
    old["children"].remove(node)
    new["children"].append(node | {"children": []} if server.fault("move_drops_children") else node)
    return saved(node, new)


@server.tool("Copy a node and all beneath it, with new ids. The copy follows the original.", ADDS, nodeId=NODE)
def duplicateNode(nodeId: str) -> Json:
    node, parent, _ = locate(nodeId)
    copy = copied(node)
    parent["children"].insert(parent["children"].index(node) + 1, copy)
    return saved(copy, parent)


@server.tool("Delete a node and all beneath it.", CHANGES, nodeId=NODE)
def deleteNode(nodeId: str) -> Json:
    node, parent, _ = locate(nodeId)
    parent["children"].remove(node)
    if not server.fault("delete_not_saved"):
        write_json(FILE, root)
    return {"deletedId": nodeId, "deletedCount": 1 + len(list(walk(node)))}


@server.tool(
    "Find the nodes whose text or note contains the query, ignoring case, in outline order.",
    READS,
    query=string("Plain text to look for", minLength=1, maxLength=1000),
)
def findNodes(query: str) -> Json:
    pattern = re.compile(query if server.fault("query_is_pattern") else re.escape(query), re.IGNORECASE)
    nodes = [view(node, parent) for node, parent, _ in walk(root)]
    return {"nodes": [node for node in nodes if pattern.search(node["text"]) or pattern.search(node["note"])]}


server.serve()
