"""A club's register of members and their dues, in Danish: SQLite, member numbers and prose replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import Refusal, Server, boolean, integer, string

FAULTS = {
    "phone_as_number": (["opret_medlem", "ret_medlem", "vis_medlem"], "A phone number loses its leading + or zeros."),
    "apostrophe_breaks_search": (["soeg_medlemmer"], "The text is pasted into the SQL, so an apostrophe breaks it."),
    "update_hits_team": (["skift_hold"], "Everyone on the member's old team is moved along with them."),
    "passive_filter_ignored": (["vis_medlemsliste"], "aktiv set to false lists all the members."),
    "payments_temporary": (["registrer_betaling", "vis_medlem"], "All payments are gone after a restart."),
    "arrears_any_year": (["vis_restancer"], "Payments for other years count towards the year asked about."),
}
server = Server("medlemsbog", FAULTS, "Foreningens medlemmer og kontingenter. Alt gemmes i ~/.medlemsbog.")
FOLDER = Path.home() / ".medlemsbog"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "forening.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript(
    f"""CREATE TABLE IF NOT EXISTS medlemmer (nr INTEGER PRIMARY KEY AUTOINCREMENT, navn TEXT, hold TEXT,
    telefon {"INTEGER" if server.fault("phone_as_number") else "TEXT"}, kontingent INTEGER, aktiv INTEGER, note TEXT);
    CREATE {"TEMP" if server.fault("payments_temporary") else ""} TABLE IF NOT EXISTS betalinger
    (medlem INTEGER, aar INTEGER, beloeb INTEGER);"""
)
NUMBER = integer("Medlemsnummer", minimum=1)
NAME = string("Fulde navn", minLength=1, maxLength=120)
TEAM = string("Holdets navn", minLength=1, maxLength=60)
PHONE = string("Telefonnummer, fx +4520123456; må være tomt", maxLength=40)
DUES = integer("Årligt kontingent i hele kroner; 0 for æresmedlemmer", minimum=0, maximum=100000)
ACTIVE = boolean("Sand for aktive medlemmer, falsk for passive")
NOTE = string("Fri bemærkning", maxLength=2000)
YEAR = integer("Kontingentåret", minimum=1900, maximum=2200)


def member(number: int) -> sqlite3.Row:
    if not (row := db.execute("SELECT * FROM medlemmer WHERE nr = ?", [number]).fetchone()):
        raise Refusal(f"Der findes intet medlem med nummer {number}.")
    return row


def standing(row: sqlite3.Row) -> str:
    return "aktiv" if row["aktiv"] else "passiv"


def listed(rows: list[sqlite3.Row]) -> str:
    lines = [f"- Nr. {row['nr']}: {row['navn']} ({row['hold']}, {standing(row)})" for row in rows]
    return "\n".join([f"Antal medlemmer: {len(rows)}", *lines])


@server.tool(
    "Opret et nyt medlem, og få et medlemsnummer tilbage.",
    navn=NAME,
    hold=TEAM | {"default": "Uden hold"},
    telefon=PHONE | {"default": ""},
    kontingent=DUES | {"default": 400},
    aktiv=ACTIVE | {"default": True},
    note=NOTE | {"default": ""},
)
def opret_medlem(navn: str, **fields: Any) -> str:
    insert = "INSERT INTO medlemmer VALUES (NULL, :navn, :hold, :telefon, :kontingent, :aktiv, :note)"
    return f"{navn} er oprettet med medlemsnummer {db.execute(insert, fields | {'navn': navn}).lastrowid}."


@server.tool("Vis alle oplysninger om et medlem, også betalingerne.", medlemsnummer=NUMBER)
def vis_medlem(medlemsnummer: int) -> str:
    row = member(medlemsnummer)
    payments = db.execute("SELECT aar, beloeb FROM betalinger WHERE medlem = ? ORDER BY aar, rowid", [medlemsnummer])
    paid = "; ".join(f"{amount} kr. for {year}" for year, amount in payments) or "ingen"
    return (
        f"Medlemsnummer: {row['nr']}\nNavn: {row['navn']}\nHold: {row['hold']}\nTelefon: {row['telefon']}\n"
        f"Kontingent: {row['kontingent']} kr.\nStatus: {standing(row)}\nBetalinger: {paid}\nNote: {row['note']}"
    )


@server.tool(
    "Ret et medlem. Kun de angivne felter ændres.",
    medlemsnummer=NUMBER,
    navn=NAME,
    telefon=PHONE,
    kontingent=DUES,
    aktiv=ACTIVE,
    note=NOTE,
)
def ret_medlem(medlemsnummer: int, **changes: Any) -> str:
    db.execute(
        """UPDATE medlemmer SET navn = :navn, telefon = :telefon, kontingent = :kontingent, aktiv = :aktiv,
        note = :note WHERE nr = :nr""",
        dict(member(medlemsnummer)) | changes,
    )
    return f"Medlem nr. {medlemsnummer} er opdateret."


@server.tool("Flyt ét medlem til et andet hold.", medlemsnummer=NUMBER, hold=TEAM)
def skift_hold(medlemsnummer: int, hold: str) -> str:
    row, key = member(medlemsnummer), "hold" if server.fault("update_hits_team") else "nr"
    db.execute(f"UPDATE medlemmer SET hold = ? WHERE {key} = ?", [hold, row[key]])
    return f"{row['navn']} er nu på holdet {hold}."


@server.tool("Vis de medlemmer, der opfylder alle de angivne filtre, efter medlemsnummer.", hold=TEAM, aktiv=ACTIVE)
def vis_medlemsliste(**filters: Any) -> str:
    if server.fault("passive_filter_ignored"):
        filters = {column: value for column, value in filters.items() if value}
    where = " AND ".join(f"{column} = :{column}" for column in filters) or "1"
    return listed(db.execute(f"SELECT * FROM medlemmer WHERE {where} ORDER BY nr", filters).fetchall())


@server.tool(
    "Find de medlemmer, hvis navn eller note indeholder teksten. Der skelnes ikke mellem store og små bogstaver.",
    tekst=string("Søgetekst", minLength=1),
)
def soeg_medlemmer(tekst: str) -> str:
    needle = f"'{tekst.casefold()}'" if server.fault("apostrophe_breaks_search") else ":tekst"
    query = f"SELECT * FROM medlemmer WHERE instr(fold(navn), {needle}) OR instr(fold(note), {needle}) ORDER BY nr"
    return listed(db.execute(query, {"tekst": tekst.casefold()}).fetchall())


@server.tool(
    "Registrér en kontingentbetaling. Flere betalinger for samme år lægges sammen.",
    medlemsnummer=NUMBER,
    aar=YEAR,
    beloeb=integer("Beløb i hele kroner", minimum=1, maximum=100000),
)
def registrer_betaling(medlemsnummer: int, aar: int, beloeb: int) -> str:
    row = member(medlemsnummer)
    db.execute("INSERT INTO betalinger VALUES (?, ?, ?)", [medlemsnummer, aar, beloeb])
    return f"{beloeb} kr. fra {row['navn']} er registreret for {aar}."


@server.tool("Vis de medlemmer, aktive som passive, der har betalt mindre end deres kontingent for et år.", aar=YEAR)
def vis_restancer(aar: int) -> str:
    counted = "medlem = nr" if server.fault("arrears_any_year") else "medlem = nr AND aar = :aar"
    paid = f"SELECT coalesce(sum(beloeb), 0) FROM betalinger WHERE {counted}"
    rows = db.execute(f"SELECT nr, navn, kontingent - ({paid}) FROM medlemmer ORDER BY nr", {"aar": aar})
    lines = [f"- Nr. {number}: {name} skylder {owed} kr." for number, name, owed in rows if owed > 0]
    return "\n".join([f"Restancer for {aar}:", *lines]) if lines else f"Ingen restancer for {aar}."


@server.tool("Slet et medlem og medlemmets betalinger. Nummeret genbruges ikke.", medlemsnummer=NUMBER)
def slet_medlem(medlemsnummer: int) -> str:
    member(medlemsnummer)
    db.execute("DELETE FROM betalinger WHERE medlem = ?", [medlemsnummer])
    db.execute("DELETE FROM medlemmer WHERE nr = ?", [medlemsnummer])
    return f"Medlem nr. {medlemsnummer} er slettet."


server.serve()
