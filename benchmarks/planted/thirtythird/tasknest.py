"""A task tracker with comments and dependencies: SQLite, integer ids, numbered pages and structured JSON replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, now, string

FAULTS = {
    "like_wildcards": (["search_tasks"], "A % or _ in the query acts as a wildcard and finds unrelated tasks."),
    "priority_sorted_as_text": (["list_tasks"], "Sorting by priority is alphabetical, so low comes before medium."),
    "total_ignores_filters": (["list_tasks"], "total counts every task, whatever the filters."),
    "comment_not_committed": (["add_comment"], "Comments added since the last other write are gone after a restart."),
    "bulk_half_applied": (["set_status"], "A call refused for an unknown id still changes the tasks named before it."),
    "comment_delete_takes_all": (["delete_comment"], "Deleting one comment deletes all the comments on its task."),
    "done_still_blocks": (["ready_tasks"], "A task is never ready if it has a dependency, even one that is done."),
}
server = Server("tasknest", FAULTS, "Track tasks in a local SQLite database.", structured=True)
FILE = Path.home() / ".local" / "share" / "tasknest" / "tasks.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, details TEXT, project TEXT,
        priority TEXT, status TEXT, due TEXT, created_at TEXT);
    CREATE TABLE IF NOT EXISTS comments (id INTEGER PRIMARY KEY AUTOINCREMENT,
        task_id INTEGER REFERENCES tasks ON DELETE CASCADE, body TEXT, created_at TEXT);
    CREATE TABLE IF NOT EXISTS needs (task_id INTEGER REFERENCES tasks ON DELETE CASCADE,
        needed INTEGER REFERENCES tasks ON DELETE CASCADE, PRIMARY KEY (task_id, needed));
""")
TASK = integer("Task id", minimum=1)
STATUS = string("Task status", enum=["todo", "doing", "done"])
FIELDS = {
    "title": string("Short title", minLength=1, maxLength=200),
    "details": string("Longer description"),
    "project": string("Project name", minLength=1, maxLength=80),
    "priority": string("Priority", enum=["low", "medium", "high"]),
    "due": string("Due date, YYYY-MM-DD", format="date"),
}
RANK = "CASE priority WHEN 'high' THEN 0 WHEN 'medium' THEN 1 ELSE 2 END"


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def task(id: int) -> Json:
    if not (found := rows("SELECT * FROM tasks WHERE id = ?", id)):
        raise Refusal(f"Task {id} does not exist")
    return found[0]


def needs(id: int) -> list[int]:
    return [row["needed"] for row in rows("SELECT needed FROM needs WHERE task_id = ? ORDER BY needed", id)]


@server.tool("Create a todo task. Unless given, the project is inbox and the priority medium.", ADDS, **FIELDS)
def create_task(
    title: str, details: str = "", project: str = "inbox", priority: str = "medium", due: str | None = None
) -> Json:
    with db:
        values = (title, details, project, priority, due, now())
        id = db.execute("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, 'todo', ?, ?)", values).lastrowid
    return {"task": task(id or 0)}


@server.tool("Get a task with its comments and the ids of the tasks that it depends on.", READS, task_id=TASK)
def get_task(task_id: int) -> Json:
    comments = rows("SELECT * FROM comments WHERE task_id = ? ORDER BY id", task_id)
    return {"task": task(task_id) | {"depends_on": needs(task_id), "comments": comments}}


@server.tool("Change the given fields of a task, and no others.", IDEMPOTENT, task_id=TASK, **FIELDS)
def update_task(task_id: int, **changes: str) -> Json:
    task(task_id)
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE tasks SET {column} = ? WHERE id = ?", (value, task_id))
    return {"task": task(task_id)}


@server.tool(
    "Set the status of one or more tasks. If any id is unknown, nothing changes.",
    IDEMPOTENT,
    task_ids=array("Task ids", items=TASK, minItems=1),
    status=STATUS,
)
def set_status(task_ids: list[int], status: str) -> Json:
    with db:
        for id in task_ids:
            db.execute("UPDATE tasks SET status = ? WHERE id = ?", (status, task(id)["id"]))
            if server.fault("bulk_half_applied"):
                db.commit()
    return {"tasks": [task(id) for id in dict.fromkeys(task_ids)]}


@server.tool("Delete a task, along with its comments and the dependencies on or from it.", CHANGES, task_id=TASK)
def delete_task(task_id: int) -> Json:
    task(task_id)
    with db:
        db.execute("DELETE FROM tasks WHERE id = ?", (task_id,))
    return {"deleted": task_id}


@server.tool(
    "List the tasks that match all the filters given. total is the number of matches on all pages.",
    READS,
    status=STATUS,
    project=FIELDS["project"],
    sort=string("Oldest, top priority or soonest due first", enum=["created", "priority", "due"], default="created"),
    page=integer("Page number, from 1", minimum=1, maximum=1000000, default=1),
    per_page=integer("Tasks on a page", minimum=1, maximum=100, default=20),
)
def list_tasks(sort: str, page: int, per_page: int, **filters: str) -> Json:
    rank = "priority" if server.fault("priority_sorted_as_text") else RANK
    order = {"created": "id", "priority": rank, "due": "due IS NULL, due"}[sort]
    where = " AND ".join(f"{column} = ?" for column in filters) or "1"
    found = rows(f"SELECT * FROM tasks WHERE {where} ORDER BY {order}, id", *filters.values())
    total = len(rows("SELECT id FROM tasks") if server.fault("total_ignores_filters") else found)
    return {"tasks": found[(page - 1) * per_page : page * per_page], "page": page, "total": total}


@server.tool(
    "Find tasks whose title or details contain the query literally. The case of A to Z is ignored.",
    READS,
    query=string("Text to look for", minLength=1, maxLength=500),
)
def search_tasks(query: str) -> Json:
    if not server.fault("like_wildcards"):
        query = query.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    like = "LIKE ?" if server.fault("like_wildcards") else "LIKE ? ESCAPE '!'"
    return {"tasks": rows(f"SELECT * FROM tasks WHERE title {like} OR details {like} ORDER BY id", *[f"%{query}%"] * 2)}


@server.tool("Add a comment to a task.", ADDS, task_id=TASK, body=string("Comment text", minLength=1))
def add_comment(task_id: int, body: str) -> Json:
    id = db.execute("INSERT INTO comments VALUES (NULL, ?, ?, ?)", (task(task_id)["id"], body, now())).lastrowid
    if not server.fault("comment_not_committed"):
        db.commit()
    return {"comment": rows("SELECT * FROM comments WHERE id = ?", id)[0]}


@server.tool("Delete one comment.", CHANGES, comment_id=integer("Comment id", minimum=1))
def delete_comment(comment_id: int) -> Json:
    if not (found := rows("SELECT * FROM comments WHERE id = ?", comment_id)):
        raise Refusal(f"Comment {comment_id} does not exist")
    column = "task_id" if server.fault("comment_delete_takes_all") else "id"
    with db:
        db.execute(f"DELETE FROM comments WHERE {column} = ?", (found[0][column],))
    return {"deleted": comment_id}


@server.tool(
    "Record that a task depends on another. Cycles are refused.",
    ADDS | {"idempotentHint": True},
    task_id=TASK,
    depends_on=integer("Id of the task that has to be done first", minimum=1),
)
def add_dependency(task_id: int, depends_on: int) -> Json:
    task(task_id)
    reached, waiting = set(), {task(depends_on)["id"]}
    while waiting:
        reached |= waiting
        waiting = {needed for id in waiting for needed in needs(id)} - reached
    if task_id in reached:
        raise Refusal("That dependency would make a cycle")
    with db:
        db.execute("INSERT OR IGNORE INTO needs VALUES (?, ?)", (task_id, depends_on))
    return {"task_id": task_id, "depends_on": needs(task_id)}


@server.tool("List the todo tasks that have no unfinished dependency, highest priority first.", READS)
def ready_tasks() -> Json:
    unfinished = "" if server.fault("done_still_blocks") else "WHERE status != 'done'"
    blocked = f"SELECT task_id FROM needs JOIN tasks ON tasks.id = needed {unfinished}"
    return {"tasks": rows(f"SELECT * FROM tasks WHERE status = 'todo' AND id NOT IN ({blocked}) ORDER BY {RANK}, id")}


server.serve()
