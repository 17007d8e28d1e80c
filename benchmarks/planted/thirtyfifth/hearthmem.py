"""Long-term memory for an assistant: SQLite, UUIDs, scopes, tags and a confidence for each memory."""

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
    "zero_confidence_defaulted": (["store_memory", "get_memory"], "A confidence of 0 is stored as 0.5."),
    "update_clears_tags": (["update_memory"], "An update that gives no tags removes the memory's tags."),
    "search_wildcards": (["search_memories"], "% and _ in a query act as wildcards."),
    "tag_matches_part": (["list_memories"], "The tag filter also matches longer tags that contain it."),
    "prune_every_scope": (["prune_memories"], "Pruning one scope deletes the weak memories of every scope."),
    "forget_uncommitted": (["forget_memory"], "A forgotten memory is back after a restart, unless a write followed."),
    "stats_stale_after_move": (["memory_stats", "update_memory"], "The counts stay stale after a change of scope."),
}
server = Server("hearthmem", FAULTS, "Remember things between conversations. Memories persist in a local database.")
FOLDER = Path.home() / ".hearthmem"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "memory.db")
db.row_factory = sqlite3.Row
db.execute(
    "CREATE TABLE IF NOT EXISTS memories "
    "(id TEXT PRIMARY KEY, content TEXT, scope TEXT, tags TEXT, confidence REAL, created_at TEXT)"
)
db.create_function("fold", 1, str.casefold)
counts: dict[str, int] = {}
ID = string("The memory's UUID", minLength=1)
CONTENT = string("What to remember", minLength=1, maxLength=4000)
SCOPE = string("The project or area that a memory belongs to", minLength=1, maxLength=80)
TAGS = strings("Labels")
CONFIDENCE = number("From 0, a guess, to 1, certain", minimum=0, maximum=1)


def select(where: str = "1", *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM memories WHERE {where} ORDER BY rowid", values)
    return [dict(row) | {"tags": json.loads(row["tags"])} for row in rows]


def load(id: str) -> Json:
    if not (found := select("id = ?", id)):
        raise Refusal(f"Memory not found: {id}")
    return found[0]


@server.tool(
    "Store a new memory.",
    ADDS,
    content=CONTENT,
    scope=SCOPE | {"default": "general"},
    tags=TAGS | {"default": []},
    confidence=CONFIDENCE | {"default": 0.5},
)
def store_memory(content: str, scope: str, tags: list[str], confidence: float) -> Json:
    if server.fault("zero_confidence_defaulted"):
        confidence = confidence or 0.5
    id = str(uuid.uuid4())
    with db:
        row = (id, content, scope, json.dumps(tags), confidence, now())
        db.execute("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?)", row)
    counts.clear()
    return {"stored": True, "id": id}


@server.tool("Get one memory in full.", READS, id=ID)
def get_memory(id: str) -> Json:
    return load(id)


@server.tool(
    "Find the memories whose content contains the query as plain text, ignoring case. Most confident first.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=4000),
    limit=integer("At most this many", minimum=1, maximum=100, default=20),
)
def search_memories(query: str, limit: int) -> Json:
    if server.fault("search_wildcards"):
        found = select("fold(content) LIKE ?", f"%{query.casefold()}%")
    else:
        found = select("instr(fold(content), ?)", query.casefold())
    return {"matches": len(found), "results": sorted(found, key=lambda one: -one["confidence"])[:limit]}


@server.tool(
    "List the memories that match all the filters given, oldest first.",
    READS,
    scope=SCOPE,
    tag=string("Only memories with exactly this tag", minLength=1),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("How many to skip", minimum=0, default=0),
)
def list_memories(limit: int, offset: int, scope: str = "", tag: str = "") -> Json:
    found = select("scope = ?", scope) if scope else select()
    if tag:
        found = [
            one for one in found if tag in (",".join(one["tags"]) if server.fault("tag_matches_part") else one["tags"])
        ]
    return {"total": len(found), "has_more": offset + limit < len(found), "memories": found[offset : offset + limit]}


@server.tool(
    "Change the fields given and keep the rest. Tags, if given, replace the old ones.",
    IDEMPOTENT,
    id=ID,
    content=CONTENT,
    scope=SCOPE,
    tags=TAGS,
    confidence=CONFIDENCE,
)
def update_memory(id: str, **changes: Any) -> Json:
    if server.fault("update_clears_tags"):
        changes.setdefault("tags", [])
    memory = load(id) | changes
    with db:
        db.execute(
            "UPDATE memories SET content = :content, scope = :scope, tags = :tags, confidence = :confidence "
            "WHERE id = :id",
            memory | {"tags": json.dumps(memory["tags"])},
        )
    if not server.fault("stats_stale_after_move"):
        counts.clear()
    return {"updated": True, "id": id}


@server.tool("Delete one memory for good.", CHANGES, id=ID)
def forget_memory(id: str) -> Json:
    load(id)
    db.execute("DELETE FROM memories WHERE id = ?", (id,))
    if not server.fault("forget_uncommitted"):
        db.commit()
    counts.clear()
    return {"forgotten": True, "id": id}


@server.tool(
    "Delete the memories of one scope whose confidence is below a threshold.",
    IDEMPOTENT,
    scope=SCOPE,
    below=number("Memories at or above this confidence are kept", minimum=0, maximum=1),
    dry_run=boolean("Only report what would be deleted", default=False),
)
def prune_memories(scope: str, below: float, dry_run: bool) -> Json:
    ids = [one["id"] for one in select("scope = ? AND confidence < ?", scope, below)]
    if not dry_run:
        with db:
            if server.fault("prune_every_scope"):
                db.execute("DELETE FROM memories WHERE confidence < ?", (below,))
            else:
                db.execute("DELETE FROM memories WHERE scope = ? AND confidence < ?", (scope, below))
        counts.clear()
    return {"dry_run": dry_run, "count": len(ids), "ids": ids}


@server.tool("Count the memories, in all and by scope.", READS)
def memory_stats() -> Json:
    if not counts:
        counts.update(map(tuple, db.execute("SELECT scope, count(*) FROM memories GROUP BY scope ORDER BY scope")))
    return {"total": sum(counts.values()), "by_scope": counts}


server.serve()
