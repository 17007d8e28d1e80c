"""A student's coursework planner: courses, assessments, deadlines and weighted marks."""

import uuid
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
    integer,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "zero_mark_ungraded": (["course_standing"], "An assessment marked 0 is counted as not yet marked."),
    "until_exclusive": (["deadlines"], "Work due on the last day of the range is left out."),
    "cursor_skips": (["deadlines"], "The next cursor skips one assessment."),
    "revise_clears_mark": (["revise_assessment"], "Revising an assessment clears its mark."),
    "drop_leaves_work": (["drop_course"], "A dropped course's assessments stay, and still show among the deadlines."),
    "day_month_swapped": (["plan_assessment"], "A due date early in the month is stored with day and month swapped."),
}
server = Server("termplanner", FAULTS)

STORE = Path.home() / ".config" / "termplanner" / "term.json"
term: Json = read_json(STORE, {"courses": {}, "assessments": {}})
courses: dict[str, Json] = term["courses"]
assessments: dict[str, Json] = term["assessments"]

CODE = string("Course code, such as BIO101", minLength=1, maxLength=40)
ID = string("Assessment id")
TITLE = string("Title", minLength=1)
DUE = string("Due date, YYYY-MM-DD", format="date")
WEIGHT = integer("Relative weight in the course's mark", minimum=0, maximum=100)


def saved(reply: Json) -> Json:
    write_json(STORE, term)
    return {"status": "success", **reply}


def pick(table: dict[str, Json], key: str, noun: str) -> Json:
    if key not in table:
        raise Refusal(f"{noun} not found: {key}")
    return table[key]


def work_of(code: str) -> list[Json]:
    return [item for item in assessments.values() if item["courseCode"] == code]


@server.tool(
    "Enrol in a course. Each code can be used once.",
    ADDS,
    courseCode=CODE,
    title=TITLE,
    credits=integer("Credit points", minimum=0, maximum=120, default=5),
)
def enrol(courseCode: str, title: str, credits: int) -> Json:
    if courseCode in courses:
        raise Refusal(f"Already enrolled in {courseCode}")
    courses[courseCode] = {"courseCode": courseCode, "title": title, "credits": credits}
    return saved({"course": courses[courseCode]})


@server.tool("Your courses and their total credits.", READS)
def my_courses() -> Json:
    return {"courses": list(courses.values()), "totalCredits": sum(item["credits"] for item in courses.values())}


@server.tool("Drop a course. Its assessments are deleted with it.", CHANGES, courseCode=CODE)
def drop_course(courseCode: str) -> Json:
    pick(courses, courseCode, "Course")
    del courses[courseCode]
    if not server.fault("drop_leaves_work"):
        for item in work_of(courseCode):
            del assessments[item["id"]]
    return saved({"dropped": courseCode})


@server.tool(
    "Add an essay, exam or other assessment to a course.",
    ADDS,
    courseCode=CODE,
    title=TITLE,
    due=DUE,
    weight=WEIGHT | {"default": 10},
    notes=string("Anything to remember", default=""),
)
def plan_assessment(courseCode: str, title: str, due: str, weight: int, notes: str) -> Json:
    pick(courses, courseCode, "Course")
    year, month, day = due.split("-")
    if server.fault("day_month_swapped") and int(day) <= 12:
        due = f"{year}-{day}-{month}"
    key = str(uuid.uuid4())
    details = {"title": title, "due": due, "weight": weight, "notes": notes, "mark": None}
    assessments[key] = {"id": key, "courseCode": courseCode, **details}
    return saved({"assessment": assessments[key]})


@server.tool("Change an assessment.", IDEMPOTENT, id=ID, title=TITLE, due=DUE, weight=WEIGHT, notes=string("Notes"))
def revise_assessment(id: str, **changes: Any) -> Json:
    item = pick(assessments, id, "Assessment")
    item.update(changes)
    if server.fault("revise_clears_mark"):
        item["mark"] = None
    return saved({"assessment": item})


@server.tool(
    "Record the mark you got, replacing any earlier one.",
    IDEMPOTENT,
    id=ID,
    mark=number("Mark out of 100", minimum=0, maximum=100),
)
def record_mark(id: str, mark: float) -> Json:
    pick(assessments, id, "Assessment")["mark"] = mark
    return saved({"assessment": assessments[id]})


@server.tool("Delete an assessment.", CHANGES, id=ID)
def scrap_assessment(id: str) -> Json:
    pick(assessments, id, "Assessment")
    del assessments[id]
    return saved({"deleted": id})


@server.tool(
    "Assessments across all courses, earliest due date first.",
    READS,
    since=string("Due on or after this date", format="date"),
    until=string("Due on or before this date", format="date"),
    pageSize=integer("Results per page", minimum=1, maximum=100, default=20),
    cursor=string("nextCursor from the previous page", pattern="^c[0-9]{1,9}$"),
)
def deadlines(pageSize: int, since: str = "", until: str = "9999-12-31", cursor: str = "c0") -> Json:
    found = sorted((item for item in assessments.values() if since <= item["due"] <= until), key=lambda a: a["due"])
    if server.fault("until_exclusive"):
        found = [item for item in found if item["due"] < until]
    start = int(cursor[1:])
    following = start + pageSize + (1 if server.fault("cursor_skips") else 0)
    next_cursor = f"c{following}" if following < len(found) else None
    return {"assessments": found[start : start + pageSize], "nextCursor": next_cursor}


@server.tool("A course's assessments, and the weighted average of those marked so far.", READS, courseCode=CODE)
def course_standing(courseCode: str) -> Json:
    course, work = pick(courses, courseCode, "Course"), work_of(courseCode)
    marked = [item for item in work if item["mark"] is not None]
    if server.fault("zero_mark_ungraded"):
        marked = [item for item in work if item["mark"]]
    weight = sum(item["weight"] for item in marked)
    average = round(sum(item["mark"] * item["weight"] for item in marked) / weight, 2) if weight else None
    return {"course": course, "assessments": work, "markedCount": len(marked), "weightedAverage": average}


server.serve()
