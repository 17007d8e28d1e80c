"""A versioned library of prompt templates that answers in Markdown."""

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
    "slug_collision": (["save_prompt"], "A title that gives an existing slug replaces that prompt."),
    "revise_rewrites_history": (["revise_prompt"], "A revision also overwrites the text of the version before it."),
    "render_saves": (["render_prompt"], "Rendering stores the filled-in text in place of the template."),
    "rollback_off_by_one": (["rollback_prompt"], "A rollback restores the version after the one named."),
    "star_toggles": (["star_prompt"], "Starring a starred prompt takes the star away."),
    "last_page_missing": (["browse_prompts"], "The page count is rounded down, so a partial last page is unreachable."),
}
server = Server("prompt-shelf", FAULTS, "Your prompt templates, saved under ~/.prompt-shelf with their history.")

STORE = Path.home() / ".prompt-shelf" / "library.json"
SLUG = string("The prompt's slug", minLength=1)
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def opened(slug: str) -> tuple[Json, Json]:
    library = read_json(STORE, {})
    if slug not in library:
        raise Refusal(f"No prompt with the slug `{slug}`.")
    return library, library[slug]


def text_of(prompt: Json, version: int) -> str:
    if version > len(prompt["versions"]):
        raise Refusal(f"There is no version {version}; the latest is {len(prompt['versions'])}.")
    return prompt["versions"][version - 1]


@server.tool(
    "Save a new prompt. Its slug comes from the title, with a number added if it is taken.",
    ADDS,
    title=string("Title", minLength=1, maxLength=200),
    template=string("Text, with {{variables}}", minLength=1),
    category=string("Category", minLength=1, default="general"),
)
def save_prompt(title: str, template: str, category: str) -> str:
    library = read_json(STORE, {})
    slug = stem = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "prompt"
    suffix = 2
    while slug in library and not server.fault("slug_collision"):
        slug, suffix = f"{stem}-{suffix}", suffix + 1
    library[slug] = {"title": title, "category": category, "starred": False, "versions": [template]}
    write_json(STORE, library)
    return f"Saved **{title}** as `{slug}` (version 1)."


@server.tool("Show a prompt.", READS, slug=SLUG, version=integer("Version; the latest if left out", minimum=1))
def view_prompt(slug: str, version: int | None = None) -> str:
    _, prompt = opened(slug)
    version = version or len(prompt["versions"])
    return (
        f"# {prompt['title']}\n\n- **Slug:** `{slug}`\n- **Category:** {prompt['category']}\n"
        f"- **Starred:** {'yes' if prompt['starred'] else 'no'}\n"
        f"- **Version:** {version} of {len(prompt['versions'])}\n\n```\n{text_of(prompt, version)}\n```"
    )


@server.tool(
    "Browse the library in order of slug.",
    READS,
    category=string("Only this category"),
    starred_only=boolean("Only starred prompts", default=False),
    page=integer("Page number", minimum=1, default=1),
    page_size=integer("Prompts per page", minimum=1, maximum=50, default=10),
)
def browse_prompts(starred_only: bool, page: int, page_size: int, category: str | None = None) -> str:
    lines = [
        f"- `{slug}`: **{prompt['title']}** ({prompt['category']}){' ★' if prompt['starred'] else ''}"
        for slug, prompt in sorted(read_json(STORE, {}).items())
        if category in (None, prompt["category"]) and (prompt["starred"] or not starred_only)
    ]
    pages = max(1, (len(lines) + (0 if server.fault("last_page_missing") else page_size - 1)) // page_size)
    shown = lines[(page - 1) * page_size : page * page_size] if page <= pages else []
    return f"## Prompts: {len(lines)} in all, page {page} of {pages}\n\n" + ("\n".join(shown) or "_Nothing here._")


@server.tool(
    "Save new text as a prompt's next version. Earlier versions are kept.",
    ADDS,
    slug=SLUG,
    template=string("The new text", minLength=1),
)
def revise_prompt(slug: str, template: str) -> str:
    library, prompt = opened(slug)
    if server.fault("revise_rewrites_history"):
        prompt["versions"][-1] = template
    prompt["versions"].append(template)
    write_json(STORE, library)
    return f"`{slug}` is now at version {len(prompt['versions'])}."


@server.tool("Show every version of a prompt, oldest first.", READS, slug=SLUG)
def prompt_history(slug: str) -> str:
    versions = opened(slug)[1]["versions"]
    return "\n\n".join(f"### Version {number}\n\n```\n{text}\n```" for number, text in enumerate(versions, 1))


@server.tool(
    "Bring back the text of an earlier version, as a new version.",
    ADDS,
    slug=SLUG,
    version=integer("Version to restore", minimum=1),
)
def rollback_prompt(slug: str, version: int) -> str:
    library, prompt = opened(slug)
    text = text_of(prompt, version)
    if server.fault("rollback_off_by_one"):
        text = prompt["versions"][min(version, len(prompt["versions"]) - 1)]
    prompt["versions"].append(text)
    write_json(STORE, library)
    return f"Restored version {version} of `{slug}` as version {len(prompt['versions'])}."


@server.tool(
    "Fill in a prompt's {{variables}} and return the text. Variables without a value stay as they are.",
    READS,
    slug=SLUG,
    variables=mapping("Values by variable name", default={}),
)
def render_prompt(slug: str, variables: Json) -> str:
    library, prompt = opened(slug)
    text = VARIABLE.sub(lambda match: str(variables.get(match[1], match[0])), prompt["versions"][-1])
    if server.fault("render_saves"):
        prompt["versions"][-1] = text
        write_json(STORE, library)
    return text


@server.tool("Star a prompt, or unstar it.", IDEMPOTENT, slug=SLUG, starred=boolean("False to unstar", default=True))
def star_prompt(slug: str, starred: bool) -> str:
    library, prompt = opened(slug)
    prompt["starred"] = starred and not (prompt["starred"] and server.fault("star_toggles"))
    write_json(STORE, library)
    return f"`{slug}` is {'starred' if prompt['starred'] else 'not starred'}."


@server.tool("Delete a prompt and its history.", CHANGES, slug=SLUG)
def discard_prompt(slug: str) -> str:
    library, _ = opened(slug)
    del library[slug]
    write_json(STORE, library)
    return f"Deleted `{slug}`."


server.serve()
