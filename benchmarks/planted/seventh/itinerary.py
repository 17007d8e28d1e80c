"""Trip itineraries: Markdown replies, trip codes, stops by position, kept in memory, no annotations."""

from copy import deepcopy
from itertools import count
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "drops_next_stop": (["drop_stop"], "The position is used as an index from 0, so the stop after it is removed."),
    "copy_shares_stops": (
        ["copy_trip", "revise_stop"],
        "The copy is shallow, so revising a stop in one trip revises it in the other.",
    ),
    "move_down_falls_short": (["move_stop"], "A stop that is moved later lands one place too early."),
    "zero_nights_become_one": (["add_stop"], "nights=0 is taken for not given, and the default of 1 is stored."),
    "debug_print_on_stdout": (["copy_trip"], "A debug line goes to standard output, into the protocol stream."),
    "missing_trip_type_error": (["show_trip"], "An unknown code gives a raw NoneType error instead of a message."),
}
server = Server("itinerary", FAULTS, "Plan trips as ordered stops. Plans live in memory and end with the session.")
tool, fault = server.tool, server.fault
TRIP = string("The trip's code, such as T1.", minLength=1)
LINE = r"^[^\r\n]+$"
TITLE = string("The trip's title, on one line.", maxLength=100, pattern=LINE)
PLACE = string("The town or sight, on one line.", maxLength=100, pattern=LINE)
NIGHTS = integer("Nights spent there; 0 for a day visit.", minimum=0, maximum=365)
POSITION = integer("The stop's position, counted from 1.", minimum=1)
trips: dict[str, Json] = {}
serial = count(1)


def find(code: str) -> Json:
    if code not in trips:
        raise Refusal(f"I can't find a trip with the code {code}.")
    return trips[code]


def index(stops: list[Json], position: int) -> int:
    if position > len(stops):
        raise Refusal(f"There is no position {position}: the trip has {len(stops)} stop(s).")
    return position - 1


def begin(title: str, stops: list[Json]) -> str:
    code = f"T{next(serial)}"
    trips[code] = {"title": title, "stops": stops}
    return f"Created trip **{title}** (code: {code})"


def totals(plan: Any) -> str:
    return f"{len(plan['stops'])} stop(s), {sum(stop['nights'] for stop in plan['stops'])} night(s)"


@tool("Start planning a new trip.", title=TITLE)
def plan_trip(title: str) -> str:
    return begin(title, [])


@tool("Make an independent copy of a trip, under a new title.", trip=TRIP, title=TITLE)
def copy_trip(trip: str, title: str) -> str:
    stops = find(trip)["stops"]
    if fault("debug_print_on_stdout"):
        print(f"copying {len(stops)} stops from {trip}", flush=True)
    return begin(title, list(stops) if fault("copy_shares_stops") else deepcopy(stops))


@tool("List all trips.")
def my_trips() -> str:
    return (
        "\n".join(f"- {code}: **{plan['title']}**, {totals(plan)}" for code, plan in trips.items()) or "No trips yet."
    )


@tool("Show a trip's stops in order.", trip=TRIP)
def show_trip(trip: str) -> str:
    plan: Any = trips.get(trip) if fault("missing_trip_type_error") else find(trip)
    lines = [f"{at}. {stop['place']}: {stop['nights']} night(s)" for at, stop in enumerate(plan["stops"], 1)]
    return "\n".join([f"# {plan['title']} ({trip})", *lines, f"Total: {totals(plan)}"])


@tool("Discard a trip and its stops.", trip=TRIP)
def discard_trip(trip: str) -> str:
    find(trip)
    del trips[trip]
    return f"Discarded {trip}."


@tool("Add a stop at the end of a trip.", trip=TRIP, place=PLACE, nights=NIGHTS | {"default": 1})
def add_stop(trip: str, place: str, nights: int) -> str:
    stops = find(trip)["stops"]
    stops.append({"place": place, "nights": (nights or 1) if fault("zero_nights_become_one") else nights})
    return f"Added {place} at position {len(stops)}."


@tool(
    "Change a stop's place or nights. What is not given stays.",
    trip=TRIP,
    position=POSITION,
    place=PLACE,
    nights=NIGHTS,
)
def revise_stop(trip: str, position: int, **changes: Any) -> str:
    stops = find(trip)["stops"]
    stops[index(stops, position)].update(changes)
    return f"Revised stop {position}."


@tool(
    "Move a stop. The others keep their order.",
    trip=TRIP,
    position=POSITION,
    new_position=integer("The position that it has afterwards, counted from 1.", minimum=1),
)
def move_stop(trip: str, position: int, new_position: int) -> str:
    stops = find(trip)["stops"]
    old, new = index(stops, position), index(stops, new_position)
    if new > old and fault("move_down_falls_short"):
        new -= 1
    stops.insert(new, stops.pop(old))
    return f"Moved stop {position} to position {new_position}."


@tool("Remove a stop. Those after it move up.", trip=TRIP, position=POSITION)
def drop_stop(trip: str, position: int) -> str:
    stops = find(trip)["stops"]
    at = index(stops, position) + int(fault("drops_next_stop"))
    del stops[at : at + 1]
    return f"Removed stop {position}."


server.serve()
