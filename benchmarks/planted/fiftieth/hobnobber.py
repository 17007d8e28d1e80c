"""A personal CRM: contacts and the dealings with them, in one JSON file, with camelCase tools."""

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
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "blank_ignored": (["updateContact"], "An empty string is ignored, so a company or phone can't be cleared."),
    "custom_fields_replaced": (["updateContact"], "customFields replaces the whole map, losing the keys not given."),
    "id_from_count": (["createContact"], "Ids come from the count, so after a delete a new contact replaces one."),
    "phone_loses_zeros": (["createContact"], "A phone number loses its leading zeros and plus sign."),
    "false_filter_ignored": (["listContacts"], "starred: false is taken for no filter and lists starred ones too."),
    "last_page_uncounted": (["listContacts"], "totalPages rounds down, leaving out a last page that isn't full."),
    "latest_are_earliest": (["getInteractions"], "The limit is applied before the sort, keeping the first logged."),
}
server = Server("hobnobber", FAULTS, structured=True)
FILE = Path.home() / ".config" / "hobnobber" / "crm.json"
data: Json = read_json(FILE, {"issued": 0, "contacts": {}, "interactions": {}})
contacts: dict[str, Json] = data["contacts"]
CONTACT_ID = string("Id of the contact, as createContact returned it", minLength=1)
FIELDS = {
    "fullName": string("The person's name", minLength=1, maxLength=200),
    "company": string("Employer; empty for none", maxLength=200),
    "phone": string("Phone number, stored as written; empty for none", maxLength=60),
    "starred": boolean("Whether this is a key contact"),
    "customFields": mapping("Any other facts, by name"),
}


def contact_of(contactId: str) -> Json:
    if contactId not in contacts:
        raise Refusal(f"Contact not found: {contactId}")
    return contacts[contactId]


@server.tool("Create a new contact. Several may share a name.", ADDS, **FIELDS)
def createContact(fullName: str, **given: Any) -> Json:
    data["issued"] += 1
    contactId = f"ct_{len(contacts) + 1 if server.fault('id_from_count') else data['issued']}"
    blank = {"company": "", "phone": "", "starred": False, "customFields": {}}
    contact = {"contactId": contactId, "fullName": fullName, **blank, **given}
    if server.fault("phone_loses_zeros"):
        contact["phone"] = contact["phone"].lstrip("+0")
    contacts[contactId] = contact
    data["interactions"][contactId] = []
    write_json(FILE, data)
    return {"success": True, "contactId": contactId}


@server.tool("Get a contact's details.", READS, contactId=CONTACT_ID)
def getContact(contactId: str) -> Json:
    return {"contact": contact_of(contactId)}


@server.tool(
    "Update the given fields of a contact. customFields is merged: keys that you leave out are kept.",
    IDEMPOTENT,
    contactId=CONTACT_ID,
    **FIELDS,
)
def updateContact(contactId: str, **changes: Any) -> Json:
    contact = contact_of(contactId)
    if server.fault("blank_ignored"):
        changes = {key: value for key, value in changes.items() if value != ""}
    if "customFields" in changes and not server.fault("custom_fields_replaced"):
        changes["customFields"] = contact["customFields"] | changes["customFields"]
    contact.update(changes)
    write_json(FILE, data)
    return {"success": True, "contactId": contactId}


@server.tool("Delete a contact and their interactions.", CHANGES, contactId=CONTACT_ID)
def deleteContact(contactId: str) -> Json:
    contact_of(contactId)
    del contacts[contactId], data["interactions"][contactId]
    write_json(FILE, data)
    return {"success": True, "contactId": contactId}


@server.tool(
    "List contacts a page at a time, oldest first.",
    READS,
    starred=boolean("true for starred contacts only, false for the others only; omit for all"),
    page=integer("Page number, from 1", minimum=1, default=1),
    pageSize=integer("Contacts on a page", minimum=1, maximum=100, default=25),
)
def listContacts(page: int, pageSize: int, starred: bool | None = None) -> Json:
    if server.fault("false_filter_ignored"):
        starred = starred or None
    found = [one for one in contacts.values() if starred in (None, one["starred"])]
    pages = (len(found) + (0 if server.fault("last_page_uncounted") else pageSize - 1)) // pageSize
    shown = found[(page - 1) * pageSize : page * pageSize]
    return {"contacts": shown, "page": page, "totalPages": max(pages, 1), "totalCount": len(found)}


@server.tool(
    "Log a call, meeting or email with a contact.",
    ADDS,
    contactId=CONTACT_ID,
    date=string("When it took place", format="date"),
    channel=string("How it took place", enum=["call", "meeting", "email"], default="call"),
    summary=string("What was said", minLength=1, maxLength=5000),
)
def logInteraction(contactId: str, date: str, channel: str, summary: str) -> Json:
    contact_of(contactId)
    interaction = {"date": date, "channel": channel, "summary": summary}
    data["interactions"][contactId].append(interaction)
    write_json(FILE, data)
    return {"success": True, "interaction": interaction}


@server.tool(
    "Get the most recent interactions with a contact, latest date first.",
    READS,
    contactId=CONTACT_ID,
    limit=integer("Most interactions to return", minimum=1, default=20),
)
def getInteractions(contactId: str, limit: int) -> Json:
    contact_of(contactId)
    logged = data["interactions"][contactId]
    if server.fault("latest_are_earliest"):
        logged = logged[:limit]
    return {"interactions": sorted(logged, key=lambda one: one["date"])[::-1][:limit]}


server.serve()
