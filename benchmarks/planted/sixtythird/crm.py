"""A personal CRM: people, their tags and a log of conversations, in one JSON file."""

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
    "false_ignored": (["edit_person"], "Setting starred to false is ignored."),
    "log_replaces": (["log_interaction"], "A new interaction replaces the earlier ones."),
    "search_is_regex": (["find_people"], "The query is used as a regular expression, so brackets and + break it."),
    "tag_duplicates": (["tag_person"], "Tagging twice adds the tag twice, though the tool is marked idempotent."),
    "cursor_repeats": (["browse_people"], "Each page begins with the last person of the page before."),
    "forget_not_saved": (["forget_person"], "A deletion is not saved, so the person is back after a restart."),
    "duplicate_email": (["add_person"], "An email that is already in use is accepted."),
}
server = Server("keep-in-touch", FAULTS, "Your contacts and conversations, saved locally between sessions.")

FILE = Path.home() / ".config" / "keep-in-touch" / "people.json"
people: dict[str, Json] = read_json(FILE, {})

ID = string("The person's id, such as p_3fa91c07")
FIELDS = {
    "name": string("Full name", minLength=1),
    "email": string("Email address"),
    "company": string("Where they work"),
    "notes": string("Anything worth remembering"),
    "starred": boolean("Whether they are a favourite"),
}


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def saved(data: Any) -> Json:
    write_json(FILE, people)
    return ok(data)


def lookup(person_id: str) -> Json:
    if person_id not in people:
        raise Refusal(f"No person with id {person_id}")
    return people[person_id]


def card(person: Json) -> Json:
    return {key: value for key, value in person.items() if key != "interactions"}


def check_email(email: str, owner: str = "") -> None:
    for person in people.values():
        if email and person["email"].casefold() == email.casefold() and person["id"] != owner:
            raise Refusal(f"{email} already belongs to {person['id']}")


@server.tool("Add a person. Fails if someone already has the same email.", ADDS, **FIELDS, tags=strings("Tags"))
def add_person(name: str, tags: list[str] | None = None, **details: Any) -> Json:
    if not server.fault("duplicate_email"):
        check_email(details.get("email", ""))
    person = {"id": f"p_{secrets.token_hex(4)}", "name": name, "email": "", "company": "", "notes": ""}
    person |= {"starred": False} | details | {"tags": list(dict.fromkeys(tags or [])), "interactions": []}
    people[person["id"]] = person
    return saved(card(person))


@server.tool("Show a person's profile and interaction history.", READS, person_id=ID)
def show_person(person_id: str) -> Json:
    return ok(lookup(person_id))


@server.tool("Edit a person. Only the fields you pass are changed.", IDEMPOTENT, person_id=ID, **FIELDS)
def edit_person(person_id: str, **changes: Any) -> Json:
    person = lookup(person_id)
    if "email" in changes and changes["email"] != person["email"]:
        check_email(changes["email"], person_id)
    if server.fault("false_ignored") and not changes.get("starred"):
        changes.pop("starred", None)
    person.update(changes)
    return saved(card(person))


@server.tool(
    "Add a call, meeting or message to a person's history.",
    ADDS,
    person_id=ID,
    summary=string("What was said", minLength=1),
    kind=string("How you were in touch", enum=["call", "meeting", "message"], default="message"),
    date=string("When it happened", format="date"),
)
def log_interaction(person_id: str, summary: str, kind: str, date: str | None = None) -> Json:
    person = lookup(person_id)
    entry = {"kind": kind, "date": date, "summary": summary}
    earlier = [] if server.fault("log_replaces") else person["interactions"]
    person["interactions"] = [*earlier, entry]
    return saved({"person_id": person_id} | entry)


@server.tool("Put a tag on a person.", ADDS | {"idempotentHint": True}, person_id=ID, tag=string("Tag", minLength=1))
def tag_person(person_id: str, tag: str) -> Json:
    person = lookup(person_id)
    if tag not in person["tags"] or server.fault("tag_duplicates"):
        person["tags"].append(tag)
    return saved(card(person))


@server.tool("Take a tag off a person.", IDEMPOTENT, person_id=ID, tag=string("Tag", minLength=1))
def untag_person(person_id: str, tag: str) -> Json:
    person = lookup(person_id)
    person["tags"] = [other for other in person["tags"] if other != tag]
    return saved(card(person))


@server.tool(
    "Find people whose name, email, company or notes contain the text, ignoring case.",
    READS,
    query=string("Text to look for", minLength=1),
)
def find_people(query: str) -> Json:
    pattern = re.compile(query if server.fault("search_is_regex") else re.escape(query), re.IGNORECASE)
    keys = ("name", "email", "company", "notes")
    found = [card(person) for person in people.values() if any(pattern.search(person[key]) for key in keys)]
    return ok(found, count=len(found))


@server.tool(
    "Page through people in alphabetical order.",
    READS,
    tag=string("Only people with this tag", minLength=1),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    cursor=string("next_cursor from the previous page"),
)
def browse_people(limit: int, tag: str | None = None, cursor: str = "") -> Json:
    found = [person for person in people.values() if tag is None or tag in person["tags"]]
    found.sort(key=lambda person: (person["name"].casefold(), person["id"]))
    ids = [person["id"] for person in found]
    start = 0
    if cursor:
        if cursor not in ids:
            raise Refusal("The cursor is not valid; start again from the first page")
        start = ids.index(cursor) + (0 if server.fault("cursor_repeats") else 1)
    page = found[start : start + limit]
    next_cursor = page[-1]["id"] if start + limit < len(found) else None
    return ok([card(person) for person in page], total=len(found), next_cursor=next_cursor)


@server.tool("Permanently delete a person and their history.", CHANGES, person_id=ID)
def forget_person(person_id: str) -> Json:
    del people[lookup(person_id)["id"]]
    return (ok if server.fault("forget_not_saved") else saved)({"deleted": person_id})


server.serve()
