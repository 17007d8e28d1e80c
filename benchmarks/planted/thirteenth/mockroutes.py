"""Stub definitions for API mocks, behind one tool with an action argument. A JSON file, hex ids, JSON replies."""

import secrets
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "create_ignores_method": (["stubs"], "A create replaces the stub that has the same path and another method."),
    "update_clears_labels": (["stubs"], "An update that omits the labels empties them."),
    "body_stripped": (["stubs"], "The body, promised verbatim, loses the white space at its ends."),
    "cursor_skips": (["stubs"], "The cursor names the next stub but is read as the last, so each page skips one."),
    "label_substring": (["stubs"], "The exact label filter also matches labels that merely contain it."),
    "disabled_lost": (["stubs"], "Disabled stubs are dropped when the file is loaded after a restart."),
}
server = Server("mockroutes", FAULTS, "Edits stub definitions, which persist across restarts. It serves no HTTP.")
FILE = Path.home() / ".config" / "mockroutes" / "stubs.json"
state = read_json(FILE, {"serial": 0, "stubs": []})
if server.fault("disabled_lost"):
    state["stubs"] = [stub for stub in state["stubs"] if stub["enabled"]]
BLANK = {"method": "GET", "status": 200, "body": "", "delay_ms": 0, "enabled": True, "labels": []}


def find(arguments: Json) -> Json:
    if "id" not in arguments:
        raise Refusal("This action needs an id.")
    for stub in state["stubs"]:
        if stub["id"] == arguments["id"]:
            return stub
    raise Refusal(f"No stub has the id {arguments['id']}.")


def fields_of(arguments: Json) -> Json:
    fields = {key: arguments[key] for key in ("path", *BLANK) if key in arguments}
    if "body" in fields and server.fault("body_stripped"):
        fields["body"] = fields["body"].strip()
    return fields


def check_free(stub: Json) -> None:
    for other in state["stubs"]:
        if other["id"] != stub["id"] and (other["method"], other["path"]) == (stub["method"], stub["path"]):
            raise Refusal(f"Stub {other['id']} already answers {stub['method']} {stub['path']}.")


def create(arguments: Json) -> Json:
    if "path" not in arguments:
        raise Refusal("create needs a path.")
    serial = state["serial"] + 1
    stub = {"id": f"{serial:06x}{secrets.token_hex(3)}"} | BLANK | fields_of(arguments)
    check_free(stub)
    if server.fault("create_ignores_method"):
        state["stubs"] = [other for other in state["stubs"] if other["path"] != stub["path"]]
    state.update(serial=serial, stubs=[*state["stubs"], stub])
    write_json(FILE, state)
    return {"ok": True, "stub": stub}


def update(arguments: Json) -> Json:
    stub, changes = find(arguments), fields_of(arguments)
    if server.fault("update_clears_labels"):
        changes["labels"] = arguments.get("labels", [])
    check_free(stub | changes)
    stub.update(changes)
    write_json(FILE, state)
    return {"ok": True, "stub": stub}


def delete(arguments: Json) -> Json:
    state["stubs"].remove(find(arguments))
    write_json(FILE, state)
    return {"ok": True, "deleted": arguments["id"]}


def page(arguments: Json) -> Json:
    found, limit = state["stubs"], arguments.get("limit", 25)
    if label := arguments.get("label"):
        loose = server.fault("label_substring")
        found = [stub for stub in found if label in (",".join(stub["labels"]) if loose else stub["labels"])]
    rest = [stub for stub in found if stub["id"] > arguments.get("cursor", "")]
    edge = limit if server.fault("cursor_skips") else limit - 1
    cursor = rest[edge]["id"] if len(rest) > limit else None
    return {"ok": True, "stubs": rest[:limit], "total": len(found), "next_cursor": cursor}


@server.tool(
    "Manage mock API stubs. create: add a stub (needs path; fails if that method and path are already stubbed). "
    "get: show the stub with that id. update: change only the given fields of the stub with that id. "
    "delete: remove the stub with that id. list: page through the stubs, disabled ones included, oldest first.",
    action=string("What to do.", enum=["create", "get", "update", "delete", "list"]),
    id=string("The stub's id (get, update, delete)."),
    path=string("The route to match, such as /users (create, update).", minLength=1),
    method=string("The HTTP method (create, update).", enum=["GET", "POST", "PUT", "DELETE"]),
    status=integer("The status to answer with (create, update).", minimum=100, maximum=599),
    body=string("The response body, stored verbatim (create, update)."),
    delay_ms=integer("The delay before the answer (create, update).", minimum=0),
    enabled=boolean("Whether the stub is active (create, update)."),
    labels=strings("Labels; they replace the current ones (create, update)."),
    label=string("Only stubs with exactly this label (list).", minLength=1),
    limit=integer("Stubs on a page, 25 unless given (list).", minimum=1, maximum=100),
    cursor=string("The next_cursor of the page before (list).", pattern="^[0-9a-f]{12}$"),
)
def stubs(action: str, **arguments: Any) -> Json:
    if action == "get":
        return {"ok": True, "stub": find(arguments)}
    return {"create": create, "update": update, "delete": delete, "list": page}[action](arguments)


server.serve()
