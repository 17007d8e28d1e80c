"""Design tokens behind a single tool with an action argument: dotted names, aliases and one JSON file."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, array, boolean, read_json, string, write_json

FAULTS = {
    "dry_import_writes": (["design_tokens"], "import with dry_run adds the new tokens all the same."),
    "remove_takes_prefix": (["design_tokens"], "remove also deletes the tokens whose names begin with the name given."),
    "false_ignored": (["design_tokens"], "update ignores deprecated=false, so a token stays deprecated."),
    "define_overwrites": (["design_tokens"], "define replaces an existing token instead of failing."),
    "removed_come_back": (["design_tokens"], "remove is not saved, so the token is back after a restart."),
    "rename_strands_aliases": (["design_tokens"], "rename leaves aliases pointing at the old name."),
}
server = Server("swatchbook", FAULTS, "The tokens of a design system. Every change is saved to disk.")
FILE = Path.home() / ".config" / "swatchbook" / "tokens.json"
NAME = string("Token name, such as color.brand.primary", pattern=r"^[a-z0-9-]+(\.[a-z0-9-]+)*$", maxLength=120)
VALUE = string("Token value, such as #0a84ff or 16px", minLength=1)
PAIR = {
    "type": "object",
    "properties": {"name": NAME, "value": VALUE},
    "required": ["name", "value"],
    "additionalProperties": False,
}
tokens: dict[str, Json] = read_json(FILE, {})


def save() -> None:
    write_json(FILE, tokens)


def fresh(value: str | None, alias_of: str | None = None) -> Json:
    return {"value": value, "alias_of": alias_of, "description": "", "deprecated": False}


def find(name: str) -> Json:
    if name not in tokens:
        raise Refusal(f"Unknown token: {name}")
    return tokens[name]


def vacant(name: str) -> None:
    if name in tokens:
        raise Refusal(f"Token already exists: {name}")


def aliases(name: str) -> list[str]:
    return [other for other, token in tokens.items() if token["alias_of"] == name]


def get(name: str) -> Json:
    token = find(name)
    return {"name": name, **token, "value": tokens.get(token["alias_of"], token)["value"]}


def define(name: str, value: str, description: str = "", deprecated: bool = False) -> Json:
    if not server.fault("define_overwrites"):
        vacant(name)
    tokens[name] = fresh(value) | {"description": description, "deprecated": deprecated}
    save()
    return get(name)


def alias(name: str, target: str) -> Json:
    vacant(name)
    if find(target)["alias_of"]:
        raise Refusal(f"{target} is itself an alias.")
    tokens[name] = fresh(None, target)
    save()
    return get(name)


def update(name: str, value: str | None = None, description: str | None = None, deprecated: bool | None = None) -> Json:
    token = find(name)
    if value is not None:
        token.update(value=value, alias_of=None)
    if description is not None:
        token["description"] = description
    if deprecated or (deprecated is not None and not server.fault("false_ignored")):
        token["deprecated"] = deprecated
    save()
    return get(name)


def listing(group: str = "") -> Json:
    found = [get(name) for name in sorted(tokens) if not group or f"{name}.".startswith(f"{group}.")]
    return {"tokens": found, "count": len(found)}


def rename(name: str, new_name: str) -> Json:
    find(name)
    vacant(new_name)
    tokens[new_name] = tokens.pop(name)
    if not server.fault("rename_strands_aliases"):
        for other in aliases(name):
            tokens[other]["alias_of"] = new_name
    save()
    return get(new_name)


def remove(name: str) -> Json:
    find(name)
    if users := aliases(name):
        raise Refusal(f"{name} still has aliases: {', '.join(users)}")
    doomed = [other for other in tokens if other.startswith(name)] if server.fault("remove_takes_prefix") else [name]
    for other in doomed:
        del tokens[other]
    if not server.fault("removed_come_back"):
        save()
    return {"removed": name}


def bring_in(entries: list[Json], dry_run: bool = False) -> Json:
    added, skipped = {}, []
    for entry in entries:
        if entry["name"] in tokens or entry["name"] in added:
            skipped.append(entry["name"])
        else:
            added[entry["name"]] = fresh(entry["value"])
    if not dry_run or server.fault("dry_import_writes"):
        tokens.update(added)
        save()
    return {"dry_run": dry_run, "added": list(added), "skipped": skipped}


ACTIONS: dict[str, Callable[..., Json]] = {
    "define": define,
    "alias": alias,
    "get": get,
    "list": listing,
    "update": update,
    "rename": rename,
    "remove": remove,
    "import": bring_in,
}


@server.tool(
    "Manage design tokens. Actions:\n"
    "- define (name, value, description?, deprecated?): add a token. Fails if the name exists.\n"
    "- alias (name, target): add a token that follows the value of another, which must not be an alias.\n"
    "- get (name): read a token.\n"
    "- list (group?): all tokens by name, or only the group's own token and those under it.\n"
    "- update (name, value?, description?, deprecated?): change the fields given. A value detaches an alias.\n"
    "- rename (name, new_name): rename one token; its aliases follow. Fails if the new name exists.\n"
    "- remove (name): delete that one token. Fails while it has aliases.\n"
    "- import (entries, dry_run?): add many tokens, skipping names that exist.",
    action=string("What to do", enum=list(ACTIONS)),
    name=NAME,
    value=VALUE,
    description=string("What the token is for"),
    deprecated=boolean("Whether new work should avoid the token"),
    target=NAME | {"description": "The token that an alias follows"},
    new_name=NAME,
    group=NAME | {"description": "Leading whole segments of a name, such as color.brand"},
    entries=array("The tokens to import", items=PAIR, minItems=1),
    dry_run=boolean("For import: report what would happen, and change nothing"),
)
def design_tokens(action: str, **arguments: Any) -> Json:
    try:
        inspect.signature(ACTIONS[action]).bind(**arguments)
    except TypeError as error:
        raise Refusal(f"Invalid arguments for {action}: {error}.") from None
    return ACTIONS[action](**arguments)


server.serve()
