"""Incident response with timelines: a JSON file per incident, INC keys, wrapped replies and cursor paging."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {
    "cursor_repeats": (["incidents_list"], "Each page starts with the last incident of the page before."),
    "filters_or": (["incidents_list"], "With both status and severity, an incident that matches either is listed."),
    "tail_is_head": (["timeline_get"], "last returns the first entries instead of the most recent."),
    "post_replaces_own": (["timeline_post", "timeline_get"], "A post removes its author's earlier entries."),
    "responder_twice": (["responders_add"], "Adding the same responder again lists them twice."),
    "empty_impact_ignored": (["incidents_update"], "An empty impact, which should clear it, is ignored."),
    "reopen_keeps_resolution": (["incidents_reopen"], "A reopened incident keeps its resolution and resolved_at."),
}
server = Server("sevboard", FAULTS, "Declare incidents and keep their timelines. Records are stored on disk.")
FOLDER = Path.home() / ".sevboard" / "incidents"
KEY = string("Incident key, such as INC-0001", pattern="^INC-[0-9]{4,9}$")
TITLE = string("What is wrong", minLength=1, maxLength=200)
SEVERITY = string("sev1 is the worst", enum=["sev1", "sev2", "sev3"])
IMPACT = string("Who is affected, and how")
PERSON = string("A person's name", minLength=1, maxLength=100)


def load(key: str) -> Json:
    if not (incident := read_json(FOLDER / f"{key}.json", None)):
        raise Refusal(f"not_found: {key}")
    return incident


def keys() -> list[str]:
    return sorted((file.stem for file in FOLDER.glob("INC-*.json")), key=lambda key: int(key[4:]))


def summary(incident: Json) -> Json:
    return {field: value for field, value in incident.items() if field != "timeline"}


def save(incident: Json) -> Json:
    write_json(FOLDER / f"{incident['key']}.json", incident)
    return {"success": True, "data": summary(incident)}


@server.tool("Declare a new incident.", ADDS, title=TITLE, severity=SEVERITY, impact=IMPACT)
def incidents_declare(title: str, severity: str, impact: str = "") -> Json:
    incident = {"key": f"INC-{len(keys()) + 1:04}", "title": title, "severity": severity, "impact": impact}
    state = {"status": "active", "declared_at": now(), "resolution": None, "resolved_at": None}
    return save(incident | state | {"responders": [], "timeline": []})


@server.tool("Get an incident, without its timeline.", READS, key=KEY)
def incidents_get(key: str) -> Json:
    return {"success": True, "data": summary(load(key))}


@server.tool(
    "List the incidents that match all the filters given, oldest first.",
    READS,
    status=string("Only this status", enum=["active", "resolved"]),
    severity=SEVERITY,
    page_size=integer("Incidents on a page", minimum=1, maximum=100, default=25),
    cursor=string("next_cursor from the page before", pattern="^after:[0-9]{1,9}$"),
)
def incidents_list(page_size: int, cursor: str = "after:0", **filters: str) -> Json:
    start = int(cursor[6:]) + (0 if server.fault("cursor_repeats") else 1)
    test = any if filters and server.fault("filters_or") else all
    later = [load(key) for key in keys() if int(key[4:]) >= start]
    found = [summary(one) for one in later if test(one[field] == value for field, value in filters.items())]
    following = f"after:{int(found[page_size - 1]['key'][4:])}" if len(found) > page_size else None
    return {"success": True, "data": found[:page_size], "meta": {"next_cursor": following}}


@server.tool(
    "Change only the fields given. An empty impact clears it.",
    IDEMPOTENT,
    key=KEY,
    title=TITLE,
    severity=SEVERITY,
    impact=IMPACT,
)
def incidents_update(key: str, **changes: Any) -> Json:
    if server.fault("empty_impact_ignored"):
        changes = {field: value for field, value in changes.items() if value}
    return save(load(key) | changes)


@server.tool("Resolve an active incident.", CHANGES, key=KEY, resolution=string("What fixed it", minLength=1))
def incidents_resolve(key: str, resolution: str) -> Json:
    incident = load(key)
    if incident["status"] != "active":
        raise Refusal(f"conflict: {key} is already resolved")
    return save(incident | {"status": "resolved", "resolution": resolution, "resolved_at": now()})


@server.tool("Make a resolved incident active again, and clear its resolution and resolved_at.", CHANGES, key=KEY)
def incidents_reopen(key: str) -> Json:
    incident = load(key)
    if incident["status"] != "resolved":
        raise Refusal(f"conflict: {key} is not resolved")
    if not server.fault("reopen_keeps_resolution"):
        incident |= {"resolution": None, "resolved_at": None}
    return save(incident | {"status": "active"})


@server.tool("Add a responder, unless already on the incident.", ADDS | {"idempotentHint": True}, key=KEY, name=PERSON)
def responders_add(key: str, name: str) -> Json:
    incident = load(key)
    if name not in incident["responders"] or server.fault("responder_twice"):
        incident["responders"].append(name)
    return save(incident)


@server.tool(
    "Add an entry to the end of an incident's timeline.",
    ADDS,
    key=KEY,
    author=PERSON,
    message=string("What happened", minLength=1),
)
def timeline_post(key: str, author: str, message: str) -> Json:
    incident, entry = load(key), {"at": now(), "author": author, "message": message}
    if server.fault("post_replaces_own"):
        incident["timeline"] = [old for old in incident["timeline"] if old["author"] != author]
    incident["timeline"].append(entry)
    save(incident)
    return {"success": True, "data": entry}


@server.tool(
    "Read an incident's timeline, in the order of posting.",
    READS,
    key=KEY,
    last=integer("Only this many of the most recent entries", minimum=1),
)
def timeline_get(key: str, last: int = 0) -> Json:
    entries = shown = load(key)["timeline"]
    if last:
        shown = entries[:last] if server.fault("tail_is_head") else entries[-last:]
    return {"success": True, "data": shown, "meta": {"total": len(entries)}}


server.serve()
