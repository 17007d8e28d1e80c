"""Long-term memory for agents, scoped by user, with an audit trail."""

import json
import re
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

FAULTS = {}
server = Server("recall", FAULTS, "Memories belong to a user_id, which is 'default' unless given.", structured=True)
FOLDER = Path.home() / ".local" / "share" / "recall"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "memories.sqlite")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS memories (
        id TEXT PRIMARY KEY, user_id TEXT, content TEXT, tags TEXT, importance REAL, pinned INTEGER DEFAULT 0,
        created_at TEXT, updated_at TEXT, UNIQUE (user_id, content));
    CREATE TABLE IF NOT EXISTS events (
        memory_id TEXT REFERENCES memories ON DELETE CASCADE, event TEXT, content TEXT, at TEXT);
""")
ID = string("The memory's id")
USER = string("Whose memories", minLength=1, default="default")
CONTENT = string("The thing to remember, as one self-contained statement", minLength=1, maxLength=4000)
IMPORTANCE = number("From 0 (trivial) to 1 (essential)", minimum=0, maximum=1)


def ok(**data: Any) -> Json:
    return {"success": True, "data": data}


def select(where: str, *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM memories WHERE {where} ORDER BY rowid DESC", values)
    return [dict(row) | {"tags": json.loads(row["tags"]), "pinned": bool(row["pinned"])} for row in rows]


def one(memory_id: str) -> Json:
    if not (found := select("id = ?", memory_id)):
        raise Refusal(f"Memory {memory_id} does not exist")
    return found[0]


def packed(tags: list[str]) -> str:
    return json.dumps(sorted({tag.lower() for tag in tags}))


def record(memory_id: str, event: str, content: str) -> None:
    db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (memory_id, event, content, now()))


@server.tool(
    "Store a memory. If the user already has one with the same content, that one is returned unchanged.",
    ADDS | {"idempotentHint": True},
    content=CONTENT,
    user_id=USER,
    tags=strings("Tags, stored in lower case", default=[]),
    importance=IMPORTANCE | {"default": 0.5},
)
def remember(content: str, user_id: str, tags: list[str], importance: float) -> Json:
    if same := select("user_id = ? AND content = ?", user_id, content):
        return ok(memory=same[0], duplicate=True)
    memory_id, stamp = str(uuid.uuid4()), now()
    with db:
        values = (memory_id, user_id, content, packed(tags), importance, stamp, stamp)
        db.execute("INSERT INTO memories VALUES (?, ?, ?, ?, ?, 0, ?, ?)", values)
        record(memory_id, "ADD", content)
    return ok(memory=one(memory_id), duplicate=False)


@server.tool(
    "Find the memories that share words with a query, ranked by overlap and importance.",
    READS,
    query=string("What to look for", minLength=1),
    user_id=USER,
    limit=integer("Most results to return", minimum=1, maximum=50, default=5),
)
def recall(query: str, user_id: str, limit: int) -> Json:
    wanted, hits = set(re.findall(r"\w+", query.casefold())), []
    for memory in select("user_id = ?", user_id):
        if shared := wanted & set(re.findall(r"\w+", " ".join([memory["content"], *memory["tags"]]).casefold())):
            hits.append(memory | {"score": round(0.8 * len(shared) / len(wanted) + 0.2 * memory["importance"], 3)})
    return ok(query=query, results=sorted(hits, key=lambda hit: -hit["score"])[:limit])


@server.tool(
    "Page through a user's memories: pinned ones first, then newest first.",
    READS,
    user_id=USER,
    tag=string("Only memories with this tag", minLength=1),
    page=integer("Page number", minimum=1, default=1),
    page_size=integer("Memories per page", minimum=1, maximum=100, default=10),
)
def browse_memories(user_id: str, page: int, page_size: int, tag: str | None = None) -> Json:
    found = [memory for memory in select("user_id = ?", user_id) if tag is None or tag.lower() in memory["tags"]]
    found.sort(key=lambda memory: not memory["pinned"])
    end = page * page_size
    return ok(memories=found[end - page_size : end], total=len(found), page=page, has_more=end < len(found))


@server.tool("Fetch one memory with its audit trail.", READS, memory_id=ID)
def inspect_memory(memory_id: str) -> Json:
    events = db.execute("SELECT event, content, at FROM events WHERE memory_id = ? ORDER BY rowid", (memory_id,))
    return ok(history=[dict(event) for event in events], memory=one(memory_id))


@server.tool(
    "Correct a memory. Fields left out stay as they are.",
    CHANGES,
    memory_id=ID,
    content=CONTENT,
    tags=strings("Replaces the tags; stored in lower case"),
    importance=IMPORTANCE,
)
def revise(memory_id: str, **changes: Any) -> Json:
    old = one(memory_id)
    if not changes:
        raise Refusal("Give at least one of content, tags and importance")
    new = old | changes
    if same := select("user_id = ? AND content = ? AND id != ?", old["user_id"], new["content"], memory_id):
        raise Refusal(f"Memory {same[0]['id']} already has that content")
    with db:
        values = (new["content"], packed(new["tags"]), new["importance"], now(), memory_id)
        db.execute("UPDATE memories SET content = ?, tags = ?, importance = ?, updated_at = ? WHERE id = ?", values)
        record(memory_id, "UPDATE", new["content"])
    return ok(memory=one(memory_id))


@server.tool(
    "Pin or unpin a memory. Pinned memories can't be forgotten or pruned.",
    IDEMPOTENT,
    memory_id=ID,
    pinned=boolean("False to unpin", default=True),
)
def pin(memory_id: str, pinned: bool) -> Json:
    with db:
        db.execute("UPDATE memories SET pinned = ? WHERE id = ?", (pinned, memory_id))
    return ok(memory=one(memory_id))


@server.tool("Erase a memory and its audit trail for good.", CHANGES, memory_id=ID)
def forget(memory_id: str) -> Json:
    if one(memory_id)["pinned"]:
        raise Refusal("This memory is pinned. Unpin it first")
    with db:
        db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    return ok(forgotten=memory_id)


@server.tool(
    "Erase a user's unpinned memories whose importance is below a threshold. A dry run by default.",
    IDEMPOTENT,
    user_id=USER,
    below=IMPORTANCE | {"default": 0.2},
    dry_run=boolean("Only report what would be erased", default=True),
)
def prune(user_id: str, below: float, dry_run: bool) -> Json:
    ids = [memory["id"] for memory in select("user_id = ? AND importance < ? AND NOT pinned", user_id, below)]
    if not dry_run:
        with db:
            db.executemany("DELETE FROM memories WHERE id = ?", [(each,) for each in ids])
    return ok(dry_run=dry_run, count=len(ids), ids=ids)


server.serve()
