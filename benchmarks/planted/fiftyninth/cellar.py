"""A wine cellar book, kept in SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, number, string

FAULTS = {
    "edit_resets_favourite": (["edit_wine"], "An edit that leaves out favourite sets it to false."),
    "edit_skips_zero": (["edit_wine"], "An edit ignores a price or a bottle count of 0."),
    "search_apostrophe": (["search_cellar"], "A search for text with an apostrophe fails with an SQL error."),
    "total_ignores_colour": (["browse_cellar"], "The total counts all wines, whatever the colour filter."),
    "value_ignores_bottles": (["cellar_value"], "The value adds up the prices without the bottle counts."),
    "refused_uncork_logged": (["uncork"], "Opening more bottles than there are is refused, but leaves a tasting."),
    "discard_not_committed": (["discard_wine"], "A discard isn't committed: with no later write, a restart undoes it."),
}
server = Server("cellar-book", FAULTS, "Tracks the wines in your cellar. Everything is saved in ~/.cellar/cellar.db.")

FOLDER = Path.home() / ".cellar"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "cellar.db")
db.row_factory = sqlite3.Row
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS wines (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, producer TEXT, colour TEXT, vintage INTEGER,
        bottles INTEGER NOT NULL, price REAL, favourite INTEGER NOT NULL, notes TEXT);
    CREATE TABLE IF NOT EXISTS tastings (
        wine_id INTEGER REFERENCES wines ON DELETE CASCADE, opened_at TEXT, bottles INTEGER, impression TEXT);
""")

WINE_ID = integer("The wine's id")
COLOUR = string("Colour or style", enum=["red", "white", "rose", "sparkling", "fortified"])
FIELDS = {
    "name": string("Name on the label", minLength=1),
    "producer": string("Estate or winemaker"),
    "colour": COLOUR,
    "vintage": integer("Harvest year", minimum=1800, maximum=2100),
    "bottles": integer("Bottles in the cellar", minimum=0, maximum=100000),
    "price": number("Price of one bottle", minimum=0, maximum=1000000),
    "favourite": boolean("Mark as a favourite"),
    "notes": string("Free text"),
}


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"favourite": bool(row["favourite"])}


def wine(wine_id: int) -> Json:
    row = db.execute("SELECT * FROM wines WHERE id = ?", (wine_id,)).fetchone()
    if row is None:
        raise Refusal(f"No wine with id {wine_id}.")
    return shown(row)


@server.tool("Add a wine to the cellar. One bottle, unless you say otherwise.", ADDS, **FIELDS)
def lay_down(name: str, bottles: int = 1, favourite: bool = False, **details: Any) -> Json:
    values = {"name": name, "bottles": bottles, "favourite": favourite, **details}
    marks = ", ".join("?" * len(values))
    with db:
        cursor = db.execute(f"INSERT INTO wines ({', '.join(values)}) VALUES ({marks})", [*values.values()])
    return wine(cursor.lastrowid)


@server.tool("Show a wine and its tastings.", READS, wine_id=WINE_ID)
def show_wine(wine_id: int) -> Json:
    rows = db.execute("SELECT opened_at, bottles, impression FROM tastings WHERE wine_id = ?", (wine_id,))
    return wine(wine_id) | {"tastings": [dict(row) for row in rows]}


@server.tool("Change a wine's details. Only the fields you pass are changed.", IDEMPOTENT, wine_id=WINE_ID, **FIELDS)
def edit_wine(wine_id: int, **changes: Any) -> Json:
    wine(wine_id)
    if server.fault("edit_resets_favourite"):
        changes["favourite"] = bool(changes.get("favourite"))
    if server.fault("edit_skips_zero"):
        changes = {key: value for key, value in changes.items() if value or key not in ("price", "bottles")}
    with db:
        for key, value in changes.items():
            db.execute(f"UPDATE wines SET {key} = ? WHERE id = ?", (value, wine_id))
    return wine(wine_id)


@server.tool(
    "Page through the wines, in the order they were added.",
    READS,
    colour=COLOUR,
    limit=integer("Wines per page", minimum=1, maximum=100, default=25),
    offset=integer("Wines to skip", minimum=0, default=0),
)
def browse_cellar(limit: int, offset: int, colour: str | None = None) -> Json:
    source = "FROM wines WHERE ?1 IS NULL OR colour = ?1"
    rows = db.execute(f"SELECT * {source} ORDER BY id LIMIT ?2 OFFSET ?3", (colour, limit, offset)).fetchall()
    counted = None if server.fault("total_ignores_colour") else colour
    total = db.execute(f"SELECT COUNT(*) {source}", (counted,)).fetchone()[0]
    return {"wines": [shown(row) for row in rows], "total": total}


@server.tool("Find wines by text in their name, producer or notes.", READS, query=string("Text to find", minLength=1))
def search_cellar(query: str) -> list[Json]:
    needle, values = (f"'{query}'", ()) if server.fault("search_apostrophe") else ("?1", (query,))
    where = " OR ".join(f"instr(lower({column}), lower({needle}))" for column in ("name", "producer", "notes"))
    return [shown(row) for row in db.execute(f"SELECT * FROM wines WHERE {where} ORDER BY id", values)]


@server.tool(
    "Open bottles of a wine and record the tasting. Fails if there aren't enough bottles.",
    CHANGES,
    wine_id=WINE_ID,
    bottles=integer("How many to open", minimum=1, default=1),
    impression=string("How it tasted"),
)
def uncork(wine_id: int, bottles: int, impression: str = "") -> Json:
    left = wine(wine_id)["bottles"]
    with db:
        db.execute("INSERT INTO tastings VALUES (?, ?, ?, ?)", (wine_id, now(), bottles, impression))
        if server.fault("refused_uncork_logged"):
            db.commit()
        if bottles > left:
            raise Refusal(f"Only {left} bottle(s) left.")
        db.execute("UPDATE wines SET bottles = bottles - ? WHERE id = ?", (bottles, wine_id))
    return show_wine(wine_id)


@server.tool("Remove a wine and its tastings for good.", CHANGES, wine_id=WINE_ID)
def discard_wine(wine_id: int) -> Json:
    wine(wine_id)
    db.execute("DELETE FROM wines WHERE id = ?", (wine_id,))
    if not server.fault("discard_not_committed"):
        db.commit()
    return {"discarded": wine_id}


@server.tool("Count the wines and bottles, and add up what all the bottles are worth.", READS)
def cellar_value() -> Json:
    worth = "price" if server.fault("value_ignores_bottles") else "price * bottles"
    wines, bottles, value = db.execute(f"SELECT COUNT(*), TOTAL(bottles), TOTAL({worth}) FROM wines").fetchone()
    return {"wines": wines, "bottles": int(bottles), "value": round(value, 2)}


server.serve()
