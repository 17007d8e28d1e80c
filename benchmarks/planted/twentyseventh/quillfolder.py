"""Markdown notes with front matter: a file per note, named by slug, with prose replies."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "end_line_dropped": (["note_read"], "A range of lines leaves out its last line."),
    "rename_overwrites": (["note_rename"], "Renaming onto an existing note replaces that note instead of failing."),
    "replaces_every_match": (["note_replace"], "Every occurrence is replaced, even when all is false."),
    "query_is_regex": (["note_search"], "The query is run as a regular expression, so brackets fail or miss."),
    "rule_cuts_body": (["note_read", "note_create", "note_append"], "A body is cut off at its first --- line."),
    "append_joins_lines": (["note_append"], "Appended text is glued to the last line instead of starting a new one."),
    "delete_by_prefix": (["note_delete"], "A delete also removes the notes whose slugs start with the one named."),
}
server = Server("quillfolder", FAULTS, "Notes are Markdown files in ~/Quillfolder.")
FOLDER = Path.home() / "Quillfolder"
FOLDER.mkdir(parents=True, exist_ok=True)
SLUG = string("The note's name, such as meeting-notes", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=80)


def path(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def slugs() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def load(slug: str) -> tuple[Json, str]:
    if not path(slug).exists():
        raise Refusal(f"No note is called {slug}.")
    parts = path(slug).read_bytes().decode().split("\n---\n", -1 if server.fault("rule_cuts_body") else 1)
    pairs = (row.split(": ", 1) for row in parts[0].split("\n")[1:])
    return {key: json.loads(value) for key, value in pairs}, parts[1]


def store(slug: str, head: Json, body: str) -> None:
    matter = "\n".join(f"{key}: {json.dumps(value)}" for key, value in head.items())
    path(slug).write_bytes(f"---\n{matter}\n---\n{body}".encode())


@server.tool(
    "Create a note. Fails if the slug is taken.",
    ADDS,
    slug=SLUG,
    title=string("Its title", minLength=1, maxLength=200),
    body=string("Its text, in Markdown", default=""),
    tags=strings("Its tags", default=[]),
)
def note_create(slug: str, title: str, body: str, tags: list[str]) -> str:
    if path(slug).exists():
        raise Refusal(f"A note called {slug} already exists.")
    store(slug, {"title": title, "tags": tags}, body)
    return f"Created note {slug}."


@server.tool(
    "Read a note with its title and tags. With start_line or end_line, return only those lines of its body.",
    READS,
    slug=SLUG,
    start_line=integer("First line to return, counted from 1", minimum=1),
    end_line=integer("Last line to return, inclusive", minimum=1),
)
def note_read(slug: str, start_line: int = 0, end_line: int = 0) -> str:
    head, body = load(slug)
    if not start_line and not end_line:
        return f"Title: {head['title']}\nTags: {', '.join(head['tags'])}\n\n{body}"
    lines = body.removesuffix("\n").split("\n")
    first, last = start_line or 1, end_line or len(lines)
    if first > min(last, len(lines)):
        raise Refusal(f"That range is empty. The body has {len(lines)} line(s).")
    if end_line and server.fault("end_line_dropped"):
        last -= 1
    return "\n".join(lines[first - 1 : last])


@server.tool("Add text to the end of a note, on a new line.", ADDS, slug=SLUG, text=string("What to add", minLength=1))
def note_append(slug: str, text: str) -> str:
    head, body = load(slug)
    if body and not body.endswith("\n") and not server.fault("append_joins_lines"):
        body += "\n"
    store(slug, head, body + text)
    return f"Appended to {slug}."


@server.tool(
    "Replace the first occurrence of some text in a note's body. Fails if the text is not there.",
    CHANGES,
    slug=SLUG,
    old_text=string("The exact text to find", minLength=1),
    new_text=string("What to put in its place"),
    all=boolean("Replace every occurrence", default=False),
)
def note_replace(slug: str, old_text: str, new_text: str, all: bool) -> str:
    head, body = load(slug)
    if old_text not in body:
        raise Refusal(f"That text is not in {slug}.")
    store(slug, head, body.replace(old_text, new_text, -1 if all or server.fault("replaces_every_match") else 1))
    return f"Edited {slug}."


@server.tool("Give a note a new slug. Fails if that slug is taken.", CHANGES, slug=SLUG, new_slug=SLUG)
def note_rename(slug: str, new_slug: str) -> str:
    load(slug)
    if path(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"A note called {new_slug} already exists.")
    path(slug).replace(path(new_slug))
    return f"Renamed {slug} to {new_slug}."


@server.tool("Delete one note.", CHANGES, slug=SLUG)
def note_delete(slug: str) -> str:
    load(slug)
    for file in list(FOLDER.glob(f"{slug}*.md" if server.fault("delete_by_prefix") else f"{slug}.md")):
        file.unlink()
    return f"Deleted {slug}."


@server.tool("List all notes, by slug, with their titles.", READS, tag=string("Only notes with this tag", minLength=1))
def note_list(tag: str = "") -> str:
    heads = {slug: load(slug)[0] for slug in slugs()}
    rows = [f"{slug}: {head['title']}" for slug, head in heads.items() if not tag or tag in head["tags"]]
    return "\n".join([f"Found {len(rows)} note(s).", *rows])


@server.tool(
    "Find the notes whose title or body contains some plain text, ignoring case.",
    READS,
    query=string("The text to look for", minLength=1),
)
def note_search(query: str) -> str:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    rows = []
    for slug in slugs():
        head, body = load(slug)
        if pattern.search(head["title"]) or pattern.search(body):
            rows.append(f"{slug}: {head['title']}")
    return "\n".join([f"Found {len(rows)} note(s).", *rows])


server.serve()
