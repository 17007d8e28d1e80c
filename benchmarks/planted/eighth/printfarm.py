"""The job queue of a 3D print farm, served in parallel from a JSON file: JSON replies, UUIDs, cursors."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, now, read_json, string, write_json

FAULTS = {
    "parallel_submits_lost": (["submit_job"], "Jobs submitted at the same time overwrite each other in the file."),
    "peek_claims": (["peek_next_job"], "Looking at the next job also takes it off the queue."),
    "priority_sorted_by_name": (
        ["claim_next_job", "peek_next_job"],
        "Priorities are compared by name, so a low job is printed before a normal one.",
    ),
    "cursor_drops_filter": (["list_jobs"], "The status filter is ignored on the pages after the first."),
    "purge_takes_printing": (["purge_finished_jobs"], "The purge also deletes jobs that are still printing."),
    "cancel_overwrites_done": (
        ["cancel_job"],
        "A job that is already done or failed can be turned into a cancelled one.",
    ),
}
server = Server("printfarm", FAULTS)

FILE = Path.home() / ".local" / "share" / "printfarm" / "queue.json"
PRIORITIES = ["high", "normal", "low"]
STATUSES = ["queued", "printing", "done", "failed", "cancelled"]
JOB = string("The job's id.", minLength=1)
lock = threading.Lock()


def load() -> Json:
    return read_json(FILE, {"sequence": 0, "jobs": []})


@contextmanager
def editing(locked: bool = True) -> Iterator[Json]:
    with lock if locked else nullcontext():
        state = load()
        yield state
        time.sleep(0.003)  # a slow disk
        write_json(FILE, state)


def find(state: Json, job_id: str) -> Json:
    for job in state["jobs"]:
        if job["id"] == job_id:
            return job
    raise Refusal(f"Job not found: {job_id}")


def next_job(state: Json) -> Json | None:
    rank = sorted(PRIORITIES) if server.fault("priority_sorted_by_name") else PRIORITIES
    queued = (job for job in state["jobs"] if job["status"] == "queued")
    return min(queued, key=lambda job: rank.index(job["priority"]), default=None)


@server.tool(
    "Add a print job to the queue.",
    ADDS,
    model=string("The name of the model to print.", minLength=1, maxLength=200),
    material=string("The filament.", enum=["PLA", "PETG", "ABS", "TPU"], default="PLA"),
    copies=integer("How many to print.", minimum=1, maximum=500, default=1),
    priority=string("How urgent the job is.", enum=PRIORITIES, default="normal"),
)
def submit_job(model: str, material: str, copies: int, priority: str) -> Json:
    job: Json = {"id": str(uuid.uuid4()), "model": model, "material": material, "copies": copies, "priority": priority}
    with editing(locked=not server.fault("parallel_submits_lost")) as state:
        state["sequence"] += 1
        job.update(sequence=state["sequence"], status="queued", printer=None, submitted_at=now())
        state["jobs"].append(job)
    return {"job": job}


@server.tool("Get a job.", READS, job_id=JOB)
def get_job(job_id: str) -> Json:
    return {"job": find(load(), job_id)}


@server.tool(
    "List jobs, oldest first. For the next page, repeat the call with next_cursor.",
    READS,
    status=string("Only jobs with this status.", enum=STATUSES),
    page_size=integer("Jobs per page.", minimum=1, maximum=100, default=20),
    cursor=string("The next_cursor of the page before.", pattern="^after_[0-9]{1,12}$"),
)
def list_jobs(page_size: int, status: str | None = None, cursor: str | None = None) -> Json:
    if cursor and server.fault("cursor_drops_filter"):
        status = None
    after = int(cursor.removeprefix("after_")) if cursor else 0
    found = [job for job in load()["jobs"] if job["sequence"] > after and status in (None, job["status"])]
    page = found[:page_size]
    return {"jobs": page, "next_cursor": f"after_{page[-1]['sequence']}" if len(found) > page_size else None}


@server.tool("See which job claim_next_job would take, without taking it.", READS)
def peek_next_job() -> Json:
    if not server.fault("peek_claims"):
        return {"job": next_job(load())}
    with editing() as state:
        job = next_job(state)
        reply = {"job": job and dict(job)}
        if job:
            job["status"] = "printing"
    return reply


@server.tool(
    "Start the queued job with the highest priority on a printer, the oldest among equals. Null if none is queued.",
    CHANGES,
    printer=string("The name of the printer.", minLength=1, maxLength=100),
)
def claim_next_job(printer: str) -> Json:
    with editing() as state:
        if job := next_job(state):
            job.update(status="printing", printer=printer)
    return {"job": job}


@server.tool(
    "Report how a job that is printing ended.",
    CHANGES,
    job_id=JOB,
    outcome=string("How it ended.", enum=["done", "failed"], default="done"),
)
def finish_job(job_id: str, outcome: str) -> Json:
    with editing() as state:
        job = find(state, job_id)
        if job["status"] != "printing":
            raise Refusal(f"The job is {job['status']}. Only a job that is printing can be finished.")
        job["status"] = outcome
    return {"job": job}


@server.tool("Cancel a job that is queued or printing. Jobs that have ended cannot be cancelled.", CHANGES, job_id=JOB)
def cancel_job(job_id: str) -> Json:
    with editing() as state:
        job = find(state, job_id)
        ended = ["cancelled"] if server.fault("cancel_overwrites_done") else STATUSES[2:]
        if job["status"] in ended:
            raise Refusal(f"The job is already {job['status']}.")
        job["status"] = "cancelled"
    return {"job": job}


@server.tool("Delete all jobs that are done, failed or cancelled. Other jobs are kept.", CHANGES)
def purge_finished_jobs() -> Json:
    kept = ["queued"] if server.fault("purge_takes_printing") else STATUSES[:2]
    with editing() as state:
        before = len(state["jobs"])
        state["jobs"] = [job for job in state["jobs"] if job["status"] in kept]
    return {"deleted": before - len(state["jobs"]), "remaining": len(state["jobs"])}


server.serve(parallel=True)
