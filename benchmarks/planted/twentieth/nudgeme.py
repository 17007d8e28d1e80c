"""Personal reminders that can repeat and be snoozed, with numeric ids, in a JSON file and shown as text."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "forget_by_position": (["forget"], "The id is used as a list position, so after a removal the wrong one goes."),
    "snooze_lost": (["snooze"], "A snooze reports the new date and does not store it."),
    "cannot_clear_details": (["amend"], "Empty details, which should clear them, leave the old details."),
    "sweep_ignores_list": (["sweep"], "A sweep of one list removes the finished reminders of all lists."),
    "agenda_limit_plus_one": (["whats_due"], "One reminder more than the limit is shown."),
    "repeat_not_loaded": (
        ["remind_me", "look_up", "whats_due", "tick_off", "amend"],
        "After a restart, repeating reminders no longer repeat.",
    ),
}
server = Server("nudgeme", FAULTS, "Keeps the user's reminders from one conversation to the next.")
FILE = Path.home() / ".nudgeme.json"
DAYS = {"never": 0, "daily": 1, "weekly": 7, "fortnightly": 14}
ID = integer("The reminder's number.", minimum=1)
FIELDS = {
    "what": string("What to be reminded of.", minLength=1, maxLength=300),
    "due": string("The day, as YYYY-MM-DD.", format="date"),
    "details": string("More about it. Empty for none."),
    "list_name": string("The list, such as Home or Work.", minLength=1),
    "repeat": string("How often it comes back.", enum=list(DAYS)),
}


def restored(record: Json) -> Json:
    keys = ["id", "what", "due", "details", "list_name", "done"]
    if not server.fault("repeat_not_loaded"):
        keys.append("repeat")
    return {"repeat": "never"} | {key: record[key] for key in keys}


state: Json = read_json(FILE, {"last_id": 0, "reminders": []})
reminders: list[Json] = [restored(record) for record in state["reminders"]]


def save() -> None:
    write_json(FILE, {"last_id": state["last_id"], "reminders": reminders})


def find(id: int) -> Json:
    for reminder in reminders:
        if reminder["id"] == id:
            return reminder
    raise Refusal(f"I have no reminder #{id}.")


def unfinished(id: int) -> Json:
    if find(id)["done"]:
        raise Refusal(f"Reminder #{id} is already done.")
    return find(id)


def later(day: str, days: int) -> str:
    if (date.max - date.fromisoformat(day)).days < days:
        raise Refusal("That date is too far in the future.")
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def card(reminder: Json) -> str:
    head = "#{id} {what}\n  Due: {due}\n  List: {list_name}\n  Repeats: {repeat}".format(**reminder)
    details = f"\n  Details: {reminder['details']}" if reminder["details"] else ""
    return f"{head}\n  Status: {'done' if reminder['done'] else 'open'}{details}"


@server.tool("Set a reminder. By default it goes on the Inbox list and does not repeat.", **FIELDS)
def remind_me(what: str, due: str, details: str = "", list_name: str = "Inbox", repeat: str = "never") -> str:
    state["last_id"] += 1
    fields = {"what": what, "due": due, "details": details, "list_name": list_name, "repeat": repeat}
    reminders.append({"id": state["last_id"], "done": False} | fields)
    save()
    return f"Reminder set.\n{card(reminders[-1])}"


@server.tool("Show one reminder.", id=ID)
def look_up(id: int) -> str:
    return card(find(id))


@server.tool(
    "Show the open reminders, soonest first.",
    by=string("Only those due on or before this day.", format="date"),
    list_name=FIELDS["list_name"],
    include_done=boolean("Show finished reminders too.", default=False),
    limit=integer("Show at most this many. All if left out.", minimum=1),
)
def whats_due(
    include_done: bool, by: str = "9999-12-31", list_name: str | None = None, limit: int | None = None
) -> str:
    found = [r for r in reminders if r["due"] <= by and list_name in (None, r["list_name"])]
    cards: list[str] = []
    for reminder in sorted(found, key=lambda r: r["due"]):
        if limit and (len(cards) > limit if server.fault("agenda_limit_plus_one") else len(cards) >= limit):
            break
        if include_done or not reminder["done"]:
            cards.append(card(reminder))
    return "\n\n".join(cards) or "Nothing is due."


@server.tool("Change a reminder. Whatever you leave out stays as it is. Empty details clear them.", id=ID, **FIELDS)
def amend(id: int, **changes: Any) -> str:
    if server.fault("cannot_clear_details"):
        changes = {key: value for key, value in changes.items() if value}
    find(id).update(changes)
    save()
    return f"Reminder #{id} is updated."


@server.tool(
    "Push back the due date of an open reminder.",
    id=ID,
    days=integer("By how many days.", minimum=1, maximum=365, default=1),
)
def snooze(id: int, days: int) -> str:
    reminder = dict(unfinished(id)) if server.fault("snooze_lost") else unfinished(id)
    reminder["due"] = later(reminder["due"], days)
    save()
    return f"Reminder #{id} is snoozed until {reminder['due']}."


@server.tool("Mark a reminder as done. One that repeats stays open and moves to its next date.", id=ID)
def tick_off(id: int) -> str:
    reminder = unfinished(id)
    reminder.update(due=later(reminder["due"], DAYS[reminder["repeat"]]), done=reminder["repeat"] == "never")
    save()
    return f"Reminder #{id} is done." if reminder["done"] else f"Reminder #{id} is next due on {reminder['due']}."


@server.tool("Delete one reminder.", id=ID)
def forget(id: int) -> str:
    place = reminders.index(find(id))
    reminders.pop(id - 1 if server.fault("forget_by_position") else place)
    save()
    return f"Reminder #{id} is deleted."


@server.tool("Delete the finished reminders of one list.", list_name=FIELDS["list_name"])
def sweep(list_name: str) -> str:
    gone = [r for r in reminders if r["done"] and (r["list_name"] == list_name or server.fault("sweep_ignores_list"))]
    reminders[:] = [r for r in reminders if r not in gone]
    save()
    return f"Deleted {len(gone)} finished reminder(s) from {list_name}."


if __name__ == "__main__":
    server.serve()
