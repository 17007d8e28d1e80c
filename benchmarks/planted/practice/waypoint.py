"""A plan tracker: plans with numbered steps, YAML-like replies and a JSON file."""

import uuid
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {
    "shared_step_update": (["set_step"], "Changing a step also changes the step with that number in other plans."),
    "status_wipes_note": (["set_step"], "Setting a step without a note erases its note."),
    "step_number_reused": (["add_step"], "After a removal, a new step takes a used number and replaces that step."),
    "last_step_lost": (["draft_plan"], "The last of the steps given is not stored."),
    "goal_not_saved": (["restate_goal"], "The new goal is echoed but never stored."),
}
server = Server("waypoint", FAULTS)
FILE = Path.home() / ".waypoint" / "plans.json"
PLAN = string("Plan id")
STEP = integer("Step number", minimum=1)
GOAL = string("What the plan is for", minLength=1)


def load(plan_id: str, step: int | None = None) -> Json:
    plans = read_json(FILE, {})
    if plan_id not in plans or (step and str(step) not in plans[plan_id]["steps"]):
        raise Refusal("error: no such plan or step")
    return plans


def fresh(text: str) -> Json:
    return {"text": text, "status": "pending", "note": ""}


@server.tool("Start a new plan.", goal=GOAL, steps=strings("Its first steps, in order"))
def draft_plan(goal: str, steps: list[str] | None = None) -> str:
    texts = (steps or [])[: -1 if server.fault("last_step_lost") else None]
    id = uuid.uuid4().hex[:10]
    plan = {"goal": goal, "count": len(texts), "steps": {n: fresh(text) for n, text in enumerate(texts, 1)}}
    write_json(FILE, read_json(FILE, {}) | {id: plan})
    return f"plan_id: {id}\ngoal: {goal}"


@server.tool("Show a plan and its steps.", plan_id=PLAN)
def view_plan(plan_id: str) -> str:
    plan = load(plan_id)[plan_id]
    done = sum(step["status"] == "done" for step in plan["steps"].values())
    lines = [f"plan_id: {plan_id}", f"goal: {plan['goal']}", f"progress: {done}/{len(plan['steps'])}", "steps:"]
    for number, step in plan["steps"].items():
        lines += [f"  - step: {number}", *(f"    {key}: {value}" for key, value in step.items())]
    return "\n".join(lines)


@server.tool("List all plans.")
def all_plans() -> str:
    return "\n".join(f"- plan_id: {id}\n  goal: {plan['goal']}" for id, plan in read_json(FILE, {}).items()) or "[]"


@server.tool("Change a plan's goal.", plan_id=PLAN, goal=GOAL)
def restate_goal(plan_id: str, goal: str) -> str:
    plans = load(plan_id)
    plans[plan_id]["goal"] = goal
    if not server.fault("goal_not_saved"):
        write_json(FILE, plans)
    return f"plan_id: {plan_id}\ngoal: {goal}"


@server.tool("Add a step to the end of a plan.", plan_id=PLAN, text=string("What to do", minLength=1))
def add_step(plan_id: str, text: str) -> str:
    plans = load(plan_id)
    plan = plans[plan_id]
    plan["count"] = (len(plan["steps"]) if server.fault("step_number_reused") else plan["count"]) + 1
    plan["steps"][str(plan["count"])] = fresh(text)
    write_json(FILE, plans)
    return f"step: {plan['count']}"


@server.tool(
    "Update a step's status or note. What is not given stays.",
    plan_id=PLAN,
    step=STEP,
    status=string("Status", enum=["pending", "active", "done"]),
    note=string("Note"),
)
def set_step(plan_id: str, step: int, **changes: Any) -> str:
    plans = load(plan_id, step)
    if server.fault("status_wipes_note"):
        changes.setdefault("note", "")
    for id in plans if server.fault("shared_step_update") else [plan_id]:
        plans[id]["steps"].get(str(step), {}).update(changes)
    write_json(FILE, plans)
    return "updated: true"


@server.tool("Remove a step. The others keep their numbers.", plan_id=PLAN, step=STEP)
def remove_step(plan_id: str, step: int) -> str:
    plans = load(plan_id, step)
    del plans[plan_id]["steps"][str(step)]
    write_json(FILE, plans)
    return "removed: true"


server.serve()
