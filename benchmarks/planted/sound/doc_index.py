"""Local retrieval: index text in collections and search it by keyword, passage by passage."""

import re
import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {}
server = Server("doc-index", FAULTS, "Documents are split into passages at blank lines.", structured=True)
FOLDER = Path.home() / ".doc-index"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "index.sqlite3", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS collections (name TEXT PRIMARY KEY, description TEXT);
CREATE TABLE IF NOT EXISTS documents (collection TEXT REFERENCES collections ON DELETE CASCADE ON UPDATE CASCADE,
    doc_id TEXT, title TEXT, text TEXT, PRIMARY KEY (collection, doc_id));
""")
COLLECTION = string("Collection name", pattern="^[A-Za-z0-9][A-Za-z0-9._-]*$", maxLength=63)
DOC = string("Document id, unique within its collection", minLength=1, maxLength=200)


def exists(collection: str) -> bool:
    return bool(db.execute("SELECT 1 FROM collections WHERE name = ?", (collection,)).fetchone())


def documents(collection: str) -> list[Json]:
    if not exists(collection):
        raise Refusal(f"Collection [{collection}] does not exist")
    return [dict(row) for row in db.execute("SELECT * FROM documents WHERE collection = ? ORDER BY 2", (collection,))]


def passages(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"\n\s*\n", text) if part.strip()]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


@server.tool("Create an empty collection.", ADDS, name=COLLECTION, description=string("What it holds", default=""))
def create_collection(name: str, description: str) -> Json:
    if exists(name):
        raise Refusal(f"Collection [{name}] already exists")
    db.execute("INSERT INTO collections VALUES (?, ?)", (name, description))
    return {"name": name, "description": description, "documents": 0}


@server.tool("List the collections and their sizes.", READS)
def list_collections() -> Json:
    rows = db.execute("SELECT * FROM collections ORDER BY name").fetchall()
    return {"collections": [dict(row) | {"documents": len(documents(row["name"]))} for row in rows]}


@server.tool("Rename a collection, keeping its documents.", CHANGES, name=COLLECTION, new_name=COLLECTION)
def rename_collection(name: str, new_name: str) -> Json:
    count = len(documents(name))
    if new_name != name and exists(new_name):
        raise Refusal(f"Collection [{new_name}] already exists")
    db.execute("UPDATE collections SET name = ? WHERE name = ?", (new_name, name))
    return {"name": new_name, "documents": count}


@server.tool(
    "Drop a collection and every document in it.",
    CHANGES,
    name=COLLECTION,
    dry_run=boolean("Only report what would be dropped", default=False),
)
def drop_collection(name: str, dry_run: bool) -> Json:
    count = len(documents(name))
    if not dry_run:
        db.execute("DELETE FROM collections WHERE name = ?", (name,))
    return {"name": name, "documents": count, "dropped": not dry_run}


@server.tool(
    "Index a document, wholly replacing any with the same id.",
    IDEMPOTENT,
    collection=COLLECTION,
    doc_id=DOC,
    text=string("Plain text or Markdown", minLength=1, maxLength=500_000),
    title=string("Display title", default=""),
)
def ingest(collection: str, doc_id: str, text: str, title: str) -> Json:
    replaced = any(row["doc_id"] == doc_id for row in documents(collection))
    if not text.strip():
        raise Refusal("The document has no text to index")
    db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?)", (collection, doc_id, title, text))
    return {"doc_id": doc_id, "passages": len(passages(text)), "replaced": replaced}


@server.tool("Fetch a document's full text.", READS, collection=COLLECTION, doc_id=DOC)
def fetch(collection: str, doc_id: str) -> Json:
    for row in documents(collection):
        if row["doc_id"] == doc_id:
            return row
    raise Refusal(f"Document [{doc_id}] is not in [{collection}]")


@server.tool(
    "Page through a collection's documents in id order.",
    READS,
    collection=COLLECTION,
    after=string("next_after from the previous page"),
    limit=integer("Page size", minimum=1, maximum=100, default=10),
)
def scroll(collection: str, limit: int, after: str = "") -> Json:
    rows = [row for row in documents(collection) if row["doc_id"] > after]
    page = [{"doc_id": row["doc_id"], "title": row["title"], "characters": len(row["text"])} for row in rows[:limit]]
    return {"documents": page, "next_after": page[-1]["doc_id"] if len(rows) > limit else None}


@server.tool(
    "Find the passages that share the most whole words with the query. Returns the start of each.",
    READS,
    collection=COLLECTION,
    query=string("Keywords", minLength=1),
    top_k=integer("Maximum passages", minimum=1, maximum=50, default=5),
)
def retrieve(collection: str, query: str, top_k: int) -> Json:
    wanted, hits = words(query), []
    for row in documents(collection):
        for index, text in enumerate(passages(row["text"])):
            if shared := wanted & words(text):
                score = round(len(shared) / len(wanted), 3)
                snippet = text[:200] + ("…" if len(text) > 200 else "")
                hits.append({"doc_id": row["doc_id"], "passage": index, "score": score, "snippet": snippet})
    return {"hits": sorted(hits, key=lambda hit: -hit["score"])[:top_k]}


@server.tool("Remove a document. An unknown id is ignored.", IDEMPOTENT, collection=COLLECTION, doc_id=DOC)
def evict(collection: str, doc_id: str) -> Json:
    documents(collection)
    cursor = db.execute("DELETE FROM documents WHERE collection = ? AND doc_id = ?", (collection, doc_id))
    return {"removed": cursor.rowcount}


server.serve()
