"""A critical-path scheduler for project activities: in memory, UUIDs, structured replies and numbered pages."""

from graphlib import CycleError, TopologicalSorter
from typing import Any
from uuid import uuid4

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "first_page_skipped": (["activity_list"], "Pages count from 1 but the offset is page times size."),
    "link_twice_duplicates": (["dependency_set"], "Setting the same dependency twice stores it twice."),
    "refused_cycle_kept": (["dependency_set"], "A dependency that is refused as a cycle is stored all the same."),
    "unset_clears_all": (["dependency_unset"], "Removing one dependency removes all those of the activity."),
    "zero_duration_becomes_one": (["activity_create"], "A duration of 0 days is stored as 1."),
    "start_after_earliest": (["schedule_compute"], "An activity starts when its first predecessor ends, not its last."),
}
server = Server("critpath", FAULTS, "Plan a project's activities. The plan is in memory only.", structured=True)
activities: dict[str, Json] = {}
ID = string("The activity's UUID")
BEFORE = string("The UUID of the activity that must finish first")
NAME = string("What is to be done", minLength=1)
DAYS = integer("Duration in working days; 0 for a milestone", minimum=0, maximum=3650)
ASSIGNEE = string("Who does it")


def find(activity_id: str) -> Json:
    if activity_id not in activities:
        raise Refusal(f"No activity has the id {activity_id}.")
    return activities[activity_id]


def ordered() -> list[str]:
    return list(TopologicalSorter({key: item["depends_on"] for key, item in activities.items()}).static_order())


@server.tool("Add an activity to the plan.", ADDS, name=NAME, duration_days=DAYS | {"default": 1}, assignee=ASSIGNEE)
def activity_create(name: str, duration_days: int, assignee: str = "") -> Json:
    if server.fault("zero_duration_becomes_one"):
        duration_days = duration_days or 1
    key = str(uuid4())
    fields = {"name": name, "duration_days": duration_days, "assignee": assignee}
    activities[key] = {"id": key, **fields, "percent_complete": 0, "depends_on": []}
    return {"activity": activities[key]}


@server.tool("Get one activity, with the ids of those it depends on.", READS, activity_id=ID)
def activity_get(activity_id: str) -> Json:
    return {"activity": find(activity_id)}


@server.tool(
    "Change the given fields of an activity.",
    IDEMPOTENT,
    activity_id=ID,
    name=NAME,
    duration_days=DAYS,
    assignee=ASSIGNEE,
    percent_complete=integer("Progress", minimum=0, maximum=100),
)
def activity_patch(activity_id: str, **fields: Any) -> Json:
    find(activity_id).update(fields)
    return {"activity": find(activity_id)}


@server.tool("Delete an activity, and every dependency on it.", CHANGES, activity_id=ID)
def activity_delete(activity_id: str) -> Json:
    del activities[find(activity_id)["id"]]
    for item in activities.values():
        item["depends_on"] = [key for key in item["depends_on"] if key != activity_id]
    return {"deleted": activity_id}


@server.tool(
    "List the activities, oldest first.",
    READS,
    assignee=string("Only the activities of exactly this person"),
    page=integer("Page number; the first is 1", minimum=1, default=1),
    per_page=integer("Activities a page", minimum=1, maximum=100, default=20),
)
def activity_list(page: int, per_page: int, assignee: str | None = None) -> Json:
    found = [item for item in activities.values() if assignee in (None, item["assignee"])]
    start = (page if server.fault("first_page_skipped") else page - 1) * per_page
    paging = {"page": page, "total_pages": -(-len(found) // per_page), "total_items": len(found)}
    return {"activities": found[start : start + per_page], "pagination": paging}


@server.tool(
    "Make an activity wait for another. Does nothing if it already does. Fails if that would make a cycle.",
    ADDS | {"idempotentHint": True},
    activity_id=ID,
    predecessor_id=BEFORE,
)
def dependency_set(activity_id: str, predecessor_id: str) -> Json:
    item = find(activity_id)
    find(predecessor_id)
    if predecessor_id in item["depends_on"] and not server.fault("link_twice_duplicates"):
        return {"activity": item}
    item["depends_on"].append(predecessor_id)
    try:
        ordered()
    except CycleError:
        if not server.fault("refused_cycle_kept"):
            item["depends_on"].pop()
        raise Refusal("That dependency would make a cycle.") from None
    return {"activity": item}


@server.tool("Remove one dependency. Fails if it does not exist.", CHANGES, activity_id=ID, predecessor_id=BEFORE)
def dependency_unset(activity_id: str, predecessor_id: str) -> Json:
    item = find(activity_id)
    if predecessor_id not in item["depends_on"]:
        raise Refusal("There is no such dependency.")
    kept = [key for key in item["depends_on"] if key != predecessor_id]
    item["depends_on"] = [] if server.fault("unset_clears_all") else kept
    return {"activity": item}


@server.tool(
    "Work out each activity's earliest start and finish, in days from day 0, and the project's length. "
    "An activity starts when all that it depends on have finished.",
    READS,
)
def schedule_compute() -> Json:
    rows: dict[str, Json] = {}
    pick = min if server.fault("start_after_earliest") else max
    for key in ordered():
        item = activities[key]
        start = pick((rows[before]["finish_day"] for before in item["depends_on"]), default=0)
        rows[key] = {"id": key, "name": item["name"], "start_day": start, "finish_day": start + item["duration_days"]}
    length = max((row["finish_day"] for row in rows.values()), default=0)
    return {"schedule": list(rows.values()), "project_days": length}


if __name__ == "__main__":
    server.serve()
