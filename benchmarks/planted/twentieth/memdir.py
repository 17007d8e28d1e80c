"""An agent's memory as a folder of text files, behind one tool with an action argument."""

import re
from pathlib import Path
from typing import Any

from stdio import Refusal, Server, integer, string

FAULTS = {
    "view_drops_last_line": (["memory"], "A view with end_line stops one line early."),
    "replace_ambiguous": (["memory"], "A replace of text that occurs several times changes them all, not failing."),
    "rename_overwrites": (["memory"], "A rename onto an existing file replaces that file."),
    "insert_eats_line": (["memory"], "An insert removes the line that should follow the new text."),
    "search_as_regex": (["memory"], "The query is read as a regular expression, so brackets fail or miss."),
    "append_glues": (["memory"], "An append to a file with no final newline continues its last line."),
    "delete_by_prefix": (["memory"], "A delete removes every file whose name starts with the name given."),
}
server = Server("memdir", FAULTS, "Check your memory before you start a task. The files are kept between sessions.")
ROOT = Path.home() / ".memdir"
NAME = {"pattern": "^[a-z0-9][a-z0-9._-]*$", "maxLength": 80}
NEEDS = {
    "list": [],
    "view": ["name"],
    "create": ["name", "text"],
    "append": ["name", "text"],
    "insert": ["name", "after_line", "text"],
    "replace": ["name", "old_text", "text"],
    "rename": ["name", "new_name"],
    "delete": ["name"],
    "search": ["query"],
}


def read(name: str) -> str:
    if not (ROOT / name).is_file():
        raise Refusal(f"There is no memory file named {name}.")
    return (ROOT / name).read_bytes().decode()


def write(name: str, text: str) -> None:
    (ROOT / name).write_bytes(text.encode())


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def view(name: str, start: int, end: int | None) -> str:
    lines = lines_of(read(name))
    if start > max(len(lines), 1) or (end is not None and end < start):
        raise Refusal(f"Invalid line range: {name} has {len(lines)} line(s).")
    if end is not None and server.fault("view_drops_last_line"):
        end -= 1
    return "".join(lines[start - 1 : end])


def insert(name: str, after: int, text: str) -> str:
    lines = lines_of(read(name))
    if after > len(lines):
        raise Refusal(f"Cannot insert after line {after}: {name} has {len(lines)} line(s).")
    rest = lines[after + 1 :] if server.fault("insert_eats_line") else lines[after:]
    write(name, ended("".join(lines[:after])) + ended(text) + "".join(rest))
    return f"Inserted after line {after} of {name}."


def replace(name: str, old: str, new: str) -> str:
    content = read(name)
    if old not in content:
        raise Refusal(f"old_text does not occur in {name}.")
    if content.find(old) != content.rfind(old) and not server.fault("replace_ambiguous"):
        raise Refusal(f"old_text occurs more than once in {name}. Give more context.")
    write(name, content.replace(old, new))
    return f"Edited {name}."


def search(query: str) -> str:
    pattern = re.compile(query if server.fault("search_as_regex") else re.escape(query), re.IGNORECASE)
    hits = [
        f"{path.name}:{number}: " + line.removesuffix("\n")
        for path in sorted(ROOT.iterdir())
        for number, line in enumerate(lines_of(read(path.name)), 1)
        if pattern.search(line)
    ]
    return "\n".join(hits) or "No matches."


@server.tool(
    "Read and edit your memory files. Actions: list (all files with their sizes); view (a file, or start_line to "
    "end_line of it); create (a new file; fails if it exists); append (add text at the end, on a new line); insert "
    "(add text as new lines after after_line); replace (swap old_text for text; fails unless old_text occurs exactly "
    "once); rename (fails if new_name exists); delete (one file); search (the lines of all files that contain query).",
    action=string("What to do.", enum=list(NEEDS)),
    name=string("The file, such as project-notes.md. For all actions but list and search.", **NAME),
    text=string("The text to write. For create, append, insert and replace."),
    old_text=string("For replace: the exact text to find.", minLength=1),
    new_name=string("For rename: the new file name.", **NAME),
    after_line=integer("For insert: the line to insert after. 0 is the top of the file.", minimum=0),
    start_line=integer("For view: the first line, counted from 1.", minimum=1),
    end_line=integer("For view: the last line, inclusive.", minimum=1),
    query=string("For search: plain text within one line, in any case.", minLength=1),
)
def memory(action: str, **given: Any) -> str:
    if missing := [key for key in NEEDS[action] if key not in given]:
        raise Refusal(f"The {action} action needs {', '.join(missing)}.")
    ROOT.mkdir(parents=True, exist_ok=True)
    name, text = given.get("name", ""), given.get("text", "")
    match action:
        case "list":
            return "\n".join(f"{p.name} ({p.stat().st_size} bytes)" for p in sorted(ROOT.iterdir())) or "No files yet."
        case "view":
            return view(name, given.get("start_line", 1), given.get("end_line"))
        case "create":
            if (ROOT / name).exists():
                raise Refusal(f"{name} already exists.")
            write(name, text)
            return f"Created {name}."
        case "append":
            content = read(name)
            write(name, (ended(content) if text and not server.fault("append_glues") else content) + text)
            return f"Appended to {name}."
        case "insert":
            return insert(name, given["after_line"], text)
        case "replace":
            return replace(name, given["old_text"], text)
        case "rename":
            read(name)
            if (ROOT / given["new_name"]).exists() and not server.fault("rename_overwrites"):
                raise Refusal(f"{given['new_name']} already exists.")
            (ROOT / name).rename(ROOT / given["new_name"])
            return f"Renamed {name} to {given['new_name']}."
        case "delete":
            read(name)
            for path in list(ROOT.glob(f"{name}*")) if server.fault("delete_by_prefix") else [ROOT / name]:
                path.unlink()
            return f"Deleted {name}."
    return search(given["query"])


if __name__ == "__main__":
    server.serve()
