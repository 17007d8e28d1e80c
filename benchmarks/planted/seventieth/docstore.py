"""An in-memory document store for retrieval, with collections, metadata filters and keyword ranking."""

import math
import re
from collections import Counter

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, string, strings

FAULTS = {
    "batch_half_applied": (["ingest"], "A batch refused for a duplicate id keeps the documents before that one."),
    "metadata_replaced": (["patch_document"], "The metadata is replaced, not merged, so keys left out are lost."),
    "fork_shares": (["fork_collection"], "A fork shares its documents with the source: a patch changes both."),
    "where_is_any": (["scan"], "A filter with several keys matches documents that fit any one of them."),
    "stale_count": (["evict"], "A collection's document count does not fall when documents are evicted."),
    "worst_first": (["retrieve"], "Results are sorted by rising score, so top_k keeps the worst matches."),
}
server = Server("scratch-rag", FAULTS, "Collections live in memory and last until the server stops.")

collections: dict[str, Json] = {}
NAME = string("Collection name", minLength=1, maxLength=100)
ID = string("Document id", minLength=1)
METADATA = mapping("Free-form key-value pairs")
DOCUMENT = mapping(
    "A document",
    required=["id", "text"],
    additionalProperties=False,
    properties={"id": ID, "text": string("Document text"), "metadata": METADATA},
)


def opened(name: str) -> Json:
    if name not in collections:
        raise Refusal(f"Collection {name!r} does not exist")
    return collections[name]


def unused(name: str) -> str:
    if name in collections:
        raise Refusal(f"Collection {name!r} already exists")
    return name


def summary(name: str) -> Json:
    return {"name": name, "description": collections[name]["description"], "count": collections[name]["count"]}


def terms(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.casefold()))


def cosine(left: Counter[str], right: Counter[str]) -> float:
    shared = sum(count * right[term] for term, count in left.items())
    return shared / (math.hypot(*left.values()) * math.hypot(*right.values())) if shared else 0.0


@server.tool("Make an empty collection.", ADDS, name=NAME, description=string("What it holds", default=""))
def new_collection(name: str, description: str) -> Json:
    collections[unused(name)] = {"description": description, "documents": {}, "count": 0}
    return summary(name)


@server.tool("All collections with their document counts.", READS)
def show_collections() -> list[Json]:
    return [summary(name) for name in collections]


@server.tool(
    "Make an independent copy of a collection under a new name.",
    ADDS,
    collection=NAME,
    new_name=string("Name of the copy", minLength=1, maxLength=100),
)
def fork_collection(collection: str, new_name: str) -> Json:
    source = opened(collection)
    documents = dict(source["documents"])
    if not server.fault("fork_shares"):
        documents = {id: dict(document) for id, document in documents.items()}
    collections[unused(new_name)] = source | {"documents": documents}
    return summary(new_name)


@server.tool("Drop a collection and everything in it.", CHANGES, collection=NAME)
def drop_collection(collection: str) -> Json:
    opened(collection)
    del collections[collection]
    return {"dropped": collection}


@server.tool(
    "Add documents to a collection. If any id is already used, none are added.",
    ADDS,
    collection=NAME,
    documents=array("Documents to add", items=DOCUMENT, minItems=1),
)
def ingest(collection: str, documents: list[Json]) -> Json:
    target = opened(collection)
    staged = target["documents"] if server.fault("batch_half_applied") else dict(target["documents"])
    for document in documents:
        if document["id"] in staged:
            raise Refusal(f"Duplicate document id {document['id']!r}")
        staged[document["id"]] = {"metadata": {}} | document
    target["documents"] = staged
    target["count"] += len(documents)
    return {"collection": collection, "ids": [document["id"] for document in documents]}


@server.tool(
    "Change a document's text, or merge keys into its metadata.",
    IDEMPOTENT,
    collection=NAME,
    id=ID,
    text=string("New text"),
    metadata=mapping("Keys to set; other keys are kept"),
)
def patch_document(collection: str, id: str, text: str | None = None, metadata: Json | None = None) -> Json:
    document = opened(collection)["documents"].get(id)
    if document is None:
        raise Refusal(f"No document {id!r} in {collection!r}")
    if text is not None:
        document["text"] = text
    if metadata is not None:
        document["metadata"] = metadata if server.fault("metadata_replaced") else document["metadata"] | metadata
    return document


@server.tool(
    "Page through a collection's documents in insertion order.",
    READS,
    collection=NAME,
    ids=strings("Only these ids"),
    where=mapping("Metadata values that must all match"),
    limit=integer("Page size", minimum=1, maximum=500, default=50),
    offset=integer("Documents to skip", minimum=0, default=0),
)
def scan(collection: str, limit: int, offset: int, ids: list[str] | None = None, where: Json | None = None) -> Json:
    found = [document for id, document in opened(collection)["documents"].items() if ids is None or id in ids]
    if where:
        combine = any if server.fault("where_is_any") else all
        found = [each for each in found if combine(pair in each["metadata"].items() for pair in where.items())]
    return {"documents": found[offset : offset + limit], "matched": len(found)}


@server.tool(
    "The documents most similar to a query by word overlap, best first.",
    READS,
    collection=NAME,
    query=string("Query text", minLength=1),
    top_k=integer("Most results", minimum=1, default=5),
)
def retrieve(collection: str, query: str, top_k: int) -> list[Json]:
    wanted = terms(query)
    scored = [(cosine(wanted, terms(each["text"])), each) for each in opened(collection)["documents"].values()]
    scored.sort(key=lambda pair: pair[0], reverse=not server.fault("worst_first"))
    return [document | {"score": round(score, 4)} for score, document in scored if score][:top_k]


@server.tool(
    "Remove documents by id. Unknown ids are ignored.",
    IDEMPOTENT,
    collection=NAME,
    ids=strings("Ids to remove", minItems=1),
)
def evict(collection: str, ids: list[str]) -> Json:
    target = opened(collection)
    removed = [id for id in ids if target["documents"].pop(id, None)]
    if not server.fault("stale_count"):
        target["count"] -= len(removed)
    return {"removed": removed}


server.serve()
