"""Lighting cues for a stage show: in memory, one tool with an action argument, short hex ids, JSON replies."""

import copy
import secrets
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, number, string, strings

FAULTS = {
    "clone_shares_levels": (["cue"], "A clone shares its look with the original, so editing one changes both."),
    "move_swaps": (
        ["cue"],
        "Moving a cue swaps it with the one at that position, which leaves its place in the order.",
    ),
    "fade_truncated": (["cue"], "Editing the fade time drops its fraction of a second."),
    "strike_unknown_pops_last": (["cue"], "Striking an unknown id removes the last cue of the sheet."),
    "scene_prefix": (["cue"], "The scene filter also returns scenes whose names only start with the given one."),
    "edit_skips_false": (["cue"], "An edit cannot turn auto_follow off, though it reports success."),
}
server = Server("cuesheet", FAULTS, "A scratch cue sheet for a technical rehearsal. It is kept in memory only.")
sheet: list[Json] = []
LOOK = {"intensity": 100, "fade_seconds": 3, "fixtures": []}


def index_of(cue_id: str | None) -> int:
    return next((index for index, item in enumerate(sheet) if item["id"] == cue_id), -1)


def shown(item: Json) -> Json:
    plain = {key: value for key, value in item.items() if key != "look"}
    return plain | item["look"] | {"position": index_of(item["id"]) + 1}


def fill(item: Json, fields: Json) -> Json:
    for key, value in fields.items():
        (item["look"] if key in LOOK else item)[key] = value
    return shown(item)


def add(fields: Json) -> Json:
    if "label" not in fields:
        raise Refusal("label is required for add.")
    sheet.append({"id": secrets.token_hex(4), "label": "", "scene": "", "auto_follow": False, "look": dict(LOOK)})
    return fill(sheet[-1], fields)


def listing(scene: str | None) -> Json:
    matches = str.startswith if server.fault("scene_prefix") else str.__eq__
    cues = [shown(item) for item in sheet if scene is None or matches(item["scene"], scene)]
    return {"cues": cues, "count": len(cues)}


def edit(index: int, fields: Json) -> Json:
    if server.fault("fade_truncated") and "fade_seconds" in fields:
        fields["fade_seconds"] = int(fields["fade_seconds"])
    if server.fault("edit_skips_false") and not fields.get("auto_follow"):
        fields.pop("auto_follow", None)
    return fill(sheet[index], fields)


def clone(index: int, fields: Json) -> Json:
    duplicate = copy.copy if server.fault("clone_shares_levels") else copy.deepcopy
    sheet.append(duplicate(sheet[index]) | {"id": secrets.token_hex(4)})
    return fill(sheet[-1], fields)


def move(index: int, position: int | None) -> Json:
    if position is None or position > len(sheet):
        raise Refusal(f"move needs a position from 1 to {len(sheet)}.")
    if server.fault("move_swaps"):
        sheet[index], sheet[position - 1] = sheet[position - 1], sheet[index]
    else:
        sheet.insert(position - 1, sheet.pop(index))
    return shown(sheet[position - 1])


@server.tool(
    "Work on the cue sheet. add: append a cue (needs label). list: the cues in running order, or those of one scene. "
    "show: one cue. edit: change only the given fields. clone: append an independent copy, with any given fields "
    "changed. move: put a cue at a position; the others keep their order. strike: delete a cue.",
    action=string("What to do.", enum=["add", "list", "show", "edit", "clone", "move", "strike"]),
    cue_id=string("The id of the cue, for show, edit, clone, move and strike."),
    label=string("What the cue is called.", minLength=1),
    scene=string("The scene of the cue. For list, only cues of exactly this scene."),
    intensity=integer("The level in percent; 0 is a blackout.", minimum=0, maximum=100),
    fade_seconds=number("The fade time, such as 2.5.", minimum=0, maximum=600),
    fixtures=strings("The lamps that the cue drives."),
    auto_follow=boolean("Whether the next cue fires by itself."),
    position=integer("For move only: the new place in the running order, from 1.", minimum=1),
)
def cue(action: str, cue_id: str | None = None, position: int | None = None, **fields: Any) -> Json:
    if action == "add":
        return add(fields)
    if action == "list":
        return listing(fields.get("scene"))
    if cue_id is None:
        raise Refusal(f"cue_id is required for {action}.")
    index = index_of(cue_id)
    if index < 0 and not (server.fault("strike_unknown_pops_last") and action == "strike" and sheet):
        raise Refusal(f"No cue has the id {cue_id}.")
    if action == "strike":
        sheet.pop(index)
        return {"struck": cue_id}
    if action == "move":
        return move(index, position)
    if action == "show":
        return shown(sheet[index])
    return edit(index, fields) if action == "edit" else clone(index, fields)


server.serve()
