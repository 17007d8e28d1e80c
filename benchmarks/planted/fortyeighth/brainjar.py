"""Long-term memory for an assistant: one tool with an action argument, stored in SQLite."""

import inspect
import sqlite3
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "revise_resets_importance": (["memory"], "A revise that omits importance puts it back to 5."),
    "seek_wildcards": (["memory"], "A % or _ in a seek query acts as a wildcard."),
    "forget_uncommitted": (["memory"], "A forget is not committed, so it is undone by a restart before another write."),
    "tag_matches_part": (["memory"], "Browsing by tag also lists memories whose tag merely contains it."),
    "zero_importance_defaulted": (["memory"], "Memorizing with importance 0 stores 5."),
    "stats_counts_per_tag": (["memory"], "stats counts a memory once for each of its tags."),
    "tags_only_added": (["memory"], "revise adds the tags given to the old ones instead of replacing them."),
}
server = Server("brainjar", FAULTS, "Memories are kept on disk between sessions.")
FILE = Path.home() / ".brainjar" / "jar.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS memories (id INTEGER PRIMARY KEY AUTOINCREMENT, content TEXT, importance INTEGER);
    CREATE TABLE IF NOT EXISTS tags (memory INTEGER REFERENCES memories ON DELETE CASCADE, tag TEXT,
                                     UNIQUE (memory, tag));
""")


def fetch(id: int) -> Json:
    if not (row := db.execute("SELECT * FROM memories WHERE id = ?", [id]).fetchone()):
        raise Refusal(f"No memory has id {id}.")
    tags = db.execute("SELECT tag FROM tags WHERE memory = ? ORDER BY rowid", [id])
    return dict(row) | {"tags": [tag for (tag,) in tags]}


def attach(id: int, tags: list[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(id, tag) for tag in tags])


def memorize(content: str, importance: int = 5, tags: list[str] | None = None) -> Json:
    if server.fault("zero_importance_defaulted"):
        importance = importance or 5
    with db:
        id = db.execute("INSERT INTO memories VALUES (NULL, ?, ?)", [content, importance]).lastrowid or 0
        attach(id, tags or [])
    return fetch(id)


def revise(id: int, content: str | None = None, importance: int | None = None, tags: list[str] | None = None) -> Json:
    fetch(id)
    if importance is None and server.fault("revise_resets_importance"):
        importance = 5
    with db:
        db.execute(
            "UPDATE memories SET content = coalesce(?, content), importance = coalesce(?, importance) WHERE id = ?",
            [content, importance, id],
        )
        if tags is not None and not server.fault("tags_only_added"):
            db.execute("DELETE FROM tags WHERE memory = ?", [id])
        attach(id, tags or [])
    return fetch(id)


def forget(id: int) -> Json:
    fetch(id)
    db.execute("DELETE FROM memories WHERE id = ?", [id])
    if not server.fault("forget_uncommitted"):
        db.commit()
    return {"forgotten": id}


def page(where: str, values: list[str], limit: int, offset: int) -> Json:
    ids = [id for (id,) in db.execute(f"SELECT id FROM memories WHERE {where} ORDER BY id", values)]
    return {"memories": [fetch(id) for id in ids[offset : offset + limit]], "total": len(ids)}


def browse(tag: str = "", limit: int = 20, offset: int = 0) -> Json:
    if not tag:
        return page("1", [], limit, offset)
    test = "instr(tag, ?)" if server.fault("tag_matches_part") else "tag = ?"
    return page(f"id IN (SELECT memory FROM tags WHERE {test})", [tag], limit, offset)


def seek(query: str, limit: int = 20, offset: int = 0) -> Json:
    if server.fault("seek_wildcards"):
        return page("fold(content) LIKE fold(?)", [f"%{query}%"], limit, offset)
    return page("instr(fold(content), fold(?))", [query], limit, offset)


def stats() -> Json:
    source = "memories LEFT JOIN tags ON memory = id" if server.fault("stats_counts_per_tag") else "memories"
    by_tag = db.execute("SELECT tag, count(*) FROM tags GROUP BY tag").fetchall()
    return {"total_memories": db.execute(f"SELECT count(*) FROM {source}").fetchone()[0], "by_tag": dict(by_tag)}


ACTIONS = {action.__name__: action for action in (memorize, fetch, revise, forget, browse, seek, stats)}


@server.tool(
    "Store and retrieve memories. Actions:\n"
    "- memorize (content, importance?, tags?): store a new memory\n"
    "- fetch (id): get one memory\n"
    "- revise (id, content?, importance?, tags?): change only the fields given; tags replaces the whole list\n"
    "- forget (id): delete a memory permanently\n"
    "- browse (tag?, limit?, offset?): list memories, oldest first\n"
    "- seek (query, limit?, offset?): list memories whose content contains the literal query, ignoring case\n"
    "- stats: how many memories there are, in all and by tag",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    id=integer("Memory id", minimum=1),
    content=string("What to remember", minLength=1),
    importance=integer("From 0 (trivia) to 10 (vital). A new memory has 5 unless given", minimum=0, maximum=10),
    tags=strings("Labels; repeats are stored once"),
    tag=string("Only memories with exactly this tag", minLength=1),
    query=string("Text to look for", minLength=1),
    limit=integer("Most memories to return, 20 unless given", minimum=1, maximum=100),
    offset=integer("Memories to skip", minimum=0),
)
def memory(action: str, **given: Any) -> Json:
    takes = inspect.signature(ACTIONS[action]).parameters
    if missing := [name for name, one in takes.items() if one.default is one.empty and name not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}.")
    if extra := [name for name in given if name not in takes]:
        raise Refusal(f"{action} does not take {', '.join(extra)}.")
    return ACTIONS[action](**given)


server.serve()
