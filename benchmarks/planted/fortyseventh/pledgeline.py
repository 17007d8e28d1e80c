"""Pledges for a sponsored walk: a journal of JSON lines replayed at start, kebab-case tools and Markdown replies."""

import json
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "replay_skips_revisions": (["revise-pledge"], "Revisions are undone by a restart."),
    "reference_not_checked": (["take-pledge"], "The same call with the same reference records a second pledge."),
    "pennies_truncated": (["take-pledge", "revise-pledge"], "Amounts such as 19.99 are stored a penny short."),
    "tally_counts_withdrawn": (["tally"], "Withdrawn pledges still count towards the totals."),
    "revise_by_sponsor": (["revise-pledge"], "A revision is applied to all of that sponsor's standing pledges."),
    "top_before_sort": (["roll-call"], "With order largest, the limit is taken before sorting."),
}
server = Server("pledgeline", FAULTS, "Pledges for a sponsored walk, in pounds. Every change is saved to disk.")
JOURNAL = Path.home() / ".pledgeline" / "journal.jsonl"
pledges: dict[str, Json] = {}
originals: dict[str, Json] = {}
PLEDGE = string("Pledge id, such as P1", minLength=1)
WALKER = string("The walker being sponsored", minLength=1, maxLength=100)
AMOUNT = number("Pounds, with at most two decimals", minimum=0.01, maximum=1_000_000)
MESSAGE = string("A word of encouragement; may be empty", maxLength=500)


def kebab(function: Callable[..., str]) -> Callable[..., str]:
    function.__name__ = function.__name__.replace("_", "-")
    return function


def apply(event: Json) -> None:
    pledges[event["id"]] = pledges.get(event["id"], {"id": event["id"], "status": "standing"}) | event["fields"]
    if event["kind"] == "taken":
        originals[event["fields"]["reference"]] = event


def record(kind: str, id: str, fields: Json) -> None:
    event = {"kind": kind, "id": id, "fields": fields}
    JOURNAL.parent.mkdir(parents=True, exist_ok=True)
    with JOURNAL.open("a") as journal:
        journal.write(json.dumps(event) + "\n")
    apply(event)


def replay() -> None:
    for event in map(json.loads, JOURNAL.read_text().splitlines() if JOURNAL.exists() else []):
        if event["kind"] != "revised" or not server.fault("replay_skips_revisions"):
            apply(event)


def pence(amount: float) -> int:
    if (exact := Decimal(str(amount)) * 100) % 1:
        raise Refusal("The amount must have at most two decimals.")
    return int(amount * 100 if server.fault("pennies_truncated") else exact)


def pounds(value: int) -> str:
    return f"£{value // 100}.{value % 100:02}"


def find(pledge_id: str) -> Json:
    if pledge_id not in pledges:
        raise Refusal(f"I can't find pledge {pledge_id}.")
    return pledges[pledge_id]


def standing(pledge_id: str) -> Json:
    if (pledge := find(pledge_id))["status"] != "standing":
        raise Refusal(f"Pledge {pledge_id} was withdrawn.")
    return pledge


@server.tool(
    "Record a pledge. Safe to retry: the same call again records nothing. A reference can't serve two pledges.",
    ADDS | {"idempotentHint": True},
    reference=string("Your own unique reference, such as the paper form's number", minLength=1, maxLength=80),
    sponsor=string("Who is giving", minLength=1, maxLength=100),
    walker=WALKER,
    amount=AMOUNT,
    message=MESSAGE,
)
@kebab
def take_pledge(reference: str, sponsor: str, walker: str, amount: float, message: str = "") -> str:
    fields = {"reference": reference, "sponsor": sponsor, "walker": walker, "pence": pence(amount), "message": message}
    if (first := originals.get(reference)) and not server.fault("reference_not_checked"):
        if first["fields"] != fields:
            raise Refusal(f"That reference belongs to pledge {first['id']}, which has other details.")
        return f"Recorded pledge **{first['id']}**."
    record("taken", id := f"P{len(pledges) + 1}", fields)
    return f"Recorded pledge **{id}**."


@server.tool("Show one pledge, standing or withdrawn.", READS, pledge_id=PLEDGE)
@kebab
def show_pledge(pledge_id: str) -> str:
    pledge = find(pledge_id) | {"amount": pounds(find(pledge_id)["pence"])}
    fields = ("reference", "sponsor", "walker", "amount", "message", "status")
    return "\n".join([f"## Pledge {pledge_id}", *(f"- **{field.title()}:** {pledge[field]}" for field in fields)])


@server.tool(
    "Change the walker, amount or message of one standing pledge. The rest stays.",
    IDEMPOTENT,
    pledge_id=PLEDGE,
    walker=WALKER,
    amount=AMOUNT,
    message=MESSAGE,
)
@kebab
def revise_pledge(pledge_id: str, **changes: Any) -> str:
    pledge = standing(pledge_id)
    if "amount" in changes:
        changes["pence"] = pence(changes.pop("amount"))
    key = "sponsor" if server.fault("revise_by_sponsor") else "id"
    for id in [one["id"] for one in pledges.values() if one[key] == pledge[key] and one["status"] == "standing"]:
        record("revised", id, changes)
    return show_pledge(pledge_id)


@server.tool("Withdraw a pledge. It leaves roll-call and tally, but can still be shown.", CHANGES, pledge_id=PLEDGE)
@kebab
def withdraw_pledge(pledge_id: str) -> str:
    standing(pledge_id)
    record("withdrawn", pledge_id, {"status": "withdrawn"})
    return f"Withdrew pledge **{pledge_id}**."


@server.tool(
    "List standing pledges.",
    READS,
    walker=WALKER | {"description": "Only pledges for exactly this walker"},
    order=string("Which come first", enum=["oldest", "largest"], default="oldest"),
    limit=integer("Only the first so many in that order", minimum=1),
)
@kebab
def roll_call(order: str, walker: str = "", limit: int | None = None) -> str:
    found = [one for one in pledges.values() if one["status"] == "standing" and walker in ("", one["walker"])]
    if server.fault("top_before_sort"):
        found = found[:limit]
    if order == "largest":
        found.sort(key=lambda one: -one["pence"])
    lines = [f"- **{one['id']}** {one['sponsor']} for {one['walker']}: {pounds(one['pence'])}" for one in found[:limit]]
    return "\n".join(lines) or "No pledges."


@server.tool("Add up the standing pledges, for each walker and in all.", READS)
def tally() -> str:
    totals: dict[str, int] = {}
    for one in pledges.values():
        if one["status"] == "standing" or server.fault("tally_counts_withdrawn"):
            totals[one["walker"]] = totals.get(one["walker"], 0) + one["pence"]
    lines = [f"- {walker}: {pounds(total)}" for walker, total in sorted(totals.items())]
    return "\n".join([*lines, f"**Total: {pounds(sum(totals.values()))}**"])


replay()
server.serve()
