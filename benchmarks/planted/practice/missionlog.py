"""Missions and their findings, in replies of nested YAML with random ids, and errors that begin with a code."""

import json
import uuid

from stdio import Json, Refusal, Server, string

FAULTS = {"edit_wipes_goal": (["mission_update"], "An update that leaves out the goal empties it.")}
server = Server("missionlog", FAULTS, "Missions are held in memory.")
missions: dict[str, Json] = {}
findings: list[Json] = []
ID, NAME, GOAL = string("The mission's id."), string("Its name."), string("What it is for.")


def as_yaml(*records: Json) -> str:
    members = (sorted(record.items()) for record in records)
    items = ("\n  ".join(f"{name}: {json.dumps(value)}" for name, value in own) for own in members)
    return "data:" + ("".join(f"\n- {item}" for item in items) or " []") + "\nsuccess: true\n"


def find(mission_id: str) -> Json:
    if mission_id not in missions:
        raise Refusal(f"MISSION_UNKNOWN: {mission_id} not found")
    return missions[mission_id]


@server.tool("Create a mission.", name=NAME, goal=GOAL)
def mission_create(name: str, goal: str = "") -> str:
    key = str(uuid.uuid4())
    missions[key] = {"id": key, "name": name, "goal": goal}
    return as_yaml(missions[key])


@server.tool("Show a mission.", mission_id=ID)
def mission_show(mission_id: str) -> str:
    return as_yaml(find(mission_id))


@server.tool("Update a mission.", mission_id=ID, name=NAME, goal=GOAL)
def mission_update(mission_id: str, **changes: str) -> str:
    find(mission_id).update({"goal": ""} if server.fault("edit_wipes_goal") else {}, **changes)
    return mission_show(mission_id)


@server.tool("Add a finding to a mission.", mission_id=ID, content=string("What was found."))
def mission_finding_add(mission_id: str, content: str) -> str:
    findings.append({"id": str(uuid.uuid4()), "mission_id": find(mission_id)["id"], "content": content})
    return as_yaml(findings[-1])


@server.tool("List a mission's findings.", mission_id=ID)
def mission_finding_list(mission_id: str) -> str:
    key = find(mission_id)["id"]
    return as_yaml(*(finding for finding in findings if finding["mission_id"] == key))


server.serve()
