"""Guests and stays of a small boarding kennel, kept in JSON files."""

import re
import uuid
from datetime import date
from pathlib import Path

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
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "namesake_replaces": (["pets"], "Registering a pet with the name of another replaces the first."),
    "cannot_clear_diet": (["pets"], "An edit that sets the diet to an empty string is ignored."),
    "enclosing_stay": (["reserve_stay"], "A stay that wholly encloses another in the same run is accepted."),
    "failed_move_loses": (["move_stay"], "A move that is refused for a clash deletes the stay."),
    "cancel_takes_all": (["cancel_stay"], "Cancelling a stay cancels all the stays of that pet."),
    "paid_toggles": (["mark_paid"], "Marking a stay as paid twice makes it unpaid again."),
}
server = Server("kennelbook", FAULTS, "Register a pet first, then reserve a run for it. Records are saved on disk.")
FOLDER = Path.home() / ".config" / "kennelbook"
guests: dict[str, Json] = read_json(FOLDER / "pets.json", {})
stays: dict[str, Json] = read_json(FOLDER / "stays.json", {})
STAY = string("Stay id")
RUN = integer("Run (pen) number", minimum=1, maximum=40)
ARRIVES = string("Arrival day", format="date")
LEAVES = string("Departure day; the run is free again that day", format="date")


def save() -> None:
    write_json(FOLDER / "pets.json", guests)
    write_json(FOLDER / "stays.json", stays)


def find(table: dict[str, Json], key: str | None, kind: str) -> Json:
    if key not in table:
        raise Refusal(f"Unknown {kind}: {key}" if key else f"{kind}_id is required.")
    return table[key]


def slug_for(name: str) -> str:
    slug = base = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-") or "pet"
    suffix = 1
    while slug in guests and not server.fault("namesake_replaces"):
        suffix += 1
        slug = f"{base}-{suffix}"
    return slug


def check_free(stay: Json, ends_only: bool = False) -> None:
    start, end = stay["arrives"], stay["leaves"]
    if end <= start:
        raise Refusal("The departure must be after the arrival.")
    for other in stays.values():
        if other["run"] != stay["run"] or other["stay_id"] == stay["stay_id"]:
            continue
        clash = start < other["leaves"] and other["arrives"] < end
        if ends_only:
            clash = other["arrives"] <= start < other["leaves"] or other["arrives"] < end <= other["leaves"]
        if clash:
            raise Refusal(f"Run {stay['run']} is taken from {other['arrives']} to {other['leaves']}.")


def priced(stay: Json) -> Json:
    nights = (date.fromisoformat(stay["leaves"]) - date.fromisoformat(stay["arrives"])).days
    return stay | {"nights": nights, "amount": round(nights * stay["nightly_rate"], 2)}


@server.tool(
    "Manage pet profiles: register (needs name), show, edit or remove (need pet_id), or all to list them. "
    "A pet that has stays can't be removed.",
    CHANGES,
    action=string("What to do", enum=["register", "show", "edit", "remove", "all"]),
    pet_id=string("Pet id"),
    name=string("The pet's name", minLength=1),
    owner=string("The owner's name"),
    diet=string("Feeding notes"),
    vaccinated=boolean("Whether its shots are up to date"),
)
def pets(action: str, pet_id: str | None = None, **fields: object) -> Json:
    if action == "all":
        return {"pets": list(guests.values()), "count": len(guests)}
    if action == "register":
        if "name" not in fields:
            raise Refusal("name is required to register a pet.")
        pet_id = slug_for(str(fields["name"]))
        guests[pet_id] = {"pet_id": pet_id, "name": "", "owner": "", "diet": "", "vaccinated": False} | fields
    pet = find(guests, pet_id, "pet")
    if action == "show":
        return {"pet": pet}
    if action == "edit":
        if server.fault("cannot_clear_diet") and not fields.get("diet"):
            fields.pop("diet", None)
        pet.update(fields)
    if action == "remove":
        if any(stay["pet_id"] == pet_id for stay in stays.values()):
            raise Refusal(f"{pet_id} still has stays. Cancel them first.")
        del guests[pet["pet_id"]]
    save()
    return {"removed": pet_id} if action == "remove" else {"pet": pet}


@server.tool(
    "Reserve a run for a pet. Fails if the run is taken on any of those nights.",
    ADDS,
    pet_id=string("Pet id"),
    run=RUN,
    arrives=ARRIVES,
    leaves=LEAVES,
    nightly_rate=number("Price per night", minimum=0, maximum=10000, default=35),
)
def reserve_stay(pet_id: str, run: int, arrives: str, leaves: str, nightly_rate: float) -> Json:
    find(guests, pet_id, "pet")
    stay = {"stay_id": str(uuid.uuid4()), "pet_id": pet_id, "run": run, "arrives": arrives, "leaves": leaves}
    stay |= {"nightly_rate": nightly_rate, "paid": False}
    check_free(stay, ends_only=server.fault("enclosing_stay"))
    stays[stay["stay_id"]] = stay
    save()
    return {"stay": priced(stay)}


@server.tool(
    "Move a stay to other dates or another run, if it is free.",
    IDEMPOTENT,
    stay_id=STAY,
    run=RUN,
    arrives=ARRIVES,
    leaves=LEAVES,
)
def move_stay(stay_id: str, **changes: object) -> Json:
    moved = find(stays, stay_id, "stay") | changes
    if server.fault("failed_move_loses") and moved["arrives"] < moved["leaves"]:
        del stays[stay_id]
    check_free(moved)
    stays[stay_id] = moved
    save()
    return {"stay": priced(moved)}


@server.tool("Record that a stay has been paid for.", IDEMPOTENT, stay_id=STAY)
def mark_paid(stay_id: str) -> Json:
    stay = find(stays, stay_id, "stay")
    stay["paid"] = not stay["paid"] if server.fault("paid_toggles") else True
    save()
    return {"stay": priced(stay)}


@server.tool("Cancel a stay and free its run.", CHANGES, stay_id=STAY)
def cancel_stay(stay_id: str) -> Json:
    stay = find(stays, stay_id, "stay")
    key = "pet_id" if server.fault("cancel_takes_all") else "stay_id"
    for other in [other for other in stays.values() if other[key] == stay[key]]:
        del stays[other["stay_id"]]
    save()
    return {"cancelled": stay_id}


@server.tool(
    "The stays in the diary, earliest arrival first.",
    READS,
    pet_id=string("Only this pet"),
    night=string("Only stays that cover this night", format="date"),
)
def diary(pet_id: str | None = None, night: str | None = None) -> Json:
    found = [
        priced(stay)
        for stay in sorted(stays.values(), key=lambda stay: (stay["arrives"], stay["run"]))
        if pet_id in (None, stay["pet_id"]) and (night is None or stay["arrives"] <= night < stay["leaves"])
    ]
    return {"stays": found, "count": len(found)}


server.serve()
