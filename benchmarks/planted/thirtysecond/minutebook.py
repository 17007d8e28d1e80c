"""Meeting minutes as Markdown files: slugs made from titles, edits by section and plain text replies."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "slug_collision": (["minutes_create"], "Minutes whose date and title give a slug in use replace the older file."),
    "section_eats_rest": (["section_set"], "Setting a section that exists drops all the sections after it."),
    "end_line_exclusive": (["minutes_read"], "The line at end_line is left out of a range."),
    "preview_writes": (["minutes_replace"], "A dry run saves the replacement."),
    "query_is_regex": (["minutes_search"], "The query is read as a regular expression, so brackets fail or miss."),
    "append_at_file_end": (["section_append"], "Text goes to the end of the file, not of the section named."),
}
server = Server("minutebook", FAULTS, "Meeting minutes, kept as Markdown files in ~/Minutes.")
FOLDER = Path.home() / "Minutes"
SLUG = string("The slug from minutes_create or minutes_list", pattern="^[a-z0-9][a-z0-9-]{0,99}$")
HEADING = string("A section's exact heading, without the ##, such as Decisions", minLength=1, maxLength=100)


def path_of(slug: str) -> Path:
    if not (path := FOLDER / f"{slug}.md").is_file():
        raise Refusal(f"Error: no minutes with the slug {slug}")
    return path


def read(slug: str) -> str:
    return path_of(slug).read_bytes().decode()


def lines_of(slug: str) -> list[str]:
    return read(slug).removesuffix("\n").split("\n")


def write(slug: str, lines: list[str]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{slug}.md").write_bytes(("\n".join(lines) + "\n").encode())


def slugs() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.md"))


def one_line(text: str, what: str) -> str:
    if not text.strip() or re.search("[\r\n]", text):
        raise Refusal(f"Error: the {what} must be one line of text")
    return text


def body(text: str) -> list[str]:
    lines = text.split("\n") if text else []
    if any(line.startswith("## ") for line in lines):
        raise Refusal("Error: a section's text cannot hold a ## heading. Use ### or make another section")
    return lines


def span(lines: list[str], heading: str) -> tuple[int, int] | None:
    """Where the text under a heading starts and ends."""
    if f"## {one_line(heading, 'heading')}" not in lines:
        return None
    start = lines.index(f"## {heading}") + 1
    return start, next((at for at in range(start, len(lines)) if lines[at].startswith("## ")), len(lines))


@server.tool(
    "Start the minutes of a meeting, with the sections Agenda, Decisions and Actions. Returns their new slug.",
    ADDS,
    title=string("The meeting's title", minLength=1, maxLength=200),
    date=string("The day of the meeting", format="date"),
    agenda=string("Markdown for the Agenda section"),
)
def minutes_create(title: str, date: str, agenda: str = "") -> str:
    words = re.sub("[^a-z0-9]+", "-", one_line(title, "title").lower())[:60].strip("-") or "meeting"
    slug, copy = f"{date}-{words}", 1
    while slug in slugs() and not server.fault("slug_collision"):
        copy += 1
        slug = f"{date}-{words}-{copy}"
    write(slug, [f"# {title}", f"Date: {date}", "## Agenda", *body(agenda), "## Decisions", "## Actions"])
    return f"Created minutes: {slug}"


@server.tool("List all minutes in the order of their slugs, each with its first line.", READS)
def minutes_list() -> str:
    return "\n".join(f"{slug}: {lines_of(slug)[0].removeprefix('# ')}" for slug in slugs()) or "No minutes yet."


@server.tool(
    "Read minutes as Markdown, whole or a range of lines.",
    READS,
    slug=SLUG,
    start_line=integer("First line to return, counting from 1", minimum=1, default=1),
    end_line=integer("Last line to return, inclusive", minimum=1),
)
def minutes_read(slug: str, start_line: int, end_line: int = 0) -> str:
    lines = lines_of(slug)
    if start_line > len(lines):
        raise Refusal(f"Error: the file has only {len(lines)} lines")
    if end_line and end_line < start_line:
        raise Refusal("Error: end_line is before start_line")
    end = end_line - server.fault("end_line_exclusive") if end_line else len(lines)
    return "\n".join(lines[start_line - 1 : end])


@server.tool(
    "Replace the text of one section, or add the section at the end if it is new. Other sections stay as they are.",
    IDEMPOTENT,
    slug=SLUG,
    heading=HEADING,
    text=string("The section's new Markdown. Empty leaves only the heading"),
)
def section_set(slug: str, heading: str, text: str) -> str:
    lines = lines_of(slug)
    if found := span(lines, heading):
        lines[found[0] : len(lines) if server.fault("section_eats_rest") else found[1]] = body(text)
    else:
        lines += [f"## {heading}", *body(text)]
    write(slug, lines)
    return f'Saved the section "{heading}" of {slug}'


@server.tool(
    "Add text on a new line at the end of an existing section.",
    ADDS,
    slug=SLUG,
    heading=HEADING,
    text=string("Markdown to add", minLength=1),
)
def section_append(slug: str, heading: str, text: str) -> str:
    lines = lines_of(slug)
    if not (found := span(lines, heading)):
        raise Refusal(f'Error: {slug} has no section "{heading}"')
    at = len(lines) if server.fault("append_at_file_end") else found[1]
    write(slug, lines[:at] + body(text) + lines[at:])
    return f'Added to the section "{heading}" of {slug}'


@server.tool(
    "Replace every occurrence of some exact text in one meeting's minutes. Fails if there is none.",
    CHANGES,
    slug=SLUG,
    old_text=string("Text to find", minLength=1),
    new_text=string("Text to put in its place"),
    dry_run=boolean("Show the result without saving it", default=False),
)
def minutes_replace(slug: str, old_text: str, new_text: str, dry_run: bool) -> str:
    text = "\n".join(lines_of(slug))
    if not (count := text.count(old_text)):
        raise Refusal(f"Error: that text is not in {slug}")
    text = text.replace(old_text, new_text)
    if not dry_run or server.fault("preview_writes"):
        write(slug, text.split("\n"))
    return f"Would replace {count} occurrence(s), giving:\n{text}" if dry_run else f"Replaced {count} occurrence(s)"


@server.tool("Find the lines, in all minutes, that contain some text.", READS, query=string("Any case", minLength=1))
def minutes_search(query: str) -> str:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    lines = [(slug, at, line) for slug in slugs() for at, line in enumerate(lines_of(slug), 1)]
    return "\n".join(f"{slug}:{at}: {line}" for slug, at, line in lines if pattern.search(line)) or "No matches."


@server.tool("Delete one meeting's minutes.", CHANGES, slug=SLUG)
def minutes_delete(slug: str) -> str:
    path_of(slug).unlink()
    return f"Deleted {slug}"


server.serve()
