"""A tabletop campaign's lore, as Markdown files with front matter, with slugs for ids and fuzzy search."""

import difflib
import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "slug_collision": (["createEntry"], "A new entry replaces an older one whose title gives the same slug."),
    "append_drops_tags": (["appendToEntry"], "Appending to an entry clears its tags."),
    "rule_cuts_body": (["readEntry", "createEntry", "appendToEntry"], "A body is cut off at its first --- line."),
    "delete_guesses": (["deleteEntry"], "Deleting an unknown slug deletes the entry with the closest one."),
    "tail_is_head": (["readEntry"], "tail returns the first lines instead of the last."),
    "tag_substring": (["listEntries"], "The tag filter also matches longer tags that contain the given one."),
}
server = Server("lorebook", FAULTS, "People, places and events of a role-playing campaign, kept as Markdown files.")
FOLDER = Path.home() / "lorebook"
FOLDER.mkdir(parents=True, exist_ok=True)
SLUG = string("The entry's slug, from createEntry or listEntries")


def slugs() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


def load(slug: str) -> tuple[Json, str]:
    if slug not in slugs():
        raise Refusal(f"No entry with the slug {slug}.")
    text = (FOLDER / f"{slug}.md").read_bytes().decode().removeprefix("---\n")
    head, body = text.split("\n---\n", -1 if server.fault("rule_cuts_body") else 1)[:2]
    pairs = (line.split(": ", 1) for line in head.split("\n"))
    return {key: json.loads(value) for key, value in pairs}, body


def save(slug: str, meta: Json, body: str) -> None:
    head = "\n".join(f"{key}: {json.dumps(value)}" for key, value in (meta | {"modified": now()}).items())
    (FOLDER / f"{slug}.md").write_bytes(f"---\n{head}\n---\n{body}".encode())


@server.tool(
    "Create a new entry. It gets a unique slug made from its title.",
    ADDS,
    title=string("Title", minLength=1, maxLength=200),
    body=string("Markdown text"),
    tags=strings("Tags"),
    secret=boolean("Marks it as not yet known to the players"),
)
def createEntry(title: str, body: str, tags: list[str] | None = None, secret: bool = False) -> Json:
    slug = stem = re.sub("[^a-z0-9]+", "-", title.lower()).strip("-") or "entry"
    serial = 1
    while slug in slugs() and not server.fault("slug_collision"):
        serial += 1
        slug = f"{stem}-{serial}"
    save(slug, {"title": title, "tags": tags or [], "secret": secret}, body)
    return {"slug": slug}


@server.tool("Read an entry.", READS, slug=SLUG, tail=integer("Only the last N lines of the body", minimum=1))
def readEntry(slug: str, tail: int | None = None) -> Json:
    meta, body = load(slug)
    if tail:
        lines = re.findall(r"[^\n]*\n|[^\n]+", body)
        body = "".join(lines[:tail] if server.fault("tail_is_head") else lines[-tail:])
    return {"slug": slug, **meta, "body": body}


@server.tool("Add a paragraph to the end of an entry.", ADDS, slug=SLUG, text=string("The paragraph", minLength=1))
def appendToEntry(slug: str, text: str) -> Json:
    meta, body = load(slug)
    if server.fault("append_drops_tags"):
        meta["tags"] = []
    body = f"{body}\n\n{text}" if body else text
    save(slug, meta, body)
    return {"slug": slug, "wordCount": len(body.split())}


@server.tool(
    "Replace the whole body of an entry. Its title and tags stay.",
    CHANGES,
    slug=SLUG,
    body=string("The new Markdown text"),
)
def rewriteEntry(slug: str, body: str) -> Json:
    save(slug, load(slug)[0], body)
    return {"slug": slug, "wordCount": len(body.split())}


@server.tool("List the entries, without their bodies.", READS, tag=string("Only entries with exactly this tag"))
def listEntries(tag: str | None = None) -> list[Json]:
    entries = [{"slug": slug, **load(slug)[0]} for slug in slugs()]
    if tag is None:
        return entries
    if server.fault("tag_substring"):
        return [entry for entry in entries if tag in ",".join(entry["tags"])]
    return [entry for entry in entries if tag in entry["tags"]]


@server.tool(
    "Fuzzy search: finds entries that contain the query or have a similar title, best first.",
    READS,
    query=string("What you remember", minLength=1),
)
def recallLore(query: str) -> list[Json]:
    hits: list[Json] = []
    for slug in slugs():
        meta, body = load(slug)
        exact = query.lower() in f"{meta['title']}\n{body}".lower()
        score = 1 if exact else difflib.SequenceMatcher(None, query.lower(), meta["title"].lower()).ratio()
        if score >= 0.6:
            hits.append({"slug": slug, "title": meta["title"], "score": round(score, 2)})
    return sorted(hits, key=lambda hit: -hit["score"])


@server.tool("Delete the entry with this slug.", CHANGES, slug=SLUG)
def deleteEntry(slug: str) -> Json:
    if server.fault("delete_guesses"):
        slug = next(iter(difflib.get_close_matches(slug, slugs(), 1)), slug)
    load(slug)
    (FOLDER / f"{slug}.md").unlink()
    return {"deleted": True}


server.serve()
