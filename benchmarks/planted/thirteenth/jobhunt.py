"""A tracker of job applications in a JSON file. camelCase names, UUIDs, JSON replies, calls served in parallel."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, boolean, integer, mapping, now, read_json, string, write_json

FAULTS = {
    "salary_replaced": (["updateApplication"], "Changing one member of the salary drops its other members."),
    "stage_reset": (["updateApplication"], "An update that omits the stage sets it back to applied."),
    "contact_race": (["logContact"], "Contacts that are logged at the same time overwrite each other."),
    "history_capped": (["logContact"], "Only the last five contacts are kept, and nothing says so."),
    "remote_false_ignored": (["listApplications"], "The filter remote=false is treated as no filter."),
    "last_page_missing": (["listApplications"], "totalPages rounds down, so a partial last page is not announced."),
    "remove_same_company": (["removeApplication"], "Removing one application removes all those to the same company."),
}
server = Server("jobhunt", FAULTS)
FILE = Path.home() / ".jobhunt" / "applications.json"
LOCK = threading.Lock()
ID = string("The application's id.", minLength=1)
SALARY = {
    "min": integer("The bottom of the yearly range.", minimum=0),
    "max": integer("The top of the yearly range.", minimum=0),
    "currency": string("The currency, such as EUR."),
}
FIELDS = {
    "company": string("The employer.", minLength=1),
    "role": string("The job title.", minLength=1),
    "stage": string("How far it has come.", enum=["applied", "interviewing", "offer", "rejected"]),
    "remote": boolean("Whether the job is remote."),
    "salary": mapping("The advertised pay.", properties=SALARY, additionalProperties=False),
}


@contextmanager
def editing(locked: bool = True) -> Iterator[list[Json]]:
    with LOCK if locked else nullcontext():
        applications = read_json(FILE, [])
        yield applications
        time.sleep(0.004)  # a disk's delay
        write_json(FILE, applications)


def find(applications: list[Json], wanted: str) -> Json:
    for application in applications:
        if application["id"] == wanted:
            return application
    raise Refusal(f"No application has the id {wanted}.")


@server.tool("Start tracking a job application. You may have several with one company.", **FIELDS)
def trackApplication(company: str, role: str, **more: Any) -> Json:
    start = {"id": str(uuid.uuid4()), "company": company, "role": role, "stage": "applied", "remote": False}
    application = start | {"salary": {}, "contacts": [], "updatedAt": now()} | more
    with editing() as applications:
        applications.append(application)
    return application


@server.tool("Get an application with its full history of contacts.", id=ID)
def getApplication(id: str) -> Json:
    return find(read_json(FILE, []), id)


@server.tool("Update an application. Whatever you omit stays as it is, inside salary too.", id=ID, **FIELDS)
def updateApplication(id: str, **changes: Any) -> Json:
    with editing() as applications:
        application = find(applications, id)
        if "salary" in changes and not server.fault("salary_replaced"):
            changes["salary"] = application["salary"] | changes["salary"]
        if server.fault("stage_reset"):
            changes.setdefault("stage", "applied")
        application.update(changes, updatedAt=now())
    return application


@server.tool(
    "Add a call or an email to an application's history.", id=ID, summary=string("What was said.", minLength=1)
)
def logContact(id: str, summary: str) -> Json:
    contact = {"summary": summary, "at": now()}
    with editing(locked=not server.fault("contact_race")) as applications:
        application = find(applications, id)
        application["contacts"].append(contact)
        application["updatedAt"] = contact["at"]
        if server.fault("history_capped"):
            del application["contacts"][:-5]
    return {"applicationId": id, "logged": contact}


@server.tool(
    "List applications, oldest first, without their contacts.",
    stage=FIELDS["stage"] | {"description": "Only those at this stage."},
    remote=boolean("true for remote jobs only, false for on-site jobs only."),
    page=integer("The page, from 1.", minimum=1, default=1),
    pageSize=integer("Applications on a page.", minimum=1, maximum=100, default=20),
)
def listApplications(**arguments: Any) -> Json:
    page, size = arguments.pop("page"), arguments.pop("pageSize")
    if server.fault("remote_false_ignored"):
        arguments = {key: value for key, value in arguments.items() if value}
    found = [item for item in read_json(FILE, []) if all(item[key] == value for key, value in arguments.items())]
    pages = max(1, len(found) // size if server.fault("last_page_missing") else -(-len(found) // size))
    items = [{key: item[key] for key in item if key != "contacts"} for item in found[(page - 1) * size : page * size]]
    return {"applications": items, "page": page, "totalPages": pages, "hasMore": page < pages}


@server.tool("Remove one application, together with its contacts.", id=ID)
def removeApplication(id: str) -> Json:
    key = "company" if server.fault("remove_same_company") else "id"
    with editing() as applications:
        gone = find(applications, id)
        applications[:] = [item for item in applications if item[key] != gone[key]]
    return {"removed": id}


server.serve(parallel=True)
