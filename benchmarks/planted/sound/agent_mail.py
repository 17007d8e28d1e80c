"""Mailboxes and advisory file claims for coding agents that share a repository."""

import uuid
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, now, read_json, string, write_json

FAULTS = {}
server = Server("agent-mail", FAULTS, "Join first. Claim a file before you edit it, and release it afterwards.")
FILE = Path.home() / ".agent-mail" / "state.json"
state = read_json(FILE, {"agents": {}, "mail": [], "claims": {}})
AGENT = string("Your agent handle", minLength=1, maxLength=64)
PATH = string("File path, compared as written", minLength=1)
MESSAGE = string("Message id")


def known(agent: str) -> None:
    if agent not in state["agents"]:
        raise Refusal(f"Agent '{agent}' has not joined")


def inbox_of(agent: str) -> list[Json]:
    known(agent)
    return [message for message in reversed(state["mail"]) if message["to"] == agent]


def message_for(agent: str, message_id: str) -> Json:
    for message in inbox_of(agent):
        if message["id"] == message_id:
            return message
    raise Refusal(f"No message {message_id} in the inbox of '{agent}'")


def saved(reply: Json) -> Json:
    write_json(FILE, state)
    return reply


@server.tool("Join the workspace under a free handle.", ADDS, agent=AGENT, role=string("What you work on", default=""))
def join(agent: str, role: str) -> Json:
    if agent in state["agents"]:
        raise Refusal(f"The handle '{agent}' is taken")
    state["agents"][agent] = {"agent": agent, "role": role, "joined": now()}
    return saved(state["agents"][agent])


@server.tool("Leave the workspace. Your inbox and claims are dropped; mail you sent stays.", CHANGES, agent=AGENT)
def leave(agent: str) -> Json:
    known(agent)
    del state["agents"][agent]
    state["mail"] = [message for message in state["mail"] if message["to"] != agent]
    state["claims"] = {path: holder for path, holder in state["claims"].items() if holder != agent}
    return saved({"left": agent})


@server.tool("Who is here, with their unread counts and claimed files.", READS)
def who() -> list[Json]:
    return [
        profile
        | {
            "unread": sum(not message["read"] for message in inbox_of(agent)),
            "claims": sorted(path for path, holder in state["claims"].items() if holder == agent),
        }
        for agent, profile in state["agents"].items()
    ]


@server.tool(
    "Send a message to an agent.",
    ADDS,
    agent=AGENT,
    to=string("Handle of the recipient"),
    subject=string("Subject", minLength=1, maxLength=200),
    body=string("Text", minLength=1),
)
def send(agent: str, to: str, subject: str, body: str) -> Json:
    known(agent)
    known(to)
    message = {
        "id": str(uuid.uuid4()),
        "from": agent,
        "to": to,
        "subject": subject,
        "body": body,
        "sent": now(),
        "read": False,
    }
    state["mail"].append(message)
    return saved({"id": message["id"], "delivered_to": to})


@server.tool(
    "Peek at your inbox, newest first, with previews. Marks nothing as read.",
    READS,
    agent=AGENT,
    unread_only=boolean("Skip read mail", default=False),
    offset=integer("Skip", minimum=0, default=0),
    limit=integer("Most messages", minimum=1, maximum=100, default=20),
)
def peek(agent: str, unread_only: bool, offset: int, limit: int) -> Json:
    found = [message for message in inbox_of(agent) if not (unread_only and message["read"])]
    page = [
        {key: value for key, value in message.items() if key != "body"} | {"preview": message["body"][:60]}
        for message in found[offset : offset + limit]
    ]
    return {"messages": page, "total": len(found), "has_more": offset + limit < len(found)}


@server.tool(
    "Read one of your messages in full, and mark it as read.",
    ADDS | {"idempotentHint": True},
    agent=AGENT,
    message_id=MESSAGE,
)
def read_message(agent: str, message_id: str) -> Json:
    message = message_for(agent, message_id)
    message["read"] = True
    return saved(message)


@server.tool("Discard a message that you have read.", CHANGES, agent=AGENT, message_id=MESSAGE)
def discard(agent: str, message_id: str) -> Json:
    message = message_for(agent, message_id)
    if not message["read"]:
        raise Refusal("Read the message before you discard it")
    state["mail"].remove(message)
    return saved({"discarded": message_id})


@server.tool(
    "Ask for an advisory claim on a file. If another agent holds it, the reply says who.",
    ADDS | {"idempotentHint": True},
    agent=AGENT,
    path=PATH,
)
def claim(agent: str, path: str) -> Json:
    known(agent)
    holder = state["claims"].setdefault(path, agent)
    return saved({"path": path, "granted": holder == agent, "holder": holder})


@server.tool("Release a claim of yours.", CHANGES, agent=AGENT, path=PATH)
def release(agent: str, path: str) -> Json:
    if state["claims"].get(path) != agent:
        raise Refusal(f"'{agent}' holds no claim on {path}")
    del state["claims"][path]
    return saved({"released": path})


server.serve()
