"""Conversation logs held in memory: spools with short ids, numbered turns, batch writes, forks and prose replies."""

from dataclasses import dataclass, field, replace
from itertools import count

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, array, integer, string

FAULTS = {
    "tail_one_extra": (["replay_spool"], "last shows one more turn than was asked for."),
    "slice_length_is_end": (["read_turn"], "length is used as the end position, so a slice with an offset is short."),
    "fork_shares_turns": (["fork_spool", "amend_turn"], "Amending a turn in a fork or its original changes both."),
    "batch_half_kept": (["record_turns"], "A batch refused for a blank turn keeps the turns before that one."),
    "search_minds_case": (["search_turns"], "Only the query is lower-cased, so text with capitals is not found."),
    "size_stale_after_amend": (["amend_turn", "list_spools"], "A spool's character count does not follow an amend."),
    "turn_number_repeats": (["record_turns"], "After a strike, a new turn can get a number that is still in use."),
}
server = Server("talkspool", FAULTS, "Log conversations. Spools are in memory only, and are gone when the server ends.")
SPOOL = string("Spool id, such as sp1", minLength=1)
TURN = integer("The turn's number in its spool", minimum=1)
TITLE = string("What the conversation is about", minLength=1, maxLength=200)
ROLE = string("Who spoke", enum=["user", "assistant", "system", "tool"])
TEXT = string("What was said; not only white space", minLength=1)
ENTRY = {
    "type": "object",
    "properties": {"role": ROLE, "text": TEXT},
    "required": ["role", "text"],
    "additionalProperties": False,
}


@dataclass
class Turn:
    number: int
    role: str
    text: str

    def __str__(self) -> str:
        return f"#{self.number} [{self.role}] {self.text}"


@dataclass
class Spool:
    title: str
    turns: list[Turn] = field(default_factory=list)
    last_number: int = 0
    characters: int = 0


spools: dict[str, Spool] = {}
ids = (f"sp{number}" for number in count(1))


def spool_of(id: str) -> Spool:
    if id not in spools:
        raise Refusal(f"No spool has the id {id}.")
    return spools[id]


def turn_of(id: str, number: int) -> Turn:
    for turn in spool_of(id).turns:
        if turn.number == number:
            return turn
    raise Refusal(f"Spool {id} has no turn #{number}.")


def require_text(text: str) -> None:
    if not text.strip():
        raise Refusal("A turn must not be blank.")


@server.tool("Open a new, empty spool.", ADDS, title=TITLE)
def open_spool(title: str) -> str:
    spools[id := next(ids)] = Spool(title)
    return f'Opened the spool "{title}" (id: {id}).'


@server.tool(
    "Add turns to the end of a spool. Each gets a number that is never used again there. "
    "If any turn is invalid, none is added.",
    ADDS,
    spool_id=SPOOL,
    turns=array("The turns, in order", items=ENTRY, minItems=1),
)
def record_turns(spool_id: str, turns: list[Json]) -> str:
    spool = spool_of(spool_id)
    if not server.fault("batch_half_kept"):
        for entry in turns:
            require_text(entry["text"])
    for entry in turns:
        require_text(entry["text"])
        spool.last_number = (len(spool.turns) if server.fault("turn_number_repeats") else spool.last_number) + 1
        spool.turns.append(Turn(spool.last_number, entry["role"], entry["text"]))
        spool.characters += len(entry["text"])
    numbers = ", ".join(f"#{turn.number}" for turn in spool.turns[-len(turns) :])
    return f"Recorded {len(turns)} turn(s) in {spool_id}: {numbers}."


@server.tool(
    "Show a spool's turns in order.",
    READS,
    spool_id=SPOOL,
    role=ROLE | {"description": "Only turns with this role"},
    last=integer("Only the most recent so many, counted after the role filter", minimum=1),
)
def replay_spool(spool_id: str, role: str = "", last: int = 0) -> str:
    spool = spool_of(spool_id)
    turns = [turn for turn in spool.turns if role in ("", turn.role)]
    if last:
        turns = turns[-last - 1 :] if server.fault("tail_one_extra") else turns[-last:]
    return "\n".join([f'"{spool.title}" (id: {spool_id}), showing {len(turns)} turn(s)', *map(str, turns)])


@server.tool(
    "Read the text of one turn, or a slice of it.",
    READS,
    spool_id=SPOOL,
    turn=TURN,
    offset=integer("Characters to skip", minimum=0, default=0),
    length=integer("Most characters to return; by default all the rest", minimum=1),
)
def read_turn(spool_id: str, turn: int, offset: int, length: int | None = None) -> str:
    text = turn_of(spool_id, turn).text
    return text[offset:length] if server.fault("slice_length_is_end") else text[offset:][:length]


@server.tool("Replace the text of one turn.", IDEMPOTENT, spool_id=SPOOL, turn=TURN, text=TEXT)
def amend_turn(spool_id: str, turn: int, text: str) -> str:
    found = turn_of(spool_id, turn)
    require_text(text)
    if not server.fault("size_stale_after_amend"):
        spools[spool_id].characters += len(text) - len(found.text)
    found.text = text
    return f"Amended turn #{turn} of {spool_id}."


@server.tool("Remove one turn. The others keep their numbers.", CHANGES, spool_id=SPOOL, turn=TURN)
def strike_turn(spool_id: str, turn: int) -> str:
    found = turn_of(spool_id, turn)
    spools[spool_id].turns.remove(found)
    spools[spool_id].characters -= len(found.text)
    return f"Struck turn #{turn} from {spool_id}."


@server.tool("Make an independent copy of a spool, under a new title.", ADDS, spool_id=SPOOL, title=TITLE)
def fork_spool(spool_id: str, title: str) -> str:
    original = spool_of(spool_id)
    turns = [*original.turns] if server.fault("fork_shares_turns") else [replace(turn) for turn in original.turns]
    spools[id := next(ids)] = replace(original, title=title, turns=turns)
    return f'Forked into "{title}" (id: {id}), with {len(turns)} turn(s).'


@server.tool(
    "Find the turns, in all spools, that contain some text. Case is ignored.",
    READS,
    query=string("Plain text to look for", minLength=1),
)
def search_turns(query: str) -> str:
    fold = str if server.fault("search_minds_case") else str.casefold
    hits = [f"{id} {turn}" for id, one in spools.items() for turn in one.turns if query.casefold() in fold(turn.text)]
    return "\n".join([f"Found {len(hits)} turn(s):", *hits]) if hits else "No turns found."


@server.tool("List all the spools, oldest first, with how many turns and characters of text they hold.", READS)
def list_spools() -> str:
    rows = [
        f'- "{spool.title}" (id: {id}): {len(spool.turns)} turn(s), {spool.characters} character(s)'
        for id, spool in spools.items()
    ]
    return "\n".join([f"{len(rows)} spool(s):", *rows]) if rows else "There are no spools."


@server.tool("Discard a spool and its turns. Its forks stay.", CHANGES, spool_id=SPOOL)
def discard_spool(spool_id: str) -> str:
    spool_of(spool_id)
    del spools[spool_id]
    return f"Discarded the spool {spool_id}."


server.serve()
