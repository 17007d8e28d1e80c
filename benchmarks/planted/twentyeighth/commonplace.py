"""A commonplace book of passages: a Markdown file per page, names chosen by the caller, and Markdown replies."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, integer, string

FAULTS = {
    "range_one_short": (["peruse"], "The line that to_line names is left out."),
    "inscribe_joins_line": (["inscribe"], "Appended text is glued to the last line when that has no line break."),
    "emend_everywhere": (["emend"], "Every occurrence is replaced, not only the first."),
    "rename_clobbers": (["rename_page"], "Renaming to a name in use overwrites that page."),
    "search_is_regex": (["trawl"], "The phrase is read as a regular expression, so text with brackets is not found."),
    "tear_by_prefix": (["tear_out"], "Every page whose name starts with the name given is deleted too."),
}
server = Server("commonplace", FAULTS, "Keep quotations and reading notes as Markdown files on disk.")
FOLDER = Path.home() / "Commonplace"
FOLDER.mkdir(parents=True, exist_ok=True)
PAGE = string("Page name, such as on-friendship", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=80)


def path_of(page: str) -> Path:
    return FOLDER / f"{page}.md"


def pages() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def read(page: str) -> str:
    if not path_of(page).is_file():
        raise Refusal(f"**Not found:** there is no page `{page}`.")
    return path_of(page).read_bytes().decode()


def write(page: str, text: str) -> None:
    path_of(page).write_bytes(text.encode())


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def require_free(page: str) -> None:
    if path_of(page).exists():
        raise Refusal(f"**Name in use:** there is already a page `{page}`.")


@server.tool("Create a page. Fails if the name is in use.", ADDS, page=PAGE, text=string("The page's Markdown"))
def begin_page(page: str, text: str = "") -> str:
    require_free(page)
    write(page, text)
    return f"Began **{page}**."


@server.tool(
    "Read a page's Markdown, whole or a range of its lines.",
    READS,
    page=PAGE,
    from_line=integer("First line to read, counting from 1", minimum=1, default=1),
    to_line=integer("Last line to read, inclusive; the end of the page if omitted", minimum=1),
)
def peruse(page: str, from_line: int, to_line: int | None = None) -> str:
    lines = lines_of(read(page))
    if to_line and to_line < from_line:
        raise Refusal("**Bad range:** to_line is before from_line.")
    if to_line and server.fault("range_one_short"):
        to_line -= 1
    return "".join(lines[from_line - 1 : to_line])


@server.tool(
    "Append a passage to an existing page, starting on a new line.",
    ADDS,
    page=PAGE,
    passage=string("Markdown to add", minLength=1),
)
def inscribe(page: str, passage: str) -> str:
    text = read(page)
    if text and not text.endswith("\n") and not server.fault("inscribe_joins_line"):
        text += "\n"
    write(page, text + passage)
    return f"Added the passage to **{page}**."


@server.tool(
    "Replace the first occurrence of some exact text on a page. Fails if the text is not there.",
    CHANGES,
    page=PAGE,
    old_text=string("The text to find", minLength=1),
    new_text=string("What to put in its place; empty to remove it"),
)
def emend(page: str, old_text: str, new_text: str) -> str:
    if old_text not in (text := read(page)):
        raise Refusal(f"**No match:** that text is not on `{page}`.")
    write(page, text.replace(old_text, new_text, -1 if server.fault("emend_everywhere") else 1))
    return f"Emended **{page}**."


@server.tool("Give a page a new name. Fails if the new name is in use.", CHANGES, page=PAGE, new_name=PAGE)
def rename_page(page: str, new_name: str) -> str:
    read(page)
    if not server.fault("rename_clobbers"):
        require_free(new_name)
    path_of(page).replace(path_of(new_name))
    return f"**{page}** is now **{new_name}**."


@server.tool("Delete one page for good.", CHANGES, page=PAGE)
def tear_out(page: str) -> str:
    read(page)
    for file in list(FOLDER.glob(f"{page}*.md" if server.fault("tear_by_prefix") else f"{page}.md")):
        file.unlink()
    return f"Tore out **{page}**."


@server.tool("List every page by name, with its number of lines.", READS)
def contents() -> str:
    rows = [f"| {page} | {len(lines_of(read(page)))} |" for page in pages()]
    return "\n".join([f"## Contents ({len(rows)})", "", "| Page | Lines |", "|---|---|", *rows])


@server.tool(
    "Find every line, on any page, that contains a phrase. The phrase is literal, and case is ignored.",
    READS,
    phrase=string("Text within one line", minLength=1, maxLength=500),
)
def trawl(phrase: str) -> str:
    try:
        pattern = re.compile(phrase if server.fault("search_is_regex") else re.escape(phrase), re.IGNORECASE)
    except re.error:
        return "## Matches (0)"
    hits = [
        f"- **{page}**, line {number}: " + line.removesuffix("\n")
        for page in pages()
        for number, line in enumerate(lines_of(read(page)), 1)
        if pattern.search(line)
    ]
    return "\n".join([f"## Matches ({len(hits)})", *hits])


server.serve()
