"""Time tracking with a single timer."""

import copy
import functools
import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("punchclock", FAULTS)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".punchclock" / "state.json"
db = read_json(FILE, {"entries": {}})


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


def lines(items: Iterable[str], empty: str) -> str:
    return "\n".join(items) or empty


def grid(found: list[Json], *columns: str) -> str:
    body = [columns, ["---"] * len(columns)] + [[row[c] for c in columns] for row in found]
    return "\n".join(
        "| " + " | ".join(str(c).replace("|", "\\|").replace("\n", "<br>") for c in row) + " |" for row in body
    )


def halt() -> Json | None:
    running = rows("entries", running=True)
    for e in running:
        e.update(running=False, minutes=math.ceil((time.time() - e["since"]) / 60))
    return running[0] if running else None


@server.tool("Start a timer, stopping any that is running", project={"type": "string", "minLength": 1})
@transaction
def start_timer(project: str) -> Json:
    return {
        "stopped": halt(),
        "started": put("entries", nid("t"), project=project, running=True, since=time.time(), minutes=0),
    }


@server.tool("Stop the timer. Time is rounded up to a minute.")
@transaction
def stop_timer() -> Json | str:
    return halt() or "No timer is running."


@server.tool("", {"readOnlyHint": True})
def current_timer() -> str:
    return lines((f"⏱ {e['project']}: {time.time() - e['since']:.1f}s" for e in rows("entries", running=True)), "Idle")


@server.tool(
    "Add finished work",
    project={"type": "string", "minLength": 1},
    minutes={"type": "integer", "minimum": 1, "maximum": 1440},
)
@transaction
def log_time(project: str, minutes: int) -> Json:
    return put("entries", nid("t"), project=project, running=False, since=None, minutes=minutes)


@server.tool("Finished entries and their total", {"readOnlyHint": True}, project={"type": "string", "minLength": 1})
def report(project: str | None = None) -> str:
    found = rows("entries", project=project, running=False)
    return grid(found, "id", "project", "minutes") + f"\n\nTotal: {sum(e['minutes'] for e in found)} min"


@server.tool("", id={"type": "string", "minLength": 1})
@transaction
def delete_entry(id: str) -> str:
    drop("entries", [need("entries", id)])
    return "Entry deleted"


server.serve()
