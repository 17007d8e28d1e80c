"""A neighbourhood time bank: members trade minutes of help, kept as a journal of JSON lines that is replayed."""

import json
from pathlib import Path

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "enrol_replaces": (["enrol_member"], "Enrolling a handle that is taken replaces that member's profile."),
    "retry_posts_again": (["log_exchange"], "A second call with the same reference posts the exchange again."),
    "preview_posts": (["grant_everyone"], "A preview posts the grants that it should only show."),
    "recent_skips_newest": (["member_statement"], "recent returns the entries just before the newest one."),
    "reversed_twice": (["reverse_entry"], "An entry can be reversed again, which pays it back twice."),
    "replay_skips_edits": (["edit_member", "list_members"], "Edits to a profile are gone after a restart."),
}
server = Server("hourbank", FAULTS, "A time bank. Balances are in minutes and may be negative. All of it is on disk.")
JOURNAL = Path.home() / ".hourbank" / "journal.jsonl"
members: dict[str, Json] = {}
entries: list[Json] = []
HANDLE = string("A member's handle, such as ada-l", pattern="^[a-z0-9][a-z0-9_-]{0,39}$")
NAME = string("The member's name", minLength=1, maxLength=100)
OFFERS = strings("Kinds of help that the member offers")
MINUTES = integer("Minutes", minimum=1, maximum=6000)


def apply(kind: str, data: Json) -> None:
    if kind == "entry":
        entries.append(data)
    else:
        members[data["handle"]] = members.get(data["handle"], {}) | data


def record(kind: str, data: Json) -> None:
    JOURNAL.parent.mkdir(parents=True, exist_ok=True)
    with JOURNAL.open("a") as file:
        print(json.dumps([kind, data]), file=file)
    apply(kind, data)


def replay() -> None:
    for kind, data in map(json.loads, JOURNAL.read_bytes().splitlines() if JOURNAL.exists() else []):
        if kind != "edit" or not server.fault("replay_skips_edits"):
            apply(kind, data)


def post(credit: str | None, debit: str | None, minutes: int, memo: str, **more: str) -> Json:
    """Add an entry. A side that is None is the bank's common fund."""
    entry = {"entry_id": f"E{len(entries) + 1}", "credit": credit, "debit": debit, "minutes": minutes, "memo": memo}
    record("entry", entry | more | {"posted_at": now()})
    return entries[-1]


def profile(handle: str) -> Json:
    if handle not in members:
        raise Refusal(f"unknown member: {handle}")
    balance = sum(one["minutes"] * ((one["credit"] == handle) - (one["debit"] == handle)) for one in entries)
    return members[handle] | {"balance_minutes": balance}


@server.tool("Enrol a new member. Fails if the handle is taken.", ADDS, handle=HANDLE, name=NAME, offers=OFFERS)
def enrol_member(handle: str, name: str, offers: list[str] | None = None) -> Json:
    if handle in members and not server.fault("enrol_replaces"):
        raise Refusal(f"handle already taken: {handle}")
    record("member", {"handle": handle, "name": name, "offers": offers or []})
    return profile(handle)


@server.tool(
    "Change a member's name or replace their offers. What is left out stays.",
    IDEMPOTENT,
    handle=HANDLE,
    name=NAME,
    offers=OFFERS,
)
def edit_member(handle: str, **changes: str | list[str]) -> Json:
    profile(handle)
    record("edit", {"handle": handle, **changes})
    return profile(handle)


@server.tool(
    "List members with their balances, by handle.",
    READS,
    offering=string("Only members with exactly this offer", minLength=1),
)
def list_members(offering: str = "") -> Json:
    found = [profile(handle) for handle in sorted(members) if not offering or offering in members[handle]["offers"]]
    return {"count": len(found), "members": found}


@server.tool(
    "Log help given: the helper earns the minutes and the recipient spends them. "
    "Safe to retry: the same call with the same reference returns the first entry and posts nothing.",
    ADDS | {"idempotentHint": True},
    helper=HANDLE,
    recipient=HANDLE,
    minutes=MINUTES,
    memo=string("What was done", minLength=1, maxLength=500),
    reference=string("Your own unique reference for this exchange", minLength=1, maxLength=100),
)
def log_exchange(helper: str, recipient: str, minutes: int, memo: str, reference: str) -> Json:
    if profile(helper)["handle"] == profile(recipient)["handle"]:
        raise Refusal("helper and recipient must differ")
    earlier = next((one for one in entries if one.get("reference") == reference), None)
    if earlier and [earlier[key] for key in ("credit", "debit", "minutes", "memo")] != [
        helper,
        recipient,
        minutes,
        memo,
    ]:
        raise Refusal(f"reference already used for a different exchange: {earlier['entry_id']}")
    if earlier and not server.fault("retry_posts_again"):
        return earlier
    return post(helper, recipient, minutes, memo, reference=reference)


@server.tool(
    "Undo an entry by posting its opposite. An entry can be reversed only once, and a reversal not at all.",
    ADDS,
    entry_id=string("The entry's id, such as E1", minLength=1),
)
def reverse_entry(entry_id: str) -> Json:
    if not (entry := next((one for one in entries if one["entry_id"] == entry_id), None)):
        raise Refusal(f"unknown entry: {entry_id}")
    if "reverses" in entry:
        raise Refusal(f"{entry_id} is itself a reversal")
    if any(one.get("reverses") == entry_id for one in entries) and not server.fault("reversed_twice"):
        raise Refusal(f"{entry_id} is already reversed")
    return post(entry["debit"], entry["credit"], entry["minutes"], f"Reversal of {entry_id}", reverses=entry_id)


@server.tool(
    "Credit every member with the same number of minutes from the common fund.",
    ADDS,
    minutes=MINUTES,
    memo=string("The occasion", minLength=1, maxLength=500),
    preview=boolean("Show who would be credited, and post nothing", default=False),
)
def grant_everyone(minutes: int, memo: str, preview: bool) -> Json:
    if not preview or server.fault("preview_posts"):
        for handle in sorted(members):
            post(handle, None, minutes, memo)
    return {"preview": preview, "handles": sorted(members), "total_minutes": minutes * len(members)}


@server.tool(
    "A member's profile and balance, with their entries from oldest to newest.",
    READS,
    handle=HANDLE,
    recent=integer("Only the last so many entries", minimum=1),
)
def member_statement(handle: str, recent: int = 0) -> Json:
    own = shown = [one for one in entries if handle in (one["credit"], one["debit"])]
    if recent:
        shown = own[-recent - 1 : -1] if server.fault("recent_skips_newest") else own[-recent:]
    return profile(handle) | {"entry_count": len(own), "entries": shown}


replay()
server.serve()
