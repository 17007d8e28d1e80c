"""A small sales CRM of contacts and their activity, with replies in Markdown."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "id_from_count": (["capture_lead"], "The id is the count plus one, so after a delete a new lead replaces another."),
    "phone_dropped": (["capture_lead"], "The phone number is accepted and never stored."),
    "company_into_title": (["revise_contact"], "A new company is written to the job title instead."),
    "limit_before_filter": (["pipeline"], "The limit is applied before the stage filter, so matches go missing."),
    "merge_loses_activity": (["merge_contacts"], "The duplicate's activity is discarded, not moved."),
    "counter_not_loaded": (["log_activity"], "Activity numbers begin again at restart, overwriting earlier entries."),
}
server = Server("pocket-crm", FAULTS)

STORE = Path.home() / ".local" / "share" / "pocket-crm" / "crm.json"
STAGES = ["lead", "qualified", "proposal", "won", "lost"]
LABELS = {"email": "Email", "phone": "Phone", "company": "Company", "job_title": "Job title", "stage": "Stage"}
CONTACT = integer("Contact number", minimum=1)
DETAILS = {
    "email": string("Email address"),
    "phone": string("Phone number"),
    "company": string("Company name"),
    "job_title": string("Job title"),
    "stage": string("Pipeline stage", enum=STAGES),
}
book: Json = read_json(STORE, {"contacts": {}, "activity": {}, "last_contact": 0, "last_activity": 0})
if server.fault("counter_not_loaded"):
    book["last_activity"] = 0


def saved(message: str) -> str:
    write_json(STORE, book)
    return message


def contact(number: int) -> Json:
    if str(number) not in book["contacts"]:
        raise Refusal(f"There is no contact #{number}.")
    return book["contacts"][str(number)]


def activity_of(number: int) -> list[Json]:
    return [entry for entry in book["activity"].values() if entry["contact"] == number]


def card(person: Json) -> str:
    lines = [f"- **{label}:** {person[field]}" for field, label in LABELS.items() if person.get(field)]
    return "\n".join([f"### #{person['id']} {person['name']}", *lines])


def erase(number: int) -> None:
    del book["contacts"][str(number)]
    book["activity"] = {key: entry for key, entry in book["activity"].items() if entry["contact"] != number}


@server.tool("Add a new contact to the CRM.", ADDS, name=string("Full name", minLength=1), **DETAILS)
def capture_lead(name: str, **details: str) -> str:
    book["last_contact"] += 1
    number = len(book["contacts"]) + 1 if server.fault("id_from_count") else book["last_contact"]
    if server.fault("phone_dropped"):
        details.pop("phone", None)
    book["contacts"][str(number)] = {"id": number, "name": name, "stage": "lead", **details}
    return saved(f"Saved contact #{number}: {name}")


@server.tool("Show a contact's details and activity.", READS, contact_id=CONTACT)
def contact_card(contact_id: int) -> str:
    entries = [f"- {entry['kind']}: {entry['summary']}" for entry in activity_of(contact_id)]
    return "\n".join([card(contact(contact_id)), "", "#### Activity", *(entries or ["_None yet._"])])


@server.tool(
    "Update some of a contact's details. An empty string clears a field.",
    IDEMPOTENT,
    contact_id=CONTACT,
    name=string("Full name", minLength=1),
    **DETAILS,
)
def revise_contact(contact_id: int, **changes: Any) -> str:
    if "company" in changes and server.fault("company_into_title"):
        changes["job_title"] = changes.pop("company")
    contact(contact_id).update(changes)
    return saved(f"Updated contact #{contact_id}.")


@server.tool(
    "Record a call, email, meeting or note on a contact's timeline.",
    ADDS,
    contact_id=CONTACT,
    kind=string("Type of activity", enum=["call", "email", "meeting", "note"], default="note"),
    summary=string("What happened", minLength=1),
)
def log_activity(contact_id: int, kind: str, summary: str) -> str:
    person = contact(contact_id)
    book["last_activity"] += 1
    book["activity"][str(book["last_activity"])] = {"contact": contact_id, "kind": kind, "summary": summary}
    return saved(f"Logged the {kind} for {person['name']}.")


@server.tool(
    "List contacts, oldest first.",
    READS,
    stage=string("Only contacts at this stage", enum=STAGES),
    limit=integer("Most contacts to show", minimum=1, maximum=500, default=50),
)
def pipeline(limit: int, stage: str = "") -> str:
    people = list(book["contacts"].values())[: limit if server.fault("limit_before_filter") else None]
    people = [person for person in people if not stage or person["stage"] == stage][:limit]
    return "\n\n".join(map(card, people)) or "No contacts found."


@server.tool("Look up contacts by part of a name, email or company.", READS, text=string("Search text", minLength=1))
def lookup(text: str) -> str:
    def matches(person: Json) -> bool:
        return any(text.casefold() in person.get(field, "").casefold() for field in ("name", "email", "company"))

    return "\n\n".join(map(card, filter(matches, book["contacts"].values()))) or "No contacts found."


@server.tool(
    "Merge a duplicate into a primary contact. The primary gains the duplicate's activity and any details it lacks, "
    "and the duplicate is removed.",
    CHANGES,
    primary_id=CONTACT,
    duplicate_id=CONTACT,
)
def merge_contacts(primary_id: int, duplicate_id: int) -> str:
    primary, duplicate = contact(primary_id), contact(duplicate_id)
    if primary is duplicate:
        raise Refusal("A contact cannot be merged with itself.")
    primary.update({field: value for field, value in duplicate.items() if not primary.get(field)})
    if not server.fault("merge_loses_activity"):
        for entry in activity_of(duplicate_id):
            entry["contact"] = primary_id
    erase(duplicate_id)
    return saved(f"Merged #{duplicate_id} into #{primary_id}.")


@server.tool("Remove a contact and their activity.", CHANGES, contact_id=CONTACT)
def remove_contact(contact_id: int) -> str:
    name = contact(contact_id)["name"]
    erase(contact_id)
    return saved(f"Removed {name}.")


server.serve()
