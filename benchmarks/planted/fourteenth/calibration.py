"""Lab instruments and their calibrations: UUIDs, SQLite in the working folder, structured content, annotations."""

import sqlite3
from typing import Any
from uuid import uuid4

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, number, string

FAULTS = {
    "serial_replaces": (["enroll_instrument"], "A serial that is taken replaces its instrument instead of failing."),
    "like_wildcards": (["search_instruments"], "% and _ in the search text act as wildcards."),
    "amend_by_model": (["amend_instrument"], "An amendment changes every instrument of the same model."),
    "drift_rounded": (["record_calibration"], "The drift is stored as a whole number."),
    "same_day_replaced": (["record_calibration"], "A calibration replaces an earlier one with the same date."),
    "preview_drops_history": (["decommission_instrument"], "A dry run keeps the instrument but deletes its history."),
    "amend_uncommitted": (["amend_instrument"], "An amendment is not committed, so it is lost if a restart is next."),
}
server = Server("calibration", FAULTS, structured=True)
db = sqlite3.connect("calibration.db")
db.row_factory = sqlite3.Row
db.executescript("""
CREATE TABLE IF NOT EXISTS instruments (id TEXT PRIMARY KEY, serial TEXT UNIQUE, model TEXT, room TEXT, custodian TEXT);
CREATE TABLE IF NOT EXISTS calibrations (instrument TEXT, date TEXT, drift REAL, remark TEXT);
""")
ID = string("The instrument's UUID.")
MODEL = string("Make and model.", minLength=1)
PLACE = {"room": string("Where it stands."), "custodian": string("Who looks after it.")}


def rows(query: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(query, values)]


def find(instrument_id: str) -> Json:
    if not (found := rows("SELECT * FROM instruments WHERE id = ?", instrument_id)):
        raise Refusal(f"Instrument {instrument_id} not found.")
    return found[0]


@server.tool(
    "Enroll an instrument in the register. Fails if the serial is already enrolled.",
    ADDS,
    serial=string("The maker's serial number.", minLength=1),
    model=MODEL,
    **PLACE,
)
def enroll_instrument(serial: str, model: str, room: str = "", custodian: str = "") -> Json:
    if not server.fault("serial_replaces") and rows("SELECT id FROM instruments WHERE serial = ?", serial):
        raise Refusal(f"Serial {serial} is already enrolled.")
    key = str(uuid4())
    with db:
        db.execute("INSERT OR REPLACE INTO instruments VALUES (?, ?, ?, ?, ?)", (key, serial, model, room, custodian))
    return {"instrument": find(key)}


@server.tool("An instrument with all its calibrations, in the order recorded.", READS, instrument_id=ID)
def describe_instrument(instrument_id: str) -> Json:
    history = rows("SELECT date, drift, remark FROM calibrations WHERE instrument = ? ORDER BY rowid", instrument_id)
    return {"instrument": find(instrument_id), "calibrations": history}


@server.tool(
    "Instruments whose serial or model contains the text, taken literally. Without text, all of them.",
    READS,
    text=string("Text to look for. The case of A to Z is ignored.", default=""),
)
def search_instruments(text: str) -> Json:
    if not server.fault("like_wildcards"):
        text = text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    else:
        text = text.replace("!", "!!")
    query = "SELECT * FROM instruments WHERE serial LIKE ? ESCAPE '!' OR model LIKE ? ESCAPE '!' ORDER BY serial"
    found = rows(query, f"%{text}%", f"%{text}%")
    return {"instruments": found, "count": len(found)}


@server.tool("Amend one instrument. Omitted fields stay.", IDEMPOTENT, instrument_id=ID, model=MODEL, **PLACE)
def amend_instrument(
    instrument_id: str, model: str | None = None, room: str | None = None, custodian: str | None = None
) -> Json:
    old = find(instrument_id)
    key = "model" if server.fault("amend_by_model") else "id"
    changes = "model = coalesce(?, model), room = coalesce(?, room), custodian = coalesce(?, custodian)"
    db.execute(f"UPDATE instruments SET {changes} WHERE {key} = ?", (model, room, custodian, old[key]))
    if not server.fault("amend_uncommitted"):
        db.commit()
    return {"instrument": find(instrument_id)}


@server.tool(
    "Append a calibration to an instrument's history.",
    ADDS,
    instrument_id=ID,
    date=string("The day it was done.", format="date"),
    drift=number("Measured drift in percent, such as -0.25."),
    remark=string("The technician's remark."),
)
def record_calibration(instrument_id: str, date: str, drift: float, remark: str = "") -> Json:
    find(instrument_id)
    stored = int(drift) if server.fault("drift_rounded") else drift
    with db:
        if server.fault("same_day_replaced"):
            db.execute("DELETE FROM calibrations WHERE instrument = ? AND date = ?", (instrument_id, date))
        db.execute("INSERT INTO calibrations VALUES (?, ?, ?, ?)", (instrument_id, date, stored, remark))
    return {"recorded": True, "instrument_id": instrument_id}


@server.tool(
    "Delete an instrument and its history.",
    CHANGES,
    instrument_id=ID,
    dry_run=boolean("Only report what would be deleted.", default=False),
)
def decommission_instrument(instrument_id: str, dry_run: bool) -> Json:
    count = len(describe_instrument(instrument_id)["calibrations"])
    with db:
        if not dry_run or server.fault("preview_drops_history"):
            db.execute("DELETE FROM calibrations WHERE instrument = ?", (instrument_id,))
        if not dry_run:
            db.execute("DELETE FROM instruments WHERE id = ?", (instrument_id,))
    return {"instrument_id": instrument_id, "calibrations": count, "deleted": not dry_run}


server.serve()
