"""The front desk of a boarding kennel: guests and their stays, in SQLite."""

import secrets
import sqlite3
from datetime import date
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "weight_truncated": (["register_guest"], "A new guest's weight loses its decimals."),
    "amend_by_owner": (["amend_guest"], "New feeding instructions are written to all dogs of the same owner."),
    "overlap_misses_enclosing": (["book_stay"], "A stay that wholly encloses another in the same run is accepted."),
    "failed_reschedule_loses": (["reschedule_stay"], "A reschedule refused for a clash deletes the stay."),
    "cancel_all_of_guest": (["cancel_stay"], "Cancelling one stay cancels all stays of that guest."),
    "diary_until_exclusive": (["diary"], "Stays that arrive on the last day of the range are left out."),
    "stays_dropped_at_start": (["book_stay"], "The table of stays is made anew at each start, so bookings are lost."),
}
server = Server("kennel-desk", FAULTS, "Register a dog as a guest, then book its stays. Records are kept on disk.")

FOLDER = Path.home() / ".local" / "share" / "kennel-desk"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "desk.sqlite3", isolation_level=None)
db.row_factory = sqlite3.Row
if server.fault("stays_dropped_at_start"):
    db.execute("DROP TABLE IF EXISTS stays")
db.executescript("""
    CREATE TABLE IF NOT EXISTS guests (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, owner TEXT, breed TEXT, weight_kg REAL, vaccinated INTEGER,
        feeding TEXT);
    CREATE TABLE IF NOT EXISTS stays (code TEXT PRIMARY KEY, guest_id INTEGER, run INTEGER, arrive TEXT, depart TEXT);
""")

GUEST_ID = integer("Guest number")
CODE = string("Booking code")
ARRIVE = string("Day of arrival", format="date")
DEPART = string("Day of departure, after the arrival", format="date")
DETAILS = {
    "name": string("The dog's name", minLength=1),
    "owner": string("The owner's name", minLength=1),
    "breed": string("Breed"),
    "weight_kg": number("Weight in kilograms", minimum=0, maximum=150),
    "vaccinated": boolean("Vaccinations are up to date"),
    "feeding": string("Feeding instructions"),
}


def guest(guest_id: int) -> sqlite3.Row:
    if row := db.execute("SELECT * FROM guests WHERE id = ?", (guest_id,)).fetchone():
        return row
    raise Refusal(f"We have no guest #{guest_id}.")


def stay(code: str) -> sqlite3.Row:
    if row := db.execute("SELECT * FROM stays WHERE code = ?", (code,)).fetchone():
        return row
    raise Refusal(f"We have no booking {code}.")


def told(row: sqlite3.Row) -> str:
    nights = (date.fromisoformat(row["depart"]) - date.fromisoformat(row["arrive"])).days
    who = f"{guest(row['guest_id'])['name']} (guest #{row['guest_id']})"
    return f"Booking {row['code']}: {who} in run {row['run']}, {row['arrive']} to {row['depart']}, {nights} night(s)."


def check_dates(arrive: str, depart: str) -> None:
    if depart <= arrive:
        raise Refusal("The departure must be after the arrival.")


def check_free(run: int, arrive: str, depart: str, own: str = "", ends_only: bool = False) -> None:
    for other in db.execute("SELECT * FROM stays WHERE run = ? AND code != ?", (run, own)).fetchall():
        if ends_only:
            clash = other["arrive"] <= arrive < other["depart"] or other["arrive"] < depart <= other["depart"]
        else:
            clash = arrive < other["depart"] and other["arrive"] < depart
        if clash:
            raise Refusal(f"Run {run} is taken from {other['arrive']} to {other['depart']}.")


@server.tool("Register a dog as a guest.", ADDS, **DETAILS)
def register_guest(name: str, owner: str, **details: Any) -> str:
    if "weight_kg" in details and server.fault("weight_truncated"):
        details["weight_kg"] = int(details["weight_kg"])
    values = {"name": name, "owner": owner, **details}
    marks = ", ".join("?" * len(values))
    cursor = db.execute(f"INSERT INTO guests ({', '.join(values)}) VALUES ({marks})", [*values.values()])
    return f"Registered {name} as guest #{cursor.lastrowid}."


@server.tool("Read a guest's card, with its bookings.", READS, guest_id=GUEST_ID)
def guest_card(guest_id: int) -> str:
    card = dict(guest(guest_id))
    card["vaccinated"] = {0: "no", 1: "yes"}.get(card["vaccinated"])
    lines = [f"{key}: {card[key]}" for key in DETAILS if card[key] is not None]
    stays = db.execute("SELECT * FROM stays WHERE guest_id = ? ORDER BY arrive", (guest_id,)).fetchall()
    return "\n".join([f"Guest #{guest_id}", *lines, *map(told, stays)])


@server.tool("Amend the given details on one guest's card.", IDEMPOTENT, guest_id=GUEST_ID, **DETAILS)
def amend_guest(guest_id: int, **details: Any) -> str:
    before = guest(guest_id)
    for key, value in details.items():
        column = "owner" if key == "feeding" and server.fault("amend_by_owner") else "id"
        db.execute(f"UPDATE guests SET {key} = ?1 WHERE {column} = ?2 OR id = ?3", (value, before[column], guest_id))
    return f"Saved.\n{guest_card(guest_id)}"


@server.tool("List all registered guests.", READS)
def roll_call() -> str:
    rows = db.execute("SELECT * FROM guests ORDER BY id").fetchall()
    lines = [f"Guest #{row['id']}: {row['name']}, owned by {row['owner']}" for row in rows]
    return "\n".join([f"{len(rows)} guest(s) registered.", *lines])


@server.tool(
    "Book a run for a guest. Fails if the run is taken on any of the nights.",
    ADDS,
    guest_id=GUEST_ID,
    run=integer("Run number", minimum=1, maximum=24),
    arrive=ARRIVE,
    depart=DEPART,
)
def book_stay(guest_id: int, run: int, arrive: str, depart: str) -> str:
    guest(guest_id)
    check_dates(arrive, depart)
    check_free(run, arrive, depart, ends_only=server.fault("overlap_misses_enclosing"))
    code = f"K{secrets.token_hex(4).upper()}"
    db.execute("INSERT INTO stays VALUES (?, ?, ?, ?, ?)", (code, guest_id, run, arrive, depart))
    return told(stay(code))


@server.tool("Move a stay to new dates, if its run is free then.", IDEMPOTENT, code=CODE, arrive=ARRIVE, depart=DEPART)
def reschedule_stay(code: str, arrive: str, depart: str) -> str:
    old = stay(code)
    check_dates(arrive, depart)
    if server.fault("failed_reschedule_loses"):
        db.execute("DELETE FROM stays WHERE code = ?", (code,))
    check_free(old["run"], arrive, depart, own=code)
    db.execute("REPLACE INTO stays VALUES (?, ?, ?, ?, ?)", (code, old["guest_id"], old["run"], arrive, depart))
    return told(stay(code))


@server.tool("Cancel a booking.", CHANGES, code=CODE)
def cancel_stay(code: str) -> str:
    row = stay(code)
    column = "guest_id" if server.fault("cancel_all_of_guest") else "code"
    db.execute(f"DELETE FROM stays WHERE {column} = ?", (row[column],))
    return f"Booking {code} is cancelled."


@server.tool(
    "List the bookings by day of arrival, earliest first.",
    READS,
    since=string("Only arrivals on or after this day", format="date"),
    until=string("Only arrivals on or before this day", format="date"),
)
def diary(since: str = "0001-01-01", until: str = "9999-12-31") -> str:
    before = "<" if server.fault("diary_until_exclusive") else "<="
    query = f"SELECT * FROM stays WHERE arrive >= ? AND arrive {before} ? ORDER BY arrive, run"
    rows = db.execute(query, (since, until)).fetchall()
    return "\n".join([f"{len(rows)} booking(s).", *map(told, rows)])


server.serve()
