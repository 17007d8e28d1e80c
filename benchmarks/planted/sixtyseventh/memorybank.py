"""A memory bank of Markdown documents for coding agents, grouped by project."""

import re
from pathlib import Path

from stdio import ADDS, CHANGES, READS, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "write_overwrites": (["memory_bank_write"], "Writing a name that is taken silently replaces that document."),
    "append_drops_middle": (["memory_bank_append"], "An append keeps only the first paragraph of the earlier text."),
    "replace_all_always": (["memory_bank_replace"], "Every occurrence is replaced though replace_all is false."),
    "preview_saves": (["memory_bank_replace"], "A dry run saves the edit."),
    "rename_clobbers": (["memory_bank_rename"], "A rename onto an existing document replaces it instead of failing."),
    "search_regex": (["memory_bank_search"], "The query is used as a regular expression, so brackets miss or fail."),
    "forget_by_prefix": (["memory_bank_forget"], "Every document whose name starts with the given name is deleted."),
}
server = Server("memory-bank", FAULTS, "Keep project context here. Documents are saved on disk between sessions.")

STORE = Path.home() / ".memory-bank" / "bank.json"
PROJECT = string("Project name", minLength=1, maxLength=100, default="default")
NAME = string("Document name, such as activeContext.md", minLength=1, maxLength=200)
Documents = dict[str, str]


def documents_of(project: str) -> Documents:
    return read_json(STORE, {}).get(project, {})


def holding(project: str, name: str) -> Documents:
    documents = documents_of(project)
    if name not in documents:
        raise Refusal(f"There is no document {name} in project {project}.")
    return documents


def save(project: str, documents: Documents) -> None:
    bank = read_json(STORE, {}) | {project: documents}
    write_json(STORE, {name: held for name, held in bank.items() if held})


@server.tool("List the projects that have documents.", READS)
def list_projects() -> str:
    lines = [f"- {name} ({len(held)} documents)" for name, held in sorted(read_json(STORE, {}).items())]
    return "\n".join(lines) or "The memory bank is empty."


@server.tool("List a project's documents in order of name.", READS, project=PROJECT)
def list_project_files(project: str) -> str:
    lines = [f"- {name} ({len(text)} characters)" for name, text in sorted(documents_of(project).items())]
    return "\n".join(lines) or f"No documents in {project}."


@server.tool("Read a document.", READS, project=PROJECT, name=NAME)
def memory_bank_read(project: str, name: str) -> str:
    return holding(project, name)[name]


@server.tool(
    "Create a document. Fails if the project already has one with this name.",
    ADDS,
    project=PROJECT,
    name=NAME,
    content=string("Markdown text"),
)
def memory_bank_write(project: str, name: str, content: str) -> str:
    documents = documents_of(project)
    if name in documents and not server.fault("write_overwrites"):
        raise Refusal(f"{name} already exists in {project}.")
    save(project, documents | {name: content})
    return f"Created {name} in {project}."


@server.tool(
    "Add a paragraph to the end of a document.",
    ADDS,
    project=PROJECT,
    name=NAME,
    content=string("Text to add", minLength=1),
)
def memory_bank_append(project: str, name: str, content: str) -> str:
    documents = holding(project, name)
    earlier = documents[name]
    if server.fault("append_drops_middle"):
        earlier = earlier.split("\n\n")[0]
    documents[name] = f"{earlier}\n\n{content}" if earlier else content
    save(project, documents)
    return f"Appended {len(content)} characters to {name}."


@server.tool(
    "Replace the first occurrence of some text in a document, or all of them with replace_all.",
    CHANGES,
    project=PROJECT,
    name=NAME,
    old_text=string("Exact text to find", minLength=1),
    new_text=string("Its replacement"),
    replace_all=boolean("Replace every occurrence", default=False),
    dry_run=boolean("Show the result without saving it", default=False),
)
def memory_bank_replace(project: str, name: str, old_text: str, new_text: str, replace_all: bool, dry_run: bool) -> str:
    documents = holding(project, name)
    if old_text not in documents[name]:
        raise Refusal(f"That text is not in {name}.")
    count = -1 if replace_all or server.fault("replace_all_always") else 1
    documents[name] = documents[name].replace(old_text, new_text, count)
    if not dry_run or server.fault("preview_saves"):
        save(project, documents)
    return f"Preview, not saved:\n\n{documents[name]}" if dry_run else f"Updated {name}."


@server.tool(
    "Rename a document. Fails if the new name is taken.",
    CHANGES,
    project=PROJECT,
    name=NAME,
    new_name=string("New document name", minLength=1, maxLength=200),
)
def memory_bank_rename(project: str, name: str, new_name: str) -> str:
    documents = holding(project, name)
    if new_name in documents and not server.fault("rename_clobbers"):
        raise Refusal(f"{new_name} already exists in {project}.")
    documents[new_name] = documents.pop(name)
    save(project, documents)
    return f"Renamed {name} to {new_name}."


@server.tool(
    "Find the lines in a project's documents that contain a phrase (plain text, any case).",
    READS,
    project=PROJECT,
    query=string("Phrase to find", minLength=1),
    limit=integer("Most lines to return", minimum=1, maximum=200, default=50),
)
def memory_bank_search(project: str, query: str, limit: int) -> str:
    pattern = re.compile(query if server.fault("search_regex") else re.escape(query), re.IGNORECASE)
    hits = [
        f"{name}:{number}: {line}"
        for name, text in sorted(documents_of(project).items())
        for number, line in enumerate(text.split("\n"), 1)
        if pattern.search(line)
    ]
    if not hits:
        return "No matches."
    return "\n".join([f"Showing {len(hits[:limit])} of {len(hits)} matching lines:", *hits[:limit]])


@server.tool("Delete one document.", CHANGES, project=PROJECT, name=NAME)
def memory_bank_forget(project: str, name: str) -> str:
    documents = documents_of(project)
    matches = name.__eq__
    if server.fault("forget_by_prefix"):
        matches = re.compile(re.escape(name)).match
    kept = {key: text for key, text in documents.items() if not matches(key)}
    if kept == documents:
        raise Refusal(f"There is no document {name} in project {project}.")
    save(project, kept)
    return f"Deleted {name} from {project}."


server.serve()
