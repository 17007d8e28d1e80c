"""Mailboxes through which agents message each other: a JSON file, calls served in parallel, cursors."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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
    "send_unlocked": (["send_message"], "Messages sent at the same time overwrite each other."),
    "peek_marks_read": (["peek_message"], "The read-only peek marks the message as read."),
    "mark_toggles": (["mark_read"], "Marking a message as read twice makes it unread again."),
    "cursor_repeats": (["list_messages"], "Each page begins with the last message of the page before."),
    "purge_everyone": (["purge_read"], "Purging one mailbox removes the read messages of all mailboxes."),
    "body_truncated": (["send_message"], "A body is silently cut to 255 characters."),
}
server = Server("mailroom", FAULTS, "Durable mailboxes for cooperating agents.", structured=True)
FILE = Path.home() / ".mailroom" / "mail.json"
lock = threading.Lock()
MESSAGE = string("The message's id, such as msg_1.", minLength=1)
RECIPIENT = string("The agent whose mailbox it is.", minLength=1)


def load() -> Json:
    return read_json(FILE, {"sequence": 0, "messages": {}})


@contextmanager
def editing(locked: bool = True) -> Iterator[Json]:
    with lock if locked else nullcontext():
        data = load()
        yield data
        time.sleep(0.003)  # a slow disk
        write_json(FILE, data)


def find(data: Json, key: str) -> Json:
    if key not in data["messages"]:
        raise Refusal(f"Unknown message {key}.")
    return data["messages"][key]


def serial(key: str) -> int:
    return int(key.removeprefix("msg_"))


@server.tool(
    "Send a message to an agent's mailbox.",
    ADDS,
    recipient=RECIPIENT,
    subject=string("The subject.", minLength=1),
    body=string("The text.", maxLength=20000, default=""),
)
def send_message(recipient: str, subject: str, body: str) -> Json:
    with editing(locked=not server.fault("send_unlocked")) as data:
        data["sequence"] += 1
        key = f"msg_{data['sequence']}"
        data["messages"][key] = {
            "id": key,
            "recipient": recipient,
            "subject": subject,
            "body": body[:255] if server.fault("body_truncated") else body,
            "read": False,
            "sent_at": now(),
        }
    return {"id": key, "delivered": True}


@server.tool("Look at a message without marking it as read.", READS, message_id=MESSAGE)
def peek_message(message_id: str) -> Json:
    message = find(load(), message_id)
    if server.fault("peek_marks_read"):
        with editing() as data:
            find(data, message_id)["read"] = True
    return message


@server.tool("Mark a message as read.", IDEMPOTENT, message_id=MESSAGE)
def mark_read(message_id: str) -> Json:
    with editing() as data:
        message = find(data, message_id)
        message["read"] = not message["read"] if server.fault("mark_toggles") else True
    return {"id": message_id, "ok": True}


@server.tool(
    "List messages, oldest first.",
    READS,
    recipient=string("Only this agent's messages.", minLength=1),
    unread_only=boolean("Leave out read messages.", default=False),
    page_size=integer("Messages a page.", minimum=1, maximum=100, default=20),
    cursor=string("The next_cursor of the page before.", pattern="^msg_[0-9]{1,9}$"),
)
def list_messages(unread_only: bool, page_size: int, recipient: str | None = None, cursor: str = "msg_0") -> Json:
    first = serial(cursor) + (0 if server.fault("cursor_repeats") else 1)
    found = [
        message
        for key, message in load()["messages"].items()
        if serial(key) >= first and recipient in (None, message["recipient"]) and not (unread_only and message["read"])
    ]
    page = found[:page_size]
    return {"messages": page, "next_cursor": page[-1]["id"] if len(found) > page_size else None}


@server.tool("Delete a message.", CHANGES, message_id=MESSAGE)
def retract_message(message_id: str) -> Json:
    with editing() as data:
        find(data, message_id)
        del data["messages"][message_id]
    return {"id": message_id, "ok": True}


@server.tool("Delete all the read messages of one mailbox.", IDEMPOTENT, recipient=RECIPIENT)
def purge_read(recipient: str) -> Json:
    everyone = server.fault("purge_everyone")
    with editing() as data:
        keys = [
            key for key, one in data["messages"].items() if one["read"] and (everyone or one["recipient"] == recipient)
        ]
        for key in keys:
            del data["messages"][key]
    return {"purged": len(keys)}


server.serve(parallel=True)
