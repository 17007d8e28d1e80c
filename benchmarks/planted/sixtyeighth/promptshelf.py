"""A versioned library of prompt templates, one JSON file for each."""

import re
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    mapping,
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "slug_collision": (["save_prompt"], "A new prompt whose title gives an existing slug overwrites that prompt."),
    "revise_overwrites": (["revise_prompt"], "A revision also overwrites the text of the version before it."),
    "rename_clobbers": (["rename_prompt"], "A rename onto a slug in use replaces that prompt instead of failing."),
    "discard_by_prefix": (["discard_prompt"], "An unknown slug discards the first prompt whose slug starts with it."),
    "search_is_regex": (["browse_prompts"], "The query is run as a regular expression, so brackets miss or fail."),
    "render_first_only": (["render_prompt"], "Only the first occurrence of each variable is filled in."),
    "rollback_not_saved": (["rollback_prompt"], "A rollback is only made in the cache, and is lost at a restart."),
}
server = Server("prompt-shelf", FAULTS, "Reusable prompts with {{variables}} and history, kept in ~/.prompt-shelf.")
FOLDER = Path.home() / ".prompt-shelf"
shelf: dict[str, Json] = {path.stem: read_json(path, {}) for path in sorted(FOLDER.glob("*.json"))}
SLUG = string("The prompt's slug", minLength=1)
VARIABLE = re.compile(r"\{\{(\w+)\}\}")


def prompt_of(slug: str) -> Json:
    if slug not in shelf:
        raise Refusal(f"There is no prompt `{slug}`.")
    return shelf[slug]


def store(slug: str) -> None:
    write_json(FOLDER / f"{slug}.json", shelf[slug])


def remove(slug: str) -> Json:
    (FOLDER / f"{slug}.json").unlink()
    return shelf.pop(slug)


def version_of(prompt: Json, version: int | None) -> Json:
    if version is not None and version > len(prompt["versions"]):
        raise Refusal(f"That prompt has no version {version}.")
    return prompt["versions"][(version or 0) - 1]


def add_version(prompt: Json, template: str, note: str) -> int:
    number = len(prompt["versions"]) + 1
    prompt["versions"].append({"number": number, "template": template, "note": note, "saved": now()})
    return number


@server.tool(
    "Save a new prompt. It gets a unique slug made from its title.",
    ADDS,
    title=string("Title", minLength=1, maxLength=120),
    template=string("Text, with {{variables}}", minLength=1),
    tags=strings("Tags"),
)
def save_prompt(title: str, template: str, tags: list[str] | None = None) -> str:
    slug = base = re.sub(r"[^a-z0-9]+", "-", title.lower())[:60].strip("-") or "prompt"
    count = 1
    while slug in shelf and not server.fault("slug_collision"):
        count += 1
        slug = f"{base}-{count}"
    shelf[slug] = {"title": title, "tags": tags or [], "versions": []}
    add_version(shelf[slug], template, "First version")
    store(slug)
    return f"Saved **{title}**.\n\n- Slug: `{slug}`\n- Version: 1"


@server.tool(
    "Show a prompt: its latest version, or an earlier one.",
    READS,
    slug=SLUG,
    version=integer("Version number", minimum=1),
)
def show_prompt(slug: str, version: int | None = None) -> str:
    prompt = prompt_of(slug)
    chosen = version_of(prompt, version)
    return (
        f"# {prompt['title']}\n\n- Slug: `{slug}`\n- Version: {chosen['number']} of {len(prompt['versions'])}\n"
        f"- Tags: {', '.join(prompt['tags'])}\n- Note: {chosen['note']}\n\n```\n{chosen['template']}\n```"
    )


@server.tool(
    "Add a new version of a prompt. Earlier versions are kept.",
    ADDS,
    slug=SLUG,
    template=string("The new text", minLength=1),
    note=string("What changed", default=""),
)
def revise_prompt(slug: str, template: str, note: str) -> str:
    prompt = prompt_of(slug)
    if server.fault("revise_overwrites"):
        prompt["versions"][-1]["template"] = template
    number = add_version(prompt, template, note)
    store(slug)
    return f"`{slug}` is now at version {number}."


@server.tool("Show every version of a prompt, oldest first.", READS, slug=SLUG)
def prompt_history(slug: str) -> str:
    return "\n\n".join(
        f"## Version {version['number']} ({version['saved']})\n{version['note']}\n```\n{version['template']}\n```"
        for version in prompt_of(slug)["versions"]
    )


@server.tool(
    "Restore an earlier version's text, as a new version.",
    ADDS,
    slug=SLUG,
    version=integer("Version to restore", minimum=1),
)
def rollback_prompt(slug: str, version: int) -> str:
    prompt = prompt_of(slug)
    number = add_version(prompt, version_of(prompt, version)["template"], f"Restored version {version}")
    if not server.fault("rollback_not_saved"):
        store(slug)
    return f"Restored version {version} of `{slug}` as version {number}."


@server.tool(
    "Fill in every {{variable}} of the latest version. Those without a value stay as they are.",
    READS,
    slug=SLUG,
    variables=mapping("Values by variable name", default={}),
)
def render_prompt(slug: str, variables: Json) -> str:
    values = dict(variables)
    take = values.pop if server.fault("render_first_only") else values.get
    return VARIABLE.sub(lambda match: str(take(match[1], match[0])), version_of(prompt_of(slug), None)["template"])


@server.tool(
    "List the prompts, or those that match.",
    READS,
    query=string("Plain text to find in the title or the latest text", default=""),
    tag=string("Only prompts with this tag", minLength=1),
)
def browse_prompts(query: str, tag: str | None = None) -> str:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    lines = [
        f"- `{slug}`: **{prompt['title']}** (v{len(prompt['versions'])})"
        for slug, prompt in sorted(shelf.items())
        if (tag is None or tag in prompt["tags"])
        and (pattern.search(prompt["title"]) or pattern.search(prompt["versions"][-1]["template"]))
    ]
    return "\n".join([f"## Prompts ({len(lines)})", *lines])


@server.tool(
    "Give a prompt another slug. Fails if that slug is in use.",
    CHANGES,
    slug=SLUG,
    new_slug=string("The new slug", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=80),
)
def rename_prompt(slug: str, new_slug: str) -> str:
    prompt_of(slug)
    if new_slug in shelf and not server.fault("rename_clobbers"):
        raise Refusal(f"The slug `{new_slug}` is in use.")
    shelf[new_slug] = remove(slug)
    store(new_slug)
    return f"Renamed `{slug}` to `{new_slug}`."


@server.tool("Delete a prompt and its history.", CHANGES, slug=SLUG)
def discard_prompt(slug: str) -> str:
    if slug not in shelf and server.fault("discard_by_prefix"):
        slug = next((other for other in sorted(shelf) if other.startswith(slug)), slug)
    prompt_of(slug)
    remove(slug)
    return f"Discarded `{slug}`."


server.serve()
