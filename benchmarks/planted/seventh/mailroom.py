"""A practice mailbox: camelCase, hex ids, folders and labels, a JSON file, annotations. No mail leaves it."""

from pathlib import Path
from typing import Any
from uuid import uuid4

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "cc_dropped": (["createDraft"], "The cc recipients are accepted but never stored."),
    "update_saves_snippet": (
        ["updateDraft"],
        "An update that gives no body saves the 40-character snippet as the body.",
    ),
    "sent_mail_editable": (["updateDraft"], "A message that has been sent can still be edited."),
    "search_query_not_folded": (
        ["searchMessages"],
        "The text is put in lower case but the query is not, so a query with a capital finds nothing.",
    ),
    "trash_in_results": (["searchMessages", "trashMessage"], "Trashed messages still show in a search with no folder."),
    "restored_to_drafts": (["restoreMessage"], "A sent message comes back from the trash as a draft."),
    "remove_ignored_with_add": (["modifyLabels"], "When labels are added, those to remove in the same call stay."),
}
server = Server("mailroom", FAULTS, "A simulated mailbox that is saved on disk. Nothing is ever really delivered.")
tool, fault = server.tool, server.fault
STORE = Path.home() / ".mailroom" / "messages.json"
ID = string("The message's id.", minLength=1)
ADDRESS = string("An email address.", format="email", pattern=r"^[^@\s]+@[^@\s]+$")
FIELDS = {
    "to": array("The recipients.", items=ADDRESS, minItems=1),
    "cc": array("Those who get a copy.", items=ADDRESS),
    "subject": string("The subject line.", maxLength=250),
    "body": string("The plain text.", maxLength=50_000),
}


def find(id: str) -> Json:
    messages = read_json(STORE, {})
    if id not in messages:
        raise Refusal(f"Message {id} was not found.")
    return messages[id]


def put(message: Json) -> Json:
    write_json(STORE, read_json(STORE, {}) | {message["id"]: message})
    return message


def brief(message: Json) -> Json:
    return {key: message[key] for key in ("id", "folder", "to", "subject", "labels")} | {
        "snippet": message["body"][:40]
    }


@tool("Write a new message and keep it in drafts.", ADDS, **FIELDS)
def createDraft(to: list[str], subject: str, body: str = "", cc: list[str] | None = None) -> Json:
    cc = [] if cc is None or fault("cc_dropped") else cc
    fields = {"to": to, "cc": cc, "subject": subject, "body": body}
    return brief(put({"id": uuid4().hex[:16], "folder": "drafts", **fields, "labels": [], "sentAt": None}))


@tool("Change the given fields of a message in drafts, and keep the rest.", IDEMPOTENT, id=ID, **FIELDS)
def updateDraft(id: str, **changes: Any) -> Json:
    message = find(id)
    if message["folder"] != "drafts" and not (message["folder"] == "sent" and fault("sent_mail_editable")):
        raise Refusal(f"Only drafts can be edited. This message is in {message['folder']}.")
    if fault("update_saves_snippet"):
        message["body"] = brief(message)["snippet"]
    return brief(put(message | changes))


@tool("Mark a draft as sent and move it to the sent folder. This is a simulation: no mail goes out.", CHANGES, id=ID)
def sendDraft(id: str) -> Json:
    message = find(id)
    if message["folder"] != "drafts":
        raise Refusal(f"Only drafts can be sent. This message is in {message['folder']}.")
    return brief(put(message | {"folder": "sent", "sentAt": now()}))


@tool("Get a whole message, from any folder.", READS, id=ID)
def getMessage(id: str) -> Json:
    return find(id)


@tool(
    "Find messages, newest first. The trash is left out unless it is the folder asked for.",
    READS,
    query=string("Text in the subject or the body. Case is ignored."),
    folder=string("Only this folder.", enum=["drafts", "sent", "trash"]),
    label=string("Only messages with exactly this label.", minLength=1),
)
def searchMessages(query: str = "", folder: str = "", label: str = "") -> Json:
    folders = [folder] if folder else ["drafts", "sent", *(["trash"] if fault("trash_in_results") else [])]
    needle = query if fault("search_query_not_folded") else query.casefold()
    found = [
        brief(message)
        for message in reversed(read_json(STORE, {}).values())
        if message["folder"] in folders
        and (not label or label in message["labels"])
        and any(needle in message[key].casefold() for key in ("subject", "body"))
    ]
    return {"messages": found, "resultCount": len(found)}


@tool(
    "Add labels to a message, remove labels from it, or both at once.",
    IDEMPOTENT,
    id=ID,
    addLabels=strings("Labels to add.", default=[]),
    removeLabels=strings("Labels to remove, if it has them.", default=[]),
)
def modifyLabels(id: str, addLabels: list[str], removeLabels: list[str]) -> Json:
    message = find(id)
    if {*addLabels} & {*removeLabels}:
        raise Refusal("A label cannot be both added and removed.")
    if addLabels and fault("remove_ignored_with_add"):
        removeLabels = []
    return brief(put(message | {"labels": sorted({*message["labels"], *addLabels} - {*removeLabels})}))


@tool("Move a message to the trash, from where it can be restored.", IDEMPOTENT, id=ID)
def trashMessage(id: str) -> Json:
    return brief(put(find(id) | {"folder": "trash"}))


@tool("Move a message from the trash back to the folder that it came from.", CHANGES, id=ID)
def restoreMessage(id: str) -> Json:
    message = find(id)
    if message["folder"] != "trash":
        raise Refusal("That message is not in the trash.")
    return brief(
        put(message | {"folder": "sent" if message["sentAt"] and not fault("restored_to_drafts") else "drafts"})
    )


@tool("Delete for good every message in the trash.", IDEMPOTENT)
def emptyTrash() -> Json:
    messages = read_json(STORE, {})
    kept = {id: message for id, message in messages.items() if message["folder"] != "trash"}
    write_json(STORE, kept)
    return {"deletedCount": len(messages) - len(kept)}


server.serve()
