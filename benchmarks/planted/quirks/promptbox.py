"""A prompt library with built-in entries."""

import copy
import functools
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("promptbox", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".promptbox" / "state.json"
db = read_json(FILE, {"prompts": {}})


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


def grid(found: list[Json], *columns: str) -> str:
    body = [columns, ["---"] * len(columns)] + [[row[c] for c in columns] for row in found]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|").replace("\n", "<br>") for c in row) + " |" for row in body
    )


BUILTIN = {"summarize": {"id": "summarize", "template": "Summarize {{text}}", "tags": ["builtin"], "uses": 0}}
for key, entry in BUILTIN.items():
    db["prompts"].setdefault(key, entry)


@server.tool(
    "Save a prompt. If the name is taken a numeric suffix is added: use the returned id.",
    name={"type": "string", "minLength": 1},
    template={"type": "string", "minLength": 1, "description": "Use {{variable}} placeholders"},
    tags={"type": "array", "items": {"type": "string", "minLength": 1}, "default": []},
)
@transaction
def add_prompt(name: str, template: str, tags: list[str]) -> Json:
    key = name
    while key in db["prompts"]:
        key = nid(name + "-")
    return put("prompts", key, template=template, tags=sorted(set(tags)), uses=0)


@server.tool("", {"readOnlyHint": True}, id={"type": "string", "minLength": 1})
def get_prompt(id: str) -> Json:
    return need("prompts", id)


@server.tool(
    "Fill in a prompt and count the use. Unfilled placeholders stay.",
    id={"type": "string", "minLength": 1},
    variables={"type": "object", "default": {}},
)
@transaction
def use_prompt(id: str, variables: Json) -> str:
    p = need("prompts", id)
    p["uses"] += 1
    return re.sub("\\{\\{(\\w+)\\}\\}", lambda m: str(variables.get(m[1], m[0])), p["template"])


@server.tool(
    "Most used first, built-ins included",
    {"readOnlyHint": True},
    tag={"type": "string", "minLength": 1},
    limit={"type": "integer", "minimum": 1, "default": 30},
)
def list_prompts(limit: int, tag: str | None = None) -> str:
    return grid(
        sorted((p for p in rows("prompts") if not tag or tag in p["tags"]), key=lambda p: -p["uses"])[:limit],
        "id",
        "uses",
    )


@server.tool("", {"readOnlyHint": True})
def list_tags() -> dict[str, int]:
    return Counter(t for p in rows("prompts") for t in p["tags"])


@server.tool("Delete one of your prompts", id={"type": "string", "minLength": 1})
@transaction
def delete_prompt(id: str) -> str:
    check(id not in BUILTIN, "Built-in prompts cannot be deleted")
    drop("prompts", [need("prompts", id)])
    return "Deleted."


server.serve()
