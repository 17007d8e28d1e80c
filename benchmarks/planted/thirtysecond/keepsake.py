"""Versioned key-value memory for agents: a JSON Lines journal replayed at start, namespaces and camelCase tools."""

import json
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "forget_by_prefix": (["forgetMemory"], "Forgetting a key also forgets the keys that start with it."),
    "clear_all_namespaces": (["clearNamespace"], "Clearing a namespace empties the other namespaces too."),
    "replay_garbles_text": (["storeMemory", "recallMemory"], "Text outside ASCII comes back garbled after a restart."),
    "long_value_cut": (["storeMemory"], "A value is silently cut to 255 characters."),
    "length_is_end": (["recallMemory"], "length is taken as the end position, so an excerpt with an offset is short."),
    "append_unpins": (["appendMemory"], "Appending to a pinned memory unpins it."),
    "revert_off_by_one": (["revertMemory"], "A revert restores the version after the one asked for."),
}
server = Server("keepsake", FAULTS, "Persistent memory with history. Everything stored survives a restart.")
JOURNAL = Path.home() / ".keepsake" / "journal.jsonl"
memories: dict[tuple[str, str], list[Json]] = {}
KEY = string("The memory's exact key, such as user.editor", minLength=1, maxLength=200)
NAMESPACE = string("Keeps one project's memories apart from another's", minLength=1, maxLength=100)
WHERE = {"key": KEY, "namespace": NAMESPACE | {"default": "default"}}


def apply(event: Json) -> None:
    place = (event["namespace"], event["key"])
    if event["op"] == "forget":
        memories.pop(place, None)
    else:
        versions = memories.setdefault(place, [])
        versions.append({"version": len(versions) + 1} | {key: event[key] for key in ("value", "pinned", "savedAt")})


def commit(op: str, namespace: str, key: str, **fields: object) -> None:
    event = {"op": op, "namespace": namespace, "key": key, "savedAt": now(), **fields}
    JOURNAL.parent.mkdir(parents=True, exist_ok=True)
    with JOURNAL.open("ab") as file:
        file.write(json.dumps(event, ensure_ascii=False).encode() + b"\n")
    apply(event)


def replay() -> None:
    encoding = "latin-1" if server.fault("replay_garbles_text") else "utf-8"
    for line in JOURNAL.read_bytes().splitlines() if JOURNAL.exists() else []:
        apply(json.loads(line.decode(encoding)))


def versions_of(namespace: str, key: str) -> list[Json]:
    if (namespace, key) not in memories:
        raise Refusal(f"No memory '{key}' in namespace '{namespace}'")
    return memories[namespace, key]


def put(namespace: str, key: str, value: str, pinned: bool) -> Json:
    commit("put", namespace, key, value=value, pinned=pinned)
    return {"status": "saved", "namespace": namespace, "key": key, "version": len(memories[namespace, key])}


@server.tool(
    "Store a value under a key. If the key exists, this replaces its value, and the old one stays in its history.",
    CHANGES,
    **WHERE,
    value=string("The text to remember", maxLength=100_000),
    pinned=boolean("Protect it from clearNamespace. If left out, it stays as it was (false for a new key)"),
)
def storeMemory(key: str, namespace: str, value: str, pinned: bool | None = None) -> Json:
    if pinned is None:
        pinned = (namespace, key) in memories and memories[namespace, key][-1]["pinned"]
    return put(namespace, key, value[:255] if server.fault("long_value_cut") else value, pinned)


@server.tool(
    "Add text to the end of an existing memory, on a new line, as a new version.",
    ADDS,
    **WHERE,
    text=string("The text to add", minLength=1, maxLength=100_000),
)
def appendMemory(key: str, namespace: str, text: str) -> Json:
    latest = versions_of(namespace, key)[-1]
    return put(namespace, key, f"{latest['value']}\n{text}", latest["pinned"] and not server.fault("append_unpins"))


@server.tool(
    "Read a memory's current value, or a part of it.",
    READS,
    **WHERE,
    offset=integer("Characters to skip", minimum=0, default=0),
    length=integer("At most this many characters. All the rest if left out", minimum=1),
)
def recallMemory(key: str, namespace: str, offset: int, length: int = 0) -> Json:
    latest = versions_of(namespace, key)[-1]
    end = length if server.fault("length_is_end") else offset + length
    part = latest["value"][offset : end if length else None]
    return {"namespace": namespace, "key": key} | latest | {"value": part, "totalLength": len(latest["value"])}


@server.tool(
    "List memories without their values, sorted by namespace and then key.",
    READS,
    namespace=string("Only this namespace. All namespaces if left out", minLength=1),
    prefix=string("Only keys that start with this"),
)
def listMemories(namespace: str = "", prefix: str = "") -> Json:
    found = [
        {"namespace": space, "key": key, "version": len(versions), "pinned": versions[-1]["pinned"]}
        for (space, key), versions in sorted(memories.items())
        if namespace in ("", space) and key.startswith(prefix)
    ]
    return {"memories": found, "count": len(found)}


@server.tool("Show every version of a memory, oldest first.", READS, **WHERE)
def memoryHistory(key: str, namespace: str) -> Json:
    return {"namespace": namespace, "key": key, "versions": versions_of(namespace, key)}


@server.tool(
    "Bring back the value of an earlier version, saving it as a new version.",
    CHANGES,
    **WHERE,
    version=integer("A version number from memoryHistory", minimum=1),
)
def revertMemory(key: str, namespace: str, version: int) -> Json:
    versions = versions_of(namespace, key)
    if version > len(versions):
        raise Refusal(f"'{key}' has no version {version}")
    index = min(version, len(versions) - 1) if server.fault("revert_off_by_one") else version - 1
    return put(namespace, key, versions[index]["value"], versions[-1]["pinned"])


@server.tool("Forget one memory and its history, pinned or not.", CHANGES, **WHERE)
def forgetMemory(key: str, namespace: str) -> Json:
    versions_of(namespace, key)
    keys = [key]
    if server.fault("forget_by_prefix"):
        keys = [other for space, other in memories if space == namespace and other.startswith(key)]
    for one in keys:
        commit("forget", namespace, one)
    return {"status": "forgotten", "namespace": namespace, "key": key}


@server.tool("Forget all the memories in one namespace, except the pinned ones.", CHANGES, namespace=NAMESPACE)
def clearNamespace(namespace: str) -> Json:
    places = [place for place, versions in memories.items() if not versions[-1]["pinned"]]
    if not server.fault("clear_all_namespaces"):
        places = [place for place in places if place[0] == namespace]
    for space, key in places:
        commit("forget", space, key)
    return {"status": "cleared", "namespace": namespace, "forgotten": len(places)}


replay()
server.serve()
