"""Layered configuration profiles with inheritance, masked secrets and snapshots."""

import copy
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, now, read_json, string, write_json

FAULTS = {}
server = Server("strata", FAULTS, "Every profile descends from 'base' and inherits the settings it does not override.")
FILE = Path.home() / ".strata" / "profiles.json"
NAME = string("Profile name", pattern="^[A-Za-z0-9_-]+$", maxLength=40)
PROFILE = NAME | {"default": "base"}
KEY = string("Setting key, e.g. log.level", minLength=1, maxLength=120)
BASE = {"parent": None, "locked": False, "settings": {}}
store: Json = read_json(FILE, {"profiles": {"base": BASE}, "snapshots": [], "counter": 0})
profiles: Json = store["profiles"]


def need(action: str, **values: object) -> None:
    if missing := [name for name, value in values.items() if value is None]:
        raise Refusal(f"Action '{action}' requires {' and '.join(missing)}.")


def layer(name: str, writing: bool = False) -> Json:
    if name not in profiles:
        raise Refusal(f"Unknown profile '{name}'.")
    if writing and profiles[name]["locked"]:
        raise Refusal(f"Profile '{name}' is locked.")
    return profiles[name]


def effective(name: str) -> Json:
    own = layer(name)
    inherited = effective(own["parent"]) if own["parent"] else {}
    return inherited | {key: {"key": key, **entry, "source": name} for key, entry in own["settings"].items()}


def masked(entry: Json | None) -> Json | None:
    return entry | {"value": "********"} if entry and entry["secret"] else entry


def done(**result: object) -> Json:
    write_json(FILE, store)
    return {"status": "success", **result}


@server.tool(
    "Create, lock, unlock or delete a profile. A profile with children cannot be deleted; deleting one "
    "drops its settings and snapshots.",
    CHANGES,
    name=NAME,
    action=string("What to do", enum=["create", "lock", "unlock", "delete"]),
    parent=string("For create: the profile to inherit from", default="base"),
)
def manage_profile(action: str, name: str, parent: str) -> Json:
    if action == "create":
        if name in profiles:
            raise Refusal(f"Profile '{name}' already exists.")
        layer(parent)
        profiles[name] = {"parent": parent, "locked": False, "settings": {}}
        return done(profile=name, parent=parent)
    if action != "delete":
        layer(name)["locked"] = action == "lock"
        return done(profile=name, locked=action == "lock")
    layer(name, writing=True)
    if name == "base" or any(other["parent"] == name for other in profiles.values()):
        raise Refusal("Neither 'base' nor a profile with children can be deleted.")
    del profiles[name]
    store["snapshots"] = [shot for shot in store["snapshots"] if shot["profile"] != name]
    return done(deleted=name)


@server.tool(
    "Set or unset a profile's own setting. After unset, any inherited value applies again.",
    CHANGES,
    action=string("What to do", enum=["set", "unset"]),
    key=KEY,
    profile=PROFILE,
    value=string("For set: the value"),
    secret=boolean("For set: mask the value in replies; if omitted, the key stays as it was"),
)
def manage_setting(action: str, key: str, profile: str, value: str | None = None, secret: bool | None = None) -> Json:
    settings = layer(profile, writing=True)["settings"]
    if action == "set":
        need(action, value=value)
        was_secret = effective(profile).get(key, {}).get("secret", False)
        settings[key] = {"value": value, "secret": was_secret if secret is None else secret}
    elif settings.pop(key, None) is None:
        raise Refusal(f"'{key}' is not set in '{profile}' itself.")
    return done(profile=profile, effective=masked(effective(profile).get(key)))


@server.tool(
    "Take, list, restore or drop snapshots of a profile's own settings. Restoring replaces them all.",
    CHANGES,
    action=string("What to do", enum=["take", "list", "restore", "drop"]),
    profile=PROFILE,
    snapshot_id=integer("For restore and drop", minimum=1),
    note=string("For take", default=""),
)
def manage_snapshot(action: str, profile: str, note: str, snapshot_id: int | None = None) -> Json:
    own = layer(profile, writing=action == "restore")
    shots = {shot["id"]: shot for shot in store["snapshots"] if shot["profile"] == profile}
    if action == "list":
        rows = [
            {"snapshot_id": id, "note": shot["note"], "taken_at": shot["at"], "keys": len(shot["settings"])}
            for id, shot in shots.items()
        ]
        return {"status": "success", "snapshots": rows}
    if action == "take":
        store["counter"] += 1
        store["snapshots"].append(
            {
                "id": store["counter"],
                "profile": profile,
                "note": note,
                "at": now(),
                "settings": copy.deepcopy(own["settings"]),
            }
        )
        return done(profile=profile, snapshot_id=store["counter"])
    need(action, snapshot_id=snapshot_id)
    if snapshot_id not in shots:
        raise Refusal(f"Profile '{profile}' has no snapshot {snapshot_id}.")
    if action == "restore":
        own["settings"] = copy.deepcopy(shots[snapshot_id]["settings"])
    else:
        store["snapshots"].remove(shots[snapshot_id])
    return done(action=action, profile=profile, snapshot_id=snapshot_id)


@server.tool("List profiles with their parents.", READS)
def profile_tree() -> Json:
    rows = [
        {"name": name, "parent": own["parent"], "locked": own["locked"], "own_settings": len(own["settings"])}
        for name, own in profiles.items()
    ]
    return {"status": "success", "profiles": rows}


@server.tool(
    "Look up one effective setting and where it comes from.",
    READS,
    key=KEY,
    profile=PROFILE,
    reveal=boolean("Show a secret's value", default=False),
)
def lookup(key: str, profile: str, reveal: bool) -> Json:
    if not (entry := effective(profile).get(key)):
        raise Refusal(f"'{key}' is not set in '{profile}' or its ancestors.")
    return {"status": "success", "setting": entry if reveal else masked(entry)}


@server.tool(
    "All effective settings of a profile, secrets masked.",
    READS,
    profile=PROFILE,
    prefix=string("Only keys that start with this", default=""),
)
def resolve(profile: str, prefix: str) -> Json:
    rows = [masked(entry) for key, entry in sorted(effective(profile).items()) if key.startswith(prefix)]
    return {"status": "success", "count": len(rows), "settings": rows}


@server.tool("The keys whose effective values differ between two profiles.", READS, left=NAME, right=NAME)
def diff_profiles(left: str, right: str) -> Json:
    a, b = effective(left), effective(right)
    rows = [
        {"key": key, "left": masked(a.get(key)), "right": masked(b.get(key))}
        for key in sorted({*a, *b})
        if a.get(key, {}).get("value") != b.get(key, {}).get("value")
    ]
    return {"status": "success", "differences": rows}


server.serve()
