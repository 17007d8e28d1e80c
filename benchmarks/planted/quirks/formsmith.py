"""Forms and their responses."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("formsmith", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".formsmith" / "state.json"
db = read_json(FILE, {"forms": {}, "responses": {}})


def transaction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Apply the whole change or none of it."""

    @functools.wraps(function)
    def run(**arguments: Any) -> Any:
        before = copy.deepcopy(db)
        try:
            reply = function(**arguments)
            write_json(FILE, db)
            return reply
        except Exception:
            db.clear()
            db.update(before)
            raise

    return run


def need(table: str, key: str) -> Json:
    if key not in db[table]:
        raise Refusal(MISSING.format(key=key, table=table))
    return db[table][key]


def check(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


def nid(prefix: str = "") -> str:
    db["serial"] = db.get("serial", 0) + 1
    return f"{prefix}{db['serial']}"


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data, **meta}


@server.tool("Create a draft form", title={"type": "string", "minLength": 1})
@transaction
def create_form(title: str) -> Json:
    return ok(put("forms", nid("frm_"), title=title, fields={}, published=False))


@server.tool(
    "Add or replace a field of a draft",
    form_id={"type": "string", "minLength": 1},
    name={"type": "string", "minLength": 1},
    required={"type": "boolean", "default": False},
)
@transaction
def set_field(form_id: str, name: str, required: bool) -> Json:
    f = need("forms", form_id)
    check(not f["published"], "Published forms are frozen")
    f["fields"][name] = {"required": required}
    return ok(f)


@server.tool("Open for responses", form_id={"type": "string", "minLength": 1})
@transaction
def publish_form(form_id: str) -> Json:
    f = need("forms", form_id)
    f["published"] = True
    return ok(f)


@server.tool(
    "Answers to unknown fields are dropped and listed",
    form_id={"type": "string", "minLength": 1},
    answers={"type": "object"},
)
@transaction
def submit_response(form_id: str, answers: Json) -> Json:
    f = need("forms", form_id)
    check(f["published"], "Publish the form first")
    missing = [k for k, v in f["fields"].items() if v["required"] and k not in answers]
    check(not missing, f"Missing answers: {missing}")
    return ok(
        put("responses", nid("rsp_"), form=form_id, answers={k: v for k, v in answers.items() if k in f["fields"]}),
        ignored=[k for k in answers if k not in f["fields"]],
    )


@server.tool("", published={"type": "boolean"})
def list_forms(published: bool | None = None) -> Json:
    return ok(rows("forms", published=published))


@server.tool("", form_id={"type": "string", "minLength": 1}, limit={"type": "integer", "minimum": 1, "default": 25})
def list_responses(form_id: str, limit: int) -> Json:
    need("forms", form_id)
    found = rows("responses", form=form_id)
    return ok(found[:limit], total=len(found))


@server.tool("Also deletes its responses", form_id={"type": "string", "minLength": 1})
@transaction
def delete_form(form_id: str) -> Json:
    drop("forms", [need("forms", form_id)])
    return ok({"responses_deleted": drop("responses", rows("responses", form=form_id))})


server.serve()
