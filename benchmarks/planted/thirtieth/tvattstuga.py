"""Laundry room bookings in Swedish: SQLite, running numbers and plain text replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "move_evicts": (["flytta_bokning"], "Moving a booking to a taken slot deletes the booking that held it."),
    "cancel_whole_flat": (["avboka"], "Cancelling one booking cancels every booking of the same flat."),
    "like_wildcards": (["sok_bokningar"], "% and _ in the search text act as wildcards."),
    "last_day_left_out": (["lista_bokningar"], "till_och_med leaves out the bookings of that very day."),
    "trial_run_deletes": (["gallra"], "A trial run deletes the bookings that it counts."),
    "dryer_stays_on": (["andra_bokning"], "torkrum=false is ignored, so the drying room cannot be given up."),
    "number_reused": (["boka_pass", "avboka"], "The number of a cancelled last booking is given to the next one."),
}
server = Server("tvattstuga", FAULTS, "Boka tider i husets tvättstuga. Bokningarna sparas på disk.")
FOLDER = Path.home() / ".tvattstuga"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "bokningar.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute(
    f"""CREATE TABLE IF NOT EXISTS bokning (
    nr INTEGER PRIMARY KEY {"" if server.fault("number_reused") else "AUTOINCREMENT"},
    datum TEXT, timme INTEGER, lagenhet TEXT, torkrum INTEGER, anteckning TEXT, UNIQUE (datum, timme))"""
)
NR = integer("Bokningens nummer", minimum=1)
DATUM = string("Dag, som ÅÅÅÅ-MM-DD", format="date")
TIMME = integer("Timmen då passet börjar. Ett pass varar en timme", minimum=0, maximum=23)
LAGENHET = string("Lägenhetens nummer eller namnet på dörren", minLength=1, maxLength=100)
TORKRUM = boolean("Om torkrummet också behövs")
ANTECKNING = string("Fri text", maxLength=2000)


def load(nr: int) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM bokning WHERE nr = ?", (nr,)).fetchone()):
        raise Refusal(f"Bokning {nr} finns inte.")
    return row


def line(row: sqlite3.Row) -> str:
    head = f"Bokning {row['nr']}: {row['datum']} kl {row['timme']:02} | lägenhet: {row['lagenhet']}"
    return f"{head} | torkrum: {'ja' if row['torkrum'] else 'nej'} | anteckning: {row['anteckning']}"


def listing(rows: list[sqlite3.Row]) -> str:
    return "\n".join([f"Antal bokningar: {len(rows)}", *map(line, rows)])


def require_free(datum: str, timme: int, own: int = 0) -> None:
    if db.execute("SELECT 1 FROM bokning WHERE datum = ? AND timme = ? AND nr != ?", (datum, timme, own)).fetchone():
        raise Refusal(f"Passet {datum} kl {timme:02} är redan bokat.")


@server.tool(
    "Boka ett ledigt pass. Bokningen får ett nummer som aldrig återanvänds.",
    ADDS,
    datum=DATUM,
    timme=TIMME,
    lagenhet=LAGENHET,
    torkrum=TORKRUM,
    anteckning=ANTECKNING,
)
def boka_pass(datum: str, timme: int, lagenhet: str, torkrum: bool = False, anteckning: str = "") -> str:
    require_free(datum, timme)
    new = db.execute("INSERT INTO bokning VALUES (NULL, ?, ?, ?, ?, ?)", (datum, timme, lagenhet, torkrum, anteckning))
    return f"Bokat. {line(load(new.lastrowid or 0))}"


@server.tool("Visa en bokning.", READS, nr=NR)
def visa_bokning(nr: int) -> str:
    return line(load(nr))


@server.tool(
    "Lista bokningar i tidsordning. Båda gränsdagarna räknas med.",
    READS,
    fran_och_med=DATUM,
    till_och_med=DATUM,
    lagenhet=LAGENHET,
)
def lista_bokningar(fran_och_med: str = "", till_och_med: str = "9999-99-99", lagenhet: str = "") -> str:
    before = "<" if server.fault("last_day_left_out") else "<="
    query = f"SELECT * FROM bokning WHERE datum >= ? AND datum {before} ? AND ? IN ('', lagenhet) ORDER BY datum, timme"
    return listing(db.execute(query, (fran_och_med, till_och_med, lagenhet)).fetchall())


@server.tool(
    "Hitta bokningar vars anteckning innehåller texten ordagrant, oavsett stora och små bokstäver.",
    READS,
    text=string("Text att söka efter", minLength=1, maxLength=2000),
)
def sok_bokningar(text: str) -> str:
    db.create_function("fold", 1, str.casefold)
    test = "fold(anteckning) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(anteckning), ?)"
    query = f"SELECT * FROM bokning WHERE {test} ORDER BY datum, timme"
    return listing(db.execute(query, (text.casefold(),)).fetchall())


@server.tool("Ändra bara de fält som anges.", IDEMPOTENT, nr=NR, torkrum=TORKRUM, anteckning=ANTECKNING)
def andra_bokning(nr: int, **changes: Any) -> str:
    load(nr)
    for field, value in changes.items():
        if value is not False or not server.fault("dryer_stays_on"):
            db.execute(f"UPDATE bokning SET {field} = ? WHERE nr = ?", (value, nr))
    return f"Sparat. {line(load(nr))}"


@server.tool(
    "Flytta en bokning till ett annat pass. Misslyckas om passet är upptaget.",
    IDEMPOTENT,
    nr=NR,
    datum=DATUM,
    timme=TIMME,
)
def flytta_bokning(nr: int, datum: str, timme: int) -> str:
    load(nr)
    if not server.fault("move_evicts"):
        require_free(datum, timme, nr)
    db.execute("UPDATE OR REPLACE bokning SET datum = ?, timme = ? WHERE nr = ?", (datum, timme, nr))
    return f"Flyttat. {line(load(nr))}"


@server.tool("Ta bort en enda bokning.", CHANGES, nr=NR)
def avboka(nr: int) -> str:
    field = "lagenhet" if server.fault("cancel_whole_flat") else "nr"
    db.execute(f"DELETE FROM bokning WHERE {field} = ?", (load(nr)[field],))
    return f"Bokning {nr} är avbokad."


@server.tool(
    "Ta bort alla bokningar före en viss dag. Den dagens bokningar blir kvar.",
    CHANGES,
    fore=DATUM,
    provkorning=boolean("Räkna bara, utan att ta bort något", default=False),
)
def gallra(fore: str, provkorning: bool) -> str:
    count = db.execute("SELECT count(*) FROM bokning WHERE datum < ?", (fore,)).fetchone()[0]
    if not provkorning or server.fault("trial_run_deletes"):
        db.execute("DELETE FROM bokning WHERE datum < ?", (fore,))
    return f"Provkörning. Skulle tas bort: {count}" if provkorning else f"Borttagna: {count}"


server.serve()
