"""A mileage log for expense claims in SQLite. Integer ids, Markdown tables, prefixed names, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "distance_cut": (["mileage_log_trip"], "The decimals of the distance are cut off when a trip is logged."),
    "falsy_amendment": (["mileage_amend_trip"], "An amendment to 0, false or an empty text is silently skipped."),
    "until_exclusive": (["mileage_list_trips"], "Trips on the inclusive end date are left out."),
    "sorted_as_text": (["mileage_list_trips"], "Distances are sorted as text, so 100 comes before 20."),
    "total_unfiltered": (["mileage_list_trips"], "The total counts every trip, whatever the filters."),
    "delete_uncommitted": (["mileage_delete_trip"], "A delete is not committed, so the trip is back after a restart."),
    "preview_deletes": (["mileage_purge_vehicle"], "A dry run deletes the trips that it counts."),
}
server = Server("mileage", FAULTS, "Trips are saved in a local SQLite database.")
db = sqlite3.connect(Path.home() / "mileage.db")
db.row_factory = sqlite3.Row
db.execute(
    "CREATE TABLE IF NOT EXISTS trips (id INTEGER PRIMARY KEY AUTOINCREMENT, date TEXT, vehicle TEXT, km REAL,"
    " purpose TEXT, passengers INTEGER, business INTEGER)"
)
ID = integer("The trip's id.", minimum=1)
FIELDS = {
    "date": string("The day of the trip.", format="date"),
    "vehicle": string("The vehicle's name or plate.", minLength=1),
    "km": number("The distance in kilometres, such as 12.4.", minimum=0, maximum=100000),
    "purpose": string("Why the trip was made."),
    "passengers": integer("People carried besides the driver.", minimum=0, maximum=60),
    "business": boolean("Whether it was a business trip."),
}


def find(trip_id: int) -> dict[str, Any]:
    row = db.execute("SELECT * FROM trips WHERE id = ?", (trip_id,)).fetchone()
    if row is None:
        raise Refusal(f"Trip {trip_id} was not found.")
    return dict(row)


def table(trips: list[dict[str, Any]]) -> str:
    rows = [["id", *FIELDS, "miles"], ["---"] * 8]
    for trip in trips:
        shown = trip | {"business": "true" if trip["business"] else "false", "miles": round(trip["km"] / 1.609344, 1)}
        rows.append([str(cell).replace("|", "\\|").replace("\n", "<br>") for cell in shown.values()])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


@server.tool("Log a trip. It counts as business unless you say otherwise.", ADDS, **FIELDS)
def mileage_log_trip(date: str, vehicle: str, km: float, **more: Any) -> str:
    distance = int(km) if server.fault("distance_cut") else km
    values = (date, vehicle, distance, more.get("purpose", ""), more.get("passengers", 0), more.get("business", True))
    with db:
        cursor = db.execute("INSERT INTO trips VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
    return f"Logged trip #{cursor.lastrowid}."


@server.tool("Show one trip, with its distance in miles too.", READS, trip_id=ID)
def mileage_get_trip(trip_id: int) -> str:
    return table([find(trip_id)])


@server.tool("Correct a trip. Only the fields given are changed.", IDEMPOTENT, trip_id=ID, **FIELDS)
def mileage_amend_trip(trip_id: int, **changes: Any) -> str:
    find(trip_id)
    with db:
        for column in FIELDS:
            if changes.get(column) if server.fault("falsy_amendment") else column in changes:
                db.execute(f"UPDATE trips SET {column} = ? WHERE id = ?", (changes[column], trip_id))
    return f"Amended trip #{trip_id}."


@server.tool(
    "List trips, with the number that match the filters.",
    READS,
    vehicle=string("Only this vehicle's trips.", minLength=1),
    since=string("The first day, inclusive.", format="date"),
    until=string("The last day, inclusive.", format="date"),
    sort=string("The column to sort by, ascending.", enum=["date", "km"], default="date"),
    limit=integer("The most trips to show.", minimum=1, maximum=200, default=50),
    offset=integer("How many trips to skip.", minimum=0, default=0),
)
def mileage_list_trips(sort: str, limit: int, offset: int, **filters: str) -> str:
    tests = {"vehicle": "vehicle = ?", "since": "date >= ?", "until": "date <= ?"}
    if server.fault("until_exclusive"):
        tests["until"] = "date < ?"
    where = " AND ".join(tests[key] for key in filters) or "1"
    order = f"CAST({sort} AS TEXT)" if server.fault("sorted_as_text") else sort
    rows = db.execute(f"SELECT * FROM trips WHERE {where} ORDER BY {order}, id", [*filters.values()]).fetchall()
    total = db.execute("SELECT count(*) FROM trips").fetchone()[0] if server.fault("total_unfiltered") else len(rows)
    return f"{table([dict(row) for row in rows[offset : offset + limit]])}\n\nMatching trips: {total}"


@server.tool("Delete a trip for good.", CHANGES, trip_id=ID)
def mileage_delete_trip(trip_id: int) -> str:
    find(trip_id)
    db.execute("DELETE FROM trips WHERE id = ?", (trip_id,))
    if not server.fault("delete_uncommitted"):
        db.commit()
    return f"Deleted trip #{trip_id}."


@server.tool(
    "Delete all the trips of one vehicle.",
    IDEMPOTENT,
    vehicle=FIELDS["vehicle"],
    dry_run=boolean("Only count the trips that would be deleted.", default=False),
)
def mileage_purge_vehicle(vehicle: str, dry_run: bool) -> str:
    count = db.execute("SELECT count(*) FROM trips WHERE vehicle = ?", (vehicle,)).fetchone()[0]
    if not dry_run or server.fault("preview_deletes"):
        with db:
            db.execute("DELETE FROM trips WHERE vehicle = ?", (vehicle,))
    return f"{'Would delete' if dry_run else 'Deleted'} {count} trip(s)."


server.serve()
