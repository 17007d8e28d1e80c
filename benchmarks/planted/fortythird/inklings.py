"""Notes as Markdown files with front matter, named by a slug of the title, with replies in prose."""

import json
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, integer, string, strings

FAULTS = {
    "same_slug_overwrites": (["create_note"], "A note whose title gives a slug that is taken replaces the older note."),
    "body_cut_at_rule": (["read_note", "create_note"], "A body is read only as far as its first line of ---."),
    "range_drops_last": (["read_note"], "A range of lines stops one line before end_line."),
    "append_drops_tags": (["append_to_note"], "Appending writes the note back without its tags."),
    "replaces_every_match": (["replace_in_note"], "Every occurrence is replaced, where only the first should be."),
    "search_minds_case": (["search_notes"], "Only the query is folded to lower case, so capitals in a note miss."),
    "rename_leaves_old": (["rename_note"], "The old file stays after a rename, so the note is there twice."),
}
server = Server("inklings", FAULTS, "Your notes, saved as Markdown files in the Inklings folder.")
FOLDER = Path.home() / "Inklings"
SLUG = string("The note's slug, as given by create_note or list_notes", pattern="^[a-z0-9][a-z0-9-]{0,79}$")
TITLE = string("The note's title", minLength=1, maxLength=200)


@dataclass
class Note:
    slug: str
    title: str
    tags: list[str]
    body: str

    def heading(self) -> str:
        return f"{self.title} (slug: {self.slug})" + (f" [tags: {', '.join(self.tags)}]" if self.tags else "")

    def save(self) -> None:
        FOLDER.mkdir(parents=True, exist_ok=True)
        head = f"---\ntitle: {json.dumps(self.title)}\ntags: {json.dumps(self.tags)}\n---\n"
        file_of(self.slug).write_bytes((head + self.body).encode())


def file_of(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def load(slug: str) -> Note:
    if not file_of(slug).is_file():
        raise Refusal(f"There is no note with the slug {slug}.")
    text = file_of(slug).read_bytes().decode()
    head, body = text.split("\n---\n", -1 if server.fault("body_cut_at_rule") else 1)[:2]
    title, tags = (json.loads(line.partition(": ")[2]) for line in head.split("\n")[1:])
    return Note(slug, title, tags, body)


def every_note() -> list[Note]:
    return [load(slug) for slug in sorted(file.stem for file in FOLDER.glob("*.md"))]


def slug_of(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))[:60] or "note"


def free_slug(title: str, own: str = "") -> str:
    candidates = (slug_of(title) + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(slug for slug in candidates if slug == own or not file_of(slug).exists())


def report(notes: list[Note]) -> str:
    return "\n".join([f"Found {len(notes)} note(s).", *(f"- {note.heading()}" for note in notes)])


@server.tool(
    "Create a new note. If its title's slug is taken, a number is added to the slug.",
    ADDS,
    title=TITLE,
    content=string("The body, in Markdown"),
    tags=strings("Tags to file it under", default=[]),
)
def create_note(title: str, content: str, tags: list[str]) -> str:
    note = Note(slug_of(title) if server.fault("same_slug_overwrites") else free_slug(title), title, tags, content)
    note.save()
    return f"Created {note.heading()}"


@server.tool(
    "Read a note: a heading, a blank line, and then its body or a range of the body's lines.",
    READS,
    slug=SLUG,
    start_line=integer("The first line to show, counted from 1", minimum=1, default=1),
    end_line=integer("The last line to show, inclusive. Leave out to read to the end", minimum=1),
)
def read_note(slug: str, start_line: int, end_line: int | None = None) -> str:
    note = load(slug)
    lines = note.body.split("\n")
    if start_line > len(lines):
        raise Refusal(f"The note has only {len(lines)} line(s).")
    if end_line and end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if end_line and server.fault("range_drops_last"):
        end_line -= 1
    return f"{note.heading()}\n\n" + "\n".join(lines[start_line - 1 : end_line])


@server.tool("Add text to the end of a note, on a new line.", ADDS, slug=SLUG, content=string("Text", minLength=1))
def append_to_note(slug: str, content: str) -> str:
    note = load(slug)
    note.body += ("\n" if note.body and not note.body.endswith("\n") else "") + content
    if server.fault("append_drops_tags"):
        note.tags = []
    note.save()
    return f"Appended to {slug}."


@server.tool(
    "Replace the first occurrence of some text in a note's body.",
    CHANGES,
    slug=SLUG,
    old_text=string("The exact text to find", minLength=1),
    new_text=string("What to put in its place"),
)
def replace_in_note(slug: str, old_text: str, new_text: str) -> str:
    note = load(slug)
    if old_text not in note.body:
        raise Refusal(f"That text is not in {slug}.")
    note.body = note.body.replace(old_text, new_text, -1 if server.fault("replaces_every_match") else 1)
    note.save()
    return f"Replaced the text in {slug}."


@server.tool("Give a note a new title. It moves to a slug that fits the title.", CHANGES, slug=SLUG, new_title=TITLE)
def rename_note(slug: str, new_title: str) -> str:
    note = load(slug)
    note.slug, note.title = free_slug(new_title, slug), new_title
    note.save()
    if note.slug != slug and not server.fault("rename_leaves_old"):
        file_of(slug).unlink()
    return f"Renamed to {note.heading()}"


@server.tool("Delete a note for good.", CHANGES, slug=SLUG)
def delete_note(slug: str) -> str:
    file_of(load(slug).slug).unlink()
    return f"Deleted {slug}."


@server.tool("List notes, sorted by slug.", READS, tag=string("Only notes with exactly this tag", minLength=1))
def list_notes(tag: str = "") -> str:
    return report([note for note in every_note() if not tag or tag in note.tags])


@server.tool("Find notes by text in the title or body, ignoring case.", READS, query=string("Text", minLength=1))
def search_notes(query: str) -> str:
    fold = str if server.fault("search_minds_case") else str.casefold
    return report([note for note in every_note() if any(query.casefold() in fold(s) for s in (note.title, note.body))])


server.serve()
