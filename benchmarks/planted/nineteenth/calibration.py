"""Instruments and their calibrations in a JSON file: asset tags, structured content, calls served in parallel."""

import threading
import time
from contextlib import nullcontext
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
    integer,
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "unlocked_append": (["record_calibration"], "Calibrations recorded at the same time overwrite each other."),
    "sign_lost": (["record_calibration"], "A negative drift is stored without its sign."),
    "same_day_replaces": (["record_calibration"], "A second calibration on one day replaces the first."),
    "stale_version_accepted": (["update_instrument"], "An update with an old version succeeds, against the promise."),
    "transfer_moves_room": (["transfer_instrument"], "A transfer moves every instrument in the same room."),
    "latest_gives_oldest": (["get_history"], "Asking for the last few calibrations returns the first few."),
    "room_substring": (["list_instruments"], "The exact room filter also matches rooms that only contain the text."),
}
server = Server("calibration", FAULTS, "The lab's calibration register, saved in data/.", structured=True)
FILE = Path("data") / "instruments.json"
lock = threading.Lock()
TAG = string("The instrument's asset tag, chosen when it is registered.", minLength=1)
ROOM = string("The exact name of a room.", minLength=1)
FIELDS = {"model": string("Maker and model.", minLength=1), "custodian": string("Who looks after it.")}


def find(register: Json, tag: str) -> Json:
    if tag not in register:
        raise Refusal(f"No instrument has the asset tag {tag}.")
    return register[tag]


def summary(instrument: Json) -> Json:
    return {key: value for key, value in instrument.items() if key != "history"}


@server.tool("Register an instrument. Fails if the asset tag is in use.", ADDS, asset_tag=TAG, room=ROOM, **FIELDS)
def register_instrument(asset_tag: str, room: str, model: str, custodian: str = "") -> Json:
    with lock:
        register = read_json(FILE, {})
        if asset_tag in register:
            raise Refusal(f"The asset tag {asset_tag} is in use.")
        instrument = {"asset_tag": asset_tag, "room": room, "model": model, "custodian": custodian}
        register[asset_tag] = instrument | {"version": 1, "registered_at": now(), "history": []}
        write_json(FILE, register)
    return summary(register[asset_tag])


@server.tool("List the instruments, or only those in one room.", READS, room=ROOM)
def list_instruments(room: str | None = None) -> Json:
    found = [summary(instrument) for instrument in read_json(FILE, {}).values()]
    if room is not None:
        loose = server.fault("room_substring")
        found = [each for each in found if (room in each["room"] if loose else room == each["room"])]
    return {"instruments": found, "count": len(found)}


@server.tool(
    "Change the given details of an instrument and raise its version. Fails if expected_version is out of date.",
    CHANGES,
    asset_tag=TAG,
    expected_version=integer("The version last read. Leave it out to skip the check.", minimum=1),
    **FIELDS,
)
def update_instrument(asset_tag: str, expected_version: int | None = None, **changes: Any) -> Json:
    with lock:
        register = read_json(FILE, {})
        instrument = find(register, asset_tag)
        version = instrument["version"]
        seen = expected_version or version
        if seen > version if server.fault("stale_version_accepted") else seen != version:
            raise Refusal(f"{asset_tag} is at version {version}, not {seen}.")
        instrument.update(changes, version=version + 1)
        write_json(FILE, register)
    return summary(instrument)


@server.tool("Move one instrument to another room.", IDEMPOTENT, asset_tag=TAG, room=ROOM)
def transfer_instrument(asset_tag: str, room: str) -> Json:
    with lock:
        register = read_json(FILE, {})
        key = "room" if server.fault("transfer_moves_room") else "asset_tag"
        wanted = find(register, asset_tag)[key]
        for instrument in register.values():
            if instrument[key] == wanted:
                instrument["room"] = room
        write_json(FILE, register)
    return summary(register[asset_tag])


@server.tool(
    "Append a calibration to an instrument's history. Earlier entries are never changed.",
    ADDS,
    asset_tag=TAG,
    day=string("The day of the calibration.", format="date"),
    drift=number("The reading minus the reference, which may be negative."),
    remark=string("What the technician saw.", default=""),
)
def record_calibration(asset_tag: str, day: str, drift: float, remark: str) -> Json:
    with nullcontext() if server.fault("unlocked_append") else lock:
        register = read_json(FILE, {})
        history = find(register, asset_tag)["history"]
        time.sleep(0.005)  # stands for a slow disk
        if server.fault("same_day_replaces"):
            history[:] = [entry for entry in history if entry["day"] != day]
        history.append({"day": day, "drift": abs(drift) if server.fault("sign_lost") else drift, "remark": remark})
        write_json(FILE, register)
    return {"asset_tag": asset_tag, "recorded": True}


@server.tool(
    "Get an instrument's calibrations in the order that they were recorded.",
    READS,
    asset_tag=TAG,
    last=integer("Return only the last so many.", minimum=1),
)
def get_history(asset_tag: str, last: int | None = None) -> Json:
    history = find(read_json(FILE, {}), asset_tag)["history"]
    if last:
        history = history[:last] if server.fault("latest_gives_oldest") else history[-last:]
    return {"asset_tag": asset_tag, "calibrations": history}


server.serve(parallel=True)
