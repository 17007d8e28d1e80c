"""Irons in the fire, a task queue for one session: kept in memory, with a smith's verbs and short JSON replies."""

import itertools
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "refused_rework_applies": (["rework", "inspect"], "A rework refused for a duplicate title changes other fields."),
    "shift_down_short": (["shift", "survey"], "A task moved down the queue lands one place above the position given."),
    "limit_before_filter": (["survey"], "limit is applied before the state filter, so matching tasks are missed."),
    "sweep_takes_banked": (["sweep", "survey"], "Tasks on hold are deleted along with the finished ones."),
    "quench_toggles": (["quench"], "Finishing a finished task makes it open again."),
    "tally_keeps_scrapped": (["scrap", "tally"], "A deleted task is still counted."),
}
server = Server(
    "irons", FAULTS, "A queue of tasks for this session. It is in memory, and is gone when the server ends."
)
ID = string("The task's id, such as iron-1", minLength=1)
STATES = ["open", "on_hold", "done"]
FIELDS = {
    "title": string("What is to be done. No two tasks share a title", minLength=1, maxLength=200),
    "details": string("Anything more to know"),
    "heat": integer("Urgency, from 0 to 10", minimum=0, maximum=10),
}
queue: list[Json] = []
counts = dict.fromkeys(STATES, 0)
numbers = itertools.count(1)


def find(id: str) -> Json:
    if not (task := next((task for task in queue if task["id"] == id), None)):
        raise Refusal(f"no such task: {id}")
    return task


def require_free(title: str | None, own: str = "") -> None:
    if other := next((task for task in queue if task["title"] == title and task["id"] != own), None):
        raise Refusal(f"{other['id']} already has that title")


def put_in_state(id: str, state: str) -> Json:
    task = find(id)
    counts[task["state"]] -= 1
    counts[state] += 1
    task["state"] = state
    return task


@server.tool("Add an open task to the end of the queue. Its heat is 5 unless given.", ADDS, **FIELDS)
def kindle(title: str, details: str = "", heat: int = 5) -> Json:
    require_free(title)
    queue.append({"id": f"iron-{next(numbers)}", "title": title, "details": details, "heat": heat, "state": "open"})
    counts["open"] += 1
    return queue[-1]


@server.tool("Get one task.", READS, id=ID)
def inspect(id: str) -> Json:
    return find(id)


@server.tool(
    "List tasks in the order of the queue.",
    READS,
    state=string("Only tasks in this state", enum=STATES),
    limit=integer("Only the first so many of the tasks that match", minimum=1),
)
def survey(state: str = "", limit: int | None = None) -> Json:
    pool = queue[:limit] if server.fault("limit_before_filter") else queue
    return {"tasks": [task for task in pool if state in ("", task["state"])][:limit]}


@server.tool("Edit the fields given of a task. Fails if another task has the title.", IDEMPOTENT, id=ID, **FIELDS)
def rework(id: str, **changes: Any) -> Json:
    task = find(id)
    if server.fault("refused_rework_applies"):
        task |= {field: value for field, value in changes.items() if field != "title"}
    require_free(changes.get("title"), id)
    task |= changes
    return task


@server.tool(
    "Move a task so that it is at this position in the whole queue. A position past the end puts it last.",
    IDEMPOTENT,
    id=ID,
    position=integer("1 is the front", minimum=1),
)
def shift(id: str, position: int) -> Json:
    old, new = queue.index(find(id)), position - 1
    if new > old and server.fault("shift_down_short"):
        new -= 1
    queue.insert(new, queue.pop(old))
    return {"order": [task["id"] for task in queue]}


@server.tool("Mark a task as done. One that is done already stays so.", IDEMPOTENT, id=ID)
def quench(id: str) -> Json:
    return put_in_state(id, "open" if find(id)["state"] == "done" and server.fault("quench_toggles") else "done")


@server.tool("Put a task on hold.", IDEMPOTENT, id=ID)
def bank(id: str) -> Json:
    return put_in_state(id, "on_hold")


@server.tool("Make a task open again, whether it is done or on hold.", IDEMPOTENT, id=ID)
def stoke(id: str) -> Json:
    return put_in_state(id, "open")


@server.tool("Delete one task.", CHANGES, id=ID)
def scrap(id: str) -> Json:
    task = find(id)
    queue.remove(task)
    if not server.fault("tally_keeps_scrapped"):
        counts[task["state"]] -= 1
    return {"scrapped": id}


@server.tool("Delete all the tasks that are done, and no others.", IDEMPOTENT)
def sweep() -> Json:
    states = ["done", "on_hold"] if server.fault("sweep_takes_banked") else ["done"]
    swept = [task["id"] for task in queue if task["state"] in states]
    queue[:] = [task for task in queue if task["state"] not in states]
    counts.update(dict.fromkeys(states, 0))
    return {"swept": swept}


@server.tool("Count the tasks in the queue, by state.", READS)
def tally() -> Json:
    return counts | {"total": sum(counts.values())}


server.serve()
