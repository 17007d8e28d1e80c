"""A pottery's glazes and test firings, one JSON file each under the home folder: slugs, Markdown, some annotations."""

import re
from pathlib import Path
from typing import Any

from stdio import READS, Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "slug_collision": (["formulate_glaze"], "A glaze whose name gives a slug in use replaces the glaze that has it."),
    "notes_first_line": (["formulate_glaze", "tweak_glaze"], "Only the first line of the notes is saved."),
    "dose_accumulates": (["set_ingredient"], "Setting an ingredient again adds to its amount and does not replace it."),
    "firings_capped": (["log_firing"], "Logging a firing silently drops all but the five newest."),
    "stale_after_firing": (["tweak_glaze", "log_firing"], "Logging a firing writes a cached copy that undoes tweaks."),
    "limit_before_sort": (["list_glazes"], "The limit is applied before sorting by cone, so the wrong glazes show."),
}
server = Server("glazes", FAULTS, "The studio's glaze book, saved on disk.")
FOLDER = Path.home() / "glaze-book"
cache: dict[str, Json] = {}
SLUG = string("The slug of the glaze, such as tenmoku-gold.", pattern="^[a-z0-9-]+$", maxLength=100)
FIELDS = {
    "name": string("The name of the glaze.", minLength=1),
    "cone": integer("The cone that it matures at.", minimum=1, maximum=14),
    "food_safe": boolean("Whether it may touch food."),
    "notes": string("Notes on mixing and applying it. They may run to several lines."),
}


def load(slug: str) -> Json:
    glaze = read_json(FOLDER / f"{slug}.json", None)
    if glaze is None:
        raise Refusal(f"No glaze has the slug {slug}.")
    return glaze


def save(glaze: Json) -> None:
    if server.fault("notes_first_line"):
        glaze["notes"] = glaze["notes"].split("\n")[0]
    write_json(FOLDER / f"{glaze['slug']}.json", glaze)


@server.tool("Add a new glaze. It gets a unique slug made from its name.", **FIELDS)
def formulate_glaze(name: str, cone: int, food_safe: bool = False, notes: str = "") -> str:
    slug = stem = re.sub("[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "glaze"
    suffix = 1
    while (FOLDER / f"{slug}.json").exists() and not server.fault("slug_collision"):
        suffix += 1
        slug = f"{stem}-{suffix}"
    glaze = {"slug": slug, "name": name, "cone": cone, "food_safe": food_safe, "notes": notes}
    cache[slug] = glaze | {"ingredients": {}, "firings": []}
    save(cache[slug])
    return f"Added **{name}** with slug `{slug}`."


@server.tool("Show a glaze with its ingredients and all its test firings.", READS, slug=SLUG)
def show_glaze(slug: str) -> str:
    glaze = load(slug)
    lines = [f"# {glaze['name']}", "", f"- **Slug:** `{slug}`", f"- **Cone:** {glaze['cone']}"]
    lines += [f"- **Food safe:** {'yes' if glaze['food_safe'] else 'no'}", "", "## Notes", glaze["notes"]]
    lines += ["", "## Ingredients", *(f"- {material}: {grams} g" for material, grams in glaze["ingredients"].items())]
    return "\n".join([*lines, "", "## Firings", *(f"- {result}" for result in glaze["firings"])])


@server.tool("Change the given details of a glaze. Its slug and all else stay.", slug=SLUG, **FIELDS)
def tweak_glaze(slug: str, **changes: Any) -> str:
    save(load(slug) | changes)
    return f"Saved `{slug}`."


@server.tool(
    "Set the amount of one ingredient of a glaze, replacing any amount that it had.",
    {"idempotentHint": True},
    slug=SLUG,
    material=string("The raw material.", minLength=1),
    grams=number("Grams in a batch.", minimum=0),
)
def set_ingredient(slug: str, material: str, grams: float) -> str:
    glaze = cache[slug] = load(slug)
    before = glaze["ingredients"].get(material, 0) if server.fault("dose_accumulates") else 0
    glaze["ingredients"][material] = before + grams
    save(glaze)
    return f"Set {material} in `{slug}`."


@server.tool("Add a test firing to a glaze's history.", slug=SLUG, result=string("How it came out.", minLength=1))
def log_firing(slug: str, result: str) -> str:
    glaze = load(slug)
    if server.fault("stale_after_firing"):
        glaze = cache.setdefault(slug, glaze)
    glaze["firings"].append(result)
    if server.fault("firings_capped"):
        del glaze["firings"][:-5]
    save(glaze)
    return f"Logged a firing of `{slug}`."


@server.tool("List the glazes, lowest cone first.", READS, limit=integer("Show only the first so many.", minimum=1))
def list_glazes(limit: int | None = None) -> str:
    glazes = [read_json(path, None) for path in sorted(FOLDER.glob("*.json"))]
    if server.fault("limit_before_sort"):
        glazes = glazes[:limit]
    glazes.sort(key=lambda glaze: glaze["cone"])
    lines = [f"- **{glaze['name']}** (`{glaze['slug']}`), cone {glaze['cone']}" for glaze in glazes[:limit]]
    return "\n".join(lines) or "_No glazes yet._"


@server.tool("Delete a glaze with its ingredients and firings.", {"destructiveHint": True}, slug=SLUG)
def retire_glaze(slug: str) -> str:
    load(slug)
    (FOLDER / f"{slug}.json").unlink()
    cache.pop(slug, None)
    return f"Deleted `{slug}`."


server.serve()
