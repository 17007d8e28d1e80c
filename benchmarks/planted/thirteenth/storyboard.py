"""Scenes and their ordered shots, in memory. Film verbs, prefixed ids, structured content, annotations."""

from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string, strings

FAULTS = {
    "shared_props": (
        ["duplicate_shot", "dress_shot"],
        "A copy shares its props with the original, so both get dressed.",
    ),
    "props_pile_up": (["dress_shot"], "The idempotent tool adds a prop again each time it is called."),
    "failed_move_loses": (["shift_shot"], "A move to an unknown scene fails after taking the shot out of its scene."),
    "read_reorders": (["longest_shots"], "The read-only ranking sorts the scene's own running order."),
    "retake_wrong_field": (["retake_shot"], "A new dialogue is written over the action instead."),
    "id_reused": (["sketch_shot", "duplicate_shot", "cut_shot"], "After a cut, a new shot takes a living shot's id."),
}
server = Server("storyboard", FAULTS, "A scratch storyboard, held in memory until the server stops.", structured=True)
scenes: dict[str, Json] = {}
shots: dict[str, Json] = {}
scene_numbers, shot_numbers = count(1), count(1)
SCENE, SHOT = string("A scene's id, such as sc_1."), string("A shot's id, such as sh_1.")
FIELDS = {
    "action": string("What is seen.", minLength=1),
    "dialogue": string("What is said."),
    "framing": string("How close the camera is.", enum=["wide", "medium", "close"]),
    "seconds": number("How long the shot runs.", minimum=0, maximum=3600),
}


def find(store: dict[str, Json], key: str) -> Json:
    if key not in store:
        raise Refusal(f"Unknown {'scene' if store is scenes else 'shot'}: {key}")
    return store[key]


def place(shot: Json) -> Json:
    key = f"sh_{len(shots) + 1 if server.fault('id_reused') else next(shot_numbers)}"
    shots[key] = shot | {"shot_id": key}
    scenes[shot["scene_id"]]["order"].append(key)
    return shots[key]


@server.tool("Create an empty scene.", ADDS, heading=string("The scene's heading.", minLength=1))
def slate_scene(heading: str) -> Json:
    key = f"sc_{next(scene_numbers)}"
    scenes[key] = {"heading": heading, "order": []}
    return {"scene_id": key, "heading": heading}


@server.tool("List all scenes.", READS)
def list_scenes() -> Json:
    rows = [{"scene_id": key, "heading": s["heading"], "shot_count": len(s["order"])} for key, s in scenes.items()]
    return {"scenes": rows}


@server.tool("Show a scene with its shots in running order, and its running time.", READS, scene_id=SCENE)
def view_scene(scene_id: str) -> Json:
    scene = find(scenes, scene_id)
    ordered = [shots[key] for key in scene["order"] if key in shots]
    runtime = sum(shot["seconds"] for shot in ordered)
    return {"scene_id": scene_id, "heading": scene["heading"], "shots": ordered, "runtime_seconds": runtime}


@server.tool("Add a new shot at the end of a scene.", ADDS, scene_id=SCENE, **FIELDS)
def sketch_shot(scene_id: str, action: str, **more: Any) -> Json:
    find(scenes, scene_id)
    blank = {"dialogue": "", "framing": "medium", "seconds": 3, "props": []}
    return place({"scene_id": scene_id, "action": action} | blank | more)


@server.tool("Add an independent copy of a shot at the end of its scene.", ADDS, shot_id=SHOT)
def duplicate_shot(shot_id: str) -> Json:
    shot = find(shots, shot_id)
    return place(shot if server.fault("shared_props") else shot | {"props": [*shot["props"]]})


@server.tool("Change the given fields of a shot.", IDEMPOTENT, shot_id=SHOT, **FIELDS)
def retake_shot(shot_id: str, **changes: Any) -> Json:
    shot = find(shots, shot_id)
    if "dialogue" in changes and server.fault("retake_wrong_field"):
        changes["action"] = changes.pop("dialogue")
    shot.update(changes)
    return shot


@server.tool(
    "Add props to a shot. Props that it already has are skipped.",
    ADDS | {"idempotentHint": True},
    shot_id=SHOT,
    props=strings("The props to add.", minItems=1),
)
def dress_shot(shot_id: str, props: list[str]) -> Json:
    shot = find(shots, shot_id)
    for prop in props:
        if prop not in shot["props"] or server.fault("props_pile_up"):
            shot["props"].append(prop)
    return shot


@server.tool("Move a shot to the end of a scene.", CHANGES, shot_id=SHOT, to_scene_id=SCENE)
def shift_shot(shot_id: str, to_scene_id: str) -> Json:
    shot = find(shots, shot_id)
    if not server.fault("failed_move_loses"):
        find(scenes, to_scene_id)
    source = scenes[shot["scene_id"]]
    source["order"] = [key for key in source["order"] if key != shot_id]
    find(scenes, to_scene_id)["order"].append(shot_id)
    shot["scene_id"] = to_scene_id
    return shot


@server.tool(
    "Rank a scene's shots, longest first.",
    READS,
    scene_id=SCENE,
    limit=integer("The most shots to return.", minimum=1, default=5),
)
def longest_shots(scene_id: str, limit: int) -> Json:
    scene = find(scenes, scene_id)
    ranked = sorted((key for key in scene["order"] if key in shots), key=lambda key: -shots[key]["seconds"])
    if server.fault("read_reorders"):
        scene["order"] = ranked
    return {"shots": [shots[key] for key in ranked[:limit]]}


@server.tool("Delete a shot.", CHANGES, shot_id=SHOT)
def cut_shot(shot_id: str) -> Json:
    scene = scenes[find(shots, shot_id)["scene_id"]]
    scene["order"] = [key for key in scene["order"] if key != shot_id]
    del shots[shot_id]
    return {"cut": shot_id}


server.serve()
