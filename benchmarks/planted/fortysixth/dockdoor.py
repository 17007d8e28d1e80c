"""A warehouse yard for one shift: trailers queue for dock doors. In memory, with prefixed tool names."""

from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, number, string

FAULTS = {
    "batch_half_done": (["yard_gate_in"], "A refused batch keeps the trailers that came before the bad one."),
    "weight_truncated": (["yard_gate_in"], "The fraction of weight_tonnes is dropped."),
    "reefer_false_ignored": (["yard_roster"], "reefer: false lists refrigerated trailers too."),
    "next_least_urgent": (["yard_next_up"], "The least urgent waiting trailer is named, not the most urgent."),
    "old_door_stays_taken": (["yard_spot", "yard_doors"], "A trailer moved to another door still holds its old one."),
    "correct_hits_carrier": (["yard_correct"], "A new remark is written to every trailer of the same carrier."),
}
server = Server("dockdoor", FAULTS, "Tracks trailers in the yard. State is in memory and ends with the process.")
trailers: dict[str, Json] = {}
doors: dict[int, str | None] = dict.fromkeys(range(1, 13))
visits = count(1)
VISIT = string("Visit id from yard_gate_in, such as V1", minLength=1)
DETAILS = {
    "carrier": string("Haulage company", minLength=1, maxLength=100),
    "weight_tonnes": number("Weight of the load; 0 if empty", minimum=0, maximum=60),
    "reefer": boolean("Whether it is refrigerated"),
    "urgency": integer("From 0 to 9; 9 is the most urgent", minimum=0, maximum=9),
    "remark": string("Note for the dock crew"),
}
ARRIVAL = {
    "type": "object",
    "properties": {"plate": string("Registration plate", minLength=1, maxLength=40), **DETAILS},
    "required": ["plate", "carrier"],
    "additionalProperties": False,
}
USUAL = {"weight_tonnes": 0, "reefer": False, "urgency": 5, "remark": "", "door": None}


def find(visit_id: str) -> Json:
    if visit_id not in trailers:
        raise Refusal(f"UNKNOWN_VISIT: {visit_id} is not in the yard")
    return trailers[visit_id]


@server.tool(
    "Check trailers in, all or none. Fails if a plate is repeated or already in the yard. Urgency is 5 unless given.",
    ADDS,
    arrivals=array("The trailers at the gate", items=ARRIVAL, minItems=1),
)
def yard_gate_in(arrivals: list[Json]) -> Json:
    plates, added = {trailer["plate"] for trailer in trailers.values()}, {}
    for arrival in arrivals:
        if arrival["plate"] in plates:
            raise Refusal(f"DUPLICATE_PLATE: {arrival['plate']}; nothing was checked in")
        plates.add(arrival["plate"])
        trailer = {"visit_id": f"V{next(visits)}"} | USUAL | arrival
        if server.fault("weight_truncated"):
            trailer["weight_tonnes"] = int(trailer["weight_tonnes"])
        added[trailer["visit_id"]] = trailer
        if server.fault("batch_half_done"):
            trailers.update(added)
    trailers.update(added)
    return {"checked_in": list(added.values())}


@server.tool("Look up one trailer in the yard.", READS, visit_id=VISIT)
def yard_lookup(visit_id: str) -> Json:
    return find(visit_id)


@server.tool(
    "List the trailers that match all filters given, in order of arrival.",
    READS,
    carrier=string("Only this carrier, exactly", minLength=1),
    reefer=boolean("true: only refrigerated trailers; false: only the others"),
)
def yard_roster(**filters: Any) -> Json:
    if server.fault("reefer_false_ignored"):
        filters = {key: value for key, value in filters.items() if value}
    found = [one for one in trailers.values() if all(one[key] == value for key, value in filters.items())]
    return {"count": len(found), "trailers": found}


@server.tool("Correct the given details of one trailer.", IDEMPOTENT, visit_id=VISIT, **DETAILS)
def yard_correct(visit_id: str, **changes: Any) -> Json:
    trailer = find(visit_id)
    trailer.update(changes)
    if "remark" in changes and server.fault("correct_hits_carrier"):
        for other in trailers.values():
            if other["carrier"] == trailer["carrier"]:
                other["remark"] = changes["remark"]
    return trailer


@server.tool("Name the most urgent trailer that has no door yet. Among equals, the first to arrive.", READS)
def yard_next_up() -> Json:
    waiting = [trailer for trailer in trailers.values() if trailer["door"] is None]
    pick = min if server.fault("next_least_urgent") else max
    return {"next": pick(waiting, key=lambda trailer: trailer["urgency"], default=None), "waiting": len(waiting)}


@server.tool(
    "Put a trailer at a free door. The door it was at, if any, becomes free.",
    IDEMPOTENT,
    visit_id=VISIT,
    door=integer("Door number", minimum=1, maximum=12),
)
def yard_spot(visit_id: str, door: int) -> Json:
    trailer = find(visit_id)
    if doors[door] not in (None, visit_id):
        raise Refusal(f"DOOR_TAKEN: {doors[door]} is at door {door}")
    if trailer["door"] and not server.fault("old_door_stays_taken"):
        doors[trailer["door"]] = None
    doors[door], trailer["door"] = visit_id, door
    return trailer


@server.tool("Show each door and the visit at it, or null if it is free.", READS)
def yard_doors() -> Json:
    return {"doors": [{"door": door, "visit_id": visit_id} for door, visit_id in doors.items()]}


@server.tool("Check a trailer out: remove it from the yard and free its door.", CHANGES, visit_id=VISIT)
def yard_gate_out(visit_id: str) -> Json:
    if door := find(visit_id)["door"]:
        doors[door] = None
    del trailers[visit_id]
    return {"checked_out": visit_id}


server.serve()
