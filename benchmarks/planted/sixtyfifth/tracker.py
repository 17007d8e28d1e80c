"""A local issue tracker for coding agents, with one tool for each kind of thing and an action argument."""

from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, integer, now, read_json, string, strings, write_json

FAULTS = {
    "id_reused": (["issue"], "The next id comes from the issue count, so after a delete a new issue replaces one."),
    "priority_reset": (["issue"], "An update that leaves out the priority resets it to medium."),
    "comment_replaces": (["comment"], "Adding a comment replaces the issue's earlier comments."),
    "label_clears_all": (["label"], "Removing one label takes all the labels off the issue."),
    "priority_alphabetical": (["query_issues"], "Sorting by priority is alphabetical: critical, high, low, medium."),
    "cursor_repeats": (["query_issues"], "Each page after the first repeats the last issue of the page before."),
    "bulk_partial": (["bulk_transition"], "A batch with an unknown id fails after changing the issues before it."),
}
server = Server("agent-issues", FAULTS)

FILE = Path.home() / ".agent-issues" / "issues.json"
STATUSES = ["open", "in_progress", "closed"]
PRIORITIES = ["critical", "high", "medium", "low"]
ISSUE_ID = string("Issue id, such as ISS-12")


def load() -> Json:
    return read_json(FILE, {"last_issue": 0, "last_comment": 0, "issues": {}})


def ok(data: Any) -> Json:
    return {"success": True, "data": data}


def find(store: Json, issue_id: str | None) -> Json:
    if issue_id is None:
        raise Refusal("issue_id is required for this action")
    if issue_id not in store["issues"]:
        raise Refusal(f"Issue not found: {issue_id}")
    return store["issues"][issue_id]


@server.tool(
    "Create, get, update or delete an issue. create needs a title; the others need issue_id. "
    "update changes only the fields given.",
    CHANGES,
    action=string("What to do", enum=["create", "get", "update", "delete"]),
    issue_id=ISSUE_ID,
    title=string("Short summary", minLength=1),
    body=string("Details"),
    assignee=string("Who works on it"),
    status=string("Status; open for a new issue by default", enum=STATUSES),
    priority=string("Priority; medium for a new issue by default", enum=PRIORITIES),
    estimate=integer("Story points", minimum=0, maximum=100),
)
def issue(action: str, issue_id: str | None = None, **fields: Any) -> Json:
    store = load()
    if action == "create":
        if "title" not in fields:
            raise Refusal("title is required to create an issue")
        store["last_issue"] = (len(store["issues"]) if server.fault("id_reused") else store["last_issue"]) + 1
        issue_id = f"ISS-{store['last_issue']}"
        blank = {"body": "", "assignee": "", "status": "open", "priority": "medium", "estimate": None}
        store["issues"][issue_id] = {"id": issue_id, **blank, **fields, "labels": [], "comments": [], "created": now()}
    record = find(store, issue_id)
    if action == "get":
        return ok(record)
    if action == "update":
        if server.fault("priority_reset"):
            fields.setdefault("priority", "medium")
        record.update(fields)
    if action == "delete":
        del store["issues"][issue_id]
        record = {"deleted": issue_id}
    write_json(FILE, store)
    return ok(record)


@server.tool(
    "Add, list or remove the comments on an issue.",
    CHANGES,
    action=string("What to do", enum=["add", "list", "remove"]),
    issue_id=ISSUE_ID,
    text=string("The comment, for add", minLength=1),
    comment_id=integer("Comment id, for remove"),
)
def comment(action: str, issue_id: str, text: str | None = None, comment_id: int | None = None) -> Json:
    store = load()
    comments = find(store, issue_id)["comments"]
    if action == "list":
        return ok(comments)
    if action == "add":
        if text is None:
            raise Refusal("text is required to add a comment")
        if server.fault("comment_replaces"):
            comments.clear()
        store["last_comment"] += 1
        entry = {"comment_id": store["last_comment"], "text": text, "created": now()}
        comments.append(entry)
    else:
        entry = next((entry for entry in comments if entry["comment_id"] == comment_id), None)
        if entry is None:
            raise Refusal(f"Comment not found on {issue_id}: {comment_id}")
        comments.remove(entry)
    write_json(FILE, store)
    return ok(entry)


@server.tool(
    "Add a label to an issue or remove one from it.",
    {**CHANGES, "idempotentHint": True},
    action=string("What to do", enum=["add", "remove"]),
    issue_id=ISSUE_ID,
    name=string("Label", minLength=1),
)
def label(action: str, issue_id: str, name: str) -> Json:
    store = load()
    labels = find(store, issue_id)["labels"]
    if action == "add" and name not in labels:
        labels.append(name)
    elif action == "remove" and name in labels:
        labels[:] = [] if server.fault("label_clears_all") else [other for other in labels if other != name]
    write_json(FILE, store)
    return ok({"id": issue_id, "labels": labels})


@server.tool(
    "Find issues. Filters are combined. Pass next_cursor back as cursor for the next page.",
    READS,
    text=string("Text in the title or body", default=""),
    status=string("Only this status", enum=STATUSES),
    label=string("Only issues with this label", minLength=1),
    sort=string(
        "created is oldest first, priority is most urgent first", enum=["created", "priority"], default="created"
    ),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    cursor=string("From the previous page"),
)
def query_issues(
    text: str, sort: str, limit: int, status: str | None = None, label: str | None = None, cursor: str = ""
) -> Json:
    if cursor and not (cursor.isascii() and cursor.isdigit()):
        raise Refusal("Invalid cursor")
    found = [
        {key: value for key, value in record.items() if key != "comments"}
        for record in load()["issues"].values()
        if any(text.casefold() in record[field].casefold() for field in ("title", "body"))
        and status in (None, record["status"])
        and (label is None or label in record["labels"])
    ]
    if sort == "priority":
        order = sorted(PRIORITIES) if server.fault("priority_alphabetical") else PRIORITIES
        found.sort(key=lambda record: order.index(record["priority"]))
    start = int(cursor or 0)
    end = start + limit
    following = end - 1 if server.fault("cursor_repeats") else end
    return ok({"issues": found[start:end], "next_cursor": str(following) if end < len(found) else None})


@server.tool(
    "Set the status of several issues at once. If any id is unknown, none is changed.",
    CHANGES,
    issue_ids=strings("Issue ids", minItems=1),
    status=string("New status", enum=STATUSES),
)
def bulk_transition(issue_ids: list[str], status: str) -> Json:
    store = load()
    for issue_id in issue_ids:
        find(store, issue_id)["status"] = status
        if server.fault("bulk_partial"):
            write_json(FILE, store)
    write_json(FILE, store)
    return ok({"updated": list(dict.fromkeys(issue_ids)), "status": status})


@server.tool("Count the issues in each status.", READS)
def project_stats() -> Json:
    statuses = [record["status"] for record in load()["issues"].values()]
    return ok({"total": len(statuses), "by_status": {status: statuses.count(status) for status in STATUSES}})


server.serve()
