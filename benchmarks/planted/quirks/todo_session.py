"""Todo lists with an active list."""

import copy
import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("todo_session", FAULTS)
FILE = Path.home() / ".todo_session" / "state.json"
db = read_json(FILE, {"lists": {}})


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            reply = function(**arguments)
            write_json(FILE, db)
            return reply
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


def items() -> list[Json]:
    return db["lists"].setdefault(db.get("active", "inbox"), [])


items()


@server.tool(
    "Make a list active, creating it if new. All other tools act on the active list.",
    name={"type": "string", "minLength": 1},
)
@transaction
def switch_list(name: str) -> str:
    db["active"] = name
    return f"Active list: {name} ({len(items())} items)"


@server.tool(
    "Replace the WHOLE active list. Always send every item, including finished ones. Use this proactively for any "
    "job of three steps or more.",
    todos={
        "type": "array",
        "minItems": 1,
        "items": {
            "type": "object",
            "properties": {"content": {"type": "string", "minLength": 1}, "done": {"type": "boolean"}},
            "required": ["content", "done"],
        },
    },
)
@transaction
def todo_write(todos: list[Json]) -> str:
    items()[:] = todos
    return todo_read()


@server.tool("Append an item", content={"type": "string", "minLength": 1})
@transaction
def todo_add(content: str) -> str:
    items().append({"content": content, "done": False})
    return f"Added #{len(items())}"


@server.tool("")
def todo_read() -> str:
    return lines(
        (f"{i}. [{('x' if t['done'] else ' ')}] {t['content']}" for i, t in enumerate(items(), 1)), "Nothing to do 🎉"
    )


@server.tool("Tick or untick", number={"type": "integer", "minimum": 1})
@transaction
def todo_toggle(number: int) -> str:
    check(number <= len(items()), "No such item")
    t = items()[number - 1]
    t["done"] = not t["done"]
    return todo_read()


@server.tool("Drop ticked items and renumber")
@transaction
def todo_sweep() -> str:
    items()[:] = [t for t in items() if not t["done"]]
    return todo_read()


@server.tool("Item count of every list")
def all_lists() -> Json:
    return {"active": db.get("active", "inbox"), "lists": {k: len(v) for k, v in db["lists"].items()}}


server.serve()
