"""A wiki with links and revisions: slugs, a file for each page, and replies wrapped in ok and data."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "create_overwrites": (["wiki_create"], "A page whose slug is taken replaces the old one if the titles differ."),
    "move_overwrites": (["wiki_move"], "A move to a slug that is taken replaces the page there."),
    "tail_from_top": (["wiki_read"], "tail drops the first N lines instead of giving the last N."),
    "replaces_every_match": (["wiki_replace"], "Every occurrence is replaced even when all is false."),
    "revert_off_by_one": (["wiki_revert"], "A revert restores the revision after the one asked for."),
    "backlinks_by_prefix": (["wiki_backlinks"], "Links to a longer slug with the same beginning count as backlinks."),
    "append_drops_tags": (["wiki_append"], "Appending to a page empties its tags."),
}
server = Server("pagegrove", FAULTS, "A wiki stored on disk. Link to a page by writing [[its-slug]].")
FOLDER = Path.home() / "pagegrove"
SLUG = string("Page slug, such as team-handbook", pattern="^[a-z0-9]+(-[a-z0-9]+)*$", maxLength=80)


def file_of(slug: str) -> Path:
    return FOLDER / f"{slug}.json"


def load(slug: str) -> Json:
    if page := read_json(file_of(slug), None):
        return page
    raise Refusal(f"Page not found: {slug}")


def pages() -> list[Json]:
    return [load(slug) for slug in sorted(path.stem for path in FOLDER.glob("*.json"))]


def brief(page: Json) -> Json:
    return {"slug": page["slug"], "title": page["title"], "tags": page["tags"], "revision": len(page["texts"])}


def ok(data: object) -> Json:
    return {"ok": True, "data": data}


def commit(page: Json, text: str) -> Json:
    page["texts"].append(text)
    write_json(file_of(page["slug"]), page)
    return ok(brief(page))


@server.tool(
    "Create a page. Fails if the slug is taken.",
    ADDS,
    slug=SLUG,
    title=string("Title", minLength=1),
    content=string("Markdown text"),
    tags=strings("Tags", default=[]),
)
def wiki_create(slug: str, title: str, content: str, tags: list[str]) -> Json:
    if file_of(slug).exists() and (not server.fault("create_overwrites") or load(slug)["title"] == title):
        raise Refusal(f"Page already exists: {slug}")
    return commit({"slug": slug, "title": title, "tags": tags, "texts": []}, content)


@server.tool(
    "Read a page, whole or only its first or last lines.",
    READS,
    slug=SLUG,
    head=integer("Only the first N lines", minimum=1),
    tail=integer("Only the last N lines", minimum=1),
)
def wiki_read(slug: str, head: int | None = None, tail: int | None = None) -> Json:
    if head and tail:
        raise Refusal("Give head or tail, not both.")
    page = load(slug)
    lines = page["texts"][-1].splitlines(keepends=True)[:head]
    if tail:
        lines = lines[tail:] if server.fault("tail_from_top") else lines[-tail:]
    return ok(brief(page) | {"content": "".join(lines)})


@server.tool("Add text at the end of a page, on a new line.", ADDS, slug=SLUG, text=string("Text", minLength=1))
def wiki_append(slug: str, text: str) -> Json:
    page = load(slug)
    old = page["texts"][-1]
    if server.fault("append_drops_tags"):
        page["tags"] = []
    return commit(page, old + ("\n" if old and not old.endswith("\n") else "") + text)


@server.tool(
    "Replace the first occurrence of a text in a page's content. Fails if the text does not occur.",
    CHANGES,
    slug=SLUG,
    old_text=string("Exact text to find", minLength=1),
    new_text=string("Text to put in its place"),
    all=boolean("Replace every occurrence", default=False),
)
def wiki_replace(slug: str, old_text: str, new_text: str, all: bool) -> Json:
    page = load(slug)
    if old_text not in page["texts"][-1]:
        raise Refusal(f"Text not found in {slug}.")
    count = -1 if all or server.fault("replaces_every_match") else 1
    return commit(page, page["texts"][-1].replace(old_text, new_text, count))


@server.tool("Give a page a new slug. Fails if it is taken. Links are not updated.", CHANGES, slug=SLUG, new_slug=SLUG)
def wiki_move(slug: str, new_slug: str) -> Json:
    page = load(slug) | {"slug": new_slug}
    if slug == new_slug or (file_of(new_slug).exists() and not server.fault("move_overwrites")):
        raise Refusal(f"Page already exists: {new_slug}")
    write_json(file_of(new_slug), page)
    file_of(slug).unlink()
    return ok(brief(page))


@server.tool("Delete a page and its history.", CHANGES, slug=SLUG)
def wiki_delete(slug: str) -> Json:
    load(slug)
    file_of(slug).unlink()
    return ok({"deleted": slug})


@server.tool("List all pages by slug.", READS, tag=string("Only pages with this tag", minLength=1))
def wiki_list(tag: str | None = None) -> Json:
    return ok([brief(page) for page in pages() if tag is None or tag in page["tags"]])


@server.tool("List the pages that contain a [[link]] to this slug, which need not exist yet.", READS, slug=SLUG)
def wiki_backlinks(slug: str) -> Json:
    link = re.compile(rf"\[\[{slug}" + ("" if server.fault("backlinks_by_prefix") else r"\]\]"))
    return ok([brief(page) for page in pages() if link.search(page["texts"][-1])])


@server.tool("Show the content of every revision of a page, oldest first.", READS, slug=SLUG)
def wiki_history(slug: str) -> Json:
    return ok([{"revision": index, "content": text} for index, text in enumerate(load(slug)["texts"], 1)])


@server.tool(
    "Restore the content that a page had at a revision. This adds a new revision.",
    CHANGES,
    slug=SLUG,
    revision=integer("Revision number, from wiki_history", minimum=1),
)
def wiki_revert(slug: str, revision: int) -> Json:
    page = load(slug)
    if revision > len(page["texts"]):
        raise Refusal(f"Revision {revision} of {slug} not found.")
    index = min(revision, len(page["texts"]) - 1) if server.fault("revert_off_by_one") else revision - 1
    return commit(page, page["texts"][index])


if __name__ == "__main__":
    server.serve()
