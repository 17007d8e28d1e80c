"""Bookmarks and a reading list in SQLite. Pages are never fetched."""

import json
import secrets
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "url_lowercased": (["save_link"], "The whole URL is lowered, with its case-sensitive path and query."),
    "false_ignored": (["revise_link"], "starred: false and an empty note are passed over as if left out."),
    "cursor_skips_one": (["browse_links"], "The look-ahead row becomes the cursor, so one link is lost between pages."),
    "tag_substring": (["browse_links"], "The tag filter also matches longer tags that contain the one asked for."),
    "quote_breaks_search": (["search_links"], "A query with an apostrophe gives an SQL syntax error."),
    "mark_toggles": (["mark_read"], "It flips the flag, so a second call makes the link unread again."),
    "rename_drops_other_tags": (["rename_tag"], "The links that carry the tag lose all their other tags."),
}
server = Server("linkstash", FAULTS)
FOLDER = Path.home() / ".linkstash"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "links.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute(
    """CREATE TABLE IF NOT EXISTS links (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, url TEXT UNIQUE, title TEXT, note TEXT, tags TEXT,
        starred INTEGER, read INTEGER DEFAULT 0, saved_at TEXT)"""
)
ID = string("Id of the bookmark", minLength=1)
FIELDS = {
    "title": string("Title of the page", minLength=1),
    "note": string("Why it is worth keeping"),
    "tags": strings("Tags"),
    "starred": boolean("Whether it is a favourite"),
}


def shown(row: sqlite3.Row) -> Json:
    link = {key: row[key] for key in row.keys() if key != "seq"}
    return link | {"tags": json.loads(row["tags"]), "starred": bool(row["starred"]), "read": bool(row["read"])}


def find(id: str) -> Json:
    row = db.execute("SELECT * FROM links WHERE id = ?", [id]).fetchone()
    if row is None:
        raise Refusal(f"No bookmark with id {id}")
    return shown(row)


def packed(tags: list[str] | None) -> str:
    return json.dumps(list(dict.fromkeys(tags or [])), ensure_ascii=False)


@server.tool(
    "Save a bookmark. Fails if the URL is already saved.",
    ADDS,
    url=string("Address of the page", format="uri", pattern=r"^https?://\S+$"),
    **FIELDS,
)
def save_link(url: str, title: str, note: str = "", tags: list[str] | None = None, starred: bool = False) -> Json:
    if server.fault("url_lowercased"):
        url = url.lower()
    if row := db.execute("SELECT id FROM links WHERE url = ?", [url]).fetchone():
        raise Refusal(f"This URL is already saved as {row['id']}")
    id = secrets.token_hex(5)
    db.execute(
        "INSERT INTO links (id, url, title, note, tags, starred, saved_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [id, url, title, note, packed(tags), starred, now()],
    )
    return find(id)


@server.tool("Get a bookmark by its id.", READS, id=ID)
def get_link(id: str) -> Json:
    return find(id)


@server.tool("Edit a bookmark. Pass only the fields to change.", IDEMPOTENT, id=ID, **FIELDS)
def revise_link(id: str, **changes: Any) -> Json:
    find(id)
    if "tags" in changes:
        changes["tags"] = packed(changes["tags"])
    for column, value in changes.items():
        if value or not server.fault("false_ignored"):
            db.execute(f"UPDATE links SET {column} = ? WHERE id = ?", [value, id])
    return find(id)


@server.tool(
    "Browse bookmarks, newest first.",
    READS,
    tag=string("Only bookmarks with this tag", minLength=1),
    unread_only=boolean("Leave out what has been read", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    cursor=string("next_cursor of the page before"),
)
def browse_links(unread_only: bool, limit: int, tag: str | None = None, cursor: str = "") -> Json:
    conditions, values = ["read = 0" if unread_only else "1"], []
    if cursor:
        if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 16):
            raise Refusal("Invalid cursor")
        conditions.append("seq < ?")
        values.append(int(cursor))
    if tag is not None:
        exact = "EXISTS (SELECT 1 FROM json_each(tags) WHERE value = ?)"
        conditions.append("instr(tags, ?)" if server.fault("tag_substring") else exact)
        values.append(tag)
    sql = f"SELECT * FROM links WHERE {' AND '.join(conditions)} ORDER BY seq DESC LIMIT ?"
    rows = db.execute(sql, [*values, limit + 1]).fetchall()
    last = limit if server.fault("cursor_skips_one") else limit - 1
    following = str(rows[last]["seq"]) if len(rows) > limit else None
    return {"links": [shown(row) for row in rows[:limit]], "next_cursor": following}


@server.tool("Search the titles, URLs and notes of bookmarks.", READS, query=string("Text to find", minLength=1))
def search_links(query: str) -> list[Json]:
    needle = query.casefold()
    term, values = (f"'{needle}'", []) if server.fault("quote_breaks_search") else ("?1", [needle])
    where = " OR ".join(f"instr(fold({column}), {term})" for column in ("title", "url", "note"))
    return [shown(row) for row in db.execute(f"SELECT * FROM links WHERE {where} ORDER BY seq DESC", values)]


@server.tool("Mark a bookmark as read.", IDEMPOTENT, id=ID)
def mark_read(id: str) -> Json:
    find(id)
    db.execute(f"UPDATE links SET read = {'NOT read' if server.fault('mark_toggles') else 1} WHERE id = ?", [id])
    return find(id)


@server.tool("List the tags in use, each with its number of bookmarks.", READS)
def list_tags() -> list[Json]:
    sql = "SELECT value AS tag, count(*) AS count FROM links, json_each(tags) GROUP BY value ORDER BY value"
    return [dict(row) for row in db.execute(sql)]


@server.tool(
    "Rename a tag on every bookmark. If the new tag exists, the two are merged.",
    CHANGES,
    old_tag=string("The tag to rename", minLength=1),
    new_tag=string("Its new name", minLength=1),
)
def rename_tag(old_tag: str, new_tag: str) -> Json:
    links = [link for link in map(shown, db.execute("SELECT * FROM links")) if old_tag in link["tags"]]
    if not links:
        raise Refusal(f"No bookmark has the tag {old_tag}")
    for link in links:
        if server.fault("rename_drops_other_tags"):
            tags = [new_tag for tag in link["tags"] if tag == old_tag]
        else:
            tags = [new_tag if tag == old_tag else tag for tag in link["tags"]]
        db.execute("UPDATE links SET tags = ? WHERE id = ?", [packed(tags), link["id"]])
    return {"bookmarks_changed": len(links)}


@server.tool("Delete a bookmark.", CHANGES, id=ID)
def discard_link(id: str) -> Json:
    find(id)
    db.execute("DELETE FROM links WHERE id = ?", [id])
    return {"deleted": id}


server.serve()
