"""Long-term memory for an assistant: SQLite, UUIDs, namespaces and JSON replies."""

import json
import sqlite3
from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string, strings

FAULTS = {
    "zero_importance_defaulted": (["store_memory", "get_memory"], "An importance of 0 is stored as 0.5."),
    "update_clears_tags": (["update_memory"], "An update that gives no tags removes the memory's tags."),
    "like_wildcards": (["search_memories"], "A % or _ in the query acts as a wildcard."),
    "tag_substring": (["list_memories"], "The tag filter also matches tags that merely contain the one given."),
    "clear_by_prefix": (["clear_namespace"], "Namespaces whose names start with the one given are cleared too."),
    "delete_uncommitted": (["delete_memory"], "A deleted memory is back after a restart, unless a write followed."),
    "stats_stale_after_delete": (["memory_stats", "delete_memory"], "Cached counts still include a deleted memory."),
}
server = Server("mindquay", FAULTS, "Store what is worth remembering. Memories are kept between sessions.")
FOLDER = Path.home() / ".local" / "share" / "mindquay"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "memories.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute(
    """CREATE TABLE IF NOT EXISTS memories (id TEXT PRIMARY KEY, namespace TEXT, content TEXT, tags TEXT,
    importance REAL, created_at TEXT, updated_at TEXT)"""
)
cached_stats: Json = {}
ID = string("The memory's UUID", minLength=1)
CONTENT = string("What to remember", minLength=1, maxLength=20000)
NAMESPACE = string("A project or subject that memories are grouped under", minLength=1, maxLength=80)
TAGS = strings("Labels for the memory")
IMPORTANCE = number("From 0 (trivia) to 1 (essential)", minimum=0, maximum=1)
LIMIT = integer("The most memories to return", minimum=1, maximum=200, default=20)
ORDERS = {"newest": "rowid DESC", "oldest": "rowid", "importance": "importance DESC, rowid"}


def select(where: str, values: list[Any], order: str = "newest") -> list[Json]:
    rows = db.execute(f"SELECT * FROM memories WHERE {where} ORDER BY {ORDERS[order]}", values)
    return [dict(row) | {"tags": json.loads(row["tags"])} for row in rows]


def fetch(memory_id: str) -> Json:
    if not (found := select("id = ?", [memory_id])):
        raise Refusal(f"No memory has the id {memory_id}")
    return found[0]


def commit() -> None:
    db.commit()
    cached_stats.clear()


@server.tool(
    "Store a new memory.",
    ADDS,
    content=CONTENT,
    namespace=NAMESPACE | {"default": "general"},
    tags=TAGS | {"default": []},
    importance=IMPORTANCE | {"default": 0.5},
)
def store_memory(content: str, namespace: str, tags: list[str], importance: float) -> Json:
    if server.fault("zero_importance_defaulted"):
        importance = importance or 0.5
    memory_id, at = str(uuid4()), now()
    row = (memory_id, namespace, content, json.dumps(tags, ensure_ascii=False), importance, at, at)
    db.execute("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    commit()
    return {"memory_id": memory_id, "status": "stored"}


@server.tool("Get one memory in full.", READS, memory_id=ID)
def get_memory(memory_id: str) -> Json:
    return {"memory": fetch(memory_id)}


@server.tool(
    "Update a memory. Fields left out keep their values; tags, if given, replace the old ones.",
    IDEMPOTENT,
    memory_id=ID,
    content=CONTENT,
    namespace=NAMESPACE,
    tags=TAGS,
    importance=IMPORTANCE,
)
def update_memory(memory_id: str, **changes: Any) -> Json:
    old = fetch(memory_id)
    if server.fault("update_clears_tags"):
        changes.setdefault("tags", [])
    if (new := old | changes) != old:
        db.execute(
            """UPDATE memories SET content = :content, namespace = :namespace, tags = :tags,
            importance = :importance, updated_at = :updated_at WHERE id = :id""",
            new | {"tags": json.dumps(new["tags"], ensure_ascii=False), "updated_at": now()},
        )
        commit()
    return {"memory_id": memory_id, "status": "updated"}


@server.tool(
    "Find the memories whose content contains the query as written, ignoring case. The most important come first.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=2000),
    namespace=NAMESPACE,
    limit=LIMIT,
)
def search_memories(query: str, limit: int, namespace: str | None = None) -> Json:
    test = "fold(content) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(content), ?)"
    found = select(f"{test} AND namespace = coalesce(?, namespace)", [query.casefold(), namespace], "importance")
    return {"results": found[:limit], "total_matches": len(found)}


@server.tool(
    "Page through the memories that match every filter given.",
    READS,
    namespace=NAMESPACE,
    tag=string("Only memories with exactly this tag", minLength=1),
    order=string("What comes first", enum=list(ORDERS), default="newest"),
    limit=LIMIT,
    offset=integer("How many to skip", minimum=0, default=0),
)
def list_memories(order: str, limit: int, offset: int, namespace: str | None = None, tag: str = "") -> Json:
    where, values = "namespace = coalesce(?, namespace)", [namespace]
    if tag:
        exact = "EXISTS (SELECT 1 FROM json_each(tags) WHERE value = ?)"
        where += f" AND {'instr(tags, ?)' if server.fault('tag_substring') else exact}"
        values.append(tag)
    found = select(where, values, order)
    return {"memories": found[offset : offset + limit], "total": len(found), "has_more": offset + limit < len(found)}


@server.tool("Delete one memory for good.", IDEMPOTENT, memory_id=ID)
def delete_memory(memory_id: str) -> Json:
    fetch(memory_id)
    db.execute("DELETE FROM memories WHERE id = ?", [memory_id])
    if not server.fault("delete_uncommitted"):
        db.commit()
    if not server.fault("stats_stale_after_delete"):
        cached_stats.clear()
    return {"memory_id": memory_id, "status": "deleted"}


@server.tool(
    "Delete every memory in one namespace.",
    IDEMPOTENT,
    namespace=NAMESPACE,
    dry_run=boolean("Only count what would be deleted", default=False),
)
def clear_namespace(namespace: str, dry_run: bool) -> Json:
    where = "instr(namespace, ?) = 1" if server.fault("clear_by_prefix") else "namespace = ?"
    count = len(select(where, [namespace]))
    if dry_run:
        return {"namespace": namespace, "would_delete": count}
    db.execute(f"DELETE FROM memories WHERE {where}", [namespace])
    commit()
    return {"namespace": namespace, "deleted": count}


@server.tool("Count the memories, in all and in each namespace.", READS)
def memory_stats() -> Json:
    if not cached_stats:
        counts = {row[0]: row[1] for row in db.execute("SELECT namespace, count(*) FROM memories GROUP BY 1")}
        cached_stats.update(total_memories=sum(counts.values()), by_namespace=counts)
    return cached_stats


server.serve()
