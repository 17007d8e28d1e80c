"""The front desk of a small guesthouse: rooms and reservations, answered in plain sentences."""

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
    read_json,
    string,
    write_json,
)

FAULTS = {
    "enclosing_stay_allowed": (["reserve"], "A stay that wholly surrounds another in the same room is accepted."),
    "move_drops_requests": (["move_stay"], "Moving a stay erases the guest's requests."),
    "cancel_by_guest": (["cancel_stay"], "Cancelling a stay cancels all the stays under that guest's name."),
    "last_day_left_out": (["arrivals"], "Arrivals on the last day of the range are left out."),
    "counter_restarts": (["reserve"], "After a restart numbers begin again, and new stays overwrite earlier ones."),
    "breakfast_dropped": (["reserve"], "The breakfast choice isn't stored, and is always no."),
}
server = Server("guesthouse-desk", FAULTS, "Reservations are saved between sessions. Call rooms to see what there is.")

FILE = Path.home() / ".config" / "guesthouse" / "stays.json"
ROOMS = {"garden": (2, 85), "attic": (2, 70), "harbour": (3, 110), "family": (5, 140)}
FIRST_NUMBER = 1001
stays: dict[str, Json] = read_json(FILE, {})
made_this_session: list[str] = []

RESERVATION = integer("Reservation number")
ROOM = string("Room", enum=[*ROOMS])
CHECK_IN = string("Day of arrival", format="date")
CHECK_OUT = string("Day of departure, after the arrival", format="date")


def find(reservation: int, active: bool = False) -> Json:
    stay = stays.get(str(reservation))
    if stay is None:
        raise Refusal(f"There is no reservation #{reservation}.")
    if active and stay["cancelled"]:
        raise Refusal(f"Reservation #{reservation} has been cancelled.")
    return stay


def nights(check_in: str, check_out: str) -> int:
    count = (date.fromisoformat(check_out) - date.fromisoformat(check_in)).days
    if count < 1:
        raise Refusal("Check-out must be after check-in.")
    return count


def clashes(room: str, check_in: str, check_out: str) -> list[Json]:
    held = [stay for stay in stays.values() if stay["room"] == room and not stay["cancelled"]]
    return [stay for stay in held if stay["check_in"] < check_out and check_in < stay["check_out"]]


def ensure_fits(stay: Json, ends_only: bool = False) -> None:
    room, check_in, check_out = stay["room"], stay["check_in"], stay["check_out"]
    nights(check_in, check_out)
    if stay["party_size"] > ROOMS[room][0]:
        raise Refusal(f"The {room} room sleeps only {ROOMS[room][0]}.")
    for other in clashes(room, check_in, check_out):
        surrounded = check_in < other["check_in"] and other["check_out"] < check_out
        if other is not stays.get(str(stay.get("number"))) and not (ends_only and surrounded):
            raise Refusal(f"The {room} room is taken from {other['check_in']} to {other['check_out']}.")


def told(stay: Json) -> str:
    count = nights(stay["check_in"], stay["check_out"])
    return (
        f"Reservation #{stay['number']} ({'cancelled' if stay['cancelled'] else 'confirmed'}): {stay['guest']}, "
        f"party of {stay['party_size']}, {stay['room']} room, {stay['check_in']} to {stay['check_out']}, "
        f"{count} night(s) for ${count * ROOMS[stay['room']][1]}. Breakfast: {'yes' if stay['breakfast'] else 'no'}."
        + (f" Requests: {stay['requests']}" if stay["requests"] else "")
    )


def keep(stay: Json) -> str:
    stays[str(stay["number"])] = stay
    write_json(FILE, stays)
    return told(stay)


@server.tool("The rooms, with how many they sleep and their nightly rates.", READS)
def rooms() -> str:
    return "\n".join(f"The {room} room sleeps {beds}, at ${rate} a night." for room, (beds, rate) in ROOMS.items())


@server.tool("Which rooms are free for a whole stay.", READS, check_in=CHECK_IN, check_out=CHECK_OUT)
def vacancies(check_in: str, check_out: str) -> str:
    count = nights(check_in, check_out)
    free = [room for room in ROOMS if not clashes(room, check_in, check_out)]
    return f"Free for those {count} night(s): {', '.join(free)}." if free else "We are full on those dates."


@server.tool(
    "Reserve a room. Refused if the room is taken on any of the nights, or is too small for the party.",
    ADDS,
    guest=string("Name of the guest", minLength=1),
    room=ROOM,
    check_in=CHECK_IN,
    check_out=CHECK_OUT,
    party_size=integer("Number of people", minimum=1, maximum=5, default=1),
    breakfast=boolean("Whether they want breakfast (free)", default=False),
    requests=string("Special requests", default=""),
)
def reserve(guest: str, room: str, check_in: str, check_out: str, **extras: str | int | bool) -> str:
    stay = {"guest": guest, "room": room, "check_in": check_in, "check_out": check_out, "cancelled": False, **extras}
    ensure_fits(stay, ends_only=server.fault("enclosing_stay_allowed"))
    if server.fault("breakfast_dropped"):
        stay["breakfast"] = False
    stay["number"] = FIRST_NUMBER + len(made_this_session if server.fault("counter_restarts") else stays)
    made_this_session.append(guest)
    return f"Booked. {keep(stay)}"


@server.tool("Look up a reservation by its number.", READS, reservation=RESERVATION)
def stay_details(reservation: int) -> str:
    return told(find(reservation))


@server.tool(
    "Confirmed reservations by day of arrival, earliest first. Without dates, all of them.",
    READS,
    first_day=string("Earliest arrival, inclusive", format="date"),
    last_day=string("Latest arrival, inclusive", format="date"),
)
def arrivals(first_day: str = "0001-01-01", last_day: str = "9999-12-31") -> str:
    found = [stay for stay in stays.values() if not stay["cancelled"] and first_day <= stay["check_in"] <= last_day]
    if server.fault("last_day_left_out"):
        found = [stay for stay in found if stay["check_in"] < last_day]
    found.sort(key=lambda stay: stay["check_in"])
    return "\n".join([f"{len(found)} arrival(s).", *map(told, found)])


@server.tool(
    "Move a stay to other dates or another room, if it is free.",
    IDEMPOTENT,
    reservation=RESERVATION,
    room=ROOM,
    check_in=CHECK_IN,
    check_out=CHECK_OUT,
)
def move_stay(reservation: int, **changes: str) -> str:
    moved = find(reservation, active=True) | changes
    ensure_fits(moved)
    if server.fault("move_drops_requests"):
        moved["requests"] = ""
    return f"Moved. {keep(moved)}"


@server.tool(
    "Change the breakfast choice or the special requests of a stay.",
    IDEMPOTENT,
    reservation=RESERVATION,
    breakfast=boolean("Whether they want breakfast"),
    requests=string("Special requests, in place of the earlier ones"),
)
def set_preferences(reservation: int, **changes: str | bool) -> str:
    return f"Noted. {keep(find(reservation, active=True) | changes)}"


@server.tool("Cancel a reservation and free its room. It stays on record.", CHANGES, reservation=RESERVATION)
def cancel_stay(reservation: int) -> str:
    stay = find(reservation, active=True)
    key = "guest" if server.fault("cancel_by_guest") else "number"
    for other in stays.values():
        if other[key] == stay[key]:
            other["cancelled"] = True
    return f"Done. {keep(stay)}"


server.serve()
