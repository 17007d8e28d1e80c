"""A habit tracker on SQLite, with check-ins keyed by habit and day, and key=value replies."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "checkin_accumulates": (["record_checkin"], "Recording a day again adds to its amount instead of replacing it."),
    "undo_whole_day": (["undo_checkin"], "Undoing a check-in removes that day's check-ins of all habits."),
    "rename_loses_history": (["rename_habit"], "A renamed habit loses its check-ins."),
    "since_exclusive": (["habit_history"], "The first day of an inclusive range is left out."),
    "new_habits_unlisted": (["list_habits", "start_habit"], "Habits without a check-in are missing from the list."),
}
server = Server("streaks", FAULTS)
db = sqlite3.connect(Path.home() / ".streaks.sqlite3", isolation_level=None)
db.executescript("""
    PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS habits (name PRIMARY KEY, why);
    CREATE TABLE IF NOT EXISTS checkins (habit REFERENCES habits ON DELETE CASCADE ON UPDATE CASCADE,
        day, amount, remark, PRIMARY KEY (habit, day));
""")
HABIT = string("Name of the habit", minLength=1)
DAY = string("Day", format="date")


def require(habit: str, present: bool = True) -> None:
    if bool(db.execute("SELECT 1 FROM habits WHERE name = ?", [habit]).fetchone()) != present:
        raise Refusal(f"Habit {habit} {'is not' if present else 'is already'} tracked.")


@server.tool("Start tracking a new habit.", ADDS, habit=HABIT, why=string("Motivation"))
def start_habit(habit: str, why: str = "") -> str:
    require(habit, present=False)
    db.execute("INSERT INTO habits VALUES (?, ?)", [habit, why])
    return f"Now tracking {habit}."


@server.tool(
    "Record a habit for a day, replacing any earlier check-in of that habit and day.",
    IDEMPOTENT,
    habit=HABIT,
    day=DAY,
    amount=integer("How many times", minimum=0, default=1),
    remark=string("Remark", default=""),
)
def record_checkin(habit: str, day: str, amount: int, remark: str) -> str:
    require(habit)
    if server.fault("checkin_accumulates"):
        amount += sum(r[0] for r in db.execute("SELECT amount FROM checkins WHERE habit=? AND day=?", [habit, day]))
    db.execute("REPLACE INTO checkins VALUES (?, ?, ?, ?)", [habit, day, amount, remark])
    return "Recorded."


@server.tool("Remove one check-in.", IDEMPOTENT, habit=HABIT, day=DAY)
def undo_checkin(habit: str, day: str) -> str:
    require(habit)
    query = "DELETE FROM checkins WHERE day = ? AND (habit = ? OR ?)"
    return "Removed." if db.execute(query, [day, habit, server.fault("undo_whole_day")]).rowcount else "None to remove."


@server.tool("Rename a habit, keeping its history.", CHANGES, habit=HABIT, new_name=HABIT)
def rename_habit(habit: str, new_name: str) -> str:
    require(habit)
    require(new_name, present=False)
    if server.fault("rename_loses_history"):
        db.execute("DELETE FROM checkins WHERE habit = ?", [habit])
    db.execute("UPDATE habits SET name = ? WHERE name = ?", [new_name, habit])
    return "Renamed."


@server.tool("Stop tracking a habit and delete its check-ins.", CHANGES, habit=HABIT)
def abandon_habit(habit: str) -> str:
    require(habit)
    db.execute("DELETE FROM habits WHERE name = ?", [habit])
    return "Deleted."


@server.tool("Show a habit's check-ins.", READS, habit=HABIT, since=string("On or after this day", format="date"))
def habit_history(habit: str, since: str = "") -> str:
    require(habit)
    sign = ">" if server.fault("since_exclusive") else ">="
    rows = db.execute(f"SELECT * FROM checkins WHERE habit = ? AND day {sign} ? ORDER BY day", [habit, since])
    return "\n".join(f"day={day} amount={amount} remark={remark}" for _, day, amount, remark in rows) or "No check-ins."


@server.tool("List all habits.", READS)
def list_habits() -> str:
    join = "JOIN" if server.fault("new_habits_unlisted") else "LEFT JOIN"
    rows = db.execute(f"SELECT name, why, count(day) FROM habits {join} checkins ON habit = name GROUP BY name")
    return "\n".join(f"habit={name}; why={why}; checkins={count}" for name, why, count in rows) or "No habits."


server.serve()
