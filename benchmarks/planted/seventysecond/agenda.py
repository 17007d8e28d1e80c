"""A personal calendar with guests and reminders, kept in a JSON file."""

import secrets
from datetime import datetime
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
    "zero_reminder_defaulted": (["schedule_event"], "A reminder of 0 minutes is stored as the default of 10."),
    "private_stays_on": (["amend_event"], "private=false is ignored."),
    "refused_move_applied": (["reschedule_event"], "A move refused for ending before it starts is saved anyway."),
    "last_day_left_out": (["show_agenda"], "Events on the last day of the inclusive range are left out."),
    "cursor_skips_one": (["show_agenda"], "Each following page starts one event too late."),
    "cancel_by_title": (["cancel_event"], "Cancelling an event also removes others with the same title."),
}
server = Server("agenda", FAULTS, "All times are local, without a time zone.")

STORE = Path.home() / ".config" / "agenda-mcp" / "events.json"
EVENT = string("Event ID")


def moment(description: str) -> Json:
    return string(f"{description}, e.g. 2026-03-14T09:30", pattern=r"^\d{4}-\d{2}-\d{2}T\d{2}:\d{2}$")


def load(event_id: str) -> tuple[Json, Json]:
    events = read_json(STORE, {})
    if event_id not in events:
        raise Refusal(f"No event with ID {event_id}")
    return events, events[event_id]


def check_span(start: str, end: str) -> None:
    if datetime.fromisoformat(end) <= datetime.fromisoformat(start):
        raise Refusal("An event must end after it starts")


def ok(data: Any, **more: Any) -> Json:
    return {"success": True, "data": data, **more}


@server.tool(
    "Put an event on the calendar. Events may overlap.",
    ADDS,
    title=string("Title", minLength=1),
    start=moment("Start"),
    end=moment("End"),
    location=string("Room, address or meeting link", default=""),
    private=boolean("Mark the event as private", default=False),
    reminder_minutes=integer("Minutes before the start to remind; 0 is at the start", minimum=0, default=10),
)
def schedule_event(title: str, start: str, end: str, **details: Any) -> Json:
    check_span(start, end)
    if server.fault("zero_reminder_defaulted"):
        details["reminder_minutes"] = details["reminder_minutes"] or 10
    event = {"id": f"evt_{secrets.token_hex(6)}", "title": title, "start": start, "end": end, **details, "guests": []}
    write_json(STORE, read_json(STORE, {}) | {event["id"]: event})
    return ok(event)


@server.tool("Get the details of an event.", READS, event_id=EVENT)
def event_details(event_id: str) -> Json:
    return ok(load(event_id)[1])


@server.tool(
    "Change an event's details. Use reschedule_event for its times.",
    IDEMPOTENT,
    event_id=EVENT,
    title=string("Title", minLength=1),
    location=string("Room, address or meeting link"),
    private=boolean("Whether the event is private"),
    reminder_minutes=integer("Minutes before the start to remind", minimum=0),
)
def amend_event(event_id: str, **changes: Any) -> Json:
    events, event = load(event_id)
    if server.fault("private_stays_on") and not changes.get("private"):
        changes.pop("private", None)
    event.update(changes)
    write_json(STORE, events)
    return ok(event)


@server.tool("Move an event to a new time.", IDEMPOTENT, event_id=EVENT, start=moment("Start"), end=moment("End"))
def reschedule_event(event_id: str, start: str, end: str) -> Json:
    events, event = load(event_id)
    event.update(start=start, end=end)
    if server.fault("refused_move_applied"):
        write_json(STORE, events)
    check_span(start, end)
    write_json(STORE, events)
    return ok(event)


@server.tool(
    "Add guests to an event's guest list. No mail is sent.",
    ADDS | {"idempotentHint": True},
    event_id=EVENT,
    guests=strings("Names or email addresses", minItems=1),
)
def add_guests(event_id: str, guests: list[str]) -> Json:
    events, event = load(event_id)
    event["guests"] = list(dict.fromkeys(event["guests"] + guests))
    write_json(STORE, events)
    return ok(event)


@server.tool("Cancel an event and take it off the calendar.", CHANGES, event_id=EVENT)
def cancel_event(event_id: str) -> Json:
    events, event = load(event_id)
    field = "title" if server.fault("cancel_by_title") else "id"
    write_json(STORE, {key: other for key, other in events.items() if other[field] != event[field]})
    return ok({"cancelled": event_id})


@server.tool(
    "List events in order of start time.",
    READS,
    from_date=string("Events that start on or after this day", format="date"),
    to_date=string("Events that start on or before this day", format="date"),
    max_results=integer("Page size", minimum=1, maximum=250, default=25),
    page_token=string("next_page_token from the previous page", pattern=r"^p[0-9]{1,9}$"),
)
def show_agenda(max_results: int, from_date: str = "", to_date: str = "", page_token: str = "p0") -> Json:
    events = sorted(read_json(STORE, {}).values(), key=lambda event: event["start"])
    events = [event for event in events if event["start"] >= from_date]
    if to_date:
        width = None if server.fault("last_day_left_out") else 10
        events = [event for event in events if event["start"][:width] <= to_date]
    first = int(page_token[1:])
    stop = first + max_results
    following = stop + 1 if server.fault("cursor_skips_one") else stop
    return ok(events[first:stop], next_page_token=f"p{following}" if stop < len(events) else None)


server.serve()
