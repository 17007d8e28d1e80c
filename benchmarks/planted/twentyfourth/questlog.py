"""An agent's tree of tasks behind one tool with an action: ids such as Q3, Markdown, a JSON file."""

import inspect
from pathlib import Path

from stdio import Json, Refusal, Server, read_json, string, write_json

FAULTS = {
    "id_from_count": (["quest"], "A new id comes from the task count, so after a removal an add replaces a task."),
    "note_replaces": (["quest"], "A new note replaces the task's earlier notes."),
    "refused_edit_sticks": (["quest"], "An edit refused for its parent still changes the other fields."),
    "priority_alphabetical": (["quest"], "The list sorts priorities as words, so low comes before medium."),
    "finish_ignores_children": (["quest"], "A task can be finished while it has open subtasks."),
    "remove_one_level": (["quest"], "Removing a task leaves the subtasks of its subtasks behind."),
}
server = Server("questlog", FAULTS, "Break work into tasks and subtasks. The log is saved between sessions.")
FILE = Path.home() / ".questlog.json"
PRIORITIES = ["high", "medium", "low"]
state: Json = read_json(FILE, {"last": 0, "tasks": {}})
tasks: dict[str, Json] = state["tasks"]


def find(id: str) -> Json:
    if id not in tasks:
        raise Refusal(f"There is no task {id}.")
    return tasks[id]


def children(id: str) -> list[str]:
    return [key for key, task in tasks.items() if task["parent"] == id]


def descendants(id: str) -> list[str]:
    found = [id]
    for key in found:
        found.extend(child for child in children(key) if child not in found)
    return found[1:]


def line(task: Json) -> str:
    under = f", under {task['parent']}" if task["parent"] else ""
    return (
        f"- [{'x' if task['status'] == 'done' else ' '}] **{task['id']}** {task['title']} ({task['priority']}{under})"
    )


def check_parent(parent: str, status: str) -> None:
    if parent and find(parent)["status"] == "done" and status == "open":
        raise Refusal(f"{parent} is done and cannot hold an open task. Reopen it first.")


def add(title: str, details: str = "", priority: str = "medium", parent: str = "") -> str:
    check_parent(parent, "open")
    state["last"] += 1
    id = f"Q{len(tasks) + 1 if server.fault('id_from_count') else state['last']}"
    fields = {"title": title, "details": details, "priority": priority, "parent": parent}
    tasks[id] = {"id": id, **fields, "status": "open", "notes": []}
    return f"Added {id}: {title}"


def listing(status: str | None = None) -> str:
    rank = str if server.fault("priority_alphabetical") else PRIORITIES.index
    found = sorted((t for t in tasks.values() if status in (None, t["status"])), key=lambda t: rank(t["priority"]))
    return "\n".join([f"## Tasks ({len(found)})", *map(line, found)])


def show(id: str) -> str:
    task = find(id)
    facts = [f"**{key.title()}:** {task[key] or '(none)'}" for key in ("status", "priority", "parent", "details")]
    notes = [f"{place}. {text}" for place, text in enumerate(task["notes"], 1)]
    subtasks = [line(tasks[key]) for key in children(id)]
    return "\n".join([f"# {id}: {task['title']}", *facts, "## Notes", *notes, "## Subtasks", *subtasks])


def edit(
    id: str,
    title: str | None = None,
    details: str | None = None,
    priority: str | None = None,
    parent: str | None = None,
) -> str:
    task = find(id)
    given = {"title": title, "details": details, "priority": priority}
    changes = {key: value for key, value in given.items() if value is not None}
    if server.fault("refused_edit_sticks"):
        task.update(changes)
    if parent is not None:
        if parent in (id, *descendants(id)):
            raise Refusal("A task cannot go under itself or one of its subtasks.")
        check_parent(parent, task["status"])
        changes["parent"] = parent
    task.update(changes)
    return f"Updated {id}.\n{line(task)}"


def note(id: str, text: str) -> str:
    task = find(id)
    task["notes"] = [text] if server.fault("note_replaces") else [*task["notes"], text]
    return f"Note added to {id}."


def finish(id: str) -> str:
    task = find(id)
    waiting = [key for key in children(id) if tasks[key]["status"] == "open"]
    if waiting and not server.fault("finish_ignores_children"):
        raise Refusal(f"{id} still has open subtasks: {', '.join(waiting)}.")
    task["status"] = "done"
    return f"{id} is done."


def reopen(id: str) -> str:
    check_parent(find(id)["parent"], "open")
    tasks[id]["status"] = "open"
    return f"{id} is open."


def remove(id: str) -> str:
    doomed = [find(id)["id"], *(children(id) if server.fault("remove_one_level") else descendants(id))]
    for key in doomed:
        del tasks[key]
    return f"Removed {', '.join(doomed)}."


ACTIONS = {"list": listing} | {run.__name__: run for run in (add, show, edit, note, finish, reopen, remove)}


@server.tool(
    "Manage the task log. Actions:\n"
    "- add (title; optional details, priority, parent): create a task\n"
    "- list (optional status): all tasks, from high priority to low\n"
    "- show (id): one task with its notes and subtasks\n"
    "- edit (id; optional title, details, priority, parent): change only the fields given\n"
    "- note (id, text): append a progress note\n"
    "- finish (id): mark done; fails while a subtask is open\n"
    "- reopen (id): mark open again; fails while its parent is done\n"
    "- remove (id): delete a task and everything under it, at any depth\n"
    "Fields that an action does not take are ignored.",
    action=string("What to do.", enum=list(ACTIONS)),
    id=string("A task id, such as Q1."),
    title=string("A short title.", minLength=1),
    details=string("A longer description."),
    priority=string("A new task is medium unless told.", enum=PRIORITIES),
    parent=string("The id of the parent task, or an empty string for the top level."),
    status=string("For list: only tasks in this state.", enum=["open", "done"]),
    text=string("For note: the note.", minLength=1),
)
def quest(action: str, **given: str) -> str:
    wanted = inspect.signature(ACTIONS[action]).parameters
    if missing := [key for key, field in wanted.items() if field.default is field.empty and key not in given]:
        raise Refusal(f"{action} needs {' and '.join(missing)}.")
    reply = ACTIONS[action](**{key: value for key, value in given.items() if key in wanted})
    if action not in ("list", "show"):
        write_json(FILE, state)
    return reply


server.serve()
