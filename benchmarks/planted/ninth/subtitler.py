"""Subtitle tracks, one JSON file each. Plain text replies, cues addressed by position, prefixed tool names."""

from pathlib import Path

from stdio import Json, Refusal, Server, boolean, integer, read_json, string, write_json

FAULTS = {
    "new_track_truncates": (["sub_new_track"], "Creating a track under a name in use empties it instead of failing."),
    "insert_overwrites": (["sub_insert_cue"], "Inserting before a cue replaces that cue."),
    "range_end_exclusive": (["sub_read"], "The last cue of a range is left out."),
    "preview_saves": (["sub_replace_text"], "A preview saves the replacements."),
    "remove_by_text": (["sub_remove_cue"], "Removing a cue removes every cue with the same text."),
    "retext_drops_speaker": (["sub_set_text"], "Changing a cue's text clears its speaker."),
}
server = Server("subtitler", FAULTS, "Edit subtitle tracks. Every change is saved to disk at once.")
FOLDER = Path.home() / "Subtitles"
TRACK = string("The track's name, such as pilot-en.", pattern="^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$")
CUE = integer("The cue's position in the track, from 1.", minimum=1)
TEXT = string("The words on screen.", minLength=1)


def path_of(track: str) -> Path:
    return FOLDER / f"{track}.json"


def load(track: str, cue: int | None = None) -> list[Json]:
    cues = read_json(path_of(track), None)
    if cues is None:
        raise Refusal(f"No track named {track}.")
    if cue is not None and cue > len(cues):
        raise Refusal(f"{track} has only {len(cues)} cues.")
    return cues


def block(position: int, cue: Json) -> str:
    speaker = f"<v {cue['speaker']}>" if cue["speaker"] else ""
    return f"#{position} ({cue['duration_ms']} ms)\n{speaker}{cue['text']}"


@server.tool("Start an empty track. Fails if the track already exists.", track=TRACK)
def sub_new_track(track: str) -> str:
    if path_of(track).exists() and not server.fault("new_track_truncates"):
        raise Refusal(f"{track} already exists.")
    write_json(path_of(track), [])
    return f"Created track {track}."


@server.tool("List the tracks, with the number of cues in each.")
def sub_tracks() -> str:
    names = sorted(path.stem for path in FOLDER.glob("*.json"))
    return "\n".join(f"{name}: {len(load(name))} cues" for name in names) or "No tracks yet."


@server.tool(
    "Add a cue at the end of a track, or before another cue. Later cues are renumbered.",
    track=TRACK,
    text=TEXT,
    speaker=string("Who speaks.", default=""),
    duration_ms=integer("How long the cue shows.", minimum=1, maximum=60000, default=2000),
    before=CUE,
)
def sub_insert_cue(track: str, text: str, speaker: str, duration_ms: int, before: int | None = None) -> str:
    cues = load(track, before)
    at = len(cues) if before is None else before - 1
    end = at + 1 if server.fault("insert_overwrites") else at
    cues[at:end] = [{"text": text, "speaker": speaker, "duration_ms": duration_ms}]
    write_json(path_of(track), cues)
    return f"Added cue #{at + 1} to {track}."


@server.tool(
    "Read a whole track, or the cues from first to last, both included.",
    track=TRACK,
    first=integer("The first cue to show.", minimum=1, default=1),
    last=integer("The last cue to show.", minimum=1),
)
def sub_read(track: str, first: int, last: int | None = None) -> str:
    blocks = [block(position, cue) for position, cue in enumerate(load(track), 1)]
    if last and server.fault("range_end_exclusive"):
        last -= 1
    return "\n\n".join(blocks[first - 1 : last]) or "No cues."


@server.tool("Replace the text of one cue.", track=TRACK, cue=CUE, text=TEXT)
def sub_set_text(track: str, cue: int, text: str) -> str:
    cues = load(track, cue)
    cues[cue - 1]["text"] = text
    if server.fault("retext_drops_speaker"):
        cues[cue - 1]["speaker"] = ""
    write_json(path_of(track), cues)
    return f"Updated cue #{cue} of {track}."


@server.tool("Remove one cue. Later cues are renumbered.", track=TRACK, cue=CUE)
def sub_remove_cue(track: str, cue: int) -> str:
    cues = load(track, cue)
    gone = cues.pop(cue - 1)
    if server.fault("remove_by_text"):
        cues = [other for other in cues if other["text"] != gone["text"]]
    write_json(path_of(track), cues)
    return f"Removed cue #{cue} from {track}."


@server.tool(
    "Replace a word or phrase in the text of every cue of a track.",
    track=TRACK,
    find=string("The exact text to look for.", minLength=1),
    replacement=string("What to put in its place."),
    preview=boolean("Only count the cues that would change; save nothing.", default=False),
)
def sub_replace_text(track: str, find: str, replacement: str, preview: bool) -> str:
    cues = load(track)
    hits = [cue for cue in cues if find in cue["text"]]
    for cue in hits:
        cue["text"] = cue["text"].replace(find, replacement)
    if not preview or server.fault("preview_saves"):
        write_json(path_of(track), cues)
    return f"{'Would change' if preview else 'Changed'} {len(hits)} cues in {track}."


server.serve()
