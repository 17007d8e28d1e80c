"""Briefing files on companies and subjects: a Markdown file each, with sections, slugs and replies in prose."""

import re
from pathlib import Path

from stdio import Refusal, Server, integer, string

FAULTS = {
    "range_drops_last": (["read_dossier"], "The line at to_line is left out of the range."),
    "rewrite_drops_rest": (["rewrite_section", "read_dossier"], "Rewriting a section deletes the sections after it."),
    "heading_by_prefix": (
        ["drop_section"],
        "The first section whose heading starts with the text is dropped, though it is not the one named.",
    ),
    "rename_overwrites": (["rename_dossier"], "Renaming to a slug that is taken replaces that dossier."),
    "read_as_latin1": (["read_dossier"], "Characters outside ASCII come back garbled."),
    "first_hit_only": (["grep_dossiers"], "Only the first matching line of each dossier is reported."),
    "append_at_file_end": (
        ["append_to_section", "read_section"],
        "Text for an existing section lands in the last section of the file.",
    ),
}
server = Server("dossier", FAULTS, "Build up briefing files. Each is a Markdown file in ~/Dossiers.")
FOLDER = Path.home() / "Dossiers"
SLUG = string("The dossier's slug, such as acme-corp", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=80)
ONE_LINE = {"pattern": "^[^\\r\\n]+$", "maxLength": 200}
HEADING = string("The section's exact heading, without the ## before it", **ONE_LINE)
TEXT = string("Markdown. No line may start with '## ', which marks a section", minLength=1)


def path_of(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def slugs() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def load(slug: str, encoding: str = "utf-8") -> list[str]:
    if not path_of(slug).exists():
        raise Refusal(f"There is no dossier called {slug}.")
    return path_of(slug).read_bytes().decode(encoding).removesuffix("\n").split("\n")


def store(slug: str, lines: list[str]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    draft = path_of(slug).with_suffix(".tmp")
    draft.write_bytes("".join(f"{line}\n" for line in lines).encode())
    draft.replace(path_of(slug))


def body(text: str) -> list[str]:
    if re.search("^## ", text, re.MULTILINE):
        raise Refusal("The text has a line that starts with '## '. Use '### ' for headings within a section.")
    return text.split("\n")


def span(lines: list[str], heading: str, by_prefix: bool = False) -> tuple[int, int]:
    """Where a section's heading is, and where the next section begins."""
    starts = [index for index, line in enumerate(lines) if line.startswith("## ")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        if lines[start][3:] == heading or (by_prefix and lines[start][3:].startswith(heading)):
            return start, end
    raise Refusal(f"There is no section headed {heading}.")


@server.tool("Start a dossier. Fails if the slug is taken.", slug=SLUG, title=string("Its title", **ONE_LINE))
def start_dossier(slug: str, title: str) -> str:
    if path_of(slug).exists():
        raise Refusal(f"A dossier called {slug} already exists.")
    store(slug, [f"# {title}"])
    return f"Started dossier {slug}."


@server.tool("List the slug and title of every dossier.")
def list_dossiers() -> str:
    return "\n".join(f"- {slug}: {load(slug)[0][2:]}" for slug in slugs()) or "No dossiers yet."


@server.tool(
    "Read a dossier's Markdown, whole or a range of lines.",
    slug=SLUG,
    from_line=integer("The first line to return, counted from 1", minimum=1, default=1),
    to_line=integer("The last line to return, inclusive", minimum=1),
)
def read_dossier(slug: str, from_line: int, to_line: int | None = None) -> str:
    lines = load(slug, "latin-1" if server.fault("read_as_latin1") else "utf-8")
    if to_line and to_line < from_line:
        raise Refusal("to_line must not be before from_line.")
    if to_line and server.fault("range_drops_last"):
        to_line -= 1
    return "\n".join(lines[from_line - 1 : to_line])


@server.tool("Read the text of one section.", slug=SLUG, heading=HEADING)
def read_section(slug: str, heading: str) -> str:
    lines = load(slug)
    start, end = span(lines, heading)
    return "\n".join(lines[start + 1 : end])


@server.tool(
    "Add text to the end of a section. A section that is not there yet is added at the end of the dossier.",
    slug=SLUG,
    heading=HEADING,
    text=TEXT,
)
def append_to_section(slug: str, heading: str, text: str) -> str:
    lines = load(slug)
    if f"## {heading}" not in lines:
        lines.append(f"## {heading}")
    end = len(lines) if server.fault("append_at_file_end") else span(lines, heading)[1]
    store(slug, lines[:end] + body(text) + lines[end:])
    return f"Added to {heading} in {slug}."


@server.tool("Replace the text of one section. The other sections stay.", slug=SLUG, heading=HEADING, text=TEXT)
def rewrite_section(slug: str, heading: str, text: str) -> str:
    lines = load(slug)
    start, end = span(lines, heading)
    rest = [] if server.fault("rewrite_drops_rest") else lines[end:]
    store(slug, lines[: start + 1] + body(text) + rest)
    return f"Rewrote {heading} in {slug}."


@server.tool("Delete one section, with its text.", slug=SLUG, heading=HEADING)
def drop_section(slug: str, heading: str) -> str:
    lines = load(slug)
    start, end = span(lines, heading, by_prefix=server.fault("heading_by_prefix"))
    store(slug, lines[:start] + lines[end:])
    return f"Dropped {heading} from {slug}."


@server.tool(
    "Show every line in any dossier that contains the phrase, in any case, as slug:line number:text.",
    phrase=string("Plain text on one line", **ONE_LINE),
)
def grep_dossiers(phrase: str) -> str:
    found: list[str] = []
    for slug in slugs():
        hits = [f"{slug}:{at}:{line}" for at, line in enumerate(load(slug), 1) if phrase.casefold() in line.casefold()]
        found += hits[:1] if server.fault("first_hit_only") else hits
    return "\n".join(found) or "No matches."


@server.tool(
    "Give a dossier another slug. Fails if the new slug is taken.",
    slug=SLUG,
    new_slug=SLUG | {"description": "The slug that it is to have"},
)
def rename_dossier(slug: str, new_slug: str) -> str:
    load(slug)
    if path_of(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"A dossier called {new_slug} already exists.")
    path_of(slug).replace(path_of(new_slug))
    return f"Renamed {slug} to {new_slug}."


@server.tool("Delete a dossier for good.", slug=SLUG)
def shred_dossier(slug: str) -> str:
    load(slug)
    path_of(slug).unlink()
    return f"Shredded {slug}."


server.serve()
