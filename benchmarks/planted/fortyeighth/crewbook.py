"""Freelance film crew and their bookings: a JSON file per person, nested contact details and cursor paging."""

import json
from datetime import date
from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "namesake_replaced": (["crew_enlist"], "Enlisting someone with an existing name replaces that person's record."),
    "contact_replaced": (["crew_amend"], "Changing one contact detail blanks the others."),
    "cursor_skips_ties": (["crew_roster"], "People with the same day rate as the last on a page are skipped."),
    "enclosing_booking_allowed": (["hold_place"], "A hold that wholly encloses an existing one is accepted."),
    "release_whole_production": (["hold_release"], "Releasing a hold removes the person's other holds for that show."),
    "fee_day_short": (["hold_place"], "The fee leaves out the last day of the hold."),
}
server = Server("crewbook", FAULTS, "A production office's crew book. Records are saved in ~/.crewbook.", True)
FOLDER = Path.home() / ".crewbook"
CREW = string("Crew member id, such as crew-1a2b3c4d5e6f", pattern="^crew-[0-9a-f]{12}$")
DEPARTMENT = string("Department", enum=["camera", "sound", "grip", "art", "wardrobe"])
DETAILS = {"email": string("Email address"), "phone": string("Phone number"), "agent": string("Their agent")}
FIELDS = {
    "name": string("Full name; two people may share one", minLength=1, maxLength=120),
    "department": DEPARTMENT,
    "day_rate": integer("Whole pounds a day; 0 for a volunteer", minimum=0, maximum=100_000),
    "contact": mapping("Contact details, as free text", properties=DETAILS, additionalProperties=False),
}
BLANK = dict.fromkeys(DETAILS, "")


def load(crew_id: str) -> Json:
    if not (person := read_json(FOLDER / f"{crew_id}.json", None)):
        raise Refusal(json.dumps({"error": "not_found", "detail": f"No crew member {crew_id}"}))
    return person


def save(person: Json) -> Json:
    write_json(FOLDER / f"{person['crew_id']}.json", person)
    return person


def everyone() -> list[Json]:
    return [load(file.stem) for file in FOLDER.glob("crew-*.json")]


def rank(person: Json) -> tuple[int, str]:
    return person["day_rate"], person["crew_id"]


@server.tool("Add a new person to the crew book.", ADDS, **FIELDS)
def crew_enlist(name: str, department: str, day_rate: int, contact: Json | None = None) -> Json:
    crew_id = f"crew-{uuid4().hex[:12]}"
    if server.fault("namesake_replaced"):
        crew_id = next((one["crew_id"] for one in everyone() if one["name"] == name), crew_id)
    person = {"crew_id": crew_id, "name": name, "department": department, "day_rate": day_rate}
    return save(person | {"contact": BLANK | (contact or {}), "holds": []})


@server.tool("Look up one person, with their holds.", READS, crew_id=CREW)
def crew_lookup(crew_id: str) -> Json:
    return load(crew_id)


@server.tool(
    "Change the fields given. Contact details are merged: those left out are kept, and an empty one is cleared.",
    IDEMPOTENT,
    crew_id=CREW,
    **FIELDS,
)
def crew_amend(crew_id: str, contact: Json | None = None, **changes: Any) -> Json:
    person = load(crew_id)
    if contact is not None:
        person["contact"] = (BLANK if server.fault("contact_replaced") else person["contact"]) | contact
    return save(person | changes)


@server.tool(
    "List the crew, lowest day rate first.",
    READS,
    department=DEPARTMENT,
    limit=integer("People on a page", minimum=1, maximum=100, default=20),
    after=string("The next_after of the previous page", pattern="^[0-9]{1,6}/crew-[0-9a-f]{12}$"),
)
def crew_roster(limit: int, department: str = "", after: str = "") -> Json:
    found = sorted((one for one in everyone() if department in ("", one["department"])), key=rank)
    if after:
        rate, crew_id = after.split("/")
        if server.fault("cursor_skips_ties"):
            found = [one for one in found if one["day_rate"] > int(rate)]
        else:
            found = [one for one in found if rank(one) > (int(rate), crew_id)]
    following = "/".join(map(str, rank(found[limit - 1]))) if len(found) > limit else None
    return {"crew": found[:limit], "next_after": following}


@server.tool("Remove a person, and their holds with them.", CHANGES, crew_id=CREW)
def crew_retire(crew_id: str) -> Json:
    load(crew_id)
    (FOLDER / f"{crew_id}.json").unlink()
    return {"retired": crew_id}


@server.tool(
    "Hold a person for a production. Fails if they are already held on any of those days. "
    "The fee is fixed now, as their day rate for each calendar day, the first and last included.",
    ADDS,
    crew_id=CREW,
    production=string("Title of the production", minLength=1, maxLength=200),
    first_day=string("YYYY-MM-DD", format="date"),
    last_day=string("YYYY-MM-DD, not before first_day", format="date"),
)
def hold_place(crew_id: str, production: str, first_day: str, last_day: str) -> Json:
    person = load(crew_id)
    if last_day < first_day:
        raise Refusal(json.dumps({"error": "invalid", "detail": "last_day is before first_day"}))
    for old in person["holds"]:
        clash = first_day <= old["last_day"] and old["first_day"] <= last_day
        if server.fault("enclosing_booking_allowed"):
            clash = any(old["first_day"] <= day <= old["last_day"] for day in (first_day, last_day))
        if clash:
            raise Refusal(json.dumps({"error": "conflict", "detail": f"Overlaps {old['hold_id']}"}))
    days = (date.fromisoformat(last_day) - date.fromisoformat(first_day)).days
    fee = person["day_rate"] * (days if server.fault("fee_day_short") else days + 1)
    hold = {"hold_id": f"hold-{uuid4().hex[:12]}", "production": production, "first_day": first_day}
    person["holds"].append(hold | {"last_day": last_day, "fee": fee})
    return save(person)["holds"][-1]


@server.tool("Release one hold.", CHANGES, hold_id=string("Id of the hold", minLength=1))
def hold_release(hold_id: str) -> Json:
    field = "production" if server.fault("release_whole_production") else "hold_id"
    for person in everyone():
        if hold := next((one for one in person["holds"] if one["hold_id"] == hold_id), None):
            save(person | {"holds": [one for one in person["holds"] if one[field] != hold[field]]})
            return {"released": hold_id}
    raise Refusal(json.dumps({"error": "not_found", "detail": f"No hold {hold_id}"}))


server.serve()
