"""Feature flags held in memory and served in parallel. Structured content, caller-chosen keys, annotations."""

import copy
import threading
import time
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "allow_races": (["flag_allow_account"], "Accounts allowed at the same time overwrite each other."),
    "enable_toggles": (["flag_enable"], "Enabling a flag that is already on turns it off."),
    "clone_shares_list": (["flag_clone", "flag_allow_account"], "A clone and its source share one allow list."),
    "zero_rollout_defaulted": (["flag_define", "flag_describe"], "A rollout of 0 is stored as 100."),
    "limit_before_filter": (["flag_list"], "The limit is applied before the label filter, so matches go missing."),
    "describe_drains": (["flag_describe"], "Describing a flag with a short allow list cuts the stored list."),
    "restore_loses_labels": (["flag_archive", "flag_restore"], "A flag comes back from the archive without labels."),
}
server = Server("switchboard", FAULTS, "A sandbox for feature flags. Flags live in memory only.", structured=True)
flags: dict[str, Json] = {}
lock = threading.RLock()
KEY = string("The flag's key.", minLength=1, maxLength=120)
FIELDS = {
    "summary": string("What the flag is for."),
    "rollout": integer("Percent of accounts that get the feature.", minimum=0, maximum=100),
    "labels": strings("Labels. Replaces the whole list."),
}


def flag(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"Unknown flag: {key}")
    return flags[key]


def change(key: str, **changes: Any) -> Json:
    with lock:
        old = flag(key)
        if old | changes != old:
            old |= changes | {"modified": now()}
        return {"flag": copy.deepcopy(old)}


def add(key: str, fields: Json) -> Json:
    with lock:
        if key in flags:
            raise Refusal(f"The key {key} is taken.")
        flags[key] = fields | {"key": key, "on": False, "archived": False, "modified": now()}
        return change(key)


@server.tool("Define a new flag, switched off. The key must be unused.", ADDS, key=KEY, **FIELDS)
def flag_define(key: str, **fields: Any) -> Json:
    if server.fault("zero_rollout_defaulted"):
        fields["rollout"] = fields.get("rollout") or 100
    return add(key, {"summary": "", "rollout": 100, "labels": [], "allowed": []} | fields)


@server.tool(
    "Show a flag, archived or not.",
    READS,
    key=KEY,
    max_accounts=integer("Show at most this many of the allowed accounts.", minimum=1),
)
def flag_describe(key: str, max_accounts: int | None = None) -> Json:
    with lock:
        shown = flag(key) if server.fault("describe_drains") else dict(flag(key))
        shown["allowed"] = shown["allowed"][:max_accounts] if max_accounts else shown["allowed"]
        return {"flag": copy.deepcopy(shown)}


@server.tool(
    "List flags by key.",
    READS,
    label=string("Only flags with this label.", minLength=1),
    include_archived=boolean("Also list archived flags.", default=False),
    limit=integer("The most flags to return.", minimum=1, maximum=500, default=100),
)
def flag_list(include_archived: bool, limit: int, label: str | None = None) -> Json:
    with lock:
        found = [copy.deepcopy(flags[key]) for key in sorted(flags) if include_archived or not flags[key]["archived"]]
    if server.fault("limit_before_filter"):
        found = found[:limit]
    found = [item for item in found if label is None or label in item["labels"]]
    return {"flags": found[:limit], "has_more": len(found) > limit}


@server.tool("Change the given settings of a flag.", IDEMPOTENT, key=KEY, **FIELDS)
def flag_tune(key: str, **changes: Any) -> Json:
    return change(key, **changes)


@server.tool("Switch a flag on.", IDEMPOTENT, key=KEY)
def flag_enable(key: str) -> Json:
    with lock:
        return change(key, on=not flag(key)["on"] if server.fault("enable_toggles") else True)


@server.tool("Switch a flag off.", IDEMPOTENT, key=KEY)
def flag_disable(key: str) -> Json:
    return change(key, on=False)


@server.tool("Add an account to a flag's allow list.", ADDS, key=KEY, account=string("The account.", minLength=1))
def flag_allow_account(key: str, account: str) -> Json:
    with threading.Lock() if server.fault("allow_races") else lock:
        allowed = list(dict.fromkeys([*flag(key)["allowed"], account]))
        time.sleep(0.005)  # stands for looking up the account
        flag(key)["allowed"][:] = allowed
        return change(key, modified=now())


@server.tool("Make an independent copy of a flag under an unused key, switched off.", ADDS, key=KEY, new_key=KEY)
def flag_clone(key: str, new_key: str) -> Json:
    with lock:
        return add(new_key, dict(flag(key)) if server.fault("clone_shares_list") else copy.deepcopy(flag(key)))


@server.tool("Hide a flag from the list. It keeps its settings and can be restored.", CHANGES, key=KEY)
def flag_archive(key: str) -> Json:
    return change(key, archived=True)


@server.tool("Bring an archived flag back as it was.", IDEMPOTENT, key=KEY)
def flag_restore(key: str) -> Json:
    with lock:
        if flag(key)["archived"] and server.fault("restore_loses_labels"):
            change(key, labels=[])
        return change(key, archived=False)


server.serve(parallel=True)
