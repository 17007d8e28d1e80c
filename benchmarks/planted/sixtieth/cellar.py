"""A wine cellar book in SQLite, with plain JSON replies and numbered wines."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string

FAULTS = {
    "amend_resets_organic": (["amend_wine"], "An amendment that leaves out organic sets it to false."),
    "page_overlap": (["browse_cellar"], "Each page also holds the first wine of the next page."),
    "search_apostrophe": (["find_wines"], "A search for text with an apostrophe fails with an SQL error."),
    "value_ignores_bottles": (["cellar_value"], "The value counts one bottle of each wine."),
    "refused_uncork_logged": (["uncork"], "An uncorking refused for lack of bottles still leaves its tasting."),
    "rerack_whole_rack": (["rerack"], "Moving a wine moves every wine that shares its rack."),
    "zero_score_lost": (["uncork"], "A score of 0 is stored as null."),
}
server = Server("cellar-book", FAULTS, "Keeps track of the wine in a home cellar. Data is saved in ~/.cellar-book.")

HOME = Path.home() / ".cellar-book"
HOME.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(HOME / "cellar.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS wines (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, producer TEXT, vintage INTEGER, colour TEXT,
        bottles INTEGER, price REAL, rack TEXT, organic INTEGER);
    CREATE TABLE IF NOT EXISTS tastings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, wine_id INTEGER REFERENCES wines ON DELETE CASCADE,
        bottles INTEGER, score INTEGER, note TEXT, opened_at TEXT);
""")

WINE_ID = integer("The wine's id")
COLOUR = string("Colour", enum=["red", "white", "rose", "orange"])
DETAILS = {
    "name": string("Name on the label", minLength=1),
    "producer": string("Estate or producer"),
    "vintage": integer("Harvest year", minimum=1800, maximum=2100),
    "colour": COLOUR,
    "bottles": integer("Bottles in the cellar", minimum=0, maximum=100000),
    "price": number("Price paid per bottle", minimum=0),
    "organic": boolean("Whether it is certified organic"),
}


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"organic": bool(row["organic"])}


def wine(wine_id: int) -> Json:
    row = db.execute("SELECT * FROM wines WHERE id = ?", (wine_id,)).fetchone()
    if row is None:
        raise Refusal(f"No wine with id {wine_id}.")
    return shown(row)


@server.tool("Lay down a new wine in the cellar.", ADDS, **DETAILS, rack=string("Rack it lies in", minLength=1))
def lay_down(
    name: str,
    colour: str,
    producer: str = "",
    vintage: int | None = None,
    bottles: int = 1,
    price: float = 0,
    rack: str = "main",
    organic: bool = False,
) -> Json:
    values = (name, producer, vintage, colour, bottles, price, rack, organic)
    return wine(db.execute("INSERT INTO wines VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid)


@server.tool("Show one wine with its tastings.", READS, wine_id=WINE_ID)
def show_wine(wine_id: int) -> Json:
    tastings = db.execute("SELECT id, bottles, score, note, opened_at FROM tastings WHERE wine_id = ?", (wine_id,))
    return wine(wine_id) | {"tastings": [dict(row) for row in tastings]}


@server.tool("Correct a wine's details. Only the fields you pass are changed.", IDEMPOTENT, wine_id=WINE_ID, **DETAILS)
def amend_wine(wine_id: int, **changes: Any) -> Json:
    wine(wine_id)
    if server.fault("amend_resets_organic"):
        changes["organic"] = bool(changes.get("organic"))
    if changes:
        columns = ", ".join(f"{column} = ?" for column in changes)
        db.execute(f"UPDATE wines SET {columns} WHERE id = ?", (*changes.values(), wine_id))
    return wine(wine_id)


@server.tool(
    "List the wines, a page at a time.",
    READS,
    colour=COLOUR,
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Wines per page", minimum=1, maximum=100, default=20),
)
def browse_cellar(page: int, per_page: int, colour: str | None = None) -> Json:
    source = "FROM wines WHERE ?1 IS NULL OR colour = ?1"
    total = db.execute(f"SELECT count(*) {source}", (colour,)).fetchone()[0]
    query = f"SELECT * {source} ORDER BY id LIMIT ?2 OFFSET ?3"
    rows = db.execute(query, (colour, per_page + 1, (page - 1) * per_page)).fetchall()
    more = len(rows) > per_page
    if not server.fault("page_overlap"):
        rows = rows[:per_page]
    return {"wines": [shown(row) for row in rows], "page": page, "total": total, "has_more": more}


@server.tool("Find wines whose name or producer contains the text.", READS, text=string("Text to find", minLength=1))
def find_wines(text: str) -> list[Json]:
    query = "SELECT * FROM wines WHERE instr(lower(name), lower({0})) OR instr(lower(producer), lower({0}))"
    if server.fault("search_apostrophe"):
        return [shown(row) for row in db.execute(query.format(f"'{text}'"))]
    return [shown(row) for row in db.execute(query.format("?1"), (text,))]


@server.tool(
    "Open bottles of a wine and record the tasting. Fails if there aren't enough bottles.",
    CHANGES,
    wine_id=WINE_ID,
    bottles=integer("Bottles opened", minimum=1, default=1),
    score=integer("Score out of 100", minimum=0, maximum=100),
    note=string("Tasting note"),
)
def uncork(wine_id: int, bottles: int, score: int | None = None, note: str = "") -> Json:
    left = wine(wine_id)["bottles"]
    if server.fault("zero_score_lost"):
        score = score or None
    if bottles <= left or server.fault("refused_uncork_logged"):
        db.execute("INSERT INTO tastings VALUES (NULL, ?, ?, ?, ?, ?)", (wine_id, bottles, score, note, now()))
    if bottles > left:
        raise Refusal(f"Only {left} bottle(s) left.")
    db.execute("UPDATE wines SET bottles = bottles - ? WHERE id = ?", (bottles, wine_id))
    return show_wine(wine_id)


@server.tool("Move a wine to another rack.", IDEMPOTENT, wine_id=WINE_ID, rack=string("New rack", minLength=1))
def rerack(wine_id: int, rack: str) -> Json:
    current = wine(wine_id)
    column = "rack" if server.fault("rerack_whole_rack") else "id"
    db.execute(f"UPDATE wines SET rack = ? WHERE {column} = ?", (rack, current[column]))
    return wine(wine_id)


@server.tool("Remove a wine and its tastings from the book.", CHANGES, wine_id=WINE_ID)
def strike_wine(wine_id: int) -> Json:
    wine(wine_id)
    db.execute("DELETE FROM wines WHERE id = ?", (wine_id,))
    return {"removed": wine_id}


@server.tool("Count the wines and bottles, and total what the bottles in the cellar cost.", READS)
def cellar_value() -> Json:
    cost = "price" if server.fault("value_ignores_bottles") else "price * bottles"
    wines, bottles, value = db.execute(f"SELECT count(*), total(bottles), total({cost}) FROM wines").fetchone()
    return {"wines": wines, "bottles": int(bottles), "value": round(value, 2)}


server.serve()
