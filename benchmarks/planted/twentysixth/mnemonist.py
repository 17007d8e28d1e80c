"""Long-term memory for an agent: SQLite, UUIDs, wrapped JSON replies and cursor paging."""

import json
import sqlite3
import uuid
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string, strings

FAULTS = {
    "zero_importance": (["store_memory", "get_memory"], "An importance of 0 is stored as the default, 0.5."),
    "like_wildcards": (["search_memories"], "A % or _ in the query acts as a wildcard."),
    "cursor_repeats": (["list_memories"], "Each page starts with the last memory of the page before."),
    "tag_substring": (["list_memories"], "The tag filter also matches longer tags that contain it."),
    "revise_drops_tags": (["revise_memory"], "A revision that leaves out the tags empties them."),
    "prune_everywhere": (["prune_memories"], "Pruning also deletes the unimportant memories of other namespaces."),
    "forget_uncommitted": (["forget_memory"], "The delete is not committed, so a restart right after it undoes it."),
}
server = Server("mnemonist", FAULTS, "Store what is worth knowing next time. Memories persist between sessions.")
HOME = Path.home() / ".mnemonist"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "memories.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute(
    "CREATE TABLE IF NOT EXISTS memories"
    " (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, content TEXT, namespace TEXT, tags TEXT, importance REAL)"
)
ID = string("The memory's UUID")
CONTENT = string("What to remember", minLength=1)
NAMESPACE = string("The project or topic", minLength=1, default="default")
IMPORTANCE = number("From 0 (trivia) to 1 (essential)", minimum=0, maximum=1)
LIMIT = integer("The most memories to return", minimum=1, maximum=100, default=20)


def ok(**data: Any) -> Json:
    return {"success": True, "data": data}


def shown(row: sqlite3.Row) -> Json:
    return {key: row[key] for key in ("id", "content", "namespace", "importance")} | {"tags": json.loads(row["tags"])}


def find(memory_id: str) -> Json:
    if row := db.execute("SELECT * FROM memories WHERE id = ?", (memory_id,)).fetchone():
        return shown(row)
    raise Refusal(f"Memory not found: {memory_id}")


@server.tool(
    "Store a new memory.",
    ADDS,
    content=CONTENT,
    namespace=NAMESPACE,
    tags=strings("Labels", default=[]),
    importance=IMPORTANCE | {"default": 0.5},
)
def store_memory(content: str, namespace: str, tags: list[str], importance: float) -> Json:
    if server.fault("zero_importance"):
        importance = importance or 0.5
    values = (str(uuid.uuid4()), content, namespace, json.dumps(tags, ensure_ascii=False), importance)
    with db:
        db.execute("INSERT INTO memories VALUES (NULL, ?, ?, ?, ?, ?)", values)
    return ok(memory=find(values[0]))


@server.tool("Get one memory by its id.", READS, memory_id=ID)
def get_memory(memory_id: str) -> Json:
    return ok(memory=find(memory_id))


@server.tool(
    "Find memories, in any namespace, whose content contains the text, ignoring case. Most important first.",
    READS,
    query=string("Plain text to look for", minLength=1),
    limit=LIMIT,
)
def search_memories(query: str, limit: int) -> Json:
    test = "fold(content) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(content), ?)"
    rows = db.execute(f"SELECT * FROM memories WHERE {test} ORDER BY importance DESC, seq", (query.casefold(),))
    found = [shown(row) for row in rows]
    return ok(memories=found[:limit], total_matches=len(found))


@server.tool(
    "List memories, oldest first.",
    READS,
    namespace=string("Only this namespace", minLength=1),
    tag=string("Only memories that have exactly this tag", minLength=1),
    limit=LIMIT,
    cursor=string("The next_cursor of the previous page", pattern="^[0-9]{1,15}$"),
)
def list_memories(limit: int, namespace: str | None = None, tag: str | None = None, cursor: str = "0") -> Json:
    after = ">=" if server.fault("cursor_repeats") else ">"
    rows = db.execute(f"SELECT * FROM memories WHERE seq {after} ? ORDER BY seq", (int(cursor),)).fetchall()
    rows = [row for row in rows if namespace in (None, row["namespace"])]
    if tag:
        rows = [row for row in rows if tag in (row["tags"] if server.fault("tag_substring") else shown(row)["tags"])]
    next_cursor = str(rows[limit - 1]["seq"]) if len(rows) > limit else None
    return ok(memories=[shown(row) for row in rows[:limit]], next_cursor=next_cursor)


@server.tool(
    "Revise a memory. Fields that are left out keep their values.",
    IDEMPOTENT,
    memory_id=ID,
    content=CONTENT,
    tags=strings("The new set of labels"),
    importance=IMPORTANCE,
)
def revise_memory(memory_id: str, **changes: Any) -> Json:
    if server.fault("revise_drops_tags"):
        changes.setdefault("tags", [])
    memory = find(memory_id) | changes
    values = (memory["content"], json.dumps(memory["tags"], ensure_ascii=False), memory["importance"], memory_id)
    with db:
        db.execute("UPDATE memories SET content = ?, tags = ?, importance = ? WHERE id = ?", values)
    return ok(memory=find(memory_id))


@server.tool("Delete a memory for good.", CHANGES, memory_id=ID)
def forget_memory(memory_id: str) -> Json:
    find(memory_id)
    db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    if not server.fault("forget_uncommitted"):
        db.commit()
    return ok(forgotten=memory_id)


@server.tool(
    "Delete the memories of one namespace whose importance is below a threshold.",
    IDEMPOTENT,
    namespace=NAMESPACE,
    below=IMPORTANCE,
    dry_run=boolean("Only report what would be deleted", default=False),
)
def prune_memories(namespace: str, below: float, dry_run: bool) -> Json:
    where, values = "importance < :below AND namespace = :namespace", {"below": below, "namespace": namespace}
    ids = [row["id"] for row in db.execute(f"SELECT id FROM memories WHERE {where}", values)]
    if not dry_run:
        with db:
            db.execute(
                f"DELETE FROM memories WHERE {'importance < :below' if server.fault('prune_everywhere') else where}",
                values,
            )
    return ok(ids=ids, dry_run=dry_run)


if __name__ == "__main__":
    server.serve()
