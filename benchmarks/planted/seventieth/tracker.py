"""A local issue tracker for coding agents, with dependencies and a ready queue, kept in SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, string

FAULTS = {
    "priority_zero_ignored": (["edit_issue"], "Setting the priority to 0 is accepted, but the old priority stays."),
    "edit_unassigns": (["edit_issue"], "An edit that leaves out the assignee clears it."),
    "total_ignores_filters": (["query_issues"], "The total counts every issue, whatever the filters."),
    "text_not_escaped": (["query_issues"], "% and _ in the search text act as wildcards."),
    "comment_not_committed": (["comment"], "Comments made after the last other write are lost at a restart."),
    "refused_close_sticks": (["close_issue"], "Closing a blocked issue is refused, yet the issue is closed."),
    "unblock_drops_all": (["unblock"], "Removing one blocker removes all the blockers of the issue."),
}
server = Server("agent-tracker", FAULTS, "Issues persist between sessions. Call ready_work to pick the next task.")

folder = Path.home() / ".agent-tracker"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "issues.db")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, body TEXT, kind TEXT, priority INTEGER, assignee TEXT,
    status TEXT DEFAULT 'open', resolution TEXT, created_at TEXT);
CREATE TABLE IF NOT EXISTS comments (id INTEGER PRIMARY KEY AUTOINCREMENT, issue_id INTEGER, text TEXT, at TEXT);
CREATE TABLE IF NOT EXISTS blocks (issue_id INTEGER, blocker_id INTEGER, PRIMARY KEY (issue_id, blocker_id));
""")

ISSUE = integer("Issue number", minimum=1)
BLOCKER = integer("Number of the issue that must be finished first", minimum=1)
TITLE = string("One-line summary", minLength=1)
KINDS = ["bug", "feature", "task", "chore"]
PRIORITY = integer("0 (critical) to 4 (backlog)", minimum=0, maximum=4)


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def find(issue_id: int) -> Json:
    for issue in rows("SELECT * FROM issues WHERE id = ?", issue_id):
        return issue
    raise Refusal(f"Issue #{issue_id} not found")


def blockers(issue_id: int) -> list[int]:
    return [row["blocker_id"] for row in rows("SELECT blocker_id FROM blocks WHERE issue_id = ?", issue_id)]


def open_blockers(issue_id: int) -> list[int]:
    return [other for other in blockers(issue_id) if find(other)["status"] != "closed"]


@server.tool(
    "File a new issue.",
    ADDS,
    title=TITLE,
    body=string("Details, in Markdown", default=""),
    kind=string("Issue type", enum=KINDS, default="task"),
    priority=PRIORITY | {"default": 2},
    assignee=string("Who works on it"),
)
def file_issue(title: str, body: str, kind: str, priority: int, assignee: str | None = None) -> Json:
    with db:
        cursor = db.execute(
            "INSERT INTO issues (title, body, kind, priority, assignee, created_at) VALUES (?, ?, ?, ?, ?, ?)",
            (title, body, kind, priority, assignee, now()),
        )
    return find(cursor.lastrowid)


@server.tool("Show an issue with its comments and blockers.", READS, issue_id=ISSUE)
def show_issue(issue_id: int) -> Json:
    comments = rows("SELECT id, text, at FROM comments WHERE issue_id = ? ORDER BY id", issue_id)
    return find(issue_id) | {"blocked_by": blockers(issue_id), "comments": comments}


@server.tool(
    "Edit an issue. Only the given fields change.",
    IDEMPOTENT,
    issue_id=ISSUE,
    title=TITLE,
    body=string("Details, in Markdown"),
    kind=string("Issue type", enum=KINDS),
    priority=PRIORITY,
    assignee=string("Who works on it"),
)
def edit_issue(issue_id: int, **changes: Any) -> Json:
    find(issue_id)
    if server.fault("priority_zero_ignored") and not changes.get("priority"):
        changes.pop("priority", None)
    if server.fault("edit_unassigns"):
        changes["assignee"] = changes.get("assignee")
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE issues SET {column} = ? WHERE id = ?", (value, issue_id))
    return find(issue_id)


@server.tool(
    "List issues, oldest first, with the total number that match.",
    READS,
    status=string("Only this status", enum=["open", "closed"]),
    kind=string("Only this type", enum=KINDS),
    assignee=string("Only this assignee"),
    text=string("Text contained in the title or body"),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Issues to skip", minimum=0, default=0),
)
def query_issues(limit: int, offset: int, text: str = "", **filters: str) -> Json:
    if not server.fault("text_not_escaped"):
        text = text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    escape = "" if server.fault("text_not_escaped") else " ESCAPE '!'"
    where = " AND ".join([f"(title LIKE ?{escape} OR body LIKE ?{escape})", *(f"{key} = ?" for key in filters)])
    found = rows(f"SELECT * FROM issues WHERE {where} ORDER BY id", f"%{text}%", f"%{text}%", *filters.values())
    total = len(rows("SELECT id FROM issues") if server.fault("total_ignores_filters") else found)
    return {"issues": found[offset : offset + limit], "total": total}


@server.tool("Add a comment to an issue.", ADDS, issue_id=ISSUE, text=string("The comment", minLength=1))
def comment(issue_id: int, text: str) -> Json:
    find(issue_id)
    cursor = db.execute("INSERT INTO comments (issue_id, text, at) VALUES (?, ?, ?)", (issue_id, text, now()))
    if not server.fault("comment_not_committed"):
        db.commit()
    return rows("SELECT * FROM comments WHERE id = ?", cursor.lastrowid)[0]


@server.tool(
    "Close an issue. Fails while any of its blockers is open.",
    CHANGES,
    issue_id=ISSUE,
    resolution=string("Why it is closed", default="done"),
)
def close_issue(issue_id: int, resolution: str) -> Json:
    find(issue_id)
    waiting = open_blockers(issue_id)
    if not waiting or server.fault("refused_close_sticks"):
        with db:
            db.execute("UPDATE issues SET status = 'closed', resolution = ? WHERE id = ?", (resolution, issue_id))
    if waiting:
        raise Refusal(f"Cannot close #{issue_id}: blocked by {', '.join(f'#{other}' for other in waiting)}")
    return find(issue_id)


@server.tool("Reopen an issue and clear its resolution.", IDEMPOTENT, issue_id=ISSUE)
def reopen_issue(issue_id: int) -> Json:
    with db:
        db.execute("UPDATE issues SET status = 'open', resolution = NULL WHERE id = ?", (issue_id,))
    return find(issue_id)


@server.tool("Mark an issue as blocked by another. Cycles are rejected.", ADDS, issue_id=ISSUE, blocker_id=BLOCKER)
def block(issue_id: int, blocker_id: int) -> Json:
    find(issue_id)
    find(blocker_id)
    reached: set[int] = set()
    frontier = {blocker_id}
    while frontier:
        reached |= frontier
        frontier = {other for each in frontier for other in blockers(each)} - reached
    if issue_id in reached:
        raise Refusal("That dependency would make a cycle")
    with db:
        db.execute("INSERT OR IGNORE INTO blocks VALUES (?, ?)", (issue_id, blocker_id))
    return {"issue_id": issue_id, "blocked_by": blockers(issue_id)}


@server.tool("Remove one blocker from an issue.", CHANGES, issue_id=ISSUE, blocker_id=BLOCKER)
def unblock(issue_id: int, blocker_id: int) -> Json:
    if blocker_id not in blockers(issue_id):
        raise Refusal(f"#{issue_id} is not blocked by #{blocker_id}")
    with db:
        if server.fault("unblock_drops_all"):
            db.execute("DELETE FROM blocks WHERE issue_id = ?", (issue_id,))
        else:
            db.execute("DELETE FROM blocks WHERE issue_id = ? AND blocker_id = ?", (issue_id, blocker_id))
    return {"issue_id": issue_id, "unblocked_from": blocker_id}


@server.tool("Open issues with no open blockers, most urgent first.", READS)
def ready_work() -> list[Json]:
    issues = rows("SELECT * FROM issues WHERE status = 'open' ORDER BY priority, id")
    return [issue for issue in issues if not open_blockers(issue["id"])]


server.serve()
