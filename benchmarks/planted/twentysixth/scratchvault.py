"""An agent's working notes: a Markdown file per note, names as ids, text replies and no annotations."""

import re
from pathlib import Path

from stdio import Refusal, Server, boolean, integer, string

FAULTS = {
    "write_strips": (["write_note", "read_note"], "Leading indentation and trailing whitespace are lost on writing."),
    "end_exclusive": (["read_note"], "A range of lines leaves out its last line."),
    "append_joins": (["append_to_note"], "Appended text is glued to the last line instead of starting a new one."),
    "replaces_all": (["replace_in_note"], "Every occurrence is replaced, even when replace_all is false."),
    "rename_clobbers": (["rename_note"], "Renaming to a name that is taken overwrites that note."),
    "delete_by_prefix": (["delete_note"], "Deleting a note also deletes the notes whose names start with its name."),
    "grep_regex": (["grep_notes"], "The text is used as a regular expression, so brackets and the like break it."),
}
server = Server("scratchvault", FAULTS, "Working notes, kept as Markdown files in ~/scratchvault.")
VAULT = Path.home() / "scratchvault"
VAULT.mkdir(parents=True, exist_ok=True)
NAME = string("A note's name: lower-case letters, digits, - and _", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=100)


def path_of(name: str) -> Path:
    return VAULT / f"{name}.md"


def existing(name: str) -> Path:
    if not path_of(name).exists():
        raise Refusal(f"No note named '{name}'.")
    return path_of(name)


def load(name: str) -> str:
    return existing(name).read_bytes().decode()


def save(name: str, content: str) -> None:
    path_of(name).write_bytes(content.encode())


def lines_of(name: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", load(name))


def names() -> list[str]:
    return sorted(path.stem for path in VAULT.glob("*.md"))


@server.tool(
    "Save a note exactly as given. Fails if the name is taken, unless overwrite is true.",
    name=NAME,
    content=string("The Markdown text"),
    overwrite=boolean("Replace an existing note", default=False),
)
def write_note(name: str, content: str, overwrite: bool) -> str:
    if path_of(name).exists() and not overwrite:
        raise Refusal(f"A note named '{name}' already exists.")
    save(name, content.strip() if server.fault("write_strips") else content)
    return f"Saved **{name}**."


@server.tool(
    "Read a note, whole or a range of its lines.",
    name=NAME,
    start_line=integer("The first line to return, counted from 1", minimum=1, default=1),
    end_line=integer("The last line to return, inclusive", minimum=1),
)
def read_note(name: str, start_line: int, end_line: int | None = None) -> str:
    if end_line and end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if end_line and server.fault("end_exclusive"):
        end_line -= 1
    return "".join(lines_of(name)[start_line - 1 : end_line])


@server.tool("Add text to the end of a note, on a new line.", name=NAME, text=string("The text to add", minLength=1))
def append_to_note(name: str, text: str) -> str:
    content = load(name)
    if content and not content.endswith("\n") and not server.fault("append_joins"):
        content += "\n"
    save(name, content + text)
    return f"Appended to **{name}**."


@server.tool(
    "Replace the first occurrence of some text in a note. Fails if the text is not there.",
    name=NAME,
    old_text=string("The exact text to find", minLength=1),
    new_text=string("What to put in its place"),
    replace_all=boolean("Replace every occurrence, not just the first", default=False),
)
def replace_in_note(name: str, old_text: str, new_text: str, replace_all: bool) -> str:
    content = load(name)
    if old_text not in content:
        raise Refusal(f"That text is not in '{name}'.")
    save(name, content.replace(old_text, new_text, -1 if replace_all or server.fault("replaces_all") else 1))
    return f"Edited **{name}**."


@server.tool("Rename a note. Fails if the new name is taken.", name=NAME, new_name=NAME)
def rename_note(name: str, new_name: str) -> str:
    source = existing(name)
    if path_of(new_name).exists() and not server.fault("rename_clobbers"):
        raise Refusal(f"A note named '{new_name}' already exists.")
    source.rename(path_of(new_name))
    return f"Renamed **{name}** to **{new_name}**."


@server.tool("Delete one note.", name=NAME)
def delete_note(name: str) -> str:
    target = existing(name)
    for path in [*VAULT.glob(f"{name}*")] if server.fault("delete_by_prefix") else [target]:
        path.unlink()
    return f"Deleted **{name}**."


@server.tool("List all notes in alphabetical order.", prefix=string("Only names that start with this", default=""))
def list_notes(prefix: str) -> str:
    found = [f"- **{name}** ({len(lines_of(name))} lines)" for name in names() if name.startswith(prefix)]
    return "\n".join([f"# Notes ({len(found)})", *found])


@server.tool(
    "Show every line, in any note, that contains some text.",
    text=string("Literal text within one line, not a pattern", minLength=1),
    case_sensitive=boolean("Whether case must match", default=False),
)
def grep_notes(text: str, case_sensitive: bool) -> str:
    pattern = re.compile(
        text if server.fault("grep_regex") else re.escape(text), 0 if case_sensitive else re.IGNORECASE
    )
    hits = [
        f"- {name}:{position}: " + line.removesuffix("\n")
        for name in names()
        for position, line in enumerate(lines_of(name), 1)
        if pattern.search(line)
    ]
    return "\n".join([f"# Matches ({len(hits)})", *hits])


if __name__ == "__main__":
    server.serve()
