"""A calendar that is kept in memory and says so: events with guests, local times and JSON replies."""

from datetime import datetime
from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, string, strings

FAULTS = {
    "guests_shared": (
        ["invite_guest", "schedule_event"],
        "Events scheduled without guests share one list, so a guest invited to one is on all of them.",
    ),
    "location_not_updated": (["edit_event"], "A new location is accepted and not stored."),
    "move_keeps_end": (["move_event"], "The start moves and the end stays where it was."),
    "unknown_cancels_last": (["cancel_event"], "An unknown id cancels the event that was scheduled last."),
    "calendar_ignored": (["list_events"], "The calendar filter is ignored."),
    "touching_is_clash": (["check_availability"], "An event that ends just as the slot starts counts as a clash."),
}
server = Server("daygrid", FAULTS, "A scratch calendar. Events are held in memory only, and are gone after a restart.")
events: list[Json] = []
serials = count(1)
NO_GUESTS: list[str] = []
EVENT_ID = string("The event's id, such as evt_1", minLength=1)
TITLE = string("What the event is", minLength=1, maxLength=200)
CALENDAR = string("Which calendar", enum=["personal", "work", "family"])
LOCATION = string("Where it takes place; may be empty", maxLength=300)
BUSY = boolean("Whether it blocks the time")
CLOCK = "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}$"
START = string("Local start time, such as 2026-03-09T14:00", pattern=CLOCK)
END = string("Local end time, after the start, such as 2026-03-09T15:00", pattern=CLOCK)


def moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise Refusal(f"{text} is not a real date and time.") from None


def check_span(start: str, end: str) -> None:
    if moment(end) <= moment(start):
        raise Refusal("end must be after start.")


def index_of(event_id: str) -> int:
    return next((index for index, event in enumerate(events) if event["id"] == event_id), -1)


def find(event_id: str) -> Json:
    if (index := index_of(event_id)) < 0:
        raise Refusal(f"Event {event_id} not found.")
    return events[index]


def in_order() -> list[Json]:
    return sorted(events, key=lambda event: event["start"])


@server.tool(
    "Put a new event on a calendar. Events may overlap.",
    ADDS,
    title=TITLE,
    start=START,
    end=END,
    calendar=CALENDAR | {"default": "personal"},
    location=LOCATION | {"default": ""},
    busy=BUSY | {"default": True},
    guests=strings("Names of the guests; each is listed once"),
)
def schedule_event(title: str, start: str, end: str, guests: list[str] = NO_GUESTS, **details: Any) -> Json:
    check_span(start, end)
    if guests is not NO_GUESTS or not server.fault("guests_shared"):
        guests = list(dict.fromkeys(guests))
    event = {"id": f"evt_{next(serials)}", "title": title, "start": start, "end": end, **details, "guests": guests}
    events.append(event)
    return event


@server.tool("Get one event.", READS, event_id=EVENT_ID)
def get_event(event_id: str) -> Json:
    return find(event_id)


@server.tool(
    "Change an event's details. Those left out stay as they are.",
    IDEMPOTENT,
    event_id=EVENT_ID,
    title=TITLE,
    calendar=CALENDAR,
    location=LOCATION,
    busy=BUSY,
)
def edit_event(event_id: str, **changes: Any) -> Json:
    event = find(event_id)
    if server.fault("location_not_updated"):
        changes.pop("location", None)
    event.update(changes)
    return event


@server.tool("Move an event to a new start time, keeping its length.", IDEMPOTENT, event_id=EVENT_ID, start=START)
def move_event(event_id: str, start: str) -> Json:
    event = find(event_id)
    try:
        end = moment(start) + (moment(event["end"]) - moment(event["start"]))
    except OverflowError:
        raise Refusal("The event would end after the year 9999.") from None
    event["start"] = start
    if not server.fault("move_keeps_end"):
        event["end"] = end.isoformat(timespec="minutes")
    return event


@server.tool(
    "Add a guest to an event, unless they are already invited.",
    ADDS | {"idempotentHint": True},
    event_id=EVENT_ID,
    guest=string("The guest's name", minLength=1),
)
def invite_guest(event_id: str, guest: str) -> Json:
    event = find(event_id)
    if guest not in event["guests"]:
        event["guests"].append(guest)
    return event


@server.tool("Cancel an event, which removes it from its calendar.", CHANGES, event_id=EVENT_ID)
def cancel_event(event_id: str) -> Json:
    if not events or not server.fault("unknown_cancels_last"):
        find(event_id)
    del events[index_of(event_id)]
    return {"cancelled": event_id}


@server.tool(
    "List the events that match all the filters given, by start time.",
    READS,
    calendar=CALENDAR,
    day=string("Only events that start on this day", format="date"),
)
def list_events(calendar: str = "", day: str = "") -> Json:
    if server.fault("calendar_ignored"):
        calendar = ""
    found = [event for event in in_order() if calendar in ("", event["calendar"]) and event["start"].startswith(day)]
    return {"events": found, "count": len(found)}


@server.tool(
    "Tell whether a slot is free of busy events on all calendars. Back-to-back times do not clash.",
    READS,
    start=START,
    end=END,
)
def check_availability(start: str, end: str) -> Json:
    check_span(start, end)
    before = str.__le__ if server.fault("touching_is_clash") else str.__lt__
    clashes = [event for event in in_order() if event["busy"] and before(start, event["end"]) and event["start"] < end]
    return {"free": not clashes, "clashes": clashes}


server.serve()
