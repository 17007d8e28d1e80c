"""A wine cellar in German. One JSON file, prose replies, ids such as W-0001, no annotations."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "nummer_aus_anzahl": (["wein_einlagern"], "After a deletion a new wine takes a number in use and replaces it."),
    "preis_als_text": (["weine_auflisten"], "Sorting by price compares text, so 100 comes before 20."),
    "entnahme_trotz_fehler": (["flaschen_entnehmen"], "A refused withdrawal sets the stock to zero."),
    "bio_bleibt": (["wein_bearbeiten"], "bio cannot be set back to false."),
    "umlagern_ganzes_regal": (["wein_umlagern"], "Moving one wine moves every wine on its shelf."),
    "loeschen_ohne_wirkung": (["wein_austragen"], "Deleting reports success but the wine stays."),
}
server = Server("weinkeller", FAULTS, "Verwaltet einen Weinkeller. Der Bestand wird dauerhaft gespeichert.")
FILE = Path.home() / ".weinkeller" / "bestand.json"
NUMBER = string("Die Kellernummer, zum Beispiel W-0001.", minLength=1)
SHELF = string("Das Regal.", minLength=1)
FIELDS = {
    "name": string("Der Name des Weins.", minLength=1),
    "farbe": string("Die Farbe.", enum=["rot", "weiss", "rose"]),
    "jahrgang": integer("Der Jahrgang.", minimum=1900, maximum=2100),
    "preis": number("Preis je Flasche in Euro.", minimum=0, maximum=100000),
    "bio": boolean("Aus biologischem Anbau."),
}


def load(nummer: str | None = None) -> Json:
    data = read_json(FILE, {"zaehler": 0, "weine": {}})
    if nummer is not None and nummer not in data["weine"]:
        raise Refusal(f"Kein Wein mit der Nummer {nummer} gefunden.")
    return data


def describe(nummer: str, wine: Json) -> str:
    words = {key: ("ja" if value else "nein") if isinstance(value, bool) else value for key, value in wine.items()}
    details = "; ".join(f"{key.capitalize()}: {value}" for key, value in words.items() if key != "name")
    return f"{nummer}: {wine['name']} ({details})"


@server.tool(
    "Legt einen neuen Wein im Keller an.",
    regal=SHELF,
    flaschen=integer("Anzahl der Flaschen.", minimum=0, maximum=10000, default=6),
    **FIELDS,
)
def wein_einlagern(name: str, regal: str, flaschen: int, **more: Any) -> str:
    data = load()
    data["zaehler"] = (len(data["weine"]) if server.fault("nummer_aus_anzahl") else data["zaehler"]) + 1
    nummer = f"W-{data['zaehler']:04}"
    data["weine"][nummer] = {"name": name, "regal": regal, "flaschen": flaschen, "preis": 0, "bio": False} | more
    write_json(FILE, data)
    return f"Der Wein wurde unter der Nummer {nummer} eingelagert."


@server.tool("Zeigt einen Wein mit allen Angaben.", nummer=NUMBER)
def wein_anzeigen(nummer: str) -> str:
    return describe(nummer, load(nummer)["weine"][nummer])


@server.tool(
    "Listet die Weine im Keller auf.",
    farbe=FIELDS["farbe"],
    regal=string("Nur Weine in diesem Regal.", minLength=1),
    sortierung=string("Aufsteigend sortieren nach diesem Feld.", enum=["nummer", "name", "preis"], default="nummer"),
)
def weine_auflisten(sortierung: str, **filters: str) -> str:
    found = [(nummer, wine) for nummer, wine in load()["weine"].items() if wine | filters == wine]
    if sortierung == "name":
        found.sort(key=lambda pair: pair[1]["name"].casefold())
    if sortierung == "preis":
        convert = str if server.fault("preis_als_text") else float
        found.sort(key=lambda pair: convert(pair[1]["preis"]))
    return "\n".join([f"{len(found)} Weine gefunden.", *(f"- {describe(*pair)}" for pair in found)])


@server.tool("Ändert die angegebenen Felder eines Weins. Alle anderen bleiben erhalten.", nummer=NUMBER, **FIELDS)
def wein_bearbeiten(nummer: str, **changes: Any) -> str:
    data = load(nummer)
    wine = data["weine"][nummer]
    if server.fault("bio_bleibt"):
        changes["bio"] = changes.get("bio") or wine["bio"]
    wine |= changes
    write_json(FILE, data)
    return f"{nummer} wurde aktualisiert."


@server.tool("Verschiebt einen Wein in ein anderes Regal.", nummer=NUMBER, regal=SHELF)
def wein_umlagern(nummer: str, regal: str) -> str:
    data = load(nummer)
    old = data["weine"][nummer]["regal"]
    for key, wine in data["weine"].items():
        if key == nummer or (server.fault("umlagern_ganzes_regal") and wine["regal"] == old):
            wine["regal"] = regal
    write_json(FILE, data)
    return f"{nummer} liegt jetzt im Regal {regal}."


@server.tool(
    "Entnimmt Flaschen. Schlägt fehl, wenn nicht genug vorrätig sind.",
    nummer=NUMBER,
    anzahl=integer("Wie viele Flaschen.", minimum=1, default=1),
)
def flaschen_entnehmen(nummer: str, anzahl: int) -> str:
    data = load(nummer)
    wine = data["weine"][nummer]
    left = wine["flaschen"] - anzahl
    if left >= 0 or server.fault("entnahme_trotz_fehler"):
        wine["flaschen"] = max(left, 0)
        write_json(FILE, data)
    if left < 0:
        raise Refusal("So viele Flaschen sind nicht vorrätig.")
    return f"Entnommen. Es bleiben {left} Flaschen."


@server.tool("Löscht einen Wein endgültig aus dem Kellerbuch.", nummer=NUMBER)
def wein_austragen(nummer: str) -> str:
    data = load(nummer)
    del data["weine"][nummer]
    write_json(FILE, load() if server.fault("loeschen_ohne_wirkung") else data)
    return f"{nummer} wurde gelöscht."


server.serve()
