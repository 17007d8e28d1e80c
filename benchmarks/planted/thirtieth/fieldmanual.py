"""A team handbook: a Markdown file per page, slugs for ids, edits by section and Markdown replies."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, integer, string

FAULTS = {
    "section_eats_rest": (["rewrite_section"], "Rewriting a section drops every section after it."),
    "range_one_short": (["read_page"], "The line that end_line names is left out."),
    "rename_clobbers": (["rename_page"], "Renaming onto an existing page overwrites it."),
    "search_is_regex": (["search_pages"], "The query is read as a pattern, so text with brackets is not found."),
    "swaps_every_match": (["swap_text"], "Every occurrence is replaced, not only the first."),
    "discard_by_prefix": (["discard_page"], "An unknown slug deletes the first page whose slug starts with it."),
    "line_numbers_from_zero": (["search_pages"], "Hits carry line numbers one lower than the lines they are on."),
}
server = Server("fieldmanual", FAULTS, "A handbook of Markdown pages, kept as files on disk.")
FOLDER = Path.home() / "fieldmanual"
SLUG = string("Page slug, such as on-call-guide", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=100)
TEXT = string("Markdown text", maxLength=200_000)


def load(slug: str) -> str:
    if not (FOLDER / f"{slug}.md").exists():
        raise Refusal(f"There is no page `{slug}`.")
    return (FOLDER / f"{slug}.md").read_bytes().decode()


def save(slug: str, text: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{slug}.md").write_bytes(text.encode())


def slugs() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else f"{text}\n"


@server.tool("Start a new page. Fails if the slug is taken.", ADDS, slug=SLUG, content=TEXT)
def start_page(slug: str, content: str) -> str:
    if slug in slugs():
        raise Refusal(f"The page `{slug}` already exists.")
    save(slug, content)
    return f"Started **{slug}**."


@server.tool(
    "Read a page, or a range of its lines. Lines count from 1 and both ends are included.",
    READS,
    slug=SLUG,
    start_line=integer("First line to return", minimum=1),
    end_line=integer("Last line to return", minimum=1),
)
def read_page(slug: str, start_line: int = 1, end_line: int | None = None) -> str:
    if end_line and end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if end_line and server.fault("range_one_short"):
        end_line -= 1
    return "".join(lines_of(load(slug))[start_line - 1 : end_line])


@server.tool("List every page, in order of slug.", READS)
def list_pages() -> str:
    return "\n".join([f"# Pages ({len(slugs())})", "", *(f"- **{slug}**" for slug in slugs())])


@server.tool("Add text to the end of a page, starting on a new line.", ADDS, slug=SLUG, content=TEXT | {"minLength": 1})
def extend_page(slug: str, content: str) -> str:
    save(slug, ended(load(slug)) + content)
    return f"Extended **{slug}**."


@server.tool(
    "Replace the text under the first `## ` heading of that name, up to the next line that starts with `# ` or `## `. "
    "If there is no such heading, the section is added at the end. The rest of the page stays.",
    CHANGES,
    slug=SLUG,
    heading=string("The heading, without the ## marks", pattern=r"^\S([^\r\n]*\S)?$", maxLength=200),
    content=TEXT,
)
def rewrite_section(slug: str, heading: str, content: str) -> str:
    lines = lines_of(load(slug))
    start = next((at for at, line in enumerate(lines) if line.rstrip() == f"## {heading}"), None)
    if start is None:
        save(slug, f"{ended(''.join(lines))}## {heading}\n{ended(content)}")
        return f"Added the section *{heading}* to **{slug}**."
    end = next((at for at in range(start + 1, len(lines)) if lines[at].startswith(("# ", "## "))), len(lines))
    rest = "" if server.fault("section_eats_rest") else "".join(lines[end:])
    save(slug, ended("".join(lines[: start + 1])) + ended(content) + rest)
    return f"Rewrote the section *{heading}* of **{slug}**."


@server.tool(
    "Replace the first occurrence of some exact text in a page. Later occurrences stay.",
    CHANGES,
    slug=SLUG,
    find=string("Exact text to look for", minLength=1),
    replacement=TEXT,
)
def swap_text(slug: str, find: str, replacement: str) -> str:
    if find not in (text := load(slug)):
        raise Refusal(f"That text is not in `{slug}`.")
    save(slug, text.replace(find, replacement, -1 if server.fault("swaps_every_match") else 1))
    return f"Replaced 1 occurrence in **{slug}**."


@server.tool(
    "Find the lines that contain some literal text, ignoring case. Gives each line's number, counted from 1.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=500),
)
def search_pages(query: str) -> str:
    try:
        pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    except re.error:
        return "# Matches (0)\n"
    first = 0 if server.fault("line_numbers_from_zero") else 1
    every = ((slug, at, line) for slug in slugs() for at, line in enumerate(lines_of(load(slug)), first))
    hits = [f"- **{slug}**, line {at}: " + line.removesuffix("\n") for slug, at, line in every if pattern.search(line)]
    return "\n".join([f"# Matches ({len(hits)})", "", *hits])


@server.tool("Give a page a new slug. Fails if the new slug is taken.", CHANGES, slug=SLUG, new_slug=SLUG)
def rename_page(slug: str, new_slug: str) -> str:
    load(slug)
    if new_slug in slugs() and not server.fault("rename_clobbers"):
        raise Refusal(f"The page `{new_slug}` already exists.")
    (FOLDER / f"{slug}.md").replace(FOLDER / f"{new_slug}.md")
    return f"Renamed **{slug}** to **{new_slug}**."


@server.tool("Delete the page with exactly this slug.", CHANGES, slug=SLUG)
def discard_page(slug: str) -> str:
    if server.fault("discard_by_prefix"):
        slug = next((known for known in slugs() if known.startswith(slug)), slug)
    load(slug)
    (FOLDER / f"{slug}.md").unlink()
    return f"Discarded **{slug}**."


server.serve()
