"""An agent's scratch store: text values under keys, in pockets. One tool with an action, saved in a JSON file."""

from collections.abc import Callable
from copy import deepcopy
from inspect import signature
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "drop_in_all_pockets": (["holdall"], "drop removes the key from every pocket, not only the one named."),
    "append_loses_tags": (["holdall"], "append clears the entry's tags."),
    "copy_shares_entry": (["holdall"], "After copy, appending to either key changes both."),
    "tail_is_head": (["holdall"], "get with tail returns the first characters, not the last."),
    "only_main_saved": (["holdall"], "Pockets other than main are gone after a restart."),
    "if_absent_writes": (["holdall"], "put with if_absent reports that the key exists, but overwrites it anyway."),
}
server = Server("holdall", FAULTS, "A key-value store for text. Everything in it persists across restarts.")
FILE = Path.home() / ".holdall" / "pockets.json"
pockets: dict[str, dict[str, Json]] = read_json(FILE, {})


def save() -> None:
    only_main = server.fault("only_main_saved")
    write_json(FILE, {name: held for name, held in pockets.items() if name == "main" or not only_main})


def find(pocket: str, key: str) -> Json:
    if key not in pockets.get(pocket, {}):
        raise Refusal(f"no key '{key}' in pocket '{pocket}'")
    return pockets[pocket][key]


def put(pocket: str, key: str, value: str, tags: list[str] | None = None, if_absent: bool = False) -> Json:
    held = pockets.setdefault(pocket, {})
    blocked = if_absent and key in held
    if not blocked or server.fault("if_absent_writes"):
        held[key] = {"value": value, "tags": held.get(key, {}).get("tags", []) if tags is None else tags}
        save()
    if blocked:
        raise Refusal(f"key '{key}' already exists in pocket '{pocket}'")
    return {"key": key, **held[key]}


def get(pocket: str, key: str, tail: int = 0) -> Json:
    entry = find(pocket, key)
    value = entry["value"][:tail] if tail and server.fault("tail_is_head") else entry["value"][-tail:]
    return {"key": key, "value": value, "tags": entry["tags"]}


def append(pocket: str, key: str, value: str) -> Json:
    entry = find(pocket, key)
    entry["value"] += value
    if server.fault("append_loses_tags"):
        entry["tags"] = []
    save()
    return {"key": key, "length": len(entry["value"])}


def copy(pocket: str, key: str, to_key: str) -> Json:
    entry = find(pocket, key)
    if to_key in pockets[pocket]:
        raise Refusal(f"key '{to_key}' already exists in pocket '{pocket}'")
    pockets[pocket][to_key] = entry if server.fault("copy_shares_entry") else deepcopy(entry)
    save()
    return {"key": to_key, "copied_from": key}


def drop(pocket: str, key: str) -> Json:
    find(pocket, key)
    for held in pockets.values() if server.fault("drop_in_all_pockets") else [pockets[pocket]]:
        held.pop(key, None)
    save()
    return {"dropped": key}


def listing(pocket: str, prefix: str = "") -> Json:
    held = pockets.get(pocket, {})
    return {"entries": [{"key": key, **held[key]} for key in sorted(held) if key.startswith(prefix)]}


ACTIONS: dict[str, Callable[..., Json]] = {
    "put": put,
    "get": get,
    "append": append,
    "copy": copy,
    "drop": drop,
    "list": listing,
}


@server.tool(
    "Keep text under keys. Each pocket is a separate namespace. Actions:\n"
    "- put (key, value, tags?, if_absent?): create an entry or replace its value; tags stay unless given\n"
    "- get (key, tail?): read an entry\n"
    "- append (key, value): add text to the end of an existing value, with no separator\n"
    "- copy (key, to_key): make an independent copy in the same pocket; fails if to_key exists\n"
    "- drop (key): delete an entry\n"
    "- list (prefix?): the pocket's entries, sorted by key",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    pocket=string("Namespace, for any action", minLength=1, maxLength=80, default="main"),
    key=string("The entry's key", minLength=1, maxLength=200),
    value=string("put, append: the text"),
    tags=strings("put: the entry's tags"),
    if_absent=boolean("put: fail instead of replacing if the key exists"),
    tail=integer("get: only this many characters from the end", minimum=1),
    to_key=string("copy: the new key", minLength=1, maxLength=200),
    prefix=string("list: only keys that start with this"),
)
def holdall(action: str, **given: Any) -> Json:
    wanted = signature(ACTIONS[action]).parameters
    if missing := [name for name, one in wanted.items() if one.default is one.empty and name not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}")
    if extra := [name for name in given if name not in wanted]:
        raise Refusal(f"{action} does not take {', '.join(extra)}")
    return {"ok": True, "pocket": given["pocket"], **ACTIONS[action](**given)}


server.serve()
