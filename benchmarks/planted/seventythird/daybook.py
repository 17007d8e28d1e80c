"""A personal calendar with attendees and reminders, kept in a JSON file."""

import secrets
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "zero_reminder": (["schedule_event"], "A reminder of 0 minutes is stored as the default of 10."),
    "private_stuck": (["amend_event"], "Setting private to false is ignored."),
    "invite_replaces": (["invite_attendees"], "New attendees replace the ones who were invited earlier."),
    "last_day_excluded": (["agenda"], "Events on the last day of the range are left out."),
    "conflict_still_moves": (["reschedule_event"], "A move that is refused for a conflict is saved all the same."),
    "dry_run_purges": (["purge_before"], "A dry run deletes the events."),
}
server = Server("daybook", FAULTS, structured=True)
FILE = Path.home() / ".config" / "daybook" / "events.json"
ID = string("Event id")
DAY = string("Day, as YYYY-MM-DD", format="date")
TIME = string("Start time, 24-hour HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
DETAILS = {
    "summary": string("Title of the event", minLength=1),
    "location": string("Where it takes place"),
    "notes": string("Free-form notes"),
    "private": boolean("Mark the event as private"),
    "reminder_minutes": integer("Minutes before the start to remind; 0 is at the start", minimum=0, maximum=40320),
}


def ok(**data: Any) -> Json:
    return {"success": True, "data": data}


def opened(event_id: str) -> tuple[Json, Json]:
    events = read_json(FILE, {})
    if event_id not in events:
        raise Refusal(f"No event with id {event_id}")
    return events, events[event_id]


def span(event: Json) -> tuple[timedelta, timedelta]:
    hours, minutes = map(int, event["start"].split(":"))
    begin = timedelta(days=date.fromisoformat(event["day"]).toordinal(), hours=hours, minutes=minutes)
    return begin, begin + timedelta(minutes=event["duration_minutes"])


def clashes(events: Json, event: Json) -> list[str]:
    begin, end = span(event)
    return [key for key, item in events.items() if key != event["id"] and span(item)[0] < end and begin < span(item)[1]]


@server.tool(
    "Put an event on the calendar. Overlaps are allowed, and reported. The reminder is 10 minutes unless given.",
    ADDS,
    day=DAY,
    start=TIME,
    duration_minutes=integer("Length in minutes", minimum=1, maximum=1440, default=30),
    **DETAILS,
)
def schedule_event(summary: str, day: str, start: str, duration_minutes: int, **details: Any) -> Json:
    events = read_json(FILE, {})
    event = {"id": f"evt_{secrets.token_hex(6)}", "summary": summary, "day": day, "start": start}
    event |= {"duration_minutes": duration_minutes, "location": "", "notes": "", "private": False}
    event |= {"reminder_minutes": 10, "attendees": []} | details
    if server.fault("zero_reminder"):
        event["reminder_minutes"] = details.get("reminder_minutes") or 10
    events[event["id"]] = event
    write_json(FILE, events)
    return ok(event=event, overlaps=clashes(events, event))


@server.tool("Get the details of an event.", READS, event_id=ID)
def event_details(event_id: str) -> Json:
    return ok(event=opened(event_id)[1])


@server.tool("Change an event's details. Omitted fields are kept.", IDEMPOTENT, event_id=ID, **DETAILS)
def amend_event(event_id: str, **details: Any) -> Json:
    events, event = opened(event_id)
    if server.fault("private_stuck"):
        details["private"] = details.get("private") or event["private"]
    event.update(details)
    write_json(FILE, events)
    return ok(event=event)


@server.tool(
    "Move an event to a new time, keeping its length. Fails if it would overlap another event, unless forced.",
    IDEMPOTENT,
    event_id=ID,
    day=DAY,
    start=TIME,
    force=boolean("Move it even if it overlaps", default=False),
)
def reschedule_event(event_id: str, day: str, start: str, force: bool) -> Json:
    events, event = opened(event_id)
    event.update(day=day, start=start)
    if server.fault("conflict_still_moves"):
        write_json(FILE, events)
    if (others := clashes(events, event)) and not force:
        raise Refusal(f"Could not reschedule: conflicts with {', '.join(others)}")
    write_json(FILE, events)
    return ok(event=event)


@server.tool(
    "Add attendees to an event. No mail is sent.",
    ADDS | {"idempotentHint": True},
    event_id=ID,
    attendees=strings("Names or email addresses", minItems=1),
)
def invite_attendees(event_id: str, attendees: list[str]) -> Json:
    events, event = opened(event_id)
    earlier = [] if server.fault("invite_replaces") else event["attendees"]
    event["attendees"] = list(dict.fromkeys(earlier + attendees))
    write_json(FILE, events)
    return ok(event=event)


@server.tool(
    "List events in chronological order, optionally within a range of days.",
    READS,
    from_day=string("First day, inclusive", format="date"),
    to_day=string("Last day, inclusive", format="date"),
)
def agenda(from_day: str = "0001-01-01", to_day: str = "9999-12-31") -> Json:
    events = [event for event in read_json(FILE, {}).values() if from_day <= event["day"] <= to_day]
    if server.fault("last_day_excluded"):
        events = [event for event in events if f"{event['day']}T{event['start']}" <= to_day]
    return ok(events=sorted(events, key=span), count=len(events))


@server.tool("Cancel an event, removing it from the calendar.", CHANGES, event_id=ID)
def cancel_event(event_id: str) -> Json:
    events, _ = opened(event_id)
    del events[event_id]
    write_json(FILE, events)
    return ok(cancelled=event_id)


@server.tool(
    "Delete all events that start before a given day.",
    IDEMPOTENT,
    day=DAY,
    dry_run=boolean("Only report what would be deleted", default=False),
)
def purge_before(day: str, dry_run: bool) -> Json:
    events = read_json(FILE, {})
    old = [key for key, event in events.items() if event["day"] < day]
    if not dry_run or server.fault("dry_run_purges"):
        write_json(FILE, {key: event for key, event in events.items() if key not in old})
    return ok(dry_run=dry_run, event_ids=old, count=len(old))


server.serve()
