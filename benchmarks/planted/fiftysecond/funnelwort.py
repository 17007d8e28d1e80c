"""A sales pipeline: tools named noun first, replies in a `data` envelope, cursors, and SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "cents_cut": (["deals_create", "deals_update"], "The amount loses its fraction: 99.5 is stored as 99."),
    "stage_hits_company": (["deals_update"], "A new stage goes to every deal of the same company."),
    "cursor_skips_one": (["deals_list"], "Each further page leaves out its first deal."),
    "apostrophe_breaks": (["deals_search"], "A query with an apostrophe fails with an SQL error."),
    "lost_counted_open": (["pipeline_report"], "open_amount includes the lost deals."),
    "notes_inherited": (
        ["deals_delete", "deals_create"],
        "A deleted deal's notes stay, and the next deal gets its id and them.",
    ),
    "note_wrong_author": (["notes_add"], "A note is signed with the deal's owner, whatever author is given."),
}
server = Server("funnelwort", FAULTS, "Deals and their notes. All amounts are in one currency.", True)
FILE = Path.home() / ".local" / "share" / "funnelwort.sqlite"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE, isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
NUMBERING = "" if server.fault("notes_inherited") else "AUTOINCREMENT"
db.execute(
    f"CREATE TABLE IF NOT EXISTS deals (id INTEGER PRIMARY KEY {NUMBERING}, name, company, owner, amount, stage)"
)
db.execute("CREATE TABLE IF NOT EXISTS notes (deal_id, author, body)")
STAGES = ["lead", "proposal", "won", "lost"]
DEAL = integer("Id of the deal", minimum=1)
FIELDS = {
    "name": string("What is being sold", minLength=1, maxLength=200),
    "company": string("The buyer", minLength=1, maxLength=200),
    "owner": string("The salesperson in charge", maxLength=100),
    "amount": number("Value of the deal, such as 1499.5", minimum=0, maximum=10**10),
    "stage": string("Where the deal stands", enum=STAGES),
}


def rows(query: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(query, values)]


def find(deal_id: int) -> Json:
    for deal in rows("SELECT * FROM deals WHERE id = ?", deal_id):
        return deal | {"notes": rows("SELECT author, body FROM notes WHERE deal_id = ? ORDER BY rowid", deal_id)}
    raise Refusal(f"not_found: there is no deal {deal_id}")


def stored(amount: float) -> float:
    return int(amount) if server.fault("cents_cut") else amount


@server.tool("Create a deal. Unless given, its stage is lead and its amount 0.", ADDS, **FIELDS)
def deals_create(name: str, company: str, owner: str = "", amount: float = 0, stage: str = "lead") -> Json:
    made = db.execute("INSERT INTO deals VALUES (NULL, ?, ?, ?, ?, ?)", [name, company, owner, stored(amount), stage])
    return {"data": find(made.lastrowid or 0)}


@server.tool("Retrieve a deal with its notes, oldest note first.", READS, deal_id=DEAL)
def deals_retrieve(deal_id: int) -> Json:
    return {"data": find(deal_id)}


@server.tool("Update one deal. Fields that are left out do not change.", IDEMPOTENT, deal_id=DEAL, **FIELDS)
def deals_update(deal_id: int, **fields: Any) -> Json:
    deal = find(deal_id)
    for column, value in fields.items():
        db.execute(
            f"UPDATE deals SET {column} = ? WHERE id = ?", [stored(value) if column == "amount" else value, deal_id]
        )
    if "stage" in fields and server.fault("stage_hits_company"):
        db.execute("UPDATE deals SET stage = ? WHERE company = ?", [fields["stage"], deal["company"]])
    return {"data": find(deal_id)}


@server.tool("Delete a deal together with its notes.", CHANGES, deal_id=DEAL)
def deals_delete(deal_id: int) -> Json:
    find(deal_id)
    db.execute("DELETE FROM deals WHERE id = ?", [deal_id])
    if not server.fault("notes_inherited"):
        db.execute("DELETE FROM notes WHERE deal_id = ?", [deal_id])
    return {"data": {"id": deal_id, "deleted": True}}


@server.tool(
    "List deals in order of id, without notes. next_cursor is null on the last page.",
    READS,
    stage=FIELDS["stage"] | {"description": "Only deals at this stage"},
    limit=integer("Most deals on a page", minimum=1, maximum=100, default=20),
    cursor=string("next_cursor of the page before", pattern="^c[0-9]{1,15}$"),
)
def deals_list(limit: int, stage: str = "", cursor: str = "c0") -> Json:
    test = ">" if server.fault("cursor_skips_one") else ">="
    query = f"SELECT * FROM deals WHERE id {test} ? AND ? IN ('', stage) ORDER BY id LIMIT ?"
    found = rows(query, int(cursor[1:]), stage, limit + 1)
    return {"data": found[:limit], "next_cursor": f"c{found[limit]['id']}" if len(found) > limit else None}


@server.tool(
    "Find the deals whose name or company contains the query, ignoring case.",
    READS,
    query=string("Plain text", minLength=1),
)
def deals_search(query: str) -> Json:
    text = query.casefold()
    select = "SELECT * FROM deals WHERE instr(fold(name), {0}) OR instr(fold(company), {0}) ORDER BY id"
    if server.fault("apostrophe_breaks"):
        return {"data": rows(select.format(f"'{text}'"))}
    return {"data": rows(select.format("?"), text, text)}


@server.tool(
    "Add a note to a deal.",
    ADDS,
    deal_id=DEAL,
    body=string("Text of the note", minLength=1, maxLength=5000),
    author=string("Who wrote it; the deal's owner if left out", minLength=1, maxLength=100),
)
def notes_add(deal_id: int, body: str, author: str = "") -> Json:
    owner = find(deal_id)["owner"]
    author = owner if server.fault("note_wrong_author") else author or owner
    db.execute("INSERT INTO notes VALUES (?, ?, ?)", [deal_id, author, body])
    return {"data": {"deal_id": deal_id, "added": True}}


@server.tool("Count and sum the deals by stage, to two decimals. open_amount covers lead and proposal only.", READS)
def pipeline_report() -> Json:
    amounts = {
        stage: [one["amount"] for one in rows("SELECT amount FROM deals WHERE stage = ?", stage)] for stage in STAGES
    }
    closed = ["won"] if server.fault("lost_counted_open") else ["won", "lost"]
    still_open = sum(sum(each) for stage, each in amounts.items() if stage not in closed)
    stages = {stage: {"count": len(each), "amount": round(sum(each), 2)} for stage, each in amounts.items()}
    return {"data": {"stages": stages, "open_amount": round(still_open, 2)}}


server.serve()
