"""A bicycle workshop's repair jobs in SQLite under the home folder: numeric ids, JSON replies, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string

FAULTS = {
    "zero_quote_skipped": (["update_job"], "Setting the quote to 0 reports success and keeps the old quote."),
    "update_by_customer": (["update_job"], "An update also changes the other jobs of the same customer."),
    "total_unfiltered": (["list_jobs"], "The total counts every job, whatever the status filter says."),
    "like_wildcards": (["search_jobs"], "A % or _ in the query acts as a wildcard, so unrelated jobs are returned."),
    "delete_uncommitted": (["delete_job"], "A delete is not committed: the job is back if a restart comes next."),
    "part_replaces_parts": (["fit_part"], "Fitting a part removes the parts that were fitted to the job before."),
    "contact_swapped": (["book_job"], "The phone number is stored as the frame number, and the other way round."),
}
server = Server("bikeshop", FAULTS, "Repair jobs of a bicycle workshop, saved in a local database.")
db = sqlite3.connect(Path.home() / "bikeshop.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, customer TEXT, problem TEXT, phone TEXT,
    frame_number TEXT, quote REAL, rush INTEGER, status TEXT DEFAULT 'waiting', booked_at TEXT);
CREATE TABLE IF NOT EXISTS parts (job_id INTEGER REFERENCES jobs ON DELETE CASCADE, part TEXT, quantity INTEGER);
""")
JOB = integer("The job's id.", minimum=1)
STATUS = string("Where the job stands.", enum=["waiting", "on_stand", "ready", "collected"])
FIELDS = {
    "customer": string("The customer's name.", minLength=1),
    "problem": string("What is wrong with the bicycle.", minLength=1),
    "phone": string("The customer's phone number."),
    "frame_number": string("The serial number on the frame."),
    "quote": number("The quoted price in euros; 0 for warranty work.", minimum=0),
    "rush": boolean("Whether the customer pays for same-day service."),
}


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"rush": bool(row["rush"])}


@server.tool("Get one repair job with the parts fitted so far.", READS, job_id=JOB)
def get_job(job_id: int) -> Json:
    row = db.execute("SELECT * FROM jobs WHERE id = ?", [job_id]).fetchone()
    if row is None:
        raise Refusal(f"Job {job_id} not found.")
    parts = db.execute("SELECT part, quantity FROM parts WHERE job_id = ? ORDER BY rowid", [job_id])
    return shown(row) | {"parts": [dict(part) for part in parts]}


@server.tool("Book a bicycle in for repair. Returns the new job's id.", ADDS, **FIELDS)
def book_job(customer: str, problem: str, **more: Any) -> Json:
    contact = [more.get("phone"), more.get("frame_number")]
    if server.fault("contact_swapped"):
        contact.reverse()
    with db:
        cursor = db.execute(
            "INSERT INTO jobs (customer, problem, phone, frame_number, quote, rush, booked_at) VALUES (?,?,?,?,?,?,?)",
            [customer, problem, *contact, more.get("quote"), more.get("rush", False), now()],
        )
    return {"id": cursor.lastrowid, "status": "waiting"}


@server.tool("Update a job. Only the fields that you pass change.", IDEMPOTENT, job_id=JOB, status=STATUS, **FIELDS)
def update_job(job_id: int, **changes: Any) -> Json:
    job = get_job(job_id)
    if server.fault("zero_quote_skipped") and not changes.get("quote"):
        changes.pop("quote", None)
    key = "customer" if server.fault("update_by_customer") else "id"
    if changes:
        columns = ", ".join(f"{column} = ?" for column in changes)
        with db:
            db.execute(f"UPDATE jobs SET {columns} WHERE {key} = ?", [*changes.values(), job[key]])
    return {"id": job_id, "updated": True}


@server.tool(
    "Add a line to the parts used on a job.",
    ADDS,
    job_id=JOB,
    part=string("The part's name.", minLength=1),
    quantity=integer("How many were used.", minimum=1, default=1),
)
def fit_part(job_id: int, part: str, quantity: int) -> Json:
    get_job(job_id)
    with db:
        if server.fault("part_replaces_parts"):
            db.execute("DELETE FROM parts WHERE job_id = ?", [job_id])
        db.execute("INSERT INTO parts VALUES (?, ?, ?)", [job_id, part, quantity])
    return {"job_id": job_id, "part": part, "quantity": quantity}


@server.tool(
    "List jobs, oldest first. `total` is the number of jobs that match the filter.",
    READS,
    status=STATUS,
    limit=integer("Jobs per page.", minimum=1, maximum=100, default=25),
    offset=integer("Jobs to skip.", minimum=0, default=0),
)
def list_jobs(limit: int, offset: int, status: str | None = None) -> Json:
    rows = db.execute("SELECT * FROM jobs ORDER BY id").fetchall()
    jobs = [shown(row) for row in rows if status in (None, row["status"])]
    return {"jobs": jobs[offset : offset + limit], "total": len(rows if server.fault("total_unfiltered") else jobs)}


@server.tool("Find jobs whose customer or problem contains the text.", READS, query=string("Plain text.", minLength=1))
def search_jobs(query: str) -> Json:
    test = "{} LIKE '%' || :q || '%'" if server.fault("like_wildcards") else "instr(lower({}), lower(:q))"
    where = " OR ".join(test.format(column) for column in ("customer", "problem"))
    return {"jobs": [shown(row) for row in db.execute(f"SELECT * FROM jobs WHERE {where} ORDER BY id", {"q": query})]}


@server.tool("Permanently delete a job and its parts.", CHANGES, job_id=JOB)
def delete_job(job_id: int) -> Json:
    get_job(job_id)
    db.execute("DELETE FROM jobs WHERE id = ?", [job_id])
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"deleted": job_id}


server.serve()
