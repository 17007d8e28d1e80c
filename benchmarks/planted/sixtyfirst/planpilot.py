"""Step-by-step plans for an agent's current session, held in memory."""

import copy
import itertools
import uuid
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "fork_shares_steps": (["fork_plan"], "The copy shares its steps with the original, so an edit changes both."),
    "peek_starts_step": (["whats_next"], "The read-only tool marks the step that it returns as active."),
    "move_swaps": (["step"], "A move swaps the step with the one at that position, which lands out of order."),
    "add_drops_notes": (["step"], "The notes given for a new step are not stored."),
    "closed_still_listed": (["list_plans"], "Closed plans are listed even when include_closed is false."),
    "close_ignores_active": (["close_plan"], "A plan closes without force while a step is still active."),
}
server = Server("planpilot", FAULTS, "Draft a plan before long work. Plans last only as long as this server process.")
plans: dict[str, Json] = {}
numbers = itertools.count(1)
STATES = ["todo", "active", "done", "skipped"]
FINISHED = ("done", "skipped")
PLAN_ID = string("Id of the plan", minLength=1)


def find(plan_id: str) -> Json:
    if plan_id not in plans:
        raise Refusal(f"Plan {plan_id} does not exist.")
    return plans[plan_id]


def find_open(plan_id: str) -> Json:
    if find(plan_id)["closed"]:
        raise Refusal(f"Plan {plan_id} is closed.")
    return plans[plan_id]


def new_step(text: str) -> Json:
    return {"step_id": f"S{next(numbers)}", "text": text, "state": "todo", "notes": ""}


def keep(goal: str, context: str, steps: list[Json]) -> Json:
    id = str(uuid.uuid4())
    plans[id] = {"plan_id": id, "goal": goal, "context": context, "closed": False, "steps": steps}
    return plans[id]


def summary(plan: Json) -> Json:
    finished = sum(item["state"] in FINISHED for item in plan["steps"])
    counts = {"step_count": len(plan["steps"]), "finished_steps": finished}
    return {key: plan[key] for key in ("plan_id", "goal", "closed")} | counts


@server.tool(
    "Draft a plan for a goal.",
    ADDS,
    goal=string("What the plan should achieve", minLength=1),
    context=string("Background and constraints", default=""),
    steps=strings("The first steps, in order", default=[]),
)
def draft_plan(goal: str, context: str, steps: list[str]) -> Json:
    return {"plan": keep(goal, context, [new_step(text) for text in steps])}


@server.tool("Review a plan with all its steps.", READS, plan_id=PLAN_ID)
def review_plan(plan_id: str) -> Json:
    return {"plan": find(plan_id)}


@server.tool("List plans with their progress.", READS, include_closed=boolean("Also list closed plans", default=False))
def list_plans(include_closed: bool) -> Json:
    flag = "archived" if server.fault("closed_still_listed") else "closed"
    found = [summary(plan) for plan in plans.values() if include_closed or not plan.get(flag)]
    return {"plans": found, "count": len(found)}


@server.tool(
    "Work on the steps of an open plan. add: insert a step (text; at the end unless position is given). "
    "edit: change its text, state or notes. move: put it at position, keeping the others in order. drop: remove it.",
    CHANGES,
    action=string("The operation", enum=["add", "edit", "move", "drop"]),
    plan_id=PLAN_ID,
    step_id=string("The step, for edit, move and drop", minLength=1),
    text=string("What to do", minLength=1),
    state=string("State of the step", enum=STATES),
    notes=string("Findings or details"),
    position=integer("Place in the plan, from 1, for add and move", minimum=1),
)
def step(action: str, plan_id: str, step_id: str | None = None, position: int | None = None, **fields: Any) -> Json:
    plan = find_open(plan_id)
    steps = plan["steps"]
    last = len(steps) + (action == "add")
    if action in ("add", "move") and (position or 0) > last:
        raise Refusal(f"position must be at most {last}.")
    if action == "add":
        if "text" not in fields:
            raise Refusal("add needs text.")
        if server.fault("add_drops_notes"):
            fields.pop("notes", None)
        item = new_step(fields["text"]) | fields
        steps.insert((position or last) - 1, item)
        return {"step": item}
    if step_id is None:
        raise Refusal(f"{action} needs step_id.")
    index = next((index for index, item in enumerate(steps) if item["step_id"] == step_id), None)
    if index is None:
        raise Refusal(f"The plan has no step {step_id}.")
    if action == "edit":
        steps[index].update(fields)
        return {"step": steps[index]}
    if action == "drop":
        return {"dropped": steps.pop(index)["step_id"]}
    if position is None:
        raise Refusal("move needs position.")
    if server.fault("move_swaps"):
        steps[index], steps[position - 1] = steps[position - 1], steps[index]
    else:
        steps.insert(position - 1, steps.pop(index))
    return {"plan": plan}


@server.tool("Look at the first step that is neither done nor skipped, without starting it.", READS, plan_id=PLAN_ID)
def whats_next(plan_id: str) -> Json:
    waiting = [item for item in find(plan_id)["steps"] if item["state"] not in FINISHED]
    if waiting and server.fault("peek_starts_step"):
        waiting[0]["state"] = "active"
    return {"step": waiting[0] if waiting else None, "remaining": len(waiting)}


@server.tool(
    "Make an independent, open copy of a plan, to try another approach.",
    ADDS,
    plan_id=PLAN_ID,
    goal=string("Goal of the copy, if it differs", minLength=1),
)
def fork_plan(plan_id: str, goal: str | None = None) -> Json:
    plan = find(plan_id)
    steps = list(plan["steps"]) if server.fault("fork_shares_steps") else copy.deepcopy(plan["steps"])
    return {"plan": keep(goal or plan["goal"], plan["context"], steps)}


@server.tool(
    "Close a plan, after which its steps can't change. Fails while any step is unfinished, unless forced.",
    CHANGES,
    plan_id=PLAN_ID,
    force=boolean("Close it even with unfinished steps", default=False),
)
def close_plan(plan_id: str, force: bool) -> Json:
    plan = find_open(plan_id)
    blocking = ("todo",) if server.fault("close_ignores_active") else ("todo", "active")
    unfinished = [item["step_id"] for item in plan["steps"] if item["state"] in blocking]
    if unfinished and not force:
        raise Refusal(f"These steps are unfinished: {', '.join(unfinished)}.")
    plan["closed"] = True
    return {"plan": summary(plan)}


@server.tool("Throw a plan away.", CHANGES, plan_id=PLAN_ID)
def scrap_plan(plan_id: str) -> Json:
    find(plan_id)
    del plans[plan_id]
    return {"scrapped": plan_id}


server.serve()
