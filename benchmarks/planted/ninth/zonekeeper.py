"""DNS zone drafts in one JSON file. Structured content, camelCase, hexadecimal ids, cursor paging."""

import secrets
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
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
    write_json,
)

FAULTS = {
    "same_name_replaced": (["createRecord"], "A new record silently replaces one with the same name and type."),
    "patch_resets_ttl": (["patchRecord"], "A patch without a ttl puts the ttl back to 3600."),
    "cursor_repeats": (["listRecords"], "Each page starts with the last record of the page before."),
    "disabled_filter_ignored": (["listRecords"], "enabled=false is treated as no filter."),
    "batch_half_applied": (["deleteRecords"], "A batch that fails on an unknown id has deleted the ids before it."),
    "comment_not_saved": (["createRecord", "getRecord", "listRecords"], "A new record's comment is echoed, not kept."),
    "zone_delete_ignores_guard": (["deleteZone"], "A zone that still has records is deleted without force."),
}
server = Server("zonekeeper", FAULTS, "Drafts DNS zones in a local file. Nothing is published.", structured=True)
FILE = Path.home() / ".config" / "zonekeeper" / "zones.json"
ZONE = string("The zone's id.", minLength=1)
RECORD = string("The record's id.", minLength=1)
TYPE = string("The record type.", enum=["TXT", "A", "AAAA", "CNAME", "MX"])
FIELDS = {
    "name": string("The label within the zone, such as www.", minLength=1),
    "content": string("The record's data. Not validated in a draft.", minLength=1),
    "ttl": integer("Seconds to cache; 0 turns caching off.", minimum=0, maximum=86400),
    "enabled": boolean("Whether the record is part of the zone."),
    "comment": string("A remark for other operators."),
}


def load() -> Json:
    return read_json(FILE, {"zones": {}, "records": {}, "sequence": 0})


def pick(data: Json, kind: str, key: str) -> Json:
    if key not in data[kind]:
        raise Refusal(f"Not found in {kind}: {key}")
    return data[kind][key]


def save(data: Json, zone_id: str) -> None:
    data["zones"][zone_id]["serial"] += 1
    write_json(FILE, data)


@server.tool(
    "Create a zone. Its serial rises with each change to its records.", ADDS, name=string("Name.", minLength=1)
)
def createZone(name: str) -> Json:
    data = load()
    if any(zone["name"] == name for zone in data["zones"].values()):
        raise Refusal(f"The zone {name} already exists.")
    zone = {"id": secrets.token_hex(8), "name": name, "serial": 0}
    data["zones"][zone["id"]] = zone
    save(data, zone["id"])
    return {"zone": zone}


@server.tool("List all zones.", READS)
def listZones() -> Json:
    return {"zones": list(load()["zones"].values())}


@server.tool(
    "Delete a zone. Fails if the zone still has records, unless force is true.",
    CHANGES,
    zoneId=ZONE,
    force=boolean("Delete the zone's records too.", default=False),
)
def deleteZone(zoneId: str, force: bool) -> Json:
    data = load()
    pick(data, "zones", zoneId)
    rest = {key: record for key, record in data["records"].items() if record["zoneId"] != zoneId}
    if rest != data["records"] and not force and not server.fault("zone_delete_ignores_guard"):
        raise Refusal("The zone still has records.")
    del data["zones"][zoneId]
    write_json(FILE, data | {"records": rest})
    return {"deleted": [zoneId]}


@server.tool("Add a record to a zone. Several records may share a name.", ADDS, zoneId=ZONE, type=TYPE, **FIELDS)
def createRecord(zoneId: str, type: str, name: str, content: str, **more: Any) -> Json:
    data = load()
    pick(data, "zones", zoneId)
    data["sequence"] += 1
    key = {"zoneId": zoneId, "type": type, "name": name}
    if server.fault("same_name_replaced"):
        data["records"] = {id: old for id, old in data["records"].items() if old | key != old}
    record = {"id": secrets.token_hex(8), **key, "content": content, "ttl": 3600, "enabled": True, "comment": ""}
    record |= more | {"sequence": data["sequence"]}
    data["records"][record["id"]] = record | ({"comment": ""} if server.fault("comment_not_saved") else {})
    save(data, zoneId)
    return {"record": record}


@server.tool("Get a record.", READS, recordId=RECORD)
def getRecord(recordId: str) -> Json:
    return {"record": pick(load(), "records", recordId)}


@server.tool("Change some fields of a record; the others keep their values.", IDEMPOTENT, recordId=RECORD, **FIELDS)
def patchRecord(recordId: str, **changes: Any) -> Json:
    data = load()
    record = pick(data, "records", recordId)
    if server.fault("patch_resets_ttl"):
        changes.setdefault("ttl", 3600)
    if record | changes != record:
        record |= changes
        save(data, record["zoneId"])
    return {"record": record}


@server.tool(
    "List a zone's records in the order they were made.",
    READS,
    zoneId=ZONE,
    type=TYPE,
    enabled=boolean("Only enabled, or only disabled, records."),
    pageSize=integer("Records per page.", minimum=1, maximum=200, default=50),
    cursor=string("nextCursor of the page before.", pattern="^c[0-9]{1,12}$"),
)
def listRecords(zoneId: str, pageSize: int, cursor: str = "c0", **filters: Any) -> Json:
    data = load()
    pick(data, "zones", zoneId)
    if server.fault("disabled_filter_ignored"):
        filters = {key: value for key, value in filters.items() if value}
    start = int(cursor[1:]) + (0 if server.fault("cursor_repeats") else 1)
    wanted = filters | {"zoneId": zoneId}
    found = [record for record in data["records"].values() if record | wanted == record and record["sequence"] >= start]
    page = found[:pageSize]
    return {"records": page, "nextCursor": f"c{page[-1]['sequence']}" if len(found) > pageSize else None}


@server.tool(
    "Delete records. All or nothing: if one id is unknown, none is deleted.",
    CHANGES,
    recordIds={"type": "array", "description": "The records' ids.", "items": RECORD, "minItems": 1},
)
def deleteRecords(recordIds: list[str]) -> Json:
    data = load()
    ids = list(dict.fromkeys(recordIds))
    for id in ids:
        data["zones"][pick(data, "records", id)["zoneId"]]["serial"] += 1
        del data["records"][id]
        if server.fault("batch_half_applied"):
            write_json(FILE, data)
    write_json(FILE, data)
    return {"deleted": ids}


server.serve()
