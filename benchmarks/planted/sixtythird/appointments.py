"""An appointment book for a one-chair studio, held in memory and shown as Markdown."""

import secrets
from dataclasses import dataclass, replace
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "double_booking": (["book"], "Only an equal start counts as a clash, so overlapping appointments are accepted."),
    "phone_dropped": (["book"], "The phone number is accepted and never stored."),
    "reschedule_resets_length": (["reschedule"], "Rescheduling without minutes resets the length to 30."),
    "refused_move_cancels": (["reschedule"], "A move that is refused for a clash leaves the appointment cancelled."),
    "empty_notes_ignored": (["change_details"], "Notes can't be cleared: an empty string is ignored."),
    "agenda_purges": (["agenda"], "The read-only agenda deletes the cancelled appointments that it hides."),
}
server = Server("front-desk", FAULTS, "One calendar, in local time. Appointments last until the server stops.")


@dataclass
class Appointment:
    code: str
    customer: str
    date: str
    start: str
    minutes: int
    service: str = ""
    phone: str = ""
    notes: str = ""
    status: str = "booked"

    @property
    def span(self) -> range:
        first = int(self.start[:2]) * 60 + int(self.start[3:])
        return range(first, first + self.minutes)

    def markdown(self) -> str:
        fields = [f"- **{key.title()}:** {value}" for key, value in vars(self).items() if key != "code" and value != ""]
        return "\n".join([f"## Appointment `{self.code}`", *fields])


diary: dict[str, Appointment] = {}

CODE = string("Confirmation code")
DATE = string("Day, as YYYY-MM-DD", format="date")
START = string("Start time, as HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
MINUTES = integer("Length in minutes", minimum=5, maximum=480)
DETAILS = {
    "customer": string("Customer's name", minLength=1),
    "service": string("What they are coming for"),
    "phone": string("Phone number"),
    "notes": string("Private notes"),
}


def find(code: str) -> Appointment:
    if code not in diary:
        raise Refusal(f"No appointment has the code `{code}`.")
    return diary[code]


def check_free(wanted: Appointment, starts_only: bool = False) -> None:
    if wanted.span.stop > 24 * 60:
        raise Refusal("An appointment must end by midnight.")
    for other in diary.values():
        if other.code == wanted.code or other.status != "booked" or other.date != wanted.date:
            continue
        overlaps = wanted.span.start < other.span.stop and other.span.start < wanted.span.stop
        if other.start == wanted.start if starts_only else overlaps:
            raise Refusal(f"That time clashes with `{other.code}` at {other.start}.")


@server.tool(
    "Book an appointment. Refused if it overlaps another.",
    ADDS,
    date=DATE,
    start=START,
    minutes=MINUTES | {"default": 30},
    **DETAILS,
)
def book(customer: str, date: str, start: str, minutes: int, **details: str) -> str:
    if server.fault("phone_dropped"):
        details.pop("phone", None)
    appointment = Appointment(f"BK-{secrets.token_hex(4).upper()}", customer, date, start, minutes, **details)
    check_free(appointment, starts_only=server.fault("double_booking"))
    diary[appointment.code] = appointment
    return f"Booked.\n\n{appointment.markdown()}"


@server.tool("Look up an appointment by its confirmation code.", READS, code=CODE)
def look_up(code: str) -> str:
    return find(code).markdown()


@server.tool(
    "Move an appointment to another free time. It keeps its length unless minutes is given.",
    IDEMPOTENT,
    code=CODE,
    date=DATE,
    start=START,
    minutes=MINUTES,
)
def reschedule(code: str, date: str, start: str, minutes: int | None = None) -> str:
    old = find(code)
    if old.status != "booked":
        raise Refusal(f"`{code}` was cancelled. Book a new appointment.")
    length = minutes or (30 if server.fault("reschedule_resets_length") else old.minutes)
    moved = replace(old, date=date, start=start, minutes=length)
    if server.fault("refused_move_cancels"):
        old.status = "cancelled"
    check_free(moved)
    diary[code] = moved
    return f"Rescheduled.\n\n{moved.markdown()}"


@server.tool("Change an appointment's details. Pass an empty string to clear one.", IDEMPOTENT, code=CODE, **DETAILS)
def change_details(code: str, **changes: Any) -> str:
    if server.fault("empty_notes_ignored") and not changes.get("notes"):
        changes.pop("notes", None)
    diary[code] = replace(find(code), **changes)
    return f"Updated.\n\n{diary[code].markdown()}"


@server.tool("Cancel an appointment. Its time is freed, and the record is kept.", CHANGES, code=CODE)
def cancel(code: str) -> str:
    find(code).status = "cancelled"
    return f"Cancelled `{code}`."


@server.tool(
    "Show appointments in time order, for one day or for all.",
    READS,
    date=DATE,
    include_cancelled=boolean("Show cancelled appointments too", default=False),
)
def agenda(include_cancelled: bool, date: str | None = None) -> str:
    found = sorted((one for one in diary.values() if date in (None, one.date)), key=lambda one: (one.date, one.start))
    if not include_cancelled:
        if server.fault("agenda_purges"):
            for one in found:
                if one.status == "cancelled":
                    del diary[one.code]
        found = [one for one in found if one.status == "booked"]
    lines = [f"- `{one.code}` {one.date} {one.start}, {one.minutes} min, {one.status}: {one.customer}" for one in found]
    return "\n".join([f"# Agenda ({len(found)})", *lines])


server.serve()
