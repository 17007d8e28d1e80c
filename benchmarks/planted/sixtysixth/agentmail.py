"""Mailboxes through which coding agents on one machine send each other messages."""

import uuid
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    now,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "inbox_marks_read": (["check_inbox"], "Checking the inbox marks the messages that it shows as read."),
    "mark_toggles": (["mark_message"], "The read action flips the state, so a second call makes the message unread."),
    "register_replaces": (["register_agent"], "Registering a taken name replaces that agent and empties its inbox."),
    "body_truncated": (["send_message"], "A body is silently cut to 255 characters."),
    "purge_everyone": (["purge_read"], "A purge deletes the read messages of every agent."),
    "limit_keeps_oldest": (["check_inbox"], "A limit keeps the oldest messages instead of the newest."),
}
server = Server("agent-post", FAULTS, "Register once, then send and check mail. Mail is kept between sessions.")

STORE = Path.home() / ".agent-post" / "mail.json"
AGENT = string("Agent name", minLength=1, maxLength=64)
MESSAGE = string("Message ID", minLength=1)


def load() -> Json:
    return read_json(STORE, {})


def agent_in(agents: Json, name: str) -> Json:
    if name not in agents:
        raise Refusal(f"No agent named {name} is registered.")
    return agents[name]


def message_in(agents: Json, id: str) -> tuple[str, Json]:
    for name, agent in agents.items():
        for message in agent["inbox"]:
            if message["id"] == id:
                return name, message
    raise Refusal(f"There is no message with ID {id}.")


def state(message: Json) -> str:
    return ("read" if message["read"] else "unread") + (", urgent" if message["urgent"] else "")


@server.tool(
    "Register an agent and give it an inbox. Fails if the name is taken.",
    ADDS,
    name=AGENT,
    role=string("What the agent works on", default=""),
)
def register_agent(name: str, role: str) -> str:
    agents = load()
    if name in agents and not server.fault("register_replaces"):
        raise Refusal(f"The name {name} is taken.")
    agents[name] = {"role": role, "inbox": []}
    write_json(STORE, agents)
    return f"Registered {name}."


@server.tool("Show the registered agents and how much unread mail each has.", READS)
def who_is_here() -> str:
    lines = []
    for name, agent in load().items():
        role = f" ({agent['role']})" if agent["role"] else ""
        lines.append(f"{name}{role}: {sum(not message['read'] for message in agent['inbox'])} unread")
    return "\n".join(lines) or "No agents are registered yet."


@server.tool(
    "Send a message from one registered agent to another.",
    ADDS,
    sender=AGENT,
    recipient=AGENT,
    subject=string("Subject line", minLength=1, maxLength=200),
    body=string("Message text", maxLength=20000),
    urgent=boolean("Flag the message as urgent", default=False),
)
def send_message(sender: str, recipient: str, subject: str, body: str, urgent: bool) -> str:
    agents = load()
    agent_in(agents, sender)
    if server.fault("body_truncated"):
        body = body[:255]
    message = {"id": str(uuid.uuid4()), "sender": sender, "subject": subject, "body": body, "urgent": urgent}
    agent_in(agents, recipient)["inbox"].append(message | {"read": False, "sent": now()})
    write_json(STORE, agents)
    return f"Delivered to {recipient}. Message ID: {message['id']}"


@server.tool(
    "List an agent's most recent messages, newest first, without marking them as read.",
    READS,
    agent=AGENT,
    unread_only=boolean("Leave out messages that were read", default=False),
    limit=integer("Most messages to show", minimum=1, maximum=200, default=30),
)
def check_inbox(agent: str, unread_only: bool, limit: int) -> str:
    agents = load()
    found = [message for message in agent_in(agents, agent)["inbox"] if not (unread_only and message["read"])]
    page = found[:limit] if server.fault("limit_keeps_oldest") else found[-limit:]
    lines = [f"[{m['id']}] {m['subject']} (from {m['sender']}, {state(m)})" for m in reversed(page)]
    if server.fault("inbox_marks_read"):
        for message in page:
            message["read"] = True
        write_json(STORE, agents)
    return "\n".join([f"Showing {len(page)} of {len(found)} message(s) for {agent}.", *lines])


@server.tool("Show the whole of a message. Use mark_message to mark it as read.", READS, message_id=MESSAGE)
def view_message(message_id: str) -> str:
    recipient, message = message_in(load(), message_id)
    head = f"From: {message['sender']}\nTo: {recipient}\nSent: {message['sent']}\nStatus: {state(message)}"
    return f"{head}\nSubject: {message['subject']}\n\n{message['body']}"


@server.tool(
    "Mark a message as read or unread, or set or clear its urgent flag.",
    IDEMPOTENT,
    message_id=MESSAGE,
    action=string("What to do", enum=["read", "unread", "flag", "unflag"]),
)
def mark_message(message_id: str, action: str) -> str:
    agents = load()
    _, message = message_in(agents, message_id)
    if action in ("flag", "unflag"):
        message["urgent"] = action == "flag"
    elif action == "read" and server.fault("mark_toggles"):
        message["read"] = not message["read"]
    else:
        message["read"] = action == "read"
    write_json(STORE, agents)
    return f"Updated message {message_id}."


@server.tool(
    "Delete the messages that an agent has read.",
    CHANGES,
    agent=AGENT,
    preview=boolean("Only count them", default=False),
)
def purge_read(agent: str, preview: bool) -> str:
    agents = load()
    owner = agent_in(agents, agent)
    count = sum(message["read"] for message in owner["inbox"])
    if preview:
        return f"Would delete {count} read message(s) of {agent}."
    for each in agents.values() if server.fault("purge_everyone") else [owner]:
        each["inbox"] = [message for message in each["inbox"] if not message["read"]]
    write_json(STORE, agents)
    return f"Deleted {count} read message(s) of {agent}."


server.serve()
