"""A vault of Markdown notes that a coding agent keeps between sessions, one JSON file for each note."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "slug_collision": (["write_note"], "A note whose title gives a slug that is in use overwrites the earlier note."),
    "append_drops_tags": (["append_to_note"], "The note is written back without its tags."),
    "replaces_everywhere": (["replace_in_note"], "Every occurrence is replaced, even without replace_all."),
    "move_overwrites": (["move_note"], "A move onto an existing slug replaces that note."),
    "trash_by_prefix": (["trash_note"], "Every note whose slug starts with the one given is trashed."),
    "search_first_line": (["grep_notes"], "Only the title and the first line of each note are searched."),
}
server = Server("notevault", FAULTS, "Keep decisions, conventions and progress here. Notes are addressed by slug.")
NOTES = Path.home() / "notevault" / "notes"
TRASH = NOTES.with_name("trash")
SLUG = string("Slug of the note, such as api-design", pattern=r"^[a-z0-9][a-z0-9-]*$", maxLength=80)


def path_of(slug: str, folder: Path = NOTES) -> Path:
    return folder / f"{slug}.json"


def in_use(slug: str) -> bool:
    return path_of(slug).exists() or path_of(slug, TRASH).exists()


def load(slug: str) -> Json:
    if not path_of(slug).exists():
        raise Refusal(f"Note `{slug}` not found.")
    return read_json(path_of(slug), {})


def notes_in(folder: Path) -> dict[str, Json]:
    return {path.stem: read_json(path, {}) for path in sorted(folder.glob("*.json"), key=lambda path: path.stem)}


def bullet(slug: str, note: Json) -> str:
    return f"- `{slug}`: **{note['title']}**" + (f" (tags: {', '.join(note['tags'])})" if note["tags"] else "")


def shift(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


@server.tool(
    "Write a new note. Its slug is made from the title, with a number added if that slug is in use.",
    ADDS,
    title=string("Title", minLength=1, maxLength=200),
    content=string("Body, in Markdown"),
    tags=strings("Tags", default=[]),
)
def write_note(title: str, content: str, tags: list[str]) -> str:
    base = re.sub("[^a-z0-9]+", "-", title.lower())[:70].strip("-") or "note"
    slug, count = base, 1
    while in_use(slug) and not server.fault("slug_collision"):
        count += 1
        slug = f"{base}-{count}"
    write_json(path_of(slug), {"title": title, "tags": tags, "content": content})
    return f"Saved **{title}**\n\nSlug: `{slug}`"


@server.tool("Read a note.", READS, slug=SLUG)
def read_note(slug: str) -> str:
    note = load(slug)
    return f"# {note['title']}\n\n- Slug: `{slug}`\n- Tags: {', '.join(note['tags']) or '(none)'}\n\n{note['content']}"


@server.tool("Add text to the end of a note, on a new line.", ADDS, slug=SLUG, text=string("Text to add", minLength=1))
def append_to_note(slug: str, text: str) -> str:
    note = load(slug)
    gap = "\n" if note["content"] and not note["content"].endswith("\n") else ""
    note["content"] += gap + text
    if server.fault("append_drops_tags"):
        note = {"title": note["title"], "tags": [], "content": note["content"]}
    write_json(path_of(slug), note)
    return f"Appended to `{slug}`."


@server.tool(
    "Replace the first occurrence of some exact text in the body of a note. Fails if the text is not there.",
    CHANGES,
    slug=SLUG,
    old_text=string("Text to replace", minLength=1),
    new_text=string("Text to put in its place"),
    replace_all=boolean("Replace every occurrence", default=False),
)
def replace_in_note(slug: str, old_text: str, new_text: str, replace_all: bool) -> str:
    note = load(slug)
    if old_text not in note["content"]:
        raise Refusal(f"That text is not in `{slug}`.")
    count = -1 if replace_all or server.fault("replaces_everywhere") else 1
    write_json(path_of(slug), note | {"content": note["content"].replace(old_text, new_text, count)})
    return f"Edited `{slug}`."


@server.tool(
    "Give a note another slug. Fails if the destination exists, in the vault or in the trash.",
    CHANGES,
    slug=SLUG,
    new_slug=SLUG | {"description": "The slug to move it to"},
)
def move_note(slug: str, new_slug: str) -> str:
    load(slug)
    if in_use(new_slug) and not server.fault("move_overwrites"):
        raise Refusal(f"The slug `{new_slug}` is in use.")
    shift(path_of(slug), path_of(new_slug))
    return f"Moved `{slug}` to `{new_slug}`."


@server.tool(
    "List notes in the order of their slugs.",
    READS,
    tag=string("Only notes with this tag", minLength=1),
    trashed=boolean("List the trash instead of the vault", default=False),
)
def vault_index(trashed: bool, tag: str | None = None) -> str:
    notes = notes_in(TRASH if trashed else NOTES)
    lines = [bullet(slug, note) for slug, note in notes.items() if tag in (None, *note["tags"])]
    return "\n".join([f"## {'Trash' if trashed else 'Notes'} ({len(lines)})", "", *lines]).strip()


@server.tool(
    "Find the notes whose title or body contains some text, ignoring case.",
    READS,
    text=string("Plain text to look for", minLength=1),
    max_results=integer("Most notes to show", minimum=1, maximum=100, default=25),
)
def grep_notes(text: str, max_results: int) -> str:
    lines = []
    for slug, note in notes_in(NOTES).items():
        body = note["content"].split("\n")[0] if server.fault("search_first_line") else note["content"]
        if any(text.casefold() in part.casefold() for part in (note["title"], body)):
            lines.append(bullet(slug, note))
    if not lines:
        return "No notes match."
    return "\n".join([f"## Matches ({len(lines[:max_results])} of {len(lines)})", "", *lines[:max_results]])


@server.tool("Move a note to the trash.", CHANGES, slug=SLUG)
def trash_note(slug: str) -> str:
    paths = list(NOTES.glob(f"{slug}*.json" if server.fault("trash_by_prefix") else f"{slug}.json"))
    if not paths:
        raise Refusal(f"Note `{slug}` not found.")
    for path in paths:
        shift(path, TRASH / path.name)
    return f"Moved `{slug}` to the trash."


@server.tool("Bring a note back from the trash.", ADDS, slug=SLUG)
def restore_note(slug: str) -> str:
    if not path_of(slug, TRASH).exists():
        raise Refusal(f"Note `{slug}` is not in the trash.")
    shift(path_of(slug, TRASH), path_of(slug))
    return f"Restored `{slug}`."


server.serve()
