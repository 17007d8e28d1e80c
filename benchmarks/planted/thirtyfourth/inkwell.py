"""A notes vault: Markdown files with front matter, paths as keys, wiki links and prose replies."""

import re
from dataclasses import dataclass
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "append_drops_tags": (["append_to_note"], "Appending rewrites the front matter without the tags."),
    "section_eats_rest": (["rewrite_section"], "Everything after the rewritten section is lost."),
    "range_drops_last": (["read_lines"], "The last line of the range is left out."),
    "move_overwrites": (["move_note"], "A move onto an existing note replaces it instead of failing."),
    "preview_writes": (["find_and_replace"], "A dry run saves the replacement."),
    "title_cut_at_colon": (["create_note", "read_note", "list_notes"], "A title comes back cut at its first colon."),
    "backlinks_by_prefix": (["list_backlinks"], "Links to notes whose path only starts the same way are counted."),
}
server = Server("inkwell", FAULTS, "Notes are Markdown files in ~/Inkwell. Link to a note by writing [[its/path]].")
VAULT = Path.home() / "Inkwell"
PART = "[A-Za-z0-9][A-Za-z0-9 _-]*"
PATH = string("Path of a note without .md, such as work/ideas", pattern=f"^{PART}(/{PART})*$", maxLength=200)
TAG = string("A tag, of letters, digits, _ and -", pattern="^[A-Za-z0-9_-]+$", maxLength=50)
ONE_LINE = "^[^\\r\\n]+$"


@dataclass
class Note:
    title: str
    tags: list[str]
    body: str


def file_of(path: str) -> Path:
    return VAULT / f"{path}.md"


def load(path: str) -> Note:
    if not file_of(path).is_file():
        raise Refusal(f"There is no note at {path}.")
    _, title, tags, _, body = file_of(path).read_bytes().decode().split("\n", 4)
    title = title.split(":")[1][1:] if server.fault("title_cut_at_colon") else title.removeprefix("title: ")
    return Note(title, re.findall(r"[\w-]+", tags.removeprefix("tags: ")), body)


def save(path: str, note: Note) -> None:
    file_of(path).parent.mkdir(parents=True, exist_ok=True)
    file_of(path).write_bytes(f"---\ntitle: {note.title}\ntags: [{', '.join(note.tags)}]\n---\n{note.body}".encode())


def everything() -> dict[str, Note]:
    paths = sorted(file.relative_to(VAULT).as_posix().removesuffix(".md") for file in VAULT.rglob("*.md"))
    return {path: load(path) for path in paths}


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ended(text: str) -> str:
    return text + "\n" if text and not text.endswith("\n") else text


def bullets(notes: dict[str, Note]) -> str:
    return "\n".join([f"Found {len(notes)} note(s).", *(f"- {path}: {note.title}" for path, note in notes.items())])


@server.tool(
    "Create a note. Fails if the path is taken.",
    ADDS,
    path=PATH,
    title=string("The title, on one line", pattern=ONE_LINE, maxLength=200),
    content=string("The Markdown body", default=""),
    tags=array("Tags for the note", items=TAG, default=[]),
)
def create_note(path: str, title: str, content: str, tags: list[str]) -> str:
    if file_of(path).exists():
        raise Refusal(f"A note already exists at {path}.")
    save(path, Note(title, tags, content))
    return f"Created {path}."


@server.tool("Read a note: its title, its tags and its body.", READS, path=PATH)
def read_note(path: str) -> str:
    note = load(path)
    return f"Title: {note.title}\nTags: {', '.join(note.tags) or '(none)'}\n\n{note.body}"


@server.tool(
    "Read a range of lines of a note's body. Lines count from 1, and both ends are included.",
    READS,
    path=PATH,
    start_line=integer("The first line", minimum=1, default=1),
    end_line=integer("The last line; the end of the note if omitted or past the end", minimum=1),
)
def read_lines(path: str, start_line: int, end_line: int | None = None) -> str:
    lines = lines_of(load(path).body)
    if end_line is not None and end_line < start_line:
        raise Refusal("end_line comes before start_line.")
    if start_line > max(len(lines), 1):
        raise Refusal(f"{path} has only {len(lines)} line(s).")
    if end_line is not None and server.fault("range_drops_last"):
        end_line -= 1
    return "".join(lines[start_line - 1 : end_line])


@server.tool("Add text to the end of a note, on a new line.", ADDS, path=PATH, content=string("Text", minLength=1))
def append_to_note(path: str, content: str) -> str:
    note = load(path)
    save(path, Note(note.title, [] if server.fault("append_drops_tags") else note.tags, ended(note.body) + content))
    return f"Appended to {path}."


@server.tool(
    "Replace the text under the first heading of this name, up to the next heading of any level.",
    CHANGES,
    path=PATH,
    heading=string("The heading's text, without the # marks", pattern=ONE_LINE),
    content=string("The section's new text"),
)
def rewrite_section(path: str, heading: str, content: str) -> str:
    note = load(path)
    lines, headings, fenced = lines_of(note.body), {}, False
    for index, line in enumerate(lines):
        fenced ^= line.startswith(("```", "~~~"))
        if not fenced and (match := re.match(r"#{1,6} (.*)", line)):
            headings[index] = match[1].strip()
    start = next((index for index, text in headings.items() if text == heading.strip()), None)
    if start is None:
        raise Refusal(f'{path} has no heading "{heading}".')
    end = next((index for index in headings if index > start), len(lines))
    rest = "" if server.fault("section_eats_rest") else "".join(lines[end:])
    note.body = ended("".join(lines[: start + 1])) + ended(content) + rest
    save(path, note)
    return f'Rewrote "{heading}" in {path}.'


@server.tool(
    "Replace every occurrence of some exact text in a note's body. Fails if there is none.",
    CHANGES,
    path=PATH,
    find=string("The text to find", minLength=1),
    replace=string("What to put in its place"),
    dry_run=boolean("Show the result without saving it", default=False),
)
def find_and_replace(path: str, find: str, replace: str, dry_run: bool) -> str:
    note = load(path)
    if not (count := note.body.count(find)):
        raise Refusal(f"That text is not in {path}.")
    note.body = note.body.replace(find, replace)
    if not dry_run or server.fault("preview_writes"):
        save(path, note)
    return f"Would replace {count}, giving:\n\n{note.body}" if dry_run else f"Replaced {count} in {path}."


@server.tool("Move a note. Fails if the destination exists. Links are not updated.", CHANGES, path=PATH, to=PATH)
def move_note(path: str, to: str) -> str:
    load(path)
    if file_of(to).exists() and not server.fault("move_overwrites"):
        raise Refusal(f"A note already exists at {to}.")
    file_of(to).parent.mkdir(parents=True, exist_ok=True)
    file_of(path).replace(file_of(to))
    return f"Moved {path} to {to}."


@server.tool("Delete a note for good.", CHANGES, path=PATH)
def delete_note(path: str) -> str:
    load(path)
    file_of(path).unlink()
    return f"Deleted {path}."


@server.tool(
    "List the notes that match all the filters given, in order of path.",
    READS,
    tag=TAG,
    containing=string("Text in the title or body, in any case", minLength=1),
)
def list_notes(tag: str = "", containing: str = "") -> str:
    tagged = {path: note for path, note in everything().items() if not tag or tag in note.tags}
    text = containing.casefold()
    return bullets({p: n for p, n in tagged.items() if text in n.title.casefold() or text in n.body.casefold()})


@server.tool("List the notes whose body has a [[link]] to exactly this note.", READS, path=PATH)
def list_backlinks(path: str) -> str:
    load(path)
    link = f"[[{path}" if server.fault("backlinks_by_prefix") else f"[[{path}]]"
    return bullets({other: note for other, note in everything().items() if link in note.body})


server.serve()
