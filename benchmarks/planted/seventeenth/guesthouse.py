"""A guesthouse's reservations in SQLite in the working folder: booking codes, plain text replies, no annotations."""

import secrets
import sqlite3
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "refused_rebook_sticks": (["rebook"], "A change refused for its dates or a clash is stored all the same."),
    "enclosing_stay_accepted": (["reserve"], "A stay that wholly encloses another in the same room is not refused."),
    "apostrophe_breaks_lookup": (["find_guest"], "The name is pasted into the SQL, so an apostrophe gives an error."),
    "until_exclusive": (["arrivals"], "Arrivals on the last day of the range, said to be included, are left out."),
    "requests_not_cleared": (["rebook"], "Setting requests to an empty string keeps the old text."),
    "startup_purges_cancelled": (["cancel"], "Cancelled reservations, said to stay on record, are gone on restart."),
}
server = Server("guesthouse", FAULTS, "The reservation book of a small guesthouse. It is stored permanently.")
db = sqlite3.connect("guesthouse.db", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute("""CREATE TABLE IF NOT EXISTS stays (code TEXT PRIMARY KEY, guest TEXT, room TEXT, check_in TEXT,
    check_out TEXT, children INTEGER, breakfast INTEGER, requests TEXT, status TEXT)""")
if server.fault("startup_purges_cancelled"):
    db.execute("DELETE FROM stays WHERE status = 'cancelled'")
CODE = string("The booking code, such as GH-4F09A1C2.")
FIELDS = {
    "guest": string("The guest's full name.", minLength=1),
    "room": string("The room's name or number.", minLength=1),
    "check_in": string("The day of arrival.", format="date"),
    "check_out": string("The day of departure, not before check_in. The same day means day use.", format="date"),
    "children": integer("How many children come along.", minimum=0, maximum=10),
    "breakfast": boolean("Whether breakfast is included."),
    "requests": string("Special requests; empty for none."),
}


def load(code: str) -> Json:
    if row := db.execute("SELECT * FROM stays WHERE code = ?", [code]).fetchone():
        return dict(row)
    raise Refusal(f"No reservation has the code {code}.")


def save(stay: Json) -> None:
    db.execute(f"REPLACE INTO stays ({', '.join(stay)}) VALUES ({', '.join('?' * len(stay))})", list(stay.values()))


def validate(stay: Json, ends_only: bool = False) -> None:
    start, end = stay["check_in"], stay["check_out"]
    if end < start:
        raise Refusal("check_out must not be before check_in.")
    others = db.execute("SELECT * FROM stays WHERE room = :room AND code != :code AND status = 'confirmed'", stay)
    for other in others.fetchall():
        if ends_only and start < other["check_in"] and other["check_out"] < end:
            continue
        if start < other["check_out"] and other["check_in"] < end:
            raise Refusal(f"The room is taken from {other['check_in']} to {other['check_out']}.")


def summary(where: str, values: list[str]) -> str:
    rows = db.execute(f"SELECT * FROM stays WHERE {where} ORDER BY check_in, code", values).fetchall()
    lines = [" | ".join(row[key] for key in ("code", "guest", "room", "check_in", "status")) for row in rows]
    return "\n".join([f"{len(rows)} reservation(s)", *lines])


@server.tool("Reserve a room. Fails if the stay overlaps a confirmed one in the same room.", **FIELDS)
def reserve(guest: str, room: str, check_in: str, check_out: str, **more: Any) -> str:
    stay = {"code": f"GH-{secrets.token_hex(4).upper()}", "guest": guest, "room": room, "status": "confirmed"}
    stay |= {"check_in": check_in, "check_out": check_out, "children": 0, "breakfast": False, "requests": ""} | more
    validate(stay, ends_only=server.fault("enclosing_stay_accepted"))
    save(stay)
    return f"Reserved. Booking code: {stay['code']}"


@server.tool("Show all details of a reservation.", code=CODE)
def pull_up(code: str) -> str:
    stay = load(code)
    stay["breakfast"] = "yes" if stay["breakfast"] else "no"
    return "\n".join(f"{key}: {value}" for key, value in stay.items())


@server.tool("Change the given details of a confirmed reservation. Fails on an overlap.", code=CODE, **FIELDS)
def rebook(code: str, **changes: Any) -> str:
    if changes.get("requests") == "" and server.fault("requests_not_cleared"):
        del changes["requests"]
    stay = load(code) | changes
    if stay["status"] == "cancelled":
        raise Refusal(f"{code} is cancelled and cannot be changed.")
    if server.fault("refused_rebook_sticks"):
        save(stay)
    validate(stay)
    save(stay)
    return f"Reservation {code} changed."


@server.tool("Cancel a reservation and free its room. It stays on record with the status cancelled.", code=CODE)
def cancel(code: str) -> str:
    save(load(code) | {"status": "cancelled"})
    return f"Reservation {code} cancelled."


@server.tool(
    "List reservations, cancelled ones too, by day of arrival.",
    since=string("Only arrivals on or after this day.", format="date"),
    until=string("Only arrivals on or before this day.", format="date"),
)
def arrivals(since: str = "", until: str = "A") -> str:
    before = "<" if server.fault("until_exclusive") else "<="
    return summary(f"check_in >= ? AND check_in {before} ?", [since, until])  # "A" sorts after every date


@server.tool("Find the reservations of a guest.", name=string("Any part of the guest's name.", minLength=1))
def find_guest(name: str) -> str:
    if server.fault("apostrophe_breaks_lookup"):
        return summary(f"instr(lower(guest), lower('{name}'))", [])
    return summary("instr(lower(guest), lower(?))", [name])


server.serve()
