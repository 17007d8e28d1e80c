"""A mileage log for tax claims, kept in SQLite."""

import csv
import io
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, number, string

FAULTS = {
    "correction_swaps_places": (["correct_trip"], "A new origin is written to the destination, and the reverse."),
    "import_not_atomic": (["import_trips"], "An import that fails on a later trip keeps the earlier ones."),
    "rate_not_stored": (["set_rate"], "The rate is kept only in memory, and is the default again after a restart."),
    "claim_counts_private": (["claim_summary"], "Private trips are counted in the claim."),
    "csv_unquoted": (["export_csv"], "Values aren't quoted, so a comma in one shifts the columns."),
    "erase_does_nothing": (["erase_trip"], "The delete is rolled back, though it reports success."),
}
server = Server("mileage-log", FAULTS, "Logs car trips in a local database, and works out what you can claim.")

FOLDER = Path.home() / ".local" / "share" / "mileage-log"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "trips.db")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS trips (
        id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT, origin TEXT, destination TEXT, km REAL,
        purpose TEXT, business INTEGER);
    CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value REAL);
""")
settings = {"rate_per_km": 0.3} | dict(db.execute("SELECT * FROM settings"))

TRIP_ID = integer("Id of the trip")
TRIP = {
    "day": string("Date of the trip", format="date"),
    "origin": string("Where it began", minLength=1),
    "destination": string("Where it ended", minLength=1),
    "km": number("Distance in kilometres, more than 0", minimum=0, maximum=10_000),
    "purpose": string("Reason for the trip"),
    "business": boolean("False for a private trip; new trips are business unless told"),
}
PERIOD = {"since": string("First day, inclusive", format="date"), "until": string("Last day, inclusive", format="date")}


def shaped(row: sqlite3.Row) -> Json:
    return dict(row) | {"business": bool(row["business"])}


def find(trip_id: int) -> Json:
    row = db.execute("SELECT * FROM trips WHERE id = ?", [trip_id]).fetchone()
    if row is None:
        raise Refusal(f"Trip {trip_id} does not exist.")
    return shaped(row)


def between(since: str = "0001-01-01", until: str = "9999-12-31") -> list[Json]:
    rows = db.execute("SELECT * FROM trips WHERE day BETWEEN ? AND ? ORDER BY day, id", [since, until])
    return [shaped(row) for row in rows]


def check_distance(km: float) -> None:
    if km <= 0:
        raise Refusal("The distance must be more than 0 km.")


def insert(day: str, origin: str, destination: str, km: float, purpose: str = "", business: bool = True) -> Json:
    check_distance(km)
    values = [day, origin, destination, km, purpose, business]
    return find(db.execute("INSERT INTO trips VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid)


@server.tool("Log a trip.", ADDS, **TRIP)
def log_trip(day: str, origin: str, destination: str, km: float, **rest: Any) -> Json:
    with db:
        return insert(day, origin, destination, km, **rest)


@server.tool(
    "Log several trips at once. If any is invalid, none is saved.",
    ADDS,
    trips=array("The trips", items={"type": "object", "properties": TRIP, "required": [*TRIP][:4]}, minItems=1),
)
def import_trips(trips: list[Json]) -> list[Json]:
    added = []
    with db:
        for trip in trips:
            added.append(insert(**trip))
            if server.fault("import_not_atomic"):
                db.commit()
    return added


@server.tool("The trips of a period, oldest first. Without dates, all trips.", READS, **PERIOD)
def logbook(**period: str) -> list[Json]:
    return between(**period)


@server.tool("Correct one or more fields of a trip.", IDEMPOTENT, trip_id=TRIP_ID, **TRIP)
def correct_trip(trip_id: int, **changes: Any) -> Json:
    check_distance((find(trip_id) | changes)["km"])
    columns = {"origin": "destination", "destination": "origin"} if server.fault("correction_swaps_places") else {}
    with db:
        for field, value in changes.items():
            db.execute(f"UPDATE trips SET {columns.get(field, field)} = ? WHERE id = ?", [value, trip_id])
    return find(trip_id)


@server.tool("Delete a trip from the log.", CHANGES, trip_id=TRIP_ID)
def erase_trip(trip_id: int) -> Json:
    find(trip_id)
    with db:
        db.execute("DELETE FROM trips WHERE id = ?", [trip_id])
        if server.fault("erase_does_nothing"):
            db.rollback()
    return {"erased": trip_id}


@server.tool(
    "Set the allowance per kilometre. It is remembered for later sessions.",
    IDEMPOTENT,
    rate_per_km=number("Allowance for one kilometre", minimum=0, maximum=100),
)
def set_rate(rate_per_km: float) -> Json:
    settings["rate_per_km"] = float(rate_per_km)
    if not server.fault("rate_not_stored"):
        with db:
            db.execute("REPLACE INTO settings VALUES ('rate_per_km', ?)", [rate_per_km])
    return settings


@server.tool("What you can claim for a period: business kilometres times the rate.", READS, **PERIOD)
def claim_summary(**period: str) -> Json:
    trips = [trip for trip in between(**period) if trip["business"] or server.fault("claim_counts_private")]
    km = sum(trip["km"] for trip in trips)
    claim = round(km * settings["rate_per_km"], 2)
    return {"business_trips": len(trips), "business_km": round(km, 6), **settings, "claim": claim}


@server.tool("The trips of a period as CSV text, for your accountant.", READS, **PERIOD)
def export_csv(**period: str) -> str:
    rows = [["id", *TRIP], *([*trip.values()] for trip in between(**period))]
    if server.fault("csv_unquoted"):
        return "".join(",".join(map(str, row)) + "\r\n" for row in rows)
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


server.serve()
