"""Saved conversations that can be forked: an append-only JSON Lines journal, prefixed ids and JSON replies."""

import json
import secrets
from pathlib import Path

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, string

FAULTS = {
    "rechristen_not_journaled": (["rechristen"], "A new title is back to the old one after a restart."),
    "tail_one_too_many": (["replay"], "tail returns one turn more than was asked for."),
    "strike_by_position": (["strike"], "After an earlier turn is struck, strike removes the wrong turn."),
    "fork_stops_short": (["fork"], "The fork lacks the turn named by through, which should be included."),
    "utter_trims": (["utter", "replay"], "A turn's leading and trailing white space is lost."),
    "limit_before_match": (["sift"], "The limit is applied to the turns before matching, so later matches are missed."),
}
server = Server("parleylog", FAULTS, "Save conversations, called parleys, and pick them up in a later session.")
FILE = Path.home() / ".parleylog" / "journal.jsonl"
FILE.parent.mkdir(parents=True, exist_ok=True)
PARLEY = string("A parley's id, such as pl_9f2c41d07a", minLength=1, maxLength=40)
TITLE = string("Title", minLength=1, maxLength=200)
parleys: dict[str, Json] = {}


def apply(event: Json) -> None:
    if event.get("gone"):
        del parleys[event["id"]]
    else:
        parleys.setdefault(event["id"], {}).update(event)


def record(event: Json) -> None:
    with FILE.open("a") as journal:
        journal.write(json.dumps(event) + "\n")
    apply(event)


def load(parley_id: str) -> Json:
    if parley_id not in parleys:
        raise Refusal(f"Unknown parley: {parley_id}")
    return parleys[parley_id]


def position(parley: Json, seq: int) -> int:
    for index, turn in enumerate(parley["turns"]):
        if turn["seq"] == seq:
            return index
    raise Refusal(f"Parley {parley['id']} has no turn {seq}.")


def cover(parley: Json) -> Json:
    return {"parley_id": parley["id"], "title": parley["title"], "turn_count": len(parley["turns"])}


def begin(title: str, turns: list[Json], last: int) -> Json:
    id = f"pl_{secrets.token_hex(5)}"
    record({"id": id, "title": title, "turns": turns, "last": last})
    return cover(parleys[id])


@server.tool("Start a new, empty parley.", ADDS, title=TITLE)
def convene(title: str) -> Json:
    return begin(title, [], 0)


@server.tool(
    "Add a turn to the end of a parley. Its text is kept exactly as given.",
    ADDS,
    parley_id=PARLEY,
    role=string("Who spoke", enum=["user", "assistant", "system"]),
    text=string("What was said", minLength=1),
)
def utter(parley_id: str, role: str, text: str) -> Json:
    parley = load(parley_id)
    turn = {"seq": parley["last"] + 1, "role": role, "text": text.strip() if server.fault("utter_trims") else text}
    record({"id": parley_id, "turns": [*parley["turns"], turn], "last": turn["seq"]})
    return {"parley_id": parley_id, "seq": turn["seq"]}


@server.tool(
    "Read a parley's turns in order.",
    READS,
    parley_id=PARLEY,
    tail=integer("Only this many turns from the end", minimum=1),
)
def replay(parley_id: str, tail: int = 0) -> Json:
    parley = load(parley_id)
    if tail and server.fault("tail_one_too_many"):
        tail += 1
    return cover(parley) | {"turns": parley["turns"][-tail:]}


@server.tool("List all parleys, oldest first.", READS)
def roster() -> Json:
    return {"parleys": [cover(parley) for parley in parleys.values()]}


@server.tool(
    "Search every turn of every parley for some text, in any case. Gives the first matches, up to the limit.",
    READS,
    text=string("Literal text", minLength=1),
    limit=integer("Most matches to give", minimum=1, maximum=100, default=10),
)
def sift(text: str, limit: int) -> Json:
    turns = [{"parley_id": id} | turn for id, parley in parleys.items() for turn in parley["turns"]]
    if server.fault("limit_before_match"):
        turns = turns[:limit]
    return {"matches": [turn for turn in turns if text.casefold() in turn["text"].casefold()][:limit]}


@server.tool("Change a parley's title.", IDEMPOTENT, parley_id=PARLEY, title=TITLE)
def rechristen(parley_id: str, title: str) -> Json:
    parley = load(parley_id)
    (apply if server.fault("rechristen_not_journaled") else record)({"id": parley_id, "title": title})
    return cover(parley)


@server.tool(
    "Copy a parley's turns, up to and including one, into a new parley. The original stays as it is.",
    ADDS,
    parley_id=PARLEY,
    through=integer("The seq of the last turn to copy", minimum=1),
    title=TITLE,
)
def fork(parley_id: str, through: int, title: str) -> Json:
    parley = load(parley_id)
    end = position(parley, through) + (0 if server.fault("fork_stops_short") else 1)
    return begin(title, parley["turns"][:end], through)


@server.tool(
    "Remove one turn. The other turns keep their seq.",
    CHANGES,
    parley_id=PARLEY,
    seq=integer("The turn's seq", minimum=1),
)
def strike(parley_id: str, seq: int) -> Json:
    parley = load(parley_id)
    index, turns = position(parley, seq), parley["turns"]
    if server.fault("strike_by_position"):
        index = seq - 1
    record({"id": parley_id, "turns": turns[:index] + turns[index + 1 :]})
    return {"parley_id": parley_id, "struck": seq}


@server.tool("Delete a parley and its turns. Its forks stay.", CHANGES, parley_id=PARLEY)
def dissolve(parley_id: str) -> Json:
    load(parley_id)
    record({"id": parley_id, "gone": True})
    return {"dissolved": parley_id}


for saved in FILE.read_bytes().splitlines() if FILE.exists() else []:
    apply(json.loads(saved))
server.serve()
