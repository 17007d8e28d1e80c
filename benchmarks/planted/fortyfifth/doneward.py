"""A task list with subtasks and comments in one JSON file, which answers calls in parallel."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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
    write_json,
)

FAULTS = {
    "writes_race": (
        ["addTask", "editTask", "finishTask", "commentOnTask"],
        "Overlapping calls undo each other's writes.",
    ),
    "finish_toggles": (["finishTask"], "Finishing a task that is already done makes it open again."),
    "unknown_id_drops_last": (["dropTask"], "Dropping an id that does not exist removes the newest task."),
    "limit_before_filter": (["findTasks"], "The limit is applied before the filters, so matching tasks are missed."),
    "priority_by_alphabet": (["findTasks"], "Sorting by priority gives high, low, medium."),
    "recent_skips_newest": (["getComments"], "recent returns the comments before the newest one."),
    "subtasks_orphaned": (["dropTask"], "The subtasks of a dropped task stay, with a parent that does not exist."),
}
server = Server("doneward", FAULTS, "Track tasks and subtasks. Every change is saved to a file at once.")
FILE = Path.home() / ".doneward" / "tasks.json"
LOCK = threading.Lock()
RANKS = ["high", "medium", "low"]
TASK = string("A task id, such as T1", pattern="^T[0-9]{1,9}$")
TITLE = string("What has to be done", minLength=1, maxLength=300)
PRIORITY = string("How urgent it is", enum=RANKS)
FIELDS = {"priority": PRIORITY, "details": string("A longer description"), "dueOn": string("Due date", format="date")}


def load() -> Json:
    return read_json(FILE, {"lastNumber": 0, "tasks": []})


@contextmanager
def editing() -> Iterator[Json]:
    with nullcontext() if server.fault("writes_race") else LOCK:
        data = load()
        yield data
        write_json(FILE, data)


def find(data: Json, task_id: str) -> Json:
    for task in data["tasks"]:
        if task["id"] == task_id:
            return task
    raise Refusal(f"Task {task_id} was not found.")


def brief(task: Json) -> Json:
    return {field: value for field, value in task.items() if field != "comments"}


@server.tool(
    "Add a task, of medium priority unless one is given.",
    ADDS,
    title=TITLE,
    parentId=TASK | {"description": "Make it a subtask of this task"},
    **FIELDS,
)
def addTask(title: str, **fields: Any) -> Json:
    with editing() as data:
        if "parentId" in fields:
            find(data, fields["parentId"])
        data["lastNumber"] += 1
        task = {"id": f"T{data['lastNumber']}", "title": title, "details": "", "priority": "medium", "dueOn": None}
        task |= {"parentId": None, "done": False, "comments": []} | fields
        data["tasks"].append(task)
    return brief(task)


@server.tool("Get a task, without its comments.", READS, taskId=TASK)
def getTask(taskId: str) -> Json:
    return brief(find(load(), taskId))


@server.tool("Change the given fields of a task.", IDEMPOTENT, taskId=TASK, title=TITLE, **FIELDS)
def editTask(taskId: str, **changes: Any) -> Json:
    with editing() as data:
        task = find(data, taskId)
        task.update(changes)
    return brief(task)


@server.tool("Mark a task as done. Its subtasks are not changed.", IDEMPOTENT, taskId=TASK)
def finishTask(taskId: str) -> Json:
    with editing() as data:
        task = find(data, taskId)
        task["done"] = not task["done"] if server.fault("finish_toggles") else True
    return brief(task)


@server.tool("Mark a task as not done.", IDEMPOTENT, taskId=TASK)
def reopenTask(taskId: str) -> Json:
    return editTask(taskId, done=False)


@server.tool("Delete a task and all the subtasks beneath it.", CHANGES, taskId=TASK)
def dropTask(taskId: str) -> Json:
    with editing() as data:
        ids = [task["id"] for task in data["tasks"]]
        if server.fault("unknown_id_drops_last") and ids and taskId not in ids:
            data["tasks"].pop()
            return {"dropped": [taskId]}
        dropped = [find(data, taskId)["id"]]
        for task in data["tasks"]:  # a parent always comes before its subtasks
            if task["parentId"] in dropped and not server.fault("subtasks_orphaned"):
                dropped.append(task["id"])
        data["tasks"] = [task for task in data["tasks"] if task["id"] not in dropped]
    return {"dropped": dropped}


@server.tool(
    "List the tasks and subtasks that match all the filters given.",
    READS,
    done=boolean("Only tasks that are done, or only those that are not"),
    priority=PRIORITY,
    parentId=TASK | {"description": "Only the direct subtasks of this task"},
    sortBy=string("Oldest first, or most urgent first", enum=["created", "priority"], default="created"),
    limit=integer("The most tasks to return", minimum=1, default=100),
)
def findTasks(sortBy: str, limit: int, **filters: Any) -> Json:
    tasks = load()["tasks"]
    if sortBy == "priority":
        rank = sorted(RANKS) if server.fault("priority_by_alphabet") else RANKS
        tasks.sort(key=lambda task: rank.index(task["priority"]))
    if server.fault("limit_before_filter"):
        tasks = tasks[:limit]
    found = [brief(task) for task in tasks if all(task[field] == value for field, value in filters.items())]
    return {"tasks": found[:limit], "hasMore": len(found) > limit}


@server.tool("Add a comment to a task.", ADDS, taskId=TASK, text=string("The comment", minLength=1))
def commentOnTask(taskId: str, text: str) -> Json:
    with editing() as data:
        comment = {"text": text, "postedAt": now()}
        find(data, taskId)["comments"].append(comment)
    return comment


@server.tool(
    "Read a task's comments, oldest first.",
    READS,
    taskId=TASK,
    recent=integer("Only this many of the newest comments", minimum=1),
)
def getComments(taskId: str, recent: int = 0) -> Json:
    comments = find(load(), taskId)["comments"]
    if recent:
        comments = comments[-recent - 1 : -1] if server.fault("recent_skips_newest") else comments[-recent:]
    return {"comments": comments}


server.serve(parallel=True)
