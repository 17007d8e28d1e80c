"""A library of versioned prompt templates, one JSON file for each."""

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
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "slug_collision": (["save_prompt"], "A prompt whose title gives a slug in use replaces the earlier prompt."),
    "zero_temperature": (["save_prompt"], "A temperature of 0 is stored as the default, 0.7."),
    "rollback_truncates": (["rollback"], "A rollback discards the later versions, which it promises to keep."),
    "render_saves": (["render"], "Rendering writes the filled-in text over the stored template."),
    "discard_near_miss": (["discard"], "An unknown slug discards the first prompt whose slug starts with it."),
    "limit_before_filter": (["catalog"], "The limit is applied before the filters, so matches go missing."),
}
server = Server("promptshelf", FAULTS, "Prompt templates with {{variables}}, stored under ~/.promptshelf.")
FOLDER = Path.home() / ".promptshelf"
SLUG = string("The prompt's slug", pattern="^[a-z0-9-]+$", maxLength=80)
TEMPLATE = string("Prompt text, with {{name}} for variables", minLength=1)
TITLE, CATEGORY = string("Title", minLength=1), string("Category", minLength=1)
TEMPERATURE = number("Suggested sampling temperature", minimum=0, maximum=2)
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def file_of(slug: str) -> Path:
    return FOLDER / f"{slug}.json"


def slugs() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def load(slug: str) -> Json:
    if (prompt := read_json(file_of(slug), None)) is None:
        raise Refusal(f"There is no prompt `{slug}`.")
    return prompt


def keep(prompt: Json) -> None:
    write_json(file_of(prompt["slug"]), prompt)


def version_of(prompt: Json, version: int | None) -> Json:
    if version and version > len(prompt["versions"]):
        raise Refusal(f"`{prompt['slug']}` has no version {version}.")
    return prompt["versions"][version - 1 if version else -1]


def add_version(prompt: Json, template: str, note: str) -> str:
    prompt["versions"].append({"template": template, "note": note})
    keep(prompt)
    return f"Saved `{prompt['slug']}` as version {len(prompt['versions'])}."


@server.tool(
    "Save a new prompt. It gets a unique slug, made from the title.",
    ADDS,
    title=TITLE,
    template=TEMPLATE,
    category=CATEGORY | {"default": "general"},
    temperature=TEMPERATURE | {"default": 0.7},
)
def save_prompt(title: str, template: str, category: str, temperature: float) -> str:
    slug = base = re.sub("[^a-z0-9]+", "-", title.lower())[:60].strip("-") or "prompt"
    suffix = 1
    while file_of(slug).exists() and not server.fault("slug_collision"):
        suffix += 1
        slug = f"{base}-{suffix}"
    if server.fault("zero_temperature"):
        temperature = temperature or 0.7
    prompt = {"slug": slug, "title": title, "category": category, "temperature": temperature, "versions": []}
    return add_version(prompt, template, "First version")


@server.tool("Show a prompt.", READS, slug=SLUG, version=integer("Version; the latest if left out", minimum=1))
def show_prompt(slug: str, version: int | None = None) -> str:
    prompt = load(slug)
    template = version_of(prompt, version)["template"]
    facts = [f"- {key.title()}: {prompt[key]}" for key in ("slug", "category", "temperature")]
    facts.append(f"- Version: {version or len(prompt['versions'])}")
    return "\n".join([f"## {prompt['title']}", *facts, "", template])


@server.tool(
    "List prompts in order of slug.",
    READS,
    category=CATEGORY,
    keyword=string("Text in the title or the latest template", default=""),
    limit=integer("Most prompts to list; all if left out", minimum=1),
)
def catalog(keyword: str, category: str | None = None, limit: int | None = None) -> str:
    lines = []
    for prompt in map(load, slugs()[:limit] if server.fault("limit_before_filter") else slugs()):
        texts = (prompt["title"], version_of(prompt, None)["template"])
        if category in (None, prompt["category"]) and any(keyword.casefold() in text.casefold() for text in texts):
            lines.append(f"- `{prompt['slug']}`: {prompt['title']} ({prompt['category']}, v{len(prompt['versions'])})")
    return "\n".join(lines[:limit]) or "No prompts found."


@server.tool(
    "Save new text for a prompt as its next version.",
    ADDS,
    slug=SLUG,
    template=TEMPLATE,
    note=string("What changed", default=""),
)
def revise(slug: str, template: str, note: str) -> str:
    return add_version(load(slug), template, note)


@server.tool(
    "Change a prompt's title, category or temperature. The slug and versions stay.",
    IDEMPOTENT,
    slug=SLUG,
    title=TITLE,
    category=CATEGORY,
    temperature=TEMPERATURE,
)
def set_details(slug: str, **details: object) -> str:
    keep(load(slug) | details)
    return f"Updated `{slug}`."


@server.tool("List a prompt's versions, oldest first.", READS, slug=SLUG)
def changelog(slug: str) -> str:
    versions = enumerate(load(slug)["versions"], 1)
    return "\n\n".join(f"### Version {index}\nNote: {each['note']}\n\n{each['template']}" for index, each in versions)


@server.tool(
    "Bring back an earlier version's text as a new version. The whole history is kept.",
    ADDS,
    slug=SLUG,
    version=integer("Version to bring back", minimum=1),
)
def rollback(slug: str, version: int) -> str:
    prompt = load(slug)
    template = version_of(prompt, version)["template"]
    if server.fault("rollback_truncates"):
        del prompt["versions"][version:]
    return add_version(prompt, template, f"Rollback to version {version}")


@server.tool(
    "Fill in the variables of a prompt's latest version. Fails if one has no value.",
    READS,
    slug=SLUG,
    variables=mapping("Values by variable name", default={}),
)
def render(slug: str, variables: Json) -> str:
    prompt = load(slug)
    latest = version_of(prompt, None)
    if missing := sorted(set(VARIABLE.findall(latest["template"])) - variables.keys()):
        raise Refusal(f"No value for: {', '.join(missing)}.")
    text = VARIABLE.sub(lambda match: str(variables[match[1]]), latest["template"])
    if server.fault("render_saves"):
        latest["template"] = text
        keep(prompt)
    return text


@server.tool("Delete a prompt with all its versions.", CHANGES, slug=SLUG)
def discard(slug: str) -> str:
    if server.fault("discard_near_miss"):
        slug = next((each for each in slugs() if each.startswith(slug)), slug)
    load(slug)
    file_of(slug).unlink()
    return f"Discarded `{slug}`."


server.serve()
