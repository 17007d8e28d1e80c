"""A drawing canvas: short ids, batches of objects, undo and redo, an export, kept in memory, annotations."""

from copy import deepcopy
from html import escape
from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, array, integer, string

FAULTS = {
    "arrows_left_dangling": (["erase_shape"], "Arrows that point to an erased shape stay on the canvas."),
    "undo_misses_update": (
        ["undo", "update_shape"],
        "The undo snapshot is shallow, so undoing an update leaves the shape as it is.",
    ),
    "redo_survives_edit": (["redo"], "A new edit does not clear the redo stack, so redo then wipes that edit out."),
    "label_not_escaped": (["export_svg"], "Labels go into the SVG unescaped, so & or < makes it malformed."),
    "zero_coordinate_ignored": (["update_shape"], "An x or y of 0 is taken for not given, so the shape does not move."),
    "batch_shares_one_id": (["draw_shapes"], "The id is drawn once a call, so only a batch's last shape is kept."),
}
server = Server("canvas", FAULTS, "One canvas of shapes and arrows. It is in memory, and blank after a restart.")
tool, fault = server.tool, server.fault
SHAPE = string("A shape's id.", minLength=1)
FIELDS = {
    "label": string("The text on it, on one line.", maxLength=120, pattern=r"^[^\x00-\x1f\ufffe\uffff]*$"),
    "x": integer("Its centre, in pixels from the left.", minimum=0, maximum=4000),
    "y": integer("Its centre, in pixels from the top.", minimum=0, maximum=4000),
    "fill": string("Its colour.", enum=["white", "yellow", "green", "blue", "red"]),
}
NEW_SHAPE = {
    "type": "object",
    "properties": {"kind": string("Its form.", enum=["box", "circle"]), **FIELDS},
    "required": ["kind", "x", "y"],
    "additionalProperties": False,
}
scene: dict[str, Json] = {"shapes": {}, "arrows": {}}
past: list[Json] = []
future: list[Json] = []
serial = count(1)


def find(id: str) -> Json:
    if id not in scene["shapes"]:
        raise Refusal(f"There is no shape '{id}'.")
    return scene["shapes"][id]


def remember() -> None:
    past.append({key: dict(part) for key, part in scene.items()} if fault("undo_misses_update") else deepcopy(scene))
    if not fault("redo_survives_edit"):
        future.clear()


def travel(source: list[Json], target: list[Json], verb: str) -> Json:
    if not source:
        raise Refusal(f"There is nothing to {verb}.")
    target.append(deepcopy(scene))
    scene.update(source.pop())
    return get_canvas()


@tool("Draw one or more shapes, as one undo step.", ADDS, shapes=array("The new shapes.", items=NEW_SHAPE, minItems=1))
def draw_shapes(shapes: list[Json]) -> Json:
    remember()
    ids = [f"s{next(serial)}"] * len(shapes) if fault("batch_shares_one_id") else [f"s{next(serial)}" for _ in shapes]
    drawn = [{"id": id, "label": "", "fill": "white", **shape} for id, shape in zip(ids, shapes, strict=True)]
    scene["shapes"].update({shape["id"]: shape for shape in drawn})
    return {"shapes": drawn}


@tool("Move, relabel or recolour a shape, as one undo step. What is not given stays.", CHANGES, id=SHAPE, **FIELDS)
def update_shape(id: str, **changes: Any) -> Json:
    shape = find(id)
    remember()
    shape.update({key: value for key, value in changes.items() if value != 0 or not fault("zero_coordinate_ignored")})
    return shape


@tool("Erase a shape, and the arrows from it and to it.", CHANGES, id=SHAPE)
def erase_shape(id: str) -> Json:
    find(id)
    remember()
    del scene["shapes"][id]
    ends = ["source"] if fault("arrows_left_dangling") else ["source", "target"]
    scene["arrows"] = {key: arrow for key, arrow in scene["arrows"].items() if all(arrow[end] != id for end in ends)}
    return {"erased": id}


@tool("Draw an arrow between two different shapes, unless that arrow is there.", ADDS, source=SHAPE, target=SHAPE)
def connect(source: str, target: str) -> Json:
    if find(source) is find(target):
        raise Refusal("An arrow needs two different shapes.")
    if any((arrow["source"], arrow["target"]) == (source, target) for arrow in scene["arrows"].values()):
        raise Refusal("That arrow is already there.")
    remember()
    id = f"a{next(serial)}"
    scene["arrows"][id] = {"id": id, "source": source, "target": target}
    return scene["arrows"][id]


@tool("Get all shapes and arrows.", READS)
def get_canvas() -> Json:
    return {key: list(part.values()) for key, part in scene.items()}


@tool("Take back the last edit.", CHANGES)
def undo() -> Json:
    return travel(past, future, "undo")


@tool("Do the last undone edit again. Not possible once a new edit has been made.", CHANGES)
def redo() -> Json:
    return travel(future, past, "redo")


@tool("Return the canvas as the text of a well-formed SVG document, with arrows as plain lines.", READS)
def export_svg() -> str:
    parts = ['<svg xmlns="http://www.w3.org/2000/svg" viewBox="-50 -50 4100 4100">']
    for arrow in scene["arrows"].values():
        a, b = find(arrow["source"]), find(arrow["target"])
        parts.append(f'<line x1="{a["x"]}" y1="{a["y"]}" x2="{b["x"]}" y2="{b["y"]}" stroke="black"/>')
    for shape in scene["shapes"].values():
        form = 'circle r="40"' if shape["kind"] == "circle" else 'rect x="-40" y="-25" width="80" height="50"'
        label = shape["label"] if fault("label_not_escaped") else escape(shape["label"], quote=False)
        parts.append(
            f'<g id="{shape["id"]}" transform="translate({shape["x"]} {shape["y"]})">'
            f'<{form} fill="{shape["fill"]}" stroke="black"/><text text-anchor="middle">{label}</text></g>'
        )
    return "\n".join([*parts, "</svg>"])


server.serve()
