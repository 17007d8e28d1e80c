"""A kanban board with a WIP limit."""

import copy
import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("lanes", FAULTS)
MISSING = "🚫 Card {key} not found"
FILE = Path.home() / ".lanes" / "state.json"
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


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def given(**fields: Any) -> Json:
    return {k: v for k, v in fields.items() if v is not None}


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


@server.tool(
    "Add a card to the backlog",
    title={"type": "string", "minLength": 1},
    assignee={"type": "string", "minLength": 1},
)
@transaction
def add_card(title: str, assignee: str | None = None) -> str:
    card = put("cards", nid("K-"), title=title, assignee=assignee, lane="backlog", archived=False)
    return f"🆕 Card {card['id']} created: {title}"


@server.tool(
    "Move a card. Doing holds at most 3.",
    card_id={"type": "string", "minLength": 1},
    lane={"type": "string", "enum": ["backlog", "doing", "done"]},
)
@transaction
def move_card(card_id: str, lane: str) -> str:
    c = need("cards", card_id)
    check(not c["archived"], "🚫 Card is archived")
    check(lane != "doing" or c["lane"] == lane or len(rows("cards", lane=lane)) < 3, "🚫 WIP limit reached")
    c["lane"] = lane
    return f"➡️ {card_id} is in {lane}"


@server.tool(
    "Change a card",
    card_id={"type": "string", "minLength": 1},
    title={"type": "string", "minLength": 1},
    assignee={"type": "string", "minLength": 1},
)
@transaction
def edit_card(card_id: str, title: str | None = None, assignee: str | None = None) -> str:
    need("cards", card_id).update(given(title=title, assignee=assignee))
    return "✏️ Saved"


@server.tool("The board, without archived cards", assignee={"type": "string", "minLength": 1})
def show_board(assignee: str | None = None) -> str:
    return "\n".join(
        f"## {lane}\n"
        + lines(
            (f"- {c['id']} {c['title']}" for c in rows("cards", lane=lane, archived=False, assignee=assignee)),
            "_empty_",
        )
        for lane in ("backlog", "doing", "done")
    )


@server.tool("Any card, archived or not", card_id={"type": "string", "minLength": 1})
def show_card(card_id: str) -> Json:
    return need("cards", card_id)


@server.tool("Archive all done cards")
@transaction
def archive_done() -> str:
    found = rows("cards", lane="done", archived=False)
    for c in found:
        c["archived"] = True
    return f"📦 Archived {len(found)} card(s)"


server.serve()
