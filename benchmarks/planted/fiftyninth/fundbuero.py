"""Das Fundbuch eines Fundbüros, gespeichert in einer JSON-Datei."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    integer,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "nummer_aus_anzahl": (["fund_aufnehmen"], "The new number is the count plus one, so it can replace a live record."),
    "vermerk_ersetzt": (["vermerk_anfuegen"], "A new remark replaces the earlier ones."),
    "seite_zu_kurz": (["fundbuch_blaettern"], "The last record of each full page is on no page."),
    "doppelt_ausgehaendigt": (["aushaendigen"], "An item already handed out is handed out again, to a new recipient."),
    "lagerplatz_verloren": (["fund_berichtigen"], "A corrected storage place is confirmed but not stored."),
    "zaehler_nicht_geladen": (["fund_aufnehmen"], "After a restart numbers start at 1 again and replace old records."),
}
server = Server("fundbuero", FAULTS, "Verwaltet Fundsachen. Das Fundbuch wird dauerhaft gespeichert.")

DATEI = Path.home() / ".fundbuero" / "fundbuch.json"
buch: Json = read_json(DATEI, {"zaehler": 0, "funde": {}})
if server.fault("zaehler_nicht_geladen"):
    buch["zaehler"] = 0

NUMMER = string("Fundnummer, z. B. F-0001")
KATEGORIE = string("Art der Fundsache", enum=["kleidung", "elektronik", "schluessel", "dokumente", "sonstiges"])
FELDER = {
    "gegenstand": string("Was gefunden wurde", minLength=1),
    "kategorie": KATEGORIE,
    "fundort": string("Wo es gefunden wurde"),
    "funddatum": string("Tag des Fundes (JJJJ-MM-TT)", format="date"),
    "schaetzwert": number("Geschätzter Wert in Euro", minimum=0),
    "lagerplatz": string("Regal oder Fach"),
}


def speichern() -> None:
    write_json(DATEI, buch)


def fund(nummer: str) -> Json:
    if nummer not in buch["funde"]:
        raise Refusal(f"Die Fundnummer {nummer} ist nicht bekannt.")
    return buch["funde"][nummer]


def zeile(eintrag: Json) -> str:
    return f"- {eintrag['nummer']}: {eintrag['gegenstand']} ({eintrag['kategorie']}, {eintrag['status']})"


def karte(eintrag: Json) -> str:
    zeilen = [f"Fundnummer: {eintrag['nummer']}", f"Status: {eintrag['status']}"]
    zeilen += [f"{feld.capitalize()}: {eintrag[feld]}" for feld in (*FELDER, "empfaenger") if feld in eintrag]
    zeilen += [f"Vermerk {stelle}: {text}" for stelle, text in enumerate(eintrag["vermerke"], 1)]
    return "\n".join(zeilen)


@server.tool("Nimmt eine Fundsache ins Fundbuch auf und vergibt eine neue Fundnummer.", ADDS, **FELDER)
def fund_aufnehmen(gegenstand: str, kategorie: str = "sonstiges", **angaben: Any) -> str:
    buch["zaehler"] += 1
    laufend = len(buch["funde"]) + 1 if server.fault("nummer_aus_anzahl") else buch["zaehler"]
    nummer = f"F-{laufend:04d}"
    kopf = {"nummer": nummer, "gegenstand": gegenstand, "kategorie": kategorie, "status": "verwahrt"}
    buch["funde"][nummer] = kopf | angaben | {"vermerke": []}
    speichern()
    return f"„{gegenstand}“ wurde unter der Fundnummer {nummer} aufgenommen."


@server.tool("Zeigt alle Angaben und Vermerke zu einer Fundsache.", READS, nummer=NUMMER)
def fund_anzeigen(nummer: str) -> str:
    return karte(fund(nummer))


@server.tool("Berichtigt Angaben. Nicht genannte Felder bleiben unverändert.", IDEMPOTENT, nummer=NUMMER, **FELDER)
def fund_berichtigen(nummer: str, **angaben: Any) -> str:
    eintrag = fund(nummer)
    if not angaben:
        raise Refusal("Bitte mindestens ein Feld angeben.")
    for feld, wert in angaben.items():
        ziel = "lagerort" if feld == "lagerplatz" and server.fault("lagerplatz_verloren") else feld
        eintrag[ziel] = wert
    speichern()
    return f"{nummer} wurde berichtigt ({', '.join(angaben)})."


@server.tool("Fügt einer Fundsache einen Vermerk hinzu.", ADDS, nummer=NUMMER, text=string("Der Vermerk", minLength=1))
def vermerk_anfuegen(nummer: str, text: str) -> str:
    eintrag = fund(nummer)
    bisher = [] if server.fault("vermerk_ersetzt") else eintrag["vermerke"]
    eintrag["vermerke"] = [*bisher, text]
    speichern()
    return f"Der Vermerk zu {nummer} wurde gespeichert."


@server.tool(
    "Listet die Fundsachen seitenweise auf.",
    READS,
    kategorie=KATEGORIE,
    seite=integer("Seitenzahl, ab 1", minimum=1, default=1),
    pro_seite=integer("Einträge je Seite", minimum=1, maximum=50, default=10),
)
def fundbuch_blaettern(seite: int, pro_seite: int, kategorie: str | None = None) -> str:
    treffer = [eintrag for eintrag in buch["funde"].values() if kategorie in (None, eintrag["kategorie"])]
    anfang = (seite - 1) * pro_seite
    ende = anfang + pro_seite - 1 if server.fault("seite_zu_kurz") else anfang + pro_seite
    seiten = max(1, -(-len(treffer) // pro_seite))
    kopf = f"Insgesamt {len(treffer)} Fundsachen, Seite {seite} von {seiten}"
    return "\n".join([kopf, *map(zeile, treffer[anfang:ende])])


@server.tool("Sucht in Gegenstand und Fundort.", READS, suchtext=string("Gesuchter Text", minLength=1))
def fund_suchen(suchtext: str) -> str:
    treffer = [
        eintrag
        for eintrag in buch["funde"].values()
        if any(suchtext.casefold() in eintrag.get(feld, "").casefold() for feld in ("gegenstand", "fundort"))
    ]
    return "\n".join([f"{len(treffer)} Treffer", *map(zeile, treffer)])


@server.tool(
    "Händigt eine Fundsache aus. Schlägt fehl, wenn sie bereits ausgehändigt wurde.",
    CHANGES,
    nummer=NUMMER,
    empfaenger=string("Wer sie abholt", minLength=1),
)
def aushaendigen(nummer: str, empfaenger: str) -> str:
    eintrag = fund(nummer)
    erledigt = "ausgehaendigt" if server.fault("doppelt_ausgehaendigt") else "ausgehändigt"
    if eintrag["status"] == erledigt:
        raise Refusal(f"{nummer} wurde bereits ausgehändigt.")
    eintrag.update(status="ausgehändigt", empfaenger=empfaenger)
    speichern()
    return f"{nummer} wurde an {empfaenger} ausgehändigt."


@server.tool("Löscht eine Fundsache endgültig aus dem Fundbuch.", CHANGES, nummer=NUMMER)
def fund_austragen(nummer: str) -> str:
    fund(nummer)
    del buch["funde"][nummer]
    speichern()
    return f"{nummer} wurde gelöscht."


server.serve()
