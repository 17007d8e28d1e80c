"""Architecture decision records, stored as one JSON file each and shown as Markdown."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, now, read_json, string, write_json

FAULTS = {}
server = Server("adr-log", FAULTS, "A decided record is never rewritten. To change course, supersede it.")

HOME = Path.home() / ".adr-log"
STATUSES = ["proposed", "accepted", "rejected", "superseded"]
SECTIONS = ["context", "decision", "consequences"]
ADR = string("Record ID, such as ADR-0001", pattern="^ADR-[0-9]{4,8}$")


def load(adr: str, *allowed: str) -> Json:
    record = read_json(HOME / f"{adr}.json", None)
    if record is None:
        raise Refusal(f"{adr} does not exist.")
    if allowed and record["status"] not in allowed:
        raise Refusal(f"{adr} is {record['status']}; it must be {' or '.join(allowed)} for that.")
    return record


def store(record: Json, event: str) -> None:
    record["log"].append(f"{now()[:10]}: {event}")
    write_json(HOME / f"{record['id']}.json", record)


def records() -> list[Json]:
    return sorted((load(path.stem) for path in HOME.glob("ADR-*.json")), key=lambda record: int(record["id"][4:]))


def cell(text: str) -> str:
    return text.replace("|", "\\|").replace("\n", " ").replace("\r", " ")


@server.tool(
    "Propose a new architecture decision.",
    ADDS,
    title=string("Short title", minLength=1, maxLength=120),
    context=string("The problem and its constraints", minLength=1),
    decision=string("What is to be done", minLength=1),
    consequences=string("Trade-offs", default=""),
)
def adr_propose(title: str, context: str, decision: str, consequences: str) -> str:
    number = read_json(HOME / "counter.json", 0) + 1
    write_json(HOME / "counter.json", number)
    record = {
        "id": f"ADR-{number:04}",
        "title": title,
        "status": "proposed",
        "context": context,
        "decision": decision,
        "consequences": consequences,
        "log": [],
    }
    store(record, "Proposed")
    return f"Proposed **{record['id']}**: {title}"


@server.tool("Read a record with its log.", READS, adr=ADR)
def adr_read(adr: str) -> str:
    record = load(adr)
    parts = [f"# {adr}: {record['title']}", f"**Status:** {record['status']}"]
    parts += [f"## {name.title()}\n\n{record[name] or '_None recorded._'}" for name in SECTIONS]
    return "\n\n".join([*parts, "## Log", "\n".join(f"- {line}" for line in record["log"])])


@server.tool(
    "Show the table of contents.",
    READS,
    status=string("Only records with this status", enum=STATUSES),
    order=string("Sort order", enum=["oldest", "newest"], default="oldest"),
)
def adr_index(order: str, status: str | None = None) -> str:
    rows = [f"| {r['id']} | {cell(r['title'])} | {r['status']} |" for r in records() if status in (None, r["status"])]
    if order == "newest":
        rows.reverse()
    return "\n".join(["| ID | Title | Status |", "|---|---|---|", *rows]) if rows else "No records."


@server.tool(
    "Search titles and sections, and show the first match in each record.",
    READS,
    text=string("Literal text, in any case", minLength=1),
)
def adr_grep(text: str) -> str:
    lines = []
    for record in records():
        for name in ("title", *SECTIONS):
            if match := re.search(re.escape(text), record[name], re.IGNORECASE):
                excerpt = record[name][max(0, match.start() - 30) : match.end() + 30]
                lines.append(f"- **{record['id']}** ({name}): …{' '.join(excerpt.split())}…")
                break
    return "\n".join(lines) or "No matches."


@server.tool(
    "Rewrite the title or one section of a record that is still proposed.",
    IDEMPOTENT,
    adr=ADR,
    section=string("Part to replace", enum=["title", *SECTIONS]),
    text=string("New text", minLength=1),
)
def adr_amend(adr: str, section: str, text: str) -> str:
    record = load(adr, "proposed")
    if section == "title" and len(text) > 120:
        raise Refusal("A title has at most 120 characters.")
    if record[section] == text:
        return f"**{adr}** already says that."
    store(record | {section: text}, f"Amended {section}")
    return f"Amended the {section} of **{adr}**."


@server.tool(
    "Accept or reject a proposed record.",
    CHANGES,
    adr=ADR,
    outcome=string("The verdict", enum=["accepted", "rejected"]),
    reason=string("Why; required to reject", default=""),
)
def adr_decide(adr: str, outcome: str, reason: str) -> str:
    record = load(adr, "proposed")
    if outcome == "rejected" and not reason.strip():
        raise Refusal("Give a reason for the rejection.")
    store(record | {"status": outcome}, outcome.title() + (f" ({reason})" if reason else ""))
    return f"**{adr}** is now {outcome}."


@server.tool(
    "Replace an accepted record with another. The replacement is accepted if it was only proposed.",
    CHANGES,
    adr=ADR,
    replacement=ADR | {"description": "ID of the record that takes its place"},
)
def adr_supersede(adr: str, replacement: str) -> str:
    if adr == replacement:
        raise Refusal("A record cannot supersede itself.")
    old, new = load(adr, "accepted"), load(replacement, "proposed", "accepted")
    store(new | {"status": "accepted"}, f"Accepted in place of {adr}")
    store(old | {"status": "superseded"}, f"Superseded by {replacement}")
    return f"**{replacement}** supersedes **{adr}**."


@server.tool("Withdraw a proposal, deleting it. Its number is not reused.", CHANGES, adr=ADR)
def adr_withdraw(adr: str) -> str:
    load(adr, "proposed")
    (HOME / f"{adr}.json").unlink()
    return f"Withdrew **{adr}**."


server.serve()
