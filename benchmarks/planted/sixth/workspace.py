"""A virtual folder of text files: paths as keys, plain-text replies, one JSON file, annotations."""

from pathlib import Path

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "dry_run_writes": (["edit_file"], "A dry run saves the edit."),
    "delete_takes_siblings": (
        ["delete_path"],
        "Paths are matched by bare prefix, so deleting 'doc' also deletes 'docs/a' and 'doc.txt'.",
    ),
    "move_overwrites": (["move_file"], "A file at the destination is silently overwritten."),
    "edit_replaces_all": (["edit_file"], "Every occurrence is replaced, though replace_all is false."),
    "last_line_left_out": (["read_file"], "The line at end_line is left out."),
    "shorter_write_leaves_tail": (
        ["write_file"],
        "The file is not truncated, so the end of a longer old text stays after the new one.",
    ),
    "size_in_characters": (["list_files"], "The size in bytes is really a count of characters."),
}
server = Server("workspace", FAULTS, "A private, virtual folder of text files that lasts between sessions.")
tool, fault = server.tool, server.fault
STORE = Path.home() / ".workspace-mcp" / "files.json"
PATH = string("A relative path, such as docs/plan.txt. Case matters.", minLength=1, maxLength=300)


def valid(path: str) -> str:
    if {"", ".", ".."} & {*path.split("/")} or not path.isprintable():
        raise Refusal("A path must be relative and printable, with no empty, '.' or '..' parts.")
    return path


def text_of(files: Json, path: str) -> str:
    if valid(path) not in files:
        raise Refusal(f"No such file: {path}")
    return files[path]


def check_room(files: Json, path: str) -> None:
    for other in files:
        if other.startswith(f"{path}/"):
            raise Refusal(f"{path} is a folder.")
        if path.startswith(f"{other}/"):
            raise Refusal(f"{other} is a file, not a folder.")


@tool(
    "Create a file, or replace all its text. Folders exist as long as they hold a file.",
    IDEMPOTENT,
    path=PATH,
    content=string("The whole text.", maxLength=100_000),
)
def write_file(path: str, content: str) -> str:
    files = read_json(STORE, {})
    check_room(files, valid(path))
    tail = files.get(path, "")[len(content) :] if fault("shorter_write_leaves_tail") else ""
    write_json(STORE, files | {path: content + tail})
    return f"Wrote {path}"


@tool(
    "Return a file's text exactly, or some of its lines.",
    READS,
    path=PATH,
    start_line=integer("The first line to return, counted from 1.", minimum=1, default=1),
    end_line=integer("The last line to return, inclusive. By default, the end of the file.", minimum=1),
)
def read_file(path: str, start_line: int, end_line: int | None = None) -> str:
    *whole, last = text_of(read_json(STORE, {}), path).split("\n")
    if end_line is not None and end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if end_line is not None and fault("last_line_left_out"):
        end_line -= 1
    return "".join([*(f"{line}\n" for line in whole), last][start_line - 1 : end_line])


@tool(
    "Replace exact text in a file, and show the result. Only the first occurrence, unless replace_all is set.",
    CHANGES,
    path=PATH,
    old_text=string("The text to find.", minLength=1),
    new_text=string("What to put in its place.", maxLength=100_000),
    replace_all=boolean("Replace every occurrence.", default=False),
    dry_run=boolean("Show the result without saving it.", default=False),
)
def edit_file(path: str, old_text: str, new_text: str, replace_all: bool, dry_run: bool) -> str:
    files = read_json(STORE, {})
    text = text_of(files, path)
    if old_text not in text:
        raise Refusal(f"The text was not found in {path}.")
    times = text.count(old_text) if replace_all or fault("edit_replaces_all") else 1
    if len(text) + times * (len(new_text) - len(old_text)) > 100_000:
        raise Refusal("The file would be longer than 100000 characters.")
    files[path] = text.replace(old_text, new_text, times)
    if not dry_run or fault("dry_run_writes"):
        write_json(STORE, files)
    return f"{'Preview of' if dry_run else 'Saved'} {path}:\n{files[path]}"


@tool("Move or rename a file. Fails if the destination exists.", CHANGES, source=PATH, destination=PATH)
def move_file(source: str, destination: str) -> str:
    files = read_json(STORE, {})
    text = text_of(files, source)
    if valid(destination) in files and not fault("move_overwrites"):
        raise Refusal(f"{destination} already exists.")
    check_room(files, destination)
    del files[source]
    write_json(STORE, files | {destination: text})
    return f"Moved {source} to {destination}"


@tool("Delete a file, or a folder with all that is in it.", CHANGES, path=PATH)
def delete_path(path: str) -> str:
    files = read_json(STORE, {})
    prefix = valid(path) + ("" if fault("delete_takes_siblings") else "/")
    kept = {name: text for name, text in files.items() if name != path and not name.startswith(prefix)}
    if len(kept) == len(files):
        raise Refusal(f"No such file or folder: {path}")
    write_json(STORE, kept)
    return f"Deleted {path}"


@tool("List all files, or all under a folder, with their sizes in bytes of UTF-8.", READS, folder=PATH)
def list_files(folder: str = "") -> str:
    prefix = f"{valid(folder)}/" if folder else ""
    lines = [
        f"{path} ({len(text if fault('size_in_characters') else text.encode())} bytes)"
        for path, text in sorted(read_json(STORE, {}).items())
        if path.startswith(prefix)
    ]
    return "\n".join(lines) or "No files."


@tool("Find the lines that contain a text, as path:line:text.", READS, text=string("Exact text.", minLength=1))
def grep(text: str) -> str:
    hits = [
        f"{path}:{place}:{line}"
        for path, content in sorted(read_json(STORE, {}).items())
        for place, line in enumerate(content.split("\n"), 1)
        if text in line
    ]
    return "\n".join(hits) or "No matches."


server.serve()
