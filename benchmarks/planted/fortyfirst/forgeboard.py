"""A task list with a smith's verbs: kept in memory, with numbered tasks, dependencies and replies in prose."""

from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "notes_shared": (["etch", "cast", "appraise"], "All tasks share one list of notes, so a note shows on every task."),
    "zero_heat_is_default": (["cast"], "A new task with heat 0 gets heat 2."),
    "quench_toggles": (["quench"], "Finishing a finished task opens it again."),
    "chain_allows_loop": (["chain"], "A dependency that closes a loop of two or more tasks is accepted."),
    "scrap_by_position": (
        ["scrap"],
        "The number is used as a position, so after one deletion another task is deleted.",
    ),
    "limit_before_filter": (["survey"], "The limit is applied before the filters, so matching tasks are left out."),
}
server = Server("forgeboard", FAULTS, "Plan work as tasks. They are held in memory only and are gone after a restart.")
TASK = integer("The task's number", minimum=1)
TITLE = string("What needs doing", minLength=1, maxLength=200)
HEAT = integer("Urgency, from 0 (cold) to 5 (white hot)", minimum=0, maximum=5)
SMITH = string("Who it is assigned to; empty for nobody", maxLength=100)
BLANK: Json = {"state": "open", "notes": []}
tasks: list[Json] = []
numbers = count(1)


def find(task: int) -> Json:
    for one in tasks:
        if one["number"] == task:
            return one
    raise Refusal(f"There is no task #{task}.")


def line(one: Json) -> str:
    smith = f", smith: {one['smith']}" if one["smith"] else ""
    return f"#{one['number']} [{one['state']}] {one['title']} (heat {one['heat']}{smith})"


def prerequisites(task: int) -> set[int]:
    """The task and all that it waits for, directly or not."""
    seen, pending = set(), [task]
    while pending:
        if (current := pending.pop()) not in seen:
            seen.add(current)
            pending += find(current)["after"]
    return seen


@server.tool("Create an open task.", ADDS, title=TITLE, heat=HEAT | {"default": 2}, smith=SMITH)
def cast(title: str, heat: int, smith: str = "") -> str:
    if server.fault("zero_heat_is_default"):
        heat = heat or 2
    one = BLANK | {"number": next(numbers), "title": title, "heat": heat, "smith": smith, "after": []}
    if not server.fault("notes_shared"):
        one["notes"] = []
    tasks.append(one)
    return f"Cast task #{one['number']}: {title}"


@server.tool("Show one task, with what it waits for and its notes.", READS, task=TASK)
def appraise(task: int) -> str:
    one = find(task)
    waits = [f"Waits for #{other}" for other in one["after"]]
    return "\n".join([line(one), *waits, *(f"Note: {note}" for note in one["notes"])])


@server.tool(
    "Edit a task. Fields left out stay as they are.", IDEMPOTENT, task=TASK, title=TITLE, heat=HEAT, smith=SMITH
)
def temper(task: int, **changes: Any) -> str:
    find(task).update(changes)
    return f"Tempered: {line(find(task))}"


@server.tool("Add a note to a task, after its earlier notes.", ADDS, task=TASK, note=string("The note", minLength=1))
def etch(task: int, note: str) -> str:
    find(task)["notes"].append(note)
    return f"Etched a note on task #{task}."


@server.tool(
    "Record that a task waits for another. This is a reminder and blocks nothing. Fails if it would make a loop.",
    ADDS | {"idempotentHint": True},
    task=TASK,
    after=integer("The number of the task that it waits for", minimum=1),
)
def chain(task: int, after: int) -> str:
    one, earlier = find(task), prerequisites(after)
    if task in ({after} if server.fault("chain_allows_loop") else earlier):
        raise Refusal(f"Task #{task} would end up waiting for itself.")
    if after not in one["after"]:
        one["after"].append(after)
    return f"Task #{task} waits for #{after}."


@server.tool("Mark a task as done. A task that is done stays done.", IDEMPOTENT, task=TASK)
def quench(task: int) -> str:
    one = find(task)
    one["state"] = "open" if one["state"] == "done" and server.fault("quench_toggles") else "done"
    return f"Quenched task #{task}."


@server.tool("Mark a task as open again.", IDEMPOTENT, task=TASK)
def rekindle(task: int) -> str:
    find(task)["state"] = "open"
    return f"Rekindled task #{task}."


@server.tool("Delete a task. Other tasks keep their numbers and stop waiting for it.", CHANGES, task=TASK)
def scrap(task: int) -> str:
    gone = find(task)
    if server.fault("scrap_by_position") and task <= len(tasks):
        gone = tasks[task - 1]
    tasks.remove(gone)
    for one in tasks:
        one["after"] = [other for other in one["after"] if other != gone["number"]]
    return f"Scrapped task #{task}."


@server.tool(
    "List the tasks that match all the filters, hottest first and then by number.",
    READS,
    state=string("Only tasks in this state", enum=["open", "done"]),
    smith=string("Only tasks assigned to exactly this name; empty for unassigned tasks"),
    limit=integer("Show at most this many of the matching tasks; all if omitted", minimum=1),
)
def survey(limit: int | None = None, **filters: str) -> str:
    ranked = sorted(tasks, key=lambda one: (-one["heat"], one["number"]))
    if server.fault("limit_before_filter"):
        ranked = ranked[:limit]
    found = [one for one in ranked if all(one[field] == value for field, value in filters.items())]
    return "\n".join(map(line, found[:limit])) or "No tasks match."


server.serve()
