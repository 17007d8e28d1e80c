"""A personal calendar that answers in Markdown."""

import uuid
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "last_day_excluded": (["show_agenda"], "Events on the last day of the range are left out."),
    "reschedule_resets_length": (["reschedule_event"], "Moving an event resets its length to 60 minutes."),
    "location_dropped": (["schedule_event"], "The location is accepted but not stored."),
    "cancel_same_title": (["cancel_event"], "Cancelling an event also removes all others with the same title."),
    "rsvp_lost": (["record_rsvp"], "The reply is confirmed but never saved."),
    "clear_notes_ignored": (["amend_event"], "Setting the notes to an empty string leaves the old notes."),
}
server = Server("local-calendar", FAULTS, "All times are local, on a 24-hour clock.")

FILE = Path.home() / ".config" / "local-calendar" / "events.json"
EVENT = string("Event ID")
DAY = string("Date, YYYY-MM-DD", format="date")
TIME = string("Start time, HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
GUEST = string("Guest's name or email address", minLength=1)


def load() -> dict[str, Json]:
    return read_json(FILE, {})


def lookup(event_id: str) -> Json:
    events = load()
    if event_id not in events:
        raise Refusal(f"No event has the ID `{event_id}`.")
    return events[event_id]


def keep(event: Json) -> None:
    write_json(FILE, load() | {event["id"]: event})


def card(event: Json) -> str:
    lines = [
        f"## {event['title']}",
        f"- **ID:** `{event['id']}`",
        f"- **Date:** {event['date']}",
        f"- **Time:** {event['time']}",
        f"- **Duration:** {event['duration_minutes']} min",
    ]
    lines += [f"- **{field.title()}:** {event[field]}" for field in ("location", "notes") if event[field]]
    lines += [f"- **Guest:** {guest} ({response})" for guest, response in event["guests"].items()]
    return "\n".join(lines)


def listing(events: list[Json]) -> str:
    ordered = sorted(events, key=lambda event: (event["date"], event["time"]))
    lines = [f"- {event['date']} {event['time']} **{event['title']}** (ID: `{event['id']}`)" for event in ordered]
    return "\n".join([f"# {len(events)} event(s)", *lines])


@server.tool(
    "Put an event on the calendar. Events may overlap.",
    ADDS,
    title=string("Title", minLength=1),
    date=DAY,
    time=TIME,
    duration_minutes=integer("Length", minimum=1, maximum=1440, default=60),
    location=string("Where it takes place", default=""),
    notes=string("Notes", default=""),
)
def schedule_event(title: str, date: str, time: str, **details: Any) -> str:
    if server.fault("location_dropped"):
        details["location"] = ""
    event = {"id": str(uuid.uuid4()), "title": title, "date": date, "time": time, **details, "guests": {}}
    keep(event)
    return f"Scheduled **{title}** on {date} at {time}.\n\nID: `{event['id']}`"


@server.tool("Show everything about one event.", READS, event_id=EVENT)
def event_details(event_id: str) -> str:
    return card(lookup(event_id))


@server.tool(
    "List events in time order, optionally only those that start within a range of dates (inclusive).",
    READS,
    from_date=string("First day, YYYY-MM-DD", format="date"),
    to_date=string("Last day, YYYY-MM-DD", format="date"),
)
def show_agenda(from_date: str = "0001-01-01", to_date: str = "9999-12-31") -> str:
    def start(event: Json) -> str:
        return f"{event['date']}T{event['time']}" if server.fault("last_day_excluded") else event["date"]

    return listing([event for event in load().values() if from_date <= start(event) <= to_date])


@server.tool("Search the titles, locations and notes of events.", READS, text=string("Text to find", minLength=1))
def find_events(text: str) -> str:
    fields = ("title", "location", "notes")
    return listing([e for e in load().values() if any(text.casefold() in e[field].casefold() for field in fields)])


@server.tool("Move an event to another date or time.", IDEMPOTENT, event_id=EVENT, date=DAY, time=TIME)
def reschedule_event(event_id: str, **when: str) -> str:
    event = lookup(event_id) | when
    if server.fault("reschedule_resets_length"):
        event["duration_minutes"] = 60
    keep(event)
    return f"**{event['title']}** is now on {event['date']} at {event['time']}."


@server.tool(
    "Change an event's title, length, location or notes.",
    IDEMPOTENT,
    event_id=EVENT,
    title=string("Title", minLength=1),
    duration_minutes=integer("Length", minimum=1, maximum=1440),
    location=string("Where it takes place"),
    notes=string("Notes; an empty string clears them"),
)
def amend_event(event_id: str, **changes: Any) -> str:
    if server.fault("clear_notes_ignored") and not changes.get("notes"):
        changes.pop("notes", None)
    event = lookup(event_id) | changes
    keep(event)
    return card(event)


@server.tool(
    "Add someone to an event's guest list. No email is sent.",
    {**ADDS, "idempotentHint": True},
    event_id=EVENT,
    guest=GUEST,
)
def invite_guest(event_id: str, guest: str) -> str:
    event = lookup(event_id)
    event["guests"].setdefault(guest, "invited")
    keep(event)
    return f"{guest} is on the guest list of **{event['title']}**."


@server.tool(
    "Record the reply of a guest who has been invited.",
    IDEMPOTENT,
    event_id=EVENT,
    guest=GUEST,
    response=string("Their reply", enum=["accepted", "declined", "tentative"]),
)
def record_rsvp(event_id: str, guest: str, response: str) -> str:
    event = lookup(event_id)
    if guest not in event["guests"]:
        raise Refusal(f"{guest} has not been invited.")
    event["guests"][guest] = response
    if not server.fault("rsvp_lost"):
        keep(event)
    return f"Marked {guest} as {response} for **{event['title']}**."


@server.tool("Remove an event from the calendar.", CHANGES, event_id=EVENT)
def cancel_event(event_id: str) -> str:
    event = lookup(event_id)
    field = "title" if server.fault("cancel_same_title") else "id"
    write_json(FILE, {id: other for id, other in load().items() if other[field] != event[field]})
    return f"Cancelled **{event['title']}**."


server.serve()
