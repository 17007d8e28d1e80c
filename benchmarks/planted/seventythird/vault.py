"""Reads and edits a vault of Markdown notes under the home folder."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "new_note_overwrites": (["new_note"], "A name without .md passes the existence check, and the note is replaced."),
    "append_overwrites_start": (["append_to_note"], "The text is written over the start of the note."),
    "move_clobbers": (["move_note"], "A move onto an existing note replaces it."),
    "replace_all_always": (["replace_in_note"], "Every occurrence is replaced, even when all is false."),
    "search_regex": (["search_vault"], "The query is used as a pattern, so brackets and + fail or miss."),
    "folder_prefix": (["browse_vault"], "The folder filter also takes in folders whose names start the same."),
    "restore_keeps_trash": (["restore_note"], "A restored note is still in the trash."),
}
server = Server("markdown-vault", FAULTS, "Paths are relative to the vault. The .md extension may be left out.")
ROOT = Path.home() / "Vault"
TRASH = ROOT / ".trash"
PATH = string("Path of the note, e.g. projects/roadmap.md", minLength=1, maxLength=200)


def located(path: str, base: Path = ROOT) -> Path:
    parts = (path if path.endswith(".md") else f"{path}.md").split("/")
    if any(not part or part.startswith(".") or len(part.encode()) > 240 or not part.isprintable() for part in parts):
        raise Refusal(f"Not a valid path inside the vault: {path}")
    if any(part.endswith(".md") for part in parts[:-1]):
        raise Refusal("A folder's name cannot end in .md.")
    return base.joinpath(*parts)


def existing(path: str, base: Path = ROOT) -> Path:
    file = located(path, base)
    if not file.is_file():
        raise Refusal(f"Note not found: {path}")
    return file


def names(base: Path = ROOT) -> list[str]:
    found = (file.relative_to(base).as_posix() for file in base.rglob("*.md"))
    return sorted(name for name in found if not name.startswith("."))


def save(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def text_of(file: Path) -> str:
    return file.read_bytes().decode()


def relocate(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


@server.tool("Create a note. Fails if it already exists.", ADDS, path=PATH, content=string("Markdown text"))
def new_note(path: str, content: str) -> str:
    file = located(path)
    if (ROOT / path if server.fault("new_note_overwrites") else file).is_file():
        raise Refusal(f"A note already exists at {path}.")
    save(file, content)
    return f"Created {file.relative_to(ROOT)}."


@server.tool("Return the text of a note.", READS, path=PATH)
def read_note(path: str) -> str:
    return text_of(existing(path))


@server.tool("Add text to the end of a note, on a new line.", ADDS, path=PATH, content=string("Text", minLength=1))
def append_to_note(path: str, content: str) -> str:
    file = existing(path)
    old = text_of(file)
    addition = ("\n" if old and not old.endswith("\n") else "") + content
    if server.fault("append_overwrites_start"):
        save(file, addition + old[len(addition) :])
    else:
        save(file, old + addition)
    return f"Appended to {file.relative_to(ROOT)}."


@server.tool(
    "Replace the first occurrence of some text in a note. Fails if the text is not there.",
    CHANGES,
    path=PATH,
    find=string("Exact text to look for", minLength=1),
    replacement=string("Text to put in its place"),
    all=boolean("Replace every occurrence instead", default=False),
)
def replace_in_note(path: str, find: str, replacement: str, all: bool) -> str:
    file = existing(path)
    old = text_of(file)
    if find not in old:
        raise Refusal(f"That text does not occur in {path}.")
    count = old.count(find) if all else 1
    save(file, old.replace(find, replacement, -1 if server.fault("replace_all_always") else count))
    return f"Made {count} replacement(s) in {file.relative_to(ROOT)}."


@server.tool("Move or rename a note. Fails if the destination exists.", CHANGES, source=PATH, destination=PATH)
def move_note(source: str, destination: str) -> str:
    old, new = existing(source), located(destination)
    if new.exists() and not server.fault("move_clobbers"):
        raise Refusal(f"A note already exists at {destination}.")
    relocate(old, new)
    return f"Moved {old.relative_to(ROOT)} to {new.relative_to(ROOT)}."


@server.tool(
    "List the notes in the vault, or in one folder and its subfolders.",
    READS,
    folder=string("Folder to list; the whole vault if empty", default=""),
    trashed=boolean("List the trash instead", default=False),
)
def browse_vault(folder: str, trashed: bool) -> str:
    prefix = folder.strip("/")
    if prefix and not server.fault("folder_prefix"):
        prefix += "/"
    found = [name for name in names(TRASH if trashed else ROOT) if name.startswith(prefix)]
    return "\n".join([f"{len(found)} note(s):", *found]) if found else "No notes here."


@server.tool(
    "Find notes that contain some plain text, ignoring case. Shows the first matching line of each.",
    READS,
    query=string("Text to find", minLength=1),
    limit=integer("Most notes to show", minimum=1, maximum=200, default=50),
)
def search_vault(query: str, limit: int) -> str:
    pattern = re.compile(query if server.fault("search_regex") else re.escape(query), re.IGNORECASE)
    hits = []
    for name in names():
        text = text_of(ROOT / name)
        if match := pattern.search(text):
            index = text.count("\n", 0, match.start())
            line = text.split("\n")[index]
            hits.append(f"{name}:{index + 1}: {line}")
    return "\n".join([f"Found in {len(hits)} note(s):", *hits[:limit]]) if hits else "Nothing found."


@server.tool("Move a note to the trash, replacing any trashed note with the same path.", CHANGES, path=PATH)
def trash_note(path: str) -> str:
    file = existing(path)
    relocate(file, located(path, TRASH))
    return f"Moved {file.relative_to(ROOT)} to the trash."


@server.tool("Move a note out of the trash, back to where it was. Fails if that path is taken.", ADDS, path=PATH)
def restore_note(path: str) -> str:
    old, new = existing(path, TRASH), located(path)
    if new.exists():
        raise Refusal(f"A note already exists at {path}.")
    save(new, text_of(old))
    if not server.fault("restore_keeps_trash"):
        old.unlink()
    return f"Restored {new.relative_to(ROOT)}."


server.serve()
