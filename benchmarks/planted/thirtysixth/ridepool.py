"""Car sharing with seat bookings: SQLite, numbered records, JSON replies and offset paging."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "free_ride_priced": (["offer_ride", "get_ride"], "A ride offered at a price of 0 gets the default price."),
    "last_day_left_out": (["search_rides"], "Rides on to_date itself are left out."),
    "total_of_all_rides": (["search_rides"], "total counts every ride, whatever the filters."),
    "cancel_by_passenger": (["cancel_booking", "list_bookings"], "Cancelling removes all of a passenger's bookings."),
    "refused_booking_kept": (["book_seats", "list_bookings"], "A booking refused for want of seats is stored."),
    "dry_run_drops_bookings": (["purge_rides", "list_bookings"], "A dry run deletes the bookings of the old rides."),
    "shrinks_below_booked": (["update_ride"], "seats can be set lower than the number already booked."),
}
server = Server("ridepool", FAULTS, "Offer car rides and book seats on them. Everything is kept in a local database.")
FOLDER = Path.home() / ".ridepool"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "rides.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS rides (
        id INTEGER PRIMARY KEY AUTOINCREMENT, driver TEXT, origin TEXT, destination TEXT, date TEXT,
        seats INTEGER, price_cents INTEGER, pets_allowed INTEGER, notes TEXT);
    CREATE TABLE IF NOT EXISTS bookings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, ride_id INTEGER REFERENCES rides ON DELETE CASCADE,
        passenger TEXT, seats INTEGER);
""")
USUAL_PRICE = 500
RIDE = integer("The ride's id", minimum=1)
PERSON = string("A person's name", minLength=1, maxLength=100)
DETAILS = {
    "origin": string("Where the ride starts", minLength=1, maxLength=200),
    "destination": string("Where the ride ends", minLength=1, maxLength=200),
    "date": string("Day of the ride, as YYYY-MM-DD", format="date"),
    "seats": integer("Passenger seats in the car", minimum=1, maximum=8),
    "price_cents": integer("Price of a seat in cents; 0 is free", minimum=0, maximum=100000),
    "pets_allowed": boolean("Whether pets may come"),
    "notes": string("Anything passengers should know"),
}


def ride(ride_id: int) -> Json:
    if not (row := db.execute("SELECT * FROM rides WHERE id = ?", [ride_id]).fetchone()):
        raise Refusal(f"Ride {ride_id} not found.")
    booked = db.execute("SELECT coalesce(sum(seats), 0) FROM bookings WHERE ride_id = ?", [ride_id]).fetchone()[0]
    return dict(row) | {"pets_allowed": bool(row["pets_allowed"]), "seats_free": row["seats"] - booked}


@server.tool("Offer a new ride. A seat costs 500 cents unless a price is given.", ADDS, driver=PERSON, **DETAILS)
def offer_ride(
    driver: str,
    origin: str,
    destination: str,
    date: str,
    seats: int,
    price_cents: int = USUAL_PRICE,
    pets_allowed: bool = False,
    notes: str = "",
) -> Json:
    if server.fault("free_ride_priced"):
        price_cents = price_cents or USUAL_PRICE
    values = [driver, origin, destination, date, seats, price_cents, pets_allowed, notes]
    return ride(db.execute("INSERT INTO rides VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0)


@server.tool("Get one ride, with the number of seats still free.", READS, ride_id=RIDE)
def get_ride(ride_id: int) -> Json:
    return ride(ride_id)


@server.tool(
    "List the rides that match every filter given, earliest first. total is the number of matches on all pages.",
    READS,
    place=string("Text in the origin or the destination, in any case", minLength=1),
    from_date=string("First day, inclusive", format="date"),
    to_date=string("Last day, inclusive", format="date"),
    limit=integer("Most rides to return", minimum=1, maximum=100, default=20),
    offset=integer("Matches to skip", minimum=0, default=0),
)
def search_rides(limit: int, offset: int, place: str = "", from_date: str = "", to_date: str = "") -> Json:
    until = "<" if server.fault("last_day_left_out") else "<="
    rows = db.execute(
        f"""SELECT id FROM rides WHERE (instr(fold(origin), :place) OR instr(fold(destination), :place))
            AND date >= :first AND (:last = '' OR date {until} :last) ORDER BY date, id""",
        {"place": place.casefold(), "first": from_date, "last": to_date},
    ).fetchall()
    total = db.execute("SELECT count(*) FROM rides").fetchone()[0] if server.fault("total_of_all_rides") else len(rows)
    return {"rides": [ride(row["id"]) for row in rows[offset : offset + limit]], "total": total}


@server.tool(
    "Change the given fields of a ride. Fails if seats is fewer than the seats already booked.",
    IDEMPOTENT,
    ride_id=RIDE,
    **DETAILS,
)
def update_ride(ride_id: int, **changes: Any) -> Json:
    old = ride(ride_id)
    booked = old["seats"] - old["seats_free"]
    if changes.get("seats", booked) < booked and not server.fault("shrinks_below_booked"):
        raise Refusal(f"{booked} seats are already booked on ride {ride_id}.")
    if changes:
        columns = ", ".join(f"{column} = ?" for column in changes)
        db.execute(f"UPDATE rides SET {columns} WHERE id = ?", [*changes.values(), ride_id])
    return ride(ride_id)


@server.tool("Delete a ride together with its bookings.", CHANGES, ride_id=RIDE)
def withdraw_ride(ride_id: int) -> Json:
    ride(ride_id)
    db.execute("DELETE FROM rides WHERE id = ?", [ride_id])
    return {"withdrawn": ride_id}


@server.tool(
    "Book seats on a ride. Fails if too few are free.",
    ADDS,
    ride_id=RIDE,
    passenger=PERSON,
    seats=integer("Seats wanted", minimum=1, maximum=8, default=1),
)
def book_seats(ride_id: int, passenger: str, seats: int) -> Json:
    free = ride(ride_id)["seats_free"]
    if seats <= free or server.fault("refused_booking_kept"):
        added = db.execute("INSERT INTO bookings VALUES (NULL, ?, ?, ?)", [ride_id, passenger, seats])
    if seats > free:
        raise Refusal(f"Ride {ride_id} has only {free} seats free.")
    return {"id": added.lastrowid, "ride_id": ride_id, "passenger": passenger, "seats": seats}


@server.tool("Cancel one booking and free its seats.", CHANGES, booking_id=integer("The booking's id", minimum=1))
def cancel_booking(booking_id: int) -> Json:
    if not (row := db.execute("SELECT * FROM bookings WHERE id = ?", [booking_id]).fetchone()):
        raise Refusal(f"Booking {booking_id} not found.")
    column = "passenger" if server.fault("cancel_by_passenger") else "id"
    db.execute(f"DELETE FROM bookings WHERE {column} = ?", [row[column]])
    return {"cancelled": booking_id}


@server.tool(
    "List bookings, oldest first: all, or those of a ride or passenger.", READS, ride_id=RIDE, passenger=PERSON
)
def list_bookings(**filters: Any) -> Json:
    where = " AND ".join(f"{column} = :{column}" for column in filters) or "1"
    return {"bookings": [dict(row) for row in db.execute(f"SELECT * FROM bookings WHERE {where} ORDER BY id", filters)]}


@server.tool(
    "Delete the rides dated before a day, together with their bookings.",
    CHANGES,
    before=string("Rides on this day and later stay", format="date"),
    dry_run=boolean("Only report what would be deleted", default=False),
)
def purge_rides(before: str, dry_run: bool) -> Json:
    ids = [row["id"] for row in db.execute("SELECT id FROM rides WHERE date < ? ORDER BY id", [before])]
    if server.fault("dry_run_drops_bookings"):
        db.execute("DELETE FROM bookings WHERE ride_id IN (SELECT id FROM rides WHERE date < ?)", [before])
    if not dry_run:
        db.execute("DELETE FROM rides WHERE date < ?", [before])
    return {"dry_run": dry_run, "ride_ids": ids}


server.serve()
