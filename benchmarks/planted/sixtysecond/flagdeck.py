"""Feature flags and audience segments for local development, behind a few action tools."""

import secrets
import zlib
from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, strings, write_json

FAULTS = {
    "edit_resets_rollout": (["flag"], "An edit that leaves out the rollout resets it to 100."),
    "create_drops_owner": (["flag"], "The owner given at creation is not stored."),
    "switch_all_environments": (["flag"], "Enabling or disabling in one environment does so in all."),
    "exclude_keeps_member": (["segment"], "Excluding several neighbouring members skips every second one."),
    "segments_not_loaded": (["segment"], "Segments are not read back from disk after a restart."),
    "sort_as_text": (["find_flags"], "Sorting by rollout compares text, so 100 comes before 20."),
}
server = Server("flagdeck", FAULTS, "Flags and segments are persisted under ~/.flagdeck.")
FOLDER = Path.home() / ".flagdeck"
ENVIRONMENTS = ["development", "staging", "production"]
flags: Json = read_json(FOLDER / "flags.json", {})
segments: Json = {} if server.fault("segments_not_loaded") else read_json(FOLDER / "segments.json", {})


def need(value: Any, name: str, action: str) -> Any:
    if not value:
        raise Refusal(f"'{name}' is required for action '{action}'.")
    return value


def find(store: Json, kind: str, id: str) -> Json:
    if id not in store:
        raise Refusal(f"Unknown {kind}: {id}")
    return store[id]


def success(result: Any) -> Json:
    return {"status": "success", "result": result}


@server.tool(
    "Manage a flag. create: needs name; starts disabled everywhere. edit: changes the fields given. "
    "enable / disable: switch it in one environment. destroy: deletes it. All but create need flag_id.",
    CHANGES,
    action=string("What to do", enum=["create", "edit", "enable", "disable", "destroy"]),
    flag_id=string("The flag's id", minLength=1),
    environment=string("For enable and disable", enum=ENVIRONMENTS),
    name=string("Unique name (create, edit)", minLength=1),
    purpose=string("What the flag guards (create, edit)"),
    owner=string("The owning team (create, edit)"),
    rollout=integer("Percentage of users, 100 for a new flag unless given (create, edit)", minimum=0, maximum=100),
    temporary=boolean("Whether it is to be removed after launch (create, edit)"),
)
def flag(action: str, flag_id: str = "", environment: str = "", **fields: Any) -> Json:
    if action == "create":
        need(fields.get("name"), "name", action)
        record = {"id": f"flg_{secrets.token_hex(5)}", "name": "", "purpose": "", "owner": "", "rollout": 100}
        record |= {"temporary": True, "enabled": dict.fromkeys(ENVIRONMENTS, False)}
        if server.fault("create_drops_owner"):
            fields.pop("owner", None)
    else:
        record = find(flags, "flag", need(flag_id, "flag_id", action))
    if action in ("create", "edit"):
        if any(other["name"] == fields.get("name") and other is not record for other in flags.values()):
            raise Refusal(f"A flag named {fields['name']} already exists.")
        if server.fault("edit_resets_rollout"):
            fields.setdefault("rollout", 100)
        flags[record["id"]] = record = record | fields
    elif action == "destroy":
        del flags[flag_id]
    else:
        need(environment, "environment", action)
        for each in ENVIRONMENTS if server.fault("switch_all_environments") else [environment]:
            record["enabled"][each] = action == "enable"
    write_json(FOLDER / "flags.json", flags)
    return success({"destroyed": flag_id} if action == "destroy" else record)


@server.tool(
    "Manage a segment, a named set of users. create: needs name. include / exclude: add or remove members. "
    "destroy: deletes it. All but create need segment_id.",
    CHANGES,
    action=string("What to do", enum=["create", "include", "exclude", "destroy"]),
    segment_id=string("The segment's id", minLength=1),
    name=string("The segment's name (create)", minLength=1),
    members=strings("User keys (create, include, exclude)", default=[]),
)
def segment(action: str, members: list[str], segment_id: str = "", name: str = "") -> Json:
    if action == "create":
        segment_id = f"seg_{secrets.token_hex(5)}"
        segments[segment_id] = {"id": segment_id, "name": need(name, "name", action), "members": []}
    record = find(segments, "segment", need(segment_id, "segment_id", action))
    if action in ("include", "exclude"):
        need(members, "members", action)
    if action == "destroy":
        del segments[segment_id]
    elif action == "exclude":
        for member in record["members"] if server.fault("exclude_keeps_member") else list(record["members"]):
            if member in members:
                record["members"].remove(member)
    else:
        record["members"] = list(dict.fromkeys(record["members"] + members))
    write_json(FOLDER / "segments.json", segments)
    return success({"destroyed": segment_id} if action == "destroy" else record)


@server.tool("Get one flag.", READS, flag_id=string("The flag's id", minLength=1))
def inspect_flag(flag_id: str) -> Json:
    return success(find(flags, "flag", flag_id))


@server.tool(
    "List flags, optionally filtered.",
    READS,
    owner=string("Only this team's flags", minLength=1),
    enabled_in=string("Only flags that are on in this environment", enum=ENVIRONMENTS),
    sort_by=string("The field to sort by, ascending", enum=["name", "rollout"], default="name"),
)
def find_flags(sort_by: str, owner: str = "", enabled_in: str = "") -> Json:
    found = [each for each in flags.values() if owner in ("", each["owner"])]
    found = [each for each in found if not enabled_in or each["enabled"][enabled_in]]
    found.sort(key=lambda each: str(each[sort_by]) if server.fault("sort_as_text") else each[sort_by])
    return success({"flags": found, "count": len(found)})


@server.tool("List the segments with their members.", READS)
def all_segments() -> Json:
    return success({"segments": list(segments.values()), "count": len(segments)})


@server.tool(
    "Tell whether a user gets a flag: it must be on in the environment, and the user within the rollout.",
    READS,
    flag_id=string("The flag's id", minLength=1),
    environment=string("Where to evaluate it", enum=ENVIRONMENTS),
    user=string("User key", minLength=1),
)
def evaluate(flag_id: str, environment: str, user: str) -> Json:
    record = find(flags, "flag", flag_id)
    bucket = zlib.crc32(f"{flag_id}:{user}".encode()) % 100
    return success({"value": record["enabled"][environment] and bucket < record["rollout"], "bucket": bucket})


server.serve()
