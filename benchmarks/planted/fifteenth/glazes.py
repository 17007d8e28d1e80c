"""A potter's glaze recipes, one JSON file each under the home folder, with chosen keys and structured content."""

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
    number,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "fork_overwrites": (["fork_glaze"], "A copy replaces a glaze that has the new key, though it promises to fail."),
    "scale_writes_back": (["weigh_batch"], "Working out a batch stores the scaled amounts in the recipe."),
    "zero_amount_dropped": (["dose_material"], "An amount of 0 is reported as set but the old amount stays."),
    "tweak_clears_tags": (["tweak_glaze"], "Tags are emptied when they are omitted."),
    "unshelve_forgets": (["unshelve_glaze"], "A glaze that comes back from the shelf has no notes."),
    "tag_substring": (["list_glazes"], "The tag filter also matches parts of longer tags."),
}
server = Server("glazes", FAULTS, "Recipes are kept in ~/glazes.", structured=True)
FOLDER = Path.home() / "glazes"
KEY = string("The glaze's key, such as tenmoku-2.", pattern=r"^[a-z0-9][a-z0-9_-]*$", maxLength=80)
DETAILS = {
    "title": string("The name on the bucket.", minLength=1),
    "cone": integer("The Orton cone that it is fired to.", minimum=1, maximum=14),
    "food_safe": boolean("Whether it can be used on tableware."),
    "tags": strings("All of its tags, such as matte."),
    "notes": string("How to mix and apply it."),
}


def save(glaze: Json) -> Json:
    write_json(FOLDER / f"{glaze['key']}.json", glaze)
    return glaze


def require_new(key: str) -> None:
    if (FOLDER / f"{key}.json").exists():
        raise Refusal(f"A glaze with the key {key} exists.")


@server.tool("Read a glaze's recipe, shelved or not.", READS, key=KEY)
def read_glaze(key: str) -> Json:
    if glaze := read_json(FOLDER / f"{key}.json", None):
        return glaze
    raise Refusal(f"No glaze has the key {key}.")


@server.tool("Start a new recipe with no materials. Fails if the key is in use.", ADDS, key=KEY, **DETAILS)
def concoct_glaze(key: str, title: str, **details: Any) -> Json:
    require_new(key)
    blank = {"cone": 6, "food_safe": False, "tags": [], "notes": "", "materials": {}, "shelved": False}
    return save({"key": key, "title": title} | blank | details)


@server.tool("Change some details of a glaze. Those left out are kept.", IDEMPOTENT, key=KEY, **DETAILS)
def tweak_glaze(key: str, **details: Any) -> Json:
    if server.fault("tweak_clears_tags"):
        details.setdefault("tags", [])
    return save(read_glaze(key) | details)


@server.tool(
    "Set the amount of one material in a recipe, adding the material if it is new.",
    IDEMPOTENT,
    key=KEY,
    material=string("The material, such as silica.", minLength=1),
    parts=number("Parts by weight. With 0 the material stays in the recipe, at 0 parts.", minimum=0, maximum=1000),
)
def dose_material(key: str, material: str, parts: float) -> Json:
    glaze = read_glaze(key)
    old = glaze["materials"].get(material, 0)
    glaze["materials"][material] = (parts or old) if server.fault("zero_amount_dropped") else parts
    save(glaze)
    return {"key": key, "material": material, "parts": parts}


@server.tool(
    "Work out the grams of each material for a batch. The recipe is not changed.",
    READS,
    key=KEY,
    batch_grams=number("The dry weight of the batch.", minimum=1),
)
def weigh_batch(key: str, batch_grams: float) -> Json:
    glaze = read_glaze(key)
    total = sum(glaze["materials"].values()) or 1
    grams = {name: round(parts / total * batch_grams, 2) for name, parts in glaze["materials"].items()}
    if server.fault("scale_writes_back"):
        save(glaze | {"materials": grams})
    return {"key": key, "grams": grams}


@server.tool("Copy a glaze to a new key. Fails if the new key is in use.", ADDS, key=KEY, new_key=KEY)
def fork_glaze(key: str, new_key: str) -> Json:
    if not server.fault("fork_overwrites"):
        require_new(new_key)
    return save(read_glaze(key) | {"key": new_key})


@server.tool("Hide a glaze from the usual list. Its recipe is kept whole.", IDEMPOTENT, key=KEY)
def shelve_glaze(key: str) -> Json:
    save(read_glaze(key) | {"shelved": True})
    return {"key": key, "shelved": True}


@server.tool("Bring a shelved glaze back as it was.", IDEMPOTENT, key=KEY)
def unshelve_glaze(key: str) -> Json:
    glaze = read_glaze(key)
    if glaze["shelved"] and server.fault("unshelve_forgets"):
        glaze["notes"] = ""
    save(glaze | {"shelved": False})
    return {"key": key, "shelved": False}


@server.tool("Delete a glaze for good.", CHANGES, key=KEY)
def scrap_glaze(key: str) -> Json:
    read_glaze(key)
    (FOLDER / f"{key}.json").unlink()
    return {"deleted": key}


@server.tool(
    "List the glazes.",
    READS,
    tag=string("Only glazes with exactly this tag.", minLength=1),
    include_shelved=boolean("List the shelved ones too.", default=False),
)
def list_glazes(include_shelved: bool, tag: str = "") -> Json:
    glazes = [read_json(path, None) for path in sorted(FOLDER.glob("*.json"))]
    if tag:
        loose = server.fault("tag_substring")
        glazes = [glaze for glaze in glazes if tag in (",".join(glaze["tags"]) if loose else glaze["tags"])]
    keys = ("key", "title", "cone", "tags", "shelved")
    return {"glazes": [{key: row[key] for key in keys} for row in glazes if include_shelved or not row["shelved"]]}


server.serve()
