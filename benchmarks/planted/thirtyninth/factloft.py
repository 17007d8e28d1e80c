"""Long-term memory for an assistant: SQLite, UUIDs, namespaces, tags and links, with JSON replies."""

import json
import sqlite3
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
    string,
    strings,
)

FAULTS = {
    "zero_importance": (["store_memory", "get_memory"], "An importance of 0 is stored as the default, 0.5."),
    "update_drops_tags": (["update_memory"], "An update that gives no tags removes the memory's tags."),
    "like_wildcards": (["search_memories"], "% and _ in a query act as wildcards, so unrelated memories are found."),
    "tag_substring": (["list_memories"], "The tag filter also matches tags that merely contain the one given."),
    "total_unfiltered": (["list_memories"], "total counts every memory, whatever the filters."),
    "delete_uncommitted": (["delete_memory"], "A delete that no other write follows is undone by a restart."),
    "links_dangle": (["delete_memory", "clear_namespace", "get_memory"], "Links to a deleted memory are still shown."),
}
server = Server("factloft", FAULTS, "Remember facts between conversations. Memories are kept in a local database.")
FOLDER = Path.home() / ".factloft"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "memories.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS memories (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, content TEXT, namespace TEXT,
        tags TEXT, importance REAL, created_at TEXT, updated_at TEXT);
    CREATE TABLE IF NOT EXISTS links (
        source_id TEXT REFERENCES memories(id) ON DELETE CASCADE,
        target_id TEXT REFERENCES memories(id) ON DELETE CASCADE,
        relation TEXT, PRIMARY KEY (source_id, target_id, relation));
""")
if not server.fault("links_dangle"):
    db.execute("PRAGMA foreign_keys = ON")
ID = string("The id of a memory", minLength=1)
CONTENT = string("What to remember", minLength=1)
NAMESPACE = string("A project or topic that groups memories", minLength=1, maxLength=100)
TAGS = strings("Labels for the memory")
IMPORTANCE = number("From 0 (trivia) to 1 (essential)", minimum=0, maximum=1)


def shown(row: sqlite3.Row) -> Json:
    memory = dict(row) | {"tags": json.loads(row["tags"])}
    del memory["seq"]
    return memory


def load(memory_id: str) -> Json:
    if not (row := db.execute("SELECT * FROM memories WHERE id = ?", [memory_id]).fetchone()):
        raise Refusal(f"Memory not found: {memory_id}")
    return shown(row)


@server.tool(
    "Store a new memory and return it.",
    ADDS,
    content=CONTENT,
    namespace=NAMESPACE | {"default": "general"},
    tags=TAGS | {"default": []},
    importance=IMPORTANCE | {"default": 0.5},
)
def store_memory(content: str, namespace: str, tags: list[str], importance: float) -> Json:
    if server.fault("zero_importance"):
        importance = importance or 0.5
    memory_id, moment = str(uuid.uuid4()), now()
    values = [memory_id, content, namespace, json.dumps(tags), importance, moment, moment]
    with db:
        db.execute("INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)
    return load(memory_id)


@server.tool("Get a memory, with the links that lead from it and to it.", READS, memory_id=ID)
def get_memory(memory_id: str) -> Json:
    links = db.execute("SELECT * FROM links WHERE ? IN (source_id, target_id) ORDER BY rowid", [memory_id]).fetchall()
    return load(memory_id) | {"links": [dict(link) for link in links]}


@server.tool(
    "Update a memory. Fields left out keep their values; tags, if given, replace the old tags.",
    IDEMPOTENT,
    memory_id=ID,
    content=CONTENT,
    namespace=NAMESPACE,
    tags=TAGS,
    importance=IMPORTANCE,
)
def update_memory(memory_id: str, **changes: Any) -> Json:
    old = load(memory_id)
    if server.fault("update_drops_tags"):
        changes.setdefault("tags", [])
    if (new := old | changes) != old:
        with db:
            db.execute(
                "UPDATE memories SET content = ?, namespace = ?, tags = ?, importance = ?, updated_at = ? WHERE id = ?",
                [new["content"], new["namespace"], json.dumps(new["tags"]), new["importance"], now(), memory_id],
            )
    return load(memory_id)


@server.tool(
    "Find memories whose content contains the query as plain text, ignoring case. The most important come first.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=2000),
    limit=integer("At most this many results", minimum=1, maximum=200, default=20),
)
def search_memories(query: str, limit: int) -> Json:
    test = "fold(content) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(content), ?)"
    sql = f"SELECT * FROM memories WHERE {test} ORDER BY importance DESC, seq"
    rows = db.execute(sql, [query.casefold()]).fetchall()
    return {"results": [shown(row) for row in rows[:limit]], "total_matches": len(rows)}


@server.tool(
    "List memories, oldest first. total is the number that match the filters.",
    READS,
    namespace=NAMESPACE,
    tag=string("Only memories with exactly this tag", minLength=1),
    limit=integer("Memories on a page", minimum=1, maximum=200, default=50),
    offset=integer("Memories to skip", minimum=0, default=0),
)
def list_memories(limit: int, offset: int, namespace: str = "", tag: str = "") -> Json:
    everything = [shown(row) for row in db.execute("SELECT * FROM memories ORDER BY seq")]
    found = [one for one in everything if namespace in ("", one["namespace"])]
    if tag:
        found = [
            one for one in found if tag in (",".join(one["tags"]) if server.fault("tag_substring") else one["tags"])
        ]
    total = len(everything if server.fault("total_unfiltered") else found)
    return {"memories": found[offset : offset + limit], "total": total, "has_more": offset + limit < len(found)}


@server.tool(
    "Link one memory to another. A link that exists already is left as it is.",
    ADDS | {"idempotentHint": True},
    source_id=ID,
    target_id=ID,
    relation=string("How they are related", minLength=1, default="related_to"),
)
def link_memories(source_id: str, target_id: str, relation: str) -> Json:
    if load(source_id)["id"] == load(target_id)["id"]:
        raise Refusal("A memory cannot be linked to itself.")
    with db:
        db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", [source_id, target_id, relation])
    return {"source_id": source_id, "target_id": target_id, "relation": relation}


@server.tool("Delete a memory for good, along with its links.", CHANGES, memory_id=ID)
def delete_memory(memory_id: str) -> Json:
    load(memory_id)
    db.execute("DELETE FROM memories WHERE id = ?", [memory_id])
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"deleted": memory_id}


@server.tool(
    "Delete every memory in a namespace, along with their links.",
    IDEMPOTENT,
    namespace=NAMESPACE,
    dry_run=boolean("Only count what would be deleted", default=False),
)
def clear_namespace(namespace: str, dry_run: bool) -> Json:
    (count,) = db.execute("SELECT count(*) FROM memories WHERE namespace = ?", [namespace]).fetchone()
    if not dry_run:
        with db:
            db.execute("DELETE FROM memories WHERE namespace = ?", [namespace])
    return {"namespace": namespace, "count": count, "dry_run": dry_run}


@server.tool("Count the memories, in all and in each namespace.", READS)
def memory_stats() -> Json:
    counts = {row[0]: row[1] for row in db.execute("SELECT namespace, count(*) FROM memories GROUP BY namespace")}
    return {"total": sum(counts.values()), "by_namespace": counts}


server.serve()
