"""Questions put aside during a meeting: one tool with an action argument, held in memory."""

from collections.abc import Callable
from itertools import count
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "shared_tag_list": (["parking_lot"], "Items parked without tags share one list, so tagging one tags them all."),
    "id_from_count": (["parking_lot"], "After a drop, a new item takes the id of an existing one and replaces it."),
    "dry_sweep_sweeps": (["parking_lot"], "A sweep with dry_run removes the settled items."),
    "tag_filter_substring": (["parking_lot"], "The tag filter also matches longer tags that contain it."),
    "limit_before_filter": (["parking_lot"], "limit is applied before the filters, so matching items are missed."),
    "edit_loses_context": (["parking_lot"], "edit accepts a new context and does not store it."),
    "drop_unknown_succeeds": (["parking_lot"], "Dropping an unknown id reports that it was dropped."),
}
server = Server(
    "parkinglot", FAULTS, "Park side questions during a meeting. Items are in memory, for this session only."
)
items: dict[str, Json] = {}
serials = count(1)
NO_TAGS: list[str] = []
TAG = string("For tag and untag, the tag; for list, only items with exactly this tag", minLength=1, maxLength=50)


def find(id: str) -> Json:
    if id not in items:
        raise Refusal(f"No item with id {id}.")
    return items[id]


def park(question: str, context: str = "", raised_by: str = "", tags: list[str] | None = None) -> Json:
    id = f"pl-{len(items) + 1 if server.fault('id_from_count') else next(serials)}"
    own = NO_TAGS if tags is None and server.fault("shared_tag_list") else list(dict.fromkeys(tags or []))
    item = {"id": id, "question": question, "context": context, "raised_by": raised_by, "tags": own}
    items[id] = item | {"state": "open", "answer": None}
    return {"item": items[id]}


def show(id: str) -> Json:
    return {"item": find(id)}


def listing(tag: str = "", state: str = "", limit: int | None = None) -> Json:
    def tagged(item: Json) -> bool:
        return tag in (",".join(item["tags"]) if server.fault("tag_filter_substring") else item["tags"])

    pool = list(items.values())[: limit if server.fault("limit_before_filter") else None]
    found = [item for item in pool if (not tag or tagged(item)) and state in ("", item["state"])]
    return {"items": found[:limit]}


def edit(id: str, **changes: str) -> Json:
    item = find(id)
    fields = ["question", "raised_by"] + ([] if server.fault("edit_loses_context") else ["context"])
    item.update({field: changes[field] for field in fields if field in changes})
    return {"updated": id}


def add_tag(id: str, tag: str) -> Json:
    if tag not in (tags := find(id)["tags"]):
        tags.append(tag)
    return show(id)


def untag(id: str, tag: str) -> Json:
    if tag not in (tags := find(id)["tags"]):
        raise Refusal(f"{id} has no tag {tag}.")
    tags.remove(tag)
    return show(id)


def settle(id: str, answer: str) -> Json:
    if (item := find(id))["state"] == "settled":
        raise Refusal(f"{id} is already settled.")
    item.update(state="settled", answer=answer)
    return show(id)


def drop(id: str) -> Json:
    if not server.fault("drop_unknown_succeeds"):
        find(id)
    items.pop(id, None)
    return {"dropped": id}


def sweep(dry_run: bool = False) -> Json:
    settled = [id for id, item in items.items() if item["state"] == "settled"]
    if not dry_run or server.fault("dry_sweep_sweeps"):
        for id in settled:
            del items[id]
    return {"would_remove" if dry_run else "removed": settled}


# Each action's handler, required arguments and optional arguments.
ACTIONS: dict[str, tuple[Callable[..., Json], list[str], list[str]]] = {
    "park": (park, ["question"], ["context", "raised_by", "tags"]),
    "show": (show, ["id"], []),
    "list": (listing, [], ["tag", "state", "limit"]),
    "edit": (edit, ["id"], ["question", "context", "raised_by"]),
    "tag": (add_tag, ["id", "tag"], []),
    "untag": (untag, ["id", "tag"], []),
    "settle": (settle, ["id", "answer"], []),
    "drop": (drop, ["id"], []),
    "sweep": (sweep, [], ["dry_run"]),
}


@server.tool(
    "Manage the meeting's parked questions. Actions:\n"
    "- park(question, context?, raised_by?, tags?): add a new item\n"
    "- show(id): read one item\n"
    "- list(tag?, state?, limit?): items that match every filter, oldest first\n"
    "- edit(id, question?, context?, raised_by?): change only the fields given\n"
    "- tag(id, tag) and untag(id, tag): add or remove one tag\n"
    "- settle(id, answer): record the answer to an open item\n"
    "- drop(id): delete an item; an unknown id is an error\n"
    "- sweep(dry_run?): delete all settled items",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    id=string("Item id, such as pl-1", minLength=1),
    question=string("The question", minLength=1, maxLength=500),
    context=string("What was being discussed", maxLength=5000),
    raised_by=string("Who asked", maxLength=100),
    tags={"type": "array", "description": "Tags for a new item", "items": TAG | {"description": "A tag"}},
    tag=TAG,
    answer=string("What was decided", minLength=1, maxLength=5000),
    state=string("List only items in this state", enum=["open", "settled"]),
    limit=integer("List at most this many of the matching items", minimum=1),
    dry_run=boolean("Only say what sweep would delete"),
)
def parking_lot(action: str, **given: Any) -> Json:
    handler, required, optional = ACTIONS[action]
    if missing := [name for name in required if name not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}.")
    if extra := [name for name in given if name not in required + optional]:
        raise Refusal(f"{action} does not take {', '.join(extra)}.")
    return {"ok": True} | handler(**given)


server.serve()
