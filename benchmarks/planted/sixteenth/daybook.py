"""Calendar events, a JSON file each in the working folder: camelCase, hex ids, page tokens, calls in parallel."""

import threading
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {
    "token_skips_same_day": (["listEvents"], "The next page starts on the next day, skipping events that share a day."),
    "window_misses_overlap": (["listEvents"], "Events that began before the window but run into it are left out."),
    "patch_drops_guests": (["patchEvent"], "Patching an event empties its guest list."),
    "reminder_zero_lost": (["patchEvent"], "A reminder of 0 minutes is not applied."),
    "move_keeps_end": (["moveEvent"], "Moving an event changes its start and leaves its end where it was."),
    "invites_race": (["inviteGuests"], "Invitations sent at the same time overwrite each other."),
    "refused_event_saved": (["bookEvent"], "An event refused for ending before it starts is saved anyway."),
}
server = Server("daybook", FAULTS, "A calendar of all-day events, saved in the folder daybook.")
FOLDER = Path("daybook")
lock = threading.Lock()
ID = string("The event's id", pattern="^[0-9a-f]{12}$")
DAY = string("A day, as YYYY-MM-DD", format="date")
FIELDS = {
    "summary": string("The event's title", minLength=1),
    "location": string("Where it takes place"),
    "reminderMinutes": integer("Minutes before the start to remind, 0 for at the start", minimum=0, maximum=40320),
}


def load(event_id: str) -> Json:
    event: Json = read_json(FOLDER / f"{event_id}.json", {})
    if not event:
        raise Refusal(f"Event {event_id} not found.")
    return event


def save(event: Json) -> Json:
    write_json(FOLDER / f"{event['id']}.json", event)
    return event


@server.tool(
    "Book an event from its first day to its last, the same day unless given. Fails if it ends before it starts.",
    startDate=DAY,
    endDate=DAY,
    guests=strings("Names or email addresses"),
    **FIELDS,
)
def bookEvent(summary: str, startDate: str, **given: Any) -> Json:
    event = {"id": uuid4().hex[:12], "summary": summary, "startDate": startDate, "endDate": startDate}
    event = event | {"location": "", "reminderMinutes": 30, "guests": []} | given
    with lock:
        if server.fault("refused_event_saved"):
            save(event)
        if event["endDate"] < startDate:
            raise Refusal("endDate must not be before startDate.")
        return save(event)


@server.tool("Get one event.", eventId=ID)
def getEvent(eventId: str) -> Json:
    with lock:
        return load(eventId)


@server.tool(
    "List the events that overlap a window, both days included, by start. Follow nextPageToken for more.",
    fromDate=DAY,
    toDate=DAY,
    maxResults=integer("Events on a page", minimum=1, maximum=250, default=25),
    pageToken=string("The nextPageToken of the page before", default=""),
)
def listEvents(maxResults: int, pageToken: str, fromDate: str = "", toDate: str = "9999-12-31") -> Json:
    with lock:
        events = [load(path.stem) for path in FOLDER.glob("*.json")]
    edge = "startDate" if server.fault("window_misses_overlap") else "endDate"
    found = {f"{e['startDate']}_{e['id']}": e for e in events if e[edge] >= fromDate and e["startDate"] <= toDate}
    width = 10 if server.fault("token_skips_same_day") else None
    keys = [key for key in sorted(found) if key[:width] > pageToken[:width]]
    more = {"nextPageToken": keys[maxResults - 1]} if len(keys) > maxResults else {}
    return {"items": [found[key] for key in keys[:maxResults]], **more}


@server.tool("Change some details of an event and leave the rest as they are.", eventId=ID, **FIELDS)
def patchEvent(eventId: str, **given: Any) -> Json:
    if server.fault("reminder_zero_lost") and not given.get("reminderMinutes"):
        given.pop("reminderMinutes", None)
    if server.fault("patch_drops_guests"):
        given["guests"] = []
    with lock:
        return save(load(eventId) | given)


@server.tool(
    "Move an event to a new first day. Its end moves with it, so it keeps its length.", eventId=ID, startDate=DAY
)
def moveEvent(eventId: str, startDate: str) -> Json:
    with lock:
        event = load(eventId)
        length = date.fromisoformat(event["endDate"]) - date.fromisoformat(event["startDate"])
        if length > date.max - date.fromisoformat(startDate):
            raise Refusal("The event would end after the year 9999.")
        if not server.fault("move_keeps_end"):
            event["endDate"] = (date.fromisoformat(startDate) + length).isoformat()
        return save(event | {"startDate": startDate})


@server.tool(
    "Add guests to an event. Those already invited stay.", eventId=ID, guests=strings("Who to add", minItems=1)
)
def inviteGuests(eventId: str, guests: list[str]) -> Json:
    with nullcontext() if server.fault("invites_race") else lock:
        event = load(eventId)
        event["guests"] += [guest for guest in dict.fromkeys(guests) if guest not in event["guests"]]
        return save(event)


@server.tool("Delete an event.", eventId=ID)
def scrapEvent(eventId: str) -> Json:
    with lock:
        load(eventId)
        (FOLDER / f"{eventId}.json").unlink()
    return {"deleted": eventId}


server.serve(parallel=True)
