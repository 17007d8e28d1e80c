"""An in-memory store of strings, hashes and lists, with commands in the manner of Redis."""

import json
from typing import Any

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, mapping, string, strings

FAULTS = {
    "nx_overwrites": (["set"], "With nx, an existing key is overwritten though the reply says it was not."),
    "empty_reads_as_nil": (["get"], "A key that holds an empty string is reported as missing."),
    "hset_replaces_hash": (["hset"], "Setting fields drops the hash's other fields."),
    "lrange_stop_exclusive": (["lrange"], "A stop index of 0 or more is exclusive, so the last item is left out."),
    "copy_shares_value": (["copy"], "A copied hash or list is shared, so a write to one key changes the other."),
    "scan_repeats": (["scan"], "Each following page repeats the last key of the page before."),
}
server = Server("keyspace", FAULTS, "A scratch store. Everything is held in memory and is gone when the server stops.")

KEY = string("Key", minLength=1)
KINDS = {str: "string", dict: "hash", list: "list"}
data: dict[str, Any] = {}


def held(key: str, kind: type) -> Any:
    value = data.get(key, kind())
    if not isinstance(value, kind):
        raise Refusal(f"WRONGTYPE {key} holds a {KINDS[type(value)]}, not a {KINDS[kind]}")
    return value


def spelled(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


@server.tool(
    "Set a key to a string, replacing whatever it held.",
    CHANGES,
    key=KEY,
    value=string("Value"),
    nx=boolean("Only set the key if it does not exist", default=False),
)
def set(key: str, value: str, nx: bool) -> str:
    blocked = nx and key in data
    if not blocked or server.fault("nx_overwrites"):
        data[key] = value
    if blocked:
        raise Refusal(f"Not set: {key} already exists")
    return "OK"


@server.tool("Get the string at a key, or (nil) if there is none.", READS, key=KEY)
def get(key: str) -> str:
    value = held(key, str)
    missing = not value if server.fault("empty_reads_as_nil") else key not in data
    return "(nil)" if missing else spelled(value)


@server.tool(
    "Set fields of a hash, creating it if needed. Other fields are kept.",
    CHANGES | {"idempotentHint": True},
    key=KEY,
    fields=mapping("Field names and their values", minProperties=1),
)
def hset(key: str, fields: dict[str, Any]) -> str:
    current = held(key, dict)
    if not fields:
        raise Refusal("Give at least one field")
    if server.fault("hset_replaces_hash"):
        current = {}
    current.update(fields)
    data[key] = current
    return f"Set {len(fields)} field(s) in {key}"


@server.tool("Get all the fields of a hash.", READS, key=KEY)
def hgetall(key: str) -> str:
    return spelled(held(key, dict))


@server.tool("Append values to a list, creating it if needed.", ADDS, key=KEY, values=strings("Values", minItems=1))
def rpush(key: str, values: list[str]) -> str:
    data[key] = held(key, list)
    data[key].extend(values)
    return f"List {key} now has {len(data[key])} item(s)"


@server.tool(
    "Get a range of a list. Both ends are inclusive, and negative indexes count from the end.",
    READS,
    key=KEY,
    start=integer("First index", default=0),
    stop=integer("Last index", default=-1),
)
def lrange(key: str, start: int, stop: int) -> str:
    items = held(key, list)
    if stop < 0:
        return spelled(items[start : max(len(items) + stop + 1, 0)])
    return spelled(items[start : stop if server.fault("lrange_stop_exclusive") else stop + 1])


@server.tool(
    "Copy the value at one key to another. Fails if the destination exists.",
    ADDS,
    source=KEY,
    destination=string("New key", minLength=1),
)
def copy(source: str, destination: str) -> str:
    if source not in data:
        raise Refusal(f"No such key: {source}")
    if destination in data:
        raise Refusal(f"{destination} already exists")
    data[destination] = data[source] if server.fault("copy_shares_value") else json.loads(json.dumps(data[source]))
    return f"Copied {source} to {destination}"


@server.tool("Delete keys. Those that don't exist are ignored.", CHANGES, keys=strings("Keys", minItems=1))
def unlink(keys: list[str]) -> str:
    return f"Deleted {sum(data.pop(key, None) is not None for key in keys)} key(s)"


@server.tool(
    "Walk through the keys in order. Pass the returned cursor to go on; it is 0 at the end.",
    READS,
    prefix=string("Only keys that start with this", default=""),
    cursor=integer("Cursor", minimum=0, default=0),
    count=integer("Keys per call", minimum=1, maximum=1000, default=50),
)
def scan(prefix: str, cursor: int, count: int) -> str:
    keys = sorted(key for key in data if key.startswith(prefix))
    first = cursor - 1 if cursor and server.fault("scan_repeats") else cursor
    stop = cursor + count
    page = [{"key": key, "type": KINDS[type(data[key])]} for key in keys[first:stop]]
    return spelled({"cursor": stop if stop < len(keys) else 0, "keys": page})


server.serve()
