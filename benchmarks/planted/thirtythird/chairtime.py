"""Appointments for a hair salon: camelCase tools and fields, prefixed ids, and a JSON file per collection."""

from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "early_overlap_missed": (
        ["bookAppointment", "rescheduleAppointment"],
        "An appointment that starts before another of the same stylist and runs into it is accepted.",
    ),
    "failed_move_cancels": (["rescheduleAppointment"], "A move refused for a clash leaves the appointment cancelled."),
    "ids_restart_at_one": (["bookAppointment"], "After a restart ids begin again, and new bookings replace old ones."),
    "client_edit_not_saved": (["updateClient"], "Changes to a client are not written, and are lost on a restart."),
    "stylist_ignored_with_date": (["listAppointments"], "The stylist filter is ignored when a date is also given."),
    "cancelled_shown_busy": (["getAvailability"], "The time of a cancelled appointment is still shown as taken."),
}
server = Server("chairtime", FAULTS, "The salon's book, saved on disk. Open every day from 09:00 to 18:00.")
FOLDER = Path.home() / ".chairtime"
OPENS, CLOSES = 9 * 60, 18 * 60
CLIENT = string("Client id, such as cli_1", minLength=1)
APPOINTMENT = string("Appointment id, such as apt_1", minLength=1)
STYLIST = string("Stylist", enum=["Amara", "Jonas", "Priya"])
DATE = string("Date, YYYY-MM-DD", format="date")
TIME = string("Start time, HH:MM", pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")
CLIENT_FIELDS = {
    "fullName": string("The client's name", minLength=1, maxLength=120),
    "phone": string("Phone number", maxLength=40),
    "notes": string("Colour formulas, allergies and so on"),
}
clients: dict[str, Json] = read_json(FOLDER / "clients.json", {})
appointments: dict[str, Json] = read_json(FOLDER / "appointments.json", {})
issued = {"appointments": 0 if server.fault("ids_restart_at_one") else len(appointments)}


def find(table: dict[str, Json], id: str, what: str) -> Json:
    if id not in table:
        raise Refusal(f"No {what} with id {id}")
    return table[id]


def save(appointment: Json) -> Json:
    appointments[appointment["appointmentId"]] = appointment
    write_json(FOLDER / "appointments.json", appointments)
    return appointment


def span(appointment: Json) -> tuple[int, int]:
    start = int(appointment["startTime"][:2]) * 60 + int(appointment["startTime"][3:])
    return start, start + appointment["durationMinutes"]


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def day_of(stylist: str, date: str) -> list[Json]:
    return [one for one in appointments.values() if (one["stylist"], one["date"]) == (stylist, date)]


def require_hours(wanted: Json) -> None:
    start, end = span(wanted)
    if start < OPENS or end > CLOSES:
        raise Refusal("Appointments must fall between 09:00 and 18:00")


def require_free(wanted: Json) -> None:
    start, end = span(wanted)
    for other in day_of(wanted["stylist"], wanted["date"]):
        begins, ends = span(other)
        reaches = start >= begins if server.fault("early_overlap_missed") else end > begins
        is_another = other["appointmentId"] != wanted.get("appointmentId")
        if reaches and start < ends and other["status"] == "booked" and is_another:
            raise Refusal(f"{other['stylist']} is busy from {clock(begins)} to {clock(ends)}")


@server.tool("Register a new client.", ADDS, **CLIENT_FIELDS)
def addClient(fullName: str, phone: str = "", notes: str = "") -> Json:
    id = f"cli_{len(clients) + 1}"
    clients[id] = {"clientId": id, "fullName": fullName, "phone": phone, "notes": notes}
    write_json(FOLDER / "clients.json", clients)
    return clients[id]


@server.tool("Update the given fields of a client.", IDEMPOTENT, clientId=CLIENT, **CLIENT_FIELDS)
def updateClient(clientId: str, **changes: str) -> Json:
    find(clients, clientId, "client").update(changes)
    if not server.fault("client_edit_not_saved"):
        write_json(FOLDER / "clients.json", clients)
    return clients[clientId]


@server.tool("List clients, all of them or by part of the name.", READS, query=string("Part of a name, in any case"))
def findClients(query: str = "") -> Json:
    return {"items": [client for client in clients.values() if query.casefold() in client["fullName"].casefold()]}


@server.tool(
    "Book an appointment within opening hours. Fails if it overlaps another booking of the same stylist.",
    ADDS,
    clientId=CLIENT,
    stylist=STYLIST,
    service=string("Such as cut and blow-dry", minLength=1, maxLength=120),
    date=DATE,
    startTime=TIME | {"description": "Start time, HH:MM, such as 10:30"},
    durationMinutes=integer("Length in minutes", minimum=5, maximum=300, default=30),
)
def bookAppointment(clientId: str, stylist: str, service: str, date: str, startTime: str, durationMinutes: int) -> Json:
    find(clients, clientId, "client")
    wanted = {"clientId": clientId, "stylist": stylist, "service": service, "date": date, "startTime": startTime}
    wanted |= {"durationMinutes": durationMinutes, "status": "booked"}
    require_hours(wanted)
    require_free(wanted)
    issued["appointments"] += 1
    return save({"appointmentId": f"apt_{issued['appointments']}"} | wanted)


@server.tool("Get one appointment.", READS, appointmentId=APPOINTMENT)
def getAppointment(appointmentId: str) -> Json:
    return find(appointments, appointmentId, "appointment")


@server.tool(
    "Move a booked appointment to another date and time. If the stylist is not free then, it stays as it was.",
    IDEMPOTENT,
    appointmentId=APPOINTMENT,
    date=DATE,
    startTime=TIME,
)
def rescheduleAppointment(appointmentId: str, date: str, startTime: str) -> Json:
    old = find(appointments, appointmentId, "appointment")
    if old["status"] != "booked":
        raise Refusal(f"{appointmentId} is cancelled")
    wanted = old | {"date": date, "startTime": startTime}
    require_hours(wanted)
    if server.fault("failed_move_cancels"):
        save(old | {"status": "cancelled"})
    require_free(wanted)
    return save(wanted)


@server.tool("Cancel a booked appointment and free its time. The record stays.", CHANGES, appointmentId=APPOINTMENT)
def cancelAppointment(appointmentId: str) -> Json:
    old = find(appointments, appointmentId, "appointment")
    if old["status"] != "booked":
        raise Refusal(f"{appointmentId} is already cancelled")
    return save(old | {"status": "cancelled"})


@server.tool(
    "List the appointments that match all the filters given, earliest first.",
    READS,
    date=DATE,
    stylist=STYLIST,
    clientId=CLIENT,
    status=string("Only this status", enum=["booked", "cancelled"]),
)
def listAppointments(**filters: str) -> Json:
    if "date" in filters and server.fault("stylist_ignored_with_date"):
        filters.pop("stylist", None)
    found = [one for one in appointments.values() if all(one[field] == value for field, value in filters.items())]
    return {"items": sorted(found, key=lambda one: (one["date"], one["startTime"])), "totalCount": len(found)}


@server.tool("Show the stretches of a day in which a stylist is free.", READS, stylist=STYLIST, date=DATE)
def getAvailability(stylist: str, date: str) -> Json:
    busy = [one for one in day_of(stylist, date) if one["status"] == "booked" or server.fault("cancelled_shown_busy")]
    free, since = [], OPENS
    for start, end in [*sorted(map(span, busy)), (CLOSES, CLOSES)]:
        if start > since:
            free.append({"from": clock(since), "to": clock(start)})
        since = max(since, end)
    return {"stylist": stylist, "date": date, "free": free}


server.serve()
