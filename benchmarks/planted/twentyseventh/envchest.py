"""Environment variables grouped in profiles, behind one tool with an action argument."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, read_json, string, write_json

FAULTS = {
    "set_drops_comment": (["env"], "Setting a new value without a comment erases the variable's comment."),
    "import_cuts_at_equals": (["env"], "An imported value is cut off at its first equals sign."),
    "prefix_matches_anywhere": (["env"], "The prefix filter of list matches anywhere in the key."),
    "partial_import": (["env"], "An import that fails on a bad line keeps the lines before it."),
    "clone_shares": (["env"], "A clone shares its variables with its source, so a change to one changes both."),
    "secret_listed": (["env"], "list shows secret values in the clear."),
}
server = Server("envchest", FAULTS, "Keeps environment variables on disk, in named profiles such as dev or staging.")
FILE = Path.home() / ".config" / "envchest" / "profiles.json"
profiles: dict[str, dict[str, Json]] = read_json(FILE, {"default": {}})
NAME = {"pattern": "^[A-Za-z0-9][A-Za-z0-9_.-]*$", "maxLength": 64}


def variables(profile: str) -> dict[str, Json]:
    if profile not in profiles:
        raise Refusal(f"Unknown profile: {profile}")
    return profiles[profile]


def put(profile: str, key: str, changes: Json) -> None:
    held = profiles.setdefault(profile, {})
    held[key] = held.get(key, {"value": "", "comment": "", "secret": False}) | changes


def set_variable(profile: str, given: Json) -> Json:
    changes = {field: given[field] for field in ("value", "comment", "secret") if field in given}
    if server.fault("set_drops_comment"):
        changes["comment"] = given.get("comment", "")
    put(profile, given["key"], changes)
    return {"profile": profile, "key": given["key"]}


def get_variable(profile: str, given: Json) -> Json:
    if given["key"] not in variables(profile):
        raise Refusal(f"{given['key']} is not set in {profile}")
    return {"profile": profile, "key": given["key"]} | profiles[profile][given["key"]]


def unset_variable(profile: str, given: Json) -> Json:
    get_variable(profile, given)
    del profiles[profile][given["key"]]
    return {"profile": profile, "removed": given["key"]}


def list_variables(profile: str, given: Json) -> Json:
    prefix, rows = given.get("prefix", ""), []
    for key, variable in sorted(variables(profile).items()):
        if prefix in key if server.fault("prefix_matches_anywhere") else key.startswith(prefix):
            hidden = variable["secret"] and not server.fault("secret_listed")
            rows.append({"key": key} | variable | ({"value": "********"} if hidden else {}))
    return {"profile": profile, "count": len(rows), "variables": rows}


def import_text(profile: str, given: Json) -> Json:
    parsed = {}
    for place, line in enumerate(given["text"].replace("\r\n", "\n").split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        key, *rest = line.split("=", -1 if server.fault("import_cuts_at_equals") else 1)
        if not rest or not (key.isascii() and key.isidentifier()):
            raise Refusal(f"Line {place} is not KEY=value. Nothing was imported.")
        parsed[key] = rest[0]
        if server.fault("partial_import"):
            put(profile, key, {"value": rest[0]})
    for key, value in parsed.items():
        put(profile, key, {"value": value})
    return {"profile": profile, "imported": list(parsed)}


def clone_profile(profile: str, given: Json) -> Json:
    source, target = variables(profile), given["target"]
    if target in profiles:
        raise Refusal(f"Profile {target} already exists")
    profiles[target] = source if server.fault("clone_shares") else dict(source)
    return {"profile": target, "count": len(source)}


def list_profiles(profile: str, given: Json) -> Json:
    return {"profiles": [{"name": name, "count": len(held)} for name, held in sorted(profiles.items())]}


ACTIONS: dict[str, tuple[Callable[[str, Json], Json], list[str]]] = {
    "set": (set_variable, ["key", "value"]),
    "get": (get_variable, ["key"]),
    "unset": (unset_variable, ["key"]),
    "list": (list_variables, []),
    "import": (import_text, ["text"]),
    "clone": (clone_profile, ["target"]),
    "profiles": (list_profiles, []),
}


@server.tool(
    "Manage environment variables. Actions:\n"
    "- set (key, value): create or update a variable, and its profile if new. An omitted comment or secret is kept.\n"
    "- get (key): one variable, with its real value.\n"
    "- unset (key): remove a variable.\n"
    "- list: the profile's variables, sorted by key. Secret values are masked.\n"
    "- import (text): set variables from KEY=value lines. If any line is bad, nothing is imported.\n"
    "- clone (target): make an independent copy of the profile. Fails if the target exists.\n"
    "- profiles: every profile, with its number of variables.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    profile=string("The profile to work on", default="default", **NAME),
    key=string("Variable name, for set, get and unset", pattern="^[A-Za-z_][A-Za-z0-9_]*$"),
    value=string("For set: the value, which may be empty"),
    comment=string("For set: what the variable is for"),
    secret=boolean("For set: mask the value in list"),
    prefix=string("For list: only keys that start with this"),
    text=string("For import: KEY=value lines, taken literally. Blank lines and # lines are skipped", minLength=1),
    target=string("For clone: the new profile's name", **NAME),
)
def env(action: str, profile: str, **given: Any) -> Json:
    handler, needed = ACTIONS[action]
    if missing := [field for field in needed if field not in given]:
        raise Refusal(f"Action {action} needs: {', '.join(missing)}")
    result = handler(profile, given)
    if action in ("set", "unset", "import", "clone"):
        write_json(FILE, profiles)
    return {"ok": True, "action": action, "result": result}


server.serve()
