"""An agent's side tracks and the asides on them: in memory, word-pair handles, and plain text replies."""

import itertools
from dataclasses import dataclass, field

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string, strings

FAULTS = {
    "asides_shared": (["mutter", "digress", "retrace"], "All tangents share one list, so an aside shows on each."),
    "last_one_extra": (["retrace"], "last returns one aside more than was asked for."),
    "read_reverses": (["retrace"], "Reading newest first reverses the stored asides, so later reads are out of order."),
    "label_substring": (["survey"], "The label filter also matches longer labels that contain it."),
    "aside_cut": (["mutter", "retrace"], "An aside is silently cut to 255 characters, though 4000 are allowed."),
    "label_twice": (["earmark"], "Adding a label that the tangent already has lists it twice."),
}
server = Server("tangents", FAULTS, "Note side tracks to come back to. Held in memory only: a restart forgets them.")
COLOURS = ("amber", "cobalt", "ivory", "olive", "russet")
BIRDS = ("heron", "wren", "plover", "finch", "swift", "rook", "tern")
HANDLE = string("The tangent's handle, such as amber-heron-1", minLength=1, maxLength=60)
LABEL = string("A label", minLength=1, maxLength=100)
TOPIC = string("What the tangent is about", minLength=1, maxLength=300)


@dataclass
class Tangent:
    handle: str
    topic: str
    labels: list[str]
    asides: list[str] = field(default_factory=list)
    state: str = "open"

    def line(self) -> str:
        labels = ", ".join(self.labels) or "(none)"
        return f"{self.handle} [{self.state}] {self.topic}\n  labels: {labels}\n  asides: {len(self.asides)}"


tangents: dict[str, Tangent] = {}
serials = itertools.count()
NO_ASIDES: list[str] = []


def find(handle: str) -> Tangent:
    if handle not in tangents:
        raise Refusal(f"No tangent is called {handle}. Use survey to see the handles.")
    return tangents[handle]


@server.tool("Open a new tangent and get its handle.", ADDS, topic=TOPIC, labels=strings("Labels") | {"items": LABEL})
def digress(topic: str, labels: list[str] | None = None) -> str:
    serial = next(serials)
    handle = f"{COLOURS[serial % len(COLOURS)]}-{BIRDS[serial % len(BIRDS)]}-{serial + 1}"
    tangents[handle] = Tangent(handle, topic, list(dict.fromkeys(labels or [])))
    if server.fault("asides_shared"):
        tangents[handle].asides = NO_ASIDES
    return f"Opened {tangents[handle].line()}"


@server.tool(
    "Add an aside to the end of one tangent.",
    ADDS,
    handle=HANDLE,
    aside=string("A remark or finding", minLength=1, maxLength=4000),
)
def mutter(handle: str, aside: str) -> str:
    tangent = find(handle)
    tangent.asides.append(aside[:255] if server.fault("aside_cut") else aside)
    return f"Noted aside {len(tangent.asides)} on {handle}."


@server.tool(
    "Read a tangent and its asides in full.",
    READS,
    handle=HANDLE,
    last=integer("Only this many of the most recent asides", minimum=1),
    order=string("The order of the asides", enum=["oldest_first", "newest_first"], default="oldest_first"),
)
def retrace(handle: str, order: str, last: int = 0) -> str:
    tangent = find(handle)
    shown = tangent.asides[-last - server.fault("last_one_extra") :] if last else list(tangent.asides)
    if order == "newest_first":
        shown.reverse()
        if server.fault("read_reverses"):
            tangent.asides.reverse()
    return "\n".join([tangent.line(), *(f"> {aside}" for aside in shown)])


@server.tool("Add a label to a tangent, unless it has it.", ADDS | {"idempotentHint": True}, handle=HANDLE, label=LABEL)
def earmark(handle: str, label: str) -> str:
    tangent = find(handle)
    if label not in tangent.labels or server.fault("label_twice"):
        tangent.labels.append(label)
    return tangent.line()


@server.tool("Change a tangent's topic, and nothing else.", IDEMPOTENT, handle=HANDLE, topic=TOPIC)
def recast(handle: str, topic: str) -> str:
    find(handle).topic = topic
    return find(handle).line()


@server.tool("Mark a tangent as done. It can still be read and changed.", IDEMPOTENT, handle=HANDLE)
def tie_off(handle: str) -> str:
    find(handle).state = "done"
    return find(handle).line()


@server.tool("Delete a tangent and its asides.", CHANGES, handle=HANDLE)
def jettison(handle: str) -> str:
    del tangents[find(handle).handle]
    return f"Deleted {handle}."


@server.tool(
    "List the tangents that match all the filters given, oldest first.",
    READS,
    label=LABEL | {"description": "Only tangents with exactly this label"},
    state=string("Only this state", enum=["open", "done"]),
)
def survey(label: str = "", state: str = "") -> str:
    found = [one for one in tangents.values() if state in ("", one.state)]
    if label:
        loose = server.fault("label_substring")
        found = [one for one in found if label in (",".join(one.labels) if loose else one.labels)]
    return "\n".join([f"Tangents: {len(found)}", *(one.line() for one in found)])


server.serve()
