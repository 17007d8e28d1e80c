"""A time bank where neighbours pay each other in minutes: an event log on disk, handles and numbered entries."""

import json
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "reversed_twice": (["reverse_exchange"], "An exchange can be reversed again, which refunds it twice."),
    "retry_posts_again": (["record_exchange", "statement"], "Repeating a call with its reference posts it again."),
    "self_exchange_mints": (["record_exchange", "show_member"], "An exchange with oneself is taken, and adds minutes."),
    "amendments_not_replayed": (["amend_member", "show_member"], "Changes to a member are lost at a restart."),
    "tail_balance_from_zero": (["statement"], "With recent, the running balance starts from zero at the excerpt."),
    "service_truncated": (["record_exchange", "show_exchange"], "A service is silently cut to 60 characters."),
}
server = Server(
    "neighbourhours", FAULTS, "A time bank. Members start at 0 and may go into debt. The books are on disk."
)
LOG = Path.home() / ".neighbourhours" / "events.jsonl"
HANDLE = string("A member's handle, such as ana-b", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=60)
NAME = string("Full name", minLength=1, maxLength=100)
OFFERS = string("What the member can help with")
ENTRY = integer("The entry's number", minimum=1)
members: dict[str, Json] = {}
balances: dict[str, int] = {}
entries: list[Json] = []


def apply(kind: str, data: Json) -> None:
    if kind == "enrolled":
        members[data["handle"]], balances[data["handle"]] = data, 0
    elif kind == "amended":
        members[data["handle"]].update(data)
    else:
        entries.append(data)
        earned, spent = balances[data["provider"]] + data["minutes"], balances[data["recipient"]] - data["minutes"]
        balances[data["recipient"]], balances[data["provider"]] = spent, earned


def commit(kind: str, data: Json) -> None:
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("a") as log:
        log.write(json.dumps([kind, data]) + "\n")
    apply(kind, data)


def replay() -> None:
    for kind, data in map(json.loads, LOG.read_bytes().splitlines() if LOG.exists() else []):
        if kind != "amended" or not server.fault("amendments_not_replayed"):
            apply(kind, data)


def member(handle: str) -> Json:
    if handle not in members:
        raise Refusal(f"Nobody is enrolled as {handle}.")
    return members[handle] | {"balance_minutes": balances[handle]}


def exchange(entry: int) -> Json:
    if entry > len(entries):
        raise Refusal(f"There is no entry {entry}.")
    return entries[entry - 1]


def post(fields: Json) -> Json:
    commit("posted", {"entry": len(entries) + 1} | fields)
    return entries[-1]


@server.tool("Enrol a new member. Fails if the handle is taken.", ADDS, handle=HANDLE, name=NAME, offers=OFFERS)
def enrol_member(handle: str, name: str, offers: str = "") -> Json:
    if handle in members:
        raise Refusal(f"The handle {handle} is taken.")
    commit("enrolled", {"handle": handle, "name": name, "offers": offers})
    return member(handle)


@server.tool("Change a member's name or offers; the rest stays.", IDEMPOTENT, handle=HANDLE, name=NAME, offers=OFFERS)
def amend_member(handle: str, **changes: Any) -> Json:
    member(handle)
    commit("amended", {"handle": handle} | changes)
    return member(handle)


@server.tool("Show a member and their balance.", READS, handle=HANDLE)
def show_member(handle: str) -> Json:
    return member(handle)


@server.tool("List all members by handle. Their balances always add up to zero.", READS)
def roll_call() -> list[Json]:
    return [member(handle) for handle in sorted(members)]


@server.tool(
    "Record help given by one member to another: the provider earns the minutes and the recipient pays them. "
    "Safe to retry: the same call again returns the first entry. A reference cannot be used for a different exchange.",
    ADDS | {"idempotentHint": True},
    reference=string("Your own unique reference for this exchange", minLength=1, maxLength=100),
    provider=HANDLE | {"description": "Handle of the member who helped"},
    recipient=HANDLE | {"description": "Handle of the member who was helped; not the provider"},
    minutes=integer("Time spent", minimum=1, maximum=6000),
    service=string("What was done", minLength=1, maxLength=500),
)
def record_exchange(reference: str, provider: str, recipient: str, minutes: int, service: str) -> Json:
    member(provider)
    member(recipient)
    if provider == recipient and not server.fault("self_exchange_mints"):
        raise Refusal("The provider and the recipient must be different members.")
    if server.fault("service_truncated"):
        service = service[:60]
    fields = {"reference": reference, "provider": provider, "recipient": recipient, "minutes": minutes}
    fields |= {"service": service, "reverses": None}
    if first := next((old for old in entries if old["reference"] == reference), None):
        if not fields.items() <= first.items():
            raise Refusal(f"That reference belongs to entry {first['entry']}.")
        if not server.fault("retry_posts_again"):
            return first
    return post(fields)


@server.tool("Show one entry of the books.", READS, entry=ENTRY)
def show_exchange(entry: int) -> Json:
    return exchange(entry)


@server.tool(
    "Undo an exchange by posting an opposite entry; the original stays. Fails if it has been reversed already, "
    "or is itself a reversal.",
    CHANGES,
    entry=ENTRY,
)
def reverse_exchange(entry: int) -> Json:
    old = exchange(entry)
    if old["reverses"]:
        raise Refusal(f"Entry {entry} is itself a reversal.")
    if any(other["reverses"] == entry for other in entries) and not server.fault("reversed_twice"):
        raise Refusal(f"Entry {entry} has been reversed already.")
    sides = {"reference": None, "provider": old["recipient"], "recipient": old["provider"]}
    return post(sides | {"minutes": old["minutes"], "service": old["service"], "reverses": entry})


@server.tool(
    "List a member's entries, oldest first, each with the member's balance after it.",
    READS,
    handle=HANDLE,
    recent=integer("Only this many of the latest entries", minimum=1),
)
def statement(handle: str, recent: int = 0) -> Json:
    member(handle)
    own = [entry for entry in entries if handle in (entry["provider"], entry["recipient"])]
    lines, balance = [], 0
    for entry in own[-recent:] if server.fault("tail_balance_from_zero") else own:
        balance += entry["minutes"] if entry["provider"] == handle else -entry["minutes"]
        lines.append(entry | {"balance_after": balance})
    return {"handle": handle, "entries": lines[-recent:], "entries_in_all": len(own)}


replay()
server.serve()
