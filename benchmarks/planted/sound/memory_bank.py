"""Per-project memory banks: versioned context files and a progress checklist."""

from pathlib import Path

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, now, read_json, string, write_json

FAULTS = {}
server = Server("memory-bank", FAULTS, "Initialize a project once, then call load_context at the start of each task.")
FILE = Path.home() / ".memory-bank" / "banks.json"
banks = read_json(FILE, {})
CORE = {"projectbrief.md": "Project Brief", "activeContext.md": "Active Context", "techContext.md": "Tech Context"}
PROJECT = string("Project name", minLength=1, maxLength=80)
NAME = string("File name, such as activeContext.md", pattern=r"^[\w.-]+$")


def bank_of(project: str, writing: bool = False) -> Json:
    if project not in banks:
        raise Refusal(f"No memory bank for '{project}'. Run initialize_bank first.")
    if writing and banks[project]["archived"]:
        raise Refusal(f"'{project}' is archived and read-only.")
    return banks[project]


def versions_of(bank: Json, name: str) -> list[Json]:
    if name not in bank["files"]:
        raise Refusal(f"No file named {name}.")
    return bank["files"][name]


def saved(message: str) -> str:
    write_json(FILE, banks)
    return message


def checklist(bank: Json) -> str:
    items = bank["progress"]
    lines = [f"- [{'x' if item['done'] else ' '}] #{item['id']} {item['text']}" for item in items]
    return "\n".join([f"## Progress ({sum(item['done'] for item in items)}/{len(items)} done)", *lines])


@server.tool("Create a project's memory bank with its core files.", ADDS, project=PROJECT, brief=string("Project goal"))
def initialize_bank(project: str, brief: str = "") -> str:
    if project in banks:
        raise Refusal(f"'{project}' already has a memory bank.")
    files = {name: [{"text": f"# {title}\n", "at": now()}] for name, title in CORE.items()}
    files["projectbrief.md"][0]["text"] += brief
    banks[project] = {"archived": False, "files": files, "progress": [], "last_id": 0}
    return saved(f"Initialized **{project}** with {', '.join(CORE)}.")


@server.tool("List the projects.", READS, include_archived=boolean("Also archived ones", default=False))
def list_projects(include_archived: bool) -> str:
    return (
        "\n".join(
            f"- **{name}**: {len(bank['files'])} files{' (archived)' if bank['archived'] else ''}"
            for name, bank in sorted(banks.items())
            if include_archived or not bank["archived"]
        )
        or "_No projects._"
    )


@server.tool(
    "Archive a project (makes it read-only), unarchive it, or delete an archived project with all its contents.",
    CHANGES,
    action=string("What to do", enum=["archive", "unarchive", "delete"]),
    project=PROJECT,
)
def manage_project(action: str, project: str) -> str:
    bank = bank_of(project)
    if action != "delete":
        bank["archived"] = action == "archive"
    elif not bank["archived"]:
        raise Refusal("Archive the project before deleting it.")
    else:
        del banks[project]
    return saved(f"**{project}** is {action}d.")


@server.tool(
    "Change a file. write creates or replaces it, append adds a line, revert copies an old version to a new one, "
    "and delete removes it with its history. Core files cannot be deleted.",
    CHANGES,
    action=string("What to do", enum=["write", "append", "revert", "delete"]),
    project=PROJECT,
    file=NAME,
    content=string("For write and append"),
    version=integer("For revert", minimum=1),
)
def edit_file(action: str, project: str, file: str, content: str | None = None, version: int = 0) -> str:
    bank = bank_of(project, writing=True)
    versions = bank["files"].get(file, []) if action == "write" else versions_of(bank, file)
    if action == "delete":
        if file in CORE:
            raise Refusal(f"{file} is a core file.")
        del bank["files"][file]
        return saved(f"Deleted `{file}`.")
    if action == "revert":
        if not 1 <= version <= len(versions):
            raise Refusal(f"revert needs a version from 1 to {len(versions)}.")
        content = versions[version - 1]["text"]
    elif content is None:
        raise Refusal(f"{action} needs content.")
    elif action == "append":
        content = versions[-1]["text"].removesuffix("\n") + "\n" + content
    bank["files"][file] = [*versions, {"text": content, "at": now()}]
    return saved(f"Saved `{file}` as version {len(versions) + 1}.")


@server.tool(
    "List a project's files, read one, or show its version history.",
    READS,
    action=string("What to do", enum=["list", "read", "history"]),
    project=PROJECT,
    file=NAME,
    version=integer("For read; the latest by default", minimum=1),
)
def view_files(action: str, project: str, file: str = "", version: int = 0) -> str:
    bank = bank_of(project)
    if action == "list":
        return "\n".join(f"- `{name}` (v{len(versions)})" for name, versions in sorted(bank["files"].items()))
    if not file:
        raise Refusal(f"{action} needs a file.")
    versions = versions_of(bank, file)
    if action == "history":
        rows = [f"| {n} | {item['at']} | {len(item['text'])} |" for n, item in enumerate(versions, 1)]
        return "\n".join(["| Version | Saved | Characters |", "|---|---|---|", *reversed(rows)])
    if version > len(versions):
        raise Refusal(f"{file} has only {len(versions)} version(s).")
    return versions[version - 1]["text"]


@server.tool(
    "Keep the project's progress checklist.",
    CHANGES,
    action=string("What to do", enum=["add", "check", "uncheck", "remove", "show"]),
    project=PROJECT,
    text=string("For add", minLength=1),
    item_id=integer("For check, uncheck and remove", minimum=1),
)
def progress(action: str, project: str, text: str = "", item_id: int = 0) -> str:
    bank = bank_of(project, writing=action != "show")
    if action == "show":
        return checklist(bank)
    if action == "add":
        if not text:
            raise Refusal("add needs text.")
        bank["last_id"] += 1
        bank["progress"].append({"id": bank["last_id"], "text": text, "done": False})
        return saved(f"Added item #{bank['last_id']}: {text}")
    if not (item := next((item for item in bank["progress"] if item["id"] == item_id), None)):
        raise Refusal(f"No item #{item_id}." if item_id else f"{action} needs an item_id.")
    if action == "remove":
        bank["progress"].remove(item)
    else:
        item["done"] = action == "check"
    return saved(checklist(bank))


@server.tool("Load the core files and the progress checklist as one document.", READS, project=PROJECT)
def load_context(project: str) -> str:
    bank = bank_of(project)
    return "\n\n---\n\n".join([*(bank["files"][name][-1]["text"] for name in CORE), checklist(bank)])


server.serve()
