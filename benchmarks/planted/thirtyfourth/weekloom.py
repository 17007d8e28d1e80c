"""A time-blocking planner: a JSON file for each day, random block ids, clash checks and JSON replies."""

import secrets
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, read_json, string, write_json

FAULTS = {
    "move_leaves_original": (["reschedule_block"], "A block moved to another day also stays on the old day."),
    "clash_loses_block": (["reschedule_block"], "A move that is refused for a clash deletes the block."),
    "location_not_stored": (["plan_block"], "A new block's location is echoed but not stored."),
    "edit_hits_namesakes": (["edit_block"], "An edit also changes that day's other blocks with the same title."),
    "last_gap_missing": (["find_free_time"], "The free time after the day's last block is left out."),
    "hours_not_saved": (["set_working_hours", "get_working_hours"], "Working hours are reset by a restart."),
}
server = Server("weekloom", FAULTS, "Plan days in blocks of time. Blocks and working hours are kept between sessions.")
HOME = Path.home() / ".weekloom"
ID = string("A block's id, such as blk_1a2b3c4d5e6f", minLength=1)
DAY = string("A date, as YYYY-MM-DD", format="date")
CLOCK = "^([01][0-9]|2[0-3]):[0-5][0-9]$"
START = string("Start time, as HH:MM", pattern=CLOCK)
END = string("End time, as HH:MM, later on the same day", pattern=CLOCK)
TITLE = string("What the time is for", minLength=1, maxLength=200)
LOCATION = string("Where; empty for nowhere special", maxLength=200)
NOTES = string("Any details", maxLength=5000)
hours: Json = read_json(HOME / "hours.json", {"start": "09:00", "end": "17:00"})


def days() -> list[str]:
    return sorted(file.stem for file in (HOME / "days").glob("*.json"))


def blocks_on(day: str) -> list[Json]:
    return read_json(HOME / "days" / f"{day}.json", [])


def store(day: str, blocks: list[Json]) -> None:
    write_json(HOME / "days" / f"{day}.json", sorted(blocks, key=lambda block: block["start"]))


def locate(id: str) -> Json:
    for day in days():
        for block in blocks_on(day):
            if block["id"] == id:
                return block
    raise Refusal(f"No block has the id {id}.")


def lift(block: Json) -> None:
    store(block["day"], [other for other in blocks_on(block["day"]) if other["id"] != block["id"]])


def check_order(start: str, end: str) -> None:
    if end <= start:
        raise Refusal("end must be later than start.")


def check_clash(day: str, start: str, end: str, own: str = "") -> None:
    for other in blocks_on(day):
        if other["id"] != own and other["start"] < end and start < other["end"]:
            raise Refusal(f"That clashes with {other['title']} ({other['start']}-{other['end']}).")


@server.tool(
    "Plan a block of time. Fails if it overlaps another; one block may start just as another ends.",
    ADDS,
    title=TITLE,
    day=DAY,
    start=START,
    end=END,
    location=LOCATION,
    notes=NOTES,
)
def plan_block(title: str, day: str, start: str, end: str, location: str = "", notes: str = "") -> Json:
    check_order(start, end)
    check_clash(day, start, end)
    block = {"id": f"blk_{secrets.token_hex(6)}", "title": title, "day": day, "start": start, "end": end}
    block |= {"location": location, "notes": notes, "done": False}
    store(day, [*blocks_on(day), block | {"location": ""} if server.fault("location_not_stored") else block])
    return {"block": block}


@server.tool("Show one block.", READS, id=ID)
def show_block(id: str) -> Json:
    return {"block": locate(id)}


@server.tool(
    "Change only the given details of one block.",
    IDEMPOTENT,
    id=ID,
    title=TITLE,
    location=LOCATION,
    notes=NOTES,
    done=boolean("Whether it has been done"),
)
def edit_block(id: str, **changes: Any) -> Json:
    block = locate(id)
    key = "title" if server.fault("edit_hits_namesakes") else "id"
    store(block["day"], [one | changes if one[key] == block[key] else one for one in blocks_on(block["day"])])
    return {"block": block | changes}


@server.tool(
    "Move a block to another day or time. If that overlaps another block, it fails and the block stays where it was.",
    IDEMPOTENT,
    id=ID,
    day=DAY,
    start=START,
    end=END,
)
def reschedule_block(id: str, day: str, start: str, end: str) -> Json:
    block = locate(id)
    check_order(start, end)
    if server.fault("clash_loses_block"):
        lift(block)
    check_clash(day, start, end, id)
    moved = block | {"day": day, "start": start, "end": end}
    store(day, [*(other for other in blocks_on(day) if other["id"] != id), moved])
    if day != block["day"] and not server.fault("move_leaves_original"):
        lift(block)
    return {"block": moved}


@server.tool("Delete a block.", CHANGES, id=ID)
def drop_block(id: str) -> Json:
    lift(locate(id))
    return {"dropped": id}


@server.tool(
    "List blocks in order of time: all of them, or those between two dates, both included.",
    READS,
    first_day=DAY,
    last_day=DAY,
)
def show_agenda(first_day: str = "0001-01-01", last_day: str = "9999-12-31") -> Json:
    if last_day < first_day:
        raise Refusal("last_day must not be before first_day.")
    blocks = [block for day in days() if first_day <= day <= last_day for block in blocks_on(day)]
    return {"count": len(blocks), "blocks": blocks}


@server.tool("List every stretch of a day's working hours that has no block in it.", READS, day=DAY)
def find_free_time(day: str) -> Json:
    gaps, reached, blocks = [], hours["start"], blocks_on(day)
    for block in blocks:
        if reached < (until := min(block["start"], hours["end"])):
            gaps.append({"start": reached, "end": until})
        reached = max(reached, block["end"])
    if reached < hours["end"] and not (blocks and server.fault("last_gap_missing")):
        gaps.append({"start": reached, "end": hours["end"]})
    return {"day": day, "free": gaps}


@server.tool("Set the working hours that find_free_time uses. They are saved.", IDEMPOTENT, start=START, end=END)
def set_working_hours(start: str, end: str) -> Json:
    check_order(start, end)
    hours.update(start=start, end=end)
    if not server.fault("hours_not_saved"):
        write_json(HOME / "hours.json", hours)
    return {"working_hours": hours}


@server.tool("Get the working hours.", READS)
def get_working_hours() -> Json:
    return {"working_hours": hours}


server.serve()
