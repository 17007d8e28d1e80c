"""Sales prospects and outreach sequences in one JSON file, with UUIDs, cursors and camelCase names."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "cursor_repeats_last": (["listProspects"], "Each later page starts with the last prospect of the page before."),
    "falsy_update_dropped": (["updateProspect"], "An update to 0, false or an empty string is silently dropped."),
    "preview_enrolls": (["enrollProspect"], "A dry run stores the enrollment."),
    "duplicate_email_by_case": (["createProspect"], "An email that differs only in letter case is accepted twice."),
    "waits_not_summed": (["enrollProspect"], "Each step is dated from the start, not from the step before."),
    "insert_replaces_step": (["addStep"], "A step inserted at a position replaces the step that was there."),
    "deleted_stays_enrolled": (["deleteProspect", "listSequences"], "A deleted prospect's enrollments remain."),
}
server = Server("dripline", FAULTS, "Plans sales outreach and saves the plans on disk. It sends no email.")
FILE = Path.home() / ".config" / "dripline" / "data.json"
data: Json = read_json(FILE, {"serial": 0, "prospects": {}, "sequences": {}})
PROSPECT = string("The id of a prospect")
SEQUENCE = string("The id of a sequence")
NAME = string("Full name", minLength=1)
COMPANY = string("Where the prospect works")
SCORE = integer("Lead score", minimum=0, maximum=100)
SUBSCRIBED = boolean("Whether the prospect agrees to be contacted")


def find(kind: str, key: str) -> Json:
    if key not in data[f"{kind}s"]:
        raise Refusal(f"No {kind} with id {key}")
    return data[f"{kind}s"][key]


def saved(reply: Json) -> Json:
    write_json(FILE, data)
    return reply


@server.tool(
    "Creates a prospect. Fails if another has the same email, compared without regard to case.",
    name=NAME,
    email=string("Email address", pattern=r"^[^@\s]+@[^@\s]+$", format="email"),
    company=COMPANY | {"default": ""},
    score=SCORE | {"default": 50},
    subscribed=SUBSCRIBED | {"default": True},
)
def createProspect(name: str, email: str, **more: Any) -> Json:
    known = [prospect["email"].lower() for prospect in data["prospects"].values()]
    if (email if server.fault("duplicate_email_by_case") else email.lower()) in known:
        raise Refusal(f"A prospect with email {email} already exists")
    data["serial"] += 1
    prospect = {"id": str(uuid4()), "serial": data["serial"], "name": name, "email": email, **more}
    data["prospects"][prospect["id"]] = prospect
    return saved(prospect)


@server.tool(
    "Updates a prospect. Omitted fields keep their values.",
    prospectId=PROSPECT,
    name=NAME,
    company=COMPANY,
    score=SCORE,
    subscribed=SUBSCRIBED,
)
def updateProspect(prospectId: str, **changes: Any) -> Json:
    prospect = find("prospect", prospectId)
    if server.fault("falsy_update_dropped"):
        changes = {key: value for key, value in changes.items() if value}
    prospect.update(changes)
    return saved(prospect)


@server.tool(
    "Lists prospects, oldest first. nextCursor is null on the last page.",
    minScore=integer("Only prospects with this score or more", minimum=0, maximum=100, default=0),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    cursor=string("The nextCursor of the previous page", pattern="^after_[0-9]{1,15}$"),
)
def listProspects(minScore: int, limit: int, cursor: str = "after_0") -> Json:
    last = int(cursor.removeprefix("after_"))
    first = last if server.fault("cursor_repeats_last") else last + 1
    rest = [p for p in data["prospects"].values() if p["serial"] >= first and p["score"] >= minScore]
    return {"results": rest[:limit], "nextCursor": f"after_{rest[limit - 1]['serial']}" if rest[limit:] else None}


@server.tool("Deletes a prospect and removes them from every sequence.", prospectId=PROSPECT)
def deleteProspect(prospectId: str) -> Json:
    del data["prospects"][find("prospect", prospectId)["id"]]
    if not server.fault("deleted_stays_enrolled"):
        for sequence in data["sequences"].values():
            sequence["enrollments"] = [e for e in sequence["enrollments"] if e["prospectId"] != prospectId]
    return saved({"id": prospectId, "deleted": True})


@server.tool("Creates an outreach sequence with no steps.", name=string("Name of the sequence", minLength=1))
def createSequence(name: str) -> Json:
    key = str(uuid4())
    data["sequences"][key] = {"id": key, "name": name, "steps": [], "enrollments": []}
    return saved(data["sequences"][key])


@server.tool(
    "Inserts a step in a sequence; later steps move down. Existing enrollments keep their schedules.",
    sequenceId=SEQUENCE,
    subject=string("Subject of the email", minLength=1),
    waitDays=integer(
        "Days after the previous step, or after the start for the first", minimum=0, maximum=365, default=2
    ),
    position=integer("Where to insert it, from 1. The end by default", minimum=1),
)
def addStep(sequenceId: str, subject: str, waitDays: int, position: int | None = None) -> Json:
    sequence = find("sequence", sequenceId)
    steps = sequence["steps"]
    index = len(steps) if position is None else position - 1
    if index > len(steps):
        raise Refusal(f"position must be at most {len(steps) + 1}")
    end = index + 1 if server.fault("insert_replaces_step") else index
    steps[index:end] = [{"subject": subject, "waitDays": waitDays}]
    return saved(sequence)


@server.tool("Lists every sequence with its steps and enrollments.")
def listSequences() -> Json:
    return {"results": list(data["sequences"].values())}


@server.tool(
    "Enrolls a subscribed prospect in a sequence, once, and returns the date of each step.",
    prospectId=PROSPECT,
    sequenceId=SEQUENCE,
    startDate=string("When the sequence starts", format="date"),
    dryRun=boolean("Only preview the schedule, and save nothing", default=False),
)
def enrollProspect(prospectId: str, sequenceId: str, startDate: str, dryRun: bool) -> Json:
    prospect, sequence = find("prospect", prospectId), find("sequence", sequenceId)
    if not prospect["subscribed"]:
        raise Refusal("The prospect is not subscribed")
    if any(e["prospectId"] == prospectId for e in sequence["enrollments"]):
        raise Refusal("The prospect is already enrolled in this sequence")
    start, days, schedule = date.fromisoformat(startDate), 0, []
    for step in sequence["steps"]:
        days = step["waitDays"] + (0 if server.fault("waits_not_summed") else days)
        if days > (date.max - start).days:
            raise Refusal("startDate is too far in the future")
        schedule.append({"subject": step["subject"], "sendOn": str(start + timedelta(days))})
    enrollment = {"prospectId": prospectId, "startDate": startDate, "schedule": schedule}
    if not dryRun or server.fault("preview_enrolls"):
        sequence["enrollments"].append(enrollment)
        write_json(FILE, data)
    return enrollment | {"dryRun": dryRun}


if __name__ == "__main__":
    server.serve()
