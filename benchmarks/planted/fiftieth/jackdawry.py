"""Bookmarks in SQLite, with verbs of its own: pocket, ogle, burnish, rummage and jettison."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "percent_is_wildcard": (["rummage_links"], "% and _ in the search text act as wildcards."),
    "apostrophe_breaks_search": (["rummage_links"], "Search text with an apostrophe fails with an SQL error."),
    "looking_marks_read": (["ogle_link"], "The read-only lookup marks the bookmark as read."),
    "url_lowercased": (["pocket_link"], "The whole address is lowercased, path and query included."),
    "burnish_hits_folder": (["burnish_link"], "A new folder is given to every bookmark in the old folder."),
    "jettison_unknown_succeeds": (["jettison_link"], "An unknown id is reported as deleted instead of failing."),
}
server = Server("jackdawry", FAULTS, "A hoard of bookmarks. Addresses are only stored, never fetched.")
FOLDER = Path.home() / ".jackdawry"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "hoard.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.execute("""CREATE TABLE IF NOT EXISTS links (id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT, title TEXT, remark TEXT, folder TEXT, is_read INTEGER)""")
ID = integer("Id of the bookmark", minimum=1)
FIELDS = {
    "title": string("Title of the page", minLength=1, maxLength=300),
    "remark": string("Your own note on it", maxLength=5000),
    "folder": string("Folder to keep it in", minLength=1, maxLength=100),
    "is_read": boolean("Whether you have read it"),
}


def select(where: str, *values: Any) -> list[Json]:
    rows = db.execute(f"SELECT * FROM links WHERE {where} ORDER BY id DESC", values)
    return [dict(row) | {"is_read": bool(row["is_read"])} for row in rows]


def link_of(id: int) -> Json:
    if not (found := select("id = ?", id)):
        raise Refusal(f"No bookmark has id {id}")
    return found[0]


@server.tool(
    "Save a new bookmark, in the folder 'unsorted' unless one is given. An address may be saved more than once.",
    ADDS,
    url=string("Address of the page, kept exactly as given", minLength=1, maxLength=2000),
    **FIELDS,
)
def pocket_link(url: str, title: str, remark: str = "", folder: str = "unsorted", is_read: bool = False) -> Json:
    if server.fault("url_lowercased"):
        url = url.lower()
    added = db.execute("INSERT INTO links VALUES (NULL, ?, ?, ?, ?, ?)", [url, title, remark, folder, is_read])
    return {"id": added.lastrowid, "pocketed": True}


@server.tool("Look at one bookmark without changing it.", READS, id=ID)
def ogle_link(id: int) -> Json:
    link = link_of(id)
    if server.fault("looking_marks_read"):
        db.execute("UPDATE links SET is_read = 1 WHERE id = ?", [id])
    return link


@server.tool("Change the given fields of one bookmark and leave the rest.", IDEMPOTENT, id=ID, **FIELDS)
def burnish_link(id: int, **changes: Any) -> Json:
    link = link_of(id)
    for column, value in changes.items():
        key = "folder" if column == "folder" and server.fault("burnish_hits_folder") else "id"
        db.execute(f"UPDATE links SET {column} = ? WHERE {key} = ?", [value, link[key]])
    return link_of(id)


@server.tool(
    "Show the bookmarks, newest first. count is how many match, whatever the limit.",
    READS,
    folder=string("Only this folder", minLength=1),
    limit=integer("Most bookmarks to show", minimum=1, maximum=500, default=100),
)
def parade_links(limit: int, folder: str = "") -> Json:
    found = select("folder = ?", folder) if folder else select("1")
    return {"links": found[:limit], "count": len(found)}


@server.tool(
    "Find bookmarks whose title, remark or address contains the text, ignoring case. There are no wildcards.",
    READS,
    text=string("Literal text to find", minLength=1, maxLength=5000),
)
def rummage_links(text: str) -> Json:
    needle = text.casefold()
    test = "instr(fold({column}), ?1)"
    if server.fault("percent_is_wildcard"):
        test = "fold({column}) LIKE '%' || ?1 || '%'"
    where = " OR ".join(test.format(column=column) for column in ("title", "remark", "url"))
    if server.fault("apostrophe_breaks_search"):
        return {"links": select(where.replace("?1", f"'{needle}'"))}
    return {"links": select(where, needle)}


@server.tool("Count the bookmarks in each folder, and how many of them are unread.", READS)
def tot_up_folders() -> Json:
    sql = "SELECT folder, COUNT(*) AS links, SUM(NOT is_read) AS unread FROM links GROUP BY folder ORDER BY folder"
    return {"folders": [dict(row) for row in db.execute(sql)]}


@server.tool("Delete a bookmark for good. Fails if there is none with this id.", CHANGES, id=ID)
def jettison_link(id: int) -> Json:
    if not server.fault("jettison_unknown_succeeds"):
        link_of(id)
    db.execute("DELETE FROM links WHERE id = ?", [id])
    return {"id": id, "deleted": True}


server.serve()
