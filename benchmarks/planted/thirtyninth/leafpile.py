"""A folder of Markdown notes: a file per note, slugs for names, prose replies and no annotations."""

import re
from pathlib import Path

from stdio import Refusal, Server, boolean, integer, string

FAULTS = {
    "rename_overwrites": (["rename_note"], "Renaming onto a slug that is taken replaces that note instead of failing."),
    "range_one_short": (["read_note"], "The line numbered to_line is left out."),
    "section_eats_rest": (["replace_section"], "Replacing a section also removes all the sections after it."),
    "replaces_every_match": (["replace_text"], "Every occurrence is replaced, though replace_all is false."),
    "query_is_regex": (["search_notes"], "The query is read as a regular expression, so brackets miss or fail."),
    "append_glued": (["append_to_note"], "Appended text is joined to the last line instead of starting a new one."),
    "delete_guesses": (["delete_note"], "Given an unknown slug, it deletes the first note whose slug starts with it."),
}
server = Server("leafpile", FAULTS, "Notes are plain Markdown files in ~/Leafpile, each known by its slug.")
FOLDER = Path.home() / "Leafpile"
FOLDER.mkdir(parents=True, exist_ok=True)
SLUG = string("The note's name, such as weekly-review", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=100)


def file_of(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def slugs() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def load(slug: str) -> str:
    if not file_of(slug).exists():
        raise Refusal(f"There is no note called '{slug}'.")
    return file_of(slug).read_bytes().decode()


def save(slug: str, text: str) -> None:
    draft = FOLDER / ".draft"
    draft.write_bytes(text.encode())
    draft.replace(file_of(slug))


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def headings(lines: list[str]) -> list[tuple[int, int, str]]:
    """The position, level and text of each heading outside fenced code."""
    found, fence = [], ""
    for position, line in enumerate(lines):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif opening := re.match(r"`{3,}(?!.*`)|~{3,}", line):
            fence = opening[0]
        elif match := re.match(r"(#{1,6})[ \t]+(.*)", line):
            found.append((position, len(match[1]), match[2].strip()))
    return found


@server.tool("Create a note. Fails if the slug is taken.", slug=SLUG, content=string("The note, in Markdown"))
def create_note(slug: str, content: str) -> str:
    if file_of(slug).exists():
        raise Refusal(f"A note called '{slug}' already exists.")
    save(slug, content)
    return f"Created note '{slug}'."


@server.tool(
    "Read a note, whole or from one line to another. Lines count from 1, and both ends are included.",
    slug=SLUG,
    from_line=integer("The first line to read", minimum=1, default=1),
    to_line=integer("The last line to read", minimum=1),
)
def read_note(slug: str, from_line: int, to_line: int | None = None) -> str:
    lines = lines_of(load(slug))
    if to_line and to_line < from_line:
        raise Refusal("to_line must not come before from_line.")
    if to_line and server.fault("range_one_short"):
        to_line -= 1
    return "".join(lines[from_line - 1 : to_line])


@server.tool(
    "Add text to the end of a note, starting on a new line.", slug=SLUG, text=string("What to add", minLength=1)
)
def append_to_note(slug: str, text: str) -> str:
    old = load(slug)
    save(slug, (old if server.fault("append_glued") else ended(old)) + text)
    return f"Appended to '{slug}'."


@server.tool(
    "Replace the first occurrence of some exact text in a note, or all of them with replace_all.",
    slug=SLUG,
    old_text=string("The text to find", minLength=1),
    new_text=string("What to put in its place"),
    replace_all=boolean("Replace every occurrence", default=False),
)
def replace_text(slug: str, old_text: str, new_text: str, replace_all: bool) -> str:
    text = load(slug)
    if old_text not in text:
        raise Refusal(f"That text does not occur in '{slug}'.")
    count = text.count(old_text) if replace_all else 1
    save(slug, text.replace(old_text, new_text, -1 if server.fault("replaces_every_match") else count))
    return f"Replaced {count} occurrence(s) in '{slug}'."


@server.tool("Show the headings of a note, with their line numbers.", slug=SLUG)
def outline_note(slug: str) -> str:
    found = headings(lines_of(load(slug)))
    return "\n".join(f"Line {at + 1}: {'#' * level} {text}" for at, level, text in found) or "The note has no headings."


@server.tool(
    "Replace what is under the first heading with this text, subsections included. The rest of the note stays.",
    slug=SLUG,
    heading=string("The heading, without its # marks", minLength=1),
    content=string("The section's new content"),
)
def replace_section(slug: str, heading: str, content: str) -> str:
    lines = lines_of(load(slug))
    found = headings(lines)
    if not (matches := [one for one in found if one[2] == heading.strip()]):
        raise Refusal(f"'{slug}' has no heading '{heading}'.")
    start, depth, _ = matches[0]
    end = next((at for at, level, _ in found if at > start and level <= depth), len(lines))
    rest = [] if server.fault("section_eats_rest") else lines[end:]
    save(slug, ended("".join(lines[: start + 1])) + ended(content) + "".join(rest))
    return f"Replaced the section '{heading}' in '{slug}'."


@server.tool("List the slugs of all notes, in alphabetical order.")
def list_notes() -> str:
    names = slugs()
    return "\n".join([f"{len(names)} note(s):", *(f"- {slug}" for slug in names)]) if names else "There are no notes."


@server.tool(
    "Find the lines, in all notes, that contain some literal text. Case is ignored.",
    query=string("Text to find within a line", minLength=1),
)
def search_notes(query: str) -> str:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    hits = [
        f"- {slug}, line {position}: {line}"
        for slug in slugs()
        for position, line in enumerate(load(slug).split("\n"), 1)
        if pattern.search(line)
    ]
    return "\n".join([f"{len(hits)} matching line(s):", *hits]) if hits else "Nothing matches."


@server.tool("Give a note another slug. Fails if another note has that slug.", slug=SLUG, new_slug=SLUG)
def rename_note(slug: str, new_slug: str) -> str:
    load(slug)
    if new_slug != slug and file_of(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"A note called '{new_slug}' already exists.")
    file_of(slug).replace(file_of(new_slug))
    return f"Renamed '{slug}' to '{new_slug}'."


@server.tool("Delete the note that has exactly this slug.", slug=SLUG)
def delete_note(slug: str) -> str:
    target = slug
    if server.fault("delete_guesses"):
        target = next((name for name in slugs() if name.startswith(slug)), slug)
    load(target)
    file_of(target).unlink()
    return f"Deleted note '{slug}'."


server.serve()
