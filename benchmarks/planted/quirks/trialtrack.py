"""Experiment runs and their metrics."""

import copy
import functools
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("trialtrack", FAULTS, structured=True)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".trialtrack" / "state.json"
db = read_json(FILE, {"runs": {}})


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


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


@server.tool(
    "Names need not be unique",
    ADDS,
    name={"type": "string", "minLength": 1},
    params={"type": "object", "default": {}},
)
@transaction
def create_run(name: str, params: Json) -> Json:
    return put("runs", uuid.uuid4().hex, name=name, params=params, metrics={}, status="RUNNING")


@server.tool(
    "Append a value to a series",
    ADDS,
    run_id={"type": "string", "minLength": 1},
    key={"type": "string", "minLength": 1},
    value={"type": "number"},
)
@transaction
def log_metric(run_id: str, key: str, value: float) -> Json:
    r = need("runs", run_id)
    check(r["status"] == "RUNNING", "Run has ended")
    r["metrics"].setdefault(key, []).append(value)
    return {"step": len(r["metrics"][key]) - 1}


@server.tool("A run with the latest value of each metric", READS, run_id={"type": "string", "minLength": 1})
def get_run(run_id: str) -> Json:
    r = need("runs", run_id)
    return r | {"metrics": {k: v[-1] for k, v in r["metrics"].items()}}


@server.tool("", READS, run_id={"type": "string", "minLength": 1}, key={"type": "string", "minLength": 1})
def metric_history(run_id: str, key: str) -> Json:
    return {"values": need("runs", run_id)["metrics"].get(key, [])}


@server.tool(
    "Set the final status",
    IDEMPOTENT,
    run_id={"type": "string", "minLength": 1},
    status={"type": "string", "enum": ["FINISHED", "FAILED"], "default": "FINISHED"},
)
@transaction
def end_run(run_id: str, status: str) -> Json:
    need("runs", run_id)["status"] = status
    return get_run(run_id)


@server.tool(
    "With order_by, only runs having that metric, highest first",
    READS,
    status={"type": "string", "enum": ["RUNNING", "FINISHED", "FAILED"]},
    order_by={"type": "string", "minLength": 1},
    max_results={"type": "integer", "minimum": 1, "default": 10},
)
def search_runs(max_results: int, status: str | None = None, order_by: str | None = None) -> Json:
    found = [get_run(r["id"]) for r in rows("runs", status=status)]
    if order_by:
        found = sorted((r for r in found if order_by in r["metrics"]), key=lambda r: -r["metrics"][order_by])
    return {"runs": found[:max_results]}


server.serve()
