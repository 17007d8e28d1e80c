"""One slide deck, addressed by position."""

import copy
import functools
from collections.abc import Callable, Iterable
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server

FAULTS = {}
server = Server("deckhand", FAULTS)
db = {"slides": []}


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


def given(**fields: Any) -> Json:
    return {k: v for k, v in fields.items() if v is not None}


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


def slide(index: int) -> Json:
    check(index < len(db["slides"]), f"No slide {index}; the deck has {len(db['slides'])}")
    return db["slides"][index]


@server.tool(
    "Insert a slide. A position past the end appends.",
    ADDS,
    title={"type": "string", "minLength": 1},
    bullets={"type": "array", "items": {"type": "string", "minLength": 1}, "default": []},
    position={"type": "integer", "minimum": 0, "description": "Zero-based"},
)
@transaction
def add_slide(title: str, bullets: list[str], position: int | None = None) -> Json:
    at = len(db["slides"]) if position is None else min(position, len(db["slides"]))
    db["slides"].insert(at, {"title": title, "bullets": bullets})
    return {"slide_index": at}


@server.tool("Read a slide", READS, slide_index={"type": "integer", "minimum": 0})
def get_slide(slide_index: int) -> Json:
    return slide(slide_index)


@server.tool(
    "Bullets, if given, replace the old ones",
    IDEMPOTENT,
    slide_index={"type": "integer", "minimum": 0},
    title={"type": "string", "minLength": 1},
    bullets={"type": "array", "items": {"type": "string", "minLength": 1}},
)
@transaction
def update_slide(slide_index: int, title: str | None = None, bullets: list[str] | None = None) -> Json:
    slide(slide_index).update(given(title=title, bullets=bullets))
    return slide(slide_index)


@server.tool("The copy goes right after", ADDS, slide_index={"type": "integer", "minimum": 0})
@transaction
def duplicate_slide(slide_index: int) -> Json:
    db["slides"].insert(slide_index + 1, copy.deepcopy(slide(slide_index)))
    return {"slide_index": slide_index + 1}


@server.tool("Later slides move up by one", CHANGES, slide_index={"type": "integer", "minimum": 0})
@transaction
def delete_slide(slide_index: int) -> Json:
    slide(slide_index)
    return {"deleted": db["slides"].pop(slide_index), "remaining": len(db["slides"])}


@server.tool("Titles only", READS)
def outline() -> str:
    return lines((f"{i}. {s['title']}" for i, s in enumerate(db["slides"])), "The deck is empty.")


server.serve()
