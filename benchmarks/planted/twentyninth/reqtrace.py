"""Product requirements and their dependencies: one tool with an action argument, a JSON file and REQ keys."""

from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, read_json, string, write_json

FAULTS = {
    "unlink_clears_all": (["requirement"], "unlink removes all of the requirement's dependencies, not the one named."),
    "delete_leaves_links": (["requirement"], "After delete, other requirements still depend on the deleted one."),
    "priority_filter_ignored": (["requirement"], "list ignores its priority filter."),
    "update_creates": (["requirement"], "update with an unknown id creates a requirement instead of failing."),
    "status_not_saved": (["requirement"], "Status is left out of the file, so all are proposed after a restart."),
    "long_cycle_allowed": (["requirement"], "link accepts a cycle that runs through three or more requirements."),
}
server = Server("reqtrace", FAULTS, "Track requirements and what they depend on. They are saved to disk.")
FILE = Path.home() / ".reqtrace" / "requirements.json"
FIELDS = ("title", "rationale", "priority", "status")
BLANK = {"title": "", "rationale": "", "priority": "should", "status": "proposed"}
ACTIONS = {  # the arguments that an action needs, and those that it may also take
    "create": (("title",), FIELDS),
    "get": (("id",), ()),
    "update": (("id",), FIELDS),
    "delete": (("id",), ()),
    "list": ((), ("priority", "status")),
    "link": (("id", "target"), ()),
    "unlink": (("id", "target"), ()),
}
stored = read_json(FILE, {"last": 0, "items": []})
items: dict[str, Json] = {item["id"]: {"id": item["id"]} | BLANK | item for item in stored["items"]}


def save() -> None:
    skipped = "status" if server.fault("status_not_saved") else ""
    rows = [{key: value for key, value in item.items() if key != skipped} for item in items.values()]
    write_json(FILE, {"last": stored["last"], "items": rows})


def load(id: str) -> Json:
    if id not in items:
        raise Refusal(f"Requirement {id} not found.")
    return items[id]


def reaches(start: str, goal: str) -> bool:
    seen, waiting = set(), [start]
    while waiting:
        if (id := waiting.pop()) not in seen and id in items:
            seen.add(id)
            waiting += items[id]["depends_on"]
    return goal in seen


def do_create(**fields: str) -> Json:
    stored["last"] += 1
    id = f"REQ-{stored['last']}"
    items[id] = {"id": id} | BLANK | fields | {"depends_on": []}
    return items[id]


def do_update(id: str, **fields: str) -> Json:
    if server.fault("update_creates"):
        items.setdefault(id, {"id": id} | BLANK | {"depends_on": []})
    load(id).update(fields)
    return items[id]


def do_delete(id: str) -> Json:
    load(id)
    del items[id]
    if not server.fault("delete_leaves_links"):
        for item in items.values():
            item["depends_on"] = [other for other in item["depends_on"] if other != id]
    return {"deleted": id}


def do_list(**filters: str) -> Json:
    if server.fault("priority_filter_ignored"):
        filters.pop("priority", None)
    found = [item for item in items.values() if all(item[key] == value for key, value in filters.items())]
    return {"requirements": found, "count": len(found)}


def do_link(id: str, target: str) -> Json:
    item, other = load(id), load(target)
    direct = id == target or id in other["depends_on"]
    if direct or (reaches(target, id) and not server.fault("long_cycle_allowed")):
        raise Refusal(f"Linking {id} to {target} would make a cycle.")
    if target not in item["depends_on"]:
        item["depends_on"].append(target)
    return item


def do_unlink(id: str, target: str) -> Json:
    item = load(id)
    if target not in item["depends_on"]:
        raise Refusal(f"{id} does not depend on {target}.")
    item["depends_on"].remove(target)
    if server.fault("unlink_clears_all"):
        item["depends_on"] = []
    return item


@server.tool(
    "Manage requirements. create: needs title, and takes rationale, priority and status. get: needs id. "
    "update: changes the fields given on an existing id. delete: removes id and every link to it. "
    "list: oldest first, with optional priority and status filters that combine. "
    "link: makes id depend on target, and fails if that would make a cycle. unlink: removes that one dependency.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    id=string("Requirement key, such as REQ-1", pattern="^REQ-[0-9]{1,9}$"),
    target=string("Key of the requirement that id depends on", pattern="^REQ-[0-9]{1,9}$"),
    title=string("What the product has to do", minLength=1, maxLength=300),
    rationale=string("Why it is needed"),
    priority=string("MoSCoW priority; should, for a new one", enum=["must", "should", "could", "wont"]),
    status=string("Status; proposed, for a new one", enum=["proposed", "approved", "built", "verified"]),
)
def requirement(action: str, **given: Any) -> Json:
    needed, optional = ACTIONS[action]
    if missing := [key for key in needed if key not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}.")
    if extra := [key for key in given if key not in needed + optional]:
        raise Refusal(f"{action} does not take {', '.join(extra)}.")
    reads = {"get": load, "list": do_list}
    if action in reads:
        return reads[action](**given)
    writes = {"create": do_create, "update": do_update, "delete": do_delete, "link": do_link, "unlink": do_unlink}
    reply = writes[action](**given)
    save()
    return reply


server.serve()
