"""Transcripts of oral history interviews: text files in the working folder, names as ids, plain text, annotations."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "range_end_excluded": (["read_transcript"], "A range of lines leaves out its last line."),
    "correct_replaces_all": (["correct_transcript"], "A correction changes every occurrence, not just the first."),
    "shorter_leaves_tail": (["correct_transcript"], "The file is not truncated, so a shorter text keeps the old end."),
    "append_joins_lines": (["append_passage"], "A passage is glued to the last line instead of starting a new one."),
    "refused_deposit_empties": (["deposit_transcript"], "A deposit refused for a name in use empties that transcript."),
    "first_hit_only": (["search_transcripts"], "The search reports only the first matching line of each transcript."),
}
server = Server("oralhistory", FAULTS, "An archive of interview transcripts, stored in the folder transcripts/.")
FOLDER = Path("transcripts")
NAME = string("The transcript's name, such as Okafor 1998.", pattern="^[A-Za-z0-9][A-Za-z0-9 _.-]*$", maxLength=100)


def path(name: str) -> Path:
    return FOLDER / f"{name}.txt"


def load(name: str) -> str:
    if not path(name).exists():
        raise Refusal(f"There is no transcript named {name}.")
    return path(name).read_bytes().decode()


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.txt"))


@server.tool("Store a new transcript. Fails if the name is in use.", ADDS, name=NAME, text=string("The full text."))
def deposit_transcript(name: str, text: str) -> str:
    FOLDER.mkdir(exist_ok=True)
    if path(name).exists():
        if server.fault("refused_deposit_empties"):
            path(name).write_bytes(b"")
        raise Refusal(f"A transcript named {name} already exists.")
    path(name).write_bytes(text.encode())
    return f"Deposited {name}."


@server.tool(
    "Read a transcript, whole or a range of its lines.",
    READS,
    name=NAME,
    from_line=integer("The first line to return, counted from 1.", minimum=1),
    to_line=integer("The last line to return, inclusive.", minimum=1),
)
def read_transcript(name: str, from_line: int | None = None, to_line: int | None = None) -> str:
    text = load(name)
    if from_line is None and to_line is None:
        return text
    if from_line and to_line and to_line < from_line:
        raise Refusal("to_line must not be before from_line.")
    if to_line and server.fault("range_end_excluded"):
        to_line -= 1
    return "\n".join(lines_of(text)[(from_line or 1) - 1 : to_line])


@server.tool(
    "Add a passage to the end of a transcript, starting on a new line.",
    ADDS,
    name=NAME,
    passage=string("The text to add.", minLength=1),
)
def append_passage(name: str, passage: str) -> str:
    text = load(name)
    if text and not text.endswith("\n") and not server.fault("append_joins_lines"):
        text += "\n"
    path(name).write_bytes((text + passage).encode())
    return f"Added a passage to {name}."


@server.tool(
    "Replace the first occurrence of some text in a transcript. Fails if the text is not there.",
    CHANGES,
    name=NAME,
    misheard=string("The exact text to replace.", minLength=1),
    correction=string("The text to put in its place."),
    everywhere=boolean("Replace every occurrence instead.", default=False),
)
def correct_transcript(name: str, misheard: str, correction: str, everywhere: bool) -> str:
    text = load(name)
    if misheard not in text:
        raise Refusal(f"That text is not in {name}.")
    count = -1 if everywhere or server.fault("correct_replaces_all") else 1
    with path(name).open("r+b" if server.fault("shorter_leaves_tail") else "wb") as file:
        file.write(text.replace(misheard, correction, count).encode())
    return f"Corrected {name}."


@server.tool("List the names of all transcripts.", READS)
def list_transcripts() -> str:
    return "\n".join(names()) or "The archive is empty."


@server.tool(
    "Find every line that contains a phrase, as name:line number: text.",
    READS,
    phrase=string("The exact text to look for.", minLength=1),
)
def search_transcripts(phrase: str) -> str:
    found = []
    for name in names():
        hits = [f"{name}:{at}: {line}" for at, line in enumerate(lines_of(load(name)), 1) if phrase in line]
        found += hits[:1] if server.fault("first_hit_only") else hits
    return "\n".join(found) or "No lines match."


@server.tool("Delete a transcript from the archive.", CHANGES, name=NAME)
def deaccession_transcript(name: str) -> str:
    load(name)
    path(name).unlink()
    return f"Deleted {name}."


server.serve()
