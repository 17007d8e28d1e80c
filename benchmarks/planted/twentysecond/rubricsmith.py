"""Marking rubrics for teachers, with a file per rubric, slugs for ids and Markdown replies."""

import re
from pathlib import Path

from stdio import Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "same_slug_overwrites": (["new_rubric"], "A title that gives an existing slug replaces that rubric."),
    "copy_keeps_marks": (["copy_rubric"], "The copy carries the students' marks, though it should have none."),
    "drop_matches_prefix": (["drop_criterion"], "Every criterion whose name starts with the given one is removed."),
    "zero_shown_unmarked": (["mark_student", "student_report"], "A mark of 0 is reported as not marked."),
    "total_ignores_weight": (["student_report"], "The points earned are summed without their weights."),
    "mark_replaces_others": (["mark_student"], "Marking one criterion erases the student's other marks."),
}
server = Server("rubricsmith", FAULTS)
FOLDER = Path.home() / "Documents" / "rubrics"
RUBRIC = string("The rubric's slug, such as persuasive-essay", pattern="^[a-z0-9-]{1,100}$")
TITLE = string("The rubric's title", minLength=1, maxLength=80)
CRITERION = string("The criterion's exact name", minLength=1, maxLength=80)
STUDENT = string("The student's name", minLength=1, maxLength=80)


def load(slug: str) -> Json:
    if (sheet := read_json(FOLDER / f"{slug}.json", None)) is None:
        raise Refusal(f"There is no rubric `{slug}`.")
    return sheet


def save(sheet: Json) -> str:
    write_json(FOLDER / f"{sheet['slug']}.json", sheet)
    return render(sheet)


def slug_for(title: str, unique: bool = True) -> str:
    stem = re.sub("[^a-z0-9]+", "-", title.lower())[:80].strip("-") or "rubric"
    slug, count = stem, 1
    while unique and (FOLDER / f"{slug}.json").exists():
        count += 1
        slug = f"{stem}-{count}"
    return slug


def require(sheet: Json, criterion: str) -> None:
    if criterion not in sheet["criteria"]:
        raise Refusal(f"`{sheet['slug']}` has no criterion {criterion}.")


def render(sheet: Json) -> str:
    lines = [f"# {sheet['title']}", f"**Slug:** `{sheet['slug']}`", f"**Course:** {sheet['course']}", "", "## Criteria"]
    lines += [f"- **{name}** (weight {c['weight']}): {c['guidance']}" for name, c in sheet["criteria"].items()]
    return "\n".join([*lines, "", "## Students marked", *(f"- {student}" for student in sheet["marks"])])


@server.tool(
    "Start a rubric and save it under a new slug made from its title.",
    title=TITLE,
    course=string("The course it is for", default=""),
)
def new_rubric(title: str, course: str) -> str:
    slug = slug_for(title, unique=not server.fault("same_slug_overwrites"))
    return save({"slug": slug, "title": title, "course": course, "criteria": {}, "marks": {}})


@server.tool("Show a rubric, its criteria and who has been marked with it.", rubric=RUBRIC)
def show_rubric(rubric: str) -> str:
    return render(load(rubric))


@server.tool("List the saved rubrics in order of slug.", course=string("Only those for exactly this course"))
def browse_rubrics(course: str | None = None) -> str:
    sheets = [load(slug) for slug in sorted(path.stem for path in FOLDER.glob("*.json"))]
    lines = [
        f"- `{s['slug']}`: {s['title']} ({len(s['criteria'])} criteria)"
        for s in sheets
        if course in (None, s["course"])
    ]
    return "\n".join([f"# Rubrics ({len(lines)})", *lines])


@server.tool(
    "Copy a rubric's course and criteria to a new rubric. Students' marks are not copied.", rubric=RUBRIC, title=TITLE
)
def copy_rubric(rubric: str, title: str) -> str:
    sheet = load(rubric) | {"slug": slug_for(title), "title": title}
    return save(sheet if server.fault("copy_keeps_marks") else sheet | {"marks": {}})


@server.tool("Delete a rubric with all its marks.", rubric=RUBRIC)
def discard_rubric(rubric: str) -> str:
    (FOLDER / f"{load(rubric)['slug']}.json").unlink()
    return f"Deleted `{rubric}`."


@server.tool(
    "Add a criterion to a rubric. Fails if the rubric has one of that name.",
    rubric=RUBRIC,
    criterion=CRITERION,
    weight=integer("What its points are multiplied by", minimum=1, maximum=100, default=1),
    guidance=string("What good work looks like", default=""),
)
def add_criterion(rubric: str, criterion: str, weight: int, guidance: str) -> str:
    sheet = load(rubric)
    if criterion in sheet["criteria"]:
        raise Refusal(f"`{rubric}` already has the criterion {criterion}.")
    sheet["criteria"][criterion] = {"weight": weight, "guidance": guidance}
    return save(sheet)


@server.tool("Remove one criterion, and the marks given for it.", rubric=RUBRIC, criterion=CRITERION)
def drop_criterion(rubric: str, criterion: str) -> str:
    sheet = load(rubric)
    require(sheet, criterion)
    doomed = (
        [n for n in sheet["criteria"] if n.startswith(criterion)]
        if server.fault("drop_matches_prefix")
        else [criterion]
    )
    for table in (sheet["criteria"], *sheet["marks"].values()):
        for name in doomed:
            table.pop(name, None)
    sheet["marks"] = {student: marks for student, marks in sheet["marks"].items() if marks}
    return save(sheet)


@server.tool(
    "Give a student points for one criterion, replacing their earlier points and feedback for that criterion.",
    rubric=RUBRIC,
    student=STUDENT,
    criterion=CRITERION,
    points=integer("From 0 to 4", minimum=0, maximum=4),
    feedback=string("A comment for the student", default=""),
)
def mark_student(rubric: str, student: str, criterion: str, points: int, feedback: str) -> str:
    sheet = load(rubric)
    require(sheet, criterion)
    earlier = {} if server.fault("mark_replaces_others") else sheet["marks"].get(student, {})
    sheet["marks"][student] = earlier | {criterion: {"points": points, "feedback": feedback}}
    save(sheet)
    return f"Marked **{student}** on **{criterion}**: {points}/4."


@server.tool(
    "Show a student's marks and their total, which is the sum of points times weight.", rubric=RUBRIC, student=STUDENT
)
def student_report(rubric: str, student: str) -> str:
    sheet = load(rubric)
    if student not in sheet["marks"]:
        raise Refusal(f"{student} has no marks in `{rubric}`.")
    lines, earned = [f"# {student}: {sheet['title']}"], 0
    for name, criterion in sheet["criteria"].items():
        mark = sheet["marks"][student].get(name, {})
        points = mark.get("points")
        blank = not points if server.fault("zero_shown_unmarked") else points is None
        shown = "not marked" if blank else f"{points}/4"
        lines.append(f"- **{name}** (weight {criterion['weight']}): {shown}. {mark.get('feedback', '')}")
        earned += (points or 0) * (1 if server.fault("total_ignores_weight") else criterion["weight"])
    return "\n".join([*lines, "", f"**Total:** {earned} of {sum(4 * c['weight'] for c in sheet['criteria'].values())}"])


if __name__ == "__main__":
    server.serve()
