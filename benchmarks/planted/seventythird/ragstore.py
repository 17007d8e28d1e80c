"""An in-memory document store with collections, metadata filters and keyword retrieval."""

import re
import uuid

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, string, strings

FAULTS = {
    "falsy_metadata_dropped": (["ingest_documents"], 'Metadata values of 0, false and "" are dropped.'),
    "patch_replaces_metadata": (["patch_document"], "The given metadata replaces the old, instead of being merged."),
    "where_any": (["fetch_documents"], "A filter with several keys matches documents that have any one of them."),
    "limit_before_rank": (["retrieve"], "The matches are cut to top_k before they are ranked."),
    "evict_everywhere": (["evict_documents"], "Documents with the same id are removed from other collections too."),
    "stale_index": (["patch_document"], "New text is not indexed, so retrieval goes on matching the old text."),
}
server = Server("ragstore", FAULTS, "A scratch store for retrieval. Everything is in memory and ends with the process.")
COLLECTION = string("Collection name", minLength=1, maxLength=100)
collections: dict[str, Json] = {}


def named(name: str) -> Json:
    if name not in collections:
        raise Refusal(f"Collection {name} does not exist.")
    return collections[name]


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def summary(name: str) -> Json:
    return {"name": name, "description": named(name)["description"], "count": len(named(name)["documents"])}


def has(metadata: Json, key: str, value: object) -> bool:
    return key in metadata and metadata[key] == value and isinstance(metadata[key], bool) == isinstance(value, bool)


@server.tool("Create an empty collection. Fails if it exists.", ADDS, name=COLLECTION, description=string("Purpose"))
def create_collection(name: str, description: str = "") -> Json:
    if name in collections:
        raise Refusal(f"Collection {name} already exists.")
    collections[name] = {"description": description, "documents": {}, "index": {}}
    return summary(name)


@server.tool("List the collections with their document counts.", READS)
def list_collections() -> Json:
    return {"collections": [summary(name) for name in collections]}


@server.tool("Drop a collection and all its documents.", CHANGES, name=COLLECTION)
def drop_collection(name: str) -> str:
    named(name)
    del collections[name]
    return f"Successfully dropped collection {name}"


@server.tool(
    "Add documents to a collection. If any id is already in use, nothing is added.",
    ADDS,
    collection=COLLECTION,
    documents=array(
        "Documents to add",
        minItems=1,
        items={
            "type": "object",
            "required": ["text"],
            "properties": {
                "id": string("Id within the collection; generated if left out", minLength=1),
                "text": string("Content", minLength=1),
                "metadata": mapping("Key-value pairs to filter on"),
            },
        },
    ),
)
def ingest_documents(collection: str, documents: list[Json]) -> Json:
    store, fresh = named(collection), {}
    for item in documents:
        id, metadata = item.get("id", str(uuid.uuid4())), item.get("metadata", {})
        if id in store["documents"] or id in fresh:
            raise Refusal(f"Duplicate id: {id}")
        if server.fault("falsy_metadata_dropped"):
            metadata = {key: value for key, value in metadata.items() if value}
        fresh[id] = {"id": id, "text": item["text"], "metadata": metadata}
    store["documents"].update(fresh)
    store["index"].update({id: words(item["text"]) for id, item in fresh.items()})
    return {"collection": collection, "ids": list(fresh)}


@server.tool(
    "Change a document's text, or merge keys into its metadata.",
    IDEMPOTENT,
    collection=COLLECTION,
    id=string("Document id"),
    text=string("New content", minLength=1),
    metadata=mapping("Keys to set; other keys are kept"),
)
def patch_document(collection: str, id: str, text: str | None = None, metadata: Json | None = None) -> Json:
    store = named(collection)
    if id not in store["documents"]:
        raise Refusal(f"Document {id} is not in {collection}.")
    document = store["documents"][id]
    if text is not None:
        document["text"] = text
        if not server.fault("stale_index"):
            store["index"][id] = words(text)
    if metadata is not None:
        document["metadata"] = metadata if server.fault("patch_replaces_metadata") else document["metadata"] | metadata
    return document


@server.tool(
    "Get documents from a collection, in the order they were added.",
    READS,
    collection=COLLECTION,
    ids=strings("Only these ids", minItems=1),
    where=mapping("Metadata values that must all match"),
    limit=integer("Most documents to return", minimum=1, maximum=500, default=50),
    offset=integer("Documents to skip", minimum=0, default=0),
)
def fetch_documents(
    collection: str, limit: int, offset: int, ids: list[str] | None = None, where: Json | None = None
) -> Json:
    found = [item for id, item in named(collection)["documents"].items() if ids is None or id in ids]
    if where:
        combine = any if server.fault("where_any") else all
        found = [item for item in found if combine(has(item["metadata"], *pair) for pair in where.items())]
    return {"documents": found[offset : offset + limit], "total": len(found)}


@server.tool(
    "Return the documents that share the most words with the query, best first.",
    READS,
    collection=COLLECTION,
    query=string("Words to look for", minLength=1),
    top_k=integer("Number of results", minimum=1, maximum=100, default=5),
)
def retrieve(collection: str, query: str, top_k: int) -> Json:
    store, wanted = named(collection), words(query)
    shared = {id: len(wanted & terms) for id, terms in store["index"].items()}
    hits = [store["documents"][id] | {"score": round(count / len(wanted), 3)} for id, count in shared.items() if count]
    if server.fault("limit_before_rank"):
        hits = hits[:top_k]
    return {"results": sorted(hits, key=lambda hit: -hit["score"])[:top_k]}


@server.tool(
    "Remove documents from a collection. Unknown ids are ignored.",
    IDEMPOTENT,
    collection=COLLECTION,
    ids=strings("Document ids", minItems=1),
)
def evict_documents(collection: str, ids: list[str]) -> Json:
    own = named(collection)
    removed = [id for id in dict.fromkeys(ids) if id in own["documents"]]
    for store in collections.values() if server.fault("evict_everywhere") else [own]:
        for id in ids:
            store["documents"].pop(id, None)
            store["index"].pop(id, None)
    return {"collection": collection, "removed": removed}


server.serve()
