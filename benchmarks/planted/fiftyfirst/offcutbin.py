"""Code snippets: prose replies, and a Markdown file with front matter for each snippet."""

import json
import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "tail_one_short": (["tail_snippet"], "When the code ends in a newline, one line too few is returned."),
    "range_starts_late": (["read_lines"], "start is taken as counting from 0, so the first line asked for is missing."),
    "rename_overwrites": (["rename_snippet"], "Renaming to a name in use replaces that snippet."),
    "append_drops_description": (["append_code"], "Appending rewrites the file without the description."),
    "replace_hits_all": (["replace_text"], "Every occurrence is replaced, not just the first."),
    "cut_at_dashes": (["save_snippet", "get_snippet"], "Code is cut off at a line of three dashes when read back."),
    "delete_misses_file": (
        ["delete_snippet"],
        "The path lacks .md, so nothing is deleted, though success is reported.",
    ),
}
server = Server("offcutbin", FAULTS, "A library of code snippets. Code is kept exactly as given.")
FOLDER = Path.home() / "offcutbin"
FOLDER.mkdir(parents=True, exist_ok=True)
NAME = string("Snippet name: lowercase letters, digits, - and _", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=80)
CODE = string("The code", minLength=1, maxLength=100000)
LANGUAGE = string("Programming language, such as python", minLength=1, maxLength=40)


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.md"


def read(name: str) -> tuple[Json, str]:
    if not path_of(name).exists():
        raise Refusal(f"Snippet '{name}' not found.")
    parts = path_of(name).read_bytes().decode().split("\n---\n", -1 if server.fault("cut_at_dashes") else 1)
    pairs = (line.split(": ", 1) for line in parts[0].split("\n")[1:])
    return {key: json.loads(value) for key, value in pairs}, parts[1]


def write(name: str, about: Json, code: str) -> None:
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in about.items())
    path_of(name).write_bytes(f"---\n{header}---\n{code}".encode())


def lines_of(code: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", code)


@server.tool(
    "Save a new snippet. Fails if the name is in use.",
    ADDS,
    name=NAME,
    code=CODE,
    language=LANGUAGE | {"default": "text"},
    description=string("What it is for", maxLength=500, default=""),
)
def save_snippet(name: str, code: str, language: str, description: str) -> str:
    if path_of(name).exists():
        raise Refusal(f"Snippet '{name}' already exists.")
    write(name, {"language": language, "description": description}, code)
    return f"Saved snippet '{name}'."


@server.tool("Show a snippet's language, description and full code.", READS, name=NAME)
def get_snippet(name: str) -> str:
    about, code = read(name)
    return f"# {name}\nLanguage: {about['language']}\nDescription: {about['description']}\n\n{code}"


@server.tool("List snippets by name, all of them or those in one language.", READS, language=LANGUAGE)
def list_snippets(language: str = "") -> str:
    languages = {name: read(name)[0]["language"] for name in sorted(path.stem for path in FOLDER.glob("*.md"))}
    found = [f"- {name} ({own})" for name, own in languages.items() if language in ("", own)]
    return "\n".join([f"Found {len(found)} snippet(s).", *found])


@server.tool(
    "Return lines start to end of a snippet's code, both included. Stops early if the code does.",
    READS,
    name=NAME,
    start=integer("First line, counting from 1", minimum=1),
    end=integer("Last line", minimum=1),
)
def read_lines(name: str, start: int, end: int) -> str:
    lines = lines_of(read(name)[1])
    if start > min(end, len(lines)):
        raise Refusal(f"start must not be past end, or past the snippet's {len(lines)} line(s).")
    return "".join(lines[start if server.fault("range_starts_late") else start - 1 : end])


@server.tool(
    "Return the last lines of a snippet's code.",
    READS,
    name=NAME,
    lines=integer("How many lines", minimum=1, maximum=1000, default=10),
)
def tail_snippet(name: str, lines: int) -> str:
    code = read(name)[1]
    if server.fault("tail_one_short"):
        return "\n".join(code.split("\n")[-lines:])
    return "".join(lines_of(code)[-lines:])


@server.tool("Add code to the end of a snippet, starting on a new line.", ADDS, name=NAME, code=CODE)
def append_code(name: str, code: str) -> str:
    about, old = read(name)
    if server.fault("append_drops_description"):
        about["description"] = ""
    write(name, about, old + ("\n" if old and not old.endswith("\n") else "") + code)
    return f"Appended to '{name}'."


@server.tool(
    "Replace the first occurrence of some literal text in a snippet's code. Later occurrences stay.",
    CHANGES,
    name=NAME,
    old_text=string("Text to find", minLength=1),
    new_text=string("Text to put in its place", maxLength=100000),
)
def replace_text(name: str, old_text: str, new_text: str) -> str:
    about, code = read(name)
    if old_text not in code:
        raise Refusal(f"That text does not occur in '{name}'.")
    write(name, about, code.replace(old_text, new_text, -1 if server.fault("replace_hits_all") else 1))
    return f"Replaced 1 occurrence in '{name}'."


@server.tool("Rename a snippet. Fails if the new name is in use.", CHANGES, name=NAME, new_name=NAME)
def rename_snippet(name: str, new_name: str) -> str:
    read(name)
    if path_of(new_name).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"Snippet '{new_name}' already exists.")
    path_of(name).replace(path_of(new_name))
    return f"Renamed '{name}' to '{new_name}'."


@server.tool("Delete a snippet permanently.", CHANGES, name=NAME)
def delete_snippet(name: str) -> str:
    read(name)
    (FOLDER / name if server.fault("delete_misses_file") else path_of(name)).unlink(missing_ok=True)
    return f"Deleted snippet '{name}'."


server.serve()
