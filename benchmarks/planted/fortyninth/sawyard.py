"""A sawmill's packs of sawn timber: SQLite, numeric ids, JSON replies and offset paging."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "moisture_truncated": (["tally_in"], "A new pack's moisture loses its decimals."),
    "false_filter_dropped": (["browse_packs"], "kiln_dried=false is treated as no filter."),
    "sort_within_page": (["browse_packs"], "The sort is applied to each page after it is cut, not to the whole list."),
    "like_wildcards": (["search_remarks"], "% and _ in the text act as wildcards."),
    "amend_resets_dried": (["amend_pack"], "An amendment that omits kiln_dried sets it to false."),
    "write_off_uncommitted": (["write_off"], "A write-off isn't committed, so a restart right after it undoes it."),
    "last_boards_refused": (["pull_boards"], "Pulling exactly the boards that are left is refused as too many."),
}
server = Server("sawyard", FAULTS, "Stock of sawn timber, by the pack. Kept in a local database.")
FILE = Path.home() / ".sawyard" / "yard.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.execute(
    "CREATE TABLE IF NOT EXISTS packs (pack_id INTEGER PRIMARY KEY AUTOINCREMENT, species TEXT, thickness_mm INTEGER,"
    " boards INTEGER, moisture_pct REAL, kiln_dried INTEGER, remarks TEXT)"
)
PACK = integer("The pack's id, from tally_in", minimum=1)
SPECIES = string("Timber species, such as oak", minLength=1, maxLength=60)
THICKNESS = integer("Board thickness in millimetres", minimum=1, maximum=400)
MOISTURE = number("Moisture content in percent, such as 12.5", minimum=0, maximum=200)
DRIED = boolean("Whether the pack has been through the kiln")
REMARKS = string("Free text", maxLength=2000)


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"kiln_dried": bool(row["kiln_dried"])}


def load(pack_id: int) -> Json:
    if not (row := db.execute("SELECT * FROM packs WHERE pack_id = ?", [pack_id]).fetchone()):
        raise Refusal(f"There is no pack {pack_id}.")
    return shown(row)


@server.tool(
    "Book a new pack into the yard.",
    ADDS,
    species=SPECIES,
    thickness_mm=THICKNESS,
    boards=integer("Boards in the pack", minimum=1, maximum=10000),
    moisture_pct=MOISTURE,
    kiln_dried=DRIED | {"default": False},
    remarks=REMARKS,
)
def tally_in(
    species: str, thickness_mm: int, boards: int, kiln_dried: bool, moisture_pct: float | None = None, remarks: str = ""
) -> Json:
    if moisture_pct is not None and server.fault("moisture_truncated"):
        moisture_pct = int(moisture_pct)
    with db:
        values = [species, thickness_mm, boards, moisture_pct, kiln_dried, remarks]
        cursor = db.execute("INSERT INTO packs VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
    return {"pack_id": cursor.lastrowid}


@server.tool("Everything recorded about one pack.", READS, pack_id=PACK)
def inspect_pack(pack_id: int) -> Json:
    return load(pack_id)


@server.tool(
    "Correct a pack's details. Fields left out keep their values.",
    IDEMPOTENT,
    pack_id=PACK,
    species=SPECIES,
    thickness_mm=THICKNESS,
    moisture_pct=MOISTURE,
    kiln_dried=DRIED,
    remarks=REMARKS,
)
def amend_pack(pack_id: int, **changes: Any) -> Json:
    load(pack_id)
    if server.fault("amend_resets_dried"):
        changes["kiln_dried"] = bool(changes.get("kiln_dried"))
    with db:
        for column, value in changes.items():
            db.execute(f"UPDATE packs SET {column} = ? WHERE pack_id = ?", [value, pack_id])
    return load(pack_id)


@server.tool(
    "List the packs that match every filter given. total counts the matches on all pages.",
    READS,
    species=string("Only this species, spelled exactly", minLength=1),
    kiln_dried=boolean("true for dried packs only, false for green packs only"),
    order_by=string("Sort by this, smallest first", enum=["pack_id", "thickness_mm", "boards"], default="pack_id"),
    limit=integer("Packs on a page", minimum=1, maximum=100, default=20),
    offset=integer("Packs to skip", minimum=0, default=0),
)
def browse_packs(order_by: str, limit: int, offset: int, **filters: Any) -> Json:
    if server.fault("false_filter_dropped"):
        filters = {column: value for column, value in filters.items() if value}
    where = " AND ".join(f"{column} = :{column}" for column in filters) or "1"
    order = "pack_id" if server.fault("sort_within_page") else f"{order_by}, pack_id"
    rows = db.execute(f"SELECT * FROM packs WHERE {where} ORDER BY {order}", filters).fetchall()
    page = sorted(rows[offset : offset + limit], key=lambda row: row[order_by])
    return {"packs": [shown(row) for row in page], "total": len(rows)}


@server.tool(
    "Find the packs whose remarks contain the text, literally, ignoring case.",
    READS,
    text=string("Text to look for", minLength=1, maxLength=2000),
)
def search_remarks(text: str) -> Json:
    db.create_function("fold", 1, str.casefold)
    test = "fold(remarks) LIKE '%' || ? || '%'" if server.fault("like_wildcards") else "instr(fold(remarks), ?)"
    rows = db.execute(f"SELECT * FROM packs WHERE {test} ORDER BY pack_id", [text.casefold()])
    return {"packs": [shown(row) for row in rows]}


@server.tool(
    "Take boards out of a pack, up to all that it holds. An emptied pack stays on the books with 0 boards.",
    CHANGES,
    pack_id=PACK,
    count=integer("Boards to take", minimum=1),
)
def pull_boards(pack_id: int, count: int) -> Json:
    left = load(pack_id)["boards"] - count
    if left < 0 or (left == 0 and server.fault("last_boards_refused")):
        raise Refusal(f"Pack {pack_id} has too few boards.")
    with db:
        db.execute("UPDATE packs SET boards = ? WHERE pack_id = ?", [left, pack_id])
    return {"pack_id": pack_id, "boards": left}


@server.tool("Remove a pack from the books for good.", CHANGES, pack_id=PACK)
def write_off(pack_id: int) -> Json:
    load(pack_id)
    db.execute("DELETE FROM packs WHERE pack_id = ?", [pack_id])
    if not server.fault("write_off_uncommitted"):
        db.commit()
    return {"written_off": pack_id}


server.serve()
