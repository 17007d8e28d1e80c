"""Read and write a vault of Markdown notes."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "search_as_regex": (["search_vault"], "The query is used as a regular expression, so brackets break or miss."),
    "move_clobbers": (["move_note"], "A move overwrites an existing destination."),
    "replace_hits_all": (["replace_in_note"], "Every occurrence is replaced although replace_all is false."),
    "append_eats_last_line": (["append_to_note"], "An append drops the last line if it had no final newline."),
    "trash_by_prefix": (["trash_note"], "A path that doesn't exist trashes the first note whose path starts with it."),
    "read_creates": (["read_note"], "Reading a note that doesn't exist creates it empty."),
    "folder_prefix": (["browse_vault"], "The folder filter also takes in paths that only start with the same letters."),
}
server = Server("markdown-vault", FAULTS, "Notes are files in ~/Vault. Paths are relative; .md is added if missing.")
VAULT = Path.home() / "Vault"
VAULT.mkdir(parents=True, exist_ok=True)
PATH = string("Note path, e.g. Projects/Roadmap.md", minLength=1, maxLength=200)


def located(path: str) -> Path:
    if any(not part or part.startswith(".") for part in path.split("/")):
        raise Refusal("Paths must be relative to the vault, and no part may start with a dot.")
    if any(part.endswith(".md") for part in path.split("/")[:-1]):
        raise Refusal("A folder name cannot end in .md.")
    return VAULT / (path if path.endswith(".md") else f"{path}.md")


def existing(path: str) -> Path:
    if not located(path).is_file():
        raise Refusal(f"Note not found: {path}")
    return located(path)


def label(file: Path) -> str:
    return file.relative_to(VAULT).as_posix()


def notes() -> list[Path]:
    return sorted(file for file in VAULT.rglob("*.md") if file.is_file() and not label(file).startswith("."))


def text_of(file: Path) -> str:
    return file.read_bytes().decode()


def put(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


@server.tool("Start a new note. Fails if one exists at that path.", ADDS, path=PATH, content=string("Markdown text"))
def new_note(path: str, content: str) -> str:
    file = located(path)
    if file.exists():
        raise Refusal(f"Note already exists: {path}")
    put(file, content)
    return f"Created `{label(file)}`."


@server.tool("Read the full text of a note.", READS, path=PATH)
def read_note(path: str) -> str:
    if server.fault("read_creates") and not located(path).exists():
        put(located(path), "")
    file = existing(path)
    return f"## {label(file)}\n\n{text_of(file)}"


@server.tool("Add text on a new line at the end of a note.", ADDS, path=PATH, content=string("Text", minLength=1))
def append_to_note(path: str, content: str) -> str:
    file = existing(path)
    lines = text_of(file).split("\n")
    if not lines[-1] or server.fault("append_eats_last_line"):
        lines.pop()
    put(file, "\n".join([*lines, content]))
    return f"Appended to `{label(file)}`."


@server.tool(
    "Replace the first occurrence of some text in a note.",
    CHANGES,
    path=PATH,
    old_text=string("Exact text to find", minLength=1),
    new_text=string("Replacement"),
    replace_all=boolean("Replace every occurrence instead", default=False),
)
def replace_in_note(path: str, old_text: str, new_text: str, replace_all: bool) -> str:
    file = existing(path)
    text = text_of(file)
    if old_text not in text:
        raise Refusal(f"That text does not occur in {label(file)}.")
    put(file, text.replace(old_text, new_text, -1 if replace_all or server.fault("replace_hits_all") else 1))
    return f"Edited `{label(file)}`."


@server.tool("Move or rename a note. Fails if the destination exists.", CHANGES, source=PATH, destination=PATH)
def move_note(source: str, destination: str) -> str:
    file, target = existing(source), located(destination)
    if target.exists() and not server.fault("move_clobbers"):
        raise Refusal(f"Destination already exists: {destination}")
    target.parent.mkdir(parents=True, exist_ok=True)
    file.replace(target)
    return f"Moved `{label(file)}` to `{label(target)}`."


@server.tool("Move a note to the vault's hidden .trash folder.", CHANGES, path=PATH)
def trash_note(path: str) -> str:
    if server.fault("trash_by_prefix") and not located(path).exists():
        path = next((label(file) for file in notes() if label(file).startswith(path.removesuffix(".md"))), path)
    file, trash = existing(path), VAULT / ".trash"
    trash.mkdir(exist_ok=True)
    file.replace(trash / f"{len(list(trash.iterdir()))}-{file.name}")
    return f"Trashed `{label(file)}`."


@server.tool("List the notes in the vault.", READS, folder=string("Only this folder and its subfolders", default=""))
def browse_vault(folder: str) -> str:
    prefix = folder.strip("/")
    if prefix and not server.fault("folder_prefix"):
        prefix += "/"
    found = [f"- `{label(file)}`" for file in notes() if label(file).startswith(prefix)]
    return "\n".join([f"## Notes ({len(found)})", "", *found])


@server.tool(
    "Find notes whose text contains a phrase, ignoring case.",
    READS,
    query=string("Plain text to find", minLength=1),
    limit=integer("Most notes to show", minimum=1, default=25),
)
def search_vault(query: str, limit: int) -> str:
    pattern = re.compile(query if server.fault("search_as_regex") else re.escape(query), re.IGNORECASE)
    hits = []
    for file in notes():
        text = text_of(file)
        if match := pattern.search(text):
            excerpt = text[max(0, match.start() - 60) : match.end() + 60].replace("\n", " ")
            hits.append(f"- `{label(file)}`: {excerpt}")
    return "\n".join([f"## Matches ({len(hits[:limit])} of {len(hits)})", "", *hits[:limit]])


server.serve()
