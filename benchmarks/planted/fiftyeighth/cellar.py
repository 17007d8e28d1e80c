"""A home wine cellar with a tasting log, on SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, number, string

FAULTS = {
    "price_truncated": (["lay_down"], "The price loses its cents."),
    "relabel_namesakes": (["relabel"], "An edit also changes the other wines with the same name."),
    "refused_uncork_counts": (["uncork"], "Opening more bottles than there are fails, but lowers the stock."),
    "like_wildcards": (["search_cellar"], "% and _ in a search act as wildcards, so wrong wines match."),
    "limit_before_filter": (["browse_cellar"], "The page is cut before the colour filter, so matches go missing."),
    "restock_sets": (["restock"], "A restock sets the count to the bottles bought instead of adding them."),
    "strike_does_nothing": (["strike_off"], "It reports success and removes the tastings, but the wine stays."),
}
server = Server("cellarbook", FAULTS, structured=True)
folder = Path.home() / ".local" / "share" / "cellarbook"
folder.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(folder / "cellar.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS wines (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, colour TEXT, vintage INTEGER,
        price REAL, rack TEXT, bottles INTEGER);
    CREATE TABLE IF NOT EXISTS tastings (wine INTEGER, bottles INTEGER, rating INTEGER, note TEXT);
""")
WINE = integer("Wine id", minimum=1)
BOTTLES = integer("Number of bottles", minimum=1, maximum=10000, default=1)
LABEL = {
    "name": string("Producer and wine name", minLength=1),
    "colour": string("Type of wine", enum=["red", "white", "rose", "sparkling"]),
    "vintage": integer("Vintage year", minimum=1800, maximum=2100),
    "price": number("Price per bottle", minimum=0, maximum=1000000),
    "rack": string("Where it is stored"),
}


def rows(query: str, *values: Any) -> list[Json]:
    return [dict(row) for row in db.execute(query, values)]


def wine(id: int) -> Json:
    found = rows("SELECT * FROM wines WHERE id = ?", id)
    if not found:
        raise Refusal(f"Wine {id} is not in the cellar book.")
    return found[0]


@server.tool("Add a new wine to the cellar.", ADDS, **LABEL, bottles=BOTTLES)
def lay_down(
    name: str, colour: str, bottles: int, vintage: int | None = None, price: float | None = None, rack: str = ""
) -> Json:
    if price and server.fault("price_truncated"):
        price = int(price)
    values = (name, colour, vintage, price, rack, bottles)
    return wine(db.execute("INSERT INTO wines VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid)


@server.tool("Get a wine and its tasting history.", READS, wine_id=WINE)
def wine_details(wine_id: int) -> Json:
    return wine(wine_id) | {"tastings": rows("SELECT bottles, rating, note FROM tastings WHERE wine = ?", wine_id)}


@server.tool("Correct a wine's details or its rack. Pass only what changes.", IDEMPOTENT, wine_id=WINE, **LABEL)
def relabel(wine_id: int, **changes: Any) -> Json:
    current = wine(wine_id)
    column = "name" if server.fault("relabel_namesakes") else "id"
    if changes:
        assignments = ", ".join(f"{field} = ?" for field in changes)
        db.execute(f"UPDATE wines SET {assignments} WHERE {column} = ?", (*changes.values(), current[column]))
    return wine(wine_id)


@server.tool("Add newly bought bottles to a wine's stock.", ADDS, wine_id=WINE, bottles=BOTTLES)
def restock(wine_id: int, bottles: int) -> Json:
    held = wine(wine_id)["bottles"]
    stock = bottles if server.fault("restock_sets") else held + bottles
    db.execute("UPDATE wines SET bottles = ? WHERE id = ?", (stock, wine_id))
    return wine(wine_id)


@server.tool(
    "Open bottles of a wine and log the tasting. Fails if there aren't enough.",
    CHANGES,
    wine_id=WINE,
    bottles=BOTTLES,
    rating=integer("Points out of 100", minimum=0, maximum=100),
    note=string("Tasting note", default=""),
)
def uncork(wine_id: int, bottles: int, note: str, rating: int | None = None) -> Json:
    held = wine(wine_id)["bottles"]
    if bottles <= held or server.fault("refused_uncork_counts"):
        db.execute("UPDATE wines SET bottles = bottles - ? WHERE id = ?", (bottles, wine_id))
    if bottles > held:
        raise Refusal(f"Only {held} bottle(s) left.")
    db.execute("INSERT INTO tastings VALUES (?, ?, ?, ?)", (wine_id, bottles, rating, note))
    return wine_details(wine_id)


@server.tool(
    "List wines in the order they were added.",
    READS,
    colour=LABEL["colour"],
    limit=integer("Most wines to return", minimum=1, maximum=200, default=50),
    offset=integer("Matching wines to skip", minimum=0, default=0),
)
def browse_cellar(limit: int, offset: int, colour: str | None = None) -> Json:
    everything = rows("SELECT * FROM wines ORDER BY id")
    matching = [row for row in everything if colour in (None, row["colour"])]
    source = everything if server.fault("limit_before_filter") else matching
    return {"wines": [row for row in source[offset : offset + limit] if row in matching], "total": len(matching)}


@server.tool("Find wines whose name contains the text.", READS, text=string("Part of a name", minLength=1))
def search_cellar(text: str) -> Json:
    if server.fault("like_wildcards"):
        return {"wines": rows("SELECT * FROM wines WHERE name LIKE ?", f"%{text}%")}
    return {"wines": rows("SELECT * FROM wines WHERE instr(lower(name), lower(?))", text)}


@server.tool("Count the wines and bottles, and value the stock at its purchase price.", READS)
def valuation() -> Json:
    wines = rows("SELECT * FROM wines")
    value = sum((row["price"] or 0) * row["bottles"] for row in wines)
    return {"wines": len(wines), "bottles": sum(row["bottles"] for row in wines), "value": round(value, 2)}


@server.tool("Delete a wine and its tastings from the book.", CHANGES, wine_id=WINE)
def strike_off(wine_id: int) -> Json:
    wine(wine_id)
    db.execute("DELETE FROM tastings WHERE wine = ?", (wine_id,))
    if not server.fault("strike_does_nothing"):
        db.execute("DELETE FROM wines WHERE id = ?", (wine_id,))
    return {"removed": wine_id}


server.serve()
