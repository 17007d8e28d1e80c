"""Tasks with subtasks and dependencies in SQLite, with camelCase tool names and a nested updates object."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, mapping, string

FAULTS = {
    "update_by_title": (["updateTask"], "An update also changes every other task with the same title."),
    "estimate_dropped": (["createTask"], "The estimate given at creation is never stored."),
    "page_skips_first": (["listTasks"], "The offset is page times size, so page 1 skips the first tasks."),
    "subtasks_survive": (["deleteTask"], "Subtasks stay when their parent is deleted, against the description."),
    "dependency_replaces": (["addDependency"], "Adding a dependency removes the task's earlier ones."),
}
server = Server("sprintly", FAULTS)
db = sqlite3.connect(Path.home() / ".sprintly.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, title, details, status DEFAULT 'todo',
        estimate, parent REFERENCES tasks ON DELETE CASCADE);
    CREATE TABLE IF NOT EXISTS needs (task REFERENCES tasks ON DELETE CASCADE,
        needed REFERENCES tasks ON DELETE CASCADE, UNIQUE (task, needed));
""")
ID = integer("Task ID")
FIELDS = {
    "title": string("Title", minLength=1),
    "details": string("Details"),
    "status": string("Status", enum=["todo", "doing", "done"]),
    "estimate": integer("Story points", minimum=0),
}


def find(id: int) -> Json:
    row = db.execute("SELECT * FROM tasks WHERE id = ?", [id]).fetchone()
    if row is None:
        raise Refusal(f"Task {id} not found")
    return dict(row) | {"dependsOn": [r[0] for r in db.execute("SELECT needed FROM needs WHERE task = ?", [id])]}


def create_task(title: str, **more: Any) -> Json:
    if "parent" in more:
        find(more["parent"])
    if server.fault("estimate_dropped"):
        more.pop("estimate", None)
    values = [title, more.get("details"), more.get("status", "todo"), more.get("estimate"), more.get("parent")]
    return {"task": find(db.execute("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid or 0)}


def update_task(id: int, updates: Json) -> Json:
    task = find(id)
    key = "title" if server.fault("update_by_title") else "id"
    if updates:
        columns = ", ".join(f"{column} = ?" for column in updates)
        db.execute(f"UPDATE tasks SET {columns} WHERE {key} = ?", [*updates.values(), task[key]])
    return {"task": find(id)}


def delete_task(id: int) -> Json:
    find(id)
    if server.fault("subtasks_survive"):
        db.execute("UPDATE tasks SET parent = NULL WHERE parent = ?", [id])
    db.execute("DELETE FROM tasks WHERE id = ?", [id])
    return {"deleted": id}


def add_dependency(id: int, prerequisite: int) -> Json:
    find(id)
    waiting = [prerequisite]
    while waiting:
        if id in waiting:
            raise Refusal("That would make a cycle")
        waiting = list({needed for other in waiting for needed in find(other)["dependsOn"]})
    if server.fault("dependency_replaces"):
        db.execute("DELETE FROM needs WHERE task = ?", [id])
    db.execute("INSERT OR IGNORE INTO needs VALUES (?, ?)", [id, prerequisite])
    return {"task": find(id)}


def list_tasks(page: int, size: int, status: str | None = None) -> Json:
    ids = [row[0] for row in db.execute("SELECT id FROM tasks WHERE status = coalesce(?, status)", [status])]
    start = (page if server.fault("page_skips_first") else page - 1) * size
    return {"tasks": [find(id) for id in ids[start : start + size]], "pagination": {"page": page, "total": len(ids)}}


def offer(name: str, function: Any, description: str, **fields: Json) -> None:
    function.__name__ = name
    server.tool(description, **fields)(function)


offer("createTask", create_task, "Create a task or subtask", parent=integer("ID of the parent task"), **FIELDS)
offer("getTask", lambda id: {"task": find(id)}, "Get a task", id=ID)
offer("updateTask", update_task, "Update a task", id=ID, updates=mapping("Fields to change", properties=FIELDS))
offer("deleteTask", delete_task, "Delete a task and its subtasks. Dependencies on them are removed.", id=ID)
offer("addDependency", add_dependency, "Add a dependency to a task", id=ID, prerequisite=integer("ID of task needed"))
offer(
    "listTasks",
    list_tasks,
    "List tasks",
    page=integer("Page number, from 1", minimum=1, default=1),
    size=integer("Tasks per page", minimum=1, maximum=100, default=25),
    status=FIELDS["status"],
)
server.serve()
