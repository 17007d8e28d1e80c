"""In-memory channels in which agents talk, with read positions and plain text replies."""

import re
from dataclasses import dataclass, field

from stdio import ADDS, CHANGES, READS, Refusal, Server, integer, string

FAULTS = {
    "tail_gives_head": (["tail"], "The tail returns the first messages, not the last."),
    "range_drops_last": (["transcript"], "The message at the inclusive end of a range is left out."),
    "query_is_regex": (["grep"], "Literal text is used as a regular expression, so brackets miss or fail."),
    "peek_marks_read": (["peek"], "The read-only peek marks the messages as read."),
    "rename_overwrites": (["rename_channel"], "Renaming to a name in use destroys that channel instead of failing."),
    "read_position_shared": (["catch_up", "peek"], "Catching up marks the messages read for every agent."),
}
server = Server("huddle", FAULTS, "Channels for agents in one session. They are in memory, and gone when it ends.")
CHANNEL = string("The channel's name", minLength=1, maxLength=80)
AGENT = string("The agent's name", minLength=1, maxLength=80)


@dataclass
class Channel:
    purpose: str
    messages: list[tuple[str, str]] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)

    def lines(self) -> list[str]:
        return [f"[{number}] {agent}: {text}" for number, (agent, text) in enumerate(self.messages, 1)]


opened: dict[str, Channel] = {}


def find(channel: str) -> Channel:
    if channel not in opened:
        raise Refusal(f"No such channel: {channel}")
    return opened[channel]


def show(lines: list[str]) -> str:
    return "\n".join(lines) or "No messages."


def unread(channel: str, agent: str, mark: bool) -> str:
    room = find(channel)
    reader = channel if server.fault("read_position_shared") else agent
    lines = room.lines()[room.positions.get(reader, 0) :]
    if mark:
        room.positions[reader] = len(room.messages)
    return show(lines)


@server.tool(
    "Open a channel. Fails if the name is in use.", ADDS, channel=CHANNEL, purpose=string("What it is for", default="")
)
def open_channel(channel: str, purpose: str) -> str:
    if channel in opened:
        raise Refusal(f"Channel already exists: {channel}")
    opened[channel] = Channel(purpose)
    return f"Opened channel {channel}."


@server.tool("List the channels, with their message counts and purposes.", READS)
def channels() -> str:
    lines = [f"{name} ({len(room.messages)} messages) {room.purpose}" for name, room in opened.items()]
    return "\n".join(lines) or "No channels."


@server.tool(
    "Rename a channel, keeping its messages. Fails if another channel has the new name.",
    CHANGES,
    channel=CHANNEL,
    new_name=CHANNEL | {"description": "Its new name"},
)
def rename_channel(channel: str, new_name: str) -> str:
    find(channel)
    if new_name != channel and new_name in opened and not server.fault("rename_overwrites"):
        raise Refusal(f"Channel already exists: {new_name}")
    opened[new_name] = opened.pop(channel)
    return f"Renamed {channel} to {new_name}."


@server.tool("Delete a channel and its messages.", CHANGES, channel=CHANNEL)
def drop_channel(channel: str) -> str:
    find(channel)
    del opened[channel]
    return f"Deleted channel {channel}."


@server.tool(
    "Post a message to a channel. Its messages are numbered from 1.",
    ADDS,
    channel=CHANNEL,
    agent=AGENT,
    text=string("The message", minLength=1),
)
def say(channel: str, agent: str, text: str) -> str:
    room = find(channel)
    room.messages.append((agent, text))
    return f"Posted message {len(room.messages)} to {channel}."


@server.tool(
    "Read all the messages of a channel, or a range of them. Marks nothing as read.",
    READS,
    channel=CHANNEL,
    start=integer("Number of the first message", minimum=1, default=1),
    end=integer("Number of the last message, inclusive", minimum=1),
)
def transcript(channel: str, start: int, end: int | None = None) -> str:
    if end is not None and end < start:
        raise Refusal("end must not be before start")
    stop = end - 1 if end and server.fault("range_drops_last") else end
    return show(find(channel).lines()[start - 1 : stop])


@server.tool(
    "Read the last messages of a channel, in the order they were posted. Marks nothing as read.",
    READS,
    channel=CHANNEL,
    count=integer("How many messages", minimum=1, maximum=500, default=10),
)
def tail(channel: str, count: int) -> str:
    lines = find(channel).lines()
    return show(lines[:count] if server.fault("tail_gives_head") else lines[-count:])


@server.tool(
    "Find the messages in any channel whose text contains a literal string, ignoring case.",
    READS,
    query=string("The string, not a pattern", minLength=1),
)
def grep(query: str) -> str:
    pattern = re.compile(query if server.fault("query_is_regex") else re.escape(query), re.IGNORECASE)
    return show(
        [
            f"{name} {line}"
            for name, room in opened.items()
            for line, (_, text) in zip(room.lines(), room.messages, strict=True)
            if pattern.search(text)
        ]
    )


@server.tool(
    "Show the messages an agent has not caught up on, its own too, and leave them unread.",
    READS,
    channel=CHANNEL,
    agent=AGENT,
)
def peek(channel: str, agent: str) -> str:
    return unread(channel, agent, mark=server.fault("peek_marks_read"))


@server.tool(
    "Return an agent's unread messages, its own too, and mark them read for that agent alone.",
    CHANGES,
    channel=CHANNEL,
    agent=AGENT,
)
def catch_up(channel: str, agent: str) -> str:
    return unread(channel, agent, mark=True)


if __name__ == "__main__":
    server.serve()
