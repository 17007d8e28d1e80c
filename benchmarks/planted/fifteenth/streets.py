"""Residents' reports of street defects, in a JSON file in the working folder, with numbers, cursors and JSON text."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    now,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "cursor_skips_one": (["browse_reports"], "Each new page skips the report that should open it."),
    "filter_after_limit": (["browse_reports"], "The category filter runs after the page is cut, and ends the paging."),
    "triage_resets_urgency": (["triage_report"], "An omitted urgency is put back to its default."),
    "remark_replaces": (["post_remark"], "A new remark replaces the earlier ones."),
    "preview_purges": (["purge_fixed"], "A dry run deletes the reports too."),
    "follow_twice": (["follow_report"], "Following again adds the same resident a second time."),
    "landmark_dropped": (["lodge_report"], "The landmark is in the reply but is never stored."),
}
server = Server("streets", FAULTS, "Reports to the council's street team. They are saved in data/reports.json.")
PATH = Path("data/reports.json")
store = read_json(PATH, {"last": 0, "reports": []})
NUMBER = integer("The report's number.", minimum=1)
CATEGORY = string("The kind of defect.", enum=["pothole", "streetlight", "graffiti", "drain"])
URGENCY = integer("From 0 (can wait) to 5 (dangerous).", minimum=0, maximum=5)


def find(report_number: int) -> Json:
    for report in store["reports"]:
        if report["report_number"] == report_number:
            return report
    raise Refusal(f"Report {report_number} was not found.")


def saved(reply: Json) -> Json:
    write_json(PATH, store)
    return reply


@server.tool(
    "Lodge a new report of a defect.",
    ADDS,
    street=string("The street's name.", minLength=1),
    category=CATEGORY,
    description=string("What is wrong.", minLength=1),
    landmark=string("Something nearby that helps the crew to find it.", default=""),
    urgency=URGENCY | {"default": 2},
)
def lodge_report(street: str, category: str, description: str, landmark: str, urgency: int) -> Json:
    store["last"] += 1
    report = {"report_number": store["last"], "street": street, "category": category, "description": description}
    report |= {"landmark": landmark, "urgency": urgency, "status": "open", "crew": ""}
    report |= {"remarks": [], "followers": [], "lodged_at": now()}
    store["reports"].append(report | {"landmark": ""} if server.fault("landmark_dropped") else report)
    return saved(report)


@server.tool("Show a report with its remarks and followers.", READS, report_number=NUMBER)
def view_report(report_number: int) -> Json:
    return find(report_number)


@server.tool(
    "Set a report's status, crew or urgency. Only the fields given change.",
    IDEMPOTENT,
    report_number=NUMBER,
    status=string("How far the work is.", enum=["open", "scheduled", "fixed"]),
    crew=string("The crew in charge, or an empty string for none."),
    urgency=URGENCY,
)
def triage_report(report_number: int, **values: Any) -> Json:
    report = find(report_number)
    if server.fault("triage_resets_urgency"):
        values.setdefault("urgency", 2)
    report.update(values)
    return saved(report)


@server.tool("Add a remark to a report's history.", ADDS, report_number=NUMBER, text=string("The remark.", minLength=1))
def post_remark(report_number: int, text: str) -> Json:
    report = find(report_number)
    earlier = [] if server.fault("remark_replaces") else report["remarks"]
    report["remarks"] = [*earlier, {"text": text, "posted_at": now()}]
    return saved({"report_number": report_number, "posted": True})


@server.tool(
    "Add a resident to a report's followers. Does nothing if they follow it already.",
    ADDS | {"idempotentHint": True},
    report_number=NUMBER,
    resident=string("The resident's name.", minLength=1),
)
def follow_report(report_number: int, resident: str) -> Json:
    followers = find(report_number)["followers"]
    if resident not in followers or server.fault("follow_twice"):
        followers.append(resident)
    return saved({"report_number": report_number, "following": True})


@server.tool(
    "Page through the reports, oldest first. next_cursor is null on the last page.",
    READS,
    category=CATEGORY,
    page_size=integer("The most reports on a page.", minimum=1, maximum=100, default=20),
    cursor=string("The next_cursor of the previous page.", pattern=r"^[0-9]{1,12}$"),
)
def browse_reports(page_size: int, category: str = "", cursor: str = "") -> Json:
    start = int(cursor) + server.fault("cursor_skips_one") if cursor else 0
    found = [report for report in store["reports"] if report["report_number"] >= start]
    if server.fault("filter_after_limit") and category:
        found = found[:page_size]
    found = [report for report in found if category in ("", report["category"])]
    page = [{key: value for key, value in row.items() if not isinstance(value, list)} for row in found[:page_size]]
    return {"reports": page, "next_cursor": str(found[page_size]["report_number"]) if found[page_size:] else None}


@server.tool(
    "Delete every report whose status is fixed.",
    CHANGES,
    dry_run=boolean("Only say which reports would go.", default=False),
)
def purge_fixed(dry_run: bool) -> Json:
    fixed = [report["report_number"] for report in store["reports"] if report["status"] == "fixed"]
    if not dry_run or server.fault("preview_purges"):
        store["reports"] = [report for report in store["reports"] if report["status"] != "fixed"]
    return saved({"would_delete" if dry_run else "deleted": fixed})


server.serve()
