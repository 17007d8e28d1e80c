"""A band's songbook and setlists in a JSON file, with short random codes, prose replies and no annotations."""

import secrets
from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "rework_wipes": (["rework_song"], "Reworking a song resets the key, length and notes that were left out."),
    "forget_returns": (["forget_song"], "A forgotten song is back after a restart, as saving merges with the file."),
    "shift_swaps": (["running_order"], "Shifting a song swaps it with the one at the target position."),
    "cut_off_by_one": (["running_order"], "Cutting a position removes the song after it, or the last song."),
    "limit_before_filter": (["songbook"], "The limit is applied before the search, so later matches are missed."),
    "minutes_wrap": (["print_setlist"], "The running time drops the hours, so 70 minutes show as 10."),
}
server = Server("setlists", FAULTS, "Remembers your band's songs and setlists between sessions.")

FILE = Path.home() / ".setlists.json"
book = read_json(FILE, {"songs": {}, "gigs": {}})
songs, gigs = book["songs"], book["gigs"]

SONG = string("The song's code")
GIG = string("The gig's name", minLength=1)
BLANK = {"key": "C", "seconds": 180, "notes": ""}
DETAILS = {
    "title": string("Song title", minLength=1),
    "key": string("Key you play it in"),
    "seconds": integer("Length in seconds", minimum=0, maximum=7200),
    "notes": string("Cues and reminders"),
}


def save() -> None:
    kept = read_json(FILE, book)["songs"] if server.fault("forget_returns") else {}
    write_json(FILE, {"songs": kept | songs, "gigs": gigs})


def song_called(code: str) -> Json:
    if code not in songs:
        raise Refusal(f"I don't know a song with the code {code}.")
    return songs[code]


def order_of(gig: str) -> list[str]:
    if gig not in gigs:
        raise Refusal(f"There's no gig called {gig}.")
    return gigs[gig]


def described(code: str) -> str:
    song = songs[code]
    notes = f" Notes: {song['notes']}" if song["notes"] else ""
    return f"{song['title']} (code {code}), in {song['key']}, {song['seconds']} seconds.{notes}"


@server.tool("Add a song to the songbook.", **DETAILS)
def learn_song(title: str, **details: Any) -> str:
    code = f"s{secrets.token_hex(4)}"
    songs[code] = {"title": title} | BLANK | details
    save()
    return f"Learned {described(code)}"


@server.tool("Change some of a song's details.", song=SONG, **DETAILS)
def rework_song(song: str, **details: Any) -> str:
    song_called(song).update(BLANK | details if server.fault("rework_wipes") else details)
    save()
    return f"Reworked {described(song)}"


@server.tool("Remove a song for good, from the songbook and from every setlist.", song=SONG)
def forget_song(song: str) -> str:
    title = song_called(song)["title"]
    del songs[song]
    for order in gigs.values():
        order[:] = [code for code in order if code != song]
    save()
    return f"Forgot {title}."


@server.tool(
    "Browse the songbook, in the order the songs were learned.",
    search=string("Only titles containing this text"),
    limit=integer("Most songs to show", minimum=1, default=50),
)
def songbook(limit: int, search: str = "") -> str:
    codes = list(songs)[:limit] if server.fault("limit_before_filter") else list(songs)
    found = [code for code in codes if search.casefold() in songs[code]["title"].casefold()][:limit]
    return "\n".join([f"Showing {len(found)} song(s).", *map(described, found)])


@server.tool("Start an empty setlist for a gig. The name must be new.", gig=GIG)
def book_gig(gig: str) -> str:
    if gig in gigs:
        raise Refusal(f"There's already a gig called {gig}.")
    gigs[gig] = []
    save()
    return f"Booked {gig}. Its setlist is empty."


@server.tool("List the gigs.")
def upcoming_gigs() -> str:
    return "\n".join(f"{gig} has {len(order)} song(s)." for gig, order in gigs.items()) or "No gigs are booked."


@server.tool(
    "Edit a gig's setlist: queue a song at the end, cut the song at a position, or shift the song at a position to "
    "another one, keeping the rest in order.",
    action=string("The edit to make", enum=["queue", "cut", "shift"]),
    gig=GIG,
    song=string("The song's code, for queue"),
    position=integer("Position from 1, for cut and shift", minimum=1),
    to=integer("New position, for shift", minimum=1),
)
def running_order(action: str, gig: str, song: str = "", position: int = 0, to: int = 0) -> str:
    order = order_of(gig)
    if action == "queue":
        song_called(song)
        order.append(song)
    elif not 1 <= position <= len(order):
        raise Refusal(f"Give a position in the setlist, which has {len(order)} song(s).")
    elif action == "cut":
        order.pop(min(position, len(order) - 1) if server.fault("cut_off_by_one") else position - 1)
    elif not 1 <= to <= len(order):
        raise Refusal(f"Give a new position from 1 to {len(order)}.")
    elif server.fault("shift_swaps"):
        order[position - 1], order[to - 1] = order[to - 1], order[position - 1]
    else:
        order.insert(to - 1, order.pop(position - 1))
    save()
    return f"Done. {gig} now has {len(order)} song(s)."


@server.tool("Show a gig's setlist and its running time.", gig=GIG)
def print_setlist(gig: str) -> str:
    order = order_of(gig)
    minutes, seconds = divmod(sum(songs[code]["seconds"] for code in order), 60)
    if server.fault("minutes_wrap"):
        minutes %= 60
    lines = [f"{place}. {described(code)}" for place, code in enumerate(order, 1)]
    return "\n".join([f"Setlist for {gig}:", *lines, f"Running time: {minutes} min {seconds} s."])


server.serve()
