"""Sales leads in memory: one tool with an action argument, ids like lead_3f9a1c20, JSON replies, no annotations."""

from typing import Any
from uuid import uuid4

from stdio import Json, Refusal, Server, integer, mapping, now, string

FAULTS = {
    "shared_activity": (["crm"], "Leads share one default activity list, so a logged note shows on all of them."),
    "custom_replaced": (["crm"], "Updating one custom field drops the lead's other custom fields."),
    "rejected_update_applies": (["crm"], "An update refused for a duplicate email still changes the other fields."),
    "phone_dropped": (["crm"], "The phone given on create is not stored."),
    "has_more_early": (["crm"], "A listing says has_more is false when exactly one lead is left."),
    "search_skips_company": (["crm"], "The query is not matched against the company."),
}
server = Server("leads", FAULTS, "A scratch sales pipeline. Leads are held in memory until the server stops.")
leads: dict[str, Json] = {}
BLANK: Json = {"email": "", "phone": "", "company": "", "stage": "new", "custom": {}, "activity": []}
WRITABLE = ("name", "email", "phone", "company", "stage", "custom")


def need(given: Json, key: str) -> Any:
    if key not in given:
        raise Refusal(f"{key} is required for this action.")
    return given[key]


def check_email(fields: Json, own_id: str = "") -> None:
    email = fields.get("email")
    if email and any(lead["email"] == email and lead["id"] != own_id for lead in leads.values()):
        raise Refusal(f"Another lead already has the email {email}.")


def create(fields: Json) -> Json:
    name = need(fields, "name")
    check_email(fields)
    if server.fault("phone_dropped"):
        fields.pop("phone", None)
    lead = {"id": f"lead_{uuid4().hex[:8]}", "name": name, **BLANK, **fields}
    if not server.fault("shared_activity"):
        lead["activity"] = []
    leads[lead["id"]] = lead
    return {"ok": True, "id": lead["id"]}


def update(lead: Json, fields: Json) -> None:
    if "custom" in fields and not server.fault("custom_replaced"):
        fields["custom"] = lead["custom"] | fields["custom"]
    if server.fault("rejected_update_applies"):
        lead.update({key: value for key, value in fields.items() if key != "email"})
    check_email(fields, lead["id"])
    lead.update(fields)


def listing(given: Json) -> Json:
    query, offset, limit = given.get("query", "").casefold(), given.get("offset", 0), given.get("limit", 20)
    searched = ("name", "email") if server.fault("search_skips_company") else ("name", "email", "company")
    found = [lead for lead in leads.values() if any(query in lead[key].casefold() for key in searched)]
    found = [lead for lead in found if given.get("stage") in (None, lead["stage"])]
    page = [{key: lead[key] for key in ("id", "name", "email", "company", "stage")} for lead in found[offset:][:limit]]
    end = len(found) - 1 if server.fault("has_more_early") else len(found)
    return {"ok": True, "leads": page, "has_more": offset + limit < end}


@server.tool(
    "Manage sales leads. create: add a lead (needs name). get: show a lead in full (needs id). "
    "update: change only the given fields (needs id). log: append a note to a lead's activity (needs id and note). "
    "list: page through leads, oldest first, by query and stage. delete: remove a lead (needs id).",
    action=string("What to do", enum=["create", "get", "update", "log", "list", "delete"]),
    id=string("The lead's id"),
    name=string("The person's name (create, update)", minLength=1),
    email=string("Email address, which no other lead may have (create, update)"),
    phone=string("Phone number (create, update)"),
    company=string("Company (create, update)"),
    stage=string("Pipeline stage (create, update; a filter for list)", enum=["new", "qualified", "won", "lost"]),
    custom=mapping("Custom fields (create, update). On update they are merged, key by key, into the existing ones"),
    note=string("What happened (log)", minLength=1),
    query=string("Text to find in the name, email or company (list)"),
    offset=integer("Leads to skip (list)", minimum=0),
    limit=integer("Page size, 20 unless given (list)", minimum=1, maximum=100),
)
def crm(action: str, **given: Any) -> Json:
    fields = {key: given[key] for key in WRITABLE if key in given}
    if action == "create":
        return create(fields)
    if action == "list":
        return listing(given)
    lead = leads.get(need(given, "id"))
    if lead is None:
        raise Refusal(f"No lead has the id {given['id']}.")
    if action == "get":
        return {"ok": True, "lead": lead}
    if action == "update":
        update(lead, fields)
    elif action == "log":
        lead["activity"].append({"note": need(given, "note"), "at": now()})
    else:
        del leads[lead["id"]]
    return {"ok": True, "id": lead["id"]}


server.serve()
