"""A small sales CRM: leads, their pipeline stages and an activity log."""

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
    now,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "id_from_count": (["capture_lead"], "The ID comes from the count, so after a discard a new lead replaces one."),
    "custom_fields_replaced": (["amend_lead"], "Custom fields are replaced as a whole instead of being merged."),
    "phone_dropped": (["capture_lead"], "The phone number is accepted but never stored."),
    "stage_lost_with_query": (["query_leads"], "The stage filter is ignored when a search text is given too."),
    "sort_within_page": (["query_leads"], "The sort by value is applied after paging, within the page only."),
    "merge_loses_activities": (["merge_leads"], "The duplicate's activities are not carried over."),
    "counter_resets": (["log_activity"], "Activity IDs start over after a restart, and replace earlier activities."),
}
server = Server("pocket-crm", FAULTS)
STORE = Path.home() / ".pocket-crm" / "crm.json"
data: Json = read_json(STORE, {"leads": {}, "activities": {}, "last_lead": 0, "last_activity": 0})
leads: dict[str, Json] = data["leads"]
activities: dict[str, Json] = data["activities"]
session = {"last_activity": 0}
STAGES = ["new", "contacted", "qualified", "won", "lost"]
LEAD = string("Lead ID, e.g. L-12")
DETAILS = {
    "name": string("Contact name", minLength=1),
    "company": string("Company"),
    "email": string("Email address"),
    "phone": string("Phone number"),
    "value": integer("Expected deal value in whole dollars", minimum=0),
    "do_not_call": boolean("The contact has opted out of calls"),
    "custom_fields": mapping("Extra key-value pairs"),
}


def lead(lead_id: str) -> Json:
    if lead_id not in leads:
        raise Refusal(f"Lead {lead_id} not found.")
    return leads[lead_id]


def history(lead_id: str) -> list[Json]:
    return [activity for activity in activities.values() if activity["lead_id"] == lead_id]


def erase(lead_id: str) -> None:
    for activity in history(lead_id):
        del activities[activity["id"]]
    del leads[lead_id]
    write_json(STORE, data)


@server.tool("Capture a new lead, in stage 'new'.", ADDS, **DETAILS)
def capture_lead(name: str, **details: Any) -> str:
    data["last_lead"] += 1
    lead_id = f"L-{len(leads) + 1 if server.fault('id_from_count') else data['last_lead']}"
    if server.fault("phone_dropped"):
        details.pop("phone", None)
    blank = {"company": "", "email": "", "phone": "", "value": 0, "do_not_call": False, "custom_fields": {}}
    leads[lead_id] = {"id": lead_id, "name": name, "stage": "new"} | blank | details
    write_json(STORE, data)
    return f"Captured lead {lead_id} ({name})."


@server.tool("Get a lead's details and activity history.", READS, lead_id=LEAD)
def lead_profile(lead_id: str) -> Json:
    return lead(lead_id) | {"activities": history(lead_id)}


@server.tool(
    "Change the given details of a lead, or its stage. Custom fields are merged into the existing ones.",
    IDEMPOTENT,
    lead_id=LEAD,
    stage=string("Pipeline stage", enum=STAGES),
    **DETAILS,
)
def amend_lead(lead_id: str, **details: Any) -> str:
    current = lead(lead_id)
    if "custom_fields" in details and not server.fault("custom_fields_replaced"):
        details["custom_fields"] = current["custom_fields"] | details["custom_fields"]
    current.update(details)
    write_json(STORE, data)
    return f"Updated lead {lead_id}."


@server.tool(
    "List leads. All the given filters apply.",
    READS,
    search=string("Text in the name, company or email", default=""),
    stage=string("Pipeline stage", enum=STAGES),
    order=string("Oldest first, or highest value first", enum=["oldest", "value"], default="oldest"),
    limit=integer("Page size", minimum=1, maximum=200, default=25),
    offset=integer("Leads to skip", minimum=0, default=0),
)
def query_leads(search: str, order: str, limit: int, offset: int, stage: str | None = None) -> Json:
    found = [
        item
        for item in leads.values()
        if any(search.casefold() in item[field].casefold() for field in ("name", "company", "email"))
    ]
    if stage and not (search and server.fault("stage_lost_with_query")):
        found = [item for item in found if item["stage"] == stage]
    if order == "value" and not server.fault("sort_within_page"):
        found.sort(key=lambda item: -item["value"])
    page = found[offset : offset + limit]
    if order == "value":
        page.sort(key=lambda item: -item["value"])
    return {"results": page, "total": len(found), "has_more": offset + limit < len(found)}


@server.tool(
    "Log a call, email, meeting or note on a lead.",
    ADDS,
    lead_id=LEAD,
    kind=string("Kind of activity", enum=["note", "call", "email", "meeting"], default="note"),
    summary=string("What happened", minLength=1),
)
def log_activity(lead_id: str, kind: str, summary: str) -> str:
    lead(lead_id)
    counter = session if server.fault("counter_resets") else data
    counter["last_activity"] += 1
    key = f"A-{counter['last_activity']}"
    activities[key] = {"id": key, "lead_id": lead_id, "kind": kind, "summary": summary, "logged_at": now()}
    write_json(STORE, data)
    return f"Logged {kind} {key} on lead {lead_id}."


@server.tool(
    "Merge a duplicate into a primary lead. The primary keeps its details and gains the duplicate's activities; "
    "the duplicate is deleted.",
    CHANGES,
    primary_id=LEAD,
    duplicate_id=LEAD,
)
def merge_leads(primary_id: str, duplicate_id: str) -> str:
    if lead(primary_id) is lead(duplicate_id):
        raise Refusal("A lead cannot be merged into itself.")
    if not server.fault("merge_loses_activities"):
        for activity in history(duplicate_id):
            activity["lead_id"] = primary_id
    erase(duplicate_id)
    return f"Merged {duplicate_id} into {primary_id}."


@server.tool("Delete a lead and its activities.", CHANGES, lead_id=LEAD)
def discard_lead(lead_id: str) -> str:
    erase(lead(lead_id)["id"])
    return f"Discarded lead {lead_id}."


server.serve()
