"""A road-trip planner: trips known by name, stops by position, one JSON file, Markdown replies, no annotations."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "drop_removes_namesakes": (["drop_stop"], "Dropping a stop also drops the trip's other stops at the same place."),
    "move_swaps": (["move_stop"], "Moving a stop swaps it with the one at the target instead of shifting the rest."),
    "copy_shares_stops": (["copy_trip", "add_stop"], "A copy shares its stops with the original until a restart."),
    "scrap_not_saved": (
        ["scrap_trip"],
        "A scrapped trip is not saved as gone, so a restart straight after revives it.",
    ),
    "cost_ignores_nights": (["show_trip"], "The lodging total adds the nightly rates without the number of nights."),
    "tail_gives_head": (["read_diary"], "Asking for the last entries gives the first ones."),
}
server = Server("roadbook", FAULTS, "Plan road trips stop by stop, and keep a diary. Everything is saved to disk.")
PATH = Path.home() / ".config" / "roadbook" / "trips.json"
trips: Json = read_json(PATH, {})
TRIP = string("The trip's exact name", minLength=1, maxLength=120)
POSITION = integer("The stop's position in the trip, from 1", minimum=1)
STOP = {
    "place": string("Town, park or address", minLength=1),
    "nights": integer("Nights spent there; 0 for a day stop", minimum=0, maximum=365),
    "nightly_rate": integer("Price of lodging a night, in whole dollars", minimum=0, maximum=100000),
    "notes": string("What to see or remember"),
}


def find(trip: str, *positions: int) -> Json:
    if trip not in trips:
        raise Refusal(f'I have no trip called "{trip}".')
    if any(position > len(trips[trip]["stops"]) for position in positions):
        raise Refusal(f'"{trip}" has only {len(trips[trip]["stops"])} stop(s).')
    return trips[trip]


def vacant(name: str) -> str:
    if name in trips:
        raise Refusal(f'There is already a trip called "{name}".')
    return name


def saved(message: str) -> str:
    write_json(PATH, trips)
    return message


@server.tool("Start a new trip. Fails if the name is in use.", name=TRIP, departs=string("First day", format="date"))
def plan_trip(name: str, departs: str = "undecided") -> str:
    trips[vacant(name)] = {"departs": departs, "stops": [], "diary": []}
    return saved(f"Planned **{name}**.")


@server.tool("List all trips.")
def list_trips() -> str:
    lines = [f"- **{name}** (departs {trip['departs']}, {len(trip['stops'])} stops)" for name, trip in trips.items()]
    return "\n".join(lines) or "No trips yet."


@server.tool("Show a trip's stops in order, with its total nights and the total cost of lodging.", trip=TRIP)
def show_trip(trip: str) -> str:
    stops = find(trip)["stops"]
    lines = [f"# {trip}", f"Departs: {find(trip)['departs']}", ""]
    for position, stop in enumerate(stops, 1):
        lines.append(f"{position}. **{stop['place']}**: {stop['nights']} night(s) at ${stop['nightly_rate']}")
        lines += [f"   Notes: {stop['notes']}"] if stop["notes"] else []
    cost = sum(stop["nightly_rate"] * (1 if server.fault("cost_ignores_nights") else stop["nights"]) for stop in stops)
    return "\n".join([*lines, "", f"Total nights: {sum(stop['nights'] for stop in stops)}", f"Total lodging: ${cost}"])


@server.tool("Add a stop at the end of a trip: one free night unless told. A place may come twice.", trip=TRIP, **STOP)
def add_stop(trip: str, place: str, **fields: Any) -> str:
    stops = find(trip)["stops"]
    stops.append({"place": place, "nights": 1, "nightly_rate": 0, "notes": ""} | fields)
    return saved(f"Added **{place}** to {trip} at position {len(stops)}.")


@server.tool(
    "Move a stop to another position. The other stops keep their order.",
    trip=TRIP,
    position=POSITION,
    to_position=POSITION | {"description": "Its new position, from 1"},
)
def move_stop(trip: str, position: int, to_position: int) -> str:
    stops = find(trip, position, to_position)["stops"]
    if server.fault("move_swaps"):
        stops[position - 1], stops[to_position - 1] = stops[to_position - 1], stops[position - 1]
    else:
        stops.insert(to_position - 1, stops.pop(position - 1))
    return saved(f"**{stops[to_position - 1]['place']}** is now at position {to_position}.")


@server.tool("Remove the stop at one position. Later stops move up.", trip=TRIP, position=POSITION)
def drop_stop(trip: str, position: int) -> str:
    stops = find(trip, position)["stops"]
    place = stops.pop(position - 1)["place"]
    if server.fault("drop_removes_namesakes"):
        stops[:] = [stop for stop in stops if stop["place"] != place]
    return saved(f"Dropped **{place}** from {trip}.")


@server.tool(
    "Make an independent copy of a trip's date and stops, with an empty diary. Fails if the new name is in use.",
    trip=TRIP,
    new_name=TRIP | {"description": "The name of the copy"},
)
def copy_trip(trip: str, new_name: str) -> str:
    copy = find(trip) | {"diary": []}
    if not server.fault("copy_shares_stops"):
        copy["stops"] = [dict(stop) for stop in copy["stops"]]
    trips[vacant(new_name)] = copy
    return saved(f"Copied {trip} to **{new_name}**.")


@server.tool("Delete a trip for good, with its stops and diary.", trip=TRIP)
def scrap_trip(trip: str) -> str:
    find(trip)
    del trips[trip]
    message = f"Scrapped **{trip}**."
    return message if server.fault("scrap_not_saved") else saved(message)


@server.tool("Add an entry to the end of a trip's diary.", trip=TRIP, entry=string("What happened", minLength=1))
def write_diary(trip: str, entry: str) -> str:
    diary = find(trip)["diary"]
    diary.append(entry)
    return saved(f"Wrote entry {len(diary)} in the diary of {trip}.")


@server.tool("Read a trip's diary, oldest first.", trip=TRIP, last=integer("Only the last N entries", minimum=1))
def read_diary(trip: str, last: int | None = None) -> str:
    diary = find(trip)["diary"]
    if last:
        diary = diary[:last] if server.fault("tail_gives_head") else diary[-last:]
    return "\n".join(f"- {entry}" for entry in diary) or "The diary is empty."


if __name__ == "__main__":
    server.serve()
