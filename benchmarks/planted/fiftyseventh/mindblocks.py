"""Labelled memory blocks and an archive of passages for an agent, kept in a JSON file."""

import re
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "open_replaces": (["open_block"], "Opening a block under a label that is taken replaces the old block."),
    "overflow_is_saved": (["append_to_block"], "An append that is refused as too long is saved all the same."),
    "replace_all": (["replace_in_block"], "Every occurrence is replaced, though only the first should be."),
    "cannot_unlock": (["configure_block"], "locked=false is ignored, so a block stays locked."),
    "recall_is_regex": (["recall"], "The query is used as a regular expression, so brackets fail or miss."),
    "counter_not_saved": (["memorize"], "Passage numbers start over after a restart and overwrite old passages."),
    "forget_by_prefix": (["forget"], "Forgetting p1 also removes p10, p11 and every id that starts the same."),
}
server = Server("mindblocks", FAULTS, "Memory that lasts between sessions. Use blocks for what you need at all times.")
FILE = Path.home() / ".mindblocks" / "memory.json"
LABEL = string("Block label, such as 'persona'", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=60)
memory: Json = read_json(FILE, {"blocks": {}, "passages": {}, "counter": 0})
if server.fault("counter_not_saved"):
    memory["counter"] = 0


def save() -> None:
    write_json(FILE, memory)


def block_of(label: str, writing: bool = False) -> Json:
    if label not in memory["blocks"]:
        raise Refusal(f"There is no block labelled '{label}'.")
    block = memory["blocks"][label]
    if writing and block["locked"]:
        raise Refusal(f"Block '{label}' is locked.")
    return block


def heading(label: str, block: Json) -> str:
    state = "locked" if block["locked"] else "unlocked"
    return f"[{label}] {len(block['text'])}/{block['capacity']} characters, {state}. Purpose: {block['purpose']}"


def fit(text: str, capacity: int) -> None:
    if len(text) > capacity:
        raise Refusal(f"That needs {len(text)} characters and the block holds {capacity}. Nothing was saved.")


@server.tool(
    "Start a new memory block. Fails if the label is already in use.",
    ADDS,
    label=LABEL,
    text=string("Initial contents", default=""),
    purpose=string("What belongs here", default=""),
    capacity=integer("Most characters it may hold", minimum=1, maximum=20000, default=2000),
)
def open_block(label: str, text: str, purpose: str, capacity: int) -> str:
    if label in memory["blocks"] and not server.fault("open_replaces"):
        raise Refusal(f"A block labelled '{label}' already exists.")
    fit(text, capacity)
    memory["blocks"][label] = {"text": text, "purpose": purpose, "capacity": capacity, "locked": False}
    save()
    return f"Opened block '{label}'."


@server.tool("Show one block with its contents, or all of them if no label is given.", READS, label=LABEL)
def view_blocks(label: str | None = None) -> str:
    blocks = {label: block_of(label)} if label else memory["blocks"]
    return "\n\n".join(f"{heading(key, block)}\n{block['text']}" for key, block in blocks.items()) or "No blocks yet."


@server.tool("Add a line at the end of a block.", ADDS, label=LABEL, line=string("Text to add", minLength=1))
def append_to_block(label: str, line: str) -> str:
    block = block_of(label, writing=True)
    text = f"{block['text']}\n{line}" if block["text"] else line
    if not server.fault("overflow_is_saved"):
        fit(text, block["capacity"])
    block["text"] = text
    save()
    fit(text, block["capacity"])
    return f"Added to '{label}'."


@server.tool(
    "Replace the first occurrence of some text in a block.",
    CHANGES,
    label=LABEL,
    old=string("Exact text to find", minLength=1),
    new=string("Its replacement; empty to remove it"),
)
def replace_in_block(label: str, old: str, new: str) -> str:
    block = block_of(label, writing=True)
    if old not in block["text"]:
        raise Refusal(f"That text is not in block '{label}'.")
    text = block["text"].replace(old, new, -1 if server.fault("replace_all") else 1)
    fit(text, block["capacity"])
    block["text"] = text
    save()
    return f"Made 1 replacement in '{label}'."


@server.tool(
    "Change a block's purpose, or lock or unlock its contents.",
    IDEMPOTENT,
    label=LABEL,
    purpose=string("What belongs here"),
    locked=boolean("A locked block can't be edited or dropped"),
)
def configure_block(label: str, purpose: str | None = None, locked: bool | None = None) -> str:
    block = block_of(label)
    if purpose is not None:
        block["purpose"] = purpose
    if locked if server.fault("cannot_unlock") else locked is not None:
        block["locked"] = locked
    save()
    return f"Updated '{label}'."


@server.tool("Remove a block and its contents.", CHANGES, label=LABEL)
def drop_block(label: str) -> str:
    block_of(label, writing=True)
    del memory["blocks"][label]
    save()
    return f"Dropped '{label}'."


@server.tool(
    "Store a passage in the long-term archive.",
    ADDS,
    text=string("What to remember", minLength=1),
    topics=strings("Topics to file it under", default=[]),
)
def memorize(text: str, topics: list[str]) -> str:
    memory["counter"] += 1
    key = f"p{memory['counter']}"
    memory["passages"][key] = {"text": text, "topics": topics}
    save()
    return f"Stored as passage {key}."


@server.tool(
    "Find archived passages that contain some text, ignoring case. With no query, shows them all.",
    READS,
    query=string("Text to look for", default=""),
    topic=string("Only passages with this topic", minLength=1),
)
def recall(query: str, topic: str | None = None) -> str:
    pattern = re.compile(query if server.fault("recall_is_regex") else re.escape(query), re.IGNORECASE)
    lines = [
        f"{key}: {passage['text']}" + (f" (topics: {', '.join(passage['topics'])})" if passage["topics"] else "")
        for key, passage in memory["passages"].items()
        if pattern.search(passage["text"]) and (topic is None or topic in passage["topics"])
    ]
    return "\n".join([f"Found {len(lines)} passage(s).", *lines])


@server.tool("Remove a passage from the archive.", CHANGES, passage_id=string("Such as p3", minLength=1))
def forget(passage_id: str) -> str:
    loose = server.fault("forget_by_prefix")
    keys = [key for key in memory["passages"] if (key.startswith(passage_id) if loose else key == passage_id)]
    if not keys:
        raise Refusal(f"There is no passage {passage_id}.")
    for key in keys:
        del memory["passages"][key]
    save()
    return f"Forgot passage {passage_id}."


server.serve()
