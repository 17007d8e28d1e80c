"""A clipboard ring of eight entries."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server

FAULTS = {}
server = Server("clipring", FAULTS)
db = {"clips": []}


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            return function(**arguments)
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


@server.tool(
    "Put text on top. A repeat moves up; past eight entries the oldest is evicted.",
    CHANGES,
    text={"type": "string", "minLength": 1},
)
@transaction
def copy_text(text: str) -> Json:
    ring = [text] + [c for c in db["clips"] if c != text]
    db["clips"] = ring[:8]
    return {"size": len(db["clips"]), "evicted": ring[8:]}


@server.tool(
    "Read an entry, 0 being the newest",
    READS,
    index={"type": "integer", "minimum": 0, "maximum": 7, "default": 0},
)
def paste(index: int) -> str:
    check(index < len(db["clips"]), "Nothing at that position")
    return db["clips"][index]


@server.tool("Return and remove the newest", CHANGES)
@transaction
def pop_clip() -> Json:
    return {"text": db["clips"].pop(0) if db["clips"] else None}


@server.tool("Previews of 30 characters", READS, contains={"type": "string", "minLength": 1})
def list_clips(contains: str | None = None) -> list[Json]:
    return [
        {"index": i, "preview": c[:30], "length": len(c)} for i, c in enumerate(db["clips"]) if (contains or "") in c
    ]


@server.tool("Move the newest to the bottom", CHANGES)
@transaction
def rotate() -> Json:
    db["clips"] = db["clips"][1:] + db["clips"][:1]
    return {"top": db["clips"][:1]}


@server.tool("", IDEMPOTENT)
@transaction
def clear_clips() -> str:
    db["clips"] = []
    return "Clipboard cleared"


server.serve()
