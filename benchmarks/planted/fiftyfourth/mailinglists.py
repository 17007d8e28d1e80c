"""Mailing lists and their subscribers for a small newsletter, behind a few action tools."""

from pathlib import Path
from typing import Any

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "rename_overwrites": (["manage_list"], "Renaming a list to a name in use replaces that list."),
    "update_wipes_notes": (["manage_subscriber"], "An update that leaves out the notes erases them."),
    "update_creates": (["manage_subscriber"], "An update of an address that isn't on the list adds it."),
    "move_leaves_copy": (["move_subscriber"], "A moved subscriber stays on the first list too."),
    "last_page_lost": (["query_subscribers"], "total_pages is rounded down, and has_more hides a last, partial page."),
    "prune_all_lists": (["prune_unsubscribed"], "Pruning one list removes the unsubscribed from every list."),
}
server = Server("listkeeper", FAULTS, "Keeps mailing lists on disk. It doesn't send any mail.")

FILE = Path.home() / ".listkeeper" / "lists.json"
STATUSES = ["subscribed", "unsubscribed"]
LIST = string("Name of the list", minLength=1, maxLength=80)
EMAIL = string("Email address", pattern=r"^[^@\s]+@[^@\s]+$")


def load() -> Json:
    return read_json(FILE, {})


def done(lists: Json, **result: Any) -> Json:
    write_json(FILE, lists)
    return {"status": "ok", "result": result}


def members_of(lists: Json, list_name: str) -> Json:
    if list_name not in lists:
        raise Refusal(f"List '{list_name}' not found.")
    return lists[list_name]["members"]


def key_of(members: Json, email: str) -> str:
    if email.lower() not in members:
        raise Refusal(f"{email} is not on this list.")
    return email.lower()


@server.tool("All mailing lists, with the number of addresses on each.", READS)
def overview() -> Json:
    rows = [
        {"list_name": name, "description": entry["description"], "addresses": len(entry["members"])}
        for name, entry in load().items()
    ]
    return {"status": "ok", "result": {"lists": rows}}


@server.tool(
    "Create, rename or delete a mailing list. Names are unique: create and rename fail if the name is taken. "
    "Deleting a list deletes its subscribers.",
    CHANGES,
    action=string("What to do", enum=["create", "rename", "delete"]),
    list_name=LIST,
    description=string("What the list is for (create)"),
    new_name=string("The new name (rename)", minLength=1, maxLength=80),
)
def manage_list(action: str, list_name: str, description: str = "", new_name: str | None = None) -> Json:
    lists = load()
    if action == "create":
        if list_name in lists:
            raise Refusal(f"List '{list_name}' already exists.")
        lists[list_name] = {"description": description, "members": {}}
        return done(lists, list_name=list_name, description=description)
    members_of(lists, list_name)
    if action == "delete":
        del lists[list_name]
        return done(lists, deleted=list_name)
    if new_name is None:
        raise Refusal("new_name is required for rename.")
    if new_name in lists and not server.fault("rename_overwrites"):
        raise Refusal(f"List '{new_name}' already exists.")
    lists[new_name] = lists.pop(list_name)
    return done(lists, list_name=new_name)


@server.tool(
    "Add an address to a list, update the given fields of an existing subscriber, or remove one. "
    "Addresses are matched without regard to case.",
    CHANGES,
    action=string("What to do", enum=["add", "update", "remove"]),
    list_name=LIST,
    email=EMAIL,
    name=string("Subscriber's name (add, update)"),
    notes=string("Private notes (add, update)"),
    status=string("Subscription status (add, update)", enum=STATUSES),
)
def manage_subscriber(action: str, list_name: str, email: str, **fields: str) -> Json:
    lists = load()
    members = members_of(lists, list_name)
    blank = {"email": email, "name": "", "notes": "", "status": "subscribed"}
    if action == "remove":
        return done(lists, removed=members.pop(key_of(members, email))["email"])
    if action == "add" and email.lower() in members:
        raise Refusal(f"{email} is already on this list.")
    if action == "add" or server.fault("update_creates"):
        members.setdefault(email.lower(), blank)
    member = members[key_of(members, email)]
    if server.fault("update_wipes_notes"):
        fields.setdefault("notes", "")
    member.update(fields)
    return done(lists, subscriber=member)


@server.tool(
    "Page through the subscribers of a list, in the order added.",
    READS,
    list_name=LIST,
    status=string("Only this status", enum=STATUSES),
    contains=string("Only those whose name or address contains this text", default=""),
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Subscribers per page", minimum=1, maximum=200, default=50),
)
def query_subscribers(list_name: str, contains: str, page: int, per_page: int, status: str | None = None) -> Json:
    found = [
        member
        for member in members_of(load(), list_name).values()
        if status in (None, member["status"])
        and any(contains.casefold() in member[key].casefold() for key in ("name", "email"))
    ]
    pages = max(1, (len(found) + (0 if server.fault("last_page_lost") else per_page - 1)) // per_page)
    result = {"subscribers": found[(page - 1) * per_page : page * per_page], "total": len(found)}
    return {"status": "ok", "result": result | {"page": page, "total_pages": pages, "has_more": page < pages}}


@server.tool(
    "Move a subscriber to another list. Fails if the address is already there.",
    CHANGES,
    email=EMAIL,
    from_list=string("Name of the list they are on"),
    to_list=string("Name of the list to move them to"),
)
def move_subscriber(email: str, from_list: str, to_list: str) -> Json:
    lists = load()
    source, target = members_of(lists, from_list), members_of(lists, to_list)
    key = key_of(source, email)
    if key in target:
        raise Refusal(f"{email} is already on '{to_list}'.")
    target[key] = source[key] if server.fault("move_leaves_copy") else source.pop(key)
    return done(lists, subscriber=target[key], list_name=to_list)


@server.tool(
    "Delete the unsubscribed addresses from one list.",
    CHANGES,
    list_name=LIST,
    dry_run=boolean("Only report who would be deleted", default=False),
)
def prune_unsubscribed(list_name: str, dry_run: bool) -> Json:
    lists = load()
    gone = [member["email"] for member in members_of(lists, list_name).values() if member["status"] == "unsubscribed"]
    if dry_run:
        return {"status": "ok", "result": {"would_delete": gone}}
    for name in lists if server.fault("prune_all_lists") else [list_name]:
        members = lists[name]["members"]
        lists[name]["members"] = {key: member for key, member in members.items() if member["status"] == "subscribed"}
    return done(lists, deleted=gone)


server.serve()
