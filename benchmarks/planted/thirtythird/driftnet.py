"""A reading queue for a research session: held in memory, with fishing verbs, catch-N ids and plain JSON replies."""

from collections import Counter
from itertools import count
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, string, strings

FAULTS = {
    "default_marks_shared": (["snag", "brand"], "Catches saved without marks share a list: branding one marks all."),
    "marks_match_any": (["trawl"], "With several marks, a catch that has any one of them is listed."),
    "length_is_end": (["fillet"], "length is taken as the end position, so a slice with an offset comes up short."),
    "tally_keeps_jettisoned": (["jettison", "tally"], "The marks of a jettisoned catch are still counted."),
    "url_lowercased": (["snag"], "The whole URL is stored in lower case, path and query too."),
    "shunt_lands_short": (["shunt"], "A catch moved towards the back lands one place before the position asked for."),
}
server = Server("driftnet", FAULTS, "A reading queue held in memory only: it starts empty. URLs are never fetched.")
CATCH = string("Catch id, such as catch-1", minLength=1)
TITLE = string("Title of the piece", minLength=1, maxLength=300)
TEXT = string("Text clipped from the piece")
REMARK = string("Why it is worth reading")
MARK = string("A mark (label), case-sensitive", minLength=1)
NO_MARKS: list[str] = []
queue: list[Json] = []
mark_counts: Counter[str] = Counter()
serial = count(1)


def find(id: str) -> Json:
    for catch in queue:
        if catch["id"] == id:
            return catch
    raise Refusal(f"Nothing in the net is called {id}.")


def brief(catch: Json) -> Json:
    return {field: value for field, value in catch.items() if field != "text"} | {"position": queue.index(catch) + 1}


@server.tool(
    "Save a link at the back of the queue. Fails if exactly this URL is already saved.",
    ADDS,
    url=string("An http or https address, kept as given", pattern="^https?://[^\\s]+$", maxLength=2000),
    title=TITLE,
    text=TEXT,
    remark=REMARK,
    marks=strings("Marks (labels); repeats count once"),
)
def snag(url: str, title: str, text: str = "", remark: str = "", marks: list[str] | None = None) -> Json:
    url = url.lower() if server.fault("url_lowercased") else url
    if twin := next((catch for catch in queue if catch["url"] == url), None):
        raise Refusal(f"That URL is already in the net as {twin['id']}.")
    own = NO_MARKS if marks is None and server.fault("default_marks_shared") else list(dict.fromkeys(marks or []))
    catch = {"id": f"catch-{next(serial)}", "url": url, "title": title, "text": text, "remark": remark}
    queue.append(catch | {"marks": own, "read": False})
    mark_counts.update(own)
    return brief(queue[-1])


@server.tool("Get one catch in full, with its clipped text.", READS, id=CATCH)
def haul(id: str) -> Json:
    return brief(find(id)) | {"text": find(id)["text"]}


@server.tool(
    "Read a slice of a catch's clipped text.",
    READS,
    id=CATCH,
    offset=integer("Characters to skip", minimum=0, default=0),
    length=integer("Most characters to return", minimum=1, default=2000),
)
def fillet(id: str, offset: int, length: int) -> Json:
    text = find(id)["text"]
    end = length if server.fault("length_is_end") else offset + length
    return {"id": id, "text": text[offset:end], "total_characters": len(text)}


@server.tool(
    "List the catches that pass every filter given, in queue order, without their clipped text.",
    READS,
    phrase=string("Plain text in the title, remark or clipped text, in any case", minLength=1),
    marks=strings("Only catches that have all of these marks"),
    read=boolean("Only read catches if true, only unread ones if false"),
)
def trawl(phrase: str = "", marks: list[str] | None = None, read: bool | None = None) -> Json:
    test = any if marks and server.fault("marks_match_any") else all
    found = [
        brief(catch)
        for catch in queue
        if read in (None, catch["read"])
        and test(mark in catch["marks"] for mark in marks or [])
        and any(phrase.casefold() in catch[field].casefold() for field in ("title", "remark", "text"))
    ]
    return {"catches": found, "count": len(found)}


@server.tool(
    "Change the fields given on a catch, and leave the others.",
    IDEMPOTENT,
    id=CATCH,
    title=TITLE,
    text=TEXT,
    remark=REMARK,
    read=boolean("Whether it has been read"),
)
def mend(id: str, **changes: Any) -> Json:
    find(id).update(changes)
    return brief(find(id))


@server.tool("Put a mark on one catch, unless it has it already.", ADDS | {"idempotentHint": True}, id=CATCH, mark=MARK)
def brand(id: str, mark: str) -> Json:
    catch = find(id)
    if mark not in catch["marks"]:
        catch["marks"].append(mark)
        mark_counts[mark] += 1
    return brief(catch)


@server.tool("Take a mark off one catch, if it has it.", IDEMPOTENT, id=CATCH, mark=MARK)
def scrub(id: str, mark: str) -> Json:
    catch = find(id)
    if mark in catch["marks"]:
        catch["marks"] = [other for other in catch["marks"] if other != mark]
        mark_counts[mark] -= 1
    return brief(catch)


@server.tool(
    "Move a catch to a position in the queue. The others close up, in the same order.",
    IDEMPOTENT,
    id=CATCH,
    position=integer("Where it should end up; 1 is the front", minimum=1),
)
def shunt(id: str, position: int) -> Json:
    old, new = queue.index(find(id)), position - 1
    if position > len(queue):
        raise Refusal(f"The queue has only {len(queue)} place(s).")
    if new > old and server.fault("shunt_lands_short"):
        new -= 1
    queue.insert(new, queue.pop(old))
    return {"order": [catch["id"] for catch in queue]}


@server.tool("Remove a catch for good. Those behind it move up.", CHANGES, id=CATCH)
def jettison(id: str) -> Json:
    queue.remove(catch := find(id))
    if not server.fault("tally_keeps_jettisoned"):
        mark_counts.subtract(catch["marks"])
    return {"jettisoned": id}


@server.tool("Count the catches in the net: in all, unread, and for each mark in use.", READS)
def tally() -> Json:
    marks = [{"mark": mark, "catches": total} for mark, total in sorted((+mark_counts).items())]
    return {"catches": len(queue), "unread": sum(not catch["read"] for catch in queue), "marks": marks}


server.serve()
