"""A small CRM of contacts, deals and interactions, with one tool for each kind of record."""

import re
import secrets
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, now, number, read_json, string, write_json

FAULTS = {
    "update_blanks_contact": (["manage_contact"], "An update empties the optional fields that were left out."),
    "email_unique_on_create_only": (["manage_contact"], "An update may take the email of another contact."),
    "zero_probability": (["manage_deal"], "A new deal with a probability of 0 gets the default of 50."),
    "refused_update_applied": (["manage_deal"], "An update refused for an unknown contact changes the other fields."),
    "first_page_skipped": (["find_contacts"], "Page 1 starts after the first page's worth of contacts."),
    "query_is_regex": (["find_contacts"], "The query is used as a regular expression, so + and brackets fail."),
    "interaction_not_saved": (["log_interaction"], "It is not written to disk, and is lost on a restart."),
}
server = Server("dealdesk", FAULTS, "A local CRM. Everything is saved in ~/.dealdesk.", structured=True)
FILE = Path.home() / ".dealdesk" / "crm.json"
crm = read_json(FILE, {"contacts": {}, "deals": {}, "interactions": []})
STAGES = ["lead", "qualified", "proposal", "won", "lost"]
ACTION = string("What to do", enum=["create", "get", "update", "delete"])
CONTACT_ID = string("Id of the contact", minLength=1)
BLANK_CONTACT = {"email": "", "phone": "", "company": "", "role": ""}


def done(**result: Any) -> Json:
    return {"status": "ok", **result}


def saved(**result: Any) -> Json:
    write_json(FILE, crm)
    return done(**result)


def find(kind: str, id: str | None) -> Json:
    if id is None:
        raise Refusal(f"{kind}_id is required for this action")
    if id not in crm[f"{kind}s"]:
        raise Refusal(f"Unknown {kind}: {id}")
    return crm[f"{kind}s"][id]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(4)}"


def check_email(email: str, owner: str | None) -> None:
    for contact in crm["contacts"].values():
        if email and contact["id"] != owner and contact["email"].lower() == email.lower():
            raise Refusal(f"The email {email} already belongs to {contact['id']}")


@server.tool(
    "Create, get, update or delete a contact. Update changes only the fields given. No two contacts can share an "
    "email. Delete also removes the contact's interactions, and is refused while the contact has deals.",
    CHANGES,
    action=ACTION,
    contact_id=string("Needed for get, update and delete", minLength=1),
    name=string("Full name; needed for create", minLength=1),
    email=string("Email address"),
    phone=string("Phone number"),
    company=string("Company"),
    role=string("Job title"),
)
def manage_contact(action: str, contact_id: str | None = None, **fields: str) -> Json:
    if action == "create":
        if "name" not in fields:
            raise Refusal("name is required for create")
        check_email(fields.get("email", ""), None)
        id = new_id("con")
        crm["contacts"][id] = {"id": id, "name": fields["name"], **BLANK_CONTACT, **fields, "created_at": now()}
        return saved(contact=crm["contacts"][id])
    contact = find("contact", contact_id)
    if action == "get":
        return done(contact=contact)
    if action == "update":
        if not server.fault("email_unique_on_create_only"):
            check_email(fields.get("email", ""), contact_id)
        contact.update(BLANK_CONTACT | fields if server.fault("update_blanks_contact") else fields)
        return saved(contact=contact)
    if any(deal["contact_id"] == contact_id for deal in crm["deals"].values()):
        raise Refusal("This contact has deals. Delete or reassign them first")
    del crm["contacts"][contact_id]
    crm["interactions"] = [item for item in crm["interactions"] if item["contact_id"] != contact_id]
    return saved(deleted=contact_id)


@server.tool(
    "Create, get, update or delete a deal. Create needs title and contact_id. Update changes only the fields given.",
    CHANGES,
    action=ACTION,
    deal_id=string("Needed for get, update and delete", minLength=1),
    title=string("What is being sold", minLength=1),
    contact_id=CONTACT_ID,
    value=number("Value in dollars", minimum=0, maximum=10**9),
    probability=integer("Chance of winning, in percent; 50 for a new deal unless given", minimum=0, maximum=100),
    stage=string("Pipeline stage; lead for a new deal unless given", enum=STAGES),
)
def manage_deal(action: str, deal_id: str | None = None, **fields: Any) -> Json:
    if action == "create":
        if "title" not in fields:
            raise Refusal("title is required for create")
        find("contact", fields.get("contact_id"))
        deal = {"id": new_id("deal"), "title": "", "value": 0, "probability": 50, "stage": "lead"} | fields
        if server.fault("zero_probability"):
            deal["probability"] = fields.get("probability") or 50
        crm["deals"][deal["id"]] = deal
        return saved(deal=deal)
    deal = find("deal", deal_id)
    if action == "get":
        return done(deal=deal)
    if action == "delete":
        del crm["deals"][deal_id]
        return saved(deleted=deal_id)
    if server.fault("refused_update_applied"):
        deal.update({key: value for key, value in fields.items() if key != "contact_id"})
    if "contact_id" in fields:
        find("contact", fields["contact_id"])
    deal.update(fields)
    return saved(deal=deal)


@server.tool(
    "List contacts by name, or search their name, email, phone and company.",
    READS,
    query=string("Text to look for", default=""),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Contacts on a page", minimum=1, maximum=100, default=25),
)
def find_contacts(query: str, page: int, per_page: int) -> Json:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    keys = ("name", "email", "phone", "company")
    found = [contact for contact in crm["contacts"].values() if any(pattern.search(contact[key]) for key in keys)]
    found.sort(key=lambda contact: contact["name"].casefold())
    start = (page if server.fault("first_page_skipped") else page - 1) * per_page
    return done(contacts=found[start : start + per_page], page=page, total=len(found))


@server.tool("List deals with their total value.", READS, stage=string("Only this stage", enum=STAGES))
def pipeline(stage: str | None = None) -> Json:
    deals = [deal for deal in crm["deals"].values() if stage in (None, deal["stage"])]
    return done(deals=deals, count=len(deals), total_value=round(sum(deal["value"] for deal in deals), 2))


@server.tool(
    "Record a call, email or meeting with a contact.",
    ADDS,
    contact_id=CONTACT_ID,
    channel=string("How you were in touch", enum=["call", "email", "meeting"]),
    summary=string("What was said", minLength=1),
)
def log_interaction(contact_id: str, channel: str, summary: str) -> Json:
    find("contact", contact_id)
    item = {"id": new_id("int"), "contact_id": contact_id, "channel": channel, "summary": summary, "at": now()}
    crm["interactions"].append(item)
    return (done if server.fault("interaction_not_saved") else saved)(interaction=item)


@server.tool("The interactions with a contact, newest first.", READS, contact_id=CONTACT_ID)
def contact_timeline(contact_id: str) -> Json:
    find("contact", contact_id)
    return done(interactions=[item for item in reversed(crm["interactions"]) if item["contact_id"] == contact_id])


server.serve()
