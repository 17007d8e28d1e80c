"""A versioned key-value hoard for agents, with a bird's verbs: text under keys, in a JSON file per nest."""

import hashlib
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "empty_is_missing": (["hoard", "peek"], "A key that holds the empty string is reported as not found."),
    "stale_write_accepted": (["hoard"], "A write with an if_version older than the current one is accepted."),
    "marks_replaced": (["mark"], "Setting some marks drops the key's other marks."),
    "nibble_end_is_length": (["nibble"], "length is used as the end position, so a piece with an offset is cut short."),
    "history_not_kept": (["retrace", "rewind"], "After a restart, each key has only its latest version."),
    "carry_leaves_copy": (["carry"], "A key carried to another nest also stays in the nest it came from."),
}
server = Server(
    "jackdaw", FAULTS, "Hoard text under keys, grouped in nests. Values and their history survive restarts."
)
FOLDER = Path.home() / ".jackdaw"
KEY = string("The key, such as user/timezone", minLength=1, maxLength=200)
NEST = string("The nest (a namespace); it exists while it has keys", minLength=1, maxLength=100)
WHERE = {"key": KEY, "nest": NEST | {"default": "home"}}
nests: dict[str, Json] = {file["nest"]: file["entries"] for file in (read_json(p, {}) for p in FOLDER.glob("*.json"))}


def save(nest: str) -> None:
    entries = nests[nest]
    if server.fault("history_not_kept"):
        entries = {key: entry | {"history": entry["history"][-1:]} for key, entry in entries.items()}
    write_json(FOLDER / f"{hashlib.sha256(nest.encode()).hexdigest()}.json", {"nest": nest, "entries": entries})


def find(nest: str, key: str) -> Json:
    if key not in nests.get(nest, {}):
        raise Refusal(f"Nothing is hoarded under {key} in {nest}.")
    return nests[nest][key]


def view(nest: str, key: str) -> Json:
    entry = find(nest, key)
    return {"nest": nest, "key": key, **entry["history"][-1], "marks": entry["marks"]}


def put(nest: str, key: str, value: str) -> Json:
    history = nests.setdefault(nest, {}).setdefault(key, {"history": [], "marks": {}})["history"]
    if not history or history[-1]["value"] != value:
        history.append({"version": history[-1]["version"] + 1 if history else 1, "value": value})
    save(nest)
    return view(nest, key)


@server.tool(
    "Set a key's value, replacing the current one, which stays in the history. The same value makes no new version.",
    IDEMPOTENT,
    **WHERE,
    value=string("The text to keep; it may be empty"),
    if_version=integer("Fail unless this is the key's current version; 0 for a key that must be new", minimum=0),
)
def hoard(key: str, nest: str, value: str, if_version: int | None = None) -> Json:
    current = view(nest, key)["version"] if key in nests.get(nest, {}) else 0
    if if_version is not None:
        clash = if_version > current if server.fault("stale_write_accepted") else if_version != current
        if clash:
            raise Refusal(f"{key} is at version {current}, not {if_version}.")
    return put(nest, key, value)


@server.tool("Get a key's current value, version and marks.", READS, **WHERE)
def peek(key: str, nest: str) -> Json:
    shown = view(nest, key)
    if server.fault("empty_is_missing") and not shown["value"]:
        raise Refusal(f"Nothing is hoarded under {key} in {nest}.")
    return shown


@server.tool(
    "Read a piece of a long value.",
    READS,
    **WHERE,
    offset=integer("Characters to skip", minimum=0, default=0),
    length=integer("At most this many characters", minimum=1, default=2000),
)
def nibble(key: str, nest: str, offset: int, length: int) -> Json:
    value = view(nest, key)["value"]
    end = length if server.fault("nibble_end_is_length") else offset + length
    return {"key": key, "piece": value[offset:end], "offset": offset, "total_length": len(value)}


@server.tool(
    "Merge marks (metadata) into a key's own. Marks not named stay; a null removes a mark.",
    IDEMPOTENT,
    **WHERE,
    marks=mapping("Names and their values"),
)
def mark(key: str, nest: str, marks: Json) -> Json:
    entry = find(nest, key)
    merged = marks if server.fault("marks_replaced") else entry["marks"] | marks
    entry["marks"] = {name: value for name, value in merged.items() if value is not None}
    save(nest)
    return view(nest, key)


@server.tool(
    "List a nest's keys with their values, sorted by key.",
    READS,
    nest=WHERE["nest"],
    prefix=string("Only keys that start with this", default=""),
)
def rummage(nest: str, prefix: str) -> list[Json]:
    return [view(nest, key) for key in sorted(nests.get(nest, {})) if key.startswith(prefix)]


@server.tool("List the nests, and how many keys each holds.", READS)
def survey() -> list[Json]:
    return [{"nest": nest, "keys": len(entries)} for nest, entries in sorted(nests.items()) if entries]


@server.tool("List every version of a key, oldest first.", READS, **WHERE)
def retrace(key: str, nest: str) -> list[Json]:
    return find(nest, key)["history"]


@server.tool(
    "Make an earlier version's value current again, as a new version if it differs. No history is lost.",
    ADDS,
    **WHERE,
    version=integer("The version to bring back", minimum=1),
)
def rewind(key: str, nest: str, version: int) -> Json:
    for old in find(nest, key)["history"]:
        if old["version"] == version:
            return put(nest, key, old["value"])
    raise Refusal(f"{key} has no version {version}.")


@server.tool(
    "Move a key, with its history and marks, to another nest. Fails if that nest has the key already.",
    CHANGES,
    **WHERE,
    to_nest=NEST,
)
def carry(key: str, nest: str, to_nest: str) -> Json:
    entry = find(nest, key)
    if key in nests.setdefault(to_nest, {}):
        raise Refusal(f"{to_nest} already has {key}.")
    nests[to_nest][key] = entry | {"history": list(entry["history"])}
    save(to_nest)
    if not server.fault("carry_leaves_copy"):
        del nests[nest][key]
        save(nest)
    return view(to_nest, key)


@server.tool("Delete a key, with its history and marks.", CHANGES, **WHERE)
def jettison(key: str, nest: str) -> Json:
    find(nest, key)
    del nests[nest][key]
    save(nest)
    return {"nest": nest, "jettisoned": key}


server.serve()
