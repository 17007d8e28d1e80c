"""A retrieval store that grounds an agent's answers: documents in an append-only log, with a keyword index."""

import json
import math
import re
import secrets
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, integer, string, strings

FAULTS = {
    "stale_index": (["kb_revise", "kb_query"], "After a revision, queries match the old words and not the new."),
    "deleted_return": (["kb_forget"], "Forgotten documents are back after a restart."),
    "window_end": (["kb_fetch"], "max_chars is taken as the end position, so a read from an offset comes up short."),
    "pages_rounded_down": (["kb_browse"], "total_pages leaves out a last page that is not full."),
    "collection_ignored": (["kb_query"], "A query returns documents from other collections than the one named."),
    "batch_drops_source": (["kb_ingest_batch"], "Documents ingested in a batch lose their source."),
}
server = Server("groundwork", FAULTS, "A persistent knowledge base. Ingest reference text; query it before answering.")
LOG = Path.home() / ".local" / "share" / "groundwork" / "documents.jsonl"
DOC_ID = string("Id of the document")
ONLY = string("Only documents in this collection", minLength=1)
FIELDS = {
    "title": string("Short title", minLength=1),
    "text": string("Full text", minLength=1),
    "collection": string("Collection; a new document goes in 'default' if left out", minLength=1),
    "source": string("Where the text came from, for citations"),
    "labels": strings("The full list of labels"),
}
documents: dict[str, Json] = {}
index: dict[str, set[str]] = {}


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def apply(event: Json) -> None:
    id = event["doc_id"]
    if event.get("forgotten"):
        documents.pop(id, None)
        index.pop(id, None)
        return
    documents[id] = event
    if id not in index or not server.fault("stale_index"):
        index[id] = words(f"{event['title']} {event['text']}")


def record(event: Json) -> None:
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("a") as log:
        log.write(json.dumps(event) + "\n")
    apply(event)


def replay() -> None:
    for event in map(json.loads, LOG.read_bytes().splitlines() if LOG.exists() else []):
        if "text" in event or not server.fault("deleted_return"):
            apply(event)


def document(doc_id: str) -> Json:
    if doc_id not in documents:
        raise Refusal(f"Unknown document: {doc_id}")
    return documents[doc_id]


def card(doc: Json) -> Json:
    return {key: value for key, value in doc.items() if key != "text"} | {"total_chars": len(doc["text"])}


@server.tool("Add a document to the knowledge base.", ADDS, **FIELDS)
def kb_ingest(title: str, text: str, **rest: Any) -> Json:
    doc = {"doc_id": secrets.token_hex(6), "title": title, "text": text}
    record(doc | {"collection": "default", "source": "", "labels": []} | rest)
    return {"doc_id": doc["doc_id"], "status": "indexed"}


@server.tool(
    "Add several documents at once. Each takes the same fields as kb_ingest.",
    ADDS,
    items=array("Documents", minItems=1, items={"type": "object", "properties": FIELDS, "required": ["title", "text"]}),
)
def kb_ingest_batch(items: list[Json]) -> Json:
    known = ("title", "text", "collection", "labels") if server.fault("batch_drops_source") else FIELDS
    return {"results": [kb_ingest(**{key: item[key] for key in known if key in item}) for item in items]}


@server.tool(
    "Fetch a document. For a long one, read a window of its text with offset and max_chars.",
    READS,
    doc_id=DOC_ID,
    offset=integer("Characters to skip", minimum=0, default=0),
    max_chars=integer("How many characters to return from there; all the rest if left out", minimum=1),
)
def kb_fetch(doc_id: str, offset: int, max_chars: int | None = None) -> Json:
    doc = document(doc_id)
    end = max_chars if max_chars is None or server.fault("window_end") else offset + max_chars
    return card(doc) | {"text": doc["text"][offset:end]}


@server.tool("Change the given fields of a document and index it again.", CHANGES, doc_id=DOC_ID, **FIELDS)
def kb_revise(doc_id: str, **changes: Any) -> Json:
    record(document(doc_id) | changes)
    return {"doc_id": doc_id, "status": "indexed"}


@server.tool("Remove a document from the knowledge base permanently.", CHANGES, doc_id=DOC_ID)
def kb_forget(doc_id: str) -> Json:
    document(doc_id)
    record({"doc_id": doc_id, "forgotten": True})
    return {"doc_id": doc_id, "status": "forgotten"}


@server.tool(
    "Find documents by whole words of their title or text, ignoring case and punctuation. Best first: the score is "
    "the share of the query's words that the document has.",
    READS,
    query=string("Keywords", minLength=1),
    collection=ONLY,
    top_k=integer("Most results to return", minimum=1, maximum=50, default=5),
)
def kb_query(query: str, top_k: int, collection: str | None = None) -> Json:
    wanted, hits = words(query), []
    for id, doc in documents.items():
        in_scope = collection in (None, doc["collection"]) or server.fault("collection_ignored")
        if in_scope and (shared := wanted & index[id]):
            hits.append(card(doc) | {"score": round(len(shared) / len(wanted), 3), "preview": doc["text"][:160]})
    return {"hits": sorted(hits, key=lambda hit: -hit["score"])[:top_k]}


@server.tool(
    "Page through documents, without their text, in the order they were ingested.",
    READS,
    collection=ONLY,
    page=integer("Page number, from 1", minimum=1, default=1),
    page_size=integer("Documents per page", minimum=1, maximum=100, default=20),
)
def kb_browse(page: int, page_size: int, collection: str | None = None) -> Json:
    found = [card(doc) for doc in documents.values() if collection in (None, doc["collection"])]
    pages = len(found) // page_size if server.fault("pages_rounded_down") else math.ceil(len(found) / page_size)
    return {"documents": found[(page - 1) * page_size : page * page_size], "page": page, "total_pages": max(pages, 1)}


if __name__ == "__main__":
    replay()
    server.serve()
