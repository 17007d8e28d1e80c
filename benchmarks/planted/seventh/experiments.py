"""Training runs: names as keys, one JSON file a run, structured content with output schemas, annotations."""

import re
from hashlib import sha256
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    mapping,
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "params_replaced": (["log_params"], "The new parameters replace all the earlier ones instead of being merged."),
    "best_starts_at_zero": (
        ["best_run"],
        "The search for the highest value starts from 0, so runs with only values of 0 or less are never found.",
    ),
    "file_names_collide": (
        ["start_run"],
        "Names that differ only in case or punctuation share a file, so one run is gone after a restart.",
    ),
    "deleted_run_returns": (["delete_run"], "The run's file is left on disk, so the run is back after a restart."),
    "null_breaks_output_schema": (
        ["get_run"],
        "A run that has not ended has ended_at null, though the output schema says that it is a string.",
    ),
    "failed_stored_as_finished": (["end_run"], "The status argument is ignored: every run ends as finished."),
}
server = Server("experiments", FAULTS, "Records training runs on disk. It runs nothing itself.", structured=True)
tool, fault = server.tool, server.fault
FOLDER = Path.home() / ".experiments" / "runs"
RUN = string("The run's name. Case matters.", minLength=1, maxLength=100)
METRIC = string("The metric's name, such as loss.", minLength=1, maxLength=60)
RECORD = {
    "type": "object",
    "properties": {
        "name": string("The run's name."),
        "status": string("Its state.", enum=["running", "finished", "failed"]),
        "params": mapping("Its parameters."),
        "metrics": mapping("Each metric's values, in the order logged."),
        "started_at": string("When it started."),
        "ended_at": string("When it ended. Absent while it is running."),
    },
    "required": ["name", "status", "params", "metrics", "started_at"],
}
runs: dict[str, Json] = {run["name"]: run for run in (read_json(path, {}) for path in FOLDER.glob("*.json"))}


def file_of(name: str) -> Path:
    stem = re.sub("[^a-z0-9]+", "-", name.lower()) if fault("file_names_collide") else sha256(name.encode()).hexdigest()
    return FOLDER / f"{stem}.json"


def saved(run: Json) -> Json:
    write_json(file_of(run["name"]), run)
    return run


def find(name: str, running: bool = False) -> Json:
    if name not in runs:
        raise Refusal(f"Run '{name}' does not exist.")
    if running and runs[name]["status"] != "running":
        raise Refusal(f"Run '{name}' has ended and cannot be changed.")
    return runs[name]


@tool("Start recording a run, under a name that is not in use.", ADDS, RECORD, name=RUN)
def start_run(name: str) -> Json:
    if name in runs:
        raise Refusal(f"Run '{name}' already exists.")
    runs[name] = {"name": name, "status": "running", "params": {}, "metrics": {}, "started_at": now()}
    return saved(runs[name])


@tool(
    "Merge parameters into those of a running run. Keys that are not given keep their values.",
    IDEMPOTENT,
    RECORD,
    name=RUN,
    params=mapping("Names and their values, as text.", additionalProperties={"type": "string"}),
)
def log_params(name: str, params: Json) -> Json:
    run = find(name, running=True)
    if not all(isinstance(value, str) for value in params.values()):
        raise Refusal("Every value in params must be a string.")
    run["params"] = params if fault("params_replaced") else run["params"] | params
    return saved(run)


@tool("Append a value to a metric of a running run.", ADDS, RECORD, name=RUN, metric=METRIC, value=number("The value."))
def log_metric(name: str, metric: str, value: float) -> Json:
    run = find(name, running=True)
    run["metrics"].setdefault(metric, []).append(value)
    return saved(run)


@tool(
    "End a running run. After that it cannot be changed.",
    CHANGES,
    RECORD,
    name=RUN,
    status=string("How it ended.", enum=["finished", "failed"], default="finished"),
)
def end_run(name: str, status: str) -> Json:
    run = find(name, running=True)
    run.update(status="finished" if fault("failed_stored_as_finished") else status, ended_at=now())
    return saved(run)


@tool("Get all that is recorded about a run.", READS, RECORD, name=RUN)
def get_run(name: str) -> Json:
    return ({"ended_at": None} if fault("null_breaks_output_schema") else {}) | find(name)


@tool("List runs by name.", READS, status=string("Only runs in this state.", enum=["running", "finished", "failed"]))
def list_runs(status: str = "") -> Json:
    found = [{"name": name, "status": runs[name]["status"]} for name in sorted(runs)]
    return {"runs": [run for run in found if status in ("", run["status"])]}


@tool(
    "Find the run, in any state, whose last value of a metric is best. best is null if no run has the metric.",
    READS,
    metric=METRIC,
    goal=string("Whether the highest or the lowest is best.", enum=["max", "min"], default="max"),
)
def best_run(metric: str, goal: str) -> Json:
    last = {name: runs[name]["metrics"][metric][-1] for name in sorted(runs) if metric in runs[name]["metrics"]}
    if goal == "max" and fault("best_starts_at_zero"):
        last = {name: value for name, value in last.items() if value > 0}
    name = (max if goal == "max" else min)(last, key=last.__getitem__, default=None)
    return {"metric": metric, "best": None if name is None else {"name": name, "value": last[name]}}


@tool("Delete a run for good.", CHANGES, name=RUN)
def delete_run(name: str) -> Json:
    find(name)
    del runs[name]
    if not fault("deleted_run_returns"):
        file_of(name).unlink(missing_ok=True)
    return {"deleted": name}


server.serve()
