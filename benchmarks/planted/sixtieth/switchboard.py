"""Feature flags and audiences in one JSON file, with action arguments and wrapped replies."""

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
    mapping,
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "patch_replaces_meta": (["flag"], "A patch replaces the metadata instead of merging into it."),
    "zero_rollout": (["flag"], "A flag defined with a rollout of 0 gets 100."),
    "switch_toggles": (["switch"], "Switching on a flag that is already on turns it off."),
    "switch_unsaved": (["switch"], "A switch isn't written to disk, so a restart right after it loses it."),
    "dry_run_sweeps": (["sweep"], "A dry run removes the flags."),
    "tag_substring": (["query_flags"], "The tag filter also matches tags that merely contain the text."),
    "expel_clears": (["audience"], "Expelling a member also drops all the members enrolled after it."),
}
server = Server("switchboard", FAULTS, "Feature flags and test audiences, persisted in ~/.config/switchboard.")

FILE = Path.home() / ".config" / "switchboard" / "state.json"
state = read_json(FILE, {"flags": {}, "audiences": {}, "audit": []})
flags, audiences = state["flags"], state["audiences"]
KEY = string("Flag key, such as new-checkout", minLength=1, maxLength=100)


def ok(data: Any, **meta: Any) -> Json:
    return {"ok": True, "data": data} | ({"meta": meta} if meta else {})


def commit(event: str, subject: str, save: bool = True) -> None:
    state["audit"].append({"event": event, "subject": subject, "at": now()})
    if save:
        write_json(FILE, state)


def existing(key: str) -> Json:
    if key not in flags:
        raise Refusal(f"FLAG_NOT_FOUND: {key}")
    return flags[key]


@server.tool(
    "Manage one flag. define: make a new flag, switched off (fails if the key is taken). inspect: read it. "
    "patch: change the given fields, merging metadata into what is there. drop: delete it.",
    CHANGES,
    action=string("What to do", enum=["define", "inspect", "patch", "drop"]),
    key=KEY,
    summary=string("What the flag controls"),
    rollout=integer("Percentage of users, 100 unless given", minimum=0, maximum=100),
    tags=strings("Tags"),
    metadata=mapping("Free-form key-value pairs"),
)
def flag(action: str, key: str, **fields: Any) -> Json:
    if action == "inspect":
        return ok(existing(key))
    if action == "define":
        if key in flags:
            raise Refusal(f"FLAG_EXISTS: {key}")
        if server.fault("zero_rollout"):
            fields["rollout"] = fields.get("rollout") or 100
        flags[key] = {"key": key, "on": False, "summary": "", "rollout": 100, "tags": [], "metadata": {}} | fields
    record = existing(key)
    if action == "patch":
        if "metadata" in fields and not server.fault("patch_replaces_meta"):
            fields["metadata"] = record["metadata"] | fields["metadata"]
        record.update(fields)
    if action == "drop":
        del flags[key]
    commit(action, key)
    return ok({"dropped": key} if action == "drop" else record)


@server.tool("Switch a flag on or off.", IDEMPOTENT, key=KEY, on=boolean("The state it should have"))
def switch(key: str, on: bool) -> Json:
    record = existing(key)
    if server.fault("switch_toggles"):
        on = on and not record["on"]
    if record["on"] != on:
        record["on"] = on
        commit("on" if on else "off", key, save=not server.fault("switch_unsaved"))
    return ok(record)


@server.tool(
    "List flags in key order.",
    READS,
    tag=string("Only flags with this exact tag", minLength=1),
    on=boolean("Only flags in this state"),
    offset=integer("Flags to skip", minimum=0, default=0),
    limit=integer("Most flags to return", minimum=1, maximum=200, default=50),
)
def query_flags(offset: int, limit: int, tag: str | None = None, on: bool | None = None) -> Json:
    found = [flags[key] for key in sorted(flags) if on is None or flags[key]["on"] == on]
    if tag and server.fault("tag_substring"):
        found = [record for record in found if tag in ",".join(record["tags"])]
    elif tag:
        found = [record for record in found if tag in record["tags"]]
    return ok(found[offset : offset + limit], total=len(found), offset=offset)


@server.tool(
    "Manage audiences of testers. enrol: add a member, making the audience if needed. expel: remove a member. "
    "roster: show an audience's members. all: name every audience.",
    CHANGES,
    action=string("What to do", enum=["enrol", "expel", "roster", "all"]),
    name=string("Audience name, for every action but all", minLength=1),
    member=string("User id, for enrol and expel", minLength=1),
)
def audience(action: str, name: str = "", member: str = "") -> Json:
    if action == "all":
        return ok(sorted(audiences))
    if not name or (action != "roster" and not member):
        raise Refusal(f"MISSING_ARGUMENT: {action} needs {'member' if name else 'name'}")
    if action != "enrol" and name not in audiences:
        raise Refusal(f"AUDIENCE_NOT_FOUND: {name}")
    members = audiences.setdefault(name, [])
    if action == "enrol" and member not in members:
        members.append(member)
        commit(action, name)
    if action == "expel":
        if member not in members:
            raise Refusal(f"MEMBER_NOT_FOUND: {member}")
        place = members.index(member)
        del members[place : None if server.fault("expel_clears") else place + 1]
        commit(action, name)
    return ok({"name": name, "members": members})


@server.tool(
    "Delete every flag that is switched off.",
    CHANGES,
    dry_run=boolean("Only report what would be deleted", default=False),
)
def sweep(dry_run: bool) -> Json:
    swept = sorted(key for key, record in flags.items() if not record["on"])
    if not dry_run or server.fault("dry_run_sweeps"):
        for key in swept:
            del flags[key]
            commit("drop", key)
    return ok({"keys": swept, "dry_run": dry_run})


@server.tool("Recent changes, newest first.", READS, limit=integer("Most events to return", minimum=1, default=20))
def audit_trail(limit: int) -> Json:
    return ok(state["audit"][::-1][:limit], total=len(state["audit"]))


server.serve()
