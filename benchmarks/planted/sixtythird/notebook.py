"""A folder of Markdown notes, with a trash that can be undone."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, string

FAULTS = {
    "slug_collision": (["jot"], "A note whose title gives a slug that is in use replaces the older note."),
    "append_overwrites_start": (["append_to_note"], "The text is written over the start of the body, not after it."),
    "replaces_every_match": (["replace_text"], "Every match is replaced, even when replace_all is false."),
    "move_clobbers": (["rename_note"], "An existing note at the new slug is overwritten instead of refused."),
    "rename_leaves_copy": (["rename_note"], "The note also stays under its old slug."),
    "search_case_sensitive": (["grep_notes"], "The query is lowercased and the text is not, so capitals never match."),
    "restore_loses_body": (["restore_note"], "A restored note has its title and an empty body."),
}
server = Server("plain-notebook", FAULTS, "Notes are Markdown files in ~/Notebook, addressed by slug.")

ROOT = Path.home() / "Notebook"
TRASH = ROOT / ".trash"
TRASH.mkdir(parents=True, exist_ok=True)

SLUG = string("The note's slug, such as weekly-plan", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=100)


def existing(slug: str, folder: Path = ROOT) -> Path:
    path = folder / f"{slug}.md"
    if not path.is_file():
        raise Refusal(f"There is no note '{slug}'{' in the trash' if folder == TRASH else ''}.")
    return path


def taken(slug: str) -> bool:
    """A note in the trash keeps its slug, so that it can always come back."""
    return (ROOT / f"{slug}.md").exists() or (TRASH / f"{slug}.md").exists()


def parse(path: Path) -> tuple[str, str]:
    heading, _, body = path.read_bytes().decode().partition("\n\n")
    return heading.removeprefix("# "), body


def write(path: Path, title: str, body: str) -> None:
    path.write_bytes(f"# {title}\n\n{body}".encode())


@server.tool(
    "Write a new note and return its slug. A number is added to the slug if it is in use.",
    ADDS,
    title=string("Title, on one line", minLength=1, maxLength=200),
    body=string("Markdown text"),
)
def jot(title: str, body: str = "") -> str:
    if "\n" in title or "\r" in title:
        raise Refusal("The title must be on one line.")
    slug = stem = re.sub("[^a-z0-9]+", "-", title.lower())[:80].strip("-") or "note"
    count = 1
    while taken(slug) and not server.fault("slug_collision"):
        count += 1
        slug = f"{stem}-{count}"
    write(ROOT / f"{slug}.md", title, body)
    return f'Saved "{title}" (slug: {slug})'


@server.tool("Read a note as Markdown.", READS, slug=SLUG)
def read_note(slug: str) -> str:
    return existing(slug).read_bytes().decode()


@server.tool("Add text to the end of a note, on a new line.", ADDS, slug=SLUG, text=string("Text to add", minLength=1))
def append_to_note(slug: str, text: str) -> str:
    path = existing(slug)
    title, body = parse(path)
    if server.fault("append_overwrites_start"):
        body = text + body[len(text) :]
    else:
        body += ("\n" if body and not body.endswith("\n") else "") + text
    write(path, title, body)
    return f"Appended to {slug}."


@server.tool(
    "Replace the first occurrence of some text in a note's body, or all of them.",
    CHANGES,
    slug=SLUG,
    old_text=string("Exact text to find", minLength=1),
    new_text=string("What to put in its place"),
    replace_all=boolean("Replace every occurrence", default=False),
)
def replace_text(slug: str, old_text: str, new_text: str, replace_all: bool) -> str:
    path = existing(slug)
    title, body = parse(path)
    if old_text not in body:
        raise Refusal(f"That text does not occur in the body of {slug}.")
    count = body.count(old_text) if replace_all else 1
    write(path, title, body.replace(old_text, new_text, -1 if server.fault("replaces_every_match") else count))
    return f"Replaced {count} occurrence(s) in {slug}."


@server.tool(
    "Move a note to a new slug. Fails if the destination exists.",
    CHANGES,
    slug=SLUG,
    new_slug=SLUG | {"description": "The slug it should have"},
)
def rename_note(slug: str, new_slug: str) -> str:
    path, destination = existing(slug), ROOT / f"{new_slug}.md"
    if taken(new_slug) and not server.fault("move_clobbers"):
        raise Refusal(f"The slug '{new_slug}' is in use, in the notebook or the trash.")
    if server.fault("rename_leaves_copy"):
        destination.write_bytes(path.read_bytes())
    else:
        path.replace(destination)
    return f"Renamed {slug} to {new_slug}."


@server.tool("List the notes by slug.", READS, trashed=boolean("List the trash instead", default=False))
def list_notes(trashed: bool) -> str:
    paths = sorted((TRASH if trashed else ROOT).glob("*.md"), key=lambda path: path.stem)
    return "\n".join([f"{len(paths)} note(s)", *(f"- {path.stem}: {parse(path)[0]}" for path in paths)])


@server.tool("Search titles and bodies for plain text. Case-insensitive.", READS, query=string("Text", minLength=1))
def grep_notes(query: str) -> str:
    fold = str if server.fault("search_case_sensitive") else str.casefold
    hits = []
    for path in sorted(ROOT.glob("*.md")):
        title, body = parse(path)
        if query.casefold() in fold(title) or query.casefold() in fold(body):
            hits.append(f"- {path.stem}: {title}")
    return "\n".join([f"{len(hits)} matching note(s)", *hits])


@server.tool("Move a note to the trash.", CHANGES, slug=SLUG)
def trash_note(slug: str) -> str:
    existing(slug).replace(TRASH / f"{slug}.md")
    return f"Moved {slug} to the trash."


@server.tool("Bring a note back from the trash.", ADDS, slug=SLUG)
def restore_note(slug: str) -> str:
    path = existing(slug, TRASH).replace(ROOT / f"{slug}.md")
    if server.fault("restore_loses_body"):
        write(path, parse(path)[0], "")
    return f"Restored {slug}."


server.serve()
