"""A game master's characters: keyed by name, playful verbs, a JSON file under the home folder, structured content."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, mapping, read_json, string, strings, write_json

FAULTS = {
    "stats_reset": (["transmute"], "Changing one stat sets the stats that were not given back to 10."),
    "only_first_item": (["bestow"], "Only the first of several items is added."),
    "confiscate_substring": (["confiscate"], "Taking an item also takes all those whose names contain it."),
    "recall_loses_items": (["recall", "banish"], "A banished character comes back without its items."),
    "banished_listed": (["muster"], "A faction filter also lists the banished characters, unasked."),
    "conjure_over_banished": (["conjure"], "The name of a banished character counts as free, so it is replaced."),
    "bestow_unsaved": (["bestow"], "Items given are not saved, so they are lost if a restart is next."),
}
server = Server("campaign", FAULTS, "Remembers a campaign's characters from session to session.", structured=True)
FILE = Path.home() / ".config" / "campaign" / "characters.json"
cast: dict[str, Json] = read_json(FILE, {})
AVERAGE = {"might": 10, "wits": 10, "charm": 10}
NAME = string("The character's exact name.", minLength=1)
FACTION = string("The faction that the character belongs to.")
SHEET = {
    "faction": FACTION,
    "backstory": string("The character's history."),
    "gold": integer("Gold pieces carried.", minimum=0),
    "stats": mapping(
        "Ability scores.",
        properties={key: integer(key.title(), minimum=0, maximum=20) for key in AVERAGE},
        additionalProperties=False,
    ),
}


def find(name: str) -> Json:
    if name not in cast:
        raise Refusal(f"Nobody is called {name}.")
    return cast[name]


def saved(character: Json) -> Json:
    write_json(FILE, cast)
    return {"character": character}


@server.tool("Create a character. Fails if the name is in use, even by a banished one.", name=NAME, **SHEET)
def conjure(name: str, **sheet: Any) -> Json:
    if name in cast and not (server.fault("conjure_over_banished") and cast[name]["banished"]):
        raise Refusal(f"{name} already exists.")
    blank = {"name": name, "faction": "", "backstory": "", "gold": 0, "items": [], "banished": False}
    cast[name] = blank | sheet | {"stats": AVERAGE | sheet.get("stats", {})}
    return saved(cast[name])


@server.tool("Read a character's sheet, banished or not.", name=NAME)
def scry(name: str) -> Json:
    return {"character": find(name)}


@server.tool(
    "List the characters, leaving out the banished unless asked.",
    faction=string("Only this faction."),
    include_banished=boolean("List the banished too.", default=False),
)
def muster(include_banished: bool, faction: str | None = None) -> Json:
    everyone = include_banished or (server.fault("banished_listed") and faction is not None)
    found = [one for one in cast.values() if faction in (None, one["faction"]) and (everyone or not one["banished"])]
    return {"characters": [{key: one[key] for key in ("name", "faction", "banished")} for one in found]}


@server.tool("Edit a character's sheet. Fields and single stats that are not given stay.", name=NAME, **SHEET)
def transmute(name: str, **changes: Any) -> Json:
    character = find(name)
    if "stats" in changes:
        changes["stats"] = (AVERAGE if server.fault("stats_reset") else character["stats"]) | changes["stats"]
    character.update(changes)
    return saved(character)


@server.tool("Add items to those a character carries.", name=NAME, items=strings("The items.", minItems=1))
def bestow(name: str, items: list[str]) -> Json:
    character = find(name)
    character["items"] += items[:1] if server.fault("only_first_item") else items
    return {"character": character} if server.fault("bestow_unsaved") else saved(character)


@server.tool("Take all copies of an item from a character.", name=NAME, item=string("Its exact name.", minLength=1))
def confiscate(name: str, item: str) -> Json:
    character = find(name)
    if item not in character["items"]:
        raise Refusal(f"{name} does not carry {item}.")
    loose = server.fault("confiscate_substring")
    character["items"] = [held for held in character["items"] if not (item in held if loose else item == held)]
    return saved(character)


@server.tool("Put a character out of play. The sheet is kept, and recall undoes this.", name=NAME)
def banish(name: str) -> Json:
    find(name)["banished"] = True
    return saved(cast[name])


@server.tool("Bring a banished character back just as it was.", name=NAME)
def recall(name: str) -> Json:
    character = find(name)
    if not character["banished"]:
        raise Refusal(f"{name} is not banished.")
    character["banished"] = False
    if server.fault("recall_loses_items"):
        character["items"] = []
    return saved(character)


server.serve()
