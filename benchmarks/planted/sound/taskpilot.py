"""A task list with subtasks and dependencies for coding agents, kept in a JSON file."""

from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    now,
    read_json,
    string,
    write_json,
)

FAULTS = {}
server = Server("taskpilot", FAULTS, "Break the work into tasks, then call next_task to see what to do.")
FILE = Path.home() / ".taskpilot" / "tasks.json"
PRIORITIES = ["high", "medium", "low"]
STATUSES = ["pending", "in-progress", "review", "done", "deferred", "cancelled"]
FINISHED = ("done", "cancelled")
ID = integer("Task ID", minimum=1)


def load() -> Json:
    return read_json(FILE, {"lastId": 0, "tasks": []})


def find(data: Json, id: int) -> Json:
    for task in data["tasks"]:
        if task["id"] == id:
            return task
    raise Refusal(f"Task {id} not found")


def save(data: Json, task: Json) -> Json:
    task["updatedAt"] = now()
    write_json(FILE, data)
    return task


def blockers(data: Json, task: Json) -> list[int]:
    return [id for id in task["dependencies"] if find(data, id)["status"] not in FINISHED]


@server.tool(
    "Add a pending task.",
    ADDS,
    title=string("Short title", minLength=1, maxLength=200),
    details=string("Implementation notes", default=""),
    priority=string("Priority", enum=PRIORITIES, default="medium"),
    dependencies=array("IDs of tasks that must finish first", items={"type": "integer"}, default=[]),
)
def add_task(title: str, details: str, priority: str, dependencies: list[int]) -> Json:
    data = load()
    needs = sorted({find(data, id)["id"] for id in dependencies})
    data["lastId"] += 1
    task = {
        "id": data["lastId"],
        "title": title,
        "details": details,
        "priority": priority,
        "status": "pending",
        "dependencies": needs,
        "subtasks": [],
        "createdAt": now(),
    }
    data["tasks"].append(task)
    return save(data, task)


@server.tool(
    "List tasks in ID order, with completion figures for the whole project.",
    READS,
    status=string("Only this status", enum=STATUSES),
    withSubtasks=boolean("Include subtasks", default=False),
)
def get_tasks(withSubtasks: bool, status: str | None = None) -> Json:
    tasks = load()["tasks"]
    keys = ["id", "title", "status", "priority", "dependencies", *(["subtasks"] if withSubtasks else [])]
    done = sum(task["status"] == "done" for task in tasks)
    return {
        "tasks": [{key: task[key] for key in keys} for task in tasks if status in (None, task["status"])],
        "stats": {"total": len(tasks), "done": done, "percentDone": round(100 * done / max(len(tasks), 1))},
    }


@server.tool("Show a task in full.", READS, id=ID)
def get_task(id: int) -> Json:
    data = load()
    task = find(data, id)
    return task | {"blockedBy": blockers(data, task)}


@server.tool("Recommend an unblocked task: work in progress first, then pending tasks by priority.", READS)
def next_task() -> Json:
    data = load()
    ready = [t for t in data["tasks"] if t["status"] in ("pending", "in-progress") and not blockers(data, t)]
    ready.sort(key=lambda task: (task["status"] == "pending", PRIORITIES.index(task["priority"])))
    return {"nextTask": ready[0]} if ready else {"nextTask": None, "message": "No eligible task."}


@server.tool(
    "Change a task's title, details or priority. Done tasks are locked.",
    CHANGES,
    id=ID,
    title=string("New title", minLength=1, maxLength=200),
    details=string("New details"),
    priority=string("New priority", enum=PRIORITIES),
)
def update_task(id: int, **changes: str) -> Json:
    data = load()
    task = find(data, id)
    if task["status"] == "done":
        raise Refusal(f"Task {id} is done. Set it back to pending to edit it.")
    task.update(changes)
    return save(data, task)


@server.tool(
    "Set a task's status. A blocked task cannot be started or finished. Done also ticks its subtasks.",
    IDEMPOTENT,
    id=ID,
    status=string("New status", enum=STATUSES),
)
def set_task_status(id: int, status: str) -> Json:
    data = load()
    task = find(data, id)
    if task["status"] == status:
        return task
    if status in ("in-progress", "review", "done") and (waiting := blockers(data, task)):
        raise Refusal(f"Task {id} is blocked by {waiting}")
    task["status"] = status
    if status == "done":
        for subtask in task["subtasks"]:
            subtask["done"] = True
    return save(data, task)


@server.tool("Append a subtask to an unfinished task.", ADDS, id=ID, title=string("Subtask title", minLength=1))
def add_subtask(id: int, title: str) -> Json:
    data = load()
    task = find(data, id)
    if task["status"] in FINISHED:
        raise Refusal(f"Task {id} is {task['status']}")
    task["subtasks"].append({"id": f"{id}.{len(task['subtasks']) + 1}", "title": title, "done": False})
    return save(data, task)["subtasks"][-1]


@server.tool("Mark a subtask as done.", IDEMPOTENT, subtaskId=string("Subtask ID, such as 3.1"))
def tick_subtask(subtaskId: str) -> Json:
    data = load()
    for task in data["tasks"]:
        for subtask in task["subtasks"]:
            if subtask["id"] == subtaskId:
                if not subtask["done"]:
                    subtask["done"] = True
                    save(data, task)
                return subtask
    raise Refusal(f"Subtask {subtaskId} not found")


@server.tool("Make one task depend on another.", ADDS, id=ID, dependsOn=integer("The prerequisite's ID", minimum=1))
def add_dependency(id: int, dependsOn: int) -> Json:
    data = load()
    task, reached = find(data, id), [dependsOn]
    for other in reached:
        reached.extend(set(find(data, other)["dependencies"]) - set(reached))
    if id in reached:
        raise Refusal("That would create a circular dependency")
    if dependsOn in task["dependencies"]:
        raise Refusal(f"Task {id} already depends on task {dependsOn}")
    task["dependencies"] = sorted([*task["dependencies"], dependsOn])
    return save(data, task)


@server.tool("Remove a task with its subtasks, and drop it from other tasks' dependencies.", CHANGES, id=ID)
def remove_task(id: int) -> Json:
    data = load()
    data["tasks"].remove(find(data, id))
    freed = [task for task in data["tasks"] if id in task["dependencies"]]
    for task in freed:
        task["dependencies"].remove(id)
    write_json(FILE, data)
    return {"removed": id, "updatedTasks": [task["id"] for task in freed]}


server.serve()
