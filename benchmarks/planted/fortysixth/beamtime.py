"""Proposals and shift allocation at a synchrotron: SQLite, structured replies and offset paging."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "amend_resets_remote": (["amend_proposal"], "An amendment that omits remote sets it to false."),
    "search_wildcards": (["search_proposals"], "% and _ in the text act as wildcards."),
    "total_ignores_text": (["search_proposals"], "total counts every proposal, not those that match."),
    "last_day_left_out": (["list_shifts"], "Shifts on to_date are left out, though the range is inclusive."),
    "release_whole_day": (["release_shift"], "Releasing a shift also frees the other beamlines on that day."),
    "withdraw_uncommitted": (["withdraw_proposal"], "A restart undoes a withdrawal unless another write follows."),
    "one_shift_too_many": (["allocate_shift"], "A proposal can be given one shift more than it requested."),
}
server = Server("beamtime", FAULTS, "Experiment proposals and their shifts, kept in a local database.", structured=True)
FILE = Path.home() / ".beamtime" / "beamtime.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS proposals (
        id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, investigator TEXT,
        shifts_requested INTEGER, remote INTEGER, abstract TEXT);
    CREATE TABLE IF NOT EXISTS shifts (
        beamline TEXT, date TEXT, proposal_id INTEGER REFERENCES proposals ON DELETE CASCADE,
        PRIMARY KEY (beamline, date));
""")
ID = integer("The proposal's id", minimum=1)
BEAMLINE = string("The beamline", enum=["diffraction", "imaging", "spectroscopy"])
DATE = string("The day of the shift", format="date")
FIELDS = {
    "title": string("Title of the experiment", minLength=1, maxLength=200),
    "investigator": string("Principal investigator", minLength=1, maxLength=100),
    "shifts_requested": integer("Number of one-day shifts asked for", minimum=1, maximum=60),
    "remote": boolean("Whether the samples are mailed in and measured remotely"),
    "abstract": string("Summary of the science case"),
}


def shown(row: sqlite3.Row) -> Json:
    (count,) = db.execute("SELECT count(*) FROM shifts WHERE proposal_id = ?", [row["id"]]).fetchone()
    return dict(row) | {"remote": bool(row["remote"]), "shifts_allocated": count}


def proposal(proposal_id: int | None) -> Json:
    if not (row := db.execute("SELECT * FROM proposals WHERE id = ?", [proposal_id]).fetchone()):
        raise Refusal(f"There is no proposal {proposal_id}.")
    return shown(row)


def is_allocated(beamline: str, date: str) -> bool:
    return bool(db.execute("SELECT 1 FROM shifts WHERE beamline = ? AND date = ?", [beamline, date]).fetchone())


@server.tool("Submit a new proposal.", ADDS, **FIELDS)
def submit_proposal(
    title: str, investigator: str, shifts_requested: int, remote: bool = False, abstract: str = ""
) -> Json:
    values = [title, investigator, shifts_requested, remote, abstract]
    with db:
        added = db.execute("INSERT INTO proposals VALUES (NULL, ?, ?, ?, ?, ?)", values)
    return proposal(added.lastrowid)


@server.tool("Get one proposal.", READS, proposal_id=ID)
def get_proposal(proposal_id: int) -> Json:
    return proposal(proposal_id)


@server.tool(
    "Amend a proposal. Omitted fields keep their values. shifts_requested cannot go below the shifts allocated.",
    IDEMPOTENT,
    proposal_id=ID,
    **FIELDS,
)
def amend_proposal(proposal_id: int, **changes: Any) -> Json:
    if server.fault("amend_resets_remote"):
        changes.setdefault("remote", False)
    amended = proposal(proposal_id) | changes
    if "shifts_requested" in changes and amended["shifts_requested"] < amended["shifts_allocated"]:
        raise Refusal(f"{amended['shifts_allocated']} shifts are already allocated. Release some first.")
    with db:
        db.execute(f"UPDATE proposals SET {', '.join(f'{key} = :{key}' for key in FIELDS)} WHERE id = :id", amended)
    return proposal(proposal_id)


@server.tool(
    "List proposals by id. total is the number that match, over all pages.",
    READS,
    text=string("Only those whose title or abstract contains this literal text, in any case", maxLength=200),
    limit=integer("Proposals on a page", minimum=1, maximum=100, default=20),
    offset=integer("Proposals to skip", minimum=0, default=0),
)
def search_proposals(limit: int, offset: int, text: str = "") -> Json:
    where = "instr(fold(title), :text) OR instr(fold(abstract), :text)"
    if server.fault("search_wildcards"):
        where = "fold(title) LIKE '%' || :text || '%' OR fold(abstract) LIKE '%' || :text || '%'"
    values = {"text": text.casefold(), "limit": limit, "offset": offset}
    rows = db.execute(f"SELECT * FROM proposals WHERE {where} ORDER BY id LIMIT :limit OFFSET :offset", values)
    page = [shown(row) for row in rows.fetchall()]
    counted = "1" if server.fault("total_ignores_text") else where
    (total,) = db.execute(f"SELECT count(*) FROM proposals WHERE {counted}", values).fetchone()
    return {"proposals": page, "total": total}


@server.tool("Withdraw a proposal: delete it for good and release its shifts.", CHANGES, proposal_id=ID)
def withdraw_proposal(proposal_id: int) -> Json:
    released = proposal(proposal_id)["shifts_allocated"]
    db.execute("DELETE FROM proposals WHERE id = ?", [proposal_id])
    if not server.fault("withdraw_uncommitted"):
        db.commit()
    return {"withdrawn": proposal_id, "shifts_released": released}


@server.tool(
    "Give a proposal a beamline for a day. Fails if that shift is taken or the proposal has all it requested.",
    ADDS,
    proposal_id=ID,
    beamline=BEAMLINE,
    date=DATE,
)
def allocate_shift(proposal_id: int, beamline: str, date: str) -> Json:
    owner = proposal(proposal_id)
    left = owner["shifts_requested"] - owner["shifts_allocated"]
    if left < 0 if server.fault("one_shift_too_many") else left <= 0:
        raise Refusal(f"Proposal {proposal_id} has all the shifts it requested.")
    if is_allocated(beamline, date):
        raise Refusal(f"The {beamline} beamline is taken on {date}.")
    with db:
        db.execute("INSERT INTO shifts VALUES (?, ?, ?)", [beamline, date, proposal_id])
    return {"beamline": beamline, "date": date, "proposal_id": proposal_id}


@server.tool("Free one allocated shift.", CHANGES, beamline=BEAMLINE, date=DATE)
def release_shift(beamline: str, date: str) -> Json:
    if not is_allocated(beamline, date):
        raise Refusal(f"The {beamline} beamline is not allocated on {date}.")
    shift = {"beamline": beamline, "date": date}
    where = "date = :date" if server.fault("release_whole_day") else "date = :date AND beamline = :beamline"
    with db:
        db.execute(f"DELETE FROM shifts WHERE {where}", shift)
    return {"released": shift}


@server.tool(
    "List allocated shifts by date.",
    READS,
    from_date=string("First day, inclusive", format="date"),
    to_date=string("Last day, inclusive", format="date"),
)
def list_shifts(from_date: str = "0000", to_date: str = "9999-99") -> Json:
    if from_date > to_date:
        raise Refusal("from_date is after to_date.")
    before = "<" if server.fault("last_day_left_out") else "<="
    query = f"SELECT * FROM shifts WHERE date >= ? AND date {before} ? ORDER BY date, beamline"
    return {"shifts": [dict(row) for row in db.execute(query, [from_date, to_date])]}


server.serve()
