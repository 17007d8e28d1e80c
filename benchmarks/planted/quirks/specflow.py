"""Spec-driven development: requirements, then design, then tasks."""

import copy
import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("specflow", FAULTS, instructions="Spec-driven development: requirements, then design, then tasks.")
MISSING = "❌ No spec {key}"
FILE = Path.home() / ".specflow" / "state.json"
db = read_json(FILE, {"specs": {}})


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


def put(table: str, key: str, **fields: Any) -> Json:
    db[table][key] = {"id": key, **fields}
    return db[table][key]


def rows(table: str, **filters: Any) -> list[Json]:
    return [row for row in db[table].values() if all((v is None or row.get(k) == v for k, v in filters.items()))]


def drop(table: str, found: list[Json]) -> int:
    for row in found:
        del db[table][row["id"]]
    return len(found)


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


def grid(found: list[Json], *columns: str) -> str:
    body = [columns, ["---"] * len(columns)] + [[row[c] for c in columns] for row in found]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|").replace("\n", "<br>") for c in row) + " |" for row in body
    )


PHASES = ["requirements", "design", "tasks", "complete"]


@server.tool("Start a spec. Call this FIRST. The id is a slug of the name.", name={"type": "string", "minLength": 1})
@transaction
def spec_init(name: str) -> str:
    slug = re.sub("\\W+", "-", name.lower()).strip("-") or "spec"
    check(slug not in db["specs"], f"❌ {slug} already exists")
    put("specs", slug, name=name, phase=PHASES[0], docs={})
    return f"✅ Created spec `{slug}`\n👉 Next: write the requirements"


@server.tool(
    "Write the document of the current phase, replacing its draft",
    id={"type": "string", "minLength": 1},
    content={"type": "string", "minLength": 1},
)
@transaction
def spec_write(id: str, content: str) -> str:
    s = need("specs", id)
    check(s["phase"] != "complete", "❌ Spec is complete")
    s["docs"][s["phase"]] = content
    return f"📝 Saved {s['phase']}.md"


@server.tool(
    "Advance one phase. NEVER call this without the user's explicit approval.",
    id={"type": "string", "minLength": 1},
)
@transaction
def spec_approve(id: str) -> str:
    s = need("specs", id)
    check(s["phase"] in s["docs"], "❌ Nothing to approve")
    s["phase"] = PHASES[PHASES.index(s["phase"]) + 1]
    return f"🎉 Now in phase {s['phase']}"


@server.tool("Show a spec", id={"type": "string", "minLength": 1})
def spec_show(id: str) -> str:
    s = need("specs", id)
    return f"# {s['name']} ({s['phase']})\n" + lines(
        (f"## {k}\n{v}" for k, v in s["docs"].items()), "Nothing written yet"
    )


@server.tool("List specs", phase={"type": "string", "enum": ["requirements", "design", "tasks", "complete"]})
def spec_list(phase: str | None = None) -> str:
    return grid(rows("specs", phase=phase), "id", "name", "phase")


@server.tool(
    "Delete a spec. Without confirm, only says what would go.",
    id={"type": "string", "minLength": 1},
    confirm={"type": "boolean", "default": False},
)
@transaction
def spec_delete(id: str, confirm: bool) -> str:
    s = need("specs", id)
    if not confirm:
        return f"⚠️ This would remove {len(s['docs'])} documents. Call again with confirm=true."
    drop("specs", [s])
    return f"🗑️ Deleted {id}"


server.serve()
