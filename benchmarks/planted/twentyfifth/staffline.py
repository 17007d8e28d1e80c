"""An employee register behind one tool with an action argument: ids like E-0001, a JSON file and offset paging."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, number, read_json, string, write_json

FAULTS = {
    "update_resets_fte": (["staff"], "An update that leaves out fte sets it back to 1."),
    "failed_transfer_sticks": (["staff"], "A transfer that is refused for its manager still changes the department."),
    "counter_restarts": (["staff"], "After a restart ids begin at 1 again, and a hire replaces an employee."),
    "headcount_has_leavers": (["staff"], "The headcount includes people who have been offboarded."),
    "range_end_excluded": (["staff"], "The list leaves out people who start on the started_to date."),
    "hire_drops_remote": (["staff"], "hire does not store remote, so it is always false."),
}
server = Server("staffline", FAULTS, "The company's employee register, saved between sessions.")
STORE = Path.home() / ".local" / "share" / "staffline" / "staff.json"
people: Json = read_json(STORE, {})
counter = {"last": 0 if server.fault("counter_restarts") else len(people)}


def find(employee_id: str, active: bool = True) -> Json:
    if employee_id not in people:
        raise Refusal(f"Employee {employee_id} not found.")
    if active and people[employee_id]["status"] != "active":
        raise Refusal(f"Employee {employee_id} has left.")
    return people[employee_id]


def saved(person: Json) -> Json:
    write_json(STORE, people)
    return {"success": True, "employee": person}


def hire(name: str, department: str, start_date: str, **more: Any) -> Json:
    if more.get("manager_id"):
        find(more["manager_id"])
    if server.fault("hire_drops_remote"):
        more.pop("remote", None)
    counter["last"] += 1
    person = {"employee_id": f"E-{counter['last']:04}", "name": name, "department": department, "job_title": ""}
    person |= {"start_date": start_date, "end_date": None, "fte": 1, "remote": False, "manager_id": None}
    people[person["employee_id"]] = person | more | {"status": "active"}
    return saved(people[person["employee_id"]])


def get(employee_id: str) -> Json:
    return {"success": True, "employee": find(employee_id, False)}


def update(employee_id: str, **changes: Any) -> Json:
    person = find(employee_id)
    person.update(({"fte": 1} if server.fault("update_resets_fte") else {}) | changes)
    return saved(person)


def transfer(employee_id: str, department: str, manager_id: str | None = None) -> Json:
    person = find(employee_id)
    if server.fault("failed_transfer_sticks"):
        person["department"] = department
    above = manager_id
    while above:
        if above == employee_id:
            raise Refusal("Nobody can report to themselves or to one of their own reports.")
        above = find(above)["manager_id"]
    person.update(department=department, manager_id=manager_id or person["manager_id"])
    return saved(person)


def offboard(employee_id: str, end_date: str) -> Json:
    person = find(employee_id)
    if end_date < person["start_date"]:
        raise Refusal("end_date must not be before the start date.")
    if any(p["manager_id"] == employee_id and p["status"] == "active" for p in people.values()):
        raise Refusal("This employee still has direct reports. Transfer them first.")
    person.update(status="left", end_date=end_date)
    return saved(person)


def listing(started_from: str = "", started_to: str = "9999-99", offset: int = 0, limit: int = 50, **same: str) -> Json:
    found = [p for p in people.values() if started_from <= p["start_date"] <= started_to and same.items() <= p.items()]
    if server.fault("range_end_excluded"):
        found = [p for p in found if p["start_date"] < started_to]
    return {"success": True, "total": len(found), "employees": found[offset : offset + limit]}


def headcount() -> Json:
    departments: Json = {}
    for person in people.values():
        if person["status"] == "active" or server.fault("headcount_has_leavers"):
            row = departments.setdefault(person["department"], {"people": 0, "fte": 0})
            row.update(people=row["people"] + 1, fte=round(row["fte"] + person["fte"], 6))
    return {"success": True, "total": sum(row["people"] for row in departments.values()), "departments": departments}


ACTIONS = {  # the function, its required arguments and its optional ones
    "hire": (hire, "name department start_date", "job_title fte remote manager_id"),
    "get": (get, "employee_id", ""),
    "update": (update, "employee_id", "name job_title fte remote"),
    "transfer": (transfer, "employee_id department", "manager_id"),
    "offboard": (offboard, "employee_id end_date", ""),
    "list": (listing, "", "department status started_from started_to offset limit"),
    "headcount": (headcount, "", ""),
}


@server.tool(
    "Manage the employee register. Actions:\n"
    "- hire: add an employee (name, department, start_date; optional job_title, fte, remote, manager_id)\n"
    "- get: one employee (employee_id)\n"
    "- update: change only the fields given (employee_id; optional name, job_title, fte, remote)\n"
    "- transfer: move to another department (employee_id, department; optional manager_id)\n"
    "- offboard: mark as left at once, keeping the record (employee_id, end_date). Fails if they have direct reports\n"
    "- list: employees, leavers too (optional department, status, started_from, started_to, offset, limit)\n"
    "- headcount: active people and their FTE for each department",
    action=string("What to do", enum=list(ACTIONS)),
    employee_id=string("Employee id, such as E-0001", minLength=1),
    name=string("Full name", minLength=1),
    department=string("Department", minLength=1),
    job_title=string("Job title"),
    start_date=string("First working day", format="date"),
    end_date=string("Last working day", format="date"),
    fte=number("Share of full time; 1 if not given on hire", minimum=0, maximum=1),
    remote=boolean("Works remotely"),
    manager_id=string("Employee id of the manager", minLength=1),
    status=string("Filter by status", enum=["active", "left"]),
    started_from=string("Started on or after this day", format="date"),
    started_to=string("Started on or before this day", format="date"),
    offset=integer("Employees to skip", minimum=0),
    limit=integer("Page size; 50 if not given", minimum=1, maximum=200),
)
def staff(action: str, **arguments: Any) -> Json:
    function, required, optional = ACTIONS[action]
    if missing := [key for key in required.split() if key not in arguments]:
        raise Refusal(f"{action} requires {', '.join(missing)}.")
    if extra := [key for key in arguments if key not in f"{required} {optional}".split()]:
        raise Refusal(f"{action} does not take {', '.join(extra)}.")
    return function(**arguments)


if __name__ == "__main__":
    server.serve()
