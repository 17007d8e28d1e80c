"""Message queues: noun_verb names, queue names and message uuids, kept in memory, annotations."""

from uuid import uuid4

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "redeclare_empties": (["queue_declare"], "Declaring a queue that exists throws away its messages."),
    "priority_reversed": (["message_receive", "queue_peek"], "The lowest priority is delivered first."),
    "capacity_off_by_one": (["message_publish"], "A full queue takes one message more than its max_length."),
    "purge_skips_alternate": (
        ["queue_purge"],
        "Messages are removed from the list while it is walked, so every second one stays.",
    ),
    "ack_unknown_succeeds": (["message_ack"], "Acknowledging a message that does not exist reports success."),
    "requeue_duplicates": (
        ["message_requeue"],
        "The message is made ready again but also stays in flight, so it is there twice.",
    ),
}
server = Server("broker", FAULTS, "Work queues, held in memory only. A received message never times out.")
tool, fault = server.tool, server.fault
QUEUE = string("The queue's name.", pattern=r"^[A-Za-z0-9_.-]+$", maxLength=80)
MESSAGE = string("The message_id of a message that is in flight.", minLength=1)
queues: dict[str, Json] = {}


def find(name: str) -> Json:
    if name not in queues:
        raise Refusal(f"Queue '{name}' does not exist.")
    return queues[name]


def summary(name: str) -> Json:
    held = queues[name]
    sizes = {"ready": len(held["ready"]), "in_flight": len(held["in_flight"])}
    return {"queue": name, "max_length": held["max_length"], **sizes}


def in_order(held: Json) -> list[Json]:
    sign = 1 if fault("priority_reversed") else -1
    return sorted(held["ready"], key=lambda message: sign * message["priority"])


@tool(
    "Make sure that a queue exists. One that already exists is left exactly as it is.",
    ADDS | {"idempotentHint": True},
    queue=QUEUE,
    max_length=integer("The most messages it holds, ready and in flight.", minimum=1, maximum=10_000, default=1000),
)
def queue_declare(queue: str, max_length: int) -> Json:
    created = queue not in queues
    if created or fault("redeclare_empties"):
        queues[queue] = {"max_length": max_length, "ready": [], "in_flight": {}}
    return summary(queue) | {"created": created}


@tool("List the queues by name, with their message counts.", READS)
def queue_list() -> Json:
    return {"queues": [summary(name) for name in sorted(queues)]}


@tool("Show all ready messages in the order of delivery, without taking them.", READS, queue=QUEUE)
def queue_peek(queue: str) -> Json:
    return {"messages": in_order(find(queue))}


@tool("Discard all ready messages. Those in flight stay.", CHANGES, queue=QUEUE)
def queue_purge(queue: str) -> Json:
    ready = find(queue)["ready"]
    purged = len(ready)
    for message in ready if fault("purge_skips_alternate") else list(ready):
        ready.remove(message)
    return {"queue": queue, "purged": purged}


@tool("Delete a queue and all its messages.", CHANGES, queue=QUEUE)
def queue_delete(queue: str) -> Json:
    find(queue)
    del queues[queue]
    return {"deleted": queue}


@tool(
    "Put a message on a queue. Fails if the queue is full.",
    ADDS,
    queue=QUEUE,
    body=string("The payload.", maxLength=65_536),
    priority=integer("Higher is delivered sooner; equals go first in, first out.", minimum=0, maximum=9, default=4),
)
def message_publish(queue: str, body: str, priority: int) -> Json:
    held = find(queue)
    size = len(held["ready"]) + len(held["in_flight"])
    if size > held["max_length"] if fault("capacity_off_by_one") else size >= held["max_length"]:
        raise Refusal(f"Queue '{queue}' is full.")
    held["ready"].append({"message_id": str(uuid4()), "body": body, "priority": priority, "deliveries": 0})
    return held["ready"][-1]


@tool(
    "Take the next messages, highest priority first. They are in flight until acknowledged or requeued.",
    CHANGES,
    queue=QUEUE,
    max_messages=integer("How many at most.", minimum=1, maximum=10, default=1),
)
def message_receive(queue: str, max_messages: int) -> Json:
    held = find(queue)
    taken = in_order(held)[:max_messages]
    for message in taken:
        held["ready"].remove(message)
        message["deliveries"] += 1
        held["in_flight"][message["message_id"]] = message
    return {"messages": taken}


@tool("Remove a received message for good. Fails unless it is in flight.", CHANGES, queue=QUEUE, message_id=MESSAGE)
def message_ack(queue: str, message_id: str) -> Json:
    if find(queue)["in_flight"].pop(message_id, None) is None and not fault("ack_unknown_succeeds"):
        raise Refusal(f"Message '{message_id}' is not in flight.")
    return {"acknowledged": message_id}


@tool("Give a received message back, behind the others of its priority.", CHANGES, queue=QUEUE, message_id=MESSAGE)
def message_requeue(queue: str, message_id: str) -> Json:
    held = find(queue)
    if message_id not in held["in_flight"]:
        raise Refusal(f"Message '{message_id}' is not in flight.")
    held["ready"].append(held["in_flight"][message_id])
    if not fault("requeue_duplicates"):
        del held["in_flight"][message_id]
    return {"requeued": message_id}


server.serve()
