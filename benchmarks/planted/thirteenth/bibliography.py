"""A reference manager in SQLite. Caller-chosen citation keys, collections, structured content, annotations."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, string, strings

FAULTS = {
    "authors_split": (["add_reference", "import_references", "get_reference"], "An author with a comma becomes two."),
    "import_partial": (["import_references"], "A refused all-or-nothing import keeps the entries before the bad one."),
    "edit_drops_filing": (["edit_reference"], "An edit replaces the row, which takes it out of its collections."),
    "unfile_everywhere": (["unfile_reference"], "Taking a reference out of one collection takes it out of all."),
    "join_duplicates": (["list_references"], "A reference in two collections is listed twice."),
    "quote_breaks_search": (["search_references"], "The query is pasted into SQL, so an apostrophe breaks the search."),
    "delete_like": (["delete_reference"], "The key is matched with LIKE, so keys in another case are deleted too."),
}
server = Server("bibliography", FAULTS, "A personal library of references, stored on disk.", structured=True)
db = sqlite3.connect(Path.home() / "bibliography.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS refs (key TEXT PRIMARY KEY, title TEXT, authors TEXT, year INTEGER, venue TEXT);
CREATE TABLE IF NOT EXISTS filed (key TEXT REFERENCES refs ON DELETE CASCADE, name TEXT, PRIMARY KEY (key, name));
""")
KEY = string("The citation key. Keys are case-sensitive.", minLength=1)
COLLECTION = string("The collection's name.", minLength=1)
FIELDS = {
    "key": KEY,
    "title": string("The work's title.", minLength=1),
    "authors": strings("The authors in order, each as 'Family, Given'."),
    "year": integer("The year of publication.", minimum=0, maximum=3000),
    "venue": string("The journal or conference."),
}
ENTRY = mapping("A reference.", properties=FIELDS, required=["key", "title"], additionalProperties=False)


def find(key: str) -> Json:
    row = db.execute("SELECT * FROM refs WHERE key = ?", (key,)).fetchone()
    if row is None:
        raise Refusal(f"No reference has the key {key}.")
    names = [name for (name,) in db.execute("SELECT name FROM filed WHERE key = ? ORDER BY name", (key,))]
    return dict(row) | {"authors": json.loads(row["authors"]), "collections": names}


def insert(entry: Json) -> None:
    if db.execute("SELECT 1 FROM refs WHERE key = ?", (entry["key"],)).fetchone():
        raise Refusal(f"The key {entry['key']} is taken.")
    authors = entry.get("authors", [])
    if authors and server.fault("authors_split"):
        authors = [name.strip() for name in ",".join(authors).split(",")]
    values = (entry["key"], entry["title"], json.dumps(authors), entry.get("year"), entry.get("venue", ""))
    db.execute("INSERT INTO refs VALUES (?, ?, ?, ?, ?)", values)


@server.tool("Add a reference. Fails if the key is taken.", ADDS, **FIELDS)
def add_reference(key: str, title: str, **more: Any) -> Json:
    with db:
        insert({"key": key, "title": title} | more)
    return {"added": key}


@server.tool(
    "Add several references. If any key is taken, none is added.",
    ADDS,
    entries=array("The references.", items=ENTRY, minItems=1),
)
def import_references(entries: list[Json]) -> Json:
    with db:
        for entry in entries:
            insert(entry)
            if server.fault("import_partial"):
                db.commit()
    return {"added": [entry["key"] for entry in entries]}


@server.tool("Get a reference and the collections that it is in.", READS, key=KEY)
def get_reference(key: str) -> Json:
    return find(key)


@server.tool("Change the given fields of a reference. A list of authors replaces the old list.", IDEMPOTENT, **FIELDS)
def edit_reference(key: str, **changes: Any) -> Json:
    entry = find(key) | changes
    values = (entry["title"], json.dumps(entry["authors"]), entry["year"], entry["venue"], key)
    with db:
        if server.fault("edit_drops_filing"):
            db.execute("INSERT OR REPLACE INTO refs (title, authors, year, venue, key) VALUES (?, ?, ?, ?, ?)", values)
        else:
            db.execute("UPDATE refs SET title = ?, authors = ?, year = ?, venue = ? WHERE key = ?", values)
    return {"edited": key}


@server.tool("Put a reference in a collection, new or not. It may be in several.", ADDS, key=KEY, collection=COLLECTION)
def file_reference(key: str, collection: str) -> Json:
    find(key)
    with db:
        db.execute("INSERT OR IGNORE INTO filed VALUES (?, ?)", (key, collection))
    return {"key": key, "filed_in": collection}


@server.tool("Take a reference out of one collection.", CHANGES, key=KEY, collection=COLLECTION)
def unfile_reference(key: str, collection: str) -> Json:
    if collection not in find(key)["collections"]:
        raise Refusal(f"{key} is not in {collection}.")
    with db:
        if server.fault("unfile_everywhere"):
            db.execute("DELETE FROM filed WHERE key = ?", (key,))
        db.execute("DELETE FROM filed WHERE key = ? AND name = ?", (key, collection))
    return {"key": key, "removed_from": collection}


@server.tool("List the references by key: all of them, or those of one collection.", READS, collection=COLLECTION)
def list_references(collection: str | None = None) -> Json:
    distinct = "" if server.fault("join_duplicates") else "DISTINCT"
    query = f"SELECT {distinct} key FROM refs LEFT JOIN filed USING (key) WHERE :c IS NULL OR name = :c ORDER BY key"
    found = [find(key) for (key,) in db.execute(query, {"c": collection}).fetchall()]
    return {"references": found, "count": len(found)}


@server.tool("Find the references whose title contains a text.", READS, query=string("Plain text.", minLength=1))
def search_references(query: str) -> Json:
    if server.fault("quote_breaks_search"):
        rows = db.execute(f"SELECT key FROM refs WHERE instr(lower(title), lower('{query}')) ORDER BY key")
    else:
        rows = db.execute("SELECT key FROM refs WHERE instr(lower(title), lower(?)) ORDER BY key", (query,))
    return {"references": [find(key) for (key,) in rows.fetchall()]}


@server.tool("Delete a reference, which also takes it out of its collections.", CHANGES, key=KEY)
def delete_reference(key: str) -> Json:
    with db:
        cursor = db.execute(f"DELETE FROM refs WHERE key {'LIKE' if server.fault('delete_like') else '='} ?", (key,))
    if not cursor.rowcount:
        raise Refusal(f"No reference has the key {key}.")
    return {"deleted": key}


server.serve()
