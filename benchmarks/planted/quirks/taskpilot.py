"""Tasks with dependencies."""

import copy
import functools
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("taskpilot", FAULTS)
MISSING = "Task {key} does not exist"
FILE = Path.home() / ".taskpilot" / "state.json"
db = read_json(FILE, {"tasks": {}})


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


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data, **meta}


@server.tool(
    "Add a task",
    title={"type": "string", "minLength": 1},
    priority={"type": "string", "enum": ["high", "medium", "low"], "default": "medium"},
    dependencies={
        "type": "array",
        "items": {"type": "string", "minLength": 1},
        "description": "IDs of tasks to finish first",
        "default": [],
    },
)
@transaction
def add_task(title: str, priority: str, dependencies: list[str]) -> Json:
    for d in dependencies:
        need("tasks", d)
    return ok(put("tasks", nid(), title=title, priority=priority, dependencies=dependencies, status="pending"))


@server.tool(
    "List tasks. Stats always cover the whole project, whatever the filter.",
    {"readOnlyHint": True},
    status={"type": "string", "enum": ["pending", "in-progress", "done"]},
)
def get_tasks(status: str | None = None) -> Json:
    return ok(rows("tasks", status=status), stats=Counter(t["status"] for t in rows("tasks")))


@server.tool("Get one task", {"readOnlyHint": True}, id={"type": "string", "minLength": 1})
def get_task(id: str) -> Json:
    return ok(need("tasks", id))


@server.tool(
    "Set the status of one or several tasks",
    id={"type": "string", "minLength": 1, "description": "Comma-separated IDs"},
    status={"type": "string", "enum": ["pending", "in-progress", "done"]},
)
@transaction
def set_task_status(id: str, status: str) -> Json:
    for key in id.split(","):
        need("tasks", key.strip())["status"] = status
    return ok({"id": id, "status": status})


@server.tool("The most urgent pending task whose dependencies are done", {"readOnlyHint": True})
def next_task() -> Json:
    ready = [
        t
        for t in rows("tasks", status="pending")
        if all(need("tasks", d)["status"] == "done" for d in t["dependencies"])
    ]
    return ok(min(ready, key=lambda t: ["high", "medium", "low"].index(t["priority"]), default=None))


@server.tool("Remove a task and references to it", id={"type": "string", "minLength": 1})
@transaction
def remove_task(id: str) -> Json:
    drop("tasks", [need("tasks", id)])
    for t in rows("tasks"):
        t["dependencies"] = [d for d in t["dependencies"] if d != id]
    return ok({"removed": id})


server.serve()
