"""A calendar with guests and free slots: kept in memory, with evt_ ids and JSON replies."""

import itertools
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "id_from_count": (["event_create", "event_copy"], "After a delete, a new event can replace one that exists."),
    "location_dropped": (["event_create"], "The location given for a new event is not stored."),
    "move_keeps_end": (["event_move"], "Moving an event changes its start but not its end."),
    "copy_shares_guests": (["event_copy", "guest_invite", "guest_remove"], "A copy and its source share a guest list."),
    "invited_twice": (["guest_invite"], "Inviting a guest again lists them twice."),
    "last_day_left_out": (["event_list"], "Events on to_date are left out."),
    "free_inside_event": (["free_slots"], "After an event that lies within a longer one, busy time is shown as free."),
}
server = Server("sundial", FAULTS, "A scratch calendar. Events are kept in memory only, and are lost on restart.")
ID = string("Event id, such as evt_1", minLength=1)
TITLE = string("What the event is", minLength=1, maxLength=200)
DATE = string("The day, as YYYY-MM-DD", format="date")
TIME = string("Local time, as HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
LOCATION = string("Where it takes place")
NOTES = string("Anything else to know")
GUEST = string("A guest's name or email, case-sensitive", minLength=1)
DAY = 24 * 60
events: dict[str, Json] = {}
numbers = itertools.count(1)


def find(event_id: str) -> Json:
    if event_id not in events:
        raise Refusal(f"No event has the id {event_id}.")
    return events[event_id]


def minutes(time: str) -> int:
    return int(time[:2]) * 60 + int(time[3:])


def clock(count: int) -> str:
    return f"{count // 60:02}:{count % 60:02}"


def end_of(start: str, duration: int) -> str:
    if minutes(start) + duration > DAY:
        raise Refusal("An event must end by midnight.")
    return clock(minutes(start) + duration)


def insert(event: Json) -> Json:
    event_id = f"evt_{len(events) + 1 if server.fault('id_from_count') else next(numbers)}"
    events[event_id] = event | {"id": event_id}
    return events[event_id]


def in_order() -> list[Json]:
    return sorted(events.values(), key=lambda event: (event["date"], event["start"]))


@server.tool(
    "Create an event. Events may overlap, and must end by midnight.",
    ADDS,
    title=TITLE,
    date=DATE,
    start=TIME | {"default": "09:00"},
    duration_minutes=integer("How long it lasts", minimum=1, maximum=DAY, default=30),
    location=LOCATION | {"default": ""},
    notes=NOTES | {"default": ""},
    guests=strings("Who is invited; each is listed once", default=[]),
)
def event_create(title: str, date: str, start: str, duration_minutes: int, **details: Any) -> Json:
    details["guests"] = list(dict.fromkeys(details["guests"]))
    if server.fault("location_dropped"):
        details["location"] = ""
    return insert({"title": title, "date": date, "start": start, "end": end_of(start, duration_minutes)} | details)


@server.tool("Get one event.", READS, event_id=ID)
def event_get(event_id: str) -> Json:
    return find(event_id)


@server.tool("Change only the fields given.", IDEMPOTENT, event_id=ID, title=TITLE, location=LOCATION, notes=NOTES)
def event_edit(event_id: str, **changes: str) -> Json:
    find(event_id).update(changes)
    return find(event_id)


@server.tool(
    "Move an event to another day, another start time, or both. It keeps its length.",
    IDEMPOTENT,
    event_id=ID,
    date=DATE,
    start=TIME,
)
def event_move(event_id: str, date: str = "", start: str = "") -> Json:
    event = find(event_id)
    if not date and not start:
        raise Refusal("Give a date, a start, or both.")
    start = start or event["start"]
    if not server.fault("move_keeps_end"):
        event["end"] = end_of(start, minutes(event["end"]) - minutes(event["start"]))
    event.update(date=date or event["date"], start=start)
    return event


@server.tool("Make an independent copy of an event, with its guests, on the day given.", ADDS, event_id=ID, date=DATE)
def event_copy(event_id: str, date: str) -> Json:
    event = find(event_id)
    guests = event["guests"] if server.fault("copy_shares_guests") else list(event["guests"])
    return insert(event | {"date": date, "guests": guests})


@server.tool("Delete an event.", CHANGES, event_id=ID)
def event_delete(event_id: str) -> Json:
    del events[find(event_id)["id"]]
    return {"deleted": event_id}


@server.tool(
    "List the events that match all the filters given, earliest first.",
    READS,
    from_date=DATE | {"description": "The first day, inclusive"},
    to_date=DATE | {"description": "The last day, inclusive"},
    guest=GUEST,
)
def event_list(from_date: str = "0001-01-01", to_date: str = "9999-12-31", guest: str = "") -> Json:
    found = [event for event in in_order() if from_date <= event["date"] <= to_date]
    if server.fault("last_day_left_out"):
        found = [event for event in found if f"{event['date']}T{event['start']}" <= to_date]
    found = [event for event in found if not guest or guest in event["guests"]]
    return {"count": len(found), "events": found}


@server.tool("Invite a guest, unless already invited.", ADDS | {"idempotentHint": True}, event_id=ID, guest=GUEST)
def guest_invite(event_id: str, guest: str) -> Json:
    event = find(event_id)
    if guest not in event["guests"] or server.fault("invited_twice"):
        event["guests"].append(guest)
    return event


@server.tool("Take a guest off an event.", CHANGES, event_id=ID, guest=GUEST)
def guest_remove(event_id: str, guest: str) -> Json:
    event = find(event_id)
    if guest not in event["guests"]:
        raise Refusal(f"{guest} is not invited to {event_id}.")
    event["guests"].remove(guest)
    return event


@server.tool(
    "List the stretches of a day, from 00:00 to 24:00, in which there is no event.",
    READS,
    date=DATE,
    min_minutes=integer("Leave out stretches shorter than this", minimum=1, maximum=DAY, default=1),
)
def free_slots(date: str, min_minutes: int) -> Json:
    busy = [(minutes(event["start"]), minutes(event["end"])) for event in in_order() if event["date"] == date]
    slots, free_from = [], 0
    for start, end in [*busy, (DAY, DAY)]:
        if start - free_from >= min_minutes:
            slots.append({"start": clock(free_from), "end": clock(start)})
        free_from = end if server.fault("free_inside_event") else max(free_from, end)
    return {"date": date, "free": slots}


server.serve()
