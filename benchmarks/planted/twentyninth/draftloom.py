"""Blog drafts as Markdown files with front matter: slugs for ids, and Markdown replies."""

import json
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "rename_overwrites": (["rename_draft"], "A rename to a slug in use replaces that draft instead of failing."),
    "range_starts_late": (["read_lines"], "The first line of the range is left out."),
    "title_cut_at_colon": (["start_draft", "set_front_matter", "open_draft"], "A title is cut at its first colon."),
    "replaces_every_match": (["replace_text"], "Every match is replaced even when all is false."),
    "dry_run_writes": (["replace_text"], "A dry run saves the change."),
    "tag_matches_part": (["list_drafts"], "The tag filter also lists drafts with a longer tag that contains it."),
    "words_split_on_spaces": (["count_words"], "Words with only a line break between them count as one."),
}
server = Server("draftloom", FAULTS, "Write blog drafts. Each draft is a Markdown file on disk.")
FOLDER = Path.home() / "draftloom"
FOLDER.mkdir(parents=True, exist_ok=True)
SLUG = string("The draft's slug, such as my-first-post", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=80)
TITLE = string("Title", minLength=1, maxLength=200)
TAGS = strings("The whole list of tags")
STAGE = string("How far along it is", enum=["idea", "writing", "ready"])


def path(slug: str) -> Path:
    return FOLDER / f"{slug}.md"


def load(slug: str) -> tuple[Json, str]:
    if not path(slug).exists():
        raise Refusal(f"There is no draft `{slug}`.")
    head, _, body = path(slug).read_bytes().decode().removeprefix("---\n").partition("\n---\n")
    meta = {key: json.loads(value) for key, value in (line.split(": ", 1) for line in head.split("\n"))}
    if server.fault("title_cut_at_colon"):
        meta["title"] = meta["title"].split(":")[0]
    return meta, body


def save(slug: str, meta: Json, body: str) -> None:
    head = "\n".join(f"{key}: {json.dumps(value)}" for key, value in meta.items())
    path(slug).write_bytes(f"---\n{head}\n---\n{body}".encode())


@server.tool(
    "Start a draft. Fails if the slug is in use.",
    ADDS,
    slug=SLUG,
    title=TITLE,
    body=string("Markdown text", default=""),
    tags=TAGS | {"default": []},
    stage=STAGE | {"default": "idea"},
)
def start_draft(slug: str, title: str, body: str, tags: list[str], stage: str) -> str:
    if path(slug).exists():
        raise Refusal(f"The slug `{slug}` is in use.")
    save(slug, {"title": title, "stage": stage, "tags": tags}, body)
    return f"Started `{slug}`."


@server.tool("Show a draft's front matter and its whole body.", READS, slug=SLUG)
def open_draft(slug: str) -> str:
    meta, body = load(slug)
    facts = f"- **Slug:** {slug}\n- **Stage:** {meta['stage']}\n- **Tags:** {', '.join(meta['tags'])}"
    return f"# {meta['title']}\n\n{facts}\n\n{body}"


@server.tool(
    "Read part of a draft's body. Lines count from 1, and both ends are included.",
    READS,
    slug=SLUG,
    start=integer("First line", minimum=1),
    end=integer("Last line", minimum=1),
)
def read_lines(slug: str, start: int, end: int) -> str:
    lines = load(slug)[1].split("\n")
    if end < start:
        raise Refusal("end must not be before start.")
    return "\n".join(lines[start if server.fault("range_starts_late") else start - 1 : end])


@server.tool("List drafts by slug. Filters combine.", READS, tag=string("Exactly this tag", minLength=1), stage=STAGE)
def list_drafts(tag: str = "", stage: str = "") -> str:
    rows = []
    for slug in sorted(file.stem for file in FOLDER.glob("*.md")):
        meta = load(slug)[0]
        tags = ",".join(meta["tags"]) if server.fault("tag_matches_part") else meta["tags"]
        if (not tag or tag in tags) and stage in ("", meta["stage"]):
            rows.append(f"- `{slug}` **{meta['title']}** ({meta['stage']})")
    return "\n".join([f"## Drafts ({len(rows)})", *rows])


@server.tool("Set the fields given. The rest stays.", IDEMPOTENT, slug=SLUG, title=TITLE, tags=TAGS, stage=STAGE)
def set_front_matter(slug: str, **changes: Any) -> str:
    meta, body = load(slug)
    save(slug, meta | changes, body)
    return f"Updated `{slug}`."


@server.tool("Add a paragraph to the end of the body.", ADDS, slug=SLUG, text=string("Markdown text", minLength=1))
def append_paragraph(slug: str, text: str) -> str:
    meta, body = load(slug)
    save(slug, meta, f"{body}\n\n{text}" if body else text)
    return f"Appended to `{slug}`."


@server.tool(
    "Replace the first match of some literal text in the body, or every match if all is true.",
    CHANGES,
    slug=SLUG,
    find=string("Literal text", minLength=1),
    replacement=string("The text to put there"),
    all=boolean("Replace every match", default=False),
    dry_run=boolean("Show the result and save nothing", default=False),
)
def replace_text(slug: str, find: str, replacement: str, all: bool, dry_run: bool) -> str:
    meta, body = load(slug)
    if find not in body:
        raise Refusal(f"That text is not in `{slug}`.")
    body = body.replace(find, replacement, -1 if all or server.fault("replaces_every_match") else 1)
    if not dry_run or server.fault("dry_run_writes"):
        save(slug, meta, body)
    return f"**Preview, not saved:**\n\n{body}" if dry_run else f"Edited `{slug}`."


@server.tool("Count the words of the body. Any white space separates words.", READS, slug=SLUG)
def count_words(slug: str) -> str:
    words = load(slug)[1].split(" " if server.fault("words_split_on_spaces") else None)
    return f"**Words:** {len([word for word in words if word])}"


@server.tool("Give a draft a new slug. Fails if the new slug is in use.", CHANGES, slug=SLUG, new_slug=SLUG)
def rename_draft(slug: str, new_slug: str) -> str:
    load(slug)
    if path(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"The slug `{new_slug}` is in use.")
    path(slug).replace(path(new_slug))
    return f"Renamed `{slug}` to `{new_slug}`."


@server.tool("Delete a draft for good.", CHANGES, slug=SLUG)
def discard_draft(slug: str) -> str:
    load(slug)
    path(slug).unlink()
    return f"Discarded `{slug}`."


server.serve()
