"""An amateur radio logbook in SQLite. Markdown tables and prose, numbered contacts, a bin, no annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import Refusal, Server, boolean, integer, number, string

FAULTS = {
    "callsign_unique": (["qso_log"], "Logging a station again replaces the earlier contact with it."),
    "filters_ored": (["qso_list"], "With both a band and a mode, contacts that match either are listed."),
    "count_is_page": (["qso_list"], "The total is the size of the page."),
    "edit_swaps_reports": (["qso_edit"], "An edit writes the sent report into the received one, and the reverse."),
    "empty_bin_takes_all": (["bin_empty"], "Emptying the bin also deletes contacts that were not in it."),
    "search_shows_binned": (["qso_search", "qso_discard"], "The search still returns discarded contacts."),
    "comment_not_clearable": (["qso_edit"], "An empty comment is ignored, so a comment cannot be cleared."),
}
server = Server("hamlog", FAULTS, "A station logbook, stored on disk. A QSO is one radio contact.")
folder = Path.home() / ".hamlog"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "log.db", isolation_level=None)
db.execute("""CREATE TABLE IF NOT EXISTS qso (qso INTEGER PRIMARY KEY AUTOINCREMENT, station TEXT, band TEXT,
    mode TEXT, watts REAL, report_sent TEXT, report_received TEXT, comment TEXT, binned INTEGER DEFAULT 0)""")
QSO = integer("The contact's number.", minimum=1)
FIELDS = {
    "station": string("The other station's call sign or name.", minLength=1),
    "band": string("The band.", enum=["80m", "40m", "20m", "2m"]),
    "mode": string("The mode.", enum=["SSB", "CW", "FT8", "FM"]),
    "watts": number("Transmit power.", minimum=0, maximum=1500),
    "report_sent": string("The signal report given."),
    "report_received": string("The signal report received."),
    "comment": string("Free text. Empty for none."),
}
HEAD = ["qso", *FIELDS]


def select(where: str, *values: Any) -> list[Any]:
    return db.execute(f"SELECT {', '.join(HEAD)} FROM qso WHERE {where} ORDER BY qso DESC", values).fetchall()


def table(rows: list[Any]) -> str:
    lines = [HEAD, ["---"] * len(HEAD), *rows]
    cells = [["" if value is None else str(value).replace("|", "\\|") for value in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |".replace("\n", "<br>") for line in cells)


def contact(qso: int) -> list[Any]:
    if rows := select("qso = ? AND NOT binned", qso):
        return rows
    raise Refusal(f"QSO #{qso} is not in the log.")


@server.tool("Log a new contact. A station can be worked any number of times.", **FIELDS)
def qso_log(station: str, band: str, mode: str, **more: Any) -> str:
    if server.fault("callsign_unique"):
        db.execute("DELETE FROM qso WHERE station = ?", (station,))
    fields = {"station": station, "band": band, "mode": mode} | more
    sql = f"INSERT INTO qso ({', '.join(fields)}) VALUES ({', '.join('?' * len(fields))})"
    return f"Logged QSO #{db.execute(sql, list(fields.values())).lastrowid} with {station}."


@server.tool("Show one contact.", qso=QSO)
def qso_show(qso: int) -> str:
    return table(contact(qso))


@server.tool(
    "List contacts, newest first. All the given filters must match.",
    band=FIELDS["band"],
    mode=FIELDS["mode"],
    in_bin=boolean("List the discarded contacts instead.", default=False),
    limit=integer("Rows to show.", minimum=1, maximum=200, default=50),
    offset=integer("Rows to skip.", minimum=0, default=0),
)
def qso_list(in_bin: bool, limit: int, offset: int, **filters: str) -> str:
    joiner = " OR " if server.fault("filters_ored") else " AND "
    rows = select(f"binned = ? AND ({joiner.join(f'{key} = ?' for key in filters) or 1})", in_bin, *filters.values())
    page = rows[offset : offset + limit]
    return f"{table(page)}\n\nTotal matching: {len(page if server.fault('count_is_page') else rows)}"


@server.tool("Search the stations and comments in the log. The bin is left out.", text=string("Text.", minLength=1))
def qso_search(text: str) -> str:
    rows = select("1" if server.fault("search_shows_binned") else "NOT binned")
    return table([row for row in rows if any(text.casefold() in (row[at] or "").casefold() for at in (1, 7))])


@server.tool("Edit a contact. Only the given fields change.", qso=QSO, **FIELDS)
def qso_edit(qso: int, **changes: Any) -> str:
    contact(qso)
    swaps = {"report_sent": "report_received", "report_received": "report_sent"}
    for key, value in changes.items():
        if key == "comment" and not value and server.fault("comment_not_clearable"):
            continue
        column = swaps.get(key, key) if server.fault("edit_swaps_reports") else key
        db.execute(f"UPDATE qso SET {column} = ? WHERE qso = ?", (value, qso))
    return f"Saved QSO #{qso}."


@server.tool("Move a contact from the log to the bin.", qso=QSO)
def qso_discard(qso: int) -> str:
    contact(qso)
    db.execute("UPDATE qso SET binned = 1 WHERE qso = ?", (qso,))
    return f"QSO #{qso} is in the bin."


@server.tool("Delete the contacts in the bin for good. The log itself is not touched.")
def bin_empty() -> str:
    count = len(select("binned"))
    where = "EXISTS (SELECT 1 FROM qso WHERE binned)"
    db.execute(f"DELETE FROM qso WHERE {where if server.fault('empty_bin_takes_all') else 'binned'}")
    return f"Deleted {count} contacts."


server.serve()
