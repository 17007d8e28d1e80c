"""Visitor berths in a marina: a JSON file, booking references and replies in prose."""

from datetime import date
from pathlib import Path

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
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "enclosing_stay_allowed": (
        ["reserve_berth", "change_dates", "free_berths"],
        "A stay that starts before another and ends after it is not seen to clash.",
    ),
    "cancelled_still_blocks": (["free_berths", "reserve_berth"], "A cancelled booking still holds its berth."),
    "refused_dates_kept": (["change_dates"], "New dates that are refused for a clash are applied all the same."),
    "price_not_recomputed": (["change_dates", "show_booking"], "The price stays the same when the nights change."),
    "details_not_saved": (["change_details"], "Changed details are lost on restart, unless another write followed."),
    "berth_filter_ignored": (["harbour_log"], "The berth filter is ignored when a night is given too."),
}
server = Server(
    "moorings", FAULTS, "Book visitor berths. A berth is free again on the day of departure. Saved on disk."
)
FILE = Path.home() / ".config" / "moorings" / "harbour.json"
harbour = read_json(FILE, {"berths": {}, "bookings": {}})
berths: dict[str, Json] = harbour["berths"]
bookings: dict[str, Json] = harbour["bookings"]
BERTH = string("The berth's name, such as A1", minLength=1, maxLength=40)
REFERENCE = string("The booking's reference, such as MB-1001", minLength=1)
ARRIVE = string("Day of arrival", format="date")
DEPART = string("Day of departure, after the day of arrival", format="date")
BOAT = string("The boat's name", minLength=1, maxLength=100)
SKIPPER = string("Who is in charge of the boat", minLength=1, maxLength=100)
POWER = boolean("Whether shore power is wanted; it is free")
REMARKS = string("Anything that the harbour office should know", maxLength=1000)


def berth_named(name: str) -> Json:
    if name not in berths:
        raise Refusal(f"The marina has no berth {name}.")
    return berths[name]


def booking_at(reference: str, live: bool = True) -> Json:
    if reference not in bookings:
        raise Refusal(f"No booking has the reference {reference}.")
    if live and bookings[reference]["status"] == "cancelled":
        raise Refusal(f"{reference} has been cancelled.")
    return bookings[reference]


def nights(arrive: str, depart: str) -> int:
    if depart <= arrive:
        raise Refusal("Departure must be after arrival.")
    return (date.fromisoformat(depart) - date.fromisoformat(arrive)).days


def overlaps(booking: Json, arrive: str, depart: str) -> bool:
    if server.fault("enclosing_stay_allowed"):
        return booking["arrive"] <= arrive < booking["depart"] or booking["arrive"] < depart <= booking["depart"]
    return arrive < booking["depart"] and booking["arrive"] < depart


def clashes(berth: str, arrive: str, depart: str, own: str = "") -> list[str]:
    held = [one for one in bookings.values() if one["status"] == "confirmed" or server.fault("cancelled_still_blocks")]
    others = [one for one in held if one["berth"] == berth and one["reference"] != own]
    return [one["reference"] for one in others if overlaps(one, arrive, depart)]


def berth_line(name: str) -> str:
    return f"- {name}: boats up to {berths[name]['max_length']} m, {berths[name]['rate']} EUR a night"


def headline(one: Json) -> str:
    return "{reference}: {boat} at berth {berth}, {arrive} to {depart} ({status})".format_map(one)


def described(one: Json) -> str:
    return (
        f"Booking {headline(one)}\nSkipper: {one['skipper']}\nShore power: {'yes' if one['shore_power'] else 'no'}\n"
        f"Nights: {nights(one['arrive'], one['depart'])}\nPrice: {one['price']} EUR\nRemarks: {one['remarks']}"
    )


@server.tool(
    "Add a berth to the marina. Fails if the name is in use.",
    ADDS,
    berth=BERTH,
    max_length=number("The longest boat that it takes, in metres", minimum=1, maximum=200),
    nightly_rate=integer("Whole euros for a night", minimum=0, maximum=10000),
)
def add_berth(berth: str, max_length: float, nightly_rate: int) -> str:
    if berth in berths:
        raise Refusal(f"Berth {berth} already exists.")
    berths[berth] = {"max_length": max_length, "rate": nightly_rate}
    write_json(FILE, harbour)
    return f"Added berth {berth}."


@server.tool("List all the berths, by name.", READS)
def list_berths() -> str:
    return "\n".join(map(berth_line, sorted(berths))) or "The marina has no berths yet."


@server.tool(
    "List the berths that are free for a whole stay.",
    READS,
    arrive=ARRIVE,
    depart=DEPART,
    boat_length=number("Only berths that take a boat this long, in metres", minimum=0),
)
def free_berths(arrive: str, depart: str, boat_length: float = 0) -> str:
    nights(arrive, depart)
    fitting = [name for name in sorted(berths) if berths[name]["max_length"] >= boat_length]
    return "\n".join(berth_line(name) for name in fitting if not clashes(name, arrive, depart)) or "Nothing is free."


@server.tool(
    "Book a berth, at its rate for each night. Fails if a confirmed booking holds it on any of those nights.",
    ADDS,
    berth=BERTH,
    boat=BOAT,
    skipper=SKIPPER,
    arrive=ARRIVE,
    depart=DEPART,
    shore_power=POWER | {"default": False},
    remarks=REMARKS | {"default": ""},
)
def reserve_berth(berth: str, boat: str, skipper: str, arrive: str, depart: str, **extras: str | bool) -> str:
    price = berth_named(berth)["rate"] * nights(arrive, depart)
    if taken := clashes(berth, arrive, depart):
        raise Refusal(f"Berth {berth} is held by {', '.join(taken)} then.")
    reference = f"MB-{1001 + len(bookings)}"
    stay = {"berth": berth, "arrive": arrive, "depart": depart, "price": price, "status": "confirmed"}
    bookings[reference] = {"reference": reference, "boat": boat, "skipper": skipper} | stay | extras
    write_json(FILE, harbour)
    return described(bookings[reference])


@server.tool("Show one booking in full.", READS, reference=REFERENCE)
def show_booking(reference: str) -> str:
    return described(booking_at(reference, live=False))


@server.tool(
    "Move a booking to other dates and work out its price again. If the berth is not free then, nothing changes.",
    IDEMPOTENT,
    reference=REFERENCE,
    arrive=ARRIVE,
    depart=DEPART,
)
def change_dates(reference: str, arrive: str, depart: str) -> str:
    booking, changes = booking_at(reference), {"arrive": arrive, "depart": depart}
    price = berths[booking["berth"]]["rate"] * nights(arrive, depart)
    if server.fault("refused_dates_kept"):
        booking.update(changes)
    if taken := clashes(booking["berth"], arrive, depart, reference):
        raise Refusal(f"Berth {booking['berth']} is held by {', '.join(taken)} then.")
    booking.update(changes if server.fault("price_not_recomputed") else changes | {"price": price})
    write_json(FILE, harbour)
    return described(booking)


@server.tool(
    "Change a booking's details. Whatever is not given stays as it is.",
    IDEMPOTENT,
    reference=REFERENCE,
    boat=BOAT,
    skipper=SKIPPER,
    shore_power=POWER,
    remarks=REMARKS,
)
def change_details(reference: str, **changes: str | bool) -> str:
    booking = booking_at(reference)
    booking.update(changes)
    if not server.fault("details_not_saved"):
        write_json(FILE, harbour)
    return described(booking)


@server.tool("Cancel a booking and free its berth. It stays on record as cancelled.", CHANGES, reference=REFERENCE)
def cancel_booking(reference: str) -> str:
    booking_at(reference)["status"] = "cancelled"
    write_json(FILE, harbour)
    return f"Cancelled {reference}."


@server.tool(
    "List the bookings that match every filter given, by day of arrival.",
    READS,
    berth=BERTH,
    night=string("Only stays that include the night starting on this day", format="date"),
    include_cancelled=boolean("List cancelled bookings too", default=False),
)
def harbour_log(include_cancelled: bool, berth: str = "", night: str = "") -> str:
    found = [one for one in bookings.values() if include_cancelled or one["status"] == "confirmed"]
    if night:
        found = [one for one in found if one["arrive"] <= night < one["depart"]]
    if berth and not (night and server.fault("berth_filter_ignored")):
        found = [one for one in found if one["berth"] == berth]
    rows = [f"- {headline(one)}" for one in sorted(found, key=lambda one: one["arrive"])]
    return "\n".join([f"{len(rows)} booking(s)", *rows])


server.serve()
