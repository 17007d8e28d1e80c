"""Zeiterfassung für Projekte, mit Stundensätzen und Abrechnung."""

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
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "end_date_exclusive": (["buchungen_anzeigen"], "The last day of a range, said to be included, is left out."),
    "counter_not_saved": (["zeit_buchen"], "Numbers start at 1 again after a restart and replace old entries."),
    "false_ignored": (["buchung_korrigieren"], "A correction cannot set abrechenbar to false."),
    "amount_counts_unbillable": (["projekt_auswerten"], "The amount includes time that is not billable."),
    "failed_move_loses_entry": (["buchung_umbuchen"], "A move to an unknown project fails and loses the entry."),
    "billed_entry_cancelled": (["buchung_stornieren"], "A billed entry can be cancelled, against the description."),
    "billing_hits_all_projects": (["projekt_abrechnen"], "Billing one project marks the entries of all as billed."),
}
server = Server("stundenzettel", FAULTS, "Erfasst Arbeitszeiten je Projekt. Alle Daten werden dauerhaft gespeichert.")
DATEI = Path.home() / ".stundenzettel" / "daten.json"
daten: Json = read_json(DATEI, {"projekte": {}, "buchungen": {}, "zaehler": 0})
projekte, buchungen = daten["projekte"], daten["buchungen"]
if server.fault("counter_not_saved"):
    daten["zaehler"] = 0
PROJEKT = string("Name des Projekts", minLength=1)
NUMMER = integer("Nummer der Buchung", minimum=1)
DATUM = string("Datum (JJJJ-MM-TT)", format="date")
MINUTEN = integer("Dauer in Minuten", minimum=1, maximum=1440)
TAETIGKEIT, ABRECHENBAR = string("Was wurde gemacht?"), boolean("Wird die Zeit dem Kunden berechnet?")


def sichern(meldung: str) -> str:
    write_json(DATEI, daten)
    return meldung


def projekt_suchen(name: str) -> Json:
    if name not in projekte:
        raise Refusal(f"Das Projekt „{name}“ gibt es nicht.")
    return projekte[name]


def buchung_suchen(nummer: int, nur_offene: bool = True) -> Json:
    if not (buchung := buchungen.get(str(nummer))):
        raise Refusal(f"Buchung Nr. {nummer} wurde nicht gefunden.")
    if nur_offene and buchung["abgerechnet"]:
        raise Refusal(f"Buchung Nr. {nummer} ist bereits abgerechnet.")
    return buchung


def zeile(buchung: Json) -> str:
    art = "abrechenbar" if buchung["abrechenbar"] else "nicht abrechenbar"
    stand = "abgerechnet" if buchung["abgerechnet"] else "offen"
    kopf = f"Nr. {buchung['nummer']}: {buchung['datum']}, {buchung['projekt']}, {buchung['minuten']} Min."
    return f"{kopf}, „{buchung['taetigkeit']}“ ({art}, {stand})"


@server.tool(
    "Legt ein Projekt an. Der Name darf noch nicht vergeben sein.",
    ADDS,
    name=PROJEKT,
    kunde=string("Auftraggeber", default=""),
    stundensatz=number("Euro pro Stunde", minimum=0, default=0),
)
def projekt_anlegen(name: str, kunde: str, stundensatz: float) -> str:
    if name in projekte:
        raise Refusal(f"Das Projekt „{name}“ gibt es schon.")
    projekte[name] = {"kunde": kunde, "stundensatz": stundensatz}
    return sichern(f"Projekt „{name}“ angelegt.")


@server.tool("Zeigt alle Projekte mit Kunde und Stundensatz.", READS)
def projekte_anzeigen() -> str:
    zeilen = [f"{name} (Kunde: „{p['kunde']}“, Stundensatz: {p['stundensatz']} €)" for name, p in projekte.items()]
    return "\n".join(zeilen) or "Noch keine Projekte."


@server.tool(
    "Bucht Arbeitszeit auf ein Projekt.",
    ADDS,
    projekt=PROJEKT,
    datum=DATUM,
    minuten=MINUTEN,
    taetigkeit=TAETIGKEIT,
    abrechenbar=ABRECHENBAR | {"default": True},
)
def zeit_buchen(projekt: str, datum: str, minuten: int, taetigkeit: str, abrechenbar: bool) -> str:
    projekt_suchen(projekt)
    daten["zaehler"] += 1
    buchung = {"nummer": daten["zaehler"], "projekt": projekt, "datum": datum, "minuten": minuten}
    buchung |= {"taetigkeit": taetigkeit, "abrechenbar": abrechenbar, "abgerechnet": False}
    buchungen[str(buchung["nummer"])] = buchung
    return sichern(f"Gebucht. {zeile(buchung)}")


@server.tool(
    "Zeigt die Buchungen nach Datum, die älteste zuerst.",
    READS,
    projekt=PROJEKT,
    von=string("Erster Tag (einschließlich)", format="date"),
    bis=string("Letzter Tag (einschließlich)", format="date"),
)
def buchungen_anzeigen(projekt: str | None = None, von: str = "", bis: str = "9999-12-31") -> str:
    treffer = [b for b in buchungen.values() if projekt in (None, b["projekt"]) and von <= b["datum"] <= bis]
    if server.fault("end_date_exclusive"):
        treffer = [b for b in treffer if b["datum"] < bis]
    treffer.sort(key=lambda b: (b["datum"], b["nummer"]))
    return "\n".join([f"Gefundene Buchungen: {len(treffer)}", *map(zeile, treffer)])


@server.tool(
    "Korrigiert eine offene Buchung. Nicht angegebene Felder bleiben unverändert.",
    IDEMPOTENT,
    nummer=NUMMER,
    datum=DATUM,
    minuten=MINUTEN,
    taetigkeit=TAETIGKEIT,
    abrechenbar=ABRECHENBAR,
)
def buchung_korrigieren(nummer: int, **felder: object) -> str:
    buchung = buchung_suchen(nummer)
    if server.fault("false_ignored"):
        felder["abrechenbar"] = felder.get("abrechenbar") or buchung["abrechenbar"]
    buchung.update(felder)
    return sichern(f"Buchung Nr. {nummer} korrigiert.")


@server.tool("Verschiebt eine offene Buchung in ein anderes Projekt.", IDEMPOTENT, nummer=NUMMER, projekt=PROJEKT)
def buchung_umbuchen(nummer: int, projekt: str) -> str:
    buchung = buchung_suchen(nummer)
    if server.fault("failed_move_loses_entry"):
        del buchungen[str(nummer)]
    projekt_suchen(projekt)
    buchungen[str(nummer)] = buchung | {"projekt": projekt}
    return sichern(f"Buchung Nr. {nummer} gehört jetzt zu „{projekt}“.")


@server.tool("Löscht eine Buchung. Abgerechnete Buchungen lassen sich nicht stornieren.", CHANGES, nummer=NUMMER)
def buchung_stornieren(nummer: int) -> str:
    buchung_suchen(nummer, nur_offene=not server.fault("billed_entry_cancelled"))
    del buchungen[str(nummer)]
    return sichern(f"Buchung Nr. {nummer} storniert.")


@server.tool("Nennt die Gesamtzeit eines Projekts und den Betrag für die abrechenbare Zeit.", READS, projekt=PROJEKT)
def projekt_auswerten(projekt: str) -> str:
    satz = projekt_suchen(projekt)["stundensatz"]
    eigene = [b for b in buchungen.values() if b["projekt"] == projekt]
    gesamt, abrechenbar = sum(b["minuten"] for b in eigene), sum(b["minuten"] for b in eigene if b["abrechenbar"])
    betrag = (gesamt if server.fault("amount_counts_unbillable") else abrechenbar) * satz / 60
    return f"„{projekt}“: {gesamt} Min. gesamt, davon {abrechenbar} Min. abrechenbar. Betrag: {betrag:.2f} €"


@server.tool("Markiert die offenen, abrechenbaren Buchungen eines Projekts als abgerechnet.", CHANGES, projekt=PROJEKT)
def projekt_abrechnen(projekt: str) -> str:
    projekt_suchen(projekt)
    offene = [b for b in buchungen.values() if b["abrechenbar"] and not b["abgerechnet"]]
    eigene = [b for b in offene if b["projekt"] == projekt]
    for buchung in offene if server.fault("billing_hits_all_projects") else eigene:
        buchung["abgerechnet"] = True
    return sichern(f"Abgerechnete Buchungen für „{projekt}“: {len(eigene)}.")


server.serve()
