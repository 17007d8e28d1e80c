"""Long-term memory for an agent: UUIDs, wrapped JSON, offset paging, a JSON Lines file read at start."""

import json
import re
import uuid
from collections import Counter
from pathlib import Path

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
    now,
    number,
    string,
    strings,
)

FAULTS = {
    "zero_importance": (["store_memory", "get_memory"], "An importance of 0 is stored as the default, 0.5."),
    "update_drops_tags": (["update_memory"], "An update that leaves out tags empties them."),
    "query_is_regex": (["search_memories"], "The query is used as a regular expression, so brackets or + break it."),
    "limit_before_filter": (["search_memories"], "The limit is applied before the namespace filter, losing matches."),
    "delete_not_saved": (["delete_memory"], "A delete is not written to disk, so the memory is back after a restart."),
    "clear_by_prefix": (["clear_namespace"], "Namespaces whose names start with the given one are cleared too."),
    "total_is_page": (["list_memories"], "total is the size of the page, not the number of matching memories."),
}
server = Server("engrams", FAULTS, "Store what is worth remembering. Memories are kept across sessions.")
FILE = Path.home() / ".engrams" / "memories.jsonl"
memories: dict[str, Json] = {
    m["id"]: m for m in map(json.loads, FILE.read_text().splitlines() if FILE.exists() else [])
}
ID = string("The id of the memory.")
CONTENT = string("What to remember.", minLength=1)
TAGS = strings("Free-form tags.")
IMPORTANCE = number("From 0 (trivia) to 1 (vital).", minimum=0, maximum=1)
SCOPE = string("Only this namespace. Leave out for all.", minLength=1)
LIMIT = integer("The most memories to return.", minimum=1, maximum=100, default=10)


def save() -> None:
    FILE.parent.mkdir(parents=True, exist_ok=True)
    draft = FILE.with_suffix(".tmp")
    draft.write_text("".join(json.dumps(memory) + "\n" for memory in memories.values()))
    draft.replace(FILE)


def find(memory_id: str) -> Json:
    if memory_id not in memories:
        raise Refusal(f"Memory not found: {memory_id}")
    return memories[memory_id]


def ok(**data: object) -> Json:
    return {"success": True, "data": data}


@server.tool(
    "Store a new memory and return its id.",
    ADDS,
    content=CONTENT,
    namespace=string("A project or topic to file it under.", minLength=1, default="default"),
    tags=TAGS,
    importance=IMPORTANCE | {"default": 0.5},
)
def store_memory(content: str, namespace: str, importance: float, tags: list[str] | None = None) -> Json:
    if server.fault("zero_importance"):
        importance = importance or 0.5
    key = str(uuid.uuid4())
    fields = {"content": content, "namespace": namespace, "tags": tags or [], "importance": importance}
    memories[key] = {"id": key, **fields, "created_at": now()}
    save()
    return ok(id=key)


@server.tool("Get one memory by its id.", READS, memory_id=ID)
def get_memory(memory_id: str) -> Json:
    return ok(memory=find(memory_id))


@server.tool(
    "List memories, oldest first. total is the number that match, over all pages.",
    READS,
    namespace=SCOPE,
    tag=string("Only memories with this tag.", minLength=1),
    limit=LIMIT,
    offset=integer("How many to skip.", minimum=0, default=0),
)
def list_memories(limit: int, offset: int, namespace: str | None = None, tag: str | None = None) -> Json:
    found = [m for m in memories.values() if namespace in (None, m["namespace"]) and tag in (None, *m["tags"])]
    page = found[offset : offset + limit]
    return ok(memories=page, total=len(page if server.fault("total_is_page") else found), offset=offset)


@server.tool(
    "Find memories whose content contains the text, ignoring case. The most important come first.",
    READS,
    query=string("Plain text to look for.", minLength=1),
    namespace=SCOPE,
    limit=LIMIT,
)
def search_memories(query: str, limit: int, namespace: str | None = None) -> Json:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    found = sorted((m for m in memories.values() if pattern.search(m["content"])), key=lambda m: -m["importance"])
    if server.fault("limit_before_filter"):
        found = found[:limit]
    return ok(results=[m for m in found if namespace in (None, m["namespace"])][:limit])


@server.tool(
    "Change a memory. Fields that are left out keep their values; tags, if given, replace the old tags.",
    IDEMPOTENT,
    memory_id=ID,
    content=CONTENT,
    tags=TAGS,
    importance=IMPORTANCE,
)
def update_memory(memory_id: str, **changes: object) -> Json:
    if server.fault("update_drops_tags"):
        changes.setdefault("tags", [])
    find(memory_id).update(changes)
    save()
    return ok(memory=memories[memory_id])


@server.tool("Permanently delete one memory.", CHANGES, memory_id=ID)
def delete_memory(memory_id: str) -> Json:
    del memories[find(memory_id)["id"]]
    if not server.fault("delete_not_saved"):
        save()
    return ok(deleted=memory_id)


@server.tool(
    "Delete every memory in exactly this namespace.",
    CHANGES,
    namespace=string("The namespace to empty.", minLength=1),
    dry_run=boolean("Only count what would be deleted.", default=False),
)
def clear_namespace(namespace: str, dry_run: bool) -> Json:
    matches = str.startswith if server.fault("clear_by_prefix") else str.__eq__
    doomed = [key for key, memory in memories.items() if matches(memory["namespace"], namespace)]
    if not dry_run:
        for key in doomed:
            del memories[key]
        save()
    return ok(count=len(doomed), dry_run=dry_run)


@server.tool("Count the memories, in all and by namespace.", READS)
def memory_stats() -> Json:
    return ok(total=len(memories), by_namespace=Counter(memory["namespace"] for memory in memories.values()))


server.serve()
