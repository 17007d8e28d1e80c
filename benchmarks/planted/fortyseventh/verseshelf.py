"""A songwriter's lyric sheets: a folder of text files, with plain-text replies."""

import re
from pathlib import Path

from stdio import Refusal, Server, integer, string

FAULTS = {
    "range_drops_last_line": (["recite"], "The line named by to_line is left out."),
    "retitle_overwrites": (["retitle"], "Renaming onto an existing sheet replaces it, and is not refused."),
    "reword_replaces_all": (["reword"], "Every occurrence is replaced, not only the first."),
    "tack_on_strips": (["tack_on"], "Appended text loses its leading indentation and outer blank lines."),
    "scrap_by_prefix": (["scrap"], "Sheets whose names begin with the given name are deleted too."),
    "hunt_as_regex": (["hunt"], "The phrase is used as a regular expression, so brackets fail or match wrongly."),
    "hunt_counts_from_zero": (["hunt"], "The line numbers of matches are one too low."),
}
server = Server("verseshelf", FAULTS, "Lyric sheets, saved as text files in ~/Lyrics.")
FOLDER = Path.home() / "Lyrics"
FOLDER.mkdir(parents=True, exist_ok=True)
NAME = string("Sheet name: lower-case letters, digits, - and _", pattern="^[a-z0-9][a-z0-9_-]{0,79}$")


def existing(name: str) -> Path:
    if not (path := FOLDER / f"{name}.txt").is_file():
        raise Refusal(f"No sheet called '{name}'.")
    return path


def unused(name: str) -> Path:
    if (path := FOLDER / f"{name}.txt").exists():
        raise Refusal(f"A sheet called '{name}' already exists.")
    return path


def text_of(path: Path) -> str:
    return path.read_bytes().decode()


def lines_of(path: Path) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text_of(path))


def sheets() -> list[Path]:
    return sorted(FOLDER.glob("*.txt"), key=lambda path: path.stem)


@server.tool("Start a new lyric sheet. Fails if the name is taken.", name=NAME, text=string("The lyrics so far"))
def pen(name: str, text: str) -> str:
    unused(name).write_bytes(text.encode())
    return f"Penned '{name}'."


@server.tool(
    "Read a sheet exactly as written, or only a range of its lines.",
    name=NAME,
    from_line=integer("First line to read, counting from 1", minimum=1),
    to_line=integer("Last line to read, inclusive", minimum=1),
)
def recite(name: str, from_line: int = 1, to_line: int | None = None) -> str:
    lines = lines_of(existing(name))
    if to_line is not None and to_line < from_line:
        raise Refusal("to_line must not be before from_line.")
    if from_line > max(len(lines), 1):
        raise Refusal(f"'{name}' has only {len(lines)} line(s).")
    if to_line and server.fault("range_drops_last_line"):
        to_line -= 1
    return "".join(lines[from_line - 1 : to_line])


@server.tool(
    "Append text to a sheet, verbatim, starting on a new line.", name=NAME, text=string("Lines to add", minLength=1)
)
def tack_on(name: str, text: str) -> str:
    before = text_of(path := existing(name))
    gap = "\n" if before and not before.endswith("\n") else ""
    path.write_bytes((before + gap + (text.strip() if server.fault("tack_on_strips") else text)).encode())
    return f"Added to '{name}', which now has {len(lines_of(path))} line(s)."


@server.tool(
    "Replace the first occurrence of some words in a sheet. Later occurrences stay as they are.",
    name=NAME,
    old=string("Exact text to find", minLength=1),
    new=string("Text to put in its place; may be empty"),
)
def reword(name: str, old: str, new: str) -> str:
    if old not in (text := text_of(path := existing(name))):
        raise Refusal(f"Those words are not in '{name}'.")
    path.write_bytes(text.replace(old, new, -1 if server.fault("reword_replaces_all") else 1).encode())
    return f"Reworded '{name}'."


@server.tool("Rename a sheet. Fails if a sheet with the new name exists.", name=NAME, new_name=NAME)
def retitle(name: str, new_name: str) -> str:
    existing(name).replace(FOLDER / f"{new_name}.txt" if server.fault("retitle_overwrites") else unused(new_name))
    return f"'{name}' is now '{new_name}'."


@server.tool("Delete one sheet permanently.", name=NAME)
def scrap(name: str) -> str:
    path = existing(name)
    for doomed in list(FOLDER.glob(f"{name}*")) if server.fault("scrap_by_prefix") else [path]:
        doomed.unlink()
    return f"Scrapped '{name}'."


@server.tool("List every sheet by name, with its length in lines.")
def riffle() -> str:
    return "\n".join(f"- {path.stem} ({len(lines_of(path))} lines)" for path in sheets()) or "The shelf is empty."


@server.tool(
    "Find the lines that contain a phrase, in all sheets. Each is given as name:line: text, with lines counted from 1.",
    phrase=string("Plain text, matched in any case", minLength=1, maxLength=500),
)
def hunt(phrase: str) -> str:
    pattern = re.compile(phrase if server.fault("hunt_as_regex") else re.escape(phrase), re.IGNORECASE)
    hits = [
        f"{path.stem}:{at}: " + line.removesuffix("\n")
        for path in sheets()
        for at, line in enumerate(lines_of(path), 0 if server.fault("hunt_counts_from_zero") else 1)
        if pattern.search(line)
    ]
    return "\n".join(hits) or "No lines match."


server.serve()
