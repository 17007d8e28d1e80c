"""A library of versioned prompt templates, one JSON file each, with replies in Markdown."""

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
    integer,
    mapping,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "revise_overwrites_latest": (["revise_prompt"], "A revision replaces the latest version instead of following it."),
    "tags_duplicate": (["tag_prompt"], "Adding a tag that is there already adds it a second time."),
    "search_is_regex": (["search_prompts"], "The text is run as a regular expression, so brackets fail or miss."),
    "render_first_only": (["render_prompt"], "Only the first use of each variable is filled in."),
    "rename_keeps_old": (["rename_prompt"], "The prompt stays under its old slug as well."),
    "discard_by_prefix": (["discard_prompt"], "Every prompt whose slug starts with the one given is deleted."),
    "render_saves": (["render_prompt"], "Rendering saves the filled-in text over the template."),
}
server = Server("prompt-shelf", FAULTS, "Reusable prompts, saved in ~/.prompt-shelf. Variables look like {{name}}.")
SHELF = Path.home() / ".prompt-shelf"
SLUG = string("The prompt's slug, e.g. code-review", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=100)


def path_of(slug: str) -> Path:
    return SHELF / f"{slug}.json"


def load(slug: str) -> Json:
    if (prompt := read_json(path_of(slug), None)) is None:
        raise Refusal(f"There is no prompt `{slug}`.")
    return prompt


def check_free(slug: str) -> None:
    if path_of(slug).exists():
        raise Refusal(f"The slug `{slug}` is already in use.")


def shelf() -> list[tuple[str, Json]]:
    return [(slug, load(slug)) for slug in sorted(path.stem for path in SHELF.glob("*.json"))]


def table(found: list[tuple[str, Json]]) -> str:
    lines = [f"- `{slug}`: **{prompt['title']}** (v{len(prompt['versions'])})" for slug, prompt in found]
    return "\n".join([f"## Prompts ({len(found)})", "", *lines]) if found else "No prompts found."


@server.tool(
    "Save a new prompt template. Fails if the slug is in use.",
    ADDS,
    slug=SLUG,
    title=string("Short title", minLength=1),
    template=string("The prompt's text", minLength=1),
    tags=strings("Tags", default=[]),
)
def save_prompt(slug: str, title: str, template: str, tags: list[str]) -> str:
    check_free(slug)
    write_json(path_of(slug), {"title": title, "tags": list(dict.fromkeys(tags)), "versions": [template]})
    return f"Saved **{title}** as `{slug}` (v1)."


@server.tool(
    "Show a prompt: its latest version, or an earlier one.",
    READS,
    slug=SLUG,
    version=integer("Version number", minimum=1),
)
def show_prompt(slug: str, version: int | None = None) -> str:
    prompt = load(slug)
    count = len(prompt["versions"])
    version = version or count
    if version > count:
        raise Refusal(f"`{slug}` has no version {version}.")
    facts = f"- Slug: `{slug}`\n- Version: {version} of {count}\n- Tags: {', '.join(prompt['tags']) or '(none)'}"
    return f"# {prompt['title']}\n\n{facts}\n\n```\n{prompt['versions'][version - 1]}\n```"


@server.tool(
    "Add a new version of a prompt's text. Earlier versions are kept.",
    ADDS,
    slug=SLUG,
    template=string("The new text", minLength=1),
)
def revise_prompt(slug: str, template: str) -> str:
    prompt = load(slug)
    if server.fault("revise_overwrites_latest"):
        prompt["versions"].pop()
    prompt["versions"].append(template)
    write_json(path_of(slug), prompt)
    return f"`{slug}` is now at v{len(prompt['versions'])}."


@server.tool(
    "Add tags to a prompt, or take some off.",
    IDEMPOTENT,
    slug=SLUG,
    add=strings("Tags to add", default=[]),
    remove=strings("Tags to take off", default=[]),
)
def tag_prompt(slug: str, add: list[str], remove: list[str]) -> str:
    prompt = load(slug)
    tags = [tag for tag in prompt["tags"] + add if tag not in remove]
    prompt["tags"] = tags if server.fault("tags_duplicate") else list(dict.fromkeys(tags))
    write_json(path_of(slug), prompt)
    return f"Tags of `{slug}`: {', '.join(prompt['tags']) or '(none)'}"


@server.tool("List the prompts by slug.", READS, tag=string("Only prompts with this tag", minLength=1))
def browse_prompts(tag: str | None = None) -> str:
    return table([(slug, prompt) for slug, prompt in shelf() if tag is None or tag in prompt["tags"]])


@server.tool(
    "Find prompts whose title or latest text contains a phrase, ignoring case.",
    READS,
    text=string("The phrase", minLength=1),
)
def search_prompts(text: str) -> str:
    pattern = re.compile(text if server.fault("search_is_regex") else re.escape(text), re.IGNORECASE)
    return table([(slug, p) for slug, p in shelf() if pattern.search(p["title"]) or pattern.search(p["versions"][-1])])


@server.tool(
    "Return a prompt's latest text with its {{variables}} filled in. Those without a value are left as they are.",
    READS,
    slug=SLUG,
    variables=mapping("Values by variable name", default={}),
)
def render_prompt(slug: str, variables: Json) -> str:
    prompt = load(slug)
    values = dict(variables)
    take = values.pop if server.fault("render_first_only") else values.get
    text = re.sub(r"\{\{\s*([^{}\s]+)\s*\}\}", lambda match: str(take(match[1], match[0])), prompt["versions"][-1])
    if server.fault("render_saves"):
        prompt["versions"][-1] = text
        write_json(path_of(slug), prompt)
    return text


@server.tool(
    "Move a prompt, with its versions, to another slug. Fails if that slug is in use.",
    CHANGES,
    slug=SLUG,
    new_slug=SLUG | {"description": "The new slug"},
)
def rename_prompt(slug: str, new_slug: str) -> str:
    prompt = load(slug)
    check_free(new_slug)
    write_json(path_of(new_slug), prompt)
    if not server.fault("rename_keeps_old"):
        path_of(slug).unlink()
    return f"Renamed `{slug}` to `{new_slug}`."


@server.tool("Delete a prompt and all its versions.", CHANGES, slug=SLUG)
def discard_prompt(slug: str) -> str:
    paths = list(SHELF.glob(f"{slug}*.json" if server.fault("discard_by_prefix") else f"{slug}.json"))
    if not paths:
        raise Refusal(f"There is no prompt `{slug}`.")
    for path in paths:
        path.unlink()
    return f"Deleted `{slug}`."


server.serve()
