"""A calendar of all-day events with guests: SQLite, numeric ids, structured replies and numbered pages."""

import sqlite3
from datetime import date
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "false_ignored": (["edit_event"], "Setting tentative to false is ignored."),
    "edit_allows_backwards": (["edit_event"], "An edit can put the last day before the first, which it should refuse."),
    "reschedule_keeps_end": (["reschedule_event"], "Rescheduling moves the first day and leaves the last day."),
    "window_misses_ongoing": (["list_events"], "An event that began before from_day and runs into it is left out."),
    "answer_for_all_events": (["record_rsvp"], "A guest's answer also overwrites their answers to other events."),
    "rsvp_not_committed": (["record_rsvp"], "Answers are not committed, so a restart loses those since another write."),
}
server = Server("almanack", FAULTS, "A calendar of all-day events, kept in a local database.", structured=True)
ID = integer("The event's id", minimum=1)
FIELDS = {
    "title": string("What the event is", minLength=1, maxLength=200),
    "first_day": string("The day it starts", format="date"),
    "last_day": string("The day it ends, inclusive; not before first_day", format="date"),
    "place": string("Where it is; may be empty", maxLength=200),
    "tentative": boolean("Whether it is still to be confirmed"),
}
FOLDER = Path.home() / ".local" / "share" / "almanack"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "calendar.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, first_day TEXT, last_day TEXT, place TEXT, tentative INTEGER);
    CREATE TABLE IF NOT EXISTS guests (event INTEGER, guest TEXT, answer TEXT, PRIMARY KEY (event, guest));
""")


def shown(row: sqlite3.Row) -> Json:
    guests = db.execute("SELECT guest, answer FROM guests WHERE event = ? ORDER BY guest", [row["id"]])
    return dict(row) | {"tentative": bool(row["tentative"]), "guests": [dict(guest) for guest in guests]}


def load(event_id: int | None) -> Json:
    if not (row := db.execute("SELECT * FROM events WHERE id = ?", [event_id]).fetchone()):
        raise Refusal(f"Event {event_id} does not exist.")
    return shown(row)


def save(event: Json) -> Json:
    with db:
        cursor = db.execute(
            "REPLACE INTO events VALUES (:id, :title, :first_day, :last_day, :place, :tentative)", event
        )
    return {"event": load(cursor.lastrowid)}


def check_order(event: Json) -> None:
    if event["last_day"] < event["first_day"]:
        raise Refusal("last_day must not be before first_day.")


@server.tool("Add an event. Without last_day it lasts one day.", ADDS, **FIELDS)
def schedule_event(title: str, first_day: str, **more: Any) -> Json:
    defaults = {"id": None, "last_day": first_day, "place": "", "tentative": False}
    event = defaults | {"title": title, "first_day": first_day} | more
    check_order(event)
    return save(event)


@server.tool("Get an event with its guests' answers.", READS, event_id=ID)
def get_event(event_id: int) -> Json:
    return {"event": load(event_id)}


@server.tool(
    "Change the fields given and keep the rest. Fails if the event would end before it starts.",
    IDEMPOTENT,
    event_id=ID,
    **FIELDS,
)
def edit_event(event_id: int, **changes: Any) -> Json:
    if server.fault("false_ignored") and not changes.get("tentative"):
        changes.pop("tentative", None)
    event = load(event_id) | changes
    if not server.fault("edit_allows_backwards"):
        check_order(event)
    return save(event)


@server.tool(
    "Move an event to start on another day. It keeps its length.",
    IDEMPOTENT,
    event_id=ID,
    first_day=string("The new first day", format="date"),
)
def reschedule_event(event_id: int, first_day: str) -> Json:
    event = load(event_id)
    length = date.fromisoformat(event["last_day"]) - date.fromisoformat(event["first_day"])
    try:
        last_day = (date.fromisoformat(first_day) + length).isoformat()
    except OverflowError:
        raise Refusal("The event would end outside the calendar.") from None
    if not server.fault("reschedule_keeps_end"):
        event["last_day"] = last_day
    return save(event | {"first_day": first_day})


@server.tool(
    "List the events that have at least one day in a period, by first day. Without a period, list them all.",
    READS,
    from_day=string("The period's first day", format="date"),
    to_day=string("The period's last day, inclusive", format="date"),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Events on a page", minimum=1, maximum=100, default=20),
)
def list_events(page: int, per_page: int, from_day: str = "0001-01-01", to_day: str = "9999-12-31") -> Json:
    if to_day < from_day:
        raise Refusal("to_day must not be before from_day.")
    rows = db.execute("SELECT * FROM events WHERE first_day <= ? ORDER BY first_day, id", [to_day])
    edge = "first_day" if server.fault("window_misses_ongoing") else "last_day"
    found = [row for row in rows if row[edge] >= from_day]
    events = [shown(row) for row in found[(page - 1) * per_page : page * per_page]]
    return {"events": events, "page": page, "total": len(found), "has_more": page * per_page < len(found)}


@server.tool(
    "Record a guest's answer to one event, replacing any earlier answer of theirs to it.",
    IDEMPOTENT,
    event_id=ID,
    guest=string("The guest's name", minLength=1, maxLength=100),
    answer=string("Whether they will come", enum=["yes", "no", "maybe"]),
)
def record_rsvp(event_id: int, guest: str, answer: str) -> Json:
    load(event_id)
    db.execute("REPLACE INTO guests VALUES (?, ?, ?)", [event_id, guest, answer])
    if server.fault("answer_for_all_events"):
        db.execute("UPDATE guests SET answer = ? WHERE guest = ?", [answer, guest])
    if not server.fault("rsvp_not_committed"):
        db.commit()
    return {"event": load(event_id)}


@server.tool("Delete an event and its guests' answers.", CHANGES, event_id=ID)
def delete_event(event_id: int) -> Json:
    load(event_id)
    with db:
        db.execute("DELETE FROM guests WHERE event = ?", [event_id])
        db.execute("DELETE FROM events WHERE id = ?", [event_id])
    return {"deleted": event_id}


server.serve()
