"""In-memory work queues through which agents hand jobs to each other."""

import itertools

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, mapping, string

FAULTS = {
    "redeclare_empties": (["declare_queue"], "Declaring a queue that exists throws away its jobs."),
    "peek_claims": (["peek"], "Peeking marks the jobs it shows as claimed."),
    "full_still_enqueues": (["enqueue"], "A job refused because the queue is full is added anyway."),
    "payload_drops_falsy": (["enqueue"], "Entries of the payload that are 0, false or empty are dropped."),
    "lowest_first": (["claim"], "The job with the lowest priority is handed out first."),
    "purge_every_queue": (["purge"], "A purge removes the jobs in that state from every queue."),
}
server = Server("workqueue", FAULTS, "Queues live in memory and are gone when the server stops.", structured=True)

STATES = ["waiting", "claimed", "done"]
QUEUE = string("Queue name", minLength=1, maxLength=80)
JOB = integer("Job number")
capacities: dict[str, int] = {}
jobs: dict[int, Json] = {}
numbers = itertools.count(1001)


def jobs_in(queue: str, *states: str) -> list[Json]:
    if queue not in capacities:
        raise Refusal(f"NOT_FOUND: no queue {queue}")
    return [job for job in jobs.values() if job["queue"] == queue and job["state"] in (states or STATES)]


def job_numbered(job_id: int) -> Json:
    if job_id not in jobs:
        raise Refusal(f"NOT_FOUND: no job {job_id}")
    return jobs[job_id]


def claimed(job_id: int) -> Json:
    job = job_numbered(job_id)
    if job["state"] != "claimed":
        raise Refusal(f"CONFLICT: job {job_id} is {job['state']}, not claimed")
    return job


def discard(doomed: list[Json]) -> int:
    for job in doomed:
        del jobs[job["job_id"]]
    return len(doomed)


def summary(queue: str) -> Json:
    return {"queue": queue, "capacity": capacities[queue]} | {state: len(jobs_in(queue, state)) for state in STATES}


@server.tool(
    "Make sure that a queue exists. An existing queue is left as it is.",
    {**ADDS, "idempotentHint": True},
    queue=QUEUE,
    capacity=integer("Most unfinished jobs it may hold", minimum=1, default=1000),
)
def declare_queue(queue: str, capacity: int) -> Json:
    capacities.setdefault(queue, capacity)
    if server.fault("redeclare_empties"):
        discard(jobs_in(queue))
    return summary(queue)


@server.tool("Show every queue with its job counts.", READS)
def overview() -> Json:
    return {"queues": [summary(queue) for queue in capacities]}


@server.tool(
    "Add a job to a queue. Fails if the queue is full.",
    ADDS,
    queue=QUEUE,
    task=string("What should be done", minLength=1),
    payload=mapping("Data for the worker", default={}),
    priority=integer("Higher goes first", minimum=0, maximum=9, default=5),
)
def enqueue(queue: str, task: str, payload: Json, priority: int) -> Json:
    full = len(jobs_in(queue, "waiting", "claimed")) >= capacities[queue]
    if server.fault("payload_drops_falsy"):
        payload = {key: value for key, value in payload.items() if value}
    job = {"queue": queue, "task": task, "payload": payload, "priority": priority, "state": "waiting"}
    if not full or server.fault("full_still_enqueues"):
        job_id = next(numbers)
        jobs[job_id] = {"job_id": job_id, **job, "worker": None, "attempts": 0, "result": None}
    if full:
        raise Refusal(f"FULL: queue {queue} is at its capacity of {capacities[queue]}")
    return {"job_id": job_id, "state": "waiting"}


@server.tool(
    "Look at the next waiting jobs without claiming them.",
    READS,
    queue=QUEUE,
    count=integer("How many", minimum=1, maximum=100, default=10),
)
def peek(queue: str, count: int) -> Json:
    upcoming = sorted(jobs_in(queue, "waiting"), key=lambda job: -job["priority"])[:count]
    reply = {"jobs": [dict(job) for job in upcoming]}
    if server.fault("peek_claims"):
        for job in upcoming:
            job["state"] = "claimed"
    return reply


@server.tool(
    "Claim the waiting job with the highest priority, oldest first. job is null if none is waiting.",
    CHANGES,
    queue=QUEUE,
    worker=string("Name of the worker", minLength=1),
)
def claim(queue: str, worker: str) -> Json:
    pick = min if server.fault("lowest_first") else max
    job = pick(jobs_in(queue, "waiting"), key=lambda job: job["priority"], default=None)
    if job:
        job.update(state="claimed", worker=worker, attempts=job["attempts"] + 1)
    return {"job": job}


@server.tool("Mark a claimed job as done.", CHANGES, job_id=JOB, result=string("Outcome of the work", default=""))
def ack(job_id: int, result: str) -> Json:
    job = claimed(job_id)
    job.update(state="done", result=result)
    return {"job": job}


@server.tool("Give a claimed job back to its queue.", CHANGES, job_id=JOB)
def release(job_id: int) -> Json:
    job = claimed(job_id)
    job.update(state="waiting", worker=None)
    return {"job": job}


@server.tool("Show one job.", READS, job_id=JOB)
def job_status(job_id: int) -> Json:
    return {"job": job_numbered(job_id)}


@server.tool(
    "Remove all the jobs in one state from a queue.",
    IDEMPOTENT,
    queue=QUEUE,
    state=string("Which jobs", enum=STATES, default="done"),
    dry_run=boolean("Only count them", default=False),
)
def purge(queue: str, state: str, dry_run: bool) -> Json:
    doomed = jobs_in(queue, state)
    if server.fault("purge_every_queue"):
        doomed = [job for job in jobs.values() if job["state"] == state]
    return {"queue": queue, "dry_run": dry_run, "count": len(doomed) if dry_run else discard(doomed)}


server.serve()
