"""A teacher's pupils and marks in SQLite, with JSON replies and no annotations."""

import sqlite3
from pathlib import Path

from stdio import Json, Refusal, Server, array, integer, mapping, string

FAULTS = {
    "mark_hits_class": (["set_mark"], "Setting a mark changes that assignment's mark for every pupil."),
    "zero_mark_hidden": (["report_card", "set_mark"], "A mark of 0 is missing from the report card."),
    "batch_half_applied": (["import_marks"], "A refused import keeps the marks before the bad row."),
    "roster_repeats": (["roster"], "A pupil is on the roster once for each mark."),
    "quote_breaks_lookup": (["lookup_pupils"], "The text is pasted into SQL, so an apostrophe breaks the search."),
    "transfer_wipes_marks": (["transfer_pupil"], "Moving a pupil to another class deletes the pupil's marks."),
}
server = Server("gradebook", FAULTS)
(Path.home() / ".gradebook").mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(Path.home() / ".gradebook" / "school.sqlite")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS pupils (pupil_id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, class_name TEXT);
    CREATE TABLE IF NOT EXISTS marks (
        pupil_id INTEGER REFERENCES pupils ON DELETE CASCADE, assignment TEXT, points INTEGER,
        PRIMARY KEY (pupil_id, assignment)
    );
""")
PUPIL = integer("The pupil's id")
CLASS = string("Class, such as 7b", minLength=1)
MARK = {
    "pupil_id": PUPIL,
    "assignment": string("Title of the assignment", minLength=1),
    "points": integer("Points earned", minimum=0, maximum=100),
}


def rows(query: str, *values: object) -> list[Json]:
    return [dict(row) for row in db.execute(query, values)]


def find(pupil_id: int) -> Json:
    found = rows("SELECT * FROM pupils WHERE pupil_id = ?", pupil_id)
    if not found:
        raise Refusal(f"No pupil has the id {pupil_id}.")
    return found[0]


def put(pupil_id: int, assignment: str, points: int) -> None:
    find(pupil_id)
    db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (pupil_id, assignment, points))


@server.tool("Enrol a new pupil in a class.", name=string("Full name", minLength=1), class_name=CLASS)
def enrol_pupil(name: str, class_name: str) -> Json:
    with db:
        return find(db.execute("INSERT INTO pupils VALUES (NULL, ?, ?)", (name, class_name)).lastrowid or 0)


@server.tool("List the pupils, of all classes or of one.", class_name=CLASS)
def roster(class_name: str | None = None) -> list[Json]:
    join = "LEFT JOIN marks USING (pupil_id)" if server.fault("roster_repeats") else ""
    query = f"SELECT pupils.* FROM pupils {join} WHERE ? IS NULL OR class_name = ? ORDER BY pupil_id"
    return rows(query, class_name, class_name)


@server.tool("Find pupils by a part of their name.", text=string("Part of a name", minLength=1))
def lookup_pupils(text: str) -> list[Json]:
    if server.fault("quote_breaks_lookup"):
        return rows(f"SELECT * FROM pupils WHERE instr(lower(name), lower('{text}'))")
    return rows("SELECT * FROM pupils WHERE instr(lower(name), lower(?))", text)


@server.tool("Set a pupil's mark for an assignment, replacing an earlier mark for it.", **MARK)
def set_mark(pupil_id: int, assignment: str, points: int) -> Json:
    with db:
        put(pupil_id, assignment, points)
        if server.fault("mark_hits_class"):
            db.execute("UPDATE marks SET points = ? WHERE assignment = ?", (points, assignment))
    return {"status": "saved"}


@server.tool(
    "Set many marks, replacing earlier ones. If any row is bad, none is saved.",
    marks=array("The marks", minItems=1, items=mapping("One mark", properties=MARK, required=list(MARK))),
)
def import_marks(marks: list[Json]) -> Json:
    with db:
        for mark in marks:
            put(**mark)
            if server.fault("batch_half_applied"):
                db.commit()
    return {"imported": len(marks)}


@server.tool("Get a pupil with all marks and their average.", pupil_id=PUPIL)
def report_card(pupil_id: int) -> Json:
    marks = rows("SELECT assignment, points FROM marks WHERE pupil_id = ? ORDER BY assignment", pupil_id)
    if server.fault("zero_mark_hidden"):
        marks = [mark for mark in marks if mark["points"]]
    average = round(sum(mark["points"] for mark in marks) / len(marks), 1) if marks else None
    return find(pupil_id) | {"marks": marks, "average": average}


@server.tool("Move a pupil to another class.", pupil_id=PUPIL, class_name=CLASS)
def transfer_pupil(pupil_id: int, class_name: str) -> Json:
    name = find(pupil_id)["name"]
    with db:
        if server.fault("transfer_wipes_marks"):
            db.execute("INSERT OR REPLACE INTO pupils VALUES (?, ?, ?)", (pupil_id, name, class_name))
        else:
            db.execute("UPDATE pupils SET class_name = ? WHERE pupil_id = ?", (class_name, pupil_id))
    return find(pupil_id)


@server.tool("Withdraw a pupil from the school, deleting the pupil and the marks.", pupil_id=PUPIL)
def withdraw_pupil(pupil_id: int) -> Json:
    find(pupil_id)
    with db:
        db.execute("DELETE FROM pupils WHERE pupil_id = ?", (pupil_id,))
    return {"status": "withdrawn"}


server.serve()
