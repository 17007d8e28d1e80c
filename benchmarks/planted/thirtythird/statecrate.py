"""Versioned working state for agents: a single tool with an action argument, namespaced keys and a cached JSON file."""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, integer, mapping, read_json, string, write_json

FAULTS = {
    "merge_is_shallow": (["state"], "merge replaces a nested object whole, losing the fields that were not named."),
    "merge_skips_falsy": (["state"], "merge ignores fields whose new value is 0, false or an empty string."),
    "clear_takes_all": (["state"], "clear empties every namespace, not only the one named."),
    "delete_not_saved": (["state"], "delete does not write the file, so the key is back after a restart."),
    "stale_version_accepted": (["state"], "A write whose if_version is older than the current version goes through."),
    "history_gives_oldest": (["state"], "history with last returns the earliest versions instead of the latest."),
    "copy_shares_record": (["state"], "A copy and its source are one record, so changing either changes both."),
}
server = Server("statecrate", FAULTS, "Save JSON objects under keys. Everything is kept on disk across sessions.")
FILE = Path.home() / ".config" / "statecrate" / "state.json"
spaces: dict[str, dict[str, list[Json]]] = read_json(FILE, {})


def flush() -> None:
    write_json(FILE, spaces)


def versions_of(namespace: str, key: str) -> list[Json]:
    if key not in spaces.get(namespace, {}):
        raise Refusal(f"KEY_NOT_FOUND: {key} in {namespace}")
    return spaces[namespace][key]


def current(namespace: str, key: str) -> Json:
    versions = versions_of(namespace, key)
    return {"namespace": namespace, "key": key, "version": len(versions), "value": versions[-1]}


def depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


def validate(value: Json) -> None:
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        if depth(value) > 32:
            raise ValueError
    except (ValueError, RecursionError):
        raise Refusal("BAD_VALUE: value must be valid JSON, nested at most 32 deep") from None


def merged(old: Json, patch: Json) -> Json:
    result = dict(old)
    for field, value in patch.items():
        if value in (0, "") and server.fault("merge_skips_falsy"):
            continue
        nested = isinstance(value, dict) and isinstance(old.get(field), dict)
        result[field] = merged(old[field], value) if nested and not server.fault("merge_is_shallow") else value
    return result


def do_set(namespace: str, key: str, value: Json, if_version: int | None = None) -> Json:
    version = len(spaces.get(namespace, {}).get(key, []))
    expected = version if if_version is None else if_version
    if expected > version if server.fault("stale_version_accepted") else expected != version:
        raise Refusal(f"VERSION_CONFLICT: {key} is at version {version}, not {if_version}")
    spaces.setdefault(namespace, {}).setdefault(key, []).append(value)
    flush()
    return current(namespace, key)


def do_merge(namespace: str, key: str, value: Json, if_version: int | None = None) -> Json:
    return do_set(namespace, key, merged(versions_of(namespace, key)[-1], value), if_version)


def do_copy(namespace: str, key: str, new_key: str) -> Json:
    versions = versions_of(namespace, key)
    if new_key in spaces[namespace]:
        raise Refusal(f"KEY_EXISTS: {new_key} in {namespace}")
    spaces[namespace][new_key] = versions if server.fault("copy_shares_record") else list(versions)
    flush()
    return current(namespace, new_key)


def do_delete(namespace: str, key: str) -> Json:
    versions_of(namespace, key)
    del spaces[namespace][key]
    if not server.fault("delete_not_saved"):
        flush()
    return {"namespace": namespace, "deleted": key}


def do_list(namespace: str, prefix: str = "") -> Json:
    keys = sorted(key for key in spaces.get(namespace, {}) if key.startswith(prefix))
    return {"entries": [current(namespace, key) for key in keys], "count": len(keys)}


def do_history(namespace: str, key: str, last: int = 0) -> Json:
    shown = [{"version": at, "value": value} for at, value in enumerate(versions_of(namespace, key), 1)]
    if last:
        shown = shown[:last] if server.fault("history_gives_oldest") else shown[-last:]
    return {"namespace": namespace, "key": key, "versions": shown}


def do_clear(namespace: str) -> Json:
    removed = len(spaces.pop(namespace, {}))
    if server.fault("clear_takes_all"):
        spaces.clear()
    flush()
    return {"namespace": namespace, "removed": removed}


ACTIONS: dict[str, Callable[..., Json]] = {
    "set": do_set,
    "get": current,
    "merge": do_merge,
    "copy": do_copy,
    "delete": do_delete,
    "list": do_list,
    "history": do_history,
    "clear": do_clear,
}


@server.tool(
    "Manage saved state. Every action works within one namespace. Actions:\n"
    "- set (key, value, if_version?): create a key or replace its value, as a new version\n"
    "- get (key): the current value and version\n"
    "- merge (key, value, if_version?): deep-merge into an existing key; fields not named stay, at any depth\n"
    "- copy (key, new_key): make an independent copy, with its history; fails if new_key exists\n"
    "- delete (key): remove a key and its history\n"
    "- list (prefix?): the entries, in order of key\n"
    "- history (key, last?): the versions of a key, oldest first\n"
    "- clear: remove every key in the namespace",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    namespace=string("A group of keys, such as a project name", minLength=1, maxLength=100, default="default"),
    key=string("The key, case-sensitive", minLength=1, maxLength=200),
    value=mapping("Any JSON object"),
    if_version=integer("Fail unless the key is at exactly this version; 0 means that it must not exist", minimum=0),
    new_key=string("Key for the copy", minLength=1, maxLength=200),
    prefix=string("List only the keys that start with this"),
    last=integer("Only this many of the most recent versions", minimum=1),
)
def state(action: str, **arguments: Any) -> Json:
    wanted = inspect.signature(ACTIONS[action]).parameters
    if missing := [name for name, one in wanted.items() if one.default is one.empty and name not in arguments]:
        raise Refusal(f"MISSING_ARGUMENT: {action} needs {', '.join(missing)}")
    if extra := [name for name in arguments if name not in wanted]:
        raise Refusal(f"UNEXPECTED_ARGUMENT: {action} does not take {', '.join(extra)}")
    validate(arguments.get("value", {}))
    return {"action": action} | ACTIONS[action](**arguments)


server.serve()
