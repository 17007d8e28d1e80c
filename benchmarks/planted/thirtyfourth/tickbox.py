"""A to-do list behind one tool with an action argument: numeric ids, JSON replies and a single JSON file."""

import inspect
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, array, integer, is_date, read_json, string, strings, write_json

FAULTS = {
    "edit_resets_priority": (["todo"], "An edit that leaves out priority puts it back to medium."),
    "total_is_page_size": (["todo"], "A list's total counts only the tasks on the page."),
    "complete_stops_halfway": (["todo"], "A refused complete has still finished the tasks before the bad id."),
    "id_from_count": (["todo"], "After a removal, a new task takes the id of an existing one and replaces it."),
    "priority_sorted_as_text": (["todo"], "Sorting by priority gives high, low, medium."),
    "repeat_from_today": (["todo"], "A repeating task's next due date is counted from today, not from its due date."),
}
server = Server("tickbox", FAULTS, "A personal to-do list, saved in ~/.tickbox.json.")
FILE = Path.home() / ".tickbox.json"
PRIORITIES = ["high", "medium", "low"]
BLANK = {"notes": "", "priority": "medium", "due": "", "labels": [], "repeat_days": 0}
DESCRIPTION = """Manage to-do tasks. Choose an action; a call that fails changes nothing.
- add: needs title; takes notes, priority (medium if omitted), due, labels, repeat_days.
- get: needs id.
- edit: needs id; changes only the fields given, which are those of add.
- complete: needs ids, all of open tasks. A task with repeat_days and a due date gets a new open copy, due that many
  days after its own due date.
- reopen: needs the id of a done task. A copy that was made of it stays.
- remove: needs id.
- list: takes status, label, sort, limit (20 if omitted) and offset. total counts every match, on all pages."""


def find(store: Json, id: int) -> Json:
    if str(id) not in store["tasks"]:
        raise Refusal(f"Task {id} does not exist.")
    return store["tasks"][str(id)]


def insert(store: Json, fields: Json) -> Json:
    store["last_id"] += 1
    id = len(store["tasks"]) + 1 if server.fault("id_from_count") else store["last_id"]
    store["tasks"][str(id)] = fields | {"id": id, "status": "open"}
    return store["tasks"][str(id)]


def only_task_fields(fields: Json) -> Json:
    if extra := [key for key in fields if key != "title" and key not in BLANK]:
        raise Refusal(f"This action does not take {', '.join(extra)}.")
    if fields.get("due") and not is_date(fields["due"]):
        raise Refusal("due must be a real date as YYYY-MM-DD, or empty.")
    return fields


def add(store: Json, title: str, **fields: Any) -> Json:
    return {"task": insert(store, {"title": title} | BLANK | only_task_fields(fields))}


def get(store: Json, id: int) -> Json:
    return {"task": find(store, id)}


def edit(store: Json, id: int, **fields: Any) -> Json:
    if server.fault("edit_resets_priority"):
        fields.setdefault("priority", "medium")
    find(store, id).update(only_task_fields(fields))
    return {"task": find(store, id)}


def next_due(task: Json) -> str:
    base = date.today() if server.fault("repeat_from_today") else date.fromisoformat(task["due"])
    if (date.max - base).days < task["repeat_days"]:
        raise Refusal(f"Task {task['id']} would repeat after the year 9999.")
    return (base + timedelta(days=task["repeat_days"])).isoformat()


def complete(store: Json, ids: list[int]) -> Json:
    finished = []
    for id in dict.fromkeys(ids):
        task = find(store, id)
        if task["status"] == "done":
            raise Refusal(f"Task {id} is already done.")
        task["status"] = "done"
        finished.append(task)
        if server.fault("complete_stops_halfway"):
            write_json(FILE, store)
    repeating = [task for task in finished if task["repeat_days"] and task["due"]]
    return {"completed": finished, "repeats": [insert(store, task | {"due": next_due(task)}) for task in repeating]}


def reopen(store: Json, id: int) -> Json:
    task = find(store, id)
    if task["status"] != "done":
        raise Refusal(f"Task {id} is already open.")
    task["status"] = "open"
    return {"task": task}


def remove(store: Json, id: int) -> Json:
    find(store, id)
    return {"removed": store["tasks"].pop(str(id))}


def listing(
    store: Json, status: str = "all", label: str = "", sort: str = "id", limit: int = 20, offset: int = 0
) -> Json:
    rank = str if server.fault("priority_sorted_as_text") else PRIORITIES.index
    orders: dict[str, Callable[[Json], Any]] = {
        "id": lambda task: task["id"],
        "due": lambda task: (not task["due"], task["due"], task["id"]),
        "priority": lambda task: (rank(task["priority"]), task["id"]),
    }
    found = [task for task in store["tasks"].values() if status in ("all", task["status"])]
    found = sorted((task for task in found if not label or label in task["labels"]), key=orders[sort])
    page = found[offset : offset + limit]
    return {"tasks": page, "total": len(page if server.fault("total_is_page_size") else found), "offset": offset}


ACTIONS: dict[str, Callable[..., Json]] = {
    "add": add,
    "get": get,
    "edit": edit,
    "complete": complete,
    "reopen": reopen,
    "remove": remove,
    "list": listing,
}


@server.tool(
    DESCRIPTION,
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    id=integer("A task's id", minimum=1),
    ids=array("The tasks to complete", items=integer("A task's id", minimum=1), minItems=1),
    title=string("What needs doing", minLength=1, maxLength=300),
    notes=string("Details; empty for none"),
    priority=string("How much it matters", enum=PRIORITIES),
    due=string("Due date as YYYY-MM-DD; empty for none", pattern="^([0-9]{4}-[0-9]{2}-[0-9]{2})?$"),
    labels=strings("The task's whole list of labels"),
    repeat_days=integer("Days between repeats; 0 for none", minimum=0, maximum=366),
    status=string("List only these tasks; all if omitted", enum=["open", "done", "all"]),
    label=string("List only tasks with this label", minLength=1),
    sort=string("By id (the default), soonest due date or highest priority", enum=["id", "due", "priority"]),
    limit=integer("Tasks on a page", minimum=1, maximum=200),
    offset=integer("Tasks to skip", minimum=0),
)
def todo(action: str, **arguments: Any) -> Json:
    store = read_json(FILE, {"last_id": 0, "tasks": {}})
    try:
        inspect.signature(ACTIONS[action]).bind(store, **arguments)
    except TypeError as error:
        raise Refusal(f"Invalid arguments for {action}: {error}.") from None
    reply = ACTIONS[action](store, **arguments)
    if action not in ("get", "list"):
        write_json(FILE, store)
    return {"ok": True} | reply


server.serve()
