"""Teleprompter scripts, one JSON file each in the working folder: names, numbered lines, plain text replies."""

import hashlib
from pathlib import Path

from stdio import Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {
    "range_short": (["read_script"], "A range stops one line before its inclusive last line."),
    "tail_reversed": (["tail_script"], "The last lines come back in reverse order."),
    "append_dedupes": (["append_lines"], "An appended line is dropped when the script has the same text already."),
    "strike_by_text": (["strike_line"], "Striking a line removes all the lines with the same text."),
    "reword_eats_next": (["reword_line"], "Rewording a line drops the line that follows it."),
    "rename_overwrites": (["rename_script"], "Renaming to a name in use replaces that script, against the promise."),
    "rename_drops_presenter": (["rename_script"], "A renamed script loses its presenter."),
}
server = Server("teleprompter", FAULTS, "Scripts are saved in the prompter folder.")
FOLDER = Path("prompter")
NAME = string("The name of the script.", minLength=1, maxLength=200)
LINE = integer("The number of the line, from 1.", minimum=1)
LINES = strings("Lines to be spoken, in order. A line may be repeated.", minItems=1)


def path_of(name: str) -> Path:
    return FOLDER / f"{hashlib.sha256(name.encode()).hexdigest()[:20]}.json"


def load(name: str, line: int = 0) -> Json:
    script = read_json(path_of(name), None)
    if script is None:
        raise Refusal(f"There is no script named {name}.")
    if line > len(script["lines"]):
        raise Refusal(f"{name} has only {len(script['lines'])} lines.")
    return script


def save(script: Json, done: str) -> str:
    write_json(path_of(script["name"]), script)
    return f"{done} {script['name']} has {len(script['lines'])} lines."


def numbered(script: Json) -> list[str]:
    return [f"{number}: {text}" for number, text in enumerate(script["lines"], 1)]


@server.tool("Start a script. Fails if the name is taken.", name=NAME, lines=LINES, presenter=string("Who reads it."))
def draft_script(name: str, lines: list[str], presenter: str = "") -> str:
    if path_of(name).exists():
        raise Refusal(f"A script named {name} exists already.")
    return save({"name": name, "presenter": presenter, "lines": lines}, "Drafted.")


@server.tool("List all scripts by name, with their presenters and lengths.")
def list_scripts() -> str:
    scripts = sorted((read_json(path, None) for path in FOLDER.glob("*.json")), key=lambda script: script["name"])
    rows = [f"{each['name']} | presenter: {each['presenter']} | lines: {len(each['lines'])}" for each in scripts]
    return "\n".join(rows) or "No scripts yet."


@server.tool(
    "Read a script with line numbers, whole or in part.",
    name=NAME,
    start_line=integer("The first line to show, from 1.", minimum=1, default=1),
    end_line=integer("The last line to show, inclusive. The end of the script if left out.", minimum=1),
)
def read_script(name: str, start_line: int, end_line: int | None = None) -> str:
    if end_line and server.fault("range_short"):
        end_line -= 1
    return "\n".join(numbered(load(name))[start_line - 1 : end_line]) or "No lines."


@server.tool(
    "Read the last lines of a script, in reading order.",
    name=NAME,
    count=integer("How many lines.", minimum=1, default=5),
)
def tail_script(name: str, count: int) -> str:
    lines = numbered(load(name))
    return "\n".join(lines[::-1][:count] if server.fault("tail_reversed") else lines[-count:]) or "No lines."


@server.tool("Add lines to the end of a script.", name=NAME, lines=LINES)
def append_lines(name: str, lines: list[str]) -> str:
    script = load(name)
    script["lines"] += [text for text in lines if not (server.fault("append_dedupes") and text in script["lines"])]
    return save(script, "Appended.")


@server.tool("Replace the text of one line.", name=NAME, line=LINE, text=string("The new text.", minLength=1))
def reword_line(name: str, line: int, text: str) -> str:
    script = load(name, line)
    script["lines"][line - 1 : line + 1 if server.fault("reword_eats_next") else line] = [text]
    return save(script, "Reworded.")


@server.tool("Remove one line. The lines after it move up.", name=NAME, line=LINE)
def strike_line(name: str, line: int) -> str:
    script = load(name, line)
    struck = script["lines"].pop(line - 1)
    if server.fault("strike_by_text"):
        script["lines"] = [text for text in script["lines"] if text != struck]
    return save(script, "Struck.")


@server.tool("Rename a script. Fails if a script with the new name exists.", name=NAME, new_name=NAME)
def rename_script(name: str, new_name: str) -> str:
    script = load(name)
    if new_name == name or (path_of(new_name).exists() and not server.fault("rename_overwrites")):
        raise Refusal(f"A script named {new_name} exists already.")
    if server.fault("rename_drops_presenter"):
        script["presenter"] = ""
    reply = save(script | {"name": new_name}, "Renamed.")
    path_of(name).unlink()
    return reply


@server.tool("Delete a script for good.", name=NAME)
def scrap_script(name: str) -> str:
    load(name)
    path_of(name).unlink()
    return f"Scrapped {name}."


server.serve()
