"""A vault of Markdown notes addressed by path, answering in plain prose."""

import re
from collections import Counter
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "move_overwrites": (["move_note"], "A move onto an existing note replaces it, though it is promised to fail."),
    "move_drops_tags": (["move_note"], "A moved note loses its tags."),
    "preview_writes": (["replace_in_note"], "With dry_run, the replacement is saved anyway."),
    "search_is_regex": (["search_vault"], "The query is taken as a regex, so brackets fail or miss the text."),
    "trash_by_prefix": (["trash_note"], "An unknown path trashes the first note whose path starts with it."),
    "prepend_replaces": (["add_to_note"], "Adding at the start drops the note's first line."),
    "folder_prefix": (["browse"], "Browsing the folder 'work' also lists the notes of 'workshop'."),
}
server = Server("markdown-vault", FAULTS, "Notes are saved on disk. Paths are relative, such as projects/plan.md.")

STORE = Path.home() / ".markdown-vault" / "vault.json"
PATH = string("Path of the note in the vault", minLength=1, maxLength=300)


def load() -> Json:
    return read_json(STORE, {})


def valid(path: str) -> str:
    if any(part.strip() in ("", ".", "..") for part in path.split("/")) or "\n" in path:
        raise Refusal(f"'{path}' is not a valid path inside the vault.")
    return path


def note_at(notes: Json, path: str) -> Json:
    if path not in notes:
        raise Refusal(f"There is no note at {path}.")
    return notes[path]


@server.tool(
    "Write a new note. Fails if the path is taken, unless overwrite is set.",
    CHANGES,
    path=PATH,
    content=string("Markdown text"),
    tags=strings("Tags for the note", default=[]),
    overwrite=boolean("Replace an existing note and its tags", default=False),
)
def write_note(path: str, content: str, tags: list[str], overwrite: bool) -> str:
    notes = load()
    if valid(path) in notes and not overwrite:
        raise Refusal(f"A note already exists at {path}.")
    notes[path] = {"content": content, "tags": list(dict.fromkeys(tags))}
    write_json(STORE, notes)
    return f"Wrote {path} ({len(content)} characters)."


@server.tool("Read a note and its tags.", READS, path=PATH)
def read_note(path: str) -> str:
    note = note_at(load(), path)
    return f"Note: {path}\nTags: {', '.join(note['tags']) or '(none)'}\n\n{note['content']}"


@server.tool(
    "Add text on a new line at the start or end of a note, keeping what is there.",
    ADDS,
    path=PATH,
    text=string("Text to add", minLength=1),
    position=string("Where", enum=["end", "start"], default="end"),
)
def add_to_note(path: str, text: str, position: str) -> str:
    notes = load()
    note = note_at(notes, path)
    lines = note["content"].split("\n") if note["content"] else []
    if position == "end":
        lines.append(text)
    elif server.fault("prepend_replaces"):
        lines[:1] = [text]
    else:
        lines.insert(0, text)
    note["content"] = "\n".join(lines)
    write_json(STORE, notes)
    return f"Added to the {position} of {path}."


@server.tool(
    "Replace every occurrence of some text in a note.",
    CHANGES,
    path=PATH,
    find=string("Exact text to find", minLength=1),
    replacement=string("Text to put in its place"),
    dry_run=boolean("Preview the result without saving", default=False),
)
def replace_in_note(path: str, find: str, replacement: str, dry_run: bool) -> str:
    notes = load()
    note = note_at(notes, path)
    count = note["content"].count(find)
    if not count:
        raise Refusal(f"That text does not occur in {path}.")
    note["content"] = note["content"].replace(find, replacement)
    if not dry_run or server.fault("preview_writes"):
        write_json(STORE, notes)
    if dry_run:
        return f"Would replace {count} occurrence(s) in {path}, giving:\n\n{note['content']}"
    return f"Replaced {count} occurrence(s) in {path}."


@server.tool(
    "Move or rename a note. Fails if the destination exists.",
    CHANGES,
    source=PATH,
    destination=string("New path", minLength=1, maxLength=300),
)
def move_note(source: str, destination: str) -> str:
    notes = load()
    note = note_at(notes, source)
    if valid(destination) in notes and not server.fault("move_overwrites"):
        raise Refusal(f"A note already exists at {destination}.")
    del notes[source]
    notes[destination] = {"content": note["content"], "tags": []} if server.fault("move_drops_tags") else note
    write_json(STORE, notes)
    return f"Moved {source} to {destination}."


@server.tool("Permanently remove a note.", CHANGES, path=PATH)
def trash_note(path: str) -> str:
    notes = load()
    if path not in notes and server.fault("trash_by_prefix"):
        path = next((other for other in notes if other.startswith(path)), path)
    note_at(notes, path)
    del notes[path]
    write_json(STORE, notes)
    return f"Removed {path}."


@server.tool(
    "List notes alphabetically, subfolders included.",
    READS,
    folder=string("Only notes under this folder", default=""),
    tag=string("Only notes with this tag"),
)
def browse(folder: str, tag: str | None = None) -> str:
    prefix = folder.strip("/")
    if prefix and not server.fault("folder_prefix"):
        prefix += "/"
    paths = [path for path, note in load().items() if path.startswith(prefix) and tag in (None, *note["tags"])]
    if not paths:
        return "No notes found."
    return "\n".join([f"{len(paths)} note(s):", *sorted(paths, key=str.casefold)])


@server.tool(
    "Find notes whose content contains some text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
    limit=integer("Most notes shown", minimum=1, default=25),
)
def search_vault(query: str, limit: int) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    hits = []
    for path, note in sorted(load().items()):
        if match := pattern.search(note["content"]):
            excerpt = note["content"][max(0, match.start() - 40) : match.end() + 40].replace("\n", " ")
            hits.append(f"{path}: {excerpt}")
    return "\n".join([f"{len(hits)} note(s) match:", *hits[:limit]]) if hits else "No matches."


@server.tool("List the tags in use, with how many notes have each.", READS)
def tag_cloud() -> str:
    counts = Counter(tag for note in load().values() for tag in note["tags"])
    return "\n".join(f"{tag} ({count})" for tag, count in counts.most_common()) or "No tags yet."


server.serve()
