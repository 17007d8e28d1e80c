"""Pages that keep their slug in a rename, with edges that may form cycles, and documents that are found by prefix."""

import re

from stdio import Json, Refusal, Server, boolean, string

FAULTS: Json = {}
server = Server("pagegraph", FAULTS, "Everything is held in memory.")
PAGE = string("A page's id")
pages: dict[str, Json] = {}
edges: set[tuple[str, str]] = set()
documents: dict[str, str] = {}


def page(page_id: str) -> Json:
    if page_id not in pages:
        raise Refusal(f"Not found: {page_id}")
    return pages[page_id]


@server.tool("Create a page. Its id is made from its title.", title=string("Its title"), content=string("Its text"))
def create_page(title: str, content: str) -> Json:
    key = "{}-{}".format(re.sub(r"\W+", "-", title.lower())[:60], len(pages) + 101)
    pages[key] = {"title": title, "content": content}
    return {"id": key}


@server.tool("Read a page's content, and the ids of its successors.", page_id=PAGE)
def read_page(page_id: str) -> Json:
    return {"content": page(page_id)["content"], "successors": sorted(end for start, end in edges if start == page_id)}


@server.tool("List the pages.")
def list_pages() -> Json:
    return {"pages": [{"id": key, "title": own["title"]} for key, own in pages.items()]}


@server.tool("Rename a page. Its id stays the same.", page_id=PAGE, new_title=string("The new title", minLength=1))
def rename_page(page_id: str, new_title: str) -> Json:
    page(page_id)["title"] = new_title
    return {"id": page_id, "title": new_title}


@server.tool("Add a directed edge between two pages. Self-loops are not allowed.", source_id=PAGE, target_id=PAGE)
def add_edge(source_id: str, target_id: str) -> Json:
    if page(source_id) is page(target_id):
        raise Refusal("Self-loops are not allowed.")
    edges.add((source_id, target_id))
    return {"added": True}


@server.tool(
    "Write a document, replacing its text.",
    path=string("Its path, such as team/plan", minLength=1),
    text=string("Its text"),
    create_if_missing=boolean("Create it if it doesn't exist yet", default=True),
)
def write_document(path: str, text: str, create_if_missing: bool) -> Json:
    if not create_if_missing:
        read_document(path)
    documents[path] = text
    return {"path": path, "written": True}


@server.tool("Read a document.", path=string("Its path"))
def read_document(path: str) -> Json:
    if path not in documents:
        raise Refusal(f"Not found: {path}")
    return {"path": path, "text": documents[path]}


@server.tool("Find all documents whose path starts with the query.", query=string("The beginning of a path"))
def find_documents(query: str) -> Json:
    return {"documents": [read_document(path) for path in documents if path.startswith(query)]}


server.serve()
