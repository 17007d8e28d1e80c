"""A novelist's chapters: one Markdown file each, addressed by name, with text edits and prose replies."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, string

FAULTS = {
    "revise_all": (["revise_passage"], "Every occurrence is replaced, not only the first."),
    "preview_writes": (["revise_passage"], "A preview saves the change."),
    "revise_eats_backslashes": (["revise_passage"], "Backslashes in the new text are read as regex escapes."),
    "append_strips_blanks": (["continue_chapter"], "Appending removes the blank lines of the existing text."),
    "retitle_overwrites": (["retitle_chapter"], "Renaming to a name in use destroys that chapter."),
    "stale_read": (["read_chapter", "continue_chapter"], "Once read, a chapter doesn't show text appended later."),
    "search_case_sensitive": (["find_in_manuscript"], "The case-insensitive search misses queries with capitals."),
}
server = Server("manuscript", FAULTS, "Keeps the chapters of a book as Markdown files.")
FOLDER = Path.home() / "manuscript"
NAME = string(
    "The chapter's name: letters, digits, spaces, - and _.", pattern="^[A-Za-z0-9][A-Za-z0-9 _-]*$", maxLength=120
)
cache: dict[str, str] = {}


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.md"


def load(name: str) -> str:
    if not path_of(name).exists():
        raise Refusal(f'There is no chapter called "{name}".')
    return path_of(name).read_bytes().decode()


def save(name: str, text: str, refresh: bool = True) -> None:
    FOLDER.mkdir(exist_ok=True)
    path_of(name).write_bytes(text.encode())
    if refresh:
        cache.pop(name, None)


@server.tool("Start a new chapter. Fails if the name is in use.", ADDS, name=NAME, text=string("The opening text."))
def begin_chapter(name: str, text: str) -> str:
    if path_of(name).exists():
        raise Refusal(f'A chapter called "{name}" already exists.')
    save(name, text)
    return f'Started "{name}".'


@server.tool("Read the current text of a chapter.", READS, name=NAME)
def read_chapter(name: str) -> str:
    if server.fault("stale_read"):
        return cache.setdefault(name, load(name))
    return load(name)


@server.tool("Add a paragraph to the end of a chapter.", ADDS, name=NAME, text=string("The paragraph.", minLength=1))
def continue_chapter(name: str, text: str) -> str:
    old = load(name)
    if server.fault("append_strips_blanks"):
        old = "\n".join(line for line in old.split("\n") if line.strip())
    save(name, f"{old}\n\n{text}" if old else text, refresh=not server.fault("stale_read"))
    return f'Added {len(text.split())} words to "{name}".'


@server.tool(
    "Replace the first occurrence of a passage in a chapter. Both texts are taken literally.",
    CHANGES,
    name=NAME,
    old_text=string("The passage as it stands.", minLength=1),
    new_text=string("What to put in its place."),
    preview=boolean("Show the result without saving it.", default=False),
)
def revise_passage(name: str, old_text: str, new_text: str, preview: bool) -> str:
    text = load(name)
    if old_text not in text:
        raise Refusal(f'That passage is not in "{name}".')
    if server.fault("revise_eats_backslashes"):
        text = re.sub(re.escape(old_text), new_text, text, count=1)
    else:
        text = text.replace(old_text, new_text, -1 if server.fault("revise_all") else 1)
    if not preview or server.fault("preview_writes"):
        save(name, text)
    return f"Preview, not saved:\n\n{text}" if preview else f'Revised "{name}".'


@server.tool("Rename a chapter. Fails if the new name is in use.", CHANGES, name=NAME, new_name=NAME)
def retitle_chapter(name: str, new_name: str) -> str:
    load(name)
    if path_of(new_name).exists() and not server.fault("retitle_overwrites"):
        raise Refusal(f'A chapter called "{new_name}" already exists.')
    path_of(name).replace(path_of(new_name))
    cache.clear()
    return f'"{name}" is now "{new_name}".'


@server.tool("Delete a chapter.", CHANGES, name=NAME)
def scrap_chapter(name: str) -> str:
    load(name)
    path_of(name).unlink()
    return f'Scrapped "{name}".'


@server.tool("List the chapters with their word counts.", READS)
def table_of_contents() -> str:
    return "\n".join(f"- {name} ({len(load(name).split())} words)" for name in names()) or "No chapters yet."


@server.tool("Find the lines that contain a phrase, ignoring case.", READS, phrase=string("The phrase.", minLength=1))
def find_in_manuscript(phrase: str) -> str:
    wanted = phrase if server.fault("search_case_sensitive") else phrase.lower()
    hits = [
        f"{name}, line {number}: {line}"
        for name in names()
        for number, line in enumerate(load(name).split("\n"), 1)
        if wanted in line.lower()
    ]
    return "\n".join(hits) or "No matches."


server.serve()
