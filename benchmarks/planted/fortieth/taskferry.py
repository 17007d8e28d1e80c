"""Tasks with dependencies: one JSON file, camelCase, numeric ids and structured replies."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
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

FAULTS = {
    "id_from_count": (["createTask", "deleteTask"], "After a delete, a new task can take a live task's id and place."),
    "unflag_ignored": (["updateTask"], "Setting flagged to false leaves the task flagged."),
    "priority_alphabetical": (["listTasks"], "Sorting by priority gives high, low, medium."),
    "total_unfiltered": (["listTasks"], "totalCount counts every task, whatever the filters."),
    "batch_half_applied": (["setTaskStatus"], "A call that fails on an unknown id still changes the tasks before it."),
    "long_cycle_allowed": (["addDependency"], "Only cycles of one or two tasks are refused."),
    "dangling_dependency": (["deleteTask", "getTask", "getReadyTasks"], "A deleted task goes on blocking others."),
}
server = Server("taskferry", FAULTS, "Plan work as tasks that wait on each other. Saved in ~/.taskferry.", True)
FILE = Path.home() / ".taskferry" / "tasks.json"
PRIORITIES = ["high", "medium", "low"]
ID = integer("The task's id", minimum=1)
BLOCKER = integer("The id of the task that must be done first", minimum=1)
TITLE = string("What needs doing", minLength=1, maxLength=200)
DETAILS = string("Longer notes")
PRIORITY = string("How much it matters", enum=PRIORITIES)
STATUS = string("Where the task stands", enum=["todo", "inProgress", "done"])
FLAGGED = boolean("Whether the task is marked for attention")
ESTIMATE = integer("Expected minutes of work", minimum=0, maximum=100000)
stored = read_json(FILE, {"lastId": 0, "tasks": []})
tasks: dict[int, Json] = {task["id"]: task for task in stored["tasks"]}


def save() -> None:
    write_json(FILE, stored | {"tasks": list(tasks.values())})


def find(task_id: int) -> Json:
    if task_id not in tasks:
        raise Refusal(f"Task {task_id} not found")
    return tasks[task_id]


def upstream(task_id: int) -> set[int]:
    """Every task that this one waits on, directly or not."""
    seen, waiting = set(), [task_id]
    while waiting:
        fresh = set(tasks.get(waiting.pop(), {}).get("dependsOn", [])) - seen
        seen |= fresh
        waiting += fresh
    return seen


@server.tool(
    "Create a task, with the status todo.",
    ADDS,
    title=TITLE,
    details=DETAILS | {"default": ""},
    priority=PRIORITY | {"default": "medium"},
    flagged=FLAGGED | {"default": False},
    estimateMinutes=ESTIMATE,
)
def createTask(title: str, **fields: Any) -> Json:
    stored["lastId"] = task_id = (len(tasks) if server.fault("id_from_count") else stored["lastId"]) + 1
    task = {"id": task_id, "title": title, "estimateMinutes": None} | fields
    tasks[task_id] = task | {"status": "todo", "dependsOn": [], "createdAt": now()}
    save()
    return {"task": tasks[task_id]}


@server.tool("Get one task.", READS, taskId=ID)
def getTask(taskId: int) -> Json:
    return {"task": find(taskId)}


@server.tool(
    "Change the fields given, and no others.",
    IDEMPOTENT,
    taskId=ID,
    title=TITLE,
    details=DETAILS,
    priority=PRIORITY,
    flagged=FLAGGED,
    estimateMinutes=ESTIMATE,
)
def updateTask(taskId: int, **changes: Any) -> Json:
    task = find(taskId)
    if server.fault("unflag_ignored"):
        changes["flagged"] = changes.get("flagged") or task["flagged"]
    task.update(changes)
    save()
    return {"task": task}


@server.tool(
    "List the tasks that match all the filters. totalCount is the number of matches on all pages.",
    READS,
    status=STATUS,
    priority=PRIORITY,
    flagged=FLAGGED,
    sortBy=string("id is ascending; priority goes from high to low", enum=["id", "priority"], default="id"),
    page=integer("Page number, from 1", minimum=1, default=1),
    pageSize=integer("Tasks on a page", minimum=1, maximum=100, default=25),
)
def listTasks(sortBy: str, page: int, pageSize: int, **filters: Any) -> Json:
    found = [task for _, task in sorted(tasks.items()) if all(task[key] == value for key, value in filters.items())]
    if sortBy == "priority":
        rank = str if server.fault("priority_alphabetical") else PRIORITIES.index
        found.sort(key=lambda task: rank(task["priority"]))
    total = len(tasks if server.fault("total_unfiltered") else found)
    return {"tasks": found[(page - 1) * pageSize : page * pageSize], "page": page, "totalCount": total}


@server.tool(
    "Set the status of one or more tasks. If any id is unknown, none is changed.",
    IDEMPOTENT,
    taskIds=array("The tasks to change", items=ID, minItems=1),
    status=STATUS,
)
def setTaskStatus(taskIds: list[int], status: str) -> Json:
    chosen = map(find, taskIds)
    for task in chosen if server.fault("batch_half_applied") else list(chosen):
        task["status"] = status
    save()
    return {"updatedIds": sorted(set(taskIds)), "status": status}


@server.tool(
    "Make a task wait on another. Fails if that would form a cycle of any length.",
    ADDS | {"idempotentHint": True},
    taskId=ID,
    dependsOnId=BLOCKER,
)
def addDependency(taskId: int, dependsOnId: int) -> Json:
    task, blocker = find(taskId), find(dependsOnId)
    earlier = blocker["dependsOn"] if server.fault("long_cycle_allowed") else upstream(dependsOnId)
    if taskId == dependsOnId or taskId in earlier:
        raise Refusal("That dependency would form a cycle")
    if dependsOnId not in task["dependsOn"]:
        task["dependsOn"].append(dependsOnId)
        save()
    return {"task": task}


@server.tool("Stop a task from waiting on another.", IDEMPOTENT, taskId=ID, dependsOnId=BLOCKER)
def removeDependency(taskId: int, dependsOnId: int) -> Json:
    task = find(taskId)
    if dependsOnId not in task["dependsOn"]:
        raise Refusal(f"Task {taskId} does not depend on task {dependsOnId}")
    task["dependsOn"].remove(dependsOnId)
    save()
    return {"task": task}


@server.tool("List the todo tasks whose direct dependencies are all done, by id.", READS)
def getReadyTasks() -> Json:
    done = {task["id"] for task in tasks.values() if task["status"] == "done"}
    todo = [task for _, task in sorted(tasks.items()) if task["status"] == "todo"]
    return {"tasks": [task for task in todo if done.issuperset(task["dependsOn"])]}


@server.tool("Delete a task. Tasks that waited on it no longer do.", IDEMPOTENT, taskId=ID)
def deleteTask(taskId: int) -> Json:
    del tasks[find(taskId)["id"]]
    if not server.fault("dangling_dependency"):
        for task in tasks.values():
            task["dependsOn"] = [other for other in task["dependsOn"] if other != taskId]
    save()
    return {"deletedId": taskId}


server.serve()
