"""Raumbuchung mit Warteliste."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, read_json, write_json

FAULTS = {}
server = Server("raumbuchung", FAULTS)
MISSING = "{key} wurde nicht gefunden"
FILE = Path.home() / ".raumbuchung" / "state.json"
db = read_json(FILE, {"raeume": {}, "buchungen": {}})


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


@server.tool(
    "Legt einen Raum an",
    name={"type": "string", "minLength": 1},
    plaetze={"type": "integer", "minimum": 1, "default": 6},
)
@transaction
def raum_anlegen(name: str, plaetze: int) -> Json:
    check(name not in db["raeume"], "Raum existiert bereits")
    return put("raeume", name, plaetze=plaetze)


@server.tool("Alle Räume", {"readOnlyHint": True}, min_plaetze={"type": "integer", "minimum": 0, "default": 0})
def raeume_auflisten(min_plaetze: int) -> list[Json]:
    return [r for r in rows("raeume") if r["plaetze"] >= min_plaetze]


@server.tool(
    "Bucht ganztägig. Ist der Raum belegt, kommt die Buchung auf die Warteliste.",
    raum={"type": "string", "minLength": 1},
    tag={"type": "string", "format": "date"},
    person={"type": "string", "minLength": 1},
)
@transaction
def buchen(raum: str, tag: str, person: str) -> Json:
    need("raeume", raum)
    return put(
        "buchungen",
        nid("B"),
        raum=raum,
        tag=tag,
        person=person,
        status="wartend" if rows("buchungen", raum=raum, tag=tag) else "fest",
    )


@server.tool("Löscht eine Buchung; die nächste wartende rückt nach.", buchung_id={"type": "string", "minLength": 1})
@transaction
def stornieren(buchung_id: str) -> Json:
    b = need("buchungen", buchung_id)
    drop("buchungen", [b])
    rest = rows("buchungen", raum=b["raum"], tag=b["tag"])
    if rest:
        rest[0]["status"] = "fest"
    return {"storniert": buchung_id, "jetzt_fest": rest[0]["id"] if rest else None}


@server.tool(
    "Buchungen filtern",
    {"readOnlyHint": True},
    raum={"type": "string", "minLength": 1},
    tag={"type": "string", "format": "date"},
    person={"type": "string", "minLength": 1},
)
def buchungen_auflisten(raum: str | None = None, tag: str | None = None, person: str | None = None) -> str:
    return grid(rows("buchungen", raum=raum, tag=tag, person=person), "id", "raum", "tag", "person", "status")


@server.tool("Freie Räume an einem Tag", {"readOnlyHint": True}, tag={"type": "string", "format": "date"})
def freie_raeume(tag: str) -> list[str]:
    return [r for r in db["raeume"] if not rows("buchungen", raum=r, tag=tag)]


server.serve()
