"""A band's repertoire and setlists for one planning session, in Markdown."""

import re
from typing import Any

from stdio import ADDS, CHANGES, READS, Json, Refusal, Server, boolean, integer, string

FAULTS = {
    "slug_collision": (["song"], "Adding a song whose title gives an existing slug replaces that song."),
    "drop_by_prefix": (["song"], "Dropping an unknown slug drops the first song whose slug starts with it."),
    "length_sorted_as_text": (["repertoire"], "Sorting by length compares the seconds as text."),
    "search_is_regex": (["find_songs"], "The text is used as a regular expression, so brackets fail or miss."),
    "copy_shares_songs": (["copy_setlist"], "A copy shares its songs with the original: changing one changes both."),
    "move_swaps": (["setlist"], "A move swaps the song with the one at the target, rather than shifting the others."),
}
server = Server("gig-planner", FAULTS, "Plan setlists from your repertoire. Data lasts for this session only.")

songs: dict[str, Json] = {}
setlists: dict[str, Json] = {}


def slug_for(title: str, taken: Any) -> str:
    base = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "untitled"
    slug, count = base, 1
    while slug in taken:
        count += 1
        slug = f"{base}-{count}"
    return slug


def one_of(things: dict[str, Json], slug: str | None, kind: str) -> Json:
    if slug is None:
        raise Refusal(f"This action needs the {kind}'s slug.")
    if slug not in things:
        raise Refusal(f"There is no {kind} `{slug}`.")
    return things[slug]


def song_card(slug: str) -> str:
    details = [f"- **{key}:** {value}" for key, value in songs[slug].items() if key != "title"]
    return "\n".join([f"## {songs[slug]['title']}", f"- **slug:** `{slug}`", *details])


def song_line(slug: str) -> str:
    return f"**{songs[slug]['title']}** (`{slug}`), {songs[slug]['seconds']} s"


def song_list(slugs: list[str]) -> str:
    return "\n".join([f"## Songs ({len(slugs)})", *(f"- {song_line(slug)}" for slug in slugs)])


def setlist_card(slug: str) -> str:
    order = setlists[slug]["songs"]
    lines = [f"{place}. {song_line(entry)}" for place, entry in enumerate(order, 1)]
    seconds = sum(songs[entry]["seconds"] for entry in order)
    return "\n".join([f"## {setlists[slug]['name']} (`{slug}`)", *lines, "", f"Running time: {seconds} s"])


@server.tool(
    "Manage a song: add a new one, show it, edit the given fields, or drop it from the repertoire and all setlists.",
    CHANGES,
    action=string("What to do", enum=["add", "show", "edit", "drop"]),
    slug=string("The song, for show, edit and drop", minLength=1),
    title=string("Title, required for add", minLength=1),
    seconds=integer("Length in seconds", minimum=0, maximum=7200),
    key=string("Musical key, such as F#m"),
    capo=integer("Capo fret", minimum=0, maximum=12),
    cover=boolean("Whether it is a cover"),
)
def song(action: str, slug: str | None = None, **fields: Any) -> str:
    if action == "add":
        if "title" not in fields:
            raise Refusal("A new song needs a title.")
        slug = slug_for(fields["title"], () if server.fault("slug_collision") else songs)
        songs[slug] = {"seconds": 0} | fields
        return song_card(slug)
    if action == "drop" and slug and slug not in songs and server.fault("drop_by_prefix"):
        slug = next((known for known in songs if known.startswith(slug)), slug)
    record = one_of(songs, slug, "song")
    if action == "drop":
        del songs[slug]
        for plan in setlists.values():
            plan["songs"][:] = [entry for entry in plan["songs"] if entry != slug]
        return "Song dropped."
    if action == "edit":
        record.update(fields)
    return song_card(slug)


@server.tool(
    "List all songs, by title (A to Z) or by length (shortest first).",
    READS,
    sort=string("Order", enum=["title", "length"], default="title"),
)
def repertoire(sort: str) -> str:
    if sort == "title":
        return song_list(sorted(songs, key=lambda slug: songs[slug]["title"].casefold()))
    measure = str if server.fault("length_sorted_as_text") else int
    return song_list(sorted(songs, key=lambda slug: measure(songs[slug]["seconds"])))


@server.tool("Find songs whose title contains the text, ignoring case.", READS, text=string("Text", minLength=1))
def find_songs(text: str) -> str:
    pattern = re.compile(text if server.fault("search_is_regex") else re.escape(text), re.IGNORECASE)
    return song_list([slug for slug, record in songs.items() if pattern.search(record["title"])])


@server.tool(
    "Work on a setlist: start one, show it, append a song, remove a song, move a song to a position (the others keep "
    "their order), or scrap the setlist. A song can be in a setlist once.",
    CHANGES,
    action=string("What to do", enum=["start", "show", "append", "remove", "move", "scrap"]),
    slug=string("The setlist, for all actions but start"),
    name=string("Name, for start", minLength=1),
    song_slug=string("The song, for append, remove and move"),
    position=integer("New position from 1, for move", minimum=1),
)
def setlist(
    action: str, slug: str | None = None, name: str = "", song_slug: str | None = None, position: int = 0
) -> str:
    if action == "start":
        if not name:
            raise Refusal("A new setlist needs a name.")
        slug = slug_for(name, setlists)
        setlists[slug] = {"name": name, "songs": []}
    order = one_of(setlists, slug, "setlist")["songs"]
    if action in ("start", "show"):
        return setlist_card(slug)
    if action == "scrap":
        del setlists[slug]
        return "Setlist scrapped."
    one_of(songs, song_slug, "song")
    if action == "append":
        if song_slug in order:
            raise Refusal(f"`{song_slug}` is already in this setlist.")
        order.append(song_slug)
    elif song_slug not in order:
        raise Refusal(f"`{song_slug}` is not in this setlist.")
    elif action == "remove":
        order.remove(song_slug)
    elif not 1 <= position <= len(order):
        raise Refusal(f"Give a position from 1 to {len(order)}.")
    elif server.fault("move_swaps"):
        old = order.index(song_slug)
        order[old], order[position - 1] = order[position - 1], order[old]
    else:
        order.remove(song_slug)
        order.insert(position - 1, song_slug)
    return setlist_card(slug)


@server.tool(
    "Make an independent copy of a setlist.",
    ADDS,
    slug=string("The setlist to copy"),
    name=string("Name of the copy", minLength=1),
)
def copy_setlist(slug: str, name: str) -> str:
    order = one_of(setlists, slug, "setlist")["songs"]
    copy = slug_for(name, setlists)
    setlists[copy] = {"name": name, "songs": order if server.fault("copy_shares_songs") else list(order)}
    return setlist_card(copy)


@server.tool("List the setlists.", READS)
def all_setlists() -> str:
    lines = [f"- **{plan['name']}** (`{slug}`), {len(plan['songs'])} songs" for slug, plan in setlists.items()]
    return "\n".join([f"## Setlists ({len(lines)})", *lines])


server.serve()
