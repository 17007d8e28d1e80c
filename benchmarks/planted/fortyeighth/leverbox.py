"""Runtime settings by environment, with a version history. Everything is held in memory."""

from copy import deepcopy

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "fork_shares_levers": (["env_fork", "lever_set"], "After a fork, setting an inherited key changes both copies."),
    "empty_reads_as_unset": (["lever_get"], "A key set to the empty string is reported as not set."),
    "if_absent_overwrites": (["lever_set"], "if_absent answers written: false but stores the value all the same."),
    "history_limit_oldest": (["lever_history"], "limit keeps the oldest versions instead of the newest."),
    "unset_takes_prefix": (["lever_unset"], "Unsetting a key also removes every key that starts with it."),
    "rewind_off_by_one": (["lever_rewind"], "Rewinding restores the version after the one named."),
}
server = Server("leverbox", FAULTS, "Settings live in memory and are gone on exit. The environment 'default' exists.")
environments: dict[str, dict[str, list[str]]] = {"default": {}}
RULE = "^[A-Za-z0-9_.-]{1,80}$"
ENV = string("Environment name", pattern=RULE, default="default")
KEY = string("Setting key, such as http.timeout", pattern=RULE)


def levers(env: str) -> dict[str, list[str]]:
    if env not in environments:
        raise Refusal(f"E_NO_ENV: no environment {env}")
    return environments[env]


def versions(env: str, key: str) -> list[str]:
    if key not in levers(env):
        raise Refusal(f"E_NO_KEY: {key} is not set in {env}")
    return levers(env)[key]


def current(env: str, key: str) -> Json:
    values = versions(env, key)
    return {"env": env, "key": key, "value": values[-1], "version": len(values)}


@server.tool(
    "Set a key. Each write is recorded as a new version.",
    CHANGES,
    env=ENV,
    key=KEY,
    value=string("Any text, including the empty string"),
    if_absent=boolean("Leave the key alone if it is already set", default=False),
)
def lever_set(env: str, key: str, value: str, if_absent: bool) -> Json:
    written = not (if_absent and key in levers(env))
    if written or server.fault("if_absent_overwrites"):
        levers(env).setdefault(key, []).append(value)
    return {"env": env, "key": key, "written": written, "version": len(versions(env, key))}


@server.tool("Get the current value of a key.", READS, env=ENV, key=KEY)
def lever_get(env: str, key: str) -> Json:
    lever = current(env, key)
    if not lever["value"] and server.fault("empty_reads_as_unset"):
        raise Refusal(f"E_NO_KEY: {key} is not set in {env}")
    return lever


@server.tool(
    "List the keys of an environment and their values, sorted by key.",
    READS,
    env=ENV,
    prefix=string("Only keys that start with this", default=""),
)
def lever_scan(env: str, prefix: str) -> list[Json]:
    return [current(env, key) for key in sorted(levers(env)) if key.startswith(prefix)]


@server.tool("Remove one key and its history from one environment.", CHANGES, env=ENV, key=KEY)
def lever_unset(env: str, key: str) -> Json:
    versions(env, key)
    for other in list(levers(env)):
        if other == key or (server.fault("unset_takes_prefix") and other.startswith(key)):
            del levers(env)[other]
    return {"env": env, "key": key, "removed": True}


@server.tool(
    "List the versions of a key, newest first.",
    READS,
    env=ENV,
    key=KEY,
    limit=integer("Only this many of the newest versions", minimum=1),
)
def lever_history(env: str, key: str, limit: int | None = None) -> list[Json]:
    entries = [{"version": at, "value": value} for at, value in enumerate(versions(env, key), 1)]
    return entries[:limit][::-1] if server.fault("history_limit_oldest") else entries[::-1][:limit]


@server.tool(
    "Give a key the value it had at an earlier version. This is recorded as a new version.",
    CHANGES,
    env=ENV,
    key=KEY,
    version=integer("A version from lever_history", minimum=1),
)
def lever_rewind(env: str, key: str, version: int) -> Json:
    values = versions(env, key)
    if version > len(values):
        raise Refusal(f"E_NO_VERSION: {key} has no version {version}")
    values.append(values[min(version, len(values) - 1) if server.fault("rewind_off_by_one") else version - 1])
    return current(env, key)


@server.tool(
    "Create an environment as an independent copy of another, history included. Fails if the name is taken.",
    ADDS,
    name=string("Name of the new environment", pattern=RULE),
    source=string("Environment to copy", pattern=RULE, default="default"),
)
def env_fork(name: str, source: str) -> Json:
    if name in environments:
        raise Refusal(f"E_EXISTS: environment {name} already exists")
    environments[name] = dict(levers(source)) if server.fault("fork_shares_levers") else deepcopy(levers(source))
    return {"name": name, "keys": len(environments[name])}


@server.tool("List the environments, with how many keys each has.", READS)
def env_list() -> list[Json]:
    return [{"name": name, "keys": len(keys)} for name, keys in environments.items()]


server.serve()
