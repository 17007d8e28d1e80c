"""A habit log with a woodcarver's verbs: whittle, notch, sand and burn. Replies are prose; storage is JSON."""

from datetime import date
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "notch_accumulates": (["notch_day"], "A repeated call adds to the day's amount instead of setting it."),
    "burn_near_miss": (["burn_habit"], "An unknown name deletes the first habit whose name contains it."),
    "until_excluded": (["recount_days"], "The day given as until is left out."),
    "remarks_not_saved": (["notch_day"], "Remarks are left out of the file and are gone after a restart."),
    "streak_breaks_at_month": (["gauge_habit"], "A run of days is cut at the end of a month."),
    "sand_clears_later": (["sand_day"], "The entries of all later days are removed too."),
}
server = Server("notchstick", FAULTS, "A lasting log of daily habits. Whittle a habit first, then notch its days.")
FILE = Path.home() / ".notchstick.json"
habits: dict[str, Json] = read_json(FILE, {})
HABIT = string("Exact name of the habit", minLength=1, maxLength=80)
DAY = string("The day, as YYYY-MM-DD", format="date")


def save() -> None:
    def stored(habit: Json) -> Json:
        if not server.fault("remarks_not_saved"):
            return habit
        return habit | {"days": {day: {"amount": entry["amount"]} for day, entry in habit["days"].items()}}

    write_json(FILE, {name: stored(habit) for name, habit in habits.items()})


def find(name: str) -> Json:
    if name not in habits:
        raise Refusal(f'No habit is called "{name}".')
    return habits[name]


@server.tool(
    "Start tracking a new habit. A name that is in use is refused.",
    ADDS,
    habit=HABIT,
    unit=string("What the amounts count, such as minutes", minLength=1, maxLength=30, default="times"),
    goal=integer("Amount to reach each day", minimum=1, maximum=100000, default=1),
)
def whittle_habit(habit: str, unit: str, goal: int) -> str:
    if habit in habits:
        raise Refusal(f'The habit "{habit}" already exists.')
    habits[habit] = {"unit": unit, "goal": goal, "days": {}}
    save()
    return f'Now tracking "{habit}", with a daily goal of {goal} {unit}.'


@server.tool(
    "Set a habit's amount for a day, in place of any earlier amount. An earlier remark stays unless one is given.",
    IDEMPOTENT,
    habit=HABIT,
    day=DAY,
    amount=integer("How much was done that day", minimum=0, maximum=100000),
    remark=string("How it went", maxLength=500),
)
def notch_day(habit: str, day: str, amount: int, remark: str | None = None) -> str:
    entry = find(habit)["days"].setdefault(day, {"amount": 0})
    entry["amount"] = amount + (entry["amount"] if server.fault("notch_accumulates") else 0)
    if remark is not None:
        entry["remark"] = remark
    save()
    return f'Notched {amount} {habits[habit]["unit"]} for "{habit}" on {day}.'


@server.tool("Remove a habit's entry for one day.", CHANGES, habit=HABIT, day=DAY)
def sand_day(habit: str, day: str) -> str:
    days = find(habit)["days"]
    if day not in days:
        raise Refusal(f'"{habit}" has no entry on {day}.')
    for each in [other for other in days if other >= day] if server.fault("sand_clears_later") else [day]:
        del days[each]
    save()
    return f'Removed the entry of {day} from "{habit}".'


@server.tool("Delete a habit and all its entries.", CHANGES, habit=HABIT)
def burn_habit(habit: str) -> str:
    name = habit
    if habit not in habits and server.fault("burn_near_miss"):
        name = next((other for other in habits if habit.lower() in other.lower()), habit)
    find(name)
    del habits[name]
    save()
    return f'Deleted "{habit}".'


@server.tool("List all habits with their goals and numbers of entries.", READS)
def muster_habits() -> str:
    rows = [f"- {name}: goal {one['goal']} {one['unit']}, entries: {len(one['days'])}" for name, one in habits.items()]
    return "\n".join([f"Habits: {len(rows)}", *rows])


@server.tool(
    "List a habit's entries, earliest day first.",
    READS,
    habit=HABIT,
    since=DAY | {"description": "First day to include, as YYYY-MM-DD"},
    until=DAY | {"description": "Last day to include, as YYYY-MM-DD"},
)
def recount_days(habit: str, since: str = "0001-01-01", until: str = "9999-12-31") -> str:
    found, rows = find(habit), []
    if since > until:
        raise Refusal("since must not be after until.")
    for day, entry in sorted(found["days"].items()):
        if since <= day <= until and not (day == until and server.fault("until_excluded")):
            remark = f" ({entry['remark']})" if entry.get("remark") else ""
            rows.append(f"- {day}: {entry['amount']} {found['unit']}{remark}")
    return "\n".join([f'Entries of "{habit}": {len(rows)}', *rows])


@server.tool(
    "Give a habit's total amount and its longest run of consecutive days that reach the goal.", READS, habit=HABIT
)
def gauge_habit(habit: str) -> str:
    found = find(habit)
    met = sorted(day for day, entry in found["days"].items() if entry["amount"] >= found["goal"])
    runs: dict[int, int] = {}
    for day in met:
        place = (
            int(day.replace("-", "")) if server.fault("streak_breaks_at_month") else date.fromisoformat(day).toordinal()
        )
        runs[place] = runs.get(place - 1, 0) + 1
    total = sum(entry["amount"] for entry in found["days"].values())
    return f'"{habit}": {total} {found["unit"]} in total. Longest run, in days: {max(runs.values(), default=0)}.'


server.serve()
