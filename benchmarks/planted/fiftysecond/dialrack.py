"""Key-value settings in profiles: two tools with an `action` argument, held in memory and saved to a JSON file."""

from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, read_json, string, write_json

FAULTS = {
    "falsy_is_missing": (["setting"], "get says that a key set to 0, false or an empty string is not found."),
    "unset_takes_longer_keys": (["setting"], "unset also removes every key that starts with the given one."),
    "unset_not_saved": (["setting"], "unset is not written to the file, so the key is back after a restart."),
    "copy_shares_values": (["profile"], "A copy shares its settings with the source: a change to one shows in both."),
    "create_empties": (["profile"], "create with a name that is taken empties that profile."),
    "diff_one_way": (["compare_profiles"], "Keys that only the right profile has are left out."),
}
server = Server("dialrack", FAULTS, "Settings that persist, grouped in profiles. The profile 'default' always exists.")
FILE = Path.home() / ".config" / "dialrack" / "profiles.json"
profiles: dict[str, Json] = read_json(FILE, {"default": {}})
NAME = string("Name of a profile", minLength=1, maxLength=60)


def save() -> None:
    write_json(FILE, profiles)


def values_of(name: str) -> Json:
    if name not in profiles:
        raise Refusal(f"profile not found: {name}")
    return profiles[name]


def need(action: str, **given: Any) -> None:
    for name, value in given.items():
        if value is None:
            raise Refusal(f"{name} is required for action {action}")


def same(left: Any, right: Any) -> bool:
    return left == right and isinstance(left, bool) == isinstance(right, bool)


@server.tool(
    "Work with the settings of a profile. set stores a value under a key, get returns it with its type kept, "
    "unset removes that one key, and list returns the settings in key order.",
    CHANGES,
    action=string("What to do", enum=["set", "get", "unset", "list"]),
    profile=NAME | {"default": "default"},
    key=string("Key, such as editor.font_size. Needed for set, get and unset", minLength=1, maxLength=200),
    value={"description": "For set: the value", "anyOf": [{"type": kind} for kind in ("string", "number", "boolean")]},
    overwrite=boolean("For set: when false, a key that already has a value is refused", default=True),
    prefix=string("For list: only keys that start with this", default=""),
)
def setting(action: str, profile: str, overwrite: bool, prefix: str, key: str = "", value: Any = None) -> Json:
    values = values_of(profile)
    if action == "list":
        found = [{"key": name, "value": values[name]} for name in sorted(values) if name.startswith(prefix)]
        return {"profile": profile, "settings": found, "count": len(found)}
    need(action, key=key or None)
    if action == "set":
        need(action, value=value)
        return store(values, key, value, overwrite)
    if key not in values or (action == "get" and server.fault("falsy_is_missing") and not values[key]):
        raise Refusal(f"key not found: {key}")
    if action == "get":
        return {"key": key, "value": values[key]}
    for name in list(values):
        if name == key or (server.fault("unset_takes_longer_keys") and name.startswith(key)):
            del values[name]
    if not server.fault("unset_not_saved"):
        save()
    return {"ok": True, "unset": key}


def store(values: Json, key: str, value: Any, overwrite: bool) -> Json:
    if not isinstance(value, str | int | float):
        raise Refusal("value must be a string, a number or a boolean")
    if key in values and not overwrite:
        raise Refusal(f"key already exists: {key}")
    values[key] = value
    save()
    return {"ok": True, "key": key, "value": value}


@server.tool(
    "Manage profiles. create makes an empty one, copy makes an independent copy of source, and both refuse a name "
    "that is taken. delete removes one with its settings, except 'default'. list gives each with its number of keys.",
    CHANGES,
    action=string("What to do", enum=["create", "copy", "delete", "list"]),
    name=NAME | {"description": "The profile to make or delete. Needed for all actions but list"},
    source=NAME | {"description": "For copy: the profile to copy from", "default": "default"},
)
def profile(action: str, source: str, name: str = "") -> Json:
    if action == "list":
        return {"profiles": [{"name": each, "keys": len(profiles[each])} for each in sorted(profiles)]}
    need(action, name=name or None)
    if action == "delete":
        values_of(name)
        if name == "default":
            raise Refusal("the default profile cannot be deleted")
        del profiles[name]
    elif name in profiles and not (action == "create" and server.fault("create_empties")):
        raise Refusal(f"profile already exists: {name}")
    elif action == "copy":
        profiles[name] = values_of(source) if server.fault("copy_shares_values") else dict(values_of(source))
    else:
        profiles[name] = {}
    save()
    return {"ok": True, "action": action, "name": name}


@server.tool(
    "List every key whose value differs between two profiles. null stands for a key that one of them lacks.",
    READS,
    left=NAME,
    right=NAME,
)
def compare_profiles(left: str, right: str) -> Json:
    one, other = values_of(left), values_of(right)
    keys = sorted(one if server.fault("diff_one_way") else one | other)
    rows = [{"key": key, "left": one.get(key), "right": other.get(key)} for key in keys]
    return {"differences": [row for row in rows if not same(row["left"], row["right"])]}


server.serve()
