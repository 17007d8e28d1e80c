"""A film photographer's log of rolls and exposures, with one JSON file for each roll."""

import uuid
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
    write_json,
)

FAULTS = {
    "push_sign_lost": (["load_roll"], "A negative push, which is a pull, is stored as positive."),
    "notes_not_cleared": (["relabel_roll"], "Setting the notes to an empty string keeps the old notes."),
    "caption_wrong_frame": (["recaption_frame"], "The caption goes to the frame after the one named, if there is one."),
    "developed_toggles": (["mark_developed"], "Marking a roll as developed a second time unmarks it."),
    "first_page_skipped": (["shelf"], "Page 1 starts after the first page's worth of rolls."),
    "search_case": (["search_frames"], "Only the captions are lowercased, so a query with a capital finds nothing."),
    "preview_purges": (["purge_rolls"], "A preview deletes the rolls that it lists."),
}
server = Server("darkroom", FAULTS, "Log what you shoot on film. Rolls are stored in ~/.darkroom/rolls.")

FOLDER = Path.home() / ".darkroom" / "rolls"
ROLL_ID = string("The roll's UUID")
LABEL = {
    "film": string("Film stock", minLength=1),
    "camera": string("Camera body"),
    "iso": integer("Box speed", minimum=1, maximum=25600),
    "push": integer("Stops pushed; negative for a pull", minimum=-3, maximum=4),
    "notes": string("Notes about the roll"),
}


def rolls() -> list[Json]:
    return sorted((read_json(path, {}) for path in FOLDER.glob("*.json")), key=lambda roll: roll["sequence"])


def fetch(roll_id: str) -> Json:
    for path in FOLDER.glob("*.json"):
        if path.stem == roll_id:
            return read_json(path, {})
    raise Refusal(f"Roll {roll_id} was not found.")


def store(roll: Json) -> None:
    write_json(FOLDER / f"{roll['id']}.json", roll)


def sheet(roll: Json) -> str:
    facts = [f"- {key}: {roll[key]}" for key in ("id", *LABEL) if key in roll]
    facts.append(f"- developed: {'yes' if roll['developed'] else 'no'}")
    frames = [f"{place}. {caption}" for place, caption in enumerate(roll["frames"], 1)]
    return "\n".join(["# Contact sheet", *facts, "", f"## Frames ({len(frames)} of {roll['exposures']})", *frames])


def bullet(roll: Json) -> str:
    return f"- {roll['film']} (id: {roll['id']}), {'developed' if roll['developed'] else 'undeveloped'}"


@server.tool(
    "Load a new roll of film.",
    ADDS,
    exposures=integer("Frames on the roll", minimum=1, maximum=72, default=36),
    **LABEL,
)
def load_roll(film: str, exposures: int, **label: Any) -> str:
    if "push" in label and server.fault("push_sign_lost"):
        label["push"] = abs(label["push"])
    sequence = max((roll["sequence"] for roll in rolls()), default=0) + 1
    roll = {"id": str(uuid.uuid4()), "sequence": sequence, "film": film, "exposures": exposures, **label}
    store(roll | {"developed": False, "frames": []})
    return f"Loaded **{film}** (id: {roll['id']})."


@server.tool("Show a roll and all its frames.", READS, roll_id=ROLL_ID)
def contact_sheet(roll_id: str) -> str:
    return sheet(fetch(roll_id))


@server.tool("Correct a roll's label. Pass only what should change.", IDEMPOTENT, roll_id=ROLL_ID, **LABEL)
def relabel_roll(roll_id: str, **label: Any) -> str:
    roll = fetch(roll_id)
    if server.fault("notes_not_cleared") and not label.get("notes"):
        label.pop("notes", None)
    store(roll | label)
    return sheet(roll | label)


@server.tool(
    "Log the next frame. Fails if the roll is full or already developed.",
    ADDS,
    roll_id=ROLL_ID,
    caption=string("What is in the picture", minLength=1),
)
def shoot_frame(roll_id: str, caption: str) -> str:
    roll = fetch(roll_id)
    if roll["developed"] or len(roll["frames"]) >= roll["exposures"]:
        raise Refusal("This roll is already developed." if roll["developed"] else "This roll is full.")
    roll["frames"].append(caption)
    store(roll)
    return f"Logged frame {len(roll['frames'])}: {caption}"


@server.tool(
    "Replace the caption of one frame.",
    IDEMPOTENT,
    roll_id=ROLL_ID,
    frame=integer("Frame number, from 1", minimum=1),
    caption=string("The new caption", minLength=1),
)
def recaption_frame(roll_id: str, frame: int, caption: str) -> str:
    roll = fetch(roll_id)
    if frame > len(roll["frames"]):
        raise Refusal(f"Frame {frame} has not been shot.")
    place = min(frame, len(roll["frames"]) - 1) if server.fault("caption_wrong_frame") else frame - 1
    roll["frames"][place] = caption
    store(roll)
    return f"Frame {frame} is now: {caption}"


@server.tool("Mark a roll as developed.", IDEMPOTENT, roll_id=ROLL_ID)
def mark_developed(roll_id: str) -> str:
    roll = fetch(roll_id)
    roll["developed"] = not roll["developed"] if server.fault("developed_toggles") else True
    store(roll)
    return f"Marked **{roll['film']}** as developed."


@server.tool(
    "List the rolls, in the order they were loaded.",
    READS,
    page=integer("Page number, from 1", minimum=1, default=1),
    per_page=integer("Rolls on a page", minimum=1, maximum=100, default=20),
)
def shelf(page: int, per_page: int) -> str:
    everything = rolls()
    start = (page if server.fault("first_page_skipped") else page - 1) * per_page
    return "\n".join([f"# Shelf: {len(everything)} rolls, page {page}", *map(bullet, everything[start:][:per_page])])


@server.tool("Search the captions of all frames, ignoring case.", READS, query=string("Text to look for", minLength=1))
def search_frames(query: str) -> str:
    needle = query if server.fault("search_case") else query.casefold()
    hits = [
        f"- {caption} (roll {roll['id']}, frame {place})"
        for roll in rolls()
        for place, caption in enumerate(roll["frames"], 1)
        if needle in caption.casefold()
    ]
    return "\n".join([f"# {len(hits)} matching frames", *hits])


@server.tool(
    "Delete all rolls that have no frames logged.",
    CHANGES,
    preview=boolean("List them without deleting anything", default=False),
)
def purge_rolls(preview: bool) -> str:
    blank = [roll for roll in rolls() if not roll["frames"]]
    if not preview or server.fault("preview_purges"):
        for roll in blank:
            (FOLDER / f"{roll['id']}.json").unlink()
    return "\n".join([f"# {'Would delete' if preview else 'Deleted'} {len(blank)} rolls", *map(bullet, blank)])


server.serve()
