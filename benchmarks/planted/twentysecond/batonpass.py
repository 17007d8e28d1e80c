"""Handoffs of work between agents, served in parallel from a JSON file, with keys such as HO-7."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "offers_race": (["offer_handoff"], "Offers made at the same time take no lock, so some are lost."),
    "accept_steals": (["accept_handoff"], "A handoff held by one agent can be accepted by another."),
    "context_replaced": (["merge_context"], "Merging context drops the keys that were not given."),
    "watch_duplicates": (["watch_handoff"], "Watching twice lists the agent twice, though the tool is idempotent."),
    "return_keeps_holder": (["return_handoff"], "A returned handoff is offered again but still names its holder."),
    "priority_zero_defaulted": (["offer_handoff"], "A priority of 0 is stored as the default, 2."),
}
server = Server("batonpass", FAULTS, "Pass work between agents. Handoffs survive restarts; calls may run concurrently.")
FILE = Path.home() / ".batonpass" / "handoffs.json"
LOCK = threading.Lock()
KEY = string("The handoff's key, such as HO-1")
AGENT = string("Your agent name", minLength=1, maxLength=100)


@contextmanager
def editing(locked: bool = True) -> Iterator[Json]:
    with LOCK if locked else nullcontext():
        handoffs = read_json(FILE, {})
        yield handoffs
        write_json(FILE, handoffs)


def find(handoffs: Json, key: str) -> Json:
    if key not in handoffs:
        raise Refusal(f"not_found: no handoff {key}")
    return handoffs[key]


def held(handoffs: Json, key: str, agent: str) -> Json:
    handoff = find(handoffs, key)
    if handoff["state"] != "accepted" or handoff["holder"] != agent:
        raise Refusal(f"conflict: {agent} is not working on {key}")
    return handoff


@server.tool(
    "Offer a piece of work for another agent to pick up.",
    ADDS,
    agent=AGENT,
    goal=string("What should be done", minLength=1),
    context=mapping("Facts that the next agent needs, by name"),
    priority=integer("0 is the most urgent, 4 the least", minimum=0, maximum=4, default=2),
)
def offer_handoff(agent: str, goal: str, priority: int, context: Json | None = None) -> Json:
    if server.fault("priority_zero_defaulted"):
        priority = priority or 2
    with editing(locked=not server.fault("offers_race")) as handoffs:
        key = f"HO-{len(handoffs) + 1}"
        handoffs[key] = {
            "key": key,
            "goal": goal,
            "offered_by": agent,
            "priority": priority,
            "context": context or {},
            "state": "offered",
            "holder": None,
            "outcome": None,
            "watchers": [],
        }
        return handoffs[key]


@server.tool("Read one handoff in full.", READS, key=KEY)
def inspect_handoff(key: str) -> Json:
    return find(read_json(FILE, {}), key)


@server.tool(
    "Summarise handoffs, most urgent first and then oldest first.",
    READS,
    state=string("Only those in this state", enum=["offered", "accepted", "finished"]),
    watcher=string("Only those that this agent watches"),
)
def survey_handoffs(state: str | None = None, watcher: str | None = None) -> list[Json]:
    handoffs = sorted(read_json(FILE, {}).values(), key=lambda handoff: handoff["priority"])
    return [
        {field: handoff[field] for field in ("key", "goal", "priority", "state", "holder")}
        for handoff in handoffs
        if state in (None, handoff["state"]) and watcher in (None, *handoff["watchers"])
    ]


@server.tool("Take a handoff. Fails if it is finished, or if another agent holds it.", IDEMPOTENT, key=KEY, agent=AGENT)
def accept_handoff(key: str, agent: str) -> Json:
    with editing() as handoffs:
        handoff = find(handoffs, key)
        if handoff["state"] == "finished":
            raise Refusal(f"conflict: {key} is finished")
        if handoff["state"] == "accepted" and handoff["holder"] != agent and not server.fault("accept_steals"):
            raise Refusal(f"conflict: {key} is held by {handoff['holder']}")
        handoff.update(state="accepted", holder=agent)
        return handoff


@server.tool("Give back a handoff that you hold. It is offered again, with no holder.", CHANGES, key=KEY, agent=AGENT)
def return_handoff(key: str, agent: str) -> Json:
    with editing() as handoffs:
        handoff = held(handoffs, key, agent)
        handoff["state"] = "offered"
        if not server.fault("return_keeps_holder"):
            handoff["holder"] = None
        return handoff


@server.tool(
    "Finish a handoff that you hold, and record the outcome.",
    CHANGES,
    key=KEY,
    agent=AGENT,
    outcome=string("What came of the work", minLength=1),
)
def finish_handoff(key: str, agent: str, outcome: str) -> Json:
    with editing() as handoffs:
        handoff = held(handoffs, key, agent)
        handoff.update(state="finished", outcome=outcome)
        return handoff


@server.tool(
    "Set top-level keys in a handoff's context. Its other keys are kept.",
    IDEMPOTENT,
    key=KEY,
    context=mapping("The keys to add or overwrite"),
)
def merge_context(key: str, context: Json) -> Json:
    with editing() as handoffs:
        handoff = find(handoffs, key)
        handoff["context"] = context if server.fault("context_replaced") else handoff["context"] | context
        return handoff


@server.tool("Join the watchers of a handoff.", ADDS | {"idempotentHint": True}, key=KEY, agent=AGENT)
def watch_handoff(key: str, agent: str) -> Json:
    with editing() as handoffs:
        handoff = find(handoffs, key)
        if agent not in handoff["watchers"] or server.fault("watch_duplicates"):
            handoff["watchers"].append(agent)
        return handoff


if __name__ == "__main__":
    server.serve(parallel=True)
