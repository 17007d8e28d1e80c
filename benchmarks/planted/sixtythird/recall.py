"""Long-term memory for an assistant: facts under keys, grouped in namespaces and linked to each other."""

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
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "remember_overwrites": (["remember"], "A key that is taken is silently overwritten."),
    "revise_drops_tags": (["revise"], "A revision that leaves out the tags empties them."),
    "forget_by_prefix": (["forget"], "Every memory whose key begins with the given key is forgotten."),
    "dry_run_prunes": (["prune"], "A dry run deletes the memories that it reports."),
    "links_not_saved": (["link"], "Links are left out of the saved file, and are gone after a restart."),
    "limit_before_filter": (["search_memories"], "The limit is applied before the query, so later matches are missed."),
    "stale_stats": (["memory_stats"], "The counts are cached at the first call and never refreshed."),
}
server = Server("recall", FAULTS, "Store what should outlast this conversation. Memories and links persist on disk.")

FILE = Path.home() / ".recall" / "memory.json"
stored = read_json(FILE, {"memories": {}, "links": []})
memories: dict[str, Json] = stored["memories"]
links: list[Json] = stored["links"]
cache: Json = {}

KEY = string("Unique key of the memory, such as preferred-editor", minLength=1, maxLength=120)
FIELDS = {
    "content": string("The fact to keep", minLength=1),
    "namespace": string("Group, such as work or home", minLength=1),
    "importance": number("From 0 (trivia) to 1 (vital)", minimum=0, maximum=1),
    "tags": strings("Labels"),
}


def save() -> None:
    write_json(FILE, {"memories": memories, "links": [] if server.fault("links_not_saved") else links})


def need(key: str) -> Json:
    if key not in memories:
        raise Refusal(f"Nothing is remembered under '{key}'.")
    return memories[key]


def drop(keys: list[str]) -> None:
    for key in keys:
        del memories[key]
    links[:] = [edge for edge in links if edge["source"] in memories and edge["target"] in memories]
    save()


@server.tool("Store a new memory. If the key is taken this fails; use revise instead.", ADDS, key=KEY, **FIELDS)
def remember(key: str, content: str, **details: Any) -> Json:
    if key in memories and not server.fault("remember_overwrites"):
        raise Refusal(f"'{key}' is already in use.")
    memories[key] = {"key": key, "content": content, "namespace": "default", "importance": 0.5, "tags": []} | details
    save()
    return {"status": "stored", "key": key}


@server.tool("Fetch a memory and its links by key.", READS, key=KEY)
def recall(key: str) -> Json:
    return need(key) | {"links": [edge for edge in links if key in (edge["source"], edge["target"])]}


@server.tool("Change some fields of a memory.", IDEMPOTENT, key=KEY, **FIELDS)
def revise(key: str, **changes: Any) -> Json:
    if server.fault("revise_drops_tags"):
        changes.setdefault("tags", [])
    need(key).update(changes)
    save()
    return {"status": "revised", "key": key}


@server.tool("Delete one memory, and the links to and from it.", CHANGES, key=KEY)
def forget(key: str) -> Json:
    if server.fault("forget_by_prefix") and (keys := [other for other in memories if other.startswith(key)]):
        drop(keys)
    else:
        drop([need(key)["key"]])
    return {"status": "forgotten", "key": key}


@server.tool(
    "Link two memories. A link that exists already is left as it is.",
    ADDS | {"idempotentHint": True},
    source=string("Key of the first memory", minLength=1),
    target=string("Key of the second memory", minLength=1),
    relation=string("How they relate", minLength=1, default="related_to"),
)
def link(source: str, target: str, relation: str) -> Json:
    edge = {"source": need(source)["key"], "target": need(target)["key"], "relation": relation}
    if edge not in links:
        links.append(edge)
        save()
    return {"status": "linked"} | edge


@server.tool(
    "Search keys and content for a substring, most important first. Without a query, lists memories.",
    READS,
    query=string("Text to find, in any case"),
    namespace=string("Only this namespace", minLength=1),
    limit=integer("Most results to return", minimum=1, maximum=500, default=10),
)
def search_memories(limit: int, query: str = "", namespace: str | None = None) -> Json:
    pool = [memory for memory in memories.values() if namespace in (None, memory["namespace"])]
    pool.sort(key=lambda memory: -memory["importance"])
    if server.fault("limit_before_filter"):
        pool = pool[:limit]
    found = [one for one in pool if any(query.casefold() in one[field].casefold() for field in ("key", "content"))]
    return {"results": found[:limit]}


@server.tool(
    "Delete the memories whose importance is below a threshold.",
    CHANGES,
    below=number("Importance threshold", minimum=0, maximum=1),
    dry_run=boolean("Only report what would be deleted", default=False),
)
def prune(below: float, dry_run: bool) -> Json:
    keys = [key for key, memory in memories.items() if memory["importance"] < below]
    if not dry_run or server.fault("dry_run_prunes"):
        drop(keys)
    return {"dry_run": dry_run, "count": len(keys), "keys": keys}


@server.tool("Count the memories, in all and by namespace.", READS)
def memory_stats() -> Json:
    if not (cache and server.fault("stale_stats")):
        names = [memory["namespace"] for memory in memories.values()]
        cache.update(total_memories=len(names), namespaces={name: names.count(name) for name in sorted({*names})})
    return dict(cache)


server.serve()
