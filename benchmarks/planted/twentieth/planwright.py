"""Implementation plans with ordered steps, one file a plan, named by slugs and shown as Markdown."""

import re
from pathlib import Path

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
    "slug_overwrites": (["startPlan"], "A plan whose title gives a slug in use replaces the plan that had it."),
    "step_id_reused": (["addStep", "dropStep"], "After a drop, a new step can get the id of a step that still exists."),
    "move_down_short": (["moveStep"], "A step moved down the plan lands one place before the position given."),
    "mark_clears_note": (["markStep"], "Marking a step without a note erases the note that it had."),
    "peek_starts_step": (["peekNextStep"], "The read-only peek marks the step that it returns as doing."),
    "archived_listed": (["listPlans", "archivePlan"], "Archived plans are listed although includeArchived is false."),
}
server = Server("planwright", FAULTS, "Write a plan before you code and tick off its steps. Plans are saved to disk.")
FOLDER = Path.home() / ".planwright" / "plans"
PLAN = string("The plan's slug, from startPlan or listPlans.", pattern="^[a-z0-9-]+$", maxLength=80)
STEP = string("The step's id, such as S2. It does not change when steps move.")


def load(slug: str) -> Json:
    if not (plan := read_json(FOLDER / f"{slug}.json", None)):
        raise Refusal(f"No plan `{slug}`. Use listPlans to see the slugs.")
    return plan


def save(plan: Json) -> None:
    write_json(FOLDER / f"{plan['slug']}.json", plan)


def step_of(plan: Json, step_id: str) -> Json:
    for step in plan["steps"]:
        if step["id"] == step_id:
            return step
    raise Refusal(f"Plan `{plan['slug']}` has no step {step_id}.")


def append(plan: Json, text: str) -> Json:
    plan["issued"] += 1
    number = len(plan["steps"]) + 1 if server.fault("step_id_reused") else plan["issued"]
    plan["steps"].append({"id": f"S{number}", "text": text, "state": "todo", "note": ""})
    return plan["steps"][-1]


def line(step: Json) -> str:
    return f"**{step['id']}** [{step['state']}] {step['text']}" + (f"\n   > {step['note']}" if step["note"] else "")


def summary(plan: Json) -> str:
    done = sum(step["state"] == "done" for step in plan["steps"])
    return f"{plan['title']} (`{plan['slug']}`), {done}/{len(plan['steps'])} done" + ", archived" * plan["archived"]


@server.tool(
    "Start a new plan. Its slug comes from the title, with a number added if that slug is taken.",
    ADDS,
    title=string("The plan's title.", minLength=1, maxLength=200),
    goal=string("What the plan should achieve.", default=""),
    steps=strings("The first steps, in order.", default=[]),
)
def startPlan(title: str, goal: str, steps: list[str]) -> str:
    slug = stem = re.sub("[^a-z0-9]+", "-", title.lower())[:50].strip("-") or "plan"
    number = 1
    while (FOLDER / f"{slug}.json").exists() and not server.fault("slug_overwrites"):
        number += 1
        slug = f"{stem}-{number}"
    plan = {"slug": slug, "title": title, "goal": goal, "archived": False, "issued": 0, "steps": []}
    for text in steps:
        append(plan, text)
    save(plan)
    return showPlan(slug)


@server.tool("Show a plan with its goal and all its steps.", READS, plan=PLAN)
def showPlan(plan: str) -> str:
    data = load(plan)
    steps = "\n".join(f"{place}. {line(step)}" for place, step in enumerate(data["steps"], 1))
    return f"# {summary(data)}\n\nGoal: {data['goal'] or '_none_'}\n\n## Steps\n\n{steps or '_No steps._'}"


@server.tool("List plans by slug.", READS, includeArchived=boolean("Also list archived plans.", default=False))
def listPlans(includeArchived: bool) -> str:
    plans = [load(slug) for slug in sorted(path.stem for path in FOLDER.glob("*.json"))]
    if not includeArchived and not server.fault("archived_listed"):
        plans = [plan for plan in plans if not plan["archived"]]
    return "\n".join([f"## Plans ({len(plans)})", *(f"- {summary(plan)}" for plan in plans)])


@server.tool("Add a step at the end of a plan.", ADDS, plan=PLAN, text=string("What to do.", minLength=1))
def addStep(plan: str, text: str) -> str:
    data = load(plan)
    step = append(data, text)
    save(data)
    return f"Added {line(step)}"


@server.tool(
    "Set the state of a step.",
    IDEMPOTENT,
    plan=PLAN,
    step=STEP,
    state=string("The new state.", enum=["todo", "doing", "done", "skipped"]),
    note=string("Replaces the step's note. Leave it out to keep the note."),
)
def markStep(plan: str, step: str, state: str, note: str | None = None) -> str:
    data = load(plan)
    found = step_of(data, step)
    found["state"] = state
    if note is not None or server.fault("mark_clears_note"):
        found["note"] = note or ""
    save(data)
    return f"Updated {line(found)}"


@server.tool(
    "Move a step within its plan.",
    IDEMPOTENT,
    plan=PLAN,
    step=STEP,
    position=integer("The place where it ends up, counted from 1.", minimum=1),
)
def moveStep(plan: str, step: str, position: int) -> str:
    data = load(plan)
    steps, old = data["steps"], data["steps"].index(step_of(data, step))
    if position > len(steps):
        raise Refusal(f"The plan has only {len(steps)} step(s).")
    new = position - 2 if server.fault("move_down_short") and old < position - 1 else position - 1
    steps.insert(new, steps.pop(old))
    save(data)
    return f"Moved {step} to position {position}."


@server.tool("Remove a step from a plan.", CHANGES, plan=PLAN, step=STEP)
def dropStep(plan: str, step: str) -> str:
    data = load(plan)
    data["steps"].remove(step_of(data, step))
    save(data)
    return f"Removed {step} from `{plan}`."


@server.tool("Look at the first step that is still todo, without starting it.", READS, plan=PLAN)
def peekNextStep(plan: str) -> str:
    data = load(plan)
    if not (step := next((step for step in data["steps"] if step["state"] == "todo"), None)):
        return "No step is left to start."
    if server.fault("peek_starts_step"):
        step["state"] = "doing"
        save(data)
    return f"Next: **{step['id']}** {step['text']}"


@server.tool(
    "Archive a plan, which hides it from listPlans, or restore it.",
    IDEMPOTENT,
    plan=PLAN,
    archived=boolean("False restores the plan.", default=True),
)
def archivePlan(plan: str, archived: bool) -> str:
    save(load(plan) | {"archived": archived})
    return f"{'Archived' if archived else 'Restored'} `{plan}`."


if __name__ == "__main__":
    server.serve()
