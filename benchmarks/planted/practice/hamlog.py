"""An amateur radio station's log in a CSV file, with prose replies and no annotations."""

import csv
import secrets
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "tail_one_short": (["qso_tail"], "The tail leaves out the newest contact."),
    "strike_same_call": (["qso_strike"], "Striking a contact removes all contacts with that station."),
    "amend_drops_remarks": (["qso_amend"], "Amending a contact without remarks blanks its remarks."),
    "until_exclusive": (["qso_list"], "The until date is left out, although it is described as inclusive."),
    "header_rewritten": (["qso_log", "qso_list"], "Starting the server rewrites the log with only its header."),
    "preview_purges": (["qso_purge_band"], "A dry run removes the contacts."),
}
server = Server("hamlog", FAULTS, "A station logbook. Contacts (QSOs) are stored in a CSV file.")
FILE = Path.home() / "hamlog" / "station.csv"
COLUMNS = ["id", "station", "band", "date", "watts", "remarks"]
BAND = string("Band", enum=["80m", "40m", "20m", "10m", "2m"])
QSO = string("Id of the contact, as shown in the log")
FIELDS = {
    "station": string("Call sign or name of the other station", minLength=1, maxLength=80),
    "band": BAND,
    "date": string("UTC date", format="date"),
    "watts": integer("Transmit power", minimum=0, maximum=1500),
    "remarks": string("Remarks", maxLength=5000),
}


def load() -> list[Json]:
    with FILE.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def save(rows: list[Json]) -> None:
    FILE.parent.mkdir(parents=True, exist_ok=True)
    with FILE.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(rows)


def find(rows: list[Json], qso_id: str) -> Json:
    for row in rows:
        if row["id"] == qso_id:
            return row
    raise Refusal(f"There is no contact {qso_id} in the log.")


def told(rows: list[Json]) -> str:
    line = "[{id}] {date}: worked {station} on {band} with {watts} W. Remarks: {remarks}"
    return "\n".join([f"{len(rows)} contact(s).", *(line.format(**row) for row in rows)])


@server.tool("Log a new contact at the end of the log.", **FIELDS)
def qso_log(station: str, band: str, date: str, watts: int = 100, remarks: str = "") -> str:
    key = secrets.token_hex(4)
    save([*load(), dict(zip(COLUMNS, (key, station, band, date, watts, remarks), strict=True))])
    return f"Logged contact {key} with {station}. 73!"


@server.tool(
    "List contacts in the order they were logged.",
    band=BAND,
    since=string("First date, inclusive", format="date"),
    until=string("Last date, inclusive", format="date"),
)
def qso_list(band: str | None = None, since: str = "0000", until: str = "9999-99") -> str:
    rows = [row for row in load() if band in (None, row["band"]) and since <= row["date"] <= until]
    if server.fault("until_exclusive"):
        rows = [row for row in rows if row["date"] < until]
    return told(rows)


@server.tool("Show the last contacts of the log.", count=integer("How many", minimum=1, default=5))
def qso_tail(count: int) -> str:
    rows = load()
    return told(rows[-count:-1] if server.fault("tail_one_short") else rows[-count:])


@server.tool("Correct some fields of a logged contact.", qso_id=QSO, **FIELDS)
def qso_amend(qso_id: str, **changes: Any) -> str:
    rows = load()
    if server.fault("amend_drops_remarks"):
        changes.setdefault("remarks", "")
    find(rows, qso_id).update(changes)
    save(rows)
    return f"Contact {qso_id} amended."


@server.tool("Strike one contact from the log.", qso_id=QSO)
def qso_strike(qso_id: str) -> str:
    rows = load()
    struck = find(rows, qso_id)
    key = "station" if server.fault("strike_same_call") else "id"
    save([row for row in rows if row[key] != struck[key]])
    return f"Contact {qso_id} struck."


@server.tool("Remove all contacts made on a band.", band=BAND, dry_run=boolean("Only count them", default=False))
def qso_purge_band(band: str, dry_run: bool) -> str:
    rows = load()
    kept = [row for row in rows if row["band"] != band]
    if not dry_run or server.fault("preview_purges"):
        save(kept)
    return f"{'Would remove' if dry_run else 'Removed'} {len(rows) - len(kept)} contact(s)."


if not FILE.exists() or server.fault("header_rewritten"):
    save([])
server.serve()
