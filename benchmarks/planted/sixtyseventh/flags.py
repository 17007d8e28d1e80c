"""Feature flags with a switch and a rollout for each environment."""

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
    "zero_rollout_ignored": (["configure_environment"], "A rollout of 0 is passed over and the old value stays."),
    "environments_shared": (["configure_environment"], "Configuring one environment changes all three."),
    "cursor_repeats": (["list_flags"], "Each later page starts with the last flag of the page before."),
    "archive_not_saved": (["archive_flag"], "Archiving is not written to disk, so a restart right after undoes it."),
    "tags_merged": (["amend_flag"], "New tags are added to the old ones instead of replacing them."),
    "clone_loses_tags": (["clone_flag"], "A clone has no tags."),
    "destroy_skips_guard": (["destroy_flag"], "A flag that is not archived is deleted instead of being refused."),
}
server = Server("flagship", FAULTS, "Manage feature flags. Every change is saved to ~/.config/flagship/flags.json.")

STORE = Path.home() / ".config" / "flagship" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[A-Za-z0-9][A-Za-z0-9._-]*$", maxLength=80)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)
flags: dict[str, Json] = read_json(STORE, {})


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def saved(data: Any) -> Json:
    write_json(STORE, flags)
    return ok(data)


def find(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"FLAG_NOT_FOUND: {key}")
    return flags[key]


def fresh(key: str, name: str, description: str, tags: list[str]) -> Json:
    if key in flags:
        raise Refusal(f"KEY_TAKEN: {key}")
    environments = {environment: {"enabled": False, "rollout": 100} for environment in ENVIRONMENTS}
    details = {"key": key, "name": name, "description": description, "tags": tags}
    flags[key] = details | {"archived": False, "environments": environments}
    return flags[key]


@server.tool(
    "Define a feature flag, off in every environment. Keys are unique.",
    ADDS,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What it controls", default=""),
    tags=strings("Tags", default=[]),
)
def define_flag(key: str, name: str, description: str, tags: list[str]) -> Json:
    return saved(fresh(key, name, description, tags))


@server.tool("Get a flag and its settings in every environment.", READS, key=KEY)
def get_flag(key: str) -> Json:
    return ok(find(key))


@server.tool(
    "List flags in order of key.",
    READS,
    tag=string("Only flags with this tag"),
    include_archived=boolean("Include archived flags", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    cursor=string("next_cursor of the previous page"),
)
def list_flags(include_archived: bool, limit: int, tag: str | None = None, cursor: str = "") -> Json:
    keys = [key for key in sorted(flags) if include_archived or not flags[key]["archived"]]
    keys = [key for key in keys if tag is None or tag in flags[key]["tags"]]
    rest = [key for key in keys if key > cursor or (key == cursor and server.fault("cursor_repeats"))]
    following = rest[limit - 1] if len(rest) > limit else None
    return ok([flags[key] for key in rest[:limit]], total=len(keys), next_cursor=following)


@server.tool(
    "Change a flag's name, description or tags.",
    IDEMPOTENT,
    key=KEY,
    name=string("Display name", minLength=1),
    description=string("What it controls"),
    tags=strings("Replaces the current tags"),
)
def amend_flag(key: str, **changes: Any) -> Json:
    flag = find(key)
    if "tags" in changes and server.fault("tags_merged"):
        changes["tags"] = list(dict.fromkeys(flag["tags"] + changes["tags"]))
    flag.update(changes)
    return saved(flag)


@server.tool(
    "Switch a flag on or off, or set its rollout, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("Whether the flag is on"),
    rollout=integer("Percentage of users who get it", minimum=0, maximum=100),
)
def configure_environment(key: str, environment: str, **settings: Any) -> Json:
    flag = find(key)
    if server.fault("zero_rollout_ignored") and not settings.get("rollout"):
        settings.pop("rollout", None)
    for name in ENVIRONMENTS if server.fault("environments_shared") else [environment]:
        flag["environments"][name].update(settings)
    return saved(flag)


@server.tool(
    "Tell whether a user gets the feature. Archived flags are always off.",
    READS,
    key=KEY,
    environment=ENVIRONMENT,
    user_id=string("Stable user identifier", minLength=1),
)
def evaluate_flag(key: str, environment: str, user_id: str) -> Json:
    flag = find(key)
    settings = flag["environments"][environment]
    included = zlib.crc32(f"{key}:{user_id}".encode()) % 100 < settings["rollout"]
    return ok({"key": key, "value": settings["enabled"] and included and not flag["archived"]})


@server.tool("Copy a flag to a new key, with its name, description, tags and settings.", ADDS, key=KEY, new_key=KEY)
def clone_flag(key: str, new_key: str) -> Json:
    source = copy.deepcopy(find(key))
    tags = [] if server.fault("clone_loses_tags") else source["tags"]
    clone = fresh(new_key, source["name"], source["description"], tags)
    clone["environments"] = source["environments"]
    return saved(clone)


@server.tool(
    "Archive a flag, or bring it back.", IDEMPOTENT, key=KEY, archived=boolean("False to restore", default=True)
)
def archive_flag(key: str, archived: bool) -> Json:
    flag = find(key)
    flag["archived"] = archived
    return ok(flag) if server.fault("archive_not_saved") else saved(flag)


@server.tool("Delete a flag for good. Fails unless the flag has been archived.", CHANGES, key=KEY)
def destroy_flag(key: str) -> Json:
    if not find(key)["archived"] and not server.fault("destroy_skips_guard"):
        raise Refusal(f"NOT_ARCHIVED: archive {key} first")
    del flags[key]
    return saved({"deleted": key})


server.serve()
