"""A versioned library of prompt templates, kept in one JSON file."""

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
    now,
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "slug_clash_replaces": (["save_prompt"], "A title that differs only in case or punctuation replaces a prompt."),
    "zero_temperature_ignored": (["configure_prompt"], "Setting the temperature to 0 leaves the old value."),
    "revise_rewrites_history": (["revise_prompt"], "A revision also overwrites the previous version's template."),
    "search_is_regex": (["find_prompts"], "The query is read as a regular expression, so brackets fail or miss."),
    "render_first_only": (["render_prompt"], "A variable that is used twice is filled in only the first time."),
    "tag_duplicates": (["tag_prompt"], "Adding a tag that the prompt already has adds it again."),
    "rollback_not_saved": (["rollback_prompt"], "A rollback reports a new version but never stores it."),
}
server = Server("promptshelf", FAULTS, "Prompts are kept in ~/.promptshelf. Templates use {{variable}} placeholders.")
STORE = Path.home() / ".promptshelf" / "prompts.json"
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
SLUG = string("The prompt's slug, as returned by save_prompt")
TEMPERATURE = number("Suggested sampling temperature", minimum=0, maximum=2)


def load(slug: str) -> tuple[Json, Json]:
    shelf = read_json(STORE, {})
    if slug not in shelf:
        raise Refusal(f"No prompt with slug '{slug}'.")
    return shelf, shelf[slug]


def version_of(prompt: Json, version: int | None) -> Json:
    if version is not None and version > len(prompt["versions"]):
        raise Refusal(f"'{prompt['slug']}' has no version {version}.")
    return prompt["versions"][version - 1 if version else -1]


def view(prompt: Json, version: int | None = None) -> Json:
    chosen = version_of(prompt, version)
    head = {key: value for key, value in prompt.items() if key != "versions"}
    return head | chosen | {"variables": sorted({*VARIABLE.findall(chosen["template"])})}


def add_version(prompt: Json, template: str, message: str) -> None:
    entry = {"version": len(prompt["versions"]) + 1, "template": template, "message": message, "saved_at": now()}
    prompt["versions"].append(entry)


@server.tool(
    "Save a new prompt. Its slug is made from the title. Fails if that slug is taken.",
    ADDS,
    title=string("Title", minLength=1, maxLength=120),
    template=string("The prompt text", minLength=1),
    description=string("What it is for", default=""),
    temperature=TEMPERATURE,
    tags=strings("Tags", default=[]),
)
def save_prompt(title: str, template: str, description: str, tags: list[str], temperature: float = 1) -> Json:
    shelf = read_json(STORE, {})
    slug = re.sub(r"\W+", "-", title.lower()).strip("-")
    if not slug:
        raise Refusal("The title needs at least one letter or digit.")
    if slug in shelf and (shelf[slug]["title"] == title or not server.fault("slug_clash_replaces")):
        raise Refusal(f"The slug '{slug}' is taken. Use revise_prompt to change that prompt.")
    shelf[slug] = {"slug": slug, "title": title, "description": description, "temperature": temperature}
    shelf[slug] |= {"tags": [*dict.fromkeys(tags)], "versions": []}
    add_version(shelf[slug], template, "First version")
    write_json(STORE, shelf)
    return view(shelf[slug])


@server.tool("Get a prompt, by default its latest version.", READS, slug=SLUG, version=integer("Version", minimum=1))
def get_prompt(slug: str, version: int | None = None) -> Json:
    return view(load(slug)[1], version)


@server.tool(
    "Store new text as the next version of a prompt. Earlier versions are kept.",
    ADDS,
    slug=SLUG,
    template=string("The new text", minLength=1),
    message=string("What changed", default=""),
)
def revise_prompt(slug: str, template: str, message: str) -> Json:
    shelf, prompt = load(slug)
    if server.fault("revise_rewrites_history"):
        prompt["versions"][-1]["template"] = template
    add_version(prompt, template, message)
    write_json(STORE, shelf)
    return view(prompt)


@server.tool(
    "Change a prompt's description or temperature without making a new version.",
    IDEMPOTENT,
    slug=SLUG,
    description=string("What it is for"),
    temperature=TEMPERATURE,
)
def configure_prompt(slug: str, description: str | None = None, temperature: float | None = None) -> Json:
    shelf, prompt = load(slug)
    if description is not None:
        prompt["description"] = description
    if temperature if server.fault("zero_temperature_ignored") else temperature is not None:
        prompt["temperature"] = temperature
    write_json(STORE, shelf)
    return view(prompt)


@server.tool("Add tags to a prompt.", ADDS | {"idempotentHint": True}, slug=SLUG, tags=strings("Tags", minItems=1))
def tag_prompt(slug: str, tags: list[str]) -> Json:
    shelf, prompt = load(slug)
    merged = prompt["tags"] + tags
    prompt["tags"] = merged if server.fault("tag_duplicates") else [*dict.fromkeys(merged)]
    write_json(STORE, shelf)
    return view(prompt)


@server.tool("Show every version of a prompt, oldest first.", READS, slug=SLUG)
def prompt_history(slug: str) -> Json:
    return {"slug": slug, "versions": load(slug)[1]["versions"]}


@server.tool(
    "Bring back an earlier text by copying it into a new version.",
    ADDS,
    slug=SLUG,
    version=integer("The version to bring back", minimum=1),
)
def rollback_prompt(slug: str, version: int) -> Json:
    shelf, prompt = load(slug)
    add_version(prompt, version_of(prompt, version)["template"], f"Rollback to version {version}")
    if not server.fault("rollback_not_saved"):
        write_json(STORE, shelf)
    return view(prompt)


@server.tool(
    "List prompts, optionally only those with a tag or with some text in the title, description or template.",
    READS,
    query=string("Text to look for, in any case", default=""),
    tag=string("Only prompts with this tag"),
)
def find_prompts(query: str, tag: str | None = None) -> Json:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    prompts = [view(each) for each in read_json(STORE, {}).values() if tag is None or tag in each["tags"]]
    found = [each for each in prompts if any(pattern.search(each[key]) for key in ("title", "description", "template"))]
    return {"count": len(found), "prompts": found}


@server.tool(
    "Fill in the placeholders of a prompt's latest version. Fails if a variable has no value.",
    READS,
    slug=SLUG,
    values=mapping("Values by variable name", default={}),
)
def render_prompt(slug: str, values: Json) -> Json:
    prompt, left = view(load(slug)[1]), dict(values)
    if missing := [name for name in prompt["variables"] if name not in values]:
        raise Refusal(f"No value for: {', '.join(missing)}.")
    take = left.pop if server.fault("render_first_only") else left.get
    return {"slug": slug, "text": VARIABLE.sub(lambda match: str(take(match[1], match[0])), prompt["template"])}


@server.tool("Delete a prompt with all its versions.", CHANGES, slug=SLUG)
def delete_prompt(slug: str) -> Json:
    shelf, _ = load(slug)
    del shelf[slug]
    write_json(STORE, shelf)
    return {"deleted": slug}


server.serve()
