"""A local issue tracker."""

import copy
import functools
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, now, read_json, write_json

FAULTS = {}
server = Server("bugjar", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".bugjar" / "state.json"
db = read_json(FILE, {"issues": {}})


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


@server.tool(
    "File an issue",
    ADDS,
    title={"type": "string", "minLength": 1},
    body={"type": "string"},
    labels={
        "type": "array",
        "items": {"type": "string", "minLength": 1},
        "description": "Stored in lower case",
        "default": [],
    },
)
@transaction
def issue_create(title: str, labels: list[str], body: str | None = None) -> Json:
    return put(
        "issues",
        nid("BUG-"),
        title=title,
        body=body,
        labels=sorted({x.lower() for x in labels}),
        state="open",
        comments=[],
        updated_at=now(),
    )


@server.tool("", READS, id={"type": "string", "minLength": 1})
def issue_view(id: str) -> Json:
    return need("issues", id)


@server.tool(
    "Open issues by default, without bodies",
    READS,
    state={"type": "string", "enum": ["open", "closed", "all"], "default": "open"},
    label={"type": "string", "minLength": 1},
    per_page={"type": "integer", "minimum": 1, "description": "Capped at 100", "default": 30},
)
def issue_list(state: str, per_page: int, label: str | None = None) -> Json:
    found = [
        i
        for i in rows("issues", state=None if state == "all" else state)[::-1]
        if not label or label.lower() in i["labels"]
    ]
    return {
        "total_count": len(found),
        "items": [{k: i[k] for k in ("id", "title", "state")} for i in found[: min(per_page, 100)]],
    }


@server.tool(
    "Comment. Commenting on a closed issue reopens it.",
    ADDS,
    id={"type": "string", "minLength": 1},
    body={"type": "string", "minLength": 1},
)
@transaction
def issue_comment(id: str, body: str) -> Json:
    i = need("issues", id)
    i["comments"].append(body)
    i.update(state="open", updated_at=now())
    return i


@server.tool(
    "Close what can be closed; failures are listed",
    IDEMPOTENT,
    ids={"type": "array", "items": {"type": "string", "minLength": 1}},
)
@transaction
def issue_bulk_close(ids: list[str]) -> Json:
    found = [i for i in rows("issues", state="open") if i["id"] in ids]
    for i in found:
        i.update(state="closed", updated_at=now())
    return {
        "closed": [i["id"] for i in found],
        "errors": [{"id": k, "error": "not found"} for k in ids if k not in db["issues"]],
    }


@server.tool("Counts by state", READS)
def issue_stats() -> Json:
    return {"by_state": Counter(i["state"] for i in rows("issues")), "generated_at": now()}


server.serve()
