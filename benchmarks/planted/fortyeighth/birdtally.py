"""A birdwatcher's log, with prose replies and numbered pages, kept in a JSON file."""

from collections import Counter
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "remarks_not_saved": (["log_sighting", "correct_sighting"], "Remarks are not saved, so a restart loses them."),
    "strike_by_position": (["strike_sighting"], "The number is used as a position, so later strikes hit a neighbour."),
    "last_page_lost": (["leaf_through"], "The page count is rounded down, so a part-filled last page is out of reach."),
    "correction_spreads": (["correct_sighting"], "Correcting a species changes it on all sightings of that species."),
    "tally_counts_visits": (["tally_species"], "The tally counts sightings instead of adding up birds."),
    "site_filter_after_paging": (["leaf_through"], "The site filter is applied to each page after it has been cut."),
}
server = Server("birdtally", FAULTS, "Your bird sightings, saved between sessions.")
FILE = Path.home() / ".local" / "share" / "birdtally" / "log.json"
book = read_json(FILE, {"issued": 0, "sightings": []})
sightings: list[Json] = book["sightings"]
LINE = r"^[^\r\n]*$"
NUMBER = integer("The sighting's number, shown after #", minimum=1)
FIELDS = {
    "species": string("Species name", minLength=1, maxLength=100, pattern=LINE),
    "site": string("Where it was seen", minLength=1, maxLength=100, pattern=LINE),
    "day": string("When, as YYYY-MM-DD", format="date"),
    "birds": integer("How many; 0 records that you looked and found none", minimum=0, maximum=1_000_000),
    "remarks": string("One line of remarks; may be empty", maxLength=1000, pattern=LINE),
}


def save() -> None:
    rows = [one | {"remarks": ""} for one in sightings] if server.fault("remarks_not_saved") else sightings
    write_json(FILE, book | {"sightings": rows})


def find(number: int) -> Json:
    for one in sightings:
        if one["number"] == number:
            return one
    raise Refusal(f"I can't find sighting #{number}.")


def told(one: Json) -> str:
    remarks = f" Remarks: {one['remarks']}" if one["remarks"] else ""
    return f"#{one['number']} {one['species']}, {one['birds']} seen at {one['site']} on {one['day']}.{remarks}"


@server.tool("Log a new sighting.", ADDS, **FIELDS)
def log_sighting(species: str, site: str, day: str, birds: int, remarks: str = "") -> str:
    book["issued"] += 1
    one = {"number": book["issued"], "species": species, "site": site, "day": day, "birds": birds, "remarks": remarks}
    sightings.append(one)
    save()
    return f"Logged {told(one)}"


@server.tool("Show one sighting.", READS, number=NUMBER)
def show_sighting(number: int) -> str:
    return told(find(number))


@server.tool("Correct one sighting. Whatever you leave out stays as it was.", IDEMPOTENT, number=NUMBER, **FIELDS)
def correct_sighting(number: int, **changes: Any) -> str:
    one = find(number)
    if "species" in changes and server.fault("correction_spreads"):
        for other in [other for other in sightings if other["species"] == one["species"]]:
            other["species"] = changes["species"]
    one.update(changes)
    save()
    return f"Corrected {told(one)}"


@server.tool("Strike a sighting from the log for good. The others keep their numbers.", CHANGES, number=NUMBER)
def strike_sighting(number: int) -> str:
    one = find(number)
    if server.fault("strike_by_position"):
        del sightings[number - 1 : number]
    else:
        sightings.remove(one)
    save()
    return f"Struck #{number} from the log."


@server.tool(
    "Read the log a page at a time, in the order of logging.",
    READS,
    site=string("Only sightings at exactly this site", minLength=1),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Sightings on a page", minimum=1, maximum=50, default=10),
)
def leaf_through(page: int, per_page: int, site: str = "") -> str:
    found = [one for one in sightings if site in ("", one["site"])]
    pages = max(1, len(found) // per_page if server.fault("last_page_lost") else -(-len(found) // per_page))
    if page > pages:
        return f"Nothing here: the last page is {pages}."
    source = sightings if server.fault("site_filter_after_paging") else found
    lines = [told(one) for one in source[(page - 1) * per_page : page * per_page] if site in ("", one["site"])]
    return "\n".join([f"Page {page} of {pages}, {len(found)} in all.", *lines])


@server.tool("Add up the birds seen of each species, most numerous first.", READS)
def tally_species() -> str:
    totals: Counter[str] = Counter()
    for one in sightings:
        totals[one["species"]] += 1 if server.fault("tally_counts_visits") else one["birds"]
    return "\n".join(f"{species}: {birds} birds" for species, birds in totals.most_common()) or "The log is empty."


server.serve()
