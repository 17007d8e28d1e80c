"""A local issue tracker on SQLite that answers in Markdown."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, now, string

FAULTS = {
    "edit_resets_priority": (["edit_issue"], "An edit that leaves out the priority sets it back to medium."),
    "zero_estimate_ignored": (["edit_issue"], "An estimate of 0 is taken as not given, and the old one stays."),
    "page_overlap": (["list_issues"], "Each later page starts with the last issue of the page before."),
    "total_unfiltered": (["list_issues"], "The total counts all issues, whatever the filters."),
    "search_quote": (["search_issues"], "A query with an apostrophe ends in an SQL error."),
    "comment_uncommitted": (["comment_on_issue"], "A comment is not committed, so a restart right after loses it."),
    "delete_wrong_comments": (["delete_comment"], "Deleting a comment deletes all the comments of that issue."),
}
server = Server("tracker", FAULTS, "Issues have keys such as ENG-12, and are stored in ~/.tracker/issues.db.")
FOLDER = Path.home() / ".tracker"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "issues.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS issues (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, description TEXT,
        status TEXT, priority TEXT, assignee TEXT, estimate INTEGER, created TEXT);
    CREATE TABLE IF NOT EXISTS comments (id INTEGER PRIMARY KEY AUTOINCREMENT, issue INTEGER, body TEXT);
""")
KEY = string("Issue key, e.g. ENG-12")
STATUS = string("Workflow status", enum=["backlog", "in_progress", "in_review", "done"])
FIELDS = {
    "title": string("One-line summary", minLength=1, maxLength=200),
    "description": string("Details, in Markdown"),
    "priority": string("Priority", enum=["low", "medium", "high", "urgent"]),
    "assignee": string("Login of the assignee; empty for nobody"),
    "estimate": integer("Story points", minimum=0, maximum=100),
}


def find(key: str) -> sqlite3.Row:
    row = db.execute("SELECT * FROM issues WHERE 'ENG-' || id = ?", [key]).fetchone()
    if row is None:
        raise Refusal(f"Issue {key} does not exist.")
    return row


def bullet(row: sqlite3.Row) -> str:
    return f"- **ENG-{row['id']}** {row['title']} ({row['status']}, {row['priority']})"


def card(key: str) -> str:
    row = find(key)
    lines = [f"# {key}: {row['title']}", ""]
    for field in ("status", "priority", "assignee", "estimate", "created"):
        lines.append(f"- **{field.title()}:** {'_none_' if row[field] in (None, '') else row[field]}")
    if row["description"]:
        lines += ["", "## Description", row["description"]]
    if comments := db.execute("SELECT * FROM comments WHERE issue = ? ORDER BY id", [row["id"]]).fetchall():
        lines += ["", "## Comments", *(f"- Comment {item['id']}: {item['body']}" for item in comments)]
    return "\n".join(lines)


@server.tool("File a new issue in the backlog.", ADDS, **FIELDS)
def file_issue(
    title: str, description: str = "", priority: str = "medium", assignee: str = "", estimate: int | None = None
) -> str:
    values = [title, description, priority, assignee, estimate, now()]
    with db:
        number = db.execute("INSERT INTO issues VALUES (NULL, ?, ?, 'backlog', ?, ?, ?, ?)", values).lastrowid
    return card(f"ENG-{number}")


@server.tool("Show an issue with its comments.", READS, key=KEY)
def view_issue(key: str) -> str:
    return card(key)


@server.tool("Edit an issue. Only the fields you pass are changed.", IDEMPOTENT, key=KEY, **FIELDS)
def edit_issue(key: str, **changes: Any) -> str:
    row = find(key)
    if server.fault("edit_resets_priority"):
        changes.setdefault("priority", "medium")
    if server.fault("zero_estimate_ignored") and not changes.get("estimate"):
        changes.pop("estimate", None)
    with db:
        for field, value in changes.items():
            db.execute(f"UPDATE issues SET {field} = ? WHERE id = ?", [value, row["id"]])
    return card(key)


@server.tool("Move an issue to another status.", IDEMPOTENT, key=KEY, status=STATUS)
def transition_issue(key: str, status: str) -> str:
    with db:
        db.execute("UPDATE issues SET status = ? WHERE id = ?", [status, find(key)["id"]])
    return f"**{key}** is now {status}."


@server.tool(
    "List issues, oldest first, optionally filtered.",
    READS,
    status=STATUS,
    priority=FIELDS["priority"],
    assignee=FIELDS["assignee"],
    page=integer("Page number, from 1", minimum=1, maximum=100000, default=1),
    per_page=integer("Issues per page", minimum=1, maximum=100, default=20),
)
def list_issues(page: int, per_page: int, **filters: str) -> str:
    where, values = " AND ".join(f"{field} = ?" for field in filters) or "1", list(filters.values())
    offset = (page - 1) * per_page
    if server.fault("page_overlap"):
        offset = (page - 1) * (per_page - 1)
    rows = db.execute(f"SELECT * FROM issues WHERE {where} ORDER BY id LIMIT ? OFFSET ?", [*values, per_page, offset])
    lines = [bullet(row) for row in rows]
    if server.fault("total_unfiltered"):
        where, values = "1", []
    total = db.execute(f"SELECT COUNT(*) FROM issues WHERE {where}", values).fetchone()[0]
    return "\n".join([f"## Issues (page {page}, {total} total)", *(lines or ["_No issues._"])])


@server.tool("Search the titles and descriptions of issues.", READS, query=string("Text to find", minLength=1))
def search_issues(query: str) -> str:
    needle = "'" + query.casefold() + "'" if server.fault("search_quote") else ":text"
    sql = f"SELECT * FROM issues WHERE instr(fold(title), {needle}) OR instr(fold(description), {needle}) ORDER BY id"
    rows = db.execute(sql, {"text": query.casefold()}).fetchall()
    return "\n".join([f"## Matches ({len(rows)})", *map(bullet, rows)])


@server.tool("Add a comment to an issue.", ADDS, key=KEY, body=string("Comment text", minLength=1))
def comment_on_issue(key: str, body: str) -> str:
    number = db.execute("INSERT INTO comments VALUES (NULL, ?, ?)", [find(key)["id"], body]).lastrowid
    if not server.fault("comment_uncommitted"):
        db.commit()
    return f"Added comment {number} to **{key}**."


@server.tool("Delete one comment of an issue.", CHANGES, key=KEY, comment_id=integer("Comment number", minimum=1))
def delete_comment(key: str, comment_id: int) -> str:
    issue = find(key)["id"]
    if not db.execute("SELECT 1 FROM comments WHERE id = ? AND issue = ?", [comment_id, issue]).fetchone():
        raise Refusal(f"{key} has no comment {comment_id}.")
    with db:
        if server.fault("delete_wrong_comments"):
            db.execute("DELETE FROM comments WHERE issue = ?", [issue])
        else:
            db.execute("DELETE FROM comments WHERE id = ?", [comment_id])
    return f"Deleted comment {comment_id} from **{key}**."


@server.tool("Permanently delete an issue and its comments.", CHANGES, key=KEY)
def delete_issue(key: str) -> str:
    issue = find(key)["id"]
    with db:
        db.execute("DELETE FROM comments WHERE issue = ?", [issue])
        db.execute("DELETE FROM issues WHERE id = ?", [issue])
    return f"Deleted **{key}**."


server.serve()
