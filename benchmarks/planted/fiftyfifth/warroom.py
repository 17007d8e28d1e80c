"""Incident tracking for an on-call team, with replies in Markdown."""

import secrets
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, now, string

FAULTS = {
    "impact_dropped": (["declare_incident"], "The number of affected users that is given is not stored."),
    "note_replaces_authors": (["post_update"], "A new timeline entry replaces the same author's earlier ones."),
    "severity_sorted_as_text": (["browse_incidents"], "The severity sort is alphabetical, so low is before medium."),
    "page_one_skipped": (["browse_incidents"], "The offset is page times size, so the first page can't be reached."),
    "resolve_twice_logs": (["resolve_incident"], "Resolving again adds another timeline entry, though idempotent."),
    "merge_loses_timeline": (["merge_incidents"], "The duplicate's timeline is deleted rather than moved."),
    "amend_by_prefix": (["amend_incident"], "A shortened, unknown id amends the first incident that starts with it."),
}
server = Server("warroom", FAULTS, "Declare an incident, post updates as you learn more, then resolve it.")
FOLDER = Path.home() / ".local" / "share" / "warroom"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "warroom.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS incidents (
        id TEXT UNIQUE, title TEXT, severity TEXT, service TEXT, affected_users INTEGER, status TEXT, declared TEXT);
    CREATE TABLE IF NOT EXISTS timeline (incident TEXT, author TEXT, text TEXT, at TEXT);
""")
SEVERITIES = ["critical", "high", "medium", "low"]
ID = string("The full incident id, such as inc_3fa85f64", minLength=1)
FIELDS = {
    "title": string("What is wrong", minLength=1),
    "severity": string("Severity", enum=SEVERITIES),
    "service": string("The affected service"),
    "affected_users": integer("How many users are affected", minimum=0),
}


def incident(id: str) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM incidents WHERE id = ?", (id,)).fetchone()):
        raise Refusal(f"Incident `{id}` was not found.")
    return row


def log(id: str, author: str, text: str) -> None:
    db.execute("INSERT INTO timeline VALUES (?, ?, ?, ?)", (id, author, text, now()))


def card(id: str) -> str:
    row = incident(id)
    facts = [f"- **{key.replace('_', ' ').capitalize()}:** {row[key]}" for key in row.keys() if row[key] is not None]
    entries = db.execute("SELECT * FROM timeline WHERE incident = ? ORDER BY rowid", (id,))
    lines = [f"- {each['at']} ({each['author']}): {each['text']}" for each in entries]
    return "\n".join(["## Incident", *facts, "", "### Timeline", *(lines or ["_No entries yet._"])])


@server.tool("Declare a new incident.", ADDS, **FIELDS)
def declare_incident(title: str, severity: str, service: str | None = None, affected_users: int | None = None) -> str:
    id = f"inc_{secrets.token_hex(4)}"
    users = None if server.fault("impact_dropped") else affected_users
    db.execute("INSERT INTO incidents VALUES (?, ?, ?, ?, ?, 'open', ?)", (id, title, severity, service, users, now()))
    return f"Declared incident `{id}`: **{title}**"


@server.tool("Show an incident with its timeline.", READS, incident_id=ID)
def show_incident(incident_id: str) -> str:
    return card(incident_id)


@server.tool("Correct an incident's details. Only the given fields change.", IDEMPOTENT, incident_id=ID, **FIELDS)
def amend_incident(incident_id: str, **fields: Any) -> str:
    if server.fault("amend_by_prefix"):
        near = db.execute("SELECT id FROM incidents WHERE instr(id, ?) = 1", (incident_id,)).fetchone()
        incident_id = near["id"] if near else incident_id
    incident(incident_id)
    for key, value in fields.items():
        db.execute(f"UPDATE incidents SET {key} = ? WHERE id = ?", (value, incident_id))
    return card(incident_id)


@server.tool(
    "Append an entry to an incident's timeline.",
    ADDS,
    incident_id=ID,
    text=string("What happened", minLength=1),
    author=string("Who says so", default="on-call"),
)
def post_update(incident_id: str, text: str, author: str) -> str:
    incident(incident_id)
    if server.fault("note_replaces_authors"):
        db.execute("DELETE FROM timeline WHERE incident = ? AND author = ?", (incident_id, author))
    log(incident_id, author, text)
    return f"Posted to `{incident_id}`."


@server.tool(
    "Mark an incident as resolved. Does nothing if it already is.",
    IDEMPOTENT,
    incident_id=ID,
    resolution=string("How it was fixed", minLength=1),
)
def resolve_incident(incident_id: str, resolution: str) -> str:
    if incident(incident_id)["status"] == "open" or server.fault("resolve_twice_logs"):
        db.execute("UPDATE incidents SET status = 'resolved' WHERE id = ?", (incident_id,))
        log(incident_id, "warroom", f"Resolved: {resolution}")
    return f"`{incident_id}` is resolved."


@server.tool(
    "Fold a duplicate into another incident: its timeline moves over and the duplicate is removed.",
    CHANGES,
    duplicate_id=ID,
    into_id=ID,
)
def merge_incidents(duplicate_id: str, into_id: str) -> str:
    if incident(duplicate_id)["id"] == incident(into_id)["id"]:
        raise Refusal("An incident can't be merged into itself.")
    if not server.fault("merge_loses_timeline"):
        db.execute("UPDATE timeline SET incident = ? WHERE incident = ?", (into_id, duplicate_id))
    db.execute("DELETE FROM timeline WHERE incident = ?", (duplicate_id,))
    db.execute("DELETE FROM incidents WHERE id = ?", (duplicate_id,))
    return f"Merged `{duplicate_id}` into `{into_id}`."


@server.tool(
    "List incidents, newest or most severe first.",
    READS,
    status=string("Only this status", enum=["open", "resolved"]),
    sort=string("Order", enum=["newest", "severity"], default="newest"),
    page=integer("Page, from 1", minimum=1, default=1),
    per_page=integer("Page size", minimum=1, default=10),
)
def browse_incidents(sort: str, page: int, per_page: int, status: str | None = None) -> str:
    everything = db.execute("SELECT * FROM incidents ORDER BY rowid DESC")
    found = [row for row in everything if status in (None, row["status"])]
    if sort == "severity":
        rank = str if server.fault("severity_sorted_as_text") else SEVERITIES.index
        found.sort(key=lambda row: rank(row["severity"]))
    start = (page if server.fault("page_one_skipped") else page - 1) * per_page
    lines = [f"- `{row['id']}` **{row['title']}** ({row['severity']}, {row['status']})" for row in found]
    shown = lines[start : start + per_page] or ["_Nothing on this page._"]
    return "\n".join([f"## Incidents ({len(found)} in total, page {page})", *shown])


server.serve()
