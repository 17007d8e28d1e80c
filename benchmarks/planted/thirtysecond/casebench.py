"""Manual test cases and their runs behind one tool with an action argument: TC keys and an ok envelope."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, now, read_json, string, strings, write_json

FAULTS = {
    "priority_by_alphabet": (["test_cases"], "Sorting by priority is alphabetical, so low comes before medium."),
    "limit_before_filter": (["test_cases"], "list cuts to the limit before it filters by suite, and misses cases."),
    "clone_shares_runs": (["test_cases"], "A clone shares the original's run history until the next restart."),
    "delete_partial": (["test_cases"], "A delete that fails on an unknown id has removed the cases before it."),
    "update_resets_priority": (["test_cases"], "An update that leaves out priority sets it back to medium."),
    "recent_runs_oldest": (["test_cases"], "runs with last returns the earliest runs instead of the latest."),
}
server = Server("casebench", FAULTS, "A small test case manager. Cases and runs are saved to disk.")
FILE = Path.home() / ".config" / "casebench" / "cases.json"
store: Json = read_json(FILE, {"counter": 0, "cases": {}})
PRIORITIES = ["critical", "high", "medium", "low"]
EDITABLE = ("title", "suite", "steps", "expected", "priority", "automated")


def find(id: str) -> Json:
    if id not in store["cases"]:
        raise Refusal(f"Test case {id} does not exist")
    return store["cases"][id]


def view(case: Json) -> Json:
    latest = case["runs"][-1]["outcome"] if case["runs"] else None
    return {key: value for key, value in case.items() if key != "runs"} | {"last_outcome": latest}


def insert(fields: Json) -> Json:
    store["counter"] += 1
    id = f"TC-{store['counter']}"
    store["cases"][id] = {"id": id} | {key: value for key, value in fields.items() if key != "id"}
    return {"case": view(store["cases"][id])}


def create(title: str, **fields: Any) -> Json:
    blank = {"suite": "General", "steps": [], "expected": "", "priority": "medium", "automated": False, "runs": []}
    return insert({"title": title} | blank | fields)


def get(id: str) -> Json:
    return {"case": view(find(id))}


def update(id: str, **changes: Any) -> Json:
    if server.fault("update_resets_priority"):
        changes.setdefault("priority", "medium")
    find(id).update(changes)
    return get(id)


def clone(id: str, **changes: Any) -> Json:
    return insert(find(id) | changes | ({} if server.fault("clone_shares_runs") else {"runs": []}))


def delete(ids: list[str]) -> Json:
    ids = list(dict.fromkeys(ids))
    if not server.fault("delete_partial"):
        for id in ids:
            find(id)
    for id in ids:
        find(id)
        del store["cases"][id]
    return {"deleted": ids}


def listing(suite: str = "", sort: str = "created", limit: int | None = None) -> Json:
    cases = list(store["cases"].values())
    if sort == "priority":
        rank = sorted(PRIORITIES) if server.fault("priority_by_alphabet") else PRIORITIES
        cases.sort(key=lambda case: rank.index(case["priority"]))
    if server.fault("limit_before_filter"):
        cases = cases[:limit]
    return {"cases": [view(case) for case in cases if not suite or case["suite"] == suite][:limit]}


def record(id: str, outcome: str, comment: str = "") -> Json:
    history = find(id)["runs"]
    history.append({"run": len(history) + 1, "outcome": outcome, "comment": comment, "at": now()})
    return {"id": id, "recorded": history[-1]}


def runs(id: str, last: int = 0) -> Json:
    history = find(id)["runs"]
    if last:
        history = history[:last] if server.fault("recent_runs_oldest") else history[-last:]
    return {"id": id, "runs": history}


# For each action: its handler, the arguments it needs and those it may take.
ACTIONS: dict[str, tuple[Callable[..., Json], tuple[str, ...], tuple[str, ...]]] = {
    "create": (create, ("title",), EDITABLE),
    "get": (get, ("id",), ()),
    "update": (update, ("id",), EDITABLE),
    "clone": (clone, ("id",), ("title", "suite")),
    "delete": (delete, ("ids",), ()),
    "list": (listing, (), ("suite", "sort", "limit")),
    "record": (record, ("id", "outcome"), ("comment",)),
    "runs": (runs, ("id",), ("last",)),
}


@server.tool(
    "Manage manual test cases. Actions:\n"
    "- create (title; optional suite, steps, expected, priority, automated): add a case\n"
    "- get (id): show a case\n"
    "- update (id; any fields of create): change only the fields given\n"
    "- clone (id; optional title, suite): make an independent copy, with no runs\n"
    "- delete (ids): remove cases with their runs. If any id is unknown, nothing is removed\n"
    "- list (optional suite, sort, limit): list cases\n"
    "- record (id, outcome; optional comment): add a run to a case\n"
    "- runs (id; optional last): show a case's runs, oldest first",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    id=string("A case's id, such as TC-1", minLength=1),
    ids=strings("delete: the ids of the cases", minItems=1),
    title=string("What the case checks", minLength=1, maxLength=200),
    suite=string("The case's suite. For list, only cases in this suite", minLength=1, maxLength=100),
    steps=strings("The steps to follow, in order"),
    expected=string("The expected result"),
    priority=string("How important the case is", enum=PRIORITIES),
    automated=boolean("Whether an automated test covers it too"),
    sort=string("list: oldest first (the default), or most important first", enum=["created", "priority"]),
    limit=integer("list: at most this many cases", minimum=1),
    outcome=string("record: how the run went", enum=["passed", "failed", "blocked"]),
    comment=string("record: what the tester saw"),
    last=integer("runs: only this many of the latest runs", minimum=1),
)
def test_cases(action: str, **arguments: Any) -> Json:
    handler, needed, optional = ACTIONS[action]
    if missing := [key for key in needed if key not in arguments]:
        raise Refusal(f"Action '{action}' requires {', '.join(missing)}")
    if extra := [key for key in arguments if key not in needed + optional]:
        raise Refusal(f"Action '{action}' does not take {', '.join(extra)}")
    result = handler(**arguments)
    if action not in ("get", "list", "runs"):
        write_json(FILE, store)
    return {"ok": True, "action": action} | result


server.serve()
