"""A project risk register behind one tool with an action argument: a JSON file, ids like RSK-1, wrapped replies."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {
    "update_resets_status": (["risk_register"], "An update that leaves out status sets it back to open."),
    "id_from_count": (["risk_register"], "After a delete, a new risk takes the id of a living one and replaces it."),
    "total_before_filter": (["risk_register"], "The total of a filtered list counts every risk."),
    "score_sorted_as_text": (["risk_register"], "Sorting by score compares text, so 9 comes before 20."),
    "mitigation_replaces": (["risk_register"], "Adding a mitigation throws away the earlier ones."),
    "score_stale": (["risk_register"], "The score is not worked out again when likelihood or impact changes."),
}
server = Server("riskradar", FAULTS, "The project's risk register. It is stored in ~/.riskradar/register.json.")
PATH = Path.home() / ".riskradar" / "register.json"
EDITABLE = ("title", "description", "owner", "likelihood", "impact", "status")


def need(args: Json, *names: str) -> None:
    if missing := [name for name in names if name not in args]:
        raise Refusal(f"This action requires: {', '.join(missing)}")


def find(store: Json, args: Json) -> Json:
    if args["risk_id"] not in store["risks"]:
        raise Refusal(f"Unknown risk: {args['risk_id']}")
    return store["risks"][args["risk_id"]]


def create(store: Json, args: Json) -> Json:
    store["last"] += 1
    number = len(store["risks"]) + 1 if server.fault("id_from_count") else store["last"]
    risk = {"risk_id": f"RSK-{number}", "description": "", "owner": "", "likelihood": 3, "impact": 3, "status": "open"}
    risk |= args
    risk |= {"score": risk["likelihood"] * risk["impact"], "mitigations": [], "created_at": now()}
    store["risks"][risk["risk_id"]] = risk
    return risk


def update(store: Json, args: Json) -> Json:
    risk = find(store, args)
    risk.update(args)
    if server.fault("update_resets_status"):
        risk["status"] = args.get("status", "open")
    if not server.fault("score_stale"):
        risk["score"] = risk["likelihood"] * risk["impact"]
    return risk


def mitigate(store: Json, args: Json) -> Json:
    risk = find(store, args)
    earlier = [] if server.fault("mitigation_replaces") else risk["mitigations"]
    risk["mitigations"] = [*earlier, {"text": args["mitigation"], "added_at": now()}]
    return risk


def delete(store: Json, args: Json) -> Json:
    del store["risks"][find(store, args)["risk_id"]]
    return {"deleted": args["risk_id"]}


def listing(store: Json, args: Json) -> Json:
    risks = list(store["risks"].values())
    for key in ("status", "owner"):
        risks = [risk for risk in risks if risk[key] == args.get(key, risk[key])]
    if args.get("sort") == "score":
        rank = str if server.fault("score_sorted_as_text") else int
        risks.sort(key=lambda risk: rank(risk["score"]), reverse=True)
    total = len(store["risks"] if server.fault("total_before_filter") else risks)
    offset, limit = args.get("offset", 0), args.get("limit", 25)
    return {"risks": risks[offset : offset + limit], "total": total, "offset": offset, "limit": limit}


# Each action's handler, required arguments and optional arguments.
ACTIONS = {
    "create": (create, ("title",), EDITABLE),
    "get": (find, ("risk_id",), ()),
    "update": (update, ("risk_id",), EDITABLE),
    "add_mitigation": (mitigate, ("risk_id", "mitigation"), ()),
    "delete": (delete, ("risk_id",), ()),
    "list": (listing, (), ("status", "owner", "sort", "offset", "limit")),
}


@server.tool(
    "Manage the project's risks. A risk's score is always likelihood times impact. Actions:\n"
    "- create: log a new risk (title; optional description, owner, likelihood, impact, status)\n"
    "- get: read one risk (risk_id)\n"
    "- update: change only the fields given (risk_id; any of the fields of create)\n"
    "- add_mitigation: add a step to the risk's list of mitigations (risk_id, mitigation)\n"
    "- delete: remove a risk (risk_id)\n"
    "- list: list risks, with the total that match (optional status, owner, sort, offset, limit)\n"
    "Arguments that an action does not use are ignored.",
    action=string("What to do", enum=list(ACTIONS)),
    risk_id=string("The risk's id, such as RSK-1"),
    title=string("What could go wrong", minLength=1),
    description=string("Causes and consequences"),
    owner=string("Who watches the risk; an exact filter for list"),
    likelihood=integer("1 (rare) to 5 (almost certain); 3 for a new risk", minimum=1, maximum=5),
    impact=integer("1 (slight) to 5 (severe); 3 for a new risk", minimum=1, maximum=5),
    status=string("open for a new risk; a filter for list", enum=["open", "mitigating", "accepted", "closed"]),
    mitigation=string("The step to add", minLength=1),
    sort=string("created (oldest first, the default) or score (highest first)", enum=["created", "score"]),
    offset=integer("Risks to skip", minimum=0),
    limit=integer("Most risks to return; 25 unless given", minimum=1, maximum=100),
)
def risk_register(action: str, **args: Any) -> Json:
    handler, required, optional = ACTIONS[action]
    need(args, *required)
    store = read_json(PATH, {"last": 0, "risks": {}})
    data = handler(store, {key: value for key, value in args.items() if key in required + optional})
    if action not in ("get", "list"):
        write_json(PATH, store)
    return {"success": True, "action": action, "data": data}


if __name__ == "__main__":
    server.serve()
