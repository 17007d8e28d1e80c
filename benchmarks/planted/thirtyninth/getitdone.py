"""A personal to-do list behind one tool with an action argument: numbered tasks in one JSON file."""

import inspect
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "id_from_count": (["todo"], "After a removal, add can reuse the id of a task that exists, and replaces it."),
    "unstar_ignored": (["todo"], "update ignores starred: false."),
    "priority_alphabetical": (["todo"], "list sorted by priority gives high, low, medium."),
    "complete_toggles": (["todo"], "complete on a task that is done makes it open again."),
    "move_not_saved": (["todo"], "A move that no other write follows is lost on restart."),
    "purge_all_projects": (["todo"], "purge with a project removes the done tasks of every project."),
}
server = Server("getitdone", FAULTS, "One tool manages the whole to-do list, which is saved between sessions.")
FILE = Path.home() / ".config" / "getitdone" / "tasks.json"
PRIORITIES = ["high", "medium", "low"]
store = read_json(FILE, {"last_id": 0, "tasks": {}})
tasks: dict[str, Json] = store["tasks"]


def find(id: int) -> Json:
    if str(id) not in tasks:
        raise Refusal(f"No task with id {id}")
    return tasks[str(id)]


def saved(reply: Json) -> Json:
    write_json(FILE, store)
    return reply


def add(title: str, notes: str = "", project: str = "inbox", priority: str = "medium", starred: bool = False) -> Json:
    id = store["last_id"] = (len(tasks) if server.fault("id_from_count") else store["last_id"]) + 1
    task = {"id": id, "title": title, "notes": notes, "project": project, "priority": priority, "starred": starred}
    tasks[str(id)] = task | {"status": "open"}
    return saved({"task": find(id)})


def get(id: int) -> Json:
    return {"task": find(id)}


def listing(sort: str = "id", **filters: Any) -> Json:
    found = [task for task in tasks.values() if all(task[field] == value for field, value in filters.items())]
    found.sort(key=lambda task: task["id"])
    if sort == "priority":
        rank = str if server.fault("priority_alphabetical") else PRIORITIES.index
        found.sort(key=lambda task: rank(task["priority"]))
    elif sort == "title":
        found.sort(key=lambda task: task["title"].casefold())
    return {"tasks": found, "count": len(found)}


def update(id: int, **changes: Any) -> Json:
    if server.fault("unstar_ignored") and not changes.get("starred"):
        changes.pop("starred", None)
    find(id).update(changes)
    return saved({"task": find(id)})


def complete(id: int) -> Json:
    task = find(id)
    task["status"] = "open" if task["status"] == "done" and server.fault("complete_toggles") else "done"
    return saved({"task": task})


def reopen(id: int) -> Json:
    find(id)["status"] = "open"
    return saved({"task": find(id)})


def move(id: int, project: str) -> Json:
    find(id)["project"] = project
    reply = {"task": find(id)}
    return reply if server.fault("move_not_saved") else saved(reply)


def remove(id: int) -> Json:
    del tasks[str(find(id)["id"])]
    return saved({"removed": [id]})


def purge(project: str = "", dry_run: bool = False) -> Json:
    done = [task for task in tasks.values() if task["status"] == "done"]
    if project and not server.fault("purge_all_projects"):
        done = [task for task in done if task["project"] == project]
    ids = [task["id"] for task in done]
    if dry_run:
        return {"would_remove": ids}
    for id in ids:
        del tasks[str(id)]
    return saved({"removed": ids})


ACTIONS = {
    "add": (add, "title notes project priority starred"),
    "get": (get, "id"),
    "list": (listing, "project priority starred status sort"),
    "update": (update, "id title notes priority starred"),
    "complete": (complete, "id"),
    "reopen": (reopen, "id"),
    "move": (move, "id project"),
    "remove": (remove, "id"),
    "purge": (purge, "project dry_run"),
}


@server.tool(
    "Manage the to-do list. Actions:\n"
    "- add (title; optional notes, project, priority, starred): create a task with a new id\n"
    "- get (id): show a task\n"
    "- list (optional project, priority, starred, status, sort): the tasks that match all the filters\n"
    "- update (id; optional title, notes, priority, starred): change only the fields given\n"
    "- complete (id): mark a task done; a task that is done stays done\n"
    "- reopen (id): mark a task open\n"
    "- move (id, project): put a task in another project\n"
    "- remove (id): delete a task\n"
    "- purge (optional project, dry_run): delete the done tasks, of one project if it is given",
    action=string("What to do", enum=list(ACTIONS)),
    id=integer("The task's id", minimum=1),
    title=string("What needs doing", minLength=1, maxLength=300),
    notes=string("Details; empty for none"),
    project=string("A project's name. New tasks go to inbox unless it is given", minLength=1, maxLength=100),
    priority=string("New tasks are medium unless it is given", enum=PRIORITIES),
    starred=boolean("Whether the task has a star"),
    status=string("For list: only tasks with this status", enum=["open", "done"]),
    sort=string("For list: by id, by priority from high to low, or by title", enum=["id", "priority", "title"]),
    dry_run=boolean("For purge: report the ids and delete nothing"),
)
def todo(action: str, **given: Any) -> Json:
    function, fields = ACTIONS[action]
    if extra := [field for field in given if field not in fields.split()]:
        raise Refusal(f"{action} does not take {', '.join(extra)}")
    try:
        inspect.signature(function).bind(**given)
    except TypeError as error:
        raise Refusal(f"{action}: {error}") from None
    return {"ok": True} | function(**given)


server.serve()
