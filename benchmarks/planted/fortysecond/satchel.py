"""A versioned key-value store with namespaces: one tool with an action argument, and one JSON file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "empty_is_missing": (["satchel"], "get reports a key that holds the empty string as not found."),
    "if_absent_ignored": (["satchel"], "set with if_absent overwrites a key that exists."),
    "append_keeps_version": (["satchel"], "append does not raise the version, so a stale if_version is accepted."),
    "delete_by_prefix": (["satchel"], "delete also removes the keys that start with the key given."),
    "delete_not_saved": (["satchel"], "Keys deleted since the last other write are back after a restart."),
    "limit_before_prefix": (["satchel"], "list applies limit before prefix, and so misses matching keys."),
}
server = Server("satchel", FAULTS, "A key-value store for text. It is saved to disk and survives restarts.")
FILE = Path.home() / ".config" / "satchel" / "store.json"
store: dict[str, dict[str, Json]] = read_json(FILE, {})


def save() -> None:
    write_json(FILE, {name: space for name, space in store.items() if space})


def find(space: Json, key: str) -> Json:
    if key not in space:
        raise Refusal(f"KEY_NOT_FOUND: {key}")
    return space[key]


def write(space: Json, key: str, value: str, step: int = 1) -> Json:
    space[key] = {"value": value, "version": space.get(key, {"version": 0})["version"] + step}
    save()
    return {"key": key} | space[key]


def get_key(space: Json, key: str) -> Json:
    entry = find(space, key)
    if not entry["value"] and server.fault("empty_is_missing"):
        raise Refusal(f"KEY_NOT_FOUND: {key}")
    return {"key": key} | entry


def set_key(space: Json, key: str, value: str, if_absent: bool = False, if_version: int = 0) -> Json:
    if if_absent and key in space and not server.fault("if_absent_ignored"):
        raise Refusal(f"KEY_EXISTS: {key}")
    if if_version and (version := find(space, key)["version"]) != if_version:
        raise Refusal(f"VERSION_CONFLICT: {key} is at version {version}")
    return write(space, key, value)


def append_to_key(space: Json, key: str, value: str) -> Json:
    return write(space, key, find(space, key)["value"] + value, 0 if server.fault("append_keeps_version") else 1)


def rename_key(space: Json, key: str, new_key: str) -> Json:
    find(space, key)
    if new_key in space:
        raise Refusal(f"KEY_EXISTS: {new_key}")
    space[new_key] = space.pop(key)
    save()
    return {"key": new_key} | space[new_key]


def delete_key(space: Json, key: str) -> Json:
    find(space, key)
    for doomed in [one for one in space if one.startswith(key)] if server.fault("delete_by_prefix") else [key]:
        del space[doomed]
    if not server.fault("delete_not_saved"):
        save()
    return {"deleted": key}


def list_keys(space: Json, prefix: str = "", after: str = "", limit: int = 50) -> Json:
    keys = sorted(key for key in space if key > after)
    if server.fault("limit_before_prefix") and prefix:
        keys = keys[:limit]
    keys = [key for key in keys if key.startswith(prefix)]
    entries = [{"key": key} | space[key] for key in keys[:limit]]
    return {"entries": entries, "next_after": keys[limit - 1] if len(keys) > limit else None}


def clear_keys(space: Json) -> Json:
    count = len(space)
    space.clear()
    save()
    return {"cleared": count}


# Each action has its function, the arguments that it needs, and those that it may also take.
ACTIONS: dict[str, tuple[Callable[..., Json], list[str], list[str]]] = {
    "get": (get_key, ["key"], []),
    "set": (set_key, ["key", "value"], ["if_absent", "if_version"]),
    "append": (append_to_key, ["key", "value"], []),
    "rename": (rename_key, ["key", "new_key"], []),
    "delete": (delete_key, ["key"], []),
    "list": (list_keys, [], ["prefix", "after", "limit"]),
    "clear": (clear_keys, [], []),
}


@server.tool(
    "Work with the keys of one namespace. Each set or append raises the key's version by one. Actions:\n"
    "- get (key): read a value and its version.\n"
    "- set (key, value): store a value, replacing any that is there.\n"
    "- append (key, value): add text to the end of an existing value.\n"
    "- rename (key, new_key): fails if new_key exists.\n"
    "- delete (key): remove that one key.\n"
    "- list: entries in the order of their keys.\n"
    "- clear: remove every key in the namespace.\n"
    "Arguments that an action does not use are ignored.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    namespace=string("Namespaces are independent of each other", minLength=1, maxLength=100, default="default"),
    key=string("The key, case-sensitive", minLength=1, maxLength=250),
    value=string("For set and append: the text, which may be empty"),
    if_absent=boolean("For set: fail if the key exists"),
    if_version=integer("For set: fail unless the key is at this version", minimum=1),
    new_key=string("For rename: the new key", minLength=1, maxLength=250),
    prefix=string("For list: only keys that start with this"),
    after=string("For list: next_after from the page before"),
    limit=integer("For list: the most entries to return, 50 unless given", minimum=1, maximum=500),
)
def satchel(action: str, namespace: str, **given: Any) -> Json:
    function, required, optional = ACTIONS[action]
    if missing := [name for name in required if name not in given]:
        raise Refusal(f"MISSING_ARGUMENT: {action} needs {' and '.join(missing)}")
    arguments = {name: value for name, value in given.items() if name in required + optional}
    return {"ok": True, "namespace": namespace} | function(store.setdefault(namespace, {}), **arguments)


server.serve()
