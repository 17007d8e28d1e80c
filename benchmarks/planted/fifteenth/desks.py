"""An office's hot desk bookings, in memory, behind one tool with an action argument, with short codes and JSON text."""

from itertools import count
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "refused_change_sticks": (["desk_booking"], "A change that is refused for a clash is applied all the same."),
    "empty_note_ignored": (["desk_booking"], "A change to an empty note keeps the old note."),
    "release_unknown_pops_last": (["desk_booking"], "Releasing an unknown code removes the newest booking."),
    "until_exclusive": (["desk_booking"], "The list leaves out bookings on the last day of the range."),
    "repeat_moves_original": (["desk_booking"], "Repeating a booking changes the day of the original too."),
    "first_page_skipped": (["desk_booking"], "Pages are counted from 0, so page 1 is really the second."),
}
server = Server("desks", FAULTS, "Bookings are held in memory and are gone when the server stops.")
bookings: list[Json] = []
serial = count(1001)
FIELDS = ["desk", "day", "person", "guests", "needs_monitor", "note"]


def position(code: str) -> int:
    return next((index for index, booking in enumerate(bookings) if booking["code"] == code), -1)


def find(code: str) -> Json:
    if position(code) < 0:
        raise Refusal(f"No booking has the code {code}.")
    return bookings[position(code)]


def require_free(desk: str, day: str, code: str = "") -> None:
    if any((other["desk"], other["day"]) == (desk, day) and other["code"] != code for other in bookings):
        raise Refusal(f"Desk {desk} is taken on {day}.")


def reserve(values: Json) -> Json:
    require_free(values["desk"], values["day"])
    booking = {"guests": 0, "needs_monitor": False, "note": ""} | values
    bookings.append({"code": f"BK{next(serial)}"} | {key: booking[key] for key in FIELDS})
    return {"booking": bookings[-1]}


def show(values: Json) -> Json:
    return {"booking": find(values["code"])}


def change(values: Json) -> Json:
    booking = find(values["code"])
    if server.fault("empty_note_ignored") and not values.get("note"):
        values.pop("note", None)
    draft = booking if server.fault("refused_change_sticks") else dict(booking)
    draft.update(values)
    require_free(draft["desk"], draft["day"], draft["code"])
    booking.update(draft)
    return {"booking": booking}


def repeat(values: Json) -> Json:
    original = find(values["code"])
    reply = reserve(original | {"day": values["day"]})
    if server.fault("repeat_moves_original"):
        original["day"] = values["day"]
    return reply


def release(values: Json) -> Json:
    if not (server.fault("release_unknown_pops_last") and bookings):
        find(values["code"])
    bookings.pop(position(values["code"]))
    return {"released": values["code"]}


def listing(values: Json) -> Json:
    exact = {key: values[key] for key in ("desk", "day", "person") if key in values}
    first, last = values.get("from_day", ""), values.get("until_day", "9999-99-99")
    found = [booking for booking in bookings if exact.items() <= booking.items() and first <= booking["day"] <= last]
    if server.fault("until_exclusive"):
        found = [booking for booking in found if booking["day"] < last]
    size = values.get("per_page", 25)
    start = (values.get("page", 1) - 1) * size
    if server.fault("first_page_skipped") and "page" in values:
        start += size
    return {"bookings": found[start : start + size], "total": len(found)}


ACTIONS = {  # the function, its required arguments and its optional ones
    "reserve": (reserve, FIELDS[:3], FIELDS[3:]),
    "show": (show, ["code"], []),
    "change": (change, ["code"], FIELDS),
    "repeat": (repeat, ["code", "day"], []),
    "release": (release, ["code"], []),
    "list": (listing, [], [*FIELDS[:3], "from_day", "until_day", "page", "per_page"]),
}


@server.tool(
    "Manage hot desk bookings. A desk has at most one booking a day. Actions: "
    "reserve (desk, day, person; optionally guests, needs_monitor, note); show (code); "
    "change (code, and only the fields to change); repeat (code, day: copies the booking to another day); "
    "release (code: deletes the booking); list (optionally desk, day, person, from_day, until_day, page, per_page).",
    action=string("What to do.", enum=list(ACTIONS)),
    code=string("The booking's code, such as BK1001."),
    desk=string("The desk's name.", minLength=1),
    day=string("The day of the booking.", format="date"),
    person=string("Who sits there.", minLength=1),
    guests=integer("The number of visitors.", minimum=0, maximum=20),
    needs_monitor=boolean("Whether to set up a monitor."),
    note=string("A note for reception. An empty string clears it."),
    from_day=string("For list: the first day, inclusive.", format="date"),
    until_day=string("For list: the last day, inclusive.", format="date"),
    page=integer("For list: the page, counted from 1.", minimum=1),
    per_page=integer("For list: the size of a page, 25 if omitted.", minimum=1, maximum=100),
)
def desk_booking(action: str, **values: Any) -> Json:
    function, required, optional = ACTIONS[action]
    if missing := [key for key in required if key not in values]:
        raise Refusal(f"The action {action} needs {', '.join(missing)}.")
    return function({key: value for key, value in values.items() if key in required + optional})


server.serve()
