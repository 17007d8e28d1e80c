"""Plain-text sheets in one folder: hyphenated tool names, line-based reads and replies in prose."""

import re
from collections.abc import Callable
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "range_drops_last": (["read-sheet"], "to_line, which is inclusive, is left out."),
    "tail_one_short": (["tail-sheet"], "The final newline counts as a line, so the tail is one line short."),
    "substitutes_everywhere": (["substitute-text"], "Every occurrence is replaced, not only the first."),
    "retitle_clobbers": (["retitle-sheet"], "A sheet that already has the new name is overwritten."),
    "rewrite_keeps_end": (["write-sheet"], "Writing shorter text leaves the end of the old text after it."),
    "scour_as_regex": (["scour-sheets"], "The phrase is taken as a regular expression, so brackets miss or fail."),
    "size_in_characters": (["list-sheets"], "The size in bytes counts characters, and is too small for accented text."),
}
server = Server("quirebox", FAULTS, "Plain-text sheets, kept as UTF-8 files in ~/quirebox.")
FOLDER = Path.home() / "quirebox"
FOLDER.mkdir(parents=True, exist_ok=True)
NAME = string("Sheet name, without folders, such as ideas.txt", pattern="^[A-Za-z0-9][A-Za-z0-9 ._-]{0,99}$")


def hyphenated(function: Callable[..., str]) -> Callable[..., str]:
    function.__name__ = function.__name__.replace("_", "-")
    return function


def existing(name: str) -> Path:
    if not (FOLDER / name).is_file():
        raise Refusal(f"No sheet is called {name}.")
    return FOLDER / name


def text_of(name: str) -> str:
    return existing(name).read_bytes().decode()


def lines_of(name: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text_of(name))


def names() -> list[str]:
    return sorted(file.name for file in FOLDER.iterdir() if file.is_file())


@server.tool("Create a sheet, or replace all of its text.", IDEMPOTENT, name=NAME, text=string("The whole text"))
@hyphenated
def write_sheet(name: str, text: str) -> str:
    path = FOLDER / name
    with path.open("r+b" if path.exists() and server.fault("rewrite_keeps_end") else "wb") as file:
        file.write(text.encode())
    return f"Wrote {name}."


@server.tool(
    "Add text to the end of an existing sheet, exactly as given.",
    ADDS,
    name=NAME,
    text=string("Text to add", minLength=1),
)
@hyphenated
def extend_sheet(name: str, text: str) -> str:
    with existing(name).open("ab") as file:
        file.write(text.encode())
    return f"Extended {name}."


@server.tool(
    "Read a sheet, whole or a range of its lines. Lines past the end are simply absent.",
    READS,
    name=NAME,
    from_line=integer("First line, counted from 1", minimum=1, default=1),
    to_line=integer("Last line, inclusive", minimum=1),
)
@hyphenated
def read_sheet(name: str, from_line: int, to_line: int | None = None) -> str:
    if to_line is not None and to_line < from_line:
        raise Refusal("to_line comes before from_line.")
    if to_line and server.fault("range_drops_last"):
        to_line -= 1
    return "".join(lines_of(name)[from_line - 1 : to_line])


@server.tool("Read the last lines of a sheet.", READS, name=NAME, lines=integer("How many", minimum=1, default=10))
@hyphenated
def tail_sheet(name: str, lines: int) -> str:
    if server.fault("tail_one_short"):
        return "\n".join(text_of(name).split("\n")[-lines:])
    return "".join(lines_of(name)[-lines:])


@server.tool(
    "Replace the first occurrence of some text in a sheet. Fails if it doesn't occur.",
    CHANGES,
    name=NAME,
    old=string("Exact text to find", minLength=1),
    new=string("What to put in its place"),
)
@hyphenated
def substitute_text(name: str, old: str, new: str) -> str:
    if old not in (text := text_of(name)):
        raise Refusal(f"That text isn't in {name}.")
    existing(name).write_bytes(text.replace(old, new, -1 if server.fault("substitutes_everywhere") else 1).encode())
    return f"Edited {name}."


@server.tool("Rename a sheet. Fails if the new name is in use.", CHANGES, name=NAME, new_name=NAME)
@hyphenated
def retitle_sheet(name: str, new_name: str) -> str:
    source = existing(name)
    if (FOLDER / new_name).exists() and not server.fault("retitle_clobbers"):
        raise Refusal(f"{new_name} already exists.")
    source.replace(FOLDER / new_name)
    return f"{name} is now {new_name}."


@server.tool(
    "Find the lines, in all sheets, that contain a phrase. The match is literal and case-sensitive.",
    READS,
    phrase=string("Text to find within one line", minLength=1),
)
@hyphenated
def scour_sheets(phrase: str) -> str:
    pattern = re.compile(phrase if server.fault("scour_as_regex") else re.escape(phrase))
    found = [
        f"{name}:{number}: {line}"
        for name in names()
        for number, line in enumerate((line.removesuffix("\n") for line in lines_of(name)), 1)
        if pattern.search(line)
    ]
    return "\n".join(found) or "No matches."


@server.tool("List the sheets by name, with their sizes in bytes.", READS)
@hyphenated
def list_sheets() -> str:
    def size(name: str) -> int:
        return len(text_of(name)) if server.fault("size_in_characters") else existing(name).stat().st_size

    return "\n".join(f"{name} ({size(name)} bytes)" for name in names()) or "No sheets yet."


@server.tool("Delete a sheet.", CHANGES, name=NAME)
@hyphenated
def pulp_sheet(name: str) -> str:
    existing(name).unlink()
    return f"Deleted {name}."


server.serve()
