"""Manage DNS zones and their records in a local zone store."""

import ipaddress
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
    "patch_resets_ttl": (["patch_record"], "A patch that leaves out ttl sets it back to 3600."),
    "priority_zero_lost": (["add_record"], "A priority of 0 is stored as null."),
    "total_ignores_filter": (["list_records"], "total_count counts the whole zone, whatever the filters."),
    "remove_takes_namesakes": (["remove_record"], "Every record with the same name is removed too."),
    "dry_run_applies": (["replace_content"], "A dry run saves the replacements."),
    "zone_recreated_empty": (["add_zone"], "Adding a zone that exists replaces it with an empty one."),
    "page_one_short": (["list_records"], "Each full page leaves out its last record, which no page then holds."),
}
server = Server("dns-zones", FAULTS, "Edits zone data in ~/.dns-zones. Nothing is published to a name server.")
STORE = Path.home() / ".dns-zones" / "zones.json"
KINDS = ["TXT", "A", "AAAA", "CNAME", "MX", "NS"]
ZONE = string("Zone name, e.g. example.com", minLength=1)
RECORD = string("Record ID")
TTL = {"minimum": 30, "maximum": 86400}


def ok(result: Any, **more: Any) -> Json:
    return {"success": True, "result": result, **more}


def opened(zone: str) -> tuple[Json, list[Json]]:
    zones = read_json(STORE, {})
    if zone not in zones:
        raise Refusal(f"Zone {zone} not found")
    return zones, zones[zone]


def record_in(records: list[Json], record_id: str) -> Json:
    for record in records:
        if record["id"] == record_id:
            return record
    raise Refusal(f"Record {record_id} not found")


def validate(kind: str, content: str) -> None:
    parse = {"A": ipaddress.IPv4Address, "AAAA": ipaddress.IPv6Address}.get(kind, str)
    try:
        parse(content)
    except ValueError:
        raise Refusal(f"Content of an {kind} record must be a valid IP address of that family") from None


@server.tool("Add a zone. Fails if the zone already exists.", ADDS, zone=ZONE)
def add_zone(zone: str) -> Json:
    zones = read_json(STORE, {})
    if zone in zones and not server.fault("zone_recreated_empty"):
        raise Refusal(f"Zone {zone} already exists")
    write_json(STORE, zones | {zone: []})
    return ok({"zone": zone, "record_count": 0})


@server.tool("List all zones with their record counts.", READS)
def list_zones() -> Json:
    return ok([{"zone": zone, "record_count": len(records)} for zone, records in read_json(STORE, {}).items()])


@server.tool(
    "Add a DNS record to a zone. Several records may share a name.",
    ADDS,
    zone=ZONE,
    type=string("Record type", enum=KINDS),
    name=string("Record name, or @ for the apex", minLength=1),
    content=string("Address, host name or text", minLength=1),
    ttl=integer("TTL in seconds", default=3600, **TTL),
    priority=integer("Priority; lower is preferred", minimum=0, maximum=65535),
    comment=string("Comment", default=""),
)
def add_record(
    zone: str, type: str, name: str, content: str, ttl: int, comment: str, priority: int | None = None
) -> Json:
    zones, records = opened(zone)
    validate(type, content)
    if server.fault("priority_zero_lost"):
        priority = priority or None
    record = {"id": secrets.token_hex(16), "type": type, "name": name, "content": content}
    records.append(record | {"ttl": ttl, "priority": priority, "comment": comment})
    write_json(STORE, zones)
    return ok(records[-1])


@server.tool("Get the details of a DNS record.", READS, zone=ZONE, record_id=RECORD)
def record_details(zone: str, record_id: str) -> Json:
    return ok(record_in(opened(zone)[1], record_id))


@server.tool(
    "List the records of a zone, optionally filtered.",
    READS,
    zone=ZONE,
    type=string("Only this type", enum=KINDS),
    name=string("Only this exact name"),
    page=integer("Page number", minimum=1, default=1),
    per_page=integer("Records per page", minimum=1, maximum=100, default=20),
)
def list_records(zone: str, page: int, per_page: int, type: str | None = None, name: str | None = None) -> Json:
    records = opened(zone)[1]
    found = [record for record in records if type in (None, record["type"]) and name in (None, record["name"])]
    end = page * per_page - (1 if server.fault("page_one_short") else 0)
    total = len(records if server.fault("total_ignores_filter") else found)
    info = {"page": page, "per_page": per_page, "total_count": total, "total_pages": -(-total // per_page)}
    return ok(found[(page - 1) * per_page : end], result_info=info)


@server.tool(
    "Change the given fields of a DNS record.",
    IDEMPOTENT,
    zone=ZONE,
    record_id=RECORD,
    name=string("New name", minLength=1),
    content=string("New content", minLength=1),
    ttl=integer("New TTL in seconds", **TTL),
    priority=integer("New priority", minimum=0, maximum=65535),
    comment=string("New comment"),
)
def patch_record(zone: str, record_id: str, **changes: Any) -> Json:
    zones, records = opened(zone)
    record = record_in(records, record_id)
    if server.fault("patch_resets_ttl"):
        changes.setdefault("ttl", 3600)
    record.update(changes)
    validate(record["type"], record["content"])
    write_json(STORE, zones)
    return ok(record)


@server.tool("Remove one DNS record.", CHANGES, zone=ZONE, record_id=RECORD)
def remove_record(zone: str, record_id: str) -> Json:
    zones, records = opened(zone)
    gone = record_in(records, record_id)
    key = "name" if server.fault("remove_takes_namesakes") else "id"
    zones[zone] = [record for record in records if record[key] != gone[key]]
    write_json(STORE, zones)
    return ok({"id": record_id})


@server.tool(
    "Point every record whose content equals old_content at new_content, e.g. after moving a host.",
    CHANGES,
    zone=ZONE,
    old_content=string("Content to replace", minLength=1),
    new_content=string("Replacement", minLength=1),
    dry_run=boolean("Show what would change without saving", default=False),
)
def replace_content(zone: str, old_content: str, new_content: str, dry_run: bool) -> Json:
    zones, records = opened(zone)
    matched = [record for record in records if record["content"] == old_content]
    for record in matched:
        validate(record["type"], new_content)
        record["content"] = new_content
    if not dry_run or server.fault("dry_run_applies"):
        write_json(STORE, zones)
    return ok(matched, dry_run=dry_run)


server.serve()
