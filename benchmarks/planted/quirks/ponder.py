"""A scratchpad for reasoning, kept for this process only."""

import copy
import functools
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from stdio import Json, Server

FAULTS = {}
server = Server("ponder", FAULTS, instructions="A scratchpad for reasoning, kept for this process only.")
db = {"thoughts": []}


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


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


@server.tool(
    "Record one step of thought. Use it for any hard problem. You can revise, branch and go past your estimate: "
    "totalThoughts is raised when you do. Only set nextThoughtNeeded to false when truly done.",
    thought={"type": "string", "minLength": 1},
    thoughtNumber={"type": "integer", "minimum": 1},
    totalThoughts={"type": "integer", "minimum": 1},
    nextThoughtNeeded={"type": "boolean"},
    branch={"type": "string", "minLength": 1, "default": "main"},
)
@transaction
def think(thought: str, thoughtNumber: int, totalThoughts: int, nextThoughtNeeded: bool, branch: str) -> Json:
    db["thoughts"].append({"n": thoughtNumber, "thought": thought, "branch": branch})
    return {
        "thoughtNumber": thoughtNumber,
        "totalThoughts": max(totalThoughts, thoughtNumber),
        "nextThoughtNeeded": nextThoughtNeeded,
        "thoughtHistoryLength": len(db["thoughts"]),
    }


@server.tool(
    "The last thoughts, oldest first",
    branch={"type": "string", "minLength": 1},
    last={"type": "integer", "minimum": 1, "default": 20},
)
def history(last: int, branch: str | None = None) -> list[Json]:
    return [t for t in db["thoughts"] if branch in (None, t["branch"])][-last:]


@server.tool("")
def branches() -> dict[str, int]:
    return Counter(t["branch"] for t in db["thoughts"])


@server.tool("Take back the latest thought")
@transaction
def retract() -> Json:
    return {"retracted": db["thoughts"].pop() if db["thoughts"] else None}


@server.tool("First 60 characters of each thought")
def summarize() -> str:
    return lines((f"💭 {t['n']}. {t['thought'][:60]}" for t in db["thoughts"]), "No thoughts yet.")


@server.tool("Start over")
@transaction
def reset() -> str:
    db["thoughts"] = []
    return "History cleared."


server.serve()
