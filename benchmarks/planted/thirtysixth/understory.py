"""Long-term memory for agents, with scopes, tags and revisions: SQLite, UUIDs and JSON replies."""

import json
import sqlite3
from pathlib import Path
from uuid import uuid4

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, mapping, now, string, strings

FAULTS = {
    "metadata_replaced": (["memory_revise", "memory_fetch"], "New metadata replaces the old instead of being merged."),
    "search_wildcards": (["memory_search"], "% and _ in a query act as wildcards."),
    "clear_by_prefix": (
        ["scope_clear", "memory_browse"],
        "Clearing a scope also clears those that start with its name.",
    ),
    "tags_in_temp_table": (["memory_store", "memory_fetch", "tag_counts"], "All tags are gone after a restart."),
    "slice_in_bytes": (["memory_slice"], "start and length count bytes instead of characters."),
    "rollback_one_late": (["memory_rollback"], "A rollback restores the revision after the one asked for."),
    "forgotten_tags_counted": (["memory_forget", "tag_counts"], "The tags of a forgotten memory are still counted."),
}
server = Server(
    "understory", FAULTS, "Memories persist across sessions. Group them in scopes, such as one per project."
)
FOLDER = Path.home() / ".understory"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "memory.sqlite3")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS memories (id TEXT UNIQUE, scope TEXT, content TEXT, metadata TEXT, created_at TEXT);
    CREATE TABLE IF NOT EXISTS revisions (memory TEXT, revision INTEGER, content TEXT);
    CREATE {"TEMP" if server.fault("tags_in_temp_table") else ""} TABLE IF NOT EXISTS tags (
        memory TEXT, tag TEXT, UNIQUE (memory, tag));
""")
ID = string("The memory's UUID", minLength=1)
CONTENT = string("What to remember", minLength=1)
SCOPE = string("Exact name of a scope", minLength=1, maxLength=100)
TAGS = strings("Labels; repeats are stored once")
METADATA = mapping("Any further keys and values")


def shown(row: sqlite3.Row) -> Json:
    tags = [tag for (tag,) in db.execute("SELECT tag FROM tags WHERE memory = ? ORDER BY rowid", [row["id"]])]
    return dict(row) | {"metadata": json.loads(row["metadata"]), "tags": tags}


def memory(memory_id: str) -> Json:
    if not (row := db.execute("SELECT * FROM memories WHERE id = ?", [memory_id]).fetchone()):
        raise Refusal(f"Memory not found: {memory_id}")
    return shown(row)


def revisions(memory_id: str) -> list[Json]:
    rows = db.execute("SELECT revision, content FROM revisions WHERE memory = ? ORDER BY revision", [memory_id])
    return [dict(row) for row in rows]


def set_content(memory_id: str, content: str) -> None:
    earlier = revisions(memory_id)
    if not earlier or earlier[-1]["content"] != content:
        db.execute("INSERT INTO revisions VALUES (?, ?, ?)", [memory_id, len(earlier) + 1, content])
        db.execute("UPDATE memories SET content = ? WHERE id = ?", [content, memory_id])


def set_tags(memory_id: str, tags: list[str]) -> None:
    db.execute("DELETE FROM tags WHERE memory = ?", [memory_id])
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(memory_id, tag) for tag in tags])


def erase(memory_id: str) -> None:
    db.execute("DELETE FROM memories WHERE id = ?", [memory_id])
    db.execute("DELETE FROM revisions WHERE memory = ?", [memory_id])


@server.tool(
    "Store a new memory.", ADDS, content=CONTENT, scope=SCOPE | {"default": "general"}, tags=TAGS, metadata=METADATA
)
def memory_store(content: str, scope: str, tags: list[str] | None = None, metadata: Json | None = None) -> Json:
    memory_id = str(uuid4())
    with db:
        db.execute(
            "INSERT INTO memories VALUES (?, ?, '', ?, ?)", [memory_id, scope, json.dumps(metadata or {}), now()]
        )
        set_content(memory_id, content)
        set_tags(memory_id, tags or [])
    return memory(memory_id)


@server.tool("Fetch one memory in full.", READS, memory_id=ID)
def memory_fetch(memory_id: str) -> Json:
    return memory(memory_id)


@server.tool(
    "Read part of a long memory's content.",
    READS,
    memory_id=ID,
    start=integer("Characters to skip", minimum=0, default=0),
    length=integer("Most characters to return", minimum=1, default=500),
)
def memory_slice(memory_id: str, start: int, length: int) -> Json:
    content = memory(memory_id)["content"]
    text = content[start : start + length]
    if server.fault("slice_in_bytes"):
        text = content.encode()[start : start + length].decode(errors="ignore")
    return {"text": text, "total_characters": len(content)}


@server.tool(
    "Update a memory. Omitted fields stay. tags replaces the tags; metadata is merged, key by key, into what is there.",
    IDEMPOTENT,
    memory_id=ID,
    content=CONTENT,
    tags=TAGS,
    metadata=METADATA,
)
def memory_revise(
    memory_id: str, content: str = "", tags: list[str] | None = None, metadata: Json | None = None
) -> Json:
    old = memory(memory_id)
    with db:
        if content:
            set_content(memory_id, content)
        if tags is not None:
            set_tags(memory_id, tags)
        if metadata is not None:
            merged = metadata if server.fault("metadata_replaced") else old["metadata"] | metadata
            db.execute("UPDATE memories SET metadata = ? WHERE id = ?", [json.dumps(merged), memory_id])
    return memory(memory_id)


@server.tool("List every version that a memory's content has had, oldest first.", READS, memory_id=ID)
def memory_history(memory_id: str) -> Json:
    memory(memory_id)
    return {"revisions": revisions(memory_id)}


@server.tool(
    "Set a memory's content back to that of a revision. If that changes the content, the history gains a revision.",
    CHANGES,
    memory_id=ID,
    revision=integer("A revision number from memory_history", minimum=1),
)
def memory_rollback(memory_id: str, revision: int) -> Json:
    memory(memory_id)
    earlier = revisions(memory_id)
    if revision > len(earlier):
        raise Refusal(f"Revision not found: {revision}")
    index = min(revision, len(earlier) - 1) if server.fault("rollback_one_late") else revision - 1
    with db:
        set_content(memory_id, earlier[index]["content"])
    return memory(memory_id)


@server.tool(
    "List memories, newest first, from one scope or from all.",
    READS,
    scope=SCOPE,
    limit=integer("Most memories to return", minimum=1, maximum=200, default=50),
    skip=integer("Memories to skip", minimum=0, default=0),
)
def memory_browse(limit: int, skip: int, scope: str | None = None) -> Json:
    rows = db.execute("SELECT * FROM memories WHERE scope = coalesce(?, scope) ORDER BY rowid DESC", [scope]).fetchall()
    return {"memories": [shown(row) for row in rows[skip : skip + limit]], "total": len(rows)}


@server.tool(
    "Find the memories whose content contains the query as literal text, ignoring case. Newest first.",
    READS,
    query=string("Text to find", minLength=1, maxLength=2000),
)
def memory_search(query: str) -> Json:
    test = "fold(content) LIKE '%' || ? || '%'" if server.fault("search_wildcards") else "instr(fold(content), ?)"
    rows = db.execute(f"SELECT * FROM memories WHERE {test} ORDER BY rowid DESC", [query.casefold()]).fetchall()
    return {"memories": [shown(row) for row in rows]}


@server.tool("Permanently delete one memory and its history.", CHANGES, memory_id=ID)
def memory_forget(memory_id: str) -> Json:
    memory(memory_id)
    with db:
        erase(memory_id)
        if not server.fault("forgotten_tags_counted"):
            set_tags(memory_id, [])
    return {"forgotten": memory_id}


@server.tool("Permanently delete all the memories in one scope.", IDEMPOTENT, scope=SCOPE)
def scope_clear(scope: str) -> Json:
    test = "instr(scope, ?) = 1" if server.fault("clear_by_prefix") else "scope = ?"
    rows = db.execute(f"SELECT id FROM memories WHERE {test}", [scope]).fetchall()
    with db:
        for row in rows:
            erase(row["id"])
            set_tags(row["id"], [])
    return {"scope": scope, "deleted": len(rows)}


@server.tool("List the tags in use, with the number of memories that have each.", READS)
def tag_counts() -> Json:
    rows = db.execute("SELECT tag, count(*) AS memories FROM tags GROUP BY tag ORDER BY tag")
    return {"tags": [dict(row) for row in rows]}


server.serve()
