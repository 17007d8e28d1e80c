"""The job queue of a 3D print farm, in memory, with structured content and page tokens."""

import itertools
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, mapping, now, string

FAULTS = {
    "shared_settings": (["tuneJob", "submitJob"], "Jobs share one settings object, so a change reaches all of them."),
    "peek_takes": (["peekNextJob"], "The read-only peek starts the job that it shows."),
    "ties_skipped": (["listJobs"], "Paging skips jobs with the same priority as the last job of a page."),
    "log_offset_ignored": (["readJobLog"], "The offset is ignored, so every excerpt starts at the first line."),
    "clear_takes_printing": (["clearJobs"], "Clearing the jobs of one state also removes those that are printing."),
    "priority_zero_lost": (["tuneJob"], "Setting the priority to 0 is ignored."),
}
server = Server("printfarm", FAULTS, "A planning queue for 3D prints, held in memory only.", structured=True)
jobs: dict[str, Json] = {}
logs: dict[str, list[str]] = {}
serials = itertools.count(1001)
DEFAULTS = {"material": "PLA", "infill": 20, "supports": False}
JOB = string("Job id, such as job-1001")
STATE = string("Job state", enum=["queued", "printing", "done"])
SETTINGS = {
    "material": string("Filament", minLength=1),
    "infill": integer("Infill in percent", minimum=0, maximum=100),
    "supports": boolean("Print supports"),
}
FIELDS = {
    "title": string("What is printed", minLength=1),
    "priority": integer("Higher goes first", minimum=0, maximum=9),
    "settings": mapping("Slicer settings; those left out stay", properties=SETTINGS, additionalProperties=False),
}


def find(key: str) -> Json:
    if key not in jobs:
        raise Refusal(f"Job {key} does not exist.")
    return jobs[key]


def ranked() -> list[Json]:
    return sorted(jobs.values(), key=lambda job: -job["priority"])


@server.tool("Put a new job in the queue.", ADDS, **FIELDS)
def submitJob(title: str, priority: int = 5, settings: Json | None = None) -> Json:
    key = f"job-{next(serials)}"
    chosen = DEFAULTS if server.fault("shared_settings") else dict(DEFAULTS)
    chosen.update(settings or {})
    jobs[key] = {"id": key, "title": title, "priority": priority, "settings": chosen, "state": "queued"}
    jobs[key]["submittedAt"] = now()
    logs[key] = []
    return {"job": jobs[key]}


@server.tool("Change the given fields of a job.", IDEMPOTENT, id=JOB, state=STATE, **FIELDS)
def tuneJob(id: str, settings: Json | None = None, **changes: Any) -> Json:
    job = find(id)
    if server.fault("priority_zero_lost"):
        changes = {key: value for key, value in changes.items() if value}
    job["settings"].update(settings or {})
    job.update(changes)
    return {"job": job}


@server.tool(
    "List jobs, highest priority first.",
    READS,
    pageSize=integer("Jobs on a page", minimum=1, maximum=100, default=20),
    pageToken=string("nextPageToken of the previous page"),
)
def listJobs(**paging: Any) -> Json:
    found = ranked()
    if token := paging.get("pageToken"):
        last = jobs.get(token.removeprefix("after:"))
        if last is None:
            raise Refusal("The page token is invalid or has expired.")
        found = found[found.index(last) + 1 :]
        if server.fault("ties_skipped"):
            found = [job for job in found if job["priority"] < last["priority"]]
    page = found[: paging["pageSize"]]
    return {"jobs": page} | ({"nextPageToken": f"after:{page[-1]['id']}"} if len(found) > len(page) else {})


@server.tool("Show the queued job that is next, without starting it.", READS)
def peekNextJob() -> Json:
    job = next((job for job in ranked() if job["state"] == "queued"), None)
    shown = dict(job) if job else None
    if job and server.fault("peek_takes"):
        job["state"] = "printing"
    return {"job": shown}


@server.tool("Add a line to a job's log.", ADDS, id=JOB, message=string("The line", minLength=1))
def appendJobLog(id: str, message: str) -> Json:
    find(id)
    logs[id].append(message)
    return {"lineCount": len(logs[id])}


@server.tool(
    "Read a job's log, or a part of it.",
    READS,
    id=JOB,
    offset=integer("Lines to skip", minimum=0, default=0),
    limit=integer("Most lines to return", minimum=1, default=100),
)
def readJobLog(id: str, offset: int, limit: int) -> Json:
    find(id)
    start = 0 if server.fault("log_offset_ignored") else offset
    return {"lines": logs[id][start : start + limit], "lineCount": len(logs[id])}


@server.tool("Remove all jobs in one state, with their logs.", CHANGES, state=STATE)
def clearJobs(state: str) -> Json:
    states = {state, "printing"} if server.fault("clear_takes_printing") else {state}
    doomed = [key for key, job in jobs.items() if job["state"] in states]
    for key in doomed:
        del jobs[key], logs[key]
    return {"removed": len(doomed)}


server.serve()
