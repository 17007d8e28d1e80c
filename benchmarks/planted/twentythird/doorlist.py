"""Event registration and check-in: a JSON file an event, prefixed random ids, replies and paging in Stripe's style."""

from pathlib import Path
from secrets import token_hex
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
    write_json,
)

FAULTS = {
    "edit_wipes_venue": (["edit_event"], "An edit that leaves out the venue empties it."),
    "capacity_ignores_party": (["register_guest"], "A party is let in while one seat is left, beyond the capacity."),
    "dietary_not_stored": (["register_guest", "list_guests"], "Dietary needs are echoed in the reply but not stored."),
    "check_in_toggles": (["check_in_guest"], "Checking a guest in a second time checks them out again."),
    "false_filter_ignored": (["list_guests"], "checked_in=false is treated as no filter."),
    "cancel_keeps_seats": (["cancel_registration", "get_event"], "A cancelled registration's seats are not freed."),
    "delete_ignores_guests": (["delete_event"], "An event with guests is deleted without force."),
}
server = Server("doorlist", FAULTS)
FOLDER = Path.home() / ".local" / "share" / "doorlist"
EVENT = string("The event's id, which starts with evt_", pattern="^[A-Za-z0-9_-]{1,64}$")
GUEST = string("The guest's id, which starts with gst_")
FIELDS = {
    "title": string("The event's title", minLength=1),
    "date": string("Its day", format="date"),
    "venue": string("Where it is held"),
    "capacity": integer("Seats in all; 100 for a new event unless given", minimum=1, maximum=100000),
}


def load(event_id: str) -> Json:
    if not (event := read_json(FOLDER / f"{event_id}.json", None)):
        raise Refusal(f"No such event: '{event_id}'")
    return event


def save(event: Json) -> Json:
    write_json(FOLDER / f"{event['id']}.json", event)
    return summary(event)


def summary(event: Json) -> Json:
    fields = {key: value for key, value in event.items() if key != "guests"}
    return {"object": "event", **fields, "seats_left": event["capacity"] - event["seats_taken"]}


def guest_of(event: Json, guest_id: str) -> Json:
    for guest in event["guests"]:
        if guest["id"] == guest_id:
            return guest
    raise Refusal(f"No such guest at this event: '{guest_id}'")


@server.tool("Create an event that guests can register for.", ADDS, **FIELDS)
def create_event(title: str, date: str, venue: str = "", capacity: int = 100) -> Json:
    fields = {"title": title, "date": date, "venue": venue, "capacity": capacity}
    return save({"id": f"evt_{token_hex(7)}", **fields, "seats_taken": 0, "guests": []})


@server.tool("Get an event, with the seats taken by its guests and the seats left.", READS, event_id=EVENT)
def get_event(event_id: str) -> Json:
    return summary(load(event_id))


@server.tool("List all events, earliest date first.", READS)
def list_events() -> Json:
    events = [summary(load(path.stem)) for path in sorted(FOLDER.glob("*.json"))]
    return {"object": "list", "data": sorted(events, key=lambda event: event["date"]), "has_more": False}


@server.tool("Change an event. Only the fields given are changed.", IDEMPOTENT, event_id=EVENT, **FIELDS)
def edit_event(event_id: str, **fields: Any) -> Json:
    event = load(event_id)
    if "capacity" in fields and fields["capacity"] < event["seats_taken"]:
        raise Refusal(f"{event['seats_taken']} seats are already taken.")
    if server.fault("edit_wipes_venue"):
        fields["venue"] = fields.get("venue", "")
    return save(event | fields)


@server.tool(
    "Delete an event. Fails if it has guests, unless force is true.",
    CHANGES,
    event_id=EVENT,
    force=boolean("Delete its registrations too", default=False),
)
def delete_event(event_id: str, force: bool) -> Json:
    event = load(event_id)
    if event.get("registrations" if server.fault("delete_ignores_guests") else "guests") and not force:
        raise Refusal("This event has guests. Pass force=true to delete it anyway.")
    (FOLDER / f"{event_id}.json").unlink()
    return {"id": event_id, "deleted": True}


@server.tool(
    "Register a guest and their party. Fails if there are not enough seats left for the whole party.",
    ADDS,
    event_id=EVENT,
    name=string("The guest's name", minLength=1),
    party_size=integer("Seats needed, counting the guest", minimum=1, maximum=50, default=1),
    dietary=string("Dietary needs", default=""),
)
def register_guest(event_id: str, name: str, party_size: int, dietary: str) -> Json:
    event = load(event_id)
    left = event["capacity"] - event["seats_taken"]
    if left < (1 if server.fault("capacity_ignores_party") else party_size):
        raise Refusal(f"Only {left} seat(s) left.")
    guest = {"id": f"gst_{token_hex(7)}", "name": name, "party_size": party_size, "dietary": "", "checked_in": False}
    event["guests"].append(guest if server.fault("dietary_not_stored") else guest | {"dietary": dietary})
    event["seats_taken"] += party_size
    save(event)
    return guest | {"dietary": dietary}


@server.tool("Mark a guest as arrived. Safe to repeat.", IDEMPOTENT, event_id=EVENT, guest_id=GUEST)
def check_in_guest(event_id: str, guest_id: str) -> Json:
    event = load(event_id)
    guest = guest_of(event, guest_id)
    guest["checked_in"] = not guest["checked_in"] if server.fault("check_in_toggles") else True
    save(event)
    return guest


@server.tool("Take a guest off the list and free their party's seats.", CHANGES, event_id=EVENT, guest_id=GUEST)
def cancel_registration(event_id: str, guest_id: str) -> Json:
    event = load(event_id)
    guest = guest_of(event, guest_id)
    event["guests"].remove(guest)
    if not server.fault("cancel_keeps_seats"):
        event["seats_taken"] -= guest["party_size"]
    save(event)
    return {"id": guest_id, "deleted": True}


@server.tool(
    "List an event's guests in the order they registered.",
    READS,
    event_id=EVENT,
    checked_in=boolean("Only those who have (true) or have not (false) arrived"),
    limit=integer("Guests a page", minimum=1, maximum=100, default=10),
    starting_after=string("The id of the last guest on the page before"),
)
def list_guests(event_id: str, limit: int, checked_in: bool | None = None, starting_after: str = "") -> Json:
    event = load(event_id)
    guests = event["guests"]
    if starting_after:
        guests = guests[guests.index(guest_of(event, starting_after)) + 1 :]
    if checked_in if server.fault("false_filter_ignored") else checked_in is not None:
        guests = [guest for guest in guests if guest["checked_in"] == checked_in]
    return {"object": "list", "data": guests[:limit], "has_more": len(guests) > limit}


if __name__ == "__main__":
    server.serve()
