"""Long-term memory for an assistant: camelCase tools, UUIDs, scopes, and one JSON file read at start."""

import re
from collections import Counter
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
    mapping,
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "metadata_replaced": (["reviseMemory"], "The metadata given replaces the old metadata instead of merging with it."),
    "zero_confidence": (["storeMemory"], "A confidence of 0 is stored as the default, 0.8."),
    "query_is_regex": (["searchMemories"], "The query is used as a regular expression, so brackets miss or fail."),
    "pins_not_saved": (["setPinned", "getMemory"], "Pins are left out of the file, and are gone after a restart."),
    "rename_takes_prefix": (["renameScope"], "Scopes whose names merely begin with the old name are renamed too."),
    "total_is_page": (["listMemories"], "totalCount is the size of the page, not the number of matches."),
    "stale_index": (["reviseMemory", "searchMemories"], "A revised memory is still searched by its old content."),
}
server = Server("threadkeep", FAULTS, "Remember facts across conversations. Everything is saved to disk.")
FILE = Path.home() / ".threadkeep" / "memories.json"
ID = string("The memory's UUID", minLength=1)
CONTENT = string("The fact to remember", minLength=1)
SCOPE = string("A project or topic that groups memories", minLength=1, maxLength=80)
CONFIDENCE = number("How sure the fact is, from 0 to 1", minimum=0, maximum=1)
METADATA = mapping("Free-form keys and values")
memories: dict[str, Json] = {one["id"]: {"pinned": False} | one for one in read_json(FILE, [])}
index: dict[str, str] = {key: one["content"].casefold() for key, one in memories.items()}


def save() -> None:
    skipped = ["pinned"] if server.fault("pins_not_saved") else []
    write_json(FILE, [{key: value for key, value in one.items() if key not in skipped} for one in memories.values()])


def find(key: str) -> Json:
    if key not in memories:
        raise Refusal(f"Memory not found: {key}")
    return memories[key]


def within(scope: str | None) -> list[Json]:
    return [one for one in memories.values() if scope in (None, one["scope"])]


@server.tool(
    "Store a new memory.",
    ADDS,
    content=CONTENT,
    scope=SCOPE | {"default": "general"},
    confidence=CONFIDENCE | {"default": 0.8},
    metadata=METADATA,
)
def storeMemory(content: str, scope: str, confidence: float, metadata: Json | None = None) -> Json:
    if server.fault("zero_confidence"):
        confidence = confidence or 0.8
    key = str(uuid4())
    fields = {"content": content, "scope": scope, "confidence": confidence, "metadata": metadata or {}}
    memories[key] = {"id": key, **fields, "pinned": False, "createdAt": now()}
    index[key] = content.casefold()
    save()
    return {"id": key, "stored": True}


@server.tool("Get one memory.", READS, memoryId=ID)
def getMemory(memoryId: str) -> Json:
    return find(memoryId)


@server.tool(
    "Change the fields given. Metadata is merged: keys that are not mentioned stay.",
    IDEMPOTENT,
    memoryId=ID,
    content=CONTENT,
    confidence=CONFIDENCE,
    metadata=METADATA,
)
def reviseMemory(memoryId: str, **changes: Any) -> Json:
    memory = find(memoryId)
    if "metadata" in changes and not server.fault("metadata_replaced"):
        changes["metadata"] = memory["metadata"] | changes["metadata"]
    memory.update(changes)
    if not server.fault("stale_index"):
        index[memoryId] = memory["content"].casefold()
    save()
    return memory


@server.tool(
    "Pin or unpin a memory. Pinned memories are never pruned.", IDEMPOTENT, memoryId=ID, pinned=boolean("True to pin")
)
def setPinned(memoryId: str, pinned: bool) -> Json:
    find(memoryId)["pinned"] = pinned
    save()
    return {"id": memoryId, "pinned": pinned}


@server.tool("Delete a memory for good, even a pinned one.", CHANGES, memoryId=ID)
def forgetMemory(memoryId: str) -> Json:
    find(memoryId)
    del memories[memoryId], index[memoryId]
    save()
    return {"id": memoryId, "forgotten": True}


@server.tool(
    "Find the memories whose content contains the text, ignoring case.",
    READS,
    query=string("Plain text", minLength=1),
    scope=SCOPE,
)
def searchMemories(query: str, scope: str | None = None) -> Json:
    pattern = query.casefold() if server.fault("query_is_regex") else re.escape(query.casefold())
    return {"matches": [one for one in within(scope) if re.search(pattern, index[one["id"]])]}


@server.tool(
    "List memories, newest first. totalCount counts the matches on all pages.",
    READS,
    scope=SCOPE,
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Memories to skip", minimum=0, default=0),
)
def listMemories(limit: int, offset: int, scope: str | None = None) -> Json:
    found = within(scope)[::-1]
    page = found[offset : offset + limit]
    return {"memories": page, "totalCount": len(page if server.fault("total_is_page") else found)}


@server.tool("List the scopes in use, with the number of memories in each.", READS)
def listScopes() -> Json:
    counts = Counter(one["scope"] for one in memories.values())
    return {"scopes": [{"scope": scope, "memoryCount": count} for scope, count in sorted(counts.items())]}


@server.tool("Rename one scope. Fails if the new name is already in use.", CHANGES, scope=SCOPE, newScope=SCOPE)
def renameScope(scope: str, newScope: str) -> Json:
    if not (moved := within(scope)):
        raise Refusal(f"Scope not found: {scope}")
    if within(newScope):
        raise Refusal(f"Scope already in use: {newScope}")
    if server.fault("rename_takes_prefix"):
        moved = [one for one in memories.values() if one["scope"].startswith(scope)]
    for one in moved:
        one["scope"] = newScope + one["scope"].removeprefix(scope)
    save()
    return {"scope": newScope, "moved": len(moved)}


@server.tool(
    "Delete the unpinned memories whose confidence is below a threshold.",
    IDEMPOTENT,
    below=CONFIDENCE,
    scope=SCOPE,
    dryRun=boolean("Only report what would be deleted", default=False),
)
def pruneMemories(below: float, dryRun: bool, scope: str | None = None) -> Json:
    doomed = [one["id"] for one in within(scope) if one["confidence"] < below and not one["pinned"]]
    if not dryRun:
        for key in doomed:
            del memories[key], index[key]
        save()
    return {"dryRun": dryRun, "ids": doomed}


server.serve()
