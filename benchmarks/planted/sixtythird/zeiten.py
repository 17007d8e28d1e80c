"""Zeiterfassung für Selbstständige: Projekte, Buchungen und Auswertungen in SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "abrechenbar_immer": (["zeit_buchen"], "An entry booked with abrechenbar false is stored as billable."),
    "korrektur_ganzes_projekt": (["buchung_korrigieren"], "A new duration is set on every entry of the project."),
    "bis_exklusiv": (["buchungen_auflisten"], "Entries on the end date are left out, though it is inclusive."),
    "apostroph": (["buchungen_suchen"], "A search text with an apostrophe gives an SQL error."),
    "summe_distinct": (["auswertung"], "Entries of equal duration are counted once in a project's sum."),
    "storno_wirkungslos": (["buchung_stornieren"], "The cancellation reports success and the entry stays."),
}
server = Server("stundenzettel", FAULTS, "Erst ein Projekt anlegen, dann Zeiten darauf buchen. Alles bleibt lokal.")

ORDNER = Path.home() / ".local" / "share" / "stundenzettel"
ORDNER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(ORDNER / "zeiten.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("klein", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS projekte (name TEXT PRIMARY KEY, kunde TEXT);
    CREATE TABLE IF NOT EXISTS buchungen (
        nr INTEGER PRIMARY KEY AUTOINCREMENT, projekt TEXT, datum TEXT, minuten INTEGER,
        taetigkeit TEXT, abrechenbar INTEGER);
""")

NR = integer("Nummer der Buchung", minimum=1)
PROJEKT = string("Name des Projekts", minLength=1)
FELDER = {
    "datum": string("Arbeitstag (JJJJ-MM-TT)", format="date"),
    "minuten": integer("Dauer in Minuten", minimum=1, maximum=1440),
    "taetigkeit": string("Was wurde gemacht?"),
    "abrechenbar": boolean("Wird die Zeit dem Kunden berechnet?"),
}


def projekt_pruefen(name: str) -> None:
    if not db.execute("SELECT 1 FROM projekte WHERE name = ?", (name,)).fetchone():
        raise Refusal(f"Das Projekt „{name}“ gibt es nicht.")


def laden(nr: int) -> Json:
    buchung = db.execute("SELECT * FROM buchungen WHERE nr = ?", (nr,)).fetchone()
    if not buchung:
        raise Refusal(f"Buchung Nr. {nr} wurde nicht gefunden.")
    return dict(buchung)


def zeile(buchung: Json | sqlite3.Row) -> str:
    return (
        f"Nr. {buchung['nr']} | {buchung['datum']} | {buchung['projekt']} | {buchung['minuten']} Min. | "
        f"abrechenbar: {'ja' if buchung['abrechenbar'] else 'nein'} | {buchung['taetigkeit']}"
    )


def liste(buchungen: list[sqlite3.Row]) -> str:
    return "\n".join([f"{len(buchungen)} Buchung(en) gefunden.", *map(zeile, buchungen)])


@server.tool("Legt ein Projekt an. Der Name muss eindeutig sein.", ADDS, name=PROJEKT, kunde=string("Auftraggeber"))
def projekt_anlegen(name: str, kunde: str = "") -> str:
    if not db.execute("INSERT OR IGNORE INTO projekte VALUES (?, ?)", (name, kunde)).rowcount:
        raise Refusal(f"Das Projekt „{name}“ gibt es schon.")
    return f"Projekt „{name}“ angelegt."


@server.tool("Zeigt alle Projekte.", READS)
def projekte_anzeigen() -> str:
    projekte = db.execute("SELECT * FROM projekte ORDER BY name").fetchall()
    zeilen = [f"- {name}" + (f" (Kunde: {kunde})" if kunde else "") for name, kunde in projekte]
    return "\n".join(zeilen) or "Noch keine Projekte."


@server.tool("Bucht Arbeitszeit auf ein Projekt.", ADDS, projekt=PROJEKT, **FELDER)
def zeit_buchen(projekt: str, datum: str, minuten: int, taetigkeit: str = "", abrechenbar: bool = True) -> str:
    projekt_pruefen(projekt)
    werte = (projekt, datum, minuten, taetigkeit, abrechenbar or server.fault("abrechenbar_immer"))
    nr = db.execute("INSERT INTO buchungen VALUES (NULL, ?, ?, ?, ?, ?)", werte).lastrowid
    return f"Buchung Nr. {nr} gespeichert."


@server.tool("Zeigt eine einzelne Buchung.", READS, nr=NR)
def buchung_anzeigen(nr: int) -> str:
    return zeile(laden(nr))


@server.tool("Korrigiert eine Buchung. Nicht genannte Felder bleiben unverändert.", IDEMPOTENT, nr=NR, **FELDER)
def buchung_korrigieren(nr: int, **neu: Any) -> str:
    buchung = laden(nr) | neu
    db.execute(f"UPDATE buchungen SET {', '.join(f'{feld} = :{feld}' for feld in FELDER)} WHERE nr = :nr", buchung)
    if "minuten" in neu and server.fault("korrektur_ganzes_projekt"):
        db.execute("UPDATE buchungen SET minuten = :minuten WHERE projekt = :projekt", buchung)
    return f"Korrigiert: {zeile(laden(nr))}"


@server.tool("Storniert eine Buchung und entfernt sie endgültig.", CHANGES, nr=NR)
def buchung_stornieren(nr: int) -> str:
    laden(nr)
    db.execute("BEGIN")
    db.execute("DELETE FROM buchungen WHERE nr = ?", (nr,))
    db.execute("ROLLBACK" if server.fault("storno_wirkungslos") else "COMMIT")
    return f"Buchung Nr. {nr} storniert."


@server.tool(
    "Listet Buchungen nach Datum, die älteste zuerst.",
    READS,
    projekt=PROJEKT,
    von=string("Erster Tag (einschließlich)", format="date"),
    bis=string("Letzter Tag (einschließlich)", format="date"),
)
def buchungen_auflisten(projekt: str | None = None, von: str = "0000", bis: str = "9999-99") -> str:
    vergleich = "<" if server.fault("bis_exklusiv") else "<="
    filter_sql = f"projekt = coalesce(?, projekt) AND datum >= ? AND datum {vergleich} ?"
    abfrage = f"SELECT * FROM buchungen WHERE {filter_sql} ORDER BY datum, nr"
    return liste(db.execute(abfrage, (projekt, von, bis)).fetchall())


@server.tool("Sucht Buchungen, deren Tätigkeit den Text enthält.", READS, text=string("Suchtext", minLength=1))
def buchungen_suchen(text: str) -> str:
    abfrage = "SELECT * FROM buchungen WHERE instr(klein(taetigkeit), klein({})) ORDER BY datum, nr"
    if server.fault("apostroph"):
        return liste(db.execute(abfrage.format(f"'{text}'")).fetchall())
    return liste(db.execute(abfrage.format("?"), (text,)).fetchall())


@server.tool("Summiert die gebuchten Minuten je Projekt.", READS)
def auswertung() -> str:
    summe = "sum(DISTINCT minuten)" if server.fault("summe_distinct") else "sum(minuten)"
    summen = db.execute(f"SELECT projekt, {summe} FROM buchungen GROUP BY projekt ORDER BY projekt").fetchall()
    zeilen = [f"{projekt}: {minuten} Min." for projekt, minuten in summen]
    return "\n".join([*zeilen, f"Gesamt: {sum(minuten for _, minuten in summen)} Min."])


server.serve()
