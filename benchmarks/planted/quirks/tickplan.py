"""Interval jobs on a simulated clock; nothing is executed."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("tickplan", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".tickplan" / "state.json"
db = read_json(FILE, {"jobs": {}, "log": []})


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


def grid(found: list[Json], *columns: str) -> str:
    body = [columns, ["---"] * len(columns)] + [[row[c] for c in columns] for row in found]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|").replace("\n", "<br>") for c in row) + " |" for row in body
    )


@server.tool(
    "Schedule a job on the simulated clock",
    name={"type": "string", "minLength": 1},
    every_minutes={"type": "integer", "minimum": 1},
    enabled={"type": "boolean", "default": True},
)
@transaction
def schedule_job(name: str, every_minutes: int, enabled: bool) -> Json:
    return put(
        "jobs", nid("job_"), name=name, every=every_minutes, enabled=enabled, due=db.get("clock", 0) + every_minutes
    )


@server.tool(
    "Enabled jobs by due time",
    {"readOnlyHint": True},
    include_disabled={"type": "boolean", "default": False},
)
def list_jobs(include_disabled: bool) -> str:
    return grid(
        sorted(rows("jobs", enabled=None if include_disabled else True), key=lambda j: j["due"]),
        "id",
        "name",
        "every",
        "due",
        "enabled",
    )


@server.tool("Flip between enabled and disabled", job_id={"type": "string", "minLength": 1})
@transaction
def toggle_job(job_id: str) -> Json:
    j = need("jobs", job_id)
    j["enabled"] = not j["enabled"]
    return j


@server.tool(
    "Move time on. Missed firings are coalesced into one.",
    minutes={"type": "integer", "minimum": 1, "maximum": 10080},
)
@transaction
def advance_clock(minutes: int) -> Json:
    t = db["clock"] = db.get("clock", 0) + minutes
    due = [j for j in rows("jobs", enabled=True) if j["due"] <= t]
    for j in due:
        j["due"] = t + j["every"]
        db["log"].append({"job": j["id"], "at": t})
    return {"clock": t, "fired": [j["id"] for j in due]}


@server.tool(
    "Firings, also of deleted jobs",
    {"readOnlyHint": True},
    job_id={"type": "string", "minLength": 1},
    limit={"type": "integer", "minimum": 1, "default": 25},
)
def job_history(limit: int, job_id: str | None = None) -> list[Json]:
    return [e for e in db["log"][::-1] if job_id in (None, e["job"])][:limit]


@server.tool("", job_id={"type": "string", "minLength": 1})
@transaction
def delete_job(job_id: str) -> str:
    drop("jobs", [need("jobs", job_id)])
    return "Job deleted; its history is kept."


server.serve()
