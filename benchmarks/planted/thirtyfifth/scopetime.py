"""An astronomy club's telescope bookings: SQLite, numeric ids, noun-first names and bare JSON replies."""

import sqlite3
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "enclosing_run_accepted": (["booking_create", "booking_move"], "Nights that enclose another booking are allowed."),
    "move_clashes_with_self": (["booking_move"], "A booking cannot move to nights that overlap its own."),
    "observer_spliced": (["booking_query"], "The observer is pasted into the SQL, so an apostrophe breaks the query."),
    "until_exclusive": (["booking_query"], "A booking that starts on the until date is left out."),
    "cancelled_shown_busy": (["telescope_free_nights"], "The nights of a cancelled booking are not shown as free."),
    "amend_whole_telescope": (["booking_amend"], "An amendment is written to every booking of the same telescope."),
    "location_dropped": (["telescope_add", "telescope_list"], "A telescope's location is echoed but never stored."),
}
server = Server("scopetime", FAULTS, "Book the club's telescopes by the night. Bookings are kept in a database.")
FOLDER = Path.home() / ".local" / "share" / "scopetime"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "club.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS telescopes (
    telescope_id INTEGER PRIMARY KEY, name TEXT UNIQUE, aperture_mm INTEGER, location TEXT);
CREATE TABLE IF NOT EXISTS bookings (
    booking_id INTEGER PRIMARY KEY, telescope_id INTEGER, observer TEXT, target TEXT,
    first_night TEXT, last_night TEXT, status TEXT);
""")
TELESCOPE = integer("The telescope's id", minimum=1)
BOOKING = integer("The booking's id", minimum=1)
OBSERVER = string("The observer's full name", minLength=1, maxLength=100)
TARGET = string("What is to be observed", maxLength=500)
FIRST = string("The first night, as YYYY-MM-DD", format="date")
LAST = string("The last night, inclusive, as YYYY-MM-DD", format="date")


def rows(sql: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(sql, values)]


def fetch(kind: str, id: int | None) -> Json:
    if not (found := rows(f"SELECT * FROM {kind}s WHERE {kind}_id = ?", id)):
        raise Refusal(f"Unknown {kind}: {id}")
    return found[0]


def confirmed(id: int) -> Json:
    if (booking := fetch("booking", id))["status"] != "confirmed":
        raise Refusal(f"Booking {id} is cancelled")
    return booking


def check_order(first: str, last: str) -> None:
    if last < first:
        raise Refusal("The range of nights ends before it starts")


def check_free(telescope: int, first: str, last: str, apart_from: int = 0) -> None:
    check_order(first, last)
    others = "SELECT * FROM bookings WHERE telescope_id = ? AND status = 'confirmed' AND booking_id != ?"
    for other in rows(others, telescope, apart_from):
        start, end = other["first_night"], other["last_night"]
        if server.fault("enclosing_run_accepted"):
            clash = start <= first <= end or start <= last <= end
        else:
            clash = start <= last and first <= end
        if clash:
            raise Refusal(f"Those nights clash with booking {other['booking_id']}")


@server.tool(
    "Register a telescope. Its name must be new.",
    ADDS,
    name=string("The telescope's name", minLength=1, maxLength=100),
    aperture_mm=integer("Aperture in millimetres", minimum=1, maximum=20000),
    location=string("Where it stands", maxLength=200),
)
def telescope_add(name: str, aperture_mm: int, location: str = "") -> Json:
    if rows("SELECT 1 FROM telescopes WHERE name = ?", name):
        raise Refusal(f"There is already a telescope named {name}")
    row = (name, aperture_mm, "" if server.fault("location_dropped") else location)
    id = db.execute("INSERT INTO telescopes VALUES (NULL, ?, ?, ?)", row).lastrowid
    return {"telescope_id": id, "name": name, "aperture_mm": aperture_mm, "location": location}


@server.tool("List all the telescopes.", READS)
def telescope_list() -> list[Json]:
    return rows("SELECT * FROM telescopes ORDER BY telescope_id")


@server.tool(
    "List the nights on which a telescope has no confirmed booking, in a range of at most 366 nights.",
    READS,
    telescope_id=TELESCOPE,
    first_night=FIRST,
    last_night=LAST,
)
def telescope_free_nights(telescope_id: int, first_night: str, last_night: str) -> list[str]:
    fetch("telescope", telescope_id)
    check_order(first_night, last_night)
    start = date.fromisoformat(first_night)
    if (count := (date.fromisoformat(last_night) - start).days + 1) > 366:
        raise Refusal("Ask for at most 366 nights")
    busy = rows("SELECT * FROM bookings WHERE telescope_id = ?", telescope_id)
    if not server.fault("cancelled_shown_busy"):
        busy = [one for one in busy if one["status"] == "confirmed"]
    nights = [(start + timedelta(days)).isoformat() for days in range(count)]
    return [night for night in nights if not any(one["first_night"] <= night <= one["last_night"] for one in busy)]


@server.tool(
    "Book a telescope for a run of nights. Fails if it is booked on any of them.",
    ADDS,
    telescope_id=TELESCOPE,
    observer=OBSERVER,
    first_night=FIRST,
    last_night=LAST,
    target=TARGET,
)
def booking_create(telescope_id: int, observer: str, first_night: str, last_night: str, target: str = "") -> Json:
    fetch("telescope", telescope_id)
    check_free(telescope_id, first_night, last_night)
    row = (telescope_id, observer, target, first_night, last_night)
    return fetch("booking", db.execute("INSERT INTO bookings VALUES (NULL, ?, ?, ?, ?, ?, 'confirmed')", row).lastrowid)


@server.tool("Get one booking.", READS, booking_id=BOOKING)
def booking_get(booking_id: int) -> Json:
    return fetch("booking", booking_id)


@server.tool(
    "List the bookings that match all the filters given, by first night. Cancelled ones are included.",
    READS,
    telescope_id=TELESCOPE,
    observer=OBSERVER,
    status=string("Only this status", enum=["confirmed", "cancelled"]),
    since=string("Only bookings whose last night is on or after this date", format="date"),
    until=string("Only bookings whose first night is on or before this date", format="date"),
)
def booking_query(**filters: Any) -> list[Json]:
    tests = {"since": "last_night >= ?", "until": "first_night <= ?"}
    if server.fault("until_exclusive"):
        tests["until"] = "first_night < ?"
    where = ["1"]
    if "observer" in filters and server.fault("observer_spliced"):
        where.append(f"observer = '{filters.pop('observer')}'")
    where += [tests.get(field, f"{field} = ?") for field in filters]
    sql = f"SELECT * FROM bookings WHERE {' AND '.join(where)} ORDER BY first_night, booking_id"
    return rows(sql, *filters.values())


@server.tool(
    "Move a confirmed booking to other nights. Fails if another booking holds any of them.",
    IDEMPOTENT,
    booking_id=BOOKING,
    first_night=FIRST,
    last_night=LAST,
)
def booking_move(booking_id: int, first_night: str, last_night: str) -> Json:
    telescope = confirmed(booking_id)["telescope_id"]
    check_free(telescope, first_night, last_night, 0 if server.fault("move_clashes_with_self") else booking_id)
    row = (first_night, last_night, booking_id)
    db.execute("UPDATE bookings SET first_night = ?, last_night = ? WHERE booking_id = ?", row)
    return fetch("booking", booking_id)


@server.tool(
    "Change the observer or the target of a confirmed booking, or both.",
    IDEMPOTENT,
    booking_id=BOOKING,
    observer=OBSERVER,
    target=TARGET,
)
def booking_amend(booking_id: int, **changes: str) -> Json:
    booking = confirmed(booking_id)
    key = "telescope_id" if server.fault("amend_whole_telescope") else "booking_id"
    for field, value in changes.items():
        db.execute(f"UPDATE bookings SET {field} = ? WHERE {key} = ?", (value, booking[key]))
    return fetch("booking", booking_id)


@server.tool("Cancel a booking and free its nights. It stays on record as cancelled.", CHANGES, booking_id=BOOKING)
def booking_cancel(booking_id: int) -> Json:
    confirmed(booking_id)
    db.execute("UPDATE bookings SET status = 'cancelled' WHERE booking_id = ?", (booking_id,))
    return fetch("booking", booking_id)


server.serve()
