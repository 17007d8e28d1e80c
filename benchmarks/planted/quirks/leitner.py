"""Flashcards in five Leitner boxes."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("leitner", FAULTS, structured=True)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".leitner" / "state.json"
db = read_json(FILE, {"cards": {}})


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


def need(table: str, key: str) -> Json:
    if key not in db[table]:
        raise Refusal(MISSING.format(key=key, table=table))
    return db[table][key]


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


@server.tool(
    "Add cards. A front that exists is skipped.",
    cards={
        "type": "array",
        "minItems": 1,
        "items": {
            "type": "object",
            "properties": {"front": {"type": "string", "minLength": 1}, "back": {"type": "string", "minLength": 1}},
            "required": ["front", "back"],
        },
    },
)
@transaction
def add_cards(cards: list[Json]) -> Json:
    new = [put("cards", nid("c"), box=1, **c) for c in cards if not rows("cards", front=c["front"])]
    return {"added": new, "skipped": len(cards) - len(new)}


@server.tool("A card from the lowest box. The back is withheld: do not guess it for the user.")
def next_card() -> Json:
    c = min(rows("cards"), key=lambda c: c["box"], default=None)
    return {"card": c and {"id": c["id"], "front": c["front"]}}


@server.tool("Show both sides", id={"type": "string", "minLength": 1})
def reveal(id: str) -> Json:
    return need("cards", id)


@server.tool(
    "Right moves up a box (at most 5), wrong goes back to 1",
    id={"type": "string", "minLength": 1},
    correct={"type": "boolean"},
)
@transaction
def grade(id: str, correct: bool) -> Json:
    c = need("cards", id)
    c["box"] = min(5, c["box"] + 1) if correct else 1
    return c


@server.tool("Cards per box")
def progress() -> Json:
    return {"total": len(db["cards"]), "boxes": {str(b): len(rows("cards", box=b)) for b in range(1, 6)}}


@server.tool("", id={"type": "string", "minLength": 1})
@transaction
def remove_card(id: str) -> Json:
    return {"removed": drop("cards", [need("cards", id)])}


server.serve()
