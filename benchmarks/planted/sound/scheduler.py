"""Calendars, events, invitations and free time, held in memory."""

from secrets import token_hex

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {}
server = Server("scheduler", FAULTS, "Times are local, and an event lies within one day. State lasts for the session.")
calendars: dict[str, str] = {"primary": "Primary"}
events: dict[str, Json] = {}
CALENDAR = string("Calendar id", pattern="^[a-z0-9][a-z0-9-]{0,39}$")
DAY = string("Day, as YYYY-MM-DD", format="date")
TIME = string("Time, as HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
EVENT = string("Event id")


def find(table: Json, key: str | None, what: str) -> Json | str:
    if key not in table:
        raise Refusal(f"{what}_id is required" if key is None else f"Unknown {what}: {key}")
    return table[key]


def live(event_id: str | None) -> Json:
    event = find(events, event_id, "event")
    if event["status"] == "cancelled":
        raise Refusal("The event is cancelled and cannot be changed")
    return event


def busy(day: str) -> list[Json]:
    found = [event for event in events.values() if event["date"] == day and event["status"] == "confirmed"]
    return sorted(found, key=lambda event: event["start"])


def minutes(time: str) -> int:
    return int(time[:2]) * 60 + int(time[3:])


@server.tool(
    "Add, rename or remove a calendar. Removing one deletes its events; primary cannot be removed.",
    CHANGES,
    action=string("What to do", enum=["add", "rename", "remove"]),
    calendar_id=CALENDAR,
    name=string("Display name (add, rename)", minLength=1),
)
def manage_calendar(action: str, calendar_id: str, name: str = "") -> Json:
    if action != "add":
        find(calendars, calendar_id, "calendar")
    elif calendar_id in calendars:
        raise Refusal(f"Calendar {calendar_id} already exists")
    if action != "remove":
        if not name:
            raise Refusal(f"name is required to {action} a calendar")
        calendars[calendar_id] = name
        return {"calendar_id": calendar_id, "name": name}
    if calendar_id == "primary":
        raise Refusal("The primary calendar cannot be removed")
    doomed = [key for key, event in events.items() if event["calendar_id"] == calendar_id]
    for key in doomed:
        del events[key]
    del calendars[calendar_id]
    return {"removed": calendar_id, "events_deleted": len(doomed)}


@server.tool("List the calendars.", READS)
def list_calendars() -> Json:
    return {"calendars": [{"calendar_id": key, "name": name} for key, name in calendars.items()]}


@server.tool(
    "Book an event (title, date, start, end; in primary by default), or amend or cancel one (event_id). "
    "Clashes within a calendar are refused unless allow_overlap is set.",
    CHANGES,
    action=string("What to do", enum=["book", "amend", "cancel"]),
    event_id=EVENT,
    calendar_id=CALENDAR,
    title=string("Title", minLength=1),
    date=DAY,
    start=TIME,
    end=TIME,
    location=string("Room or link"),
    allow_overlap=boolean("Accept a clash", default=False),
)
def manage_event(action: str, allow_overlap: bool, event_id: str | None = None, **fields: str) -> Json:
    if action == "cancel":
        live(event_id)["status"] = "cancelled"
        return events[event_id]
    if action == "amend":
        old = live(event_id)
    elif missing := [key for key in ("title", "date", "start", "end") if key not in fields]:
        raise Refusal(f"Missing for book: {', '.join(missing)}")
    else:
        old = {"event_id": token_hex(6), "calendar_id": "primary", "location": "", "status": "confirmed", "guests": {}}
    event = old | fields
    find(calendars, event["calendar_id"], "calendar")
    if event["end"] <= event["start"]:
        raise Refusal("end must be after start")
    if not allow_overlap and any(event[key] != old.get(key) for key in ("calendar_id", "date", "start", "end")):
        for other in busy(event["date"]):
            rival = other is not old and other["calendar_id"] == event["calendar_id"]
            if rival and other["start"] < event["end"] and event["start"] < other["end"]:
                raise Refusal(f"Clashes with '{other['title']}' ({other['start']}-{other['end']})")
    events[event["event_id"]] = event
    return event


@server.tool(
    "Invite a guest to an event, record their answer, or uninvite them.",
    CHANGES,
    action=string("What to do", enum=["invite", "accept", "decline", "uninvite"]),
    event_id=EVENT,
    email=string("Guest's address", pattern=r"^[^@\s]+@[^@\s]+$"),
)
def manage_guest(action: str, event_id: str, email: str) -> Json:
    guests = live(event_id)["guests"]
    if (email in guests) == (action == "invite"):
        raise Refusal(f"{email} is {'already' if email in guests else 'not'} invited")
    if action == "uninvite":
        del guests[email]
    else:
        guests[email] = {"invite": "pending", "accept": "accepted", "decline": "declined"}[action]
    return {"event_id": event_id, "guests": guests}


@server.tool("Get an event, even a cancelled one.", READS, event_id=EVENT)
def get_event(event_id: str) -> Json:
    return find(events, event_id, "event")


@server.tool(
    "Events in time order, optionally of one calendar or between two days (inclusive).",
    READS,
    calendar_id=CALENDAR,
    since=DAY,
    until=DAY,
    show_cancelled=boolean("Include cancelled events", default=False),
)
def agenda(show_cancelled: bool, calendar_id: str = "", since: str = "0", until: str = "9999-12-31") -> Json:
    if calendar_id:
        find(calendars, calendar_id, "calendar")
    found = [
        {key: value for key, value in event.items() if key != "guests"} | {"guest_count": len(event["guests"])}
        for event in sorted(events.values(), key=lambda event: (event["date"], event["start"]))
        if since <= event["date"] <= until
        and calendar_id in ("", event["calendar_id"])
        and (show_cancelled or event["status"] == "confirmed")
    ]
    return {"count": len(found), "events": found}


@server.tool(
    "Find gaps between 09:00 and 17:00 that are free in every calendar.",
    READS,
    date=DAY,
    duration=integer("Shortest gap, in minutes", minimum=1, maximum=480, default=30),
)
def find_free_time(date: str, duration: int) -> Json:
    gaps, cursor = [], "09:00"
    for event in [*busy(date), {"start": "17:00", "end": "17:00"}]:
        stop = min(event["start"], "17:00")
        if minutes(stop) - minutes(cursor) >= duration:
            gaps.append({"start": cursor, "end": stop})
        cursor = max(cursor, event["end"])
    return {"date": date, "free": gaps}


server.serve()
