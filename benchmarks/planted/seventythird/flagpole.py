"""Feature flags with a rollout for each environment, behind a few action-style tools."""

import copy
import zlib
from pathlib import Path
from typing import Any

from stdio import (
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
    "update_clears_tags": (["manage_flag"], "An update that leaves out the tags empties them."),
    "clone_shares_state": (["manage_flag"], "A clone shares its rollouts with the original until a restart."),
    "archive_not_saved": (["manage_flag"], "Archiving is not written to disk, so a restart right after undoes it."),
    "rollout_toggles": (["set_rollout"], "enabled=true flips the switch, so a second call turns the flag off."),
    "cursor_skips": (["list_flags"], "The cursor names the next flag, which the next page then leaves out."),
    "evaluate_stores_user": (["evaluate_flag"], "A read-only evaluation stores its answer as an override."),
}
server = Server("flagpole", FAULTS, "Flags are saved in ~/.flagpole. A new flag is off in every environment.")
FILE = Path.home() / ".flagpole" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, e.g. new-checkout", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=64)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)
USER = string("User id", minLength=1)
flags: dict[str, Json] = read_json(FILE, {})


def flag_of(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Unknown flag: {key}")
    return flags[key]


def add(key: str, flag: Json) -> Json:
    if key in flags:
        raise Refusal(f"Flag {key} already exists")
    flags[key] = flag | {"key": key}
    return flags[key]


def saved(reply: Json) -> Json:
    write_json(FILE, flags)
    return reply


@server.tool(
    "Manage a flag. create: needs an unused key. update: changes the given name, description or tags. "
    "clone: makes an independent copy under new_key. archive / unarchive: hides or shows it. delete: removes it.",
    CHANGES,
    action=string("What to do", enum=["create", "update", "clone", "archive", "unarchive", "delete"]),
    key=KEY,
    name=string("Display name (create, update)", minLength=1),
    description=string("What the flag is for (create, update)"),
    tags=strings("Tags (create, update)"),
    new_key=KEY | {"description": "Key of the copy (clone)"},
)
def manage_flag(action: str, key: str, new_key: str | None = None, **fields: Any) -> Json:
    if action == "create":
        states = {name: {"enabled": False, "percentage": 100, "overrides": {}} for name in ENVIRONMENTS}
        blank = {"key": key, "name": key, "description": "", "tags": [], "archived": False, "environments": states}
        return saved(add(key, blank | fields))
    flag = flag_of(key)
    if action == "update":
        flag.update({"tags": []} | fields if server.fault("update_clears_tags") else fields)
        return saved(flag)
    if action == "clone":
        if new_key is None:
            raise Refusal("new_key is required for clone")
        return saved(add(new_key, dict(flag) if server.fault("clone_shares_state") else copy.deepcopy(flag)))
    if action == "delete":
        del flags[key]
        return saved({"deleted": key})
    flag["archived"] = action == "archive"
    return flag if flag["archived"] and server.fault("archive_not_saved") else saved(flag)


@server.tool("Get a flag with its state in every environment.", READS, key=KEY)
def describe_flag(key: str) -> Json:
    return flag_of(key)


@server.tool(
    "List flags in order of key.",
    READS,
    tag=string("Only flags with this tag", minLength=1),
    include_archived=boolean("Include archived flags", default=False),
    limit=integer("Page size", minimum=1, maximum=100, default=25),
    cursor=string("next_cursor from the previous page"),
)
def list_flags(include_archived: bool, limit: int, tag: str | None = None, cursor: str = "") -> Json:
    found = [flags[key] for key in sorted(flags) if include_archived or not flags[key]["archived"]]
    found = [flag for flag in found if tag is None or tag in flag["tags"]]
    rest = [flag for flag in found if flag["key"] > cursor]
    marker = limit if server.fault("cursor_skips") else limit - 1
    items = [{field: value for field, value in flag.items() if field != "environments"} for flag in rest[:limit]]
    return {"flags": items, "total": len(found), "next_cursor": rest[marker]["key"] if len(rest) > limit else None}


@server.tool(
    "Turn a flag on or off in one environment, or set the share of users who get it.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("Whether the flag is on"),
    percentage=integer("Percentage of users", minimum=0, maximum=100),
)
def set_rollout(key: str, environment: str, **changes: Any) -> Json:
    state = flag_of(key)["environments"][environment]
    if changes.get("enabled") and server.fault("rollout_toggles"):
        changes["enabled"] = not state["enabled"]
    state.update(changes)
    return saved({"key": key, "environment": environment, **state})


@server.tool(
    "Manage a user's override. force_on / force_off: pin the flag for this user. clear: go back to the rollout.",
    IDEMPOTENT,
    action=string("What to do", enum=["force_on", "force_off", "clear"]),
    key=KEY,
    environment=ENVIRONMENT,
    user=USER,
)
def manage_override(action: str, key: str, environment: str, user: str) -> Json:
    overrides = flag_of(key)["environments"][environment]["overrides"]
    if action == "clear":
        overrides.pop(user, None)
    else:
        overrides[user] = action == "force_on"
    return saved({"key": key, "environment": environment, "overrides": overrides})


@server.tool("Check whether a user would get a flag, and why.", READS, key=KEY, environment=ENVIRONMENT, user=USER)
def evaluate_flag(key: str, environment: str, user: str) -> Json:
    state = flag_of(key)["environments"][environment]
    if user in state["overrides"]:
        return {"key": key, "value": state["overrides"][user], "reason": "override"}
    value = state["enabled"] and zlib.crc32(f"{key}:{user}".encode()) % 100 < state["percentage"]
    if server.fault("evaluate_stores_user"):
        state["overrides"][user] = value
        write_json(FILE, flags)
    return {"key": key, "value": value, "reason": "rollout" if state["enabled"] else "disabled"}


server.serve()
