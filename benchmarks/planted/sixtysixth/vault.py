"""Reads and edits a vault of Markdown notes under the home folder."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "move_overwrites": (["move_note"], "A move replaces a note that is already at the destination."),
    "dry_run_writes": (["replace_in_note"], "A dry run saves the replacement."),
    "replace_all_always": (["replace_in_note"], "Every occurrence is replaced even when replace_all is false."),
    "search_as_regex": (["search_vault"], "The query is used as a regular expression, so brackets miss or fail."),
    "append_drops_frontmatter": (["append_to_note"], "An append removes the note's YAML front matter."),
    "create_checks_raw_path": (["create_note"], "A create whose path has no .md replaces the note that is there."),
    "folder_prefix": (["browse_vault"], "The folder filter also matches folders and notes that only start alike."),
}
server = Server("markdown-vault", FAULTS, "Paths are relative to the vault. The .md extension is optional.")

ROOT = Path.home() / "Vault"
ROOT.mkdir(parents=True, exist_ok=True)
PATH = string("Path of the note, such as Projects/roadmap.md", minLength=1, maxLength=200)


def locate(path: str) -> Path:
    if any(part in ("", ".", "..") for part in path.split("/")):
        raise Refusal(f"Not a valid path inside the vault: {path}")
    file = ROOT / (path if path.endswith(".md") else f"{path}.md")
    if any(part.endswith(".md") for part in path.split("/")[:-1]):
        raise Refusal("A folder's name can't end in .md")
    if any(len(part.encode()) > 240 for part in file.parts):
        raise Refusal("That name is too long")
    return file


def existing(path: str) -> Path:
    if not (file := locate(path)).is_file():
        raise Refusal(f"Note not found: {path}")
    return file


def shown(file: Path) -> str:
    return file.relative_to(ROOT).as_posix()


def text_of(file: Path) -> str:
    return file.read_bytes().decode()


def notes() -> list[Path]:
    return sorted(file for file in ROOT.rglob("*.md") if file.is_file())


@server.tool(
    "Create a note, with any folders it needs. Fails if the note already exists.",
    ADDS,
    path=PATH,
    content=string("Markdown content, optionally starting with YAML front matter"),
)
def create_note(path: str, content: str) -> str:
    file = locate(path)
    if (ROOT / path if server.fault("create_checks_raw_path") else file).is_file():
        raise Refusal(f"Note already exists: {shown(file)}")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode())
    return f"Created {shown(file)}"


@server.tool("Read the full text of a note.", READS, path=PATH)
def read_note(path: str) -> str:
    return text_of(existing(path))


@server.tool("Add text on a new line at the end of a note.", ADDS, path=PATH, content=string("Text", minLength=1))
def append_to_note(path: str, content: str) -> str:
    file = existing(path)
    text = text_of(file)
    if server.fault("append_drops_frontmatter"):
        text = re.sub(r"\A---\n.*?\n---\n?", "", text, flags=re.DOTALL)
    gap = "\n" if text and not text.endswith("\n") else ""
    file.write_bytes((text + gap + content).encode())
    return f"Appended to {shown(file)}"


@server.tool(
    "Replace exact text in a note: the first occurrence, or all of them.",
    CHANGES,
    path=PATH,
    old_text=string("Text to find", minLength=1),
    new_text=string("Text to put in its place"),
    replace_all=boolean("Replace every occurrence", default=False),
    dry_run=boolean("Show the result without saving it", default=False),
)
def replace_in_note(path: str, old_text: str, new_text: str, replace_all: bool, dry_run: bool) -> str:
    file = existing(path)
    text = text_of(file)
    if old_text not in text:
        raise Refusal(f"That text is not in {shown(file)}")
    count = text.count(old_text) if replace_all else 1
    result = text.replace(old_text, new_text, -1 if server.fault("replace_all_always") else count)
    if not dry_run or server.fault("dry_run_writes"):
        file.write_bytes(result.encode())
    if dry_run:
        return f"Dry run, nothing saved. {shown(file)} would read:\n\n{result}"
    return f"Replaced {count} occurrence(s) in {shown(file)}"


@server.tool(
    "Move or rename a note. Fails if the destination exists.",
    CHANGES,
    source=PATH,
    destination=string("New path", minLength=1, maxLength=200),
)
def move_note(source: str, destination: str) -> str:
    old, new = existing(source), locate(destination)
    if new.exists() and not server.fault("move_overwrites"):
        raise Refusal(f"Destination already exists: {shown(new)}")
    new.parent.mkdir(parents=True, exist_ok=True)
    old.replace(new)
    return f"Moved {shown(old)} to {shown(new)}"


@server.tool("Delete a note for good.", CHANGES, path=PATH)
def delete_note(path: str) -> str:
    file = existing(path)
    file.unlink()
    return f"Deleted {shown(file)}"


@server.tool("List the notes in the vault, or in one folder and its subfolders.", READS, folder=string("Folder path"))
def browse_vault(folder: str = "") -> str:
    prefix = folder.strip("/")
    if prefix and not server.fault("folder_prefix"):
        prefix += "/"
    paths = [shown(file) for file in notes() if shown(file).startswith(prefix)]
    return "\n".join([f"{len(paths)} note(s)", *(f"- {path}" for path in paths)])


@server.tool(
    "Search the contents of all notes for plain text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
    max_results=integer("Most notes to return", minimum=1, maximum=200, default=50),
)
def search_vault(query: str, max_results: int) -> str:
    pattern = re.compile(query if server.fault("search_as_regex") else re.escape(query), re.IGNORECASE)
    hits = []
    for file in notes():
        text = text_of(file)
        if match := pattern.search(text):
            line = text.count("\n", 0, match.start())
            excerpt = text.split("\n")[line]
            hits.append(f"- {shown(file)} (line {line + 1}): {excerpt}")
    if not hits:
        return "No matches."
    return "\n".join([f"Showing {len(hits[:max_results])} of {len(hits)} matching note(s)", *hits[:max_results]])


server.serve()
