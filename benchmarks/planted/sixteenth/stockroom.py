"""Parts and their counts in SQLite under the home folder: the caller's SKUs as ids, Markdown replies, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, array, integer, string

FAULTS = {
    "duplicate_sku_replaces": (["shelve_part"], "Adding a SKU that exists replaces the part instead of failing."),
    "sku_as_number": (["shelve_part"], "A SKU made of digits loses its leading zeros."),
    "relabel_by_name": (["relabel_part"], "Other parts with the same name are changed too."),
    "pick_half_done": (["pick_order"], "An order that fails on a later line still takes its earlier lines."),
    "quote_breaks_search": (["survey_stock"], "The name is pasted into the SQL, so an apostrophe breaks the search."),
    "page_before_sort": (["survey_stock"], "Each page is cut before sorting, so the order holds only within a page."),
}
server = Server("stockroom", FAULTS, "An inventory of parts, saved in ~/stockroom.sqlite.")
db = sqlite3.connect(Path.home() / "stockroom.sqlite")
db.row_factory = sqlite3.Row
SKU_TYPE = "NUMERIC" if server.fault("sku_as_number") else "TEXT"
db.execute(f"CREATE TABLE IF NOT EXISTS parts (sku {SKU_TYPE} UNIQUE, name TEXT, bin TEXT, quantity INTEGER)")
SKU = string("The part's stock code, such as M3-BOLT or 004217", minLength=1, maxLength=64)
NAME = string("The part's name", minLength=1)
BIN = string("Where it is kept")
UNITS = integer("How many units", minimum=1, maximum=10**6)


def find(sku: str) -> Any:
    if part := db.execute("SELECT * FROM parts WHERE sku = ?", [sku]).fetchone():
        return part
    raise Refusal(f"Unknown SKU {sku}.")


def card(part: sqlite3.Row) -> str:
    return f"### {part['name']}\n- **SKU:** {part['sku']}\n- **Bin:** {part['bin']}\n- **Quantity:** {part['quantity']}"


@server.tool(
    "Add a new part. Fails if the SKU is already in use.",
    ADDS,
    sku=SKU,
    name=NAME,
    bin=BIN | {"default": ""},
    quantity=UNITS | {"minimum": 0, "default": 0},
)
def shelve_part(sku: str, name: str, bin: str, quantity: int) -> str:
    conflict = "REPLACE" if server.fault("duplicate_sku_replaces") else "IGNORE"
    with db:
        if not db.execute(f"INSERT OR {conflict} INTO parts VALUES (?, ?, ?, ?)", [sku, name, bin, quantity]).rowcount:
            raise Refusal(f"SKU {sku} is already in use.")
    return f"Added **{sku}**."


@server.tool("Show one part.", READS, sku=SKU)
def look_up_part(sku: str) -> str:
    return card(find(sku))


@server.tool(
    "List parts, the lowest quantity first.",
    READS,
    name=string("Text that the name contains", default=""),
    limit=integer("The most parts to show", minimum=1, maximum=200, default=50),
    offset=integer("Parts to skip", minimum=0, default=0),
)
def survey_stock(name: str, limit: int, offset: int) -> str:
    needle, values = (f"'{name}'", []) if server.fault("quote_breaks_search") else ("?", [name])
    parts = db.execute(
        f"SELECT * FROM parts WHERE instr(lower(name), lower({needle})) ORDER BY rowid", values
    ).fetchall()
    if not server.fault("page_before_sort"):
        parts.sort(key=lambda part: part["quantity"])
    page = sorted(parts[offset : offset + limit], key=lambda part: part["quantity"])
    return "\n\n".join([f"Showing {len(page)} of {len(parts)} parts.", *map(card, page)])


@server.tool("Change a part's name or bin. What is left out stays.", IDEMPOTENT, sku=SKU, name=NAME, bin=BIN)
def relabel_part(sku: str, name: str | None = None, bin: str | None = None) -> str:
    column = "name" if server.fault("relabel_by_name") else "sku"
    query = f"UPDATE parts SET name = coalesce(?, name), bin = coalesce(?, bin) WHERE {column} = ?"
    with db:
        db.execute(query, [name, bin, find(sku)[column]])
    return card(find(sku))


@server.tool("Add delivered units to a part's quantity.", ADDS, sku=SKU, units=UNITS)
def replenish(sku: str, units: int) -> str:
    with db:
        db.execute("UPDATE parts SET quantity = quantity + ? WHERE sku = ?", [units, find(sku)["sku"]])
    return card(find(sku))


@server.tool(
    "Take the parts of an order out of stock. If any line is unknown or short of stock, nothing is taken.",
    CHANGES,
    lines=array(
        "The order's lines",
        minItems=1,
        items={"type": "object", "properties": {"sku": SKU, "units": UNITS}, "required": ["sku", "units"]},
    ),
)
def pick_order(lines: list[dict[str, Any]]) -> str:
    with db:
        for line in lines:
            if find(line["sku"])["quantity"] < line["units"]:
                raise Refusal(f"Not enough of {line['sku']} in stock.")
            db.execute("UPDATE parts SET quantity = quantity - :units WHERE sku = :sku", line)
            if server.fault("pick_half_done"):
                db.commit()
    return f"Picked {len(lines)} line(s)."


@server.tool("Remove a part from the inventory, with any stock that it has.", CHANGES, sku=SKU)
def write_off(sku: str) -> str:
    with db:
        db.execute("DELETE FROM parts WHERE sku = ?", [find(sku)["sku"]])
    return f"Removed **{sku}**."


server.serve()
