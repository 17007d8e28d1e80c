"""Long-term memory for an assistant: camelCase tools, keys within scopes, and a journal replayed at start."""

import json
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, string, strings

FAULTS = {
    "release_crosses_scopes": (["releaseMemory"], "The key is removed from every scope, not just the one named."),
    "zero_weight_defaulted": (["retainMemory", "retainMany"], "A weight of 0 is stored as the default, 5."),
    "label_twice": (["labelMemory"], "Attaching a label that is already there adds it again."),
    "revisions_not_replayed": (["reviseMemory"], "Revisions are skipped when the journal is read after a restart."),
    "total_is_page": (["surveyMemories"], "total counts the page, not all the matches."),
    "capitals_never_match": (["evokeMemories"], "Only the content is lowercased, so a cue with capitals finds none."),
    "batch_half_kept": (["retainMany"], "A refused batch keeps the entries that came before the clash."),
}
server = Server("mullover", FAULTS, "Memories that persist across sessions. A key is unique within its scope.", True)
JOURNAL = Path.home() / ".mullover" / "journal.jsonl"
memories: dict[tuple[str, str], Json] = {}
SCOPE = string("The project or topic that the memory belongs to", minLength=1, maxLength=100, default="general")
KEY = string("Short name of the memory", minLength=1, maxLength=100)
CONTENT = string("What to remember", minLength=1, maxLength=10000)
WEIGHT = integer("Importance, from 0 (trivia) to 10", minimum=0, maximum=10)
ENTRY = {"key": KEY, "content": CONTENT, "weight": WEIGHT | {"default": 5}, "labels": strings("Labels; repeats merge")}


def apply(event: str, scope: str, key: str, fields: Json) -> None:
    if event == "release":
        memories.pop((scope, key), None)
    else:
        memories.setdefault((scope, key), {"scope": scope, "key": key}).update(fields)


def record(event: str, scope: str, key: str, **fields: Any) -> None:
    JOURNAL.parent.mkdir(parents=True, exist_ok=True)
    with JOURNAL.open("a") as file:
        file.write(json.dumps([event, scope, key, fields]) + "\n")
    apply(event, scope, key, fields)


def replay() -> None:
    for line in JOURNAL.read_text().splitlines() if JOURNAL.exists() else []:
        entry = json.loads(line)
        if entry[0] != "revise" or not server.fault("revisions_not_replayed"):
            apply(*entry)


def find(scope: str, key: str) -> Json:
    if (scope, key) not in memories:
        raise Refusal(f"Memory '{key}' not found in scope '{scope}'")
    return memories[scope, key]


@server.tool("Store a new memory. Fails if its key is taken in the scope.", ADDS, scope=SCOPE, **ENTRY)
def retainMemory(scope: str, key: str, content: str, weight: int, labels: list[str] | None = None) -> Json:
    if (scope, key) in memories:
        raise Refusal(f"Memory '{key}' already exists in scope '{scope}'")
    if server.fault("zero_weight_defaulted"):
        weight = weight or 5
    record("retain", scope, key, content=content, weight=weight, labels=list(dict.fromkeys(labels or [])))
    return {"scope": scope, "key": key, "stored": True}


@server.tool(
    "Store several new memories in one scope. If any key is taken or repeated, none is stored.",
    ADDS,
    scope=SCOPE,
    entries=array(
        "The memories",
        minItems=1,
        items={"type": "object", "properties": ENTRY, "required": ["key", "content"], "additionalProperties": False},
    ),
)
def retainMany(scope: str, entries: list[Json]) -> Json:
    keys = [entry["key"] for entry in entries]
    clashes = [key for key in keys if (scope, key) in memories or keys.count(key) > 1]
    if clashes and not server.fault("batch_half_kept"):
        raise Refusal(f"Key '{clashes[0]}' is taken or repeated in scope '{scope}'")
    for entry in entries:
        retainMemory(scope, **entry)
    return {"scope": scope, "storedKeys": keys}


@server.tool("Fetch one memory.", READS, scope=SCOPE, key=KEY)
def fetchMemory(scope: str, key: str) -> Json:
    return find(scope, key)


@server.tool(
    "Change a memory's content, weight or both.", IDEMPOTENT, scope=SCOPE, key=KEY, content=CONTENT, weight=WEIGHT
)
def reviseMemory(scope: str, key: str, **changes: Any) -> Json:
    memory = find(scope, key)
    if not changes:
        raise Refusal("Give content or weight")
    record("revise", scope, key, **changes)
    return memory


@server.tool(
    "Attach a label to a memory. Does nothing if it is already attached.",
    ADDS | {"idempotentHint": True},
    scope=SCOPE,
    key=KEY,
    label=string("The label", minLength=1),
)
def labelMemory(scope: str, key: str, label: str) -> Json:
    memory = find(scope, key)
    if label not in memory["labels"] or server.fault("label_twice"):
        record("label", scope, key, labels=[*memory["labels"], label])
    return memory


@server.tool(
    "List a scope's memories, oldest first. total is the number that match, whatever the page.",
    READS,
    scope=SCOPE,
    label=string("Only memories with this label", minLength=1),
    take=integer("Most memories to return", minimum=1, maximum=200, default=50),
    skip=integer("Memories to pass over", minimum=0, default=0),
)
def surveyMemories(scope: str, take: int, skip: int, label: str = "") -> Json:
    found = [one for one in memories.values() if one["scope"] == scope and (not label or label in one["labels"])]
    page = found[skip : skip + take]
    return {"memories": page, "total": len(page if server.fault("total_is_page") else found)}


@server.tool(
    "Search all scopes for memories whose content contains the cue, ignoring case. Weightiest first.",
    READS,
    cue=string("Text to find", minLength=1),
)
def evokeMemories(cue: str) -> Json:
    cue = cue if server.fault("capitals_never_match") else cue.casefold()
    found = [one for one in memories.values() if cue in one["content"].casefold()]
    return {"memories": sorted(found, key=lambda one: -one["weight"])}


@server.tool("Forget one memory in one scope.", CHANGES, scope=SCOPE, key=KEY)
def releaseMemory(scope: str, key: str) -> Json:
    find(scope, key)
    for place, name in list(memories):
        if name == key and (place == scope or server.fault("release_crosses_scopes")):
            record("release", place, name)
    return {"scope": scope, "key": key, "released": True}


replay()
server.serve()
