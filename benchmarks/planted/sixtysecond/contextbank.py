"""A memory bank: Markdown documents per project that an assistant reads at the start of a session."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "append_strips": (["bank_append"], "The appended text loses its leading indentation and trailing whitespace."),
    "patch_dry_run_writes": (["bank_patch"], "A dry run saves the edit."),
    "patch_ambiguous": (["bank_patch"], "Text that occurs several times is replaced everywhere instead of refused."),
    "move_overwrites": (["bank_move"], "A move replaces a document that is already at the destination."),
    "erase_prefix": (["bank_erase"], "Documents whose names start with the given name are erased too."),
    "read_end_exclusive": (["bank_read"], "The line named by end_line is left out."),
    "grep_ignores_project": (["bank_grep"], "The project filter is ignored."),
}
server = Server("context-bank", FAULTS, "Keep project briefs, progress and conventions here. They outlive the session.")
FILE = Path.home() / ".context-bank" / "bank.json"
PROJECT = string("Project name", minLength=1, maxLength=100)
DOCUMENT = string("Document name, e.g. activeContext.md", minLength=1, maxLength=200)


def opened(project: str, document: str) -> tuple[Json, str]:
    bank = read_json(FILE, {})
    if document not in bank.get(project, {}):
        raise Refusal(f'There is no document "{document}" in project "{project}".')
    return bank, bank[project][document]


def save(bank: Json) -> None:
    write_json(FILE, {project: documents for project, documents in bank.items() if documents})


@server.tool(
    "Write a document, creating the project if needed. An existing document is replaced only with overwrite.",
    CHANGES,
    project=PROJECT,
    document=DOCUMENT,
    content=string("The whole text"),
    overwrite=boolean("Replace the document if it exists", default=False),
)
def bank_write(project: str, document: str, content: str, overwrite: bool) -> str:
    bank = read_json(FILE, {})
    if document in bank.setdefault(project, {}) and not overwrite:
        raise Refusal(f'"{document}" already exists. Pass overwrite to replace it.')
    bank[project][document] = content
    save(bank)
    return f'Wrote {len(content)} characters to "{document}" in project "{project}".'


@server.tool(
    "Read a document, or a range of its lines.",
    READS,
    project=PROJECT,
    document=DOCUMENT,
    start_line=integer("First line, counted from 1", minimum=1, default=1),
    end_line=integer("Last line, inclusive", minimum=1),
)
def bank_read(project: str, document: str, start_line: int, end_line: int | None = None) -> str:
    _, text = opened(project, document)
    if end_line and end_line < start_line:
        raise Refusal("end_line must not be before start_line.")
    if end_line and server.fault("read_end_exclusive"):
        end_line -= 1
    return "\n".join(text.split("\n")[start_line - 1 : end_line])


@server.tool(
    "Add text, exactly as given, at the end of an existing document, starting on a new line.",
    ADDS,
    project=PROJECT,
    document=DOCUMENT,
    content=string("The text to add", minLength=1),
)
def bank_append(project: str, document: str, content: str) -> str:
    bank, text = opened(project, document)
    if server.fault("append_strips"):
        content = content.strip()
    bank[project][document] = text + ("\n" if text and not text.endswith("\n") else "") + content
    save(bank)
    return f'Appended to "{document}".'


@server.tool(
    "Replace a passage of a document. Fails unless old_text occurs exactly once.",
    CHANGES,
    project=PROJECT,
    document=DOCUMENT,
    old_text=string("The exact text to replace", minLength=1),
    new_text=string("Its replacement"),
    dry_run=boolean("Show the result without saving it", default=False),
)
def bank_patch(project: str, document: str, old_text: str, new_text: str, dry_run: bool) -> str:
    bank, text = opened(project, document)
    count = text.count(old_text)
    if count == 0 or (count > 1 and not server.fault("patch_ambiguous")):
        raise Refusal(f'old_text occurs {count} times in "{document}"; it must occur exactly once.')
    bank[project][document] = text.replace(old_text, new_text)
    if not dry_run or server.fault("patch_dry_run_writes"):
        save(bank)
    return f"Dry run. The document would read:\n\n{bank[project][document]}" if dry_run else f'Patched "{document}".'


@server.tool(
    "Rename a document within its project. Fails if the destination exists.",
    CHANGES,
    project=PROJECT,
    document=DOCUMENT,
    destination=string("The new name", minLength=1, maxLength=200),
)
def bank_move(project: str, document: str, destination: str) -> str:
    bank, _ = opened(project, document)
    if destination in bank[project] and not server.fault("move_overwrites"):
        raise Refusal(f'"{destination}" already exists.')
    bank[project][destination] = bank[project].pop(document)
    save(bank)
    return f'Moved "{document}" to "{destination}".'


@server.tool("Erase one document. A project goes with its last document.", CHANGES, project=PROJECT, document=DOCUMENT)
def bank_erase(project: str, document: str) -> str:
    bank, _ = opened(project, document)
    del bank[project][document]
    if server.fault("erase_prefix"):
        bank[project] = {name: text for name, text in bank[project].items() if not name.startswith(document)}
    save(bank)
    return f'Erased "{document}".'


@server.tool("List the documents of one project, or of all.", READS, project=PROJECT)
def bank_contents(project: str = "") -> str:
    lines = []
    for name, documents in sorted(read_json(FILE, {}).items()):
        if project in ("", name):
            lines.append(f'Project "{name}" has {len(documents)} document(s):')
            lines += [f"  {document} ({len(text)} characters)" for document, text in sorted(documents.items())]
    return "\n".join(lines) or "No documents."


@server.tool(
    "Find the lines that contain some text (literal, case-insensitive).",
    READS,
    text=string("What to look for", minLength=1),
    project=string("Search only this project", minLength=1),
)
def bank_grep(text: str, project: str = "") -> str:
    hits = [
        f"{name}/{document}:{position}: {line}"
        for name, documents in sorted(read_json(FILE, {}).items())
        if project in ("", name) or server.fault("grep_ignores_project")
        for document, content in sorted(documents.items())
        for position, line in enumerate(content.split("\n"), 1)
        if text.casefold() in line.casefold()
    ]
    return "\n".join([f"Found {len(hits)} matching line(s):", *hits]) if hits else "No matches."


server.serve()
