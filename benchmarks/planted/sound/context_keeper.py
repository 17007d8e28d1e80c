"""Working context for coding sessions, with checkpoints to roll back to."""

import copy
import secrets
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {}
server = Server(
    "context-keeper",
    FAULTS,
    "Items and checkpoints belong to the active session. Sessions are saved to disk, and the first one is called main.",
)
FILE = Path.home() / ".config" / "context-keeper" / "state.json"
KEY = string("Item key", minLength=1, maxLength=120)
SESSION = string("Session name", minLength=1, maxLength=80)
PRIORITIES = ["high", "normal", "low"]
CATEGORY = string("Category", enum=["task", "decision", "progress", "note"])


def load() -> tuple[Json, Json]:
    state = read_json(FILE, {"active": "main", "sessions": {"main": {"items": {}, "checkpoints": {}}}})
    return state, state["sessions"][state["active"]]


def named(state: Json, name: str) -> Json:
    if name not in state["sessions"]:
        raise Refusal(f"Session not found: {name}")
    return state["sessions"][name]


@server.tool(
    "Start a session and make it active, optionally with a copy of another session's items.",
    ADDS,
    name=SESSION,
    continue_from=SESSION,
)
def session_start(name: str, continue_from: str = "") -> str:
    state, _ = load()
    if name in state["sessions"]:
        raise Refusal(f"Session already exists: {name}")
    items = copy.deepcopy(named(state, continue_from)["items"]) if continue_from else {}
    state["sessions"][name] = {"items": items, "checkpoints": {}}
    write_json(FILE, state | {"active": name})
    return f"Started session {name} with {len(items)} item(s). It is now active."


@server.tool("Make another session active.", ADDS | {"idempotentHint": True}, name=SESSION)
def session_switch(name: str) -> str:
    state, _ = load()
    count = len(named(state, name)["items"])
    write_json(FILE, state | {"active": name})
    return f"Active session: {name} ({count} item(s))"


@server.tool("Delete an inactive session with its items and checkpoints.", CHANGES, name=SESSION)
def session_drop(name: str) -> str:
    state, _ = load()
    named(state, name)
    if name == state["active"]:
        raise Refusal("Cannot drop the active session. Switch to another first.")
    del state["sessions"][name]
    write_json(FILE, state)
    return f"Dropped session {name}"


@server.tool("Show all sessions, and the checkpoints of the active one.", READS)
def context_status() -> Json:
    state, session = load()
    return {
        "active": state["active"],
        "sessions": [{"name": name, "itemCount": len(own["items"])} for name, own in state["sessions"].items()],
        "checkpoints": [
            {"id": key, "label": own["label"], "createdAt": own["at"], "itemCount": len(own["items"])}
            for key, own in session["checkpoints"].items()
        ],
    }


@server.tool(
    "Save an item in the active session, replacing any with the same key.",
    IDEMPOTENT,
    key=KEY,
    value=string("What to keep"),
    category=CATEGORY | {"default": "note"},
    priority=string("Priority", enum=PRIORITIES, default="normal"),
)
def context_save(key: str, value: str, category: str, priority: str) -> str:
    state, session = load()
    session["items"][key] = {"key": key, "value": value, "category": category, "priority": priority}
    write_json(FILE, state)
    return f"Saved {key} in session {state['active']}"


@server.tool(
    "Get the active session's items, optionally narrowed by key or category.", READS, key=KEY, category=CATEGORY
)
def context_get(**wanted: str) -> Json:
    state, session = load()
    items = [item for item in session["items"].values() if wanted.items() <= item.items()]
    return {"session": state["active"], "items": items}


@server.tool("Remove an item from the active session. Checkpoints keep their copy.", CHANGES, key=KEY)
def context_unset(key: str) -> str:
    state, session = load()
    if not session["items"].pop(key, None):
        raise Refusal(f"No item {key} in session {state['active']}")
    write_json(FILE, state)
    return f"Removed {key}"


@server.tool("Snapshot the active session's items.", ADDS, label=string("What this point is", minLength=1))
def checkpoint(label: str) -> str:
    (state, session), key = load(), secrets.token_hex(4)
    session["checkpoints"][key] = {"label": label, "at": now(), "items": session["items"]}
    write_json(FILE, state)
    return f"Created checkpoint {label}\nID: {key}\nItems: {len(session['items'])}"


@server.tool(
    "Replace the active session's items with those of one of its checkpoints.",
    IDEMPOTENT,
    checkpoint_id=string("ID of the checkpoint"),
)
def rollback(checkpoint_id: str) -> str:
    state, session = load()
    if checkpoint_id not in session["checkpoints"]:
        raise Refusal(f"No checkpoint {checkpoint_id} in session {state['active']}")
    session["items"] = session["checkpoints"][checkpoint_id]["items"]
    write_json(FILE, state)
    return f"Rolled back to {checkpoint_id}: {len(session['items'])} item(s)"


@server.tool(
    "Pack the items that fit a token budget, highest priority first (about 4 characters a token).",
    READS,
    max_tokens=integer("Budget", minimum=1, default=1000),
)
def context_pack(max_tokens: int) -> Json:
    lines, omitted = [], []
    for item in sorted(load()[1]["items"].values(), key=lambda item: PRIORITIES.index(item["priority"])):
        line = f"- [{item['category']}] {item['key']}: {item['value']}"
        if len("\n".join([*lines, line])) <= max_tokens * 4:
            lines.append(line)
        else:
            omitted.append(item["key"])
    text = "\n".join(lines)
    return {"text": text, "estimatedTokens": (len(text) + 3) // 4, "omittedKeys": omitted}


server.serve()
