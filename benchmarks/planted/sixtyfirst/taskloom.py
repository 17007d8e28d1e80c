"""A backlog with dependencies for coding agents, kept in one JSON file."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "edit_resets_priority": (["edit_task"], "An edit that leaves out the priority sets it back to medium."),
    "id_from_length": (["add_task"], "The id is the number of tasks plus one, so after a removal a task is replaced."),
    "total_before_filter": (["list_tasks"], "The total counts all tasks, whatever the filters."),
    "cycle_saved": (["add_dependency"], "A dependency that is refused as circular is saved all the same."),
    "dangling_dependency": (["remove_task"], "A removed task stays in the dependencies of other tasks."),
    "dry_run_clears": (["clear_done"], "A dry run removes the finished tasks."),
    "priority_alphabetical": (["list_tasks"], "The sort by priority is alphabetical, so low comes before medium."),
}
server = Server("taskloom", FAULTS, "Break work into tasks, then call next_task. The backlog is kept between sessions.")
FILE = Path.home() / ".taskloom" / "tasks.json"
PRIORITIES = ["high", "medium", "low"]
STATUSES = ["pending", "in_progress", "done"]
ID = integer("Task id", minimum=1)
FIELDS = {
    "title": string("Short title", minLength=1, maxLength=200),
    "details": string("Implementation notes"),
    "priority": string("Priority", enum=PRIORITIES),
    "estimate": integer("Estimate in story points", minimum=0, maximum=100),
    "labels": strings("Labels"),
}


def load() -> Json:
    return read_json(FILE, {"last_id": 0, "tasks": {}})


def find(store: Json, id: int) -> Json:
    if str(id) not in store["tasks"]:
        raise Refusal(f"Task {id} not found.")
    return store["tasks"][str(id)]


def ok(**data: Any) -> Json:
    return {"success": True, "data": data}


def reaches(store: Json, start: int, goal: int) -> bool:
    seen, waiting = set(), [start]
    while waiting:
        id = waiting.pop()
        if id not in seen:
            seen.add(id)
            waiting += store["tasks"].get(str(id), {}).get("depends_on", [])
    return goal in seen


def unlink(store: Json, ids: list[int]) -> None:
    for task in store["tasks"].values():
        task["depends_on"] = [id for id in task["depends_on"] if id not in ids]


@server.tool("Add a task to the backlog. It starts as pending.", ADDS, **FIELDS)
def add_task(title: str, **given: Any) -> Json:
    store = load()
    id = len(store["tasks"]) + 1 if server.fault("id_from_length") else store["last_id"] + 1
    task = {"id": id, "title": title, "details": "", "priority": "medium", "estimate": None, "labels": []} | given
    task |= {"status": "pending", "depends_on": [], "created_at": now()}
    store["tasks"][str(id)], store["last_id"] = task, id
    write_json(FILE, store)
    return ok(task=task)


@server.tool("Show one task in full.", READS, id=ID)
def show_task(id: int) -> Json:
    return ok(task=find(load(), id))


@server.tool(
    "List tasks, with the total number that match.",
    READS,
    status=string("Only tasks with this status", enum=STATUSES),
    label=string("Only tasks with this label", minLength=1),
    sort=string("By id, or by priority with the most urgent first", enum=["id", "priority"], default="id"),
    limit=integer("Most tasks to return", minimum=1, maximum=200, default=50),
    offset=integer("Tasks to skip", minimum=0, default=0),
)
def list_tasks(sort: str, limit: int, offset: int, status: str | None = None, label: str | None = None) -> Json:
    everything = sorted(load()["tasks"].values(), key=lambda task: task["id"])
    tasks = [task for task in everything if status in (None, task["status"]) and label in (None, *task["labels"])]
    if sort == "priority":
        rank = str if server.fault("priority_alphabetical") else PRIORITIES.index
        tasks.sort(key=lambda task: rank(task["priority"]))
    total = len(everything if server.fault("total_before_filter") else tasks)
    return ok(tasks=tasks[offset : offset + limit], total=total)


@server.tool("Change the given fields of a task. Labels replace the old ones.", IDEMPOTENT, id=ID, **FIELDS)
def edit_task(id: int, **changes: Any) -> Json:
    store = load()
    task = find(store, id)
    if server.fault("edit_resets_priority"):
        changes.setdefault("priority", "medium")
    task.update(changes)
    write_json(FILE, store)
    return ok(task=task)


@server.tool("Set the status of a task.", IDEMPOTENT, id=ID, status=string("New status", enum=STATUSES))
def set_task_status(id: int, status: str) -> Json:
    store = load()
    find(store, id)["status"] = status
    write_json(FILE, store)
    return ok(id=id, status=status)


@server.tool(
    "Make a task wait for another. Circular dependencies are refused.",
    ADDS,
    id=ID,
    depends_on=integer("Id of the task that must be done first", minimum=1),
)
def add_dependency(id: int, depends_on: int) -> Json:
    store = load()
    task = find(store, id)
    find(store, depends_on)
    if depends_on not in task["depends_on"]:
        task["depends_on"].append(depends_on)
    if server.fault("cycle_saved"):
        write_json(FILE, store)
    if reaches(store, depends_on, id):
        raise Refusal(f"Task {id} cannot depend on task {depends_on}: that would be circular.")
    write_json(FILE, store)
    return ok(task=task)


@server.tool("The most urgent pending task whose dependencies are all done, or null.", READS)
def next_task() -> Json:
    tasks = load()["tasks"].values()
    done = {task["id"] for task in tasks if task["status"] == "done"}
    ready = [task for task in tasks if task["status"] == "pending" and done >= set(task["depends_on"])]
    return ok(task=min(ready, key=lambda task: (PRIORITIES.index(task["priority"]), task["id"]), default=None))


@server.tool("Remove a task for good. Other tasks no longer depend on it.", CHANGES, id=ID)
def remove_task(id: int) -> Json:
    store = load()
    find(store, id)
    del store["tasks"][str(id)]
    if not server.fault("dangling_dependency"):
        unlink(store, [id])
    write_json(FILE, store)
    return ok(removed=id)


@server.tool(
    "Remove all tasks that are done, and the dependencies on them.",
    CHANGES,
    dry_run=boolean("Only report what would be removed", default=False),
)
def clear_done(dry_run: bool) -> Json:
    store = load()
    ids = [task["id"] for task in store["tasks"].values() if task["status"] == "done"]
    store["tasks"] = {key: task for key, task in store["tasks"].items() if task["id"] not in ids}
    unlink(store, ids)
    if not dry_run or server.fault("dry_run_clears"):
        write_json(FILE, store)
    return ok(dry_run=dry_run, task_ids=ids)


server.serve()
