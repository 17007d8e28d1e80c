"""Bookmarks with clipped text, under a bird's verbs: an append-only JSON Lines log that is replayed at the start."""

import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, boolean, integer, now, string, strings

FAULTS = {
    "url_lowercased": (["snatch"], "The whole URL is stored in lower case, path and query too."),
    "cannot_unshine": (["polish"], "shiny: false is ignored, so a favourite stays one."),
    "tag_matches_part": (["rummage"], "The tag filter also matches longer tags that contain it."),
    "tossed_come_back": (["toss"], "Removals are skipped when the log is replayed, so they are undone by a restart."),
    "length_is_end": (["peck"], "length is used as the end position, so a later piece is short or empty."),
    "tally_goes_stale": (["tally", "toss"], "The cached tag counts are not refreshed when a bookmark is tossed."),
}
server = Server("jackdaw", FAULTS, "A hoard of bookmarks, called trinkets, kept on disk. Pages are never fetched.")
LOG = Path.home() / ".jackdaw" / "hoard.jsonl"
hoard: dict[str, Json] = {}
issued: set[str] = set()
TRINKET = string("The trinket's id, such as t1", minLength=1)
TITLE = string("A title for the page", minLength=1, maxLength=300)
TAGS = strings("Its tags; each is kept once")
SHINY = boolean("Whether it is a favourite")


@cache
def tag_counts() -> Counter[str]:
    return Counter(tag for trinket in hoard.values() for tag in trinket["tags"])


def apply(entry: Json) -> None:
    issued.add(entry["id"])
    if entry.get("tossed"):
        del hoard[entry["id"]]
    else:
        hoard[entry["id"]] = entry
    if not (entry.get("tossed") and server.fault("tally_goes_stale")):
        tag_counts.cache_clear()


def record(entry: Json) -> None:
    LOG.parent.mkdir(parents=True, exist_ok=True)
    with LOG.open("a") as log:
        log.write(json.dumps(entry) + "\n")
    apply(entry)


def replay() -> None:
    for entry in map(json.loads, LOG.read_bytes().splitlines() if LOG.exists() else []):
        if not (entry.get("tossed") and server.fault("tossed_come_back")):
            apply(entry)


def find(trinket_id: str) -> Json:
    if trinket_id not in hoard:
        raise Refusal(f"No trinket {trinket_id} in the hoard.")
    return hoard[trinket_id]


def card(trinket: Json) -> Json:
    shown = {field: value for field, value in trinket.items() if field != "clipping"}
    return shown | {"clipping_length": len(trinket["clipping"])}


@server.tool(
    "Save a bookmark. Fails if exactly this URL is already in the hoard.",
    ADDS,
    url=string("The page's address, kept as given", pattern=r"^https?://\S+$", maxLength=2000),
    title=TITLE,
    clipping=string("Text copied from the page; read it back with peck", default=""),
    tags=TAGS | {"default": []},
    shiny=SHINY | {"default": False},
)
def snatch(url: str, title: str, clipping: str, tags: list[str], shiny: bool) -> Json:
    if server.fault("url_lowercased"):
        url = url.lower()
    if twin := next((trinket for trinket in hoard.values() if trinket["url"] == url), None):
        raise Refusal(f"That URL is already in the hoard, as {twin['id']}.")
    trinket = {"id": f"t{len(issued) + 1}", "url": url, "title": title, "tags": list(dict.fromkeys(tags))}
    record(trinket | {"shiny": shiny, "clipping": clipping, "snatched_at": now()})
    return card(find(trinket["id"]))


@server.tool("Look at one bookmark, without its clipping.", READS, trinket_id=TRINKET)
def admire(trinket_id: str) -> Json:
    return card(find(trinket_id))


@server.tool(
    "Read a piece of a bookmark's clipping.",
    READS,
    trinket_id=TRINKET,
    offset=integer("Characters to skip", minimum=0, default=0),
    length=integer("The most characters to return", minimum=1, default=4000),
)
def peck(trinket_id: str, offset: int, length: int) -> Json:
    clipping = find(trinket_id)["clipping"]
    end = length if server.fault("length_is_end") else offset + length
    return {"id": trinket_id, "offset": offset, "text": clipping[offset:end], "clipping_length": len(clipping)}


@server.tool(
    "Edit a bookmark. Only the fields given change, and tags replaces the whole list.",
    IDEMPOTENT,
    trinket_id=TRINKET,
    title=TITLE,
    tags=TAGS,
    shiny=SHINY,
)
def polish(trinket_id: str, **changes: Any) -> Json:
    trinket = find(trinket_id) | changes
    if server.fault("cannot_unshine"):
        trinket["shiny"] = changes.get("shiny") or find(trinket_id)["shiny"]
    record(trinket | {"tags": list(dict.fromkeys(trinket["tags"]))})
    return card(find(trinket_id))


@server.tool("Delete a bookmark for good.", CHANGES, trinket_id=TRINKET)
def toss(trinket_id: str) -> Json:
    find(trinket_id)
    record({"id": trinket_id, "tossed": True})
    return {"tossed": trinket_id}


@server.tool(
    "List the bookmarks that match all the filters given, newest first.",
    READS,
    text=string("Text in the title, URL or clipping, in any letter case", default=""),
    tag=string("Only those with exactly this tag", minLength=1),
    shiny=boolean("true for only the favourites, false for only the rest"),
    take=integer("The most to return", minimum=1, maximum=200, default=30),
    skip=integer("How many to pass over first", minimum=0, default=0),
)
def rummage(text: str, take: int, skip: int, tag: str = "", shiny: bool | None = None) -> Json:
    def matches(trinket: Json) -> bool:
        tags = ",".join(trinket["tags"]) if server.fault("tag_matches_part") else trinket["tags"]
        has_text = any(text.casefold() in trinket[field].casefold() for field in ("title", "url", "clipping"))
        return has_text and (not tag or tag in tags) and shiny in (None, trinket["shiny"])

    found = [card(trinket) for trinket in reversed(hoard.values()) if matches(trinket)]
    return {"trinkets": found[skip : skip + take], "matched": len(found)}


@server.tool("Count the bookmarks under each tag, most used first.", READS)
def tally() -> Json:
    return {"tags": [{"tag": tag, "count": count} for tag, count in tag_counts().most_common()]}


replay()
server.serve()
