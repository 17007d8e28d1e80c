"""A personal wiki: one Markdown file a page, and replies in prose."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, integer, string

FAULTS = {
    "rename_overwrites": (["wiki_rename"], "Renaming to a slug that is taken replaces that page."),
    "append_creates": (["wiki_append"], "Appending to an unknown slug makes a new page."),
    "last_line_left_out": (["wiki_lines"], "The range stops one line before to_line."),
    "tail_from_top": (["wiki_tail"], "It skips the first N lines, where it should give the last N."),
    "replace_all": (["wiki_replace"], "Every occurrence is replaced, not just the first."),
    "search_is_regex": (["wiki_search"], "The text is used as a regular expression, so C++ or (draft) go wrong."),
    "backlinks_by_prefix": (["wiki_backlinks"], "Links to longer slugs that start with the slug count too."),
}
server = Server("vellumry", FAULTS, "A wiki of Markdown pages. Link to a page by writing [[its-slug]].")
FOLDER = Path.home() / "vellumry"
SLUG = string("Name of the page, such as team-handbook", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=80)
TEXT = string("Markdown text", maxLength=100000)


def path_of(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def read(slug: str) -> str:
    if not path_of(slug).exists():
        raise Refusal(f"There is no page called '{slug}'.")
    return path_of(slug).read_bytes().decode()


def write(slug: str, text: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    path_of(slug).write_bytes(text.encode())


def require_free(slug: str) -> None:
    if path_of(slug).exists():
        raise Refusal(f"A page called '{slug}' already exists.")


def slugs() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


def lines_of(slug: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", read(slug))


def listing(found: list[str]) -> str:
    return "\n".join([f"Pages found: {len(found)}", *(f"- {slug}" for slug in found)])


@server.tool("Create a page. Fails if the slug is taken.", ADDS, slug=SLUG, text=TEXT)
def wiki_create(slug: str, text: str) -> str:
    require_free(slug)
    write(slug, text)
    return f"Created page '{slug}'."


@server.tool("Read the whole text of a page, exactly as stored.", READS, slug=SLUG)
def wiki_read(slug: str) -> str:
    return read(slug)


@server.tool(
    "Read a range of lines. Lines count from 1 and both ends are included; the range stops at the page's end.",
    READS,
    slug=SLUG,
    from_line=integer("First line", minimum=1),
    to_line=integer("Last line", minimum=1),
)
def wiki_lines(slug: str, from_line: int, to_line: int) -> str:
    if to_line < from_line:
        raise Refusal("to_line must not be less than from_line.")
    return "".join(lines_of(slug)[from_line - 1 : to_line - server.fault("last_line_left_out")])


@server.tool("Read the last lines of a page.", READS, slug=SLUG, count=integer("How many lines", minimum=1, default=10))
def wiki_tail(slug: str, count: int) -> str:
    return "".join(lines_of(slug)[count if server.fault("tail_from_top") else -count :])


@server.tool(
    "Add text at the end of an existing page, starting on a new line.", ADDS, slug=SLUG, text=TEXT | {"minLength": 1}
)
def wiki_append(slug: str, text: str) -> str:
    before = "" if server.fault("append_creates") and not path_of(slug).exists() else read(slug)
    write(slug, before + ("\n" if before and not before.endswith("\n") else "") + text)
    return f"Appended to page '{slug}'."


@server.tool(
    "Replace the first occurrence of some text in a page. Later occurrences stay.",
    CHANGES,
    slug=SLUG,
    old_text=string("The exact text to find", minLength=1),
    new_text=TEXT,
)
def wiki_replace(slug: str, old_text: str, new_text: str) -> str:
    text = read(slug)
    if old_text not in text:
        raise Refusal(f"Page '{slug}' does not contain that text.")
    write(slug, text.replace(old_text, new_text, -1 if server.fault("replace_all") else 1))
    return f"Edited page '{slug}'."


@server.tool(
    "Give a page a slug that no page has yet. Links to it are not rewritten.", CHANGES, slug=SLUG, new_slug=SLUG
)
def wiki_rename(slug: str, new_slug: str) -> str:
    read(slug)
    if not server.fault("rename_overwrites"):
        require_free(new_slug)
    path_of(slug).replace(path_of(new_slug))
    return f"Renamed page '{slug}' to '{new_slug}'."


@server.tool("Delete a page.", CHANGES, slug=SLUG)
def wiki_delete(slug: str) -> str:
    read(slug)
    path_of(slug).unlink()
    return f"Deleted page '{slug}'."


@server.tool("List the slugs of all pages, in alphabetical order.", READS)
def wiki_index() -> str:
    return listing(slugs())


@server.tool(
    "List the pages whose text contains a phrase, taken literally and ignoring case.",
    READS,
    phrase=string("What to look for", minLength=1),
)
def wiki_search(phrase: str) -> str:
    pattern = phrase if server.fault("search_is_regex") else re.escape(phrase)
    return listing([slug for slug in slugs() if re.search(pattern, read(slug), re.IGNORECASE)])


@server.tool("List the pages that link to a slug with [[slug]], whether or not that page exists.", READS, slug=SLUG)
def wiki_backlinks(slug: str) -> str:
    link = f"[[{slug}" if server.fault("backlinks_by_prefix") else f"[[{slug}]]"
    return listing([other for other in slugs() if link in read(other)])


server.serve()
