"""A local issue tracker for coding agents, kept in SQLite."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, string, strings

FAULTS = {
    "edit_clears_labels": (["edit_issue"], "An edit that leaves out labels empties them."),
    "zero_points_ignored": (["edit_issue"], "An edit to 0 story points keeps the old estimate."),
    "total_ignores_filters": (["browse_issues"], "The total counts every issue, whatever the filters."),
    "search_breaks_on_quote": (["search_issues"], "A query with an apostrophe fails with an SQL error."),
    "bulk_is_partial": (["transition_issues"], "Issues before an unknown key are moved although the call fails."),
    "comment_uncommitted": (["comment_on_issue"], "A comment is lost at restart unless another write follows it."),
    "priority_alphabetical": (["browse_issues"], "The priority order is alphabetical, not by urgency."),
}
server = Server("sprintboard", FAULTS, "Issues have keys like SB-12 and are saved in ~/.sprintboard/board.db.")

STATES = ["backlog", "in_progress", "in_review", "done"]
PRIORITIES = ["urgent", "high", "medium", "low"]
KEY = string("Issue key, e.g. SB-12")

folder = Path.home() / ".sprintboard"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "board.db")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, body TEXT, state TEXT, priority TEXT,
    points INTEGER, assignee TEXT, labels TEXT, created_at TEXT);
CREATE TABLE IF NOT EXISTS comments (id INTEGER PRIMARY KEY AUTOINCREMENT, issue INTEGER, text TEXT, created_at TEXT);
""")


def find(key: str) -> sqlite3.Row:
    row = db.execute("SELECT * FROM issues WHERE 'SB-' || id = ?", (key,)).fetchone()
    if row is None:
        raise Refusal(f"Issue {key} does not exist.")
    return row


def shown(row: sqlite3.Row) -> Json:
    fields = dict(row)
    return {"key": f"SB-{fields.pop('id')}", **fields, "labels": json.loads(row["labels"])}


@server.tool(
    "File a new issue in the backlog.",
    ADDS,
    title=string("One-line summary", minLength=1),
    body=string("Details, in Markdown", default=""),
    priority=string("Priority", enum=PRIORITIES, default="medium"),
    points=integer("Story points", minimum=0, maximum=100),
    assignee=string("Username of the assignee", default=""),
    labels=strings("Labels", default=[]),
)
def file_issue(
    title: str, body: str, priority: str, assignee: str, labels: list[str], points: int | None = None
) -> Json:
    values = (title, body, priority, points, assignee, json.dumps(labels), now())
    with db:
        cursor = db.execute("INSERT INTO issues VALUES (NULL, ?, ?, 'backlog', ?, ?, ?, ?, ?)", values)
    return shown(find(f"SB-{cursor.lastrowid}"))


@server.tool("Show one issue with its comments.", READS, key=KEY)
def view_issue(key: str) -> Json:
    row = find(key)
    comments = db.execute("SELECT id, text, created_at FROM comments WHERE issue = ? ORDER BY id", (row["id"],))
    return shown(row) | {"comments": [dict(comment) for comment in comments]}


@server.tool(
    "Edit an issue. Only the fields you pass are changed.",
    IDEMPOTENT,
    key=KEY,
    title=string("New summary", minLength=1),
    body=string("New details"),
    priority=string("New priority", enum=PRIORITIES),
    points=integer("Story points", minimum=0, maximum=100),
    assignee=string("Username, or an empty string to unassign"),
    labels=strings("Replaces the current labels"),
)
def edit_issue(key: str, **changes: Any) -> Json:
    row = find(key)
    if "labels" in changes or server.fault("edit_clears_labels"):
        changes["labels"] = json.dumps(changes.get("labels", []))
    if server.fault("zero_points_ignored"):
        changes["points"] = changes.get("points") or row["points"]
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE issues SET {column} = ? WHERE id = ?", (value, row["id"]))
    return shown(find(key))


@server.tool(
    "Move issues to a workflow state. If any key is unknown, none is moved.",
    IDEMPOTENT,
    keys=strings("Issue keys", minItems=1),
    state=string("Target state", enum=STATES),
)
def transition_issues(keys: list[str], state: str) -> Json:
    with db:
        for key in keys:
            db.execute("UPDATE issues SET state = ? WHERE id = ?", (state, find(key)["id"]))
            if server.fault("bulk_is_partial"):
                db.commit()
    return {"moved": list(dict.fromkeys(keys)), "state": state}


@server.tool("Add a comment to an issue.", ADDS, key=KEY, text=string("Comment text", minLength=1))
def comment_on_issue(key: str, text: str) -> Json:
    cursor = db.execute("INSERT INTO comments VALUES (NULL, ?, ?, ?)", (find(key)["id"], text, now()))
    if not server.fault("comment_uncommitted"):
        db.commit()
    return {"key": key, "comment_id": cursor.lastrowid, "text": text}


@server.tool(
    "List issues a page at a time, with the total number that match.",
    READS,
    state=string("Only issues in this state", enum=STATES),
    assignee=string("Only issues assigned to this user"),
    order=string("Oldest first, or most urgent first", enum=["oldest", "priority"], default="oldest"),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Issues per page", minimum=1, maximum=100, default=20),
)
def browse_issues(order: str, page: int, per_page: int, **filters: str) -> Json:
    everything = [shown(row) for row in db.execute("SELECT * FROM issues ORDER BY id")]
    issues = [issue for issue in everything if all(issue[name] == value for name, value in filters.items())]
    if order == "priority":
        rank = str if server.fault("priority_alphabetical") else PRIORITIES.index
        issues.sort(key=lambda issue: rank(issue["priority"]))
    total = len(everything if server.fault("total_ignores_filters") else issues)
    return {"issues": issues[(page - 1) * per_page : page * per_page], "page": page, "total": total}


@server.tool("Find issues whose title or body contains the text.", READS, query=string("Text to find", minLength=1))
def search_issues(query: str) -> Json:
    sql = "SELECT * FROM issues WHERE instr(lower(title), lower(:q)) OR instr(lower(body), lower(:q)) ORDER BY id"
    if server.fault("search_breaks_on_quote"):
        sql = sql.replace(":q", f"'{query}'")
    return {"issues": [shown(row) for row in db.execute(sql, {"q": query})]}


@server.tool("Permanently delete an issue and its comments.", CHANGES, key=KEY)
def delete_issue(key: str) -> Json:
    row = find(key)
    with db:
        db.execute("DELETE FROM comments WHERE issue = ?", (row["id"],))
        db.execute("DELETE FROM issues WHERE id = ?", (row["id"],))
    return {"deleted": key}


server.serve()
