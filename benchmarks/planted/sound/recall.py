"""Long-term memory for agents, scoped by user, with pins and a change history."""

import re
import sqlite3
import uuid
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string

FAULTS = {}
server = Server("recall", FAULTS, "Each user_id has its own memories. Call recall before answering personal questions.")
db = sqlite3.connect(Path.home() / ".recall.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS memories (id TEXT PRIMARY KEY, user_id TEXT, text TEXT, kind TEXT, importance REAL,
    pinned INTEGER, created_at TEXT, updated_at TEXT);
CREATE TABLE IF NOT EXISTS events (memory_id TEXT REFERENCES memories ON DELETE CASCADE,
    event TEXT, text TEXT, at TEXT);
""")
KINDS = ["fact", "preference", "episode", "procedure"]
ID = string("Memory id")
USER = string("Whose memories", minLength=1, default="default")
TEXT = string("One self-contained statement", minLength=1, maxLength=4000)


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def select(where: str, *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM memories WHERE {where} ORDER BY rowid DESC", values)
    return [dict(row) | {"pinned": bool(row["pinned"])} for row in rows]


def find(memory_id: str) -> Json:
    if not (found := select("id = ?", memory_id)):
        raise Refusal(f"Memory {memory_id} not found")
    return found[0]


def log(memory_id: str, event: str, text: str) -> None:
    db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (memory_id, event, text, now()))


@server.tool(
    "Store a memory. If the user already has one with the same text, that one is returned unchanged.",
    ADDS,
    text=TEXT,
    user_id=USER,
    kind=string("Kind of memory", enum=KINDS, default="fact"),
    importance=number("From 0 to 1", minimum=0, maximum=1, default=0.5),
)
def remember(text: str, user_id: str, kind: str, importance: float) -> Json:
    if same := select("user_id = ? AND text = ?", user_id, text):
        return ok(same[0], duplicate=True)
    memory_id, at = str(uuid.uuid4()), now()
    db.execute("INSERT INTO memories VALUES (?,?,?,?,?,0,?,?)", (memory_id, user_id, text, kind, importance, at, at))
    log(memory_id, "ADD", text)
    return ok(find(memory_id))


@server.tool(
    "Find the memories most relevant to a query, ranked by shared words and importance.",
    READS,
    query=string("What to look for", minLength=1),
    user_id=USER,
    top_k=integer("Most results", minimum=1, maximum=50, default=5),
)
def recall(query: str, user_id: str, top_k: int) -> Json:
    wanted, hits = set(re.findall(r"\w+", query.casefold())), []
    for memory in select("user_id = ?", user_id):
        if shared := wanted & set(re.findall(r"\w+", memory["text"].casefold())):
            hits.append(memory | {"score": round(0.8 * len(shared) / len(wanted) + 0.2 * memory["importance"], 3)})
    return ok(sorted(hits, key=lambda hit: -hit["score"])[:top_k])


@server.tool(
    "Browse a user's memories, pinned ones first and then newest first.",
    READS,
    user_id=USER,
    kind=string("Only this kind", enum=KINDS),
    page=integer("Page", minimum=1, default=1),
    page_size=integer("Per page", minimum=1, maximum=100, default=10),
)
def browse_memories(user_id: str, page: int, page_size: int, kind: str | None = None) -> Json:
    found = [memory for memory in select("user_id = ?", user_id) if kind in (None, memory["kind"])]
    found.sort(key=lambda memory: not memory["pinned"])
    end = page * page_size
    return ok(found[end - page_size : end], page=page, total=len(found), has_more=end < len(found))


@server.tool("Get a memory with the history of its text.", READS, memory_id=ID)
def inspect_memory(memory_id: str) -> Json:
    events = db.execute("SELECT event, text, at FROM events WHERE memory_id = ? ORDER BY rowid", (memory_id,))
    return ok(find(memory_id) | {"history": [dict(event) for event in events]})


@server.tool("Correct the text of a memory. The old text stays in its history.", IDEMPOTENT, memory_id=ID, text=TEXT)
def revise(memory_id: str, text: str) -> Json:
    memory = find(memory_id)
    if text != memory["text"]:
        if same := select("user_id = ? AND text = ?", memory["user_id"], text):
            raise Refusal(f"Memory {same[0]['id']} already says this")
        db.execute("UPDATE memories SET text = ?, updated_at = ? WHERE id = ?", (text, now(), memory_id))
        log(memory_id, "UPDATE", text)
    return ok(find(memory_id))


@server.tool(
    "Pin or unpin a memory. Pinned memories cannot be forgotten or pruned.",
    ADDS | {"idempotentHint": True},
    memory_id=ID,
    pinned=boolean("False to unpin", default=True),
)
def pin(memory_id: str, pinned: bool) -> Json:
    db.execute("UPDATE memories SET pinned = ? WHERE id = ?", (pinned, memory_id))
    return ok(find(memory_id))


@server.tool("Permanently delete a memory and its history.", CHANGES, memory_id=ID)
def forget(memory_id: str) -> Json:
    if find(memory_id)["pinned"]:
        raise Refusal("This memory is pinned. Unpin it first")
    db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    return ok({"forgotten": memory_id})


@server.tool(
    "Forget a user's unpinned memories below an importance. Only previews unless dry_run is false.",
    IDEMPOTENT,
    user_id=USER,
    below=number("Threshold", minimum=0, maximum=1, default=0.3),
    dry_run=boolean("Preview only", default=True),
)
def prune(user_id: str, below: float, dry_run: bool) -> Json:
    ids = [memory["id"] for memory in select("user_id = ? AND importance < ? AND NOT pinned", user_id, below)]
    if not dry_run:
        db.executemany("DELETE FROM memories WHERE id = ?", [(memory_id,) for memory_id in ids])
    return ok({"would_forget" if dry_run else "forgotten": ids}, count=len(ids))


@server.tool("List the users who have memories, with counts.", READS)
def list_users() -> Json:
    rows = db.execute("SELECT user_id, count(*) AS memories, sum(pinned) AS pinned FROM memories GROUP BY 1 ORDER BY 1")
    return ok([dict(row) for row in rows])


server.serve()
