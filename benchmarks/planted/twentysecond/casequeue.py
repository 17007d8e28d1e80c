"""A customer support queue in SQLite, with numbered cases, numbered pages and wrapped JSON replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "edit_unassigns": (["update_case"], "An update that leaves out the assignee clears it."),
    "apostrophe_breaks_search": (["search_cases"], "The query is pasted into the SQL, so an apostrophe breaks it."),
    "total_ignores_status": (["list_cases"], "The total counts every case, whatever the status filter."),
    "priority_sorted_as_text": (["list_cases"], "Sorting by priority is alphabetical, so high comes after low."),
    "private_comment_public": (["add_comment", "get_case"], "A comment given public=false is stored as public."),
    "refused_merge_moves": (["merge_cases"], "A merge refused for differing requesters still moves the comments."),
    "reopened_keeps_solved_at": (["update_case", "get_case"], "Reopening a solved case does not clear solved_at."),
}
server = Server("casequeue", FAULTS, "Customer support cases and their comments, kept in a local database.")
(Path.home() / ".casequeue").mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(Path.home() / ".casequeue" / "cases.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
CREATE TABLE IF NOT EXISTS cases (id INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT, description TEXT,
    requester TEXT, priority TEXT, assignee TEXT, status TEXT DEFAULT 'open', solved_at TEXT);
CREATE TABLE IF NOT EXISTS comments (id INTEGER PRIMARY KEY AUTOINCREMENT, case_id INTEGER, body TEXT, public INTEGER);
""")
CASE = integer("The number of a case", minimum=1)
SUBJECT = string("A short summary", minLength=1, maxLength=200)
PRIORITY = string("How soon it needs an answer", enum=["low", "normal", "high", "urgent"])
STATUS = string("The state of the case", enum=["open", "pending", "solved"])
RANK = "CASE priority WHEN 'urgent' THEN 0 WHEN 'high' THEN 1 WHEN 'normal' THEN 2 ELSE 3 END"


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def find(case_id: int) -> Json:
    if not (found := rows("SELECT * FROM cases WHERE id = ?", case_id)):
        raise Refusal(f"Case {case_id} not found.")
    return found[0]


@server.tool(
    "Open a new support case.",
    ADDS,
    subject=SUBJECT,
    requester=string("The customer's name or email", minLength=1),
    description=string("What the customer reported", default=""),
    priority=PRIORITY | {"default": "normal"},
    assignee=string("The agent who handles it", default=""),
)
def create_case(subject: str, requester: str, description: str, priority: str, assignee: str) -> Json:
    sql = "INSERT INTO cases (subject, requester, description, priority, assignee) VALUES (?, ?, ?, ?, ?)"
    return {"case": find(db.execute(sql, (subject, requester, description, priority, assignee)).lastrowid or 0)}


@server.tool("Get a case with all its comments, oldest first.", READS, case_id=CASE)
def get_case(case_id: int) -> Json:
    comments = rows("SELECT * FROM comments WHERE case_id = ? ORDER BY id", case_id)
    return {"case": find(case_id), "comments": [row | {"public": bool(row["public"])} for row in comments]}


@server.tool(
    "Change the given fields of a case. Solving it sets solved_at, and reopening it clears solved_at.",
    IDEMPOTENT,
    case_id=CASE,
    subject=SUBJECT,
    description=string("What the customer reported"),
    priority=PRIORITY,
    status=STATUS,
    assignee=string("The agent who handles it; empty to unassign"),
)
def update_case(case_id: int, **changes: str) -> Json:
    case = find(case_id) | changes
    if server.fault("edit_unassigns"):
        case["assignee"] = changes.get("assignee", "")
    if case["status"] == "solved":
        case["solved_at"] = case["solved_at"] or now()
    elif not server.fault("reopened_keeps_solved_at"):
        case["solved_at"] = None
    db.execute(f"UPDATE cases SET {', '.join(f'{key} = :{key}' for key in case)} WHERE id = :id", case)
    return {"case": find(case_id)}


@server.tool(
    "Add a reply or an internal note to a case.",
    ADDS,
    case_id=CASE,
    body=string("The text", minLength=1),
    public=boolean("False for an internal note that the customer does not see", default=True),
)
def add_comment(case_id: int, body: str, public: bool) -> Json:
    find(case_id)
    if server.fault("private_comment_public"):
        public = public or True
    added = db.execute("INSERT INTO comments (case_id, body, public) VALUES (?, ?, ?)", (case_id, body, public))
    return {"comment": {"id": added.lastrowid, "case_id": case_id}}


@server.tool(
    "List cases a page at a time. The total is the number of matching cases on all pages.",
    READS,
    status=STATUS,
    sort=string("Priority puts the most urgent first", enum=["oldest", "newest", "priority"], default="oldest"),
    page=integer("The page, from 1", minimum=1, default=1),
    per_page=integer("Cases on a page", minimum=1, maximum=100, default=20),
)
def list_cases(sort: str, page: int, per_page: int, status: str | None = None) -> Json:
    rank = "priority DESC" if server.fault("priority_sorted_as_text") else RANK
    order = {"oldest": "id", "newest": "id DESC", "priority": f"{rank}, id"}[sort]
    source = "FROM cases WHERE status = coalesce(?, status)"
    cases = rows(f"SELECT * {source} ORDER BY {order} LIMIT ? OFFSET ?", status, per_page, (page - 1) * per_page)
    count = rows(f"SELECT count(*) AS n {source}", None if server.fault("total_ignores_status") else status)
    return {"cases": cases, "meta": {"page": page, "per_page": per_page, "total": count[0]["n"]}}


@server.tool(
    "Find the cases whose subject or description contains the text, in any letter case.",
    READS,
    query=string("Plain text to look for", minLength=1),
)
def search_cases(query: str) -> Json:
    sql = "SELECT * FROM cases WHERE instr(fold(subject), {0}) OR instr(fold(description), {0}) ORDER BY id"
    if server.fault("apostrophe_breaks_search"):
        return {"cases": rows(sql.format(f"'{query.casefold()}'"))}
    return {"cases": rows(sql.format("?"), query.casefold(), query.casefold())}


@server.tool(
    "Move a duplicate's comments to the target case and solve the duplicate. Both must have the same requester.",
    CHANGES,
    source_id=integer("The duplicate case", minimum=1),
    target_id=integer("The case to keep", minimum=1),
)
def merge_cases(source_id: int, target_id: int) -> Json:
    same = find(source_id)["requester"] == find(target_id)["requester"]
    if source_id == target_id:
        raise Refusal("A case cannot be merged into itself.")
    if same or server.fault("refused_merge_moves"):
        db.execute("UPDATE comments SET case_id = ? WHERE case_id = ?", (target_id, source_id))
    if not same:
        raise Refusal("The cases have different requesters.")
    db.execute(
        "UPDATE cases SET status = 'solved', solved_at = coalesce(solved_at, ?) WHERE id = ?", (now(), source_id)
    )
    return get_case(target_id)


@server.tool("Delete a case and its comments for good.", CHANGES, case_id=CASE)
def delete_case(case_id: int) -> Json:
    find(case_id)
    db.execute("DELETE FROM comments WHERE case_id = ?", (case_id,))
    db.execute("DELETE FROM cases WHERE id = ?", (case_id,))
    return {"deleted": case_id}


if __name__ == "__main__":
    server.serve()
