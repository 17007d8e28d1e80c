"""A read-later bookmark queue with progress, highlights and shelves."""

import sqlite3
import uuid
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, now, string

FAULTS = {}
server = Server("laterbox", FAULTS, "Links go from unread to reading to finished. Pages are never fetched.")
db = sqlite3.connect(Path.home() / ".laterbox.sqlite3", isolation_level=None)
db.row_factory = lambda cursor, row: {column[0]: value for column, value in zip(cursor.description, row)}
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS links (id TEXT PRIMARY KEY, url TEXT UNIQUE, title TEXT, minutes INTEGER,
    status TEXT, progress INTEGER, saved_at TEXT);
CREATE TABLE IF NOT EXISTS highlights (id INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id TEXT REFERENCES links ON DELETE CASCADE, quote TEXT);
CREATE TABLE IF NOT EXISTS shelved (shelf TEXT, link_id TEXT REFERENCES links ON DELETE CASCADE,
    PRIMARY KEY (shelf, link_id));
""")
LINK = string("Link id (UUID)")
SHELF = string("Shelf name", minLength=1, maxLength=50)
ORDERS = {"newest": "rowid DESC", "oldest": "rowid", "shortest": "minutes, rowid"}


def rows(sql: str, *values: object) -> list[Json]:
    return db.execute(sql, values).fetchall()


def load(link_id: str | None) -> Json:
    if not (found := rows("SELECT * FROM links WHERE id = ?", link_id)):
        raise Refusal("link_id is required" if link_id is None else f"Link not found: {link_id}")
    shelves = [row["shelf"] for row in rows("SELECT shelf FROM shelved WHERE link_id = ? ORDER BY shelf", link_id)]
    highlights = rows("SELECT id, quote FROM highlights WHERE link_id = ? ORDER BY id", link_id)
    return found[0] | {"shelves": shelves, "highlights": highlights}


@server.tool(
    "Save a link for later. A URL that is already saved is returned unchanged.",
    ADDS | {"idempotentHint": True},
    url=string("Page address", format="uri", pattern=r"^https?://\S+$"),
    title=string("Title; defaults to the URL", minLength=1),
    minutes=integer("Estimated reading time", minimum=1, maximum=600, default=5),
)
def stash(url: str, minutes: int, title: str = "") -> Json:
    if known := rows("SELECT id FROM links WHERE url = ?", url):
        return {"already_saved": True, "link": load(known[0]["id"])}
    id = str(uuid.uuid4())
    rows("INSERT INTO links VALUES (?, ?, ?, ?, 'unread', 0, ?)", id, url, title or url, minutes, now())
    return {"already_saved": False, "link": load(id)}


@server.tool("A link with its shelves and highlights.", READS, link_id=LINK)
def peek(link_id: str) -> Json:
    return {"link": load(link_id)}


@server.tool(
    "Act on a link: advance (to percent; 100 finishes it), finish, requeue (back to unread) or forget "
    "(delete it with its highlights). Progress cannot go backwards except by requeue.",
    CHANGES,
    action=string("Action", enum=["advance", "finish", "requeue", "forget"]),
    link_id=LINK,
    percent=integer("For advance", minimum=1, maximum=100),
)
def triage(action: str, link_id: str, percent: int | None = None) -> Json:
    link = load(link_id)
    if action == "forget":
        rows("DELETE FROM links WHERE id = ?", link_id)
        return {"forgotten": link_id, "highlights_removed": len(link["highlights"])}
    progress = {"advance": percent, "finish": 100, "requeue": 0}[action]
    if progress is None:
        raise Refusal("percent is required for advance")
    if action == "advance" and progress < link["progress"]:
        raise Refusal(f"Already at {link['progress']}%. Requeue the link to start over.")
    status = {0: "unread", 100: "finished"}.get(progress, "reading")
    rows("UPDATE links SET status = ?, progress = ? WHERE id = ?", status, progress, link_id)
    return {"link": load(link_id)}


@server.tool(
    "Add a highlight to a link, or erase one.",
    CHANGES,
    action=string("Action", enum=["add", "erase"]),
    link_id=LINK,
    quote=string("For add: the passage", minLength=1),
    highlight_id=integer("For erase"),
)
def highlight(action: str, link_id: str, quote: str | None = None, highlight_id: int | None = None) -> Json:
    load(link_id)
    if (quote if action == "add" else highlight_id) is None:
        raise Refusal("add requires quote, and erase requires highlight_id")
    if action == "add":
        return {"highlight": rows("INSERT INTO highlights VALUES (NULL, ?, ?) RETURNING *", link_id, quote)[0]}
    if not rows("DELETE FROM highlights WHERE id = ? AND link_id = ? RETURNING id", highlight_id, link_id):
        raise Refusal(f"This link has no highlight {highlight_id}")
    return {"erased": highlight_id}


@server.tool(
    "Put a link on a shelf, take it off, or clear the shelf (its links stay saved). A shelf exists while it "
    "holds links.",
    CHANGES,
    action=string("Action", enum=["put", "take", "clear"]),
    name=SHELF,
    link_id=LINK,
)
def shelf(action: str, name: str, link_id: str | None = None) -> Json:
    if action == "clear":
        return {"shelf": name, "unshelved": len(rows("DELETE FROM shelved WHERE shelf = ? RETURNING link_id", name))}
    load(link_id)
    if action == "put":
        rows("INSERT OR IGNORE INTO shelved VALUES (?, ?)", name, link_id)
    elif not rows("DELETE FROM shelved WHERE shelf = ? AND link_id = ? RETURNING link_id", name, link_id):
        raise Refusal(f"The link is not on the shelf '{name}'")
    return {"link": load(link_id)}


@server.tool(
    "Page through the queue. By default, shows the links that are not finished.",
    READS,
    shelf=SHELF,
    status=string("Status", enum=["open", "unread", "reading", "finished", "all"], default="open"),
    order=string("Order", enum=[*ORDERS], default="newest"),
    offset=integer("Skip", minimum=0, default=0),
    limit=integer("Page size", minimum=1, maximum=100, default=15),
)
def queue(status: str, order: str, offset: int, limit: int, shelf: str | None = None) -> Json:
    wanted = {"open": ["unread", "reading"], "all": ["unread", "reading", "finished"]}.get(status, [status])
    members = {row["link_id"] for row in rows("SELECT link_id FROM shelved WHERE shelf = ?", shelf)}
    found = [
        link
        for link in rows(f"SELECT * FROM links ORDER BY {ORDERS[order]}")
        if link["status"] in wanted and (shelf is None or link["id"] in members)
    ]
    return {"links": found[offset : offset + limit], "total": len(found), "has_more": offset + limit < len(found)}


@server.tool("Counts by status and shelf, and the reading time left.", READS)
def backlog() -> Json:
    links = rows("SELECT * FROM links")
    return {
        "by_status": {s: sum(link["status"] == s for link in links) for s in ("unread", "reading", "finished")},
        "shelves": rows("SELECT shelf AS name, count(*) AS links FROM shelved GROUP BY shelf ORDER BY shelf"),
        "minutes_left": round(sum(link["minutes"] * (100 - link["progress"]) for link in links) / 100, 1),
    }


server.serve()
