"""An in-memory scratch file space for coding agents, with checkpoints."""

import copy

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, boolean, integer, string

FAULTS = {
    "put_strips": (["put_file"], "Whitespace at the start and end of the content is lost."),
    "range_drops_last": (["cat"], "The line named by end_line is left out, though it is inclusive."),
    "patch_partial": (["patch"], "When a later edit fails, the earlier edits stay applied."),
    "preview_writes": (["patch"], "A dry run applies the edits."),
    "mv_clobbers": (["mv"], "A move overwrites a destination that exists."),
    "rm_siblings": (["rm"], "A recursive remove of 'src' also takes 'src2/a' and 'src.txt'."),
    "shallow_checkpoint": (["checkpoint"], "A checkpoint shares its files, so later patches survive a rollback."),
}
server = Server("draftfs", FAULTS, "A virtual scratch space. It never touches the disk, and is gone when you exit.")
PATH = string("Virtual path, such as notes/plan.md", minLength=1, maxLength=300)
files: dict[str, Json] = {}
checkpoints: dict[str, dict[str, Json]] = {}


def tidy(path: str) -> str:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not parts or ".." in parts:
        raise Refusal(f"EINVAL: not a usable path: {path}")
    return "/".join(parts)


def file_at(path: str) -> Json:
    if path not in files:
        raise Refusal(f"ENOENT: no such file: {path}")
    return files[path]


def check_place(path: str) -> None:
    if any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in files):
        raise Refusal(f"EEXIST: a file and a folder can't share a name: {path}")


@server.tool("Write a file, replacing it if it exists.", IDEMPOTENT, path=PATH, content=string("The full text"))
def put_file(path: str, content: str) -> Json:
    path = tidy(path)
    check_place(path)
    files[path] = {"content": content.strip() if server.fault("put_strips") else content}
    return {"path": path, "chars": len(files[path]["content"])}


@server.tool(
    "Read a file, or a range of its lines.",
    READS,
    path=PATH,
    start_line=integer("First line, from 1", minimum=1, default=1),
    end_line=integer("Last line, inclusive", minimum=1),
)
def cat(path: str, start_line: int, end_line: int | None = None) -> Json:
    path = tidy(path)
    lines = file_at(path)["content"].splitlines(keepends=True)
    if end_line and server.fault("range_drops_last"):
        end_line -= 1
    return {"path": path, "content": "".join(lines[start_line - 1 : end_line]), "total_lines": len(lines)}


@server.tool("List all files, or those under a folder, at any depth.", READS, folder=string("Folder", default=""))
def ls(folder: str) -> list[Json]:
    prefix = f"{tidy(folder)}/" if folder.strip("/") not in ("", ".") else ""
    return [{"path": path, "chars": len(files[path]["content"])} for path in sorted(files) if path.startswith(prefix)]


@server.tool("Find lines that contain a literal string.", READS, text=string("Case-sensitive text", minLength=1))
def grep(text: str) -> list[Json]:
    return [
        {"path": path, "line": number, "text": line}
        for path in sorted(files)
        for number, line in enumerate(files[path]["content"].splitlines(), 1)
        if text in line
    ]


EDIT = {
    "type": "object",
    "properties": {"find": string("Text that occurs exactly once", minLength=1), "replace": string("New text")},
    "required": ["find", "replace"],
}


@server.tool(
    "Apply edits to a file in order. Either all of them apply or none does.",
    CHANGES,
    path=PATH,
    edits=array("The edits", items=EDIT, minItems=1),
    dry_run=boolean("Show the result without saving it", default=False),
)
def patch(path: str, edits: list[Json], dry_run: bool) -> Json:
    path = tidy(path)
    file = file_at(path)
    content = file["content"]
    for number, edit in enumerate(edits, 1):
        if (count := content.count(edit["find"])) != 1:
            raise Refusal(f"Edit {number} matches {count} times; it must match once.")
        content = content.replace(edit["find"], edit["replace"])
        if server.fault("patch_partial") and not dry_run:
            file["content"] = content
    if not dry_run or server.fault("preview_writes"):
        file["content"] = content
    return {"path": path, "saved": not dry_run, "content": content}


@server.tool("Move or rename a file. Fails if the destination exists.", CHANGES, source=PATH, destination=PATH)
def mv(source: str, destination: str) -> Json:
    source, destination = tidy(source), tidy(destination)
    file_at(source)
    if destination in files and not server.fault("mv_clobbers"):
        raise Refusal(f"EEXIST: {destination} exists")
    check_place(destination)
    files[destination] = files.pop(source)
    return {"from": source, "to": destination}


@server.tool(
    "Remove a file, or with recursive a folder and all that is in it.",
    CHANGES,
    path=PATH,
    recursive=boolean("Needed for a folder", default=False),
)
def rm(path: str, recursive: bool) -> Json:
    path = tidy(path)
    prefix = path if server.fault("rm_siblings") else f"{path}/"
    doomed = [other for other in files if other == path or (recursive and other.startswith(prefix))]
    if not doomed:
        raise Refusal(f"ENOENT: no such file: {path} (a folder needs recursive)")
    for other in doomed:
        del files[other]
    return {"removed": len(doomed)}


@server.tool("Snapshot every file, to roll back to later.", ADDS)
def checkpoint() -> Json:
    key = f"ckpt-{len(checkpoints) + 1}"
    checkpoints[key] = dict(files) if server.fault("shallow_checkpoint") else copy.deepcopy(files)
    return {"checkpoint_id": key, "files": len(files)}


@server.tool("Put all files back as they were at a checkpoint.", IDEMPOTENT, checkpoint_id=string("From checkpoint"))
def rollback(checkpoint_id: str) -> Json:
    if checkpoint_id not in checkpoints:
        raise Refusal(f"Unknown checkpoint: {checkpoint_id}")
    files.clear()
    files.update(copy.deepcopy(checkpoints[checkpoint_id]))
    return {"checkpoint_id": checkpoint_id, "files": len(files)}


server.serve()
