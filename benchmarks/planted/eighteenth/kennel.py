"""Stays at a boarding kennel: SQLite under the home folder, numeric ids, JSON replies, annotations."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "update_by_dog_name": (["amend_stay"], "The update is keyed by the dog's name, so its other stays change too."),
    "coalesce_nullif": (["amend_stay"], "An empty feeding note is taken as not given, so it cannot be cleared."),
    "phone_column_numeric": (
        ["book_stay", "amend_stay", "get_stay"],
        "The phone column has numeric affinity, so a leading zero or plus sign is lost.",
    ),
    "total_ignores_filter": (["list_stays"], "The total counts every stay, whatever the filters."),
    "like_unescaped": (["list_stays"], "A % or _ in the owner filter acts as a wildcard."),
    "cancel_uncommitted": (["cancel_stay"], "A cancellation is not committed, so a restart right after undoes it."),
    "or_without_brackets": (["list_stays"], "A stay whose owner matches passes whatever the size filter says."),
}
server = Server("kennel", FAULTS, "Bookings for a dog boarding kennel, saved in ~/.kennel/stays.db.")
FILE = Path.home() / ".kennel" / "stays.db"
FILE.parent.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FILE)
db.row_factory = sqlite3.Row
db.execute("PRAGMA case_sensitive_like = ON")
db.execute(f"""CREATE TABLE IF NOT EXISTS stays (id INTEGER PRIMARY KEY AUTOINCREMENT, dog TEXT, owner TEXT,
    phone {"STRING" if server.fault("phone_column_numeric") else "TEXT"}, size TEXT, arrival TEXT, nights INTEGER,
    feeding TEXT, vaccinated INTEGER)""")
ID = integer("The id of the stay.", minimum=1)
SIZE = string("The size of the dog.", enum=["small", "medium", "large"])
FIELDS = {
    "dog": string("The dog's name.", minLength=1),
    "owner": string("The owner's name.", minLength=1),
    "phone": string("The owner's phone number, such as 07700900123."),
    "size": SIZE,
    "arrival": string("The day of arrival.", format="date"),
    "nights": integer("How many nights; 0 for day care.", minimum=0, maximum=90),
    "feeding": string("Feeding instructions."),
    "vaccinated": boolean("Whether a vaccination card has been seen."),
}
DEFAULTS = {"phone": "", "size": "medium", "nights": 1, "feeding": "", "vaccinated": False}


def shown(row: sqlite3.Row) -> Json:
    return dict(row) | {"phone": str(row["phone"]), "vaccinated": bool(row["vaccinated"])}


@server.tool("Get one stay with all its details.", READS, stay_id=ID)
def get_stay(stay_id: int) -> Json:
    if row := db.execute("SELECT * FROM stays WHERE id = ?", [stay_id]).fetchone():
        return shown(row)
    raise Refusal(f"There is no stay {stay_id}.")


@server.tool("Book a new stay. A dog may have several.", ADDS, **FIELDS)
def book_stay(dog: str, owner: str, arrival: str, **more: Any) -> Json:
    values = DEFAULTS | more | {"dog": dog, "owner": owner, "arrival": arrival}
    with db:
        marks = ", ".join("?" * len(values))
        cursor = db.execute(f"INSERT INTO stays ({', '.join(values)}) VALUES ({marks})", [*values.values()])
    return {"booked": True, "id": cursor.lastrowid}


@server.tool("Change the given fields of one stay. The others keep their values.", IDEMPOTENT, stay_id=ID, **FIELDS)
def amend_stay(stay_id: int, **changes: Any) -> Json:
    stay = get_stay(stay_id)
    if not changes:
        raise Refusal("Give at least one field to change.")
    sets = {key: f"{key} = :{key}" for key in changes}
    if server.fault("coalesce_nullif") and "feeding" in sets:
        sets["feeding"] = "feeding = COALESCE(NULLIF(:feeding, ''), feeding)"
    column = "dog" if server.fault("update_by_dog_name") else "id"
    with db:
        db.execute(
            f"UPDATE stays SET {', '.join(sets.values())} WHERE {column} = :key", changes | {"key": stay[column]}
        )
    return {"amended": True, "id": stay_id}


@server.tool("Cancel a stay, which deletes it for good.", CHANGES, stay_id=ID)
def cancel_stay(stay_id: int) -> Json:
    get_stay(stay_id)
    db.execute("DELETE FROM stays WHERE id = ?", [stay_id])
    if not server.fault("cancel_uncommitted"):
        db.commit()
    return {"cancelled": True, "id": stay_id}


@server.tool(
    "List stays by day of arrival, earliest first. A stay must match every filter; total counts all the matches.",
    READS,
    owner=string("Only stays whose owner's name or phone contains this exact text."),
    size=SIZE,
    limit=integer("The most stays to return.", minimum=1, maximum=100, default=25),
    offset=integer("How many stays to skip.", minimum=0, default=0),
)
def list_stays(limit: int, offset: int, owner: str = "", size: str = "") -> Json:
    terms = []
    if owner:
        test = "{} LIKE '%' || :owner || '%'" if server.fault("like_unescaped") else "instr({}, :owner)"
        either = " OR ".join(test.format(column) for column in ("owner", "phone"))
        terms.append(either if server.fault("or_without_brackets") else f"({either})")
    if size:
        terms.append("size = :size")
    where = " AND ".join(terms) or "1"
    values = {"owner": owner, "size": size, "limit": limit, "offset": offset}
    rows = db.execute(f"SELECT * FROM stays WHERE {where} ORDER BY arrival, id LIMIT :limit OFFSET :offset", values)
    stays = [shown(row) for row in rows]
    counted = "1" if server.fault("total_ignores_filter") else where
    return {"stays": stays, "total": db.execute(f"SELECT count(*) FROM stays WHERE {counted}", values).fetchone()[0]}


server.serve()
