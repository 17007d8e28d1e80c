"""A notebook: a Markdown file with front matter for each note, titles as keys, and replies in prose."""

import hashlib
import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "slug_collision": (["create_note"], "A new note replaces one whose title differs only in case or punctuation."),
    "append_drops_tags": (["append_to_note"], "Appending to a note removes its tags."),
    "section_eats_rest": (["replace_section"], "Replacing a section removes all the sections after it."),
    "range_one_short": (["read_note"], "The line that to_line names is left out."),
    "rename_overwrites": (["rename_note"], "Renaming to a title that is taken replaces that note instead of failing."),
    "search_is_regex": (["search_notes"], "The query is read as a regular expression, so text in brackets is missed."),
    "rule_cuts_body": (["create_note", "read_note"], "A body is cut off at its first line of three hyphens."),
}
server = Server("palimpsest", FAULTS, "A notebook of Markdown files in ~/palimpsest. Titles are matched exactly.")
FOLDER = Path.home() / "palimpsest"
TITLE = string("The note's title", minLength=1, maxLength=200)
FENCE = "\n---\n"


def file_of(title: str) -> Path:
    slug = re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")[:60] or "note"
    if server.fault("slug_collision"):
        return FOLDER / f"{slug}.md"
    return FOLDER / f"{slug}-{hashlib.sha256(title.encode()).hexdigest()[:12]}.md"


def parse(file: Path) -> Json:
    parts = file.read_bytes().decode().split(FENCE, -1 if server.fault("rule_cuts_body") else 1)
    pairs = (line.split(": ", 1) for line in parts[0].split("\n")[1:])
    return {key: json.loads(value) for key, value in pairs} | {"body": parts[1]}


def notes() -> list[Json]:
    return sorted(map(parse, FOLDER.glob("*.md")), key=lambda note: (note["title"].casefold(), note["title"]))


def exists(title: str) -> bool:
    return file_of(title).exists() and parse(file_of(title))["title"] == title


def load(title: str) -> Json:
    if not exists(title):
        raise Refusal(f'There is no note titled "{title}".')
    return parse(file_of(title))


def save(title: str, tags: list[str], body: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    file_of(title).write_bytes(f"---\ntitle: {json.dumps(title)}\ntags: {json.dumps(tags)}{FENCE}{body}".encode())


def label(note: Json) -> str:
    return note["title"] + (f" (tags: {', '.join(note['tags'])})" if note["tags"] else "")


def heading_levels(lines: list[str]) -> list[int]:
    """Each line's heading level, or 0 for ordinary text and fenced code."""
    levels, fenced = [], False
    for line in lines:
        fenced ^= line.startswith(("```", "~~~"))
        marks = re.match("(#{1,6}) ", line)
        levels.append(len(marks[1]) if marks and not fenced else 0)
    return levels


@server.tool(
    "Create a note. Fails if a note already has this title.",
    ADDS,
    title=TITLE,
    body=string("Markdown text"),
    tags=strings("Tags for the note", default=[]),
)
def create_note(title: str, body: str, tags: list[str]) -> str:
    if exists(title):
        raise Refusal(f'A note titled "{title}" already exists.')
    save(title, list(dict.fromkeys(tags)), body)
    return f'Created "{title}".'


@server.tool(
    "Read a note: its title and tags, then its body, or only a range of the body's lines.",
    READS,
    title=TITLE,
    from_line=integer("First line to show, counting from 1", minimum=1, default=1),
    to_line=integer("Last line to show, inclusive", minimum=1),
)
def read_note(title: str, from_line: int, to_line: int | None = None) -> str:
    note = load(title)
    if to_line is not None and to_line < from_line:
        raise Refusal("to_line must not be before from_line.")
    if to_line and server.fault("range_one_short"):
        to_line -= 1
    return f"{label(note)}\n\n" + "\n".join(note["body"].split("\n")[from_line - 1 : to_line])


@server.tool("Add text to the end of a note, on a new line.", ADDS, title=TITLE, text=string("Text", minLength=1))
def append_to_note(title: str, text: str) -> str:
    note = load(title)
    gap = "\n" if note["body"] and not note["body"].endswith("\n") else ""
    save(title, [] if server.fault("append_drops_tags") else note["tags"], note["body"] + gap + text)
    return f'Appended to "{title}".'


@server.tool(
    "Replace the text under the first heading of this name, up to the next heading of the same or a higher level.",
    CHANGES,
    title=TITLE,
    heading=string("The heading's text, without the # marks", minLength=1),
    text=string("The section's new text"),
)
def replace_section(title: str, heading: str, text: str) -> str:
    note = load(title)
    lines = note["body"].split("\n")
    levels = heading_levels(lines)
    start = next((at for at, level in enumerate(levels) if level and lines[at][level:].strip() == heading), None)
    if start is None:
        raise Refusal(f'"{title}" has no heading "{heading}".')
    end = next((at for at in range(start + 1, len(lines)) if 0 < levels[at] <= levels[start]), len(lines))
    rest = [] if server.fault("section_eats_rest") else lines[end:]
    save(title, note["tags"], "\n".join([*lines[: start + 1], text, *rest]))
    return f'Replaced the section "{heading}" of "{title}".'


@server.tool("Give a note a new title. Fails if the new title is taken.", CHANGES, title=TITLE, new_title=TITLE)
def rename_note(title: str, new_title: str) -> str:
    note = load(title)
    if exists(new_title) and not server.fault("rename_overwrites"):
        raise Refusal(f'A note titled "{new_title}" already exists.')
    save(new_title, note["tags"], note["body"])
    if file_of(title) != file_of(new_title):
        file_of(title).unlink()
    return f'Renamed "{title}" to "{new_title}".'


@server.tool("List notes in order of title.", READS, tag=string("Only notes with this tag", minLength=1))
def list_notes(tag: str = "") -> str:
    return "\n".join(f"- {label(note)}" for note in notes() if not tag or tag in note["tags"]) or "No notes."


@server.tool(
    "Find the notes whose title or body contains the query, ignoring case.",
    READS,
    query=string("Plain text to look for", minLength=1),
)
def search_notes(query: str) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    found = [note for note in notes() if pattern.search(note["title"]) or pattern.search(note["body"])]
    return "\n".join(f"- {label(note)}" for note in found) or "No notes match."


@server.tool("Delete a note for good.", CHANGES, title=TITLE)
def delete_note(title: str) -> str:
    load(title)
    file_of(title).unlink()
    return f'Deleted "{title}".'


server.serve()
