"""A memory bank of versioned context documents and numbered decisions for each project."""

import difflib
from pathlib import Path

from stdio import CHANGES, READS, Json, Refusal, Server, boolean, integer, now, read_json, string, write_json

FAULTS = {}
server = Server("memory-bank", FAULTS, "Call load_context when a task starts, and update activeContext when it ends.")
FILE = Path.home() / ".memory-bank" / "banks.json"
SECTIONS = ["projectBrief", "activeContext", "systemPatterns", "techContext", "progress"]
PROJECT = string("Project slug: lowercase letters, digits and hyphens", pattern="^[a-z0-9][a-z0-9-]*$", maxLength=60)
SECTION = string("Which document", enum=SECTIONS)


def opened(project: str, writing: bool = False) -> tuple[Json, Json]:
    banks = read_json(FILE, {})
    if project not in banks:
        raise Refusal(f"No memory bank for '{project}'. Initialize it first.")
    if writing and banks[project]["frozen"]:
        raise Refusal(f"'{project}' is frozen. Unfreeze it to make changes.")
    return banks, banks[project]


def text_at(versions: list[Json], revision: int | None) -> str:
    if revision is None or revision > len(versions):
        raise Refusal(f"Give a revision from 1 to {len(versions)}.")
    return versions[revision - 1]["text"]


@server.tool(
    "Initialize a project's bank with empty documents, freeze it (read-only, cannot be removed), unfreeze it, "
    "or remove it with all it holds.",
    CHANGES,
    action=string("What to do", enum=["initialize", "freeze", "unfreeze", "remove"]),
    project=PROJECT,
)
def manage_bank(action: str, project: str) -> str:
    if action == "initialize":
        banks = read_json(FILE, {})
        if project in banks:
            raise Refusal(f"'{project}' already has a memory bank.")
        documents = {section: [{"text": "", "at": now(), "how": "initialize"}] for section in SECTIONS}
        banks[project] = {"frozen": False, "documents": documents, "decisions": []}
    elif action == "remove":
        banks, _ = opened(project, writing=True)
        del banks[project]
    else:
        banks, bank = opened(project)
        bank["frozen"] = action == "freeze"
    write_json(FILE, banks)
    done = {"initialize": "initialized", "freeze": "frozen", "unfreeze": "unfrozen", "remove": "removed"}
    return f"Memory bank '{project}' {done[action]}."


@server.tool("List the projects that have a memory bank.", READS)
def list_banks() -> str:
    rows = [
        f"| {name} | {'frozen' if bank['frozen'] else 'open'} | "
        f"{sum(bool(versions[-1]['text']) for versions in bank['documents'].values())}/{len(SECTIONS)} |"
        for name, bank in sorted(read_json(FILE, {}).items())
    ]
    return "\n".join(["| Project | State | Documents filled |", "|---|---|---|", *rows]) if rows else "No banks yet."


@server.tool(
    "Replace a document, append a line to it, or revert it to a revision. Every change is a new revision.",
    CHANGES,
    action=string("What to do", enum=["replace", "append", "revert"]),
    project=PROJECT,
    document=SECTION,
    content=string("Markdown, for replace and append"),
    revision=integer("For revert", minimum=1),
)
def edit_document(
    action: str, project: str, document: str, content: str | None = None, revision: int | None = None
) -> str:
    banks, bank = opened(project, writing=True)
    versions = bank["documents"][document]
    if action == "revert":
        content = text_at(versions, revision)
    elif content is None:
        raise Refusal(f"content is required to {action}.")
    elif action == "append" and versions[-1]["text"]:
        content = f"{versions[-1]['text']}\n{content}"
    if content == versions[-1]["text"]:
        return f"{document} is unchanged, still at revision {len(versions)}."
    versions.append({"text": content, "at": now(), "how": action})
    write_json(FILE, banks)
    return f"Saved {document} as revision {len(versions)}."


@server.tool(
    "Read a document, show its history, or diff a revision against the latest.",
    READS,
    action=string("What to show", enum=["read", "history", "diff"]),
    project=PROJECT,
    document=SECTION,
    revision=integer("Needed for diff; read defaults to the latest", minimum=1),
)
def view_document(action: str, project: str, document: str, revision: int | None = None) -> str:
    versions = opened(project)[1]["documents"][document]
    if action == "history":
        return "\n".join(
            f"{number}. {version['at']} {version['how']}, {len(version['text'])} characters"
            for number, version in enumerate(versions, 1)
        )
    if action == "read":
        revision = revision or len(versions)
        return f"# {document} (revision {revision})\n\n{text_at(versions, revision) or '_Empty_'}"
    old, new = text_at(versions, revision).split("\n"), versions[-1]["text"].split("\n")
    return "\n".join(difflib.unified_diff(old, new, f"r{revision}", "latest", lineterm="")) or "No differences."


@server.tool(
    "Record a decision, or supersede one that still stands with a new one.",
    CHANGES,
    action=string("What to do", enum=["record", "supersede"]),
    project=PROJECT,
    summary=string("What was decided", minLength=1),
    rationale=string("Why"),
    number=integer("For supersede: the decision being replaced", minimum=1),
)
def log_decision(action: str, project: str, summary: str, rationale: str = "", number: int | None = None) -> str:
    banks, bank = opened(project, writing=True)
    decisions = bank["decisions"]
    if action == "supersede":
        if number is None or number > len(decisions):
            raise Refusal("Give the number of an existing decision to supersede.")
        if successor := decisions[number - 1]["successor"]:
            raise Refusal(f"Decision #{number} was already superseded by #{successor}.")
        decisions[number - 1]["successor"] = len(decisions) + 1
    decisions.append({"summary": summary, "rationale": rationale, "successor": None})
    write_json(FILE, banks)
    return f"Recorded decision #{len(decisions)}: {summary}"


@server.tool(
    "Load a project's non-empty documents and standing decisions as one Markdown page.",
    READS,
    project=PROJECT,
    include_superseded=boolean("Also show superseded decisions", default=False),
)
def load_context(project: str, include_superseded: bool) -> str:
    bank = opened(project)[1]
    parts = [
        f"## {name}\n{versions[-1]['text']}" for name, versions in bank["documents"].items() if versions[-1]["text"]
    ]
    lines = [
        f"- #{number} {item['summary']}"
        + (f" — {item['rationale']}" if item["rationale"] else "")
        + (f" (superseded by #{item['successor']})" if item["successor"] else "")
        for number, item in enumerate(bank["decisions"], 1)
        if include_superseded or not item["successor"]
    ]
    return "\n\n".join([f"# {project}", *parts, "## Decisions\n" + ("\n".join(lines) or "None yet.")])


server.serve()
