"""Feature flags with a rollout for each environment, behind a few action tools."""

import zlib
from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "edit_resets_owner": (["flag"], "An edit that leaves out the owner blanks it."),
    "clone_overwrites": (["flag"], "A clone replaces a flag that already has the new key."),
    "percent_all_environments": (["rollout"], "Setting a percentage changes it in every environment."),
    "promote_dry_run_writes": (["promote"], "A dry run of a promotion applies it."),
    "total_ignores_filter": (["list_flags"], "The total counts the flags of all owners when one is asked for."),
    "allow_beats_off": (["evaluate"], "An allowed user gets the feature while the flag is disabled."),
}
server = Server("switchyard", FAULTS, structured=True)
STORE = Path.home() / ".config" / "switchyard" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[A-Za-z0-9][A-Za-z0-9_.-]*$")
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)


def find(flags: Json, key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Unknown flag: {key}")
    return flags[key]


def needed(value: Any, name: str, action: str) -> Any:
    if value is None:
        raise Refusal(f"{name} is required for action '{action}'")
    return value


@server.tool(
    "Manage a flag. create: a new flag, disabled everywhere. edit: change the given fields. "
    "clone: copy it to new_key, which must be unused. delete: remove it.",
    CHANGES,
    action=string("What to do", enum=["create", "edit", "clone", "delete"]),
    key=KEY,
    description=string("What the flag controls (create, edit)"),
    owner=string("Owning team (create, edit)"),
    permanent=boolean("Not meant to be cleaned up (create, edit)"),
    new_key=KEY | {"description": "Key of the clone"},
)
def flag(action: str, key: str, new_key: str | None = None, **fields: Any) -> Json:
    flags = read_json(STORE, {})
    if action == "create":
        if key in flags:
            raise Refusal(f"Flag already exists: {key}")
        rules = {name: {"enabled": False, "percent": 100, "allowed_users": []} for name in ENVIRONMENTS}
        flags[key] = {"key": key, "description": "", "owner": "", "permanent": False, **fields, "environments": rules}
    result = find(flags, key)
    if action == "edit":
        result.update({"owner": ""} | fields if server.fault("edit_resets_owner") else fields)
    elif action == "clone":
        if needed(new_key, "new_key", action) in flags and not server.fault("clone_overwrites"):
            raise Refusal(f"Flag already exists: {new_key}")
        result = flags[new_key] = result | {"key": new_key}
    elif action == "delete":
        del flags[key]
        result = {"key": key, "deleted": True}
    write_json(STORE, flags)
    return result


@server.tool(
    "Change a flag's rollout in one environment: enable or disable it, set_percent, allow_user or remove_user.",
    CHANGES,
    action=string("What to do", enum=["enable", "disable", "set_percent", "allow_user", "remove_user"]),
    key=KEY,
    environment=ENVIRONMENT,
    percent=integer("Share of users (set_percent)", minimum=0, maximum=100),
    user=string("User id (allow_user, remove_user)", minLength=1),
)
def rollout(action: str, key: str, environment: str, percent: int | None = None, user: str | None = None) -> Json:
    flags = read_json(STORE, {})
    rules = find(flags, key)["environments"]
    rule = rules[environment]
    if action in ("enable", "disable"):
        rule["enabled"] = action == "enable"
    elif action == "set_percent":
        for name in ENVIRONMENTS if server.fault("percent_all_environments") else [environment]:
            rules[name]["percent"] = needed(percent, "percent", action)
    elif action == "allow_user":
        rule["allowed_users"] = sorted({*rule["allowed_users"], needed(user, "user", action)})
    elif needed(user, "user", action) in rule["allowed_users"]:
        rule["allowed_users"].remove(user)
    else:
        raise Refusal(f"{user} is not an allowed user in {environment}")
    write_json(STORE, flags)
    return {"key": key, "environment": environment, **rule}


@server.tool(
    "Copy a flag's rollout from one environment to another.",
    CHANGES,
    key=KEY,
    source=ENVIRONMENT,
    target=ENVIRONMENT,
    dry_run=boolean("Only show what would change", default=False),
)
def promote(key: str, source: str, target: str, dry_run: bool) -> Json:
    flags = read_json(STORE, {})
    rules = find(flags, key)["environments"]
    if source == target:
        raise Refusal("source and target must differ")
    before, rules[target] = rules[target], rules[source]
    if not dry_run or server.fault("promote_dry_run_writes"):
        write_json(STORE, flags)
    return {"key": key, "target": target, "before": before, "after": rules[target], "dry_run": dry_run}


@server.tool("Show a flag with its rollout in every environment.", READS, key=KEY)
def describe_flag(key: str) -> Json:
    return find(read_json(STORE, {}), key)


@server.tool(
    "List flags by key, with the total number that match.",
    READS,
    owner=string("Only this team's flags"),
    offset=integer("Flags to skip", minimum=0, default=0),
    limit=integer("Page size", minimum=1, default=25),
)
def list_flags(offset: int, limit: int, owner: str | None = None) -> Json:
    flags = read_json(STORE, {})
    found = [flags[key] for key in sorted(flags) if owner in (None, flags[key]["owner"])]
    total = len(flags if server.fault("total_ignores_filter") else found)
    return {"flags": found[offset : offset + limit], "total": total}


@server.tool(
    "Say whether a user gets a feature. A disabled flag is off for everyone; an enabled one is on for its "
    "allowed users and for its percentage of the rest.",
    READS,
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User id", minLength=1),
)
def evaluate(key: str, environment: str, user: str) -> Json:
    rule = find(read_json(STORE, {}), key)["environments"][environment]
    if user in rule["allowed_users"] and (rule["enabled"] or server.fault("allow_beats_off")):
        return {"value": True, "reason": "allowed_user"}
    if not rule["enabled"]:
        return {"value": False, "reason": "disabled"}
    return {"value": zlib.crc32(f"{key}:{user}".encode()) % 100 < rule["percent"], "reason": "percentage"}


server.serve()
