"""An agent's labelled memory blocks and its journal, in JSON files, served in parallel, with plain text replies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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
    write_json,
)

FAULTS = {
    "overflow_kept": (["append_to_block"], "An append refused for passing the limit is stored all the same."),
    "lock_bypassed": (["rewrite_block", "lock_block"], "A locked block can still be rewritten."),
    "prefix_discard": (["discard_block"], "A label that does not exist discards a block whose label starts with it."),
    "lock_toggles": (["lock_block"], "Locking a block that is already locked unlocks it."),
    "tail_is_head": (["recall_journal"], "Asking for the last entries returns the first ones."),
    "journal_race": (["log_to_journal"], "Entries logged at the same time overwrite each other."),
}
server = Server("mindblocks", FAULTS, "Your memory between sessions: blocks for standing facts, a journal for events.")
BLOCKS = Path.home() / ".mindblocks" / "blocks.json"
JOURNAL = BLOCKS.with_name("journal.json")
LABEL = string("Label of the block, such as persona or user_preferences", minLength=1, maxLength=64)
mutex = threading.Lock()


@contextmanager
def editing() -> Iterator[Json]:
    with mutex:
        blocks = read_json(BLOCKS, {})
        yield blocks
        write_json(BLOCKS, blocks)


def pick(blocks: Json, label: str, writing: bool = False) -> Json:
    if label not in blocks:
        raise Refusal(f'No block is labelled "{label}".')
    if writing and blocks[label]["locked"]:
        raise Refusal(f'Block "{label}" is locked.')
    return blocks[label]


def must_fit(block: Json) -> None:
    if len(block["value"]) > block["limit"]:
        raise Refusal(f"Not saved: {len(block['value'])} characters is over the block's limit of {block['limit']}.")


def heading(label: str, block: Json) -> str:
    return f"[{label}] {len(block['value'])}/{block['limit']} characters, {'locked' if block['locked'] else 'editable'}"


@server.tool(
    "Start a memory block. Fails if the label is in use or the value is over the limit.",
    ADDS,
    label=LABEL,
    value=string("What to remember", default=""),
    limit=integer("Most characters that the block may hold", minimum=1, maximum=100_000, default=2000),
)
def define_block(label: str, value: str, limit: int) -> str:
    with editing() as blocks:
        if label in blocks:
            raise Refusal(f'Block "{label}" already exists.')
        blocks[label] = {"value": value, "limit": limit, "locked": False}
        must_fit(blocks[label])
    return f'Defined block "{label}".'


@server.tool("Show a block and its value.", READS, label=LABEL)
def view_block(label: str) -> str:
    block = pick(read_json(BLOCKS, {}), label)
    return f"{heading(label, block)}\n{block['value']}"


@server.tool("List all blocks, with how full each is.", READS)
def survey_blocks() -> str:
    return "\n".join(heading(*pair) for pair in read_json(BLOCKS, {}).items()) or "No blocks yet."


@server.tool(
    "Add a line to the end of a block. Fails, changing nothing, if the block is locked or would pass its limit.",
    ADDS,
    label=LABEL,
    content=string("The line to add", minLength=1),
)
def append_to_block(label: str, content: str) -> str:
    with editing() as blocks:
        block = pick(blocks, label, writing=True)
        block["value"] += f"\n{content}" if block["value"] else content
        if server.fault("overflow_kept"):
            write_json(BLOCKS, blocks)
        must_fit(block)
    return f'Appended to "{label}".'


@server.tool(
    "Replace the whole value of a block. Fails if the block is locked or the value is over its limit.",
    IDEMPOTENT,
    label=LABEL,
    value=string("The new value"),
)
def rewrite_block(label: str, value: str) -> str:
    with editing() as blocks:
        block = pick(blocks, label, writing=not server.fault("lock_bypassed"))
        block["value"] = value
        must_fit(block)
    return f'Rewrote "{label}".'


@server.tool(
    "Lock or unlock a block. A locked block cannot be appended to, rewritten or discarded.",
    IDEMPOTENT,
    label=LABEL,
    locked=boolean("True to lock, false to unlock", default=True),
)
def lock_block(label: str, locked: bool) -> str:
    with editing() as blocks:
        block = pick(blocks, label)
        block["locked"] = (locked and not block["locked"]) if server.fault("lock_toggles") else locked
    return f'{"Locked" if locked else "Unlocked"} "{label}".'


@server.tool("Delete the block with exactly this label, unless it is locked.", CHANGES, label=LABEL)
def discard_block(label: str) -> str:
    with editing() as blocks:
        key = label
        if label not in blocks and server.fault("prefix_discard"):
            key = next((other for other in blocks if other.startswith(label)), label)
        pick(blocks, key, writing=True)
        del blocks[key]
    return f'Discarded "{label}".'


@server.tool("Add an entry to the end of the journal.", ADDS, entry=string("What happened", minLength=1))
def log_to_journal(entry: str) -> str:
    with nullcontext() if server.fault("journal_race") else mutex:
        entries = [*read_json(JOURNAL, []), entry]
        write_json(JOURNAL, entries)
    return f"Logged as entry {len(entries)}."


@server.tool("Read the journal, oldest first.", READS, last=integer("Only this many of the latest entries", minimum=1))
def recall_journal(last: int | None = None) -> str:
    lines = [f"{number}. {entry}" for number, entry in enumerate(read_json(JOURNAL, []), 1)]
    if last:
        lines = lines[:last] if server.fault("tail_is_head") else lines[-last:]
    return "\n".join(lines) or "The journal is empty."


if __name__ == "__main__":
    server.serve(parallel=True)
