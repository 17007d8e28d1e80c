"""Code reviews with files, line comments and approvals: numbered, in one JSON file, with JSON replies."""

from pathlib import Path

import stdio
from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "update_clears_labels": (["update_review"], "An update that leaves out the labels empties them."),
    "draft_stays_on": (["update_review"], "Setting draft to false is ignored."),
    "total_ignores_filters": (["list_reviews"], "total_count counts all reviews, whatever the filters."),
    "range_one_short": (["get_file_lines"], "The line named by end_line is left out."),
    "merge_skips_comments": (["merge_review"], "The merge checks only the last comment for being resolved."),
    "approval_doubles": (["approve_review"], "Approving twice lists the reviewer twice."),
    "push_keeps_approvals": (["push_file"], "Changing a file that is already there does not dismiss the approvals."),
}
server = Server("nitpicker", FAULTS, "Open a review, push files, comment, approve and merge. Reviews are kept on disk.")
STORE = Path.home() / ".nitpicker" / "reviews.json"
reviews: list[Json] = stdio.read_json(STORE, [])
NUMBER = integer("Review number", minimum=1)
USER = string("User name", minLength=1)
PATH = string("Path of the file within the review", minLength=1)
FIELDS = {
    "title": string("Title", minLength=1),
    "body": string("What the change does"),
    "labels": strings("The complete list of labels"),
    "draft": boolean("Whether the work is still in progress"),
}


def find(number: int, to_change: bool = True) -> Json:
    if number > len(reviews):
        raise Refusal(f"Review #{number} not found.")
    if to_change and reviews[number - 1]["state"] == "merged":
        raise Refusal(f"Review #{number} is merged and can no longer be changed.")
    return reviews[number - 1]


def lines_of(review: Json, path: str, line: int) -> list[str]:
    if path not in review["files"]:
        raise Refusal(f"File {path} not found in review #{review['number']}.")
    lines = review["files"][path].splitlines(keepends=True)
    if line > max(len(lines), 1):
        raise Refusal(f"{path} has only {len(lines)} lines.")
    return lines


def view(review: Json) -> Json:
    return review | {"files": sorted(review["files"])}


def saved(reply: Json) -> Json:
    stdio.write_json(STORE, reviews)
    return reply


@server.tool("Open a new code review.", ADDS, author=USER, **FIELDS)
def open_review(title: str, author: str, body: str = "", labels: list[str] | None = None, draft: bool = False) -> Json:
    review = {"number": len(reviews) + 1, "title": title, "author": author, "body": body, "labels": labels or []}
    reviews.append(review | {"draft": draft, "state": "open", "files": {}, "comments": [], "approvals": []})
    return saved(view(reviews[-1]))


@server.tool("Get a review with its file names, comments and approvals.", READS, number=NUMBER)
def get_review(number: int) -> Json:
    return view(find(number, False))


@server.tool(
    "List reviews, newest first. total_count is the number that match the filters.",
    READS,
    state=string("Filter by state", enum=["open", "merged", "all"], default="all"),
    author=string("Filter by author", minLength=1),
    page=integer("Page, from 1", minimum=1, default=1),
    per_page=integer("Reviews per page", minimum=1, maximum=100, default=30),
)
def list_reviews(state: str, page: int, per_page: int, author: str | None = None) -> Json:
    found = [r for r in reversed(reviews) if state in ("all", r["state"]) and author in (None, r["author"])]
    total = len(reviews if server.fault("total_ignores_filters") else found)
    return {"total_count": total, "items": [view(r) for r in found[(page - 1) * per_page : page * per_page]]}


@server.tool("Update an open review. Only the fields given are changed.", IDEMPOTENT, number=NUMBER, **FIELDS)
def update_review(number: int, **changes: object) -> Json:
    review = find(number)
    if server.fault("update_clears_labels"):
        changes.setdefault("labels", [])
    if server.fault("draft_stays_on") and not changes.get("draft"):
        changes.pop("draft", None)
    review.update(changes)
    return saved(view(review))


@server.tool(
    "Add a file to an open review, or replace its content. Every push dismisses the approvals given so far.",
    CHANGES,
    number=NUMBER,
    path=PATH,
    content=string("The whole text of the file"),
)
def push_file(number: int, path: str, content: str) -> Json:
    review = find(number)
    if not (server.fault("push_keeps_approvals") and path in review["files"]):
        review["approvals"] = []
    review["files"][path] = content
    return saved(view(review))


@server.tool(
    "Read a file of a review, whole or a range of its lines.",
    READS,
    number=NUMBER,
    path=PATH,
    start_line=integer("First line, from 1", minimum=1, default=1),
    end_line=integer("Last line, inclusive (default: the end of the file)", minimum=1),
)
def get_file_lines(number: int, path: str, start_line: int, end_line: int | None = None) -> Json:
    lines = lines_of(find(number, False), path, start_line)
    if end_line and end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if end_line and server.fault("range_one_short"):
        end_line -= 1
    return {"path": path, "total_lines": len(lines), "content": "".join(lines[start_line - 1 : end_line])}


@server.tool(
    "Comment on a line of a file in an open review.",
    ADDS,
    number=NUMBER,
    path=PATH,
    line=integer("Line, from 1", minimum=1, default=1),
    author=USER,
    body=string("The comment", minLength=1),
)
def add_comment(number: int, path: str, line: int, author: str, body: str) -> Json:
    review = find(number)
    lines_of(review, path, line)
    comment = {"id": len(review["comments"]) + 1, "path": path, "line": line, "author": author, "body": body}
    review["comments"].append(comment | {"resolved": False})
    return saved(review["comments"][-1])


@server.tool("Mark a comment as resolved.", IDEMPOTENT, number=NUMBER, comment_id=integer("Comment id", minimum=1))
def resolve_comment(number: int, comment_id: int) -> Json:
    comments = find(number)["comments"]
    if comment_id > len(comments):
        raise Refusal(f"Comment {comment_id} not found in review #{number}.")
    comments[comment_id - 1]["resolved"] = True
    return saved(comments[comment_id - 1])


@server.tool("Approve an open review. Each reviewer counts once.", IDEMPOTENT, number=NUMBER, reviewer=USER)
def approve_review(number: int, reviewer: str) -> Json:
    review = find(number)
    if reviewer not in review["approvals"] or server.fault("approval_doubles"):
        review["approvals"].append(reviewer)
    return saved(view(review))


@server.tool("Merge a review. Fails on a draft, with no approval, or with unresolved comments.", CHANGES, number=NUMBER)
def merge_review(number: int) -> Json:
    review = find(number)
    if review["draft"] or not review["approvals"]:
        raise Refusal("A draft cannot be merged." if review["draft"] else "The review needs an approval.")
    comments = review["comments"][-1:] if server.fault("merge_skips_comments") else review["comments"]
    if not all(comment["resolved"] for comment in comments):
        raise Refusal("The review has unresolved comments.")
    review["state"] = "merged"
    return saved(view(review))


if __name__ == "__main__":
    server.serve()
