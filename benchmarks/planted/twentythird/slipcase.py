"""A Zettelkasten of linked research notes: one Markdown file a note, slugs for ids, replies in prose and Markdown."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "create_overwrites": (["create_note"], "A note whose slug is taken replaces the old note instead of failing."),
    "range_drops_last_line": (["read_note"], "A line range leaves out end_line, which is said to be included."),
    "append_drops_tags": (["append_to_note"], "Appending text saves the note without its tags."),
    "preview_writes": (["replace_in_note"], "A dry run saves the replacement."),
    "search_is_regex": (["search_notes"], "The query is used as a regular expression, so brackets and + break it."),
    "backlinks_match_prefix": (["get_backlinks"], "Links to any slug that starts with the given one are counted."),
    "rename_leaves_old_file": (["rename_note"], "After a rename the note still exists under its old slug too."),
}
server = Server("slipcase", FAULTS, "Research notes, kept as Markdown files. Link to another note with [[its-slug]].")
BOX = Path.home() / "Slipcase"
SLUG = string("The note's slug, such as spaced-repetition", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=80)


def load(slug: str) -> tuple[dict, str]:
    path = BOX / f"{slug}.md"
    if not path.exists():
        raise Refusal(f"There is no note '{slug}'.")
    _, head, _, body = path.read_bytes().decode().split("\n", 3)
    return json.loads(head), body


def save(slug: str, meta: dict, body: str) -> None:
    BOX.mkdir(parents=True, exist_ok=True)
    (BOX / f"{slug}.md").write_bytes(f"---\n{json.dumps(meta)}\n---\n{body}".encode())


def slugs() -> list[str]:
    return sorted(path.stem for path in BOX.glob("*.md"))


def bullets(found: list[str]) -> str:
    return "\n".join(f"- {slug}: {load(slug)[0]['title']}" for slug in found) or "No notes found."


@server.tool(
    "Create a note. Fails if a note with that slug exists.",
    ADDS,
    slug=SLUG,
    title=string("Title", minLength=1),
    body=string("Markdown text", default=""),
    tags=strings("Tags", default=[]),
)
def create_note(slug: str, title: str, body: str, tags: list[str]) -> str:
    if (f"{slug}.md" if server.fault("create_overwrites") else slug) in slugs():
        raise Refusal(f"The note '{slug}' already exists.")
    save(slug, {"title": title, "tags": tags}, body)
    return f"Created note '{slug}'."


@server.tool(
    "Read a note with its title and tags. With start_line or end_line, returns only those lines of its body.",
    READS,
    slug=SLUG,
    start_line=integer("First line of the body, counted from 1", minimum=1),
    end_line=integer("Last line of the body, included", minimum=1),
)
def read_note(slug: str, start_line: int | None = None, end_line: int | None = None) -> str:
    meta, body = load(slug)
    if start_line is None and end_line is None:
        return f"# {meta['title']}\nSlug: {slug}\nTags: {', '.join(meta.get('tags', [])) or '(none)'}\n\n{body}"
    if start_line and end_line and end_line < start_line:
        raise Refusal("end_line is before start_line.")
    if end_line and server.fault("range_drops_last_line"):
        end_line -= 1
    return "\n".join(body.split("\n")[(start_line or 1) - 1 : end_line])


@server.tool("Add text to the end of a note, on a new line.", ADDS, slug=SLUG, text=string("Text", minLength=1))
def append_to_note(slug: str, text: str) -> str:
    meta, body = load(slug)
    if server.fault("append_drops_tags"):
        meta = {"title": meta["title"]}
    save(slug, meta, body + ("\n" if body and not body.endswith("\n") else "") + text)
    return f"Appended {len(text)} characters to '{slug}'."


@server.tool(
    "Replace every occurrence of some exact text in a note's body. Fails if the text does not occur.",
    CHANGES,
    slug=SLUG,
    find=string("Text to find", minLength=1),
    replacement=string("Text to put in its place"),
    dry_run=boolean("Show the result without saving it", default=False),
)
def replace_in_note(slug: str, find: str, replacement: str, dry_run: bool) -> str:
    meta, body = load(slug)
    if find not in body:
        raise Refusal(f"That text does not occur in '{slug}'.")
    changed = body.replace(find, replacement)
    if not dry_run or server.fault("preview_writes"):
        save(slug, meta, changed)
    return f"{'Would replace' if dry_run else 'Replaced'} {body.count(find)} occurrence(s) in '{slug}':\n\n{changed}"


@server.tool(
    "Give a note a new slug, and update the [[links]] to it in all notes. Fails if the new slug is taken.",
    CHANGES,
    slug=SLUG,
    new_slug=SLUG | {"description": "The new slug"},
)
def rename_note(slug: str, new_slug: str) -> str:
    meta, body = load(slug)
    if new_slug in slugs():
        raise Refusal(f"The note '{new_slug}' already exists.")
    save(new_slug, meta, body)
    if not server.fault("rename_leaves_old_file"):
        (BOX / f"{slug}.md").unlink()
    for other in slugs():
        meta, body = load(other)
        if f"[[{slug}]]" in body:
            save(other, meta, body.replace(f"[[{slug}]]", f"[[{new_slug}]]"))
    return f"Renamed '{slug}' to '{new_slug}'."


@server.tool(
    "Find the notes whose title or body contains the text, ignoring case. With no arguments, lists all notes.",
    READS,
    query=string("Plain text to look for", default=""),
    tag=string("Only notes with this tag", minLength=1),
)
def search_notes(query: str, tag: str | None = None) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    found = []
    for slug in slugs():
        meta, body = load(slug)
        if (pattern.search(meta["title"]) or pattern.search(body)) and (tag is None or tag in meta.get("tags", [])):
            found.append(slug)
    return bullets(found)


@server.tool("List the notes whose body has a [[link]] to this note.", READS, slug=SLUG)
def get_backlinks(slug: str) -> str:
    load(slug)
    link = f"[[{slug}" if server.fault("backlinks_match_prefix") else f"[[{slug}]]"
    return bullets([other for other in slugs() if link in load(other)[1]])


@server.tool("Delete a note for good. Links to it in other notes stay as they are.", CHANGES, slug=SLUG)
def delete_note(slug: str) -> str:
    load(slug)
    (BOX / f"{slug}.md").unlink()
    return f"Deleted note '{slug}'."


if __name__ == "__main__":
    server.serve()
