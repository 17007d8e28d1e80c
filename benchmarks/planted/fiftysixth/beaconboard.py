"""A self-hosted status page: incidents and their public timelines, in SQLite."""

import secrets
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "amend_republishes": (["amend_incident"], "An amendment that leaves out `public` makes a private incident public."),
    "page_overlaps": (["list_incidents"], "Each later page starts with the last incident of the page before."),
    "total_unfiltered": (["list_incidents"], "The total counts every incident, whatever the filters."),
    "search_quote": (["search_incidents"], "A search for text with an apostrophe fails with an SQL error."),
    "resolve_repeats": (["resolve_incident"], "Resolving a resolved incident adds another closing entry."),
    "post_after_resolve": (["post_update"], "An update is accepted on a resolved incident, and reopens it."),
    "retract_all": (["retract_update"], "Retracting one entry removes every entry of the incident at that stage."),
}
server = Server("beaconboard", FAULTS, "Declare an incident, post updates as you learn more, then resolve it.")

folder = Path.home() / ".beaconboard"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "status.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS incidents (
        id TEXT PRIMARY KEY, title TEXT, component TEXT, impact TEXT, affected_users INTEGER,
        public INTEGER, stage TEXT, declared_at TEXT);
    CREATE TABLE IF NOT EXISTS updates (
        update_id INTEGER PRIMARY KEY AUTOINCREMENT, incident_id TEXT REFERENCES incidents ON DELETE CASCADE,
        stage TEXT, message TEXT, posted_at TEXT);
""")

ID = string("Incident id, such as inc_3fa85f64")
IMPACTS = ["minor", "major", "critical"]
STAGES = ["investigating", "identified", "monitoring"]


def ok(data: Any, **meta: Any) -> Json:
    return {"ok": True, "data": data} | ({"meta": meta} if meta else {})


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"public": bool(row["public"])}


def incident(incident_id: str) -> Json:
    row = db.execute("SELECT * FROM incidents WHERE id = ?", [incident_id]).fetchone()
    if row is None:
        raise Refusal(f"Incident {incident_id} not found")
    return shown(row)


def add_entry(incident_id: str, stage: str, message: str) -> Json:
    db.execute("UPDATE incidents SET stage = ? WHERE id = ?", [stage, incident_id])
    sql = "INSERT INTO updates VALUES (NULL, ?, ?, ?, ?)"
    number = db.execute(sql, [incident_id, stage, message, now()]).lastrowid
    return dict(db.execute("SELECT * FROM updates WHERE update_id = ?", [number]).fetchone())


@server.tool(
    "Declare a new incident. It starts in the investigating stage.",
    ADDS,
    title=string("Headline", minLength=1),
    component=string("The affected component, such as API", minLength=1),
    impact=string("How bad it is", enum=IMPACTS, default="minor"),
    affected_users=integer("Estimated number of users affected", minimum=0),
    public=boolean("Show on the public page", default=True),
)
def declare_incident(title: str, component: str, impact: str, public: bool, affected_users: int | None = None) -> Json:
    key = f"inc_{secrets.token_hex(4)}"
    values = [key, title, component, impact, affected_users, public, STAGES[0], now()]
    db.execute("INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
    return ok(incident(key))


@server.tool("Get an incident with its timeline, oldest entry first.", READS, incident_id=ID)
def get_incident(incident_id: str) -> Json:
    rows = db.execute("SELECT * FROM updates WHERE incident_id = ? ORDER BY update_id", [incident_id])
    return ok(incident(incident_id) | {"timeline": [dict(row) for row in rows]})


@server.tool(
    "Correct an incident's details. Only the fields given are changed.",
    IDEMPOTENT,
    incident_id=ID,
    title=string("Headline", minLength=1),
    component=string("The affected component", minLength=1),
    impact=string("How bad it is", enum=IMPACTS),
    affected_users=integer("Estimated number of users affected", minimum=0),
    public=boolean("Show on the public page"),
)
def amend_incident(incident_id: str, **changes: Any) -> Json:
    incident(incident_id)
    if server.fault("amend_republishes"):
        changes.setdefault("public", True)
    for column, value in changes.items():
        db.execute(f"UPDATE incidents SET {column} = ? WHERE id = ?", [value, incident_id])
    return ok(incident(incident_id))


@server.tool(
    "List incidents, newest first.",
    READS,
    impact=string("Only this impact", enum=IMPACTS),
    stage=string("Only this stage", enum=[*STAGES, "resolved"]),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Incidents per page", minimum=1, maximum=100, default=20),
)
def list_incidents(page: int, per_page: int, **filters: str) -> Json:
    rows = db.execute("SELECT * FROM incidents ORDER BY rowid DESC").fetchall()
    found = [shown(row) for row in rows if all(row[key] == value for key, value in filters.items())]
    start = (page - 1) * per_page
    if server.fault("page_overlaps"):
        start = max(start - 1, 0)
    total = len(rows if server.fault("total_unfiltered") else found)
    return ok(found[start : start + per_page], page=page, per_page=per_page, total=total)


@server.tool("Find incidents whose title contains the text.", READS, query=string("Text to look for", minLength=1))
def search_incidents(query: str) -> Json:
    if server.fault("search_quote"):
        rows = db.execute(f"SELECT * FROM incidents WHERE instr(lower(title), lower('{query}')) ORDER BY rowid DESC")
    else:
        rows = db.execute("SELECT * FROM incidents WHERE instr(lower(title), lower(?)) ORDER BY rowid DESC", [query])
    return ok([shown(row) for row in rows])


@server.tool(
    "Add an entry to an incident's timeline and move the incident to that stage. Fails if the incident is resolved.",
    ADDS,
    incident_id=ID,
    message=string("What to tell customers", minLength=1),
    stage=string("New stage; the current one if left out", enum=STAGES),
)
def post_update(incident_id: str, message: str, stage: str | None = None) -> Json:
    current = incident(incident_id)["stage"]
    if current == "resolved":
        if not server.fault("post_after_resolve"):
            raise Refusal(f"Incident {incident_id} is resolved and takes no more updates")
        current = STAGES[0]
    return ok(add_entry(incident_id, stage or current, message))


@server.tool(
    "Remove one timeline entry. The incident's stage stays as it is.",
    CHANGES,
    update_id=integer("The entry's update_id"),
)
def retract_update(update_id: int) -> Json:
    row = db.execute("SELECT * FROM updates WHERE update_id = ?", [update_id]).fetchone()
    if row is None:
        raise Refusal(f"Update {update_id} not found")
    if server.fault("retract_all"):
        db.execute("DELETE FROM updates WHERE incident_id = ? AND stage = ?", [row["incident_id"], row["stage"]])
    db.execute("DELETE FROM updates WHERE update_id = ?", [update_id])
    return ok({"retracted": update_id})


@server.tool(
    "Mark an incident resolved, with a closing timeline entry. Does nothing if it is already resolved.",
    IDEMPOTENT,
    incident_id=ID,
    message=string("Closing message", minLength=1, default="This incident has been resolved."),
)
def resolve_incident(incident_id: str, message: str) -> Json:
    if incident(incident_id)["stage"] != "resolved" or server.fault("resolve_repeats"):
        add_entry(incident_id, "resolved", message)
    return ok(incident(incident_id))


@server.tool("Permanently delete an incident and its timeline.", CHANGES, incident_id=ID)
def delete_incident(incident_id: str) -> Json:
    incident(incident_id)
    db.execute("DELETE FROM incidents WHERE id = ?", [incident_id])
    return ok({"deleted": incident_id})


server.serve()
