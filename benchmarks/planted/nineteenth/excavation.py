"""An excavation's finds in SQLite in the working folder: uuids, unusual verbs, cursors, JSON, annotations."""

import sqlite3
import uuid
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, string

FAULTS = {
    "description_cut": (["accession_find"], "A description is silently cut to 80 characters."),
    "amend_blanks_depth": (["amend_find"], "An amendment that leaves out the depth clears it."),
    "cursor_repeats": (["survey_finds"], "Each page starts with the last find of the page before."),
    "quote_breaks_search": (["sift_finds"], "The text is pasted into the SQL, so an apostrophe breaks the search."),
    "partial_crating": (["crate_finds"], "A call that fails on an unknown id has still crated the finds before it."),
    "search_shows_removed": (["sift_finds", "deaccession_find"], "The search still returns deaccessioned finds."),
    "startup_clears_crates": (["crate_finds"], "A migration runs at each start and empties the crate of every find."),
}
server = Server("excavation", FAULTS, "The site's register of finds, kept in finds.sqlite.")
db = sqlite3.connect("finds.sqlite")
db.row_factory = sqlite3.Row
db.execute("""CREATE TABLE IF NOT EXISTS finds (serial INTEGER PRIMARY KEY, id, label, material, description,
    depth_cm, crate, removed DEFAULT 0)""")
if server.fault("startup_clears_crates"):
    db.execute("UPDATE finds SET crate = NULL")
db.commit()
SELECT = "SELECT id, label, material, description, depth_cm, crate FROM finds"
ID = string("The id of the find.", format="uuid")
MATERIAL = string("What the find is made of.", enum=["ceramic", "bone", "metal", "glass", "stone"])
FIELDS = {
    "label": string("A short name for the find.", minLength=1),
    "material": MATERIAL,
    "description": string("A full description.", maxLength=4000),
    "depth_cm": integer("How far below the surface it lay.", minimum=0),
}


@server.tool("Show one find.", READS, find_id=ID)
def examine_find(find_id: str) -> Json:
    row = db.execute(f"{SELECT} WHERE id = ? AND NOT removed", (find_id,)).fetchone()
    if row is None:
        raise Refusal(f"The register has no find {find_id}.")
    return dict(row)


@server.tool("Enter a new find in the register.", ADDS, **FIELDS)
def accession_find(label: str, material: str, description: str = "", depth_cm: int | None = None) -> Json:
    find_id = str(uuid.uuid4())
    values = (find_id, label, material, description[:80] if server.fault("description_cut") else description, depth_cm)
    with db:
        db.execute("INSERT INTO finds (id, label, material, description, depth_cm) VALUES (?, ?, ?, ?, ?)", values)
    return {"id": find_id}


@server.tool("Correct some fields of a find. Those left out keep their values.", IDEMPOTENT, find_id=ID, **FIELDS)
def amend_find(find_id: str, **changes: Any) -> Json:
    find = examine_find(find_id) | changes
    if server.fault("amend_blanks_depth"):
        find["depth_cm"] = changes.get("depth_cm")
    columns = "label = :label, material = :material, description = :description, depth_cm = :depth_cm"
    with db:
        db.execute(f"UPDATE finds SET {columns} WHERE id = :id", find)
    return examine_find(find_id)


@server.tool(
    "Put finds in a storage crate. All or nothing: if one id is unknown, no find is moved.",
    IDEMPOTENT,
    find_ids=array("The finds to pack.", items=ID, minItems=1),
    crate=string("The mark on the crate. Any text will do.", minLength=1),
)
def crate_finds(find_ids: list[str], crate: str) -> Json:
    with db:
        for find_id in find_ids:
            examine_find(find_id)
            db.execute("UPDATE finds SET crate = ? WHERE id = ?", (crate, find_id))
            if server.fault("partial_crating"):
                db.commit()
    return {"crate": crate, "packed": len({*find_ids})}


@server.tool(
    "Page through the finds, oldest first.",
    READS,
    material=MATERIAL,
    limit=integer("The most finds on a page.", minimum=1, maximum=100, default=20),
    cursor=string("The next_cursor of the page before."),
)
def survey_finds(limit: int, material: str | None = None, cursor: str = "") -> Json:
    after = db.execute("SELECT serial FROM finds WHERE id = ?", (cursor,)).fetchone() if cursor else [0]
    if after is None:
        raise Refusal("That cursor is not valid.")
    beyond = ">=" if server.fault("cursor_repeats") else ">"
    where = f"NOT removed AND serial {beyond} ? AND material = coalesce(?, material)"
    finds = [dict(row) for row in db.execute(f"{SELECT} WHERE {where} ORDER BY serial", (after[0], material))]
    return {"finds": finds[:limit], "next_cursor": finds[limit - 1]["id"] if len(finds) > limit else None}


@server.tool(
    "Search the register for finds whose label or description contains the text. Case matters.",
    READS,
    text=string("The exact text to look for.", minLength=1),
)
def sift_finds(text: str) -> Json:
    needle = f"'{text}'" if server.fault("quote_breaks_search") else ":text"
    live = "1" if server.fault("search_shows_removed") else "NOT removed"
    sql = f"{SELECT} WHERE {live} AND (instr(label, {needle}) OR instr(description, {needle})) ORDER BY serial"
    return {"finds": [dict(row) for row in db.execute(sql, {"text": text})]}


@server.tool("Remove a find from the register. No tool shows it afterwards.", CHANGES, find_id=ID)
def deaccession_find(find_id: str) -> Json:
    examine_find(find_id)
    with db:
        db.execute("UPDATE finds SET removed = 1 WHERE id = ?", (find_id,))
    return {"deaccessioned": find_id}


server.serve()
