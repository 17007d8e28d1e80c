"""House rules and their sections behind one tool, with a second selector beside its action."""

import itertools
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("housebook", FAULTS, "Everything is held in memory.")
tables: dict[str, dict[int, Json]] = {"rule": {}, "section": {}}
ids = itertools.count(1)


@server.tool(
    "Manage the house rules and their sections.",
    action=string("One of create, get, list, update or delete."),
    resource=string("What to work on.", enum=["rule", "section"], default="rule"),
    id=integer("Its id."),
    title=string("Its title."),
    text=string("Its text."),
)
def manage(action: str, resource: str, id: int = 0, **fields: Any) -> Any:
    table = tables[resource]
    if action == "list":
        return list(table.values())
    if action == "create":
        if "title" not in fields:
            raise Refusal("title is required.")
        id = next(ids)
        table[id] = {"id": id, "resource": resource} | fields
    elif action not in ("get", "update", "delete"):
        raise Refusal("Unknown action.")
    elif id not in table:
        raise Refusal(f"There is no {resource} {id}.")
    elif action == "update":
        table[id] |= fields
    return {"deleted": table.pop(id)["id"]} if action == "delete" else table[id]


if __name__ == "__main__":
    server.serve()
