"""A notes vault: Markdown files with front matter in folders, paths as keys and short prose replies."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "end_line_dropped": (["read_lines"], "The line numbered end_line is left out of the range."),
    "section_eats_rest": (["replace_section"], "Replacing a section also removes every section after it."),
    "move_overwrites": (["move_note"], "A move onto an existing note replaces it instead of failing."),
    "edit_replaces_all": (["edit_note"], "Every occurrence is replaced even when replace_all is false."),
    "append_drops_tags": (["append_to_note"], "Appending rewrites the front matter without the note's tags."),
    "title_cut_at_colon": (["create_note", "read_note"], "A title with a colon comes back cut off at the colon."),
    "folder_is_prefix": (["list_notes"], "The folder work also lists workshop/ and worklog.md."),
}
server = Server("vaultlines", FAULTS, "Read and write the Markdown notes in the ~/Vaultlines folder.")
VAULT = Path.home() / "Vaultlines"
PART = "[a-z0-9][a-z0-9_-]*"
PATH = string("Lower-case path, such as work/plan.md", pattern=f"^({PART}/)*{PART}\\.md$", maxLength=200)
HEADING = re.compile(r"(#{1,6}) (.*)")


def load(path: str) -> Json:
    if not (VAULT / path).is_file():
        raise Refusal(f"There is no note at {path}.")
    head, body = (VAULT / path).read_bytes().decode().removeprefix("---\n").split("\n---\n", 1)
    note = {key: json.loads(value) for key, value in (line.split(": ", 1) for line in head.split("\n"))}
    if server.fault("title_cut_at_colon"):
        note["title"] = note["title"].split(":")[0]
    return note | {"body": body}


def save(path: str, title: str, tags: list[str], body: str) -> None:
    (VAULT / path).parent.mkdir(parents=True, exist_ok=True)
    (VAULT / path).write_bytes(f"---\ntitle: {json.dumps(title)}\ntags: {json.dumps(tags)}\n---\n{body}".encode())


def paths() -> list[str]:
    return sorted(file.relative_to(VAULT).as_posix() for file in VAULT.rglob("*.md"))


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


@server.tool(
    "Create a note. Fails if there is already one at the path.",
    ADDS,
    path=PATH,
    title=string("One-line title", minLength=1, maxLength=200, pattern="^[^\\r\\n]+$"),
    content=string("Markdown body"),
    tags=strings("Tags for the front matter"),
)
def create_note(path: str, title: str, content: str, tags: list[str] | None = None) -> str:
    if (VAULT / path).exists():
        raise Refusal(f"A note already exists at {path}.")
    save(path, title, tags or [], content)
    return f"Created {path}."


@server.tool("Read a note: its title and tags, a blank line, then its body.", READS, path=PATH)
def read_note(path: str) -> str:
    note = load(path)
    return f"Title: {note['title']}\nTags: {', '.join(note['tags']) or '(none)'}\n\n{note['body']}"


@server.tool(
    "Read a range of lines from a note's body. Lines count from 1, and both ends are included.",
    READS,
    path=PATH,
    start_line=integer("First line", minimum=1),
    end_line=integer("Last line; a number past the end reads to the end", minimum=1),
)
def read_lines(path: str, start_line: int, end_line: int) -> str:
    lines = lines_of(load(path)["body"])
    if end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if start_line > len(lines):
        raise Refusal(f"{path} has only {len(lines)} line(s).")
    return "\n".join(lines[start_line - 1 : end_line - 1 if server.fault("end_line_dropped") else end_line])


@server.tool("Add text to the end of a note, on a new line.", ADDS, path=PATH, content=string("Text", minLength=1))
def append_to_note(path: str, content: str) -> str:
    note = load(path)
    gap = "\n" if note["body"] and not note["body"].endswith("\n") else ""
    save(path, note["title"], [] if server.fault("append_drops_tags") else note["tags"], note["body"] + gap + content)
    return f"Appended to {path}."


@server.tool(
    "Replace the first occurrence of some exact text in a note's body, or every occurrence with replace_all.",
    CHANGES,
    path=PATH,
    old_text=string("Text to find", minLength=1),
    new_text=string("Text to put in its place"),
    replace_all=boolean("Replace every occurrence", default=False),
)
def edit_note(path: str, old_text: str, new_text: str, replace_all: bool) -> str:
    note = load(path)
    if old_text not in note["body"]:
        raise Refusal(f"That text is not in {path}.")
    count = -1 if replace_all or server.fault("edit_replaces_all") else 1
    save(path, note["title"], note["tags"], note["body"].replace(old_text, new_text, count))
    return f"Edited {path}."


@server.tool(
    "Replace what is under the first heading with this text, up to the next heading of the same or a higher level. "
    "The heading and the rest of the note stay. Any line that starts with 1 to 6 # and a space is a heading.",
    CHANGES,
    path=PATH,
    heading=string("The heading's text, without the # marks", minLength=1),
    content=string("New text of the section"),
)
def replace_section(path: str, heading: str, content: str) -> str:
    note = load(path)
    lines = lines_of(note["body"])
    marks = [(at, len(hit[1]), hit[2].strip()) for at, line in enumerate(lines) if (hit := HEADING.fullmatch(line))]
    if not (named := [(at, level) for at, level, text in marks if text == heading]):
        raise Refusal(f"{path} has no heading '{heading}'.")
    start, depth = named[0]
    end = next((at for at, level, _ in marks if at > start and level <= depth), len(lines))
    rest = [] if server.fault("section_eats_rest") else lines[end:]
    body = "\n".join(lines[: start + 1] + lines_of(content) + rest) + ("\n" if note["body"].endswith("\n") else "")
    save(path, note["title"], note["tags"], body)
    return f"Replaced the section '{heading}' in {path}."


@server.tool("Move or rename a note. Fails if the destination exists.", CHANGES, source=PATH, destination=PATH)
def move_note(source: str, destination: str) -> str:
    load(source)
    if (VAULT / destination).exists() and not server.fault("move_overwrites"):
        raise Refusal(f"A note already exists at {destination}.")
    (VAULT / destination).parent.mkdir(parents=True, exist_ok=True)
    (VAULT / source).replace(VAULT / destination)
    return f"Moved {source} to {destination}."


@server.tool("Delete a note for good.", CHANGES, path=PATH)
def delete_note(path: str) -> str:
    load(path)
    (VAULT / path).unlink()
    return f"Deleted {path}."


@server.tool(
    "List notes in order of path.",
    READS,
    folder=string("Only notes in this folder or below it, such as work", pattern=f"^{PART}(/{PART})*/?$"),
    tag=string("Only notes with exactly this tag", minLength=1),
)
def list_notes(folder: str = "", tag: str = "") -> str:
    prefix = folder.rstrip("/") + "/" if folder and not server.fault("folder_is_prefix") else folder
    notes = {path: load(path) for path in paths() if path.startswith(prefix)}
    rows = [f"- {path}: {note['title']}" for path, note in notes.items() if not tag or tag in note["tags"]]
    return "\n".join([f"{len(rows)} note(s):", *rows]) if rows else "No notes found."


@server.tool("Find body lines that contain some text, ignoring case.", READS, query=string("Plain text", minLength=1))
def search_notes(query: str) -> str:
    rows = [
        f"- {path}:{at}: {line}"
        for path in paths()
        for at, line in enumerate(lines_of(load(path)["body"]), 1)
        if query.casefold() in line.casefold()
    ]
    return "\n".join([f"{len(rows)} matching line(s):", *rows]) if rows else "No matches."


server.serve()
