"""Bookmarks keyed by canonical URL; nothing is fetched."""

import hashlib
import re

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, string

FAULTS = {}

server = Server("linkstash", FAULTS)
links = {}
ID = string("Bookmark id")


def canonical(url: str) -> str:
    match = re.fullmatch(r"(https?://)?([^/\s?#]+)([^\s#]*)(#.*)?", url.strip(), re.I)
    if not match:
        raise Refusal("Not a URL")
    return ((match[1] or "https://") + match[2]).lower() + match[3].rstrip("/")


@server.tool(
    "Save a link. Saving it again merges tags and keeps the first title.",
    ADDS,
    url=string("URL"),
    title=string("Title"),
    tags=string("Comma-separated", default=""),
)
def save_link(url: str, tags: str, title: str | None = None) -> Json:
    url = canonical(url)
    id = hashlib.sha256(url.encode()).hexdigest()[:9]
    existed = id in links
    link = links.setdefault(id, {"id": id, "url": url, "title": title or url, "tags": []})
    link["tags"] = sorted({*link["tags"], *(t.strip().lower() for t in tags.split(","))} - {""})
    return link | {"already_saved": existed}


@server.tool("Get bookmark", READS, id=ID)
def get_link(id: str) -> Json:
    if id not in links:
        raise Refusal("Bookmark not found")
    return links[id]


@server.tool("Change the title", IDEMPOTENT, id=ID, title=string("Title", minLength=1))
def update_link(id: str, title: str) -> str:
    get_link(id)["title"] = title
    return "Updated"


@server.tool("Delete bookmark", IDEMPOTENT, id=ID)
def delete_link(id: str) -> Json:
    return {"deleted": links.pop(id, None) is not None}


@server.tool("Bookmarks, grouped by tag", READS)
def list_links() -> Json:
    groups = {}
    for link in links.values():
        for tag in link["tags"] or ["(untagged)"]:
            groups.setdefault(tag, []).append({"id": link["id"], "title": link["title"]})
    return {"count": len(links), "groups": groups}


server.serve()
