"""A personal address book with a log of conversations, kept in one JSON file."""

import re
import secrets
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "cannot_unstar": (["amend_person"], "starred=false is ignored, so a star can't be taken off."),
    "lookup_is_regex": (["lookup"], "The text is used as a regular expression, so brackets and + miss or fail."),
    "labels_doubled": (["label_person"], "A label that the person already has is added again."),
    "log_keeps_last": (["log_conversation"], "A new conversation replaces the earlier ones."),
    "merge_loses_log": (["merge_people"], "The duplicate's conversations are lost in a merge."),
    "cursor_repeats": (["browse_people"], "Each page after the first starts with the last person of the one before."),
    "forget_not_saved": (["forget_person"], "The removal isn't written, so the person is back after a restart."),
}
server = Server("rolodex", FAULTS, "Your address book, saved in ~/.rolodex/people.json.")

FILE = Path.home() / ".rolodex" / "people.json"
people: dict[str, Json] = read_json(FILE, {})

PERSON = string("The person's id")
TEXTS = ("email", "phone", "company")
DETAILS = {
    "name": string("Full name", minLength=1),
    "email": string("Email address"),
    "phone": string("Phone number"),
    "company": string("Where they work"),
    "starred": boolean("Whether they are a favourite"),
}


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def saved(data: Any) -> Json:
    write_json(FILE, people)
    return ok(data)


def find(person_id: str) -> Json:
    if person_id not in people:
        raise Refusal(f"Person not found: {person_id}")
    return people[person_id]


def card(person: Json) -> Json:
    return {key: value for key, value in person.items() if key != "conversations"}


def by_name() -> list[Json]:
    return sorted(people.values(), key=lambda person: (person["name"].casefold(), person["id"]))


@server.tool("Add someone to the address book.", ADDS, **DETAILS, labels=strings("Labels, such as 'supplier'"))
def remember_person(name: str, labels: list[str] | None = None, **details: Any) -> Json:
    person = {"id": f"p_{secrets.token_hex(5)}", "name": name, **dict.fromkeys(TEXTS, ""), "starred": False}
    person |= details | {"labels": [*dict.fromkeys(labels or [])], "conversations": []}
    people[person["id"]] = person
    return saved(person)


@server.tool("Everything known about one person, conversations included.", READS, person_id=PERSON)
def show_person(person_id: str) -> Json:
    return ok(find(person_id))


@server.tool("Change a person's details. Omitted fields stay as they are.", IDEMPOTENT, person_id=PERSON, **DETAILS)
def amend_person(person_id: str, **details: Any) -> Json:
    person = find(person_id)
    if server.fault("cannot_unstar") and not details.get("starred"):
        details.pop("starred", None)
    person.update(details)
    return saved(person)


@server.tool(
    "Browse the address book in order of name.",
    READS,
    label=string("Only people with this label"),
    page_size=integer("People per page", minimum=1, maximum=100, default=20),
    cursor=string("next_cursor from the page before"),
)
def browse_people(page_size: int, label: str | None = None, cursor: str = "") -> Json:
    if cursor and not re.fullmatch("c[0-9]{1,9}", cursor):
        raise Refusal("Invalid cursor.")
    found = [person for person in by_name() if label is None or label in person["labels"]]
    start = int(cursor[1:]) if cursor else 0
    end = start + page_size
    following = end - 1 if server.fault("cursor_repeats") else end
    next_cursor = f"c{following}" if end < len(found) else None
    return ok([card(person) for person in found[start:end]], total=len(found), next_cursor=next_cursor)


@server.tool(
    "Find people whose name, email, phone or company contains some text. Ignores case.",
    READS,
    text=string("Text to look for", minLength=1),
)
def lookup(text: str) -> Json:
    pattern = re.compile(text if server.fault("lookup_is_regex") else re.escape(text), re.IGNORECASE)
    found = [person for person in by_name() if any(pattern.search(person[key]) for key in ("name", *TEXTS))]
    return ok([card(person) for person in found], total=len(found))


@server.tool(
    "Put labels on a person, or take them off.",
    IDEMPOTENT,
    person_id=PERSON,
    add=strings("Labels to put on", default=[]),
    remove=strings("Labels to take off", default=[]),
)
def label_person(person_id: str, add: list[str], remove: list[str]) -> Json:
    person = find(person_id)
    labels = [label for label in person["labels"] + add if label not in remove]
    person["labels"] = labels if server.fault("labels_doubled") else [*dict.fromkeys(labels)]
    return saved(card(person))


@server.tool(
    "Add a call, meeting or message to a person's history.",
    ADDS,
    person_id=PERSON,
    summary=string("What was said", minLength=1),
    channel=string("How you spoke", enum=["call", "meeting", "message"], default="call"),
)
def log_conversation(person_id: str, summary: str, channel: str) -> Json:
    person = find(person_id)
    entry = {"channel": channel, "summary": summary}
    earlier = [] if server.fault("log_keeps_last") else person["conversations"]
    person["conversations"] = [*earlier, entry]
    return saved(entry)


@server.tool(
    "Merge a duplicate into another person, then delete it. Its labels and conversations move over, "
    "and its email, phone and company fill any blanks.",
    CHANGES,
    keep_id=string("Id of the person to keep"),
    duplicate_id=string("Id of the duplicate"),
)
def merge_people(keep_id: str, duplicate_id: str) -> Json:
    kept, duplicate = find(keep_id), find(duplicate_id)
    if kept is duplicate:
        raise Refusal("A person can't be merged with themselves.")
    kept.update({key: kept[key] or duplicate[key] for key in TEXTS})
    kept["labels"] = [*dict.fromkeys(kept["labels"] + duplicate["labels"])]
    if not server.fault("merge_loses_log"):
        kept["conversations"] += duplicate["conversations"]
    del people[duplicate_id]
    return saved(kept)


@server.tool("Permanently delete a person and their history.", CHANGES, person_id=PERSON)
def forget_person(person_id: str) -> Json:
    del people[find(person_id)["id"]]
    reply = {"deleted": person_id}
    return ok(reply) if server.fault("forget_not_saved") else saved(reply)


server.serve()
