"""Long-term memory for assistants: facts in namespaces, and links between them."""

import json
import secrets
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string, strings

FAULTS = {
    "unpin_ignored": (["revise"], "Setting pinned to false leaves the memory pinned."),
    "limit_before_filter": (["recall"], "The limit is applied before the namespace filter, so matches go missing."),
    "forget_by_prefix": (["forget"], "The id is matched as a prefix, so a truncated id deletes memories."),
    "prune_takes_pinned": (["prune"], "Pinned memories are pruned too."),
    "links_not_kept": (["associate"], "Links go in a temporary table and are gone after a restart."),
    "content_truncated": (["remember"], "Content is silently cut to 255 characters."),
}
server = Server("recall-memory", FAULTS, "Memories and their links persist between sessions.")

MEMORY = string("Memory id", minLength=1)
CONTENT = string("The fact to keep", minLength=1, maxLength=10000)

folder = Path.home() / ".recall"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "memory.db")
db.row_factory = sqlite3.Row
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS memories (
        id TEXT PRIMARY KEY, namespace TEXT, content TEXT, importance REAL, pinned INTEGER, tags TEXT);
    CREATE {"TEMP" if server.fault("links_not_kept") else ""} TABLE IF NOT EXISTS links (
        source TEXT, target TEXT, relation TEXT, PRIMARY KEY (source, target, relation));
""")


def shown(row: sqlite3.Row) -> Json:
    return {**row, "pinned": bool(row["pinned"]), "tags": json.loads(row["tags"])}


def fetch(memory_id: str) -> Json:
    row = db.execute("SELECT * FROM memories WHERE id = ?", [memory_id]).fetchone()
    if row is None:
        raise Refusal(f"No memory with id {memory_id}")
    return shown(row)


def everything() -> list[Json]:
    return [shown(row) for row in db.execute("SELECT * FROM memories ORDER BY importance DESC, rowid")]


def erase(ids: list[str]) -> None:
    with db:
        for id in ids:
            db.execute("DELETE FROM memories WHERE id = ?", [id])
            db.execute("DELETE FROM links WHERE source = ? OR target = ?", [id, id])


@server.tool(
    "Store a fact for later.",
    ADDS,
    content=CONTENT,
    namespace=string("Project or topic", minLength=1, default="default"),
    importance=number("From 0 to 1", minimum=0, maximum=1, default=0.5),
    pinned=boolean("Protect it from pruning", default=False),
    tags=strings("Keywords", default=[]),
)
def remember(content: str, namespace: str, importance: float, pinned: bool, tags: list[str]) -> Json:
    id = f"mem_{secrets.token_hex(6)}"
    if server.fault("content_truncated"):
        content = content[:255]
    values = [id, namespace, content, importance, pinned, json.dumps(tags)]
    with db:
        db.execute("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?)", values)
    return {"id": id, "status": "stored"}


@server.tool(
    "Find memories whose content or tags contain the query, most important first. An empty query matches all.",
    READS,
    query=string("Text to look for", default=""),
    namespace=string("Only this namespace", minLength=1),
    limit=integer("Most memories to return", minimum=1, maximum=200, default=10),
)
def recall(query: str, limit: int, namespace: str | None = None) -> list[Json]:
    query = query.casefold()
    found = [m for m in everything() if any(query in text.casefold() for text in [m["content"], *m["tags"]])]
    if server.fault("limit_before_filter"):
        found = found[:limit]
    return [memory for memory in found if namespace in (None, memory["namespace"])][:limit]


@server.tool("Show one memory with its links.", READS, memory_id=MEMORY)
def inspect_memory(memory_id: str) -> Json:
    links = db.execute("SELECT * FROM links WHERE source = ? OR target = ? ORDER BY rowid", [memory_id, memory_id])
    return fetch(memory_id) | {"links": [dict(link) for link in links]}


@server.tool(
    "Correct a memory. Whatever you leave out stays as it is.",
    IDEMPOTENT,
    memory_id=MEMORY,
    content=CONTENT,
    importance=number("From 0 to 1", minimum=0, maximum=1),
    pinned=boolean("Protect it from pruning"),
    tags=strings("Replaces the keywords"),
)
def revise(memory_id: str, **changes: Any) -> Json:
    if server.fault("unpin_ignored") and not changes.get("pinned"):
        changes.pop("pinned", None)
    memory = fetch(memory_id) | changes
    with db:
        db.execute(
            "UPDATE memories SET content = ?, importance = ?, pinned = ?, tags = ? WHERE id = ?",
            [memory["content"], memory["importance"], memory["pinned"], json.dumps(memory["tags"]), memory_id],
        )
    return {"id": memory_id, "status": "revised"}


@server.tool(
    "Link one memory to another.",
    {**ADDS, "idempotentHint": True},
    source_id=MEMORY,
    target_id=MEMORY,
    relation=string("Kind of link", minLength=1, default="related_to"),
)
def associate(source_id: str, target_id: str, relation: str) -> Json:
    link = {"source": fetch(source_id)["id"], "target": fetch(target_id)["id"], "relation": relation}
    with db:
        db.execute("INSERT OR IGNORE INTO links VALUES (:source, :target, :relation)", link)
    return link


@server.tool("Delete the memory with this id, and its links.", CHANGES, memory_id=MEMORY)
def forget(memory_id: str) -> Json:
    ids = [m["id"] for m in everything() if m["id"].startswith(memory_id)] if server.fault("forget_by_prefix") else []
    erase(ids or [fetch(memory_id)["id"]])
    return {"id": memory_id, "status": "forgotten"}


@server.tool(
    "Delete the memories of a namespace whose importance is below a threshold. Pinned memories are never pruned.",
    IDEMPOTENT,
    namespace=string("Namespace to tidy", minLength=1),
    below=number("Threshold", minimum=0, maximum=1),
    dry_run=boolean("Only report what would be deleted", default=False),
)
def prune(namespace: str, below: float, dry_run: bool) -> Json:
    weak = [m for m in everything() if m["namespace"] == namespace and m["importance"] < below]
    ids = [m["id"] for m in weak if not m["pinned"] or server.fault("prune_takes_pinned")]
    if not dry_run:
        erase(ids)
    return {"dry_run": dry_run, "count": len(ids), "ids": ids}


@server.tool("List the namespaces, with the number of memories in each.", READS)
def namespaces() -> list[Json]:
    return [dict(row) for row in db.execute("SELECT namespace, count(*) AS memories FROM memories GROUP BY namespace")]


server.serve()
