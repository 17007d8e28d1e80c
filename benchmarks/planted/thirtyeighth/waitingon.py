"""A list of what other people owe you: an event log in JSON Lines, replayed at start, with prose replies."""

import json
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "edits_not_replayed": (["edit_followup", "show_followup"], "Edits are skipped on replay, and lost at a restart."),
    "received_toggles": (["mark_received"], "Marking a follow-up received a second time makes it waiting again."),
    "delete_by_position": (["delete_followup"], "The id is used as a position, so later deletes hit another record."),
    "undated_first": (["list_followups"], "Follow-ups without a due date are listed first instead of last."),
    "clear_ignores_person": (["clear_received"], "person is ignored, so everyone's received follow-ups are deleted."),
    "chase_unknown_succeeds": (["log_chase"], "A chase on an id that does not exist is reported as logged."),
}
server = Server("waitingon", FAULTS, "Track what you are waiting for from other people. The list survives restarts.")
LOG = Path.home() / ".waitingon" / "events.jsonl"
ID = integer("The follow-up's number", minimum=1)
WHAT = string("What you are waiting for", minLength=1)
PERSON = string("Who owes it", minLength=1)
DUE = string("When it was promised for", format="date")
items: dict[int, Json] = {}
issued: list[int] = []


def apply(event: Json) -> None:
    key, fields = event["id"], event["fields"]
    match event["type"]:
        case "added":
            items[key] = {"id": key, "status": "waiting", "chases": [], **fields}
            issued.append(key)
        case "edited" | "marked" if key in items:
            items[key].update(fields)
        case "chased" if key in items:
            items[key]["chases"].append(fields["note"])
        case "deleted":
            items.pop(key, None)


def record(kind: str, key: int, **fields: Any) -> None:
    event = {"type": kind, "id": key, "fields": fields}
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("a") as log:
        log.write(json.dumps(event) + "\n")
    apply(event)


def replay() -> None:
    for event in map(json.loads, LOG.read_text().splitlines() if LOG.exists() else []):
        if event["type"] != "edited" or not server.fault("edits_not_replayed"):
            apply(event)


def find(key: int) -> Json:
    if key not in items:
        raise Refusal(f"I can't find follow-up #{key}.")
    return items[key]


def line(item: Json) -> str:
    due = f"due {item['due']}" if item["due"] else "no due date"
    return f"#{item['id']} [{item['status']}] {item['what']} | from {item['person']} | {due}"


@server.tool("Start waiting for something from someone.", ADDS, what=WHAT, person=PERSON, due=DUE)
def add_followup(what: str, person: str, due: str = "") -> str:
    record("added", key := len(issued) + 1, what=what, person=person, due=due)
    return f"Added {line(items[key])}"


@server.tool("Show a follow-up and every time you chased it.", READS, id=ID)
def show_followup(id: int) -> str:
    item = find(id)
    return "\n".join([line(item), *(f"Chased: {note}" for note in item["chases"])])


@server.tool(
    "List follow-ups, soonest due first. Those without a due date come last.",
    READS,
    person=PERSON,
    status=string("Only this status", enum=["waiting", "received"]),
)
def list_followups(**filters: str) -> str:
    found = [item for item in items.values() if filters.items() <= item.items()]
    found.sort(key=lambda item: (not item["due"] and not server.fault("undated_first"), item["due"]))
    return "\n".join([f"{len(found)} follow-up(s)", *map(line, found)])


@server.tool("Change the fields given, and leave the rest.", IDEMPOTENT, id=ID, what=WHAT, person=PERSON, due=DUE)
def edit_followup(id: int, **changes: str) -> str:
    item = find(id)
    record("edited", id, **changes)
    return f"Updated {line(item)}"


@server.tool("Note that you chased an existing follow-up.", ADDS, id=ID, note=string("What was said", minLength=1))
def log_chase(id: int, note: str) -> str:
    if not server.fault("chase_unknown_succeeds"):
        find(id)
    record("chased", id, note=note)
    return f"Logged a chase on #{id}."


@server.tool("Mark a follow-up as received. Does nothing if it already is.", IDEMPOTENT, id=ID)
def mark_received(id: int) -> str:
    flip = find(id)["status"] == "received" and server.fault("received_toggles")
    record("marked", id, status="waiting" if flip else "received")
    return f"Marked #{id} as received."


@server.tool("Go back to waiting for a follow-up.", IDEMPOTENT, id=ID)
def mark_waiting(id: int) -> str:
    find(id)
    record("marked", id, status="waiting")
    return f"Marked #{id} as waiting."


@server.tool("Delete one follow-up. The others keep their numbers.", CHANGES, id=ID)
def delete_followup(id: int) -> str:
    find(id)
    by_position = server.fault("delete_by_position") and id <= len(items)
    record("deleted", list(items)[id - 1] if by_position else id)
    return f"Deleted #{id}."


@server.tool(
    "Delete the received follow-ups: everyone's, or only one person's.",
    IDEMPOTENT,
    person=PERSON,
    preview=boolean("Only say what would be deleted", default=False),
)
def clear_received(preview: bool, person: str | None = None) -> str:
    if server.fault("clear_ignores_person"):
        person = None
    doomed = [item for item in items.values() if item["status"] == "received" and person in (None, item["person"])]
    if not preview:
        for item in doomed:
            record("deleted", item["id"])
    return "\n".join([f"{'Would delete' if preview else 'Deleted'} {len(doomed)} follow-up(s)", *map(line, doomed)])


replay()
server.serve()
