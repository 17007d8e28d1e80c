"""A local calendar of events and their guests, with one JSON file for each event."""

import uuid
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
    "location_dropped": (["scheduleEvent"], "The location is echoed in the reply but not stored."),
    "reschedule_drops_guests": (["rescheduleEvent"], "Moving an event empties its guest list."),
    "edit_unknown_creates": (["editEvent"], "Editing an unknown id creates an event instead of failing."),
    "invite_duplicates": (["inviteGuests"], "Inviting a guest again lists the guest twice."),
    "agenda_unsorted_in_day": (["getAgenda"], "Events of one day are sorted by title instead of by start time."),
    "purge_dry_run_deletes": (["purgeEvents"], "A dry run deletes the events."),
}
server = Server("local-calendar", FAULTS)

FOLDER = Path.home() / ".local-calendar" / "events"
EVENT = string("Event id", minLength=1)
DATE = string("Day, as YYYY-MM-DD", format="date")
TIME = string("Start, as HH:MM on the 24-hour clock", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
DURATION = integer("Length in minutes", minimum=1, maximum=1440)
BLANK = {"title": "", "date": "1970-01-01", "time": "00:00", "durationMinutes": 30, "location": "", "notes": ""}


def path_of(event_id: str) -> Path:
    return FOLDER / f"{uuid.uuid5(uuid.NAMESPACE_OID, event_id)}.json"


def everything() -> list[Json]:
    events = [read_json(path, None) for path in FOLDER.glob("*.json")]
    return sorted(events, key=lambda event: (event["date"], event["time"], event["id"]))


def fetch(event_id: str) -> Json:
    if event := read_json(path_of(event_id), None):
        return event
    raise Refusal(f"Event not found: {event_id}")


def store(event: Json) -> Json:
    write_json(path_of(event["id"]), event)
    return {"status": "ok", "event": event}


@server.tool(
    "Put an event on the calendar, which is saved on this computer.",
    ADDS,
    title=string("Title", minLength=1),
    date=DATE,
    time=TIME,
    durationMinutes=DURATION | {"default": 30},
    location=string("Room, address or link", default=""),
    notes=string("Notes", default=""),
    guests=strings("Guests' emails", default=[]),
)
def scheduleEvent(title: str, date: str, time: str, guests: list[str], **details: Any) -> Json:
    event = {"id": str(uuid.uuid4()), "title": title, "date": date, "time": time, **details}
    event["guests"] = list(dict.fromkeys(guests))
    store(event | {"location": ""} if server.fault("location_dropped") else event)
    return {"status": "ok", "event": event}


@server.tool("Get an event's details.", READS, eventId=EVENT)
def getEvent(eventId: str) -> Json:
    return {"status": "ok", "event": fetch(eventId)}


@server.tool(
    "List events in order of start. Both ends of the range are included.",
    READS,
    fromDate=DATE,
    toDate=DATE,
    query=string("Text in the title or notes, any case"),
)
def getAgenda(fromDate: str = "0001-01-01", toDate: str = "9999-12-31", query: str = "") -> Json:
    events = [
        event
        for event in everything()
        if fromDate <= event["date"] <= toDate
        and any(query.casefold() in event[field].casefold() for field in ("title", "notes"))
    ]
    if server.fault("agenda_unsorted_in_day"):
        events.sort(key=lambda event: (event["date"], event["title"]))
    return {"status": "ok", "count": len(events), "events": events}


@server.tool(
    "Change the title, location or notes of an existing event.",
    IDEMPOTENT,
    eventId=EVENT,
    title=string("Title", minLength=1),
    location=string("Room, address or link"),
    notes=string("Notes"),
)
def editEvent(eventId: str, **changes: str) -> Json:
    if server.fault("edit_unknown_creates"):
        return store(read_json(path_of(eventId), {"id": eventId, **BLANK, "guests": []}) | changes)
    return store(fetch(eventId) | changes)


@server.tool(
    "Move an event to another day or time, or change its length.",
    IDEMPOTENT,
    eventId=EVENT,
    date=DATE,
    time=TIME,
    durationMinutes=DURATION,
)
def rescheduleEvent(eventId: str, **changes: Any) -> Json:
    event = fetch(eventId) | changes
    if server.fault("reschedule_drops_guests"):
        event["guests"] = []
    return store(event)


@server.tool(
    "Add guests to an event's list. No email is sent.",
    ADDS | {"idempotentHint": True},
    eventId=EVENT,
    guests=strings("Guests' emails", minItems=1),
)
def inviteGuests(eventId: str, guests: list[str]) -> Json:
    event = fetch(eventId)
    event["guests"] += guests
    if not server.fault("invite_duplicates"):
        event["guests"] = list(dict.fromkeys(event["guests"]))
    return store(event)


@server.tool("Take a guest off an event.", CHANGES, eventId=EVENT, guest=string("The guest's email", minLength=1))
def uninviteGuest(eventId: str, guest: str) -> Json:
    event = fetch(eventId)
    if guest not in event["guests"]:
        raise Refusal(f"{guest} is not invited.")
    return store(event | {"guests": [other for other in event["guests"] if other != guest]})


@server.tool("Cancel an event, deleting it from the calendar.", CHANGES, eventId=EVENT)
def cancelEvent(eventId: str) -> Json:
    path_of(fetch(eventId)["id"]).unlink()
    return {"status": "ok", "cancelled": eventId}


@server.tool(
    "Delete every event that starts before a day.",
    CHANGES,
    before=DATE,
    dryRun=boolean("Only report what would be deleted", default=False),
)
def purgeEvents(before: str, dryRun: bool) -> Json:
    old = [event["id"] for event in everything() if event["date"] < before]
    if not dryRun or server.fault("purge_dry_run_deletes"):
        for event_id in old:
            path_of(event_id).unlink()
    return {"status": "ok", "dryRun": dryRun, "count": len(old), "eventIds": old}


server.serve()
