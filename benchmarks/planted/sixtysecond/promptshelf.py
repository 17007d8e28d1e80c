"""A library of versioned prompt templates, addressed by slug."""

import re
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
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
    "slug_collision": (["save_prompt"], "A title that gives an existing slug overwrites that prompt."),
    "unpin_ignored": (["revise_prompt"], "pinned: false is ignored, so a prompt cannot be unpinned."),
    "rollback_truncates": (["rollback_prompt"], "A rollback throws away the versions after the one restored."),
    "fork_loses_temperature": (["fork_prompt"], "The copy gets the default temperature instead of the original's."),
    "render_first_only": (["render_prompt"], "A variable that occurs twice is filled in only the first time."),
    "last_page_lost": (["browse_prompts"], "The page count is rounded down, and a partial last page is left out."),
}
server = Server("promptshelf", FAULTS, "Prompts are saved in ~/.config/promptshelf/library.json.")
FILE = Path.home() / ".config" / "promptshelf" / "library.json"
VARIABLE = re.compile(r"\{\{(\w+)\}\}")
SLUG = string("The prompt's slug", minLength=1)
FIELDS = {
    "title": string("Display title", minLength=1, maxLength=120),
    "template": string("The prompt's text, with {{variable}} placeholders", minLength=1),
    "labels": strings("Labels to browse by"),
    "temperature": number("Suggested sampling temperature", minimum=0, maximum=2),
    "pinned": boolean("Whether it is a favourite"),
}
DEFAULTS = {"labels": [], "temperature": 0.7, "pinned": False}


def opened(slug: str) -> tuple[Json, Json]:
    library = read_json(FILE, {})
    if slug not in library:
        raise Refusal(f"No prompt with slug '{slug}'.")
    return library, library[slug]


def view(prompt: Json) -> Json:
    latest = prompt["versions"][-1]
    plain = {key: value for key, value in prompt.items() if key != "versions"}
    return plain | {"template": latest["template"], "version": latest["version"]}


def add_version(prompt: Json, template: str) -> None:
    prompt["versions"].append({"version": len(prompt["versions"]) + 1, "template": template, "saved_at": now()})


def shelve(title: str, template: str, settings: Json, overwrite: bool = False) -> Json:
    library = read_json(FILE, {})
    slug = stem = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "prompt"
    suffix = 1
    while slug in library and not overwrite:
        suffix += 1
        slug = f"{stem}-{suffix}"
    library[slug] = {"slug": slug, "title": title, **DEFAULTS, **settings, "versions": []}
    add_version(library[slug], template)
    write_json(FILE, library)
    return view(library[slug])


@server.tool("Save a new prompt. A unique slug is made from its title.", ADDS, **FIELDS)
def save_prompt(title: str, template: str, **settings: Any) -> Json:
    return shelve(title, template, settings, overwrite=server.fault("slug_collision"))


@server.tool("Get the current version of a prompt.", READS, slug=SLUG)
def fetch_prompt(slug: str) -> Json:
    return view(opened(slug)[1])


@server.tool("Change some of a prompt's fields. A changed template makes a new version.", CHANGES, slug=SLUG, **FIELDS)
def revise_prompt(slug: str, template: str = "", **changes: Any) -> Json:
    library, prompt = opened(slug)
    if server.fault("unpin_ignored") and not changes.get("pinned"):
        changes.pop("pinned", None)
    prompt.update(changes)
    if template and template != view(prompt)["template"]:
        add_version(prompt, template)
    write_json(FILE, library)
    return view(prompt)


@server.tool("Every version of a prompt's template, oldest first.", READS, slug=SLUG)
def prompt_history(slug: str) -> list[Json]:
    return opened(slug)[1]["versions"]


@server.tool(
    "Restore an earlier template by saving it as a new version. The history is kept.",
    ADDS,
    slug=SLUG,
    version=integer("The version to restore", minimum=1),
)
def rollback_prompt(slug: str, version: int) -> Json:
    library, prompt = opened(slug)
    if version > len(prompt["versions"]):
        raise Refusal(f"'{slug}' has no version {version}.")
    if server.fault("rollback_truncates"):
        del prompt["versions"][version:]
    add_version(prompt, prompt["versions"][version - 1]["template"])
    write_json(FILE, library)
    return view(prompt)


@server.tool(
    "Copy a prompt's current template, labels and temperature into a new prompt.",
    ADDS,
    slug=SLUG,
    title=string("Title of the copy", minLength=1, maxLength=120),
)
def fork_prompt(slug: str, title: str) -> Json:
    original = view(opened(slug)[1])
    copied = ["labels"] if server.fault("fork_loses_temperature") else ["labels", "temperature"]
    return shelve(title, original["template"], {key: original[key] for key in copied})


@server.tool(
    "Fill in a prompt's placeholders. Fails if a variable has no value.",
    READS,
    slug=SLUG,
    variables=mapping("Values by variable name", default={}),
)
def render_prompt(slug: str, variables: Json) -> Json:
    template = view(opened(slug)[1])["template"]
    if missing := sorted(set(VARIABLE.findall(template)) - set(variables)):
        raise Refusal(f"Missing variables: {', '.join(missing)}")
    if not server.fault("render_first_only"):
        return {"slug": slug, "text": VARIABLE.sub(lambda match: str(variables[match[1]]), template)}
    for name, value in variables.items():
        template = template.replace("{{" + name + "}}", str(value), 1)
    return {"slug": slug, "text": template}


@server.tool(
    "Page through the library in order of slug.",
    READS,
    label=string("Only prompts with this label", minLength=1),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Prompts on a page", minimum=1, maximum=50, default=10),
)
def browse_prompts(page: int, per_page: int, label: str = "") -> Json:
    found = [view(each) for _, each in sorted(read_json(FILE, {}).items()) if not label or label in each["labels"]]
    pages = max(1, len(found) // per_page if server.fault("last_page_lost") else -(-len(found) // per_page))
    shown = found[(page - 1) * per_page : page * per_page] if page <= pages else []
    return {"prompts": shown, "page": page, "total_pages": pages, "total": len(found)}


@server.tool("Delete a prompt with all its versions.", CHANGES, slug=SLUG)
def remove_prompt(slug: str) -> Json:
    library, _ = opened(slug)
    del library[slug]
    write_json(FILE, library)
    return {"removed": slug}


server.serve()
