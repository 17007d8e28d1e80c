"""A calendar of whole-day events, each in a JSON file of its own."""

import uuid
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
    "shift_keeps_end": (["events_shift"], "Only the first day moves, so the event's length changes."),
    "range_misses_ongoing": (["events_list"], "An event that began before the range and runs into it is left out."),
    "false_busy_defaulted": (["events_create"], "busy: false is stored as true."),
    "deleted_file_stays": (["events_delete"], "The file stays, so a deleted event is back after a restart."),
    "copy_shares_guests": (["events_invite", "events_copy"], "Inviting to a copy or its original invites to both."),
    "update_allows_backwards": (["events_update"], "An update can put the last day before the first."),
}
server = Server("emberday", FAULTS, "Whole-day events. Both firstDay and lastDay belong to an event.", True)
FOLDER = Path.home() / ".emberday" / "events"
events: dict[str, Json] = {path.stem: read_json(path, {}) for path in FOLDER.glob("*.json")}
EVENT_ID = string("Id of the event", minLength=1)
FIELDS = {
    "summary": string("Name of the event", minLength=1, maxLength=300),
    "firstDay": string("First day", format="date"),
    "lastDay": string("Last day, never before the first", format="date"),
    "location": string("Where it takes place", maxLength=300),
    "busy": boolean("Whether it blocks the days"),
}
DAYS = integer("Days later; negative for earlier", minimum=-3650, maximum=3650)


def event_of(eventId: str) -> Json:
    if eventId not in events:
        raise Refusal(f"Event {eventId} not found")
    return events[eventId]


def keep(event: Json) -> Json:
    write_json(FOLDER / f"{event['eventId']}.json", event)
    events[event["eventId"]] = event
    return event


def in_order(event: Json) -> Json:
    if event["lastDay"] < event["firstDay"]:
        raise Refusal("lastDay must not be before firstDay")
    return event


def shifted(event: Json, days: int) -> Json:
    try:
        return {key: str(date.fromisoformat(event[key]) + timedelta(days)) for key in ("firstDay", "lastDay")}
    except OverflowError:
        raise Refusal("The event would fall outside the years 1 to 9999") from None


@server.tool(
    "Create an event. By default it lasts one day and is busy.",
    ADDS,
    **FIELDS,
    guests=strings("Names of the guests; repeats are kept once"),
)
def events_create(summary: str, firstDay: str, guests: list[str] | None = None, **given: Any) -> Json:
    event = {"eventId": uuid.uuid4().hex[:12], "summary": summary, "firstDay": firstDay, "lastDay": firstDay}
    event |= {"location": "", "busy": True, "guests": list(dict.fromkeys(guests or []))} | given
    if server.fault("false_busy_defaulted"):
        event["busy"] = given.get("busy") or True
    return keep(in_order(event))


@server.tool("Get one event.", READS, eventId=EVENT_ID)
def events_get(eventId: str) -> Json:
    return event_of(eventId)


@server.tool("Change the given fields. Fails if it would end before it starts.", IDEMPOTENT, eventId=EVENT_ID, **FIELDS)
def events_update(eventId: str, **changes: Any) -> Json:
    event = event_of(eventId) | changes
    return keep(event if server.fault("update_allows_backwards") else in_order(event))


@server.tool("Move an event by a number of days, keeping its length.", CHANGES, eventId=EVENT_ID, days=DAYS)
def events_shift(eventId: str, days: int) -> Json:
    event = event_of(eventId)
    moved = shifted(event, days)
    if server.fault("shift_keeps_end"):
        moved["lastDay"] = max(moved["firstDay"], event["lastDay"])
    return keep(event | moved)


@server.tool("Make an independent copy of an event, some days away.", ADDS, eventId=EVENT_ID, days=DAYS)
def events_copy(eventId: str, days: int) -> Json:
    event = event_of(eventId)
    guests = event["guests"] if server.fault("copy_shares_guests") else list(event["guests"])
    return keep(event | shifted(event, days) | {"eventId": uuid.uuid4().hex[:12], "guests": guests})


@server.tool(
    "Add a guest to one event, unless they are on its list already. Sends nothing.",
    ADDS | {"idempotentHint": True},
    eventId=EVENT_ID,
    guest=string("Name of the guest", minLength=1),
)
def events_invite(eventId: str, guest: str) -> Json:
    event = event_of(eventId)
    if guest not in event["guests"]:
        event["guests"].append(guest)
    return keep(event)


@server.tool(
    "List the events that have at least one day in the range, by first day. Without a range, lists all.",
    READS,
    since=string("First day of the range, included", format="date"),
    until=string("Last day of the range, included", format="date"),
)
def events_list(since: str = "0001-01-01", until: str = "9999-12-31") -> Json:
    if until < since:
        raise Refusal("until must not be before since")
    edge = "firstDay" if server.fault("range_misses_ongoing") else "lastDay"
    found = [one for one in events.values() if one[edge] >= since and one["firstDay"] <= until]
    return {"events": sorted(found, key=lambda one: (one["firstDay"], one["eventId"]))}


@server.tool("Delete an event permanently.", CHANGES, eventId=EVENT_ID)
def events_delete(eventId: str) -> Json:
    event_of(eventId)
    del events[eventId]
    if not server.fault("deleted_file_stays"):
        (FOLDER / f"{eventId}.json").unlink()
    return {"eventId": eventId, "deleted": True}


server.serve()
