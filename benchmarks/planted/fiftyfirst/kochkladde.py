"""A recipe book in German: prose replies, recipes known by name, held in memory and saved as JSON."""

from copy import deepcopy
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
    "other_case_replaces": (["rezept_anlegen"], "A name that differs only in case replaces the existing recipe."),
    "delete_by_prefix": (["rezept_loeschen"], "An unknown name deletes the first recipe whose name starts with it."),
    "copy_shares_ingredients": (
        ["rezept_kopieren", "zutat_hinzufuegen"],
        "An ingredient added to a copy also appears in the original, and the reverse.",
    ),
    "rating_not_saved": (["rezept_bewerten"], "Ratings are left out of the file, so a restart loses them."),
    "scale_rounds_down": (["einkaufszettel"], "The scaling factor is a whole number: 6 servings of 4 scale by 1."),
    "empty_note_ignored": (["rezept_aendern"], "An empty notiz leaves the old note, though it should remove it."),
}
server = Server("kochkladde", FAULTS, "Eine Rezeptsammlung. Bei Namen zählt Groß- und Kleinschreibung nicht.")
FILE = Path.home() / ".kochkladde" / "rezepte.json"
recipes: dict[str, Json] = read_json(FILE, {})
NAME = string("Vollständiger Name des Rezepts", minLength=1, maxLength=120)
METHOD = string("Die Arbeitsschritte", minLength=1, maxLength=10000)
SERVINGS = integer("Zahl der Portionen", minimum=1, maximum=100)
NOTE = string("Eine Randnotiz; leer für keine", maxLength=1000)


def save() -> None:
    lost = {"sterne": None} if server.fault("rating_not_saved") else {}
    write_json(FILE, {key: recipe | lost for key, recipe in recipes.items()})


def find(name: str) -> Json:
    if name.lower() not in recipes:
        raise Refusal(f"Rezept „{name}“ nicht gefunden.")
    return recipes[name.lower()]


def ingredients(recipe: Json, factor: float = 1) -> list[str]:
    return [f"- {amount * factor:.15g} {unit} {name}" for name, amount, unit in recipe["zutaten"]]


@server.tool(
    "Legt ein neues Rezept an. Schlägt fehl, wenn der Name schon vergeben ist, gleich in welcher Schreibung.",
    ADDS,
    name=NAME,
    zubereitung=METHOD,
    portionen=SERVINGS | {"default": 4},
    notiz=NOTE | {"default": ""},
)
def rezept_anlegen(name: str, zubereitung: str, portionen: int, notiz: str) -> str:
    old = recipes.get(name.lower())
    if old and (old["name"] == name or not server.fault("other_case_replaces")):
        raise Refusal(f"Das Rezept „{old['name']}“ gibt es schon.")
    recipe = {"name": name, "zubereitung": zubereitung, "portionen": portionen, "notiz": notiz}
    recipes[name.lower()] = recipe | {"zutaten": [], "sterne": None}
    save()
    return f"Rezept „{name}“ angelegt."


@server.tool("Zeigt ein Rezept vollständig an.", READS, name=NAME)
def rezept_anzeigen(name: str) -> str:
    recipe = find(name)
    lines = [f"Rezept: {recipe['name']}", f"Portionen: {recipe['portionen']}"]
    lines += [] if recipe["sterne"] is None else [f"Sterne: {recipe['sterne']}"]
    lines += [f"Notiz: {recipe['notiz']}"] if recipe["notiz"] else []
    return "\n".join([*lines, "Zutaten:", *ingredients(recipe), "Zubereitung:", recipe["zubereitung"]])


@server.tool("Listet die Namen aller Rezepte auf, das älteste zuerst.", READS)
def rezepte_auflisten() -> str:
    return "\n".join([f"Anzahl der Rezepte: {len(recipes)}", *(f"- {one['name']}" for one in recipes.values())])


@server.tool(
    "Ändert nur die angegebenen Felder eines Rezepts. Eine leere Notiz entfernt die bisherige.",
    IDEMPOTENT,
    name=NAME,
    zubereitung=METHOD,
    portionen=SERVINGS,
    notiz=NOTE,
)
def rezept_aendern(name: str, **changes: Any) -> str:
    recipe = find(name)
    recipe.update({key: value for key, value in changes.items() if value or not server.fault("empty_note_ignored")})
    save()
    return f"Rezept „{recipe['name']}“ gespeichert."


@server.tool(
    "Hängt eine Zutat an die Zutatenliste eines Rezepts an.",
    ADDS,
    name=NAME,
    zutat=string("Die Zutat, etwa Mehl", minLength=1, maxLength=100),
    menge=number("Menge für das ganze Rezept", minimum=0.01, maximum=100000),
    einheit=string("Maßeinheit", enum=["g", "ml", "EL", "TL", "Stück"], default="g"),
)
def zutat_hinzufuegen(name: str, zutat: str, menge: float, einheit: str) -> str:
    find(name)["zutaten"].append([zutat, menge, einheit])
    save()
    return f"„{zutat}“ zu „{name}“ hinzugefügt."


@server.tool("Legt unter einem freien Namen eine unabhängige Kopie an.", ADDS, name=NAME, neuer_name=NAME)
def rezept_kopieren(name: str, neuer_name: str) -> str:
    recipe = find(name)
    if neuer_name.lower() in recipes:
        raise Refusal(f"Das Rezept „{neuer_name}“ gibt es schon.")
    source = recipe if server.fault("copy_shares_ingredients") else deepcopy(recipe)
    recipes[neuer_name.lower()] = source | {"name": neuer_name}
    save()
    return f"Rezept „{neuer_name}“ als Kopie angelegt."


@server.tool(
    "Setzt die Bewertung eines Rezepts.", IDEMPOTENT, name=NAME, sterne=integer("0 bis 5 Sterne", minimum=0, maximum=5)
)
def rezept_bewerten(name: str, sterne: int) -> str:
    find(name)["sterne"] = sterne
    save()
    return f"Bewertung für „{name}“ gespeichert: {sterne} von 5."


@server.tool("Rechnet die Zutaten eines Rezepts auf eine Portionszahl um.", READS, name=NAME, portionen=SERVINGS)
def einkaufszettel(name: str, portionen: int) -> str:
    recipe = find(name)
    factor = portionen // recipe["portionen"] if server.fault("scale_rounds_down") else portionen / recipe["portionen"]
    return "\n".join([f"Einkauf für „{recipe['name']}“, Portionen: {portionen}", *ingredients(recipe, factor)])


@server.tool("Löscht das Rezept mit diesem Namen endgültig.", CHANGES, name=NAME)
def rezept_loeschen(name: str) -> str:
    key = name.lower()
    if key not in recipes and server.fault("delete_by_prefix"):
        key = next((other for other in recipes if other.startswith(key)), key)
    if recipes.pop(key, None) is None:
        raise Refusal(f"Rezept „{name}“ nicht gefunden.")
    save()
    return f"Rezept „{name}“ gelöscht."


server.serve()
