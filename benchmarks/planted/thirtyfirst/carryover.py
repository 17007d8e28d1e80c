"""Working notes between sessions: a Markdown file per note, names as keys, line and section edits, prose replies."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "section_drops_rest": (["write_section"], "Rewriting a section removes all the sections after it."),
    "range_stops_short": (["read_note"], "The line that end_line names is left out."),
    "rename_overwrites": (["rename_note"], "Renaming to a name in use replaces that note instead of failing."),
    "search_is_regex": (["search_notes"], "The query is used as a regular expression, so brackets miss or fail."),
    "replaces_everywhere": (["replace_text"], "Every occurrence is replaced, not only the first."),
    "append_runs_on": (["append_to_note"], "Appended text is glued to the last line instead of starting a new one."),
}
server = Server("carryover", FAULTS, "Leave notes for your next session. They are Markdown files in ~/.carryover.")
FOLDER = Path.home() / ".carryover"
SLUG = "^[a-z0-9][a-z0-9_-]{0,63}$"
NAME = string("The note's name: lower-case letters, digits, - and _", pattern=SLUG)


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.md"


def names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def load(name: str) -> str:
    if not path_of(name).exists():
        raise Refusal(f"There is no note called {name}.")
    return path_of(name).read_bytes().decode()


def save(name: str, text: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    draft = FOLDER / f"{name}.tmp"
    draft.write_bytes(text.encode())
    draft.replace(path_of(name))


def lines_of(text: str) -> list[str]:
    """The lines, each with its line break."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def closed(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


@server.tool("Create a note. Fails if the name is in use.", ADDS, name=NAME, content=string("Markdown text"))
def create_note(name: str, content: str) -> str:
    if path_of(name).exists():
        raise Refusal(f"A note called {name} already exists.")
    save(name, content)
    return f"Created the note {name}."


@server.tool(
    "Read a note exactly as stored, or only the lines from start_line to end_line, both included.",
    READS,
    name=NAME,
    start_line=integer("First line to show, counted from 1", minimum=1),
    end_line=integer("Last line to show; by default the end of the note", minimum=1),
)
def read_note(name: str, start_line: int = 1, end_line: int | None = None) -> str:
    lines = lines_of(load(name))
    if end_line is not None and end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if start_line > max(len(lines), 1):
        raise Refusal(f"{name} has only {len(lines)} line(s).")
    if end_line is not None and server.fault("range_stops_short"):
        end_line -= 1
    return "".join(lines[start_line - 1 : end_line])


@server.tool(
    "Add text to the end of a note, starting on a new line.",
    ADDS,
    name=NAME,
    text=string("Markdown text to add", minLength=1),
)
def append_to_note(name: str, text: str) -> str:
    old = load(name)
    save(name, (old if server.fault("append_runs_on") else closed(old)) + text)
    return f"Added {len(text)} character(s) to {name}."


@server.tool(
    "Replace the first occurrence of some exact text in a note. Fails if it does not occur.",
    CHANGES,
    name=NAME,
    old_text=string("Text to find", minLength=1),
    new_text=string("Text to put there; may be empty"),
)
def replace_text(name: str, old_text: str, new_text: str) -> str:
    text = load(name)
    if old_text not in text:
        raise Refusal(f"That text does not occur in {name}.")
    save(name, text.replace(old_text, new_text, -1 if server.fault("replaces_everywhere") else 1))
    return f"Made the replacement in {name}."


@server.tool(
    "Replace what is under the first '## heading' line with this heading, up to the next line that starts with '## '. "
    "A missing section is added at the end. The rest of the note stays as it is.",
    IDEMPOTENT,
    name=NAME,
    heading=string("The heading on one line, without the ##", minLength=1, maxLength=200),
    content=string("The section's new text. No line of it may start with '## '"),
)
def write_section(name: str, heading: str, content: str) -> str:
    if "\n" in heading or "\r" in heading or not heading.strip():
        raise Refusal("The heading must be one line of text.")
    if any(line.startswith("## ") for line in lines_of(content)):
        raise Refusal("The content must not start another section.")
    lines, title = lines_of(load(name)), f"## {heading}"
    start = next((at for at, line in enumerate(lines) if line.rstrip("\r\n") == title), len(lines))
    end = next((at for at in range(start + 1, len(lines)) if lines[at].startswith("## ")), len(lines))
    rest = "" if server.fault("section_drops_rest") else "".join(lines[end:])
    save(name, f"{closed(''.join(lines[:start]))}{title}\n{closed(content)}{rest}")
    return f"Wrote the section {heading} in {name}."


@server.tool(
    "Give a note another name. Fails if the new name is in use.",
    CHANGES,
    name=NAME,
    new_name=string("The new name: lower-case letters, digits, - and _", pattern=SLUG),
)
def rename_note(name: str, new_name: str) -> str:
    load(name)
    if path_of(new_name).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"A note called {new_name} already exists.")
    path_of(name).replace(path_of(new_name))
    return f"Renamed {name} to {new_name}."


@server.tool("Delete a note for good.", CHANGES, name=NAME)
def delete_note(name: str) -> str:
    load(name)
    path_of(name).unlink()
    return f"Deleted the note {name}."


@server.tool("List all the notes by name, with their lengths in lines.", READS)
def list_notes() -> str:
    rows = [f"- {name} ({len(lines_of(load(name)))} line(s))" for name in names()]
    return "\n".join([f"{len(rows)} note(s):", *rows]) if rows else "No notes yet."


@server.tool(
    "Find the lines, in all notes, that contain some plain text. Case is ignored.",
    READS,
    query=string("Text to look for within a line", minLength=1),
)
def search_notes(query: str) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    hits = [
        f"{name}:{at}: " + line.removesuffix("\n")
        for name in names()
        for at, line in enumerate(lines_of(load(name)), 1)
        if pattern.search(line)
    ]
    return "\n".join([f"{len(hits)} matching line(s):", *hits]) if hits else "No matches."


server.serve()
