"""A station's lost property: an event log in the working folder, ticket numbers, plain text, unusual verbs."""

import json
import re
from pathlib import Path
from typing import Any

from stdio import READS, Json, Refusal, Server, integer, string

FAULTS = {
    "replay_skips_discards": (["discard"], "The replay of the log ignores discards, so items return after a restart."),
    "search_is_regex": (["rummage"], "The search text is used as a regular expression, so brackets miss or fail."),
    "search_lowers_one_side": (["rummage"], "Only the query is lowercased, so text with capitals is not found."),
    "relabel_unclaims": (["relabel"], "Relabelling a claimed item clears its claimant."),
    "second_claim_wins": (["reunite"], "A claimed item can be claimed again, which replaces the first claimant."),
    "description_cut": (["hand_in"], "A description is silently cut to 80 characters."),
}
server = Server("lostproperty", FAULTS, "The lost property desk. Its ledger is kept on disk in lost-property.jsonl.")
FILE = Path("lost-property.jsonl")
items: dict[int, Json] = {}
issued = {1000}
TICKET = integer("The item's ticket number.", minimum=1)
FIELDS = {
    "description": string("What the item looks like.", minLength=1, maxLength=2000),
    "found_at": string("Where it was found."),
    "shelf": string("Where it is kept."),
}


def apply(event: Json) -> None:
    ticket = event["ticket"]
    issued.add(ticket)
    if event["kind"] == "discard":
        items.pop(ticket, None)
    else:
        items[ticket] = items.get(ticket, {}) | event["fields"]


def record(kind: str, ticket: int, **fields: Any) -> None:
    event = {"kind": kind, "ticket": ticket, "fields": fields}
    with FILE.open("a") as log:
        log.write(json.dumps(event) + "\n")
    apply(event)


def find(ticket: int) -> Json:
    if ticket not in items:
        raise Refusal(f"No item has ticket {ticket}.")
    return items[ticket]


def matches(text: str, description: str) -> bool:
    if server.fault("search_is_regex"):
        return bool(re.search(text, description, re.IGNORECASE))
    return text.lower() in (description if server.fault("search_lowers_one_side") else description.lower())


@server.tool("Register a found item and issue a ticket for it.", **FIELDS)
def hand_in(description: str, found_at: str = "", shelf: str = "") -> str:
    ticket = max(issued) + 1
    if server.fault("description_cut"):
        description = description[:80]
    record("hand_in", ticket, description=description, found_at=found_at, shelf=shelf, claimant="")
    return f"Handed in. Ticket: {ticket}"


@server.tool("Show all that is known about an item.", READS, ticket=TICKET)
def examine(ticket: int) -> str:
    item = find(ticket)
    return (
        f"Ticket: {ticket}\nDescription: {item['description']}\nFound at: {item['found_at']}\n"
        f"Shelf: {item['shelf']}\nClaimant: {item['claimant'] or '(unclaimed)'}"
    )


@server.tool(
    "List the items, claimed or not, oldest first.",
    READS,
    text=string("Only items whose description contains this plain text, in upper or lower case.", default=""),
)
def rummage(text: str) -> str:
    found = [f"#{key} {item['description']}" for key, item in items.items() if matches(text, item["description"])]
    return "\n".join([f"{len(found)} item(s)", *found])


@server.tool("Correct the given details of an item, and nothing else.", ticket=TICKET, **FIELDS)
def relabel(ticket: int, **changes: Any) -> str:
    find(ticket)
    if server.fault("relabel_unclaims"):
        changes["claimant"] = ""
    record("relabel", ticket, **changes)
    return f"Relabelled ticket {ticket}."


@server.tool(
    "Record that an item went back to its owner. Fails if it has already been claimed.",
    ticket=TICKET,
    claimant=string("Who collected it.", minLength=1),
)
def reunite(ticket: int, claimant: str) -> str:
    if find(ticket)["claimant"] and not server.fault("second_claim_wins"):
        raise Refusal(f"Ticket {ticket} has already been claimed.")
    record("reunite", ticket, claimant=claimant)
    return f"Ticket {ticket} went to {claimant}."


@server.tool("Remove an item from the register for good.", ticket=TICKET)
def discard(ticket: int) -> str:
    find(ticket)
    record("discard", ticket)
    return f"Discarded ticket {ticket}."


for past in map(json.loads, FILE.read_text().splitlines() if FILE.exists() else []):
    if past["kind"] != "discard" or not server.fault("replay_skips_discards"):
        apply(past)
server.serve()
