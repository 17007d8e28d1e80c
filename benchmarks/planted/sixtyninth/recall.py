"""Long-term memory for agents: facts, grouped in scopes and linked to each other."""

import uuid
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
    now,
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "links_not_loaded": (["associate"], "Links are saved under another key than is loaded, so a restart loses them."),
    "associate_duplicates": (["associate"], "Making the same link twice stores it twice."),
    "limit_before_filter": (["recall"], "The limit is applied before the query, so matches are missed."),
    "cursor_repeats": (["timeline"], "Each page after the first starts with the last memory of the page before."),
    "purge_all_scopes": (["purge_scope"], "A purge removes the memories of every scope."),
    "content_truncated": (["remember"], "Content is silently cut at 255 characters."),
}
server = Server("recall", FAULTS, "Memories and their links persist across conversations.")
STORE = Path.home() / ".recall" / "memory.json"
saved = read_json(STORE, {})
memories: dict[str, Json] = saved.get("memories", {})
links: list[Json] = saved.get("links", [])
ID = string("Memory ID")
SCOPE = string("Scope, such as a project name", minLength=1)


def flush() -> None:
    write_json(STORE, {"memories": memories, "relations" if server.fault("links_not_loaded") else "links": links})


def memory(memory_id: str) -> Json:
    if memory_id not in memories:
        raise Refusal(f"No memory with ID {memory_id}")
    return memories[memory_id]


def drop(ids: list[str]) -> None:
    for memory_id in ids:
        del memories[memory_id]
    links[:] = [link for link in links if link["source_id"] in memories and link["target_id"] in memories]
    flush()


def reply(data: Any) -> Json:
    return {"status": "ok", "data": data}


@server.tool(
    "Store a fact for later.",
    ADDS,
    content=string("What to remember", minLength=1, maxLength=10000),
    scope=SCOPE | {"default": "global"},
    tags=strings("Keywords", default=[]),
    importance=number("From 0 to 1", minimum=0, maximum=1, default=0.5),
)
def remember(content: str, scope: str, tags: list[str], importance: float) -> Json:
    memory_id = str(uuid.uuid4())
    if server.fault("content_truncated"):
        content = content[:255]
    fields = {"content": content, "scope": scope, "tags": tags, "importance": importance}
    memories[memory_id] = {"id": memory_id, **fields, "created_at": now()}
    flush()
    return reply(memories[memory_id])


@server.tool(
    "Find memories that contain the query text, most important first.",
    READS,
    query=string("Text to match, case-insensitive", minLength=1),
    scope=SCOPE,
    limit=integer("Maximum results", minimum=1, maximum=100, default=10),
)
def recall(query: str, limit: int, scope: str | None = None) -> Json:
    ranked = sorted((m for m in memories.values() if scope in (None, m["scope"])), key=lambda m: -m["importance"])
    if server.fault("limit_before_filter"):
        ranked = ranked[:limit]
    return reply([m for m in ranked if query.casefold() in m["content"].casefold()][:limit])


@server.tool(
    "Page through all memories, oldest first.",
    READS,
    cursor=string("next_cursor of the previous page"),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
)
def timeline(limit: int, cursor: str | None = None) -> Json:
    ids, start = list(memories), 0
    if cursor:
        if cursor not in memories:
            raise Refusal("Invalid or expired cursor")
        start = ids.index(cursor) + (0 if server.fault("cursor_repeats") else 1)
    page = ids[start : start + limit]
    following = page[-1] if start + limit < len(ids) else None
    return reply({"memories": [memories[key] for key in page], "next_cursor": following, "total": len(ids)})


@server.tool("Show one memory with its links.", READS, id=ID)
def inspect_memory(id: str) -> Json:
    return reply(memory(id) | {"links": [link for link in links if id in (link["source_id"], link["target_id"])]})


@server.tool(
    "Revise a memory's content, tags or importance.",
    IDEMPOTENT,
    id=ID,
    content=string("Corrected content", minLength=1, maxLength=10000),
    tags=strings("Replacement keywords"),
    importance=number("From 0 to 1", minimum=0, maximum=1),
)
def revise(id: str, **changes: Any) -> Json:
    memory(id).update(changes)
    flush()
    return reply(memories[id])


@server.tool(
    "Link two memories. A link that already exists is left as it is.",
    ADDS | {"idempotentHint": True},
    source_id=ID,
    target_id=ID,
    relation=string("Kind of link", minLength=1, default="related_to"),
)
def associate(source_id: str, target_id: str, relation: str) -> Json:
    link = {"source_id": memory(source_id)["id"], "target_id": memory(target_id)["id"], "relation": relation}
    if link not in links or server.fault("associate_duplicates"):
        links.append(link)
    flush()
    return reply(link)


@server.tool("Forget a memory and its links.", CHANGES, id=ID)
def forget(id: str) -> Json:
    drop([memory(id)["id"]])
    return reply({"forgotten": id})


@server.tool(
    "Forget all the memories in one scope.",
    CHANGES,
    scope=SCOPE,
    preview=boolean("Only count them, forget nothing", default=False),
)
def purge_scope(scope: str, preview: bool) -> Json:
    ids = [key for key, item in memories.items() if item["scope"] == scope]
    if ids and not preview:
        drop(list(memories) if server.fault("purge_all_scopes") else ids)
    return reply({"scope": scope, "count": len(ids), "preview": preview})


server.serve()
