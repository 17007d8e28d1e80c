"""A read-later list with highlights, kept in SQLite. It never fetches a page."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "url_lowercased": (["save_link"], "The whole URL is lowercased, path and query too."),
    "archive_toggles": (["archive_link"], "A second call puts the link back in the queue, though marked idempotent."),
    "wildcards_unescaped": (["search_links"], "% and _ in the query act as wildcards and match unrelated links."),
    "tag_substring": (["reading_list"], "The tag filter also matches tags that merely contain the text."),
    "progress_reset_on_start": (["edit_link"], "Reading progress is held in a temporary table, and lost on restart."),
    "highlights_inherited": (["drop_link"], "A dropped link's highlights stay and show on the next link saved."),
}
server = Server("later", FAULTS, "Links, highlights and reading progress are stored in ~/.later.", structured=True)

FOLDER = Path.home() / ".later"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "later.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS links (
        id INTEGER PRIMARY KEY {"" if server.fault("highlights_inherited") else "AUTOINCREMENT"},
        url TEXT UNIQUE, title TEXT, note TEXT, tags TEXT, archived INTEGER DEFAULT 0);
    CREATE TABLE IF NOT EXISTS highlights (link_id INTEGER, quote TEXT);
    CREATE {"TEMP" if server.fault("progress_reset_on_start") else ""} TABLE IF NOT EXISTS progress (
        link_id INTEGER PRIMARY KEY, percent INTEGER);
""")

ID = integer("Id of the saved link", minimum=1)
FIELDS = {"title": string("Title"), "note": string("Why you saved it"), "tags": strings("Tags")}


def fetch(link_id: int) -> Json:
    row = db.execute("SELECT * FROM links WHERE id = ?", (link_id,)).fetchone()
    if row is None:
        raise Refusal(f"link {link_id} does not exist")
    progress = db.execute("SELECT percent FROM progress WHERE link_id = ?", (link_id,)).fetchone()
    quotes = db.execute("SELECT quote FROM highlights WHERE link_id = ? ORDER BY rowid", (link_id,))
    return dict(row) | {
        "tags": json.loads(row["tags"]),
        "archived": bool(row["archived"]),
        "progress": progress[0] if progress else 0,
        "highlights": [quote for (quote,) in quotes],
    }


def select(condition: str, *values: Any) -> list[Json]:
    ids = db.execute(f"SELECT id FROM links WHERE {condition} ORDER BY id DESC", values).fetchall()
    return [fetch(link_id) for (link_id,) in ids]


@server.tool(
    "Save a URL to read later. A URL can be saved only once.",
    ADDS,
    url=string("Address of the page", format="uri", minLength=1),
    **FIELDS,
)
def save_link(url: str, title: str = "", note: str = "", tags: list[str] | None = None) -> Json:
    if server.fault("url_lowercased"):
        url = url.lower()
    if same := select("url = ?", url):
        raise Refusal(f"already saved as link {same[0]['id']}")
    values = (url, title, note, json.dumps(tags or []))
    return {"link": fetch(db.execute("INSERT INTO links (url, title, note, tags) VALUES (?,?,?,?)", values).lastrowid)}


@server.tool("Get a saved link with its highlights.", READS, link_id=ID)
def link_details(link_id: int) -> Json:
    return {"link": fetch(link_id)}


@server.tool(
    "Edit a link's title, note, tags or reading progress. Tags that you give replace the old ones.",
    IDEMPOTENT,
    link_id=ID,
    **FIELDS,
    progress=integer("Percent read", minimum=0, maximum=100),
)
def edit_link(link_id: int, **changes: Any) -> Json:
    link = fetch(link_id) | changes
    values = (link["title"], link["note"], json.dumps(link["tags"]), link_id)
    db.execute("UPDATE links SET title = ?, note = ?, tags = ? WHERE id = ?", values)
    db.execute("REPLACE INTO progress VALUES (?, ?)", (link_id, link["progress"]))
    return {"link": fetch(link_id)}


@server.tool("Keep a quote from a saved link.", ADDS, link_id=ID, quote=string("The passage", minLength=1))
def highlight(link_id: int, quote: str) -> Json:
    db.execute("INSERT INTO highlights VALUES (?, ?)", (fetch(link_id)["id"], quote))
    return {"link": fetch(link_id)}


@server.tool("Move a link out of the queue and into the archive.", IDEMPOTENT, link_id=ID)
def archive_link(link_id: int) -> Json:
    value = "NOT archived" if server.fault("archive_toggles") else "1"
    db.execute(f"UPDATE links SET archived = {value} WHERE id = ?", (link_id,))
    return {"link": fetch(link_id)}


@server.tool("Put an archived link back in the queue.", IDEMPOTENT, link_id=ID)
def requeue_link(link_id: int) -> Json:
    db.execute("UPDATE links SET archived = 0 WHERE id = ?", (link_id,))
    return {"link": fetch(link_id)}


@server.tool(
    "List the queue or the archive, most recently saved first.",
    READS,
    archived=boolean("List the archive instead of the queue", default=False),
    tag=string("Only links with this tag", minLength=1),
    limit=integer("Maximum number of links", minimum=1, maximum=200, default=30),
    offset=integer("Links to skip", minimum=0, default=0),
)
def reading_list(archived: bool, limit: int, offset: int, tag: str | None = None) -> Json:
    links = select("archived = ?", archived)
    if tag is not None:
        loose = server.fault("tag_substring")
        links = [link for link in links if tag in (",".join(link["tags"]) if loose else link["tags"])]
    return {"items": links[offset : offset + limit], "total": len(links), "has_more": offset + limit < len(links)}


@server.tool("Find links whose URL, title or note contains the text.", READS, query=string("Text", minLength=1))
def search_links(query: str) -> Json:
    test = "fold({}) LIKE '%' || ? || '%'" if server.fault("wildcards_unescaped") else "instr(fold({}), ?)"
    links = select(" OR ".join(map(test.format, ("url", "title", "note"))), *[query.casefold()] * 3)
    return {"items": links, "total": len(links)}


@server.tool("Delete a link and its highlights.", CHANGES, link_id=ID)
def drop_link(link_id: int) -> Json:
    db.execute("DELETE FROM links WHERE id = ?", (fetch(link_id)["id"],))
    db.execute("DELETE FROM progress WHERE link_id = ?", (link_id,))
    if not server.fault("highlights_inherited"):
        db.execute("DELETE FROM highlights WHERE link_id = ?", (link_id,))
    return {"dropped": link_id}


server.serve()
