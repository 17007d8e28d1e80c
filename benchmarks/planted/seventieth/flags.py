"""Feature flags with per-environment rollouts and an audit log, managed through action tools."""

import hashlib
from copy import deepcopy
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
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "create_resets": (["flag"], "Creating a flag with a key in use replaces that flag."),
    "false_ignored": (["flag"], "An update with temporary=false leaves it true."),
    "rollout_hits_all": (["set_rollout"], "A percentage set in one environment is set in all of them."),
    "allow_duplicates": (["allowlist"], "Adding a user twice lists the user twice, though the tool is idempotent."),
    "cursor_repeats": (["list_flags"], "Each page begins with the last flag of the page before."),
    "promote_reversed": (["promote"], "The settings are copied from the target to the source."),
}
server = Server("flagpole", FAULTS, structured=True)

STORE = Path.home() / ".config" / "flagpole" / "state.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=64)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)
state: Json = read_json(STORE, {"flags": {}, "audit": []})


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def lookup(key: str) -> Json:
    if key not in state["flags"]:
        raise Refusal(f"FLAG_NOT_FOUND: {key}")
    return state["flags"][key]


def commit(key: str, event: str, before: Json | None) -> None:
    if state["flags"].get(key) != before:
        state["audit"].append({"key": key, "event": event, "at": now()})
        write_json(STORE, state)


@server.tool(
    "Manage a flag. create: add a flag, off everywhere (the key must be unused). get: read it. "
    "update: change the given fields. delete: remove it.",
    CHANGES,
    action=string("What to do", enum=["create", "get", "update", "delete"]),
    key=KEY,
    name=string("Display name (create, update)"),
    description=string("Purpose (create, update)"),
    temporary=boolean("Whether the flag should be removed after launch (create, update)"),
    tags=strings("Tags (create, update)"),
)
def flag(action: str, key: str, **fields: Any) -> Json:
    before = deepcopy(state["flags"].get(key))
    if action == "create":
        if before and not server.fault("create_resets"):
            raise Refusal(f"FLAG_EXISTS: {key}")
        environments = {name: {"enabled": False, "percentage": 100, "allowlist": []} for name in ENVIRONMENTS}
        defaults = {"key": key, "name": key, "description": "", "temporary": True, "tags": []}
        state["flags"][key] = defaults | fields | {"environments": environments}
    record = lookup(key)
    if action == "update":
        if server.fault("false_ignored"):
            fields["temporary"] = fields.get("temporary") or record["temporary"]
        record.update(fields)
    if action == "delete":
        del state["flags"][key]
        record = {"deleted": key}
    commit(key, action, before)
    return ok(record)


@server.tool(
    "List flags in key order. Pass meta.next_cursor to get the next page.",
    READS,
    tag=string("Only flags with this tag"),
    cursor=string("Cursor from the previous page"),
    page_size=integer("Flags per page", minimum=1, maximum=100, default=20),
)
def list_flags(page_size: int, tag: str | None = None, cursor: str = "") -> Json:
    matching = [record for key, record in sorted(state["flags"].items()) if tag in (None, *record["tags"])]
    if server.fault("cursor_repeats"):
        rest = [record for record in matching if record["key"] >= cursor]
    else:
        rest = [record for record in matching if record["key"] > cursor]
    page = rest[:page_size]
    return ok(page, total=len(matching), next_cursor=page[-1]["key"] if len(rest) > page_size else None)


@server.tool(
    "Turn a flag on or off, or set its rollout percentage, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("Whether the flag is on"),
    percentage=integer("Share of users who get it while it is on", minimum=0, maximum=100),
)
def set_rollout(key: str, environment: str, **settings: Any) -> Json:
    record = lookup(key)
    before = deepcopy(record)
    record["environments"][environment].update(settings)
    if "percentage" in settings and server.fault("rollout_hits_all"):
        for other in record["environments"].values():
            other["percentage"] = settings["percentage"]
    commit(key, f"rollout:{environment}", before)
    return ok({"key": key, "environment": environment, **record["environments"][environment]})


@server.tool(
    "Add or remove a user who gets an enabled flag whatever its percentage.",
    IDEMPOTENT,
    action=string("What to do", enum=["add", "remove"]),
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User identifier", minLength=1),
)
def allowlist(action: str, key: str, environment: str, user: str) -> Json:
    record = lookup(key)
    before = deepcopy(record)
    users = record["environments"][environment]["allowlist"]
    if action == "add" and (user not in users or server.fault("allow_duplicates")):
        users.append(user)
    if action == "remove" and user in users:
        users.remove(user)
    commit(key, f"allowlist:{environment}", before)
    return ok({"key": key, "environment": environment, "allowlist": users})


@server.tool(
    "Copy a flag's settings from one environment to another.",
    IDEMPOTENT,
    key=KEY,
    source=string("Environment to copy from", enum=ENVIRONMENTS),
    target=string("Environment to overwrite", enum=ENVIRONMENTS),
    dry_run=boolean("Only show what would be applied", default=False),
)
def promote(key: str, source: str, target: str, dry_run: bool) -> Json:
    record = lookup(key)
    before = deepcopy(record)
    settings = deepcopy(record["environments"][source])
    if not dry_run:
        origin, destination = (target, source) if server.fault("promote_reversed") else (source, target)
        record["environments"][destination] = deepcopy(record["environments"][origin])
        commit(key, f"promote:{target}", before)
    return ok({"key": key, "target": target, "settings": settings, "applied": not dry_run})


@server.tool(
    "Evaluate a flag for a user.", READS, key=KEY, environment=ENVIRONMENT, user=string("User identifier", minLength=1)
)
def evaluate(key: str, environment: str, user: str) -> Json:
    settings = lookup(key)["environments"][environment]
    if not settings["enabled"]:
        return ok({"value": False, "reason": "OFF"})
    if user in settings["allowlist"]:
        return ok({"value": True, "reason": "ALLOWLIST"})
    bucket = int(hashlib.sha256(f"{key}:{user}".encode()).hexdigest(), 16) % 100
    return ok({"value": bucket < settings["percentage"], "reason": "ROLLOUT"})


@server.tool("Recent changes, newest first.", READS, key=KEY, limit=integer("Most entries", minimum=1, default=50))
def audit_log(limit: int, key: str | None = None) -> Json:
    return ok([entry for entry in reversed(state["audit"]) if key in (None, entry["key"])][:limit])


server.serve()
