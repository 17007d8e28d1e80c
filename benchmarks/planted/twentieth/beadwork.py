"""An issue tracker for coding agents, with blockers between issues, in SQLite."""

import secrets
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, string, strings

FAULTS = {
    "priority_zero_dropped": (["update_issue"], "An update to priority 0 reports success and keeps the old priority."),
    "like_wildcards": (["list_issues"], "% and _ in the text filter act as wildcards."),
    "total_unfiltered": (["list_issues"], "The total counts all issues, whatever the filters."),
    "unblock_all": (["remove_blocker"], "Removing one blocker removes all the blockers of the issue."),
    "closed_still_blocks": (["ready_issues", "close_issues"], "An issue whose blockers are closed is never ready."),
    "comment_uncommitted": (["add_comment"], "Comments since the last other write are gone after a restart."),
    "close_partial": (["close_issues"], "A close that fails on an unknown id has closed the ids before it."),
}
server = Server("beadwork", FAULTS, "Issues are stored in ~/.beadwork.db. Call ready_issues to find work.")
db = sqlite3.connect(Path.home() / ".beadwork.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS issues (id TEXT PRIMARY KEY, title, body, kind, priority, assignee, status, created_at);
    CREATE TABLE IF NOT EXISTS blocks (issue, blocker, PRIMARY KEY (issue, blocker));
    CREATE TABLE IF NOT EXISTS comments (issue, text, created_at);
""")
ID, BLOCKER = string("An issue id, such as bw-3fa91c07."), string("The id of the issue that has to be closed first.")
STATUS = string("The status.", enum=["open", "in_progress", "closed"])
FIELDS = {
    "title": string("A one-line summary.", minLength=1, maxLength=200),
    "body": string("The details."),
    "kind": string("The kind of work.", enum=["task", "bug", "feature"]),
    "priority": integer("From 0 (critical) to 4 (backlog).", minimum=0, maximum=4),
    "assignee": string("Who works on it. Empty for nobody."),
}


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def commit(sql: str, *values: Any) -> None:
    db.execute(sql, values)
    db.commit()


@server.tool("Show an issue with its blockers and comments.", READS, issue_id=ID)
def show_issue(issue_id: str) -> Json:
    if not (found := rows("SELECT * FROM issues WHERE id = ?", issue_id)):
        raise Refusal(f"Issue not found: {issue_id}")
    blockers = [row["blocker"] for row in rows("SELECT blocker FROM blocks WHERE issue = ?", issue_id)]
    comments = rows("SELECT text, created_at FROM comments WHERE issue = ? ORDER BY rowid", issue_id)
    return found[0] | {"blocked_by": blockers, "comments": comments}


@server.tool("Create an open issue. It is a task of priority 2 unless you say otherwise.", ADDS, **FIELDS)
def create_issue(title: str, body: str = "", kind: str = "task", priority: int = 2, assignee: str = "") -> Json:
    key = f"bw-{secrets.token_hex(4)}"
    commit("INSERT INTO issues VALUES (?, ?, ?, ?, ?, ?, 'open', ?)", key, title, body, kind, priority, assignee, now())
    return show_issue(key)


@server.tool("Change the given fields of an issue. The others stay.", IDEMPOTENT, issue_id=ID, status=STATUS, **FIELDS)
def update_issue(issue_id: str, **changes: Any) -> Json:
    show_issue(issue_id)
    if server.fault("priority_zero_dropped") and not changes.get("priority"):
        changes.pop("priority", None)
    if changes:
        columns = ", ".join(f"{key} = ?" for key in changes)
        commit(f"UPDATE issues SET {columns} WHERE id = ?", *changes.values(), issue_id)
    return show_issue(issue_id)


@server.tool("Close issues. If an id is unknown, none is closed.", IDEMPOTENT, issue_ids=strings("Ids.", minItems=1))
def close_issues(issue_ids: list[str]) -> Json:
    if not server.fault("close_partial"):
        for issue_id in issue_ids:
            show_issue(issue_id)
    for issue_id in issue_ids:
        update_issue(issue_id, status="closed")
    return {"closed": list(dict.fromkeys(issue_ids))}


@server.tool(
    "List the issues that match all the filters, oldest first. total is the number of matches over all pages.",
    READS,
    status=STATUS,
    assignee=FIELDS["assignee"],
    text=string("Literal text in the title or body, in any case."),
    limit=integer("The page size.", minimum=1, maximum=100, default=20),
    offset=integer("How many matches to skip.", minimum=0, default=0),
)
def list_issues(limit: int, offset: int, text: str = "", **filters: str) -> Json:
    has = "fold({}) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold({}), ?)"
    where = " AND ".join([f"({has.format('title')} OR {has.format('body')})", *(f"{key} = ?" for key in filters)])
    found = rows(f"SELECT * FROM issues WHERE {where} ORDER BY rowid", *[text.casefold()] * 2, *filters.values())
    total = len(rows("SELECT id FROM issues") if server.fault("total_unfiltered") else found)
    return {"issues": found[offset : offset + limit], "total": total}


@server.tool("List the issues with status open whose blockers, if any, are all closed. Most urgent first.", READS)
def ready_issues() -> Json:
    blocked = "SELECT issue FROM blocks JOIN issues AS other ON other.id = blocker"
    if not server.fault("closed_still_blocks"):
        blocked += " WHERE other.status != 'closed'"
    sql = f"SELECT * FROM issues WHERE status = 'open' AND id NOT IN ({blocked}) ORDER BY priority, rowid"
    return {"issues": rows(sql)}


@server.tool("Record that an issue waits for another. Cycles are refused.", ADDS, issue_id=ID, blocker_id=BLOCKER)
def add_blocker(issue_id: str, blocker_id: str) -> Json:
    show_issue(issue_id)
    show_issue(blocker_id)
    chain = "WITH RECURSIVE up(id) AS (SELECT ? UNION SELECT blocker FROM blocks JOIN up ON issue = up.id)"
    if rows(f"{chain} SELECT id FROM up WHERE id = ?", blocker_id, issue_id):
        raise Refusal("That blocker would make a cycle.")
    commit("INSERT OR IGNORE INTO blocks VALUES (?, ?)", issue_id, blocker_id)
    return show_issue(issue_id)


@server.tool("Remove one blocker from an issue.", IDEMPOTENT, issue_id=ID, blocker_id=BLOCKER)
def remove_blocker(issue_id: str, blocker_id: str) -> Json:
    if blocker_id not in show_issue(issue_id)["blocked_by"]:
        raise Refusal(f"{issue_id} is not blocked by {blocker_id}.")
    if server.fault("unblock_all"):
        commit("DELETE FROM blocks WHERE issue = ?", issue_id)
    else:
        commit("DELETE FROM blocks WHERE issue = ? AND blocker = ?", issue_id, blocker_id)
    return show_issue(issue_id)


@server.tool("Add a comment to an issue.", ADDS, issue_id=ID, text=string("The comment.", minLength=1))
def add_comment(issue_id: str, text: str) -> Json:
    show_issue(issue_id)
    db.execute("INSERT INTO comments VALUES (?, ?, ?)", (issue_id, text, now()))
    if not server.fault("comment_uncommitted"):
        db.commit()
    return show_issue(issue_id)


if __name__ == "__main__":
    server.serve()
