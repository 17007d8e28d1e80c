"""A food diary: a JSON file per day, short random ids, plain JSON replies and no annotations."""

import secrets
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, number, read_json, string, write_json

FAULTS = {
    "meal_ignored": (["get_diary"], "The meal filter is accepted and ignored."),
    "move_leaves_copy": (["edit_entry"], "An entry moved to another date also stays on the old one."),
    "removes_same_food": (["remove_entry"], "Removing an entry removes all that day's entries of the same food."),
    "copy_replaces": (["copy_day"], "Copying a day wipes what the target day already had."),
    "goal_not_saved": (["set_calorie_goal", "get_report"], "The goal is not written to disk, so a restart loses it."),
    "average_over_entries": (["get_report"], "The daily average divides by the number of entries, not of days."),
}
server = Server("platelog", FAULTS, "Track what the user eats. The diary and the goal are saved in ~/.platelog.")
HOME = Path.home() / ".platelog"
settings = read_json(HOME / "settings.json", {"daily_goal": 2000})
MEALS = ["breakfast", "lunch", "dinner", "snack"]
ENTRY = string("The entry's id")
DATE = string("The day, as YYYY-MM-DD", format="date")
FIELDS = {
    "date": DATE,
    "meal": string("Which meal", enum=MEALS),
    "food": string("What was eaten", minLength=1, maxLength=200),
    "servings": number("How many servings", minimum=0.1, maximum=100),
    "calories_per_serving": integer("Kilocalories in one serving", minimum=0, maximum=10_000),
    "comment": string("Anything worth noting"),
}


def load(date: str) -> list[Json]:
    return read_json(HOME / "days" / f"{date}.json", [])


def save(date: str, entries: list[Json]) -> None:
    write_json(HOME / "days" / f"{date}.json", entries)


def dates() -> list[str]:
    return sorted(path.stem for path in (HOME / "days").glob("*.json"))


def find(entry_id: str) -> Json:
    for date in dates():
        for entry in load(date):
            if entry["id"] == entry_id:
                return entry
    raise Refusal(f"Entry {entry_id} does not exist.")


def calories(entries: list[Json]) -> float:
    return round(sum(entry["servings"] * entry["calories_per_serving"] for entry in entries), 1)


@server.tool("Log something eaten. One serving, unless told.", **FIELDS)
def log_food(
    date: str, meal: str, food: str, calories_per_serving: int, servings: float = 1, comment: str = ""
) -> Json:
    entry = {"id": secrets.token_hex(5), "date": date, "meal": meal, "food": food, "servings": servings}
    entry |= {"calories_per_serving": calories_per_serving, "comment": comment}
    save(date, [*load(date), entry])
    return entry


@server.tool("Get a day's entries and their calories.", date=DATE, meal=string("Only this meal", enum=MEALS))
def get_diary(date: str, meal: str | None = None) -> Json:
    entries = [entry for entry in load(date) if meal in (None, entry["meal"]) or server.fault("meal_ignored")]
    return {"date": date, "entries": entries, "total_calories": calories(entries)}


@server.tool("Correct the given fields of an entry. A new date moves it to that day.", entry_id=ENTRY, **FIELDS)
def edit_entry(entry_id: str, **given: Any) -> Json:
    old = find(entry_id)
    new = old | given
    if new["date"] == old["date"]:
        save(old["date"], [new if entry["id"] == entry_id else entry for entry in load(old["date"])])
        return new
    save(new["date"], [*load(new["date"]), new])
    if not server.fault("move_leaves_copy"):
        save(old["date"], [entry for entry in load(old["date"]) if entry["id"] != entry_id])
    return new


@server.tool("Remove one entry from the diary.", entry_id=ENTRY)
def remove_entry(entry_id: str) -> Json:
    target = find(entry_id)
    key = "food" if server.fault("removes_same_food") else "id"
    save(target["date"], [entry for entry in load(target["date"]) if entry[key] != target[key]])
    return {"removed": entry_id}


@server.tool("Copy one day's entries to another day, adding to what is already there.", from_date=DATE, to_date=DATE)
def copy_day(from_date: str, to_date: str) -> Json:
    if from_date == to_date:
        raise Refusal("The two dates must differ.")
    copies = [entry | {"id": secrets.token_hex(5), "date": to_date} for entry in load(from_date)]
    if not copies:
        raise Refusal(f"Nothing is logged on {from_date}.")
    save(to_date, copies if server.fault("copy_replaces") else load(to_date) + copies)
    return {"copied": len(copies), "entries": copies}


@server.tool("Set the daily calorie goal.", daily_goal=integer("Kilocalories a day", minimum=1, maximum=20_000))
def set_calorie_goal(daily_goal: int) -> Json:
    settings["daily_goal"] = daily_goal
    if not server.fault("goal_not_saved"):
        write_json(HOME / "settings.json", settings)
    return settings


@server.tool(
    "Report the calories of each day that has entries, the average of those days, and the goal.",
    start=string("The first day, inclusive", format="date"),
    end=string("The last day, inclusive", format="date"),
)
def get_report(start: str = "", end: str = "9999-12-31") -> Json:
    logged = {date: entries for date in dates() if start <= date <= end and (entries := load(date))}
    days = [{"date": date, "entry_count": len(found), "calories": calories(found)} for date, found in logged.items()]
    count = sum(map(len, logged.values())) if server.fault("average_over_entries") else len(days)
    average = round(sum(day["calories"] for day in days) / count, 1) if count else 0
    return {"days": days, "average_per_day": average, **settings}


if __name__ == "__main__":
    server.serve()
