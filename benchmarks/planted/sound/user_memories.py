"""Long-term memories for agents, kept apart per user, with pinning and an audit trail."""

import json
import sqlite3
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

FAULTS = {}
server = Server("recall", FAULTS, "Memories belong to a user_id, and are invisible under any other.")
FOLDER = Path.home() / ".local" / "share" / "recall"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "recall.sqlite")
db.executescript("""
    CREATE TABLE IF NOT EXISTS memories (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, user TEXT, body TEXT);
    CREATE TABLE IF NOT EXISTS events (seq INTEGER PRIMARY KEY, id TEXT, user TEXT, event TEXT, body TEXT, at TEXT);
""")
USER = string("Whose memories", minLength=1, default="default")
ID = string("Memory UUID")
KIND = string("Kind of memory", enum=["fact", "preference", "episode", "procedure"])
TEXT = string("One self-contained statement", minLength=1, maxLength=4000)
IMPORTANCE = number("From 0 (trivial) to 1 (vital)", minimum=0, maximum=1)


def owned(user: str) -> list[Json]:
    rows = db.execute("SELECT body FROM memories WHERE user = ? ORDER BY seq DESC", [user])
    return [json.loads(body) for (body,) in rows]


def find(memory_id: str, user: str) -> Json:
    if memory := next((memory for memory in owned(user) if memory["id"] == memory_id), None):
        return memory
    raise Refusal(f"No memory {memory_id} for user {user}.")


def commit(event: str, memory: Json) -> Json:
    key, user, body = memory["id"], memory["user_id"], json.dumps(memory)
    with db:
        if event == "DELETE":
            db.execute("DELETE FROM memories WHERE id = ?", [key])
        else:
            db.execute(
                "INSERT INTO memories VALUES (NULL, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET body = ?",
                [key, user, body, body],
            )
        db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", [key, user, event, body, now()])
    return {"event": event, "memory": memory}


def amend(memory: Json, changes: Json) -> Json:
    if memory | changes == memory:
        return {"event": "NONE", "memory": memory}
    return commit("UPDATE", memory | changes | {"updated_at": now()})


@server.tool(
    "Store a memory. If the user has one with the same text, that one is returned unchanged.",
    ADDS,
    text=TEXT,
    kind=KIND | {"default": "fact"},
    importance=IMPORTANCE | {"default": 0.5},
    tags=strings("Labels", default=[]),
    user_id=USER,
)
def remember(text: str, kind: str, importance: float, tags: list[str], user_id: str) -> Json:
    if twin := next((memory for memory in owned(user_id) if memory["text"] == text), None):
        return {"event": "NONE", "memory": twin}
    stamp = now()
    return commit(
        "ADD",
        {
            "id": str(uuid.uuid4()),
            "user_id": user_id,
            "text": text,
            "kind": kind,
            "tags": tags,
            "importance": importance,
            "pinned": False,
            "created_at": stamp,
            "updated_at": stamp,
        },
    )


@server.tool(
    "Find memories containing any word of the query, ranked by words matched and importance.",
    READS,
    query=string("Words to look for", minLength=1),
    user_id=USER,
    limit=integer("Most results", minimum=1, maximum=50, default=10),
)
def recall(query: str, user_id: str, limit: int) -> Json:
    words, results = set(query.casefold().split()), []
    for memory in owned(user_id):
        if matched := sum(word in memory["text"].casefold() for word in words):
            results.append(memory | {"score": round(0.8 * matched / len(words) + 0.2 * memory["importance"], 3)})
    return {"results": sorted(results, key=lambda memory: -memory["score"])[:limit]}


@server.tool(
    "Page through memories: pinned ones first, then the newest.",
    READS,
    user_id=USER,
    kind=KIND,
    tag=string("Only with this tag", minLength=1),
    page=integer("Page number", minimum=1, default=1),
    page_size=integer("Memories per page", minimum=1, maximum=100, default=25),
)
def browse_memories(user_id: str, page: int, page_size: int, kind: str = "", tag: str = "") -> Json:
    found = [memory for memory in owned(user_id) if kind in ("", memory["kind"]) and tag in ("", *memory["tags"])]
    found.sort(key=lambda memory: not memory["pinned"])
    return {"count": len(found), "page": page, "results": found[(page - 1) * page_size : page * page_size]}


@server.tool(
    "Correct a memory. Only the given fields change, and the text may not duplicate another memory.",
    IDEMPOTENT,
    memory_id=ID,
    user_id=USER,
    text=TEXT,
    kind=KIND,
    importance=IMPORTANCE,
    tags=strings("Replaces all labels"),
)
def revise(memory_id: str, user_id: str, **changes: object) -> Json:
    memory = find(memory_id, user_id)
    if any(other["text"] == changes.get("text") and other["id"] != memory_id for other in owned(user_id)):
        raise Refusal("Another memory already has that text.")
    return amend(memory, changes)


@server.tool(
    "Pin or unpin a memory. Pinned memories cannot be forgotten or pruned.",
    IDEMPOTENT,
    memory_id=ID,
    user_id=USER,
    pinned=boolean("False to unpin", default=True),
)
def pin(memory_id: str, user_id: str, pinned: bool) -> Json:
    return amend(find(memory_id, user_id), {"pinned": pinned})


@server.tool("Forget a memory. Its audit trail is kept.", CHANGES, memory_id=ID, user_id=USER)
def forget(memory_id: str, user_id: str) -> Json:
    if (memory := find(memory_id, user_id))["pinned"]:
        raise Refusal("This memory is pinned. Unpin it first.")
    return commit("DELETE", memory)


@server.tool(
    "Forget unpinned memories below an importance. Only previews unless dry_run is false.",
    IDEMPOTENT,
    below=IMPORTANCE,
    user_id=USER,
    dry_run=boolean("Report without deleting", default=True),
)
def prune(below: float, user_id: str, dry_run: bool) -> Json:
    weak = [memory for memory in owned(user_id) if memory["importance"] < below and not memory["pinned"]]
    for memory in [] if dry_run else weak:
        commit("DELETE", memory)
    return {"dry_run": dry_run, "would_forget" if dry_run else "forgotten": [memory["id"] for memory in weak]}


@server.tool("The audit trail of a memory, oldest first.", READS, memory_id=ID, user_id=USER)
def memory_history(memory_id: str, user_id: str) -> Json:
    rows = db.execute("SELECT event, body, at FROM events WHERE id = ? AND user = ? ORDER BY seq", [memory_id, user_id])
    if not (events := [{"event": event, "at": at, "snapshot": json.loads(body)} for event, body, at in rows]):
        raise Refusal(f"No memory {memory_id} for user {user_id}.")
    return {"history": events}


@server.tool("Count a user's memories.", READS, user_id=USER)
def memory_stats(user_id: str) -> Json:
    memories = owned(user_id)
    return {
        "total": len(memories),
        "pinned": sum(memory["pinned"] for memory in memories),
        "by_kind": Counter(memory["kind"] for memory in memories),
    }


server.serve()
