"""A beekeeper's hive records, saved as JSON under the home folder."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "rename_loses_history": (["hive"], "Renaming a hive empties its inspections."),
    "retire_does_nothing": (["hive"], "Retiring a hive reports success, but the hive stays."),
    "false_queen_dropped": (["record_inspection"], "queen_seen=false is stored as not recorded."),
    "limit_before_sort": (["inspection_history"], "The limit is applied before the sort, so the latest are missed."),
    "history_trims_store": (["inspection_history"], "Reading with a limit cuts the hive's inspections to that many."),
    "harvest_not_saved": (["record_harvest"], "A harvest isn't saved: with no later write, a restart loses it."),
}
server = Server("apiary-log", FAULTS, "Hive records, inspections and harvests. They are kept between sessions.")

FILE = Path.home() / ".apiary" / "hives.json"
hives: dict[str, Json] = read_json(FILE, {})

HIVE = string("The hive's name", minLength=1, maxLength=80)
DAY = string("The day, as YYYY-MM-DD", format="date")


def save() -> None:
    write_json(FILE, hives)


def named(name: str) -> Json:
    if name not in hives:
        raise Refusal(f"No hive is called '{name}'.")
    return hives[name]


def check_unused(name: str) -> None:
    if name in hives:
        raise Refusal(f"A hive called '{name}' already exists.")


def summary(name: str) -> Json:
    record = hives[name]
    return {"name": name, **record["details"], "inspection_count": len(record["inspections"])}


@server.tool(
    "Manage hives. 'establish' adds one (the name must be new), 'view' shows it, 'adjust' changes the details you "
    "give, 'rename' gives it an unused name and keeps its records, 'retire' deletes it with its records.",
    CHANGES,
    action=string("The operation", enum=["establish", "view", "adjust", "rename", "retire"]),
    name=HIVE,
    new_name=string("The new name, for rename", minLength=1, maxLength=80),
    yard=string("Where the hive stands"),
    supers=integer("Honey supers on the hive", minimum=0, maximum=12),
    queen_marked=boolean("Whether the queen is marked"),
)
def hive(action: str, name: str, new_name: str | None = None, **details: Any) -> Json:
    if action == "establish":
        check_unused(name)
        hives[name] = {"details": details, "inspections": [], "harvests": []}
    record = named(name)
    if action == "view":
        return {"status": "ok", "hive": summary(name)}
    if action == "retire":
        if server.fault("retire_does_nothing"):
            del record
        else:
            del hives[name]
        save()
        return {"status": "ok", "retired": name}
    if action == "adjust":
        record["details"].update(details)
    if action == "rename":
        if new_name is None:
            raise Refusal("rename needs new_name.")
        check_unused(new_name)
        hives[new_name] = hives.pop(name) | ({"inspections": []} if server.fault("rename_loses_history") else {})
        name = new_name
    save()
    return {"status": "ok", "hive": summary(name)}


@server.tool("List the hives, optionally those of one yard.", READS, yard=string("The yard's exact name"))
def walk_yard(yard: str | None = None) -> Json:
    names = [name for name in sorted(hives) if yard in (None, hives[name]["details"].get("yard"))]
    return {"status": "ok", "hives": [summary(name) for name in names]}


@server.tool(
    "Record an inspection of a hive.",
    ADDS,
    hive_name=HIVE,
    day=DAY,
    queen_seen=boolean("Whether you saw the queen"),
    brood_frames=integer("Frames with brood", minimum=0, maximum=40),
    mites=integer("Mites counted in the sample", minimum=0),
    remarks=string("Anything else"),
)
def record_inspection(hive_name: str, day: str, **findings: Any) -> Json:
    record = named(hive_name)
    entry = {"day": day, "queen_seen": None, "brood_frames": None, "mites": None, "remarks": None} | findings
    if server.fault("false_queen_dropped"):
        entry["queen_seen"] = entry["queen_seen"] or None
    record["inspections"].append(entry)
    save()
    return {"status": "ok", "hive": summary(hive_name)}


@server.tool(
    "A hive's most recent inspections, latest day first.",
    READS,
    hive_name=HIVE,
    limit=integer("How many to return", minimum=1, maximum=500, default=20),
)
def inspection_history(hive_name: str, limit: int) -> Json:
    record = named(hive_name)
    entries = record["inspections"][:limit] if server.fault("limit_before_sort") else record["inspections"]
    latest = sorted(entries, key=lambda entry: entry["day"])[::-1][:limit]
    if server.fault("history_trims_store"):
        record["inspections"] = latest[::-1]
    return {"status": "ok", "inspections": latest}


@server.tool(
    "Record honey taken from a hive.",
    ADDS,
    hive_name=HIVE,
    day=DAY,
    kilograms=number("Weight of the honey", minimum=0, maximum=500),
    variety=string("Such as heather or clover"),
)
def record_harvest(hive_name: str, day: str, kilograms: float, variety: str | None = None) -> Json:
    entry = {"day": day, "kilograms": kilograms, "variety": variety}
    named(hive_name)["harvests"].append(entry)
    if not server.fault("harvest_not_saved"):
        save()
    return {"status": "ok", "harvest": entry}


@server.tool("List the harvests and their total weight, for one hive or for all.", READS, hive_name=HIVE)
def honey_report(hive_name: str | None = None) -> Json:
    chosen = hives if hive_name is None else {hive_name: named(hive_name)}
    harvests = [{"hive": name, **entry} for name, record in chosen.items() for entry in record["harvests"]]
    total = round(sum(entry["kilograms"] for entry in harvests), 6)
    return {"status": "ok", "harvests": harvests, "total_kilograms": total}


server.serve()
