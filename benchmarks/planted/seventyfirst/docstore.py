"""In-memory document collections with keyword retrieval, for RAG prototypes."""

import re

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, mapping, string, strings

FAULTS = {
    "partial_ingest": (["ingest"], "A batch that fails on a duplicate id keeps the documents before it."),
    "patch_replaces_metadata": (["patch_document"], "The metadata given replaces the old keys instead of merging."),
    "offset_after_limit": (["scroll"], "The limit is applied before the offset, so later pages are short or empty."),
    "contains_is_regex": (["scroll"], "The contains filter is used as a regular expression, so brackets break it."),
    "fork_shares_documents": (["fork_collection"], "A fork shares its documents with the source; edits reach both."),
    "evict_by_prefix": (["evict"], "Evicting an id also removes every document whose id starts with it."),
    "falsy_metadata_dropped": (["ingest"], "Metadata values of 0, false and the empty string are dropped."),
}
server = Server("docstore", FAULTS, "Collections live in memory and are gone when the server stops.", structured=True)
collections: dict[str, Json] = {}
COLLECTION = string("Collection name", minLength=1, maxLength=63)
DOCUMENT = mapping(
    "A document",
    properties={
        "id": string("Unique within the collection", minLength=1),
        "text": string("Content"),
        "metadata": mapping("Any key-value pairs"),
    },
    required=["id", "text"],
    additionalProperties=False,
)


def documents_of(collection: str) -> Json:
    if collection not in collections:
        raise Refusal(f"Collection {collection} does not exist")
    return collections[collection]["documents"]


def document_of(collection: str, id: str) -> Json:
    if id not in documents_of(collection):
        raise Refusal(f"No document {id} in {collection}")
    return documents_of(collection)[id]


def summary(name: str) -> Json:
    return {"name": name, "description": collections[name]["description"], "count": len(documents_of(name))}


def register(name: str, description: str, documents: Json) -> Json:
    if name in collections:
        raise Refusal(f"Collection {name} already exists")
    collections[name] = {"description": description, "documents": documents}
    return summary(name)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


@server.tool("Create an empty collection.", ADDS, name=COLLECTION, description=string("What it holds", default=""))
def new_collection(name: str, description: str) -> Json:
    return register(name, description, {})


@server.tool("List the collections with their document counts.", READS)
def show_collections() -> Json:
    return {"collections": [summary(name) for name in collections]}


@server.tool("Make an independent copy of a collection.", ADDS, collection=COLLECTION, new_name=COLLECTION)
def fork_collection(collection: str, new_name: str) -> Json:
    documents = dict(documents_of(collection))
    if not server.fault("fork_shares_documents"):
        documents = {id: dict(document) for id, document in documents.items()}
    return register(new_name, collections[collection]["description"], documents)


@server.tool("Delete a collection and all its documents.", CHANGES, collection=COLLECTION)
def drop_collection(collection: str) -> Json:
    count = len(documents_of(collection))
    del collections[collection]
    return {"dropped": collection, "documents_removed": count}


@server.tool(
    "Add documents to a collection. Fails if an id is already in use.",
    ADDS,
    collection=COLLECTION,
    documents=array("Documents to add", items=DOCUMENT, minItems=1),
)
def ingest(collection: str, documents: list[Json]) -> Json:
    stored = documents_of(collection)
    staged = stored if server.fault("partial_ingest") else dict(stored)
    for document in documents:
        if document["id"] in staged:
            raise Refusal(f"Duplicate id: {document['id']}")
        metadata = document.get("metadata", {})
        if server.fault("falsy_metadata_dropped"):
            metadata = {key: value for key, value in metadata.items() if value}
        staged[document["id"]] = {"id": document["id"], "text": document["text"], "metadata": metadata}
    collections[collection]["documents"] = staged
    return {"ids": [document["id"] for document in documents], "count": len(staged)}


@server.tool("Fetch one document.", READS, collection=COLLECTION, id=string("Document id"))
def fetch(collection: str, id: str) -> Json:
    return document_of(collection, id)


@server.tool(
    "Change a document's text, or merge keys into its metadata.",
    IDEMPOTENT,
    collection=COLLECTION,
    id=string("Document id"),
    text=string("New content"),
    metadata=mapping("Keys to set"),
)
def patch_document(collection: str, id: str, text: str | None = None, metadata: Json | None = None) -> Json:
    document = document_of(collection, id)
    if text is not None:
        document["text"] = text
    if metadata is not None:
        document["metadata"] = metadata if server.fault("patch_replaces_metadata") else document["metadata"] | metadata
    return document


@server.tool(
    "Page through a collection in insertion order.",
    READS,
    collection=COLLECTION,
    contains=string("Only documents with this exact text in them, ignoring case", default=""),
    limit=integer("Page size", minimum=1, maximum=200, default=25),
    offset=integer("Documents to skip", minimum=0, default=0),
)
def scroll(collection: str, contains: str, limit: int, offset: int) -> Json:
    pattern = re.compile(contains if server.fault("contains_is_regex") else re.escape(contains), re.IGNORECASE)
    found = [document for document in documents_of(collection).values() if pattern.search(document["text"])]
    end = limit if server.fault("offset_after_limit") else offset + limit
    return {"documents": found[offset:end], "total": len(found)}


@server.tool(
    "Retrieve the documents that share the most words with a question, best first.",
    READS,
    collection=COLLECTION,
    question=string("Question or keywords", minLength=1),
    top_k=integer("Most results to return", minimum=1, maximum=50, default=5),
)
def retrieve(collection: str, question: str, top_k: int) -> Json:
    wanted = words(question)
    scored = [each | {"score": len(wanted & words(each["text"]))} for each in documents_of(collection).values()]
    return {"matches": sorted((each for each in scored if each["score"]), key=lambda each: -each["score"])[:top_k]}


@server.tool(
    "Remove documents by id. Unknown ids are ignored.",
    IDEMPOTENT,
    collection=COLLECTION,
    ids=strings("Document ids", minItems=1),
)
def evict(collection: str, ids: list[str]) -> Json:
    stored = documents_of(collection)
    doomed = [id for id in stored if (id.startswith(tuple(ids)) if server.fault("evict_by_prefix") else id in ids)]
    for id in doomed:
        del stored[id]
    return {"removed": len(doomed)}


server.serve()
