"""A charity's grant applications: a JSON file under the home folder, uuids, structured content, cursors."""

import uuid
from pathlib import Path
from typing import Any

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
    mapping,
    now,
    number,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "contact_replaced": (["update_application"], "Updating one part of the contact drops its other parts."),
    "cursor_skips_one": (["list_applications"], "Each later page starts one record too late."),
    "amount_sorted_as_text": (["list_applications"], "Sorting by amount compares the amounts as text."),
    "tag_added_twice": (["tag_application"], "Adding a tag again stores it twice, though the call is idempotent."),
    "dry_run_purges": (["purge_applications"], "A dry run removes the records from memory; it only skips the save."),
    "loader_drops_tags": (["tag_application"], "Tags are saved, but the loader resets them at a restart."),
    "filter_after_page": (["list_applications"], "The stage filter runs after the page is cut, and ends paging early."),
}
server = Server("grants", FAULTS, "Tracks grant applications. Everything is saved between sessions.", structured=True)
FILE = Path.home() / ".local" / "share" / "grants" / "applications.json"
records: dict[str, Json] = read_json(FILE, {})
if server.fault("loader_drops_tags"):
    records = {key: record | {"tags": []} for key, record in records.items()}
ID = string("The id of the application.", format="uuid")
STAGE = string("The stage of the application.", enum=["draft", "submitted", "awarded", "declined"])
FIELDS = {
    "title": string("The project's title.", minLength=1),
    "funder": string("Who is asked for the money.", minLength=1),
    "amount": number("The amount asked for.", minimum=0),
    "stage": STAGE,
    "contact": mapping("The funder's contact.", properties={"name": string("Name."), "email": string("Email.")}),
}


def find(application_id: str) -> Json:
    if application_id not in records:
        raise Refusal(f"Application {application_id} was not found.")
    return records[application_id]


def saved(record: Json) -> Json:
    records[record["id"]] = record | {"updated_at": now()}
    write_json(FILE, records)
    return {"application": records[record["id"]]}


@server.tool("Create a grant application.", ADDS, **FIELDS)
def create_application(title: str, funder: str, **more: Any) -> Json:
    record = {"id": str(uuid.uuid4()), "title": title, "funder": funder, "amount": 0, "stage": "draft"}
    return saved(record | {"contact": {}, "tags": []} | more)


@server.tool("Get an application by its id.", READS, application_id=ID)
def get_application(application_id: str) -> Json:
    return {"application": find(application_id)}


@server.tool("Update an application. Omitted fields stay, inside contact too.", CHANGES, application_id=ID, **FIELDS)
def update_application(application_id: str, **changes: Any) -> Json:
    record = find(application_id)
    if "contact" in changes and not server.fault("contact_replaced"):
        changes["contact"] = record["contact"] | changes["contact"]
    return saved(record | changes)


@server.tool("Add a tag, unless it is there already.", IDEMPOTENT, application_id=ID, tag=string("Tag.", minLength=1))
def tag_application(application_id: str, tag: str) -> Json:
    record = find(application_id)
    if tag in record["tags"] and not server.fault("tag_added_twice"):
        return {"application": record}
    return saved(record | {"tags": [*record["tags"], tag]})


@server.tool(
    "List applications a page at a time. next_cursor is null on the last page.",
    READS,
    stage=STAGE,
    sort_by=string("The order, ascending.", enum=["created", "amount"], default="created"),
    page_size=integer("The most applications on a page.", minimum=1, maximum=100, default=20),
    cursor=string("The next_cursor of the previous page.", pattern="^c[0-9]{1,9}$"),
)
def list_applications(sort_by: str, page_size: int, stage: str | None = None, cursor: str = "c0") -> Json:
    late = server.fault("filter_after_page")
    found = [record for record in records.values() if late or stage in (None, record["stage"])]
    if sort_by == "amount":
        kind = str if server.fault("amount_sorted_as_text") else float
        found.sort(key=lambda record: kind(record["amount"]))
    end = int(cursor[1:]) + page_size
    page = [record for record in found[end - page_size : end] if stage in (None, record["stage"])]
    following = end + 1 if server.fault("cursor_skips_one") else end
    more = len(page) == page_size and end < len(found)
    return {"applications": page, "next_cursor": f"c{following}" if more else None}


@server.tool(
    "Delete every application at a given stage.",
    CHANGES,
    stage=STAGE,
    dry_run=boolean("Only report what would be deleted.", default=False),
)
def purge_applications(stage: str, dry_run: bool) -> Json:
    ids = [key for key, record in records.items() if record["stage"] == stage]
    if not dry_run or server.fault("dry_run_purges"):
        for key in ids:
            del records[key]
    if not dry_run:
        write_json(FILE, records)
    return {"dry_run": dry_run, "ids": ids}


server.serve()
