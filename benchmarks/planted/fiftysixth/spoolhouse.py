"""An in-memory message queue broker for development, with a dead-letter shelf for each queue."""

import itertools
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, mapping, string, strings

FAULTS = {
    "peek_counts": (["peek"], "The read-only peek raises each message's delivery count."),
    "batch_partial": (["publish_batch"], "A batch refused for lack of room leaves its first messages in the queue."),
    "redeclare_empties": (["queue"], "Declaring a queue that exists throws its messages away."),
    "headers_dropped": (["settle"], "A requeued message loses its headers."),
    "priority_as_text": (["peek", "receive"], "Priorities are compared as text, so 9 goes ahead of 10."),
    "purge_everywhere": (["queue"], "Purging one queue removes the ready messages of every queue."),
}
server = Server("spoolhouse", FAULTS, "A scratch broker. Everything lives in memory and is gone when the server stops.")

queues: dict[str, Json] = {}
messages: dict[int, Json] = {}
ids = itertools.count(1001)
STATES = ["ready", "in_flight", "dead"]
QUEUE = string("Queue name", minLength=1, maxLength=100)


def known(name: str) -> Json:
    if name not in queues:
        raise Refusal(f"NOT_FOUND: no queue '{name}'")
    return queues[name]


def held(name: str, state: str | None = None) -> list[Json]:
    return [item for item in messages.values() if item["queue"] == name and state in (None, item["state"])]


def in_order(name: str, state: str) -> list[Json]:
    known(name)
    rank = str if server.fault("priority_as_text") else int
    return sorted(held(name, state), key=lambda item: rank(item["priority"]), reverse=True)


def summary(name: str) -> Json:
    return known(name) | {state: len(held(name, state)) for state in STATES}


def need_room(name: str, count: int) -> None:
    if len(held(name)) + count > known(name)["max_length"]:
        raise Refusal(f"QUEUE_FULL: '{name}' holds at most {queues[name]['max_length']} messages")


def enqueue(name: str, body: str, priority: int, headers: Json) -> Json:
    need_room(name, 1)
    item = {"message_id": next(ids), "queue": name, "body": body, "priority": priority, "headers": headers}
    messages[item["message_id"]] = item | {"state": "ready", "deliveries": 0}
    return messages[item["message_id"]]


def discard(items: list[Json]) -> int:
    for item in items:
        del messages[item["message_id"]]
    return len(items)


@server.tool(
    "Manage queues. declare: make a queue, or leave it as it is if it exists. list: all queues with their counts. "
    "inspect: one queue. purge: discard a queue's ready messages. drop: delete a queue and all its messages.",
    CHANGES,
    action=string("What to do", enum=["declare", "list", "inspect", "purge", "drop"]),
    name=string("Queue name; needed for all but list", minLength=1, maxLength=100),
    max_length=integer("For declare: the most messages it may hold", minimum=1, default=1000),
    note=string("For declare: what the queue is for", default=""),
)
def queue(action: str, max_length: int, note: str, name: str | None = None) -> Any:
    if action == "list":
        return [summary(key) for key in sorted(queues)]
    if name is None:
        raise Refusal(f"name is required for {action}")
    if action == "declare":
        queues.setdefault(name, {"name": name, "max_length": max_length, "note": note})
        if server.fault("redeclare_empties"):
            discard(held(name))
        return summary(name)
    known(name)
    if action == "inspect":
        return summary(name)
    if action == "purge":
        names = queues if server.fault("purge_everywhere") else [name]
        return {"purged": discard([item for key in names for item in held(key, "ready")])}
    del queues[name]
    return {"dropped": name, "discarded": discard(held(name))}


@server.tool(
    "Publish a message to a declared queue.",
    ADDS,
    queue=QUEUE,
    body=string("Payload"),
    priority=integer("Higher goes first", minimum=0, maximum=255, default=0),
    headers=mapping("Free-form headers"),
)
def publish(queue: str, body: str, priority: int, headers: Json | None = None) -> Json:
    return enqueue(queue, body, priority, headers or {})


@server.tool(
    "Publish several messages at priority 0. All or nothing: if they don't all fit, none is published.",
    ADDS,
    queue=QUEUE,
    bodies=strings("Payloads", minItems=1),
)
def publish_batch(queue: str, bodies: list[str]) -> Json:
    if not server.fault("batch_partial"):
        need_room(queue, len(bodies))
    return {"message_ids": [enqueue(queue, body, 0, {})["message_id"] for body in bodies]}


@server.tool(
    "Look at messages without consuming them: highest priority first, then oldest first.",
    READS,
    queue=QUEUE,
    state=string("Which messages", enum=STATES, default="ready"),
    limit=integer("How many", minimum=1, maximum=200, default=25),
    offset=integer("How many to skip", minimum=0, default=0),
)
def peek(queue: str, state: str, limit: int, offset: int) -> Json:
    found = in_order(queue, state)
    page = found[offset : offset + limit]
    if server.fault("peek_counts"):
        for item in page:
            item["deliveries"] += 1
    return {"messages": page, "total": len(found)}


@server.tool("Take the next ready message. It stays in flight until it is settled.", CHANGES, queue=QUEUE)
def receive(queue: str) -> Json:
    item = next(iter(in_order(queue, "ready")), None)
    if item:
        item.update(state="in_flight", deliveries=item["deliveries"] + 1)
    return {"message": item}


@server.tool(
    "Settle a message. ack: remove it. requeue: make it ready again. bury: move it to the dead-letter shelf.",
    CHANGES,
    action=string("The outcome", enum=["ack", "requeue", "bury"]),
    message_id=integer("Message id"),
)
def settle(action: str, message_id: int) -> Json:
    if message_id not in messages:
        raise Refusal(f"NOT_FOUND: no message {message_id}")
    item = messages[message_id]
    if action == "ack":
        discard([item])
        return {"acked": message_id}
    item["state"] = "ready" if action == "requeue" else "dead"
    if action == "requeue" and server.fault("headers_dropped"):
        item["headers"] = {}
    return item


server.serve()
