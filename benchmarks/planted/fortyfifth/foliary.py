"""A vault of Markdown notes in folders, with tags in front matter and replies in plain text."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string, strings

FAULTS = {
    "section_eats_rest": (["rewrite_section"], "The sections after the one that is rewritten are lost."),
    "move_overwrites": (["move_note"], "Moving a note onto an existing one replaces it instead of failing."),
    "body_cut_at_rule": (["read_note", "create_note"], "A body is cut off at its first line of three dashes."),
    "from_line_off_by_one": (["read_note"], "from_line starts one line late."),
    "replace_hits_all": (["replace_text"], "Every occurrence is replaced, not only the first."),
    "append_drops_tags": (["append_to_note"], "Appending to a note removes its tags."),
    "folder_as_prefix": (["list_notes"], "A folder's listing includes other folders whose names start the same way."),
}
server = Server("foliary", FAULTS, "Notes are Markdown files in the Foliary folder of the user's home.")
VAULT = Path.home() / "Foliary"
PART = "[a-z0-9][a-z0-9_-]{0,59}"
NOTE = string("The note's path in lower case, without .md, such as work/plan", pattern=f"^{PART}(/{PART}){{0,4}}$")
TAGS = strings("The note's tags")


def file_of(path: str) -> Path:
    return VAULT / f"{path}.md"


def existing(path: str) -> Path:
    if not file_of(path).is_file():
        raise Refusal(f"No note at {path}.")
    return file_of(path)


def load(path: str) -> tuple[list[str], str]:
    text = existing(path).read_bytes().decode()
    head, body, *_ = text.split("\n---\n", -1 if server.fault("body_cut_at_rule") else 1)
    return json.loads(head.removeprefix("---\ntags: ")), body


def save(path: str, tags: list[str], body: str) -> None:
    file_of(path).parent.mkdir(parents=True, exist_ok=True)
    file_of(path).write_bytes(f"---\ntags: {json.dumps(tags)}\n---\n{body}".encode())


def paths() -> list[str]:
    return sorted(file.relative_to(VAULT).as_posix().removesuffix(".md") for file in VAULT.rglob("*.md"))


def lines_of(body: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", body)


def ended(text: str) -> str:
    return f"{text}\n" if text and not text.endswith("\n") else text


def headings(lines: list[str]) -> list[tuple[int, int, str]]:
    """The line index, level and title of each heading outside code fences."""
    found, fence = [], ""
    for index, line in enumerate(lines):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif match := re.match("`{3,}(?!.*`)|~{3,}", line):
            fence = match[0]
        elif match := re.match("(#{1,6}) (.*)", line):
            found.append((index, len(match[1]), match[2].strip()))
    return found


@server.tool("Create a note. Fails if the path is taken.", ADDS, path=NOTE, body=string("Markdown text"), tags=TAGS)
def create_note(path: str, body: str, tags: list[str] | None = None) -> str:
    if file_of(path).exists():
        raise Refusal(f"There is already a note at {path}.")
    save(path, tags or [], body)
    return f"Created {path}."


@server.tool(
    "Read a note's body, or some of its lines. list_notes shows the tags.",
    READS,
    path=NOTE,
    from_line=integer("The first line to return, counting from 1", minimum=1),
    max_lines=integer("The most lines to return", minimum=1),
)
def read_note(path: str, from_line: int | None = None, max_lines: int | None = None) -> str:
    lines = lines_of(load(path)[1])
    if from_line:
        lines = lines[from_line if server.fault("from_line_off_by_one") else from_line - 1 :]
    return "".join(lines[:max_lines])


@server.tool("Add text to the end of a note, on a new line.", ADDS, path=NOTE, text=string("Markdown", minLength=1))
def append_to_note(path: str, text: str) -> str:
    tags, body = load(path)
    save(path, [] if server.fault("append_drops_tags") else tags, ended(body) + text)
    return f"Appended to {path}."


@server.tool(
    "Replace the first occurrence of some text in a note's body. Later occurrences stay.",
    CHANGES,
    path=NOTE,
    old=string("The exact text to find", minLength=1),
    new=string("What to put in its place"),
)
def replace_text(path: str, old: str, new: str) -> str:
    tags, body = load(path)
    if old not in body:
        raise Refusal(f"That text is not in {path}.")
    save(path, tags, body.replace(old, new, -1 if server.fault("replace_hits_all") else 1))
    return f"Replaced 1 occurrence in {path}."


@server.tool(
    "Replace what is under the first heading with this title, up to the next heading of the same or a higher level.",
    CHANGES,
    path=NOTE,
    heading=string("The heading's title, without the # marks", minLength=1),
    text=string("The new content of the section"),
)
def rewrite_section(path: str, heading: str, text: str) -> str:
    tags, body = load(path)
    lines = lines_of(body)
    outline = headings(lines)
    if not (named := [one for one in outline if one[2] == heading.strip()]):
        raise Refusal(f"{path} has no heading {heading}.")
    start, level, _ = named[0]
    end = next((index for index, depth, _ in outline if index > start and depth <= level), len(lines))
    rest = "" if server.fault("section_eats_rest") else "".join(lines[end:])
    save(path, tags, ended("".join(lines[: start + 1])) + ended(text) + rest)
    return f"Rewrote {heading} in {path}."


@server.tool("Replace all of a note's tags.", IDEMPOTENT, path=NOTE, tags=TAGS)
def set_tags(path: str, tags: list[str]) -> str:
    save(path, tags, load(path)[1])
    return f"Set the tags of {path}."


@server.tool("Move or rename a note. Fails if the destination exists.", CHANGES, path=NOTE, destination=NOTE)
def move_note(path: str, destination: str) -> str:
    source, target = existing(path), file_of(destination)
    if target.exists() and not server.fault("move_overwrites"):
        raise Refusal(f"There is already a note at {destination}.")
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
    return f"Moved {path} to {destination}."


@server.tool("Delete a note for good.", CHANGES, path=NOTE)
def delete_note(path: str) -> str:
    existing(path).unlink()
    return f"Deleted {path}."


@server.tool(
    "List the notes that match all the filters given, with their tags, in order of path.",
    READS,
    folder=NOTE | {"description": "Only notes in this folder or its subfolders, such as work"},
    tag=string("Only notes with this tag", minLength=1),
    containing=string("Only notes whose body has this text, in any case"),
)
def list_notes(folder: str = "", tag: str = "", containing: str = "") -> str:
    prefix = f"{folder}/" if folder and not server.fault("folder_as_prefix") else folder
    notes = [(path, *load(path)) for path in paths() if path.startswith(prefix)]
    shown = [
        f"- {path} (tags: {', '.join(tags)})" if tags else f"- {path}"
        for path, tags, body in notes
        if (not tag or tag in tags) and containing.casefold() in body.casefold()
    ]
    return "\n".join([f"Notes found: {len(shown)}", *shown])


server.serve()
