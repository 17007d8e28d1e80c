"""A getting-things-done task list: one JSON file, numbered tasks, Markdown replies and no annotations."""

import math
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "id_from_count": (["capture_task", "drop_task"], "After a drop, a new task can take a live id and replace it."),
    "unflag_ignored": (["edit_task"], "Setting flagged to false is ignored."),
    "due_by_exclusive": (["list_tasks"], "due_by leaves out the tasks that are due on that very day."),
    "last_page_lost": (["list_tasks"], "The page count is rounded down, so a last, partial page cannot be read."),
    "blocker_unchecked": (["finish_task"], "A task can be finished while the task that it waits for is open."),
    "failed_edit_applies": (["edit_task"], "An edit that is refused for its waits_for still changes the other fields."),
    "postpone_from_today": (["postpone_task"], "The days are added to today instead of to the due date."),
}
server = Server("nextaction", FAULTS, "Capture tasks and work through them. The list is saved on disk.")
FILE = Path.home() / ".nextaction" / "tasks.json"
state: Json = read_json(FILE, {"last": 0, "tasks": {}})
tasks: dict[str, Json] = state["tasks"]
ID = integer("Task number", minimum=1)
FIELDS = {
    "title": string("What has to be done", minLength=1, maxLength=200, pattern=r"^[^\r\n]+$"),
    "details": string("Longer notes"),
    "context": string("Where it can be done", enum=["anywhere", "home", "office", "errands", "phone"]),
    "due": string("Due date, YYYY-MM-DD", format="date"),
    "flagged": boolean("Whether it needs attention first"),
    "waits_for": integer("Number of a task that must be finished first, or 0 for none", minimum=0),
}
BLANK = {"details": "", "context": "anywhere", "due": None, "flagged": False, "waits_for": 0, "done": False}


def find(task_id: int) -> Json:
    if str(task_id) not in tasks:
        raise Refusal(f"There is no task #{task_id}.")
    return tasks[str(task_id)]


def check_wait(task_id: int, other: int) -> None:
    seen = {task_id}
    while other:
        if other in seen:
            raise Refusal("A task cannot wait for itself, even through other tasks.")
        seen.add(other)
        other = find(other)["waits_for"]


def line(task: Json) -> str:
    marks = [f"@{task['context']}", task["due"] and f"due {task['due']}", task["flagged"] and "flagged"]
    return f"- [{'x' if task['done'] else ' '}] #{task['id']} {task['title']} ({', '.join(filter(None, marks))})"


def saved(verb: str, task: Json) -> str:
    write_json(FILE, state)
    return f"{verb} task #{task['id']}.\n\n{line(task)}"


@server.tool("Add a new task to the list.", **FIELDS)
def capture_task(title: str, **fields: Any) -> str:
    check_wait(0, fields.get("waits_for", 0))
    state["last"] = len(tasks) + 1 if server.fault("id_from_count") else state["last"] + 1
    task = tasks[str(state["last"])] = {"id": state["last"], "title": title} | BLANK | fields
    return saved("Captured", task)


@server.tool("Show everything about one task.", task_id=ID)
def show_task(task_id: int) -> str:
    task = find(task_id)
    return (
        f"## #{task_id} {task['title']}\n\n**Status:** {'done' if task['done'] else 'open'}\n"
        f"**Context:** {task['context']}\n**Due:** {task['due'] or 'none'}\n"
        f"**Flagged:** {'yes' if task['flagged'] else 'no'}\n**Waits for:** {task['waits_for'] or 'nothing'}\n"
        f"**Details:** {task['details']}"
    )


@server.tool(
    "List tasks in order of number, a page at a time.",
    status=string("Which tasks", enum=["all", "open", "done"], default="all"),
    context=FIELDS["context"] | {"description": "Only tasks with exactly this context"},
    due_by=string("Only tasks due on or before this date", format="date"),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Tasks on a page", minimum=1, maximum=50, default=10),
)
def list_tasks(status: str, page: int, per_page: int, context: str = "", due_by: str = "") -> str:
    found = [task for task in tasks.values() if status == "all" or task["done"] == (status == "done")]
    found = sorted((task for task in found if context in ("", task["context"])), key=lambda task: task["id"])
    if due_by:
        strict = server.fault("due_by_exclusive")
        found = [task for task in found if task["due"] and (task["due"] < due_by if strict else task["due"] <= due_by)]
    pages = max(1, len(found) // per_page if server.fault("last_page_lost") else math.ceil(len(found) / per_page))
    shown = found[(page - 1) * per_page : page * per_page] if page <= pages else []
    return f"# Tasks: {len(found)} (page {page} of {pages})\n\n" + ("\n".join(map(line, shown)) or "Nothing here.")


@server.tool("Change the given fields of a task. The others stay as they are.", task_id=ID, **FIELDS)
def edit_task(task_id: int, **changes: Any) -> str:
    task = find(task_id)
    if server.fault("unflag_ignored") and not changes.get("flagged"):
        changes.pop("flagged", None)
    if server.fault("failed_edit_applies"):
        task.update({key: value for key, value in changes.items() if key != "waits_for"})
    check_wait(task_id, changes.get("waits_for", 0))
    task.update(changes)
    return saved("Updated", task)


@server.tool("Mark a task as done. Fails while the task that it waits for is still open.", task_id=ID)
def finish_task(task_id: int) -> str:
    task = find(task_id)
    if task["waits_for"] and not server.fault("blocker_unchecked") and not find(task["waits_for"])["done"]:
        raise Refusal(f"Task #{task_id} waits for #{task['waits_for']}, which is still open.")
    task["done"] = True
    return saved("Finished", task)


@server.tool(
    "Move a task's due date later by some days. Fails if it has no due date.",
    task_id=ID,
    days=integer("Days to add to the due date", minimum=1, maximum=365),
)
def postpone_task(task_id: int, days: int) -> str:
    task = find(task_id)
    if not task["due"]:
        raise Refusal(f"Task #{task_id} has no due date.")
    start = date.today() if server.fault("postpone_from_today") else date.fromisoformat(task["due"])
    if (date.max - start).days < days:
        raise Refusal("That would be past the year 9999.")
    task["due"] = (start + timedelta(days)).isoformat()
    return saved("Postponed", task)


@server.tool("Delete a task. Tasks that waited for it no longer wait.", task_id=ID)
def drop_task(task_id: int) -> str:
    find(task_id)
    del tasks[str(task_id)]
    for task in tasks.values():
        if task["waits_for"] == task_id:
            task["waits_for"] = 0
    write_json(FILE, state)
    return f"Dropped task #{task_id}."


server.serve()
