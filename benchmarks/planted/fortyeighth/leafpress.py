"""A folder of Markdown pages, with line ranges, exact-text edits and a plain-text search."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "relabel_overwrites": (["relabel_page"], "Renaming onto an existing page replaces that page."),
    "range_end_exclusive": (["read_page"], "The line named by to_line is left out."),
    "preview_all_writes": (["retouch_page"], "With every_match, a preview is written to the page."),
    "replacement_unescaped": (["retouch_page"], "Backslashes in the new text are read as regular-expression escapes."),
    "graft_trims_page": (["graft_text"], "Appending strips the indentation and blank lines at both ends of the page."),
    "sift_is_regex": (["sift_pages"], "The query is used as a regular expression, so brackets and plus signs miss."),
    "sift_counts_from_zero": (["sift_pages"], "Line numbers in search results are one too low."),
}
server = Server("leafpress", FAULTS, "Keeps Markdown pages as files in ~/leafpress. Page names are case-sensitive.")
FOLDER = Path.home() / "leafpress"
RULE = "^[A-Za-z0-9][A-Za-z0-9 ._-]{0,79}$"
NAME = string("Page name, such as meeting-notes", pattern=RULE)


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.md"


def load(name: str) -> str:
    if not path_of(name).is_file():
        raise Refusal(f"There is no page named '{name}'.")
    return path_of(name).read_bytes().decode()


def save(name: str, text: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    path_of(name).write_bytes(text.encode())


def names() -> list[str]:
    return sorted(file.name.removesuffix(".md") for file in FOLDER.glob("*.md"))


def lines_of(text: str) -> list[str]:
    """Each line, with its line break."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@server.tool("Create a page. Fails if the name is taken.", ADDS, name=NAME, text=string("Markdown, stored as given"))
def press_page(name: str, text: str) -> str:
    if path_of(name).exists():
        raise Refusal(f"A page named '{name}' already exists.")
    save(name, text)
    return f"Created '{name}'."


@server.tool(
    "Return the text of a page, or a range of its lines. A range that runs past the end stops there.",
    READS,
    name=NAME,
    from_line=integer("First line to return, counting from 1", minimum=1, default=1),
    to_line=integer("Last line to return, inclusive", minimum=1),
)
def read_page(name: str, from_line: int, to_line: int | None = None) -> str:
    lines = lines_of(load(name))
    if to_line is not None and to_line < from_line:
        raise Refusal("to_line must not be before from_line.")
    if to_line is not None and server.fault("range_end_exclusive"):
        to_line -= 1
    return "".join(lines[from_line - 1 : to_line])


@server.tool("List every page by name, with its number of lines.", READS)
def list_pages() -> Json:
    return {"pages": [{"name": name, "lines": len(lines_of(load(name)))} for name in names()]}


@server.tool(
    "Append text to a page, starting on a new line. What the page already holds is left as it is.",
    ADDS,
    name=NAME,
    text=string("Text to append", minLength=1),
)
def graft_text(name: str, text: str) -> str:
    old = load(name).strip() if server.fault("graft_trims_page") else load(name)
    save(name, old + ("\n" if old and not old.endswith("\n") else "") + text)
    return f"Appended to '{name}'."


@server.tool(
    "Replace exact text in a page. Fails if it is absent, or occurs more than once without every_match.",
    CHANGES,
    name=NAME,
    old_text=string("Exact text to find", minLength=1),
    new_text=string("Exact text to put in its place"),
    every_match=boolean("Replace all occurrences", default=False),
    preview=boolean("Show the result without saving it", default=False),
)
def retouch_page(name: str, old_text: str, new_text: str, every_match: bool, preview: bool) -> Json:
    text = load(name)
    if not (count := text.count(old_text)):
        raise Refusal(f"old_text does not occur in '{name}'.")
    if count > 1 and not every_match:
        raise Refusal(f"old_text occurs {count} times. Give more of it, or set every_match.")
    if server.fault("replacement_unescaped"):
        text = re.sub(re.escape(old_text), new_text, text)
    else:
        text = text.replace(old_text, new_text)
    if not preview or (every_match and server.fault("preview_all_writes")):
        save(name, text)
    return {"name": name, "replacements": count, "preview": preview, "text": text}


@server.tool(
    "Rename a page. Fails if a page already has the new name.",
    CHANGES,
    name=NAME,
    new_name=string("The name it should have", pattern=RULE),
)
def relabel_page(name: str, new_name: str) -> str:
    load(name)
    if path_of(new_name).exists() and not server.fault("relabel_overwrites"):
        raise Refusal(f"A page named '{new_name}' already exists.")
    path_of(name).replace(path_of(new_name))
    return f"Renamed '{name}' to '{new_name}'."


@server.tool(
    "Find every line that contains the query, as plain text and ignoring case. Lines count from 1.",
    READS,
    query=string("Text to look for within a line", minLength=1),
)
def sift_pages(query: str) -> Json:
    wanted = re.compile(query if server.fault("sift_is_regex") else re.escape(query), re.IGNORECASE)
    first = 0 if server.fault("sift_counts_from_zero") else 1
    hits = [
        {"name": name, "line": at, "text": line.removesuffix("\n")}
        for name in names()
        for at, line in enumerate(lines_of(load(name)), first)
        if wanted.search(line)
    ]
    return {"matches": hits}


@server.tool("Delete a page for good.", CHANGES, name=NAME)
def compost_page(name: str) -> str:
    load(name)
    path_of(name).unlink()
    return f"Deleted '{name}'."


server.serve()
