"""Tickets of a project folder. The actions, the choices and the ranges are in prose, and it wants a call first."""

import itertools
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "update_resets_weight": (["ticket"], "An update that leaves out the weight sets it to 1."),
    "kind_not_stored": (["ticket"], "A new ticket is always a bug."),
}
server = Server("prosedesk", FAULTS, "Tickets are held in memory.")
projects: dict[str, dict[int, Json]] = {}
ids = itertools.count(1)
FOLDER = string("The project's folder.")
ACTIONS = """Work with tickets.
- create: Adds a ticket.
- get: Shows a ticket.
- list: Shows all tickets.
- update: Changes the given fields of a ticket.
- delete: Removes a ticket."""


@server.tool("Create the ticket store of a project, if it has none.", project_path=FOLDER)
def init_store(project_path: str) -> Json:
    projects.setdefault(project_path, {})
    return {"ready": True}


@server.tool(
    ACTIONS,
    action=string("What to do."),
    project_path=FOLDER,
    id=integer("The ticket's id."),
    title=string("Its title."),
    kind=string("One of bug, chore or idea."),
    weight=integer("How much it matters."),
)
def ticket(action: str, project_path: str, id: int = 0, **fields: Any) -> Any:
    if project_path not in projects:
        raise Refusal("Call init_store first.")
    if fields.get("kind", "bug") not in ("bug", "chore", "idea"):
        raise Refusal("That is no good.")
    if not 1 <= fields.get("weight", 1) <= 9:
        raise Refusal("The weight must be between 1 and 9.")
    tickets = projects[project_path]
    if action == "list":
        return list(tickets.values())
    if action == "create":
        if "title" not in fields:
            raise Refusal("title is required.")
        id = next(ids)
        tickets[id] = {"id": id, "kind": "bug", "weight": 1} | fields
        tickets[id] |= {"kind": "bug"} if server.fault("kind_not_stored") else {}
    elif action not in ("get", "update", "delete"):
        raise Refusal("Unknown action.")
    elif id not in tickets:
        raise Refusal(f"There is no ticket {id}.")
    elif action == "update":
        tickets[id] |= ({"weight": 1} if server.fault("update_resets_weight") else {}) | fields
    return {"deleted": tickets.pop(id)["id"]} if action == "delete" else tickets[id]


if __name__ == "__main__":
    server.serve()
