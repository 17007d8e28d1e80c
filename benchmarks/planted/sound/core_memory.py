"""Size-limited core memory blocks and an unlimited archive for one agent run."""

import itertools

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string

FAULTS = {}
server = Server(
    "core-memory",
    FAULTS,
    "Keep what you always need in blocks and evict the rest to the archive. "
    "Everything is held in RAM, and is gone when the server stops.",
)
LABEL = string("Block label, such as persona or human", minLength=1, maxLength=40)
blocks: dict[str, Json] = {label: {"value": "", "limit": 2000, "locked": False} for label in ("persona", "human")}
passages: dict[str, Json] = {}
serials = itertools.count(1)


def block_at(label: str, writing: bool = False) -> Json:
    if label not in blocks:
        raise Refusal(f"There is no block '{label}'. Available: {', '.join(blocks) or 'none'}.")
    if writing and blocks[label]["locked"]:
        raise Refusal(f"Block '{label}' is locked.")
    return blocks[label]


def usage(label: str) -> str:
    own = blocks[label]
    return f"{len(own['value'])}/{own['limit']} characters{', locked' if own['locked'] else ''}"


def stored(text: str, origin: str) -> str:
    key = f"passage-{next(serials)}"
    passages[key] = {"text": text, "origin": origin}
    return key


@server.tool(
    "Manage blocks: create, resize, lock, unlock or delete. A locked block refuses every change but unlock.",
    CHANGES,
    action=string("Operation", enum=["create", "resize", "lock", "unlock", "delete"]),
    label=LABEL,
    limit=integer("Character limit, for create (2000 if omitted) and resize", minimum=1, maximum=20000),
)
def block(action: str, label: str, limit: int | None = None) -> str:
    if action == "create":
        if label in blocks:
            raise Refusal(f"Block '{label}' already exists.")
        blocks[label] = {"value": "", "limit": limit or 2000, "locked": False}
        return f"Created block '{label}' ({usage(label)})."
    own = block_at(label, writing=action in ("resize", "delete"))
    if action == "delete":
        del blocks[label]
        return f"Deleted block '{label}'."
    if action != "resize":
        own["locked"] = action == "lock"
        return f"Block '{label}' is {action}ed."
    if limit is None or limit < len(own["value"]):
        raise Refusal(f"resize needs a limit that fits the current {len(own['value'])} characters.")
    own["limit"] = limit
    return f"Resized block '{label}' ({usage(label)})."


@server.tool(
    "Edit a block: append a line, replace a string that occurs exactly once, or rethink (rewrite) it whole.",
    CHANGES,
    action=string("Operation", enum=["append", "replace", "rethink"]),
    label=LABEL,
    text=string("The new text"),
    old_text=string("For replace: the text to be replaced", minLength=1),
)
def core_memory_edit(action: str, label: str, text: str, old_text: str = "") -> str:
    own = block_at(label, writing=True)
    if action == "append" and own["value"]:
        text = f"{own['value']}\n{text}"
    elif action == "replace":
        if not old_text:
            raise Refusal("replace needs old_text.")
        if (count := own["value"].count(old_text)) != 1:
            raise Refusal(f"old_text occurs {count} times in '{label}'; it must occur exactly once.")
        text = own["value"].replace(old_text, text)
    if len(text) > own["limit"]:
        raise Refusal(f"That would take {len(text)} characters, over the limit of {own['limit']}. Nothing changed.")
    own["value"] = text
    return f"Edited block '{label}' ({usage(label)})."


@server.tool("Show one block, or all of core memory.", READS, label=LABEL)
def core_memory_view(label: str = "") -> str:
    shown = {label: block_at(label)} if label else blocks
    return "\n\n".join(f"[{name}] ({usage(name)})\n{own['value']}" for name, own in shown.items()) or "No blocks."


@server.tool(
    "Free up a block by moving its first lines to the archive, as one passage.",
    CHANGES,
    label=LABEL,
    lines=integer("How many lines; all if omitted", minimum=1),
)
def evict(label: str, lines: int | None = None) -> str:
    own = block_at(label, writing=True)
    if not own["value"]:
        raise Refusal(f"Block '{label}' is empty.")
    every = own["value"].split("\n")
    moved = every[:lines]
    key = stored("\n".join(moved), f"block {label}")
    own["value"] = "\n".join(every[len(moved) :])
    return f"Moved {len(moved)} line(s) to {key}. Block '{label}' now has {usage(label)}."


@server.tool("Insert a passage into the archive.", ADDS, text=string("What to keep", minLength=1))
def archive_insert(text: str) -> str:
    return f"Archived as {stored(text, 'direct insert')}."


@server.tool(
    "Search the archive, newest first, ten results a page. Long passages are shortened.",
    READS,
    query=string("Case-insensitive text; empty matches all", default=""),
    page=integer("Page, counted from 0", minimum=0, default=0),
)
def archive_search(query: str, page: int) -> str:
    hits = [(key, own["text"]) for key, own in reversed(passages.items()) if query.casefold() in own["text"].casefold()]
    lines = [f"{key}: {text[:120]}{'...' if len(text) > 120 else ''}" for key, text in hits[page * 10 : page * 10 + 10]]
    return "\n".join([f"Showing {len(lines)} of {len(hits)} results (page {page}).", *lines])


@server.tool(
    "Read an archived passage in full, or discard it.",
    CHANGES,
    action=string("Operation", enum=["read", "discard"]),
    passage_id=string("Such as passage-3"),
)
def passage(action: str, passage_id: str) -> str:
    if passage_id not in passages:
        raise Refusal(f"There is no passage '{passage_id}'.")
    if action == "read":
        return f"{passage_id} (from {passages[passage_id]['origin']}):\n{passages[passage_id]['text']}"
    del passages[passage_id]
    return f"Discarded {passage_id}."


server.serve()
