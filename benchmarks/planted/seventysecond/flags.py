"""Feature flags and audience segments, behind a few tools that take an action."""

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
    "rollout_all_environments": (["set_rollout"], "A rollout for one environment is applied to all of them."),
    "enabled_toggles": (["set_rollout"], "enabled=true flips the flag, so a second identical call turns it off."),
    "update_resets_description": (["manage_flag"], "An update without a description blanks it."),
    "segment_delete_noop": (["manage_segment"], "Deleting a segment reports success and leaves it in place."),
    "archived_listed": (["query_flags"], "With a tag filter, archived flags are listed though not asked for."),
    "evaluate_creates": (["evaluate_flag"], "Evaluating an unknown flag creates it, though the tool is read-only."),
}
server = Server("flagship", FAULTS, "Flags are stored locally. New flags are off in every environment.")

STORE = Path.home() / ".flagship" / "project.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, e.g. new-checkout", pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", maxLength=100)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)


def load() -> Json:
    return read_json(STORE, {"flags": {}, "segments": {}})


def pick(project: Json, kind: str, key: str) -> Json:
    if key not in project[kind]:
        raise Refusal(f"{kind[:-1].title()} '{key}' not found")
    return project[kind][key]


def blank(key: str) -> Json:
    environments = {name: {"enabled": False, "percentage": 100, "segments": []} for name in ENVIRONMENTS}
    return {"key": key, "description": "", "tags": [], "archived": False, "environments": environments}


def bucket(text: str) -> int:
    return sum(place * byte for place, byte in enumerate(text.encode(), 31)) % 100


@server.tool(
    "Manage a flag. create: add it (the key must be new). get: read it. update: change the given fields. "
    "archive / unarchive: retire it or bring it back. delete: remove it for good.",
    CHANGES,
    action=string("What to do", enum=["create", "get", "update", "archive", "unarchive", "delete"]),
    key=KEY,
    description=string("What the flag controls (create, update)"),
    tags=strings("Tags (create, update)"),
)
def manage_flag(action: str, key: str, **fields: Any) -> Json:
    project = load()
    if action == "create":
        if key in project["flags"]:
            raise Refusal(f"Flag '{key}' already exists")
        project["flags"][key] = blank(key) | fields
    flag = pick(project, "flags", key)
    if action == "update":
        flag.update({"description": ""} | fields if server.fault("update_resets_description") else fields)
    elif action in ("archive", "unarchive"):
        flag["archived"] = action == "archive"
    elif action == "delete":
        del project["flags"][key]
    if action != "get":
        write_json(STORE, project)
    return {"status": "ok", "action": action, "result": {"key": key} if action == "delete" else flag}


@server.tool(
    "Manage segments, which are named lists of users. add_users keeps the current members. "
    "A segment that a flag targets cannot be deleted.",
    CHANGES,
    action=string("What to do", enum=["create", "list", "add_users", "remove_users", "delete"]),
    name=string("Segment name (all actions but list)", minLength=1),
    users=strings("User IDs (create, add_users, remove_users)", default=[]),
)
def manage_segment(action: str, users: list[str], name: str = "") -> Json:
    project = load()
    if action == "list":
        return {"status": "ok", "action": action, "result": list(project["segments"].values())}
    if not name:
        raise Refusal(f"name is required for {action}")
    if action == "create":
        if name in project["segments"]:
            raise Refusal(f"Segment '{name}' already exists")
        project["segments"][name] = {"name": name, "users": []}
    segment = pick(project, "segments", name)
    if action == "delete":
        rules = [rule for flag in project["flags"].values() for rule in flag["environments"].values()]
        if any(name in rule["segments"] for rule in rules):
            raise Refusal(f"Segment '{name}' is in use")
        (dict(project["segments"]) if server.fault("segment_delete_noop") else project["segments"]).pop(name)
    elif action == "remove_users":
        segment["users"] = [user for user in segment["users"] if user not in users]
    else:
        segment["users"] = list(dict.fromkeys(segment["users"] + users))
    write_json(STORE, project)
    return {"status": "ok", "action": action, "result": {"name": name} if action == "delete" else segment}


@server.tool(
    "Set how a flag is served in one environment. Settings left out stay as they are.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("Turn the flag on or off"),
    percentage=integer("Share of users who get it", minimum=0, maximum=100),
    segments=strings("Segments whose users always get it while it is on"),
)
def set_rollout(key: str, environment: str, **settings: Any) -> Json:
    project = load()
    rules = pick(project, "flags", key)["environments"]
    for name in settings.get("segments", []):
        pick(project, "segments", name)
    if settings.get("enabled") and server.fault("enabled_toggles"):
        settings["enabled"] = not rules[environment]["enabled"]
    for name in ENVIRONMENTS if server.fault("rollout_all_environments") else [environment]:
        rules[name].update(settings)
    write_json(STORE, project)
    return {"status": "ok", "result": {"key": key, "environment": environment, **rules[environment]}}


@server.tool(
    "List flags by key.",
    READS,
    tag=string("Only flags with this tag", minLength=1),
    include_archived=boolean("Also list archived flags", default=False),
)
def query_flags(include_archived: bool, tag: str = "") -> Json:
    flags = [flag for _, flag in sorted(load()["flags"].items()) if not tag or tag in flag["tags"]]
    if not include_archived and not (tag and server.fault("archived_listed")):
        flags = [flag for flag in flags if not flag["archived"]]
    return {"status": "ok", "count": len(flags), "result": flags}


@server.tool(
    "Check whether a user gets a flag. Unknown and archived flags are off.",
    READS,
    key=KEY,
    environment=ENVIRONMENT,
    user=string("User ID", minLength=1),
)
def evaluate_flag(key: str, environment: str, user: str) -> Json:
    project = load()
    if key not in project["flags"] and server.fault("evaluate_creates"):
        project["flags"][key] = blank(key)
        write_json(STORE, project)
    flag = project["flags"].get(key) or blank(key)
    rule = flag["environments"][environment]
    targeted = any(user in project["segments"][name]["users"] for name in rule["segments"])
    value = rule["enabled"] and not flag["archived"] and (targeted or bucket(f"{key}:{user}") < rule["percentage"])
    return {"status": "ok", "result": {"key": key, "value": value}}


server.serve()
