"""A small sales CRM, with one tool for each kind of record and an action argument."""

import uuid
from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, now, number, read_json, string, write_json

FAULTS = {
    "update_resets_stage": (["deals"], "An update that leaves out the stage puts the deal back to lead."),
    "amount_sorted_as_text": (["find_deals"], "Sorting by amount compares text, so 900 comes before 12000."),
    "opt_out_ignored": (["contacts"], "An update with subscribed=false leaves the contact subscribed."),
    "refused_delete_drops_notes": (["contacts"], "A delete that is refused has already removed the contact's notes."),
    "note_replaces": (["notes"], "Adding a note replaces the contact's earlier notes."),
    "forecast_counts_lost": (["pipeline_report"], "The open value includes the lost deals."),
}
server = Server("pocket-crm", FAULTS, "Contacts, deals and notes, stored locally.")
STORE = Path.home() / ".config" / "pocket-crm" / "crm.json"
STAGES = ["lead", "qualified", "proposal", "won", "lost"]
ACTION = string("What to do", enum=["create", "get", "list", "update", "delete"])


def load() -> Json:
    return read_json(STORE, {"contact": {}, "deal": {}, "notes": {}})


def record(data: Json, kind: str, id: str | None) -> Json:
    if id is None:
        raise Refusal(f"{kind}_id is required for this action.")
    if id not in data[kind]:
        raise Refusal(f"Unknown {kind}: {id}")
    return data[kind][id]


def insert(data: Json, kind: str, fields: Json, *needed: str) -> Json:
    if missing := [name for name in needed if name not in fields]:
        raise Refusal(f"{', '.join(missing)} is required for create.")
    id = str(uuid.uuid4())
    data[kind][id] = {"id": id, **fields, "created_at": now()}
    write_json(STORE, data)
    return data[kind][id]


@server.tool(
    "Manage contacts. create needs a name. get, update and delete need contact_id. update changes only the fields "
    "given. delete also removes the notes, and fails while the contact has deals.",
    CHANGES,
    action=ACTION,
    contact_id=string("Contact id"),
    name=string("Full name", minLength=1),
    email=string("Email"),
    company=string("Company"),
    subscribed=boolean("Whether they get the newsletter"),
)
def contacts(action: str, contact_id: str | None = None, **fields: Any) -> Json:
    data = load()
    if action == "list":
        return {"contacts": list(data["contact"].values()), "total": len(data["contact"])}
    if action == "create":
        return {"contact": insert(data, "contact", {"email": "", "company": "", "subscribed": False} | fields, "name")}
    contact = record(data, "contact", contact_id)
    if action == "get":
        return {"contact": contact}
    if action == "update":
        if server.fault("opt_out_ignored") and not fields.get("subscribed"):
            fields.pop("subscribed", None)
        contact.update(fields)
        write_json(STORE, data)
        return {"contact": contact}
    data["notes"].pop(contact_id, None)
    if server.fault("refused_delete_drops_notes"):
        write_json(STORE, data)
    if any(deal["contact_id"] == contact_id for deal in data["deal"].values()):
        raise Refusal("This contact has deals. Delete or reassign them first.")
    del data["contact"][contact_id]
    write_json(STORE, data)
    return {"deleted": contact_id}


@server.tool(
    "Manage deals. create needs a title and contact_id. get, update and delete need deal_id. update changes only "
    "the fields given. Use find_deals to list them.",
    CHANGES,
    action=string("What to do", enum=["create", "get", "update", "delete"]),
    deal_id=string("Deal id"),
    title=string("Title", minLength=1),
    contact_id=string("The buyer's contact id"),
    amount=number("Value in dollars", minimum=0),
    stage=string("Stage; new deals start as lead", enum=STAGES),
)
def deals(action: str, deal_id: str | None = None, **fields: Any) -> Json:
    data = load()
    if action in ("create", "update") and "contact_id" in fields:
        record(data, "contact", fields["contact_id"])
    if action == "create":
        return {"deal": insert(data, "deal", {"amount": 0, "stage": "lead"} | fields, "title", "contact_id")}
    deal = record(data, "deal", deal_id)
    if action == "get":
        return {"deal": deal}
    if action == "update":
        deal.update({"stage": "lead"} | fields if server.fault("update_resets_stage") else fields)
        write_json(STORE, data)
        return {"deal": deal}
    del data["deal"][deal_id]
    write_json(STORE, data)
    return {"deleted": deal_id}


@server.tool(
    "Add a note to a contact's timeline, or list the timeline, oldest first.",
    None,
    action=string("What to do", enum=["add", "list"]),
    contact_id=string("Contact id"),
    text=string("The note, for add", minLength=1),
)
def notes(action: str, contact_id: str, text: str | None = None) -> Json:
    data = load()
    record(data, "contact", contact_id)
    timeline = data["notes"].get(contact_id, [])
    if action == "list":
        return {"contact_id": contact_id, "notes": timeline}
    if text is None:
        raise Refusal("text is required for add.")
    note = {"text": text, "at": now()}
    data["notes"][contact_id] = [note] if server.fault("note_replaces") else [*timeline, note]
    write_json(STORE, data)
    return {"contact_id": contact_id, "added": note}


@server.tool(
    "List deals, with optional filters.",
    READS,
    stage=string("Only this stage", enum=STAGES),
    contact_id=string("Only this contact's deals"),
    sort=string("created is oldest first, amount is largest first", enum=["created", "amount"], default="created"),
    limit=integer("Most deals to return", minimum=1, maximum=200, default=50),
    offset=integer("Deals to skip", minimum=0, default=0),
)
def find_deals(sort: str, limit: int, offset: int, **filters: str) -> Json:
    found = [deal for deal in load()["deal"].values() if all(deal[key] == value for key, value in filters.items())]
    if sort == "amount":
        cast = str if server.fault("amount_sorted_as_text") else float
        found.sort(key=lambda deal: cast(deal["amount"]), reverse=True)
    return {"deals": found[offset : offset + limit], "total": len(found)}


@server.tool("Count and value of the deals at each stage, and the open value: deals neither won nor lost.", READS)
def pipeline_report() -> Json:
    everything = load()["deal"].values()
    amounts = {stage: [deal["amount"] for deal in everything if deal["stage"] == stage] for stage in STAGES}
    closed = ["won"] if server.fault("forecast_counts_lost") else ["won", "lost"]
    return {
        "stages": {stage: {"count": len(values), "value": round(sum(values), 2)} for stage, values in amounts.items()},
        "open_value": round(sum(sum(values) for stage, values in amounts.items() if stage not in closed), 2),
    }


server.serve()
