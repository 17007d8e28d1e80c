"""A scratch issue tracker held in memory: numbered issues, labels and comments, with bare JSON replies."""

from itertools import count
from typing import Any

from stdio import Json, Refusal, Server, array, boolean, integer, string, strings

FAULTS = {
    "shared_labels": (["issue_open", "label_add"], "Issues opened without labels share one list of labels."),
    "unlabel_pops_last": (["label_remove"], "Removing a label that the issue lacks removes its last label."),
    "preview_closes": (["issue_close_many"], "With preview, the issues are closed all the same."),
    "direction_per_page": (["issue_query"], "desc reverses each page instead of the whole list."),
    "comment_count_stale": (["comment_delete", "issue_view"], "comment_count does not go down when one is deleted."),
    "search_stale_title": (["issue_edit", "issue_search"], "After an edit, search goes by the old title and body."),
}
server = Server("issuelet", FAULTS, "A tracker for one working session. It is in memory: a restart empties it.")
NUMBER = integer("The issue's number", minimum=1)
LABEL = string("A label, such as bug", minLength=1)
STATE = string("open or closed", enum=["open", "closed"])
FIELDS = {
    "title": string("A one-line summary", minLength=1, maxLength=250),
    "body": string("The full description"),
    "assignee": string("Who works on it; empty for nobody", maxLength=100),
    "points": integer("The estimate, in story points", minimum=0, maximum=1000),
}
DEFAULTS: Json = {"body": "", "assignee": "", "points": 1, "labels": [], "state": "open", "comment_count": 0}
issues: dict[int, Json] = {}
comments: dict[int, Json] = {}
index: dict[int, list[str]] = {}
comment_ids = count(1001)


def find(number: int) -> Json:
    if number not in issues:
        raise Refusal(f"404: issue #{number} does not exist")
    return issues[number]


def reindex(issue: Json) -> None:
    index[issue["number"]] = [issue["title"].casefold(), issue["body"].casefold()]


@server.tool("Open a new issue.", **FIELDS, labels=strings("Labels to start with; repeats count once"))
def issue_open(title: str, labels: list[str] | None = None, **more: Any) -> Json:
    issue = {"number": len(issues) + 1, "title": title} | DEFAULTS | more
    if labels is not None or not server.fault("shared_labels"):
        issue["labels"] = list(dict.fromkeys(labels or []))
    issues[issue["number"]] = issue
    reindex(issue)
    return issue


@server.tool("View an issue and its comments, oldest first.", number=NUMBER)
def issue_view(number: int) -> Json:
    return find(number) | {"comments": [one for one in comments.values() if one["issue"] == number]}


@server.tool("Edit, close or reopen an issue. Omitted fields are untouched.", number=NUMBER, state=STATE, **FIELDS)
def issue_edit(number: int, **changes: Any) -> Json:
    issue = find(number)
    issue.update(changes)
    if not server.fault("search_stale_title"):
        reindex(issue)
    return issue


@server.tool(
    "Page through the issues that match every filter given, ordered by number.",
    state=STATE,
    assignee=FIELDS["assignee"],
    label=LABEL,
    direction=string("asc for oldest first, desc for newest first", enum=["asc", "desc"], default="asc"),
    page=integer("The page, from 1", minimum=1, default=1),
    per_page=integer("Issues on a page", minimum=1, maximum=100, default=30),
)
def issue_query(direction: str, page: int, per_page: int, label: str = "", **filters: str) -> Json:
    found = [one for one in issues.values() if all(one[field] == value for field, value in filters.items())]
    found = [one for one in found if not label or label in one["labels"]]
    step, window = -1 if direction == "desc" else 1, slice((page - 1) * per_page, page * per_page)
    items = found[window][::step] if server.fault("direction_per_page") else found[::step][window]
    return {"total_count": len(found), "items": items, "next_page": page + 1 if window.stop < len(found) else None}


@server.tool("Find the issues whose title or body contains a phrase, in any case.", q=string("The phrase", minLength=1))
def issue_search(q: str) -> Json:
    items = [issues[number] for number, texts in index.items() if any(q.casefold() in text for text in texts)]
    return {"total_count": len(items), "items": items}


@server.tool(
    "Close several issues. If any number is unknown, none is closed.",
    numbers=array("The issues to close", items=NUMBER, minItems=1),
    preview=boolean("Only say which would be closed, without closing them", default=False),
)
def issue_close_many(numbers: list[int], preview: bool) -> Json:
    still_open = [number for number in dict.fromkeys(numbers) if find(number)["state"] == "open"]
    if not preview or server.fault("preview_closes"):
        for number in still_open:
            issues[number]["state"] = "closed"
    return {"would_close" if preview else "closed": still_open}


@server.tool("Put a label on an issue, unless it is there already.", number=NUMBER, label=LABEL)
def label_add(number: int, label: str) -> Json:
    issue = find(number)
    if label not in issue["labels"]:
        issue["labels"].append(label)
    return issue


@server.tool("Take a label off an issue. Does nothing if the issue lacks it.", number=NUMBER, label=LABEL)
def label_remove(number: int, label: str) -> Json:
    labels = find(number)["labels"]
    position = labels.index(label) if label in labels else -1
    if position >= 0 or (labels and server.fault("unlabel_pops_last")):
        del labels[position]
    return find(number)


@server.tool("Comment on an issue.", number=NUMBER, text=string("The comment", minLength=1))
def comment_post(number: int, text: str) -> Json:
    find(number)["comment_count"] += 1
    comment = {"comment_id": next(comment_ids), "issue": number, "text": text}
    comments[comment["comment_id"]] = comment
    return comment


@server.tool("Delete a comment.", comment_id=integer("The comment's id", minimum=1))
def comment_delete(comment_id: int) -> Json:
    if not (comment := comments.pop(comment_id, None)):
        raise Refusal(f"404: comment {comment_id} does not exist")
    if not server.fault("comment_count_stale"):
        issues[comment["issue"]]["comment_count"] -= 1
    return {"deleted": comment_id}


server.serve()
