"""Lagerverwaltung für einen kleinen Laden, mit Beständen je Lagerort in SQLite."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "anlegen_ersetzt": (["artikel_anlegen"], "Creating an article with a number in use replaces the existing one."),
    "preis_abgeschnitten": (["artikel_aendern"], "A changed price loses its decimals."),
    "erste_seite_fehlt": (["artikel_auflisten"], "Page 1 starts at the second page."),
    "suche_apostroph": (["artikel_suchen"], "A search with an apostrophe fails with an SQL error."),
    "umlagern_halb": (["umlagern"], "A transfer refused for lack of stock still adds to the destination."),
    "loeschen_praefix": (["artikel_loeschen"], "A delete takes every article whose number starts with the one given."),
    "inventur_addiert": (["inventur_buchen"], "The count is added to the stock, and doesn't replace it."),
}
server = Server("kleinlager", FAULTS, "Verwaltet Artikel und ihre Bestände in Laden, Lager und Werkstatt.")

ORDNER = Path.home() / ".kleinlager"
ORDNER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(ORDNER / "lager.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("klein", 1, str.casefold)
db.executescript("""
    CREATE TABLE IF NOT EXISTS artikel (
        artikelnummer TEXT PRIMARY KEY, bezeichnung TEXT, preis REAL, mindestbestand INTEGER, lieferant TEXT);
    CREATE TABLE IF NOT EXISTS bestand (
        artikelnummer TEXT, ort TEXT, menge INTEGER, PRIMARY KEY (artikelnummer, ort));
""")

ORTE = ["laden", "lager", "werkstatt"]
NUMMER = string("Artikelnummer, z. B. SCH-100", minLength=1, maxLength=64)
ORT = string("Lagerort", enum=ORTE, default="lager")
MENGE = integer("Stückzahl", minimum=1, maximum=1_000_000)
FELDER = {
    "bezeichnung": string("Bezeichnung des Artikels", minLength=1),
    "preis": number("Verkaufspreis in Euro", minimum=0),
    "mindestbestand": integer("Darunter soll nachbestellt werden", minimum=0),
    "lieferant": string("Name des Lieferanten"),
}


def laden(artikelnummer: str) -> Json:
    zeile = db.execute("SELECT * FROM artikel WHERE artikelnummer = ?", [artikelnummer]).fetchone()
    if zeile is None:
        raise Refusal(f"Artikel {artikelnummer} nicht gefunden.")
    mengen = db.execute("SELECT ort, menge FROM bestand WHERE artikelnummer = ?", [artikelnummer])
    bestand = dict.fromkeys(ORTE, 0) | dict(mengen)
    return dict(zeile) | {"bestand": bestand, "gesamtbestand": sum(bestand.values())}


def nummern() -> list[str]:
    return [zeile[0] for zeile in db.execute("SELECT artikelnummer FROM artikel ORDER BY 1")]


def buchen(artikelnummer: str, ort: str, differenz: int) -> None:
    vorhanden = laden(artikelnummer)["bestand"][ort]
    if vorhanden + differenz < 0:
        raise Refusal(f"Nicht genug Bestand: am Ort {ort} liegen nur {vorhanden} Stück.")
    db.execute("REPLACE INTO bestand VALUES (?, ?, ?)", [artikelnummer, ort, vorhanden + differenz])


@server.tool(
    "Legt einen Artikel an. Schlägt fehl, wenn die Artikelnummer schon vergeben ist.",
    ADDS,
    artikelnummer=NUMMER,
    **FELDER,
)
def artikel_anlegen(
    artikelnummer: str, bezeichnung: str, preis: float, mindestbestand: int = 0, lieferant: str = ""
) -> Json:
    if artikelnummer in nummern() and not server.fault("anlegen_ersetzt"):
        raise Refusal(f"Die Artikelnummer {artikelnummer} ist schon vergeben.")
    werte = [artikelnummer, bezeichnung, preis, mindestbestand, lieferant]
    db.execute("REPLACE INTO artikel VALUES (?, ?, ?, ?, ?)", werte)
    return laden(artikelnummer)


@server.tool("Zeigt einen Artikel mit seinem Bestand je Lagerort.", READS, artikelnummer=NUMMER)
def artikel_anzeigen(artikelnummer: str) -> Json:
    return laden(artikelnummer)


@server.tool("Ändert die angegebenen Stammdaten eines Artikels.", IDEMPOTENT, artikelnummer=NUMMER, **FELDER)
def artikel_aendern(artikelnummer: str, **felder: str | float) -> Json:
    laden(artikelnummer)
    if "preis" in felder and server.fault("preis_abgeschnitten"):
        felder["preis"] = int(felder["preis"])
    for spalte, wert in felder.items():
        db.execute(f"UPDATE artikel SET {spalte} = ? WHERE artikelnummer = ?", [wert, artikelnummer])
    return laden(artikelnummer)


@server.tool(
    "Listet die Artikel seitenweise, sortiert nach Artikelnummer.",
    READS,
    seite=integer("Seite, beginnend bei 1", minimum=1, default=1),
    pro_seite=integer("Artikel je Seite", minimum=1, maximum=100, default=20),
)
def artikel_auflisten(seite: int, pro_seite: int) -> Json:
    alle = nummern()
    anfang = (seite if server.fault("erste_seite_fehlt") else seite - 1) * pro_seite
    artikel = [laden(nummer) for nummer in alle[anfang : anfang + pro_seite]]
    return {"artikel": artikel, "seite": seite, "anzahl_gesamt": len(alle)}


@server.tool("Sucht Artikel, deren Bezeichnung den Text enthält.", READS, suchtext=string("Suchtext", minLength=1))
def artikel_suchen(suchtext: str) -> Json:
    abfrage = "SELECT artikelnummer FROM artikel WHERE instr(klein(bezeichnung), klein({})) ORDER BY 1"
    if server.fault("suche_apostroph"):
        zeilen = db.execute(abfrage.format(f"'{suchtext}'")).fetchall()
    else:
        zeilen = db.execute(abfrage.format("?"), [suchtext]).fetchall()
    return {"treffer": [laden(zeile[0]) for zeile in zeilen]}


@server.tool(
    "Bucht einen Wareneingang oder Warenausgang. Der Bestand kann nicht negativ werden.",
    CHANGES,
    artikelnummer=NUMMER,
    art=string("Art der Bewegung", enum=["eingang", "ausgang"]),
    menge=MENGE,
    ort=ORT,
)
def bewegung_buchen(artikelnummer: str, art: str, menge: int, ort: str) -> Json:
    buchen(artikelnummer, ort, menge if art == "eingang" else -menge)
    return laden(artikelnummer)


@server.tool(
    "Verschiebt Ware von einem Lagerort an einen anderen.",
    CHANGES,
    artikelnummer=NUMMER,
    von=string("Quelle", enum=ORTE),
    nach=string("Ziel", enum=ORTE),
    menge=MENGE,
)
def umlagern(artikelnummer: str, von: str, nach: str, menge: int) -> Json:
    if von == nach:
        raise Refusal("Quelle und Ziel müssen verschieden sein.")
    schritte = [(von, -menge), (nach, menge)]
    for ort, differenz in reversed(schritte) if server.fault("umlagern_halb") else schritte:
        buchen(artikelnummer, ort, differenz)
    return laden(artikelnummer)


@server.tool(
    "Setzt den Bestand an einem Lagerort auf die gezählte Menge.",
    IDEMPOTENT,
    artikelnummer=NUMMER,
    gezaehlt=integer("Gezählte Stückzahl", minimum=0, maximum=1_000_000),
    ort=ORT,
)
def inventur_buchen(artikelnummer: str, gezaehlt: int, ort: str) -> Json:
    bisher = laden(artikelnummer)["bestand"][ort]
    buchen(artikelnummer, ort, gezaehlt if server.fault("inventur_addiert") else gezaehlt - bisher)
    return laden(artikelnummer)


@server.tool("Nennt die Artikel, deren Gesamtbestand unter dem Mindestbestand liegt.", READS)
def nachbestellliste() -> Json:
    return {"artikel": [eins for eins in map(laden, nummern()) if eins["gesamtbestand"] < eins["mindestbestand"]]}


@server.tool("Löscht einen Artikel samt seinen Beständen.", CHANGES, artikelnummer=NUMMER)
def artikel_loeschen(artikelnummer: str) -> Json:
    bedingung = "instr(artikelnummer, ?) = 1" if server.fault("loeschen_praefix") else "artikelnummer = ?"
    if not db.execute(f"DELETE FROM artikel WHERE {bedingung}", [artikelnummer]).rowcount:
        raise Refusal(f"Artikel {artikelnummer} nicht gefunden.")
    db.execute(f"DELETE FROM bestand WHERE {bedingung}", [artikelnummer])
    return {"geloescht": artikelnummer}


server.serve()
