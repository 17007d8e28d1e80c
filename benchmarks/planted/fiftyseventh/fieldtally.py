"""A birder's sightings and life list, kept in a JSON file and shown as Markdown."""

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
    read_json,
    string,
    write_json,
)

FAULTS = {
    "until_exclusive": (["sightings"], "Sightings on the 'until' day are left out, though it is inclusive."),
    "limit_before_filter": (["sightings"], "The limit is applied before the filters, so matches go missing."),
    "note_overwrites": (["add_field_note"], "A new field note replaces the earlier notes."),
    "strike_not_saved": (["strike_sighting"], "A removal isn't written to disk, so it is undone by a restart."),
    "rename_substring": (["rename_species"], "Renaming 'Crow' also rewrites 'Fish Crow' and other longer names."),
    "life_list_last_count": (["life_list"], "The number of birds is that of the latest sighting, not the sum."),
}
server = Server("fieldtally", FAULTS, "A personal birding log, saved in your home folder.")
FILE = Path.home() / "fieldtally" / "log.json"
log: Json = read_json(FILE, {"next": 1, "sightings": []})
NUMBER = integer("Sighting number", minimum=1)
FIELDS = {
    "species": string("Common name", minLength=1),
    "day": string("Day seen", format="date"),
    "place": string("Where"),
    "count": integer("How many birds", minimum=1, maximum=1_000_000),
    "heard_only": boolean("Heard but not seen"),
}


def save() -> None:
    write_json(FILE, log)


def entry_of(number: int) -> Json:
    for entry in log["sightings"]:
        if entry["number"] == number:
            return entry
    raise Refusal(f"No sighting #{number} in the log.")


def card(entry: Json) -> str:
    lines = [
        f"### #{entry['number']} {entry['species']}",
        f"- **Day:** {entry['day']}",
        f"- **Place:** {entry['place']}",
        f"- **Count:** {entry['count']}",
        f"- **Heard only:** {'yes' if entry['heard_only'] else 'no'}",
    ]
    return "\n".join(lines + [f"- **Note:** {note}" for note in entry["notes"]])


@server.tool("Log a bird sighting.", ADDS, **FIELDS)
def spot(species: str, day: str, place: str = "", count: int = 1, heard_only: bool = False) -> str:
    entry = {"number": log["next"], "species": species, "day": day, "place": place, "count": count}
    entry |= {"heard_only": heard_only, "notes": []}
    log["sightings"].append(entry)
    log["next"] += 1
    save()
    return f"Logged.\n\n{card(entry)}"


@server.tool("Show one sighting with its field notes.", READS, number=NUMBER)
def show_sighting(number: int) -> str:
    return card(entry_of(number))


@server.tool("Correct the details of a sighting.", IDEMPOTENT, number=NUMBER, **FIELDS)
def correct_sighting(number: int, **changes: object) -> str:
    entry = entry_of(number)
    entry.update(changes)
    save()
    return f"Corrected.\n\n{card(entry)}"


@server.tool("Add another field note to a sighting.", ADDS, number=NUMBER, note=string("The note", minLength=1))
def add_field_note(number: int, note: str) -> str:
    entry = entry_of(number)
    entry["notes"] = [note] if server.fault("note_overwrites") else [*entry["notes"], note]
    save()
    return f"Note added to #{number}."


@server.tool("Remove a sighting from the log for good.", CHANGES, number=NUMBER)
def strike_sighting(number: int) -> str:
    log["sightings"].remove(entry_of(number))
    if not server.fault("strike_not_saved"):
        save()
    return f"Struck #{number} from the log."


@server.tool(
    "Browse sightings, latest day first.",
    READS,
    species=string("Part of a species name, in any case", default=""),
    since=string("First day, inclusive", format="date"),
    until=string("Last day, inclusive", format="date"),
    limit=integer("Most sightings to show", minimum=1, maximum=500, default=50),
)
def sightings(species: str, limit: int, since: str = "0001-01-01", until: str = "9999-12-31") -> str:
    entries = sorted(log["sightings"], key=lambda entry: (entry["day"], entry["number"]), reverse=True)
    if server.fault("limit_before_filter"):
        entries = entries[:limit]
    entries = [e for e in entries if species.casefold() in e["species"].casefold() and since <= e["day"] <= until]
    if server.fault("until_exclusive"):
        entries = [entry for entry in entries if entry["day"] < until]
    shown = entries[:limit]
    return "\n\n".join([f"## Sightings ({len(shown)} of {len(entries)})", *map(card, shown)])


@server.tool(
    "Rename a species throughout the log, as after a taxonomy update. The name must match exactly.",
    CHANGES,
    old_name=string("The present name", minLength=1),
    new_name=string("The new name", minLength=1),
)
def rename_species(old_name: str, new_name: str) -> str:
    loose = server.fault("rename_substring")
    entries = [e for e in log["sightings"] if (old_name in e["species"] if loose else old_name == e["species"])]
    if not entries:
        raise Refusal(f"No sightings of {old_name}.")
    for entry in entries:
        entry["species"] = entry["species"].replace(old_name, new_name)
    save()
    return f"Renamed **{old_name}** to **{new_name}** in {len(entries)} sighting(s)."


@server.tool("Every species in the log, with its first day and the total number of birds.", READS)
def life_list() -> str:
    first: dict[str, str] = {}
    birds: dict[str, int] = {}
    for entry in sorted(log["sightings"], key=lambda entry: entry["day"]):
        name = entry["species"]
        first.setdefault(name, entry["day"])
        birds[name] = entry["count"] + (0 if server.fault("life_list_last_count") else birds.get(name, 0))
    lines = [f"- **{name}**: first on {day}, {birds[name]} bird(s) in all" for name, day in first.items()]
    return "\n".join([f"## Life list ({len(first)} species)", *lines])


server.serve()
