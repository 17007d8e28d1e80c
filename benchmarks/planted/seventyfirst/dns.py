"""An editor for DNS zones and their records, backed by SQLite."""

import ipaddress
import secrets
import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "patch_resets_ttl": (["dns_record_patch"], "A patch that leaves out the TTL puts it back to 3600."),
    "patch_hits_siblings": (["dns_record_patch"], "A patch changes every record of the zone with that name and type."),
    "first_page_skipped": (["dns_record_list"], "Pages count from 1 but the offset is page times size."),
    "search_quote_breaks": (["dns_record_list"], "A search with an apostrophe gives an SQL error."),
    "delete_uncommitted": (["dns_record_delete"], "A delete isn't committed, so the record is back after a restart."),
    "comment_not_stored": (["dns_record_add"], "The comment is echoed in the reply but never stored."),
}
server = Server("zonefile-mcp", FAULTS, "Edits DNS zones in a local database. Nothing is sent to a name server.")
FOLDER = Path.home() / ".local" / "share" / "zonefile-mcp"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "zones.db")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS zones (id TEXT PRIMARY KEY, domain TEXT UNIQUE COLLATE NOCASE);
    CREATE TABLE IF NOT EXISTS records (
        id TEXT PRIMARY KEY, zone_id TEXT, type TEXT, name TEXT, content TEXT, ttl INTEGER, proxied INTEGER,
        comment TEXT
    );
""")
ZONE, RECORD = string("Zone ID"), string("Record ID")
TYPE = string("Record type", enum=["TXT", "CNAME", "A", "AAAA", "NS"])
NAME = string("Record name, e.g. www, or @ for the apex", minLength=1, maxLength=253)
CONTENT = string("Record value. An IP address for A and AAAA.", minLength=1)
TTL = integer("Time to live in seconds", minimum=0, maximum=604800)
PROXIED, COMMENT = boolean("Whether traffic goes through the proxy"), string("A note on the record")


def zone(id: str) -> Json:
    if not (row := db.execute("SELECT * FROM zones WHERE id = ?", [id]).fetchone()):
        raise Refusal(f"Zone not found: {id}")
    return dict(row)


def shaped(row: sqlite3.Row) -> Json:
    return dict(row) | {"proxied": bool(row["proxied"])}


def record(id: str) -> Json:
    if not (row := db.execute("SELECT * FROM records WHERE id = ?", [id]).fetchone()):
        raise Refusal(f"Record not found: {id}")
    return shaped(row)


def validate(type: str, content: str) -> None:
    if parse := {"A": ipaddress.IPv4Address, "AAAA": ipaddress.IPv6Address}.get(type):
        try:
            parse(content)
        except ValueError:
            raise Refusal(f"Content is not a valid address for an {type} record.") from None


@server.tool("Add a zone for a domain.", ADDS, domain=string("Domain, e.g. example.com", minLength=1, maxLength=253))
def zone_add(domain: str) -> Json:
    if db.execute("SELECT 1 FROM zones WHERE domain = ?", [domain]).fetchone():
        raise Refusal(f"There is already a zone for {domain}.")
    id = secrets.token_hex(16)
    with db:
        db.execute("INSERT INTO zones VALUES (?, ?)", [id, domain])
    return {"result": zone(id)}


@server.tool("List all zones.", READS)
def zone_list() -> Json:
    count = "SELECT COUNT(*) FROM records WHERE zone_id = zones.id"
    return {"result": [dict(row) for row in db.execute(f"SELECT *, ({count}) record_count FROM zones ORDER BY rowid")]}


@server.tool("Delete a zone along with its records.", CHANGES, zone_id=ZONE)
def zone_delete(zone_id: str) -> Json:
    zone(zone_id)
    with db:
        db.execute("DELETE FROM records WHERE zone_id = ?", [zone_id])
        db.execute("DELETE FROM zones WHERE id = ?", [zone_id])
    return {"result": {"id": zone_id}}


@server.tool(
    "Add a record to a zone. Several records may share a name.",
    ADDS,
    zone_id=ZONE,
    type=TYPE,
    name=NAME,
    content=CONTENT,
    ttl=TTL | {"default": 3600},
    proxied=PROXIED | {"default": False},
    comment=COMMENT | {"default": ""},
)
def dns_record_add(zone_id: str, type: str, name: str, content: str, ttl: int, proxied: bool, comment: str) -> Json:
    zone(zone_id)
    validate(type, content)
    id = secrets.token_hex(16)
    values = [id, zone_id, type, name, content, ttl, proxied, "" if server.fault("comment_not_stored") else comment]
    with db:
        db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
    return {"result": record(id) | {"comment": comment}}


@server.tool("Show one record.", READS, record_id=RECORD)
def dns_record_details(record_id: str) -> Json:
    return {"result": record(record_id)}


@server.tool(
    "List and search the records of a zone.",
    READS,
    zone_id=ZONE,
    type=TYPE,
    search=string("Text in the name, content or comment", default=""),
    page=integer("Page number", minimum=1, default=1),
    per_page=integer("Page size", minimum=1, maximum=100, default=20),
)
def dns_record_list(zone_id: str, search: str, page: int, per_page: int, type: str | None = None) -> Json:
    zone(zone_id)
    needle = f"'{search}'" if server.fault("search_quote_breaks") else ":search"
    text = " OR ".join(f"instr(lower({column}), lower({needle}))" for column in ("name", "content", "comment"))
    query = f"SELECT * FROM records WHERE zone_id = :zone AND type = coalesce(:type, type) AND ({text}) ORDER BY rowid"
    rows = db.execute(query, {"zone": zone_id, "type": type, "search": search}).fetchall()
    start = (page if server.fault("first_page_skipped") else page - 1) * per_page
    info = {"page": page, "per_page": per_page, "total_count": len(rows)}
    return {"result": [shaped(row) for row in rows[start : start + per_page]], "result_info": info}


@server.tool(
    "Change some fields of a record.",
    IDEMPOTENT,
    record_id=RECORD,
    name=NAME,
    content=CONTENT,
    ttl=TTL,
    proxied=PROXIED,
    comment=COMMENT,
)
def dns_record_patch(record_id: str, **changes: object) -> Json:
    old = record(record_id)
    if server.fault("patch_resets_ttl"):
        changes.setdefault("ttl", 3600)
    new = old | changes
    validate(new["type"], new["content"])
    where = "id = :id"
    if server.fault("patch_hits_siblings"):
        where = "zone_id = :zone_id AND type = :type AND name = :old_name"
    if changes:
        columns = ", ".join(f"{column} = :{column}" for column in changes)
        with db:
            db.execute(f"UPDATE records SET {columns} WHERE {where}", new | {"old_name": old["name"]})
    return {"result": record(record_id)}


@server.tool("Permanently delete a record.", CHANGES, record_id=RECORD)
def dns_record_delete(record_id: str) -> Json:
    record(record_id)
    db.execute("DELETE FROM records WHERE id = ?", [record_id])
    if not server.fault("delete_uncommitted"):
        db.commit()
    return {"result": {"id": record_id}}


server.serve()
