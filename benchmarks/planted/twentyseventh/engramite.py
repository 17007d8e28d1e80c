"""Long-term memory for an agent: SQLite, UUIDs, JSON replies and offset paging."""

import json
import re
import sqlite3
import uuid
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "like_wildcards": (["search_memories"], "A % or _ in the query acts as a wildcard."),
    "zero_importance": (["store_memory", "get_memory"], "An importance of 0 is stored as the default, 5."),
    "update_clears_tags": (["update_memory"], "An update that leaves out tags empties them."),
    "dry_run_prunes": (["prune_memories"], "A dry run deletes the memories that it reports."),
    "total_of_all": (["list_memories"], "The total counts every namespace, even when one is named."),
    "forget_uncommitted": (["forget_memory"], "A delete is not committed, so a restart straight after it undoes it."),
    "average_truncated": (["memory_stats"], "The average importance is cut to a whole number."),
}
server = Server("engramite", FAULTS, "Store what is worth remembering. Memories are kept between sessions.")
FOLDER = Path.home() / ".engramite"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "memories.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute(
    "CREATE TABLE IF NOT EXISTS memories"
    " (id TEXT PRIMARY KEY, content TEXT, namespace TEXT, tags TEXT, importance INTEGER, created_at TEXT)"
)
ID = string("The memory's id, from store_memory")
CONTENT = string("What to remember", minLength=1, maxLength=10000)
NAMESPACE = string("A group of memories, such as a project", minLength=1)
IMPORTANCE = integer("From 0 (trivia) to 10 (essential)", minimum=0, maximum=10)
TAGS = strings("Labels for the memory")


def select(where: str, *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM memories WHERE {where}", values)
    return [dict(row) | {"tags": json.loads(row["tags"])} for row in rows]


@server.tool(
    "Store a new memory and return it.",
    ADDS,
    content=CONTENT,
    namespace=NAMESPACE | {"default": "general"},
    tags=TAGS,
    importance=IMPORTANCE | {"default": 5},
)
def store_memory(content: str, namespace: str, importance: int, tags: list[str] | None = None) -> Json:
    if server.fault("zero_importance"):
        importance = importance or 5
    row = (str(uuid.uuid4()), content, namespace, json.dumps(tags or []), importance, now())
    db.execute("INSERT INTO memories VALUES (?, ?, ?, ?, ?, ?)", row)
    db.commit()
    return get_memory(row[0])


@server.tool("Get one memory by its id.", READS, memory_id=ID)
def get_memory(memory_id: str) -> Json:
    if not (found := select("id = ?", memory_id)):
        raise Refusal(f"Memory {memory_id} not found.")
    return found[0]


@server.tool(
    "Find the memories whose content contains the query as literal text, in any case. Most important first.",
    READS,
    query=string("The text to look for", minLength=1, maxLength=10000),
)
def search_memories(query: str) -> Json:
    text = query.casefold()
    pattern = text.replace("!", "!!") if server.fault("like_wildcards") else re.sub("([!%_])", r"!\1", text)
    found = select("fold(content) LIKE ? ESCAPE '!' ORDER BY importance DESC, rowid", f"%{pattern}%")
    return {"count": len(found), "memories": found}


@server.tool(
    "List memories, newest first, from one namespace or from all. total is the number that match.",
    READS,
    namespace=NAMESPACE,
    limit=integer("How many to return", minimum=1, maximum=100, default=20),
    offset=integer("How many to skip", minimum=0, default=0),
)
def list_memories(limit: int, offset: int, namespace: str | None = None) -> Json:
    found = select("namespace = coalesce(?, namespace) ORDER BY rowid DESC", namespace)
    total = len(select("1") if server.fault("total_of_all") else found)
    return {"memories": found[offset : offset + limit], "total": total, "has_more": offset + limit < len(found)}


@server.tool(
    "Update a memory. Fields that are left out keep their values.",
    IDEMPOTENT,
    memory_id=ID,
    content=CONTENT,
    tags=TAGS,
    importance=IMPORTANCE,
)
def update_memory(memory_id: str, **changes: Any) -> Json:
    if server.fault("update_clears_tags"):
        changes.setdefault("tags", [])
    memory = get_memory(memory_id) | changes
    values = (memory["content"], json.dumps(memory["tags"]), memory["importance"], memory_id)
    db.execute("UPDATE memories SET content = ?, tags = ?, importance = ? WHERE id = ?", values)
    db.commit()
    return memory


@server.tool("Delete a memory for good.", CHANGES, memory_id=ID)
def forget_memory(memory_id: str) -> Json:
    get_memory(memory_id)
    db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    if not server.fault("forget_uncommitted"):
        db.commit()
    return {"forgotten": memory_id}


@server.tool(
    "Delete every memory whose importance is below a threshold.",
    CHANGES,
    below=integer("Memories with a lower importance than this go", minimum=1, maximum=10),
    dry_run=boolean("Only report what would be deleted", default=False),
)
def prune_memories(below: int, dry_run: bool) -> Json:
    ids = [memory["id"] for memory in select("importance < ?", below)]
    if not dry_run or server.fault("dry_run_prunes"):
        db.execute("DELETE FROM memories WHERE importance < ?", (below,))
        db.commit()
    return {"dry_run": dry_run, "count": len(ids), "ids": ids}


@server.tool("For each namespace, the number of memories and their average importance to two decimals.", READS)
def memory_stats() -> Json:
    mean = "sum(importance) / count(*)" if server.fault("average_truncated") else "round(avg(importance), 2)"
    rows = db.execute(f"SELECT namespace, count(*) AS count, {mean} AS average_importance FROM memories GROUP BY 1")
    return {"namespaces": [dict(row) for row in rows]}


server.serve()
