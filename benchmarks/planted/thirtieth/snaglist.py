"""Building defects before handover: one tool with an action argument, a JSON file, SN keys and wrapped replies."""

from pathlib import Path
from typing import Any

from stdio import CHANGES, Json, Refusal, Server, integer, number, read_json, string, strings, write_json

FAULTS = {
    "amend_resets_trade": (["snag"], "An amend that does not give trade sets it back to general."),
    "zero_cost_is_null": (["snag"], "A cost of 0 given to raise is stored as null."),
    "total_is_page_size": (["snag"], "The total of a list counts only the snags on the page."),
    "signoff_partial": (["snag"], "A sign_off that fails on one ref has still closed the refs before it."),
    "cost_sorted_as_text": (["snag"], "Sorting by cost compares text, so 100 comes before 20."),
    "summary_counts_closed": (["snag"], "outstanding_cost in the summary includes snags that are signed off."),
}
server = Server("snaglist", FAULTS, "Track the defects found on a building site. Snags are saved to disk.")
FILE = Path.home() / ".snaglist" / "site.json"
REF = string("Snag reference, such as SN-12", pattern="^SN-[0-9]{1,9}$")
FIELDS = ("defect", "room", "trade", "cost")
ACTIONS = {
    "raise": (("defect", "room"), ("trade", "cost")),
    "show": (("ref",), ()),
    "amend": (("ref",), FIELDS),
    "remark": (("ref", "text"), ()),
    "sign_off": (("refs",), ()),
    "withdraw": (("ref",), ()),
    "list": ((), ("room", "trade", "state", "sort", "offset", "limit")),
    "summary": ((), ()),
}


def find(site: Json, ref: str) -> Json:
    if ref not in site["snags"]:
        raise Refusal(f"No snag {ref}.")
    return site["snags"][ref]


def do_raise(site: Json, defect: str, room: str, trade: str = "general", cost: float | None = None) -> Json:
    site["issued"] += 1
    ref = f"SN-{site['issued']}"
    if server.fault("zero_cost_is_null"):
        cost = cost or None
    fields = {"defect": defect, "room": room, "trade": trade, "cost": cost}
    site["snags"][ref] = {"ref": ref, **fields, "state": "open", "remarks": []}
    return site["snags"][ref]


def do_amend(site: Json, ref: str, **changes: Any) -> Json:
    if server.fault("amend_resets_trade"):
        changes.setdefault("trade", "general")
    find(site, ref).update(changes)
    return find(site, ref)


def do_remark(site: Json, ref: str, text: str) -> Json:
    find(site, ref)["remarks"].append(text)
    return find(site, ref)


def do_sign_off(site: Json, refs: list[str]) -> Json:
    for ref in refs:
        find(site, ref)["state"] = "signed_off"
        if server.fault("signoff_partial"):
            write_json(FILE, site)
    return {"signed_off": list(dict.fromkeys(refs))}


def do_withdraw(site: Json, ref: str) -> Json:
    del site["snags"][find(site, ref)["ref"]]
    return {"withdrawn": ref}


def do_list(site: Json, sort: str = "raised", offset: int = 0, limit: int = 20, **filters: str) -> Json:
    found = [one for one in site["snags"].values() if all(one[field] == value for field, value in filters.items())]
    if sort == "cost":
        key = str if server.fault("cost_sorted_as_text") else float
        found.sort(key=lambda one: (one["cost"] is None, key(one["cost"] or 0)))
    page = found[offset : offset + limit]
    return {"snags": page, "total": len(page if server.fault("total_is_page_size") else found), "offset": offset}


def do_summary(site: Json) -> Json:
    every = list(site["snags"].values())
    unfixed = [one for one in every if one["state"] == "open"]
    cost = sum(one["cost"] or 0 for one in (every if server.fault("summary_counts_closed") else unfixed))
    return {"open": len(unfixed), "signed_off": len(every) - len(unfixed), "outstanding_cost": round(cost, 2)}


@server.tool(
    "Manage snags. raise: record one (defect, room; optional trade, cost). show: read one (ref). "
    "amend: change only the fields given (ref; defect, room, trade, cost). remark: add a remark (ref, text). "
    "sign_off: close several (refs), all or none. withdraw: delete one (ref). "
    "list: a page of snags and the total that match (optional room, trade, state, sort, offset, limit). "
    "summary: counts, and outstanding_cost, the cost of the open snags to two decimals.",
    CHANGES,
    action=string("What to do", enum=list(ACTIONS)),
    ref=REF,
    refs=strings("Snag references", minItems=1),
    defect=string("What is wrong", minLength=1, maxLength=1000),
    room=string("Where it is", minLength=1, maxLength=100),
    trade=string("Who fixes it. A new snag has general", enum=["general", "joinery", "plumbing", "electrical"]),
    cost=number("Estimated cost of the fix", minimum=0, maximum=1_000_000_000),
    text=string("The remark", minLength=1, maxLength=2000),
    state=string("List only this state", enum=["open", "signed_off"]),
    sort=string("raised: oldest first, the default. cost: cheapest first, unpriced last", enum=["raised", "cost"]),
    offset=integer("Snags to skip", minimum=0),
    limit=integer("Snags on a page, 20 unless given", minimum=1, maximum=200),
)
def snag(action: str, **given: Any) -> Json:
    required, optional = ACTIONS[action]
    if missing := [field for field in required if field not in given]:
        raise Refusal(f"{action} needs {', '.join(missing)}.")
    if extra := [field for field in given if field not in required + optional]:
        raise Refusal(f"{action} does not take {', '.join(extra)}.")
    site = read_json(FILE, {"issued": 0, "snags": {}})
    reads = {"show": find, "list": do_list, "summary": do_summary}
    writes = {"raise": do_raise, "amend": do_amend, "remark": do_remark}
    writes |= {"sign_off": do_sign_off, "withdraw": do_withdraw}
    result = (reads | writes)[action](site, **given)
    if action in writes:
        write_json(FILE, site)
    return {"ok": True, "action": action, "result": result}


server.serve()
