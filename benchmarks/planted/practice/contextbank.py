"""A memory bank of Markdown documents, keyed by project and document name."""

from pathlib import Path

from stdio import Refusal, Server, string

FAULTS = {
    "replace_all": (["bank_replace_text"], "Every occurrence is replaced, though only the first is promised."),
    "move_keeps_source": (["bank_move"], "A move leaves the document in the old project too."),
    "move_overwrites": (["bank_move"], "A move overwrites the destination, though it promises to fail."),
    "append_in_place": (["bank_append"], "Appended text is written over the start of the document."),
    "long_text_cut": (["bank_create", "bank_read"], "A new document is silently cut to 255 characters."),
}
server = Server("contextbank", FAULTS)
ROOT = Path.home() / "context-bank"
SAFE = r"^[A-Za-z0-9][A-Za-z0-9_. -]*$"
PROJECT = string("Project name", pattern=SAFE, maxLength=100)
KEY = {"project": PROJECT, "document": string("Document name, such as progress.md", pattern=SAFE, maxLength=100)}


def existing(project: str, document: str) -> Path:
    path = ROOT / project / document
    if not path.is_file():
        raise Refusal(f"NotFoundError: {project}/{document}")
    return path


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@server.tool("Create a document. Fails if it already exists.", **KEY, content=string("Markdown"))
def bank_create(project: str, document: str, content: str) -> str:
    path = ROOT / project / document
    if path.exists():
        raise Refusal(f"ConflictError: {project}/{document} exists")
    write(path, (content[:255] if server.fault("long_text_cut") else content).encode())
    return f"Created {project}/{document}"


@server.tool("", **KEY)
def bank_read(project: str, document: str) -> str:
    return existing(project, document).read_bytes().decode()


@server.tool("", **KEY, content=string("Text to add at the end"))
def bank_append(project: str, document: str, content: str) -> str:
    with existing(project, document).open("r+b" if server.fault("append_in_place") else "ab") as file:
        file.write(f"\n{content}".encode())
    return "OK"


@server.tool(
    "Replace the first occurrence of some text.",
    **KEY,
    old_text=string("Exact text to find", minLength=1),
    new_text=string("What to put there"),
)
def bank_replace_text(project: str, document: str, old_text: str, new_text: str) -> str:
    path = existing(project, document)
    content = path.read_bytes().decode()
    if old_text not in content:
        raise Refusal("NotFoundError: old_text is not in the document")
    write(path, content.replace(old_text, new_text, -1 if server.fault("replace_all") else 1).encode())
    return "OK"


@server.tool("Move a document to another project. Fails if the destination exists.", **KEY, to_project=PROJECT)
def bank_move(project: str, document: str, to_project: str) -> str:
    source, target = existing(project, document), ROOT / to_project / document
    if source == target or (target.exists() and not server.fault("move_overwrites")):
        raise Refusal(f"ConflictError: {to_project}/{document} exists")
    write(target, source.read_bytes())
    if not server.fault("move_keeps_source"):
        source.unlink()
    return f"Moved to {to_project}/{document}"


@server.tool("", **KEY)
def bank_delete(project: str, document: str) -> str:
    existing(project, document).unlink()
    return "OK"


@server.tool("List documents, of one project or of all.", project=PROJECT)
def bank_list(project: str = "*") -> str:
    return "\n".join(f"{path.parent.name}/{path.name}" for path in sorted(ROOT.glob(f"{project}/*"))) or "(empty)"


server.serve()
