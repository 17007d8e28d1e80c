"""A scratch key-value store in memory, with strings, counters and lists behind one tool's action argument."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "empty_reads_as_missing": (["slate"], "get reports a key that holds an empty string as not found."),
    "range_stop_excluded": (["slate"], "range leaves out the item at stop, which should be included."),
    "if_absent_overwrites": (["slate"], "set with if_absent says that it wrote nothing, but replaces the value."),
    "wipe_all_spaces": (["slate"], "wipe empties every space, not only the one named."),
    "copy_shares_list": (["slate"], "After a list is copied, a push to either key changes both."),
    "negative_step_adds": (["slate"], "incr with a negative amount adds instead of subtracting."),
}
server = Server(
    "slatekv", FAULTS, "Scratch values for agents. All is held in memory and is lost when the server stops."
)
spaces: dict[str, Json] = {}
DESCRIPTION = """Work with an in-memory key-value store. Each space has keys of its own. Actions and their arguments:
- set (key, value, optional if_absent): store a string, replacing what the key held
- get (key): read a string or a whole list
- delete (key): remove a key
- keys (optional prefix): list the keys of the space in order
- incr (key, optional amount): add to a whole number held as a string; a new key starts at 0
- push (key, value): add to the end of a list, which is created if need be
- range (key, optional start and stop): read part of a list, both ends included
- copy (key, to): make an independent copy under a new key; fails if that key exists
- wipe: remove every key of the space"""


def held(slots: Json, key: str) -> Any:
    if key not in slots:
        raise Refusal(f"NOT_FOUND: no key {key}")
    return slots[key]


def as_list(value: Any, key: str) -> list[str]:
    if not isinstance(value, list):
        raise Refusal(f"WRONG_TYPE: {key} does not hold a list")
    return value


def do_set(slots: Json, key: str, value: str, if_absent: bool = False) -> Json:
    written = not (if_absent and key in slots)
    if written or server.fault("if_absent_overwrites"):
        slots[key] = value
    return {"key": key, "written": written}


def do_get(slots: Json, key: str) -> Json:
    if server.fault("empty_reads_as_missing") and not slots.get(key):
        raise Refusal(f"NOT_FOUND: no key {key}")
    return {"key": key, "value": held(slots, key)}


def do_delete(slots: Json, key: str) -> Json:
    held(slots, key)
    del slots[key]
    return {"deleted": key}


def do_keys(slots: Json, prefix: str = "") -> Json:
    found = sorted(key for key in slots if key.startswith(prefix))
    return {"keys": found, "count": len(found)}


def do_incr(slots: Json, key: str, amount: int = 1) -> Json:
    current = slots.get(key, "0")
    if not isinstance(current, str) or not re.fullmatch("-?[0-9]{1,100}", current):
        raise Refusal(f"WRONG_TYPE: {key} does not hold a whole number of at most 100 digits")
    slots[key] = str(int(current) + (abs(amount) if server.fault("negative_step_adds") else amount))
    return {"key": key, "value": slots[key]}


def do_push(slots: Json, key: str, value: str) -> Json:
    items = as_list(slots.setdefault(key, []), key)
    items.append(value)
    return {"key": key, "length": len(items)}


def do_range(slots: Json, key: str, start: int = 0, stop: int | None = None) -> Json:
    items = as_list(held(slots, key), key)
    if stop is None:
        stop = len(items)
    elif stop < start:
        raise Refusal("BAD_ARGUMENTS: stop is before start")
    end = stop if server.fault("range_stop_excluded") else stop + 1
    return {"key": key, "items": items[start:end], "length": len(items)}


def do_copy(slots: Json, key: str, to: str) -> Json:
    value = held(slots, key)
    if to in slots:
        raise Refusal(f"EXISTS: the key {to} is taken")
    slots[to] = value if server.fault("copy_shares_list") else value[:]
    return {"copied": key, "to": to}


def do_wipe(slots: Json) -> Json:
    count = len(slots)
    (spaces if server.fault("wipe_all_spaces") else slots).clear()
    return {"removed": count}


ACTIONS: dict[str, Callable[..., Json]] = {
    handler.__name__.removeprefix("do_"): handler
    for handler in (do_set, do_get, do_delete, do_keys, do_incr, do_push, do_range, do_copy, do_wipe)
}


@server.tool(
    DESCRIPTION,
    CHANGES,
    action=string("What to do", enum=[*ACTIONS]),
    space=string("The space to work in", minLength=1, maxLength=64, default="default"),
    key=string("The key; not for keys or wipe", minLength=1, maxLength=256),
    value=string("For set and push: any text, which may be empty"),
    if_absent=boolean("For set: leave the key as it is if it exists"),
    prefix=string("For keys: only those that start with this"),
    amount=integer("For incr: how much to add, 1 if left out; negative to subtract"),
    start=integer("For range: the first index, counting from 0", minimum=0),
    stop=integer("For range: the last index; the end of the list if left out", minimum=0),
    to=string("For copy: the new key", minLength=1, maxLength=256),
)
def slate(action: str, space: str, **given: Any) -> Json:
    _, *parameters = inspect.signature(ACTIONS[action]).parameters.values()
    if missing := [one.name for one in parameters if one.default is one.empty and one.name not in given]:
        raise Refusal(f"BAD_ARGUMENTS: {action} needs {' and '.join(missing)}")
    if extra := sorted(given.keys() - {one.name for one in parameters}):
        raise Refusal(f"BAD_ARGUMENTS: {action} does not take {' or '.join(extra)}")
    return {"ok": True, "space": space} | ACTIONS[action](spaces.setdefault(space, {}), **given)


server.serve()
