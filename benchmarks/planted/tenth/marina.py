"""A marina's boats and berths in a JSON file. One tool with an operation argument and one reader; slug ids."""

import re
from pathlib import Path
from typing import Any

from stdio import (
    CHANGES,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    mapping,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "slug_collision": (["manage_vessel"], "Registering a second boat with the same name replaces the first."),
    "moor_evicts": (["manage_vessel"], "Mooring at a taken berth evicts the other boat instead of failing."),
    "contact_replaced": (["manage_vessel"], "Updating one contact detail erases the others."),
    "validate_only_writes": (["manage_vessel"], "An update with validate_only is saved."),
    "sort_after_limit": (["harbor_roster"], "The list is cut to the limit before it is sorted."),
    "search_case": (["harbor_roster"], "The name search is case-sensitive though it says it is not."),
}
server = Server("marina", FAULTS, "The harbor office's roster. It is saved after each change.")
FILE = Path.home() / ".marina" / "roster.json"
CONTACT = {
    "skipper": string("The skipper's name."),
    "phone": string("A phone number."),
    "club": string("A yacht club."),
}


def vessel(vessels: Json, given: Json) -> Json:
    if given.get("vessel_id") not in vessels:
        raise Refusal("vessel_id must name a registered vessel.")
    return vessels[given["vessel_id"]]


def details(given: Json) -> Json:
    return {key: given[key] for key in ("name", "length_m", "shore_power") if key in given}


def register(vessels: Json, given: Json) -> Json:
    if "name" not in given:
        raise Refusal("register needs a name.")
    slug = base = re.sub("[^a-z0-9]+", "-", given["name"].lower()).strip("-") or "vessel"
    count = 1
    while slug in vessels and not server.fault("slug_collision"):
        count += 1
        slug = f"{base}-{count}"
    blank = {"vessel_id": slug, "length_m": 0, "shore_power": False, "berth": None}
    vessels[slug] = blank | details(given) | {"contact": given.get("contact", {})}
    return vessels[slug]


def update(vessels: Json, given: Json) -> Json:
    boat = vessel(vessels, given)
    boat |= details(given)
    if "contact" in given:
        boat["contact"] = ({} if server.fault("contact_replaced") else boat["contact"]) | given["contact"]
    return boat


def moor(vessels: Json, given: Json) -> Json:
    boat = vessel(vessels, given)
    if "berth" not in given:
        raise Refusal("moor needs a berth.")
    for other in vessels.values():
        if other is not boat and other["berth"] == given["berth"]:
            if not server.fault("moor_evicts"):
                raise Refusal(f"That berth is taken by {other['vessel_id']}.")
            other["berth"] = None
    boat["berth"] = given["berth"]
    return boat


def cast_off(vessels: Json, given: Json) -> Json:
    boat = vessel(vessels, given)
    boat["berth"] = None
    return boat


def deregister(vessels: Json, given: Json) -> Json:
    return vessels.pop(vessel(vessels, given)["vessel_id"])


OPERATIONS = {function.__name__: function for function in (register, update, moor, cast_off, deregister)}


@server.tool(
    "Change the roster. register adds a new vessel (names need not be unique); update changes the given details; "
    "moor assigns a berth and fails if another vessel has it; cast_off frees the berth; deregister deletes the vessel.",
    CHANGES,
    action=string("The operation.", enum=list(OPERATIONS)),
    vessel_id=string("Needed by all actions but register.", minLength=1),
    name=string("The vessel's name (register, update).", minLength=1),
    length_m=number("Length overall in meters (register, update).", minimum=0, maximum=200),
    shore_power=boolean("Whether it takes shore power (register, update)."),
    contact=mapping("Contact details (register, update). Merged into those on file.", properties=CONTACT),
    berth=string("The berth, such as C14 (moor only).", minLength=1),
    validate_only=boolean("Check the request and show the outcome without saving it.", default=False),
)
def manage_vessel(action: str, validate_only: bool, **given: Any) -> Json:
    vessels = read_json(FILE, {})
    boat = OPERATIONS[action](vessels, given)
    if not validate_only or (action == "update" and server.fault("validate_only_writes")):
        write_json(FILE, vessels)
    return {"action": action, "saved": not validate_only, "vessel": boat}


@server.tool(
    "Look up vessels in the roster.",
    READS,
    vessel_id=string("Only this vessel.", minLength=1),
    name_contains=string("Part of the name, case-insensitive.", default=""),
    moored=boolean("Only vessels with, or only those without, a berth."),
    sort_by=string("Sort ascending by this field.", enum=["name", "length_m"], default="name"),
    limit=integer("Return only the first so many.", minimum=1, maximum=500, default=100),
)
def harbor_roster(
    name_contains: str, sort_by: str, limit: int, vessel_id: str = "", moored: bool | None = None
) -> Json:
    fold = str if server.fault("search_case") else str.casefold
    found = [
        boat
        for boat in read_json(FILE, {}).values()
        if vessel_id in ("", boat["vessel_id"])
        and fold(name_contains) in fold(boat["name"])
        and moored in (None, boat["berth"] is not None)
    ]
    total = len(found)
    if server.fault("sort_after_limit"):
        found = found[:limit]
    found.sort(key=lambda boat: boat["name"].casefold() if sort_by == "name" else boat[sort_by])
    return {"vessels": found[:limit], "total": total}


server.serve()
