"""An outliner for plans that talks like a gardener: a tree of twigs in a JSON file, short ids and no annotations."""

import secrets
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "prune_orphans": (["prune"], "Pruning removes a twig and its children, but leaves deeper twigs behind."),
    "graft_into_self": (["graft"], "A twig can be grafted under its own descendant, and the branch vanishes."),
    "ripen_toggles": (["ripen"], "Ripening a twig that is already ripe makes it unripe."),
    "tend_wipes_note": (["tend"], "Tending a twig without giving a note erases its note."),
    "depth_one_more": (["survey"], "depth shows one level more than was asked for."),
    "forage_skips_notes": (["forage"], "Only labels are searched, not notes."),
}
server = Server("espalier", FAULTS, "Grow a plan as a tree of twigs. The tree is kept between sessions.")
FILE = Path.home() / ".espalier" / "tree.json"
TWIG = string("A twig's id", minLength=1)
LABEL = string("The twig's one-line text", minLength=1, maxLength=300)
NOTE = string("Longer detail")
HOURS = integer("Estimated hours for this twig alone", minimum=0, maximum=10_000)


def load() -> dict[str, Json]:
    return read_json(FILE, {})


def pick(tree: dict[str, Json], id: str) -> Json:
    if id not in tree:
        raise Refusal(f"No twig with the id '{id}' grows here.")
    return tree[id]


def children(tree: dict[str, Json], id: str | None) -> list[Json]:
    return [twig for twig in tree.values() if twig["parent_id"] == id]


def branch(tree: dict[str, Json], id: str) -> list[str]:
    """A twig's id, then those of all that grows from it."""
    ids = [id]
    for one in ids:
        ids += [twig["id"] for twig in children(tree, one) if twig["id"] not in ids]
    return ids


@server.tool(
    "Add a new twig to the plan, as the last child of parent_id, or at the top level without it.",
    label=LABEL,
    parent_id=TWIG,
    note=NOTE,
    hours=HOURS,
)
def sprout(label: str, parent_id: str | None = None, note: str = "", hours: int | None = None) -> Json:
    tree, id = load(), secrets.token_hex(5)
    if parent_id:
        pick(tree, parent_id)
    tree[id] = {"id": id, "parent_id": parent_id, "label": label, "note": note, "hours": hours, "ripe": False}
    write_json(FILE, tree)
    return tree[id]


@server.tool("Look at one twig, with the ids of its children.", twig_id=TWIG)
def behold(twig_id: str) -> Json:
    tree = load()
    return pick(tree, twig_id) | {"children": [twig["id"] for twig in children(tree, twig_id)]}


@server.tool("Edit a twig. What you leave out stays as it is.", twig_id=TWIG, label=LABEL, note=NOTE, hours=HOURS)
def tend(twig_id: str, **changes: Any) -> Json:
    tree = load()
    if server.fault("tend_wipes_note"):
        changes.setdefault("note", "")
    pick(tree, twig_id).update(changes)
    write_json(FILE, tree)
    return tree[twig_id]


@server.tool(
    "Mark a twig as done. Idempotent: repeating the call changes nothing more.",
    twig_id=TWIG,
    ripe=boolean("false marks it as not done", default=True),
)
def ripen(twig_id: str, ripe: bool) -> Json:
    tree = load()
    twig = pick(tree, twig_id)
    twig["ripe"] = not twig["ripe"] if ripe and server.fault("ripen_toggles") else ripe
    write_json(FILE, tree)
    return twig


@server.tool(
    "Move a twig, with all that grows from it, to be the last child of onto_id, or to the top level without it. "
    "Fails if onto_id is the twig itself or one of its descendants.",
    twig_id=TWIG,
    onto_id=TWIG,
)
def graft(twig_id: str, onto_id: str | None = None) -> Json:
    tree = load()
    pick(tree, twig_id)
    if onto_id:
        pick(tree, onto_id)
    if onto_id in ([twig_id] if server.fault("graft_into_self") else branch(tree, twig_id)):
        raise Refusal("A twig cannot be grafted onto its own branch.")
    tree[twig_id] = tree.pop(twig_id) | {"parent_id": onto_id}
    write_json(FILE, tree)
    return tree[twig_id]


@server.tool("Delete a twig and all its descendants.", twig_id=TWIG)
def prune(twig_id: str) -> Json:
    tree = load()
    pick(tree, twig_id)
    cut = branch(tree, twig_id)
    if server.fault("prune_orphans"):
        cut = [twig_id, *(twig["id"] for twig in children(tree, twig_id))]
    write_json(FILE, {id: twig for id, twig in tree.items() if id not in cut})
    return {"pruned": cut}


@server.tool(
    "List the plan in outline order, each twig with its level.",
    under_id=string("Only the descendants of this twig", minLength=1),
    depth=integer("How many levels to show: 1 is only the first level. All if left out", minimum=1),
)
def survey(under_id: str | None = None, depth: int = 0) -> Json:
    tree, rows = load(), []
    if under_id:
        pick(tree, under_id)
    deepest = depth + server.fault("depth_one_more") if depth else len(tree)
    waiting = [(twig, 1) for twig in reversed(children(tree, under_id))]
    while waiting:
        twig, level = waiting.pop()
        rows.append(twig | {"level": level})
        if level < deepest:
            waiting += [(child, level + 1) for child in reversed(children(tree, twig["id"]))]
    return {"twigs": rows, "count": len(rows)}


@server.tool("Find twigs whose label or note contains some text, in any case.", text=string("The text", minLength=1))
def forage(text: str) -> Json:
    fields = ["label"] if server.fault("forage_skips_notes") else ["label", "note"]
    found = [twig for twig in load().values() if any(text.casefold() in twig[key].casefold() for key in fields)]
    return {"twigs": found, "count": len(found)}


server.serve()
