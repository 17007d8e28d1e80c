"""A calendar kept in memory: events with guests, random ids, camelCase names and JSON replies."""

import copy
import uuid
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string, strings

FAULTS = {
    "copy_shares_guests": (
        ["duplicateEvent", "inviteGuest", "setRsvp"],
        "A duplicate shares its guest list with the original, so a change to one shows in both.",
    ),
    "move_keeps_end": (["rescheduleEvent"], "A new start time leaves the end time as it was."),
    "touching_conflicts": (["findConflicts"], "An event that only touches the period is reported as a conflict."),
    "limit_before_sort": (["listEvents"], "maxResults keeps the events created first instead of the earliest."),
    "rsvp_everywhere": (["setRsvp"], "A guest's answer is also set on every other event that they are invited to."),
    "location_dropped": (["createEvent"], "The location given for a new event is not stored."),
}
server = Server("slotsmith", FAULTS, "A scratch calendar. Events are kept in memory and are gone when it stops.")
EVENTS: dict[str, Json] = {}
CLOCK = "^([01][0-9]|2[0-3]):[0-5][0-9]$"
ID = string("The event's id", minLength=1)
DAY = string("The day, as YYYY-MM-DD", format="date")
START = string("Start time, as HH:MM", pattern=CLOCK)
END = string("End time on the same day, as HH:MM", pattern=CLOCK)
GUEST = string("The guest's name or email", minLength=1)
DETAILS = {"title": string("Title", minLength=1), "location": string("Where it is"), "notes": string("Free notes")}


def find(event_id: str) -> Json:
    if event_id not in EVENTS:
        raise Refusal(f"No event with id {event_id}")
    return EVENTS[event_id]


def add(event: Json) -> Json:
    event_id = f"evt_{uuid.uuid4().hex[:12]}"
    EVENTS[event_id] = event | {"eventId": event_id}
    return EVENTS[event_id]


def minutes(clock: str) -> int:
    return int(clock[:2]) * 60 + int(clock[3:])


def check_order(start: str, end: str) -> None:
    if end <= start:
        raise Refusal("endTime must be after startTime")


def in_order(events: list[Json]) -> list[Json]:
    return sorted(events, key=lambda event: (event["date"], event["startTime"]))


@server.tool(
    "Create an event. Events may overlap.",
    ADDS,
    **DETAILS,
    date=DAY,
    startTime=START,
    endTime=END,
    guests=strings("Names or emails of people to invite", default=[]),
)
def createEvent(title: str, date: str, startTime: str, endTime: str, guests: list[str], **details: str) -> Json:
    check_order(startTime, endTime)
    location = "" if server.fault("location_dropped") else details.get("location", "")
    event = {"title": title, "date": date, "startTime": startTime, "endTime": endTime, "location": location}
    invited = [{"guest": guest, "rsvp": "pending"} for guest in dict.fromkeys(guests)]
    return add(event | {"notes": details.get("notes", ""), "guests": invited})


@server.tool("Get an event with its guests.", READS, eventId=ID)
def getEvent(eventId: str) -> Json:
    return find(eventId)


@server.tool("Change an event's title, location or notes. Omitted fields stay.", IDEMPOTENT, eventId=ID, **DETAILS)
def editEvent(eventId: str, **changes: Any) -> Json:
    find(eventId).update(changes)
    return find(eventId)


@server.tool("Move an event to a new start. It keeps its length.", IDEMPOTENT, eventId=ID, date=DAY, startTime=START)
def rescheduleEvent(eventId: str, date: str, startTime: str) -> Json:
    event = find(eventId)
    end = minutes(startTime) + minutes(event["endTime"]) - minutes(event["startTime"])
    if end >= 24 * 60:
        raise Refusal("The event must end by 23:59")
    event.update(date=date, startTime=startTime)
    if not server.fault("move_keeps_end"):
        event["endTime"] = f"{end // 60:02}:{end % 60:02}"
    return event


@server.tool("Make an independent copy of an event, guests and answers too, on a day.", ADDS, eventId=ID, date=DAY)
def duplicateEvent(eventId: str, date: str) -> Json:
    clone = copy.copy if server.fault("copy_shares_guests") else copy.deepcopy
    return add(clone(find(eventId)) | {"date": date})


@server.tool("Invite a guest to an event. Fails if they are already invited.", ADDS, eventId=ID, guest=GUEST)
def inviteGuest(eventId: str, guest: str) -> Json:
    event = find(eventId)
    if any(invited["guest"] == guest for invited in event["guests"]):
        raise Refusal(f"{guest} is already invited")
    event["guests"].append({"guest": guest, "rsvp": "pending"})
    return event


@server.tool(
    "Record an invited guest's answer for one event.",
    IDEMPOTENT,
    eventId=ID,
    guest=GUEST,
    rsvp=string("The answer", enum=["accepted", "declined", "pending"]),
)
def setRsvp(eventId: str, guest: str, rsvp: str) -> Json:
    event = find(eventId)
    if all(invited["guest"] != guest for invited in event["guests"]):
        raise Refusal(f"{guest} is not invited")
    for one in EVENTS.values() if server.fault("rsvp_everywhere") else [event]:
        for invited in one["guests"]:
            if invited["guest"] == guest:
                invited["rsvp"] = rsvp
    return event


@server.tool(
    "List events, earliest first.",
    READS,
    fromDate=string("First day to include", format="date"),
    toDate=string("Last day to include", format="date"),
    maxResults=integer("Only this many of the earliest events", minimum=1),
)
def listEvents(fromDate: str = "", toDate: str = "9999-12-31", maxResults: int | None = None) -> Json:
    found = [event for event in EVENTS.values() if fromDate <= event["date"] <= toDate]
    events = in_order(found[:maxResults]) if server.fault("limit_before_sort") else in_order(found)[:maxResults]
    return {"events": events, "totalMatching": len(found)}


@server.tool(
    "List the events that overlap a period. One that ends as it starts, or starts as it ends, is no conflict.",
    READS,
    date=DAY,
    startTime=START,
    endTime=END,
)
def findConflicts(date: str, startTime: str, endTime: str) -> Json:
    check_order(startTime, endTime)
    before = str.__le__ if server.fault("touching_conflicts") else str.__lt__
    same_day = [event for event in EVENTS.values() if event["date"] == date]
    found = [one for one in same_day if before(one["startTime"], endTime) and before(startTime, one["endTime"])]
    return {"isFree": not found, "conflicts": in_order(found)}


@server.tool("Delete an event.", CHANGES, eventId=ID)
def deleteEvent(eventId: str) -> Json:
    find(eventId)
    del EVENTS[eventId]
    return {"deletedEventId": eventId}


server.serve()
