"""Contacts and the appointments booked with them: SQLite, numeric ids, noun_verb tools and Markdown replies."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "apostrophe": (["contact_search"], "The query is pasted into the SQL, so an apostrophe breaks the search."),
    "cannot_clear": (["contact_update"], "An empty string is ignored, so a field cannot be cleared."),
    "wrong_cascade": (["contact_delete"], "It deletes the appointment whose own id equals the contact's, not theirs."),
    "enclosing_overlap": (["appointment_book", "appointment_move"], "A slot that encloses another is accepted."),
    "move_resets_length": (["appointment_move"], "A moved appointment gets the default length, 30 minutes."),
    "cancel_does_nothing": (["appointment_cancel"], "Cancelling reports success, but the appointment stays."),
    "last_gap_missing": (["availability_get"], "The free time after the day's last appointment is left out."),
}
server = Server("meetslot", FAULTS, "One person's address book and diary, kept on disk. Times are local, 24-hour.")
db = sqlite3.connect(Path.home() / ".meetslot.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.create_function("fold", 1, str.casefold)
db.executescript("""
CREATE TABLE IF NOT EXISTS contacts (id INTEGER PRIMARY KEY AUTOINCREMENT, name, email, phone);
CREATE TABLE IF NOT EXISTS appointments (id INTEGER PRIMARY KEY AUTOINCREMENT, contact, subject, day, start, stop);
""")
CONTACT, APPOINTMENT = integer("The contact's id", minimum=1), integer("The appointment's id", minimum=1)
DETAILS = {"name": string("Full name", minLength=1), "email": string("Email address"), "phone": string("Phone number")}
DAY = string("The day, as YYYY-MM-DD", format="date")
TIME = string("The start, as HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")


def find(kind: str, id: int) -> sqlite3.Row:
    if row := db.execute(f"SELECT * FROM {kind}s WHERE id = ?", (id,)).fetchone():
        return row
    raise Refusal(f"No {kind} has the id {id}.")


def span(start: int, stop: int) -> str:
    return f"{start // 60:02}:{start % 60:02}-{stop // 60:02}:{stop % 60:02}"


def card(row: sqlite3.Row) -> str:
    return f"### {row['name']}\n- Contact ID: {row['id']}\n- Email: {row['email']}\n- Phone: {row['phone']}"


def entry(row: sqlite3.Row) -> str:
    when = f"{row['day']} {span(row['start'], row['stop'])}"
    return f"### {row['subject']}\n- Appointment ID: {row['id']}\n- When: {when}\n- With: contact {row['contact']}"


def booked(day: str) -> list[sqlite3.Row]:
    return db.execute("SELECT * FROM appointments WHERE day = ? ORDER BY start", (day,)).fetchall()


def slot(day: str, time: str, minutes: int, moving: int | None = None) -> tuple[str, int, int]:
    start = int(time[:2]) * 60 + int(time[3:])
    if (stop := start + minutes) > 24 * 60:
        raise Refusal("An appointment must end by midnight.")
    for row in booked(day):
        clash = start < row["stop"] and row["start"] < stop
        if server.fault("enclosing_overlap"):
            clash = row["start"] <= start < row["stop"] or row["start"] < stop <= row["stop"]
        if clash and row["id"] != moving:
            raise Refusal(f"That overlaps appointment {row['id']}, {span(row['start'], row['stop'])}.")
    return day, start, stop


@server.tool("Add a contact.", ADDS, **DETAILS)
def contact_add(name: str, email: str = "", phone: str = "") -> str:
    return card(
        find("contact", db.execute("INSERT INTO contacts VALUES (NULL, ?, ?, ?)", (name, email, phone)).lastrowid)
    )


@server.tool("Find contacts by name, ignoring case.", READS, query=string("Part of a name; empty for all", default=""))
def contact_search(query: str) -> str:
    needle, values = (f"'{query}'", ()) if server.fault("apostrophe") else ("?", (query,))
    rows = db.execute(f"SELECT * FROM contacts WHERE instr(fold(name), fold({needle})) ORDER BY id", values)
    return "\n\n".join(map(card, rows)) or "No contacts found."


@server.tool("Change the given fields only. An empty email or phone clears it.", IDEMPOTENT, id=CONTACT, **DETAILS)
def contact_update(id: int, **changes: Any) -> str:
    if server.fault("cannot_clear"):
        changes = {key: value for key, value in changes.items() if value}
    values = dict(find("contact", id)) | changes
    db.execute("UPDATE contacts SET name = :name, email = :email, phone = :phone WHERE id = :id", values)
    return card(find("contact", id))


@server.tool("Delete a contact, and all appointments with them.", CHANGES, id=CONTACT)
def contact_delete(id: int) -> str:
    name = find("contact", id)["name"]
    db.execute(f"DELETE FROM appointments WHERE {'id' if server.fault('wrong_cascade') else 'contact'} = ?", (id,))
    db.execute("DELETE FROM contacts WHERE id = ?", (id,))
    return f"Deleted **{name}** and their appointments."


@server.tool(
    "Book an appointment with a contact. Fails if it overlaps any other appointment.",
    ADDS,
    contact_id=CONTACT,
    subject=string("What it is about", minLength=1),
    day=DAY,
    time=TIME,
    minutes=integer("How long it lasts", minimum=5, maximum=480, default=30),
)
def appointment_book(contact_id: int, subject: str, day: str, time: str, minutes: int) -> str:
    values = (find("contact", contact_id)["id"], subject, *slot(day, time, minutes))
    added = db.execute("INSERT INTO appointments VALUES (NULL, ?, ?, ?, ?, ?)", values)
    return entry(find("appointment", added.lastrowid))


@server.tool(
    "Move an appointment, keeping its length. Fails on an overlap.", IDEMPOTENT, id=APPOINTMENT, day=DAY, time=TIME
)
def appointment_move(id: int, day: str, time: str) -> str:
    row = find("appointment", id)
    minutes = 30 if server.fault("move_resets_length") else row["stop"] - row["start"]
    db.execute("UPDATE appointments SET day = ?, start = ?, stop = ? WHERE id = ?", (*slot(day, time, minutes, id), id))
    return entry(find("appointment", id))


@server.tool("Cancel an appointment, which removes it from the diary.", CHANGES, id=APPOINTMENT)
def appointment_cancel(id: int) -> str:
    subject = find("appointment", id)["subject"]
    db.execute("DELETE FROM appointments WHERE id = ?", (subject if server.fault("cancel_does_nothing") else id,))
    return f"Cancelled **{subject}**."


@server.tool("List the appointments of one day, or of all days, in time order.", READS, day=DAY)
def appointment_list(day: str | None = None) -> str:
    rows = booked(day) if day else db.execute("SELECT * FROM appointments ORDER BY day, start")
    return "\n\n".join(map(entry, rows)) or "No appointments."


@server.tool("List all of a day's free periods between 09:00 and 17:00.", READS, day=DAY)
def availability_get(day: str) -> str:
    gaps, free_from, closing = [], 9 * 60, 17 * 60
    for row in booked(day):
        gaps.append((free_from, min(row["start"], closing)))
        free_from = max(free_from, row["stop"])
    if not (gaps and server.fault("last_gap_missing")):
        gaps.append((free_from, closing))
    return "\n".join(f"- {span(start, stop)}" for start, stop in gaps if start < stop) or "No free time."


if __name__ == "__main__":
    server.serve()
