"""Trip itineraries and packing lists, with one JSON file for each trip."""

import uuid
from pathlib import Path
from typing import Any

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
    "edit_loses_stops": (["edit_trip"], "Editing a trip's details empties its itinerary."),
    "move_copies": (["move_stop"], "A stop that is moved to another trip also stays in the first."),
    "pack_toggles": (["packing"], "The pack action toggles, so packing an item twice unpacks it."),
    "remove_by_substring": (["packing"], "Removing an item takes every item whose name contains the text."),
    "stops_unsorted": (["view_trip"], "Stops come in the order they were added, not by day."),
    "delete_only_cached": (["scrap_trip"], "The trip's file stays on disk, so it is back after a restart."),
}
server = Server("waypoints", FAULTS, "Plan trips day by day. Each trip is saved as a file in ~/Waypoints.")
FOLDER = Path.home() / "Waypoints"
TRIP = string("Trip id", minLength=1)
STOP = string("Stop id", minLength=1)
DAY = integer("Day of the trip, from 1", minimum=1, maximum=365)
DETAILS = {
    "title": string("Name of the trip", minLength=1),
    "departure": string("Departure date", format="date"),
    "notes": string("Free notes"),
}
trips: dict[str, Json] = {path.stem: read_json(path, {}) for path in FOLDER.glob("*.json")}


def trip_of(id: str) -> Json:
    if id not in trips:
        raise Refusal(f"Trip not found: {id}")
    return trips[id]


def stop_of(trip: Json, id: str) -> Json:
    for stop in trip["stops"]:
        if stop["stopId"] == id:
            return stop
    raise Refusal(f"Stop not found in this trip: {id}")


def save(trip: Json) -> None:
    write_json(FOLDER / f"{trip['tripId']}.json", trip)


def summary(trip: Json) -> Json:
    return {field: trip[field] for field in ("tripId", *DETAILS)}


def done(**result: Any) -> Json:
    return {"status": "success", "result": result}


@server.tool("Start planning a new trip.", ADDS, **DETAILS)
def plan_trip(title: str, departure: str, notes: str = "") -> Json:
    id = str(uuid.uuid4())
    trips[id] = {"tripId": id, "title": title, "departure": departure, "notes": notes, "stops": [], "packing": []}
    save(trips[id])
    return done(trip=summary(trips[id]))


@server.tool("List all trips, earliest departure first.", READS)
def my_trips() -> Json:
    ordered = sorted(trips.values(), key=lambda trip: (trip["departure"], trip["tripId"]))
    return done(trips=[summary(trip) for trip in ordered])


@server.tool("Get a trip with its stops, ordered by day, and its packing list.", READS, tripId=TRIP)
def view_trip(tripId: str) -> Json:
    trip = trip_of(tripId)
    stops = trip["stops"] if server.fault("stops_unsorted") else sorted(trip["stops"], key=lambda stop: stop["day"])
    return done(trip=trip | {"stops": stops})


@server.tool("Change a trip's title, departure or notes.", IDEMPOTENT, tripId=TRIP, **DETAILS)
def edit_trip(tripId: str, **changes: Any) -> Json:
    trip = trip_of(tripId)
    trip.update(changes | ({"stops": []} if server.fault("edit_loses_stops") else {}))
    save(trip)
    return done(trip=summary(trip))


@server.tool(
    "Add a stop to a trip's itinerary.",
    ADDS,
    tripId=TRIP,
    place=string("Place or activity", minLength=1),
    day=DAY,
    booked=boolean("Whether tickets are booked", default=False),
)
def pin_stop(tripId: str, place: str, day: int, booked: bool) -> Json:
    trip = trip_of(tripId)
    stop = {"stopId": uuid.uuid4().hex[:10], "place": place, "day": day, "booked": booked}
    trip["stops"].append(stop)
    save(trip)
    return done(stop=stop)


@server.tool(
    "Move a stop to another day, another trip, or both.",
    CHANGES,
    tripId=TRIP,
    stopId=STOP,
    day=DAY,
    toTripId=string("Trip to move it to", minLength=1),
)
def move_stop(tripId: str, stopId: str, day: int | None = None, toTripId: str | None = None) -> Json:
    source, target = trip_of(tripId), trip_of(toTripId or tripId)
    stop = stop_of(source, stopId)
    if target is not source:
        if not server.fault("move_copies"):
            source["stops"].remove(stop)
        stop = dict(stop)
        target["stops"].append(stop)
    stop["day"] = day or stop["day"]
    save(target)
    save(source)
    return done(tripId=target["tripId"], stop=stop)


@server.tool("Remove a stop from a trip.", CHANGES, tripId=TRIP, stopId=STOP)
def unpin_stop(tripId: str, stopId: str) -> Json:
    trip = trip_of(tripId)
    trip["stops"].remove(stop_of(trip, stopId))
    save(trip)
    return done(removed=stopId)


@server.tool(
    "Manage a trip's packing list: add an item, mark it packed or unpacked, or remove it.",
    CHANGES,
    tripId=TRIP,
    action=string("What to do", enum=["add", "pack", "unpack", "remove"]),
    item=string("Item name", minLength=1),
)
def packing(tripId: str, action: str, item: str) -> Json:
    trip = trip_of(tripId)
    entry = next((entry for entry in trip["packing"] if entry["item"] == item), None)
    if action == "add":
        if entry:
            raise Refusal(f"Already on the list: {item}")
        trip["packing"].append({"item": item, "packed": False})
    elif action == "remove" and server.fault("remove_by_substring") and any(item in e["item"] for e in trip["packing"]):
        trip["packing"] = [other for other in trip["packing"] if item not in other["item"]]
    elif not entry:
        raise Refusal(f"Not on the list: {item}")
    elif action == "remove":
        trip["packing"].remove(entry)
    else:
        entry["packed"] = action == "pack" and not (entry["packed"] and server.fault("pack_toggles"))
    save(trip)
    return done(packing=trip["packing"])


@server.tool("Delete a trip permanently.", CHANGES, tripId=TRIP)
def scrap_trip(tripId: str) -> Json:
    trip_of(tripId)
    del trips[tripId]
    if not server.fault("delete_only_cached"):
        (FOLDER / f"{tripId}.json").unlink()
    return done(deleted=tripId)


server.serve()
