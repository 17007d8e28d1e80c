"""A read-later list of bookmarks: UUIDs, SQLite, camelCase names and cursor paging."""

import re
import sqlite3
import uuid
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, string, strings

FAULTS = {
    "like_wildcards": (["searchBookmarks"], "% and _ in a query act as wildcards."),
    "cursor_skips_one": (["listBookmarks"], "The first bookmark after each page is skipped."),
    "delete_not_committed": (["deleteBookmark"], "A delete is not committed, so a restart straight after undoes it."),
    "untag_everywhere": (["untagBookmark"], "The tag is taken off every bookmark."),
    "import_half_done": (["importBookmarks"], "A failed import keeps the bookmarks before the bad one."),
    "url_lowercased": (["saveBookmark", "importBookmarks"], "The whole URL is stored in lower case, path included."),
    "unread_filter_ignored": (["listBookmarks"], "isRead=false is treated as no filter."),
}
server = Server("dogear", FAULTS, "Bookmarks are kept in a local database. Their URLs are never fetched.")
Path.home().mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(Path.home() / ".dogear.db")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS marks (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, url TEXT, title TEXT,
        note TEXT, isRead INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS tags (id TEXT REFERENCES marks (id) ON DELETE CASCADE, tag TEXT, UNIQUE (id, tag));
""")
ID = string("Bookmark id", minLength=1)
TAG = string("Tag", minLength=1)
TEXTS = {"title": string("Title", minLength=1), "note": string("Your own note")}
NEW = {"url": string("An http or https URL", format="uri"), **TEXTS, "tags": strings("Tags")}


def fetch(id: str) -> Json:
    row = db.execute("SELECT id, url, title, note, isRead FROM marks WHERE id = ?", [id]).fetchone()
    if not row:
        raise Refusal(f"Bookmark not found: {id}")
    tags = [tag for (tag,) in db.execute("SELECT tag FROM tags WHERE id = ? ORDER BY rowid", [id])]
    return dict(row) | {"isRead": bool(row["isRead"]), "tags": tags}


def insert(url: str, title: str, note: str = "", tags: list[str] | None = None) -> Json:
    if not re.fullmatch(r"https?://\S+", url):
        raise Refusal(f"Invalid URL: {url}")
    if server.fault("url_lowercased"):
        url = url.lower()
    id = str(uuid.uuid4())
    db.execute("INSERT INTO marks (id, url, title, note) VALUES (?, ?, ?, ?)", [id, url, title, note])
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(id, tag) for tag in tags or []])
    return fetch(id)


@server.tool("Save a new, unread bookmark. The same URL may be saved more than once.", ADDS, **NEW)
def saveBookmark(url: str, title: str, note: str = "", tags: list[str] | None = None) -> Json:
    with db:
        return insert(url, title, note, tags)


@server.tool(
    "Save several bookmarks at once. If any is invalid, none is saved.",
    ADDS,
    bookmarks=array("Bookmarks", minItems=1, items={"type": "object", "properties": NEW, "required": ["url", "title"]}),
)
def importBookmarks(bookmarks: list[Json]) -> Json:
    done = []
    with db:
        for bookmark in bookmarks:
            done.append(insert(**bookmark))
            if server.fault("import_half_done"):
                db.commit()
    return {"imported": len(done), "bookmarks": done}


@server.tool("Get one bookmark.", READS, id=ID)
def getBookmark(id: str) -> Json:
    return fetch(id)


@server.tool(
    "List bookmarks in the order they were saved.",
    READS,
    isRead=boolean("true for read bookmarks only, false for unread only"),
    tag=string("Only bookmarks with this tag", minLength=1),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    cursor=string("nextCursor of the previous page"),
)
def listBookmarks(limit: int, isRead: bool | None = None, tag: str | None = None, cursor: str = "") -> Json:
    if cursor and not re.fullmatch("c[0-9]{1,15}", cursor):
        raise Refusal("Invalid cursor.")
    if server.fault("unread_filter_ignored"):
        isRead = isRead or None
    rows = db.execute(
        "SELECT seq, id FROM marks WHERE seq > :after AND (:read IS NULL OR isRead = :read) "
        "AND (:tag IS NULL OR id IN (SELECT id FROM tags WHERE tag = :tag)) ORDER BY seq LIMIT :count",
        {"after": int(cursor[1:] or 0), "read": isRead, "tag": tag, "count": limit + 1},
    ).fetchall()
    last = limit if server.fault("cursor_skips_one") else limit - 1
    following = f"c{rows[last]['seq']}" if len(rows) > limit else None
    return {"bookmarks": [fetch(row["id"]) for row in rows[:limit]], "nextCursor": following}


@server.tool("Find bookmarks whose title, note or URL contains a text.", READS, query=string("Plain text", minLength=1))
def searchBookmarks(query: str) -> Json:
    test = "{} LIKE '%' || :q || '%'" if server.fault("like_wildcards") else "instr(lower({}), lower(:q))"
    where = " OR ".join(test.format(column) for column in ("title", "note", "url"))
    rows = db.execute(f"SELECT id FROM marks WHERE {where} ORDER BY seq", {"q": query}).fetchall()
    return {"bookmarks": [fetch(row["id"]) for row in rows]}


@server.tool("Change the given fields of a bookmark.", IDEMPOTENT, id=ID, isRead=boolean("Has been read"), **TEXTS)
def editBookmark(id: str, **changes: object) -> Json:
    bookmark = fetch(id) | changes
    with db:
        db.execute("UPDATE marks SET title = :title, note = :note, isRead = :isRead WHERE id = :id", bookmark)
    return fetch(id)


@server.tool("Put a tag on a bookmark.", ADDS | {"idempotentHint": True}, id=ID, tag=TAG)
def tagBookmark(id: str, tag: str) -> Json:
    fetch(id)
    with db:
        db.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", [id, tag])
    return fetch(id)


@server.tool("Take a tag off a bookmark, if it has it.", IDEMPOTENT, id=ID, tag=TAG)
def untagBookmark(id: str, tag: str) -> Json:
    fetch(id)
    scope = "" if server.fault("untag_everywhere") else " AND id = :id"
    with db:
        db.execute(f"DELETE FROM tags WHERE tag = :tag{scope}", {"id": id, "tag": tag})
    return fetch(id)


@server.tool("Delete a bookmark for good.", CHANGES, id=ID)
def deleteBookmark(id: str) -> Json:
    fetch(id)
    db.execute("DELETE FROM marks WHERE id = ?", [id])
    if not server.fault("delete_not_committed"):
        db.commit()
    return {"deleted": id}


if __name__ == "__main__":
    server.serve()
