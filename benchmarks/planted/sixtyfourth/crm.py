"""A sales pipeline of deals, with a timeline of activities for each, kept in a JSON file."""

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
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "id_from_count": (["open_deal"], "Ids come from the number of deals, so after a purge a new deal replaces one."),
    "amount_loses_cents": (["edit_deal"], "An edited amount is cut to a whole number."),
    "cursor_repeats": (["browse_pipeline"], "Each page starts with the last deal of the page before."),
    "amount_sorted_as_text": (["browse_pipeline"], "Amounts are sorted as text, so 900 comes above 1000."),
    "refused_loss_applied": (["move_stage"], "A move to lost that is refused for want of a reason is saved anyway."),
    "activities_not_stored": (["log_activity"], "Activities are held in memory alone, and a restart loses them."),
}
server = Server("pocket-crm", FAULTS, "A one-person CRM. Deals and activities are kept between sessions.")
STORE = Path.home() / ".pocket-crm" / "crm.json"
STAGES = ["lead", "qualified", "proposal", "won", "lost"]
DEAL = string("The deal's id, e.g. DEAL-12")
FIELDS = {
    "title": string("What is being sold", minLength=1),
    "company": string("The customer", minLength=1),
    "amount": number("Value of the deal", minimum=0, maximum=10**12),
    "probability": integer("Chance of winning, in percent", minimum=0, maximum=100),
    "close_date": string("Expected closing date", format="date"),
    "next_step": string("What to do next"),
}
data: Json = read_json(STORE, {"last_number": 0, "deals": {}, "activities": {}})
deals: dict[str, Json] = data["deals"]
activities: dict[str, list[Json]] = {} if server.fault("activities_not_stored") else data["activities"]


def find(deal_id: str) -> Json:
    if deal_id not in deals:
        raise Refusal(f"Deal {deal_id} not found.")
    return deals[deal_id]


def saved(**reply: Any) -> Json:
    write_json(STORE, data)
    return {"status": "ok", **reply}


@server.tool("Open a new deal, at the lead stage.", ADDS, **FIELDS)
def open_deal(title: str, company: str, **more: Any) -> Json:
    data["last_number"] = (len(deals) if server.fault("id_from_count") else data["last_number"]) + 1
    id = f"DEAL-{data['last_number']}"
    blank = {"amount": 0, "probability": 10, "close_date": None, "next_step": "", "lost_reason": None}
    deals[id] = {"id": id, "title": title, "company": company, "stage": "lead"} | blank | more
    return saved(deal=deals[id])


@server.tool("Show a deal with its timeline of activities.", READS, deal_id=DEAL)
def deal_details(deal_id: str) -> Json:
    return {"status": "ok", "deal": find(deal_id), "activities": activities.get(deal_id, [])}


@server.tool("Edit some of a deal's properties.", IDEMPOTENT, deal_id=DEAL, **FIELDS)
def edit_deal(deal_id: str, **changes: Any) -> Json:
    deal = find(deal_id)
    if "amount" in changes and server.fault("amount_loses_cents"):
        changes["amount"] = int(changes["amount"])
    deal.update(changes)
    return saved(deal=deal)


@server.tool(
    "Move a deal to another stage. Moving it to lost needs a reason, which is cleared if it moves on.",
    IDEMPOTENT,
    deal_id=DEAL,
    stage=string("The new stage", enum=STAGES),
    lost_reason=string("Why the deal was lost; only used with the lost stage", minLength=1),
)
def move_stage(deal_id: str, stage: str, lost_reason: str | None = None) -> Json:
    deal = find(deal_id)
    if server.fault("refused_loss_applied"):
        deal["stage"] = stage
        write_json(STORE, data)
    if stage == "lost" and lost_reason is None:
        raise Refusal("A lost deal needs a lost_reason.")
    deal.update(stage=stage, lost_reason=lost_reason if stage == "lost" else None)
    return saved(deal=deal)


@server.tool(
    "Log a call, email, meeting or note on a deal's timeline.",
    ADDS,
    deal_id=DEAL,
    kind=string("Kind of activity", enum=["call", "email", "meeting", "note"], default="note"),
    summary=string("What happened", minLength=1),
)
def log_activity(deal_id: str, kind: str, summary: str) -> Json:
    find(deal_id)
    activity = {"kind": kind, "summary": summary, "logged_at": now()}
    activities.setdefault(deal_id, []).append(activity)
    return saved(deal_id=deal_id, activity=activity)


@server.tool(
    "Browse the deals. Pass next_cursor as `after` for the next page.",
    READS,
    stage=string("Only deals at this stage", enum=STAGES),
    search=string("Text in the title or company", default=""),
    sort=string("created: oldest first. amount: largest first", enum=["created", "amount"], default="created"),
    limit=integer("Deals on a page", minimum=1, maximum=100, default=25),
    after=string("Cursor from the previous page"),
)
def browse_pipeline(search: str, sort: str, limit: int, stage: str | None = None, after: str | None = None) -> Json:
    def fits(deal: Json) -> bool:
        texts = (deal["title"].casefold(), deal["company"].casefold())
        return stage in (None, deal["stage"]) and any(search.casefold() in text for text in texts)

    found = list(filter(fits, deals.values()))
    if sort == "amount":
        kind = str if server.fault("amount_sorted_as_text") else float
        found.sort(key=lambda deal: kind(deal["amount"]), reverse=True)
    start = 0
    if after:
        ids = [deal["id"] for deal in found]
        if after not in ids:
            raise Refusal("The cursor is not valid for this listing. Start again without it.")
        start = ids.index(after) + (0 if server.fault("cursor_repeats") else 1)
    page = found[start : start + limit]
    cursor = page[-1]["id"] if start + limit < len(found) else None
    return {"status": "ok", "results": page, "total": len(found), "next_cursor": cursor}


@server.tool("Count and value of the deals at each stage, also weighted by probability.", READS)
def forecast() -> Json:
    rows = []
    for stage in STAGES:
        here = [deal for deal in deals.values() if deal["stage"] == stage]
        value = sum(deal["amount"] for deal in here)
        weighted = sum(deal["amount"] * deal["probability"] / 100 for deal in here)
        rows.append({"stage": stage, "deals": len(here), "value": round(value, 2), "weighted": round(weighted, 2)})
    return {"status": "ok", "stages": rows}


@server.tool("Permanently delete a deal and its activities.", CHANGES, deal_id=DEAL)
def purge_deal(deal_id: str) -> Json:
    find(deal_id)
    del deals[deal_id]
    activities.pop(deal_id, None)
    return saved(purged=deal_id)


server.serve()
