"""A task board with two tools, each of which takes an action."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "move_reopens": (["task"], "Moving a finished task to another project marks it as not done."),
    "complete_toggles": (["task"], "Completing a task that is already done reopens it."),
    "zero_estimate_ignored": (["task"], "An update with an estimate of 0 keeps the old estimate."),
    "limit_before_filter": (["board"], "list cuts to the limit before it filters, so matches are missed."),
    "sweep_all_projects": (["board"], "clear_done removes the finished tasks of every project, not the one named."),
    "failed_update_renames": (["task"], "An update refused for a due date before the start still changes the title."),
}
server = Server("dibbler", FAULTS, "Use task for one task and board for many.")
FILE = Path.home() / ".dibbler.json"
state: Json = read_json(FILE, {"next": 1, "tasks": []})
EDITABLE = {"title", "estimate", "start", "due"}


def check_dates(one: Json) -> None:
    if one["start"] and one["due"] and one["due"] < one["start"]:
        raise Refusal("due must not be before start")


def add(fields: Json) -> Json:
    one = {"id": state["next"], "project": "inbox", "done": False, "estimate": 0, "start": None, "due": None} | fields
    check_dates(one)
    state["next"] += 1
    state["tasks"].append(one)
    return one


def update(one: Json, fields: Json) -> None:
    if server.fault("failed_update_renames"):
        one["title"] = fields.get("title", one["title"])
    check_dates(one | fields)
    if server.fault("zero_estimate_ignored") and not fields.get("estimate"):
        fields.pop("estimate", None)
    one.update(fields)


def move(one: Json, fields: Json) -> None:
    one.update(fields, done=one["done"] and not server.fault("move_reopens"))


def complete(one: Json, _: Json) -> None:
    one["done"] = not one["done"] if server.fault("complete_toggles") else True


STEPS: dict[str, Callable[[Json, Json], None]] = {
    "update": update,
    "move": move,
    "complete": complete,
    "reopen": lambda one, _: one.update(done=False),
    "delete": lambda one, _: state["tasks"].remove(one),
}


def expect(action: str, given: Json, needed: set[str], optional: set[str]) -> None:
    if missing := needed - {*given}:
        raise Refusal(f"{', '.join(sorted(missing))} is required for action '{action}'")
    if extra := {*given} - needed - optional:
        raise Refusal(f"{', '.join(sorted(extra))} does not apply to action '{action}'")


@server.tool(
    "Manage one task. add: create it (title, and optionally project, estimate, start, due). The other actions need id. "
    "get: read it. update: change only the given ones of title, estimate, start, due. move: change only its project. "
    "complete: mark it done; safe to repeat. reopen: mark it not done. delete: remove it. "
    "A call that fails changes nothing.",
    CHANGES,
    action=string("What to do", enum=["add", "get", *STEPS]),
    id=integer("Id of the task", minimum=1),
    title=string("What has to be done", minLength=1, maxLength=300),
    project=string("Project name; a new task goes to inbox without one", minLength=1, maxLength=80),
    estimate=integer("Minutes of work, 0 for none", minimum=0, maximum=100000),
    start=string("First day of work", format="date"),
    due=string("Deadline, not before start", format="date"),
)
def task(action: str, **fields: Any) -> Json:
    if action == "add":
        expect(action, fields, {"title"}, EDITABLE | {"project"})
        one = add(fields)
    else:
        expect(
            action, fields, {"id", "project"} if action == "move" else {"id"}, EDITABLE if action == "update" else set()
        )
        wanted = fields.pop("id")
        one = next((each for each in state["tasks"] if each["id"] == wanted), {})
        if not one:
            raise Refusal(f"Task {wanted} not found")
        if action == "get":
            return {"ok": True, "task": one}
        STEPS[action](one, fields)
    write_json(FILE, state)
    return {"ok": True, "deleted": one["id"]} if action == "delete" else {"ok": True, "task": one}


@server.tool(
    "Work with many tasks, in one project if it is given and otherwise in all. list: the tasks, oldest first. "
    "stats: how many are open and done, and the minutes of the open ones. clear_done: delete the finished tasks.",
    CHANGES,
    action=string("What to do", enum=["list", "stats", "clear_done"]),
    project=string("Only this project", minLength=1),
    done=boolean("For list: only finished (true) or only open (false) tasks"),
    limit=integer("For list: most tasks to return; all if omitted", minimum=1),
)
def board(action: str, **given: Any) -> Json:
    expect(action, given, set(), {"project", "done", "limit"} if action == "list" else {"project"})
    limit = given.pop("limit", None)
    if action == "clear_done" and server.fault("sweep_all_projects"):
        given = {}
    pool = state["tasks"][:limit] if server.fault("limit_before_filter") else state["tasks"]
    found = [one for one in pool if given.items() <= one.items()]
    if action == "list":
        return {"ok": True, "tasks": found[:limit]}
    finished = [one for one in found if one["done"]]
    if action == "stats":
        minutes = sum(one["estimate"] for one in found if not one["done"])
        return {"ok": True, "open": len(found) - len(finished), "done": len(finished), "open_minutes": minutes}
    state["tasks"] = [one for one in state["tasks"] if one not in finished]
    write_json(FILE, state)
    return {"ok": True, "removed": len(finished)}


server.serve()
