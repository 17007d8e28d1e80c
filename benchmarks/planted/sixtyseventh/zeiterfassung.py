"""Zeiterfassung für Freiberufler: Projekte, Buchungen und Auswertungen in SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "end_date_exclusive": (["buchungen_auflisten"], "Entries on the last day of the range are left out."),
    "report_bills_everything": (["auswertung"], "The amount also charges for time that is not billable."),
    "correction_hits_project": (["buchung_korrigieren"], "A correction is applied to every entry of the project."),
    "cancel_not_committed": (["buchung_stornieren"], "A deletion is not committed, so a restart can undo it."),
    "rate_truncated": (["projekt_anlegen"], "The hourly rate loses its decimals."),
    "refused_delete_drops_entries": (["projekt_loeschen"], "A refused deletion still removes the project's entries."),
    "search_apostrophe": (["buchungen_auflisten"], "A search text with an apostrophe gives an SQL error."),
}
server = Server("zeiterfassung", FAULTS, "Erfasst Arbeitszeiten je Projekt. Alle Daten werden dauerhaft gespeichert.")

PROJEKT = string("Name des Projekts", minLength=1)
NUMMER = integer("Nummer der Buchung", minimum=1)
DATUM = string("Arbeitstag (JJJJ-MM-TT)", format="date")
MINUTEN = integer("Dauer in Minuten", minimum=1, maximum=1440)
db = sqlite3.connect(Path.home() / ".zeiterfassung.sqlite")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS projekte (name TEXT PRIMARY KEY, kunde TEXT, stundensatz REAL);
    CREATE TABLE IF NOT EXISTS buchungen (
        nummer INTEGER PRIMARY KEY AUTOINCREMENT, projekt TEXT, datum TEXT, minuten INTEGER,
        taetigkeit TEXT, abrechenbar INTEGER);
""")


def projekt_laden(name: str) -> sqlite3.Row:
    if zeile := db.execute("SELECT * FROM projekte WHERE name = ?", (name,)).fetchone():
        return zeile
    raise Refusal(f"Das Projekt „{name}“ gibt es nicht.")


def buchung_laden(nummer: int) -> sqlite3.Row:
    if zeile := db.execute("SELECT * FROM buchungen WHERE nummer = ?", (nummer,)).fetchone():
        return zeile
    raise Refusal(f"Die Buchung Nr. {nummer} gibt es nicht.")


def als_text(b: sqlite3.Row) -> str:
    art = "abrechenbar" if b["abrechenbar"] else "nicht abrechenbar"
    return f"Nr. {b['nummer']}: {b['datum']}, {b['projekt']}, {b['minuten']} Min., {art} – {b['taetigkeit']}"


@server.tool(
    "Legt ein Projekt an. Der Name darf noch nicht vergeben sein.",
    ADDS,
    name=PROJEKT,
    kunde=string("Auftraggeber", default=""),
    stundensatz=number("Stundensatz in Euro, z. B. 87.5", minimum=0, maximum=100000, default=0),
)
def projekt_anlegen(name: str, kunde: str, stundensatz: float) -> str:
    if db.execute("SELECT 1 FROM projekte WHERE name = ?", (name,)).fetchone():
        raise Refusal(f"Das Projekt „{name}“ gibt es schon.")
    satz = int(stundensatz) if server.fault("rate_truncated") else stundensatz
    with db:
        db.execute("INSERT INTO projekte VALUES (?, ?, ?)", (name, kunde, satz))
    return f"Projekt „{name}“ angelegt."


@server.tool("Zeigt alle Projekte mit Kunde und Stundensatz.", READS)
def projekte_anzeigen() -> str:
    projekte = db.execute("SELECT * FROM projekte ORDER BY name")
    zeilen = [f"- {p['name']} (Kunde: {p['kunde']}, Stundensatz: {p['stundensatz']} EUR)" for p in projekte]
    return "\n".join(zeilen) or "Noch keine Projekte."


@server.tool("Löscht ein Projekt. Schlägt fehl, solange es Buchungen hat.", CHANGES, name=PROJEKT)
def projekt_loeschen(name: str) -> str:
    projekt_laden(name)
    anzahl = db.execute("SELECT count(*) FROM buchungen WHERE projekt = ?", (name,)).fetchone()[0]
    if server.fault("refused_delete_drops_entries"):
        with db:
            db.execute("DELETE FROM buchungen WHERE projekt = ?", (name,))
    if anzahl:
        raise Refusal(f"„{name}“ hat noch {anzahl} Buchung(en) und wurde nicht gelöscht.")
    with db:
        db.execute("DELETE FROM projekte WHERE name = ?", (name,))
    return f"Projekt „{name}“ gelöscht."


@server.tool(
    "Bucht Arbeitszeit auf ein bestehendes Projekt.",
    ADDS,
    projekt=PROJEKT,
    datum=DATUM,
    minuten=MINUTEN,
    taetigkeit=string("Was wurde gemacht?", default=""),
    abrechenbar=boolean("Wird dem Kunden berechnet", default=True),
)
def zeit_buchen(projekt: str, datum: str, minuten: int, taetigkeit: str, abrechenbar: bool) -> str:
    projekt_laden(projekt)
    werte = (projekt, datum, minuten, taetigkeit, abrechenbar)
    with db:
        nummer = db.execute("INSERT INTO buchungen VALUES (NULL, ?, ?, ?, ?, ?)", werte).lastrowid
    return f"Gebucht. {als_text(buchung_laden(nummer))}"


@server.tool(
    "Listet Buchungen nach Datum auf, die älteste zuerst.",
    READS,
    projekt=PROJEKT,
    von=string("Erster Tag, einschließlich", format="date"),
    bis=string("Letzter Tag, einschließlich", format="date"),
    suchtext=string("Text, der genau so in der Tätigkeit vorkommt"),
)
def buchungen_auflisten(projekt: str = "", von: str = "", bis: str = "", suchtext: str = "") -> str:
    ende = "datum < ?" if server.fault("end_date_exclusive") else "datum <= ?"
    filter_ = {"projekt = ?": projekt, "datum >= ?": von, ende: bis, "instr(taetigkeit, ?)": suchtext}
    aktiv = {bedingung: wert for bedingung, wert in filter_.items() if wert}
    bedingungen = " AND ".join(aktiv) or "1"
    if suchtext and server.fault("search_apostrophe"):
        del aktiv["instr(taetigkeit, ?)"]
        bedingungen = " AND ".join([*aktiv, f"instr(taetigkeit, '{suchtext}')"])
    sql = f"SELECT * FROM buchungen WHERE {bedingungen} ORDER BY datum, nummer"
    zeilen = [als_text(buchung) for buchung in db.execute(sql, [*aktiv.values()])]
    return "\n".join([f"{len(zeilen)} Buchung(en) gefunden.", *zeilen])


@server.tool(
    "Korrigiert eine Buchung. Nicht angegebene Felder bleiben unverändert.",
    IDEMPOTENT,
    nummer=NUMMER,
    datum=DATUM,
    minuten=MINUTEN,
    taetigkeit=string("Was wurde gemacht?"),
    abrechenbar=boolean("Wird dem Kunden berechnet"),
)
def buchung_korrigieren(nummer: int, **felder: Any) -> str:
    buchung = buchung_laden(nummer)
    schluessel = "projekt" if server.fault("correction_hits_project") else "nummer"
    with db:
        for spalte, wert in felder.items():
            db.execute(f"UPDATE buchungen SET {spalte} = ? WHERE {schluessel} = ?", (wert, buchung[schluessel]))
    return f"Korrigiert. {als_text(buchung_laden(nummer))}"


@server.tool("Löscht eine Buchung endgültig.", CHANGES, nummer=NUMMER)
def buchung_stornieren(nummer: int) -> str:
    buchung_laden(nummer)
    db.execute("DELETE FROM buchungen WHERE nummer = ?", (nummer,))
    if not server.fault("cancel_not_committed"):
        db.commit()
    return f"Buchung Nr. {nummer} gelöscht."


@server.tool("Summiert die Zeit eines Projekts und den Betrag für die abrechenbare Zeit.", READS, projekt=PROJEKT)
def auswertung(projekt: str) -> str:
    satz = projekt_laden(projekt)["stundensatz"]
    buchungen = db.execute("SELECT * FROM buchungen WHERE projekt = ?", (projekt,)).fetchall()
    gesamt = sum(b["minuten"] for b in buchungen)
    abrechenbar = sum(b["minuten"] for b in buchungen if b["abrechenbar"])
    betrag = (gesamt if server.fault("report_bills_everything") else abrechenbar) * satz / 60
    return f"„{projekt}“: {gesamt} Min. gesamt, davon {abrechenbar} Min. abrechenbar. Betrag: {betrag:.2f} EUR."


server.serve()
