"""A personal calendar with guests and replies, answering in Markdown."""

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
    "location_dropped": (["schedule_event"], "The location given for a new event is not stored."),
    "reschedule_resets_length": (["reschedule_event"], "Rescheduling without a duration resets it to 60 minutes."),
    "invite_replaces": (["invite_guests"], "Inviting guests removes the guests invited earlier."),
    "cancel_not_saved": (["cancel_event"], "A cancelled event returns at a restart, unless another write followed."),
    "agenda_unsorted": (["show_agenda"], "Events of one day come in the order they were made, not by time."),
    "cannot_clear_notes": (["amend_event"], "Setting the notes to an empty string keeps the old notes."),
}
server = Server("pocket-calendar", FAULTS, "A local calendar, saved between sessions. No invitations are sent.")

STORE = Path.home() / ".local" / "share" / "pocket-calendar" / "events.json"
events: dict[str, Json] = read_json(STORE, {})

EVENT = string("Event ID", minLength=1)
DAY = string("Date, YYYY-MM-DD", format="date")
TIME = string("Start time, HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
MINUTES = integer("Duration in minutes", minimum=1, maximum=1440)
DETAILS = {
    "title": string("Title", minLength=1),
    "location": string("Where it takes place"),
    "notes": string("Free-text notes"),
    "private": boolean("Mark the event as private"),
}


def event_of(event_id: str) -> Json:
    if event_id not in events:
        raise Refusal(f"**Error:** no event with ID `{event_id}`.")
    return events[event_id]


def card(event: Json) -> str:
    lines = [
        f"## {event['title']}",
        f"- **ID:** `{event['id']}`",
        f"- **Date:** {event['day']}",
        f"- **Time:** {event['time']}",
        f"- **Minutes:** {event['minutes']}",
        f"- **Location:** {event['location']}",
        f"- **Private:** {'yes' if event['private'] else 'no'}",
        f"- **Notes:** {event['notes']}",
    ]
    if event["guests"]:
        lines += ["", "### Guests", *(f"- {guest} ({reply})" for guest, reply in event["guests"].items())]
    return "\n".join(lines)


def saved(headline: str, event: Json) -> str:
    write_json(STORE, events)
    return f"{headline}\n\n{card(event)}"


def digest(heading: str, found: list[Json]) -> str:
    lines = [f"- {each['day']} {each['time']} **{each['title']}** (`{each['id']}`)" for each in found]
    return "\n".join([f"# {heading} ({len(found)})", "", *(lines or ["_Nothing here._"])])


def start(event: Json) -> tuple[str, str]:
    return event["day"], event["time"]


@server.tool(
    "Put an event on the calendar. Events may overlap.",
    ADDS,
    day=DAY,
    time=TIME,
    minutes=MINUTES | {"default": 60},
    **DETAILS,
)
def schedule_event(title: str, day: str, time: str, minutes: int, **details: Any) -> str:
    if server.fault("location_dropped"):
        details.pop("location", None)
    event = {
        "id": f"evt_{secrets.token_hex(6)}",
        "title": title,
        "day": day,
        "time": time,
        "minutes": minutes,
        "location": "",
        "notes": "",
        "private": False,
        "guests": {},
    } | details
    events[event["id"]] = event
    return saved("Scheduled.", event)


@server.tool("Full details of one event.", READS, event_id=EVENT)
def event_details(event_id: str) -> str:
    return card(event_of(event_id))


@server.tool("Change an event's details. Anything left out stays as it is.", IDEMPOTENT, event_id=EVENT, **DETAILS)
def amend_event(event_id: str, **details: Any) -> str:
    event = event_of(event_id)
    if server.fault("cannot_clear_notes"):
        details["notes"] = details.get("notes") or event["notes"]
    event.update(details)
    return saved("Amended.", event)


@server.tool(
    "Move an event to another day, and optionally change its time or duration.",
    IDEMPOTENT,
    event_id=EVENT,
    day=DAY,
    time=TIME,
    minutes=MINUTES,
)
def reschedule_event(event_id: str, day: str, **timing: Any) -> str:
    event = event_of(event_id)
    if server.fault("reschedule_resets_length"):
        timing.setdefault("minutes", 60)
    event.update(timing, day=day)
    return saved("Rescheduled.", event)


@server.tool(
    "Add guests to an event.",
    ADDS | {"idempotentHint": True},
    event_id=EVENT,
    guests=strings("Names or email addresses", minItems=1),
)
def invite_guests(event_id: str, guests: list[str]) -> str:
    event = event_of(event_id)
    invited = {guest: event["guests"].get(guest, "pending") for guest in guests}
    event["guests"] = invited if server.fault("invite_replaces") else event["guests"] | invited
    return saved("Guests added.", event)


@server.tool(
    "Record an invited guest's reply.",
    IDEMPOTENT,
    event_id=EVENT,
    guest=string("The guest, as invited"),
    reply=string("Their answer", enum=["accepted", "declined", "tentative"]),
)
def rsvp(event_id: str, guest: str, reply: str) -> str:
    event = event_of(event_id)
    if guest not in event["guests"]:
        raise Refusal(f"**Error:** {guest} is not invited to this event.")
    event["guests"][guest] = reply
    return saved("Reply recorded.", event)


@server.tool("Cancel an event, removing it from the calendar.", CHANGES, event_id=EVENT)
def cancel_event(event_id: str) -> str:
    event = event_of(event_id)
    del events[event_id]
    if not server.fault("cancel_not_saved"):
        write_json(STORE, events)
    return f"Cancelled **{event['title']}**."


@server.tool(
    "Events in chronological order. Without a first day, shows the whole calendar.",
    READS,
    first_day=DAY,
    days=integer("How many days to show from first_day", minimum=1, maximum=366, default=7),
)
def show_agenda(days: int, first_day: str | None = None) -> str:
    found = list(events.values())
    if first_day:
        origin = date.fromisoformat(first_day)
        found = [each for each in found if timedelta() <= date.fromisoformat(each["day"]) - origin < timedelta(days)]
    found.sort(key=(lambda each: each["day"]) if server.fault("agenda_unsorted") else start)
    return digest("Agenda", found)


@server.tool("Find events by text in their title, location or notes.", READS, text=string("Text", minLength=1))
def find_events(text: str) -> str:
    found = [
        each
        for each in events.values()
        if any(text.casefold() in each[field].casefold() for field in ("title", "location", "notes"))
    ]
    return digest("Matches", sorted(found, key=start))


server.serve()
