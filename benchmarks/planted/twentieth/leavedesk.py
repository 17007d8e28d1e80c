"""Staff and their leave requests for a small firm, with employees keyed by name, in a JSON file."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "approve_twice_charges": (["approve_leave"], "Approving an approved request takes its days off the balance again."),
    "refused_but_approved": (["approve_leave"], "An approval refused for lack of days leaves the request approved."),
    "cancel_no_refund": (["cancel_leave"], "Cancelling approved vacation does not give the days back."),
    "false_ignored": (["edit_employee"], "Setting part_time to false leaves it true."),
    "remove_takes_namesakes": (["remove_employee"], "Requests of others whose name contains the name go too."),
    "status_overrides_employee": (["find_leave"], "With a status filter, the employee filter is ignored."),
    "enclosing_overlap": (["request_leave"], "A request that wholly encloses an earlier one is not refused."),
}
server = Server("leavedesk", FAULTS, "Add employees first, then request and approve leave. Records are kept on disk.")
FILE = Path.home() / ".local" / "share" / "leavedesk.json"
NAME, REQUEST = string("The employee's exact name.", minLength=1), string("A request id, such as LV-0007.")
DETAILS = {
    "team": string("The team."),
    "allowance": integer("Vacation days granted.", minimum=0, maximum=365),
    "part_time": boolean("Whether they work part time. For information only."),
}


def load() -> Json:
    return read_json(FILE, {"issued": 0, "employees": {}, "requests": {}})


def pick(data: Json, table: str, key: str) -> Json:
    if key not in data[table]:
        raise Refusal(f"Not found in {table}: {key}")
    return data[table][key]


def shown(person: Json) -> Json:
    return person | {"days_left": person["allowance"] - person["days_used"]}


def cost(request: Json) -> int:
    return request["days"] if request["kind"] == "vacation" else 0


@server.tool("Add an employee, with 25 vacation days by default. Fails if the name exists.", ADDS, name=NAME, **DETAILS)
def add_employee(name: str, team: str = "", allowance: int = 25, part_time: bool = False) -> Json:
    data = load()
    if name in data["employees"]:
        raise Refusal(f"{name} is already on the staff list.")
    person = {"name": name, "team": team, "allowance": allowance, "part_time": part_time, "days_used": 0}
    data["employees"][name] = person
    write_json(FILE, data)
    return shown(person)


@server.tool("Change the given details of an employee.", IDEMPOTENT, name=NAME, **DETAILS)
def edit_employee(name: str, **changes: Any) -> Json:
    person = pick(data := load(), "employees", name)
    if changes.get("allowance", person["allowance"]) < person["days_used"]:
        raise Refusal(f"{name} has already used {person['days_used']} days.")
    if server.fault("false_ignored"):
        changes["part_time"] = changes.get("part_time") or person["part_time"]
    person.update(changes)
    write_json(FILE, data)
    return shown(person)


@server.tool("Remove an employee, together with their own leave requests.", CHANGES, name=NAME)
def remove_employee(name: str) -> Json:
    pick(data := load(), "employees", name)
    del data["employees"][name]
    for key, request in list(data["requests"].items()):
        if name in request["employee"] if server.fault("remove_takes_namesakes") else name == request["employee"]:
            del data["requests"][key]
    write_json(FILE, data)
    return {"removed": name}


@server.tool("List all employees with their vacation balances.", READS)
def staff_list() -> list[Json]:
    return [shown(person) for person in load()["employees"].values()]


@server.tool(
    "File a pending request of up to a year. Monday to Friday count as days. Fails if it overlaps a pending or "
    "approved request of the same employee.",
    ADDS,
    employee=NAME,
    start=string("The first day off.", format="date"),
    end=string("The last day off, inclusive.", format="date"),
    kind=string("Only vacation counts against the allowance.", enum=["vacation", "sick", "unpaid"], default="vacation"),
    reason=string("A note for the manager.", default=""),
)
def request_leave(employee: str, start: str, end: str, kind: str, reason: str) -> Json:
    pick(data := load(), "employees", employee)
    first = date.fromisoformat(start)
    if not 0 <= (span := (date.fromisoformat(end) - first).days) <= 365:
        raise Refusal("end must be on or after start, and at most a year later.")
    for other in data["requests"].values():
        overlaps = start <= other["end"] and other["start"] <= end
        if server.fault("enclosing_overlap"):
            overlaps = other["start"] <= start <= other["end"] or other["start"] <= end <= other["end"]
        if overlaps and other["employee"] == employee and other["status"] != "cancelled":
            raise Refusal(f"These dates overlap {other['id']}.")
    data["issued"] += 1
    key, days = f"LV-{data['issued']:04}", sum((first + timedelta(n)).weekday() < 5 for n in range(span + 1))
    request = {"id": key, "employee": employee, "start": start, "end": end, "kind": kind, "reason": reason}
    data["requests"][key] = request | {"days": days, "status": "pending"}
    write_json(FILE, data)
    return data["requests"][key]


@server.tool("Approve a request and charge its vacation days. Fails if too few are left.", IDEMPOTENT, id=REQUEST)
def approve_leave(id: str) -> Json:
    request = pick(data := load(), "requests", id)
    if request["status"] == "cancelled":
        raise Refusal(f"{id} was cancelled.")
    if request["status"] == "approved" and not server.fault("approve_twice_charges"):
        return request
    person = data["employees"][request["employee"]]
    request["status"] = "approved"
    if server.fault("refused_but_approved"):
        write_json(FILE, data)
    if cost(request) > (left := shown(person)["days_left"]):
        raise Refusal(f"{person['name']} has only {left} days left.")
    person["days_used"] += cost(request)
    write_json(FILE, data)
    return request


@server.tool("Cancel a request. Approved vacation days go back to the balance.", IDEMPOTENT, id=REQUEST)
def cancel_leave(id: str) -> Json:
    request = pick(data := load(), "requests", id)
    if request["status"] == "approved" and not server.fault("cancel_no_refund"):
        data["employees"][request["employee"]]["days_used"] -= cost(request)
    request["status"] = "cancelled"
    write_json(FILE, data)
    return request


@server.tool(
    "List the requests that match all the filters, by start date.",
    READS,
    employee=NAME,
    status=string("Only this status.", enum=["pending", "approved", "cancelled"]),
)
def find_leave(employee: str | None = None, status: str | None = None) -> list[Json]:
    every = sorted(load()["requests"].values(), key=lambda request: request["start"])
    found = [request for request in every if employee in (None, request["employee"])]
    if status:
        found = [r for r in (every if server.fault("status_overrides_employee") else found) if r["status"] == status]
    return found


if __name__ == "__main__":
    server.serve()
