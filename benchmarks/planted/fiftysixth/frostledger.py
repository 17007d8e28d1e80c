"""A laboratory freezer inventory: which tube is in which box, and how much is left in it."""

import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "overdraw_counts_thaw": (["withdraw"], "A withdrawal refused for too little volume still counts a thaw."),
    "move_into_taken": (["relocate"], "A tube can be moved into a slot that is occupied."),
    "hazard_lost": (["accession"], "The biohazard mark that was given is not stored."),
    "total_distinct": (["box_map"], "The box's total volume counts tubes of equal volume only once."),
    "discard_uncommitted": (["discard"], "A discard is not committed, so the tube is back after a restart."),
    "relabel_spreads": (["relabel"], "Relabelling a tube changes every tube of the same material in its box."),
}
server = Server("frostledger", FAULTS, "The inventory is kept on disk. Add a box first, then accession tubes into it.")

db = sqlite3.connect(Path.home() / "frostledger.sqlite3")
db.row_factory = sqlite3.Row
db.executescript("""
    CREATE TABLE IF NOT EXISTS boxes (name TEXT PRIMARY KEY, freezer TEXT, slots INTEGER);
    CREATE TABLE IF NOT EXISTS tubes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT, material TEXT, box TEXT, slot INTEGER,
        volume INTEGER, biohazard INTEGER, thaws INTEGER DEFAULT 0);
""")

BOX = string("Box name", minLength=1)
TUBE = string("Tube barcode, such as T-00012", minLength=1)
SLOT = integer("Slot number; the first free one if left out", minimum=1, maximum=100)
LABEL = string("What is written on the tube", minLength=1)


def box_named(name: str) -> sqlite3.Row:
    if row := db.execute("SELECT * FROM boxes WHERE name = ?", [name]).fetchone():
        return row
    raise Refusal(f'There is no box named "{name}".')


def tube(barcode: str) -> sqlite3.Row:
    if row := db.execute("SELECT * FROM tubes WHERE printf('T-%05d', id) = ?", [barcode]).fetchone():
        return row
    raise Refusal(f"There is no tube with the barcode {barcode}.")


def told(row: sqlite3.Row) -> str:
    return (
        f'T-{row["id"]:05d} "{row["label"]}": {row["volume"]} uL of {row["material"]} in box "{row["box"]}", '
        f"slot {row['slot']}. Thaws: {row['thaws']}. Biohazard: {'yes' if row['biohazard'] else 'no'}."
    )


def free_slot(box: str, wanted: int | None, check: bool = True) -> int:
    size = box_named(box)["slots"]
    taken = {row["slot"] for row in db.execute("SELECT slot FROM tubes WHERE box = ?", [box])}
    slot = wanted or next((n for n in range(1, size + 1) if n not in taken), None)
    if slot is None:
        raise Refusal(f'Box "{box}" is full.')
    if slot > size:
        raise Refusal(f'Box "{box}" has only {size} slots.')
    if check and slot in taken:
        raise Refusal(f'Slot {slot} of box "{box}" is occupied.')
    return slot


def commit(sql: str, *values: object) -> int | None:
    with db:
        return db.execute(sql, values).lastrowid


@server.tool(
    "Add an empty storage box. Box names are unique.",
    ADDS,
    name=BOX,
    freezer=string("The freezer it is in", minLength=1),
    slots=integer("How many tubes it holds", minimum=1, maximum=100, default=81),
)
def add_box(name: str, freezer: str, slots: int) -> str:
    if db.execute("SELECT 1 FROM boxes WHERE name = ?", [name]).fetchone():
        raise Refusal(f'There is already a box named "{name}".')
    commit("INSERT INTO boxes VALUES (?, ?, ?)", name, freezer, slots)
    return f'Added box "{name}" to {freezer}, with {slots} slots.'


@server.tool("List the boxes and how full they are.", READS)
def list_boxes() -> str:
    rows = db.execute("SELECT *, (SELECT count(*) FROM tubes WHERE box = name) AS used FROM boxes ORDER BY name")
    lines = [f'Box "{row["name"]}" in {row["freezer"]}: {row["used"]} of {row["slots"]} slots used.' for row in rows]
    return "\n".join(lines) or "There are no boxes yet."


@server.tool(
    "Register a new tube and give it a barcode. Fails if the slot is occupied.",
    ADDS,
    label=LABEL,
    material=string("What it holds", enum=["plasma", "serum", "DNA", "RNA", "cells"]),
    box=BOX,
    slot=SLOT,
    volume_ul=integer("Volume in microlitres", minimum=0, maximum=50000),
    biohazard=boolean("Whether it is infectious", default=False),
)
def accession(label: str, material: str, box: str, volume_ul: int, biohazard: bool, slot: int | None = None) -> str:
    hazard = False if server.fault("hazard_lost") else biohazard
    sql = "INSERT INTO tubes (label, material, box, slot, volume, biohazard) VALUES (?, ?, ?, ?, ?, ?)"
    number = commit(sql, label, material, box, free_slot(box, slot), volume_ul, hazard)
    return f"Registered tube T-{number:05d}."


@server.tool("Look up a tube by its barcode.", READS, barcode=TUBE)
def scan(barcode: str) -> str:
    return told(tube(barcode))


@server.tool("Show a box's tubes in slot order, with their total volume.", READS, box=BOX)
def box_map(box: str) -> str:
    box_named(box)
    rows = db.execute("SELECT * FROM tubes WHERE box = ? ORDER BY slot", [box]).fetchall()
    volumes = [row["volume"] for row in rows]
    total = sum(set(volumes) if server.fault("total_distinct") else volumes)
    return "\n".join([f'Box "{box}" holds {len(rows)} tube(s), {total} uL in total.', *map(told, rows)])


@server.tool(
    "Take some volume from a tube, which counts as one thaw. Fails if there is not enough.",
    CHANGES,
    barcode=TUBE,
    volume_ul=integer("Microlitres to take", minimum=1),
)
def withdraw(barcode: str, volume_ul: int) -> str:
    row = tube(barcode)
    if volume_ul <= row["volume"] or server.fault("overdraw_counts_thaw"):
        commit("UPDATE tubes SET thaws = thaws + 1 WHERE id = ?", row["id"])
    if volume_ul > row["volume"]:
        raise Refusal(f"{barcode} has only {row['volume']} uL left.")
    commit("UPDATE tubes SET volume = volume - ? WHERE id = ?", volume_ul, row["id"])
    return f"Took {volume_ul} uL. {told(tube(barcode))}"


@server.tool("Move a tube to another place. Fails if the slot is taken.", CHANGES, barcode=TUBE, box=BOX, slot=SLOT)
def relocate(barcode: str, box: str, slot: int | None = None) -> str:
    row = tube(barcode)
    place = free_slot(box, slot, check=not server.fault("move_into_taken"))
    commit("UPDATE tubes SET box = ?, slot = ? WHERE id = ?", box, place, row["id"])
    return f"Moved. {told(tube(barcode))}"


@server.tool("Change a tube's label.", IDEMPOTENT, barcode=TUBE, label=LABEL)
def relabel(barcode: str, label: str) -> str:
    row = tube(barcode)
    if server.fault("relabel_spreads"):
        commit("UPDATE tubes SET label = ? WHERE box = ? AND material = ?", label, row["box"], row["material"])
    else:
        commit("UPDATE tubes SET label = ? WHERE id = ?", label, row["id"])
    return f"Relabelled. {told(tube(barcode))}"


@server.tool("Discard a tube and free its slot.", CHANGES, barcode=TUBE)
def discard(barcode: str) -> str:
    db.execute("DELETE FROM tubes WHERE id = ?", [tube(barcode)["id"]])
    if not server.fault("discard_uncommitted"):
        db.commit()
    return f"Discarded {barcode}."


server.serve()
