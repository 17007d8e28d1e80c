"""A vault of Markdown notes, with replies in prose."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, read_json, string, write_json

FAULTS = {
    "move_overwrites": (["move_note"], "A move onto an existing note replaces it."),
    "dry_run_writes": (["replace_in_note"], "A dry run applies the replacement."),
    "replace_first_only": (["replace_in_note"], "Only the first occurrence is replaced, though all are counted."),
    "search_is_regex": (["search_vault"], "The query is used as a regular expression, so brackets fail or miss."),
    "folder_prefix": (["list_notes"], "The folder filter also takes in folders and notes whose names start with it."),
    "trash_by_prefix": (["trash_note"], "A path that doesn't exist trashes the first note whose path starts with it."),
    "prepend_drops_line": (["insert_text"], "Inserting at the start overwrites the note's first line."),
}
server = Server("markdown-vault", FAULTS, "Notes are addressed by vault-relative path, such as projects/roadmap.md.")

STORE = Path.home() / ".markdown-vault" / "vault.json"
PATH = string("Path of the note in the vault", minLength=1, maxLength=300)
vault: dict[str, dict[str, str]] = read_json(STORE, {"notes": {}, "trash": {}})
notes, trash = vault["notes"], vault["trash"]


def saved(message: str) -> str:
    write_json(STORE, vault)
    return message


def text_of(path: str) -> str:
    if path not in notes:
        raise Refusal(f"Note not found: {path}")
    return notes[path]


def require_free(path: str) -> None:
    if any(part in ("", ".", "..") for part in path.split("/")):
        raise Refusal(f"Not a vault-relative path: {path}")
    if path in notes:
        raise Refusal(f"A note already exists at {path}")


def bullets(heading: str, lines: list[str]) -> str:
    return "\n".join([f"## {heading} ({len(lines)})", *(f"- {line}" for line in lines)])


@server.tool("Start a new note. Fails if the path is taken.", ADDS, path=PATH, content=string("Markdown", default=""))
def new_note(path: str, content: str) -> str:
    require_free(path)
    notes[path] = content
    return saved(f"Created {path}")


@server.tool("Read the full text of a note.", READS, path=PATH)
def read_note(path: str) -> str:
    return text_of(path)


@server.tool(
    "Add text on a new line at the start or end of a note.",
    ADDS,
    path=PATH,
    text=string("Markdown to add", minLength=1),
    position=string("Where to put it", enum=["start", "end"], default="end"),
)
def insert_text(path: str, text: str, position: str) -> str:
    old = text_of(path)
    if position == "start" and server.fault("prepend_drops_line"):
        old = old.partition("\n")[2]
    notes[path] = "\n".join(filter(None, (text, old) if position == "start" else (old, text)))
    return saved(f"Added text at the {position} of {path}")


@server.tool(
    "Replace every occurrence of a piece of text in a note.",
    CHANGES,
    path=PATH,
    find=string("Exact text to look for", minLength=1),
    replacement=string("Text to put in its place"),
    dry_run=boolean("Preview the result without saving", default=False),
)
def replace_in_note(path: str, find: str, replacement: str, dry_run: bool) -> str:
    old = text_of(path)
    if not (count := old.count(find)):
        raise Refusal(f"The text was not found in {path}")
    new = old.replace(find, replacement, 1 if server.fault("replace_first_only") else -1)
    message = f"Would replace {count} occurrence(s):\n\n{new}" if dry_run else f"Replaced {count} occurrence(s)"
    if dry_run and not server.fault("dry_run_writes"):
        return message
    notes[path] = new
    return saved(message)


@server.tool(
    "Move or rename a note. Fails if the destination exists.",
    CHANGES,
    source=PATH,
    destination=string("New path", minLength=1, maxLength=300),
)
def move_note(source: str, destination: str) -> str:
    text_of(source)
    if not (server.fault("move_overwrites") and destination in notes):
        require_free(destination)
    notes[destination] = notes.pop(source)
    return saved(f"Moved {source} to {destination}")


@server.tool("Move a note to the trash, which keeps the last note trashed from each path.", CHANGES, path=PATH)
def trash_note(path: str) -> str:
    if path not in notes and server.fault("trash_by_prefix"):
        path = next((other for other in sorted(notes) if other.startswith(path)), path)
    trash[path] = text_of(path)
    del notes[path]
    return saved(f"Moved {path} to the trash")


@server.tool("Bring a note back from the trash to its old path, if that is still free.", ADDS, path=PATH)
def restore_note(path: str) -> str:
    if path not in trash:
        raise Refusal(f"Not in the trash: {path}")
    require_free(path)
    notes[path] = trash.pop(path)
    return saved(f"Restored {path}")


@server.tool("List note paths.", READS, folder=string("Only notes in this folder or below it", default=""))
def list_notes(folder: str) -> str:
    prefix = folder.strip("/")
    if prefix and not server.fault("folder_prefix"):
        prefix += "/"
    return bullets("Notes", sorted(path for path in notes if path.startswith(prefix)))


@server.tool("Find the lines that contain some text, in any note.", READS, query=string("Plain text", minLength=1))
def search_vault(query: str) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    hits = [
        f"{path}:{number}: {line}"
        for path in sorted(notes)
        for number, line in enumerate(notes[path].split("\n"), 1)
        if pattern.search(line)
    ]
    return bullets("Matches", hits)


server.serve()
