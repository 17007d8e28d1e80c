"""A folder of Markdown notes: slugs for names, prose replies and no annotations."""

import json
import re
from pathlib import Path

from stdio import Refusal, Server, integer, string

FAULTS = {
    "create_overwrites": (["create_note"], "A note whose title gives a slug already in use replaces the older note."),
    "end_line_dropped": (["read_note"], "A range stops one line before end_line."),
    "append_joins_line": (["append_to_note"], "Appended text runs on from the last line instead of starting anew."),
    "backslashes_expanded": (["replace_in_note"], "Backslash sequences in new_text are expanded as in a template."),
    "section_eats_rest": (["rewrite_section"], "Everything after the section is lost, later sections included."),
    "rename_overwrites": (["rename_note"], "Renaming onto an existing note replaces it instead of failing."),
    "query_is_pattern": (["search_notes"], "The query is read as a regular expression, so brackets miss or fail."),
}
server = Server("notewren", FAULTS, "Notes are Markdown files in ~/Notewren. Refer to a note by its slug.")
FOLDER = Path.home() / "Notewren"
FOLDER.mkdir(parents=True, exist_ok=True)
SLUG = string("The note's slug, as list_notes shows it", minLength=1)
TITLE = string("The note's title", minLength=1, maxLength=120)


def slug_of(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-")[:60].rstrip("-") or "untitled"


def slugs() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def load(slug: str) -> tuple[str, str]:
    if slug not in slugs():
        raise Refusal(f"There is no note called {slug}.")
    _, title, _, body = (FOLDER / f"{slug}.md").read_bytes().decode().split("\n", 3)
    return json.loads(title.removeprefix("title: ")), body


def save(slug: str, title: str, body: str) -> None:
    (FOLDER / f"{slug}.md").write_bytes(f"---\ntitle: {json.dumps(title, ensure_ascii=False)}\n---\n{body}".encode())


def lines_of(body: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", body)


def ended(text: str) -> str:
    return text + "\n" if text and not text.endswith("\n") else text


def headings(lines: list[str]) -> list[tuple[int, int, str]]:
    """The index, level and text of each heading outside fenced code."""
    found, fence = [], ""
    for index, line in enumerate(lines):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif match := re.match(r"`{3,}(?=[^`]*$)|~{3,}", line):
            fence = match[0]
        elif match := re.match(r"(#{1,6}) +(.*)", line):
            found.append((index, len(match[1]), match[2].strip()))
    return found


@server.tool(
    "Create a note. Its slug is made from the title, with a number added if that slug is taken.",
    title=TITLE,
    body=string("Markdown text", default=""),
)
def create_note(title: str, body: str) -> str:
    slug, count, taken = slug_of(title), 1, slugs()
    while slug in taken and not server.fault("create_overwrites"):
        count += 1
        slug = f"{slug_of(title)}-{count}"
    save(slug, title, body)
    return f'Created "{title}" (slug: {slug}).'


@server.tool(
    "Read a note, or just a range of its lines.",
    slug=SLUG,
    start_line=integer("The first line to show, counting from 1", minimum=1),
    end_line=integer("The last line to show, inclusive", minimum=1),
)
def read_note(slug: str, start_line: int = 1, end_line: int = 0) -> str:
    title, body = load(slug)
    lines = lines_of(body)
    if end_line and end_line < start_line:
        raise Refusal("end_line comes before start_line.")
    if start_line > max(len(lines), 1):
        raise Refusal(f"{slug} has only {len(lines)} line(s).")
    stop = end_line - server.fault("end_line_dropped") if end_line else len(lines)
    return f"Title: {title}\n\n{''.join(lines[start_line - 1 : stop])}"


@server.tool("List every note, in order of slug.")
def list_notes() -> str:
    rows = [f"- {slug}: {load(slug)[0]}" for slug in slugs()]
    return "\n".join([f"{len(rows)} note(s):", *rows]) if rows else "No notes yet."


@server.tool("Add text to the end of a note, starting on a new line.", slug=SLUG, text=string("Markdown", minLength=1))
def append_to_note(slug: str, text: str) -> str:
    title, body = load(slug)
    save(slug, title, (body if server.fault("append_joins_line") else ended(body)) + text)
    return f"Added to {slug}."


@server.tool(
    "Replace one passage of a note's body. Fails unless old_text occurs exactly once.",
    slug=SLUG,
    old_text=string("The exact text to replace", minLength=1),
    new_text=string("What to put in its place; may be empty"),
)
def replace_in_note(slug: str, old_text: str, new_text: str) -> str:
    title, body = load(slug)
    if (count := len(re.findall(f"(?={re.escape(old_text)})", body))) != 1:
        raise Refusal(f"old_text occurs {count} times in {slug}, so nothing was replaced.")
    if server.fault("backslashes_expanded"):
        save(slug, title, re.sub(re.escape(old_text), new_text, body))
    else:
        save(slug, title, body.replace(old_text, new_text))
    return f"Replaced one passage in {slug}."


@server.tool(
    "Replace what is under a heading, up to the next heading of the same or a higher level. The rest is left alone.",
    slug=SLUG,
    heading=string("The heading's text, without the # marks; the first match is used", minLength=1),
    text=string("The section's new content"),
)
def rewrite_section(slug: str, heading: str, text: str) -> str:
    title, body = load(slug)
    lines = lines_of(body)
    outline = headings(lines)
    if not (matches := [(index, level) for index, level, name in outline if name == heading]):
        raise Refusal(f'{slug} has no heading "{heading}".')
    start, depth = matches[0]
    stop = next((index for index, level, _ in outline if index > start and level <= depth), len(lines))
    rest = "" if server.fault("section_eats_rest") else "".join(lines[stop:])
    save(slug, title, ended("".join(lines[: start + 1])) + (ended(text) if rest else text) + rest)
    return f'Rewrote "{heading}" in {slug}.'


@server.tool(
    "Give a note a new title, and the slug that goes with it. Fails if another note has that slug.",
    slug=SLUG,
    new_title=TITLE,
)
def rename_note(slug: str, new_title: str) -> str:
    body, target = load(slug)[1], slug_of(new_title)
    if target != slug and target in slugs() and not server.fault("rename_overwrites"):
        raise Refusal(f"Another note is already called {target}.")
    save(target, new_title, body)
    if target != slug:
        (FOLDER / f"{slug}.md").unlink()
    return f'Renamed to "{new_title}" (slug: {target}).'


@server.tool("Find the notes whose title or body contains some text, in any case.", query=string("Text", minLength=1))
def search_notes(query: str) -> str:
    pattern = re.compile(query if server.fault("query_is_pattern") else re.escape(query), re.IGNORECASE)
    notes = {slug: load(slug) for slug in slugs()}
    rows = [f"- {slug}: {note[0]}" for slug, note in notes.items() if any(map(pattern.search, note))]
    return "\n".join([f"Found {len(rows)} note(s):", *rows]) if rows else "Nothing matched."


@server.tool("Delete a note for good.", slug=SLUG)
def delete_note(slug: str) -> str:
    load(slug)
    (FOLDER / f"{slug}.md").unlink()
    return f"Deleted {slug}."


server.serve()
