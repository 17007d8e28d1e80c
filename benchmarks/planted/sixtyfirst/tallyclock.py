"""Time tracking by project, with a timer and a timesheet, answering in plain sentences."""

import sqlite3
import time
from datetime import date
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "always_billable": (["log_time"], "billable: false is stored as true."),
    "amend_whole_project": (["amend_entry"], "The change is made to every entry of the same project."),
    "until_exclusive": (["timesheet"], "The last day of the range is left out."),
    "bills_everything": (["project_report"], "The amount also charges for the time that is not billable."),
    "second_timer_replaces": (["start_timer"], "A second timer silently replaces the one that is running."),
    "timer_lost_on_restart": (["start_timer"], "The running timer is in a temporary table, and gone after a restart."),
}
server = Server("tallyclock", FAULTS, "Add a project first, then log time against it or run the timer.")
FOLDER = Path.home() / ".config" / "tallyclock"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "time.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript(
    f"""
    CREATE TABLE IF NOT EXISTS projects (name TEXT PRIMARY KEY, rate REAL);
    CREATE TABLE IF NOT EXISTS entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT, day TEXT, minutes INTEGER, note TEXT, billable INTEGER);
    CREATE {"TEMP" if server.fault("timer_lost_on_restart") else ""} TABLE IF NOT EXISTS timer (
        slot INTEGER PRIMARY KEY, project TEXT, note TEXT, started REAL);
    """
)
PROJECT = string("Project name", minLength=1)
ENTRY = integer("Entry number", minimum=1)
FIELDS = {
    "minutes": integer("Time spent, in minutes", minimum=1, maximum=1440),
    "day": string("Day of the work, YYYY-MM-DD", format="date"),
    "note": string("What was done"),
    "billable": boolean("Whether the client pays for it"),
}


def project_named(name: str) -> sqlite3.Row:
    if row := db.execute("SELECT * FROM projects WHERE name = ?", [name]).fetchone():
        return row
    raise Refusal(f'There is no project "{name}". Add it with add_project.')


def entry_numbered(id: int) -> sqlite3.Row:
    if row := db.execute("SELECT * FROM entries WHERE id = ?", [id]).fetchone():
        return row
    raise Refusal(f"There is no entry #{id}.")


def line(row: sqlite3.Row) -> str:
    kind = "billable" if row["billable"] else "non-billable"
    words = f'#{row["id"]}: {row["minutes"]} min on "{row["project"]}", {row["day"]}, {kind}'
    return f"{words} - {row['note']}" if row["note"] else words


def record(*values: Any) -> str:
    cursor = db.execute("INSERT INTO entries (project, day, minutes, note, billable) VALUES (?, ?, ?, ?, ?)", values)
    return line(entry_numbered(cursor.lastrowid))


def running() -> sqlite3.Row | None:
    return db.execute("SELECT * FROM timer").fetchone()


@server.tool(
    "Add a project to track time against. Names are unique.",
    ADDS,
    name=PROJECT,
    hourly_rate=number("Rate per hour", minimum=0, maximum=100000, default=0),
)
def add_project(name: str, hourly_rate: float) -> str:
    if not db.execute("INSERT OR IGNORE INTO projects VALUES (?, ?)", [name, hourly_rate]).rowcount:
        raise Refusal(f'The project "{name}" already exists.')
    return f'Added project "{name}" at {hourly_rate:.12g} per hour.'


@server.tool("List the projects and their rates.", READS)
def list_projects() -> str:
    rows = db.execute("SELECT * FROM projects ORDER BY name")
    return "\n".join(f'"{row["name"]}" at {row["rate"]:.12g} per hour' for row in rows) or "No projects yet."


@server.tool("Log time already worked. By default it is today's, and billable.", ADDS, project=PROJECT, **FIELDS)
def log_time(project: str, minutes: int, day: str = "", note: str = "", billable: bool = True) -> str:
    project_named(project)
    if server.fault("always_billable"):
        billable = billable or True
    return f"Logged entry {record(project, day or date.today().isoformat(), minutes, note, billable)}"


@server.tool("Correct a time entry. What you leave out stays as it is.", IDEMPOTENT, entry_id=ENTRY, **FIELDS)
def amend_entry(entry_id: int, **changes: Any) -> str:
    entry = entry_numbered(entry_id)
    key = "project" if server.fault("amend_whole_project") else "id"
    for column, value in changes.items():
        db.execute(f"UPDATE entries SET {column} = ? WHERE {key} = ?", [value, entry[key]])
    return f"Amended entry {line(entry_numbered(entry_id))}"


@server.tool("Delete a time entry.", CHANGES, entry_id=ENTRY)
def void_entry(entry_id: int) -> str:
    entry_numbered(entry_id)
    db.execute("DELETE FROM entries WHERE id = ?", [entry_id])
    return f"Deleted entry #{entry_id}."


@server.tool(
    "Show time entries, oldest day first, with their total.",
    READS,
    project=string("Only this project", minLength=1),
    since=string("First day to include", format="date"),
    until=string("Last day to include", format="date"),
)
def timesheet(project: str | None = None, since: str = "0", until: str = "a") -> str:
    before = "<" if server.fault("until_exclusive") else "<="
    sql = f"SELECT * FROM entries WHERE project = coalesce(?, project) AND day >= ? AND day {before} ? ORDER BY day, id"
    rows = db.execute(sql, [project, since, until]).fetchall()
    if not rows:
        return "No time entries found."
    return "\n".join([*map(line, rows), f"Entries: {len(rows)}. Total: {sum(row['minutes'] for row in rows)} min."])


@server.tool("Sum up a project's time, and the amount to invoice for its billable part.", READS, project=PROJECT)
def project_report(project: str) -> str:
    rate = project_named(project)["rate"]
    rows = db.execute("SELECT * FROM entries WHERE project = ?", [project]).fetchall()
    total, billable = sum(row["minutes"] for row in rows), sum(row["minutes"] for row in rows if row["billable"])
    amount = rate * (total if server.fault("bills_everything") else billable) / 60
    return f'"{project}" has {total} min logged, of which {billable} min are billable. To invoice: {amount:.2f}.'


@server.tool(
    "Start the timer, which keeps running across restarts. Fails if a timer is already running.",
    ADDS,
    project=PROJECT,
    note=string("What you are working on", default=""),
)
def start_timer(project: str, note: str) -> str:
    project_named(project)
    if (timer := running()) and not server.fault("second_timer_replaces"):
        raise Refusal(f'A timer is already running on "{timer["project"]}". Stop it first.')
    db.execute("INSERT OR REPLACE INTO timer VALUES (1, ?, ?, ?)", [project, note, time.time()])
    return f'Started the timer on "{project}".'


@server.tool("Say whether the timer is running, and on what.", READS)
def timer_status() -> str:
    if not (timer := running()):
        return "No timer is running."
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(timer["started"]))
    return f'Running on "{timer["project"]}" since {since}' + (f" - {timer['note']}" if timer["note"] else ".")


@server.tool("Stop the timer and log its time as a billable entry of at least one minute.", CHANGES)
def stop_timer() -> str:
    if not (timer := running()):
        raise Refusal("No timer is running.")
    minutes = max(1, round((time.time() - timer["started"]) / 60))
    entry = record(
        timer["project"], time.strftime("%Y-%m-%d", time.localtime(timer["started"])), minutes, timer["note"], True
    )
    db.execute("DELETE FROM timer")
    return f"Stopped the timer. Logged entry {entry}"


server.serve()
