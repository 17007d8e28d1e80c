"""A vault of notes: Markdown files with front matter, in folders under the home folder, and replies in prose."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "title_cut_at_colon": (["create_note", "read_note", "list_notes"], "A title comes back cut at its first colon."),
    "body_cut_at_rule": (["create_note", "read_note", "append_to_note"], "A body is read only up to a line of ---."),
    "append_drops_tags": (["append_to_note"], "Appending rewrites the note without its tags."),
    "end_line_left_out": (["read_lines"], "The line at end_line, which should be included, is left out."),
    "replaces_every_match": (["replace_in_note"], "Every occurrence is replaced instead of only the first."),
    "move_overwrites": (["move_note"], "A move onto an existing note replaces it instead of failing."),
    "search_skips_folders": (["search_notes"], "Notes inside folders are never found."),
}
server = Server("leaflitter", FAULTS, "Read and write notes. Each is a Markdown file in the user's vault.")
VAULT = Path.home() / "Leaflitter"
PATH = string(
    "The note's path without .md, at most two folders deep, such as projects/garden-plan",
    pattern="^([a-z0-9_-]{1,60}/){0,2}[a-z0-9_-]{1,60}$",
)


def file_of(path: str) -> Path:
    return VAULT / f"{path}.md"


def paths(pattern: str = "**/*.md") -> list[str]:
    return sorted(file.relative_to(VAULT).as_posix().removesuffix(".md") for file in VAULT.glob(pattern))


def load(path: str) -> Json:
    if not file_of(path).exists():
        raise Refusal(f"There is no note at {path}.")
    _, title_line, tags_line, _, body = file_of(path).read_bytes().decode().split("\n", 4)
    title = json.loads(title_line.removeprefix("title: "))
    if server.fault("title_cut_at_colon"):
        title = title.split(":")[0]
    if server.fault("body_cut_at_rule"):
        body = re.split("(?m)^---$", body)[0]
    return {"title": title, "tags": json.loads(tags_line.removeprefix("tags: ")), "body": body}


def save(path: str, note: Json) -> None:
    title, tags = (json.dumps(note[field], ensure_ascii=False) for field in ("title", "tags"))
    file_of(path).parent.mkdir(parents=True, exist_ok=True)
    file_of(path).write_bytes(f"---\ntitle: {title}\ntags: {tags}\n---\n{note['body']}".encode())


def listing(found: list[str]) -> str:
    return "\n".join([f"Found {len(found)} note(s).", *(f"- {path}: {load(path)['title']}" for path in found)])


@server.tool(
    "Create a note. Fails if there is one at the path.",
    ADDS,
    path=PATH,
    title=string("The note's title", minLength=1, maxLength=200),
    body=string("Markdown text", default=""),
    tags=strings("Tags for the front matter", default=[]),
)
def create_note(path: str, title: str, body: str, tags: list[str]) -> str:
    if file_of(path).exists():
        raise Refusal(f"There is already a note at {path}.")
    save(path, {"title": title, "tags": tags, "body": body})
    return f"Created {path}."


@server.tool("Read a note's title, tags and whole body.", READS, path=PATH)
def read_note(path: str) -> str:
    note = load(path)
    return f"Title: {note['title']}\nTags: {', '.join(note['tags']) or '(none)'}\n\n{note['body']}"


@server.tool(
    "Read a range of lines of a note's body. A range that runs past the end stops there.",
    READS,
    path=PATH,
    start_line=integer("The first line to read, counted from 1", minimum=1),
    end_line=integer("The last line to read, inclusive", minimum=1),
)
def read_lines(path: str, start_line: int, end_line: int) -> str:
    body = load(path)["body"]
    lines = body.removesuffix("\n").split("\n") if body else []
    if end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if start_line > len(lines):
        raise Refusal(f"The body of {path} has only {len(lines)} line(s).")
    return "\n".join(lines[start_line - 1 : end_line - 1 if server.fault("end_line_left_out") else end_line])


@server.tool(
    "Add text at the end of a note, starting on a new line.",
    ADDS,
    path=PATH,
    text=string("Markdown text to add", minLength=1),
)
def append_to_note(path: str, text: str) -> str:
    note = load(path)
    if note["body"] and not note["body"].endswith("\n"):
        note["body"] += "\n"
    note["body"] += text
    save(path, note | {"tags": []} if server.fault("append_drops_tags") else note)
    return f"Appended to {path}."


@server.tool(
    "Replace the first occurrence of a text in a note's body. Fails if it does not occur.",
    CHANGES,
    path=PATH,
    old_text=string("The exact text to find", minLength=1),
    new_text=string("What to put in its place; may be empty"),
)
def replace_in_note(path: str, old_text: str, new_text: str) -> str:
    note = load(path)
    if old_text not in note["body"]:
        raise Refusal(f"That text is not in the body of {path}.")
    count = -1 if server.fault("replaces_every_match") else 1
    save(path, note | {"body": note["body"].replace(old_text, new_text, count)})
    return f"Replaced 1 occurrence in {path}."


@server.tool("Move or rename a note. Fails if the destination exists.", CHANGES, path=PATH, destination=PATH)
def move_note(path: str, destination: str) -> str:
    load(path)
    if file_of(destination).exists() and not server.fault("move_overwrites"):
        raise Refusal(f"There is already a note at {destination}.")
    file_of(destination).parent.mkdir(parents=True, exist_ok=True)
    file_of(path).replace(file_of(destination))
    return f"Moved {path} to {destination}."


@server.tool("Delete a note for good.", CHANGES, path=PATH)
def delete_note(path: str) -> str:
    load(path)
    file_of(path).unlink()
    return f"Deleted {path}."


@server.tool("List the notes in all folders, by path.", READS, tag=string("Only notes with this tag", minLength=1))
def list_notes(tag: str = "") -> str:
    return listing([path for path in paths() if not tag or tag in load(path)["tags"]])


@server.tool(
    "Search the titles and bodies of all notes in the vault, ignoring case.",
    READS,
    query=string("Plain text to look for", minLength=1),
)
def search_notes(query: str) -> str:
    notes = {path: load(path) for path in paths("*.md" if server.fault("search_skips_folders") else "**/*.md")}
    texts = {path: [note["title"].casefold(), note["body"].casefold()] for path, note in notes.items()}
    return listing([path for path in notes if any(query.casefold() in text for text in texts[path])])


server.serve()
