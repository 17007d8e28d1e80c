"""A pilot's logbook: SQLite, numbered flights, JSON replies and offset paging."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "amend_resets_landings": (["amend_flight"], "An amendment that leaves out landings sets them back to 1."),
    "date_to_exclusive": (["list_flights"], "Flights on the day of date_to are left out."),
    "total_unfiltered": (["list_flights"], "total counts the whole logbook, whatever the filters."),
    "like_wildcards": (["search_remarks"], "% and _ in the text act as wildcards, so other flights are found too."),
    "delete_uncommitted": (
        ["delete_flight", "get_flight", "list_flights"],
        "A deletion is not committed, so the flight is back after a restart unless another write followed.",
    ),
    "night_not_inserted": (["log_flight", "get_flight"], "night is not stored with a new flight, and reads as false."),
    "equal_times_once": (["get_totals"], "Flights of the same length count only once in the total of minutes."),
}
server = Server("airtime", FAULTS, "Keep a pilot's logbook. Add an aircraft, then log flights in it. Saved in SQLite.")
FOLDER = Path.home() / ".airtime"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "logbook.db")
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS aircraft (registration TEXT PRIMARY KEY, model TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS flights (
        id INTEGER PRIMARY KEY AUTOINCREMENT, registration TEXT NOT NULL, date TEXT NOT NULL,
        origin TEXT NOT NULL, destination TEXT NOT NULL, minutes INTEGER NOT NULL, landings INTEGER NOT NULL,
        night INTEGER NOT NULL DEFAULT 0, remarks TEXT NOT NULL DEFAULT ''
    );
""")
ID = integer("The flight's id", minimum=1)
REGISTRATION = string("The aircraft's registration, such as G-ABCD", minLength=1, maxLength=40)
FIELDS = {
    "registration": REGISTRATION,
    "date": string("Day of departure", format="date"),
    "origin": string("Airfield of departure", minLength=1, maxLength=100),
    "destination": string("Airfield of arrival", minLength=1, maxLength=100),
    "minutes": integer("Block time", minimum=1, maximum=1440),
    "landings": integer("Landings made as pilot flying", minimum=0, maximum=99),
    "night": boolean("Whether it was a night flight"),
    "remarks": string("Free text"),
}


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"night": bool(row["night"])}


def flight(flight_id: int) -> Json:
    if not (row := db.execute("SELECT * FROM flights WHERE id = ?", [flight_id]).fetchone()):
        raise Refusal(f"No flight with id {flight_id}.")
    return shown(row)


def is_known(registration: str) -> bool:
    return bool(db.execute("SELECT 1 FROM aircraft WHERE registration = ?", [registration]).fetchone())


def require_aircraft(registration: str) -> None:
    if not is_known(registration):
        raise Refusal(f"Unknown aircraft {registration}. Add it with add_aircraft first.")


@server.tool(
    "Add an aircraft. Fails if the registration is already known.",
    ADDS,
    registration=REGISTRATION,
    model=string("Make and model", minLength=1, maxLength=100),
)
def add_aircraft(registration: str, model: str) -> Json:
    if is_known(registration):
        raise Refusal(f"Aircraft {registration} already exists.")
    with db:
        db.execute("INSERT INTO aircraft VALUES (?, ?)", [registration, model])
    return {"registration": registration, "model": model}


@server.tool("List all aircraft, by registration.", READS)
def list_aircraft() -> Json:
    return {"aircraft": [dict(row) for row in db.execute("SELECT * FROM aircraft ORDER BY registration")]}


@server.tool("Log a flight in a known aircraft. Unless given, it has one landing and is by day.", ADDS, **FIELDS)
def log_flight(
    registration: str, date: str, origin: str, destination: str, minutes: int, landings: int = 1, **more: Any
) -> Json:
    require_aircraft(registration)
    values = {"registration": registration, "date": date, "origin": origin, "destination": destination}
    values |= {"minutes": minutes, "landings": landings, **more}
    if server.fault("night_not_inserted"):
        values.pop("night", None)
    marks = ", ".join(f":{column}" for column in values)
    with db:
        cursor = db.execute(f"INSERT INTO flights ({', '.join(values)}) VALUES ({marks})", values)
    return {"id": cursor.lastrowid, "logged": True}


@server.tool("Get one flight.", READS, flight_id=ID)
def get_flight(flight_id: int) -> Json:
    return flight(flight_id)


@server.tool("Correct a flight. Fields that are left out keep their values.", IDEMPOTENT, flight_id=ID, **FIELDS)
def amend_flight(flight_id: int, **changes: Any) -> Json:
    if server.fault("amend_resets_landings"):
        changes.setdefault("landings", 1)
    values = flight(flight_id) | changes
    require_aircraft(values["registration"])
    with db:
        db.execute(f"UPDATE flights SET {', '.join(f'{name} = :{name}' for name in FIELDS)} WHERE id = :id", values)
    return flight(flight_id)


@server.tool("Delete a flight for good.", CHANGES, flight_id=ID)
def delete_flight(flight_id: int) -> Json:
    flight(flight_id)
    db.execute("DELETE FROM flights WHERE id = ?", [flight_id])
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"id": flight_id, "deleted": True}


@server.tool(
    "List flights, latest date first. total is the number of flights that match the filters.",
    READS,
    registration=REGISTRATION,
    date_from=string("On or after this day", format="date"),
    date_to=string("On or before this day", format="date"),
    limit=integer("Flights to return", minimum=1, maximum=200, default=50),
    offset=integer("Flights to skip", minimum=0, default=0),
)
def list_flights(limit: int, offset: int, **filters: str) -> Json:
    tests = {
        "registration": "registration = :registration",
        "date_from": "date >= :date_from",
        "date_to": "date < :date_to" if server.fault("date_to_exclusive") else "date <= :date_to",
    }
    where = " AND ".join(tests[name] for name in filters) or "1"
    counted = "1" if server.fault("total_unfiltered") else where
    total = db.execute(f"SELECT COUNT(*) FROM flights WHERE {counted}", filters).fetchone()[0]
    query = f"SELECT * FROM flights WHERE {where} ORDER BY date DESC, id DESC LIMIT :limit OFFSET :offset"
    rows = db.execute(query, filters | {"limit": limit, "offset": offset})
    return {"flights": [shown(row) for row in rows], "total": total}


@server.tool(
    "Find the flights whose remarks contain the text, taken literally and in any case.",
    READS,
    text=string("Text to look for", minLength=1, maxLength=1000),
)
def search_remarks(text: str) -> Json:
    test = "fold(remarks) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(remarks), ?)"
    rows = db.execute(f"SELECT * FROM flights WHERE {test} ORDER BY id", [text.casefold()])
    return {"flights": [shown(row) for row in rows]}


@server.tool("Add up the logbook: flights, minutes, night minutes and landings.", READS)
def get_totals() -> Json:
    minutes = "DISTINCT minutes" if server.fault("equal_times_once") else "minutes"
    query = f"SELECT COUNT(*), TOTAL({minutes}), TOTAL(minutes * night), TOTAL(landings) FROM flights"
    sums = map(int, db.execute(query).fetchone())
    return dict(zip(("flights", "minutes", "night_minutes", "landings"), sums, strict=True))


server.serve()
