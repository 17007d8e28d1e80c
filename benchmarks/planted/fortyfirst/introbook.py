"""A personal CRM: camelCase tools, random ids, custom fields, page tokens and one JSON file."""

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
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "phone_dropped": (["createPerson"], "The phone number given for a new person is not stored."),
    "update_allows_taken_email": (["updatePerson"], "An update accepts an email address that another person has."),
    "custom_fields_replaced": (["setCustomField"], "Setting one custom field removes the person's others."),
    "last_contact_goes_back": (
        ["logInteraction", "getPerson"],
        "lastContacted is the date of the interaction logged last instead of the latest date.",
    ),
    "interactions_not_saved": (["logInteraction"], "Interactions are left out of the file, so a restart loses them."),
    "token_skips_one": (["listPeople"], "Each page after the first starts one person too late."),
    "tag_by_substring": (["listPeople"], "The tag filter also matches longer tags that contain it."),
}
server = Server("introbook", FAULTS, "Remember people and your dealings with them. Everything is saved to disk.")
FILE = Path.home() / ".config" / "introbook" / "people.json"
ID = string("The person's id, from createPerson or listPeople", minLength=1)
FIELDS = {
    "fullName": string("The person's name", minLength=1, maxLength=200),
    "email": string("Email address, unique whatever its case; empty for none", maxLength=254),
    "phone": string("Phone number, in any format", maxLength=100),
    "company": string("Where they work", maxLength=200),
    "tags": strings("The whole list of the person's tags"),
}
book = read_json(FILE, {"people": {}, "created": 0})


def save() -> None:
    people = book["people"]
    if server.fault("interactions_not_saved"):
        people = {key: person | {"interactions": []} for key, person in people.items()}
    write_json(FILE, book | {"people": people})


def find(person_id: str) -> Json:
    if person_id not in book["people"]:
        raise Refusal(f"No person has the id {person_id}.")
    return book["people"][person_id]


def summary(person: Json) -> Json:
    days = [interaction["date"] for interaction in person["interactions"]]
    if not server.fault("last_contact_goes_back"):
        days.sort()
    fields = {field: value for field, value in person.items() if field not in ("serial", "interactions")}
    return fields | {"lastContacted": days[-1] if days else None}


def check_email(email: str, own_id: str = "") -> None:
    for person in book["people"].values():
        if email and person["id"] != own_id and person["email"].casefold() == email.casefold():
            raise Refusal(f"{email} already belongs to {person['id']}.")


@server.tool("Add a person. Fails if another person has the email address.", ADDS, **FIELDS)
def createPerson(fullName: str, **details: Any) -> Json:
    check_email(details.get("email", ""))
    if server.fault("phone_dropped"):
        details.pop("phone", None)
    book["created"] += 1
    person_id = f"per_{secrets.token_hex(8)}"
    blank = {"email": "", "phone": "", "company": "", "tags": [], "customFields": {}, "interactions": []}
    book["people"][person_id] = {"id": person_id, "serial": book["created"], "fullName": fullName} | blank | details
    save()
    return {"ok": True, "personId": person_id}


@server.tool(
    "Get a person with their interactions, in the order logged. lastContacted is the latest date among those.",
    READS,
    personId=ID,
)
def getPerson(personId: str) -> Json:
    person = find(personId)
    return summary(person) | {"interactions": person["interactions"]}


@server.tool(
    "Change only the fields given. Fails if another person has the email address.",
    IDEMPOTENT,
    personId=ID,
    **FIELDS,
)
def updatePerson(personId: str, **changes: Any) -> Json:
    person = find(personId)
    if not server.fault("update_allows_taken_email"):
        check_email(changes.get("email", ""), personId)
    person.update(changes)
    save()
    return {"ok": True, "personId": personId}


@server.tool(
    "Set one custom field on a person, replacing any value that this field has.",
    IDEMPOTENT,
    personId=ID,
    fieldName=string("Such as birthday or timezone", minLength=1, maxLength=100),
    value=string("The field's value"),
)
def setCustomField(personId: str, fieldName: str, value: str) -> Json:
    person = find(personId)
    kept = {} if server.fault("custom_fields_replaced") else person["customFields"]
    person["customFields"] = kept | {fieldName: value}
    save()
    return {"ok": True, "personId": personId}


@server.tool(
    "Log a call, meeting or message with a person.",
    ADDS,
    personId=ID,
    date=string("The day it happened", format="date"),
    channel=string("How you were in touch", enum=["call", "meeting", "message"], default="meeting"),
    notes=string("What was said", minLength=1),
)
def logInteraction(personId: str, date: str, channel: str, notes: str) -> Json:
    interactions = find(personId)["interactions"]
    interactions.append({"date": date, "channel": channel, "notes": notes})
    save()
    return {"ok": True, "personId": personId, "interactionCount": len(interactions)}


@server.tool(
    "List the people who match all the filters, in the order they were added.",
    READS,
    tag=string("Only people who have exactly this tag", minLength=1),
    query=string("Only people whose name, email or company contains this text, ignoring case"),
    pageSize=integer("People on a page", minimum=1, maximum=100, default=25),
    pageToken=string("nextPageToken from the page before", pattern="^p[0-9]{1,9}$"),
)
def listPeople(pageSize: int, tag: str = "", query: str = "", pageToken: str = "p0") -> Json:
    def matches(person: Json) -> bool:
        tags = ",".join(person["tags"]) if server.fault("tag_by_substring") else person["tags"]
        texts = [person[field].casefold() for field in ("fullName", "email", "company")]
        return (not tag or tag in tags) and any(query.casefold() in text for text in texts)

    found = [person for person in book["people"].values() if matches(person)]
    later = [person for person in found if person["serial"] > int(pageToken[1:])]
    last = pageSize if server.fault("token_skips_one") else pageSize - 1
    token = f"p{later[last]['serial']}" if len(later) > pageSize else None
    return {"people": list(map(summary, later[:pageSize])), "totalCount": len(found), "nextPageToken": token}


@server.tool("Delete a person, with their custom fields and interactions.", CHANGES, personId=ID)
def deletePerson(personId: str) -> Json:
    del book["people"][find(personId)["id"]]
    save()
    return {"ok": True, "personId": personId}


server.serve()
