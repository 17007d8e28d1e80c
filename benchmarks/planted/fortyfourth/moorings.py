"""Bookmarks with nautical verbs: names chosen by the caller, a bin, a logbook, a JSON file and replies in prose."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    strings,
    write_json,
)

FAULTS = {
    "scuttle_by_prefix": (["scuttle"], "An unknown name scuttles the first bookmark whose name starts with it."),
    "hoist_replaces": (["hoist"], "New flags replace those that the bookmark had."),
    "trawl_shows_scuttled": (["trawl"], "With a flag given, scuttled bookmarks are listed among the others."),
    "url_lowercased": (["moor", "refit"], "The whole address is stored in lower case, its path and query too."),
    "tail_skips_newest": (["logbook"], "last gives the lines before the newest, and leaves the newest out."),
    "visited_forgotten": (["refit", "hail"], "After a restart every bookmark is marked as not visited."),
}
server = Server("moorings", FAULTS, "A harbour for bookmarks, kept on disk. Tags are called flags.")
FILE = Path.home() / ".moorings.json"
HARBOUR = read_json(FILE, {"bookmarks": {}, "log": []})
BOOKMARKS: dict[str, Json] = HARBOUR["bookmarks"]
NAME = string("The bookmark's exact name", minLength=1, maxLength=120)
URL = string("The address, starting with http:// or https://", pattern=r"^https?://\S+$", maxLength=2000)
REMARK = string("Why the page is worth keeping")

if server.fault("visited_forgotten"):
    for loaded in BOOKMARKS.values():
        loaded["visited"] = False


def find(name: str, scuttled: bool = False) -> Json:
    if name not in BOOKMARKS or BOOKMARKS[name]["scuttled"] != scuttled:
        raise Refusal(f'No bookmark named "{name}" is {"scuttled" if scuttled else "moored"} here.')
    return BOOKMARKS[name]


def change(name: str, deed: str, **fields: Any) -> str:
    if "url" in fields and server.fault("url_lowercased"):
        fields["url"] = fields["url"].lower()
    old, line = BOOKMARKS.get(name, {}), f'{deed} "{name}".'
    if old | fields != old:
        BOOKMARKS[name] = old | fields
        HARBOUR["log"].append(line)
        write_json(FILE, HARBOUR)
    return line


def describe(name: str) -> str:
    mark = BOOKMARKS[name]
    facts = {"Address": mark["url"], "Remark": mark["remark"], "Flags": ", ".join(mark["flags"])}
    facts["Visited"] = "yes" if mark["visited"] else "no"
    return "\n".join([name, *(f"  {label}: {text}" for label, text in facts.items() if text)])


@server.tool(
    "Save a new bookmark under a name. Fails if the name is taken, even by a scuttled bookmark.",
    ADDS,
    name=NAME,
    url=URL,
    remark=REMARK,
    flags=strings("Tags for the bookmark", default=[]),
)
def moor(name: str, url: str, flags: list[str], remark: str = "") -> str:
    if name in BOOKMARKS:
        raise Refusal(f'The name "{name}" is taken.')
    return change(name, "Moored", url=url, remark=remark, flags=sorted({*flags}), visited=False, scuttled=False)


@server.tool("Show one bookmark.", READS, name=NAME)
def hail(name: str) -> str:
    find(name)
    return describe(name)


@server.tool(
    "Edit a bookmark. What you leave out stays as it is.",
    IDEMPOTENT,
    name=NAME,
    url=URL,
    remark=REMARK,
    visited=boolean("Whether you have read the page"),
)
def refit(name: str, **changes: Any) -> str:
    find(name)
    return change(name, "Refitted", **changes)


@server.tool(
    "Add flags to those that a bookmark has.",
    ADDS | {"idempotentHint": True},
    name=NAME,
    flags=strings("Tags to add", minItems=1),
)
def hoist(name: str, flags: list[str]) -> str:
    flying = find(name)["flags"]
    return change(name, "Flagged", flags=sorted({*flags} if server.fault("hoist_replaces") else {*flying, *flags}))


@server.tool("Take one flag off a bookmark.", CHANGES, name=NAME, flag=string("The tag to remove", minLength=1))
def strike(name: str, flag: str) -> str:
    flying = find(name)["flags"]
    if flag not in flying:
        raise Refusal(f'"{name}" does not have the flag "{flag}".')
    return change(name, "Took a flag off", flags=[other for other in flying if other != flag])


@server.tool(
    "List the bookmarks that match all the filters given, oldest first. Scuttled ones are left out unless asked for.",
    READS,
    text=string("Only those with this in the name, address or remark, ignoring case"),
    flag=string("Only those with this tag", minLength=1),
    scuttled=boolean("List the scuttled bookmarks instead", default=False),
)
def trawl(scuttled: bool, text: str = "", flag: str = "") -> str:
    found = []
    for name, mark in BOOKMARKS.items():
        in_view = mark["scuttled"] == scuttled or (flag and server.fault("trawl_shows_scuttled"))
        has_text = any(text.casefold() in part.casefold() for part in (name, mark["url"], mark["remark"]))
        if in_view and has_text and (not flag or flag in mark["flags"]):
            found.append(describe(name))
    return "\n\n".join([f"Bookmarks found: {len(found)}", *found])


@server.tool("Move a bookmark to the bin, from which salvage can bring it back.", CHANGES, name=NAME)
def scuttle(name: str) -> str:
    if name not in BOOKMARKS and server.fault("scuttle_by_prefix"):
        afloat = (other for other, mark in BOOKMARKS.items() if not mark["scuttled"])
        name = next((other for other in afloat if other.startswith(name)), name)
    find(name)
    return change(name, "Scuttled", scuttled=True)


@server.tool("Bring a scuttled bookmark back as it was.", ADDS, name=NAME)
def salvage(name: str) -> str:
    find(name, scuttled=True)
    return change(name, "Salvaged", scuttled=False)


@server.tool(
    "Read the log of changes to bookmarks, oldest first.",
    READS,
    last=integer("Only this many of the most recent lines", minimum=1),
)
def logbook(last: int = 0) -> str:
    lines = [f"{at}. {line}" for at, line in enumerate(HARBOUR["log"], 1)]
    if last:
        lines = lines[-last - 1 : -1] if server.fault("tail_skips_newest") else lines[-last:]
    return "\n".join(lines) or "The logbook is empty."


server.serve()
