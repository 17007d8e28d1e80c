"""A work queue that several coding agents claim jobs from, with retries and an event log, in SQLite."""

import secrets
import sqlite3
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, now, string

FAULTS = {}
server = Server("swarm-queue", FAULTS, "Claim a job before working on it, then report how it went.", structured=True)
FOLDER = Path.home() / ".swarm"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "queue.db")
db.row_factory = sqlite3.Row
db.executescript("""
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS jobs (seq INTEGER PRIMARY KEY AUTOINCREMENT, job_id TEXT UNIQUE, lane TEXT, title TEXT,
    brief TEXT, priority INTEGER, max_attempts INTEGER, attempts INTEGER, state TEXT, worker TEXT, result TEXT);
CREATE TABLE IF NOT EXISTS events (job_id TEXT REFERENCES jobs (job_id) ON DELETE CASCADE, at TEXT, event TEXT);
""")
COLUMNS = "job_id, lane, title, brief, priority, max_attempts, attempts, state, worker, result"
STATES = ["queued", "claimed", "succeeded", "dead", "withdrawn"]
JOB = string("Job ID")
WORKER = string("The agent's name", minLength=1)
LANE = string("Lane of work", minLength=1, default="general")


def job_of(id: str, *states: str, worker: str | None = None) -> Json:
    row = db.execute(f"SELECT {COLUMNS} FROM jobs WHERE job_id = ?", (id,)).fetchone()
    if row is None:
        raise Refusal(f"NOT_FOUND: no job {id}")
    if states and row["state"] not in states:
        raise Refusal(f"BAD_STATE: {id} is {row['state']}, expected {' or '.join(states)}")
    if worker not in (None, row["worker"]):
        raise Refusal(f"NOT_OWNER: {id} is claimed by {row['worker']}")
    return dict(row)


def move(id: str, event: str, **fields: object) -> Json:
    with db:
        db.execute(
            f"UPDATE jobs SET {', '.join(f'{key} = ?' for key in fields)} WHERE job_id = ?", (*fields.values(), id)
        )
        db.execute("INSERT INTO events VALUES (?, ?, ?)", (id, now(), event))
    return {"job": job_of(id)}


@server.tool(
    "Put a job on the queue.",
    ADDS,
    title=string("Title", minLength=1),
    lane=LANE,
    brief=string("Instructions for the worker", default=""),
    priority=integer("0 is the most urgent", minimum=0, maximum=4, default=2),
    max_attempts=integer("Tries before it is dead", minimum=1, maximum=10, default=3),
)
def enqueue(title: str, lane: str, brief: str, priority: int, max_attempts: int) -> Json:
    id = f"sw-{secrets.token_hex(5)}"
    db.execute(
        f"INSERT INTO jobs ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, 0, NULL, NULL, NULL)",
        (id, lane, title, brief, priority, max_attempts),
    )
    return move(id, "enqueued", state="queued")


@server.tool(
    "Claim a lane's most urgent queued job, oldest first. A worker holds one job at a time.",
    CHANGES,
    worker=WORKER,
    lane=LANE,
)
def claim_next(worker: str, lane: str) -> Json:
    with db:
        db.execute("BEGIN IMMEDIATE")
        if held := db.execute("SELECT job_id FROM jobs WHERE state = 'claimed' AND worker = ?", (worker,)).fetchone():
            raise Refusal(f"BUSY: {worker} still holds {held['job_id']}")
        row = db.execute(
            "SELECT * FROM jobs WHERE state = 'queued' AND lane = ? ORDER BY priority, seq", (lane,)
        ).fetchone()
        if row is None:
            return {"job": None}
        return move(row["job_id"], f"claimed by {worker}", state="claimed", worker=worker, attempts=row["attempts"] + 1)


@server.tool(
    "Report that your claimed job succeeded.",
    CHANGES,
    job_id=JOB,
    worker=WORKER,
    result=string("What came of it", default=""),
)
def report_success(job_id: str, worker: str, result: str) -> Json:
    job_of(job_id, "claimed", worker=worker)
    return move(job_id, "succeeded", state="succeeded", result=result)


@server.tool(
    "Give up on your claimed job. It is queued again, or dead if it has no attempts left.",
    CHANGES,
    job_id=JOB,
    worker=WORKER,
    reason=string("What went wrong", minLength=1),
)
def report_failure(job_id: str, worker: str, reason: str) -> Json:
    job = job_of(job_id, "claimed", worker=worker)
    state = "queued" if job["attempts"] < job["max_attempts"] else "dead"
    return move(job_id, f"attempt {job['attempts']} failed: {reason}", state=state, worker=None)


@server.tool("Withdraw a job that is still queued.", CHANGES, job_id=JOB)
def withdraw(job_id: str) -> Json:
    job_of(job_id, "queued")
    return move(job_id, "withdrawn", state="withdrawn")


@server.tool("Queue a dead or withdrawn job again, with its attempts reset.", CHANGES, job_id=JOB)
def revive(job_id: str) -> Json:
    job_of(job_id, "dead", "withdrawn")
    return move(job_id, "revived", state="queued", attempts=0)


@server.tool("Show a job and its event log.", READS, job_id=JOB)
def inspect_job(job_id: str) -> Json:
    events = db.execute("SELECT at, event FROM events WHERE job_id = ? ORDER BY rowid", (job_id,)).fetchall()
    return {"job": job_of(job_id), "events": [dict(event) for event in events]}


@server.tool(
    "Page through jobs, oldest first.",
    READS,
    lane=string("Only this lane"),
    state=string("Only this state", enum=STATES),
    limit=integer("Page size", minimum=1, maximum=50, default=20),
    cursor=string("next_cursor of the previous page", pattern="^c[0-9]{1,15}$"),
)
def scan_jobs(limit: int, lane: str | None = None, state: str | None = None, cursor: str = "c0") -> Json:
    rows = db.execute(
        "SELECT * FROM jobs WHERE seq > ? AND lane = coalesce(?, lane) AND state = coalesce(?, state) "
        "ORDER BY seq LIMIT ?",
        (int(cursor[1:]), lane, state, limit + 1),
    ).fetchall()
    keys = ("job_id", "lane", "title", "priority", "state", "worker")
    return {
        "jobs": [{key: row[key] for key in keys} for row in rows[:limit]],
        "next_cursor": f"c{rows[limit - 1]['seq']}" if len(rows) > limit else None,
    }


@server.tool("Count the jobs in each state, over all lanes.", READS)
def queue_depth() -> Json:
    counts = db.execute("SELECT state, count(*) FROM jobs GROUP BY state").fetchall()
    return dict.fromkeys(STATES, 0) | dict(counts)


@server.tool("Delete a lane's succeeded and withdrawn jobs, with their logs.", CHANGES, lane=LANE)
def sweep(lane: str) -> Json:
    with db:
        gone = db.execute("DELETE FROM jobs WHERE lane = ? AND state IN ('succeeded', 'withdrawn')", (lane,))
    return {"lane": lane, "swept": gone.rowcount}


server.serve()
