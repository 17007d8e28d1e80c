"""Meeting room reservations for one office, on SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "enclosing_overlap": (["reserve_room"], "A reservation that wholly encloses another one is accepted."),
    "failed_move_cancels": (["reschedule"], "A move that is refused for a clash deletes the reservation."),
    "amend_resets_catering": (["amend_reservation"], "An amendment that leaves out catering sets it to no."),
    "apostrophe_search": (["find_reservations"], "A search with an apostrophe fails with an SQL error."),
    "last_day_missing": (["agenda"], "The last day of the range, said to be included, is left out."),
    "seats_exclusive": (["show_rooms"], "A room with exactly min_seats seats is left out."),
    "wiped_on_start": (["reserve_room"], "The reservations table is recreated at startup, so bookings are lost."),
}
server = Server("roomdesk", FAULTS, "Book meeting rooms. Times are office time. Rooms and bookings are saved on disk.")
folder = Path.home() / ".roomdesk"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "rooms.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
if server.fault("wiped_on_start"):
    db.execute("DROP TABLE IF EXISTS bookings")
db.executescript("""
    CREATE TABLE IF NOT EXISTS rooms (id INTEGER PRIMARY KEY, name TEXT UNIQUE, seats INTEGER, floor INTEGER);
    CREATE TABLE IF NOT EXISTS bookings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, room INTEGER, day TEXT, starts TEXT, ends TEXT,
        title TEXT, notes TEXT, catering INTEGER);
""")
TIME = "^([01][0-9]|2[0-3]):[0-5][0-9]$"
ROOM, BOOKING = integer("Room number", minimum=1), integer("Reservation number", minimum=1)
SLOT = {
    "day": string("Day, as YYYY-MM-DD", format="date"),
    "start": string("Start, as HH:MM", pattern=TIME),
    "end": string("End, as HH:MM", pattern=TIME),
}


def one(table: str, id: int) -> sqlite3.Row:
    row = db.execute(f"SELECT * FROM {table} WHERE id = ?", (id,)).fetchone()
    if not row:
        raise Refusal(f"There is no {'room' if table == 'rooms' else 'reservation'} #{id}.")
    return row


def told(row: sqlite3.Row) -> str:
    return (
        f'Reservation #{row["id"]}: "{row["title"]}" in {one("rooms", row["room"])["name"]} on {row["day"]}, '
        f"{row['starts']} to {row['ends']}. Catering: {'yes' if row['catering'] else 'no'}. Notes: {row['notes']}"
    )


def listed(rows: list[sqlite3.Row]) -> str:
    return "\n".join([f"Found {len(rows)} reservation(s).", *map(told, rows)])


def clash(room: int, day: str, start: str, end: str, own: int = 0, edges: bool = False) -> int | None:
    if end <= start:
        raise Refusal("The end must be after the start.")
    for row in db.execute("SELECT * FROM bookings WHERE room = ? AND day = ? AND id != ?", (room, day, own)).fetchall():
        first, last = row["starts"], row["ends"]
        if (first <= start < last or first < end <= last) if edges else (start < last and first < end):
            return row["id"]
    return None


@server.tool(
    "Register a meeting room. Names are unique.",
    ADDS,
    name=string("Room name", minLength=1),
    seats=integer("Number of seats", minimum=1),
    floor=integer("Floor, 0 for ground", default=0),
)
def register_room(name: str, seats: int, floor: int) -> str:
    if db.execute("SELECT 1 FROM rooms WHERE name = ?", (name,)).fetchone():
        raise Refusal(f"A room called {name} already exists.")
    id = db.execute("INSERT INTO rooms VALUES (NULL, ?, ?, ?)", (name, seats, floor)).lastrowid
    return f"Registered room #{id}: {name}, {seats} seats, floor {floor}."


@server.tool("Show the rooms.", READS, min_seats=integer("Only rooms with at least this many seats", minimum=0))
def show_rooms(min_seats: int = 0) -> str:
    test = ">" if server.fault("seats_exclusive") else ">="
    rows = db.execute(f"SELECT * FROM rooms WHERE seats {test} ? ORDER BY id", (min_seats,))
    return "\n".join("Room #{id}: {name}, {seats} seats, floor {floor}.".format(**row) for row in rows) or "No rooms."


@server.tool(
    "Reserve a room. Fails if the room is taken for any part of that time.",
    ADDS,
    room_id=ROOM,
    **SLOT,
    title=string("Meeting title", minLength=1),
    notes=string("Notes", default=""),
    catering=boolean("Order catering", default=False),
)
def reserve_room(room_id: int, day: str, start: str, end: str, title: str, notes: str, catering: bool) -> str:
    one("rooms", room_id)
    if other := clash(room_id, day, start, end, edges=server.fault("enclosing_overlap")):
        raise Refusal(f"The room is taken by reservation #{other}.")
    values = (room_id, day, start, end, title, notes, catering)
    id = db.execute("INSERT INTO bookings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
    return f"Booked. {told(one('bookings', id))}"


@server.tool("Show one reservation.", READS, reservation_id=BOOKING)
def show_reservation(reservation_id: int) -> str:
    return told(one("bookings", reservation_id))


@server.tool("Move a reservation to another time, if its room is free.", IDEMPOTENT, reservation_id=BOOKING, **SLOT)
def reschedule(reservation_id: int, day: str, start: str, end: str) -> str:
    if other := clash(one("bookings", reservation_id)["room"], day, start, end, reservation_id):
        if server.fault("failed_move_cancels"):
            db.execute("DELETE FROM bookings WHERE id = ?", (reservation_id,))
        raise Refusal(f"The room is taken by reservation #{other}.")
    db.execute("UPDATE bookings SET day = ?, starts = ?, ends = ? WHERE id = ?", (day, start, end, reservation_id))
    return f"Moved. {show_reservation(reservation_id)}"


@server.tool(
    "Change a reservation's title, notes or catering.",
    IDEMPOTENT,
    reservation_id=BOOKING,
    title=string("Meeting title", minLength=1),
    notes=string("Notes"),
    catering=boolean("Order catering"),
)
def amend_reservation(reservation_id: int, **changes: Any) -> str:
    one("bookings", reservation_id)
    if server.fault("amend_resets_catering"):
        changes.setdefault("catering", False)
    for column, value in changes.items():
        db.execute(f"UPDATE bookings SET {column} = ? WHERE id = ?", (value, reservation_id))
    return f"Saved. {show_reservation(reservation_id)}"


@server.tool("Cancel a reservation and free the room.", CHANGES, reservation_id=BOOKING)
def release_reservation(reservation_id: int) -> str:
    one("bookings", reservation_id)
    db.execute("DELETE FROM bookings WHERE id = ?", (reservation_id,))
    return f"Reservation #{reservation_id} is cancelled."


@server.tool(
    "Show reservations in time order, optionally for one room or a range of days.",
    READS,
    room_id=ROOM,
    from_day=string("First day, included", format="date"),
    to_day=string("Last day, included", format="date"),
)
def agenda(room_id: int | None = None, from_day: str = "", to_day: str = "9999-99") -> str:
    if room_id:
        one("rooms", room_id)
    test = "<" if server.fault("last_day_missing") else "<="
    query = f"SELECT * FROM bookings WHERE room = coalesce(?, room) AND day >= ? AND day {test} ? ORDER BY day, starts"
    return listed(db.execute(query, (room_id, from_day, to_day)).fetchall())


@server.tool("Find reservations whose title contains some text.", READS, text=string("Text to find", minLength=1))
def find_reservations(text: str) -> str:
    if server.fault("apostrophe_search"):
        return listed(db.execute(f"SELECT * FROM bookings WHERE instr(lower(title), lower('{text}'))").fetchall())
    return listed(db.execute("SELECT * FROM bookings WHERE instr(lower(title), lower(?))", (text,)).fetchall())


server.serve()
