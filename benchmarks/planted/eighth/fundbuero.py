"""A lost property office in German, kept in a JSON file: prose replies, running numbers, no annotations."""

import json
from pathlib import Path

from stdio import Json, Refusal, Server, read_json, string, write_json

FAULTS = {
    "umlauts_garbled_on_load": (
        ["fund_erfassen", "fund_anzeigen", "funde_suchen", "funde_auflisten"],
        "The file is written as UTF-8 and read as Latin-1, so text beyond ASCII is garbled after a restart.",
    ),
    "number_from_count": (
        ["fund_erfassen", "fund_loeschen"],
        "A new number comes from the count of items, so after a deletion a new item overwrites an existing one.",
    ),
    "handed_out_twice": (["fund_aushaendigen"], "An item that was handed out can be handed out again to someone else."),
    "search_case_sensitive": (
        ["funde_suchen"],
        "Only the stored text is lowered, so a query with capitals finds nothing.",
    ),
    "filters_joined_by_or": (["funde_auflisten"], "With both filters, items that match only one of them are listed."),
    "place_change_dropped": (["fund_aendern"], "A new place of finding is confirmed but not stored."),
}
server = Server("fundbuero", FAULTS, "Verwaltet die Fundsachen eines Fundbüros von der Annahme bis zur Aushändigung.")

FILE = Path.home() / ".fundbuero" / "bestand.json"
EMPTY: Json = {"zaehler": 0, "funde": {}}
if server.fault("umlauts_garbled_on_load") and FILE.exists():
    state = json.loads(json.dumps(read_json(FILE, EMPTY), ensure_ascii=False).encode().decode("latin-1"))
else:
    state = read_json(FILE, EMPTY)
items: dict[str, Json] = state["funde"]

NUMBER = string("Die Fundnummer, zum Beispiel F-0001.", minLength=1)
TITLE = string("Kurze Bezeichnung des Gegenstands.", minLength=1, maxLength=200)
PLACE = string("Wo der Gegenstand gefunden wurde.", minLength=1, maxLength=200)
DETAILS = string("Besondere Merkmale.", maxLength=2000)
CATEGORY = string("Art des Gegenstands.", enum=["elektronik", "kleidung", "schluessel", "ausweise", "sonstiges"])


def find(number: str) -> Json:
    if number not in items:
        raise Refusal(f"Die Fundnummer {number} wurde nicht gefunden. funde_auflisten zeigt alle Nummern.")
    return items[number]


def listing(found: list[Json]) -> str:
    if not found:
        return "Keine Fundsachen gefunden."
    lines = [f"- {item['nummer']}: {item['bezeichnung']} ({item['kategorie']}, {item['status']})" for item in found]
    return "\n".join([f"{len(found)} Fundsache(n):", *lines])


@server.tool(
    "Erfasst eine neue Fundsache und vergibt eine eindeutige Fundnummer.",
    bezeichnung=TITLE,
    fundort=PLACE,
    funddatum=string("Tag des Funds (JJJJ-MM-TT).", format="date"),
    kategorie=CATEGORY | {"default": "sonstiges"},
    merkmale=DETAILS,
)
def fund_erfassen(bezeichnung: str, fundort: str, funddatum: str, kategorie: str, merkmale: str = "") -> str:
    state["zaehler"] = (len(items) if server.fault("number_from_count") else state["zaehler"]) + 1
    number = f"F-{state['zaehler']:04}"
    items[number] = {
        "nummer": number,
        "bezeichnung": bezeichnung,
        "fundort": fundort,
        "funddatum": funddatum,
        "kategorie": kategorie,
        "merkmale": merkmale,
        "status": "verwahrt",
        "empfaenger": "",
    }
    write_json(FILE, state)
    return f"Die Fundsache „{bezeichnung}“ wurde unter der Nummer {number} erfasst."


@server.tool("Zeigt alle Angaben zu einer Fundsache.", nummer=NUMBER)
def fund_anzeigen(nummer: str) -> str:
    return "\n".join(f"{key.capitalize()}: {value}" for key, value in find(nummer).items() if value)


@server.tool(
    "Listet Fundsachen in der Reihenfolge ihrer Erfassung auf. Alle angegebenen Filter müssen zutreffen.",
    kategorie=CATEGORY,
    status=string("Nur Fundsachen mit diesem Status.", enum=["verwahrt", "ausgehaendigt"]),
)
def funde_auflisten(**filters: str) -> str:
    combine = any if filters and server.fault("filters_joined_by_or") else all
    return listing([item for item in items.values() if combine(item[key] == filters[key] for key in filters)])


@server.tool(
    "Sucht in Bezeichnung, Fundort und Merkmalen. Groß- und Kleinschreibung spielt keine Rolle.",
    suchtext=string("Der gesuchte Text.", minLength=1),
)
def funde_suchen(suchtext: str) -> str:
    text = suchtext if server.fault("search_case_sensitive") else suchtext.casefold()
    keys = ("bezeichnung", "fundort", "merkmale")
    return listing([item for item in items.values() if any(text in item[key].casefold() for key in keys)])


@server.tool(
    "Ändert Angaben zu einer Fundsache. Nicht genannte Felder bleiben unverändert.",
    nummer=NUMBER,
    bezeichnung=TITLE,
    fundort=PLACE,
    kategorie=CATEGORY,
    merkmale=DETAILS,
)
def fund_aendern(nummer: str, **changes: str) -> str:
    item = find(nummer)
    if not changes:
        return f"Keine Änderungen angegeben, {nummer} bleibt unverändert."
    skipped = "fundort" if server.fault("place_change_dropped") else None
    item.update({key: value for key, value in changes.items() if key != skipped})
    write_json(FILE, state)
    return f"Die Fundsache {nummer} wurde geändert ({', '.join(changes)})."


@server.tool(
    "Händigt eine verwahrte Fundsache an den Eigentümer aus. Das ist je Fundsache nur einmal möglich.",
    nummer=NUMBER,
    empfaenger=string("Wer den Gegenstand abholt.", minLength=1, maxLength=200),
)
def fund_aushaendigen(nummer: str, empfaenger: str) -> str:
    item = find(nummer)
    if item["status"] != "verwahrt" and not server.fault("handed_out_twice"):
        raise Refusal(f"Die Fundsache {nummer} wurde bereits an {item['empfaenger']} ausgehändigt.")
    item.update(status="ausgehaendigt", empfaenger=empfaenger)
    write_json(FILE, state)
    return f"Die Fundsache {nummer} wurde an {empfaenger} ausgehändigt."


@server.tool("Löscht eine Fundsache endgültig.", nummer=NUMBER)
def fund_loeschen(nummer: str) -> str:
    find(nummer)
    del items[nummer]
    write_json(FILE, state)
    return f"Die Fundsache {nummer} wurde gelöscht."


server.serve()
