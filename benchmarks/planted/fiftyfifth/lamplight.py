"""A virtual lighting bridge for trying out rooms and scenes, held in memory."""

import itertools
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "id_reused": (["pair_light"], "After a light is unpaired, a new one can take an existing light's id and place."),
    "off_ignored": (["set_light"], "on=false is treated as left out, so a light can't be switched off."),
    "room_by_substring": (["switch_room"], "Rooms whose names merely contain the given name are switched too."),
    "scene_tracks_lights": (["capture_scene"], "A scene shares the lights' live state, so later changes alter it."),
    "forget_does_nothing": (["forget_scene"], "A scene is reported as forgotten but stays."),
    "filters_joined_by_or": (["lights"], "With both room and on given, lights that match either one are listed."),
}
server = Server("lamplight", FAULTS, "A simulated bridge. No real device is touched, and nothing outlives the session.")
LIGHTS: dict[str, Json] = {}
SCENES: dict[str, Json] = {}
serials = itertools.count(1)
LIGHT = string("Light id, such as light-1")
ROOM = string("Room name", minLength=1)
SCENE = string("Scene name", minLength=1)


def light(id: str) -> Json:
    if id not in LIGHTS:
        raise Refusal(f"There is no light {id}.")
    return LIGHTS[id]


def scene(name: str) -> Json:
    if name not in SCENES:
        raise Refusal(f"There is no scene called {name}.")
    return SCENES[name]


def in_room(room: str, loosely: bool = False) -> list[Json]:
    found = [each for each in LIGHTS.values() if (room in each["room"] if loosely else room == each["room"])]
    if not found:
        raise Refusal(f"There are no lights in {room}.")
    return found


@server.tool("Pair a new light. It starts switched off.", ADDS, name=string("Display name", minLength=1), room=ROOM)
def pair_light(name: str, room: str) -> Json:
    id = f"light-{len(LIGHTS) + 1 if server.fault('id_reused') else next(serials)}"
    LIGHTS[id] = {"id": id, "name": name, "room": room, "state": {"on": False, "brightness": 100, "kelvin": 2700}}
    return LIGHTS[id]


@server.tool("Remove a light from the bridge and from its scenes.", CHANGES, light_id=LIGHT)
def unpair_light(light_id: str) -> Json:
    del LIGHTS[light(light_id)["id"]]
    for each in SCENES.values():
        each["states"].pop(light_id, None)
    return {"unpaired": light_id}


@server.tool(
    "List the lights with their state. Filters narrow the list.",
    READS,
    room=ROOM,
    on=boolean("Only lights that are on (true) or off (false)"),
)
def lights(room: str | None = None, on: bool | None = None) -> list[Json]:
    def fits(each: Json) -> bool:
        pairs = ((room, each["room"]), (on, each["state"]["on"]))
        tests = [wanted == actual for wanted, actual in pairs if wanted is not None]
        return any(tests) if tests and server.fault("filters_joined_by_or") else all(tests)

    return [*filter(fits, LIGHTS.values())]


@server.tool(
    "Set a light's state. Whatever is left out stays as it is.",
    IDEMPOTENT,
    light_id=LIGHT,
    on=boolean("On or off"),
    brightness=integer("Percent", minimum=0, maximum=100),
    kelvin=integer("Colour temperature", minimum=2000, maximum=6500),
)
def set_light(light_id: str, **state: Any) -> Json:
    if server.fault("off_ignored") and not state.get("on"):
        state.pop("on", None)
    light(light_id)["state"].update(state)
    return light(light_id)


@server.tool(
    "Rename a light or assign it to another room.",
    IDEMPOTENT,
    light_id=LIGHT,
    name=string("Display name", minLength=1),
    room=ROOM,
)
def relabel_light(light_id: str, **labels: str) -> Json:
    light(light_id).update(labels)
    return light(light_id)


@server.tool("Switch all the lights of one room on or off.", IDEMPOTENT, room=ROOM, on=boolean("On or off"))
def switch_room(room: str, on: bool) -> Json:
    found = in_room(room, server.fault("room_by_substring"))
    for each in found:
        each["state"]["on"] = on
    return {"room": room, "on": on, "switched": len(found)}


@server.tool("Save how a room's lights are now as a scene. Fails if the name is taken.", ADDS, name=SCENE, room=ROOM)
def capture_scene(name: str, room: str) -> Json:
    if name in SCENES:
        raise Refusal(f"There already is a scene called {name}.")
    shared = server.fault("scene_tracks_lights")
    states = {each["id"]: each["state"] if shared else dict(each["state"]) for each in in_room(room)}
    SCENES[name] = {"name": name, "room": room, "states": states}
    return SCENES[name]


@server.tool("Put a scene's lights back into the saved state.", IDEMPOTENT, name=SCENE)
def recall_scene(name: str) -> Json:
    states = scene(name)["states"]
    for id, state in states.items():
        LIGHTS[id]["state"].update(state)
    return {"recalled": name, "lights": [LIGHTS[id] for id in states]}


@server.tool("List the saved scenes.", READS)
def scenes() -> list[Json]:
    return [*SCENES.values()]


@server.tool("Delete a scene. The lights stay as they are.", CHANGES, name=SCENE)
def forget_scene(name: str) -> Json:
    scene(name)
    if not server.fault("forget_does_nothing"):
        del SCENES[name]
    return {"forgotten": name}


server.serve()
