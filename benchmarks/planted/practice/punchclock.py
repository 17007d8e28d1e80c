"""Time tracker in which starting a timer stops the running one."""

import itertools
import time

from stdio import CHANGES, READS, Json, Refusal, Server, integer, string

FAULTS = {}

server = Server("punchclock", FAULTS)
entries, ids = {}, itertools.count(501)


def running() -> Json | None:
    return next((e for e in entries.values() if e["stop"] is None), None)


def view(e: Json | None) -> Json | None:
    return e and e | {"seconds": round((e["stop"] or time.time()) - e["start"], 2)}


@server.tool(
    "Start tracking time",
    None,
    description=string("What you are doing"),
    project=string("Project", default="General"),
)
def start_timer(description: str, project: str) -> Json:
    old = running()
    if old:
        old["stop"] = time.time()
    id = next(ids)
    entries[id] = {"id": id, "description": description, "project": project, "start": time.time(), "stop": None}
    return {"stopped": view(old), "started": view(entries[id])}


@server.tool("Stop the running timer")
def stop_timer() -> Json | str:
    e = running()
    if not e:
        return "No timer is running."
    e["stop"] = time.time()
    return view(e)


@server.tool("Running timer", READS)
def get_current() -> Json:
    return {"current": view(running())}


@server.tool("Finished time entries", READS)
def list_entries() -> list[Json]:
    return [view(e) for e in reversed(entries.values()) if e["stop"]]


@server.tool("Delete an entry", CHANGES, id=integer("Entry id"))
def delete_entry(id: int) -> Json:
    if not entries.pop(id, None):
        raise Refusal("404 Time entry not found")
    return {"success": True}


server.serve()
