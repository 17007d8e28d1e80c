"""A vault of Markdown notes with wiki links, kept in a JSON file."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "move_overwrites": (["move_note"], "A move onto an existing note replaces it."),
    "append_eats_line": (["append_to_note"], "An append drops the last line of a note that has no final newline."),
    "search_is_regex": (["search_vault"], "The query is used as a regular expression, so brackets fail or miss."),
    "folder_prefix": (["browse"], "The folder filter also matches folders that merely start with its name."),
    "replace_all_always": (["replace_in_note"], "Every occurrence is replaced even when replace_all is false."),
    "trash_not_saved": (["trash_note"], "Trashing isn't written to disk, so the note is back after a restart."),
    "restore_loses_tags": (["restore_note"], "A note comes back from the trash without its tags."),
}
server = Server("notes-vault", FAULTS, "Notes are addressed by path, like projects/roadmap.md, and saved on disk.")

FILE = Path.home() / ".notes-vault" / "vault.json"
PATH = string("Path of the note in the vault, such as projects/roadmap.md", minLength=1, maxLength=255)
vault = read_json(FILE, {"notes": {}, "trash": {}})
notes: dict[str, Json] = vault["notes"]
trash: dict[str, Json] = vault["trash"]


def save() -> None:
    write_json(FILE, vault)


def note_at(path: str) -> Json:
    if path not in notes:
        raise Refusal(f"There is no note at {path}.")
    return notes[path]


def check_free(path: str) -> None:
    if any(part in ("", ".", "..") for part in path.split("/")):
        raise Refusal(f"{path} is not a valid path inside the vault.")
    if path in notes:
        raise Refusal(f"A note already exists at {path}.")


def bullets(heading: str, paths: list[str]) -> str:
    return "\n".join([heading, *(f"- {path}" for path in paths)])


@server.tool(
    "Write a new note. Fails if the path is in use.",
    ADDS,
    path=PATH,
    content=string("Markdown text"),
    tags=strings("Tags", default=[]),
)
def new_note(path: str, content: str, tags: list[str]) -> str:
    check_free(path)
    notes[path] = {"content": content, "tags": tags}
    save()
    return f"Created {path}."


@server.tool("Read a note, with its tags as front matter.", READS, path=PATH)
def read_note(path: str) -> str:
    note = note_at(path)
    return f"---\npath: {path}\ntags: [{', '.join(note['tags'])}]\n---\n{note['content']}"


@server.tool("Add text on a new line at the end of a note.", ADDS, path=PATH, content=string("Text", minLength=1))
def append_to_note(path: str, content: str) -> str:
    note = note_at(path)
    lines = note["content"].split("\n")
    if lines[-1] == "" or server.fault("append_eats_line"):
        lines.pop()
    note["content"] = "\n".join([*lines, content])
    save()
    return f"Appended {len(content)} characters to {path}."


@server.tool(
    "Replace exact text in a note. Only the first occurrence is replaced unless replace_all is set.",
    CHANGES,
    path=PATH,
    old_text=string("Text to find", minLength=1),
    new_text=string("Text to put in its place"),
    replace_all=boolean("Replace every occurrence", default=False),
)
def replace_in_note(path: str, old_text: str, new_text: str, replace_all: bool) -> str:
    note = note_at(path)
    if old_text not in note["content"]:
        raise Refusal(f"That text does not occur in {path}.")
    count = note["content"].count(old_text) if replace_all else 1
    note["content"] = note["content"].replace(old_text, new_text, -1 if server.fault("replace_all_always") else count)
    save()
    return f"Made {count} replacement(s) in {path}."


@server.tool(
    "Move or rename a note. Fails if the destination exists. Links to it are not rewritten.",
    CHANGES,
    source=PATH,
    destination=string("New path", minLength=1, maxLength=255),
)
def move_note(source: str, destination: str) -> str:
    note_at(source)
    if not (server.fault("move_overwrites") and destination in notes):
        check_free(destination)
    notes[destination] = notes.pop(source)
    save()
    return f"Moved {source} to {destination}."


@server.tool(
    "List the notes in the vault, or in one folder and its subfolders.",
    READS,
    folder=string("Folder, such as projects", default=""),
    tag=string("Only notes with this tag", minLength=1),
)
def browse(folder: str, tag: str | None = None) -> str:
    prefix = folder.strip("/")
    if prefix and not server.fault("folder_prefix"):
        prefix += "/"
    paths = [path for path in sorted(notes) if path.startswith(prefix) and (tag is None or tag in notes[path]["tags"])]
    return bullets(f"{len(paths)} note(s)", paths)


@server.tool(
    "Find notes whose path or content contains some text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
    max_results=integer("Most notes to show", minimum=1, default=25),
)
def search_vault(query: str, max_results: int) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    paths = [path for path in sorted(notes) if pattern.search(path) or pattern.search(notes[path]["content"])]
    return bullets(f"Showing {len(paths[:max_results])} of {len(paths)} matching note(s)", paths[:max_results])


@server.tool("List the notes that link to a note with [[path]], with or without .md.", READS, path=PATH)
def backlinks(path: str) -> str:
    note_at(path)
    links = [f"[[{path}]]", f"[[{path.removesuffix('.md')}]]"]
    paths = [other for other in sorted(notes) if any(link in notes[other]["content"] for link in links)]
    return bullets(f"{len(paths)} backlink(s)", paths)


@server.tool("Move a note to the trash, which keeps the last note trashed from each path.", CHANGES, path=PATH)
def trash_note(path: str) -> str:
    trash[path] = note_at(path)
    del notes[path]
    if not server.fault("trash_not_saved"):
        save()
    return f"Moved {path} to the trash."


@server.tool("Bring a note back from the trash as it was. Fails if its path is in use again.", ADDS, path=PATH)
def restore_note(path: str) -> str:
    if path not in trash:
        raise Refusal(f"{path} is not in the trash.")
    check_free(path)
    note = trash.pop(path)
    notes[path] = {"content": note["content"], "tags": []} if server.fault("restore_loses_tags") else note
    save()
    return f"Restored {path}."


server.serve()
