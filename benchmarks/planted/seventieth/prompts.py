"""A versioned library of prompt templates, one JSON file for each prompt."""

import re
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    mapping,
    now,
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "slug_collision": (["save_prompt"], "Saving a title that gives a slug in use replaces that prompt."),
    "render_saves": (["render_prompt"], "The read-only render stores the filled-in text over the template."),
    "render_first_only": (["render_prompt"], "A variable that occurs twice is filled in only the first time."),
    "first_page_skipped": (["browse_prompts"], "Pages are numbered from 1, but page 1 skips a page of prompts."),
    "rollback_truncates": (["rollback_prompt"], "A rollback deletes the later versions, which it promises to keep."),
    "star_toggles": (["star_prompt"], "Starring a starred prompt unstars it, though the tool is idempotent."),
    "temperature_not_saved": (["describe_prompt"], "A new temperature is in the reply, but is never stored."),
}
server = Server("prompt-shelf", FAULTS)

FOLDER = Path.home() / ".prompt-shelf"
SLUG = string("The prompt's slug", minLength=1, maxLength=100)
TEMPLATE = string("Prompt text, with {{variables}}", minLength=1)
TEMPERATURE = number("Suggested temperature", minimum=0, maximum=2)
VARIABLE = re.compile(r"\{\{(\w+)\}\}")


def file_of(slug: str) -> Path:
    return FOLDER / f"{slug}.json"


def load(slug: str) -> Json:
    if not re.fullmatch("[a-z0-9-]+", slug) or not file_of(slug).exists():
        raise Refusal(f"Unknown prompt: {slug}")
    return read_json(file_of(slug), None)


def view(prompt: Json) -> Json:
    latest = prompt["versions"][-1]
    fields = {key: value for key, value in prompt.items() if key != "versions"}
    return fields | {"version": latest["version"], "template": latest["template"]}


def store(prompt: Json) -> Json:
    write_json(file_of(prompt["slug"]), prompt)
    return view(prompt)


def add_version(prompt: Json, template: str, message: str) -> Json:
    version = len(prompt["versions"]) + 1
    prompt["versions"].append({"version": version, "template": template, "message": message, "savedAt": now()})
    return store(prompt)


@server.tool(
    "Save a new prompt. Returns it with a unique slug made from the title.",
    ADDS,
    title=string("Title", minLength=1),
    template=TEMPLATE,
    summary=string("What it is for", default=""),
    tags=strings("Tags", default=[]),
    temperature=TEMPERATURE,
)
def save_prompt(title: str, template: str, summary: str, tags: list[str], temperature: float | None = None) -> Json:
    slug = stem = "-".join(re.findall("[a-z0-9]+", title.lower()))[:60] or "prompt"
    suffix = 1
    while file_of(slug).exists() and not server.fault("slug_collision"):
        suffix += 1
        slug = f"{stem}-{suffix}"
    prompt = {
        "slug": slug,
        "title": title,
        "summary": summary,
        "tags": tags,
        "temperature": temperature,
        "starred": False,
        "versions": [],
    }
    return add_version(prompt, template, "First version")


@server.tool("Fetch the latest version of a prompt.", READS, slug=SLUG)
def fetch_prompt(slug: str) -> Json:
    return view(load(slug))


@server.tool(
    "Save new text for a prompt as its next version.",
    ADDS,
    slug=SLUG,
    template=TEMPLATE,
    message=string("What changed", default=""),
)
def revise_prompt(slug: str, template: str, message: str) -> Json:
    return add_version(load(slug), template, message)


@server.tool(
    "Update a prompt's title, summary, tags or temperature. The slug stays the same.",
    IDEMPOTENT,
    slug=SLUG,
    title=string("Title", minLength=1),
    summary=string("What it is for"),
    tags=strings("Replaces the tags"),
    temperature=TEMPERATURE,
)
def describe_prompt(slug: str, **changes: Any) -> Json:
    prompt = load(slug)
    if server.fault("temperature_not_saved"):
        return store(prompt | {key: value for key, value in changes.items() if key != "temperature"}) | changes
    return store(prompt | changes)


@server.tool("Every version of a prompt, oldest first.", READS, slug=SLUG)
def prompt_history(slug: str) -> Json:
    return {"slug": slug, "versions": load(slug)["versions"]}


@server.tool(
    "Restore an earlier text as a new version. All existing versions are kept.",
    ADDS,
    slug=SLUG,
    version=integer("Version to restore", minimum=1),
)
def rollback_prompt(slug: str, version: int) -> Json:
    prompt = load(slug)
    if version > len(prompt["versions"]):
        raise Refusal(f"{slug} has no version {version}")
    if server.fault("rollback_truncates"):
        del prompt["versions"][version:]
    return add_version(prompt, prompt["versions"][version - 1]["template"], f"Rollback to version {version}")


@server.tool(
    "Fill in a prompt's variables. Those without a value are left as they are.",
    READS,
    slug=SLUG,
    variables=mapping("Values by variable name", default={}),
)
def render_prompt(slug: str, variables: Json) -> Json:
    prompt = load(slug)
    latest = prompt["versions"][-1]
    values = dict(variables)
    take = values.pop if server.fault("render_first_only") else values.get
    text = VARIABLE.sub(lambda match: str(take(match[1], match[0])), latest["template"])
    if server.fault("render_saves"):
        latest["template"] = text
        store(prompt)
    return {"slug": slug, "text": text}


@server.tool(
    "Star a prompt, or unstar it with starred=false.",
    IDEMPOTENT,
    slug=SLUG,
    starred=boolean("Whether it is starred", default=True),
)
def star_prompt(slug: str, starred: bool) -> Json:
    prompt = load(slug)
    prompt["starred"] = starred and not prompt["starred"] if server.fault("star_toggles") else starred
    return store(prompt)


@server.tool(
    "Browse the library in slug order.",
    READS,
    tag=string("Only prompts with this tag"),
    starred=boolean("Only starred, or only unstarred, prompts"),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Prompts per page", minimum=1, maximum=100, default=25),
)
def browse_prompts(page: int, per_page: int, tag: str | None = None, starred: bool | None = None) -> Json:
    prompts = [view(load(slug)) for slug in sorted(path.stem for path in FOLDER.glob("*.json"))]
    found = [each for each in prompts if tag in (None, *each["tags"]) and starred in (None, each["starred"])]
    first = (page if server.fault("first_page_skipped") else page - 1) * per_page
    return {"items": found[first : first + per_page], "page": page, "totalItems": len(found)}


@server.tool("Delete a prompt and its history.", CHANGES, slug=SLUG)
def discard_prompt(slug: str) -> Json:
    load(slug)
    file_of(slug).unlink()
    return {"discarded": slug}


server.serve()
