"""An in-memory document store for retrieval, with collections, metadata filters and keyword ranking."""

import re
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, string, strings

FAULTS = {
    "batch_half_applied": (["ingest"], "A batch refused for a taken id keeps the documents that came before it."),
    "fork_shares_documents": (["fork_collection"], "A fork shares its documents, so a revision changes both."),
    "metadata_replaced": (["revise"], "New metadata replaces the old instead of being merged into it."),
    "filter_any": (["peek"], "A filter of several keys matches documents that have any one of them."),
    "limit_before_rank": (["retrieve"], "Results are cut to top_k before they are ranked, so the best can be missing."),
    "count_stale": (["evict"], "The collection's document count doesn't go down when documents are removed."),
}
server = Server("scratch-rag", FAULTS, "Collections live in memory and are gone when the server stops.")

collections: dict[str, Json] = {}
NAME = string("Collection name", minLength=1, maxLength=100)
DOCUMENT = mapping(
    "A document",
    properties={
        "id": string("ID, unique in the collection", minLength=1),
        "text": string("Content"),
        "metadata": mapping("Any key-value pairs"),
    },
    required=["id", "text"],
    additionalProperties=False,
)


def opened(name: str) -> Json:
    if name not in collections:
        raise Refusal(f"Collection {name} does not exist.")
    return collections[name]


def require_free(name: str) -> None:
    if name in collections:
        raise Refusal(f"Collection {name} already exists.")


def summary(name: str) -> Json:
    return {"name": name, "description": collections[name]["description"], "count": collections[name]["count"]}


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def same(left: Any, right: Any) -> bool:
    return left == right and isinstance(left, bool) == isinstance(right, bool)


@server.tool("Create an empty collection.", ADDS, name=NAME, description=string("What it holds", default=""))
def new_collection(name: str, description: str) -> Json:
    require_free(name)
    collections[name] = {"description": description, "count": 0, "documents": {}}
    return summary(name)


@server.tool("List the collections with their document counts.", READS)
def show_collections() -> list[Json]:
    return [summary(name) for name in collections]


@server.tool("Make an independent copy of a collection under a new name.", ADDS, collection=NAME, new_name=NAME)
def fork_collection(collection: str, new_name: str) -> Json:
    source = opened(collection)
    require_free(new_name)
    shared = server.fault("fork_shares_documents")
    documents = {id: document if shared else dict(document) for id, document in source["documents"].items()}
    collections[new_name] = source | {"documents": documents}
    return summary(new_name)


@server.tool("Delete a collection and everything in it.", CHANGES, collection=NAME)
def drop_collection(collection: str) -> Json:
    opened(collection)
    del collections[collection]
    return {"dropped": collection}


@server.tool(
    "Add documents to a collection. If any ID is already taken, nothing is added.",
    ADDS,
    collection=NAME,
    documents=array("Documents to add", items=DOCUMENT, minItems=1),
)
def ingest(collection: str, documents: list[Json]) -> Json:
    target = opened(collection)
    staged = target["documents"] if server.fault("batch_half_applied") else dict(target["documents"])
    for document in documents:
        if document["id"] in staged:
            raise Refusal(f"Duplicate document ID: {document['id']}")
        staged[document["id"]] = {"id": document["id"], "text": document["text"], "metadata": {}} | document
    target["documents"] = staged
    target["count"] += len(documents)
    return {"added": [document["id"] for document in documents]}


@server.tool(
    "Browse a collection's documents in the order they were added.",
    READS,
    collection=NAME,
    where=mapping("Metadata values that must all match"),
    limit=integer("Most documents to return", minimum=1, maximum=200, default=20),
    offset=integer("Documents to skip", minimum=0, default=0),
)
def peek(collection: str, limit: int, offset: int, where: Json | None = None) -> Json:
    found = list(opened(collection)["documents"].values())
    if where:
        combine = any if server.fault("filter_any") else all
        found = [d for d in found if combine(k in d["metadata"] and same(d["metadata"][k], where[k]) for k in where)]
    return {"documents": found[offset : offset + limit], "has_more": offset + limit < len(found)}


@server.tool(
    "Return the documents that share the most words with the query, best first.",
    READS,
    collection=NAME,
    query=string("Search words", minLength=1),
    top_k=integer("Number of results", minimum=1, maximum=100, default=5),
)
def retrieve(collection: str, query: str, top_k: int) -> list[Json]:
    scored = [d | {"score": len(words(query) & words(d["text"]))} for d in opened(collection)["documents"].values()]
    hits = [document for document in scored if document["score"]]
    if server.fault("limit_before_rank"):
        hits = hits[:top_k]
    return sorted(hits, key=lambda document: -document["score"])[:top_k]


@server.tool(
    "Change a document's text or metadata. Metadata is merged with the keys already there.",
    IDEMPOTENT,
    collection=NAME,
    id=string("Document ID", minLength=1),
    text=string("New content"),
    metadata=mapping("Keys to add or change"),
)
def revise(collection: str, id: str, text: str | None = None, metadata: Json | None = None) -> Json:
    if (document := opened(collection)["documents"].get(id)) is None:
        raise Refusal(f"No document {id} in {collection}.")
    if text is not None:
        document["text"] = text
    if metadata is not None:
        document["metadata"] = metadata if server.fault("metadata_replaced") else document["metadata"] | metadata
    return document


@server.tool(
    "Remove documents by ID. Unknown IDs are skipped.",
    IDEMPOTENT,
    collection=NAME,
    ids=strings("Document IDs", minItems=1),
)
def evict(collection: str, ids: list[str]) -> Json:
    target = opened(collection)
    removed = [id for id in ids if target["documents"].pop(id, None)]
    if not server.fault("count_stale"):
        target["count"] -= len(removed)
    return {"removed": removed}


server.serve()
