"""A herbarium's specimens in SQLite, with accession numbers, structured content and soft deletes."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "columns_swapped": (["accession_specimen"], "The collector is stored as the locality, and the reverse."),
    "empty_cannot_clear": (["annotate_specimen"], "Setting a text field to the empty string keeps the old text."),
    "filters_ored": (["query_specimens"], "Two filters are joined with OR instead of AND."),
    "count_is_page": (["query_specimens"], "total_matches is the size of the page."),
    "sorted_after_paging": (["query_specimens"], "Descending order only reverses each ascending page."),
    "restore_everything": (["reinstate_specimen"], "Reinstating one specimen reinstates all deaccessioned ones."),
}
server = Server("herbarium", FAULTS, "The catalog of a collection of pressed plants.", structured=True)
(Path.home() / ".herbarium").mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(Path.home() / ".herbarium" / "catalog.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute(
    "CREATE TABLE IF NOT EXISTS specimens (accession TEXT PRIMARY KEY, taxon TEXT, collector TEXT, "
    "locality TEXT, elevation_m INTEGER, status TEXT)"
)
ACCESSION = string("Accession number, such as HERB-00001")
FIELDS = {
    "taxon": string("Scientific name", minLength=1),
    "collector": string("Who collected it"),
    "locality": string("Where it grew"),
    "elevation_m": integer("Metres above sea level", minimum=-500, maximum=9000),
}


def find(accession: str) -> Json:
    row = db.execute("SELECT * FROM specimens WHERE accession = ?", (accession,)).fetchone()
    if row is None:
        raise Refusal(f"{accession} is not in the catalog.")
    return dict(row)


@server.tool("Add a specimen to the collection and give it an accession number.", ADDS, **FIELDS)
def accession_specimen(taxon: str, collector: str = "", locality: str = "", elevation_m: int | None = None) -> Json:
    accession = f"HERB-{db.execute('SELECT count(*) + 1 FROM specimens').fetchone()[0]:05}"
    if server.fault("columns_swapped"):
        collector, locality = locality, collector
    values = (accession, taxon, collector, locality, elevation_m)
    db.execute("INSERT INTO specimens VALUES (?, ?, ?, ?, ?, 'held')", values)
    return {"accession": accession, "taxon": taxon}


@server.tool("Get a specimen's label, even if it is deaccessioned.", READS, accession=ACCESSION)
def fetch_specimen(accession: str) -> Json:
    return {"specimen": find(accession)}


@server.tool(
    "Correct the given fields of a label. An empty text clears a field.", IDEMPOTENT, accession=ACCESSION, **FIELDS
)
def annotate_specimen(accession: str, **changes: Any) -> Json:
    find(accession)
    for column, value in changes.items():
        if value != "" or not server.fault("empty_cannot_clear"):
            db.execute(f"UPDATE specimens SET {column} = ? WHERE accession = ?", (value, accession))
    return {"specimen": find(accession)}


@server.tool(
    "List held specimens that match all of the given filters.",
    READS,
    taxon=string("Exact scientific name"),
    collector=string("Exact collector"),
    order=string("Order of accession numbers", enum=["asc", "desc"], default="asc"),
    limit=integer("Page size", minimum=1, maximum=100, default=20),
    offset=integer("Matches to skip", minimum=0, default=0),
)
def query_specimens(order: str, limit: int, offset: int, **filters: str) -> Json:
    glue = " OR " if server.fault("filters_ored") else " AND "
    where = glue.join(f"{column} = ?" for column in filters) or "1"
    query = f"SELECT * FROM specimens WHERE status = 'held' AND ({where}) ORDER BY accession"
    matches = [dict(row) for row in db.execute(query, tuple(filters.values()))]
    step = -1 if order == "desc" else 1
    if server.fault("sorted_after_paging"):
        page = matches[offset : offset + limit][::step]
    else:
        page = matches[::step][offset : offset + limit]
    return {"specimens": page, "total_matches": len(page if server.fault("count_is_page") else matches)}


@server.tool(
    "Take a specimen out of the collection. Its record stays, marked as deaccessioned.", CHANGES, accession=ACCESSION
)
def deaccession_specimen(accession: str) -> Json:
    find(accession)
    db.execute("UPDATE specimens SET status = 'deaccessioned' WHERE accession = ?", (accession,))
    return {"specimen": find(accession)}


@server.tool("Bring a deaccessioned specimen back into the collection.", IDEMPOTENT, accession=ACCESSION)
def reinstate_specimen(accession: str) -> Json:
    find(accession)
    if server.fault("restore_everything"):
        db.execute("UPDATE specimens SET status = 'held' WHERE status = 'deaccessioned'")
    else:
        db.execute("UPDATE specimens SET status = 'held' WHERE accession = ?", (accession,))
    return {"specimen": find(accession)}


server.serve()
