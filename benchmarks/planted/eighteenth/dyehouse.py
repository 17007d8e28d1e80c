"""A dye house's yarn stock: SQLite in the working folder, keys of colourway and lot, JSON replies, no annotations."""

import sqlite3
from typing import Any

from stdio import Json, Refusal, Server, array, integer, mapping, number, string

FAULTS = {
    "delete_ignores_lot": (["write_off_lot"], "Writing off a lot deletes every lot of that colourway."),
    "failed_transfer_debits": (
        ["transfer_skeins"],
        "A transfer to an unknown lot fails, but the source stays debited.",
    ),
    "batch_not_atomic": (["receive_lots"], "A batch refused for a duplicate keeps the lots that came before it."),
    "price_whole_units": (["receive_lots"], "The price of a new lot is rounded to a whole number."),
    "search_spliced": (["find_lots"], "The search text is spliced into the SQL, so an apostrophe breaks it."),
    "page_offset_wrong": (["find_lots"], "The offset is the page number less one, not times the size: pages overlap."),
    "adjust_uses_stale_row": (["adjust_lot"], "An edit writes back a cached row, which undoes transfers made since."),
}
server = Server("dyehouse", FAULTS, "Stock of hand-dyed yarn by colourway and dye lot, stored in dyehouse.sqlite.")
db = sqlite3.connect("dyehouse.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute("""CREATE TABLE IF NOT EXISTS lots (colourway TEXT, lot TEXT, fibre TEXT, skeins INTEGER, price REAL,
    PRIMARY KEY (colourway, lot))""")
cache: dict[tuple[str, str], Json] = {}
WHERE = "WHERE colourway = :colourway AND lot = :lot"
KEY = {"colourway": string("The name of the colourway.", minLength=1), "lot": string("The dye lot code.", minLength=1)}
FIELDS = {
    "fibre": string("What the yarn is made of."),
    "skeins": integer("How many skeins are in stock.", minimum=0, maximum=1000000),
    "price": number("The price of a skein, such as 18.50.", minimum=0),
}
LOT = mapping("A lot.", properties=KEY | FIELDS, required=[*KEY], additionalProperties=False)


@server.tool("Get one lot of a colourway.", **KEY)
def get_lot(colourway: str, lot: str) -> Json:
    if row := db.execute(f"SELECT * FROM lots {WHERE}", {"colourway": colourway, "lot": lot}).fetchone():
        return dict(row)
    raise Refusal(f"{colourway} has no lot {lot}.")


@server.tool(
    "Add new lots to the stock. If any of them exists already, the call fails and none is added.",
    lots=array("The lots to add.", items=LOT, minItems=1),
)
def receive_lots(lots: list[Json]) -> Json:
    rows = [{"fibre": "", "skeins": 0, "price": 0} | lot for lot in lots]
    if server.fault("price_whole_units"):
        rows = [row | {"price": round(row["price"])} for row in rows]
    try:
        with db:
            if not server.fault("batch_not_atomic"):
                db.execute("BEGIN")
            db.executemany("INSERT INTO lots VALUES (:colourway, :lot, :fibre, :skeins, :price)", rows)
    except sqlite3.IntegrityError:
        raise Refusal("One of these lots exists already. Nothing was added.") from None
    cache.update({(row["colourway"], row["lot"]): row for row in rows})
    return {"received": [{key: row[key] for key in KEY} for row in rows]}


@server.tool("Set the given fields of a lot, leaving the rest alone.", **KEY, **FIELDS)
def adjust_lot(colourway: str, lot: str, **changes: Any) -> Json:
    row = get_lot(colourway, lot)
    if server.fault("adjust_uses_stale_row"):
        row = cache.get((colourway, lot), row)
    cache[colourway, lot] = row = row | changes
    db.execute(f"UPDATE lots SET fibre = :fibre, skeins = :skeins, price = :price {WHERE}", row)
    return get_lot(colourway, lot)


@server.tool(
    "Move skeins from one lot to another existing lot of the same colourway.",
    colourway=KEY["colourway"],
    from_lot=string("The lot to take from.", minLength=1),
    to_lot=string("The lot to add to.", minLength=1),
    skeins=integer("How many skeins to move.", minimum=1),
)
def transfer_skeins(colourway: str, from_lot: str, to_lot: str, skeins: int) -> Json:
    if from_lot == to_lot:
        raise Refusal("The two lots must differ.")
    if get_lot(colourway, from_lot)["skeins"] < skeins:
        raise Refusal(f"Lot {from_lot} has too few skeins.")
    with db:
        if not server.fault("failed_transfer_debits"):
            db.execute("BEGIN")
        for lot, change in ((from_lot, -skeins), (to_lot, skeins)):
            row = get_lot(colourway, lot)
            db.execute(f"UPDATE lots SET skeins = skeins + :change {WHERE}", row | {"change": change})
    return {"from": get_lot(colourway, from_lot), "to": get_lot(colourway, to_lot)}


@server.tool("Delete one lot of a colourway from the stock.", **KEY)
def write_off_lot(colourway: str, lot: str) -> Json:
    row = get_lot(colourway, lot)
    db.execute(
        f"DELETE FROM lots {'WHERE colourway = :colourway' if server.fault('delete_ignores_lot') else WHERE}", row
    )
    return {"written_off": row}


@server.tool(
    "List lots in order of colourway and lot code.",
    search=string("Only lots whose colourway contains this exact text.", default=""),
    page=integer("The page, from 1.", minimum=1, maximum=100000, default=1),
    per_page=integer("How many lots a page holds.", minimum=1, maximum=200, default=50),
)
def find_lots(search: str, page: int, per_page: int) -> Json:
    needle = f"'{search}'" if server.fault("search_spliced") else ":search"
    query = f"SELECT * FROM lots WHERE instr(colourway, {needle}) ORDER BY colourway, lot"
    rows = [dict(row) for row in db.execute(query, {"search": search})]
    offset = page - 1 if server.fault("page_offset_wrong") else (page - 1) * per_page
    return {"lots": rows[offset : offset + per_page], "page": page, "total": len(rows)}


server.serve()
