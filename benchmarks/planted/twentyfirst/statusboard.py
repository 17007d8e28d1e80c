"""A public status page: components and incidents in one JSON file, with wrapped JSON replies."""

import uuid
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
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "falsy_skipped": (["update_component"], "An update to false or to an empty description is silently dropped."),
    "timeline_cut": (["post_update", "get_incident"], "A new update erases all earlier ones but the opening one."),
    "half_opened": (["open_incident"], "A call refused for an unknown component has already degraded those before it."),
    "guard_first_only": (["delete_component"], "Only the first component of an open incident is kept from deletion."),
    "total_unfiltered": (["list_incidents"], "The total counts every incident, whatever the state filter."),
    "worst_by_alphabet": (["get_summary"], "The overall status is the last in the alphabet, not the most severe."),
    "resolve_heals_all": (["post_update"], "Resolving an incident makes unrelated components operational too."),
}
server = Server("statusboard", FAULTS, "Manage a status page. Everything is saved to disk.")
FILE = Path.home() / ".statusboard" / "page.json"
LEVELS = ["operational", "degraded", "partial_outage", "major_outage"]
STATES = ["investigating", "identified", "monitoring", "resolved"]
KEY = string("Component key, such as public-api", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=40)
INCIDENT = string("Incident id")
COMPONENT = {
    "name": string("Display name", minLength=1),
    "description": string("What the component does"),
    "status": string("Current status", enum=LEVELS),
    "show_uptime": boolean("Whether the page draws an uptime bar"),
}
page: Json = read_json(FILE, {"components": {}, "incidents": {}})


def find(kind: str, key: str) -> Json:
    if key not in page[f"{kind}s"]:
        raise Refusal(f"No {kind} '{key}'.")
    return page[f"{kind}s"][key]


def saved(data: Json) -> Json:
    write_json(FILE, page)
    return {"ok": True, "data": data}


def unresolved() -> list[Json]:
    return [incident for incident in page["incidents"].values() if incident["state"] != "resolved"]


@server.tool("Add a component to the page. Fails if the key is taken.", ADDS, key=KEY, **COMPONENT)
def create_component(key: str, name: str, **rest: Any) -> Json:
    if key in page["components"]:
        raise Refusal(f"Component '{key}' already exists.")
    defaults = {"description": "", "status": "operational", "show_uptime": True}
    page["components"][key] = {"key": key, "name": name} | defaults | rest
    return saved(page["components"][key])


@server.tool("Change the given fields of a component. The others keep their values.", IDEMPOTENT, key=KEY, **COMPONENT)
def update_component(key: str, **changes: Any) -> Json:
    component = find("component", key)
    for field, value in changes.items():
        if value or not server.fault("falsy_skipped"):
            component[field] = value
    return saved(component)


@server.tool("Remove a component. Fails while an unresolved incident affects it.", CHANGES, key=KEY)
def delete_component(key: str) -> Json:
    find("component", key)
    for incident in unresolved():
        if key in (incident["components"][:1] if server.fault("guard_first_only") else incident["components"]):
            raise Refusal(f"Resolve incident {incident['id']} first.")
    del page["components"][key]
    return saved({"deleted": key})


@server.tool("List every component, and the overall status: the most severe of theirs.", READS)
def get_summary() -> Json:
    components = list(page["components"].values())
    rank = None if server.fault("worst_by_alphabet") else LEVELS.index
    overall = max((component["status"] for component in components), key=rank, default="operational")
    return {"ok": True, "data": {"overall": overall, "open_incidents": len(unresolved()), "components": components}}


@server.tool(
    "Open an incident. Each affected component takes the impact as its status, unless its status is already worse.",
    CHANGES,
    title=string("Headline", minLength=1),
    message=string("First entry of the timeline", minLength=1),
    components=strings("Keys of the affected components", default=[]),
    impact=string("How badly they are affected", enum=LEVELS[1:], default="degraded"),
)
def open_incident(title: str, message: str, components: list[str], impact: str) -> Json:
    affected = (find("component", key) for key in components)
    for component in affected if server.fault("half_opened") else list(affected):
        component["status"] = max(component["status"], impact, key=LEVELS.index)
    incident = {"id": str(uuid.uuid4()), "title": title, "impact": impact, "components": components, "state": STATES[0]}
    incident["timeline"] = [{"at": now(), "state": STATES[0], "message": message}]
    page["incidents"][incident["id"]] = incident
    return saved(incident)


@server.tool(
    "Append an update to the timeline of an unresolved incident. Resolving it makes its components operational, "
    "except those that another unresolved incident affects.",
    CHANGES,
    incident_id=INCIDENT,
    message=string("What to tell customers", minLength=1),
    state=string("New state; unchanged if left out", enum=STATES),
)
def post_update(incident_id: str, message: str, state: str | None = None) -> Json:
    incident = find("incident", incident_id)
    if incident["state"] == "resolved":
        raise Refusal("This incident is already resolved.")
    incident["state"] = state or incident["state"]
    earlier = incident["timeline"][:1] if server.fault("timeline_cut") else incident["timeline"]
    incident["timeline"] = [*earlier, {"at": now(), "state": incident["state"], "message": message}]
    if state == "resolved":
        for key in page["components"] if server.fault("resolve_heals_all") else incident["components"]:
            if not any(key in other["components"] for other in unresolved()):
                page["components"][key]["status"] = "operational"
    return saved({"id": incident_id, "state": incident["state"]})


@server.tool("Get an incident with its whole timeline.", READS, incident_id=INCIDENT)
def get_incident(incident_id: str) -> Json:
    return {"ok": True, "data": find("incident", incident_id)}


@server.tool(
    "List incidents, newest first. meta.total is the number that match, over all pages.",
    READS,
    state=string("Only incidents in this state", enum=STATES),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("How many to skip", minimum=0, default=0),
)
def list_incidents(limit: int, offset: int, state: str | None = None) -> Json:
    found = [incident for incident in reversed(page["incidents"].values()) if state in (None, incident["state"])]
    rows = [{key: row[key] for key in ("id", "title", "state", "impact")} for row in found[offset : offset + limit]]
    total = len(page["incidents"] if server.fault("total_unfiltered") else found)
    return {"ok": True, "data": rows, "meta": {"total": total, "limit": limit, "offset": offset}}


if __name__ == "__main__":
    server.serve()
