"""A habit tracker: a JSON file, camelCase names, UUIDs, structured content, check-ins that belong to habits."""

import uuid
from pathlib import Path
from typing import Any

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
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "zero_target_defaulted": (["createHabit"], "A weeklyTarget of 0 is stored as 7."),
    "patch_clears_tags": (["patchHabit"], "A patch that leaves out tags empties them."),
    "checkin_duplicates": (["putCheckIn"], "The idempotent put adds a second check-in for the same day."),
    "undo_all_habits": (["removeCheckIn"], "Removing a check-in removes that day's check-ins of every habit."),
    "until_exclusive": (["listCheckIns"], "The inclusive until date is left out."),
    "dry_run_cascades": (["deleteHabit"], "A dry run keeps the habit but deletes its check-ins."),
    "sort_after_limit": (["listHabits"], "The limit is applied before the sort."),
}
server = Server("streaks", FAULTS, "Habits and their check-ins are saved between sessions.", structured=True)
FILE = Path.home() / ".streaks" / "data.json"
data = read_json(FILE, {"habits": {}, "checkIns": []})
HABIT = string("The habit's id.", minLength=1)
DAY = string("The day, as YYYY-MM-DD.", format="date")
FIELDS = {
    "name": string("The habit's name.", minLength=1),
    "cue": string("What prompts the habit."),
    "weeklyTarget": integer(
        "Days a week to aim for; 0 means no target. 7 for a new habit if omitted.", minimum=0, maximum=7
    ),
    "tags": strings("Labels; a given list replaces the old one."),
}


def habit(key: str) -> Json:
    if key not in data["habits"]:
        raise Refusal(f"No habit with id {key}.")
    return data["habits"][key]


def entries(key: str) -> list[Json]:
    return [entry for entry in data["checkIns"] if entry["habitId"] == key]


def shown(key: str) -> Json:
    return habit(key) | {"checkInCount": len(entries(key))}


@server.tool("Create a habit.", ADDS, **FIELDS)
def createHabit(name: str, **more: Any) -> Json:
    key = str(uuid.uuid4())
    record = {"id": key, "name": name, "cue": "", "weeklyTarget": 7, "tags": [], "createdAt": now()} | more
    if server.fault("zero_target_defaulted"):
        record["weeklyTarget"] = record["weeklyTarget"] or 7
    data["habits"][key] = record
    write_json(FILE, data)
    return {"habit": shown(key)}


@server.tool("Get a habit.", READS, habitId=HABIT)
def getHabit(habitId: str) -> Json:
    return {"habit": shown(habitId)}


@server.tool("Change the given fields of a habit.", IDEMPOTENT, habitId=HABIT, **FIELDS)
def patchHabit(habitId: str, **changes: Any) -> Json:
    if server.fault("patch_clears_tags"):
        changes.setdefault("tags", [])
    habit(habitId).update(changes)
    write_json(FILE, data)
    return {"habit": shown(habitId)}


@server.tool(
    "List habits in ascending order of a field.",
    READS,
    sortBy=string("The field to sort by.", enum=["createdAt", "name", "weeklyTarget"], default="createdAt"),
    limit=integer("Return only the first so many of that order.", minimum=1),
)
def listHabits(sortBy: str, limit: int | None = None) -> Json:
    habits = [shown(key) for key in data["habits"]]
    if server.fault("sort_after_limit"):
        habits = habits[:limit]
    habits.sort(key=lambda one: one["name"].lower() if sortBy == "name" else one[sortBy])
    return {"habits": habits[:limit]}


@server.tool(
    "Delete a habit together with its check-ins.",
    CHANGES,
    habitId=HABIT,
    dryRun=boolean("Only report what would be deleted.", default=False),
)
def deleteHabit(habitId: str, dryRun: bool) -> Json:
    count = shown(habitId)["checkInCount"]
    if not dryRun or server.fault("dry_run_cascades"):
        data["checkIns"] = [entry for entry in data["checkIns"] if entry["habitId"] != habitId]
    if not dryRun:
        del data["habits"][habitId]
    write_json(FILE, data)
    return {"habitId": habitId, "checkIns": count, "dryRun": dryRun}


@server.tool(
    "Record a habit's check-in for a day, replacing any for that day.",
    IDEMPOTENT,
    habitId=HABIT,
    date=DAY,
    note=string("How it went.", default=""),
)
def putCheckIn(habitId: str, date: str, note: str) -> Json:
    habit(habitId)
    if not server.fault("checkin_duplicates"):
        data["checkIns"] = [one for one in data["checkIns"] if (one["habitId"], one["date"]) != (habitId, date)]
    data["checkIns"].append({"habitId": habitId, "date": date, "note": note})
    write_json(FILE, data)
    return {"checkIn": data["checkIns"][-1]}


@server.tool("Remove one habit's check-in for a day.", CHANGES, habitId=HABIT, date=DAY)
def removeCheckIn(habitId: str, date: str) -> Json:
    if not any(entry["date"] == date for entry in entries(habitId)):
        raise Refusal(f"That habit has no check-in on {date}.")
    owners = data["habits"] if server.fault("undo_all_habits") else [habitId]
    data["checkIns"] = [one for one in data["checkIns"] if one["date"] != date or one["habitId"] not in owners]
    write_json(FILE, data)
    return {"removed": True}


@server.tool(
    "List a habit's check-ins by date.",
    READS,
    habitId=HABIT,
    since=string("First day, inclusive.", format="date"),
    until=string("Last day, inclusive.", format="date"),
)
def listCheckIns(habitId: str, since: str = "", until: str = "9999-99-99") -> Json:
    habit(habitId)
    found = [entry for entry in entries(habitId) if since <= entry["date"] <= until]
    if server.fault("until_exclusive"):
        found = [entry for entry in found if entry["date"] < until]
    return {"checkIns": sorted(found, key=lambda entry: entry["date"])}


server.serve()
