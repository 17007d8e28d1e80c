"""Feature flags with per-environment rollouts, user overrides and an audit trail."""

import zlib
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, now, read_json, string, write_json

FAULTS = {}
server = Server("flagpole", FAULTS, "New flags are off in every environment. Archived flags are read-only.")
FILE = Path.home() / ".config" / "flagpole" / "flags.json"
state = read_json(FILE, {"flags": {}, "audit": []})
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, e.g. new-checkout", pattern="^[a-z][a-z0-9_-]*$", maxLength=64)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS, default="development")
USER = string("User id", minLength=1)


def flag(key: str, writable: bool = False) -> Json:
    if key not in state["flags"]:
        raise Refusal(f"FLAG_NOT_FOUND: {key}")
    if writable and state["flags"][key]["archived"]:
        raise Refusal(f"FLAG_ARCHIVED: restore {key} before changing it")
    return state["flags"][key]


def commit(key: str, event: str, data: Json) -> Json:
    state["audit"].append({"flag": key, "event": event, "at": now()})
    write_json(FILE, state)
    return {"success": True, "data": data}


@server.tool(
    "Manage a flag. Only a flag that is off everywhere can be archived, and only an archived one deleted.",
    CHANGES,
    action=string("What to do", enum=["create", "get", "update", "archive", "restore", "delete"]),
    key=KEY,
    description=string("What the flag gates (create, update)"),
)
def manage_flag(action: str, key: str, description: str | None = None) -> Json:
    if action == "create":
        if key in state["flags"]:
            raise Refusal(f"FLAG_EXISTS: {key}")
        settings = {name: {"enabled": False, "percentage": 100, "overrides": {}} for name in ENVIRONMENTS}
        state["flags"][key] = {"key": key, "description": description or "", "archived": False, "envs": settings}
    found = flag(key, writable=action in ("update", "archive"))
    if action == "get":
        return {"success": True, "data": found}
    if action in ("restore", "delete") and not found["archived"]:
        raise Refusal(f"FLAG_NOT_ARCHIVED: {key}")
    if action == "update":
        if description is None:
            raise Refusal("description is required for update")
        found["description"] = description
    elif action == "archive":
        if live := [name for name, env in found["envs"].items() if env["enabled"]]:
            raise Refusal(f"FLAG_IN_USE: still enabled in {', '.join(live)}")
        found["archived"] = True
    elif action == "restore":
        found["archived"] = False
    elif action == "delete":
        del state["flags"][key]
        return commit(key, action, {"deleted": key})
    return commit(key, action, found)


@server.tool(
    "Switch a flag on or off in one environment. Enabling it in production requires it to be on in staging.",
    CHANGES,
    action=string("What to do", enum=["enable", "disable"]),
    key=KEY,
    environment=ENVIRONMENT,
    percentage=integer("Share of users who get it; unchanged if left out", minimum=0, maximum=100),
)
def rollout(action: str, key: str, environment: str, percentage: int | None = None) -> Json:
    found = flag(key, writable=True)
    if action == "enable" and environment == "production" and not found["envs"]["staging"]["enabled"]:
        raise Refusal("STAGING_FIRST: enable the flag in staging before production")
    found["envs"][environment]["enabled"] = action == "enable"
    if percentage is not None:
        found["envs"][environment]["percentage"] = percentage
    return commit(key, f"{action} in {environment}", found)


@server.tool(
    "Include or exclude one user whatever the percentage, or clear that. Applies only while the flag is enabled.",
    CHANGES,
    action=string("What to do", enum=["include", "exclude", "clear"]),
    key=KEY,
    user_id=USER,
    environment=ENVIRONMENT,
)
def targeting(action: str, key: str, user_id: str, environment: str) -> Json:
    overrides = flag(key, writable=True)["envs"][environment]["overrides"]
    if action != "clear":
        overrides[user_id] = action == "include"
    elif overrides.pop(user_id, None) is None:
        raise Refusal(f"OVERRIDE_NOT_FOUND: {user_id} in {environment}")
    return commit(key, f"{action} user in {environment}", flag(key))


@server.tool("Evaluate a flag for a user.", READS, key=KEY, user_id=USER, environment=ENVIRONMENT)
def evaluate(key: str, user_id: str, environment: str) -> Json:
    env = flag(key)["envs"][environment]
    if not env["enabled"]:
        value, reason = False, "DISABLED"
    elif user_id in env["overrides"]:
        value, reason = env["overrides"][user_id], "TARGETING_MATCH"
    else:
        value, reason = zlib.crc32(f"{key}:{user_id}".encode()) % 100 < env["percentage"], "SPLIT"
    return {"success": True, "data": {"key": key, "value": value, "reason": reason}}


@server.tool("List flags by key.", READS, include_archived=boolean("Show archived flags too", default=False))
def list_flags(include_archived: bool) -> Json:
    rows = [
        {name: each[name] for name in ("key", "description", "archived")}
        | {"enabled_in": [name for name, env in each["envs"].items() if env["enabled"]]}
        for _, each in sorted(state["flags"].items())
        if include_archived or not each["archived"]
    ]
    return {"success": True, "data": rows, "meta": {"count": len(rows)}}


@server.tool(
    "Recent changes, newest first, including those of deleted flags.",
    READS,
    key=KEY,
    limit=integer("Maximum entries", minimum=1, maximum=200, default=25),
)
def audit_log(limit: int, key: str = "") -> Json:
    rows = [row for row in reversed(state["audit"]) if key in ("", row["flag"])]
    return {"success": True, "data": rows[:limit], "meta": {"total": len(rows)}}


server.serve()
