"""A library of prompt templates with immutable versions and movable labels."""

import difflib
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
    read_json,
    string,
    write_json,
)

FAULTS = {}
server = Server("promptbook", FAULTS, "Templates use {{variable}} placeholders. Editing a prompt adds a version.")
FILE = Path.home() / ".config" / "promptbook" / "library.json"
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
SLUG = string("The prompt's slug", minLength=1)
TEMPLATE = string("Template text", minLength=1, maxLength=20000)
LABEL = string("Label", enum=["production", "staging", "experiment"])
VERSION = integer("Version number", minimum=1)
library: Json = read_json(FILE, {})


def find(slug: str) -> Json:
    if slug not in library:
        raise Refusal(f"No prompt with slug `{slug}`.")
    return library[slug]


def pick(slug: str, version: int | None, label: str | None = None) -> tuple[int, str]:
    prompt = find(slug)
    if version and label:
        raise Refusal("Give a version or a label, not both.")
    if label and label not in prompt["labels"]:
        raise Refusal(f"No version of `{slug}` is labelled {label}.")
    number = prompt["labels"][label] if label else version or len(prompt["versions"])
    if number > len(prompt["versions"]):
        raise Refusal(f"`{slug}` has no version {number}.")
    return number, prompt["versions"][number - 1]["template"]


def saved(message: str) -> str:
    write_json(FILE, library)
    return message


@server.tool(
    "Save a new prompt. Its slug is made from the title.",
    ADDS,
    template=TEMPLATE,
    title=string("Title", minLength=1, maxLength=120),
    category=string("Category", default="general"),
)
def save_prompt(title: str, template: str, category: str) -> str:
    if not title.strip():
        raise Refusal("The title must not be blank.")
    stem = slug = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "prompt"
    suffix = 1
    while slug in library:
        suffix += 1
        slug = f"{stem}-{suffix}"
    first = {"template": template, "note": "Initial version", "at": now()}
    library[slug] = {"title": title, "category": category, "labels": {}, "versions": [first]}
    return saved(f"Saved **{title}** as `{slug}` (v1).")


@server.tool(
    "Add a version of a prompt, unless the text is unchanged. Labels stay where they are.",
    ADDS,
    slug=SLUG,
    template=TEMPLATE,
    note=string("What changed", default=""),
)
def revise_prompt(slug: str, template: str, note: str) -> str:
    number, text = pick(slug, None)
    if text == template:
        return f"No changes: `{slug}` stays at v{number}."
    library[slug]["versions"].append({"template": template, "note": note, "at": now()})
    return saved(f"`{slug}` is now at v{number + 1}.")


@server.tool(
    "Show a prompt: the latest version, or one chosen by number or label.",
    READS,
    slug=SLUG,
    version=VERSION,
    label=LABEL,
)
def show_prompt(slug: str, version: int | None = None, label: str | None = None) -> str:
    number, text = pick(slug, version, label)
    prompt, names = library[slug], ", ".join(dict.fromkeys(VARIABLE.findall(text))) or "none"
    return (
        f"# {prompt['title']}\n\n- **Slug:** `{slug}`\n- **Category:** {prompt['category']}\n"
        f"- **Version:** {number} of {len(prompt['versions'])}\n- **Variables:** {names}\n\n---\n\n{text}"
    )


@server.tool(
    "Browse prompts, optionally searching titles and latest text.",
    READS,
    query=string("Text to look for, in any case", default=""),
    category=string("Only this category"),
)
def browse_prompts(query: str, category: str | None = None) -> str:
    lines = []
    for slug, prompt in sorted(library.items()):
        number, text = pick(slug, None)
        matches = any(query.casefold() in part.casefold() for part in (prompt["title"], text))
        if matches and category in (None, prompt["category"]):
            flat = " ".join(text.split())
            lines.append(f"- **{prompt['title']}** (`{slug}`, v{number}): {flat[:60]}{'…' * (len(flat) > 60)}")
    return "\n".join([f"## Prompts ({len(lines)})", "", *lines]) if lines else "_No prompts found._"


@server.tool(
    "Fill in a template. Every variable needs a value.",
    READS,
    slug=SLUG,
    version=VERSION,
    label=LABEL,
    variables=mapping("Values by variable name", default={}),
)
def render_prompt(slug: str, variables: Json, version: int | None = None, label: str | None = None) -> str:
    text = pick(slug, version, label)[1]
    if missing := sorted({*VARIABLE.findall(text)} - {*variables}):
        raise Refusal(f"Missing variables: {', '.join(missing)}.")
    return VARIABLE.sub(lambda match: str(variables[match[1]]), text)


@server.tool(
    "Point a label at a version, moving it from any other.", IDEMPOTENT, slug=SLUG, version=VERSION, label=LABEL
)
def promote_version(slug: str, version: int, label: str) -> str:
    pick(slug, version)
    library[slug]["labels"][label] = version
    return saved(f"**{label}** points at v{version} of `{slug}`.")


@server.tool("Take a label off a prompt.", CHANGES, slug=SLUG, label=LABEL)
def withdraw_label(slug: str, label: str) -> str:
    number = pick(slug, None, label)[0]
    del library[slug]["labels"][label]
    return saved(f"Took **{label}** off v{number} of `{slug}`.")


@server.tool("A prompt's versions, newest first.", READS, slug=SLUG)
def prompt_history(slug: str) -> str:
    prompt, lines = find(slug), []
    for number, entry in enumerate(prompt["versions"], 1):
        labels = "".join(f" [{label}]" for label, target in prompt["labels"].items() if target == number)
        lines.append(f"- **v{number}**{labels} {entry['at']}: {entry['note'] or '(no note)'}")
    return "\n".join([f"## History of `{slug}`", "", *reversed(lines)])


@server.tool("Unified diff between two versions.", READS, slug=SLUG, old=VERSION, new=VERSION)
def compare_versions(slug: str, old: int, new: int) -> str:
    before, after = (pick(slug, number)[1].split("\n") for number in (old, new))
    diff = "\n".join(difflib.unified_diff(before, after, f"v{old}", f"v{new}", lineterm=""))
    return f"```diff\n{diff}\n```" if diff else "The two versions are identical."


@server.tool("Delete a prompt and all its versions. Refused while it has a production label.", CHANGES, slug=SLUG)
def discard_prompt(slug: str) -> str:
    if "production" in find(slug)["labels"]:
        raise Refusal(f"`{slug}` is in production. Withdraw that label first.")
    count = len(library.pop(slug)["versions"])
    return saved(f"Discarded `{slug}` and its {count} version(s).")


server.serve()
