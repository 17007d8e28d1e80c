"""Feature flags held in memory, managed through one tool with an action argument."""

import copy
from typing import Any

from stdio import IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "create_overwrites": (["manage_flag"], "Creating a flag with a taken key replaces it instead of failing."),
    "cannot_disable": (["manage_flag"], "An update with enabled=false is ignored."),
    "clone_shares_users": (["manage_flag", "allow_user"], "A clone shares its allow list with the original."),
    "allow_twice": (["allow_user"], "Allowing a user twice lists the user twice, although the tool is idempotent."),
    "delete_by_prefix": (["manage_flag"], "Deleting a flag also deletes the flags whose keys start with its key."),
    "limit_before_filter": (["list_flags"], "The limit is applied before the tag filter, so matches are missed."),
}
server = Server("flagpole", FAULTS, "A sandbox for feature flags. Everything is in memory and ends with the process.")
flags: dict[str, Json] = {}
KEY = string("The flag's key", minLength=1, maxLength=100)


def find(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Flag '{key}' does not exist.")
    return flags[key]


def create(key: str, fields: Json) -> Json:
    if key in flags and not server.fault("create_overwrites"):
        raise Refusal(f"Flag '{key}' already exists.")
    flags[key] = {"key": key, "description": "", "enabled": False, "rollout": 100, "tags": [], "users": []} | fields
    return flags[key]


def update(key: str, fields: Json) -> Json:
    if server.fault("cannot_disable") and not fields.get("enabled"):
        fields.pop("enabled", None)
    find(key).update(fields)
    return flags[key]


def clone(key: str, new_key: str | None, fields: Json) -> Json:
    source = find(key)
    if new_key is None:
        raise Refusal("new_key is required for clone.")
    if new_key in flags:
        raise Refusal(f"Flag '{new_key}' already exists.")
    twin = dict(source) if server.fault("clone_shares_users") else copy.deepcopy(source)
    flags[new_key] = twin | fields | {"key": new_key}
    return flags[new_key]


def delete(key: str) -> Json:
    find(key)
    doomed = [other for other in flags if other.startswith(key)] if server.fault("delete_by_prefix") else [key]
    for other in doomed:
        del flags[other]
    return {"key": key, "deleted": True}


@server.tool(
    "Manage one feature flag. create fails if the key is taken; get returns the flag; update changes the given "
    "fields; clone makes an independent copy under new_key; delete removes the flag.",
    action=string("What to do", enum=["create", "get", "update", "clone", "delete"]),
    key=KEY,
    new_key=string("Key of the copy (clone)", minLength=1, maxLength=100),
    description=string("What the flag controls (create, update)"),
    enabled=boolean("Whether the flag is on (create, update)"),
    rollout=integer("Percentage of users who get it (create, update)", minimum=0, maximum=100),
    tags=strings("Tags, replacing the present ones (create, update)"),
)
def manage_flag(action: str, key: str, new_key: str | None = None, **fields: Any) -> Json:
    match action:
        case "create":
            result = create(key, fields)
        case "update":
            result = update(key, fields)
        case "clone":
            result = clone(key, new_key, fields)
        case "delete":
            result = delete(key)
        case _:
            result = find(key)
    return {"ok": True, "data": result}


@server.tool(
    "Put a user on a flag's allow list. Does nothing if the user is on it.",
    IDEMPOTENT,
    key=KEY,
    user=string("User name", minLength=1),
)
def allow_user(key: str, user: str) -> Json:
    users = find(key)["users"]
    if user not in users or server.fault("allow_twice"):
        users.append(user)
    return {"ok": True, "data": flags[key]}


@server.tool(
    "List flags, ordered by key.",
    READS,
    tag=string("Only flags with this tag"),
    limit=integer("Most flags to return", minimum=1, default=50),
)
def list_flags(limit: int, tag: str | None = None) -> Json:
    found = [flags[key] for key in sorted(flags)]
    if server.fault("limit_before_filter"):
        found = found[:limit]
    return {"ok": True, "data": [flag for flag in found if tag is None or tag in flag["tags"]][:limit]}


server.serve()
