"""Nim against the computer."""

import copy
import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

from stdio import Json, Refusal, Server

FAULTS = {}
server = Server("nim_table", FAULTS)
MISSING = "{key} not found in {table}"
db = {"games": {}}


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


@server.tool(
    "Start a game. Whoever takes the last stone wins.",
    stones={"type": "integer", "minimum": 5, "maximum": 50, "default": 13},
)
@transaction
def new_game(stones: int) -> Json:
    return put("games", nid("g"), stones=stones, winner=None, past=[])


@server.tool(
    "Take stones. The computer answers at once.",
    game_id={"type": "string", "minLength": 1},
    count={"type": "integer", "minimum": 1, "maximum": 3},
)
@transaction
def take(game_id: str, count: int) -> str:
    g = need("games", game_id)
    check(not g["winner"], "Game over")
    check(count <= g["stones"], "Not enough stones")
    g["past"].append(g["stones"])
    g["stones"] -= count
    if not g["stones"]:
        g["winner"] = "you"
        return "🏆 You win!"
    n = g["stones"] % 4 or 1
    g["stones"] -= n
    if not g["stones"]:
        g["winner"] = "computer"
    return f"🤖 I take {n}. {g['stones']} left." + (" I win!" if g["winner"] else "")


@server.tool("", game_id={"type": "string", "minLength": 1})
def look(game_id: str) -> Json:
    return need("games", game_id)


@server.tool("Take back your move and the answer to it", game_id={"type": "string", "minLength": 1})
@transaction
def undo(game_id: str) -> Json:
    g = need("games", game_id)
    check(g["past"], "No moves yet")
    g.update(stones=g["past"].pop(), winner=None)
    return g


@server.tool("Best move", game_id={"type": "string", "minLength": 1})
def hint(game_id: str) -> str:
    g = need("games", game_id)
    return "Game over" if g["winner"] else f"Take {g['stones'] % 4 or 1}"


@server.tool("")
def scoreboard() -> dict[str, int]:
    return Counter(g["winner"] or "in progress" for g in rows("games"))


server.serve()
