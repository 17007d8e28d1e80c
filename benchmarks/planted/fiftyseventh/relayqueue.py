"""A durable work queue through which agents hand jobs to each other, in SQLite."""

import secrets
import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, now, string

FAULTS = {
    "zero_priority": (["enqueue"], "A priority of 0 is stored as the default, 5."),
    "claims_lowest": (["claim_next"], "The job with the lowest priority is claimed, not the highest."),
    "settle_uncommitted": (["settle"], "Settling isn't committed, so a restart right after it loses the outcome."),
    "cursor_repeats": (["browse"], "Each page starts with the last job of the page before."),
    "sweep_all_queues": (["sweep"], "Finished jobs are removed from every queue, not only the one named."),
    "amend_requeues": (["amend"], "Amending a job resets its state to waiting and drops its worker."),
}
server = Server("relayqueue", FAULTS, "Enqueue jobs, claim them, then settle them. Jobs survive restarts.")
FOLDER = Path.home() / ".local" / "share" / "relayqueue"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "queue.db")
db.row_factory = sqlite3.Row
db.execute(
    """CREATE TABLE IF NOT EXISTS jobs (seq INTEGER PRIMARY KEY AUTOINCREMENT, job_id TEXT UNIQUE, queue TEXT,
    summary TEXT, instructions TEXT, priority INTEGER, state TEXT, worker TEXT, outcome TEXT, enqueued_at TEXT)"""
)
STATES = ["waiting", "claimed", "done", "failed"]
JOB = string("The id that enqueue returned")
QUEUE = string("Queue name", minLength=1, maxLength=80)
PRIORITY = integer("0 to 9; higher goes first", minimum=0, maximum=9)


def ok(data: Json | list[Json] | None, **meta: object) -> Json:
    return {"ok": True, "data": data} | ({"meta": meta} if meta else {})


def shown(row: sqlite3.Row) -> Json:
    return {key: row[key] for key in row.keys() if key != "seq"}


def job_of(job_id: str) -> Json:
    row = db.execute("SELECT * FROM jobs WHERE job_id = ?", (job_id,)).fetchone()
    if row is None:
        raise Refusal(f"JOB_NOT_FOUND: {job_id}")
    return shown(row)


def assign(job_id: str, **values: object) -> None:
    for column, value in values.items():
        db.execute(f"UPDATE jobs SET {column} = ? WHERE job_id = ?", (value, job_id))


@server.tool(
    "Put a job on a queue.",
    ADDS,
    queue=QUEUE | {"default": "main"},
    summary=string("One line on the job", minLength=1),
    instructions=string("Details for the worker", default=""),
    priority=PRIORITY | {"default": 5},
)
def enqueue(queue: str, summary: str, instructions: str, priority: int) -> Json:
    if server.fault("zero_priority"):
        priority = priority or 5
    job_id = f"job_{secrets.token_hex(5)}"
    with db:
        db.execute(
            "INSERT INTO jobs VALUES (NULL, ?, ?, ?, ?, ?, 'waiting', NULL, NULL, ?)",
            (job_id, queue, summary, instructions, priority, now()),
        )
    return ok(job_of(job_id))


@server.tool("Look at one job.", READS, job_id=JOB)
def inspect_job(job_id: str) -> Json:
    return ok(job_of(job_id))


@server.tool(
    "Edit a job's summary, instructions or priority.",
    CHANGES,
    job_id=JOB,
    summary=string("New summary", minLength=1),
    instructions=string("New details"),
    priority=PRIORITY,
)
def amend(job_id: str, **changes: object) -> Json:
    job_of(job_id)
    if server.fault("amend_requeues"):
        changes |= {"state": "waiting", "worker": None}
    with db:
        assign(job_id, **changes)
    return ok(job_of(job_id))


@server.tool(
    "Claim the waiting job with the highest priority (oldest first on ties). Data is null if none is waiting.",
    CHANGES,
    queue=QUEUE | {"default": "main"},
    worker=string("Your agent name", minLength=1),
)
def claim_next(queue: str, worker: str) -> Json:
    order = "ASC" if server.fault("claims_lowest") else "DESC"
    query = f"SELECT job_id FROM jobs WHERE queue = ? AND state = 'waiting' ORDER BY priority {order}, seq"
    row = db.execute(f"{query} LIMIT 1", (queue,)).fetchone()
    if row is None:
        return ok(None)
    with db:
        assign(row["job_id"], state="claimed", worker=worker)
    return ok(job_of(row["job_id"]))


@server.tool(
    "Finish a job that is waiting or claimed, as done or failed.",
    CHANGES,
    job_id=JOB,
    state=string("How it ended", enum=STATES[2:], default="done"),
    outcome=string("Result", default=""),
)
def settle(job_id: str, state: str, outcome: str) -> Json:
    if job_of(job_id)["state"] in STATES[2:]:
        raise Refusal(f"ALREADY_SETTLED: {job_id}")
    assign(job_id, state=state, outcome=outcome)
    if not server.fault("settle_uncommitted"):
        db.commit()
    return ok(job_of(job_id))


@server.tool(
    "Page through jobs in the order they were enqueued.",
    READS,
    queue=QUEUE,
    state=string("Only jobs in this state", enum=STATES),
    limit=integer("Jobs per page", minimum=1, maximum=100, default=20),
    cursor=string("next_cursor of the previous page", pattern="^c[0-9]{1,12}$"),
)
def browse(limit: int, queue: str | None = None, state: str | None = None, cursor: str = "c0") -> Json:
    query = "SELECT * FROM jobs WHERE queue = coalesce(?, queue) AND state = coalesce(?, state) ORDER BY seq"
    rows = db.execute(query, (queue, state)).fetchall()
    first = int(cursor[1:]) + (0 if server.fault("cursor_repeats") else 1)
    rest = [row for row in rows if row["seq"] >= first]
    following = f"c{rest[limit - 1]['seq']}" if len(rest) > limit else None
    return ok([shown(row) for row in rest[:limit]], total=len(rows), next_cursor=following)


@server.tool(
    "Remove the done and failed jobs of one queue.",
    CHANGES,
    queue=QUEUE,
    dry_run=boolean("Only count them", default=False),
)
def sweep(queue: str, dry_run: bool) -> Json:
    where = "state IN ('done', 'failed') AND queue = ?"
    count = db.execute(f"SELECT count(*) FROM jobs WHERE {where}", (queue,)).fetchone()[0]
    if not dry_run:
        with db:
            if server.fault("sweep_all_queues"):
                where = "state IN ('done', 'failed') AND ? IS NOT NULL"
            db.execute(f"DELETE FROM jobs WHERE {where}", (queue,))
    return ok({"queue": queue, "would_remove" if dry_run else "removed": count})


server.serve()
