"""A tennis club's member roll and court sheet."""

import secrets
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "number_reused": (["members"], "After a resignation, a new member takes a number in use and replaces that member."),
    "opt_out_ignored": (["members"], "Editing newsletter to false has no effect."),
    "overlap_missed": (["reserve_court"], "Only the starting hours are compared, so bookings can overlap."),
    "failed_move_cancels": (["rebook"], "A move that is refused because the court is taken loses the booking."),
    "release_does_nothing": (["release_court"], "A release reports success, but the booking stays."),
    "guests_not_saved": (["reserve_court"], "A booking's guest count is not saved, and is 0 after a restart."),
}
server = Server("baseline-club", FAULTS, "Four courts, open 07:00 to 22:00. Members and bookings are saved to disk.")

FOLDER = Path.home() / "baseline-club"
roll: Json = read_json(FOLDER / "members.json", {"last": 0, "members": {}})
people: dict[str, Json] = roll["members"]
bookings: dict[str, Json] = {item["ref"]: {"guests": 0} | item for item in read_json(FOLDER / "bookings.json", [])}

MEMBER = string("Membership number, such as M7", minLength=1)
REF = string("Booking reference", minLength=1)
COURT = integer("Court number", minimum=1, maximum=4)
DAY = string("Day, YYYY-MM-DD", format="date")
HOUR = integer("Starting hour, 24-hour clock", minimum=7, maximum=21)


def save() -> None:
    left_out = {"guests"} if server.fault("guests_not_saved") else set()
    rows = [{key: value for key, value in item.items() if key not in left_out} for item in bookings.values()]
    write_json(FOLDER / "members.json", roll)
    write_json(FOLDER / "bookings.json", rows)


def person(member_no: str | None) -> Json:
    if member_no not in people:
        raise Refusal(f"No member {member_no}." if member_no else "member_no is required for this action.")
    return people[member_no]


def booking(ref: str) -> Json:
    if ref not in bookings:
        raise Refusal(f"No booking {ref}.")
    return bookings[ref]


def check_free(wanted: Json, starts_only: bool = False) -> None:
    start, end = wanted["hour"], wanted["hour"] + wanted["hours"]
    if end > 22:
        raise Refusal("The courts close at 22:00.")
    for other in bookings.values():
        if other["ref"] == wanted["ref"] or (other["court"], other["day"]) != (wanted["court"], wanted["day"]):
            continue
        if other["hour"] == start if starts_only else other["hour"] < end and start < other["hour"] + other["hours"]:
            raise Refusal(f"Court {other['court']} is taken then, by booking {other['ref']}.")


@server.tool(
    "The member roll. join: add a member (needs name). show: one member. edit: change the fields given. "
    "resign: remove a member and their bookings. roster: everyone.",
    CHANGES,
    action=string("What to do", enum=["join", "show", "edit", "resign", "roster"]),
    member_no=string("Membership number, for show, edit and resign", minLength=1),
    name=string("Full name, for join and edit", minLength=1),
    category=string("For join and edit; adult at first", enum=["adult", "junior", "senior"]),
    phone=string("For join and edit"),
    newsletter=boolean("Gets the newsletter, for join and edit; true at first"),
)
def members(action: str, member_no: str | None = None, **details: Any) -> Json:
    if action == "roster":
        return {"result": list(people.values()), "count": len(people)}
    if action == "join":
        if "name" not in details:
            raise Refusal("name is required to join.")
        roll["last"] = len(people) + 1 if server.fault("number_reused") else roll["last"] + 1
        member_no = f"M{roll['last']}"
        people[member_no] = {"member_no": member_no, "category": "adult", "phone": "", "newsletter": True} | details
    member = person(member_no)
    if action == "show":
        return {"result": member}
    if action == "edit":
        if server.fault("opt_out_ignored") and not details.get("newsletter"):
            details.pop("newsletter", None)
        member.update(details)
    if action == "resign":
        del people[member["member_no"]]
        for ref in [ref for ref, item in bookings.items() if item["member_no"] == member_no]:
            del bookings[ref]
    save()
    return {"result": {"resigned": member_no} if action == "resign" else member}


@server.tool(
    "Book a court for a member. Fails if it would overlap another booking of that court.",
    ADDS,
    member_no=MEMBER,
    court=COURT,
    day=DAY,
    hour=HOUR,
    hours=integer("Length in hours", minimum=1, maximum=3, default=1),
    guests=integer("Non-members playing", minimum=0, maximum=3, default=0),
    remark=string("Shown on the court sheet", default=""),
)
def reserve_court(member_no: str, court: int, day: str, hour: int, **more: Any) -> Json:
    person(member_no)
    item = {"ref": secrets.token_hex(4).upper(), "member_no": member_no, "court": court, "day": day, "hour": hour}
    item.update(more)
    check_free(item, starts_only=server.fault("overlap_missed"))
    bookings[item["ref"]] = item
    save()
    return {"result": item}


@server.tool(
    "Move a booking to another court, day or hour. If the new time is taken, the booking stays where it was.",
    CHANGES,
    ref=REF,
    court=COURT,
    day=DAY,
    hour=HOUR,
)
def rebook(ref: str, **place: Any) -> Json:
    moved = booking(ref) | place
    if server.fault("failed_move_cancels"):
        del bookings[ref]
    check_free(moved)
    bookings[ref] = moved
    save()
    return {"result": moved}


@server.tool("Cancel a booking and free the court.", CHANGES, ref=REF)
def release_court(ref: str) -> Json:
    booking(ref)
    remaining = dict(bookings) if server.fault("release_does_nothing") else bookings
    del remaining[ref]
    save()
    return {"result": {"released": ref}}


@server.tool("Look up a booking.", READS, ref=REF)
def find_booking(ref: str) -> Json:
    return {"result": booking(ref)}


@server.tool(
    "Bookings in time order, optionally for one day, court or member.", READS, day=DAY, court=COURT, member_no=MEMBER
)
def court_sheet(**filters: Any) -> Json:
    found = [item for item in bookings.values() if all(item[key] == value for key, value in filters.items())]
    found.sort(key=lambda item: (item["day"], item["hour"], item["court"]))
    return {"result": found, "count": len(found), "hours_booked": sum(item["hours"] for item in found)}


server.serve()
