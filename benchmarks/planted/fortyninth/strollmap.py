"""Guided walks and their ordered stops: in memory, dotted tool names, random ids and numbered pages."""

import copy
import math
import uuid
from collections.abc import Callable

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "fork_shares_stops": (["walk.fork", "stop.pin"], "A fork shares its list of stops, so a change shows in both."),
    "shuffle_swaps": (["stop.shuffle"], "The stop trades places with the one at the position, displacing that one."),
    "step_free_forced": (["stop.pin"], "step_free=false is stored as true."),
    "stretch_starts_late": (["walk.stretch"], "The stretch begins one stop after the position asked for."),
    "minutes_stale": (["stop.unpin"], "total_minutes still counts a stop that was removed."),
    "page_count_floored": (["walk.index"], "page_count leaves out a last page that isn't full."),
}
server = Server("strollmap", FAULTS, "Plan guided walks. Walks are held in memory and are gone when the server stops.")
walks: dict[str, Json] = {}
WALK = string("The walk's id", minLength=1)
STOP = string("The stop's id", minLength=1)
TITLE = string("Title of the walk", minLength=1, maxLength=150)


def dotted(function: Callable[..., Json]) -> Callable[..., Json]:
    function.__name__ = function.__name__.replace("_", ".")
    return function


def fresh(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def find(walk_id: str) -> Json:
    if walk_id not in walks:
        raise Refusal(f"Unknown walk: {walk_id}")
    return walks[walk_id]


def place_of(walk: Json, stop_id: str) -> int:
    for place, stop in enumerate(walk["stops"]):
        if stop["stop_id"] == stop_id:
            return place
    raise Refusal(f"Unknown stop on this walk: {stop_id}")


@server.tool("Start a new walk, with no stops.", ADDS, title=TITLE, town=string("Where it is", maxLength=100))
@dotted
def walk_draft(title: str, town: str = "") -> Json:
    walk_id = fresh("walk")
    walks[walk_id] = {"walk_id": walk_id, "title": title, "town": town, "total_minutes": 0, "stops": []}
    return walks[walk_id]


@server.tool("A walk with its stops in order. total_minutes is the sum of the stops' minutes.", READS, walk_id=WALK)
@dotted
def walk_view(walk_id: str) -> Json:
    return find(walk_id)


@server.tool(
    "List the walks, oldest first. page_count says how many pages there are.",
    READS,
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Walks on a page", minimum=1, maximum=50, default=10),
)
@dotted
def walk_index(page: int, per_page: int) -> Json:
    rows = [{key: walk[key] for key in ("walk_id", "title", "town")} for walk in walks.values()]
    pages = len(rows) // per_page if server.fault("page_count_floored") else math.ceil(len(rows) / per_page)
    return {"walks": rows[(page - 1) * per_page : page * per_page], "page": page, "page_count": max(pages, 1)}


@server.tool("Make an independent copy of a walk, under a new title.", ADDS, walk_id=WALK, title=TITLE)
@dotted
def walk_fork(walk_id: str, title: str) -> Json:
    duplicate = copy.copy if server.fault("fork_shares_stops") else copy.deepcopy
    fork = duplicate(find(walk_id)) | {"walk_id": fresh("walk"), "title": title}
    walks[fork["walk_id"]] = fork
    return fork


@server.tool(
    "Read consecutive stops of a walk, up to its end.",
    READS,
    walk_id=WALK,
    start=integer("Position of the first stop wanted; the walk's first stop is 1", minimum=1),
    count=integer("Most stops to return", minimum=1, default=5),
)
@dotted
def walk_stretch(walk_id: str, start: int, count: int) -> Json:
    first = start if server.fault("stretch_starts_late") else start - 1
    return {"stops": find(walk_id)["stops"][first : first + count]}


@server.tool("Delete a walk and its stops.", CHANGES, walk_id=WALK)
@dotted
def walk_scrap(walk_id: str) -> Json:
    del walks[find(walk_id)["walk_id"]]
    return {"scrapped": walk_id}


@server.tool(
    "Add a stop at the end of a walk.",
    ADDS,
    walk_id=WALK,
    landmark=string("What is there to see", minLength=1, maxLength=200),
    minutes=integer("Time spent at the stop", minimum=0, maximum=600, default=10),
    step_free=boolean("Whether it can be reached without steps", default=True),
    latitude=number("Degrees north", minimum=-90, maximum=90),
    longitude=number("Degrees east", minimum=-180, maximum=180),
)
@dotted
def stop_pin(walk_id: str, landmark: str, minutes: int, step_free: bool, **point: float) -> Json:
    walk = find(walk_id)
    step_free = step_free or server.fault("step_free_forced")
    stop = {"stop_id": fresh("stop"), "landmark": landmark, "minutes": minutes, "step_free": step_free, **point}
    walk["stops"].append(stop)
    walk["total_minutes"] += minutes
    return stop


@server.tool(
    "Move a stop to another position. The other stops keep their order.",
    CHANGES | {"idempotentHint": True},
    walk_id=WALK,
    stop_id=STOP,
    position=integer("Its new position, from 1", minimum=1),
)
@dotted
def stop_shuffle(walk_id: str, stop_id: str, position: int) -> Json:
    walk = find(walk_id)
    stops, old, new = walk["stops"], place_of(walk, stop_id), position - 1
    if position > len(stops):
        raise Refusal(f"position must be from 1 to {len(stops)}")
    if server.fault("shuffle_swaps"):
        stops[old], stops[new] = stops[new], stops[old]
    else:
        stops.insert(new, stops.pop(old))
    return walk


@server.tool("Take a stop off a walk.", CHANGES, walk_id=WALK, stop_id=STOP)
@dotted
def stop_unpin(walk_id: str, stop_id: str) -> Json:
    walk = find(walk_id)
    stop = walk["stops"].pop(place_of(walk, stop_id))
    if not server.fault("minutes_stale"):
        walk["total_minutes"] -= stop["minutes"]
    return walk


server.serve()
