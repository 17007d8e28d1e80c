"""An in-memory workspace of text buffers, named by path, with terse text replies."""

import re

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, boolean, integer, string

FAULTS = {
    "mv_overwrites": (["mv"], "A move onto an existing buffer replaces it instead of failing."),
    "cp_shares": (["cp"], "A copy shares its storage with the original, so a change to one changes both."),
    "replace_all_always": (["substitute"], "Every occurrence is replaced, even when only the first was asked for."),
    "grep_regex": (["grep"], "The literal text is used as a regular expression, so brackets fail or miss."),
    "rm_sibling_prefix": (["rm"], "A recursive removal of notes also removes notes-old and notes2/a."),
    "tail_consumes": (["tail"], "The read-only tail removes the lines that it returns."),
}
server = Server("scratchpad", FAULTS, "Scratch text buffers for one session. Nothing is written to disk.")

buffers: dict[str, list[str]] = {}
PATH = string("Buffer path, such as notes/plan.md", minLength=1, maxLength=255)


def lines_of(path: str) -> list[str]:
    if path not in buffers:
        raise Refusal(f"{path}: no such buffer")
    return buffers[path]


def store(path: str, text: str) -> None:
    buffers.setdefault(path, [])[:] = text.splitlines(keepends=True)


def is_under(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip("/") + "/")


@server.tool("Write a buffer, replacing its content if it exists.", IDEMPOTENT, path=PATH, text=string("Content"))
def put(path: str, text: str) -> str:
    store(path, text)
    return f"wrote {len(text)} characters to {path}"


@server.tool("Return a buffer's content.", READS, path=PATH)
def cat(path: str) -> str:
    return "".join(lines_of(path))


@server.tool("Add text to the end of an existing buffer.", ADDS, path=PATH, text=string("Text to add"))
def append(path: str, text: str) -> str:
    store(path, cat(path) + text)
    return f"appended {len(text)} characters to {path}"


@server.tool(
    "Return the last lines of a buffer.",
    READS,
    path=PATH,
    lines=integer("How many lines", minimum=1, default=10),
)
def tail(path: str, lines: int) -> str:
    content = lines_of(path)
    last = content[-lines:]
    if server.fault("tail_consumes"):
        del content[-lines:]
    return "".join(last)


@server.tool("List buffers with their sizes.", READS, folder=string("Only buffers under this folder"))
def ls(folder: str = "") -> str:
    paths = [path for path in sorted(buffers) if not folder or is_under(path, folder)]
    return "\n".join(f"{path}\t{len(cat(path))} characters" for path in paths) or "(no buffers)"


@server.tool(
    "Replace the first occurrence of some text in a buffer, or all of them.",
    CHANGES,
    path=PATH,
    old=string("Exact text to find", minLength=1),
    new=string("Text to put in its place"),
    every=boolean("Replace every occurrence", default=False),
)
def substitute(path: str, old: str, new: str, every: bool) -> str:
    text = cat(path)
    if old not in text:
        raise Refusal(f"{path}: text not found")
    count = -1 if every or server.fault("replace_all_always") else 1
    store(path, text.replace(old, new, count))
    return f"edited {path}"


@server.tool(
    "Find the lines that contain some literal text, in all buffers.",
    READS,
    text=string("Text to find", minLength=1),
    ignore_case=boolean("Match either case", default=False),
)
def grep(text: str, ignore_case: bool) -> str:
    pattern = re.compile(text if server.fault("grep_regex") else re.escape(text), re.I if ignore_case else 0)
    hits = [
        f"{path}:{place}:{line}"
        for path in sorted(buffers)
        for place, line in enumerate(cat(path).splitlines(), 1)
        if pattern.search(line)
    ]
    return "\n".join(hits) or "(no matches)"


@server.tool("Copy a buffer. Fails if the destination exists.", ADDS, source=PATH, destination=PATH)
def cp(source: str, destination: str) -> str:
    content = lines_of(source)
    if destination in buffers:
        raise Refusal(f"{destination}: already exists")
    buffers[destination] = content if server.fault("cp_shares") else list(content)
    return f"copied {source} to {destination}"


@server.tool("Move or rename a buffer. Fails if the destination exists.", CHANGES, source=PATH, destination=PATH)
def mv(source: str, destination: str) -> str:
    lines_of(source)
    if destination in buffers and not server.fault("mv_overwrites"):
        raise Refusal(f"{destination}: already exists")
    buffers[destination] = buffers.pop(source)
    return f"moved {source} to {destination}"


@server.tool(
    "Remove a buffer, or a folder with the buffers under it.",
    CHANGES,
    path=PATH,
    recursive=boolean("Treat the path as a folder too", default=False),
)
def rm(path: str, recursive: bool) -> str:
    inside = str.startswith if server.fault("rm_sibling_prefix") else is_under
    doomed = [other for other in buffers if other == path or (recursive and inside(other, path))]
    if not doomed:
        raise Refusal(f"{path}: no such buffer")
    for other in doomed:
        del buffers[other]
    return f"removed {len(doomed)} buffer(s)"


server.serve()
