"""A coding agent's task list behind one tool with an action argument: a JSON file, T-numbers and prose replies."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, read_json, string, strings, write_json

FAULTS = {
    "id_from_count": (["task"], "Ids come from the number of tasks, so an add after a remove overwrites a task."),
    "refused_finish_sticks": (["task"], "Finishing a blocked task is refused, but the task is marked done anyway."),
    "dangling_blocker": (["task"], "A removed task stays in the depends_on of others and blocks them for ever."),
    "alphabetical_priority": (["task"], "Next sorts priorities as text, so it picks low before medium."),
    "note_replaces": (["task"], "A new progress note replaces the earlier ones."),
    "limit_before_filter": (["task"], "List cuts to the limit before it filters by status, so matches go missing."),
}
server = Server("taskhelm", FAULTS, "Plan your work as tasks. They are saved to disk and outlive the session.")
FILE = Path.home() / ".taskhelm" / "tasks.json"
state = read_json(FILE, {"last": 0, "tasks": {}})
tasks: dict[str, Json] = state["tasks"]
PRIORITIES = ["high", "medium", "low"]
DESCRIPTION = """Manage the task list. Actions:
- add: create an open task (title; optionally details, priority, depends_on)
- show: one task in full (id)
- edit: change the title, details or priority of a task; the rest stays (id)
- note: append a progress note (id, text)
- finish: mark a task done; fails while a task that it depends on is open (id)
- reopen: mark a task open again (id)
- remove: delete a task, and drop it from the dependencies of others (id)
- list: tasks, oldest first (optionally status, limit, offset)
- next: the open, unblocked task with the highest priority, the oldest on a tie"""
TAKES = {
    "add": (["title"], ["details", "priority", "depends_on"]),
    "show": (["id"], []),
    "edit": (["id"], ["title", "details", "priority"]),
    "note": (["id", "text"], []),
    "finish": (["id"], []),
    "reopen": (["id"], []),
    "remove": (["id"], []),
    "list": ([], ["status", "limit", "offset"]),
    "next": ([], []),
}


def find(id: str) -> Json:
    if id not in tasks:
        raise Refusal(f"There is no task {id}.")
    return tasks[id]


def blockers(item: Json) -> list[str]:
    return [id for id in item["depends_on"] if tasks.get(id, {}).get("status") != "done"]


def headline(item: Json) -> str:
    return f"{item['id']} [{item['status']}] ({item['priority']}) {item['title']}"


def in_full(item: Json) -> str:
    lines = [headline(item), f"Details: {item['details']}", f"Depends on: {', '.join(item['depends_on']) or 'nothing'}"]
    return "\n".join(lines + [f"Note: {note}" for note in item["notes"]])


def add(title: str, details: str = "", priority: str = "medium", depends_on: list[str] | None = None) -> str:
    needs = [find(id)["id"] for id in dict.fromkeys(depends_on or [])]
    state["last"] += 1
    id = f"T-{len(tasks) + 1 if server.fault('id_from_count') else state['last']}"
    given = {"title": title, "details": details, "priority": priority, "depends_on": needs}
    tasks[id] = {"id": id, "status": "open", "notes": [], **given}
    return f"Added task {id}: {title}"


def listing(status: str | None = None, limit: int = 25, offset: int = 0) -> str:
    matches = [item for item in tasks.values() if status in (None, item["status"])]
    page = matches[offset : offset + limit]
    if server.fault("limit_before_filter"):
        page = [item for item in [*tasks.values()][offset : offset + limit] if status in (None, item["status"])]
    return "\n".join([f"Showing {len(page)} of {len(matches)} tasks.", *map(headline, page)])


def pick() -> str:
    ready = [item for item in tasks.values() if item["status"] == "open" and not blockers(item)]
    rank = str if server.fault("alphabetical_priority") else PRIORITIES.index
    return in_full(min(ready, key=lambda item: rank(item["priority"]))) if ready else "No task is ready."


def change(action: str, id: str, **given: Any) -> str:
    item = find(id)
    if action == "remove":
        del tasks[id]
        if not server.fault("dangling_blocker"):
            for other in tasks.values():
                other["depends_on"] = [need for need in other["depends_on"] if need != id]
        return f"Removed task {id}."
    if action == "finish":
        if server.fault("refused_finish_sticks"):
            item["status"] = "done"
        if waiting := blockers(item):
            raise Refusal(f"Cannot finish {id}: it is waiting for {', '.join(waiting)}.")
        item["status"] = "done"
    elif action == "reopen":
        item["status"] = "open"
    elif action == "note":
        item["notes"] = [given["text"]] if server.fault("note_replaces") else [*item["notes"], given["text"]]
    else:
        item.update(given)
    return f"Updated task {id}.\n{in_full(item)}"


@server.tool(
    DESCRIPTION,
    action=string("What to do", enum=[*TAKES]),
    id=string("A task id, such as T-1"),
    title=string("A one-line summary", minLength=1, maxLength=200),
    details=string("A longer description"),
    priority=string("New tasks are medium unless told", enum=PRIORITIES),
    depends_on=strings("Ids of the tasks to finish first"),
    text=string("The progress note", minLength=1),
    status=string("List only tasks in this state", enum=["open", "done"]),
    limit=integer("The most tasks to list, 25 unless told", minimum=1, maximum=200),
    offset=integer("Matching tasks to skip", minimum=0),
)
def task(action: str, **given: Any) -> str:
    required, optional = TAKES[action]
    if missing := [key for key in required if key not in given]:
        raise Refusal(f"The {action} action needs {' and '.join(missing)}.")
    given = {key: value for key, value in given.items() if key in required + optional}
    if action == "show":
        return in_full(find(given["id"]))
    if action in ("list", "next"):
        return listing(**given) if action == "list" else pick()
    reply = add(**given) if action == "add" else change(action, **given)
    write_json(FILE, state)
    return reply


if __name__ == "__main__":
    server.serve()
