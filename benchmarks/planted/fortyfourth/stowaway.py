"""A key-value store with namespaces: one tool with an action argument, a JSON file and JSON replies."""

import re
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "empty_value_missing": (["store"], "get says that a key whose value is the empty string does not exist."),
    "clear_takes_longer_names": (["store"], "clear also empties namespaces whose names start with the one given."),
    "dry_run_clears": (["store"], "clear with dry_run removes the keys all the same."),
    "delete_not_saved": (["store"], "A deleted key is back after a restart unless another write follows."),
    "prefix_is_substring": (["store"], "list gives keys that contain the prefix anywhere."),
    "increment_drops_comment": (["store"], "increment removes the key's comment."),
}
server = Server("stowaway", FAULTS, "Keeps text values under keys, on disk, from one conversation to the next.")
FILE = Path.home() / ".config" / "stowaway" / "store.json"
SPACES: dict[str, dict[str, Json]] = read_json(FILE, {})
DESCRIPTION = """A persistent key-value store. Keys are separate in each namespace. Actions:
- set (key, value, optional comment and overwrite): store a value. An omitted comment stays as it was.
- get (key): read a value and its comment.
- increment (key, optional amount): add to a value that is a whole number. A new key starts from 0.
- delete (key): remove one key.
- list (optional prefix): the entries of the namespace, in order of key.
- clear (optional dry_run): remove every key of this one namespace.
- namespaces: the namespaces that hold keys, and how many each holds."""


def save() -> None:
    write_json(FILE, {name: space for name, space in SPACES.items() if space})


def entry_of(namespace: str, key: str) -> Json:
    if key not in SPACES.get(namespace, {}):
        raise Refusal(f"No key '{key}' in namespace '{namespace}'.")
    return SPACES[namespace][key]


def put(namespace: str, key: str, entry: Json) -> Json:
    SPACES.setdefault(namespace, {})[key] = entry
    save()
    return {"namespace": namespace, "key": key} | entry


def set_value(namespace: str, key: str, value: str, comment: str | None = None, overwrite: bool = True) -> Json:
    old = SPACES.get(namespace, {}).get(key, {})
    if old and not overwrite:
        raise Refusal(f"Key '{key}' already exists in namespace '{namespace}'.")
    return put(namespace, key, {"value": value, "comment": old.get("comment", "") if comment is None else comment})


def get_value(namespace: str, key: str) -> Json:
    entry = entry_of(namespace, key)
    if not entry["value"] and server.fault("empty_value_missing"):
        raise Refusal(f"No key '{key}' in namespace '{namespace}'.")
    return {"namespace": namespace, "key": key} | entry


def increment(namespace: str, key: str, amount: int = 1) -> Json:
    old = SPACES.get(namespace, {}).get(key, {"value": "0", "comment": ""})
    if not re.fullmatch("-?[0-9]{1,100}", old["value"]):
        raise Refusal(f"The value of '{key}' is not a whole number of at most 100 digits.")
    comment = "" if server.fault("increment_drops_comment") else old["comment"]
    return put(namespace, key, {"value": str(int(old["value"]) + amount), "comment": comment})


def delete(namespace: str, key: str) -> Json:
    entry_of(namespace, key)
    del SPACES[namespace][key]
    if not server.fault("delete_not_saved"):
        save()
    return {"namespace": namespace, "deleted": key}


def list_entries(namespace: str, prefix: str = "") -> Json:
    space, anywhere = SPACES.get(namespace, {}), server.fault("prefix_is_substring")
    keys = [key for key in sorted(space) if (prefix in key if anywhere else key.startswith(prefix))]
    return {"namespace": namespace, "entries": [{"key": key} | space[key] for key in keys], "count": len(keys)}


def clear(namespace: str, dry_run: bool = False) -> Json:
    keys = sorted(SPACES.get(namespace, {}))
    if not dry_run or server.fault("dry_run_clears"):
        for name in list(SPACES):
            if name.startswith(namespace) if server.fault("clear_takes_longer_names") else name == namespace:
                del SPACES[name]
        save()
    return {"namespace": namespace, "would_remove" if dry_run else "removed": keys}


def namespaces(_current: str) -> Json:
    return {"namespaces": [{"name": name, "keys": len(SPACES[name])} for name in sorted(SPACES) if SPACES[name]]}


# For each action: its function, the arguments that it needs, and those that it may have.
ACTIONS: dict[str, tuple[Any, list[str], list[str]]] = {
    "set": (set_value, ["key", "value"], ["comment", "overwrite"]),
    "get": (get_value, ["key"], []),
    "increment": (increment, ["key"], ["amount"]),
    "delete": (delete, ["key"], []),
    "list": (list_entries, [], ["prefix"]),
    "clear": (clear, [], ["dry_run"]),
    "namespaces": (namespaces, [], []),
}


@server.tool(
    DESCRIPTION,
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    namespace=string("The namespace to work in", minLength=1, maxLength=100, default="default"),
    key=string("The key, for set, get, increment and delete", minLength=1, maxLength=250),
    value=string("For set: the text to store, which may be empty"),
    comment=string("For set: what the value is for"),
    overwrite=boolean("For set: if false, fail when the key exists. True if omitted"),
    amount=integer("For increment: how much to add, which may be negative. 1 if omitted"),
    prefix=string("For list: only keys that start with this"),
    dry_run=boolean("For clear: report the keys without removing them"),
)
def store(action: str, namespace: str, **given: Any) -> Json:
    function, needed, optional = ACTIONS[action]
    if missing := [name for name in needed if name not in given]:
        raise Refusal(f"{action} needs {' and '.join(missing)}.")
    if unused := [name for name in given if name not in needed + optional]:
        raise Refusal(f"{action} does not take {' or '.join(unused)}.")
    return {"ok": True} | function(namespace, **given)


server.serve()
