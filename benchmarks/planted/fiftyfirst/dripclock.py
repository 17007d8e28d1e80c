"""A timesheet: one tool with an action argument for all changes, two for reading, and SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "amend_makes_billable": (["time_entry"], "An amend that omits billable sets it back to true."),
    "failed_split_shortens": (["time_entry"], "A split refused for a full day still takes the minutes off the entry."),
    "amend_skips_cap": (["time_entry"], "An amend can take a day past 1440 minutes."),
    "removed_still_summed": (["project_report"], "Removed entries are still counted and summed."),
    "hours_as_clock": (["project_report"], "hours has the minutes after the point, so 90 minutes are 1.3 hours."),
    "limit_before_filter": (["timesheet"], "The limit is applied before the project filter, so matches go missing."),
    "quote_breaks_search": (["timesheet"], "An apostrophe in contains gives an SQL syntax error."),
}
server = Server("dripclock", FAULTS, "Time worked, in whole minutes, by project and day.", True)
FOLDER = Path.home() / ".local" / "share" / "dripclock"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "time.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute("""CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT, day TEXT, minutes INTEGER, note TEXT, billable INTEGER, removed INTEGER DEFAULT 0)""")
PROJECT = string("Project name; case matters", minLength=1, maxLength=80)
# For each action, the arguments it needs and those it may also take.
ACTIONS = {
    "log": (["project", "day", "minutes"], ["note", "billable"]),
    "show": (["id"], []),
    "amend": (["id"], ["project", "day", "minutes", "note", "billable"]),
    "split": (["id", "day", "minutes"], []),
    "remove": (["id"], []),
}


def select(where: str, *values: Any) -> list[Json]:
    query = f"SELECT id, project, day, minutes, note, billable FROM entries WHERE NOT removed AND {where}"
    return [dict(row) | {"billable": bool(row["billable"])} for row in db.execute(query, values)]


def check_room(day: str, minutes: int, besides: int = 0) -> None:
    used = sum(entry["minutes"] for entry in select("day = ? AND id != ?", day, besides))
    if used + minutes > 1440:
        raise Refusal(f"{day} has room for only {max(1440 - used, 0)} more minutes")


def log(project: str, day: str, minutes: int, note: str = "", billable: bool = True) -> Json:
    check_room(day, minutes)
    query = "INSERT INTO entries (project, day, minutes, note, billable) VALUES (?, ?, ?, ?, ?)"
    return show(db.execute(query, (project, day, minutes, note, billable)).lastrowid or 0)


def show(id: int) -> Json:
    found = select("id = ?", id)
    if not found:
        raise Refusal(f"Entry {id} does not exist")
    return found[0]


def amend(id: int, **changes: Any) -> Json:
    entry = show(id) | ({"billable": True} if server.fault("amend_makes_billable") else {}) | changes
    if not server.fault("amend_skips_cap"):
        check_room(entry["day"], entry["minutes"], besides=id)
    columns = "project = :project, day = :day, minutes = :minutes, note = :note, billable = :billable"
    db.execute(f"UPDATE entries SET {columns} WHERE id = :id", entry)
    return show(id)


def split(id: int, day: str, minutes: int) -> Json:
    entry = show(id)
    if minutes >= entry["minutes"]:
        raise Refusal(f"minutes must be less than the entry's {entry['minutes']}")
    if day != entry["day"] and not server.fault("failed_split_shortens"):
        check_room(day, minutes)
    db.execute("UPDATE entries SET minutes = minutes - ? WHERE id = ?", (minutes, id))
    return log(entry["project"], day, minutes, entry["note"], entry["billable"])


def remove(id: int) -> Json:
    show(id)
    db.execute("UPDATE entries SET removed = 1 WHERE id = ?", [id])
    return {"id": id, "removed": True}


@server.tool(
    "Manage time entries. log: add one (project, day, minutes; optionally note, billable). show: get one (id). "
    "amend: change only the fields given (id). split: move some of an entry's minutes to a new entry on the given day, "
    "and return that (id, day, minutes). remove: delete one (id). A day's entries never exceed 1440 minutes in all. "
    "A refused call changes nothing.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    id=integer("The entry's id", minimum=1),
    project=PROJECT,
    day=string("The day worked", format="date"),
    minutes=integer("Minutes worked, or for split the minutes to move", minimum=1, maximum=1440),
    note=string("What was done", maxLength=2000),
    billable=boolean("Whether the client pays for it; a new entry is billable unless this is false"),
)
def time_entry(action: str, **given: Any) -> Json:
    needed, optional = ACTIONS[action]
    if missing := [key for key in needed if key not in given]:
        raise Refusal(f"{action} requires {', '.join(missing)}")
    if extra := [key for key in given if key not in needed + optional]:
        raise Refusal(f"{action} does not take {', '.join(extra)}")
    handlers: Json = {"log": log, "show": show, "amend": amend, "split": split, "remove": remove}
    return handlers[action](**given)


@server.tool(
    "List the entries that match, latest day first.",
    READS,
    project=PROJECT,
    contains=string("Only entries whose note contains exactly this text", minLength=1, maxLength=200),
    limit=integer("Most entries to return", minimum=1, maximum=500, default=50),
)
def timesheet(limit: int, project: str = "", contains: str = "") -> Json:
    if server.fault("quote_breaks_search"):
        found = select(f"instr(note, '{contains}') ORDER BY day DESC, id DESC")
    else:
        found = select("instr(note, ?) ORDER BY day DESC, id DESC", contains)
    if server.fault("limit_before_filter"):
        found = found[:limit]
    return {"entries": [entry for entry in found if project in ("", entry["project"])][:limit]}


@server.tool("Total each project's entries. hours is the minutes divided by 60, rounded to two places.", READS)
def project_report() -> Json:
    where = "1" if server.fault("removed_still_summed") else "NOT removed"
    sums = "count(*) AS entry_count, sum(minutes) AS minutes, sum(minutes * billable) AS billable_minutes"
    query = f"SELECT project, {sums} FROM entries WHERE {where} GROUP BY project ORDER BY project"
    projects = [dict(row) for row in db.execute(query)]
    for project in projects:
        hours, minutes = divmod(project["minutes"], 60)
        project["hours"] = round(hours + minutes / (100 if server.fault("hours_as_clock") else 60), 2)
    return {"projects": projects, "total_minutes": sum(project["minutes"] for project in projects)}


server.serve()
