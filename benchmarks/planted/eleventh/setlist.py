"""A band's setlists: in memory, one tool with an action argument, songs addressed by position."""

from typing import Any

from stdio import Json, Refusal, Server, integer, string

FAULTS = {
    "copy_shares_songs": (["setlist"], "A copy shares its song list with the original, so both change together."),
    "create_replaces": (["setlist"], "Creating a setlist under a name in use empties the existing one."),
    "remove_by_title": (["setlist"], "Removing one position removes every song with that title."),
    "failed_move_drops": (["setlist"], "A move to a position out of range is refused but the song is gone."),
    "rename_keeps_old": (["setlist"], "A renamed setlist also stays under its old name."),
    "insert_overwrites": (["setlist"], "Adding a song at a position overwrites the song that was there."),
}
server = Server("setlist", FAULTS, "Plans concert setlists. They are held in memory only.")
sets: dict[str, Json] = {}


def need(arguments: Json, key: str) -> Any:
    if key not in arguments:
        raise Refusal(f"{key} is required for this action.")
    return arguments[key]


def find(name: str) -> Json:
    if name not in sets:
        raise Refusal(f"No setlist named {name}.")
    return sets[name]


def free(name: str) -> str:
    if name in sets:
        raise Refusal(f"A setlist named {name} already exists.")
    return name


def index(position: int, size: int) -> int:
    if position > size:
        raise Refusal(f"Position {position} is out of range.")
    return position - 1


def shown(name: str) -> Json:
    record = find(name)
    songs = [{"position": place, **song} for place, song in enumerate(record["songs"], 1)]
    return {
        "name": name,
        "venue": record["venue"],
        "songs": songs,
        "total_seconds": sum(one["seconds"] for one in songs),
    }


def edit_songs(action: str, songs: list[Json], arguments: Json) -> None:
    if action == "add_song":
        song = {"title": need(arguments, "title"), "seconds": arguments.get("seconds", 0)}
        at = index(arguments.get("position", len(songs) + 1), len(songs) + 1)
        songs[at : at + 1 if server.fault("insert_overwrites") else at] = [song]
        return
    at = index(need(arguments, "position"), len(songs))
    if action == "move_song":
        target, size = need(arguments, "to_position"), len(songs)
        if not server.fault("failed_move_drops"):
            index(target, size)
        song = songs.pop(at)
        songs.insert(index(target, size), song)
    elif server.fault("remove_by_title"):
        songs[:] = [song for song in songs if song["title"] != songs[at]["title"]]
    else:
        del songs[at]


@server.tool(
    "Manage setlists. Actions: list; get (name); create (name, optional venue; fails if the name is taken); "
    "copy (name, new_name; makes an independent copy); rename (name, new_name); delete (name); "
    "add_song (name, title, optional seconds and position; later songs move down); "
    "remove_song (name, position); move_song (name, position, to_position).",
    action=string(
        "What to do.",
        enum=["list", "get", "create", "copy", "rename", "delete", "add_song", "remove_song", "move_song"],
    ),
    name=string("The setlist's name.", minLength=1),
    new_name=string("An unused name, for copy and rename.", minLength=1),
    venue=string("Where the concert is, for create."),
    title=string("The song's title, for add_song.", minLength=1),
    seconds=integer("The song's length, for add_song.", minimum=0),
    position=integer("The song's position, from 1. add_song appends if it is omitted.", minimum=1),
    to_position=integer("The song's new position, for move_song.", minimum=1),
)
def setlist(action: str, **arguments: Any) -> Json:
    if action == "list":
        return {
            "setlists": [
                {"name": name, "venue": one["venue"], "song_count": len(one["songs"])} for name, one in sets.items()
            ]
        }
    name = need(arguments, "name")
    if action == "create":
        if not server.fault("create_replaces"):
            free(name)
        sets[name] = {"venue": arguments.get("venue", ""), "songs": []}
    record = find(name)
    if action == "delete":
        del sets[name]
        return {"deleted": name}
    if action in ("copy", "rename"):
        target = free(need(arguments, "new_name"))
        shared = action == "copy" and server.fault("copy_shares_songs")
        sets[target] = record | {"songs": record["songs"] if shared else list(record["songs"])}
        if action == "rename" and not server.fault("rename_keeps_old"):
            del sets[name]
        return shown(target)
    if action.endswith("_song"):
        edit_songs(action, record["songs"], arguments)
    return shown(name)


server.serve()
