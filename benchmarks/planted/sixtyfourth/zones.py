"""DNS zones and their records, edited locally and exported as zone files."""

import secrets
from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "edit_resets_ttl": (["record"], "An edit that leaves out the TTL puts it back to 3600."),
    "remove_takes_same_name": (["record"], "Removing a record also removes the others with its name."),
    "zero_priority_lost": (["record"], "A record added with priority 0 is stored with none."),
    "page_skips_first": (["query_records"], "Pages are counted from 0, so page 1 starts after the first page."),
    "dry_run_writes": (["replace_content"], "A dry run saves the replacements."),
    "add_zone_empties": (["zone"], "Adding a zone that exists replaces it with an empty one."),
}
server = Server("zonefile-mcp", FAULTS, "Drafts DNS zones in ~/.config/zonefile. Nothing is sent to a name server.")
STORE = Path.home() / ".config" / "zonefile" / "zones.json"
TYPES = ["A", "AAAA", "CNAME", "MX", "NS", "TXT"]
DOMAIN = string("Zone name in lower case, e.g. example.com", pattern="^[a-z0-9][a-z0-9.-]*$", maxLength=253)


def zone_in(zones: Json, domain: str) -> Json:
    if domain not in zones:
        raise Refusal(f"No such zone: {domain}")
    return zones[domain]


def need(action: str, **values: Any) -> None:
    if missing := [name for name, value in values.items() if value is None]:
        raise Refusal(f"'{action}' needs {', '.join(missing)}")


@server.tool(
    "Manage zones. add: a new, empty zone (fails if it exists). list: all zones. drop: delete a zone and its records.",
    CHANGES,
    action=string("What to do", enum=["add", "list", "drop"]),
    domain=DOMAIN,
    note=string("A note on the zone, for add", default=""),
)
def zone(action: str, note: str, domain: str | None = None) -> Any:
    zones = read_json(STORE, {})
    if action == "list":
        return [{"domain": d, "note": z["note"], "record_count": len(z["records"])} for d, z in sorted(zones.items())]
    need(action, domain=domain)
    if action == "add":
        if domain in zones and not server.fault("add_zone_empties"):
            raise Refusal(f"Zone {domain} already exists")
        zones[domain] = {"note": note, "records": []}
        reply = {"domain": domain, "note": note, "record_count": 0}
    else:
        reply = {"dropped": domain, "records_removed": len(zone_in(zones, domain)["records"])}
        del zones[domain]
    write_json(STORE, zones)
    return reply


@server.tool(
    "Manage one record. add needs name, type and content. show, edit and remove need record_id. "
    "edit changes only the fields given.",
    CHANGES,
    action=string("What to do", enum=["add", "show", "edit", "remove"]),
    domain=DOMAIN,
    record_id=string("The record's id"),
    name=string("Host label, or @ for the apex", minLength=1),
    type=string("Record type", enum=TYPES),
    content=string("Record data, stored as given", minLength=1),
    ttl=integer("Seconds; a new record gets 3600 if omitted", minimum=30, maximum=604800),
    priority=integer("Priority, used in MX records", minimum=0, maximum=65535),
    comment=string("Free text"),
)
def record(action: str, domain: str, record_id: str | None = None, **fields: Any) -> Json:
    zones = read_json(STORE, {})
    records = zone_in(zones, domain)["records"]
    if action == "add":
        need(action, name=fields.get("name"), type=fields.get("type"), content=fields.get("content"))
        blank = {"name": "", "type": "", "content": "", "ttl": 3600, "priority": None, "comment": ""}
        found = {"id": secrets.token_hex(8)} | blank | fields
        if server.fault("zero_priority_lost"):
            found["priority"] = found["priority"] or None
        records.append(found)
        write_json(STORE, zones)
        return found
    need(action, record_id=record_id)
    found = next((each for each in records if each["id"] == record_id), None)
    if found is None:
        raise Refusal(f"No record {record_id} in {domain}")
    if action == "show":
        return found
    if action == "edit":
        found.update({"ttl": 3600} | fields if server.fault("edit_resets_ttl") else fields)
    else:
        by = "name" if server.fault("remove_takes_same_name") else "id"
        records[:] = [each for each in records if each[by] != found[by]]
    write_json(STORE, zones)
    return found if action == "edit" else {"removed": record_id}


@server.tool(
    "Page through a zone's records, oldest first.",
    READS,
    domain=DOMAIN,
    type=string("Only this type", enum=TYPES),
    contains=string("Only records whose name or content has this text", default=""),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Records on a page", minimum=1, maximum=200, default=50),
)
def query_records(domain: str, contains: str, page: int, per_page: int, type: str | None = None) -> Json:
    records = zone_in(read_json(STORE, {}), domain)["records"]
    found = [
        each
        for each in records
        if type in (None, each["type"]) and any(contains.lower() in each[key].lower() for key in ("name", "content"))
    ]
    start = (page if server.fault("page_skips_first") else page - 1) * per_page
    info = {"page": page, "per_page": per_page, "total_count": len(found)}
    return {"result": found[start : start + per_page], "result_info": info}


@server.tool(
    "Repoint every record in a zone whose content is exactly `old`, for example after moving a host.",
    CHANGES,
    domain=DOMAIN,
    old=string("The present content", minLength=1),
    new=string("The content to put in its place", minLength=1),
    dry_run=boolean("Only report what would change", default=False),
)
def replace_content(domain: str, old: str, new: str, dry_run: bool) -> Json:
    zones = read_json(STORE, {})
    matches = [each for each in zone_in(zones, domain)["records"] if each["content"] == old]
    for each in matches:
        each["content"] = new
    if not dry_run or server.fault("dry_run_writes"):
        write_json(STORE, zones)
    return {"dry_run": dry_run, "matched": len(matches), "records": matches}


@server.tool("Render a zone's records in the style of a BIND zone file.", READS, domain=DOMAIN)
def export_zone(domain: str) -> str:
    lines = [f"$ORIGIN {domain}."]
    for each in zone_in(read_json(STORE, {}), domain)["records"]:
        priority = f"{each['priority']} " if each["type"] == "MX" and each["priority"] is not None else ""
        lines.append(f"{each['name']}\t{each['ttl']}\tIN\t{each['type']}\t{priority}{each['content']}")
    return "\n".join(lines)


server.serve()
