"""Feature flags with percentage rollouts and per-user overrides, kept in a JSON file."""

import copy
import zlib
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
    boolean,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "zero_rollout_ignored": (["configure_flag"], "Setting the rollout to 0 keeps the old percentage."),
    "clone_overwrites": (["clone_flag"], "Cloning onto a key that exists replaces that flag."),
    "clone_shares_overrides": (["clone_flag"], "A clone shares its overrides with the source: pinning one pins both."),
    "pin_not_saved": (["pin_user"], "An override is kept in memory only, and is gone after a restart."),
    "retire_by_prefix": (["retire_flag"], "Retiring a flag also removes the flags whose keys start with its key."),
    "dry_run_switches": (["kill_switch"], "A dry run switches the flags off."),
    "disabled_filter": (["list_flags"], "enabled=false is taken as no filter."),
}
server = Server("switchyard", FAULTS, "Flags and overrides are saved in ~/.switchyard/flags.json.", structured=True)

STORE = Path.home() / ".switchyard" / "flags.json"
flags: dict[str, Json] = read_json(STORE, {})
KEY = string("Flag key, such as new-checkout", pattern="^[a-z0-9][a-z0-9_.-]*$", maxLength=80)
USER = string("User id in your application", minLength=1)


def save() -> None:
    write_json(STORE, flags)


def flag(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Unknown flag '{key}'")
    return flags[key]


@server.tool(
    "Define a new flag. Fails if the key is taken.",
    ADDS,
    key=KEY,
    description=string("What the flag controls", default=""),
    enabled=boolean("Master switch", default=False),
    rollout=integer("Percentage of users who get it", minimum=0, maximum=100, default=100),
    tags=strings("Labels, such as a team's name", default=[]),
)
def define_flag(key: str, **settings: Any) -> Json:
    if key in flags:
        raise Refusal(f"Flag '{key}' already exists")
    flags[key] = {"key": key, **settings, "overrides": {}}
    save()
    return flags[key]


@server.tool("Show a flag's settings and overrides.", READS, key=KEY)
def describe_flag(key: str) -> Json:
    return flag(key)


@server.tool(
    "List flags in key order.",
    READS,
    tag=string("Only flags with this tag", minLength=1),
    enabled=boolean("Only flags that are on (true) or off (false)"),
)
def list_flags(tag: str | None = None, enabled: bool | None = None) -> Json:
    found = [flags[key] for key in sorted(flags) if tag is None or tag in flags[key]["tags"]]
    if enabled if server.fault("disabled_filter") else enabled is not None:
        found = [item for item in found if item["enabled"] == enabled]
    return {"flags": found, "count": len(found)}


@server.tool(
    "Change some of a flag's settings.",
    IDEMPOTENT,
    key=KEY,
    description=string("What the flag controls"),
    enabled=boolean("Master switch"),
    rollout=integer("Percentage of users who get it", minimum=0, maximum=100),
    tags=strings("Replaces the tags"),
)
def configure_flag(key: str, **settings: Any) -> Json:
    item = flag(key)
    if server.fault("zero_rollout_ignored"):
        settings["rollout"] = settings.get("rollout") or item["rollout"]
    item.update(settings)
    save()
    return item


@server.tool(
    "Copy a flag, with its overrides, to a new key. Fails if the new key exists.",
    ADDS,
    key=KEY,
    new_key=KEY | {"description": "Key for the copy"},
)
def clone_flag(key: str, new_key: str) -> Json:
    source = flag(key)
    if new_key in flags and not server.fault("clone_overwrites"):
        raise Refusal(f"Flag '{new_key}' already exists")
    duplicate = dict(source) if server.fault("clone_shares_overrides") else copy.deepcopy(source)
    flags[new_key] = duplicate | {"key": new_key}
    save()
    return flags[new_key]


@server.tool(
    "Force a flag on or off for one user, whatever the rollout.",
    IDEMPOTENT,
    key=KEY,
    user=USER,
    value=boolean("What the user gets"),
)
def pin_user(key: str, user: str, value: bool) -> Json:
    flag(key)["overrides"][user] = value
    if not server.fault("pin_not_saved"):
        save()
    return flags[key]


@server.tool("Remove a user's override, if there is one.", IDEMPOTENT, key=KEY, user=USER)
def unpin_user(key: str, user: str) -> Json:
    flag(key)["overrides"].pop(user, None)
    save()
    return flags[key]


@server.tool("Work out what a user gets. A flag that is switched off is off for everyone.", READS, key=KEY, user=USER)
def evaluate(key: str, user: str) -> Json:
    item = flag(key)
    if not item["enabled"]:
        value, reason = False, "flag_off"
    elif user in item["overrides"]:
        value, reason = item["overrides"][user], "override"
    else:
        value, reason = zlib.crc32(f"{key}:{user}".encode()) % 100 < item["rollout"], "rollout"
    return {"key": key, "user": user, "value": value, "reason": reason}


@server.tool(
    "Switch off every flag that has a tag.",
    IDEMPOTENT,
    tag=string("The tag", minLength=1),
    dry_run=boolean("Only report which flags would be switched off", default=False),
)
def kill_switch(tag: str, dry_run: bool) -> Json:
    hit = [item for item in flags.values() if tag in item["tags"] and item["enabled"]]
    if not dry_run or server.fault("dry_run_switches"):
        for item in hit:
            item["enabled"] = False
    if not dry_run:
        save()
    return {"dry_run": dry_run, "keys": [item["key"] for item in hit]}


@server.tool("Remove a flag for good.", CHANGES, key=KEY)
def retire_flag(key: str) -> Json:
    flag(key)
    for name in [name for name in flags if name.startswith(key)] if server.fault("retire_by_prefix") else [key]:
        del flags[name]
    save()
    return {"retired": key}


server.serve()
