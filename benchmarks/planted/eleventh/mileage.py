"""A driver's mileage log: a CSV file, short random ids, Markdown tables, no annotations."""

import csv
import secrets
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, now, number, string

FAULTS = {
    "sorted_as_text": (["show_trips"], "Sorting by distance compares text, so 9 comes after 100."),
    "comma_cuts_purpose": (["log_trip", "correct_trip"], "Fields aren't quoted, so a purpose is cut at a comma."),
    "unknown_strikes_last": (["strike_trip"], "Striking an unknown id removes the last trip."),
    "correction_redates": (["correct_trip"], "A correction that leaves out the date sets it to today."),
    "summary_first_page": (["mileage_summary"], "The summary counts only the first ten trips."),
    "vehicle_substring": (["show_trips"], "The exact vehicle filter also matches longer names that contain it."),
}
server = Server("mileage", FAULTS, "A mileage log for tax returns, kept in a CSV file.")
FILE = Path.home() / "mileage.csv"
COLUMNS = ["id", "date", "vehicle", "km", "purpose"]
TRIP = string("The id of the trip.", minLength=1)
FIELDS = {
    "date": string("The day of the trip.", format="date"),
    "vehicle": string("The vehicle's name or plate.", minLength=1, maxLength=200),
    "km": number("The distance in kilometres.", minimum=0),
    "purpose": string("Why the trip was made.", maxLength=5000),
}


def load() -> list[Json]:
    if not FILE.exists():
        return []
    with FILE.open(newline="", encoding="utf-8") as file:
        return [{key: row[key] or "" for key in COLUMNS} for row in csv.DictReader(file)]


def save(trips: list[Json]) -> None:
    rows = [COLUMNS, *([str(trip[key]) for key in COLUMNS] for trip in trips)]
    with FILE.open("w", newline="", encoding="utf-8") as file:
        if server.fault("comma_cuts_purpose"):
            file.writelines(",".join(row) + "\r\n" for row in rows)
        else:
            csv.writer(file).writerows(rows)


def place(trips: list[Json], trip_id: str) -> int:
    for at, trip in enumerate(trips):
        if trip["id"] == trip_id:
            return at
    raise Refusal(f"No trip has the id {trip_id}.")


def table(trips: list[Json]) -> str:
    rows = [COLUMNS, ["---"] * len(COLUMNS), *([trip[key] for key in COLUMNS] for trip in trips)]
    cells = [[cell.replace("|", "\\|").replace("\n", "<br>") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


@server.tool("Log a trip.", **FIELDS)
def log_trip(date: str, vehicle: str, km: float, purpose: str = "") -> str:
    key = f"t{secrets.token_hex(4)}"
    save([*load(), {"id": key, "date": date, "vehicle": vehicle, "km": km, "purpose": purpose}])
    return f"Logged trip `{key}`."


@server.tool("Show one trip.", trip_id=TRIP)
def show_trip(trip_id: str) -> str:
    trips = load()
    trip = trips[place(trips, trip_id)]
    return "\n".join(f"**{key}:** {trip[key]}" for key in COLUMNS)


@server.tool("Correct the given fields of a trip.", trip_id=TRIP, **FIELDS)
def correct_trip(trip_id: str, **changes: Any) -> str:
    trips = load()
    if server.fault("correction_redates"):
        changes.setdefault("date", now()[:10])
    trips[place(trips, trip_id)].update(changes)
    save(trips)
    return f"Corrected trip `{trip_id}`."


@server.tool("Strike a trip from the log.", trip_id=TRIP)
def strike_trip(trip_id: str) -> str:
    trips = load()
    if trips and server.fault("unknown_strikes_last"):
        del trips[next((at for at, trip in enumerate(trips) if trip["id"] == trip_id), -1)]
    else:
        del trips[place(trips, trip_id)]
    save(trips)
    return f"Struck trip `{trip_id}`."


@server.tool(
    "Show trips as a table.",
    vehicle=string("Only trips of exactly this vehicle.", minLength=1),
    sort_by=string("The column to sort by, ascending.", enum=["date", "km"], default="date"),
    max_rows=integer("At most this many trips. All if omitted.", minimum=1),
)
def show_trips(sort_by: str, vehicle: str = "", max_rows: int | None = None) -> str:
    loose = not vehicle or server.fault("vehicle_substring")
    trips = [trip for trip in load() if trip["vehicle"] == vehicle or (loose and vehicle in trip["vehicle"])]
    numeric = sort_by == "km" and not server.fault("sorted_as_text")
    trips.sort(key=lambda trip: float(trip["km"]) if numeric else trip[sort_by])
    return f"Showing {len(trips[:max_rows])} of {len(trips)} trips.\n\n{table(trips[:max_rows])}"


@server.tool("Count all the trips in the log and add up their distance.")
def mileage_summary() -> str:
    trips = load()[:10] if server.fault("summary_first_page") else load()
    return f"Total trips: {len(trips)}\nTotal distance: {sum(float(trip['km']) for trip in trips):.1f} km"


server.serve()
