"""A boarding kennel's front desk in SQLite, with random ids, cursors and structured replies."""

import secrets
import sqlite3
from datetime import date
from pathlib import Path

from stdio import ADDS, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, number, string

FAULTS = {
    "contact_swapped": (["enrollPet"], "The owner's phone and the vet's phone are stored in each other's place."),
    "cursor_skips": (["listPets"], "The cursor skips one pet between pages."),
    "enclosing_overlap": (["reserveStay"], "A stay that wholly encloses another in the same run is accepted."),
    "failed_reschedule_sticks": (["rescheduleStay"], "A reschedule refused for a clash keeps the new dates."),
    "cancel_all_of_pet": (["cancelStay"], "Cancelling one stay cancels all the stays of that pet."),
    "price_sorted_as_text": (["listStays"], "Sorting by nightly rate compares text, so 100 comes before 25."),
    "care_notes_temporary": (["addCareNote"], "Care notes go to a temporary table and are gone after a restart."),
}
server = Server("kennel-desk", FAULTS, "Pets, stays and care notes, kept in a local database.", structured=True)

db = sqlite3.connect(Path.home() / ".kennel-desk.db", isolation_level=None)
db.row_factory = lambda cursor, row: {column[0]: value for column, value in zip(cursor.description, row)}
db.executescript(f"""
    CREATE TABLE IF NOT EXISTS pets (petId TEXT PRIMARY KEY, name, species, ownerPhone, vetPhone, vaccinated);
    CREATE TABLE IF NOT EXISTS stays (stayId TEXT PRIMARY KEY, petId, run, checkIn, checkOut, nightlyRate, status);
    CREATE {"TEMP" if server.fault("care_notes_temporary") else ""} TABLE IF NOT EXISTS notes (petId, note);
""")

PET_ID = string("Id from enrollPet")
STAY_ID = string("Id from reserveStay")
DATES = {"checkIn": string("Arrival day", format="date"), "checkOut": string("Departure day", format="date")}


def fetch(kind: str, key: str) -> Json:
    row = db.execute(f"SELECT * FROM {kind}s WHERE {kind}Id = ?", (key,)).fetchone()
    if row is None:
        raise Refusal(f"Unknown {kind}: {key}")
    return row


def profile(pet: Json) -> Json:
    return pet | {"vaccinated": bool(pet["vaccinated"])}


def priced(stay: Json) -> Json:
    nights = (date.fromisoformat(stay["checkOut"]) - date.fromisoformat(stay["checkIn"])).days
    return stay | {"nights": nights, "total": round(nights * stay["nightlyRate"], 2)}


def require_order(start: str, end: str) -> None:
    if end <= start:
        raise Refusal("checkOut must be after checkIn.")


def require_free(run: int, start: str, end: str, own: str = "", ends_only: bool = False) -> None:
    clash = "checkIn < ?2 AND checkOut > ?1"
    if ends_only:
        clash = "(checkIn <= ?1 AND checkOut > ?1) OR (checkIn < ?2 AND checkOut >= ?2)"
    query = f"SELECT 1 FROM stays WHERE ({clash}) AND run = ?3 AND stayId != ?4 AND status = 'reserved'"
    if db.execute(query, (start, end, run, own)).fetchone():
        raise Refusal(f"Run {run} is taken on those dates.")


@server.tool(
    "Put a pet on the kennel's books.",
    ADDS,
    name=string("The pet's name", minLength=1),
    species=string("Species", enum=["dog", "cat", "rabbit"]),
    ownerPhone=string("Owner's phone number"),
    vetPhone=string("Vet's phone number"),
    vaccinated=boolean("Whether vaccinations are up to date", default=False),
)
def enrollPet(name: str, species: str, vaccinated: bool, ownerPhone: str = "", vetPhone: str = "") -> Json:
    key = f"pet_{secrets.token_hex(6)}"
    phones = (vetPhone, ownerPhone) if server.fault("contact_swapped") else (ownerPhone, vetPhone)
    db.execute("INSERT INTO pets VALUES (?, ?, ?, ?, ?, ?)", (key, name, species, *phones, vaccinated))
    return {"pet": profile(fetch("pet", key))}


@server.tool("Get a pet's profile and care notes.", READS, petId=PET_ID)
def getPet(petId: str) -> Json:
    notes = db.execute("SELECT note FROM notes WHERE petId = ? ORDER BY rowid", (petId,))
    return {"pet": profile(fetch("pet", petId)), "careNotes": [row["note"] for row in notes]}


@server.tool(
    "List pets in order of enrolment.",
    READS,
    pageSize=integer("Pets per page", minimum=1, maximum=100, default=25),
    cursor=string("nextCursor from the previous page"),
)
def listPets(pageSize: int, cursor: str = "") -> Json:
    if cursor:
        fetch("pet", cursor)
    after = ">" if server.fault("cursor_skips") else ">="
    where = f"rowid {after} coalesce((SELECT rowid FROM pets WHERE petId = ?), 0)"
    rows = db.execute(f"SELECT * FROM pets WHERE {where} ORDER BY rowid LIMIT ?", (cursor, pageSize + 1)).fetchall()
    following = rows[pageSize]["petId"] if len(rows) > pageSize else None
    return {"pets": [profile(row) for row in rows[:pageSize]], "nextCursor": following}


@server.tool("Add a care note to a pet's profile.", ADDS, petId=PET_ID, note=string("The note", minLength=1))
def addCareNote(petId: str, note: str) -> Json:
    fetch("pet", petId)
    db.execute("INSERT INTO notes VALUES (?, ?)", (petId, note))
    return getPet(petId)


@server.tool(
    "Reserve a run for a pet. Fails if the run is taken on any of the nights.",
    ADDS,
    petId=PET_ID,
    run=integer("Run number", minimum=1, maximum=40),
    **DATES,
    nightlyRate=number("Price per night", minimum=0, maximum=10000, default=30),
)
def reserveStay(petId: str, run: int, checkIn: str, checkOut: str, nightlyRate: float) -> Json:
    fetch("pet", petId)
    require_order(checkIn, checkOut)
    require_free(run, checkIn, checkOut, ends_only=server.fault("enclosing_overlap"))
    key = f"stay_{secrets.token_hex(6)}"
    values = (key, petId, run, checkIn, checkOut, nightlyRate)
    db.execute("INSERT INTO stays VALUES (?, ?, ?, ?, ?, ?, 'reserved')", values)
    return {"stay": priced(fetch("stay", key))}


@server.tool("Move a stay to new dates, if its run is free then.", IDEMPOTENT, stayId=STAY_ID, **DATES)
def rescheduleStay(stayId: str, checkIn: str, checkOut: str) -> Json:
    stay = fetch("stay", stayId)
    if stay["status"] == "cancelled":
        raise Refusal("That stay was cancelled.")
    require_order(checkIn, checkOut)
    check_late = server.fault("failed_reschedule_sticks")
    if not check_late:
        require_free(stay["run"], checkIn, checkOut, stayId)
    db.execute("UPDATE stays SET checkIn = ?, checkOut = ? WHERE stayId = ?", (checkIn, checkOut, stayId))
    if check_late:
        require_free(stay["run"], checkIn, checkOut, stayId)
    return {"stay": priced(fetch("stay", stayId))}


@server.tool("Cancel a stay and free its run. It stays on record as cancelled.", IDEMPOTENT, stayId=STAY_ID)
def cancelStay(stayId: str) -> Json:
    column = "petId" if server.fault("cancel_all_of_pet") else "stayId"
    db.execute(f"UPDATE stays SET status = 'cancelled' WHERE {column} = ?", (fetch("stay", stayId)[column],))
    return {"stay": priced(fetch("stay", stayId))}


@server.tool(
    "List stays.",
    READS,
    petId=string("Only this pet's stays"),
    status=string("Only stays with this status", enum=["reserved", "cancelled"]),
    sortBy=string("Field to sort by, ascending", enum=["checkIn", "nightlyRate"], default="checkIn"),
)
def listStays(sortBy: str, petId: str | None = None, status: str | None = None) -> Json:
    order = f"CAST({sortBy} AS TEXT)" if server.fault("price_sorted_as_text") else sortBy
    where = "(?1 IS NULL OR petId = ?1) AND (?2 IS NULL OR status = ?2)"
    rows = db.execute(f"SELECT * FROM stays WHERE {where} ORDER BY {order}, rowid", (petId, status)).fetchall()
    return {"stays": [priced(row) for row in rows], "count": len(rows)}


server.serve()
