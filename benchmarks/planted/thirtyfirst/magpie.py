"""Long-term memory with a bird's verbs: named trinkets tied by threads, a JSON Lines file and JSON replies."""

import json
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, mapping, string, strings

FAULTS = {
    "details_replaced": (["polish"], "New details replace all the old ones instead of being merged in."),
    "source_dropped": (["hoard"], "The source given for a new trinket is not stored."),
    "limit_before_filter": (["rummage"], "The limit is applied before the filters, so older matches are missed."),
    "treasure_toggles": (["treasure"], "Treasuring a trinket that is already treasured turns the mark off."),
    "rename_strands_threads": (["rechristen"], "Threads that lead to a renamed trinket keep its old name."),
    "threads_not_loaded": (["tie", "peek"], "All threads are gone after a restart."),
    "snip_cuts_all_reasons": (["snip"], "Snipping one thread removes every thread from that trinket to the other."),
}
server = Server("magpie", FAULTS, "Hoard what is worth remembering. The nest is on disk and lasts between sessions.")
NEST = Path.home() / ".magpie" / "nest.jsonl"
NAME = string("The trinket's exact name", minLength=1, maxLength=120)
TEXT = string("What to remember", minLength=1)
LABELS = strings("Labels for finding it again")
SOURCE = string("Where it was learned")
REASON = string("How the first relates to the second, such as depends_on", minLength=1, maxLength=80)
trinkets: dict[str, Json] = {}
threads: list[Json] = []


def load() -> None:
    for line in NEST.read_bytes().splitlines() if NEST.exists() else []:
        record = json.loads(line)
        kind = record.pop("type")
        if kind == "trinket":
            trinkets[record["name"]] = record
        elif kind == ("threads" if server.fault("threads_not_loaded") else "thread"):
            threads.append(record)


def save() -> None:
    records = [{"type": "trinket", **one} for one in trinkets.values()] + [{"type": "thread", **one} for one in threads]
    NEST.parent.mkdir(parents=True, exist_ok=True)
    draft = NEST.with_suffix(".tmp")
    draft.write_text("".join(json.dumps(record) + "\n" for record in records))
    draft.replace(NEST)


def find(name: str) -> Json:
    if name not in trinkets:
        raise Refusal(f"Nothing in the nest is called '{name}'.")
    return trinkets[name]


def require_free(name: str) -> None:
    if name in trinkets:
        raise Refusal(f"The nest already holds '{name}'.")


@server.tool(
    "Store a new memory, a trinket, under a name. Fails if the name is taken.",
    ADDS,
    name=NAME,
    text=TEXT,
    labels=LABELS,
    source=SOURCE,
    details=mapping("Any other facts, as keys and values"),
)
def hoard(name: str, text: str, **more: Any) -> Json:
    require_free(name)
    if server.fault("source_dropped"):
        more.pop("source", None)
    trinkets[name] = {"name": name, "text": text, "labels": [], "source": "", "details": {}, "treasured": False} | more
    save()
    return {"hoarded": trinkets[name]}


@server.tool("Look at one trinket, and the threads from and to it.", READS, name=NAME)
def peek(name: str) -> Json:
    return find(name) | {"threads": [one for one in threads if name in (one["origin"], one["target"])]}


@server.tool(
    "Update a trinket. What is not given stays. Labels replace the old labels; details are merged in, key by key.",
    IDEMPOTENT,
    name=NAME,
    text=TEXT,
    labels=LABELS,
    source=SOURCE,
    details=mapping("Facts to add or overwrite. Other top-level keys are kept"),
)
def polish(name: str, **changes: Any) -> Json:
    trinket = find(name)
    if "details" in changes and not server.fault("details_replaced"):
        changes["details"] = trinket["details"] | changes["details"]
    trinket.update(changes)
    save()
    return {"polished": trinket}


@server.tool(
    "Search the trinkets, most recently hoarded first. All the filters given must match; with none, all trinkets do.",
    READS,
    query=string("Text that the name or the text contains, in any case"),
    label=string("Only trinkets with this label", minLength=1),
    treasured=boolean("Only treasured trinkets, or only the others"),
    limit=integer("Most trinkets to return", minimum=1, maximum=1000, default=20),
)
def rummage(limit: int, query: str = "", label: str = "", treasured: bool | None = None) -> Json:
    pile = [*reversed(trinkets.values())]
    if server.fault("limit_before_filter"):
        pile = pile[:limit]
    found = [
        one
        for one in pile
        if any(query.casefold() in one[field].casefold() for field in ("name", "text"))
        and (not label or label in one["labels"])
        and treasured in (None, one["treasured"])
    ]
    return {"trinkets": found[:limit]}


@server.tool(
    "Mark a trinket as treasured, or take the mark off. Safe to repeat.",
    IDEMPOTENT,
    name=NAME,
    treasured=boolean("False takes the mark off", default=True),
)
def treasure(name: str, treasured: bool) -> Json:
    trinket = find(name)
    trinket["treasured"] = treasured and not (server.fault("treasure_toggles") and trinket["treasured"])
    save()
    return {"name": name, "treasured": trinket["treasured"]}


@server.tool("Rename a trinket. Its threads follow. Fails if the new name is taken.", CHANGES, name=NAME, new_name=NAME)
def rechristen(name: str, new_name: str) -> Json:
    trinket = find(name)
    require_free(new_name)
    trinket["name"] = new_name
    in_order = [*trinkets.values()]
    trinkets.clear()
    trinkets.update({one["name"]: one for one in in_order})
    ends = ["origin"] if server.fault("rename_strands_threads") else ["origin", "target"]
    for thread in threads:
        thread.update({end: new_name for end in ends if thread[end] == name})
    save()
    return {"rechristened": trinket}


@server.tool(
    "Tie a thread from one trinket to another. A pair may have several, with different reasons. Safe to repeat.",
    ADDS | {"idempotentHint": True},
    origin=NAME,
    target=NAME,
    reason=REASON,
)
def tie(origin: str, target: str, reason: str) -> Json:
    thread = {"origin": find(origin)["name"], "target": find(target)["name"], "reason": reason}
    if thread not in threads:
        threads.append(thread)
        save()
    return {"tied": thread}


@server.tool("Remove the one thread with this reason.", CHANGES, origin=NAME, target=NAME, reason=REASON)
def snip(origin: str, target: str, reason: str) -> Json:
    thread = {"origin": origin, "target": target, "reason": reason}
    if thread not in threads:
        raise Refusal("There is no such thread.")
    threads.remove(thread)
    if server.fault("snip_cuts_all_reasons"):
        threads[:] = [one for one in threads if (one["origin"], one["target"]) != (origin, target)]
    save()
    return {"snipped": thread}


@server.tool("Forget a trinket for good, with the threads from and to it.", CHANGES, name=NAME)
def toss(name: str) -> Json:
    del trinkets[find(name)["name"]]
    threads[:] = [one for one in threads if name not in (one["origin"], one["target"])]
    save()
    return {"tossed": name}


load()
server.serve()
