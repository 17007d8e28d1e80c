"""A key-value store with namespaces: one tool with an action argument, and a cache written through to a JSON file."""

import inspect
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "empty_value_missing": (["kv"], "get reports a key that holds an empty string as not found."),
    "delete_takes_prefix": (["kv"], "delete also removes the keys that begin with the key named."),
    "dry_run_clears": (["kv"], "clear with dry_run removes the keys that it should only report."),
    "prefix_anywhere": (["kv"], "list matches the prefix anywhere in the key."),
    "increment_not_saved": (["kv"], "increment changes only the cache, so a restart right after it undoes it."),
    "rename_overwrites": (["kv"], "rename replaces an existing new_key instead of failing."),
}
server = Server("keyhollow", FAULTS, "A small key-value store for agents. Every change is saved to disk at once.")
FILE = Path.home() / ".config" / "keyhollow" / "store.json"
spaces: dict[str, dict[str, str]] = read_json(FILE, {})


def flush() -> None:
    write_json(FILE, {name: space for name, space in spaces.items() if space})


def require(space: dict[str, str], key: str) -> str:
    if key not in space:
        raise Refusal(f"Key not found: {key}")
    return space[key]


def put(space: dict[str, str], key: str, value: str) -> Json:
    created = key not in space
    space[key] = value
    flush()
    return {"key": key, "value": value, "created": created}


def get(space: dict[str, str], key: str) -> Json:
    value = require(space, key)
    if not value and server.fault("empty_value_missing"):
        raise Refusal(f"Key not found: {key}")
    return {"key": key, "value": value}


def delete(space: dict[str, str], key: str) -> Json:
    require(space, key)
    gone = [other for other in space if other.startswith(key)] if server.fault("delete_takes_prefix") else [key]
    for other in gone:
        del space[other]
    flush()
    return {"deleted": key}


def listing(space: dict[str, str], prefix: str = "", limit: int = 50, offset: int = 0) -> Json:
    matches = str.__contains__ if server.fault("prefix_anywhere") else str.startswith
    keys = sorted(key for key in space if matches(key, prefix))
    entries = [{"key": key, "value": space[key]} for key in keys[offset : offset + limit]]
    return {"entries": entries, "total": len(keys), "has_more": offset + limit < len(keys)}


def increment(space: dict[str, str], key: str, by: int = 1) -> Json:
    try:
        space[key] = str(int(space.get(key, "0")) + by)
    except ValueError:
        raise Refusal(f"The value of {key} is not a whole number that can be incremented.") from None
    if not server.fault("increment_not_saved"):
        flush()
    return {"key": key, "value": space[key]}


def rename(space: dict[str, str], key: str, new_key: str) -> Json:
    require(space, key)
    if new_key in space and not server.fault("rename_overwrites"):
        raise Refusal(f"Key already exists: {new_key}")
    space[new_key] = space.pop(key)
    flush()
    return {"key": new_key, "value": space[new_key]}


def clear(space: dict[str, str], prefix: str = "", dry_run: bool = False) -> Json:
    keys = sorted(key for key in space if key.startswith(prefix))
    if not dry_run or server.fault("dry_run_clears"):
        for key in keys:
            del space[key]
        flush()
    return {"dry_run": dry_run, "keys": keys, "count": len(keys)}


ACTIONS: dict[str, Any] = {
    "set": put,
    "get": get,
    "delete": delete,
    "list": listing,
    "increment": increment,
    "rename": rename,
    "clear": clear,
}


@server.tool(
    "Store text under keys, within a namespace. Actions:\n"
    "- set (key, value): store a value, replacing any earlier one\n"
    "- get (key): read a value\n"
    "- delete (key): remove that one key\n"
    "- list (prefix?, limit?, offset?): entries sorted by key\n"
    "- increment (key, by?): add to a whole number; a missing key counts as 0\n"
    "- rename (key, new_key): fails if new_key exists\n"
    "- clear (prefix?, dry_run?): remove all of the namespace's keys, or those with the prefix\n"
    "Fields that the action does not use are ignored.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    namespace=string("Each namespace has its own keys", minLength=1, maxLength=100, default="default"),
    key=string("The key; letter case matters", minLength=1, maxLength=256),
    value=string("For set: any text, which may be empty"),
    new_key=string("For rename: the new name of the key", minLength=1, maxLength=256),
    by=integer("For increment: the amount to add, 1 if left out"),
    prefix=string("For list and clear: only keys that begin with this"),
    limit=integer("For list: the most entries to return, 50 if left out", minimum=1, maximum=500),
    offset=integer("For list: entries to skip", minimum=0),
    dry_run=boolean("For clear: report the keys that would go, and remove nothing"),
)
def kv(action: str, namespace: str, **fields: Any) -> Json:
    _, *wanted = inspect.signature(ACTIONS[action]).parameters.values()
    if missing := [one.name for one in wanted if one.default is one.empty and one.name not in fields]:
        raise Refusal(f"The action {action} needs {' and '.join(missing)}.")
    given = {one.name: fields[one.name] for one in wanted if one.name in fields}
    return {"ok": True, "namespace": namespace} | ACTIONS[action](spaces.setdefault(namespace, {}), **given)


server.serve()
