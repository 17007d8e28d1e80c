"""Household warranties and their claims: one JSON file, UUIDs, hyphenated statuses and Markdown replies."""

import calendar
import uuid
from datetime import date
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
    write_json,
)

FAULTS = {
    "serial_not_loaded": (["enrol_purchase", "view_purchase"], "Serial numbers are empty after a restart."),
    "expiry_stale": (["correct_purchase"], "Changing bought_on or months leaves the old expiry date."),
    "shelve_toggles": (["shelve_purchase"], "Shelving a purchase a second time brings it back."),
    "limit_before_sort": (["list_purchases"], "limit is applied before sorting, so the earliest expiry is missed."),
    "cutoff_exclusive": (["list_purchases"], "expires_by leaves out a warranty that expires on that very day."),
    "claim_updates_first": (["advance_claim"], "The purchase's first claim is changed, whichever number is given."),
}
server = Server("undercover", FAULTS, "Know what is still under warranty. Purchases and claims are kept on disk.")
FILE = Path.home() / ".undercover" / "purchases.json"
purchases: dict[str, Json] = read_json(FILE, {})
if server.fault("serial_not_loaded"):
    purchases = {id: one | {"serial": ""} for id, one in purchases.items()}
ID = string("The purchase's UUID", minLength=1, maxLength=64)
FIELDS = {
    "product": string("What was bought", minLength=1, maxLength=200),
    "bought_on": string("Day of purchase, as YYYY-MM-DD", format="date"),
    "months": integer("Length of the warranty in months", minimum=0, maximum=600),
    "serial": string("Serial number", maxLength=100),
}


def find(id: str) -> Json:
    if id not in purchases:
        raise Refusal(f"No purchase has the id `{id}`.")
    return purchases[id]


def expiry(purchase: Json) -> str:
    start = date.fromisoformat(purchase["bought_on"])
    year, month = divmod(start.year * 12 + start.month - 1 + purchase["months"], 12)
    if year > 9999:
        raise Refusal("The warranty must end by the year 9999.")
    return date(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1])).isoformat()


def card(one: Json) -> str:
    facts = {"ID": one["id"], "Bought on": one["bought_on"], "Months": one["months"], "Expires": one["expires"]}
    facts |= {"Serial": one["serial"], "Shelved": "yes" if one["shelved"] else "no", "Claims": len(one["claims"])}
    claims = [f"  {at}. [{claim['status']}] {claim['problem']}" for at, claim in enumerate(one["claims"], 1)]
    return "\n".join([f"### {one['product']}", *(f"- **{name}:** {value}" for name, value in facts.items()), *claims])


def save(purchase: Json) -> str:
    purchases[purchase["id"]] = purchase
    write_json(FILE, purchases)
    return card(purchase)


@server.tool("Record a purchase. Its warranty expires the given number of months after bought_on.", ADDS, **FIELDS)
def enrol_purchase(product: str, bought_on: str, months: int, serial: str = "") -> str:
    purchase = {"id": str(uuid.uuid4()), "product": product, "bought_on": bought_on, "months": months, "serial": serial}
    return save(purchase | {"expires": expiry(purchase), "shelved": False, "claims": []})


@server.tool("Show a purchase with its claims.", READS, id=ID)
def view_purchase(id: str) -> str:
    return card(find(id))


@server.tool("Change only the fields given. The expiry date follows bought_on and months.", IDEMPOTENT, id=ID, **FIELDS)
def correct_purchase(id: str, **changes: Any) -> str:
    purchase = find(id) | changes
    return save(purchase if server.fault("expiry_stale") else purchase | {"expires": expiry(purchase)})


@server.tool("Hide a purchase from the default list. If it is already shelved, nothing changes.", IDEMPOTENT, id=ID)
def shelve_purchase(id: str) -> str:
    purchase = find(id)
    return save(purchase | {"shelved": not (purchase["shelved"] and server.fault("shelve_toggles"))})


@server.tool("Put a shelved purchase back in the default list.", IDEMPOTENT, id=ID)
def unshelve_purchase(id: str) -> str:
    return save(find(id) | {"shelved": False})


@server.tool("Delete a purchase and its claims for good.", CHANGES, id=ID)
def expunge_purchase(id: str) -> str:
    del purchases[find(id)["id"]]
    write_json(FILE, purchases)
    return f"Deleted `{id}`."


@server.tool(
    "List purchases by expiry date, earliest first.",
    READS,
    expires_by=string("Only warranties that expire on or before this day, as YYYY-MM-DD", format="date"),
    include_shelved=boolean("Also list shelved purchases", default=False),
    limit=integer("Only the first this many; all if omitted", minimum=1),
)
def list_purchases(include_shelved: bool, expires_by: str = "9999-12-31", limit: int | None = None) -> str:
    found = [one for one in purchases.values() if one["expires"] <= expires_by]
    found = [one for one in found if include_shelved or not one["shelved"]]
    if server.fault("cutoff_exclusive"):
        found = [one for one in found if one["expires"] < expires_by]
    pool = found[:limit] if server.fault("limit_before_sort") else found
    shown = sorted(pool, key=lambda one: one["expires"])[:limit]
    return "\n\n".join([f"## Purchases: {len(shown)} of {len(found)}", *map(card, shown)])


@server.tool(
    "Add a claim to a purchase, whether or not its warranty has expired. Claims are numbered from 1.",
    ADDS,
    id=ID,
    problem=string("What went wrong", minLength=1, maxLength=2000),
)
def lodge_claim(id: str, problem: str) -> str:
    purchase = find(id)
    return save(purchase | {"claims": [*purchase["claims"], {"problem": problem, "status": "lodged"}]})


@server.tool(
    "Set the status of one claim.",
    IDEMPOTENT,
    id=ID,
    claim=integer("The claim's number on that purchase", minimum=1),
    status=string("The new status", enum=["lodged", "in-repair", "paid-out", "turned-down"]),
)
def advance_claim(id: str, claim: int, status: str) -> str:
    purchase = find(id)
    if claim > len(purchase["claims"]):
        raise Refusal(f"That purchase has no claim {claim}.")
    purchase["claims"][0 if server.fault("claim_updates_first") else claim - 1]["status"] = status
    return save(purchase)


server.serve()
