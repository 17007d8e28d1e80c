"""Building-site defects: one tool with an action argument, SN ids, numbered pages, a JSON file read at start."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, now, number, read_json, string, write_json

FAULTS = {
    "id_prefix_matches": (["punchlist"], "An unknown id that starts another id, such as SN-1, acts on that snag."),
    "zero_cost_ignored": (["punchlist"], "An update that sets cost to 0 leaves the old cost."),
    "page_loses_last": (["punchlist"], "Each full page of a list leaves out its last snag."),
    "dry_run_purges": (["punchlist"], "A purge with dry_run removes the snags all the same."),
    "priority_by_alphabet": (["punchlist"], "Sorting by priority gives high, low, medium."),
    "comment_not_saved": (["punchlist"], "A comment is lost on restart unless another write follows."),
    "open_cost_counts_fixed": (["punchlist"], "The summary's open_cost includes the snags that are fixed."),
}
server = Server("punchlist", FAULTS, "Track the snags to fix before handover. They are saved in ~/.punchlist.json.")
FILE = Path.home() / ".punchlist.json"
PRIORITIES = ["high", "medium", "low"]
FIELDS = {"title", "location", "trade", "priority", "cost"}
store: Json = read_json(FILE, {"counter": 0, "snags": []})


def save() -> None:
    write_json(FILE, store)


def find(id: str) -> Json:
    found = [snag for snag in store["snags"] if snag["id"] == id]
    if not found and server.fault("id_prefix_matches"):
        found = [snag for snag in store["snags"] if snag["id"].startswith(id)]
    if not found:
        raise Refusal(f"No snag has the id {id}.")
    return found[0]


def create(**fields: Any) -> Json:
    store["counter"] += 1
    blank = {"title": "", "location": "", "trade": "", "priority": "medium", "cost": 0, "status": "open"}
    snag = {"id": f"SN-{store['counter'] + 100}", **blank, **fields, "created": now(), "comments": []}
    store["snags"].append(snag)
    save()
    return {"snag": snag}


def get(id: str) -> Json:
    return {"snag": find(id)}


def update(id: str, **changes: Any) -> Json:
    snag = find(id)
    if server.fault("zero_cost_ignored") and not changes.get("cost"):
        changes.pop("cost", None)
    snag.update(changes)
    save()
    return {"snag": snag}


def comment(id: str, text: str) -> Json:
    snag = find(id)
    snag["comments"].append({"at": now(), "text": text})
    if not server.fault("comment_not_saved"):
        save()
    return {"snag": snag}


def delete(id: str) -> Json:
    snag = find(id)
    store["snags"].remove(snag)
    save()
    return {"deleted": snag["id"]}


def listing(sort: str = "created", page: int = 1, per_page: int = 20, **filters: str) -> Json:
    found = [snag for snag in store["snags"] if all(snag[field] == value for field, value in filters.items())]
    if sort == "cost":
        found.sort(key=lambda snag: -snag["cost"])
    elif sort == "priority" and server.fault("priority_by_alphabet"):
        found.sort(key=lambda snag: snag["priority"])
    elif sort == "priority":
        found.sort(key=lambda snag: PRIORITIES.index(snag["priority"]))
    end = page * per_page - (1 if server.fault("page_loses_last") else 0)
    pages = -(-len(found) // per_page)
    return {"snags": found[(page - 1) * per_page : end], "total": len(found), "page": page, "pages": pages}


def purge(dry_run: bool = False) -> Json:
    fixed = [snag["id"] for snag in store["snags"] if snag["status"] == "fixed"]
    if not dry_run or server.fault("dry_run_purges"):
        store["snags"] = [snag for snag in store["snags"] if snag["id"] not in fixed]
        save()
    return {"dry_run": dry_run, "would_remove" if dry_run else "removed": fixed}


def summary() -> Json:
    snags = store["snags"]
    waiting = [snag for snag in snags if snag["status"] == "open"]
    cost = sum(snag["cost"] for snag in (snags if server.fault("open_cost_counts_fixed") else waiting))
    return {"open": len(waiting), "fixed": len(snags) - len(waiting), "open_cost": round(cost, 2)}


# Each action's handler, the arguments it needs, and those it may also take.
ACTIONS: dict[str, tuple[Callable[..., Json], set[str], set[str]]] = {
    "create": (create, {"title"}, FIELDS | {"status"}),
    "get": (get, {"id"}, set()),
    "update": (update, {"id"}, FIELDS | {"status"}),
    "comment": (comment, {"id", "text"}, set()),
    "delete": (delete, {"id"}, set()),
    "list": (listing, set(), {"status", "trade", "location", "priority", "sort", "page", "per_page"}),
    "purge": (purge, set(), {"dry_run"}),
    "summary": (summary, set(), set()),
}


@server.tool(
    "Manage the punch list. Actions:\n"
    "- create: add a snag (title; optional location, trade, priority, cost, status)\n"
    "- get: show a snag with its comments (id)\n"
    "- update: change only the fields given (id; any of title, location, trade, priority, cost, status)\n"
    "- comment: add a comment to a snag (id, text)\n"
    "- delete: remove a snag (id)\n"
    "- list: snags that match all the filters exactly (optional status, trade, location, priority, sort, page, "
    "per_page)\n"
    "- purge: remove all the fixed snags (optional dry_run)\n"
    "- summary: the numbers of open and fixed snags, and the cost of the open ones, to two decimals",
    CHANGES,
    action=string("What to do", enum=[*ACTIONS]),
    id=string("The snag's exact id, such as SN-101", minLength=1),
    title=string("What is wrong", minLength=1, maxLength=200),
    location=string("Room or area", maxLength=100),
    trade=string("Who must fix it, such as plumber", maxLength=100),
    priority=string("How urgent; medium for a new snag if not given", enum=PRIORITIES),
    cost=number("Estimated cost of the repair", minimum=0, maximum=10_000_000),
    status=string("Open for a new snag if not given", enum=["open", "fixed"]),
    text=string("For comment: what to say", minLength=1),
    sort=string("For list: oldest, most urgent or dearest first", enum=["created", "priority", "cost"]),
    page=integer("For list: the page, counted from 1", minimum=1),
    per_page=integer("For list: snags on a page, 20 if not given", minimum=1, maximum=100),
    dry_run=boolean("For purge: report what would be removed, and change nothing"),
)
def punchlist(action: str, **arguments: Any) -> Json:
    handler, needed, optional = ACTIONS[action]
    if missing := needed - {*arguments}:
        raise Refusal(f"The action {action} needs {', '.join(sorted(missing))}.")
    if extra := {*arguments} - needed - optional:
        raise Refusal(f"The action {action} does not take {', '.join(sorted(extra))}.")
    return {"ok": True, **handler(**arguments)}


server.serve()
