"""Logbooks for a building's boilers, pumps and lifts: names as ids, plain text, line ranges, a text file for each."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "tail_one_short": (["tail_logbook"], "The tail has one entry fewer than was asked for."),
    "range_starts_late": (["read_logbook"], "A given start is taken as counted from 0, so its entry is left out."),
    "amend_every_copy": (["amend_entry"], "The old text is replaced wherever it occurs in the logbook."),
    "rename_overwrites": (["rename_logbook"], "Renaming to a name in use replaces that logbook."),
    "accents_mangled": (
        ["write_entry", "read_logbook"],
        "Entries are appended as ASCII, so other characters become ?.",
    ),
    "grep_first_only": (["grep_logbooks"], "The search stops at the first match in each logbook."),
}
server = Server("plantroom", FAULTS, "Each piece of building plant has a logbook on disk, one entry to a line.")
ROOT = Path.home() / "plantroom"
ROOT.mkdir(parents=True, exist_ok=True)
NAME = string(
    "The logbook's name, such as boiler-1: lower-case letters, digits, - and _.", pattern="^[a-z0-9_-]{1,64}$"
)
TEXT = string("The entry, on one line.", minLength=1, maxLength=2000)


def path(name: str) -> Path:
    return ROOT / f"{name}.log"


def names() -> list[str]:
    return sorted(file.stem for file in ROOT.glob("*.log"))


def entries(name: str) -> list[str]:
    if not path(name).exists():
        raise Refusal(f"Error: no logbook named {name}")
    return path(name).read_text(encoding="utf-8").splitlines()


def one_line(text: str) -> None:
    if text.splitlines() != [text]:
        raise Refusal("Error: an entry must not contain a line break")


def numbered(lines: list[str]) -> list[str]:
    return [f"{place}\t{text}" for place, text in enumerate(lines, 1)]


@server.tool("Create an empty logbook. Fails if the name is in use.", ADDS, name=NAME)
def new_logbook(name: str) -> str:
    if path(name).exists():
        raise Refusal(f"Error: logbook {name} already exists")
    path(name).touch()
    return f"Created logbook {name}"


@server.tool("List the logbooks and how many entries each has.", READS)
def ls_logbooks() -> str:
    return "\n".join(f"{name} (entries: {len(entries(name))})" for name in names()) or "(no logbooks)"


@server.tool("Append an entry, such as a reading or a repair, to an existing logbook.", ADDS, name=NAME, text=TEXT)
def write_entry(name: str, text: str) -> str:
    one_line(text)
    count = len(entries(name))
    with path(name).open(
        "a", encoding="ascii" if server.fault("accents_mangled") else "utf-8", errors="replace"
    ) as file:
        file.write(text + "\n")
    return f"Wrote entry {count + 1} in {name}"


@server.tool(
    "Read a logbook's numbered entries: all of them, or those from start to end.",
    READS,
    name=NAME,
    start=integer("The first entry to show, counted from 1.", minimum=1),
    end=integer("The last entry to show, inclusive.", minimum=1),
)
def read_logbook(name: str, start: int = 0, end: int | None = None) -> str:
    if end is not None and end < start:
        raise Refusal("Error: end is before start")
    first = start if server.fault("range_starts_late") else max(start - 1, 0)
    return "\n".join(numbered(entries(name))[first:end]) or "(no entries)"


@server.tool(
    "Show the last entries of a logbook, oldest first.",
    READS,
    name=NAME,
    count=integer("How many entries.", minimum=1, default=10),
)
def tail_logbook(name: str, count: int) -> str:
    lines = numbered(entries(name))
    first = len(lines) - count + (1 if server.fault("tail_one_short") else 0)
    return "\n".join(lines[max(first, 0) :]) or "(no entries)"


@server.tool(
    "Replace the text of one entry. The other entries are untouched.",
    CHANGES,
    name=NAME,
    entry=integer("The entry's number.", minimum=1),
    text=TEXT,
)
def amend_entry(name: str, entry: int, text: str) -> str:
    one_line(text)
    lines = entries(name)
    if entry > len(lines):
        raise Refusal(f"Error: {name} has no entry {entry}")
    if server.fault("amend_every_copy"):
        lines = [line.replace(lines[entry - 1], text) for line in lines]
    else:
        lines[entry - 1] = text
    path(name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return f"Amended entry {entry} in {name}"


@server.tool(
    "Find every entry, in all logbooks, that contains the text. Gives logbook:number: entry.",
    READS,
    text=string("Literal text, not a pattern.", minLength=1),
    match_case=boolean("Tell capitals from small letters.", default=False),
)
def grep_logbooks(text: str, match_case: bool) -> str:
    fold, found = str if match_case else str.casefold, []
    for name in names():
        for place, line in enumerate(entries(name), 1):
            if fold(text) in fold(line):
                found.append(f"{name}:{place}: {line}")
                if server.fault("grep_first_only"):
                    break
    return "\n".join(found) or "(no matches)"


@server.tool("Rename a logbook. Fails if the new name is in use.", CHANGES, name=NAME, new_name=NAME)
def rename_logbook(name: str, new_name: str) -> str:
    entries(name)
    if path(new_name).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"Error: logbook {new_name} already exists")
    path(name).replace(path(new_name))
    return f"Renamed {name} to {new_name}"


@server.tool("Delete a logbook and all its entries.", CHANGES, name=NAME)
def rm_logbook(name: str) -> str:
    entries(name)
    path(name).unlink()
    return f"Deleted logbook {name}"


server.serve()
