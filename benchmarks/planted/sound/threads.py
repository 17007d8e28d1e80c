"""Mailboxes and advisory file reservations for coding agents that share a repository."""

import secrets
from pathlib import PurePosixPath

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {}
server = Server("agent-mail", FAULTS, "Register first. State is in memory and lasts until the server stops.", True)
agents: dict[str, Json] = {}
messages: dict[str, Json] = {}
reservations: dict[str, str] = {}
AGENT = string("Agent name", pattern="^[A-Za-z][A-Za-z0-9_-]*$", maxLength=60)
MESSAGE = string("Message id")
PATH = string("File or folder in the repository", minLength=1)
BODY = string("Message text", minLength=1)


def require(*names: str) -> None:
    if unknown := [name for name in names if name not in agents]:
        raise Refusal(f"Not registered: {', '.join(unknown)}. Call register_agent first.")


def received(agent: str, message_id: str) -> Json:
    require(agent)
    if message_id not in messages or agent not in messages[message_id]["to"]:
        raise Refusal(f"No message {message_id} in the inbox of {agent}.")
    return messages[message_id]


def deliver(sender: str, to: list[str], subject: str, body: str, thread: str = "") -> Json:
    require(sender, *to)
    id = f"msg_{secrets.token_hex(6)}"
    head = {"id": id, "thread_id": thread or f"thr_{secrets.token_hex(6)}", "from": sender, "to": [*dict.fromkeys(to)]}
    messages[id] = head | {"subject": subject, "body": body, "sent_at": now(), "read_by": []}
    return messages[id]


@server.tool("Register an agent under a name not yet taken.", ADDS, name=AGENT, task=string("What it is working on"))
def register_agent(name: str, task: str = "") -> Json:
    if name in agents:
        raise Refusal(f"The name {name} is taken.")
    agents[name] = {"name": name, "task": task, "registered_at": now()}
    return agents[name]


@server.tool("Show the registered agents and the paths that each has reserved.", READS)
def who() -> Json:
    held = {name: [path for path, holder in reservations.items() if holder == name] for name in agents}
    return {"agents": [agent | {"reserved": held[name]} for name, agent in agents.items()]}


@server.tool(
    "Send a message to registered agents, starting a new thread.",
    ADDS,
    sender=AGENT,
    to=strings("Recipients' names", minItems=1),
    subject=string("Subject", minLength=1, maxLength=200),
    body=BODY,
)
def send_message(sender: str, to: list[str], subject: str, body: str) -> Json:
    return deliver(sender, to, subject, body)


@server.tool("Reply to the sender of a message you received.", ADDS, agent=AGENT, message_id=MESSAGE, body=BODY)
def reply(agent: str, message_id: str, body: str) -> Json:
    first = received(agent, message_id)
    return deliver(agent, [first["from"]], "Re: " + first["subject"].removeprefix("Re: "), body, first["thread_id"])


@server.tool(
    "Preview an agent's messages, newest first, without marking them read.",
    READS,
    agent=AGENT,
    unread_only=boolean("Leave out messages already read", default=True),
    limit=integer("Maximum messages", minimum=1, maximum=100, default=20),
)
def fetch_inbox(agent: str, unread_only: bool, limit: int) -> Json:
    require(agent)
    rows = [
        {key: each[key] for key in ("id", "thread_id", "from", "subject", "sent_at")}
        | {"preview": each["body"][:80], "unread": agent not in each["read_by"]}
        for each in reversed(messages.values())
        if agent in each["to"] and not (unread_only and agent in each["read_by"])
    ]
    return {"messages": rows[:limit], "has_more": len(rows) > limit, "unread": sum(row["unread"] for row in rows)}


@server.tool("Read a message in full and mark it read.", ADDS, agent=AGENT, message_id=MESSAGE)
def read_message(agent: str, message_id: str) -> Json:
    message = received(agent, message_id)
    if agent not in message["read_by"]:
        message["read_by"].append(agent)
    return message


@server.tool("Get all the messages of a thread, oldest first.", READS, thread_id=string("Thread id"))
def get_thread(thread_id: str) -> Json:
    if rows := [each for each in messages.values() if each["thread_id"] == thread_id]:
        return {"thread_id": thread_id, "messages": rows}
    raise Refusal(f"No thread {thread_id}.")


@server.tool("Reserve a path, unless it overlaps another agent's. Advisory only.", ADDS, agent=AGENT, path=PATH)
def reserve_path(agent: str, path: str) -> Json:
    require(agent)
    wanted = PurePosixPath(path)
    for other, holder in reservations.items():
        if holder != agent and (wanted.is_relative_to(other) or PurePosixPath(other).is_relative_to(wanted)):
            raise Refusal(f"Conflict: {holder} holds {other}.")
    reservations[str(wanted)] = agent
    return {"granted": str(wanted), "holder": agent}


@server.tool("Release one of your reservations.", CHANGES, agent=AGENT, path=PATH)
def release_path(agent: str, path: str) -> Json:
    path = str(PurePosixPath(path))
    if reservations.get(path) != agent:
        raise Refusal(f"{agent} does not hold {path}.")
    del reservations[path]
    return {"released": path}


server.serve()
