"""A lost property office with an event log in JSON Lines, replayed at start. JSON envelopes, UUIDs."""

import json
import re
import uuid
from pathlib import Path
from typing import Any

from stdio import READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "replay_skips_corrections": (["correct_item", "look_up_item"], "Corrections are lost on a restart."),
    "until_exclusive": (["browse_items"], "found_until leaves out items found on that very day."),
    "regex_search": (["match_description"], "The text is read as a regular expression, so brackets don't match."),
    "second_claim_wins": (["release_item"], "An item that was already released is released again to someone else."),
    "keywords_replaced": (["attach_keywords"], "Adding keywords drops the earlier ones."),
    "dispose_dry_run": (["dispose_item"], "A dry run disposes of the item."),
}
server = Server("lost-and-found", FAULTS, "The register of a lost property office. Entries are kept between runs.")
LOG = Path.home() / ".lost-and-found" / "events.jsonl"
items: dict[str, Json] = {}
TICKET = string("The item's ticket.", minLength=1)
FIELDS = {
    "description": string("What the item looks like.", minLength=1),
    "place": string("Where it was found."),
    "found_on": string("The day it was found.", format="date"),
    "valuable": boolean("Whether it goes in the safe."),
}


def apply(kind: str, ticket: str, fields: Json) -> None:
    if kind == "disposed":
        del items[ticket]
    else:
        items[ticket] = items.get(ticket, {"ticket": ticket}) | fields


def record(kind: str, ticket: str, **fields: Any) -> Json:
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("a") as file:
        print(json.dumps({"kind": kind, "ticket": ticket, "fields": fields, "at": now()}), file=file)
    apply(kind, ticket, fields)
    return {"ok": True, "data": items.get(ticket)}


def item(ticket: str) -> Json:
    if ticket not in items:
        raise Refusal(json.dumps({"ok": False, "error": "unknown_ticket"}))
    return items[ticket]


@server.tool("Book in an item that was handed in, and get its ticket.", **FIELDS)
def hand_in_item(description: str, found_on: str, place: str = "", valuable: bool = False) -> Json:
    fields = {"description": description, "found_on": found_on, "place": place, "valuable": valuable}
    return record("found", str(uuid.uuid4()), **fields, keywords=[], status="held", released_to=None)


@server.tool("Get an item by its ticket.", READS, ticket=TICKET)
def look_up_item(ticket: str) -> Json:
    return {"ok": True, "data": item(ticket)}


@server.tool("Correct the given details of an item.", ticket=TICKET, **FIELDS)
def correct_item(ticket: str, **changes: Any) -> Json:
    item(ticket)
    return record("corrected", ticket, **changes)


@server.tool("Add keywords to those that an item has.", ticket=TICKET, keywords=strings("Keywords.", minItems=1))
def attach_keywords(ticket: str, keywords: list[str]) -> Json:
    earlier = item(ticket)["keywords"]
    if server.fault("keywords_replaced"):
        earlier = []
    return record("tagged", ticket, keywords=list(dict.fromkeys(earlier + keywords)))


@server.tool(
    "Browse items, most recently found first.",
    READS,
    status=string("Only items in this state.", enum=["held", "released"]),
    found_from=string("Found on or after this day.", format="date"),
    found_until=string("Found on or before this day.", format="date"),
    skip=integer("Items to skip.", minimum=0, default=0),
    take=integer("Items to return.", minimum=1, maximum=100, default=30),
)
def browse_items(skip: int, take: int, status: str = "", found_from: str = "", found_until: str = "9999-99") -> Json:
    found = [one for one in items.values() if found_from <= one["found_on"] <= found_until]
    if server.fault("until_exclusive"):
        found = [one for one in found if one["found_on"] != found_until]
    found = [one for one in found if status in ("", one["status"])]
    found.sort(key=lambda one: one["found_on"], reverse=True)
    return {"ok": True, "data": found[skip : skip + take], "meta": {"matching": len(found)}}


@server.tool("Find items whose description contains a phrase, in any case.", READS, phrase=string("Text.", minLength=1))
def match_description(phrase: str) -> Json:
    pattern = re.compile(phrase if server.fault("regex_search") else re.escape(phrase), re.IGNORECASE)
    return {"ok": True, "data": [one for one in items.values() if pattern.search(one["description"])]}


@server.tool(
    "Hand an item back to its owner. It stays in the register. Fails if the item was already released.",
    ticket=TICKET,
    released_to=string("Who collected it.", minLength=1),
)
def release_item(ticket: str, released_to: str) -> Json:
    if item(ticket)["status"] == "released" and not server.fault("second_claim_wins"):
        raise Refusal(json.dumps({"ok": False, "error": "already_released"}))
    return record("released", ticket, status="released", released_to=released_to)


@server.tool(
    "Remove an item from the register.",
    ticket=TICKET,
    dry_run=boolean("Only show what would be removed.", default=False),
)
def dispose_item(ticket: str, dry_run: bool) -> Json:
    old = item(ticket)
    if not dry_run or server.fault("dispose_dry_run"):
        record("disposed", ticket)
    return {"ok": True, "data": old, "meta": {"dry_run": dry_run}}


for event in map(json.loads, LOG.read_bytes().splitlines() if LOG.exists() else []):
    if event["kind"] != "corrected" or not server.fault("replay_skips_corrections"):
        apply(event["kind"], event["ticket"], event["fields"])
server.serve()
