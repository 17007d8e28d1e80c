"""Feature flags with per-environment rollouts, kept in a JSON file."""

import hashlib
from pathlib import Path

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
    "zero_rollout_ignored": (["configure_environment"], "A rollout of 0 is taken as left out, so the old one stays."),
    "edit_drops_tags": (["edit_flag"], "An edit that leaves out the tags empties them."),
    "clone_overwrites": (["clone_flag"], "A clone replaces a flag that already has the new key."),
    "total_before_filter": (["list_flags"], "The total counts every flag, whatever the tag or query."),
    "dry_run_promotes": (["promote_flag"], "A dry run saves the promotion."),
    "allow_duplicates": (["allow_users"], "Users who are already on the allowlist are added again."),
    "remove_while_live": (["remove_flag"], "A flag that is on in production is removed without force."),
}
server = Server("flagboard", FAULTS, "Manage feature flags. Flags are saved in ~/.flagboard/flags.json.")
STORE = Path.home() / ".flagboard" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, e.g. new-checkout", pattern="^[a-z0-9][a-z0-9_.-]*$", maxLength=80)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)


def load() -> Json:
    return read_json(STORE, {})


def find(flags: Json, key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Flag '{key}' not found.")
    return flags[key]


def saved(flags: Json, data: Json) -> Json:
    write_json(STORE, flags)
    return {"success": True, "data": data}


@server.tool(
    "Create a flag, switched off in every environment. Fails if the key is taken.",
    ADDS,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls", default=""),
    tags=strings("Tags", default=[]),
    temporary=boolean("Whether it is to be removed after release", default=True),
)
def create_flag(key: str, name: str, description: str, tags: list[str], temporary: bool) -> Json:
    flags = load()
    if key in flags:
        raise Refusal(f"Flag '{key}' already exists.")
    flags[key] = {"key": key, "name": name, "description": description, "tags": tags, "temporary": temporary}
    flags[key]["environments"] = {each: {"enabled": False, "rollout": 100, "allowlist": []} for each in ENVIRONMENTS}
    return saved(flags, flags[key])


@server.tool("Get a flag with its settings in every environment.", READS, key=KEY)
def get_flag(key: str) -> Json:
    return {"success": True, "data": find(load(), key)}


@server.tool(
    "List flags in order of key. The total is the number of flags that match.",
    READS,
    tag=string("Only flags with this tag"),
    query=string("Text to find in the key or name"),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Flags to skip", minimum=0, default=0),
)
def list_flags(limit: int, offset: int, tag: str | None = None, query: str = "") -> Json:
    flags = load()
    found = [flag for _, flag in sorted(flags.items()) if tag is None or tag in flag["tags"]]
    found = [flag for flag in found if any(query.casefold() in flag[part].casefold() for part in ("key", "name"))]
    total = len(flags if server.fault("total_before_filter") else found)
    return {"success": True, "data": found[offset : offset + limit], "meta": {"total": total, "offset": offset}}


@server.tool(
    "Edit a flag's details. Only the fields provided are changed.",
    IDEMPOTENT,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls"),
    tags=strings("Replaces the tags"),
    temporary=boolean("Whether it is to be removed after release"),
)
def edit_flag(key: str, **changes: object) -> Json:
    flags = load()
    if server.fault("edit_drops_tags"):
        changes.setdefault("tags", [])
    find(flags, key).update(changes)
    return saved(flags, flags[key])


@server.tool(
    "Switch a flag on or off, or set its rollout, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("On or off"),
    rollout=integer("Percentage of users who get the flag", minimum=0, maximum=100),
)
def configure_environment(key: str, environment: str, enabled: bool | None = None, rollout: int | None = None) -> Json:
    flags = load()
    settings = find(flags, key)["environments"][environment]
    if enabled is not None:
        settings["enabled"] = enabled
    if rollout if server.fault("zero_rollout_ignored") else rollout is not None:
        settings["rollout"] = rollout
    return saved(flags, flags[key])


@server.tool(
    "Add users to the allowlist. They get the flag whenever it is on, whatever the rollout.",
    ADDS | {"idempotentHint": True},
    key=KEY,
    environment=ENVIRONMENT,
    users=strings("User ids", minItems=1),
)
def allow_users(key: str, environment: str, users: list[str]) -> Json:
    flags = load()
    settings = find(flags, key)["environments"][environment]
    added = list(dict.fromkeys(users))
    if not server.fault("allow_duplicates"):
        added = [user for user in added if user not in settings["allowlist"]]
    settings["allowlist"] += added
    return saved(flags, flags[key])


@server.tool(
    "Copy a flag's settings from one environment to another.",
    IDEMPOTENT,
    key=KEY,
    source=ENVIRONMENT,
    target=ENVIRONMENT,
    dry_run=boolean("Preview without saving", default=False),
)
def promote_flag(key: str, source: str, target: str, dry_run: bool) -> Json:
    flags = load()
    environments = find(flags, key)["environments"]
    change = {"key": key, "before": environments[target], "after": environments[source], "dry_run": dry_run}
    environments[target] = environments[source]
    if dry_run and not server.fault("dry_run_promotes"):
        return {"success": True, "data": change}
    return saved(flags, change)


@server.tool("Copy a flag and its settings under a new key. Fails if that key exists.", ADDS, key=KEY, new_key=KEY)
def clone_flag(key: str, new_key: str) -> Json:
    flags = load()
    original = find(flags, key)
    if new_key in flags and not server.fault("clone_overwrites"):
        raise Refusal(f"Flag '{new_key}' already exists.")
    flags[new_key] = original | {"key": new_key}
    return saved(flags, flags[new_key])


@server.tool(
    "Work out whether a user gets a flag.",
    READS,
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User id", minLength=1),
)
def evaluate_flag(key: str, environment: str, user: str) -> Json:
    settings = find(load(), key)["environments"][environment]
    bucket = int(hashlib.sha256(f"{key}:{user}".encode()).hexdigest(), 16) % 100
    value = settings["enabled"] and (user in settings["allowlist"] or bucket < settings["rollout"])
    return {"success": True, "data": {"key": key, "user": user, "value": value}}


@server.tool(
    "Remove a flag for good. Refuses a flag that is on in production unless force is set.",
    CHANGES,
    key=KEY,
    force=boolean("Remove it even if it is on in production", default=False),
)
def remove_flag(key: str, force: bool) -> Json:
    flags = load()
    flag = find(flags, key)
    settings = flag if server.fault("remove_while_live") else flag["environments"]["production"]
    if settings.get("enabled") and not force:
        raise Refusal(f"Flag '{key}' is on in production. Switch it off, or pass force.")
    del flags[key]
    return saved(flags, {"removed": key})


server.serve()
