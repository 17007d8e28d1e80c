"""A racing pigeon register: one tool with an action argument, birds keyed by ring number, one JSON file."""

from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, number, read_json, string, write_json

FAULTS = {
    "enrol_overwrites": (["loft"], "Enrolling a ring that is taken replaces that bird instead of failing."),
    "strike_by_prefix": (["loft"], "strike also removes the birds whose rings begin with the ring given."),
    "edit_skips_plumage": (["loft"], "edit accepts plumage and doesn't store it."),
    "flights_not_loaded": (["loft"], "Flights are left out when the register is read at start."),
    "male_matches_female": (["loft"], "roster with sex=male lists the females too."),
    "best_is_latest": (["loft"], "best_speed is the speed of the latest flight, not of the fastest."),
}
server = Server("pigeonloft", FAULTS, "A register of racing pigeons and their flights, saved between sessions.")
FILE = Path.home() / ".pigeonloft.json"
birds: dict[str, Json] = read_json(FILE, {})
if server.fault("flights_not_loaded"):
    birds = {ring: bird | {"flights": []} for ring, bird in birds.items()}
ARGUMENTS = {
    "enrol": (["ring", "name", "sex"], ["plumage"]),
    "show": (["ring"], []),
    "roster": ([], ["sex"]),
    "edit": (["ring"], ["name", "sex", "plumage"]),
    "clock": (["ring", "release_point", "distance_km", "minutes"], []),
    "strike": (["ring"], []),
}


def find(ring: str) -> Json:
    if ring not in birds:
        raise Refusal(f"No bird wears ring {ring}.")
    return birds[ring]


def enrol(ring: str, name: str, sex: str, plumage: str = "") -> Json:
    if ring in birds and not server.fault("enrol_overwrites"):
        raise Refusal(f"Ring {ring} is already enrolled.")
    birds[ring] = {"ring": ring, "name": name, "sex": sex, "plumage": plumage, "flights": []}
    return show(ring)


def show(ring: str) -> Json:
    bird = find(ring)
    speeds = [round(flight["distance_km"] * 1000 / flight["minutes"], 1) for flight in bird["flights"]]
    best = max(speeds[-1:] if server.fault("best_is_latest") else speeds, default=None)
    return {"bird": bird | {"best_speed": best}}


def roster(sex: str = "") -> Json:
    loose = not sex or server.fault("male_matches_female")
    found = [bird for _, bird in sorted(birds.items()) if (sex in bird["sex"] if loose else sex == bird["sex"])]
    return {"birds": [{key: bird[key] for key in ("ring", "name", "sex")} for bird in found], "count": len(found)}


def edit(ring: str, **changes: str) -> Json:
    editable = ["name", "sex"] if server.fault("edit_skips_plumage") else ["name", "sex", "plumage"]
    find(ring).update({key: changes[key] for key in editable if key in changes})
    return show(ring)


def clock(ring: str, **flight: Any) -> Json:
    find(ring)["flights"].append(flight)
    return show(ring)


def strike(ring: str) -> Json:
    find(ring)
    for gone in [key for key in birds if key.startswith(ring)] if server.fault("strike_by_prefix") else [ring]:
        del birds[gone]
    return {"struck": ring}


ACTIONS: Json = {action.__name__: action for action in (enrol, show, roster, edit, clock, strike)}


@server.tool(
    "Manage the loft register. Actions:\n"
    "- enrol (ring, name, sex, optional plumage): add a bird. Fails if the ring is taken.\n"
    "- show (ring): the bird, its flights, and best_speed, that of its fastest flight in metres a minute.\n"
    "- roster (optional sex): all birds, or those of one sex, by ring.\n"
    "- edit (ring, any of name, sex, plumage): change only the fields given.\n"
    "- clock (ring, release_point, distance_km, minutes): add a flight to a bird.\n"
    "- strike (ring): remove one bird and its flights.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    ring=string("Ring number, such as GB24-117", minLength=1, maxLength=60),
    name=string("The bird's name", minLength=1, maxLength=100),
    sex=string("The bird's sex", enum=["male", "female", "unsexed"]),
    plumage=string("Colour and markings, such as blue chequer", maxLength=200),
    release_point=string("Where the bird was released", minLength=1, maxLength=100),
    distance_km=number("Distance flown", minimum=0.1, maximum=3000),
    minutes=number("Flying time", minimum=1, maximum=20000),
)
def loft(action: str, **given: Any) -> Json:
    required, optional = ARGUMENTS[action]
    if missing := [key for key in required if key not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}.")
    if extra := [key for key in given if key not in required + optional]:
        raise Refusal(f"{action} doesn't take {', '.join(extra)}.")
    result = ACTIONS[action](**given)
    if action not in ("show", "roster"):
        write_json(FILE, birds)
    return {"ok": True} | result


server.serve()
