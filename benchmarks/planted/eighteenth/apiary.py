"""Beehives and their inspections: a JSON file for each hive under the home folder, slugs, Markdown replies."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "rename_overwrites": (["rename_hive"], "Renaming a hive to a slug in use replaces that hive instead of failing."),
    "retire_by_glob": (["retire_hive"], "Retiring a hive also deletes hives whose slugs start with its slug."),
    "one_inspection_a_day": (["log_inspection"], "An inspection replaces an earlier one of the same day."),
    "last_takes_first": (["hive_history"], "Asking for the last N inspections returns the first N."),
    "zero_mites_hidden": (["log_inspection", "hive_history"], "A mite count of 0 is stored as not counted."),
    "yard_and_breed_swapped": (["revise_hive"], "An edit passes the yard and the breed in each other's place."),
}
server = Server("apiary", FAULTS, "A beekeeper's hive records, kept in ~/apiary.")
FOLDER = Path.home() / "apiary"
PATTERN = "^[a-z0-9][a-z0-9_-]*$"
SLUG = string("The hive's slug, such as orchard-2.", pattern=PATTERN, maxLength=80)
FIELDS = {
    "yard": string("Where the hive stands."),
    "breed": string("The breed of the bees."),
    "supers": integer("How many honey supers are on.", minimum=0, maximum=12),
}


def path(slug: str) -> Path:
    return FOLDER / f"{slug}.json"


def load(slug: str) -> Json:
    if not path(slug).exists():
        raise Refusal(f"No hive is called `{slug}`.")
    return read_json(path(slug), {})


def card(slug: str) -> str:
    hive = load(slug)
    lines = [f"- **{key.capitalize()}:** {hive[key]}" for key in FIELDS]
    return "\n".join([f"## {slug}", *lines, f"- **Inspections:** {len(hive['inspections'])}"])


@server.tool("Start the record of a new hive. Fails if the slug is in use.", slug=SLUG, **FIELDS)
def establish_hive(slug: str, yard: str, breed: str = "", supers: int = 0) -> str:
    if path(slug).exists():
        raise Refusal(f"The hive `{slug}` already exists.")
    write_json(path(slug), {"yard": yard, "breed": breed, "supers": supers, "inspections": []})
    return f"Established `{slug}`."


@server.tool("Show the card of every hive, in order of slug.")
def survey_hives() -> str:
    return "\n\n".join(map(card, sorted(file.stem for file in FOLDER.glob("*.json")))) or "_No hives yet._"


@server.tool("Change a hive's details. Whatever is left out stays as it is.", slug=SLUG, **FIELDS)
def revise_hive(slug: str, **changes: Any) -> str:
    if server.fault("yard_and_breed_swapped"):
        changes = {{"yard": "breed", "breed": "yard"}.get(key, key): value for key, value in changes.items()}
    write_json(path(slug), load(slug) | changes)
    return f"Revised `{slug}`."


@server.tool(
    "Give a hive a new slug, keeping its history. Fails if the new slug is in use.",
    slug=SLUG,
    new_slug=string("The new slug.", pattern=PATTERN, maxLength=80),
)
def rename_hive(slug: str, new_slug: str) -> str:
    load(slug)
    if path(new_slug).exists() and not server.fault("rename_overwrites"):
        raise Refusal(f"The hive `{new_slug}` already exists.")
    path(slug).replace(path(new_slug))
    return f"Renamed `{slug}` to `{new_slug}`."


@server.tool("Delete one hive and its inspections.", slug=SLUG)
def retire_hive(slug: str) -> str:
    load(slug)
    for file in list(FOLDER.glob(f"{slug}*")) if server.fault("retire_by_glob") else [path(slug)]:
        file.unlink()
    return f"Retired `{slug}`."


@server.tool(
    "Add an inspection to the end of a hive's history. A day may have several.",
    slug=SLUG,
    day=string("The day of the inspection.", format="date"),
    remarks=string("What was seen.", minLength=1),
    mites=integer("The varroa count, if one was made.", minimum=0),
    queen_seen=boolean("Whether the queen was seen.", default=False),
)
def log_inspection(slug: str, day: str, remarks: str, queen_seen: bool, mites: int | None = None) -> str:
    hive = load(slug)
    if server.fault("one_inspection_a_day"):
        hive["inspections"] = [entry for entry in hive["inspections"] if entry["day"] != day]
    if server.fault("zero_mites_hidden"):
        mites = mites or None
    hive["inspections"].append({"day": day, "remarks": remarks, "mites": mites, "queen_seen": queen_seen})
    write_json(path(slug), hive)
    return f"Logged an inspection of `{slug}` on {day}."


@server.tool(
    "Show a hive's card and its inspections, in the order in which they were logged.",
    slug=SLUG,
    last=integer("Only the last so many inspections.", minimum=1),
)
def hive_history(slug: str, last: int | None = None) -> str:
    entries = load(slug)["inspections"]
    if last:
        entries = entries[:last] if server.fault("last_takes_first") else entries[-last:]
    parts = [
        f"### {entry['day']}\n- **Mites:** {'not counted' if entry['mites'] is None else entry['mites']}\n"
        f"- **Queen seen:** {'yes' if entry['queen_seen'] else 'no'}\n\n{entry['remarks']}"
        for entry in entries
    ]
    return "\n\n".join([card(slug), *parts])


server.serve()
