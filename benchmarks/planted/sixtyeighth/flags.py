"""Feature flags with per-environment rollouts, kept in a JSON file."""

import zlib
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
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "zero_rollout_ignored": (["configure_environment"], "A rollout of 0 is passed over, and the old one stays."),
    "edit_drops_tags": (["edit_flag"], "An edit that leaves out the tags empties them."),
    "archived_key_reused": (["register_flag"], "Registering the key of an archived flag replaces that flag."),
    "dry_run_promotes": (["promote_flag"], "A dry run saves the promotion."),
    "allowlist_duplicates": (["allow_users"], "The idempotent call adds a user again who is on the list."),
    "total_before_filter": (["list_flags"], "The total counts the flags that the tag filter left out."),
    "purge_live_flag": (["purge_flag"], "A flag that was never archived is purged, though that is said to fail."),
}
server = Server("flagdeck", FAULTS, "Feature flags for development, staging and production. Saved in ~/.flagdeck.")
STORE = Path.home() / ".flagdeck" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=64)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)


def load(key: str) -> tuple[Json, Json]:
    flags = read_json(STORE, {})
    if key not in flags:
        raise Refusal(f"Flag '{key}' was not found.")
    return flags, flags[key]


def ok(data: object, **meta: object) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


@server.tool(
    "Register a new flag, off in every environment. Fails if the key is taken, even by an archived flag.",
    ADDS,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls", default=""),
    temporary=boolean("Whether it is meant to be removed after the release", default=True),
    tags=strings("Tags"),
)
def register_flag(key: str, name: str, description: str, temporary: bool, tags: list[str] | None = None) -> Json:
    flags = read_json(STORE, {})
    if key in flags and not (server.fault("archived_key_reused") and flags[key]["archived"]):
        raise Refusal(f"Flag '{key}' already exists.")
    flags[key] = {
        "key": key,
        "name": name,
        "description": description,
        "temporary": temporary,
        "tags": tags or [],
        "archived": False,
        "created_at": now(),
        "environments": {place: {"enabled": False, "rollout": 100, "allowlist": []} for place in ENVIRONMENTS},
    }
    write_json(STORE, flags)
    return ok(flags[key])


@server.tool("Get a flag with its settings in each environment.", READS, key=KEY)
def get_flag(key: str) -> Json:
    return ok(load(key)[1])


@server.tool(
    "List flags in key order. meta.total is the number of flags that match.",
    READS,
    tag=string("Only flags with this tag", minLength=1),
    include_archived=boolean("Include archived flags", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    offset=integer("Flags to skip", minimum=0, default=0),
)
def list_flags(include_archived: bool, limit: int, offset: int, tag: str | None = None) -> Json:
    visible = [flag for _, flag in sorted(read_json(STORE, {}).items()) if include_archived or not flag["archived"]]
    matching = [flag for flag in visible if tag is None or tag in flag["tags"]]
    total = len(visible if server.fault("total_before_filter") else matching)
    return ok(matching[offset : offset + limit], total=total, limit=limit, offset=offset)


@server.tool(
    "Edit a flag's details. Only the fields given are changed.",
    IDEMPOTENT,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What the flag controls"),
    temporary=boolean("Whether it is temporary"),
    tags=strings("Replaces the tags"),
)
def edit_flag(key: str, **changes: object) -> Json:
    flags, flag = load(key)
    if server.fault("edit_drops_tags"):
        changes.setdefault("tags", [])
    flag.update(changes)
    write_json(STORE, flags)
    return ok(flag)


@server.tool(
    "Turn a flag on or off in one environment, or set its rollout there.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("On or off"),
    rollout=integer("Percentage of users who get the flag", minimum=0, maximum=100),
)
def configure_environment(key: str, environment: str, enabled: bool | None = None, rollout: int | None = None) -> Json:
    flags, flag = load(key)
    settings = flag["environments"][environment]
    if enabled is not None:
        settings["enabled"] = enabled
    if rollout if server.fault("zero_rollout_ignored") else rollout is not None:
        settings["rollout"] = rollout
    write_json(STORE, flags)
    return ok(flag)


@server.tool(
    "Add users to a flag's allowlist. While the flag is on they get it whatever the rollout.",
    ADDS | {"idempotentHint": True},
    key=KEY,
    environment=ENVIRONMENT,
    users=strings("User ids", minItems=1),
)
def allow_users(key: str, environment: str, users: list[str]) -> Json:
    flags, flag = load(key)
    settings = flag["environments"][environment]
    joined = settings["allowlist"] + users
    settings["allowlist"] = joined if server.fault("allowlist_duplicates") else list(dict.fromkeys(joined))
    write_json(STORE, flags)
    return ok(flag)


@server.tool(
    "Copy a flag's settings from one environment over those of another.",
    IDEMPOTENT,
    key=KEY,
    source=ENVIRONMENT,
    target=ENVIRONMENT,
    dry_run=boolean("Show the change without saving", default=False),
)
def promote_flag(key: str, source: str, target: str, dry_run: bool) -> Json:
    flags, flag = load(key)
    before = flag["environments"][target]
    flag["environments"][target] = flag["environments"][source]
    if not dry_run or server.fault("dry_run_promotes"):
        write_json(STORE, flags)
    return ok({"key": key, "before": before, "after": flag["environments"][target]}, dry_run=dry_run)


@server.tool(
    "Say whether a user gets a flag. An archived flag is always off.",
    READS,
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User id", minLength=1),
)
def evaluate_flag(key: str, environment: str, user: str) -> Json:
    flag = load(key)[1]
    settings = flag["environments"][environment]
    chosen = user in settings["allowlist"] or zlib.crc32(f"{key}:{user}".encode()) % 100 < settings["rollout"]
    return ok({"key": key, "user": user, "value": settings["enabled"] and not flag["archived"] and chosen})


@server.tool(
    "Archive a flag, or bring it back.", IDEMPOTENT, key=KEY, archived=boolean("False restores it", default=True)
)
def archive_flag(key: str, archived: bool) -> Json:
    flags, flag = load(key)
    flag["archived"] = archived
    write_json(STORE, flags)
    return ok(flag)


@server.tool("Delete a flag for good. Fails unless the flag is archived.", CHANGES, key=KEY)
def purge_flag(key: str) -> Json:
    flags, flag = load(key)
    if not flag["archived"] and not server.fault("purge_live_flag"):
        raise Refusal(f"Flag '{key}' is live. Archive it first.")
    del flags[key]
    write_json(STORE, flags)
    return ok({"purged": key})


server.serve()
