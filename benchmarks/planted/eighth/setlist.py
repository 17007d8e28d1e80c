"""A band's setlists in memory, behind one tool with an `action` argument: JSON envelopes, prefixed ids."""

import itertools
from collections.abc import Callable
from copy import deepcopy
from inspect import signature
from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "move_down_falls_short": (["setlist"], "A song that is moved down lands one place before the position asked for."),
    "remove_takes_namesakes": (["setlist"], "Removing a song also removes the other songs with the same title."),
    "running_time_stale": (["setlist"], "The total running time is not updated when a song is removed."),
    "songs_shared_by_new_lists": (
        ["setlist"],
        "New setlists share one list of songs, so each shows the others' songs.",
    ),
    "undo_goes_two_back": (["setlist"], "Undo takes back the last two changes instead of one."),
    "refused_update_applied": (["setlist"], "An update that is refused for a duplicate name still changes the venue."),
}
server = Server("stagehand", FAULTS, "Drafts setlists for gigs. Nothing is kept after the server stops.")

setlists: dict[str, Json] = {}
snapshots: dict[str, list[list[Json]]] = {}
numbers = itertools.count(101)
NO_SONGS: list[Json] = []


def find(setlist_id: str) -> Json:
    if setlist_id not in setlists:
        raise Refusal(f"Unknown setlist_id '{setlist_id}'. Use the action 'list' to see the setlists.")
    return setlists[setlist_id]


def song_in(found: Json, song_id: str) -> Json:
    for song in found["songs"]:
        if song["song_id"] == song_id:
            return song
    raise Refusal(f"The setlist has no song '{song_id}'. Use the action 'get' to see its songs.")


def ensure_unique(name: str, own_id: str | None = None) -> None:
    if any(other["name"] == name and id != own_id for id, other in setlists.items()):
        raise Refusal(f"A setlist named '{name}' already exists.")


def ensure_position(position: int, last: int) -> None:
    if position > last:
        raise Refusal(f"position must be between 1 and {last}.")


def remember(found: Json) -> None:
    snapshots[found["setlist_id"]].append(deepcopy(found["songs"]))


def retime(found: Json) -> None:
    found["total_seconds"] = sum(song["seconds"] for song in found["songs"])


def get(setlist_id: str) -> Json:
    found = find(setlist_id)
    return {"setlist": found | {"songs": [song | {"position": at} for at, song in enumerate(found["songs"], 1)]}}


def create(name: str, venue: str = "") -> Json:
    ensure_unique(name)
    id = f"set_{next(numbers)}"
    songs = NO_SONGS if server.fault("songs_shared_by_new_lists") else []
    setlists[id] = {"setlist_id": id, "name": name, "venue": venue, "total_seconds": 0, "songs": songs}
    snapshots[id] = []
    return get(id)


def overview() -> Json:
    keys = ("setlist_id", "name", "venue", "total_seconds")
    return {
        "setlists": [{key: one[key] for key in keys} | {"song_count": len(one["songs"])} for one in setlists.values()]
    }


def update(setlist_id: str, name: str | None = None, venue: str | None = None) -> Json:
    found = find(setlist_id)
    if venue is not None and server.fault("refused_update_applied"):
        found["venue"] = venue
    if name is not None:
        ensure_unique(name, setlist_id)
        found["name"] = name
    if venue is not None:
        found["venue"] = venue
    return get(setlist_id)


def delete(setlist_id: str) -> Json:
    find(setlist_id)
    del setlists[setlist_id], snapshots[setlist_id]
    return {"deleted": setlist_id}


def add_song(setlist_id: str, title: str, seconds: int, position: int | None = None) -> Json:
    found = find(setlist_id)
    end = len(found["songs"]) + 1
    ensure_position(position or end, end)
    remember(found)
    song = {"song_id": f"song_{next(numbers)}", "title": title, "seconds": seconds}
    found["songs"].insert((position or end) - 1, song)
    retime(found)
    return {"song_id": song["song_id"]} | get(setlist_id)


def move_song(setlist_id: str, song_id: str, position: int) -> Json:
    found = find(setlist_id)
    song, songs = song_in(found, song_id), found["songs"]
    ensure_position(position, len(songs))
    remember(found)
    if server.fault("move_down_falls_short") and songs.index(song) < position - 1:
        position -= 1
    songs.remove(song)
    songs.insert(position - 1, song)
    return get(setlist_id)


def remove_song(setlist_id: str, song_id: str) -> Json:
    found = find(setlist_id)
    song = song_in(found, song_id)
    remember(found)
    key = "title" if server.fault("remove_takes_namesakes") else "song_id"
    found["songs"][:] = [other for other in found["songs"] if other[key] != song[key]]
    if not server.fault("running_time_stale"):
        retime(found)
    return get(setlist_id)


def undo(setlist_id: str) -> Json:
    found = find(setlist_id)
    if not (past := snapshots[setlist_id]):
        raise Refusal("There is no change to the songs to undo.")
    if server.fault("undo_goes_two_back") and len(past) > 1:
        past.pop()
    found["songs"][:] = past.pop()
    retime(found)
    return get(setlist_id)


ACTIONS: dict[str, Callable[..., Json]] = {"list": overview} | {
    function.__name__: function for function in (create, get, update, delete, add_song, move_song, remove_song, undo)
}


@server.tool(
    "Manage setlists. Actions: list; create (name, venue?); get (setlist_id); update (setlist_id, name?, venue?); "
    "delete (setlist_id); add_song (setlist_id, title, seconds, position?), at the end by default, and a title may "
    "appear more than once; move_song (setlist_id, song_id, position); remove_song (setlist_id, song_id); "
    "undo (setlist_id), which takes back the last add_song, move_song or remove_song.",
    action=string("What to do.", enum=[*ACTIONS]),
    setlist_id=string("The setlist's id.", minLength=1),
    name=string("The setlist's name, which must be unique.", minLength=1, maxLength=200),
    venue=string("Where the gig is.", maxLength=200),
    song_id=string("The id of a song in the setlist.", minLength=1),
    title=string("The song's title.", minLength=1, maxLength=200),
    seconds=integer("The song's length in seconds.", minimum=1, maximum=7200),
    position=integer("The place the song ends up in, counted from 1.", minimum=1),
)
def setlist(action: str, **given: Any) -> Json:
    wanted = signature(ACTIONS[action]).parameters
    if missing := [key for key, field in wanted.items() if field.default is field.empty and key not in given]:
        raise Refusal(f"The action '{action}' requires {', '.join(missing)}.")
    return {"ok": True} | ACTIONS[action](**{key: value for key, value in given.items() if key in wanted})


server.serve()
