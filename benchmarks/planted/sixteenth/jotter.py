"""Notes as Markdown files under the home folder: slugs as ids, Markdown and plain text replies, annotations."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "rule_cuts_body": (["read_note", "jot"], "A body is read only up to its first --- line."),
    "title_cut_at_colon": (["jot", "read_note", "browse_notes"], "A title comes back cut off at its first colon."),
    "range_drops_last": (["read_lines"], "The last line of the range is left out."),
    "append_glued": (["tack_on"], "Appended text is joined to the last line instead of starting a new one."),
    "swap_replaces_all": (["swap_text"], "Every occurrence is replaced when only the first was asked for."),
    "rename_overwrites": (["rename_note"], "Renaming to a slug that is taken replaces that note."),
    "search_is_regex": (["browse_notes"], "The search text is used as a regular expression."),
}
server = Server("jotter", FAULTS, "Notes are saved as Markdown files in ~/jotter.")
FOLDER = Path.home() / "jotter"
FOLDER.mkdir(parents=True, exist_ok=True)
SLUG = string("The note's slug, such as weekly-plan", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=100)


def path_of(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def load(slug: str) -> tuple[str, str]:
    if not path_of(slug).exists():
        raise Refusal(f"There is no note `{slug}`.")
    _, header, body = path_of(slug).read_bytes().decode().split("\n", 2)
    return header.removeprefix("title: "), body.removeprefix("---\n")


def save(slug: str, title: str, body: str) -> None:
    path_of(slug).write_bytes(f"---\ntitle: {title}\n---\n{body}".encode())


def heading(title: str) -> str:
    return title.split(":")[0] if server.fault("title_cut_at_colon") else title


@server.tool(
    "Write a new note. Its slug is made from the title, with a number added if that slug is taken.",
    ADDS,
    title=string("A title of one line", pattern="^[^\\r\\n]+$", maxLength=200),
    body=string("The note's Markdown", default=""),
)
def jot(title: str, body: str) -> str:
    slug = base = re.sub("[^a-z0-9]+", "-", title.lower())[:80].strip("-") or "note"
    count = 1
    while path_of(slug).exists():
        count += 1
        slug = f"{base}-{count}"
    save(slug, title, body)
    return f"Saved as `{slug}`."


@server.tool("Read a whole note: its title as a heading, then its body.", READS, slug=SLUG)
def read_note(slug: str) -> str:
    title, body = load(slug)
    if server.fault("rule_cuts_body"):
        body = body.split("\n---\n")[0]
    return f"# {heading(title)}\n\n{body}"


@server.tool(
    "Read a range of lines from a note's body.",
    READS,
    slug=SLUG,
    first=integer("The first line, counted from 1", minimum=1),
    last=integer("The last line, inclusive", minimum=1),
)
def read_lines(slug: str, first: int, last: int) -> str:
    if last < first:
        raise Refusal("last must not be less than first.")
    return "\n".join(load(slug)[1].split("\n")[first - 1 : last - 1 if server.fault("range_drops_last") else last])


@server.tool(
    "List notes in order of slug.", READS, containing=string("Plain text to find in the title or body", default="")
)
def browse_notes(containing: str) -> str:
    pattern = re.compile(containing if server.fault("search_is_regex") else re.escape(containing), re.IGNORECASE)
    notes = {slug: load(slug) for slug in sorted(path.stem for path in FOLDER.glob("*.md"))}
    lines = [f"- `{slug}`: {heading(note[0])}" for slug, note in notes.items() if any(map(pattern.search, note))]
    return "\n".join([f"## Notes ({len(lines)})", *lines])


@server.tool("Add text to the end of a note, on a new line.", ADDS, slug=SLUG, text=string("The text", minLength=1))
def tack_on(slug: str, text: str) -> str:
    title, body = load(slug)
    if body and not body.endswith("\n") and not server.fault("append_glued"):
        body += "\n"
    save(slug, title, body + text)
    return f"Added to `{slug}`."


@server.tool(
    "Replace the first occurrence of some text in a note's body. Fails if the text is not there.",
    CHANGES,
    slug=SLUG,
    old=string("The exact text to find", minLength=1),
    new=string("The text to put in its place"),
    everywhere=boolean("Replace every occurrence", default=False),
)
def swap_text(slug: str, old: str, new: str, everywhere: bool) -> str:
    title, body = load(slug)
    if old not in body:
        raise Refusal(f"That text is not in `{slug}`.")
    save(slug, title, body.replace(old, new, -1 if everywhere or server.fault("swap_replaces_all") else 1))
    return f"Edited `{slug}`."


@server.tool("Give a note another slug. Fails if that slug is taken.", CHANGES, slug=SLUG, new_slug=SLUG)
def rename_note(slug: str, new_slug: str) -> str:
    load(slug)
    if path_of(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"The slug `{new_slug}` is taken.")
    path_of(slug).replace(path_of(new_slug))
    return f"Renamed `{slug}` to `{new_slug}`."


@server.tool("Delete a note for good.", CHANGES, slug=SLUG)
def shred(slug: str) -> str:
    load(slug)
    path_of(slug).unlink()
    return f"Deleted `{slug}`."


server.serve()
