"""A log of architecture decision records, in SQLite, with replies in Markdown."""

import json
import re
import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, string, strings

FAULTS = {
    "number_from_count": (["propose_decision"], "After a withdrawal, a new record replaces one with its number."),
    "amend_swaps_sections": (["amend_decision"], "Amended consequences are written into the context."),
    "accepted_can_be_amended": (["amend_decision"], "A record that is no longer proposed can still be amended."),
    "supersede_before_check": (["supersede_decision"], "A refused supersession still marks the old record superseded."),
    "tag_substring": (["decision_log"], "The tag filter also matches tags that merely contain the one asked for."),
    "search_skips_context": (["search_decisions"], "The search doesn't look in the context."),
    "sort_as_text": (["decision_log"], "Numbers are sorted as text, so ADR-10 comes before ADR-2."),
}
server = Server("adr-keeper", FAULTS, "Records a project's architecture decisions. Each has an ID such as ADR-3.")

STATUSES = ["proposed", "accepted", "rejected", "superseded"]
SECTIONS = ["context", "decision", "consequences"]
ID = string("Record ID, such as ADR-3", minLength=1, maxLength=16)
FOLDER = Path.home() / ".local" / "share" / "adr-keeper"
FOLDER.mkdir(parents=True, exist_ok=True)
db = sqlite3.connect(FOLDER / "decisions.sqlite", isolation_level=None)
db.row_factory = sqlite3.Row
db.execute("""CREATE TABLE IF NOT EXISTS adr (
    number INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT, context TEXT, decision TEXT, consequences TEXT,
    tags TEXT, status TEXT DEFAULT 'proposed', superseded_by INTEGER
)""")


def records() -> list[Json]:
    return [dict(row) | {"tags": json.loads(row["tags"])} for row in db.execute("SELECT * FROM adr ORDER BY number")]


def record(id: str) -> Json:
    if not re.fullmatch(r"ADR-[0-9]+", id):
        raise Refusal(f"'{id}' is not a record ID. IDs look like ADR-3.")
    for found in records():
        if f"ADR-{found['number']}" == id:
            return found
    raise Refusal(f"There is no record {id}.")


def require(found: Json, status: str) -> None:
    if found["status"] != status:
        raise Refusal(f"ADR-{found['number']} is {found['status']}, and must be {status} for this.")


def store(found: Json, **changes: Any) -> None:
    if changes:
        columns = ", ".join(f"{column} = ?" for column in changes)
        db.execute(f"UPDATE adr SET {columns} WHERE number = ?", (*changes.values(), found["number"]))


def index(found: list[Json]) -> str:
    lines = [f"- **ADR-{r['number']}** {r['title']} _({r['status']})_" for r in found]
    return "\n".join([f"## Decisions ({len(found)})", "", *lines]) if found else "_No decisions found._"


@server.tool(
    "Write down a new decision, with the status proposed.",
    ADDS,
    title=string("Short title", minLength=1),
    context=string("The problem and the forces at play"),
    decision=string("What we will do"),
    consequences=string("What becomes easier or harder", default=""),
    tags=strings("Tags", default=[]),
)
def propose_decision(title: str, context: str, decision: str, consequences: str, tags: list[str]) -> str:
    number = len(records()) + 1 if server.fault("number_from_count") else None
    added = db.execute(
        "INSERT OR REPLACE INTO adr (number, title, context, decision, consequences, tags) VALUES (?, ?, ?, ?, ?, ?)",
        (number, title, context, decision, consequences, json.dumps(tags)),
    )
    return f"Proposed **ADR-{added.lastrowid}**: {title}"


@server.tool("Show a decision record in full.", READS, id=ID)
def show_decision(id: str) -> str:
    found = record(id)
    lines = [f"# {id}: {found['title']}", "", f"- **Status:** {found['status']}"]
    if found["superseded_by"]:
        lines.append(f"- **Superseded by:** ADR-{found['superseded_by']}")
    if found["tags"]:
        lines.append(f"- **Tags:** {', '.join(found['tags'])}")
    for section in SECTIONS:
        lines += ["", f"## {section.title()}", "", found[section]]
    return "\n".join(lines)


@server.tool(
    "Reword parts of a proposed decision. Records in any other status can't be amended.",
    IDEMPOTENT,
    id=ID,
    title=string("New title", minLength=1),
    context=string("New context"),
    decision=string("New decision"),
    consequences=string("New consequences"),
)
def amend_decision(id: str, **changes: str) -> str:
    found = record(id)
    if not server.fault("accepted_can_be_amended"):
        require(found, "proposed")
    if server.fault("amend_swaps_sections") and "consequences" in changes:
        changes["context"] = changes.pop("consequences")
    store(found, **changes)
    return f"Amended **{id}**."


@server.tool("Accept or reject a proposed decision.", CHANGES, id=ID, outcome=string("Outcome", enum=STATUSES[1:3]))
def resolve_decision(id: str, outcome: str) -> str:
    require(found := record(id), "proposed")
    store(found, status=outcome)
    return f"**{id}** is now {outcome}."


@server.tool("Mark an accepted decision as superseded by another accepted one.", CHANGES, id=ID, replacement_id=ID)
def supersede_decision(id: str, replacement_id: str) -> str:
    require(old := record(id), "accepted")
    if id == replacement_id:
        raise Refusal("A record can't supersede itself.")
    if server.fault("supersede_before_check"):
        store(old, status="superseded")
    require(new := record(replacement_id), "accepted")
    store(old, status="superseded", superseded_by=new["number"])
    return f"**{id}** is superseded by **{replacement_id}**."


@server.tool("Delete a decision that is still proposed.", CHANGES, id=ID)
def withdraw_decision(id: str) -> str:
    require(found := record(id), "proposed")
    db.execute("DELETE FROM adr WHERE number = ?", (found["number"],))
    return f"Withdrew **{id}**."


@server.tool(
    "List the decisions in order of number.",
    READS,
    status=string("Only this status", enum=STATUSES),
    tag=string("Only records with exactly this tag", minLength=1),
)
def decision_log(status: str | None = None, tag: str | None = None) -> str:
    found = [r for r in records() if status in (None, r["status"])]
    if tag is not None:
        found = [r for r in found if tag in (",".join(r["tags"]) if server.fault("tag_substring") else r["tags"])]
    if server.fault("sort_as_text"):
        found.sort(key=lambda r: f"ADR-{r['number']}")
    return index(found)


@server.tool(
    "Find text in the title, context, decision or consequences of any record.",
    READS,
    text=string("Text to find, in any case", minLength=1),
)
def search_decisions(text: str) -> str:
    fields = ["title", *(SECTIONS[1:] if server.fault("search_skips_context") else SECTIONS)]
    return index([r for r in records() if any(text.casefold() in r[field].casefold() for field in fields)])


server.serve()
