"""An issue tracker: snake_case tools, JSON replies, numbered pages, and SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "edit_unassigns": (["edit_issue"], "An edit that omits assignee clears the assignee."),
    "like_wildcards": (["search_issues"], "% and _ in the query act as wildcards."),
    "last_page_hidden": (["list_issues"], "total_pages rounds down, so a last page that isn't full goes uncounted."),
    "filters_joined_by_or": (["list_issues"], "With two filters, issues that match either one are listed."),
    "number_reused": (["open_issue", "delete_issue"], "After the newest issue is deleted, its number is given again."),
    "orphan_comment": (["add_comment"], "A comment on an issue that doesn't exist is accepted."),
    "reclose_comments": (["close_issue"], "Closing an issue that is already closed adds the comment again."),
}
server = Server("snagledger", FAULTS, "The issues of one project, with their comments.", True)
FOLDER = Path.home() / ".snagledger"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "issues.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS issues (
        number INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, body TEXT, assignee TEXT, priority TEXT, state TEXT);
    CREATE TABLE IF NOT EXISTS comments (id INTEGER PRIMARY KEY AUTOINCREMENT, issue INTEGER, text TEXT);
""")
NUMBER = integer("The issue's number", minimum=1)
TITLE = string("One-line summary", minLength=1, maxLength=200)
BODY = string("Details, in Markdown", maxLength=20000)
ASSIGNEE = string("Who works on it; empty for nobody", maxLength=80)
PRIORITY = string("How urgent it is", enum=["low", "normal", "high"])
COMMENT = string("The comment", minLength=1, maxLength=5000)


def rows(query: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(query, values)]


def find(number: int) -> Json:
    found = rows("SELECT * FROM issues WHERE number = ?", number)
    if not found:
        raise Refusal(f"Issue #{number} not found")
    return found[0]


@server.tool(
    "Open an issue. It gets a number that no issue has had before, deleted ones included.",
    ADDS,
    title=TITLE,
    body=BODY | {"default": ""},
    assignee=ASSIGNEE | {"default": ""},
    priority=PRIORITY | {"default": "normal"},
)
def open_issue(title: str, body: str, assignee: str, priority: str) -> Json:
    number = None
    if server.fault("number_reused"):
        number = db.execute("SELECT coalesce(max(number), 0) + 1 FROM issues").fetchone()[0]
    values = (number, title, body, assignee, priority)
    return rows("INSERT INTO issues VALUES (?, ?, ?, ?, ?, 'open') RETURNING *", *values)[0]


@server.tool("Get an issue with its comments, oldest first.", READS, number=NUMBER)
def get_issue(number: int) -> Json:
    return find(number) | {"comments": rows("SELECT id, text FROM comments WHERE issue = ? ORDER BY id", number)}


@server.tool(
    "Edit an issue. Only the fields given change.",
    IDEMPOTENT,
    number=NUMBER,
    title=TITLE,
    body=BODY,
    assignee=ASSIGNEE,
    priority=PRIORITY,
)
def edit_issue(number: int, **changes: str) -> Json:
    find(number)
    if not changes:
        raise Refusal("Give at least one field to change")
    if server.fault("edit_unassigns"):
        changes.setdefault("assignee", "")
    columns = ", ".join(f"{column} = ?" for column in changes)
    db.execute(f"UPDATE issues SET {columns} WHERE number = ?", [*changes.values(), number])
    return {"number": number, "updated": True}


@server.tool("Comment on an existing issue, open or closed.", ADDS, number=NUMBER, text=COMMENT)
def add_comment(number: int, text: str) -> Json:
    if not server.fault("orphan_comment"):
        find(number)
    return rows("INSERT INTO comments (issue, text) VALUES (?, ?) RETURNING *", number, text)[0]


@server.tool(
    "Close an issue, with a parting comment if you like. If it is already closed, nothing happens.",
    IDEMPOTENT,
    number=NUMBER,
    comment=COMMENT,
)
def close_issue(number: int, comment: str = "") -> Json:
    was_open = find(number)["state"] == "open"
    if comment and (was_open or server.fault("reclose_comments")):
        add_comment(number, comment)
    db.execute("UPDATE issues SET state = 'closed' WHERE number = ?", [number])
    return {"number": number, "state": "closed"}


@server.tool(
    "List the issues that match all the filters given, lowest number first.",
    READS,
    state=string("Only issues in this state", enum=["open", "closed"]),
    assignee=string("Only this person's issues; empty for unassigned ones"),
    priority=PRIORITY,
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Issues on a page", minimum=1, maximum=100, default=20),
)
def list_issues(page: int, per_page: int, **filters: str) -> Json:
    joiner = " OR " if server.fault("filters_joined_by_or") else " AND "
    where = joiner.join(f"{column} = ?" for column in filters) or "1"
    found = rows(f"SELECT * FROM issues WHERE {where} ORDER BY number", *filters.values())
    pages = len(found) // per_page if server.fault("last_page_hidden") else -(-len(found) // per_page)
    shown = found[(page - 1) * per_page : page * per_page]
    return {"issues": shown, "total_count": len(found), "page": page, "total_pages": max(pages, 1)}


@server.tool(
    "Find issues whose title or body contains the query, taken literally and ignoring case.",
    READS,
    query=string("Text to find", minLength=1, maxLength=200),
)
def search_issues(query: str) -> Json:
    test = "fold({}) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold({}), ?)"
    where = " OR ".join(test.format(column) for column in ("title", "body"))
    return {"issues": rows(f"SELECT * FROM issues WHERE {where} ORDER BY number", query.casefold(), query.casefold())}


@server.tool("Delete an issue and its comments for good.", CHANGES, number=NUMBER)
def delete_issue(number: int) -> Json:
    find(number)
    db.execute("DELETE FROM comments WHERE issue = ?", [number])
    db.execute("DELETE FROM issues WHERE number = ?", [number])
    return {"number": number, "deleted": True}


server.serve()
