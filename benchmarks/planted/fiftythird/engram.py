"""Long-term memory for coding agents, kept in SQLite."""

import json
import secrets
import sqlite3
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

FAULTS = {
    "zero_confidence": (["remember"], "A confidence of 0 is stored as the default, 0.8."),
    "recall_wildcards": (["recall"], "% and _ in the query act as wildcards, so unrelated memories match."),
    "revise_unpins": (["revise"], "A revision that leaves out pinned unpins the memory."),
    "limit_before_scope": (["recall"], "The limit is applied before the scope filter, so matches go missing."),
    "prune_takes_pinned": (["prune"], "Pinned memories are pruned like any other."),
    "forget_uncommitted": (["forget"], "The delete isn't committed: with no later write, a restart undoes it."),
    "browse_total_is_page": (["browse"], "The total counts only the memories on the page."),
}
server = Server("engram", FAULTS, "Recall before starting work. Remember what the next session should know.")

HOME = Path.home() / ".engram"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "memory.db")
db.row_factory = sqlite3.Row
db.execute(
    """CREATE TABLE IF NOT EXISTS memories (
        id TEXT PRIMARY KEY, content TEXT, scope TEXT, labels TEXT, confidence REAL, pinned INTEGER, created_at TEXT
    )"""
)
db.create_function("fold", 1, str.casefold)

MEMORY_ID = string("Id of the memory")
SCOPE = string("Only memories in this scope", minLength=1)


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"labels": json.loads(row["labels"]), "pinned": bool(row["pinned"])}


def fetch(memory_id: str) -> Json:
    row = db.execute("SELECT * FROM memories WHERE id = ?", (memory_id,)).fetchone()
    if row is None:
        raise Refusal(f"Memory not found: {memory_id}")
    return shown(row)


@server.tool(
    "Store a fact, preference or lesson for later sessions.",
    ADDS,
    content=string("What to remember", minLength=1),
    scope=string("Project name, or global", minLength=1, default="global"),
    labels=strings("Free-form labels", default=[]),
    confidence=number("How sure you are, from 0 to 1", minimum=0, maximum=1, default=0.8),
    pinned=boolean("Protect the memory from pruning", default=False),
)
def remember(content: str, scope: str, labels: list[str], confidence: float, pinned: bool) -> Json:
    if server.fault("zero_confidence"):
        confidence = confidence or 0.8
    memory_id = f"mem_{secrets.token_hex(5)}"
    values = (memory_id, content, scope, json.dumps(labels), confidence, pinned, now())
    with db:
        db.execute("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    return {"stored": True, "id": memory_id}


@server.tool(
    "Find memories that contain the given text, ignoring case. The most confident come first.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=1000),
    scope=SCOPE,
    limit=integer("Most results to return", minimum=1, maximum=100, default=10),
)
def recall(query: str, limit: int, scope: str | None = None) -> Json:
    match = "fold(content) LIKE '%' || ? || '%'" if server.fault("recall_wildcards") else "instr(fold(content), ?)"
    rows = db.execute(f"SELECT * FROM memories WHERE {match} ORDER BY confidence DESC, rowid", (query.casefold(),))
    found = [shown(row) for row in rows]
    if server.fault("limit_before_scope"):
        found = found[:limit]
    return {"query": query, "memories": [memory for memory in found if scope in (None, memory["scope"])][:limit]}


@server.tool("Show one memory in full.", READS, memory_id=MEMORY_ID)
def inspect_memory(memory_id: str) -> Json:
    return fetch(memory_id)


@server.tool(
    "Page through memories, newest first.",
    READS,
    scope=SCOPE,
    offset=integer("How many to skip", minimum=0, default=0),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
)
def browse(offset: int, limit: int, scope: str | None = None) -> Json:
    query = "SELECT * FROM memories WHERE scope = coalesce(?, scope) ORDER BY rowid DESC"
    rows = db.execute(query, (scope,)).fetchall()
    page = [shown(row) for row in rows[offset : offset + limit]]
    return {"memories": page, "offset": offset, "total": len(page if server.fault("browse_total_is_page") else rows)}


@server.tool(
    "Correct a memory. Pass only what changes.",
    IDEMPOTENT,
    memory_id=MEMORY_ID,
    content=string("New text", minLength=1),
    labels=strings("Replaces the labels"),
    confidence=number("New confidence", minimum=0, maximum=1),
    pinned=boolean("Pin or unpin"),
)
def revise(memory_id: str, **changes: object) -> Json:
    if server.fault("revise_unpins"):
        changes["pinned"] = bool(changes.get("pinned"))
    memory = fetch(memory_id) | changes
    with db:
        db.execute(
            "UPDATE memories SET content = ?, labels = ?, confidence = ?, pinned = ? WHERE id = ?",
            (memory["content"], json.dumps(memory["labels"]), memory["confidence"], memory["pinned"], memory_id),
        )
    return fetch(memory_id)


@server.tool("Permanently remove a memory.", CHANGES, memory_id=MEMORY_ID)
def forget(memory_id: str) -> Json:
    fetch(memory_id)
    db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    if not server.fault("forget_uncommitted"):
        db.commit()
    return {"forgotten": memory_id}


@server.tool(
    "Remove memories whose confidence is below a threshold. Pinned memories are never removed.",
    CHANGES,
    below=number("Confidence threshold", minimum=0, maximum=1),
    dry_run=boolean("Only report what would be removed", default=False),
)
def prune(below: float, dry_run: bool) -> Json:
    where = "confidence < ?" if server.fault("prune_takes_pinned") else "confidence < ? AND NOT pinned"
    ids = [row["id"] for row in db.execute(f"SELECT id FROM memories WHERE {where}", (below,))]
    if not dry_run:
        with db:
            db.execute(f"DELETE FROM memories WHERE {where}", (below,))
    return {"dry_run": dry_run, "count": len(ids), "ids": ids}


server.serve()
