"""A library of prompt templates: a JSON file each, random ids, versions, archiving, page tokens."""

import secrets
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
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "render_saves": (["render_prompt"], "The read-only render stores the filled-in text as the template."),
    "history_overwritten": (["revise_prompt"], "A new template also replaces the text of the version before."),
    "archived_still_listed": (["archive_prompt", "list_prompts"], "Archived prompts stay in the default listing."),
    "tag_filter_first_only": (["list_prompts"], "The tag filter looks only at a prompt's first tag."),
    "stale_revision_applies": (["revise_prompt"], "A revision with a wrong expected_version is accepted."),
    "total_is_page": (["list_prompts"], "total_count is the size of the page rather than of all matches."),
}
server = Server("promptshelf", FAULTS, "Stores versioned prompt templates on disk.", structured=True)
FOLDER = Path.home() / ".promptshelf"
PROMPT = string("The prompt's id.", pattern="^[A-Za-z0-9_-]+$", maxLength=64)
FIELDS = {
    "title": string("The prompt's title.", minLength=1),
    "template": string("The text, with {{variables}}.", minLength=1),
    "tags": strings("The full list of tags."),
}


def load(key: str) -> Json:
    record = read_json(FOLDER / f"{key}.json", None)
    if record is None:
        raise Refusal(f"Prompt {key} does not exist.")
    return record


def shown(record: Json) -> Json:
    fields = {key: value for key, value in record.items() if key not in ("versions", "serial")}
    return fields | {"template": record["versions"][-1], "version": len(record["versions"])}


def save(record: Json) -> Json:
    write_json(FOLDER / f"{record['id']}.json", record)
    return shown(record)


@server.tool("Save a new prompt.", ADDS, **FIELDS)
def save_prompt(title: str, template: str, tags: list[str] | None = None) -> Json:
    record = {"id": f"pr_{secrets.token_hex(6)}", "title": title, "tags": tags or [], "archived": False}
    record["serial"] = len(list(FOLDER.glob("*.json")))
    return save(record | {"versions": [template], "created_at": now(), "updated_at": now()})


@server.tool("Get a prompt, archived or not.", READS, prompt_id=PROMPT)
def get_prompt(prompt_id: str) -> Json:
    return shown(load(prompt_id))


@server.tool(
    "Change the given fields. A new template becomes a new version; older versions are kept.",
    CHANGES,
    prompt_id=PROMPT,
    expected_version=integer("If given, the call fails unless this is the current version.", minimum=1),
    **FIELDS,
)
def revise_prompt(
    prompt_id: str, expected_version: int | None = None, template: str | None = None, **changes: Any
) -> Json:
    record = load(prompt_id)
    versions = record["versions"]
    if expected_version not in (None, len(versions)) and not server.fault("stale_revision_applies"):
        raise Refusal(f"The current version is {len(versions)}.")
    if template not in (None, versions[-1]):
        if server.fault("history_overwritten"):
            versions[-1] = template
        versions.append(template)
    return save(record | changes | {"updated_at": now()})


@server.tool("List every version of a prompt's template, oldest first.", READS, prompt_id=PROMPT)
def prompt_history(prompt_id: str) -> Json:
    return {"versions": [{"version": n, "template": text} for n, text in enumerate(load(prompt_id)["versions"], 1)]}


@server.tool(
    "Fill in a prompt's variables and return the text.",
    READS,
    prompt_id=PROMPT,
    variables=mapping("Variable names and their values.", default={}),
)
def render_prompt(prompt_id: str, variables: Json) -> Json:
    record = load(prompt_id)
    text = record["versions"][-1]
    for name, value in variables.items():
        text = text.replace("{{" + name + "}}", str(value))
    if server.fault("render_saves"):
        record["versions"][-1] = text
        save(record)
    return {"text": text}


@server.tool("Archive a prompt: it leaves the default listing but can still be fetched.", IDEMPOTENT, prompt_id=PROMPT)
def archive_prompt(prompt_id: str) -> Json:
    return save(load(prompt_id) | {"archived": True})


@server.tool(
    "List prompts, oldest first. total_count counts the matches on all pages.",
    READS,
    tag=string("Only prompts that have this tag.", minLength=1),
    include_archived=boolean("List archived prompts too.", default=False),
    max_results=integer("The page size.", minimum=1, maximum=100, default=20),
    page_token=string("The next_page_token of the page before.", pattern="^p[0-9]{1,9}$"),
)
def list_prompts(
    include_archived: bool, max_results: int, tag: str | None = None, page_token: str | None = None
) -> Json:
    found = sorted((load(path.stem) for path in FOLDER.glob("*.json")), key=lambda one: one["serial"])
    if not include_archived and not server.fault("archived_still_listed"):
        found = [one for one in found if not one["archived"]]
    if tag is not None:
        found = [one for one in found if tag in one["tags"][: 1 if server.fault("tag_filter_first_only") else None]]
    start = int(page_token[1:]) if page_token else 0
    end = start + max_results
    page = [shown(one) for one in found[start:end]]
    total = len(page if server.fault("total_is_page") else found)
    return {"prompts": page, "total_count": total} | ({"next_page_token": f"p{end}"} if end < len(found) else {})


server.serve()
