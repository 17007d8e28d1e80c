"""Mailboxes and file reservations for coding agents that work side by side, held in memory."""

import itertools
from dataclasses import dataclass

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "inbox_marks_read": (["check_inbox"], "Looking at the inbox, a read-only call, marks its messages as read."),
    "limit_takes_oldest": (["check_inbox"], "The limit keeps the oldest messages instead of the newest."),
    "body_cut": (["send_message"], "A body is cut to its first line."),
    "rejoin_empties_inbox": (["join"], "Joining again throws away the agent's inbox."),
    "reservation_stolen": (["reserve_file"], "A file that another agent holds is handed over instead of refused."),
    "release_drops_all": (["release_file"], "Releasing one file releases all of the agent's files."),
}
server = Server("agent-post", FAULTS, "Call join first. Everything is held in memory and ends with the process.")
AGENT = string("Your agent name", minLength=1, maxLength=80)
FILE = string("A label for the file, usually its path in the repository", minLength=1)
MESSAGE = integer("The message's number", minimum=1)


@dataclass
class Message:
    sender: str
    subject: str
    body: str
    urgent: bool
    read: bool = False


roles: dict[str, str] = {}
inboxes: dict[str, dict[int, Message]] = {}
reservations: dict[str, tuple[str, str]] = {}
numbers = itertools.count(1)


def inbox_of(agent: str) -> dict[int, Message]:
    if agent not in inboxes:
        raise Refusal(f"No agent named {agent} has joined.")
    return inboxes[agent]


def message_of(agent: str, number: int) -> Message:
    if number not in inbox_of(agent):
        raise Refusal(f"{agent} has no message #{number}.")
    return inboxes[agent][number]


def headline(number: int, message: Message) -> str:
    marks = ("read" if message.read else "unread") + (", urgent" if message.urgent else "")
    return f"Message #{number} from {message.sender} ({marks}): {message.subject}"


@server.tool(
    "Register as an agent. Joining again only updates your role; your mail is kept.",
    IDEMPOTENT,
    agent=AGENT,
    role=string("What you are working on", minLength=1),
)
def join(agent: str, role: str) -> str:
    roles[agent] = role
    if agent not in inboxes or server.fault("rejoin_empties_inbox"):
        inboxes[agent] = {}
    return f"{agent} is registered, working on: {role}"


@server.tool("See which agents have joined.", READS)
def roster() -> str:
    return "\n".join(f"{agent} is working on: {role}" for agent, role in roles.items()) or "Nobody has joined yet."


@server.tool(
    "Put a message in the inbox of one or more agents.",
    ADDS,
    agent=AGENT,
    to=strings("Names of the recipients", minItems=1),
    subject=string("Subject", minLength=1),
    body=string("The message, in Markdown"),
    urgent=boolean("Mark it as urgent", default=False),
)
def send_message(agent: str, to: list[str], subject: str, body: str, urgent: bool) -> str:
    inbox_of(agent)
    boxes = {name: inbox_of(name) for name in to}
    number = next(numbers)
    if server.fault("body_cut"):
        body = body.partition("\n")[0]
    for box in boxes.values():
        box[number] = Message(agent, subject, body, urgent)
    return f"Message #{number} was delivered to {', '.join(boxes)}."


@server.tool(
    "List your latest messages, newest first. Doesn't mark them as read.",
    READS,
    agent=AGENT,
    unread_only=boolean("Leave out those already read", default=False),
    limit=integer("The most to show", minimum=1, maximum=100, default=20),
)
def check_inbox(agent: str, unread_only: bool, limit: int) -> str:
    found = [(number, each) for number, each in inbox_of(agent).items() if not (unread_only and each.read)]
    shown = found[:limit] if server.fault("limit_takes_oldest") else found[-limit:]
    lines = [headline(number, each) for number, each in reversed(shown)]
    if server.fault("inbox_marks_read"):
        for _, each in shown:
            each.read = True
    return "\n".join([f"Showing {len(shown)} of {len(found)} messages.", *lines])


@server.tool("Show a message in full. Use acknowledge to mark it as read.", READS, agent=AGENT, message_id=MESSAGE)
def view_message(agent: str, message_id: int) -> str:
    message = message_of(agent, message_id)
    return f"{headline(message_id, message)}\n\n{message.body}"


@server.tool("Mark a message in your inbox as read.", IDEMPOTENT, agent=AGENT, message_id=MESSAGE)
def acknowledge(agent: str, message_id: int) -> str:
    message_of(agent, message_id).read = True
    return f"Message #{message_id} is marked as read."


@server.tool(
    "Tell the others that you are editing a file. Fails if another agent holds it. The file itself isn't touched.",
    IDEMPOTENT,
    agent=AGENT,
    file=FILE,
    reason=string("Why you need it", minLength=1),
)
def reserve_file(agent: str, file: str, reason: str) -> str:
    inbox_of(agent)
    holder = reservations.get(file, (agent, ""))[0]
    if holder != agent and not server.fault("reservation_stolen"):
        raise Refusal(f"{file} is held by {holder}.")
    reservations[file] = (agent, reason)
    return f"{file} is reserved for {agent}."


@server.tool("Give up your reservation of a file.", CHANGES, agent=AGENT, file=FILE)
def release_file(agent: str, file: str) -> str:
    held = [name for name, (holder, _) in reservations.items() if holder == agent]
    if file not in held:
        raise Refusal(f"{agent} doesn't hold {file}.")
    for name in held if server.fault("release_drops_all") else [file]:
        del reservations[name]
    return f"{file} is free again."


@server.tool("See who holds which file.", READS)
def who_holds_what() -> str:
    lines = [f"{file} is held by {holder}: {reason}" for file, (holder, reason) in sorted(reservations.items())]
    return "\n".join(lines) or "No files are reserved."


server.serve()
