"""A vault of notes: Markdown files with front matter, in folders, addressed by path and answered in prose."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "cut_at_rule": (["create_note", "read_note"], "A note is read only as far as its first --- line."),
    "append_drops_tags": (["append_to_note"], "Appending to a note removes its tags."),
    "end_line_left_out": (["read_lines"], "The range stops one line before end_line."),
    "preview_writes": (["replace_in_note"], "With dry_run, the replacement is saved all the same."),
    "replaces_every_match": (["replace_in_note"], "Every occurrence is replaced although replace_all is false."),
    "move_overwrites": (["move_note"], "Moving onto an existing note overwrites it instead of failing."),
    "folder_by_prefix": (["list_notes"], "Listing the folder work also lists the notes in workshop."),
}
server = Server("pagefold", FAULTS, "Notes kept as Markdown files in a vault on disk.")
VAULT = Path.home() / "Pagefold"
PART = "[A-Za-z0-9][A-Za-z0-9 _-]{0,79}"
PATH = string("The note's path without .md, such as work/standup", pattern=f"^{PART}(/{PART}){{0,4}}$")
TAGS = strings("The note's tags")
FENCE = "\n---\n"


def file_of(path: str) -> Path:
    return VAULT / f"{path}.md"


def existing(path: str) -> Path:
    if not file_of(path).is_file():
        raise Refusal(f"There is no note at {path}.")
    return file_of(path)


def load(path: str) -> tuple[list[str], str]:
    parts = existing(path).read_bytes().decode().split(FENCE, -1 if server.fault("cut_at_rule") else 1)
    return json.loads(parts[0].removeprefix("---\ntags: ")), parts[1]


def save(path: str, tags: list[str], body: str) -> None:
    file = file_of(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".tmp")
    draft.write_bytes(f"---\ntags: {json.dumps(tags, ensure_ascii=False)}{FENCE}{body}".encode())
    draft.replace(file)


def paths() -> list[str]:
    return sorted(file.relative_to(VAULT).as_posix().removesuffix(".md") for file in VAULT.rglob("*.md"))


@server.tool(
    "Create a note, and its folders if need be. Fails if the note exists.",
    ADDS,
    path=PATH,
    content=string("The text, in Markdown"),
    tags=TAGS | {"default": []},
)
def create_note(path: str, content: str, tags: list[str]) -> str:
    if file_of(path).exists():
        raise Refusal(f"A note already exists at {path}.")
    save(path, tags, content)
    return f"Created {path}."


@server.tool("Read a note's tags and its whole text.", READS, path=PATH)
def read_note(path: str) -> str:
    tags, body = load(path)
    return f"Note: {path}\nTags: {', '.join(tags) or '(none)'}\n\n{body}"


@server.tool(
    "Read a range of lines from a note's text. A range that runs past the end stops there.",
    READS,
    path=PATH,
    start_line=integer("The first line to read, counted from 1", minimum=1),
    end_line=integer("The last line to read, inclusive", minimum=1),
)
def read_lines(path: str, start_line: int, end_line: int) -> str:
    lines = re.findall(r"[^\n]*\n|[^\n]+", load(path)[1])
    if end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if start_line > len(lines):
        raise Refusal(f"{path} has only {len(lines)} line(s).")
    stop = end_line - 1 if server.fault("end_line_left_out") else end_line
    return "".join(lines[start_line - 1 : stop]).removesuffix("\n")


@server.tool("Add text to the end of a note, on a new line.", ADDS, path=PATH, text=string("What to add", minLength=1))
def append_to_note(path: str, text: str) -> str:
    tags, body = load(path)
    gap = "\n" if body and not body.endswith("\n") else ""
    save(path, [] if server.fault("append_drops_tags") else tags, body + gap + text)
    return f"Appended to {path}."


@server.tool(
    "Replace exact text in a note. Fails if the text is not there.",
    CHANGES,
    path=PATH,
    old_text=string("The text to find", minLength=1),
    new_text=string("What to put in its place"),
    replace_all=boolean("Replace every occurrence, not only the first", default=False),
    dry_run=boolean("Show the result without saving it", default=False),
)
def replace_in_note(path: str, old_text: str, new_text: str, replace_all: bool, dry_run: bool) -> str:
    tags, body = load(path)
    if old_text not in body:
        raise Refusal(f"That text is not in {path}.")
    count = body.count(old_text) if replace_all else 1
    changed = body.replace(old_text, new_text, -1 if server.fault("replaces_every_match") else count)
    if not dry_run or server.fault("preview_writes"):
        save(path, tags, changed)
    return f"Dry run. {path} would read:\n\n{changed}" if dry_run else f"Replaced {count} occurrence(s) in {path}."


@server.tool("Replace all of a note's tags. Its text stays as it is.", IDEMPOTENT, path=PATH, tags=TAGS)
def set_tags(path: str, tags: list[str]) -> str:
    save(path, tags, load(path)[1])
    return f"{path} now has {len(tags)} tag(s)."


@server.tool("Move or rename a note. Fails if the destination exists.", CHANGES, path=PATH, destination=PATH)
def move_note(path: str, destination: str) -> str:
    source, target = existing(path), file_of(destination)
    if target.exists() and not server.fault("move_overwrites"):
        raise Refusal(f"A note already exists at {destination}.")
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
    return f"Moved {path} to {destination}."


@server.tool("Delete a note for good.", CHANGES, path=PATH)
def delete_note(path: str) -> str:
    existing(path).unlink()
    return f"Deleted {path}."


@server.tool(
    "List the paths of the notes that match all the filters given.",
    READS,
    folder=PATH | {"description": "Only notes in this folder or the folders under it, such as work"},
    tag=string("Only notes with this exact tag", minLength=1),
)
def list_notes(folder: str = "", tag: str = "") -> str:
    prefix = f"{folder}/" if folder and not server.fault("folder_by_prefix") else folder
    found = [f"- {path}" for path in paths() if path.startswith(prefix) and (not tag or tag in load(path)[0])]
    return "\n".join([f"{len(found)} note(s):", *found]) if found else "No notes."


@server.tool("Find notes whose path or text has this text, in any case.", READS, query=string("Text", minLength=1))
def search_notes(query: str) -> str:
    wanted = query.casefold()
    found = [f"- {path}" for path in paths() if wanted in path.casefold() or wanted in load(path)[1].casefold()]
    return "\n".join([f"{len(found)} match(es):", *found]) if found else "No matches."


server.serve()
