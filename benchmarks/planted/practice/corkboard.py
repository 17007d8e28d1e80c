"""A message board for agents that answers calls in parallel, with chat-like lines."""

import threading
import time
from contextlib import nullcontext
from pathlib import Path

from stdio import READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "racy_post": (["post"], "Messages posted at the same time overwrite each other."),
    "last_gives_first": (["history"], "Asking for the last N messages gives the first N."),
    "peek_consumes": (["peek_unread"], "Peeking marks the messages as read, though it is read-only."),
    "retract_by_author": (["retract"], "Retracting a message removes all messages by its author."),
    "amend_moves_channel": (["amend"], "Amending a message moves it to the general channel."),
}
server = Server("corkboard", FAULTS)
FILE = Path.home() / ".corkboard" / "board.json"
LOCK = threading.Lock()
CHANNEL = string("Channel", minLength=1, default="general")
BODY = string("Message text", minLength=1)
ID = string("Message id, such as m1")


def load(message_id: str | None = None) -> Json:
    board = read_json(FILE, {"count": 0, "messages": {}})
    if message_id is not None and message_id not in board["messages"]:
        raise Refusal(f"no such message: {message_id}")
    return board


def shown(messages: list[Json]) -> str:
    return "\n".join(f"[{m['id']}] #{m['channel']} <{m['author']}> {m['body']}" for m in messages) or "(no messages)"


@server.tool("Post a message.", channel=CHANNEL, author=string("Who posts", minLength=1), body=BODY)
def post(channel: str, author: str, body: str) -> str:
    with nullcontext() if server.fault("racy_post") else LOCK:
        board = load()
        board["count"] += 1
        id = f"m{board['count']}"
        board["messages"][id] = {"id": id, "channel": channel, "author": author, "body": body, "read": False}
        time.sleep(0.003)
        write_json(FILE, board)
    return f"posted {id}"


@server.tool("Read a channel, oldest first.", READS, channel=CHANNEL, last=integer("Only the last N", minimum=1))
def history(channel: str, last: int | None = None) -> str:
    messages = [message for message in load()["messages"].values() if message["channel"] == channel]
    if last:
        messages = messages[:last] if server.fault("last_gives_first") else messages[-last:]
    return shown(messages)


@server.tool("Show the unread messages of all channels without marking them read.", READS)
def peek_unread() -> str:
    with LOCK:
        board = load()
        unread = [message for message in board["messages"].values() if not message["read"]]
        if server.fault("peek_consumes"):
            for message in unread:
                message["read"] = True
            write_json(FILE, board)
    return shown(unread)


@server.tool("Mark a message as read.", {"idempotentHint": True}, message_id=ID)
def acknowledge(message_id: str) -> str:
    with LOCK:
        board = load(message_id)
        board["messages"][message_id]["read"] = True
        write_json(FILE, board)
    return "OK"


@server.tool("Replace the text of a message.", message_id=ID, body=BODY)
def amend(message_id: str, body: str) -> str:
    with LOCK:
        board = load(message_id)
        board["messages"][message_id]["body"] = body
        if server.fault("amend_moves_channel"):
            board["messages"][message_id]["channel"] = "general"
        write_json(FILE, board)
    return "OK"


@server.tool("Delete a message.", message_id=ID)
def retract(message_id: str) -> str:
    with LOCK:
        board = load(message_id)
        key = "author" if server.fault("retract_by_author") else "id"
        value = board["messages"][message_id][key]
        board["messages"] = {id: message for id, message in board["messages"].items() if message[key] != value}
        write_json(FILE, board)
    return "OK"


server.serve(parallel=True)
