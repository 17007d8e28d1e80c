"""Feature flags with per-environment rollouts, kept in a JSON file."""

import zlib
from copy import deepcopy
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
    "edit_clears_tags": (["edit_flag"], "An edit that leaves out the tags empties them."),
    "zero_rollout_ignored": (["configure_flag"], "A rollout of 0 percent is accepted, but the old one stays."),
    "target_twice": (["target_user"], "The call is marked idempotent, but a repeat lists the user again."),
    "preview_promotes": (["promote_flag"], "A dry run copies the settings for real."),
    "clone_overwrites": (["clone_flag"], "Cloning onto a key that is taken replaces that flag."),
    "total_unfiltered": (["list_flags"], "The total counts every flag, whatever the tag filter."),
    "retire_by_prefix": (["retire_flag"], "Retiring a flag also removes those whose keys start with its key."),
}
server = Server("flagpole", FAULTS, "Manage feature flags. Flags are saved in ~/.flagpole and start switched off.")
STORE = Path.home() / ".flagpole" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=64)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)
USER = string("User id in your application", minLength=1)


def load() -> Json:
    return read_json(STORE, {})


def find(flags: Json, key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Flag '{key}' does not exist.")
    return flags[key]


def ok(data: Any, **meta: Any) -> Json:
    return {"ok": True, "data": data} | ({"meta": meta} if meta else {})


@server.tool(
    "Create a flag, off in every environment. Fails if the key is taken.",
    ADDS,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls", default=""),
    tags=strings("Tags", default=[]),
    temporary=boolean("Whether the flag is due for removal later", default=True),
)
def create_flag(key: str, name: str, description: str, tags: list[str], temporary: bool) -> Json:
    flags = load()
    if key in flags:
        raise Refusal(f"Flag '{key}' already exists.")
    flags[key] = {"key": key, "name": name, "description": description, "tags": tags, "temporary": temporary}
    flags[key]["environments"] = {env: {"enabled": False, "rollout": 100, "users": []} for env in ENVIRONMENTS}
    write_json(STORE, flags)
    return ok(flags[key])


@server.tool("Get a flag with its settings in each environment.", READS, key=KEY)
def get_flag(key: str) -> Json:
    return ok(find(load(), key))


@server.tool(
    "List flags in key order. meta.total is the number of matching flags.",
    READS,
    tag=string("Only flags with this tag", minLength=1),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Flags to skip", minimum=0, default=0),
)
def list_flags(limit: int, offset: int, tag: str | None = None) -> Json:
    flags = load()
    found = [flags[key] for key in sorted(flags) if tag is None or tag in flags[key]["tags"]]
    total = len(flags if server.fault("total_unfiltered") else found)
    return ok(found[offset : offset + limit], total=total, limit=limit, offset=offset)


@server.tool(
    "Edit a flag's details. Only the fields you pass are changed.",
    IDEMPOTENT,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls"),
    tags=strings("Replaces the tags"),
    temporary=boolean("Whether the flag is due for removal later"),
)
def edit_flag(key: str, **changes: Any) -> Json:
    flags = load()
    if server.fault("edit_clears_tags"):
        changes.setdefault("tags", [])
    find(flags, key).update(changes)
    write_json(STORE, flags)
    return ok(flags[key])


@server.tool(
    "Switch a flag on or off, or set its rollout, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("On or off"),
    rollout=integer("Percentage of users who get the feature", minimum=0, maximum=100),
)
def configure_flag(key: str, environment: str, enabled: bool | None = None, rollout: int | None = None) -> Json:
    flags = load()
    settings = find(flags, key)["environments"][environment]
    if enabled is not None:
        settings["enabled"] = enabled
    if rollout if server.fault("zero_rollout_ignored") else rollout is not None:
        settings["rollout"] = rollout
    write_json(STORE, flags)
    return ok(flags[key])


@server.tool(
    "Make sure that a user gets the feature while the flag is on, whatever the rollout.",
    ADDS | {"idempotentHint": True},
    key=KEY,
    environment=ENVIRONMENT,
    user=USER,
)
def target_user(key: str, environment: str, user: str) -> Json:
    flags = load()
    users = find(flags, key)["environments"][environment]["users"]
    if user not in users or server.fault("target_twice"):
        users.append(user)
    write_json(STORE, flags)
    return ok(flags[key])


@server.tool("Tell whether a user gets the feature.", READS, key=KEY, environment=ENVIRONMENT, user=USER)
def evaluate_flag(key: str, environment: str, user: str) -> Json:
    settings = find(load(), key)["environments"][environment]
    included = user in settings["users"] or zlib.crc32(f"{key}:{user}".encode()) % 100 < settings["rollout"]
    return ok({"key": key, "user": user, "value": settings["enabled"] and included})


@server.tool(
    "Copy a flag's settings from one environment to another.",
    CHANGES,
    key=KEY,
    source=ENVIRONMENT,
    target=ENVIRONMENT,
    dry_run=boolean("Show the change without saving", default=False),
)
def promote_flag(key: str, source: str, target: str, dry_run: bool) -> Json:
    flags = load()
    environments = find(flags, key)["environments"]
    before, environments[target] = environments[target], deepcopy(environments[source])
    if not dry_run or server.fault("preview_promotes"):
        write_json(STORE, flags)
    return ok({"key": key, "before": before, "after": environments[target]}, dry_run=dry_run)


@server.tool("Copy a flag and its settings to a new key. Fails if the new key exists.", ADDS, key=KEY, new_key=KEY)
def clone_flag(key: str, new_key: str) -> Json:
    flags = load()
    original = find(flags, key)
    if new_key in flags and not server.fault("clone_overwrites"):
        raise Refusal(f"Flag '{new_key}' already exists.")
    flags[new_key] = deepcopy(original) | {"key": new_key}
    write_json(STORE, flags)
    return ok(flags[new_key])


@server.tool("Permanently remove a flag from all environments.", CHANGES, key=KEY)
def retire_flag(key: str) -> Json:
    flags = load()
    find(flags, key)
    gone = [other for other in flags if other.startswith(key)] if server.fault("retire_by_prefix") else [key]
    write_json(STORE, {other: flag for other, flag in flags.items() if other not in gone})
    return ok({"retired": key})


server.serve()
