"""Track machine-learning runs with their parameters and metrics, in a JSON file."""

import uuid
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {}
server = Server("runbook-ml", FAULTS, structured=True)

FILE = Path.home() / ".runbook-ml" / "runs.json"
RUN = string("Run ID", minLength=1)
EXPERIMENT = string("Experiment name", minLength=1, maxLength=100)
KEY = string("Name of the parameter or metric", minLength=1, maxLength=100)
runs: Json = read_json(FILE, {})


def load(run_id: str, running: bool = False) -> Json:
    if run_id not in runs:
        raise Refusal(f"RESOURCE_DOES_NOT_EXIST: run {run_id}")
    if running and runs[run_id]["status"] != "RUNNING":
        raise Refusal(f"INVALID_STATE: run {run_id} has ended as {runs[run_id]['status']}")
    return runs[run_id]


def view(run: Json) -> Json:
    return run | {"metrics": {key: points[-1]["value"] for key, points in run["metrics"].items()}}


def commit(run: Json) -> Json:
    write_json(FILE, runs)
    return {"run": view(run)}


@server.tool(
    "Start a run. An experiment exists for as long as it has runs.",
    ADDS,
    experiment=EXPERIMENT,
    run_name=string("A label, which need not be unique", default="", maxLength=100),
)
def start_run(experiment: str, run_name: str) -> Json:
    run_id = uuid.uuid4().hex
    runs[run_id] = {
        "run_id": run_id,
        "experiment": experiment,
        "run_name": run_name,
        "status": "RUNNING",
        "start_time": now(),
        "end_time": None,
        "params": {},
        "metrics": {},
    }
    return commit(runs[run_id])


@server.tool(
    "Record a parameter of a running run. Once logged, its value cannot change.",
    {**ADDS, "idempotentHint": True},
    run_id=RUN,
    key=KEY,
    value=string("Value", maxLength=500),
)
def log_param(run_id: str, key: str, value: str) -> Json:
    run = load(run_id, running=True)
    if run["params"].setdefault(key, value) != value:
        raise Refusal(f"INVALID_PARAMETER_VALUE: {key} was already logged as {run['params'][key]}")
    return commit(run)


@server.tool(
    "Append a metric value to a running run. Steps must increase.",
    ADDS,
    run_id=RUN,
    key=KEY,
    value=number("Value"),
    step=integer("Defaults to the next step", minimum=0, maximum=10**9),
)
def log_metric(run_id: str, key: str, value: float, step: int | None = None) -> Json:
    run = load(run_id, running=True)
    points = run["metrics"].get(key, [])
    first_free = points[-1]["step"] + 1 if points else 0
    if step is not None and step < first_free:
        raise Refusal(f"INVALID_PARAMETER_VALUE: the next step of {key} must be at least {first_free}")
    run["metrics"][key] = [*points, {"step": first_free if step is None else step, "value": value}]
    return commit(run)


@server.tool(
    "End a running run.",
    CHANGES,
    run_id=RUN,
    status=string("How it ended", enum=["FINISHED", "FAILED", "KILLED"], default="FINISHED"),
)
def end_run(run_id: str, status: str) -> Json:
    run = load(run_id, running=True)
    run.update(status=status, end_time=now())
    return commit(run)


@server.tool("Get a run with its parameters and the latest value of each metric.", READS, run_id=RUN)
def get_run(run_id: str) -> Json:
    return {"run": view(load(run_id))}


@server.tool("Every logged value of one metric, by step.", READS, run_id=RUN, key=KEY)
def metric_history(run_id: str, key: str) -> Json:
    points = load(run_id)["metrics"].get(key, [])
    values = [point["value"] for point in points]
    return {"key": key, "points": points, "min": min(values, default=None), "max": max(values, default=None)}


@server.tool(
    "Search runs, newest first or ranked by a metric's latest value. Runs without that metric come last.",
    READS,
    experiment=EXPERIMENT,
    status=string("Only this status", enum=["RUNNING", "FINISHED", "FAILED", "KILLED"]),
    rank_by=string("Metric to rank by", minLength=1),
    lowest_first=boolean("Rank in ascending order", default=False),
    max_results=integer("Most runs to return", minimum=1, maximum=500, default=50),
)
def search_runs(lowest_first: bool, max_results: int, rank_by: str = "", **filters: str) -> Json:
    found = [view(run) for run in reversed(runs.values()) if filters.items() <= run.items()]
    if rank_by:
        sign = 1 if lowest_first else -1
        found.sort(key=lambda run: (rank_by not in run["metrics"], sign * run["metrics"].get(rank_by, 0)))
    return {"runs": found[:max_results], "matched": len(found)}


@server.tool("List experiments with their numbers of runs.", READS)
def list_experiments() -> Json:
    names = [run["experiment"] for run in runs.values()]
    return {"experiments": [{"name": name, "run_count": names.count(name)} for name in sorted({*names})]}


@server.tool("Delete a run that has ended, with all that it logged.", CHANGES, run_id=RUN)
def delete_run(run_id: str) -> Json:
    if load(run_id)["status"] == "RUNNING":
        raise Refusal("INVALID_STATE: end the run before deleting it")
    del runs[run_id]
    write_json(FILE, runs)
    return {"deleted": run_id}


server.serve()
