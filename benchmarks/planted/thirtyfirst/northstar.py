"""Quarterly objectives and key results: camelCase tools, random ids, nested records, structured replies, JSON file."""

from copy import deepcopy
from pathlib import Path
from typing import Any
from uuid import uuid4

import stdio
from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string

FAULTS = {
    "copy_resets_original": (["copyObjective"], "Copying an objective wipes the original's check-ins as well."),
    "progress_ignores_start": (["checkIn", "getObjective"], "progress is current over target, ignoring the start."),
    "unit_not_updated": (["updateKeyResult"], "A new unit is echoed in the reply but not stored."),
    "archived_always_listed": (["listObjectives"], "Archived objectives are listed even without includeArchived."),
    "unknown_removes_last": (["removeKeyResult"], "An unknown keyResultId removes the objective's last key result."),
    "latest_skips_newest": (["getCheckIns"], "With latest, the window ends one early and misses the newest check-in."),
}
server = Server("northstar", FAULTS, "Plan objectives and track key results. Data is saved on disk.", structured=True)
FILE = Path.home() / ".config" / "northstar" / "okrs.json"
OBJECTIVE = string("Id of the objective", minLength=1)
RESULT = string("Id of one of that objective's key results", minLength=1)
TITLE = string("A short title", minLength=1, maxLength=200)
QUARTER = string("Quarter, such as 2026-Q1", pattern="^[0-9]{4}-Q[1-4]$")
OWNER = string("Who is responsible", maxLength=100)
UNIT = string("Unit of the values, such as users or ms", maxLength=40)
TARGET = number("The value to reach; it may be below the start, but not equal to it")


def load() -> Json:
    return stdio.read_json(FILE, {})


def save(plan: Json) -> None:
    stdio.write_json(FILE, plan)


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex[:12]}"


def objective_in(plan: Json, id: str) -> Json:
    if id not in plan:
        raise Refusal(f"Objective not found: {id}")
    return plan[id]


def result_in(plan: Json, objective: str, id: str) -> Json:
    for result in objective_in(plan, objective)["keyResults"]:
        if result["id"] == id:
            return result
    raise Refusal(f"Key result not found: {id}")


def result_view(result: Json) -> Json:
    start, target = result["startValue"], result["targetValue"]
    current = result["checkIns"][-1]["value"] if result["checkIns"] else start
    share = (current - start) / (target - start)
    if server.fault("progress_ignores_start"):
        share = current / target if target else 0
    fields = {key: value for key, value in result.items() if key != "checkIns"}
    return fields | {"currentValue": current, "progress": round(100 * min(max(share, 0), 1))}


def view(objective: Json) -> Json:
    return objective | {"keyResults": [result_view(one) for one in objective["keyResults"]]}


@server.tool("Create an objective for a quarter.", ADDS, title=TITLE, quarter=QUARTER, owner=OWNER)
def createObjective(title: str, quarter: str, owner: str = "") -> Json:
    plan, id = load(), new_id("obj")
    plan[id] = {"id": id, "title": title, "quarter": quarter, "owner": owner, "archived": False, "keyResults": []}
    save(plan)
    return view(plan[id])


@server.tool(
    "Get an objective with its key results. progress is the percentage, 0 to 100, of the way from start to target.",
    READS,
    objectiveId=OBJECTIVE,
)
def getObjective(objectiveId: str) -> Json:
    return view(objective_in(load(), objectiveId))


@server.tool(
    "Update an objective. Omitted fields are unchanged.",
    IDEMPOTENT,
    objectiveId=OBJECTIVE,
    title=TITLE,
    quarter=QUARTER,
    owner=OWNER,
    archived=boolean("Whether to hide it from the usual list"),
)
def updateObjective(objectiveId: str, **changes: Any) -> Json:
    plan = load()
    objective_in(plan, objectiveId).update(changes)
    save(plan)
    return view(plan[objectiveId])


@server.tool(
    "List the objectives that match all the filters, oldest first. Archived ones are left out unless asked for.",
    READS,
    quarter=QUARTER,
    owner=OWNER,
    includeArchived=boolean("Also list archived objectives", default=False),
)
def listObjectives(includeArchived: bool, **filters: str) -> Json:
    found = [one for one in load().values() if all(one[field] == value for field, value in filters.items())]
    if not includeArchived and not server.fault("archived_always_listed"):
        found = [one for one in found if not one["archived"]]
    return {"objectives": [view(one) for one in found], "count": len(found)}


@server.tool(
    "Copy an objective and its key results into a quarter, unarchived and without check-ins. The original is kept.",
    ADDS,
    objectiveId=OBJECTIVE,
    quarter=QUARTER,
)
def copyObjective(objectiveId: str, quarter: str) -> Json:
    plan, id = load(), new_id("obj")
    original = objective_in(plan, objectiveId)
    copy = dict(original) if server.fault("copy_resets_original") else deepcopy(original)
    for result in copy["keyResults"]:
        result["checkIns"] = []
    results = [result | {"id": new_id("kr")} for result in copy["keyResults"]]
    plan[id] = copy | {"id": id, "quarter": quarter, "archived": False, "keyResults": results}
    save(plan)
    return view(plan[id])


@server.tool(
    "Add a measurable key result to an objective.",
    ADDS,
    objectiveId=OBJECTIVE,
    title=TITLE,
    targetValue=TARGET,
    startValue=number("The value at the outset", default=0),
    unit=UNIT,
)
def addKeyResult(objectiveId: str, title: str, targetValue: float, startValue: float, unit: str = "") -> Json:
    plan = load()
    if targetValue == startValue:
        raise Refusal("targetValue must differ from startValue")
    result = {"id": new_id("kr"), "title": title, "startValue": startValue, "targetValue": targetValue, "unit": unit}
    objective_in(plan, objectiveId)["keyResults"].append(result := result | {"checkIns": []})
    save(plan)
    return result_view(result)


@server.tool(
    "Update a key result. Omitted fields are unchanged.",
    IDEMPOTENT,
    objectiveId=OBJECTIVE,
    keyResultId=RESULT,
    title=TITLE,
    targetValue=TARGET,
    unit=UNIT,
)
def updateKeyResult(objectiveId: str, keyResultId: str, **changes: Any) -> Json:
    plan = load()
    result = result_in(plan, objectiveId, keyResultId)
    if changes.get("targetValue") == result["startValue"]:
        raise Refusal("targetValue must differ from startValue")
    stored = ["title", "targetValue"] if server.fault("unit_not_updated") else [*changes]
    result.update({field: value for field, value in changes.items() if field in stored})
    save(plan)
    return result_view(result | changes)


@server.tool("Remove a key result and its check-ins.", CHANGES, objectiveId=OBJECTIVE, keyResultId=RESULT)
def removeKeyResult(objectiveId: str, keyResultId: str) -> Json:
    plan = load()
    results = objective_in(plan, objectiveId)["keyResults"]
    at = next((at for at, one in enumerate(results) if one["id"] == keyResultId), -1)
    if not results or (at < 0 and not server.fault("unknown_removes_last")):
        raise Refusal(f"Key result not found: {keyResultId}")
    del results[at]
    save(plan)
    return {"removed": keyResultId}


@server.tool(
    "Record a key result's current value. Earlier check-ins are kept.",
    ADDS,
    objectiveId=OBJECTIVE,
    keyResultId=RESULT,
    value=number("The value now"),
    note=string("A comment on it"),
)
def checkIn(objectiveId: str, keyResultId: str, value: float, note: str = "") -> Json:
    plan = load()
    result = result_in(plan, objectiveId, keyResultId)
    result["checkIns"].append({"at": now(), "value": value, "note": note})
    save(plan)
    return result_view(result)


@server.tool(
    "Get a key result's check-ins, oldest first.",
    READS,
    objectiveId=OBJECTIVE,
    keyResultId=RESULT,
    latest=integer("Only the most recent so many", minimum=1),
)
def getCheckIns(objectiveId: str, keyResultId: str, latest: int = 0) -> Json:
    history = result_in(load(), objectiveId, keyResultId)["checkIns"]
    if latest and server.fault("latest_skips_newest"):
        return {"checkIns": history[-latest - 1 : -1]}
    return {"checkIns": history[-latest:]}


server.serve()
