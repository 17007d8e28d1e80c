"""Long-term memory for assistants: one JSON file, UUIDs, camelCase, structured replies and parallel calls."""

import re
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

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
    strings,
    write_json,
)

FAULTS = {
    "zero_confidence": (["storeMemory", "getMemory"], "A confidence of 0 is stored as the default of 0.5."),
    "metadata_replaced": (["reviseMemory"], "Metadata is replaced instead of merged, so the other keys are lost."),
    "query_is_regex": (["searchMemories"], "The query is run as a regular expression, so brackets miss or fail."),
    "stale_search_text": (["reviseMemory", "searchMemories"], "Search goes on matching the text before a revision."),
    "dry_run_purges": (["purgeScope"], "A dry run deletes the memories that it reports."),
    "any_tag_matches": (["listMemories"], "With several tags, a memory that has only one of them is listed."),
    "unlocked_writes": (["storeMemory", "listMemories"], "Writes made at the same time overwrite one another."),
}
server = Server("amberline", FAULTS, "Memories persist between sessions, and are grouped in scopes.", structured=True)
FILE = Path.home() / ".amberline" / "memories.json"
LOCK = threading.Lock()
ID = string("The memory's UUID", minLength=1)
TEXT = string("What to remember", minLength=1)
SCOPE = string("A project or topic that the memory belongs to", minLength=1, maxLength=100)
CONFIDENCE = number("How sure it is, from 0 to 1", minimum=0, maximum=1)


@contextmanager
def editing() -> Iterator[Json]:
    with nullcontext() if server.fault("unlocked_writes") else LOCK:
        memories = read_json(FILE, {})
        yield memories
        write_json(FILE, memories)


def pick(memories: Json, id: str) -> Json:
    if id not in memories:
        raise Refusal(f"Memory not found: {id}")
    return memories[id]


def public(memory: Json) -> Json:
    return {field: value for field, value in memory.items() if field != "searchText"}


@server.tool(
    "Store a new memory. Its confidence is 0.5 unless given.",
    ADDS,
    text=TEXT,
    scope=SCOPE | {"default": "general"},
    tags=strings("Labels", default=[]),
    confidence=CONFIDENCE,
    metadata=mapping("Any further keys and values", default={}),
)
def storeMemory(text: str, scope: str, tags: list[str], metadata: Json, confidence: float = 0.5) -> Json:
    if server.fault("zero_confidence"):
        confidence = confidence or 0.5
    memory = {"id": str(uuid.uuid4()), "text": text, "scope": scope, "tags": list(dict.fromkeys(tags))}
    memory |= {"confidence": confidence, "metadata": metadata, "createdAt": now(), "searchText": text.casefold()}
    with editing() as memories:
        memories[memory["id"]] = memory
    return {"memory": public(memory)}


@server.tool("Get a memory by its id.", READS, id=ID)
def getMemory(id: str) -> Json:
    return {"memory": public(pick(read_json(FILE, {}), id))}


@server.tool(
    "Change the fields given and no others. Metadata is merged key by key into what the memory has.",
    IDEMPOTENT,
    id=ID,
    text=TEXT,
    scope=SCOPE,
    confidence=CONFIDENCE,
    metadata=mapping("Keys to add or overwrite"),
)
def reviseMemory(id: str, **changes: Any) -> Json:
    with editing() as memories:
        memory = pick(memories, id)
        if "metadata" in changes and not server.fault("metadata_replaced"):
            changes["metadata"] = memory["metadata"] | changes["metadata"]
        memory |= changes
        if not server.fault("stale_search_text"):
            memory["searchText"] = memory["text"].casefold()
    return {"memory": public(memory)}


@server.tool(
    "Add and remove tags. A tag named in both lists is removed.",
    IDEMPOTENT,
    id=ID,
    add=strings("Tags to add", default=[]),
    remove=strings("Tags to remove", default=[]),
)
def retagMemory(id: str, add: list[str], remove: list[str]) -> Json:
    with editing() as memories:
        memory = pick(memories, id)
        memory["tags"] = [tag for tag in dict.fromkeys(memory["tags"] + add) if tag not in remove]
    return {"memory": public(memory)}


@server.tool(
    "List memories, oldest first.",
    READS,
    scope=SCOPE,
    tags=strings("Only memories that have every one of these tags", default=[]),
    page=integer("Page number, from 1", minimum=1, default=1),
    perPage=integer("Memories on a page", minimum=1, maximum=100, default=20),
)
def listMemories(tags: list[str], page: int, perPage: int, scope: str = "") -> Json:
    test = any if tags and server.fault("any_tag_matches") else all
    scoped = [one for one in read_json(FILE, {}).values() if scope in ("", one["scope"])]
    found = [public(one) for one in scoped if test(tag in one["tags"] for tag in tags)]
    end = page * perPage
    return {"memories": found[end - perPage : end], "totalCount": len(found), "hasMore": end < len(found)}


@server.tool(
    "Find all memories whose text contains the query as plain text, ignoring case.",
    READS,
    query=string("Text to find", minLength=1),
)
def searchMemories(query: str) -> Json:
    pattern = re.compile(query.casefold() if server.fault("query_is_regex") else re.escape(query.casefold()))
    return {"memories": [public(one) for one in read_json(FILE, {}).values() if pattern.search(one["searchText"])]}


@server.tool("Delete one memory permanently.", CHANGES, id=ID)
def forgetMemory(id: str) -> Json:
    with editing() as memories:
        pick(memories, id)
        del memories[id]
    return {"forgotten": id}


@server.tool(
    "Delete every memory in a scope.",
    IDEMPOTENT,
    scope=SCOPE,
    dryRun=boolean("Only report what would be deleted", default=False),
)
def purgeScope(scope: str, dryRun: bool) -> Json:
    with editing() as memories:
        ids = [id for id, memory in memories.items() if memory["scope"] == scope]
        if not dryRun or server.fault("dry_run_purges"):
            for id in ids:
                del memories[id]
    return {"ids": ids, "count": len(ids), "dryRun": dryRun}


server.serve(parallel=True)
