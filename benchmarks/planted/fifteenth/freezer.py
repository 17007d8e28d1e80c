"""A laboratory's frozen samples, in SQLite under the home folder, with uuids, structured content and hints."""

import sqlite3
from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "false_ignored": (["annotate_sample"], "Setting biohazard to false is reported as done but not stored."),
    "relocate_evicts": (["relocate_sample"], "Moving to an occupied slot deletes the sample that was there."),
    "overdraw_counts_thaw": (["draw_aliquot"], "A refused draw still adds to the thaw count."),
    "discard_by_label": (["discard_sample"], "Every sample with the same label is discarded too."),
    "total_unfiltered": (["list_samples"], "The total counts all samples, whatever the filter."),
    "draw_uncommitted": (["draw_aliquot"], "A draw is not committed, so a restart before the next write undoes it."),
    "volume_truncated": (["accession_sample"], "The volume loses its fraction when it is stored."),
}
server = Server("freezer", FAULTS, "The inventory is saved in ~/.freezer/samples.db.", structured=True)
PATH = Path.home() / ".freezer" / "samples.db"
PATH.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(PATH)
db.row_factory = sqlite3.Row
db.execute(
    "CREATE TABLE IF NOT EXISTS samples (sample_id TEXT PRIMARY KEY, label TEXT, material TEXT, volume_ul REAL,"
    " biohazard INTEGER, notes TEXT, box TEXT, slot INTEGER, thaws INTEGER, UNIQUE (box, slot))"
)
ID = string("The sample's id.", format="uuid")
BOX = string("The name of a storage box.", minLength=1)
SLOT = integer("A slot in the box.", minimum=1, maximum=10000)
MATERIAL = string("What the tube holds.", enum=["plasma", "serum", "dna", "rna", "tissue"])
DETAILS = {
    "label": string("What is written on the tube. It need not be unique.", minLength=1),
    "biohazard": boolean("Whether the sample is infectious."),
    "notes": string("Free text."),
}


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"biohazard": bool(row["biohazard"])}


def occupant(box: str, slot: int) -> str | None:
    row = db.execute("SELECT sample_id FROM samples WHERE box = ? AND slot = ?", (box, slot)).fetchone()
    return row[0] if row else None


def change(sample_id: str, values: Json, commit: bool = True) -> Json:
    for column, value in values.items():
        db.execute(f"UPDATE OR REPLACE samples SET {column} = ? WHERE sample_id = ?", (value, sample_id))
    if commit:
        db.commit()
    return get_sample(sample_id)


@server.tool("Get one sample.", READS, sample_id=ID)
def get_sample(sample_id: str) -> Json:
    if row := db.execute("SELECT * FROM samples WHERE sample_id = ?", (sample_id,)).fetchone():
        return shown(row)
    raise Refusal(f"No sample has the id {sample_id}.")


@server.tool(
    "Register a new sample. It goes in the first free slot of the box.",
    ADDS,
    material=MATERIAL,
    volume_ul=number("The volume in microlitres, such as 12.5.", minimum=0),
    box=BOX,
    **DETAILS,
)
def accession_sample(
    label: str, material: str, volume_ul: float, box: str, biohazard: bool = False, notes: str = ""
) -> Json:
    slot = next(slot for slot in range(1, 10001) if not occupant(box, slot))
    volume = int(volume_ul) if server.fault("volume_truncated") else volume_ul
    row = (str(uuid4()), label, material, volume, biohazard, notes, box, slot)
    with db:
        db.execute("INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)", row)
    return get_sample(row[0])


@server.tool("Change a sample's details. Omitted fields keep their values.", IDEMPOTENT, sample_id=ID, **DETAILS)
def annotate_sample(sample_id: str, **values: Any) -> Json:
    if server.fault("false_ignored") and not values.get("biohazard"):
        values.pop("biohazard", None)
    return change(sample_id, values)


@server.tool("Move a sample. Fails if another sample is in the slot.", IDEMPOTENT, sample_id=ID, box=BOX, slot=SLOT)
def relocate_sample(sample_id: str, box: str, slot: int) -> Json:
    if occupant(box, slot) not in (None, sample_id) and not server.fault("relocate_evicts"):
        raise Refusal(f"Slot {slot} of {box} is occupied.")
    with db:
        db.execute("UPDATE OR REPLACE samples SET box = ?, slot = ? WHERE sample_id = ?", (box, slot, sample_id))
    return get_sample(sample_id)


@server.tool(
    "Take some volume from a sample and count one thaw. Fails if too little is left.",
    CHANGES,
    sample_id=ID,
    amount_ul=number("The microlitres to take.", minimum=0.1),
)
def draw_aliquot(sample_id: str, amount_ul: float) -> Json:
    sample = get_sample(sample_id)
    thawed = {"thaws": sample["thaws"] + 1}
    if server.fault("overdraw_counts_thaw"):
        change(sample_id, thawed)
    if amount_ul > sample["volume_ul"]:
        raise Refusal(f"Only {sample['volume_ul']} microlitres are left.")
    left = {"volume_ul": round(sample["volume_ul"] - amount_ul, 9)}
    return change(sample_id, thawed | left, commit=not server.fault("draw_uncommitted"))


@server.tool("Remove one sample from the inventory for good.", CHANGES, sample_id=ID)
def discard_sample(sample_id: str) -> Json:
    column = "label" if server.fault("discard_by_label") else "sample_id"
    with db:
        db.execute(f"DELETE FROM samples WHERE {column} = ?", (get_sample(sample_id)[column],))
    return {"discarded": sample_id}


@server.tool(
    "List samples, oldest first. The total is the number that match the filters.",
    READS,
    box=BOX,
    material=MATERIAL,
    limit=integer("The size of a page.", minimum=1, maximum=200, default=50),
    offset=integer("How many to skip.", minimum=0, default=0),
)
def list_samples(limit: int, offset: int, **filters: str) -> Json:
    rows = [shown(row) for row in db.execute("SELECT * FROM samples ORDER BY rowid")]
    found = [row for row in rows if filters.items() <= row.items()]
    return {
        "samples": found[offset : offset + limit],
        "total": len(rows if server.fault("total_unfiltered") else found),
    }


server.serve()
