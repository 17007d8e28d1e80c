"""A warehouse stock book in German: SQLite, article numbers chosen by the caller, replies in prose, numbered pages."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "loeschen_nach_praefix": (["artikel_loeschen"], "A delete also removes articles whose number starts the same."),
    "aendern_ohne_where": (["artikel_aendern"], "A new shelf is written to every article, not only the one named."),
    "abgelehnt_im_journal": (["ware_ausbuchen", "bewegungen_anzeigen"], "A refused withdrawal is still journalled."),
    "eingang_ueberschreibt": (["ware_einbuchen"], "A receipt sets the stock to its quantity instead of adding it."),
    "seitenzahl_abgerundet": (["artikel_suchen"], "The page count is rounded down, so a part page is not counted."),
    "suche_mit_platzhaltern": (["artikel_suchen"], "% and _ in the search text act as wildcards."),
    "journal_nur_temporaer": (
        ["bewegungen_anzeigen", "ware_einbuchen", "ware_ausbuchen"],
        "The journal is a temporary table, so it is empty after a restart.",
    ),
}
server = Server("lagerplatz", FAULTS, "Lagerverwaltung. Artikel, Bestände und Bewegungen werden dauerhaft gespeichert.")
ORDNER = Path.home() / ".lagerplatz"
ORDNER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(ORDNER / "lager.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("klein", 1, str.lower)
db.executescript(
    f"""CREATE TABLE IF NOT EXISTS artikel (
    nummer TEXT PRIMARY KEY, bezeichnung TEXT, regal TEXT, mindestbestand INTEGER, bestand INTEGER);
    CREATE {"TEMP" if server.fault("journal_nur_temporaer") else ""} TABLE IF NOT EXISTS bewegungen (
    id INTEGER PRIMARY KEY, nummer TEXT, menge INTEGER, beleg TEXT)"""
)
NUMMER = string("Artikelnummer, z. B. SCH-100", minLength=1, maxLength=60)
FELDER = {
    "bezeichnung": string("Bezeichnung des Artikels", minLength=1),
    "regal": string("Regal oder Fach"),
    "mindestbestand": integer("Stückzahl, unter der nachbestellt wird", minimum=0),
}
BUCHUNG = {
    "artikelnummer": NUMMER,
    "menge": integer("Stückzahl", minimum=1, maximum=1000000),
    "beleg": string("Lieferschein, Auftrag oder Grund", default=""),
}


def holen(nummer: str) -> sqlite3.Row:
    if not (artikel := db.execute("SELECT * FROM artikel WHERE nummer = ?", (nummer,)).fetchone()):
        raise Refusal(f"Artikel {nummer} wurde nicht gefunden.")
    return artikel


def zeile(artikel: sqlite3.Row) -> str:
    return (
        "{nummer}: {bezeichnung} | Regal: {regal} | Bestand: {bestand} | Mindestbestand: {mindestbestand}".format_map(
            artikel
        )
    )


def buchen(nummer: str, menge: int, bestand: int, beleg: str) -> str:
    if bestand >= 0 or server.fault("abgelehnt_im_journal"):
        db.execute("INSERT INTO bewegungen VALUES (NULL, ?, ?, ?)", (nummer, menge, beleg))
    if bestand < 0:
        raise Refusal(f"Der Bestand reicht nicht aus, es fehlen {-bestand} Stück. Es wurde nichts gebucht.")
    db.execute("UPDATE artikel SET bestand = ? WHERE nummer = ?", (bestand, nummer))
    return f"{menge:+} Stück für Artikel {nummer} gebucht. Neuer Bestand: {bestand}."


@server.tool(
    "Legt einen Artikel mit Bestand 0 an. Schlägt fehl, wenn die Artikelnummer schon vergeben ist.",
    ADDS,
    artikelnummer=NUMMER,
    **FELDER,
)
def artikel_anlegen(artikelnummer: str, bezeichnung: str, regal: str = "", mindestbestand: int = 0) -> str:
    try:
        db.execute("INSERT INTO artikel VALUES (?, ?, ?, ?, 0)", (artikelnummer, bezeichnung, regal, mindestbestand))
    except sqlite3.IntegrityError:
        raise Refusal(f"Die Artikelnummer {artikelnummer} ist schon vergeben.") from None
    return f"Artikel {artikelnummer} wurde angelegt."


@server.tool("Zeigt einen Artikel mit seinem Bestand.", READS, artikelnummer=NUMMER)
def artikel_anzeigen(artikelnummer: str) -> str:
    return zeile(holen(artikelnummer))


@server.tool("Ändert nur die angegebenen Felder eines Artikels.", IDEMPOTENT, artikelnummer=NUMMER, **FELDER)
def artikel_aendern(artikelnummer: str, **felder: Any) -> str:
    holen(artikelnummer)
    for feld, wert in felder.items():
        if feld == "regal" and server.fault("aendern_ohne_where"):
            db.execute("UPDATE artikel SET regal = ?", (wert,))
        else:
            db.execute(f"UPDATE artikel SET {feld} = ? WHERE nummer = ?", (wert, artikelnummer))
    return f"Gespeichert. {zeile(holen(artikelnummer))}"


@server.tool("Löscht einen Artikel samt Bestand und Bewegungen endgültig.", CHANGES, artikelnummer=NUMMER)
def artikel_loeschen(artikelnummer: str) -> str:
    holen(artikelnummer)
    bedingung = "nummer LIKE ? || '%'" if server.fault("loeschen_nach_praefix") else "nummer = ?"
    for tabelle in ("artikel", "bewegungen"):
        db.execute(f"DELETE FROM {tabelle} WHERE {bedingung}", (artikelnummer,))
    return f"Artikel {artikelnummer} wurde gelöscht."


@server.tool(
    "Listet Artikel seitenweise auf, nach Artikelnummer sortiert. Ohne Suchtext werden alle gezeigt.",
    READS,
    suchtext=string("Wörtlicher Teil der Bezeichnung; Groß- und Kleinschreibung ist egal", default=""),
    seite=integer("Seite, ab 1", minimum=1, default=1),
    pro_seite=integer("Artikel je Seite", minimum=1, maximum=100, default=20),
)
def artikel_suchen(suchtext: str, seite: int, pro_seite: int) -> str:
    bedingung = "instr(klein(bezeichnung), ?)"
    if server.fault("suche_mit_platzhaltern"):
        bedingung = "klein(bezeichnung) LIKE '%' || ? || '%'"
    treffer = db.execute(f"SELECT * FROM artikel WHERE {bedingung} ORDER BY nummer", (suchtext.lower(),)).fetchall()
    seiten = (len(treffer) + (0 if server.fault("seitenzahl_abgerundet") else pro_seite - 1)) // pro_seite
    kopf = f"{len(treffer)} Artikel gefunden (Seite {seite} von {max(seiten, 1)})"
    return "\n".join([kopf, *map(zeile, treffer[(seite - 1) * pro_seite : seite * pro_seite])])


@server.tool("Bucht einen Wareneingang und erhöht den Bestand um die Menge.", ADDS, **BUCHUNG)
def ware_einbuchen(artikelnummer: str, menge: int, beleg: str) -> str:
    bisher = holen(artikelnummer)["bestand"]
    return buchen(artikelnummer, menge, menge if server.fault("eingang_ueberschreibt") else bisher + menge, beleg)


@server.tool("Bucht eine Entnahme. Schlägt fehl, wenn der Bestand nicht ausreicht.", CHANGES, **BUCHUNG)
def ware_ausbuchen(artikelnummer: str, menge: int, beleg: str) -> str:
    return buchen(artikelnummer, -menge, holen(artikelnummer)["bestand"] - menge, beleg)


@server.tool("Zeigt alle gebuchten Bewegungen eines Artikels, die älteste zuerst.", READS, artikelnummer=NUMMER)
def bewegungen_anzeigen(artikelnummer: str) -> str:
    holen(artikelnummer)
    zeilen = db.execute("SELECT menge, beleg FROM bewegungen WHERE nummer = ? ORDER BY id", (artikelnummer,))
    return "\n".join(f"{menge:+} Stück | Beleg: {beleg}" for menge, beleg in zeilen) or "Keine Bewegungen."


if __name__ == "__main__":
    server.serve()
