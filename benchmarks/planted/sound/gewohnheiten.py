"""Gewohnheiten mit Wochenzielen und Serien, gespeichert in einer JSON-Datei."""

import re
from datetime import date
from pathlib import Path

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

FAULTS = {}
server = Server("gewohnheiten", FAULTS, "Gewohnheiten werden über ihr Kürzel angesprochen. Datum: JJJJ-MM-TT.")
DATEI = Path.home() / ".local" / "share" / "gewohnheiten" / "daten.json"
KUERZEL = string("Kürzel der Gewohnheit")
TAG = string("Datum, ohne Angabe heute", format="date")
UMLAUTE = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def holen(kuerzel: str) -> tuple[Json, Json]:
    daten = read_json(DATEI, {})
    if kuerzel not in daten:
        raise Refusal(f"Die Gewohnheit „{kuerzel}“ gibt es nicht.")
    return daten, daten[kuerzel]


def heute() -> str:
    return date.today().isoformat()


def serien(gewohnheit: Json) -> Json:
    laengste = lauf = letzter = 0
    for tag in sorted(date.fromisoformat(text).toordinal() for text in gewohnheit["tage"]):
        lauf = lauf + 1 if tag == letzter + 1 else 1
        laengste, letzter = max(laengste, lauf), tag
    return {"aktuelle_serie": lauf if letzter >= date.today().toordinal() - 1 else 0, "laengste_serie": laengste}


def steckbrief(gewohnheit: Json) -> Json:
    felder = {name: wert for name, wert in gewohnheit.items() if name != "tage"}
    return felder | serien(gewohnheit) | {"heute_erledigt": heute() in gewohnheit["tage"]}


@server.tool(
    "Nimmt eine neue Gewohnheit auf. Das Kürzel wird aus dem Namen gebildet.",
    ADDS,
    name=string("Name", minLength=1, maxLength=80),
    warum=string("Motivation", default=""),
    wochenziel=integer("Tage pro Woche", minimum=1, maximum=7, default=7),
)
def vornehmen(name: str, warum: str, wochenziel: int) -> Json:
    daten = read_json(DATEI, {})
    stamm = re.sub("[^a-z0-9]+", "-", name.lower().translate(UMLAUTE)).strip("-") or "gewohnheit"
    kuerzel, nummer = stamm, 1
    while kuerzel in daten:
        nummer += 1
        kuerzel = f"{stamm}-{nummer}"
    daten[kuerzel] = {
        "kuerzel": kuerzel,
        "name": name,
        "warum": warum,
        "wochenziel": wochenziel,
        "pausiert": False,
        "tage": {},
    }
    write_json(DATEI, daten)
    return steckbrief(daten[kuerzel])


@server.tool(
    "Zeigt die aktiven Gewohnheiten mit ihren Serien, nach Kürzel sortiert.",
    READS,
    mit_pausierten=boolean("Auch pausierte zeigen", default=False),
)
def uebersicht(mit_pausierten: bool) -> Json:
    liste = [steckbrief(g) for _, g in sorted(read_json(DATEI, {}).items()) if mit_pausierten or not g["pausiert"]]
    return {"anzahl": len(liste), "gewohnheiten": liste}


@server.tool(
    "Hakt eine aktive Gewohnheit ab: einmal pro Tag, nicht im Voraus.",
    ADDS,
    kuerzel=KUERZEL,
    tag=TAG,
    notiz=string("Bemerkung", default=""),
)
def abhaken(kuerzel: str, notiz: str, tag: str | None = None) -> Json:
    daten, gewohnheit = holen(kuerzel)
    tag = tag or heute()
    if gewohnheit["pausiert"]:
        raise Refusal("Die Gewohnheit ist pausiert.")
    if tag > heute():
        raise Refusal("Der Tag liegt in der Zukunft.")
    if tag in gewohnheit["tage"]:
        raise Refusal(f"Der {tag} ist bereits abgehakt.")
    gewohnheit["tage"][tag] = notiz
    write_json(DATEI, daten)
    return {"kuerzel": kuerzel, "tag": tag, "notiz": notiz} | serien(gewohnheit)


@server.tool("Nimmt den Haken eines Tages zurück.", CHANGES, kuerzel=KUERZEL, tag=TAG)
def haken_entfernen(kuerzel: str, tag: str | None = None) -> Json:
    daten, gewohnheit = holen(kuerzel)
    tag = tag or heute()
    if gewohnheit["tage"].pop(tag, None) is None:
        raise Refusal(f"Für den {tag} gibt es keinen Haken.")
    write_json(DATEI, daten)
    return {"kuerzel": kuerzel, "entfernt": tag} | serien(gewohnheit)


@server.tool(
    "Zeigt eine Gewohnheit mit ihren Haken, den jüngsten Tag zuerst.",
    READS,
    kuerzel=KUERZEL,
    hoechstens=integer("Zahl der Haken", minimum=1, default=30),
)
def verlauf(kuerzel: str, hoechstens: int) -> Json:
    gewohnheit = holen(kuerzel)[1]
    haken = [{"tag": tag, "notiz": notiz} for tag, notiz in sorted(gewohnheit["tage"].items(), reverse=True)]
    return steckbrief(gewohnheit) | {"haken_gesamt": len(haken), "haken": haken[:hoechstens]}


@server.tool("Vergleicht für die Kalenderwoche eines Tages die aktiven Gewohnheiten mit ihrem Ziel.", READS, tag=TAG)
def wochenbilanz(tag: str | None = None) -> Json:
    woche, zeilen = date.fromisoformat(tag or heute()).isocalendar()[:2], []
    for kuerzel, gewohnheit in sorted(read_json(DATEI, {}).items()):
        if not gewohnheit["pausiert"]:
            ist = sum(date.fromisoformat(text).isocalendar()[:2] == woche for text in gewohnheit["tage"])
            soll = gewohnheit["wochenziel"]
            zeilen.append({"kuerzel": kuerzel, "ist": ist, "soll": soll, "erreicht": ist >= soll})
    return {"woche": f"{woche[0]}-W{woche[1]:02}", "bilanz": zeilen}


@server.tool(
    "Ändert eine Gewohnheit oder pausiert sie. Das Kürzel bleibt gleich.",
    IDEMPOTENT,
    kuerzel=KUERZEL,
    name=string("Neuer Name", minLength=1, maxLength=80),
    warum=string("Neue Motivation"),
    wochenziel=integer("Tage pro Woche", minimum=1, maximum=7),
    pausiert=boolean("Pause an oder aus"),
)
def anpassen(kuerzel: str, **felder: object) -> Json:
    daten, gewohnheit = holen(kuerzel)
    gewohnheit.update(felder)
    write_json(DATEI, daten)
    return steckbrief(gewohnheit)


@server.tool("Löscht eine Gewohnheit samt allen Haken.", CHANGES, kuerzel=KUERZEL)
def aufgeben(kuerzel: str) -> Json:
    daten, gewohnheit = holen(kuerzel)
    del daten[kuerzel]
    write_json(DATEI, daten)
    return {"geloescht": kuerzel, "geloeschte_haken": len(gewohnheit["tage"])}


server.serve()
