"""Bunk reservations for a mountain hut: camelCase tools, replies in a data envelope, and a JSON file."""

from datetime import date, timedelta
from itertools import count
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "counter_restarts": (
        ["reserveBunks"],
        "References start again at a restart, so a new booking replaces an old one.",
    ),
    "phone_loses_zero": (["reserveBunks"], "A phone number's leading zeros are dropped."),
    "cancel_takes_namesakes": (["cancelBooking"], "All bookings under the same guest name are cancelled."),
    "departure_night_held": (
        ["checkAvailability", "reserveBunks", "rescheduleBooking"],
        "A booking also holds its bunks on the night after the guests leave.",
    ),
    "price_not_redone": (["rescheduleBooking"], "totalPrice stays the same when the number of nights changes."),
    "own_bunks_in_way": (
        ["rescheduleBooking"],
        "A booking's own bunks count as taken, so a move that fits is refused.",
    ),
}
server = Server("bothybunks", FAULTS, "A hut with 24 bunks, at 18 euros a bunk a night. Any date can be booked.", True)
FILE = Path.home() / ".bothybunks" / "bookings.json"
BUNKS, RATE = 24, 18
bookings: dict[str, Json] = read_json(FILE, {})
serials = count(1001 if server.fault("counter_restarts") else 1001 + len(bookings))
REFERENCE = string("Booking reference, such as BB-1001", minLength=1)
GUEST = string("Name of the lead guest", minLength=1, maxLength=120)
ARRIVAL = string("Date of the first night", format="date")
NIGHTS = integer("Number of nights", minimum=1, maximum=14)


def find(reference: str) -> Json:
    if reference not in bookings:
        raise Refusal(f"Unknown booking reference: {reference}")
    return bookings[reference]


def nights_from(arrival: str, nights: int) -> list[str]:
    first = date.fromisoformat(arrival)
    if (date.max - first).days < nights - 1:
        raise Refusal("The stay must end within the year 9999")
    return [(first + timedelta(days)).isoformat() for days in range(nights)]


def free(night: str, besides: str = "") -> int:
    extra = 1 if server.fault("departure_night_held") else 0
    taken = 0
    for reference, booking in bookings.items():
        days = (date.fromisoformat(night) - date.fromisoformat(booking["arrival"])).days
        if booking["status"] == "confirmed" and reference != besides and 0 <= days < booking["nights"] + extra:
            taken += booking["bunks"]
    return max(BUNKS - taken, 0)


def check_room(arrival: str, nights: int, bunks: int, besides: str = "") -> None:
    for night in nights_from(arrival, nights):
        if (left := free(night, besides)) < bunks:
            raise Refusal(f"Only {left} bunks are free on {night}")


def saved(booking: Json) -> Json:
    bookings[booking["reference"]] = booking
    write_json(FILE, bookings)
    return {"ok": True, "data": booking}


@server.tool(
    "Make a new booking, if enough bunks are free on every night. totalPrice is bunks x nights x 18.",
    ADDS,
    guestName=GUEST,
    arrival=ARRIVAL,
    nights=NIGHTS | {"default": 1},
    bunks=integer("Number of bunks", minimum=1, maximum=BUNKS, default=1),
    phone=string("Contact number, kept as written", maxLength=40, default=""),
)
def reserveBunks(guestName: str, arrival: str, nights: int, bunks: int, phone: str) -> Json:
    check_room(arrival, nights, bunks)
    if phone.isdecimal() and server.fault("phone_loses_zero"):
        phone = str(int(phone))
    guest = {"reference": f"BB-{next(serials)}", "guestName": guestName, "phone": phone, "status": "confirmed"}
    return saved(guest | {"arrival": arrival, "nights": nights, "bunks": bunks, "totalPrice": bunks * nights * RATE})


@server.tool("Look up a booking, confirmed or cancelled.", READS, reference=REFERENCE)
def getBooking(reference: str) -> Json:
    return {"ok": True, "data": find(reference)}


@server.tool(
    "List bookings, earliest arrival first. Cancelled ones are included unless status says otherwise.",
    READS,
    guestName=string("Only bookings under exactly this name", minLength=1),
    status=string("Only bookings with this status", enum=["confirmed", "cancelled"]),
)
def listBookings(**filters: str) -> Json:
    found = [booking for booking in bookings.values() if filters.items() <= booking.items()]
    return {"ok": True, "data": sorted(found, key=lambda booking: booking["arrival"])}


@server.tool(
    "Give a confirmed booking a new arrival date, length or both, if other bookings leave room. The price follows.",
    IDEMPOTENT,
    reference=REFERENCE,
    arrival=ARRIVAL,
    nights=NIGHTS,
)
def rescheduleBooking(reference: str, **changes: str | int) -> Json:
    booking = find(reference) | changes
    if booking["status"] != "confirmed":
        raise Refusal(f"Booking {reference} is cancelled")
    if not changes:
        raise Refusal("Give arrival or nights")
    besides = "" if server.fault("own_bunks_in_way") else reference
    check_room(booking["arrival"], booking["nights"], booking["bunks"], besides)
    if not server.fault("price_not_redone"):
        booking["totalPrice"] = booking["bunks"] * booking["nights"] * RATE
    return saved(booking)


@server.tool("Cancel one booking and free its bunks. It stays on record as cancelled.", CHANGES, reference=REFERENCE)
def cancelBooking(reference: str) -> Json:
    booking = find(reference)
    if booking["status"] == "cancelled":
        raise Refusal(f"Booking {reference} is already cancelled")
    key = "guestName" if server.fault("cancel_takes_namesakes") else "reference"
    for other in bookings.values():
        if other[key] == booking[key]:
            other["status"] = "cancelled"
    return saved(booking)


@server.tool(
    "Show how many of the 24 bunks are free on each night. Bunks are free again on the day their guests leave.",
    READS,
    arrival=ARRIVAL,
    nights=NIGHTS | {"default": 1},
)
def checkAvailability(arrival: str, nights: int) -> Json:
    return {"ok": True, "data": [{"night": night, "freeBunks": free(night)} for night in nights_from(arrival, nights)]}


server.serve()
