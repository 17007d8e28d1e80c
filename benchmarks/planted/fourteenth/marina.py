"""Berth bookings at a marina: numbered rows in SQLite under the home folder, text and tables, some annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "quote_in_search": (
        ["booking_list"],
        "The vessel text is pasted into the SQL, so an apostrophe breaks the search.",
    ),
    "until_exclusive": (["booking_list"], "The inclusive until filter leaves out arrivals on that very day."),
    "contact_swapped": (["booking_modify"], "A changed skipper is stored as the remarks, and the other way round."),
    "reset_on_start": (["booking_create"], "The table is dropped at each start, so all bookings are lost."),
    "settle_toggles": (["booking_settle"], "Settling flips the paid flag, so a second call makes it unpaid again."),
    "cancel_whole_berth": (["booking_cancel"], "Cancelling a booking deletes every booking of the same berth."),
}
server = Server("marina", FAULTS, "The harbour office's bookings, kept in a database. Boats may share a berth.")
FOLDER = Path.home() / ".local" / "share" / "marina"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "bookings.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
if server.fault("reset_on_start"):
    db.execute("DROP TABLE IF EXISTS bookings")
db.execute("""CREATE TABLE IF NOT EXISTS bookings (
    number INTEGER PRIMARY KEY AUTOINCREMENT, vessel TEXT, berth TEXT, arrival TEXT, nights INTEGER DEFAULT 1,
    length_m REAL, shore_power INTEGER DEFAULT 0, skipper TEXT DEFAULT '', remarks TEXT DEFAULT '',
    paid INTEGER DEFAULT 0)""")
NUMBER = integer("The booking's number.", minimum=1)
FIELDS = {
    "vessel": string("The boat's name.", minLength=1),
    "berth": string("The berth, such as B12.", minLength=1),
    "arrival": string("Day of arrival.", format="date"),
    "nights": integer("Nights of the stay.", minimum=1, maximum=365),
    "length_m": number("Length overall in metres.", minimum=1, maximum=100),
    "shore_power": boolean("Whether it needs shore power."),
    "skipper": string("The skipper's name."),
    "remarks": string("Anything else."),
}


def find(booking: int) -> Json:
    if not (row := db.execute("SELECT * FROM bookings WHERE number = ?", (booking,)).fetchone()):
        raise Refusal(f"No booking #{booking}.")
    return dict(row) | {key: "yes" if row[key] else "no" for key in ("shore_power", "paid")}


@server.tool("Book a berth for a visiting boat.", **FIELDS)
def booking_create(vessel: str, berth: str, arrival: str, **more: Any) -> str:
    values = {"vessel": vessel, "berth": berth, "arrival": arrival} | more
    query = f"INSERT INTO bookings ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return f"Booked {vessel} as booking #{db.execute(query, [*values.values()]).lastrowid}."


@server.tool("Show every field of a booking.", READS, booking=NUMBER)
def booking_show(booking: int) -> str:
    return "\n".join(f"{key}: {'-' if value is None else value}" for key, value in find(booking).items())


@server.tool(
    "List bookings by day of arrival.",
    READS,
    vessel=string("Only boats whose name contains this text, case-sensitive.", default=""),
    since=string("Earliest arrival, inclusive.", format="date"),
    until=string("Latest arrival, inclusive.", format="date"),
)
def booking_list(vessel: str, since: str = "0", until: str = "A") -> str:
    before = "<" if server.fault("until_exclusive") else "<="
    text = f"'{vessel}'" if server.fault("quote_in_search") else ":vessel"
    where = f"instr(vessel, {text}) AND arrival >= :since AND arrival {before} :until"
    query = f"SELECT number, vessel, berth, arrival FROM bookings WHERE {where} ORDER BY arrival, number"
    found = db.execute(query, {"vessel": vessel, "since": since, "until": until}).fetchall()
    lines = [f"| {' | '.join(map(str, row))} |" for row in found]
    return "\n".join([f"{len(found)} booking(s)", "", "| # | Vessel | Berth | Arrival |", "|---|---|---|---|", *lines])


@server.tool("Modify the given fields of a booking.", booking=NUMBER, **FIELDS)
def booking_modify(booking: int, **changes: Any) -> str:
    find(booking)
    columns = {"skipper": "remarks", "remarks": "skipper"} if server.fault("contact_swapped") else {}
    for key, value in changes.items():
        db.execute(f"UPDATE bookings SET {columns.get(key, key)} = ? WHERE number = ?", (value, booking))
    return f"Booking #{booking} modified."


@server.tool("Mark a booking as paid. Safe to repeat.", {"idempotentHint": True}, booking=NUMBER)
def booking_settle(booking: int) -> str:
    find(booking)
    paid = "NOT paid" if server.fault("settle_toggles") else "1"
    db.execute(f"UPDATE bookings SET paid = {paid} WHERE number = ?", (booking,))
    return f"Booking #{booking} is paid."


@server.tool("Cancel one booking, which deletes it.", booking=NUMBER)
def booking_cancel(booking: int) -> str:
    key = "berth" if server.fault("cancel_whole_berth") else "number"
    db.execute(f"DELETE FROM bookings WHERE {key} = ?", (find(booking)[key],))
    return f"Booking #{booking} cancelled."


server.serve()
