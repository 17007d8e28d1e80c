"""A notebook of Markdown files, one a note, that answers in prose."""

import hashlib
import json
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "append_drops_tags": (["append_to_note"], "Appending writes the file back without the note's tags."),
    "rename_overwrites": (["rename_note"], "Renaming to a title that is taken replaces that other note."),
    "tail_one_short": (["read_note_lines"], "Asking for the last n lines gives n - 1 of them."),
    "preview_writes": (["replace_in_note"], "The replacement is saved although dry_run is true."),
    "first_match_only": (["replace_in_note"], "Only the first occurrence is replaced, though all are reported."),
    "body_cut_at_rule": (["read_note", "create_note"], "A body is read only as far as its first '---' line."),
    "delete_takes_prefix": (["delete_note"], "An unknown title deletes a note whose title begins with it."),
}
server = Server("quirefold", FAULTS, "Markdown notes, each known by its exact title.")
FOLDER = Path.home() / "Quirefold"
TITLE = string("Exact title of the note, on one line", minLength=1, maxLength=200, pattern=r"^[^\r\n]+$")
Note = tuple[str, list[str], str]


def path_of(title: str) -> Path:
    return FOLDER / f"{hashlib.sha256(title.encode()).hexdigest()[:24]}.md"


def parse(path: Path) -> Note:
    head, *parts = path.read_bytes().decode().split("\n---\n")
    title, tags = (json.loads(line.partition(": ")[2]) for line in head.split("\n")[1:])
    return title, tags, parts[0] if server.fault("body_cut_at_rule") else "\n---\n".join(parts)


def load(title: str) -> Note:
    if not path_of(title).exists():
        raise Refusal(f'There is no note titled "{title}".')
    return parse(path_of(title))


def save(title: str, tags: list[str], body: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    path_of(title).write_bytes(f"---\ntitle: {json.dumps(title)}\ntags: {json.dumps(tags)}\n---\n{body}".encode())


def every_note() -> list[Note]:
    return sorted(map(parse, FOLDER.glob("*.md")), key=lambda note: (note[0].casefold(), note[0]))


@server.tool(
    "Create a note. Fails if the title is taken.",
    ADDS,
    title=TITLE,
    body=string("Markdown text, kept exactly as given"),
    tags=strings("Tags for the note"),
)
def create_note(title: str, body: str, tags: list[str] | None = None) -> str:
    if path_of(title).exists():
        raise Refusal(f'A note titled "{title}" already exists.')
    save(title, tags or [], body)
    return f'Created note "{title}".'


@server.tool("Read a whole note: its title, tags and body.", READS, title=TITLE)
def read_note(title: str) -> str:
    _, tags, body = load(title)
    return f"Title: {title}\nTags: {', '.join(tags) or '(none)'}\n\n{body}"


@server.tool(
    "Read the first or the last lines of a note's body.",
    READS,
    title=TITLE,
    part=string("head for the first lines, tail for the last", enum=["head", "tail"], default="head"),
    lines=integer("How many lines", minimum=1, default=10),
)
def read_note_lines(title: str, part: str, lines: int) -> str:
    rows = load(title)[2].removesuffix("\n").split("\n")
    start = max(0, len(rows) - lines + server.fault("tail_one_short"))
    return "\n".join(rows[:lines] if part == "head" else rows[start:])


@server.tool("Add text at the end of a note, on a new line.", ADDS, title=TITLE, text=string("Text", minLength=1))
def append_to_note(title: str, text: str) -> str:
    _, tags, body = load(title)
    gap = "\n" if body and not body.endswith("\n") else ""
    save(title, [] if server.fault("append_drops_tags") else tags, body + gap + text)
    return f'Appended to "{title}".'


@server.tool(
    "Replace every occurrence of a text in a note's body. Case matters.",
    CHANGES,
    title=TITLE,
    find=string("Literal text to find", minLength=1),
    replacement=string("Text to put in its place"),
    dry_run=boolean("Only count the occurrences and change nothing", default=False),
)
def replace_in_note(title: str, find: str, replacement: str, dry_run: bool) -> str:
    _, tags, body = load(title)
    if not dry_run or server.fault("preview_writes"):
        save(title, tags, body.replace(find, replacement, 1 if server.fault("first_match_only") else -1))
    return f'{"Would replace" if dry_run else "Replaced"} {body.count(find)} occurrence(s) in "{title}".'


@server.tool("Give a note a new title. Fails if that title is taken.", CHANGES, title=TITLE, new_title=TITLE)
def rename_note(title: str, new_title: str) -> str:
    _, tags, body = load(title)
    if new_title == title or (path_of(new_title).exists() and not server.fault("rename_overwrites")):
        raise Refusal(f'A note titled "{new_title}" already exists.')
    save(new_title, tags, body)
    path_of(title).unlink()
    return f'Renamed "{title}" to "{new_title}".'


@server.tool("List the titles of the notes in alphabetical order.", READS, tag=string("Only this tag", minLength=1))
def list_notes(tag: str = "") -> str:
    found = [f"- {title}" for title, tags, _ in every_note() if not tag or tag in tags]
    return "\n".join([f"Found {len(found)} note(s).", *found])


@server.tool("Delete the note with exactly this title.", CHANGES, title=TITLE)
def delete_note(title: str) -> str:
    target = title
    if server.fault("delete_takes_prefix") and not path_of(title).exists():
        target = next((note[0] for note in every_note() if note[0].startswith(title)), title)
    load(target)
    path_of(target).unlink()
    return f'Deleted note "{title}".'


server.serve()
