"""A calendar of all-day events."""

import copy
import functools
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("daybook", FAULTS, structured=True)
MISSING = "{key} not found in {table}"
FILE = Path.home() / ".daybook" / "state.json"
db = read_json(FILE, {"events": {}})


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


@server.tool(
    "Overlaps are allowed and reported.",
    ADDS,
    summary={"type": "string", "minLength": 1},
    start={"type": "string", "format": "date"},
    end={"type": "string", "format": "date", "description": "Inclusive, defaults to start"},
)
@transaction
def create_event(summary: str, start: str, end: str | None = None) -> Json:
    end = end or start
    check(end >= start, "end is before start")
    clash = [e["id"] for e in rows("events", status="confirmed") if e["start"] <= end and e["end"] >= start]
    return {
        "event": put("events", uuid.uuid4().hex[:12], summary=summary, start=start, end=end, status="confirmed"),
        "conflicts": clash,
    }


@server.tool(
    "Events overlapping a range",
    READS,
    timeMin={"type": "string", "format": "date"},
    timeMax={"type": "string", "format": "date"},
    showDeleted={"type": "boolean", "default": False},
    maxResults={"type": "integer", "minimum": 1, "default": 50},
)
def list_events(showDeleted: bool, maxResults: int, timeMin: str | None = None, timeMax: str | None = None) -> Json:
    return {
        "items": sorted(
            (
                e
                for e in rows("events", status=None if showDeleted else "confirmed")
                if e["end"] >= (timeMin or "") and e["start"] <= (timeMax or "z")
            ),
            key=lambda e: e["start"],
        )[:maxResults]
    }


@server.tool("Get an event", READS, eventId={"type": "string", "minLength": 1})
def get_event(eventId: str) -> Json:
    return need("events", eventId)


@server.tool(
    "Change the summary",
    IDEMPOTENT,
    eventId={"type": "string", "minLength": 1},
    summary={"type": "string", "minLength": 1},
)
@transaction
def rename_event(eventId: str, summary: str) -> Json:
    e = need("events", eventId)
    e["summary"] = summary
    return e


@server.tool(
    "Marks the event cancelled. It stays readable by ID.",
    IDEMPOTENT,
    eventId={"type": "string", "minLength": 1},
)
@transaction
def delete_event(eventId: str) -> Json:
    e = need("events", eventId)
    e["status"] = "cancelled"
    return e


@server.tool("Is this day busy?", READS, day={"type": "string", "format": "date"})
def freebusy(day: str) -> Json:
    return {"busy": any(e["start"] <= day <= e["end"] for e in rows("events", status="confirmed"))}


server.serve()
