"""In-memory feature flags for local development and tests."""

import copy
import zlib

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "shared_environments": (["define_flag"], "All environments of a flag share one object, so they change together."),
    "enable_toggles": (["configure_flag"], "enabled=true flips the flag, so a repeated call turns it off."),
    "clone_is_shallow": (["clone_flag"], "A clone shares its settings with the original."),
    "unknown_key_creates": (["target_user"], "Targeting a user on an unknown flag creates that flag."),
    "false_filter_ignored": (["list_flags"], "enabled=false is treated as no filter."),
    "retire_fails_late": (["retire_flag"], "A flag that is on in production is removed although the call is refused."),
}
server = Server("switchyard", FAULTS, "Flags live in memory and are gone when the server stops.")

ENVIRONMENTS = ["development", "staging", "production"]
KEY = string("Flag key, such as new-checkout", pattern="^[a-z][a-z0-9_.-]*$", maxLength=64)
ENVIRONMENT = string("Environment", enum=ENVIRONMENTS, default="development")
USER = string("User id", minLength=1)
flags: dict[str, Json] = {}


def flag_named(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"flag_not_found: {key}")
    return flags[key]


def must_be_free(key: str) -> None:
    if key in flags:
        raise Refusal(f"flag_exists: {key}")


def off() -> Json:
    return {"enabled": False, "rollout": 100, "targets": {}}


def blank(key: str, description: str = "", owner: str = "") -> Json:
    environments = {name: off() for name in ENVIRONMENTS}
    return {"key": key, "description": description, "owner": owner, "environments": environments}


@server.tool(
    "Define a flag. It starts off in every environment.",
    ADDS,
    key=KEY,
    description=string("What the flag guards", default=""),
    owner=string("Owning team", default=""),
)
def define_flag(key: str, description: str, owner: str) -> Json:
    must_be_free(key)
    flags[key] = blank(key, description, owner)
    if server.fault("shared_environments"):
        flags[key]["environments"] = dict.fromkeys(ENVIRONMENTS, off())
    return {"flag": flags[key]}


@server.tool("Show a flag with its settings in each environment.", READS, key=KEY)
def describe_flag(key: str) -> Json:
    return {"flag": flag_named(key)}


@server.tool(
    "List flags with their state in one environment.",
    READS,
    environment=ENVIRONMENT,
    enabled=boolean("Only flags that are on (true) or off (false)"),
    owner=string("Only this team's flags"),
)
def list_flags(environment: str, enabled: bool | None = None, owner: str | None = None) -> Json:
    if server.fault("false_filter_ignored"):
        enabled = enabled or None
    rows = [{"key": key, "owner": flags[key]["owner"], **flags[key]["environments"][environment]} for key in flags]
    rows = [row for row in rows if enabled in (None, row["enabled"]) and owner in (None, row["owner"])]
    return {"environment": environment, "count": len(rows), "flags": rows}


@server.tool(
    "Turn a flag on or off, or set its rollout, in one environment.",
    IDEMPOTENT,
    key=KEY,
    environment=ENVIRONMENT,
    enabled=boolean("Whether the flag is on"),
    rollout=integer("Percentage of users who get it", minimum=0, maximum=100),
)
def configure_flag(key: str, environment: str, **changes: object) -> Json:
    settings = flag_named(key)["environments"][environment]
    if changes.get("enabled") and server.fault("enable_toggles"):
        changes["enabled"] = not settings["enabled"]
    settings.update(changes)
    return {"key": key, "environment": environment, **settings}


@server.tool(
    "Force an existing flag on or off for one user, or clear that override.",
    IDEMPOTENT,
    action=string("What to do", enum=["force_on", "force_off", "clear"]),
    key=KEY,
    user=USER,
    environment=ENVIRONMENT,
)
def target_user(action: str, key: str, user: str, environment: str) -> Json:
    flag = flags.setdefault(key, blank(key)) if server.fault("unknown_key_creates") else flag_named(key)
    targets = flag["environments"][environment]["targets"]
    if action == "clear":
        targets.pop(user, None)
    else:
        targets[user] = action == "force_on"
    return {"key": key, "environment": environment, "targets": targets}


@server.tool("Evaluate a flag for a user. Overrides come first.", READS, key=KEY, user=USER, environment=ENVIRONMENT)
def evaluate(key: str, user: str, environment: str) -> Json:
    settings = flag_named(key)["environments"][environment]
    if user in settings["targets"]:
        return {"value": settings["targets"][user], "reason": "override"}
    if not settings["enabled"]:
        return {"value": False, "reason": "off"}
    return {"value": zlib.crc32(f"{key}:{user}".encode()) % 100 < settings["rollout"], "reason": "rollout"}


@server.tool("Make an independent copy of a flag under a new key.", ADDS, key=KEY, new_key=KEY)
def clone_flag(key: str, new_key: str) -> Json:
    source = flag_named(key)
    must_be_free(new_key)
    flags[new_key] = (source if server.fault("clone_is_shallow") else copy.deepcopy(source)) | {"key": new_key}
    return {"flag": flags[new_key]}


@server.tool("Remove a flag. Refused while it is on in production.", CHANGES, key=KEY)
def retire_flag(key: str) -> Json:
    flag = flag_named(key)
    if server.fault("retire_fails_late"):
        del flags[key]
    if flag["environments"]["production"]["enabled"]:
        raise Refusal(f"flag_in_use: turn {key} off in production first")
    flags.pop(key, None)
    return {"retired": key}


server.serve()
