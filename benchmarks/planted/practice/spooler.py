"""Messages that are taken one at a time or thinned out, and jobs that should be idempotent."""

from itertools import count

from stdio import Json, Server, integer, string

FAULTS: Json = {}
server = Server("spooler", FAULTS, "Everything is held in memory.")
QUEUE = string("The queue's name")
ids = count(101)
messages: list[Json] = []
jobs: list[Json] = []


@server.tool("Add a message to a queue.", queue=QUEUE, body=string("The message"))
def add_message(queue: str, body: str) -> Json:
    messages.append({"id": next(ids), "queue": queue, "body": body})
    return messages[-1]


@server.tool("List the waiting messages.")
def list_messages() -> Json:
    return {"messages": messages}


@server.tool("Remove and return the first message of a queue, or null if the queue is empty.", queue=QUEUE)
def pop_message(queue: str) -> Json:
    if message := next((own for own in messages if own["queue"] == queue), None):
        messages.remove(message)
    return {"message": message}


@server.tool("Delete all but the newest message of a queue.", queue=QUEUE)
def prune_messages(queue: str) -> Json:
    old = [own for own in messages if own["queue"] == queue][:-1]
    messages[:] = [own for own in messages if own not in old]
    return {"deleted": len(old)}


@server.tool(
    "Add a job.",
    name=string("A label"),
    task=string("What the worker should do. It should be idempotent, since a failed job is run again."),
    priority=integer("Higher runs first", minimum=0, default=0),
)
def add_job(name: str, task: str, priority: int) -> Json:
    jobs.append({"id": next(ids), "name": name, "task": task, "priority": priority})
    return jobs[-1]


@server.tool("List the jobs.")
def list_jobs() -> Json:
    return {"jobs": jobs}


server.serve()
