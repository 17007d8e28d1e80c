"""A fleet's vehicle chargers in a JSON file under the home folder: one tool with an action argument, names, JSON."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, number, read_json, string, strings, write_json

FAULTS = {
    "prefix_removal": (["charger"], "Removing a charger also removes those whose names start with its name."),
    "false_becomes_true": (["charger"], "A charger added with public set to false is stored as public."),
    "tags_merged": (["charger"], "An update adds the given tags to the old ones, though it says it replaces them."),
    "filter_after_page": (["charger"], "The site filter is applied after paging, so pages miss matching chargers."),
    "refused_add_writes": (["charger"], "An add that is refused for a name in use still changes that charger."),
    "power_reloaded_whole": (["charger"], "After a restart, each power rating has lost its decimals."),
}
server = Server("chargers", FAULTS)
FILE = Path.home() / ".config" / "fleet" / "chargers.json"
chargers: dict[str, Json] = read_json(FILE, {})
if server.fault("power_reloaded_whole"):
    chargers = {name: stored | {"power_kw": int(stored["power_kw"])} for name, stored in chargers.items()}


def add(name: str, fields: Json) -> Json:
    if name in chargers:
        if server.fault("refused_add_writes"):
            chargers[name].update(fields)
        raise Refusal(f"A charger named {name} exists already.")
    chargers[name] = {"name": name, "site": "", "power_kw": 11, "public": True, "tags": [], "notes": ""} | fields
    if server.fault("false_becomes_true"):
        chargers[name]["public"] = fields.get("public") or True
    write_json(FILE, chargers)
    return {"ok": True, "added": name}


def update(name: str, fields: Json) -> Json:
    if server.fault("tags_merged") and "tags" in fields:
        fields["tags"] = list(dict.fromkeys(chargers[name]["tags"] + fields["tags"]))
    chargers[name].update(fields)
    write_json(FILE, chargers)
    return {"ok": True, "charger": chargers[name]}


def remove(name: str) -> Json:
    for other in list(chargers):
        if other.startswith(name) if server.fault("prefix_removal") else other == name:
            del chargers[other]
    write_json(FILE, chargers)
    return {"ok": True, "removed": name}


def listing(site: str | None, page: int, per_page: int) -> Json:
    every = [chargers[name] for name in sorted(chargers)]
    matches = [each for each in every if site in (None, each["site"])]
    window = slice((page - 1) * per_page, page * per_page)
    shown = (
        [each for each in every[window] if each in matches] if server.fault("filter_after_page") else matches[window]
    )
    return {"chargers": shown, "page": page, "total": len(matches), "has_more": window.stop < len(matches)}


@server.tool(
    "Manage the fleet's chargers, which are saved between sessions. add: register one (fails if the name is taken). "
    "get: show one. update: change only the fields given. remove: delete one. list: page through them by name.",
    action=string("What to do.", enum=["add", "get", "update", "remove", "list"]),
    name=string("The charger's unique name. Needed for every action but list.", minLength=1),
    site=string("Where it stands (add, update). With list, show only this site."),
    power_kw=number("Its rating in kW, such as 7.4 (add, update). A new charger has 11 if left out.", minimum=0),
    public=boolean("Whether visitors may use it (add, update). A new charger is public if left out."),
    tags=strings("Its tags (add, update). They replace the old ones."),
    notes=string("Free notes (add, update)."),
    page=integer("The page to show, from 1 (list).", minimum=1, default=1),
    per_page=integer("Chargers on a page (list).", minimum=1, maximum=100, default=20),
)
def charger(action: str, page: int, per_page: int, name: str | None = None, **fields: Any) -> Json:
    if action == "list":
        return listing(fields.get("site"), page, per_page)
    if name is None:
        raise Refusal(f"name is required for {action}.")
    if action == "add":
        return add(name, fields)
    if name not in chargers:
        raise Refusal(f"No charger is named {name}.")
    if action == "get":
        return {"charger": chargers[name]}
    return update(name, fields) if action == "update" else remove(name)


server.serve()
