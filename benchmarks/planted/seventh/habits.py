"""Habits and streaks: one tool with an operation argument, names as keys, JSON replies, a JSON file."""

from datetime import date
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, is_date, read_json, string, write_json

FAULTS = {
    "streak_breaks_at_month_end": (["habit"], "Only the day of the month is compared, so a new month ends a streak."),
    "same_day_counted_twice": (["habit"], "A second check-in on the same day is stored and counted again."),
    "rename_loses_history": (["habit"], "Check-ins stay under the old name, so a renamed habit has none."),
    "history_survives_delete": (["habit"], "A new habit with a deleted one's name inherits its check-ins."),
    "rename_onto_existing": (["habit"], "Renaming to a name that is taken overwrites that habit."),
    "impossible_date_accepted": (["habit"], "Only the shape of a date is checked, so 2025-02-30 is checked in."),
    "resume_not_saved": (["habit"], "resume reports the habit as active, but returns before saving."),
}
server = Server("habits", FAULTS, "Tracks daily habits in a file.")
tool, fault = server.tool, server.fault
STORE = Path.home() / ".habit-tracker.json"


def need(arguments: Json, key: str) -> Any:
    if key not in arguments:
        raise Refusal(f"'{key}' is required for this operation.")
    return arguments[key]


def longest_streak(days: list[str]) -> int:
    best, run, before = 0, 0, date.min
    for day in map(date.fromisoformat, filter(is_date, sorted({*days}))):
        follows = (day - before).days == 1 and not (day.day != before.day + 1 and fault("streak_breaks_at_month_end"))
        run, before = run + 1 if follows else 1, day
        best = max(best, run)
    return best


def shown(data: Json, name: str) -> Json:
    days = sorted(data["log"].get(name, []))
    totals = {"check_ins": days, "total": len(days), "longest_streak": longest_streak(days)}
    return {"name": name, **data["habits"][name], **totals}


def rename(data: Json, name: str, new_name: str) -> None:
    if new_name != name and new_name in data["habits"] and not fault("rename_onto_existing"):
        raise Refusal(f"A habit named '{new_name}' already exists.")
    data["habits"][new_name] = data["habits"].pop(name)
    if not fault("rename_loses_history"):
        data["log"][new_name] = data["log"].pop(name, [])


def mark(data: Json, name: str, day: str, done: bool) -> None:
    days = data["log"].setdefault(name, [])
    if not is_date(day) and not fault("impossible_date_accepted"):
        raise Refusal(f"{day} is not a date in the calendar.")
    if not done:
        if day not in days:
            raise Refusal(f"There is no check-in on {day}.")
        days.remove(day)
    elif data["habits"][name]["paused"]:
        raise Refusal(f"'{name}' is paused. Resume it first.")
    elif day not in days or fault("same_day_counted_twice"):
        days.append(day)


@tool(
    "Track habits. Operations: start (a new habit, with no check-ins), list, show (check-ins and longest run of "
    "consecutive days), check_in (mark a day as done; a day counts once), uncheck (take that back), rename (to a "
    "free name, keeping the history), pause (hide it from list and refuse check-ins), resume, "
    "delete (with its history).",
    operation=string(
        "What to do.", enum=["start", "list", "show", "check_in", "uncheck", "rename", "pause", "resume", "delete"]
    ),
    name=string("The habit's name, for all but list. Case matters.", minLength=1, maxLength=80),
    motivation=string("For start: why it matters.", maxLength=300),
    day=string("For check_in and uncheck: any calendar date, as YYYY-MM-DD.", pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"),
    new_name=string("For rename.", minLength=1, maxLength=80),
    include_paused=boolean("For list: show paused habits too.", default=False),
)
def habit(operation: str, include_paused: bool, **arguments: Any) -> Json:
    data = read_json(STORE, {"habits": {}, "log": {}})
    habits = data["habits"]
    if operation == "list":
        return {
            "habits": [shown(data, name) for name in sorted(habits) if include_paused or not habits[name]["paused"]]
        }
    name = need(arguments, "name")
    if operation == "start":
        if name in habits:
            raise Refusal(f"A habit named '{name}' already exists.")
        habits[name] = {"motivation": arguments.get("motivation", ""), "paused": False}
    elif name not in habits:
        raise Refusal(f"No habit is named '{name}'.")
    elif operation in ("check_in", "uncheck"):
        mark(data, name, need(arguments, "day"), operation == "check_in")
    elif operation == "rename":
        rename(data, name, need(arguments, "new_name"))
        name = arguments["new_name"]
    elif operation in ("pause", "resume"):
        habits[name]["paused"] = operation == "pause"
    elif operation == "delete":
        del habits[name]
        if not fault("history_survives_delete"):
            data["log"].pop(name, None)
    if operation != "show" and not (operation == "resume" and fault("resume_not_saved")):
        write_json(STORE, data)
    return {"deleted": name} if operation == "delete" else shown(data, name)


server.serve()
