"""Notes on work in progress, saved in a file: a resume point, a summary with a top five, and a clear to confirm."""

from pathlib import Path

from stdio import Json, Server, boolean, integer, read_json, string, write_json

FAULTS: dict[str, tuple[list[str], str]] = {}
server = Server("waymark", FAULTS)
FILE = Path.home() / "waymarks.json"
marks: list[Json] = read_json(FILE, [])


@server.tool("Add a waymark.", step=integer("The step that was reached.", minimum=1), note=string("What was done."))
def add_waymark(step: int, note: str) -> Json:
    marks.append({"step": step, "note": note})
    write_json(FILE, marks)
    return {"saved": True}


@server.tool("Get the latest waymark, to resume from.")
def get_resume_point() -> Json:
    return {"latest": marks[-1] if marks else None}


@server.tool("List waymarks.", limit=integer("How many at most.", minimum=1, maximum=200, default=50))
def list_waymarks(limit: int) -> Json:
    return {"total": len(marks[-limit:]), "waymarks": marks[::-1][:limit]}


@server.tool("Show statistics.")
def get_waymark_stats() -> Json:
    return {"total_waymarks": len(marks), "latest": marks[::-1][:5]}


@server.tool("Delete all waymarks.", confirm=boolean("Must be true. Otherwise it is a dry run.", default=False))
def clear_waymarks(confirm: bool) -> Json:
    count = len(marks)
    if confirm:
        marks.clear()
        write_json(FILE, marks)
    return {"deleted" if confirm else "would_delete": count}


server.serve()
