"""Reisekostenabrechnungen mit Belegen, gespeichert in einer JSON-Datei."""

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
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "summe_ohne_anzahl": (["abrechnung_anzeigen"], "The total ignores each receipt's quantity."),
    "erste_seite_fehlt": (["abrechnungen_auflisten"], "Pages count from 1, but page 1 skips a page of reports."),
    "false_ignoriert": (["beleg_korrigieren"], "A correction to false, 0 or the empty string is ignored."),
    "storno_nach_position": (["beleg_stornieren"], "The receipt number is used as a position, so another one goes."),
    "sperre_fehlt": (["beleg_erfassen"], "A receipt can be added to a submitted report, which should be locked."),
    "zaehler_fluechtig": (["abrechnung_anlegen"], "After a restart numbering starts over and replaces old reports."),
}
server = Server("spesenheft", FAULTS, "Reisekosten abrechnen. Beträge in Cent. Alle Daten bleiben lokal gespeichert.")
DATEI = Path.home() / ".spesenheft" / "daten.json"
NUMMER = string("Nummer der Abrechnung, z. B. RK-0001", minLength=1)
BELEG = integer("Nummer des Belegs in der Abrechnung", minimum=1)
FELDER = {
    "bezeichnung": string("Wofür bezahlt wurde", minLength=1),
    "datum": string("Belegdatum (JJJJ-MM-TT)", format="date"),
    "betrag_cent": integer("Einzelbetrag in Cent", minimum=0, maximum=100_000_000),
    "anzahl": integer("Anzahl, z. B. Übernachtungen", minimum=1, maximum=1000),
    "original_vorhanden": boolean("Ob der Originalbeleg vorliegt"),
    "bemerkung": string("Bemerkung"),
}
sitzung = {"zaehler": 0}


def laden() -> Json:
    return read_json(DATEI, {"zaehler": 0, "abrechnungen": {}})


def holen(daten: Json, nummer: str, offen: bool = False) -> Json:
    if nummer not in daten["abrechnungen"]:
        raise Refusal(f"Abrechnung {nummer} wurde nicht gefunden.")
    abrechnung = daten["abrechnungen"][nummer]
    if offen and abrechnung["status"] != "entwurf":
        raise Refusal(f"Abrechnung {nummer} ist bereits eingereicht und gesperrt.")
    return abrechnung


def beleg_holen(abrechnung: Json, beleg_nr: int) -> Json:
    for beleg in abrechnung["belege"]:
        if beleg["beleg_nr"] == beleg_nr:
            return beleg
    raise Refusal(f"Beleg {beleg_nr} wurde nicht gefunden.")


def kopf(abrechnung: Json) -> Json:
    return {feld: abrechnung[feld] for feld in ("nummer", "anlass", "kostenstelle", "status")}


@server.tool(
    "Legt eine neue Abrechnung als Entwurf an.",
    ADDS,
    anlass=string("Anlass der Reise", minLength=1),
    kostenstelle=string("Kostenstelle", default=""),
)
def abrechnung_anlegen(anlass: str, kostenstelle: str) -> Json:
    daten = laden()
    quelle = sitzung if server.fault("zaehler_fluechtig") else daten
    quelle["zaehler"] += 1
    nummer = f"RK-{quelle['zaehler']:04}"
    abrechnung = {"nummer": nummer, "anlass": anlass, "kostenstelle": kostenstelle, "status": "entwurf"}
    daten["abrechnungen"][nummer] = abrechnung | {"belege": [], "letzter_beleg": 0}
    write_json(DATEI, daten)
    return abrechnung


@server.tool("Zeigt eine Abrechnung mit Belegen und Summe (Einzelbetrag mal Anzahl).", READS, nummer=NUMMER)
def abrechnung_anzeigen(nummer: str) -> Json:
    abrechnung = holen(laden(), nummer)
    belege = abrechnung["belege"]
    summe = sum(b["betrag_cent"] * (1 if server.fault("summe_ohne_anzahl") else b["anzahl"]) for b in belege)
    return kopf(abrechnung) | {"belege": belege, "summe_cent": summe}


@server.tool(
    "Listet die Abrechnungen seitenweise auf, die älteste zuerst.",
    READS,
    status=string("Nur dieser Status", enum=["entwurf", "eingereicht"]),
    seite=integer("Seite, ab 1", minimum=1, default=1),
    pro_seite=integer("Einträge je Seite", minimum=1, maximum=100, default=20),
)
def abrechnungen_auflisten(seite: int, pro_seite: int, status: str | None = None) -> Json:
    treffer = [kopf(a) for a in laden()["abrechnungen"].values() if status in (None, a["status"])]
    beginn = (seite if server.fault("erste_seite_fehlt") else seite - 1) * pro_seite
    return {"abrechnungen": treffer[beginn : beginn + pro_seite], "seite": seite, "gesamt": len(treffer)}


@server.tool("Fügt einem Entwurf einen Beleg hinzu.", ADDS, nummer=NUMMER, **FELDER)
def beleg_erfassen(nummer: str, bezeichnung: str, datum: str, betrag_cent: int, **weitere: Any) -> Json:
    daten = laden()
    abrechnung = holen(daten, nummer, offen=not server.fault("sperre_fehlt"))
    abrechnung["letzter_beleg"] += 1
    beleg = {"beleg_nr": abrechnung["letzter_beleg"], "bezeichnung": bezeichnung, "datum": datum}
    beleg |= {"betrag_cent": betrag_cent, "anzahl": 1, "original_vorhanden": True, "bemerkung": ""} | weitere
    abrechnung["belege"].append(beleg)
    write_json(DATEI, daten)
    return beleg


@server.tool("Ändert die angegebenen Felder eines Belegs.", IDEMPOTENT, nummer=NUMMER, beleg_nr=BELEG, **FELDER)
def beleg_korrigieren(nummer: str, beleg_nr: int, **felder: Any) -> Json:
    daten = laden()
    beleg = beleg_holen(holen(daten, nummer, offen=True), beleg_nr)
    beleg.update({feld: wert for feld, wert in felder.items() if wert or not server.fault("false_ignoriert")})
    write_json(DATEI, daten)
    return beleg


@server.tool("Entfernt einen Beleg. Die übrigen behalten ihre Nummern.", CHANGES, nummer=NUMMER, beleg_nr=BELEG)
def beleg_stornieren(nummer: str, beleg_nr: int) -> Json:
    daten = laden()
    abrechnung = holen(daten, nummer, offen=True)
    if server.fault("storno_nach_position") and beleg_nr <= len(abrechnung["belege"]):
        del abrechnung["belege"][beleg_nr - 1]
    else:
        abrechnung["belege"].remove(beleg_holen(abrechnung, beleg_nr))
    write_json(DATEI, daten)
    return {"nummer": nummer, "storniert": beleg_nr}


@server.tool(
    "Reicht eine Abrechnung mit mindestens einem Beleg ein. Danach ist sie für Änderungen gesperrt.",
    CHANGES,
    nummer=NUMMER,
    probelauf=boolean("Nur prüfen, nichts einreichen", default=False),
)
def abrechnung_einreichen(nummer: str, probelauf: bool) -> Json:
    daten = laden()
    abrechnung = holen(daten, nummer, offen=True)
    if not abrechnung["belege"]:
        raise Refusal("Die Abrechnung enthält keine Belege.")
    if not probelauf:
        abrechnung["status"] = "eingereicht"
        write_json(DATEI, daten)
    return kopf(abrechnung) | {"probelauf": probelauf}


@server.tool("Löscht einen Entwurf samt Belegen.", CHANGES, nummer=NUMMER)
def abrechnung_verwerfen(nummer: str) -> Json:
    daten = laden()
    holen(daten, nummer, offen=True)
    del daten["abrechnungen"][nummer]
    write_json(DATEI, daten)
    return {"verworfen": nummer}


server.serve()
