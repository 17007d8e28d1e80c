"""Named job queues with priorities, retries and a dead-letter state."""

import secrets
from pathlib import Path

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
    "redeclare_empties": (["declare_queue"], "Declaring a queue that exists throws its jobs away."),
    "payload_truncated": (["enqueue"], "A payload is silently cut to 255 characters."),
    "claim_lowest_priority": (["claim_next"], "The job with the lowest priority is claimed first."),
    "result_dropped": (["finish_job"], "The result is echoed in the reply but not stored."),
    "limit_before_filter": (["peek_jobs"], "The limit is applied before the state filter, so matches go missing."),
    "purge_all_queues": (["purge_jobs"], "A purge removes the jobs in that state from every queue."),
}
server = Server("workq", FAULTS, "Durable work queues. Jobs survive restarts.")
STORE = Path.home() / ".local" / "share" / "workq" / "queues.json"
queues: dict[str, list[Json]] = read_json(STORE, {})
STATES = ["waiting", "active", "done", "dead"]
QUEUE = string("Queue name", minLength=1, maxLength=100)
JOB = string("Job id")


def save() -> None:
    write_json(STORE, queues)


def jobs_in(queue: str) -> list[Json]:
    if queue not in queues:
        raise Refusal(f"NOT_FOUND: queue {queue} has not been declared")
    return queues[queue]


def job_of(job_id: str, state: str | None = None) -> Json:
    job = next((job for jobs in queues.values() for job in jobs if job["id"] == job_id), None)
    if job is None:
        raise Refusal(f"NOT_FOUND: job {job_id}")
    if state not in (None, job["state"]):
        raise Refusal(f"CONFLICT: job {job_id} is {job['state']}, not {state}")
    return job


@server.tool("Make sure a queue exists. An existing one is left alone.", ADDS | {"idempotentHint": True}, queue=QUEUE)
def declare_queue(queue: str) -> Json:
    created = queue not in queues
    if created or server.fault("redeclare_empties"):
        queues[queue] = []
        save()
    return {"queue": queue, "created": created}


@server.tool(
    "Put a job on a declared queue.",
    ADDS,
    queue=QUEUE,
    name=string("Job name", minLength=1),
    payload=string("Input for the worker", default=""),
    priority=integer("Higher runs first", minimum=0, maximum=10, default=5),
    max_retries=integer("Retries before the job is dead", minimum=0, maximum=20, default=2),
)
def enqueue(queue: str, name: str, payload: str, priority: int, max_retries: int) -> Json:
    job = {
        "id": f"job_{secrets.token_hex(5)}",
        "queue": queue,
        "name": name,
        "payload": payload[:255] if server.fault("payload_truncated") else payload,
        "priority": priority,
        "max_retries": max_retries,
        "attempts": 0,
        "state": "waiting",
        "worker": None,
        "result": None,
        "error": None,
    }
    jobs_in(queue).append(job)
    save()
    return {"job_id": job["id"], "state": "waiting"}


@server.tool(
    "Claim the waiting job with the highest priority, oldest first among equals. The job is null if none waits.",
    CHANGES,
    queue=QUEUE,
    worker=string("Who takes the job", minLength=1),
)
def claim_next(queue: str, worker: str) -> Json:
    pick = min if server.fault("claim_lowest_priority") else max
    waiting = [job for job in jobs_in(queue) if job["state"] == "waiting"]
    job = pick(waiting, key=lambda job: job["priority"], default=None)
    if job:
        job.update(state="active", worker=worker, attempts=job["attempts"] + 1)
        save()
    return {"job": job}


@server.tool(
    "Mark an active job done and store its result.", CHANGES, job_id=JOB, result=string("The output", default="")
)
def finish_job(job_id: str, result: str) -> Json:
    job = job_of(job_id, "active")
    job["state"] = "done"
    if not server.fault("result_dropped"):
        job["result"] = result
    save()
    return job | {"result": result}


@server.tool(
    "Report that an active job failed. It waits again, or is dead once its retries are used up.",
    CHANGES,
    job_id=JOB,
    error=string("What went wrong", minLength=1),
)
def fail_job(job_id: str, error: str) -> Json:
    job = job_of(job_id, "active")
    job.update(state="dead" if job["attempts"] > job["max_retries"] else "waiting", worker=None, error=error)
    save()
    return job


@server.tool("Look at one job.", READS, job_id=JOB)
def inspect_job(job_id: str) -> Json:
    return job_of(job_id)


@server.tool(
    "See a queue's jobs in the order they were added, without claiming them.",
    READS,
    queue=QUEUE,
    state=string("Only jobs in this state", enum=STATES),
    limit=integer("Most jobs to return", minimum=1, maximum=500, default=50),
)
def peek_jobs(queue: str, limit: int, state: str | None = None) -> list[Json]:
    jobs = jobs_in(queue)[:limit] if server.fault("limit_before_filter") else jobs_in(queue)
    return [job for job in jobs if state in (None, job["state"])][:limit]


@server.tool("List the queues with their job counts by state.", READS)
def queue_stats() -> list[Json]:
    return [
        {"queue": queue, **{state: sum(job["state"] == state for job in jobs) for state in STATES}}
        for queue, jobs in sorted(queues.items())
    ]


@server.tool(
    "Remove a queue's jobs that are in the given state.",
    IDEMPOTENT,
    queue=QUEUE,
    state=string("State to remove", enum=STATES),
    dry_run=boolean("Only count them", default=False),
)
def purge_jobs(queue: str, state: str, dry_run: bool) -> Json:
    count = sum(job["state"] == state for job in jobs_in(queue))
    if not dry_run:
        for name in list(queues) if server.fault("purge_all_queues") else [queue]:
            queues[name] = [job for job in queues[name] if job["state"] != state]
        save()
    return {"queue": queue, "matched": count, "dry_run": dry_run}


server.serve()
