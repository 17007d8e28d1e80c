"""Versioned prompt templates behind a handful of action-style tools."""

import re
from pathlib import Path

from stdio import (
    CHANGES,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    mapping,
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "update_resets_settings": (["prompt"], "An update that gives one of model and temperature resets the other."),
    "rollback_truncates": (["history"], "A rollback drops the versions after the one restored."),
    "rollback_not_saved": (["history"], "A rollback is kept in memory only, until some other write saves it."),
    "render_first_only": (["render"], "Only the first occurrence of each variable is filled in."),
    "render_writes_back": (["render"], "The read-only render stores the filled-in text as the template."),
    "cursor_skips_one": (["catalog"], "The next cursor skips one prompt between pages."),
    "dry_run_imports": (["import_prompts"], "A dry run imports the prompts."),
}
server = Server("prompt-vault", FAULTS, "A persistent prompt library. Templates use {{variable}} placeholders.", True)

FILE = Path.home() / ".config" / "prompt-vault" / "vault.json"
vault: Json = read_json(FILE, {})
NAME = string("Prompt name", pattern="^[A-Za-z0-9][A-Za-z0-9_.-]*$", maxLength=80)
TEMPLATE = string("Template text", minLength=1)
SETTINGS = {"model": None, "temperature": None}
VARIABLE = re.compile(r"\{\{(\w+)\}\}")


def entry(name: str) -> Json:
    if name not in vault:
        raise Refusal(f"Unknown prompt '{name}'")
    return vault[name]


def add_version(item: Json, template: str) -> None:
    item["versions"].append({"version": len(item["versions"]) + 1, "template": template, "saved_at": now()})


def create(name: str, template: str) -> None:
    vault[name] = {"summary": "", **SETTINGS, "versions": []}
    add_version(vault[name], template)


def view(name: str) -> Json:
    item = entry(name)
    return {"name": name} | {key: item[key] for key in ("summary", *SETTINGS)} | item["versions"][-1]


@server.tool(
    "Manage a prompt. create needs a template and fails if the name exists. update changes the given fields, "
    "and a changed template becomes a new version. get returns the latest version. delete removes all versions.",
    CHANGES,
    action=string("What to do", enum=["create", "get", "update", "delete"]),
    name=NAME,
    template=TEMPLATE,
    summary=string("What the prompt is for"),
    model=string("Preferred model"),
    temperature=number("Preferred temperature", minimum=0, maximum=2),
)
def prompt(action: str, name: str, template: str | None = None, **fields: object) -> Json:
    if action == "get":
        return {"prompt": view(name)}
    if action == "create":
        if name in vault:
            raise Refusal(f"Prompt '{name}' already exists")
        if template is None:
            raise Refusal("template is required for create")
        create(name, template)
    item = entry(name)
    if action == "delete":
        del vault[name]
        write_json(FILE, vault)
        return {"deleted": name}
    if server.fault("update_resets_settings") and fields.keys() & SETTINGS.keys():
        fields = SETTINGS | fields
    item.update(fields)
    if template not in (None, item["versions"][-1]["template"]):
        add_version(item, template)
    write_json(FILE, vault)
    return {"prompt": view(name)}


@server.tool(
    "Work with a prompt's versions: list them, show one, or rollback. "
    "A rollback saves the old text as a new version, so no history is lost.",
    CHANGES,
    action=string("What to do", enum=["list", "show", "rollback"]),
    name=NAME,
    version=integer("Version number, for show and rollback", minimum=1),
)
def history(action: str, name: str, version: int | None = None) -> Json:
    item = entry(name)
    if action == "list":
        return {"name": name, "versions": item["versions"]}
    if version is None or version > len(item["versions"]):
        raise Refusal(f"Give a version from 1 to {len(item['versions'])}")
    old = item["versions"][version - 1]
    if action == "show":
        return {"name": name} | old
    if server.fault("rollback_truncates"):
        del item["versions"][version:]
    else:
        add_version(item, old["template"])
    if not server.fault("rollback_not_saved"):
        write_json(FILE, vault)
    return {"prompt": view(name)}


@server.tool(
    "Fill in the latest version of a template. Placeholders without a value are left and reported.",
    READS,
    name=NAME,
    variables=mapping("Values by variable name", default={}),
)
def render(name: str, variables: Json) -> Json:
    latest = entry(name)["versions"][-1]
    missing = sorted(set(VARIABLE.findall(latest["template"])) - variables.keys())
    values = dict(variables)
    take = values.pop if server.fault("render_first_only") else values.get
    text = VARIABLE.sub(lambda match: str(take(match[1], match[0])), latest["template"])
    if server.fault("render_writes_back"):
        latest["template"] = text
    return {"text": text, "missing": missing}


@server.tool(
    "Browse prompts by name.",
    READS,
    contains=string("Only prompts with this text in the name, summary or template", default=""),
    limit=integer("Page size", minimum=1, maximum=50, default=20),
    cursor=string("next_cursor from the previous page", default=""),
)
def catalog(contains: str, limit: int, cursor: str) -> Json:
    views = [view(name) for name in sorted(vault) if name > cursor]
    views = [v for v in views if any(contains.lower() in v[key].lower() for key in ("name", "summary", "template"))]
    last = limit if server.fault("cursor_skips_one") else limit - 1
    return {"prompts": views[:limit], "next_cursor": views[last]["name"] if len(views) > limit else None}


@server.tool(
    "Add several prompts at once. Names that already exist are skipped.",
    {**CHANGES, "destructiveHint": False, "idempotentHint": True},
    prompts=array(
        "The prompts to add",
        minItems=1,
        items=mapping("A prompt", properties={"name": NAME, "template": TEMPLATE}, required=["name", "template"]),
    ),
    dry_run=boolean("Report what would happen without importing", default=False),
)
def import_prompts(prompts: list[Json], dry_run: bool) -> Json:
    fresh: dict[str, str] = {}
    for item in prompts:
        if item["name"] not in vault:
            fresh.setdefault(item["name"], item["template"])
    if not dry_run or server.fault("dry_run_imports"):
        for name, template in fresh.items():
            create(name, template)
        write_json(FILE, vault)
    return {"dry_run": dry_run, "new": list(fresh), "skipped": len(prompts) - len(fresh)}


server.serve()
