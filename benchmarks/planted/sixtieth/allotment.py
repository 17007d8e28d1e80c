"""A garden planner with a JSON file for each bed, slugs for ids and Markdown replies."""

import re
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "slug_collision": (["dig_bed"], "A new bed whose name gives the slug of an existing bed replaces that bed."),
    "diary_replaced": (["jot"], "A diary entry replaces the earlier entries of the same date."),
    "transplant_copies": (["transplant"], "The source bed isn't saved, so the crop ends up in both beds."),
    "false_ignored": (["edit_bed"], "Setting covered to false is ignored."),
    "until_exclusive": (["read_diary"], "Entries dated on the inclusive end date are left out."),
    "retire_planted": (["retire_bed"], "A bed that still has crops is removed without force."),
}
server = Server("allotment", FAULTS, "Plan vegetable beds and keep a garden diary. Everything is kept on disk.")

BEDS = Path.home() / ".local" / "share" / "allotment"
BED = string("The bed's slug, such as north-border", minLength=1, maxLength=100)
CROP = string("Name of the crop", minLength=1)
DETAILS = {
    "area": number("Area in square metres", minimum=0),
    "soil": string("Kind of soil"),
    "covered": boolean("Whether the bed is under glass or fleece"),
}


def path_of(slug: str) -> Path:
    return BEDS / f"{slug}.json"


def load(slug: str) -> Json:
    if not re.fullmatch(r"[a-z0-9-]+", slug) or not path_of(slug).exists():
        raise Refusal(f"There is no bed `{slug}`.")
    return read_json(path_of(slug), None)


def save(bed: Json) -> None:
    write_json(path_of(bed["slug"]), bed)


def card(bed: Json) -> str:
    crops = [f"- {crop}: {plants} plants" for crop, plants in bed["crops"].items()]
    facts = [f"- **{key.title()}:** {bed[key]}" for key in ("slug", "area", "soil")]
    cover = f"- **Covered:** {'yes' if bed['covered'] else 'no'}"
    return "\n".join([f"# {bed['name']}", "", *facts, cover, "", "## Crops", *(crops or ["_Nothing sown._"])])


@server.tool("Start a new bed.", ADDS, name=string("Name of the bed", minLength=1, maxLength=80), **DETAILS)
def dig_bed(name: str, area: float = 1, soil: str = "loam", covered: bool = False) -> str:
    slug = stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:80].strip("-") or "bed"
    suffix = 1
    while path_of(slug).exists() and not server.fault("slug_collision"):
        suffix += 1
        slug = f"{stem}-{suffix}"
    bed = {"slug": slug, "name": name, "area": area, "soil": soil, "covered": covered, "crops": {}, "diary": []}
    save(bed)
    return f"Dug bed `{slug}`.\n\n{card(bed)}"


@server.tool("List all the beds.", READS)
def walk_plot() -> str:
    beds = [read_json(path, None) for path in sorted(BEDS.glob("*.json"))]
    lines = [f"- `{bed['slug']}` **{bed['name']}**, {sum(bed['crops'].values())} plants" for bed in beds]
    return "\n".join([f"# Beds ({len(beds)})", "", *lines])


@server.tool("Show a bed and what grows in it.", READS, bed=BED)
def inspect_bed(bed: str) -> str:
    return card(load(bed))


@server.tool("Change a bed's area, soil or cover.", CHANGES, bed=BED, **DETAILS)
def edit_bed(bed: str, **changes: Any) -> str:
    record = load(bed)
    if server.fault("false_ignored"):
        changes["covered"] = changes.get("covered") or record["covered"]
    record.update(changes)
    save(record)
    return card(record)


@server.tool(
    "Sow a crop in a bed. Adds to the plants already there.",
    ADDS,
    bed=BED,
    crop=CROP,
    plants=integer("Number of plants", minimum=1, maximum=10000, default=1),
)
def sow(bed: str, crop: str, plants: int) -> str:
    record = load(bed)
    record["crops"][crop] = record["crops"].get(crop, 0) + plants
    save(record)
    return f"Sowed {plants} of **{crop}** in `{bed}`."


@server.tool("Move all plants of a crop from one bed to another.", CHANGES, crop=CROP, from_bed=BED, to_bed=BED)
def transplant(crop: str, from_bed: str, to_bed: str) -> str:
    source, target = load(from_bed), load(to_bed)
    if from_bed == to_bed:
        raise Refusal("Choose two different beds.")
    if crop not in source["crops"]:
        raise Refusal(f"No {crop} grows in `{from_bed}`.")
    target["crops"][crop] = target["crops"].get(crop, 0) + source["crops"].pop(crop)
    save(target)
    if not server.fault("transplant_copies"):
        save(source)
    return f"Moved **{crop}** from `{from_bed}` to `{to_bed}`."


@server.tool(
    "Add an entry to a bed's diary.",
    ADDS,
    bed=BED,
    date=string("Day of the entry", format="date"),
    text=string("What happened", minLength=1),
)
def jot(bed: str, date: str, text: str) -> str:
    record = load(bed)
    record["diary"].append({"date": date, "text": text})
    if server.fault("diary_replaced"):
        record["diary"] = list({entry["date"]: entry for entry in record["diary"]}.values())
    save(record)
    return f"Noted in the diary of `{bed}` for {date}."


@server.tool(
    "Read a bed's diary, oldest first.",
    READS,
    bed=BED,
    since=string("First day, inclusive", format="date"),
    until=string("Last day, inclusive", format="date"),
)
def read_diary(bed: str, since: str = "", until: str = "9999-12-31") -> str:
    entries = [entry for entry in load(bed)["diary"] if since <= entry["date"] <= until]
    if server.fault("until_exclusive"):
        entries = [entry for entry in entries if entry["date"] < until]
    lines = [f"- **{entry['date']}** {entry['text']}" for entry in sorted(entries, key=lambda entry: entry["date"])]
    return "\n".join([f"# Diary of `{bed}`", "", *(lines or ["_No entries._"])])


@server.tool(
    "Remove a bed and its diary. Refuses if the bed still has crops, unless force is set.",
    CHANGES,
    bed=BED,
    force=boolean("Remove it even with crops in it", default=False),
)
def retire_bed(bed: str, force: bool) -> str:
    record = load(bed)
    growing = record.get("plants" if server.fault("retire_planted") else "crops")
    if growing and not force:
        raise Refusal(f"`{bed}` still has crops. Transplant them, or pass force.")
    path_of(bed).unlink()
    return f"Retired bed `{bed}`."


server.serve()
