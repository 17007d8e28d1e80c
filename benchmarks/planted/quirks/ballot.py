"""Polls with one vote per voter."""

import copy
import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

from stdio import Json, Refusal, Server

FAULTS = {}
server = Server("ballot", FAULTS)
MISSING = "{key} not found in {table}"
db = {"polls": {}}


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


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


def grid(found: list[Json], *columns: str) -> str:
    body = [columns, ["---"] * len(columns)] + [[row[c] for c in columns] for row in found]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|").replace("\n", "<br>") for c in row) + " |" for row in body
    )


@server.tool(
    "Open a poll",
    question={"type": "string", "minLength": 1},
    options={"type": "array", "items": {"type": "string", "minLength": 1}, "default": ["yes", "no"]},
)
@transaction
def create_poll(question: str, options: list[str]) -> str:
    check(len(set(options)) == len(options) > 1, "Give two or more distinct options")
    return f"🗳️ Poll {put('polls', nid('p'), question=question, options=options, votes={}, open=True)['id']} is open"


@server.tool(
    "Voting again replaces your vote",
    poll_id={"type": "string", "minLength": 1},
    voter={"type": "string", "minLength": 1},
    option_index={"type": "integer", "minimum": 0},
)
@transaction
def vote(poll_id: str, voter: str, option_index: int) -> str:
    p = need("polls", poll_id)
    check(p["open"], "Poll closed")
    check(option_index < len(p["options"]), "No such option")
    p["votes"][voter] = option_index
    return "Vote recorded"


@server.tool(
    "Anonymous tally. Percentages are rounded and may not sum to 100.",
    {"readOnlyHint": True},
    poll_id={"type": "string", "minLength": 1},
)
def results(poll_id: str) -> str:
    p = need("polls", poll_id)
    c = Counter(p["votes"].values())
    return "\n".join((f"{o}: {c[i]} ({c[i] / (len(p['votes']) or 1):.0%})" for i, o in enumerate(p["options"])))


@server.tool("", poll_id={"type": "string", "minLength": 1})
@transaction
def close_poll(poll_id: str) -> str:
    need("polls", poll_id)["open"] = False
    return "🔒 Closed"


@server.tool("", {"readOnlyHint": True}, open={"type": "boolean"})
def list_polls(open: bool | None = None) -> str:
    return grid(rows("polls", open=open), "id", "question", "open")


@server.tool("", poll_id={"type": "string", "minLength": 1})
@transaction
def delete_poll(poll_id: str) -> str:
    drop("polls", [need("polls", poll_id)])
    return "Poll deleted"


server.serve()
