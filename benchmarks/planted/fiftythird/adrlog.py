"""Architecture decision records, one JSON file each, with replies in plain sentences."""

from datetime import date
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, read_json, string, strings, write_json

FAULTS = {
    "number_from_count": (["propose_decision"], "The number is the count plus one: after a withdrawal it overwrites."),
    "alternatives_dropped": (["propose_decision"], "Only the first of the alternatives is stored."),
    "accepted_editable": (["reword_decision"], "Accepted records can be reworded, against the description."),
    "supersede_before_check": (["supersede_decision"], "The old record is marked even if the replacement is refused."),
    "until_exclusive": (["decision_log"], "Decisions dated on the until day are left out."),
    "search_skips_context": (["find_decisions"], "The context is not searched."),
}
server = Server("adr-log", FAULTS, "Keeps architecture decision records on disk. Propose one, then rule on it.")

FOLDER = Path.home() / ".adr-log"
REF = string("Record id, such as ADR-0001", pattern="^ADR-[0-9]{4}$")
STATUSES = ["proposed", "accepted", "rejected", "superseded"]


def records() -> list[Json]:
    return [read_json(path, {}) for path in sorted(FOLDER.glob("ADR-*.json"))]


def opened(adr: str) -> Json:
    if record := read_json(FOLDER / f"{adr}.json", None):
        return record
    raise Refusal(f"There is no record {adr}.")


def keep(record: Json) -> None:
    write_json(FOLDER / f"{record['id']}.json", record)


def listing(found: list[Json]) -> str:
    if not found:
        return "No decisions match."
    lines = [f"{record['id']} [{record['status']}] {record['title']} ({record['date']})" for record in found]
    return "\n".join([f"Found {len(found)} decision(s):", *lines])


@server.tool(
    "Write down a new decision with the status proposed.",
    ADDS,
    title=string("One-line title", minLength=1),
    decision=string("What we will do", minLength=1),
    context=string("Why a decision is needed", default=""),
    alternatives=strings("Other options that were considered", default=[]),
    decided_on=string("Date of the decision; today if omitted", format="date"),
)
def propose_decision(title: str, decision: str, context: str, alternatives: list[str], decided_on: str = "") -> str:
    last = len(records()) if server.fault("number_from_count") else read_json(FOLDER / "counter.json", 0)
    write_json(FOLDER / "counter.json", last + 1)
    if server.fault("alternatives_dropped"):
        alternatives = alternatives[:1]
    record = {"id": f"ADR-{last + 1:04}", "title": title, "status": "proposed", "decision": decision}
    keep(record | {"context": context, "alternatives": alternatives, "date": decided_on or date.today().isoformat()})
    return f"Recorded {record['id']}: {title}"


@server.tool("Read a decision record in full.", READS, adr=REF)
def read_decision(adr: str) -> str:
    record = opened(adr)
    lines = [f"{adr}: {record['title']}"]
    for field in ("status", "date", "context", "decision", "reason", "superseded_by"):
        if record.get(field):
            lines.append(f"{field.replace('_', ' ').capitalize()}: {record[field]}")
    return "\n".join(lines + [f"Alternative considered: {option}" for option in record["alternatives"]])


@server.tool(
    "Edit the text of a proposal. Only records that are still proposed can be edited.",
    CHANGES,
    adr=REF,
    title=string("New title", minLength=1),
    decision=string("New decision text", minLength=1),
    context=string("New context"),
)
def reword_decision(adr: str, **changes: str) -> str:
    record = opened(adr)
    editable = ("proposed", "accepted") if server.fault("accepted_editable") else ("proposed",)
    if record["status"] not in editable:
        raise Refusal(f"{adr} is {record['status']} and can no longer be edited.")
    keep(record | changes)
    return f"{adr} has been updated."


@server.tool(
    "Accept or reject a proposed decision.",
    CHANGES,
    adr=REF,
    verdict=string("The outcome", enum=["accepted", "rejected"]),
    reason=string("Why", default=""),
)
def rule_on_decision(adr: str, verdict: str, reason: str) -> str:
    record = opened(adr)
    if record["status"] != "proposed":
        raise Refusal(f"{adr} is already {record['status']}.")
    keep(record | {"status": verdict, "reason": reason})
    return f"{adr} is now {verdict}."


@server.tool(
    "Mark a decision as superseded by another, which must be accepted.",
    CHANGES,
    adr=REF,
    replacement=REF | {"description": "Id of the record that replaces it"},
)
def supersede_decision(adr: str, replacement: str) -> str:
    marked = opened(adr) | {"status": "superseded", "superseded_by": replacement}
    if adr == replacement:
        raise Refusal("A decision cannot supersede itself.")
    if server.fault("supersede_before_check"):
        keep(marked)
    if opened(replacement)["status"] != "accepted":
        raise Refusal(f"{replacement} is not an accepted decision.")
    keep(marked)
    return f"{adr} is now superseded by {replacement}."


@server.tool("Delete a record that is still only proposed.", CHANGES, adr=REF)
def withdraw_decision(adr: str) -> str:
    if opened(adr)["status"] != "proposed":
        raise Refusal(f"{adr} is part of the history and cannot be withdrawn.")
    (FOLDER / f"{adr}.json").unlink()
    return f"{adr} was withdrawn and deleted."


@server.tool(
    "List decisions in numerical order.",
    READS,
    status=string("Only this status", enum=STATUSES),
    since=string("Dated on or after this day", format="date"),
    until=string("Dated on or before this day", format="date"),
)
def decision_log(status: str | None = None, since: str = "0001-01-01", until: str = "9999-12-31") -> str:
    found = [record for record in records() if status in (None, record["status"]) and since <= record["date"] <= until]
    if server.fault("until_exclusive"):
        found = [record for record in found if record["date"] < until]
    return listing(found)


@server.tool("Search the title, context and decision text.", READS, phrase=string("Text to look for", minLength=1))
def find_decisions(phrase: str) -> str:
    fields = ["title", "decision"] if server.fault("search_skips_context") else ["title", "context", "decision"]
    return listing([r for r in records() if any(phrase.casefold() in r[field].casefold() for field in fields)])


server.serve()
