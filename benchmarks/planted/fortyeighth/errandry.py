"""Household errands, some of them repeating: camelCase tools, offset paging and one JSON file."""

from datetime import date, timedelta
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
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "total_before_filter": (["listErrands"], "totalCount counts all errands, whatever the filters."),
    "done_false_ignored": (["listErrands"], "done: false lists finished errands too."),
    "priority_alphabetical": (["listErrands"], "Sorting by priority gives high, low, medium."),
    "bulk_drop_partial": (["dropErrands"], "A call refused for an unknown id has deleted the errands before it."),
    "counter_from_length": (["createErrand"], "After a delete and a restart, a new errand replaces an existing one."),
    "tick_twice_repeats": (["tickOff"], "Ticking off a finished repeating errand schedules another occurrence."),
    "repeat_loses_notes": (["tickOff"], "The next occurrence of a repeating errand has no notes."),
}
server = Server("errandry", FAULTS, "An errand list, saved to ~/.errandry.json.", structured=True)
FILE = Path.home() / ".errandry.json"
state = read_json(FILE, {"lastNumber": 0, "errands": {}})
errands: dict[str, Json] = state["errands"]
if server.fault("counter_from_length"):
    state["lastNumber"] = len(errands)
PRIORITIES = ["high", "medium", "low"]
ID = string("Errand id, such as er_1", minLength=1)
FIELDS = {
    "title": string("What needs doing", minLength=1, maxLength=200),
    "notes": string("Details; may be empty"),
    "priority": string("How pressing it is", enum=PRIORITIES),
    "dueDate": string("YYYY-MM-DD", format="date"),
    "repeatDays": integer("Days between occurrences, or 0 for none. Needs a dueDate", minimum=0, maximum=365),
}


def find(errand_id: str) -> Json:
    if errand_id not in errands:
        raise Refusal(f"Errand not found: {errand_id}")
    return errands[errand_id]


def store(errand: Json) -> Json:
    if errand["repeatDays"] and not errand["dueDate"]:
        raise Refusal("A repeating errand needs a dueDate.")
    if not errand["id"]:
        state["lastNumber"] += 1
        errand["id"] = f"er_{state['lastNumber']}"
    errands[errand["id"]] = errand
    write_json(FILE, state)
    return errand


@server.tool("Create an errand. Its priority is medium unless given.", ADDS, **FIELDS)
def createErrand(title: str, **rest: Any) -> Json:
    blank = {"notes": "", "priority": "medium", "dueDate": None, "repeatDays": 0, "done": False}
    return {"errand": store({"id": None, "title": title} | blank | rest)}


@server.tool("Get one errand.", READS, errandId=ID)
def getErrand(errandId: str) -> Json:
    return {"errand": find(errandId)}


@server.tool(
    "List errands. totalCount is how many match the filters, over all pages.",
    READS,
    done=boolean("true for finished errands only, false for open ones only"),
    priority=string("Only this priority", enum=PRIORITIES),
    sortBy=string(
        "created: oldest first. priority: most pressing first. dueDate: soonest first, undated last",
        enum=["created", "priority", "dueDate"],
        default="created",
    ),
    skip=integer("Errands to skip", minimum=0, default=0),
    take=integer("Errands to return", minimum=1, maximum=100, default=25),
)
def listErrands(sortBy: str, skip: int, take: int, **filters: Any) -> Json:
    if server.fault("done_false_ignored"):
        filters = {field: value for field, value in filters.items() if value}
    found = [one for one in errands.values() if all(one[field] == value for field, value in filters.items())]
    if sortBy == "priority":
        order = sorted(PRIORITIES) if server.fault("priority_alphabetical") else PRIORITIES
        found.sort(key=lambda one: order.index(one["priority"]))
    elif sortBy == "dueDate":
        found.sort(key=lambda one: (one["dueDate"] is None, one["dueDate"] or ""))
    total = len(errands if server.fault("total_before_filter") else found)
    return {"errands": found[skip : skip + take], "totalCount": total}


@server.tool("Change the given fields of an errand and keep the rest.", IDEMPOTENT, errandId=ID, **FIELDS)
def amendErrand(errandId: str, **changes: Any) -> Json:
    return {"errand": store(find(errandId) | changes)}


@server.tool(
    "Mark an errand done. If it repeats, an open copy is created, due repeatDays after its dueDate. "
    "Does nothing to an errand that is already done.",
    IDEMPOTENT,
    errandId=ID,
)
def tickOff(errandId: str) -> Json:
    errand, following = find(errandId), None
    if errand["repeatDays"] and (not errand["done"] or server.fault("tick_twice_repeats")):
        try:
            due = date.fromisoformat(errand["dueDate"]) + timedelta(errand["repeatDays"])
        except OverflowError:
            raise Refusal("The next occurrence would be after the year 9999. Set repeatDays to 0 first.") from None
        notes = "" if server.fault("repeat_loses_notes") else errand["notes"]
        following = store(errand | {"id": None, "dueDate": due.isoformat(), "done": False, "notes": notes})
    return {"errand": store(errand | {"done": True}), "nextOccurrence": following}


@server.tool(
    "Delete errands. If any id is unknown, none is deleted.",
    CHANGES,
    errandIds=strings("Ids of the errands to delete", minItems=1),
)
def dropErrands(errandIds: list[str]) -> Json:
    unique = list(dict.fromkeys(errandIds))
    if not server.fault("bulk_drop_partial"):
        for errand_id in unique:
            find(errand_id)
    for errand_id in unique:
        del errands[find(errand_id)["id"]]
        write_json(FILE, state)
    return {"dropped": unique}


server.serve()
