"""A dream journal: a Markdown file with front matter per dream, slugs, fanciful verbs and prose replies."""

import json
from pathlib import Path

from stdio import Json, Refusal, Server, integer, string, strings

FAULTS = {
    "title_cut_at_colon": (["inscribe", "relive"], "A title is read back only as far as its first colon."),
    "story_cut_at_rule": (
        ["inscribe", "relive"],
        "A story is read back only as far as its first line of three dashes.",
    ),
    "range_one_short": (["glimpse"], "The last line of the range is left out."),
    "rename_overwrites": (["rechristen"], "Renaming to a slug that is taken replaces the dream there."),
    "append_drops_motifs": (["embellish", "relive"], "Adding to a story removes the dream's motifs."),
    "reword_everywhere": (["reword", "relive"], "Every occurrence is replaced instead of only the first."),
    "motif_by_substring": (["leaf_through"], "The motif filter also matches motifs that merely contain it."),
}
server = Server("reverie", FAULTS, "A dream journal, kept as Markdown files in ~/Dreams.")
FOLDER = Path.home() / "Dreams"
SLUG = string("The dream's slug, such as glass-staircase", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=80)


def file_of(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def load(slug: str) -> Json:
    if not file_of(slug).exists():
        raise Refusal(f"No dream is called {slug}.")
    text = file_of(slug).read_bytes().decode().removeprefix("---\n")
    front, story = text.split("\n---\n", -1 if server.fault("story_cut_at_rule") else 1)[:2]
    fields = {name: json.loads(value) for name, value in (line.split(": ", 1) for line in front.split("\n"))}
    if server.fault("title_cut_at_colon"):
        fields["title"] = fields["title"].split(":")[0]
    return fields | {"story": story}


def save(slug: str, dream: Json) -> None:
    front = "".join(f"{name}: {json.dumps(dream[name], ensure_ascii=False)}\n" for name in ("title", "motifs"))
    FOLDER.mkdir(parents=True, exist_ok=True)
    draft = FOLDER / f"{slug}.tmp"
    draft.write_bytes(f"---\n{front}---\n{dream['story']}".encode())
    draft.replace(file_of(slug))


def journal() -> dict[str, Json]:
    return {slug: load(slug) for slug in sorted(file.stem for file in FOLDER.glob("*.md"))}


def contents(dreams: dict[str, Json]) -> str:
    return "\n".join([f"Dreams found: {len(dreams)}", *(f"- {slug}: {one['title']}" for slug, one in dreams.items())])


@server.tool(
    "Write down a new dream. Fails if the slug is taken.",
    slug=SLUG,
    title=string("A title for it", minLength=1, maxLength=200),
    story=string("What happened, in Markdown", minLength=1),
    motifs=strings("Recurring themes, such as water or flying"),
)
def inscribe(slug: str, title: str, story: str, motifs: list[str] | None = None) -> str:
    if file_of(slug).exists():
        raise Refusal(f"A dream is already called {slug}.")
    save(slug, {"title": title, "motifs": motifs or [], "story": story})
    return f"Inscribed {slug}."


@server.tool("Read a dream in full: its title, motifs and story.", slug=SLUG)
def relive(slug: str) -> str:
    dream = load(slug)
    return f"# {dream['title']}\nMotifs: {', '.join(dream['motifs']) or '(none)'}\n\n{dream['story']}"


@server.tool(
    "Read a range of lines from a dream's story. The title and motifs are not counted as lines.",
    slug=SLUG,
    first_line=integer("First line to read, counting from 1", minimum=1, default=1),
    last_line=integer("Last line to read, inclusive; the end if omitted", minimum=1),
)
def glimpse(slug: str, first_line: int, last_line: int | None = None) -> str:
    lines = load(slug)["story"].split("\n")
    if first_line > len(lines):
        raise Refusal(f"The story ends at line {len(lines)}.")
    if last_line and last_line < first_line:
        raise Refusal("last_line must not come before first_line.")
    if last_line and server.fault("range_one_short"):
        last_line -= 1
    return "\n".join(lines[first_line - 1 : last_line])


@server.tool(
    "Append a passage to a dream's story, on a new line.", slug=SLUG, passage=string("Text to add", minLength=1)
)
def embellish(slug: str, passage: str) -> str:
    dream = load(slug)
    if server.fault("append_drops_motifs"):
        dream["motifs"] = []
    save(slug, dream | {"story": f"{dream['story']}\n{passage}"})
    return f"Added to {slug}."


@server.tool(
    "Replace the first occurrence of some text in a dream's story. Later occurrences stay.",
    slug=SLUG,
    old_text=string("The exact text to replace", minLength=1),
    new_text=string("What to put in its place"),
)
def reword(slug: str, old_text: str, new_text: str) -> str:
    dream = load(slug)
    if old_text not in dream["story"]:
        raise Refusal(f"That text is not in the story of {slug}.")
    times = -1 if server.fault("reword_everywhere") else 1
    save(slug, dream | {"story": dream["story"].replace(old_text, new_text, times)})
    return f"Reworded {slug}."


@server.tool("Give a dream another slug. Fails if the new slug is taken.", slug=SLUG, new_slug=SLUG)
def rechristen(slug: str, new_slug: str) -> str:
    load(slug)
    if file_of(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"A dream is already called {new_slug}.")
    file_of(slug).replace(file_of(new_slug))
    return f"{slug} is now {new_slug}."


@server.tool("Delete a dream for good.", slug=SLUG)
def banish(slug: str) -> str:
    load(slug)
    file_of(slug).unlink()
    return f"Banished {slug}."


@server.tool("List the dreams in order of slug.", motif=string("Only dreams with exactly this motif", minLength=1))
def leaf_through(motif: str = "") -> str:
    def fits(motifs: list[str]) -> bool:
        return motif in (" ".join(motifs) if server.fault("motif_by_substring") else motifs)

    return contents({slug: dream for slug, dream in journal().items() if not motif or fits(dream["motifs"])})


@server.tool("Search titles and stories for a phrase, ignoring case.", phrase=string("Text to find", minLength=1))
def dowse(phrase: str) -> str:
    def fits(dream: Json) -> bool:
        return any(phrase.casefold() in dream[field].casefold() for field in ("title", "story"))

    return contents({slug: dream for slug, dream in journal().items() if fits(dream)})


server.serve()
