"""Architecture decisions. Accepted records are superseded, never edited."""

import copy
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server(
    "adr_log", FAULTS, instructions="Architecture decisions. Accepted records are superseded, never edited."
)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".adr_log" / "state.json"
db = read_json(FILE, {"decisions": {}})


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


def words(text: str) -> set[str]:
    return set(re.findall("\\w+", text.casefold()))


def grid(found: list[Json], *columns: str) -> str:
    body = [columns, ["---"] * len(columns)] + [[row[c] for c in columns] for row in found]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|").replace("\n", "<br>") for c in row) + " |" for row in body
    )


@server.tool(
    "Record a decision. Use this whenever a choice would be costly to reverse. Explain WHY, not only what, and "
    "search first to avoid repeats.",
    title={"type": "string", "minLength": 1},
    rationale={"type": "string", "minLength": 1},
)
@transaction
def propose_decision(title: str, rationale: str) -> Json:
    return put("decisions", nid("ADR-"), title=title, rationale=rationale, status="proposed", superseded_by=None)


@server.tool(
    "Edit a proposal",
    id={"type": "string", "minLength": 1},
    title={"type": "string", "minLength": 1},
    rationale={"type": "string", "minLength": 1},
)
@transaction
def amend_decision(id: str, title: str | None = None, rationale: str | None = None) -> Json:
    d = need("decisions", id)
    check(d["status"] == "proposed", "Only proposals can be amended")
    d.update(given(title=title, rationale=rationale))
    return d


@server.tool(
    "Accept or reject a proposal",
    id={"type": "string", "minLength": 1},
    outcome={"type": "string", "enum": ["accepted", "rejected"]},
)
@transaction
def resolve_decision(id: str, outcome: str) -> Json:
    d = need("decisions", id)
    check(d["status"] == "proposed", f"Already {d['status']}")
    d["status"] = outcome
    return d


@server.tool(
    "Replace an accepted decision by a new accepted one",
    id={"type": "string", "minLength": 1},
    title={"type": "string", "minLength": 1},
    rationale={"type": "string", "minLength": 1},
)
@transaction
def supersede_decision(id: str, title: str, rationale: str) -> Json:
    d = need("decisions", id)
    check(d["status"] == "accepted", "Not an accepted decision")
    d.update(status="superseded", superseded_by=nid("ADR-"))
    return put("decisions", d["superseded_by"], title=title, rationale=rationale, status="accepted", superseded_by=None)


@server.tool("All words must occur, in any order", query={"type": "string", "minLength": 1})
def search_decisions(query: str) -> list[Json]:
    return [d for d in rows("decisions") if words(query) <= words(d["title"] + " " + d["rationale"])]


@server.tool("", status={"type": "string", "enum": ["proposed", "accepted", "rejected", "superseded"]})
def decision_index(status: str | None = None) -> str:
    return grid(rows("decisions", status=status), "id", "title", "status")


server.serve()
