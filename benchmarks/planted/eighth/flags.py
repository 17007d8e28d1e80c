"""Feature flags in a JSON file: camelCase names, structured content, keys that the caller chooses."""

from copy import deepcopy
from pathlib import Path

from stdio import (
    ADDS,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    mapping,
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "zero_rollout_ignored": (["setTargeting"], "A rollout of 0 percent is taken for not given, so the old one stays."),
    "clone_shares_targeting": (
        ["cloneFlag", "setTargeting"],
        "A clone shares its targeting with the original, so a change to one changes both.",
    ),
    "create_replaces_archived": (["createFlag"], "Creating a flag with an archived flag's key silently replaces it."),
    "restore_not_saved": (
        ["restoreFlag"],
        "A restore is not saved, so after a restart the flag is archived again unless another write followed.",
    ),
    "history_before_is_after": (
        ["getFlagHistory", "setTargeting"],
        "The history shows the new targeting as both the value before and the value after a change.",
    ),
    "tag_matches_part": (["listFlags"], "The filter for an exact tag also matches tags that only contain the text."),
    "archived_is_editable": (["setTargeting", "archiveFlag"], "An archived flag's targeting can still be changed."),
}
server = Server("flagpole", FAULTS, structured=True)

FILE = Path.home() / ".config" / "flagpole" / "flags.json"
ENVIRONMENTS = ["development", "staging", "production"]
state: Json = read_json(FILE, {"flags": {}, "history": {}})
flags: Json = state["flags"]

KEY = string("The flag's key, such as new-checkout.", pattern="^[A-Za-z0-9][A-Za-z0-9_.-]*$", maxLength=80)
FIELDS = {
    "key": string("The flag's key."),
    "description": string("What the flag controls."),
    "tags": strings("The flag's tags."),
    "archived": boolean("Whether the flag is archived."),
    "environments": mapping("The targeting in each environment."),
}
FLAG = mapping("A feature flag.", properties=FIELDS, required=[*FIELDS])
FLAGS = mapping("Flags.", properties={"flags": array("The flags.", items=FLAG), "count": integer("How many.")})
HISTORY = mapping("A history.", properties={"entries": array("The changes.", items=mapping("A change."))})


def find(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"No flag has the key '{key}'. Call listFlags to see the keys.")
    return flags[key]


def record(key: str, event: str, save: bool = True, **details: object) -> None:
    state["history"].setdefault(key, []).append({"event": event, "at": now(), **deepcopy(details)})
    if save:
        write_json(FILE, state)


@server.tool(
    "Create a flag, switched off in every environment. Keys are unique, among archived flags too.",
    ADDS,
    FLAG,
    key=KEY,
    description=string("What the flag controls.", maxLength=1000, default=""),
    tags=strings("Tags to group flags by.", default=[]),
)
def createFlag(key: str, description: str, tags: list[str]) -> Json:
    if key in flags and not (server.fault("create_replaces_archived") and flags[key]["archived"]):
        raise Refusal(f"A flag with the key '{key}' already exists.")
    targeting = {name: {"enabled": False, "rolloutPercent": 100} for name in ENVIRONMENTS}
    flags[key] = {"key": key, "description": description, "tags": tags, "archived": False, "environments": targeting}
    record(key, "created")
    return flags[key]


@server.tool("Get a flag by its key, archived or not.", READS, FLAG, key=KEY)
def getFlag(key: str) -> Json:
    return find(key)


@server.tool(
    "List flags, sorted by key.",
    READS,
    FLAGS,
    tag=string("Only flags with exactly this tag.", minLength=1),
    includeArchived=boolean("List archived flags too.", default=False),
)
def listFlags(includeArchived: bool, tag: str | None = None) -> Json:
    found = [flags[key] for key in sorted(flags) if includeArchived or not flags[key]["archived"]]
    if tag is not None:
        loose = server.fault("tag_matches_part")
        found = [flag for flag in found if tag in (",".join(flag["tags"]) if loose else flag["tags"])]
    return {"flags": found, "count": len(found)}


@server.tool(
    "Change a flag's targeting in one environment. Settings you leave out keep their values.",
    IDEMPOTENT,
    FLAG,
    key=KEY,
    environment=string("The environment to change.", enum=ENVIRONMENTS),
    enabled=boolean("Whether the flag is on."),
    rolloutPercent=integer("The share of users who get the feature while it is on.", minimum=0, maximum=100),
)
def setTargeting(key: str, environment: str, **changes: int) -> Json:
    flag = find(key)
    if flag["archived"] and not server.fault("archived_is_editable"):
        raise Refusal(f"The flag '{key}' is archived and read-only. Call restoreFlag first.")
    if server.fault("zero_rollout_ignored") and not changes.get("rolloutPercent"):
        changes.pop("rolloutPercent", None)
    targeting = flag["environments"][environment]
    if targeting | changes != targeting:
        before = targeting if server.fault("history_before_is_after") else dict(targeting)
        targeting.update(changes)
        record(key, "targetingChanged", environment=environment, before=before, after=targeting)
    return flag


@server.tool(
    "Make an independent, active copy of a flag under a new key, with the same description, tags and targeting.",
    ADDS,
    FLAG,
    key=KEY,
    newKey=KEY | {"description": "The key of the copy."},
)
def cloneFlag(key: str, newKey: str) -> Json:
    source = find(key)
    if newKey in flags:
        raise Refusal(f"A flag with the key '{newKey}' already exists.")
    copy = dict(source) if server.fault("clone_shares_targeting") else deepcopy(source)
    flags[newKey] = copy | {"key": newKey, "archived": False}
    record(newKey, "cloned", source=key)
    return flags[newKey]


@server.tool("Archive a flag. It is read-only and hidden from the list until restored.", IDEMPOTENT, FLAG, key=KEY)
def archiveFlag(key: str) -> Json:
    flag = find(key)
    if not flag["archived"]:
        flag["archived"] = True
        record(key, "archived")
    return flag


@server.tool("Bring an archived flag back, with the targeting it had.", IDEMPOTENT, FLAG, key=KEY)
def restoreFlag(key: str) -> Json:
    flag = find(key)
    if flag["archived"]:
        flag["archived"] = False
        record(key, "restored", save=not server.fault("restore_not_saved"))
    return flag


@server.tool("Get a flag's changes, newest first, with the targeting before and after.", READS, HISTORY, key=KEY)
def getFlagHistory(key: str) -> Json:
    find(key)
    return {"entries": state["history"][key][::-1]}


server.serve()
