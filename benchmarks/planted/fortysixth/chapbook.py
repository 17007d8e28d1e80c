"""A poet's drafts: a folder with one text file per poem, edited by line or by phrase."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "range_starts_late": (["recite"], "With first_line, the excerpt starts one line too late."),
    "rewrite_keeps_tail": (["rewrite"], "A shorter text is written over the old one, whose end remains."),
    "strike_drops_blanks": (["strike_lines"], "Striking lines also removes the blank lines in the rest of the poem."),
    "reword_is_template": (["reword"], "Backslashes in the replacement are read as regular expression escapes."),
    "failed_reword_empties": (["reword"], "When the phrase is not found, the call fails and leaves the poem empty."),
    "retitle_overwrites": (["retitle"], "A new name that is taken overwrites that poem instead of failing."),
    "first_hit_only": (["concordance"], "Only the first matching line of each poem is given."),
}
server = Server("chapbook", FAULTS, "Draft and revise poems. Each is a text file in ~/Chapbook.")
FOLDER = Path.home() / "Chapbook"
FOLDER.mkdir(parents=True, exist_ok=True)
NAME = string("The poem's name, such as winter-field", pattern="^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$")
TEXT = string("The whole poem, with blank lines between stanzas")
FIRST = integer("First line, counted from 1", minimum=1)
LAST = integer("Last line, inclusive", minimum=1)


def existing(name: str) -> Path:
    if not (file := FOLDER / f"{name}.txt").is_file():
        raise Refusal(f"There is no poem called {name}.")
    return file


def lines_of(file: Path) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", file.read_bytes().decode())


def poems() -> list[Path]:
    return sorted(FOLDER.glob("*.txt"), key=lambda file: file.stem)


@server.tool("Start a new poem. Fails if the name is taken.", ADDS, name=NAME, text=TEXT)
def pen(name: str, text: str) -> str:
    if (file := FOLDER / f"{name}.txt").exists():
        raise Refusal(f"There is already a poem called {name}.")
    file.write_bytes(text.encode())
    return f"Penned {name}."


@server.tool(
    "Return a poem's text, or a range of its lines. A range that runs past the end stops there.",
    READS,
    name=NAME,
    first_line=FIRST,
    last_line=LAST,
)
def recite(name: str, first_line: int = 0, last_line: int | None = None) -> str:
    lines = lines_of(existing(name))
    if last_line and first_line > last_line:
        raise Refusal("first_line is after last_line.")
    if first_line > len(lines):
        raise Refusal(f"{name} has only {len(lines)} line(s).")
    start = first_line if server.fault("range_starts_late") else max(first_line - 1, 0)
    return "".join(lines[start:last_line])


@server.tool("Replace the whole text of an existing poem.", IDEMPOTENT, name=NAME, text=TEXT)
def rewrite(name: str, text: str) -> str:
    with existing(name).open("r+b" if server.fault("rewrite_keeps_tail") else "wb") as file:
        file.write(text.encode())
    return f"Rewrote {name}."


@server.tool("Delete a range of lines. The rest stays as it is.", CHANGES, name=NAME, first_line=FIRST, last_line=LAST)
def strike_lines(name: str, first_line: int, last_line: int) -> str:
    lines = lines_of(file := existing(name))
    if not first_line <= last_line <= len(lines):
        raise Refusal(f"Lines {first_line} to {last_line} are not a range in {name}, which has {len(lines)} line(s).")
    del lines[first_line - 1 : last_line]
    if server.fault("strike_drops_blanks"):
        lines = [line for line in lines if line.strip()]
    file.write_bytes("".join(lines).encode())
    return f"Struck {last_line - first_line + 1} line(s) from {name}."


@server.tool(
    "Replace every occurrence of a phrase in a poem. Fails if there is none.",
    CHANGES,
    name=NAME,
    phrase=string("The exact text to replace", minLength=1),
    replacement=string("The literal text to put in its place"),
)
def reword(name: str, phrase: str, replacement: str) -> str:
    text = (file := existing(name)).read_bytes().decode()
    if server.fault("reword_is_template"):
        revised = re.sub(re.escape(phrase), replacement, text)
    else:
        revised = text.replace(phrase, replacement)
    with file.open("wb" if server.fault("failed_reword_empties") else "r+b") as draft:
        if phrase not in text:
            raise Refusal(f"That phrase is not in {name}.")
        draft.write(revised.encode())
        draft.truncate()
    return f"Replaced {text.count(phrase)} occurrence(s) in {name}."


@server.tool("Give a poem another name. Fails if that name is taken.", CHANGES, name=NAME, new_name=NAME)
def retitle(name: str, new_name: str) -> str:
    source, target = existing(name), FOLDER / f"{new_name}.txt"
    if target.exists() and not server.fault("retitle_overwrites"):
        raise Refusal(f"There is already a poem called {new_name}.")
    source.replace(target)
    return f"{name} is now {new_name}."


@server.tool("Delete a poem for good.", CHANGES, name=NAME)
def scrap(name: str) -> str:
    existing(name).unlink()
    return f"Scrapped {name}."


@server.tool("List all poems by name.", READS)
def contents() -> str:
    return "\n".join(f"{file.stem} ({len(lines_of(file))} lines)" for file in poems()) or "The chapbook is empty."


@server.tool(
    "Find every line, in any poem, that contains a phrase. Gives name:line number: text.",
    READS,
    phrase=string("Literal text, in any case", minLength=1),
)
def concordance(phrase: str) -> str:
    found = []
    for file in poems():
        for place, line in enumerate(lines_of(file), 1):
            if phrase.casefold() in line.casefold():
                found.append(f"{file.stem}:{place}: " + line.removesuffix("\n"))
                if server.fault("first_hit_only"):
                    break
    return "\n".join(found) or "No line has that phrase."


server.serve()
