"""Collections of documents for retrieval, ranked by the cosine of their word counts."""

import math
import re
from collections import Counter
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    READS,
    Json,
    Refusal,
    Server,
    array,
    integer,
    mapping,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "failed_batch_keeps_part": (["add_documents"], "A batch refused for a duplicate id keeps the documents before it."),
    "metadata_replaced": (["amend_document"], "New metadata replaces the old instead of being merged into it."),
    "limit_before_filter": (["fetch_documents"], "The page is cut before the metadata filter is applied."),
    "worst_first": (["query_collection"], "The matches are sorted with the least similar first."),
    "remove_not_saved": (["remove_documents"], "A removal isn't written to disk, so a restart can undo it."),
    "fork_shares_documents": (["fork_collection"], "A fork shares its source's documents: a write to one hits both."),
}
server = Server("tinyrag", FAULTS, "A persistent document store for retrieval. Create a collection first.", True)
STORE = Path.home() / ".local" / "share" / "tinyrag" / "collections.json"
NAME = string("Name of the collection", minLength=1)
collections: Json = read_json(STORE, {})


def save() -> None:
    write_json(STORE, collections)


def documents_of(name: str) -> Json:
    if name not in collections:
        raise Refusal(f"Collection {name} does not exist.")
    return collections[name]["documents"]


def check_free(name: str) -> None:
    if name in collections:
        raise Refusal(f"Collection {name} already exists.")


def cosine(first: str, second: str) -> float:
    a, b = (Counter(re.findall(r"\w+", text.casefold())) for text in (first, second))
    length = math.hypot(*a.values()) * math.hypot(*b.values())
    return sum(count * b[word] for word, count in a.items()) / length if length else 0.0


@server.tool("Create an empty collection.", ADDS, collection=NAME, description=string("What it holds", default=""))
def create_collection(collection: str, description: str) -> Json:
    check_free(collection)
    collections[collection] = {"description": description, "documents": {}}
    save()
    return {"name": collection, "description": description, "count": 0}


@server.tool("List the collections, with the number of documents in each.", READS)
def list_collections() -> Json:
    rows = [{"name": n, "description": c["description"], "count": len(c["documents"])} for n, c in collections.items()]
    return {"collections": rows}


@server.tool(
    "Make an independent copy of a collection under a new name.",
    ADDS,
    collection=NAME,
    new_name=string("Name of the copy", minLength=1),
)
def fork_collection(collection: str, new_name: str) -> Json:
    documents = documents_of(collection)
    check_free(new_name)
    if not server.fault("fork_shares_documents"):
        documents = {id: dict(document) for id, document in documents.items()}
    collections[new_name] = {"description": collections[collection]["description"], "documents": documents}
    save()
    return {"name": new_name, "count": len(documents)}


DOCUMENT = {
    "type": "object",
    "properties": {
        "id": string("Unique within the collection", minLength=1),
        "text": string("The content"),
        "metadata": mapping("Any keys and values"),
    },
    "required": ["id", "text"],
}


@server.tool(
    "Add documents to a collection. Fails if an id is already in use.",
    ADDS,
    collection=NAME,
    documents=array("The documents", items=DOCUMENT, minItems=1),
)
def add_documents(collection: str, documents: list[Json]) -> Json:
    stored = documents_of(collection)
    draft = stored if server.fault("failed_batch_keeps_part") else dict(stored)
    for each in documents:
        if each["id"] in draft:
            raise Refusal(f"The id {each['id']} is already in use.")
        draft[each["id"]] = {"id": each["id"], "text": each["text"], "metadata": each.get("metadata", {})}
    stored.update(draft)
    save()
    return {"added": [each["id"] for each in documents], "count": len(stored)}


@server.tool(
    "Read documents in the order they were added, optionally by id or by metadata.",
    READS,
    collection=NAME,
    ids=strings("Only these ids"),
    where=mapping("Only documents whose metadata has all these values", default={}),
    limit=integer("The most to return", minimum=1, maximum=500, default=50),
    offset=integer("Matches to skip", minimum=0, default=0),
)
def fetch_documents(collection: str, where: Json, limit: int, offset: int, ids: list[str] | None = None) -> Json:
    def fits(document: Json) -> bool:
        return all(key in document["metadata"] and document["metadata"][key] == where[key] for key in where)

    named = [each for each in documents_of(collection).values() if ids is None or each["id"] in ids]
    matches = list(filter(fits, named))
    page = matches[offset : offset + limit]
    if server.fault("limit_before_filter"):
        page = list(filter(fits, named[offset : offset + limit]))
    return {"documents": page, "total": len(matches)}


@server.tool(
    "Find the documents that share words with a query, the most similar first.",
    READS,
    collection=NAME,
    query=string("Words to look for", minLength=1),
    n_results=integer("The most to return", minimum=1, maximum=100, default=5),
)
def query_collection(collection: str, query: str, n_results: int) -> Json:
    scores = [(cosine(query, each["text"]), each) for each in documents_of(collection).values()]
    matches = [each | {"score": round(score, 4)} for score, each in scores if score]
    matches.sort(key=lambda each: each["score"], reverse=not server.fault("worst_first"))
    return {"matches": matches[:n_results]}


@server.tool(
    "Change a document's text or metadata. Metadata is merged with what is there.",
    CHANGES,
    collection=NAME,
    id=string("The document's id"),
    text=string("New content"),
    metadata=mapping("Keys to set"),
)
def amend_document(collection: str, id: str, text: str | None = None, metadata: Json | None = None) -> Json:
    if (document := documents_of(collection).get(id)) is None:
        raise Refusal(f"Document {id} does not exist in {collection}.")
    if text is not None:
        document["text"] = text
    if metadata is not None:
        document["metadata"] = metadata if server.fault("metadata_replaced") else document["metadata"] | metadata
    save()
    return document


@server.tool(
    "Remove documents by id. Unknown ids are skipped.",
    CHANGES,
    collection=NAME,
    ids=strings("The ids", minItems=1),
)
def remove_documents(collection: str, ids: list[str]) -> Json:
    stored = documents_of(collection)
    removed = [id for id in ids if stored.pop(id, None)]
    if not server.fault("remove_not_saved"):
        save()
    return {"removed": removed, "count": len(stored)}


@server.tool("Delete a collection and its documents.", CHANGES, collection=NAME)
def drop_collection(collection: str) -> Json:
    documents_of(collection)
    del collections[collection]
    save()
    return {"dropped": collection}


server.serve()
