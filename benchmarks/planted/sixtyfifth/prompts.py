"""A library of versioned prompt templates, with one JSON file for each."""

import re
from pathlib import Path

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
    read_json,
    string,
    write_json,
)

FAULTS = {
    "slug_collision": (["save_prompt"], "A new prompt whose title gives an existing slug replaces that prompt."),
    "commit_rewrites_history": (["commit_version"], "A new version also overwrites the text of the one before."),
    "rollback_off_by_one": (["rollback_prompt"], "A rollback restores the version after the one asked for."),
    "star_toggles": (["star_prompt"], "Starring a starred prompt unstars it."),
    "render_first_only": (["render_prompt"], "A variable that occurs twice is filled in only the first time."),
    "delete_leaves_file": (["discard_prompt"], "A discarded prompt's file stays, so it is back after a restart."),
}
server = Server("prompt-library", FAULTS, "Templates mark their variables as {{name}}.")

FOLDER = Path.home() / ".prompt-library"
SLUG = string("The prompt's slug, such as code-review")
TEMPLATE = string("Template text", minLength=1)
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
library: dict[str, Json] = {path.stem: read_json(path, {}) for path in FOLDER.glob("*.json")}


def prompt_named(slug: str) -> Json:
    if slug not in library:
        raise Refusal(f'I couldn\'t find a prompt called "{slug}".')
    return library[slug]


def store(prompt: Json) -> None:
    write_json(FOLDER / f"{prompt['slug']}.json", prompt)
    library[prompt["slug"]] = prompt


def version_of(prompt: Json, version: int | None = None) -> Json:
    if version is not None and version > len(prompt["versions"]):
        raise Refusal(f"{prompt['slug']} has no version {version}.")
    return prompt["versions"][-1 if version is None else version - 1]


def add_version(prompt: Json, template: str, message: str) -> int:
    version = len(prompt["versions"]) + 1
    prompt["versions"].append({"version": version, "template": template, "message": message})
    store(prompt)
    return version


def brief(prompt: Json) -> Json:
    return {key: prompt[key] for key in ("slug", "title", "category", "starred")} | {"latest": len(prompt["versions"])}


@server.tool(
    "Save a new prompt. Its slug comes from the title, with a number added if that slug is taken.",
    ADDS,
    title=string("Title", minLength=1, maxLength=120),
    template=TEMPLATE,
    category=string("Category", minLength=1, default="general"),
)
def save_prompt(title: str, template: str, category: str) -> str:
    slug = stem = "-".join(re.findall("[a-z0-9]+", title.lower())) or "prompt"
    suffix = 1
    while slug in library and not server.fault("slug_collision"):
        suffix += 1
        slug = f"{stem}-{suffix}"
    prompt = {"slug": slug, "title": title, "category": category, "starred": False, "versions": []}
    add_version(prompt, template, "First version")
    return f'Saved "{title}" (slug: {slug}).'


@server.tool(
    "Fetch a prompt, at its latest version unless you name one.",
    READS,
    slug=SLUG,
    version=integer("Version number", minimum=1),
)
def fetch_prompt(slug: str, version: int | None = None) -> Json:
    prompt = prompt_named(slug)
    chosen = version_of(prompt, version)
    return brief(prompt) | chosen | {"variables": sorted({*VARIABLE.findall(chosen["template"])})}


@server.tool(
    "Browse the library in slug order.",
    READS,
    search=string("Text in the title or the latest template", default=""),
    category=string("Only this category", minLength=1),
    starred_only=boolean("Only starred prompts", default=False),
)
def browse_prompts(search: str, starred_only: bool, category: str | None = None) -> Json:
    found = [
        brief(prompt)
        for _, prompt in sorted(library.items())
        if any(search.casefold() in text.casefold() for text in (prompt["title"], version_of(prompt)["template"]))
        and category in (None, prompt["category"])
        and (prompt["starred"] or not starred_only)
    ]
    return {"count": len(found), "prompts": found}


@server.tool(
    "Add a new version of a prompt. Earlier versions are kept unchanged.",
    ADDS,
    slug=SLUG,
    template=TEMPLATE,
    message=string("What changed", default=""),
)
def commit_version(slug: str, template: str, message: str) -> str:
    prompt = prompt_named(slug)
    if server.fault("commit_rewrites_history"):
        version_of(prompt)["template"] = template
    return f"{slug} is now at version {add_version(prompt, template, message)}."


@server.tool("Show every version of a prompt, oldest first.", READS, slug=SLUG)
def prompt_history(slug: str) -> Json:
    return {"slug": slug, "versions": prompt_named(slug)["versions"]}


@server.tool(
    "Go back to an earlier version's text, by adding it as a new version.",
    ADDS,
    slug=SLUG,
    version=integer("Version to go back to", minimum=1),
)
def rollback_prompt(slug: str, version: int) -> str:
    prompt = prompt_named(slug)
    old = version_of(prompt, version)
    if server.fault("rollback_off_by_one"):
        old = version_of(prompt, min(version + 1, len(prompt["versions"])))
    latest = add_version(prompt, old["template"], f"Rollback to version {version}")
    return f"Restored version {version} of {slug} as version {latest}."


@server.tool("Star a prompt, or unstar it.", IDEMPOTENT, slug=SLUG, starred=boolean("False to unstar", default=True))
def star_prompt(slug: str, starred: bool) -> str:
    prompt = prompt_named(slug)
    prompt["starred"] = starred and not (server.fault("star_toggles") and prompt["starred"])
    store(prompt)
    return f"{'Starred' if starred else 'Unstarred'} {slug}."


@server.tool(
    "Fill in the variables of a prompt's latest version. Fails if a value is missing.",
    READS,
    slug=SLUG,
    values=mapping("A value for each variable", default={}),
)
def render_prompt(slug: str, values: Json) -> str:
    template = version_of(prompt_named(slug))["template"]
    if missing := sorted({*VARIABLE.findall(template)} - {*values}):
        raise Refusal(f"I need a value for {', '.join(missing)}.")
    unused = dict(values)

    def fill(match: re.Match[str]) -> str:
        return str(unused.pop(match[1], match[0]) if server.fault("render_first_only") else values[match[1]])

    return VARIABLE.sub(fill, template)


@server.tool("Permanently delete a prompt and all its versions.", CHANGES, slug=SLUG)
def discard_prompt(slug: str) -> str:
    prompt_named(slug)
    if not server.fault("delete_leaves_file"):
        (FOLDER / f"{slug}.json").unlink()
    del library[slug]
    return f"Deleted {slug}."


server.serve()
