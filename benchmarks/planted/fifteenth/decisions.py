"""Architecture decision records, one Markdown file each in the working folder, with Markdown replies and no hints."""

import re
from pathlib import Path

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "number_from_count": (["propose_decision"], "After a withdrawal, a new record takes the number of a living one."),
    "amend_eats_rest": (["amend_section"], "Amending a section drops the sections that follow it."),
    "ratify_replaces_word": (["ratify_decision"], "The word 'proposed' becomes 'accepted' in the title and text too."),
    "supersede_half_done": (["supersede_decision"], "An unknown successor is refused after the old record is marked."),
    "range_drops_last": (["read_decision"], "A range of lines leaves out its last line."),
    "search_is_regex": (["search_decisions"], "The phrase is used as a regular expression."),
    "title_cut_at_colon": (
        ["list_decisions", "search_decisions", "propose_decision"],
        "The index cuts a title at its first colon.",
    ),
}
server = Server("decisions", FAULTS)
FOLDER = Path("docs/adr")
SECTIONS = ["context", "decision", "consequences"]
ID = string("The record's id, such as ADR-0001.", pattern=r"^ADR-[0-9]{4}$")
STATUS = string("Only records with this status.", enum=["proposed", "accepted", "superseded"])


def ids() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("ADR-*.md"))


def read(id: str) -> str:
    if id not in ids():
        raise Refusal(f"There is no record {id}.")
    return (FOLDER / f"{id}.md").read_bytes().decode()


def parse(id: str) -> Json:
    head, *parts = read(id).removesuffix("\n").split("\n\n## ")
    title, _, status = head.split("\n")
    sections = {name.lower(): text for name, text in (part.split("\n", 1) for part in parts)}
    return {"title": title.removeprefix(f"# {id}: "), "status": status.removeprefix("Status: "), **sections}


def save(id: str, record: Json) -> None:
    if any(re.search(r"^## ", record.get(name, ""), re.MULTILINE) for name in SECTIONS):
        raise Refusal("A section cannot hold a level 2 heading. Use ### instead.")
    body = "".join(f"\n\n## {name.title()}\n{record[name]}" for name in SECTIONS if name in record)
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{id}.md").write_bytes(f"# {id}: {record['title']}\n\nStatus: {record['status']}{body}\n".encode())


def index(found: list[str]) -> str:
    lines = []
    for id in found:
        record = parse(id)
        title = record["title"].split(":")[0] if server.fault("title_cut_at_colon") else record["title"]
        lines.append(f"- **{id}** {title} ({record['status']})")
    return "\n".join([f"## Records: {len(lines)}", *lines])


@server.tool(
    "Write a new decision record to docs/adr, with the status proposed.",
    title=string("A title of one line.", minLength=1, pattern=r"^[^\r\n]+$"),
    context=string("The forces at play."),
    decision=string("What was decided."),
    consequences=string("What follows from it.", default=""),
)
def propose_decision(title: str, context: str, decision: str, consequences: str) -> str:
    last = len(ids()) if server.fault("number_from_count") else max((int(id[4:]) for id in ids()), default=0)
    id = f"ADR-{last + 1:04}"
    sections = {"context": context, "decision": decision, "consequences": consequences}
    save(id, {"title": title, "status": "proposed", **sections})
    return f"Created **{id}**."


@server.tool(
    "Read a record's Markdown, whole or a range of lines.",
    id=ID,
    start_line=integer("The first line, counted from 1.", minimum=1, default=1),
    end_line=integer("The last line, inclusive.", minimum=1),
)
def read_decision(id: str, start_line: int, end_line: int | None = None) -> str:
    if end_line and server.fault("range_drops_last"):
        end_line -= 1
    return "\n".join(read(id).split("\n")[start_line - 1 : end_line])


@server.tool(
    "Replace the text of one section. The other sections stay as they are.",
    id=ID,
    section=string("The section to replace.", enum=SECTIONS),
    text=string("Its new text."),
)
def amend_section(id: str, section: str, text: str) -> str:
    record = parse(id) | {section: text}
    if server.fault("amend_eats_rest"):
        record = {key: value for key, value in record.items() if key not in SECTIONS[SECTIONS.index(section) + 1 :]}
    save(id, record)
    return f"Amended the {section} of **{id}**."


@server.tool("Change a record's status from proposed to accepted.", id=ID)
def ratify_decision(id: str) -> str:
    record = parse(id)
    if record["status"] != "proposed":
        raise Refusal(f"{id} is already {record['status']}.")
    if server.fault("ratify_replaces_word"):
        record = {key: value.replace("proposed", "accepted") for key, value in record.items()}
    save(id, record | {"status": "accepted"})
    return f"**{id}** is accepted."


@server.tool("Mark a record as superseded by another. Both must exist.", id=ID, successor_id=ID)
def supersede_decision(id: str, successor_id: str) -> str:
    if id == successor_id:
        raise Refusal("A record cannot supersede itself.")
    if not server.fault("supersede_half_done"):
        read(successor_id)
    save(id, parse(id) | {"status": f"superseded by {successor_id}"})
    return f"**{id}** is superseded by **{successor_id}** ({parse(successor_id)['title']})."


@server.tool("Withdraw a record, which deletes its file.", id=ID)
def withdraw_decision(id: str) -> str:
    read(id)
    (FOLDER / f"{id}.md").unlink()
    return f"Deleted **{id}**."


@server.tool("List the records by number, each with its full title and status.", status=STATUS)
def list_decisions(status: str = "") -> str:
    return index([id for id in ids() if parse(id)["status"].startswith(status)])


@server.tool("Find the records that contain a phrase, in any case.", phrase=string("Plain text.", minLength=1))
def search_decisions(phrase: str) -> str:
    pattern = phrase if server.fault("search_is_regex") else re.escape(phrase)
    return index([id for id in ids() if re.search(pattern, read(id), re.IGNORECASE)])


server.serve()
