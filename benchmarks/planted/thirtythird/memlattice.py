"""Long-term memory for an assistant: one JSON Lines file, mem_N ids, importance scores, links and bare JSON replies."""

import json
import re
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
    string,
    strings,
)

FAULTS = {
    "zero_importance_defaulted": (["store_memory"], "An importance of 0 is stored as the default, 0.5."),
    "update_clears_tags": (["update_memory"], "An update that leaves tags out empties them."),
    "id_from_count": (["store_memory"], "After a deletion, a new memory takes the id of a live one and replaces it."),
    "query_is_regex": (["search_memories"], "The query is run as a regular expression, so C++ or (draft) go wrong."),
    "limit_before_filter": (["list_memories"], "The page is cut before the filters apply, so matches go missing."),
    "preview_prunes": (["prune_memories"], "A dry run deletes the memories that it reports."),
    "links_outlive_target": (["delete_memory", "get_memory"], "Links to a deleted memory stay on the other memories."),
}
server = Server("memlattice", FAULTS, "Keep what is worth remembering. Memories persist between conversations.")
FILE = Path.home() / ".memlattice" / "memory.jsonl"
ID = string("Memory id, such as mem_1", pattern="^mem_[0-9]{1,9}$")
CONTENT = string("What to remember", minLength=1, maxLength=10000)
TYPE = string("Kind of memory", enum=["fact", "preference", "decision", "event"])
IMPORTANCE = number("From 0 (trivial) to 1 (vital)", minimum=0, maximum=1)
TAGS = strings("Tags, kept as given")
LIMIT = integer("Most memories to return", minimum=1, maximum=200, default=20)


class Store:
    """The first line of the file counts the ids issued, and each other line is a memory."""

    def __init__(self) -> None:
        rows = [json.loads(line) for line in FILE.read_bytes().splitlines()] if FILE.exists() else [{"issued": 0}]
        self.issued: int = rows[0]["issued"]
        self.memories: dict[str, Json] = {row["id"]: row for row in rows[1:]}

    def save(self) -> None:
        FILE.parent.mkdir(parents=True, exist_ok=True)
        draft = FILE.with_suffix(".tmp")
        draft.write_text("".join(json.dumps(row) + "\n" for row in [{"issued": self.issued}, *self.memories.values()]))
        draft.replace(FILE)

    def get(self, id: str) -> Json:
        if id not in self.memories:
            raise Refusal(f"Memory {id} not found")
        return self.memories[id]

    def unlink(self, id: str) -> None:
        for memory in self.memories.values():
            memory["links"] = [link for link in memory["links"] if link["target_id"] != id]


@server.tool(
    "Store a new memory. The importance is 0.5 unless given.",
    ADDS,
    content=CONTENT,
    type=TYPE | {"default": "fact"},
    importance=IMPORTANCE,
    tags=TAGS,
)
def store_memory(content: str, type: str, importance: float | None = None, tags: list[str] | None = None) -> Json:
    store = Store()
    store.issued += 1
    id = f"mem_{len(store.memories) + 1 if server.fault('id_from_count') else store.issued}"
    if importance is None or (not importance and server.fault("zero_importance_defaulted")):
        importance = 0.5
    memory = {"id": id, "content": content, "type": type, "importance": importance, "tags": tags or []}
    store.memories[id] = memory | {"links": [], "created_at": now()}
    store.save()
    return store.memories[id]


@server.tool("Get one memory with its outgoing links.", READS, id=ID)
def get_memory(id: str) -> Json:
    return Store().get(id)


@server.tool(
    "Update a memory. Fields that are left out stay as they are; tags, if given, replace the old ones.",
    IDEMPOTENT,
    id=ID,
    content=CONTENT,
    type=TYPE,
    importance=IMPORTANCE,
    tags=TAGS,
)
def update_memory(id: str, **changes: Any) -> Json:
    store = Store()
    if server.fault("update_clears_tags"):
        changes.setdefault("tags", [])
    store.get(id).update(changes)
    store.save()
    return store.get(id)


@server.tool("Delete a memory, and every link to or from it.", CHANGES, id=ID)
def delete_memory(id: str) -> Json:
    store = Store()
    del store.memories[store.get(id)["id"]]
    if not server.fault("links_outlive_target"):
        store.unlink(id)
    store.save()
    return {"deleted": id}


@server.tool(
    "Link one memory to another. A link that already exists is left as it is.",
    ADDS | {"idempotentHint": True},
    source_id=ID,
    target_id=ID,
    relation=string("How the source bears on the target", enum=["related_to", "supports", "contradicts"]),
)
def link_memories(source_id: str, target_id: str, relation: str) -> Json:
    store = Store()
    source, link = store.get(source_id), {"target_id": store.get(target_id)["id"], "relation": relation}
    if source_id == target_id:
        raise Refusal("A memory cannot be linked to itself")
    if link not in source["links"]:
        source["links"].append(link)
    store.save()
    return source


@server.tool(
    "Find memories whose content contains the query as plain text, ignoring case. Most important first.",
    READS,
    query=string("Text to look for", minLength=1),
    limit=LIMIT,
)
def search_memories(query: str, limit: int) -> Json:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    found = [memory for memory in Store().memories.values() if pattern.search(memory["content"])]
    return {"results": sorted(found, key=lambda memory: -memory["importance"])[:limit], "total_matches": len(found)}


@server.tool(
    "List the memories that match every filter given, newest first.",
    READS,
    type=TYPE,
    tag=string("Only memories with exactly this tag", minLength=1),
    limit=LIMIT,
    offset=integer("Matches to skip", minimum=0, default=0),
)
def list_memories(limit: int, offset: int, type: str = "", tag: str = "") -> Json:
    def matching(memories: list[Json]) -> list[Json]:
        return [one for one in memories if type in ("", one["type"]) and (not tag or tag in one["tags"])]

    everything, page = list(reversed(Store().memories.values())), slice(offset, offset + limit)
    if server.fault("limit_before_filter"):
        return {"memories": matching(everything[page])}
    return {"memories": matching(everything)[page]}


@server.tool(
    "Delete every memory whose importance is below a threshold, and its links. A dry run only reports them.",
    CHANGES,
    below=number("Memories less important than this go", minimum=0, maximum=1),
    dry_run=boolean("Report without deleting", default=False),
)
def prune_memories(below: float, dry_run: bool) -> Json:
    store = Store()
    ids = [id for id, memory in store.memories.items() if memory["importance"] < below]
    for id in ids:
        del store.memories[id]
        store.unlink(id)
    if not dry_run or server.fault("preview_prunes"):
        store.save()
    return {"dry_run": dry_run, "would_delete" if dry_run else "deleted": ids}


server.serve()
