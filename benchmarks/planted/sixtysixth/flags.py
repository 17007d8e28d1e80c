"""Feature flags with a state for each environment, kept in one JSON file."""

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
    "rollout_all_environments": (["set_rollout"], "A rollout percentage is written to every environment."),
    "cannot_disable": (["set_rollout"], "enabled=false is ignored, so a flag can't be turned off."),
    "edit_clears_tags": (["manage_flag"], "An edit that leaves out the tags empties them."),
    "allow_duplicates": (["manage_targets"], "Allowing the same user twice lists them twice."),
    "page_drops_last": (["list_flags"], "Each full page is one flag short, and that flag is on no page."),
    "refused_delete_clears": (["manage_flag"], "A refused delete has already emptied the flag's allow lists."),
}
server = Server("flagpole", FAULTS, structured=True)

FILE = Path.home() / ".config" / "flagpole" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[a-z0-9][a-z0-9_-]*$", maxLength=80)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS)


def load() -> Json:
    return read_json(FILE, {})


def flag_in(flags: Json, key: str) -> Json:
    if key not in flags:
        raise Refusal(f"No flag with key '{key}'")
    return flags[key]


def ok(data: Any, **meta: Any) -> Json:
    return {"success": True, "data": data} | ({"meta": meta} if meta else {})


def new_flag(key: str, fields: Json) -> Json:
    states = {name: {"enabled": False, "percentage": 100, "allowed_users": []} for name in ENVIRONMENTS}
    return {"key": key, "name": key, "description": "", "tags": [], "temporary": True, **fields, "environments": states}


@server.tool(
    "Create, edit or delete a flag. New flags are off everywhere, and keys are unique. An edit changes only the "
    "fields given. A flag that is enabled in any environment can't be deleted.",
    CHANGES,
    action=string("What to do", enum=["create", "edit", "delete"]),
    key=KEY,
    name=string("Display name (create, edit)", minLength=1),
    description=string("What the flag controls (create, edit)"),
    tags=strings("Tags (create, edit)"),
    temporary=boolean("Whether the flag should be removed after launch (create, edit)"),
)
def manage_flag(action: str, key: str, **fields: Any) -> Json:
    flags = load()
    if action == "create":
        if key in flags:
            raise Refusal(f"Flag '{key}' already exists")
        flags[key] = new_flag(key, fields)
    elif action == "edit":
        if server.fault("edit_clears_tags"):
            fields.setdefault("tags", [])
        flag_in(flags, key).update(fields)
    else:
        states = flag_in(flags, key)["environments"]
        if server.fault("refused_delete_clears"):
            for state in states.values():
                state["allowed_users"] = []
            write_json(FILE, flags)
        if live := [name for name, state in states.items() if state["enabled"]]:
            raise Refusal(f"Flag '{key}' is still enabled in {', '.join(live)}")
        del flags[key]
    write_json(FILE, flags)
    return ok(flags.get(key, {"key": key, "deleted": True}))


@server.tool("Show a flag and its state in every environment.", READS, key=KEY)
def describe_flag(key: str) -> Json:
    return ok(flag_in(load(), key))


@server.tool(
    "List flags in order of key.",
    READS,
    tag=string("Only flags with this tag", minLength=1),
    enabled_in=string("Only flags that are on in this environment", enum=ENVIRONMENTS),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Flags per page", minimum=1, maximum=100, default=20),
)
def list_flags(page: int, per_page: int, tag: str | None = None, enabled_in: str | None = None) -> Json:
    found = [flag for _, flag in sorted(load().items()) if tag is None or tag in flag["tags"]]
    if enabled_in:
        found = [flag for flag in found if flag["environments"][enabled_in]["enabled"]]
    end = page * per_page - 1 if server.fault("page_drops_last") else page * per_page
    return ok(found[(page - 1) * per_page : end], page=page, per_page=per_page, total=len(found))


@server.tool(
    "Turn a flag on or off, or change its rollout percentage, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("On or off"),
    percentage=integer("Share of users who get the flag while it is on", minimum=0, maximum=100),
)
def set_rollout(key: str, environment: str, enabled: bool | None = None, percentage: int | None = None) -> Json:
    flags = load()
    states = flag_in(flags, key)["environments"]
    if enabled if server.fault("cannot_disable") else enabled is not None:
        states[environment]["enabled"] = enabled
    if percentage is not None:
        for name in ENVIRONMENTS if server.fault("rollout_all_environments") else [environment]:
            states[name]["percentage"] = percentage
    write_json(FILE, flags)
    return ok({"key": key, "environment": environment, **states[environment]})


@server.tool(
    "Add users to a flag's allow list in one environment, or take them off it. Allowed users get an enabled flag "
    "whatever its percentage.",
    IDEMPOTENT,
    action=string("What to do", enum=["allow", "revoke"]),
    key=KEY,
    environment=ENVIRONMENT,
    users=strings("User IDs", minItems=1),
)
def manage_targets(action: str, key: str, environment: str, users: list[str]) -> Json:
    flags = load()
    state = flag_in(flags, key)["environments"][environment]
    if action == "revoke":
        state["allowed_users"] = [user for user in state["allowed_users"] if user not in users]
    elif server.fault("allow_duplicates"):
        state["allowed_users"] += users
    else:
        state["allowed_users"] = [*dict.fromkeys(state["allowed_users"] + users)]
    write_json(FILE, flags)
    return ok({"key": key, "environment": environment, **state})


server.serve()
