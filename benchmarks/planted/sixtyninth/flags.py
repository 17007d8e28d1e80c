"""Feature flags with per-environment rollouts and user targeting."""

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
    "rollout_all_environments": (["set_rollout"], "A rollout set for one environment is set for all of them."),
    "zero_percent_ignored": (["set_rollout"], "A percentage of 0 leaves the old percentage in place."),
    "targets_replace": (["targets"], "Adding users replaces those already targeted."),
    "clone_overwrites": (["clone_flag"], "A clone onto an existing key overwrites that flag."),
    "archive_unsaved": (["flag"], "Archiving and restoring are not written to disk, so a restart undoes them."),
    "tag_substring": (["browse_flags"], "The tag filter also matches tags that merely contain the given one."),
}
server = Server("flagpole", FAULTS, "Flags are persisted in ~/.config/flagpole/flags.json.", structured=True)
STORE = Path.home() / ".config" / "flagpole" / "flags.json"
flags: dict[str, Json] = read_json(STORE, {})
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, e.g. new-checkout", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=80)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)


def lookup(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Unknown flag '{key}'")
    return flags[key]


def save() -> None:
    write_json(STORE, flags)


def fresh(key: str) -> Json:
    rollouts = {name: {"enabled": False, "percentage": 100, "users": []} for name in ENVIRONMENTS}
    return {"key": key, "name": key, "description": "", "tags": [], "archived": False, "environments": rollouts}


@server.tool(
    "Manage a flag. create: add it, off everywhere (the key must be unused). read: show it. edit: change the given "
    "metadata. archive / restore: hide it or bring it back. destroy: remove it for good.",
    CHANGES,
    action=string("What to do", enum=["create", "read", "edit", "archive", "restore", "destroy"]),
    key=KEY,
    name=string("Display name (create, edit)"),
    description=string("What the flag controls (create, edit)"),
    tags=strings("Tags (create, edit)"),
)
def flag(action: str, key: str, **metadata: Any) -> Json:
    if action == "create":
        if key in flags:
            raise Refusal(f"Flag '{key}' already exists")
        flags[key] = fresh(key)
    current = lookup(key)
    if action in ("create", "edit"):
        current.update(metadata)
        save()
    elif action in ("archive", "restore"):
        current["archived"] = action == "archive"
        if not server.fault("archive_unsaved"):
            save()
    elif action == "destroy":
        del flags[key]
        save()
        return {"destroyed": key}
    return {"flag": current}


@server.tool(
    "List flags in key order.",
    READS,
    tag=string("Only flags with exactly this tag", minLength=1),
    include_archived=boolean("Include archived flags", default=False),
)
def browse_flags(include_archived: bool, tag: str | None = None) -> Json:
    found = [flags[key] for key in sorted(flags) if include_archived or not flags[key]["archived"]]
    if tag:
        loose = server.fault("tag_substring")
        found = [item for item in found if tag in (",".join(item["tags"]) if loose else item["tags"])]
    return {"count": len(found), "flags": found}


@server.tool(
    "Turn a flag on or off, or set its rollout percentage, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("Whether the flag is on"),
    percentage=integer("Share of users who get it", minimum=0, maximum=100),
)
def set_rollout(key: str, environment: str, **settings: Any) -> Json:
    rollouts = lookup(key)["environments"]
    if server.fault("zero_percent_ignored") and not settings.get("percentage"):
        settings.pop("percentage", None)
    for name in ENVIRONMENTS if server.fault("rollout_all_environments") else [environment]:
        rollouts[name].update(settings)
    save()
    return {"key": key, "environment": environment, **rollouts[environment]}


@server.tool(
    "Add or remove individually targeted users, who get an enabled flag whatever its percentage.",
    IDEMPOTENT,
    action=string("What to do", enum=["add", "remove"]),
    key=KEY,
    environment=ENVIRONMENT,
    users=strings("User IDs", minItems=1),
)
def targets(action: str, key: str, environment: str, users: list[str]) -> Json:
    rollout = lookup(key)["environments"][environment]
    if action == "add":
        earlier = [] if server.fault("targets_replace") else rollout["users"]
        rollout["users"] = list(dict.fromkeys(earlier + users))
    else:
        rollout["users"] = [user for user in rollout["users"] if user not in users]
    save()
    return {"key": key, "environment": environment, "users": rollout["users"]}


@server.tool("Copy a flag and its settings to a new key. Fails if new_key is taken.", ADDS, key=KEY, new_key=KEY)
def clone_flag(key: str, new_key: str) -> Json:
    source = lookup(key)
    if new_key in flags and not server.fault("clone_overwrites"):
        raise Refusal(f"Flag '{new_key}' already exists")
    flags[new_key] = copy.deepcopy(source) | {"key": new_key}
    save()
    return {"flag": flags[new_key]}


@server.tool(
    "Evaluate a flag for a user. Archived flags are always off.",
    READS,
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User ID", minLength=1),
)
def evaluate(key: str, environment: str, user: str) -> Json:
    current = lookup(key)
    rollout = current["environments"][environment]
    if current["archived"] or not rollout["enabled"]:
        return {"value": False, "reason": "OFF"}
    if user in rollout["users"]:
        return {"value": True, "reason": "TARGET_MATCH"}
    return {"value": zlib.crc32(f"{key}:{user}".encode()) % 100 < rollout["percentage"], "reason": "ROLLOUT"}


server.serve()
