"""A household pantry, in German: a JSON file, numbers as ids, prose replies, some annotations."""

from pathlib import Path
from typing import Any

from stdio import READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "number_from_count": (["artikel_anlegen"], "After a delete, a new article takes a number in use and replaces it."),
    "refused_withdrawal_counts": (["artikel_entnehmen"], "A withdrawal refused for lack of stock is still deducted."),
    "zero_ignored": (["artikel_aendern"], "Changing the quantity to 0 reports success and does nothing."),
    "move_drops_date": (["artikel_umlagern"], "Moving an article clears its best-before date."),
    "umlauts_garbled": (["artikel_anlegen", "artikel_aendern"], "Text outside ASCII is garbled after a restart."),
    "limit_before_filter": (["vorrat_auflisten"], "The limit is applied before the filter, so matches are missed."),
    "last_delete_unsaved": (["artikel_entfernen"], "An empty pantry isn't saved, so the last article comes back."),
}
server = Server("vorrat", FAULTS, "Verwaltet die Vorräte eines Haushalts und speichert sie dauerhaft.")
FILE = Path.home() / "vorrat.json"
data = read_json(FILE, {"zaehler": 0, "artikel": {}})
if server.fault("umlauts_garbled"):
    for stored in data["artikel"].values():
        stored.update({key: stored[key].encode().decode("latin-1") for key in ("name", "notiz")})
NUMBER = integer("Die Nummer des Artikels.", minimum=1)
PLACE = string("Der Lagerort.", enum=["Speisekammer", "Kühlschrank", "Keller"])
FIELDS = {
    "name": string("Die Bezeichnung.", minLength=1),
    "menge": integer("Die vorhandene Stückzahl.", minimum=0),
    "haltbar_bis": string("Das Mindesthaltbarkeitsdatum.", format="date"),
    "notiz": string("Eine Notiz."),
}


def find(number: int) -> Json:
    if str(number) not in data["artikel"]:
        raise Refusal(f"Artikel Nr. {number} gibt es nicht.")
    return data["artikel"][str(number)]


def saved(reply: str) -> str:
    if data["artikel"] or not server.fault("last_delete_unsaved"):
        write_json(FILE, data)
    return reply


@server.tool("Legt einen neuen Artikel an.", lagerort=PLACE, **FIELDS)
def artikel_anlegen(name: str, menge: int, **more: str) -> str:
    data["zaehler"] += 1
    number = len(data["artikel"]) + 1 if server.fault("number_from_count") else data["zaehler"]
    defaults = {"lagerort": "Speisekammer", "haltbar_bis": "", "notiz": ""}
    data["artikel"][str(number)] = {"nummer": number, "name": name, "menge": menge} | defaults | more
    return saved(f"Artikel Nr. {number} wurde angelegt.")


@server.tool("Zeigt alle Angaben zu einem Artikel.", READS, nummer=NUMBER)
def artikel_anzeigen(nummer: int) -> str:
    one = find(nummer)
    return (
        f"Nummer: {nummer}\nName: {one['name']}\nMenge: {one['menge']}\nLagerort: {one['lagerort']}\n"
        f"Haltbar bis: {one['haltbar_bis'] or 'unbekannt'}\nNotiz: {one['notiz']}"
    )


@server.tool("Ändert die angegebenen Felder eines Artikels. Alle anderen bleiben erhalten.", nummer=NUMBER, **FIELDS)
def artikel_aendern(nummer: int, **changes: Any) -> str:
    if server.fault("zero_ignored") and not changes.get("menge"):
        changes.pop("menge", None)
    find(nummer).update(changes)
    return saved(f"Artikel Nr. {nummer} wurde geändert.")


@server.tool(
    "Verringert die Menge. Schlägt fehl, wenn nicht genug vorhanden ist.",
    nummer=NUMBER,
    anzahl=integer("Wie viel Stück entnommen werden.", minimum=1),
)
def artikel_entnehmen(nummer: int, anzahl: int) -> str:
    one = find(nummer)
    left = one["menge"] - anzahl
    if left >= 0 or server.fault("refused_withdrawal_counts"):
        one["menge"] = left
    if left < 0:
        raise Refusal("Es ist nicht genug vorhanden.")
    return saved(f"{anzahl} Stück entnommen, {left} übrig.")


@server.tool("Bringt einen Artikel an einen anderen Lagerort.", nummer=NUMBER, lagerort=PLACE)
def artikel_umlagern(nummer: int, lagerort: str) -> str:
    one = find(nummer)
    one["lagerort"] = lagerort
    if server.fault("move_drops_date"):
        one["haltbar_bis"] = ""
    return saved(f"Artikel Nr. {nummer} wurde umgelagert: {lagerort}.")


@server.tool("Löscht einen Artikel endgültig.", nummer=NUMBER)
def artikel_entfernen(nummer: int) -> str:
    find(nummer)
    del data["artikel"][str(nummer)]
    return saved(f"Artikel Nr. {nummer} wurde gelöscht.")


@server.tool(
    "Listet die Artikel auf, auf Wunsch nur die eines Lagerorts.",
    READS,
    lagerort=PLACE,
    suchtext=string("Nur Artikel, deren Name diesen Text enthält."),
    hoechstens=integer("Höchstzahl der Treffer. Ohne Angabe alle.", minimum=1),
)
def vorrat_auflisten(lagerort: str | None = None, suchtext: str = "", hoechstens: int | None = None) -> str:
    found = list(data["artikel"].values())
    if server.fault("limit_before_filter"):
        found = found[:hoechstens]
    found = [one for one in found if lagerort in (None, one["lagerort"]) and suchtext.lower() in one["name"].lower()]
    lines = [f"Nr. {one['nummer']}: {one['name']}, {one['menge']} Stück, {one['lagerort']}" for one in found]
    return "\n".join(lines[:hoechstens]) or "Keine Artikel gefunden."


server.serve()
