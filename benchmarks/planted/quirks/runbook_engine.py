"""Step-by-step workflows whose runs keep a copy of their definition."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server

FAULTS = {}
server = Server("runbook_engine", FAULTS, structured=True)
MISSING = "{key} not found in {table}"
db = {"flows": {}, "runs": {}}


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
    "Create a workflow or publish its next version. Existing runs keep their steps.",
    CHANGES,
    name={"type": "string", "minLength": 1},
    steps={"type": "array", "items": {"type": "string", "minLength": 1}},
)
@transaction
def define_workflow(name: str, steps: list[str]) -> Json:
    check(steps, "At least one step is needed")
    return put("flows", name, steps=steps, version=db["flows"].get(name, {}).get("version", 0) + 1)


@server.tool("Latest versions", READS)
def list_workflows() -> Json:
    return {"workflows": rows("flows")}


@server.tool("Start a run", ADDS, workflow={"type": "string", "minLength": 1})
@transaction
def start_run(workflow: str) -> Json:
    return put(
        "runs",
        nid("run_"),
        workflow=workflow,
        remaining=list(need("flows", workflow)["steps"]),
        outputs=[],
        state="running",
    )


@server.tool("Finish the current step", CHANGES, run_id={"type": "string", "minLength": 1}, output={"type": "string"})
@transaction
def complete_step(run_id: str, output: str | None = None) -> Json:
    r = need("runs", run_id)
    check(r["state"] == "running", "Run has ended")
    r["outputs"].append({"step": r["remaining"].pop(0), "output": output})
    if not r["remaining"]:
        r["state"] = "finished"
    return r


@server.tool(
    "Cancel a run. Ended runs are returned as they are.",
    IDEMPOTENT,
    run_id={"type": "string", "minLength": 1},
)
@transaction
def cancel_run(run_id: str) -> Json:
    r = need("runs", run_id)
    if r["state"] == "running":
        r["state"] = "cancelled"
    return r


@server.tool(
    "Recent runs",
    READS,
    workflow={"type": "string", "minLength": 1},
    state={"type": "string", "enum": ["running", "finished", "cancelled"]},
    limit={"type": "integer", "minimum": 1, "default": 20},
)
def list_runs(limit: int, workflow: str | None = None, state: str | None = None) -> Json:
    return {"runs": rows("runs", workflow=workflow, state=state)[::-1][:limit]}


server.serve()
