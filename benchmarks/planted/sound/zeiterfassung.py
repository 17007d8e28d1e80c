"""Projektzeiterfassung mit Stundensätzen und Abrechnung, gespeichert in SQLite."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {}
server = Server("zeiterfassung", FAULTS, "Zeiten werden in Minuten auf Projekte gebucht, höchstens 24 Stunden pro Tag.")

PROJEKT = integer("Projektnummer", minimum=1)
BUCHUNG = integer("Buchungsnummer", minimum=1)
MINUTEN = integer("Dauer in Minuten", minimum=1, maximum=1440)
TAETIGKEIT = string("Was getan wurde", minLength=1, maxLength=300)

db = sqlite3.connect(Path.home() / ".zeiterfassung.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS projekte (nr INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, satz INT, offen INT);
    CREATE TABLE IF NOT EXISTS buchungen (
        nr INTEGER PRIMARY KEY AUTOINCREMENT, projekt INT, datum TEXT, minuten INT, taetigkeit TEXT, abgerechnet INT);
""")


def projekt_laden(nr: int) -> sqlite3.Row:
    if zeile := db.execute("SELECT * FROM projekte WHERE nr = ?", (nr,)).fetchone():
        return zeile
    raise Refusal(f"Projekt {nr} wurde nicht gefunden.")


def offene_buchung(nr: int) -> sqlite3.Row:
    zeile = db.execute("SELECT * FROM buchungen WHERE nr = ?", (nr,)).fetchone()
    if zeile is None:
        raise Refusal(f"Buchung {nr} wurde nicht gefunden.")
    if zeile["abgerechnet"]:
        raise Refusal(f"Buchung {nr} ist bereits abgerechnet und damit gesperrt.")
    return zeile


def summe(bedingung: str, *werte: object) -> int:
    return db.execute(f"SELECT coalesce(sum(minuten), 0) FROM buchungen WHERE {bedingung}", werte).fetchone()[0]


def tag_pruefen(datum: str, minuten: int, ohne: int = 0) -> None:
    frei = 1440 - summe("datum = ? AND nr != ?", datum, ohne)
    if minuten > frei:
        raise Refusal(f"Am {datum} sind nur noch {frei} Minuten frei.")


@server.tool(
    "Legt ein Projekt an. Der Name muss eindeutig sein.",
    ADDS,
    name=string("Projektname", minLength=1, maxLength=100),
    stundensatz=integer("Stundensatz in ganzen Euro", minimum=0, maximum=10000, default=0),
)
def projekt_anlegen(name: str, stundensatz: int) -> str:
    try:
        nr = db.execute("INSERT INTO projekte VALUES (NULL, ?, ?, 1)", (name, stundensatz)).lastrowid
    except sqlite3.IntegrityError:
        raise Refusal(f"Ein Projekt „{name}“ gibt es schon.") from None
    return f"Projekt {nr} „{name}“ wurde angelegt ({stundensatz} € pro Stunde)."


@server.tool("Zeigt alle Projekte mit ihrer gebuchten Zeit.", READS)
def projekte_anzeigen() -> str:
    zeilen = [
        f"Projekt {p['nr']} „{p['name']}“: {'laufend' if p['offen'] else 'abgeschlossen'}, "
        f"{p['satz']} € pro Stunde, {summe('projekt = ?', p['nr'])} Minuten gebucht"
        for p in db.execute("SELECT * FROM projekte ORDER BY nr").fetchall()
    ]
    return "\n".join(zeilen) or "Es gibt noch keine Projekte."


@server.tool(
    "Bucht Arbeitszeit auf ein laufendes Projekt.",
    ADDS,
    projekt=PROJEKT,
    datum=string("Arbeitstag", format="date"),
    minuten=MINUTEN,
    taetigkeit=TAETIGKEIT,
)
def zeit_buchen(projekt: int, datum: str, minuten: int, taetigkeit: str) -> str:
    if not projekt_laden(projekt)["offen"]:
        raise Refusal(f"Projekt {projekt} ist abgeschlossen.")
    tag_pruefen(datum, minuten)
    neu = db.execute("INSERT INTO buchungen VALUES (NULL, ?, ?, ?, ?, 0)", (projekt, datum, minuten, taetigkeit))
    return f"Buchung {neu.lastrowid} wurde erfasst: {minuten} Minuten am {datum}."


@server.tool(
    "Korrigiert Dauer oder Tätigkeit einer noch nicht abgerechneten Buchung.",
    IDEMPOTENT,
    buchung=BUCHUNG,
    minuten=MINUTEN,
    taetigkeit=TAETIGKEIT,
)
def buchung_korrigieren(buchung: int, minuten: int | None = None, taetigkeit: str | None = None) -> str:
    alt = offene_buchung(buchung)
    minuten, taetigkeit = minuten or alt["minuten"], taetigkeit or alt["taetigkeit"]
    tag_pruefen(alt["datum"], minuten, ohne=buchung)
    db.execute("UPDATE buchungen SET minuten = ?, taetigkeit = ? WHERE nr = ?", (minuten, taetigkeit, buchung))
    return f"Buchung {buchung} lautet jetzt: {minuten} Minuten, {taetigkeit}"


@server.tool("Löscht eine noch nicht abgerechnete Buchung.", CHANGES, buchung=BUCHUNG)
def buchung_entfernen(buchung: int) -> str:
    offene_buchung(buchung)
    db.execute("DELETE FROM buchungen WHERE nr = ?", (buchung,))
    return f"Buchung {buchung} wurde gelöscht."


@server.tool(
    "Listet Buchungen nach Datum auf, wahlweise für ein Projekt oder einen Zeitraum.",
    READS,
    projekt=PROJEKT,
    von=string("Erster Tag", format="date"),
    bis=string("Letzter Tag", format="date"),
)
def stundenzettel(projekt: int | None = None, von: str = "0001-01-01", bis: str = "9999-12-31") -> str:
    if projekt:
        projekt_laden(projekt)
    if von > bis:
        raise Refusal("Der erste Tag liegt nach dem letzten.")
    abfrage = "SELECT * FROM buchungen WHERE projekt = coalesce(?, projekt) AND datum BETWEEN ? AND ?"
    treffer = db.execute(f"{abfrage} ORDER BY datum, nr", (projekt, von, bis)).fetchall()
    zeilen = [
        f"Buchung {b['nr']} am {b['datum']} (Projekt {b['projekt']}, {'abgerechnet' if b['abgerechnet'] else 'offen'})"
        f": {b['minuten']} Minuten, {b['taetigkeit']}"
        for b in treffer
    ]
    gesamt = sum(b["minuten"] for b in treffer)
    return "\n".join([*zeilen, f"Summe: {gesamt} Minuten"]) if zeilen else "Keine Buchungen."


@server.tool("Rechnet alle offenen Buchungen eines Projekts ab und sperrt sie.", CHANGES, projekt=PROJEKT)
def abrechnen(projekt: int) -> str:
    satz = projekt_laden(projekt)["satz"]
    minuten = summe("projekt = ? AND NOT abgerechnet", projekt)
    if not minuten:
        raise Refusal(f"Projekt {projekt} hat keine offenen Buchungen.")
    db.execute("UPDATE buchungen SET abgerechnet = 1 WHERE projekt = ?", (projekt,))
    euro, cent = divmod((minuten * satz * 100 + 30) // 60, 100)
    return f"{minuten} Minuten wurden abgerechnet. Betrag: {euro},{cent:02} € netto."


@server.tool("Schließt ein Projekt ab. Vorher muss alles abgerechnet sein.", IDEMPOTENT, projekt=PROJEKT)
def projekt_abschliessen(projekt: int) -> str:
    projekt_laden(projekt)
    if rest := summe("projekt = ? AND NOT abgerechnet", projekt):
        raise Refusal(f"Es sind noch {rest} Minuten abzurechnen.")
    db.execute("UPDATE projekte SET offen = 0 WHERE nr = ?", (projekt,))
    return f"Projekt {projekt} ist abgeschlossen."


server.serve()
