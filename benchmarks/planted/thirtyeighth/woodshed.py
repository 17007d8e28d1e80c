"""A musician's practice notebook: a Markdown file per piece, slugs, prose replies and no annotations."""

import re
from pathlib import Path

from stdio import Refusal, Server, integer, string

FAULTS = {
    "section_eats_rest": (["write_section"], "Rewriting a section drops all the sections after it."),
    "same_slug_overwrites": (["start_piece"], "A title with the slug of an existing piece wipes that piece's page."),
    "range_drops_last": (["read_piece"], "The line named by to_line is left out."),
    "rename_overwrites": (["rename_piece"], "Renaming onto a slug in use replaces that piece instead of failing."),
    "colon_cuts_title": (["start_piece", "list_pieces"], "A title or composer is listed only up to its first colon."),
    "first_hit_only": (["find_text"], "Only the first matching line of each piece is reported."),
    "append_glues_lines": (["append_to_section"], "Appended text is joined to the last line, not put on a new one."),
}
server = Server("woodshed", FAULTS, "Notes on the pieces you practise, kept as Markdown in ~/Woodshed.")
FOLDER = Path.home() / "Woodshed"
ONE_LINE = r"^[^\r\n]+$"
SLUG = string("The piece's slug, such as cello-suite-1", pattern="^[a-z0-9]+(-[a-z0-9]+)*$", maxLength=100)
HEADING = string("Section heading without the ##, such as Fingerings", pattern=ONE_LINE, maxLength=100)
TEXT = string("Markdown. No line may begin with '## ', which starts a section")


def path(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def slugs() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.md"))


def load(slug: str) -> str:
    if not path(slug).exists():
        raise Refusal(f"There is no piece called {slug}.")
    return path(slug).read_bytes().decode().removesuffix("\n")


def parse(slug: str) -> tuple[str, dict[str, str]]:
    """The front matter, and each section's text by its heading."""
    front, *parts = load(slug).split("\n\n## ")
    return front, {heading: text for heading, _, text in (part.partition("\n") for part in parts)}


def save(slug: str, front: str, sections: dict[str, str]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    page = front + "".join(f"\n\n## {heading}\n{text}" for heading, text in sections.items())
    path(slug).write_bytes(f"{page}\n".encode())


def body(text: str) -> str:
    if re.search("^## ", text, re.MULTILINE):
        raise Refusal("No line may begin with '## '. Use '### ' for a subheading.")
    return text


def with_section(slug: str, heading: str) -> tuple[str, dict[str, str]]:
    front, sections = parse(slug)
    if heading not in sections:
        raise Refusal(f"{slug} has no section called {heading}.")
    return front, sections


@server.tool(
    "Start a page for a piece. Its slug is made from the title, with a number added if that is taken.",
    title=string("Title of the piece", pattern=ONE_LINE, maxLength=200),
    composer=string("Who wrote it", pattern=ONE_LINE, maxLength=200, default="unknown"),
)
def start_piece(title: str, composer: str) -> str:
    slug = stem = "-".join(re.findall("[a-z0-9]+", title.lower()))[:80].strip("-") or "piece"
    count = 1
    while path(slug).exists() and not server.fault("same_slug_overwrites"):
        count += 1
        slug = f"{stem}-{count}"
    save(slug, f"---\ntitle: {title}\ncomposer: {composer}\n---", {})
    return f"Started a page for the piece. Slug: {slug}"


@server.tool("List every piece with its full title and composer, in order of slug.")
def list_pieces() -> str:
    rows = []
    for slug in slugs():
        splits = -1 if server.fault("colon_cuts_title") else 1
        title, composer = (line.split(":", splits)[1][1:] for line in load(slug).split("\n")[1:3])
        rows.append(f"- {slug}: {title} (by {composer})")
    return "\n".join(rows) or "The notebook is empty."


@server.tool(
    "Read a piece's page, or a range of its lines.",
    slug=SLUG,
    from_line=integer("First line to show, counted from 1", minimum=1, default=1),
    to_line=integer("Last line to show, inclusive", minimum=1),
)
def read_piece(slug: str, from_line: int, to_line: int | None = None) -> str:
    lines = load(slug).split("\n")
    if from_line > min(len(lines), to_line or len(lines)):
        raise Refusal(f"That range is empty. The page has {len(lines)} lines.")
    if to_line and server.fault("range_drops_last"):
        to_line -= 1
    return "\n".join(lines[from_line - 1 : to_line])


@server.tool("Read the text of one section.", slug=SLUG, heading=HEADING)
def read_section(slug: str, heading: str) -> str:
    return with_section(slug, heading)[1][heading]


@server.tool(
    "Replace the text of one section, or add the section at the end if it is new. Other sections stay.",
    slug=SLUG,
    heading=HEADING,
    text=TEXT,
)
def write_section(slug: str, heading: str, text: str) -> str:
    front, sections = parse(slug)
    if heading in sections and server.fault("section_eats_rest"):
        sections = dict(list(sections.items())[: list(sections).index(heading)])
    save(slug, front, sections | {heading: body(text)})
    return f"Wrote the section {heading} of {slug}."


@server.tool(
    "Add text on a new line at the end of a section, which is made if it is missing.",
    slug=SLUG,
    heading=HEADING,
    text=TEXT | {"minLength": 1},
)
def append_to_section(slug: str, heading: str, text: str) -> str:
    front, sections = parse(slug)
    old = sections.get(heading, "")
    gap = "\n" if old and not server.fault("append_glues_lines") else ""
    save(slug, front, sections | {heading: body(old + gap + text)})
    return f"Added to the section {heading} of {slug}."


@server.tool("Remove one section and its text.", slug=SLUG, heading=HEADING)
def remove_section(slug: str, heading: str) -> str:
    front, sections = with_section(slug, heading)
    del sections[heading]
    save(slug, front, sections)
    return f"Removed the section {heading} from {slug}."


@server.tool(
    "Show every line in the notebook that contains the text, ignoring case.",
    text=string("Text to look for", pattern=ONE_LINE),
)
def find_text(text: str) -> str:
    hits = []
    for slug in slugs():
        for place, line in enumerate(load(slug).split("\n"), 1):
            if text.casefold() in line.casefold():
                hits.append(f"{slug}, line {place}: {line}")
                if server.fault("first_hit_only"):
                    break
    return "\n".join(hits) or "No line matches."


@server.tool("Give a piece another slug. Fails if that slug is in use.", slug=SLUG, new_slug=SLUG)
def rename_piece(slug: str, new_slug: str) -> str:
    load(slug)
    if path(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"The slug {new_slug} is in use.")
    path(slug).replace(path(new_slug))
    return f"Renamed {slug} to {new_slug}."


@server.tool("Delete a piece's page.", slug=SLUG)
def drop_piece(slug: str) -> str:
    load(slug)
    path(slug).unlink()
    return f"Deleted {slug}."


server.serve()
