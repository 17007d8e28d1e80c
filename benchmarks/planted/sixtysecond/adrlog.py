"""Architecture decision records, one JSON file each, presented as Markdown."""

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
    integer,
    now,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "number_from_count": (["propose_decision"], "The number is the file count plus 1: after a discard, it overwrites."),
    "amend_drops_tags": (["amend_decision"], "An amendment that leaves out the tags empties them."),
    "amend_accepted": (["amend_decision"], "Accepted decisions can be amended, though they are said to be frozen."),
    "supersede_half_done": (["supersede_decision"], "With an unknown successor it fails, but the old one is retired."),
    "remark_replaces": (["add_remark"], "A new remark replaces the earlier ones."),
    "tag_substring": (["decision_index"], "The tag filter also matches tags that merely contain the one asked for."),
    "search_skips_consequences": (["search_decisions"], "The consequences section is not searched."),
}
server = Server("adr-log", FAULTS, "Consult the log before changing the architecture. It is kept in ~/.adr-log.")
FOLDER = Path.home() / ".adr-log"
SECTIONS = ("context", "decision", "consequences")
NUMBER = integer("The ADR's number, e.g. 7 for ADR-0007", minimum=1)
FIELDS = {
    "title": string("A short title", minLength=1, maxLength=200),
    "context": string("The problem and the forces at play"),
    "decision": string("What will be done", minLength=1),
    "consequences": string("What becomes easier or harder"),
    "tags": strings("Areas affected, e.g. database"),
}


def path_of(number: int) -> Path:
    return FOLDER / "records" / f"{number:04}.json"


def load(number: int) -> Json:
    if record := read_json(path_of(number), None):
        return record
    raise Refusal(f"ADR-{number:04} does not exist.")


def save(record: Json) -> None:
    write_json(path_of(record["number"]), record)


def records() -> list[Json]:
    found = [read_json(path, None) for path in (FOLDER / "records").glob("*.json")]
    return sorted(found, key=lambda record: record["number"])


def heading(record: Json) -> str:
    return f"ADR-{record['number']:04}: {record['title']}"


def index_of(found: list[Json]) -> str:
    lines = [f"- **{heading(record)}** ({record['status']})" for record in found]
    return "\n".join([f"## Decisions ({len(found)})", "", *lines]) if found else "No decisions found."


@server.tool("Write a new ADR. It gets the next number and the status proposed.", ADDS, **FIELDS)
def propose_decision(
    title: str, decision: str, context: str = "", consequences: str = "", tags: list[str] | None = None
) -> str:
    number = read_json(FOLDER / "counter.json", 0) + 1
    write_json(FOLDER / "counter.json", number)
    if server.fault("number_from_count"):
        number = len(records()) + 1
    record = {"number": number, "title": title, "status": "proposed", "date": now()[:10], "tags": tags or []}
    record |= {"context": context, "decision": decision, "consequences": consequences, "remarks": []}
    save(record)
    return f"Created **{heading(record)}** (number {number})."


@server.tool("Show one ADR in full, with its remarks.", READS, number=NUMBER)
def show_decision(number: int) -> str:
    record = load(number)
    lines = [f"# {heading(record)}", "", f"- Status: {record['status']}", f"- Date: {record['date']}"]
    if record["tags"]:
        lines.append(f"- Tags: {', '.join(record['tags'])}")
    if "successor" in record:
        lines.append(f"- Superseded by: ADR-{record['successor']:04}")
    for section in SECTIONS:
        lines += ["", f"## {section.title()}", "", record[section]]
    if record["remarks"]:
        lines += ["", "## Remarks", "", *(f"- {remark}" for remark in record["remarks"])]
    return "\n".join(lines)


@server.tool(
    "Change the given parts of a proposed ADR. Once accepted, rejected or superseded, its text is frozen.",
    IDEMPOTENT,
    number=NUMBER,
    **FIELDS,
)
def amend_decision(number: int, **changes: Any) -> str:
    record = load(number)
    editable = ("proposed", "accepted") if server.fault("amend_accepted") else ("proposed",)
    if record["status"] not in editable:
        raise Refusal(f"ADR-{number:04} is {record['status']} and can no longer be amended.")
    if server.fault("amend_drops_tags"):
        changes.setdefault("tags", [])
    save(record | changes)
    return f"Amended **{heading(record | changes)}**."


@server.tool(
    "Accept or reject a proposed ADR.",
    CHANGES,
    number=NUMBER,
    outcome=string("The result of the review", enum=["accepted", "rejected"]),
)
def settle_decision(number: int, outcome: str) -> str:
    record = load(number)
    if record["status"] != "proposed":
        raise Refusal(f"ADR-{number:04} is already {record['status']}.")
    save(record | {"status": outcome})
    return f"**{heading(record)}** is now {outcome}."


@server.tool(
    "Mark an ADR as superseded by another one, which must exist.",
    CHANGES,
    number=NUMBER,
    successor=integer("The number of the ADR that replaces it", minimum=1),
)
def supersede_decision(number: int, successor: int) -> str:
    record = load(number)
    if number == successor:
        raise Refusal("An ADR cannot supersede itself.")
    if record["status"] == "superseded":
        raise Refusal(f"ADR-{number:04} is already superseded.")
    if server.fault("supersede_half_done"):
        save(record | {"status": "superseded"})
    newer = load(successor)
    save(record | {"status": "superseded", "successor": successor})
    return f"**{heading(record)}** is superseded by **{heading(newer)}**."


@server.tool("Append a remark to an ADR of any status.", ADDS, number=NUMBER, text=string("The remark", minLength=1))
def add_remark(number: int, text: str) -> str:
    record = load(number)
    record["remarks"] = [text] if server.fault("remark_replaces") else [*record["remarks"], text]
    save(record)
    return f"Remark added to ADR-{number:04}."


@server.tool("Delete an ADR that is still proposed and supersedes no other.", CHANGES, number=NUMBER)
def discard_proposal(number: int) -> str:
    if load(number)["status"] != "proposed":
        raise Refusal("Only proposed ADRs can be discarded.")
    if any(record.get("successor") == number for record in records()):
        raise Refusal(f"ADR-{number:04} supersedes another ADR and must stay.")
    path_of(number).unlink()
    return f"Discarded ADR-{number:04}."


@server.tool(
    "List the ADRs in order of number.",
    READS,
    status=string("Only this status", enum=["proposed", "accepted", "rejected", "superseded"]),
    tag=string("Only ADRs that have exactly this tag", minLength=1),
)
def decision_index(status: str = "", tag: str = "") -> str:
    found = [record for record in records() if status in ("", record["status"])]
    if tag and server.fault("tag_substring"):
        return index_of([record for record in found if tag in ",".join(record["tags"])])
    return index_of([record for record in found if not tag or tag in record["tags"]])


@server.tool(
    "Find ADRs by text in the title, context, decision or consequences, ignoring case.",
    READS,
    query=string("The text to look for", minLength=1),
)
def search_decisions(query: str) -> str:
    parts = ("title", *(SECTIONS[:2] if server.fault("search_skips_consequences") else SECTIONS))
    return index_of([each for each in records() if any(query.casefold() in each[part].casefold() for part in parts)])


server.serve()
