"""An in-memory diagram canvas of shapes and the arrows between them."""

import secrets

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, mapping, number, string, strings

FAULTS = {
    "zero_opacity": (["draw_shape"], "An opacity of 0 is stored as 100."),
    "style_replaced": (["restyle_shape"], "Setting one part of the style resets the other parts to the defaults."),
    "clone_shares_style": (["duplicate_shape"], "A copy shares its style, so restyling one restyles the other."),
    "nudge_half_done": (["nudge_shapes"], "A move that is refused for a locked or unknown shape moves earlier ones."),
    "erase_leaves_arrows": (["erase_element"], "Arrows that point to an erased shape stay on the canvas."),
    "unlocked_filter_ignored": (["query_shapes"], "locked=false is taken as no filter."),
}
server = Server("sketchboard", FAULTS, "Draw diagrams. The canvas lasts for this session only.", structured=True)
shapes: dict[str, Json] = {}
arrows: dict[str, Json] = {}
DEFAULT_STYLE = {"stroke": "black", "fill": "transparent", "dashed": False}
KINDS = ["rectangle", "ellipse", "diamond", "text"]
ID = string("Shape id")
STYLE = mapping(
    "Appearance",
    additionalProperties=False,
    properties={
        "stroke": string("Outline colour"),
        "fill": string("Fill colour"),
        "dashed": boolean("Dashed outline"),
    },
)


def shape_of(id: str, editing: bool = False) -> Json:
    if id not in shapes:
        raise Refusal(f"Shape {id} not found")
    if editing and shapes[id]["locked"]:
        raise Refusal(f"Shape {id} is locked")
    return shapes[id]


@server.tool(
    "Draw a shape on the canvas.",
    ADDS,
    type=string("Kind of shape", enum=KINDS),
    x=number("Left edge"),
    y=number("Top edge"),
    width=number("Width", minimum=1, default=160),
    height=number("Height", minimum=1, default=80),
    label=string("Text inside the shape", default=""),
    opacity=number("From 0 (invisible) to 100", minimum=0, maximum=100, default=100),
    style=STYLE,
)
def draw_shape(type: str, x: float, y: float, style: Json | None = None, **rest: object) -> Json:
    if server.fault("zero_opacity"):
        rest["opacity"] = rest["opacity"] or 100
    id = secrets.token_hex(6)
    shapes[id] = {"id": id, "type": type, "x": x, "y": y, **rest, "locked": False}
    shapes[id]["style"] = DEFAULT_STYLE | (style or {})
    return shapes[id]


@server.tool(
    "Change an unlocked shape's label, opacity or style. Whatever is left out, in the style too, stays.",
    IDEMPOTENT,
    id=ID,
    label=string("Text inside the shape"),
    opacity=number("Opacity", minimum=0, maximum=100),
    style=STYLE,
)
def restyle_shape(id: str, style: Json | None = None, **changes: object) -> Json:
    shape = shape_of(id, editing=True)
    shape.update(changes)
    if style is not None:
        shape["style"].update(DEFAULT_STYLE | style if server.fault("style_replaced") else style)
    return shape


@server.tool(
    "Move shapes by an offset. Fails if any of them is locked.",
    CHANGES,
    ids=strings("Shape ids", minItems=1),
    dx=number("To the right", default=0),
    dy=number("Down", default=0),
)
def nudge_shapes(ids: list[str], dx: float, dy: float) -> Json:
    chosen = (shape_of(id, editing=True) for id in dict.fromkeys(ids))
    moved = []
    for shape in chosen if server.fault("nudge_half_done") else list(chosen):
        shape["x"] += dx
        shape["y"] += dy
        moved.append(shape)
    return {"moved": moved}


@server.tool("Make an independent, unlocked copy of a shape, 20 units right of and below it.", ADDS, id=ID)
def duplicate_shape(id: str) -> Json:
    original = shape_of(id)
    copy = original | {"id": secrets.token_hex(6), "x": original["x"] + 20, "y": original["y"] + 20, "locked": False}
    if not server.fault("clone_shares_style"):
        copy["style"] = dict(original["style"])
    shapes[copy["id"]] = copy
    return copy


@server.tool(
    "Connect two shapes with an arrow.",
    ADDS,
    from_id=string("Shape it starts at"),
    to_id=string("Shape it points to"),
    label=string("Caption", default=""),
)
def connect_shapes(from_id: str, to_id: str, label: str) -> Json:
    shape_of(from_id)
    shape_of(to_id)
    id = secrets.token_hex(6)
    arrows[id] = {"id": id, "type": "arrow", "from_id": from_id, "to_id": to_id, "label": label}
    return arrows[id]


@server.tool(
    "Lock a shape against edits, or unlock it.", IDEMPOTENT, id=ID, locked=boolean("False unlocks", default=True)
)
def lock_shape(id: str, locked: bool) -> Json:
    shape_of(id)["locked"] = locked
    return shapes[id]


@server.tool(
    "Erase an arrow, or an unlocked shape with every arrow attached to it.", CHANGES, id=string("Shape or arrow id")
)
def erase_element(id: str) -> Json:
    if arrows.pop(id, None):
        return {"erased": [id]}
    shape_of(id, editing=True)
    ends = ["from_id"] if server.fault("erase_leaves_arrows") else ["from_id", "to_id"]
    attached = [key for key, arrow in arrows.items() if any(arrow[end] == id for end in ends)]
    for key in attached:
        del arrows[key]
    del shapes[id]
    return {"erased": [id, *attached]}


@server.tool(
    "Find the shapes that match all of the filters given.",
    READS,
    type=string("Kind of shape", enum=KINDS),
    label=string("Text that the label contains, in any case"),
    locked=boolean("True for only locked shapes, false for only unlocked ones"),
)
def query_shapes(type: str | None = None, label: str = "", locked: bool | None = None) -> Json:
    if server.fault("unlocked_filter_ignored"):
        locked = locked or None
    found = [
        shape
        for shape in shapes.values()
        if type in (None, shape["type"])
        and locked in (None, shape["locked"])
        and label.casefold() in shape["label"].casefold()
    ]
    return {"count": len(found), "shapes": found}


@server.tool("Get everything on the canvas.", READS)
def describe_scene() -> Json:
    return {"shapes": list(shapes.values()), "arrows": list(arrows.values())}


server.serve()
