"""A personal calendar with random ids and a check for clashes, kept as a journal of changes in a JSON file."""

import secrets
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
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "last_day_left_out": (["event_agenda"], "Events on the day given as until are not listed."),
    "move_keeps_end": (["event_move"], "A moved event keeps its old end time, so its length changes."),
    "edit_resets_private": (["event_edit"], "An edit that does not mention private makes a private event public."),
    "cancelled_come_back": (["event_cancel"], "Cancelled events are back after a restart."),
    "enclosing_not_a_clash": (["event_book", "event_move"], "An event that wholly surrounds another is not refused."),
    "agenda_ignores_time": (["event_agenda"], "A day's events are listed in order of booking, not of start time."),
}
server = Server(
    "whenbook", FAULTS, "One person's calendar, saved on disk. Times are local, and an event is in one day."
)
FILE = Path.home() / ".config" / "whenbook" / "journal.json"
journal: list[Json] = read_json(FILE, [])
events: dict[str, Json] = {}
CLOCK = "^([01][0-9]|2[0-3]):[0-5][0-9]$"
EVENT = string("The id that event_book returned", minLength=1)
DAY = string("The day, as YYYY-MM-DD", format="date")
START = string("The start, as HH:MM", pattern=CLOCK)
DETAILS = {
    "title": string("What the event is", minLength=1, maxLength=200),
    "location": string("Where it is; empty for nowhere"),
    "guests": strings("The names of everyone invited"),
    "private": boolean("Whether it is marked as private"),
}


def replay() -> None:
    for entry in journal:
        if entry["op"] == "put":
            events[entry["event"]["id"]] = entry["event"]
        elif not server.fault("cancelled_come_back"):
            events.pop(entry["id"], None)


def record(entry: Json) -> None:
    journal.append(entry)
    write_json(FILE, journal)


def put(event: Json) -> Json:
    events[event["id"]] = event
    record({"op": "put", "event": event})
    return event


def find(event_id: str) -> Json:
    if event_id not in events:
        raise Refusal(f"Unknown event: {event_id}")
    return events[event_id]


def minutes(clock: str) -> int:
    return int(clock[:2]) * 60 + int(clock[3:])


def clashes(new: Json, old: Json) -> bool:
    if server.fault("enclosing_not_a_clash"):
        return old["start"] <= new["start"] < old["end"] or old["start"] < new["end"] <= old["end"]
    return new["start"] < old["end"] and old["start"] < new["end"]


def place(event: Json) -> Json:
    for other in events.values():
        if other["id"] != event["id"] and other["day"] == event["day"] and clashes(event, other):
            raise Refusal(f"That time overlaps {other['id']}, from {other['start']} to {other['end']}.")
    return put(event)


@server.tool(
    "Book an event. Fails if it overlaps another; one may start just as another ends.",
    ADDS,
    day=DAY,
    start=START,
    end=string("The end, as HH:MM, later on the same day", pattern=CLOCK),
    **DETAILS,
)
def event_book(title: str, day: str, start: str, end: str, **details: Any) -> Json:
    if end <= start:
        raise Refusal("The end must be after the start.")
    event = {"id": f"ev_{secrets.token_hex(6)}", "title": title, "day": day, "start": start, "end": end}
    return place(event | {"location": "", "guests": [], "private": False} | details)


@server.tool("Show one event.", READS, event_id=EVENT)
def event_show(event_id: str) -> Json:
    return find(event_id)


@server.tool("Change the details given, and keep the others.", IDEMPOTENT, event_id=EVENT, **DETAILS)
def event_edit(event_id: str, **details: Any) -> Json:
    if server.fault("edit_resets_private"):
        details.setdefault("private", False)
    return put(find(event_id) | details)


@server.tool(
    "Move an event to another day or time, keeping its length. Fails if it would overlap another.",
    IDEMPOTENT,
    event_id=EVENT,
    day=DAY,
    start=START,
)
def event_move(event_id: str, day: str, start: str) -> Json:
    event = find(event_id)
    hour, minute = divmod(minutes(start) + minutes(event["end"]) - minutes(event["start"]), 60)
    if hour > 23:
        raise Refusal("The event must end by 23:59.")
    end = event["end"] if server.fault("move_keeps_end") else f"{hour:02}:{minute:02}"
    return place(event | {"day": day, "start": start, "end": end})


@server.tool("Cancel an event, which removes it from the calendar.", CHANGES, event_id=EVENT)
def event_cancel(event_id: str) -> Json:
    del events[find(event_id)["id"]]
    record({"op": "cancel", "id": event_id})
    return {"cancelled": event_id}


@server.tool(
    "List events by day and start time, the earliest first.",
    READS,
    since=DAY | {"description": "The first day to include"},
    until=DAY | {"description": "The last day to include"},
    guest=string("Only events with this guest", minLength=1),
)
def event_agenda(since: str = "0001-01-01", until: str = "9999-12-31", guest: str = "") -> Json:
    if until < since:
        raise Refusal("until must not be before since.")
    found = [one for one in events.values() if since <= one["day"] <= until and (not guest or guest in one["guests"])]
    if server.fault("last_day_left_out"):
        found = [one for one in found if one["day"] < until]
    found.sort(key=lambda one: one["day"] if server.fault("agenda_ignores_time") else (one["day"], one["start"]))
    return {"events": found, "count": len(found)}


replay()
server.serve()
