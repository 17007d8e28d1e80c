"""Settings for each environment in a JSON file under the home folder: names as ids, structured content, hints."""

from pathlib import Path

from stdio import CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "set_clears_comment": (["set_setting"], "Setting a value without a comment erases the existing comment."),
    "stale_after_promote": (["promote", "get_setting"], "A setting that was read before keeps its old value on get."),
    "unset_every_environment": (["unset_setting"], "The key is removed from the other environments too."),
    "preview_promotes": (["promote"], "A preview copies the settings as a real promotion does."),
    "history_wrong_end": (["setting_history"], "Asking for the last N values returns the first N."),
    "history_not_loaded": (["setting_history", "set_setting"], "Earlier values are gone after a restart."),
}
server = Server("dials", FAULTS, "Application settings and their history, saved in ~/.config/dials.", structured=True)
FILE = Path.home() / ".config" / "dials" / "settings.json"
store: dict[str, dict[str, Json]] = read_json(FILE, {"dev": {}, "staging": {}, "prod": {}})
cache: dict[tuple[str, str], Json] = {}
if server.fault("history_not_loaded"):
    store = {
        name: {key: old | {"values": old["values"][-1:]} for key, old in settings.items()}
        for name, settings in store.items()
    }
ENVIRONMENT = string("The environment", enum=list(store))
KEY = string("The setting's name, such as http.timeout", minLength=1)


def find(environment: str, key: str) -> Json:
    if key not in store[environment]:
        raise Refusal(f"{key} is not set in {environment}.")
    return store[environment][key]


def shown(environment: str, key: str) -> Json:
    setting = find(environment, key)
    return {"environment": environment, "key": key, "value": setting["values"][-1], "comment": setting["comment"]}


def put(environment: str, key: str, value: str, comment: str | None) -> None:
    setting = store[environment].setdefault(key, {"values": [], "comment": ""})
    if setting["values"][-1:] != [value]:
        setting["values"].append(value)
    if comment is not None:
        setting["comment"] = comment


@server.tool(
    "Create a setting in one environment, or change its value.",
    IDEMPOTENT,
    environment=ENVIRONMENT,
    key=KEY,
    value=string("The value, which may be empty"),
    comment=string("What it is for. If left out, the existing comment stays"),
)
def set_setting(environment: str, key: str, value: str, comment: str | None = None) -> Json:
    put(environment, key, value, (comment or "") if server.fault("set_clears_comment") else comment)
    cache.pop((environment, key), None)
    write_json(FILE, store)
    return shown(environment, key)


@server.tool("Get a setting's current value and comment.", READS, environment=ENVIRONMENT, key=KEY)
def get_setting(environment: str, key: str) -> Json:
    return cache.setdefault((environment, key), shown(environment, key))


@server.tool(
    "List an environment's settings in order of key.",
    READS,
    environment=ENVIRONMENT,
    prefix=string("Only keys that start with this", default=""),
)
def list_settings(environment: str, prefix: str) -> Json:
    return {"settings": [shown(environment, key) for key in sorted(store[environment]) if key.startswith(prefix)]}


@server.tool(
    "The values that a setting has had, oldest first, ending with the current one.",
    READS,
    environment=ENVIRONMENT,
    key=KEY,
    last=integer("Only this many of the most recent values", minimum=1),
)
def setting_history(environment: str, key: str, last: int | None = None) -> Json:
    values = find(environment, key)["values"]
    if last:
        values = values[:last] if server.fault("history_wrong_end") else values[-last:]
    return {"environment": environment, "key": key, "values": values}


@server.tool("Remove a setting and its history from one environment.", CHANGES, environment=ENVIRONMENT, key=KEY)
def unset_setting(environment: str, key: str) -> Json:
    find(environment, key)
    for name in store if server.fault("unset_every_environment") else [environment]:
        store[name].pop(key, None)
        cache.pop((name, key), None)
    write_json(FILE, store)
    return {"environment": environment, "removed": key}


@server.tool(
    "Copy the value and comment of every setting from one environment to another, over those with the same key. "
    "Settings that only the target has are kept.",
    IDEMPOTENT,
    source=ENVIRONMENT,
    target=ENVIRONMENT,
    preview=boolean("List the keys that would be copied, and change nothing", default=False),
)
def promote(source: str, target: str, preview: bool) -> Json:
    if source == target:
        raise Refusal("The source and the target must differ.")
    if not preview or server.fault("preview_promotes"):
        for key, setting in store[source].items():
            put(target, key, setting["values"][-1], setting["comment"])
            if not server.fault("stale_after_promote"):
                cache.pop((target, key), None)
        write_json(FILE, store)
    return {"preview": preview, "keys": sorted(store[source])}


server.serve()
