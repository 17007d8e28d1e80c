"""Recurring home maintenance behind a single tool with an action argument, kept in a JSON file."""

import inspect
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from secrets import token_hex
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "update_resets_interval": (["home_upkeep"], "An update that leaves out every_days resets it to 90."),
    "done_replaces_history": (["home_upkeep"], "Recording a job done erases the earlier entries of its history."),
    "limit_before_filter": (["home_upkeep"], "The list is cut to the limit before the room filter is applied."),
    "next_due_from_old_date": (["home_upkeep"], "The next due date counts from the old due date, not the day done."),
    "remove_not_saved": (["home_upkeep"], "Removing a chore reports success, but the chore stays."),
    "supplies_split_on_comma": (["home_upkeep"], "A supply with a comma in its name comes back as two supplies."),
}
server = Server("upkeep", FAULTS, "Tracks recurring jobs around the house, in ~/.upkeep.json.")
FILE = Path.home() / ".upkeep.json"
DEFAULTS: Json = {"room": "", "every_days": 90, "supplies": [], "paused": False}
EDITABLE = {"title", "due", *DEFAULTS}


def find(chores: Json, chore_id: str) -> Json:
    if chore_id not in chores:
        raise Refusal(f"No chore has the id {chore_id}.")
    return chores[chore_id]


def editable(fields: Json) -> Json:
    if extra := fields.keys() - EDITABLE:
        raise Refusal(f"This action does not take {', '.join(sorted(extra))}.")
    if fields.get("supplies") and server.fault("supplies_split_on_comma"):
        return fields | {"supplies": ",".join(fields["supplies"]).split(",")}
    return fields


def add(chores: Json, title: str, due: str, **fields: Any) -> Json:
    key = f"ch_{token_hex(6)}"
    chores[key] = {"chore_id": key, "title": title, "due": due, **DEFAULTS, **editable(fields), "history": []}
    write_json(FILE, chores)
    return chores[key]


def update(chores: Json, chore_id: str, **fields: Any) -> Json:
    chore = find(chores, chore_id)
    if server.fault("update_resets_interval"):
        fields.setdefault("every_days", DEFAULTS["every_days"])
    chore.update(editable(fields))
    write_json(FILE, chores)
    return chore


def listing(chores: Json, room: str | None = None, due_by: str = "9999-12-31", limit: int | None = None) -> list[Json]:
    found = sorted((chore for chore in chores.values() if chore["due"] <= due_by), key=lambda chore: chore["due"])
    if server.fault("limit_before_filter"):
        found = found[:limit]
    found = [chore for chore in found if room in (None, chore["room"])]
    return [{key: value for key, value in chore.items() if key != "history"} for chore in found[:limit]]


def done(chores: Json, chore_id: str, done_on: str, cost_cents: int = 0, note: str = "") -> Json:
    chore = find(chores, chore_id)
    if chore["paused"]:
        raise Refusal("The chore is paused. Update it with paused=false first.")
    earlier = [] if server.fault("done_replaces_history") else chore["history"]
    history = [*earlier, {"done_on": done_on, "cost_cents": cost_cents, "note": note}]
    latest = chore["due"] if server.fault("next_due_from_old_date") else max(entry["done_on"] for entry in history)
    start = date.fromisoformat(latest)
    if (date.max - start).days < chore["every_days"]:
        raise Refusal("The next due date would be past the year 9999.")
    chore.update(history=history, due=str(start + timedelta(chore["every_days"])))
    write_json(FILE, chores)
    return chore


def remove(chores: Json, chore_id: str) -> Json:
    del chores[find(chores, chore_id)["chore_id"]]
    if not server.fault("remove_not_saved"):
        write_json(FILE, chores)
    return {"removed": chore_id}


def spending(chores: Json, room: str | None = None) -> Json:
    entries = [entry for chore in chores.values() if room in (None, chore["room"]) for entry in chore["history"]]
    return {"jobs_done": len(entries), "cost_cents": sum(entry["cost_cents"] for entry in entries)}


ACTIONS: dict[str, Callable[..., Any]] = {
    "add": add,
    "get": find,
    "list": listing,
    "update": update,
    "done": done,
    "remove": remove,
    "spending": spending,
}


@server.tool(
    "Manage recurring home maintenance chores. Actions:\n"
    "- add: create a chore (title, due; optional room, every_days, supplies, paused)\n"
    "- get: one chore with its history (chore_id)\n"
    "- list: chores, soonest due first (optional room, due_by, limit)\n"
    "- update: change only the given fields (chore_id; any field of add)\n"
    "- done: add to an unpaused chore's history, and make it due every_days after its latest done_on "
    "(chore_id, done_on; optional cost_cents, note)\n"
    "- remove: delete a chore and its history (chore_id)\n"
    "- spending: the number and total cost of the jobs done (optional room)",
    action=string("What to do", enum=list(ACTIONS)),
    chore_id=string("The id that add returned"),
    title=string("The job, such as Clean the gutters", minLength=1),
    due=string("When it is next due", format="date"),
    room=string("The room or area"),
    every_days=integer("Days between jobs; 90 for a new chore unless given", minimum=1, maximum=3650),
    supplies=strings("What the job needs; replaces the whole list"),
    paused=boolean("Whether the chore is on hold"),
    due_by=string("Only chores due on or before this day", format="date"),
    limit=integer("The most chores to list", minimum=1),
    done_on=string("The day the job was done", format="date"),
    cost_cents=integer("What it cost", minimum=0, maximum=100_000_000),
    note=string("A remark on the job done"),
)
def home_upkeep(action: str, **arguments: Any) -> Json:
    chores = read_json(FILE, {})
    try:
        inspect.signature(ACTIONS[action]).bind(chores, **arguments)
    except TypeError as error:
        raise Refusal(f"Invalid arguments for {action}: {error}.") from None
    return {"success": True, "action": action, "data": ACTIONS[action](chores, **arguments)}


if __name__ == "__main__":
    server.serve()
