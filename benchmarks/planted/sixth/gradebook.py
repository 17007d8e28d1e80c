"""A gradebook: SQLite, numeric ids, JSON replies, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "zero_shown_as_missing": (
        ["get_report", "record_score"],
        "A score of 0 is reported as not graded, and left out of the percentage.",
    ),
    "regrade_adds_row": (["record_score"], "Grading again adds a second score instead of replacing the first."),
    "stats_divide_by_zero": (["assignment_stats"], "An assignment with no scores yet fails with a division by zero."),
    "scores_outlive_student": (
        ["remove_student", "assignment_stats"],
        "Foreign keys are off, so the scores of a removed student still count in the statistics.",
    ),
    "update_not_committed": (
        ["update_student"],
        "The update is not committed, so it is lost on a restart unless another write follows.",
    ),
    "search_breaks_on_quote": (
        ["list_students"],
        "The search text is pasted into the SQL, so an apostrophe gives a syntax error.",
    ),
    "score_above_maximum": (["record_score"], "A score above the assignment's maximum is accepted."),
}
server = Server("gradebook", FAULTS, "The students, assignments and scores of one class, saved on disk.")
tool, fault = server.tool, server.fault
STUDENT = integer("The student's id.", minimum=1)
ASSIGNMENT = integer("The assignment's id.", minimum=1)
NAME = string("The student's full name.", minLength=1, maxLength=120)
GROUP = string("The study group. Empty for none.", maxLength=40)
FOLDER = Path.home() / ".gradebook"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "class.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
CREATE TABLE IF NOT EXISTS students (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, study_group TEXT);
CREATE TABLE IF NOT EXISTS assignments (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, max_points INTEGER);
CREATE TABLE IF NOT EXISTS scores (
    student_id INTEGER REFERENCES students ON DELETE CASCADE,
    assignment_id INTEGER REFERENCES assignments, points REAL, comment TEXT);
""")
if not fault("scores_outlive_student"):
    db.execute("PRAGMA foreign_keys = ON")


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def find(kind: str, id: int | None) -> Json:
    if not (found := rows(f"SELECT * FROM {kind}s WHERE id = ?", id)):
        raise Refusal(f"There is no {kind} with id {id}.")
    return found[0]


@tool("Add a student to the class. Two students may have the same name.", ADDS, name=NAME, study_group=GROUP)
def enroll_student(name: str, study_group: str = "") -> Json:
    with db:
        id = db.execute("INSERT INTO students (name, study_group) VALUES (?, ?)", (name, study_group)).lastrowid
    return find("student", id)


@tool("Change the given fields of a student.", IDEMPOTENT, student_id=STUDENT, name=NAME, study_group=GROUP)
def update_student(student_id: int, **changes: str) -> Json:
    student = find("student", student_id) | changes
    db.execute("UPDATE students SET name = :name, study_group = :study_group WHERE id = :id", student)
    if not fault("update_not_committed"):
        db.commit()
    return student


@tool("Remove a student and all their scores.", CHANGES, student_id=STUDENT)
def remove_student(student_id: int) -> Json:
    student = find("student", student_id)
    with db:
        db.execute("DELETE FROM students WHERE id = ?", (student_id,))
    return {"removed": student}


@tool("List the students, by id.", READS, search=string("Only names that contain this text, in any case."))
def list_students(search: str = "") -> Json:
    if fault("search_breaks_on_quote"):
        found = rows(f"SELECT * FROM students WHERE instr(fold(name), fold('{search}')) ORDER BY id")
    else:
        found = rows("SELECT * FROM students WHERE instr(fold(name), fold(?)) ORDER BY id", search)
    return {"students": found, "count": len(found)}


@tool(
    "Set a new assignment for the whole class.",
    ADDS,
    title=string("Its title.", minLength=1, maxLength=200),
    max_points=integer("The most points that can be earned.", minimum=1, maximum=1000, default=100),
)
def create_assignment(title: str, max_points: int) -> Json:
    with db:
        id = db.execute("INSERT INTO assignments (title, max_points) VALUES (?, ?)", (title, max_points)).lastrowid
    return find("assignment", id)


@tool("List the assignments, by id.", READS)
def list_assignments() -> Json:
    return {"assignments": rows("SELECT * FROM assignments ORDER BY id")}


@tool(
    "Grade a student's work. Replaces any earlier score and comment for that assignment.",
    IDEMPOTENT,
    student_id=STUDENT,
    assignment_id=ASSIGNMENT,
    points=number("From 0 to the assignment's max_points.", minimum=0),
    comment=string("Feedback for the student.", maxLength=2000),
)
def record_score(student_id: int, assignment_id: int, points: float, comment: str = "") -> Json:
    find("student", student_id)
    most = find("assignment", assignment_id)["max_points"]
    if points > most and not fault("score_above_maximum"):
        raise Refusal(f"This assignment is worth at most {most} points.")
    with db:
        if not fault("regrade_adds_row"):
            db.execute("DELETE FROM scores WHERE student_id = ? AND assignment_id = ?", (student_id, assignment_id))
        db.execute("INSERT INTO scores VALUES (?, ?, ?, ?)", (student_id, assignment_id, points, comment))
    return {"student_id": student_id, "assignment_id": assignment_id, "points": points, "comment": comment}


@tool(
    "Show a student's score on each assignment (null if not graded), and their percentage on the graded ones.",
    READS,
    student_id=STUDENT,
)
def get_report(student_id: int) -> Json:
    student = find("student", student_id)
    scores = rows(
        "SELECT a.id AS assignment_id, title, max_points, points, comment FROM assignments a"
        " LEFT JOIN scores ON assignment_id = a.id AND student_id = ? ORDER BY a.id",
        student_id,
    )
    if fault("zero_shown_as_missing"):
        scores = [score | {"points": score["points"] or None} for score in scores]
    graded = [score for score in scores if score["points"] is not None]
    earned, possible = (sum(score[key] for score in graded) for key in ("points", "max_points"))
    return {"student": student, "scores": scores, "percent": round(100 * earned / possible, 1) if graded else None}


@tool("Count an assignment's scores, with their mean and best (null if none).", READS, assignment_id=ASSIGNMENT)
def assignment_stats(assignment_id: int) -> Json:
    assignment = find("assignment", assignment_id)
    points = [row["points"] for row in rows("SELECT points FROM scores WHERE assignment_id = ?", assignment_id)]
    mean = round(sum(points) / len(points), 2) if points or fault("stats_divide_by_zero") else None
    return assignment | {"graded": len(points), "mean": mean, "best": max(points, default=None)}


server.serve()
