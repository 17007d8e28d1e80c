"""Ein Fundbüro mit SQLite-Ablage, Fundnummern und Antworten in deutscher Prosa."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, READS, Refusal, Server, integer, number, string

FAULTS = {
    "cents_dropped": (["fund_aufnehmen"], "The estimated value is cut to whole euros."),
    "empty_note_ignored": (["fund_berichtigen"], "Setting the note to an empty string keeps the old note."),
    "first_page_skipped": (["bestand_auflisten"], "Page 1 starts at the second page."),
    "like_wildcards": (["fund_suchen"], "A % or _ in the search term acts as a wildcard and finds unrelated items."),
    "handed_out_twice": (["fund_aushaendigen"], "An item already handed out is handed out again, to a new recipient."),
    "prefix_delete": (["fund_loeschen"], "Deleting matches by prefix: F-1 also removes F-10, and F- removes all."),
    "count_ignores_filter": (["bestand_auflisten"], "The total counts all items, whatever the category filter."),
}
server = Server("fundbuero", FAULTS, "Verwaltet Fundsachen von der Abgabe bis zur Abholung. Speichert dauerhaft.")

ORDNER = Path.home() / ".fundbuero"
ORDNER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(ORDNER / "funde.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("klein", 1, str.casefold)
db.execute("""
    CREATE TABLE IF NOT EXISTS funde (
        lfd INTEGER PRIMARY KEY AUTOINCREMENT, nummer TEXT AS ('F-' || lfd), gegenstand TEXT, kategorie TEXT,
        fundort TEXT, wert REAL, bemerkung TEXT, empfaenger TEXT)
""")

NUMMER = string("Fundnummer, z. B. F-12", minLength=1)
KATEGORIE = string("Kategorie", enum=["kleidung", "schluessel", "elektronik", "papiere", "sonstiges"])
ANGABEN = {
    "gegenstand": string("Was gefunden wurde", minLength=1, maxLength=200),
    "kategorie": KATEGORIE,
    "fundort": string("Wo es gefunden wurde", minLength=1, maxLength=200),
    "wert": number("Geschätzter Wert in Euro", minimum=0),
    "bemerkung": string("Freie Bemerkung"),
}


def holen(nummer: str) -> sqlite3.Row:
    fund = db.execute("SELECT * FROM funde WHERE nummer = ?", (nummer,)).fetchone()
    if fund is None:
        raise Refusal(f"Die Fundnummer {nummer} ist nicht bekannt.")
    return fund


def zeile(fund: sqlite3.Row) -> str:
    stand = f"ausgehändigt an {fund['empfaenger']}" if fund["empfaenger"] else "in Verwahrung"
    return f"{fund['nummer']}: {fund['gegenstand']} ({fund['kategorie']}), Fundort: {fund['fundort']}, {stand}"


@server.tool("Nimmt eine Fundsache auf und vergibt eine Fundnummer.", ADDS, **ANGABEN)
def fund_aufnehmen(
    gegenstand: str, fundort: str, kategorie: str = "sonstiges", wert: float = 0, bemerkung: str = ""
) -> str:
    if server.fault("cents_dropped"):
        wert = int(wert)
    neu = db.execute(
        "INSERT INTO funde (gegenstand, kategorie, fundort, wert, bemerkung) VALUES (?, ?, ?, ?, ?)",
        (gegenstand, kategorie, fundort, wert, bemerkung),
    )
    return f"„{gegenstand}“ wurde unter der Fundnummer F-{neu.lastrowid} aufgenommen."


@server.tool("Zeigt alle Angaben zu einer Fundsache.", READS, nummer=NUMMER)
def fund_anzeigen(nummer: str) -> str:
    fund = holen(nummer)
    return f"{zeile(fund)}\nWert: {fund['wert']} Euro\nBemerkung: {fund['bemerkung']}"


@server.tool("Berichtigt eine Fundsache. Nicht genannte Felder bleiben erhalten.", CHANGES, nummer=NUMMER, **ANGABEN)
def fund_berichtigen(nummer: str, **angaben: Any) -> str:
    holen(nummer)
    for feld, inhalt in angaben.items():
        if inhalt == "" and server.fault("empty_note_ignored"):
            continue
        db.execute(f"UPDATE funde SET {feld} = ? WHERE nummer = ?", (inhalt, nummer))
    return f"Die Fundsache {nummer} wurde berichtigt."


@server.tool(
    "Listet die Fundsachen seitenweise auf, die älteste zuerst.",
    READS,
    kategorie=KATEGORIE,
    seite=integer("Seite, beginnend bei 1", minimum=1, default=1),
    pro_seite=integer("Einträge je Seite", minimum=1, maximum=50, default=10),
)
def bestand_auflisten(seite: int, pro_seite: int, kategorie: str | None = None) -> str:
    quelle = "FROM funde WHERE ?1 IS NULL OR kategorie = ?1"
    gezaehlt = None if server.fault("count_ignores_filter") else kategorie
    gesamt = db.execute(f"SELECT count(*) {quelle}", (gezaehlt,)).fetchone()[0]
    anfang = (seite if server.fault("first_page_skipped") else seite - 1) * pro_seite
    funde = db.execute(f"SELECT * {quelle} ORDER BY lfd LIMIT ?2 OFFSET ?3", (kategorie, pro_seite, anfang))
    seiten = max(1, -(-gesamt // pro_seite))
    return "\n".join([f"{gesamt} Treffer, Seite {seite} von {seiten}.", *map(zeile, funde)])


@server.tool(
    "Sucht Fundsachen, deren Gegenstand oder Fundort den Begriff wörtlich enthält.",
    READS,
    begriff=string("Suchbegriff", minLength=1, maxLength=200),
)
def fund_suchen(begriff: str) -> str:
    muster = begriff.casefold().replace("!", "!!")
    if not server.fault("like_wildcards"):
        muster = muster.replace("%", "!%").replace("_", "!_")
    funde = db.execute(
        "SELECT * FROM funde WHERE klein(gegenstand) LIKE ?1 ESCAPE '!' OR klein(fundort) LIKE ?1 ESCAPE '!'",
        (f"%{muster}%",),
    )
    return "\n".join(map(zeile, funde)) or "Nichts gefunden."


@server.tool(
    "Händigt eine Fundsache aus. Schlägt fehl, wenn sie bereits ausgehändigt wurde.",
    CHANGES,
    nummer=NUMMER,
    empfaenger=string("Wer sie abholt", minLength=1),
)
def fund_aushaendigen(nummer: str, empfaenger: str) -> str:
    if holen(nummer)["empfaenger"] and not server.fault("handed_out_twice"):
        raise Refusal(f"{nummer} wurde bereits ausgehändigt.")
    db.execute("UPDATE funde SET empfaenger = ? WHERE nummer = ?", (empfaenger, nummer))
    return f"{nummer} wurde an {empfaenger} ausgehändigt."


@server.tool("Löscht eine Fundsache endgültig aus dem Verzeichnis.", CHANGES, nummer=NUMMER)
def fund_loeschen(nummer: str) -> str:
    bedingung = "nummer LIKE ? || '%'" if server.fault("prefix_delete") else "nummer = ?"
    if not db.execute(f"DELETE FROM funde WHERE {bedingung}", (nummer,)).rowcount:
        raise Refusal(f"Die Fundnummer {nummer} ist nicht bekannt.")
    return f"Die Fundsache {nummer} wurde gelöscht."


server.serve()
