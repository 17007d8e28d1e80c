"""A write that came back nowhere: lost, late, or just not something that any tool shows."""

import re
from collections.abc import Iterator
from typing import Any

from mcp_critic.analysis import signs
from mcp_critic.analysis.markers import ending_of, markers_in
from mcp_critic.analysis.replies import Reply
from mcp_critic.analysis.verbs import SEARCHING, Phase
from mcp_critic.model.names import stems, words
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import children, scalars
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments.candidates import Candidate
from mcp_critic.probes.behavior.caller import LAG_SECONDS, Focus
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.round_trip import lost_write
from mcp_critic.probes.behavior.store import Pair, Reading, Store, Written, expecting, shows

_STORING = frozenset(
    {"create", "add", "insert", "write", "save", "store", "put", "append", "remember", "register", "new"}
    | {"record", "log", "post", "submit", "upload", "set", "update", "edit", "upsert", "modify", "rename"}
)
NOT_YET = lazy(
    r"\b(pending|queued?|draft|dry.?run|preview|would|scheduled?|asynchronous|eventual|moderat|staged?|commit|flush|"
    r"(for|under|needs|awaits?|awaiting|after) (\w+ )?(review|approval)|simulat|mock|demo|not (stored|saved|persist))",
    re.IGNORECASE,
)
_LATE = lazy(r"\b(seconds?|minutes?|delay|later|eventual|background|propagat)", re.IGNORECASE)
_SELECTIVE = lazy(
    r"\b(available|supported|built.?in|predefined|only|published|approved|mask|redact|hash|encrypt|authenticated|current)",
    re.IGNORECASE,
)
_PAGED = lazy(r"cursor|page|offset|limit|more|showing|recent|latest|first \d|top \d", re.IGNORECASE)
_MERGES = lazy(r"\bagain\b|\bmerg|duplicat|\balready\b", re.IGNORECASE)
_IS_WHOLE = lazy(r"\b(all|every)\b", re.IGNORECASE)
_FULL_PAGE = 10


_MOST_WAITS = 4


def _unseen(store: Store) -> Iterator[Candidate]:
    """Each costs seconds if it is never shown, so only a few are waited for."""
    history, waits = store.caller.session.history, 0
    for candidate in store.unseen:
        if waits == _MOST_WAITS:
            store.caller.case_log.leave_out("Some writes that no tool showed were not looked into.")
            return
        calls_before, pairs_before = len(history), len(store.pairs)
        if candidate.operation.verb in _STORING:
            yield candidate
        if len(store.pairs) == pairs_before and any(call.within for call in history[calls_before:]):
            waits += 1


async def _write_between_readings(store: Store, like: Candidate) -> None:
    """Write once more, and wait for the readers that should show it. A store that is merely slow gets its pair."""
    caller = store.caller
    subject = await caller.supply(like)
    before = [await store.read(reader, subject) for reader in store.readers_for(like.operation)]
    await store.record_aside(*before)
    evident = [reading for reading in before if reading and _should_show(reading, like, subject, caller.creators)]
    # A search may look at only some of the fields, so it has the last word only where nothing else has any.
    if (plain := [reading for reading in evident if reading.operation.verb not in SEARCHING]) or len(like.markers) != 1:
        evident = plain
    if not evident or not (written := await store.write(like, subject)):
        return
    has_ending = ending_of(written.focus[0]) in str(written.candidate.arguments)
    is_searched = evident[0].operation.verb in SEARCHING and has_ending
    wanted = shows(written.words[-1] if is_searched else written.candidate.markers[-1])
    after: list[tuple[Reading, Reading]] = []
    for earlier in evident:
        within = 0 if after else LAG_SECONDS
        if reading := await store.read(earlier.operation, written.focus, expect=[wanted], within=within):
            after.append((earlier, reading))
    if showing := [reading for _, reading in after if reading.shown(written)]:
        await store.record(
            "round_trip", written, *(expecting(late.result, shows(late.shown(written)[0])) for late in showing)
        )
        store.pairs.append(Pair(written, showing, lags=True))
        return
    relevant = [
        (earlier, reading)
        for earlier, reading in after
        if reading.is_keyed(written) or reading.candidate.arguments == earlier.candidate.arguments
        if not _looks_elsewhere(reading.candidate, written.candidate)
    ]
    if excuse := _excuse(written, relevant, evident):
        await store.excuse(written, excuse)
        await store.record_aside(*(reading for _, reading in after))
    else:
        await store.confirm(await store.record("round_trip", written, relevant[0][1].result))


def _looks_elsewhere(reader: Candidate, writer: Candidate) -> bool:
    """Whether both name a place, such as a project, and not the same one."""
    places = {
        leaf.field.name: leaf.choice.value for leaf in writer.leaves if leaf.choice.origin not in ("plant", "action")
    }
    return any(places.get(leaf.field.name, leaf.choice.value) != leaf.choice.value for leaf in reader.leaves)


def _excuse(written: Written, compared: list[tuple[Reading, Reading]], evident: list[Reading]) -> str | None:
    """Why a write that no reader shows is not known to be lost."""
    writer = written.candidate.operation
    if not compared or not all(_shows_no_trace(before, after, written) for before, after in compared):
        return "No reader shows the write, but none is known to show everything that is stored."
    if _LATE.search(" ".join(tool.description for tool in (writer, *(reading.operation for reading in evident)))):
        return "No reader shows the write yet, and a description says that it can take a while."
    repeats_a_value = any(
        leaf.choice.origin != "plant" for leaf in written.candidate.leaves if leaf.field.is_free_string
    )
    if repeats_a_value and _MERGES.search(writer.description):
        return "No reader shows the write, and the tool says that it merges one with an earlier that is like it."
    if NOT_YET.search(f"{writer.description} {_words_of(written.result.reply)}"):
        return "No reader shows the write, and the tool says that it doesn't take effect at once."
    return None


def _should_show(reading: Reading, like: Candidate, subject: Focus, creators: dict[str, Candidate]) -> bool:
    """Whether that reader evidently shows what `like` writes."""
    reader, writer = reading.operation, like.operation
    if _SELECTIVE.search(reader.description) or reader.verb in ("count", "check", "echo", "ping"):
        return False
    if any(_is_filter(leaf.field.schema, leaf.choice.value) for leaf in reading.candidate.of_origin("given")):
        return False
    # A list of virtual edges is for the tool that adds those, and not for the one that adds edges.
    if writer.nouns < reader.nouns and any(reader.nouns == own.operation.nouns for own in creators.values()):
        return False
    # It shows the same field of the thing that is being changed.
    fields = {leaf.field.head for leaf in like.of_origin("plant")} | writer.resource
    for marker in subject:
        creator = creators[marker]
        head = next(leaf.field.head for leaf in creator.leaves if marker in markers_in(leaf.choice.value))
        is_shown = reading.result.reply.shows(marker) and marker not in markers_in(reading.candidate.arguments)
        if is_shown and head in fields and writer.resource <= creator.operation.nouns | {head}:
            return True
    # A thing that has no marker may have been deleted since its id was told.
    if (subject or (like.sources and writer.phase == Phase.UPDATE)) and writer.phase != Phase.CREATE:
        return False
    gets_one_fixed_thing = (
        reader.verb in ("get", "read", "show")
        and not reading.candidate.leaves
        and words(reader.name)[-1] in reader.nouns
    )
    adds_another = writer.phase == Phase.CREATE and writer.verb not in ("save", "write", "store", "put", "append")
    if gets_one_fixed_thing and adds_another:
        return False
    documents = (document for document in reading.result.reply.data if isinstance(document, dict))
    listed = {word for document in documents for word in _lists_in(document)}
    return writer.resource == reader.resource or (bool(writer.resource) and writer.resource <= listed)


def _is_filter(schema: JsonObject, value: Any) -> bool:
    return "enum" in schema or isinstance(value, bool)


def _lists_in(document: JsonObject) -> list[str]:
    return [word for key, value in document.items() if isinstance(value, list) for word in stems(key)]


def _shows_no_trace(before: Reading, after: Reading, written: Written) -> bool:
    """Whether a reading proves that the write is not there, rather than just not showing it."""
    reply = after.result.reply
    if after.is_keyed(written):
        is_empty = reply.text.strip().lower() in ("", "null", "none", "undefined", "{}", "[]")
        is_null = any(value is None or value is False for _, value in scalars(reply.data)) and len(reply.text) < 100
        has_no_hits = after.operation.verb in SEARCHING and after.result.worked and not _entries(reply)
        return is_empty or is_null or has_no_hits or bool(signs.NO_SUCH_THING.search(reply.text[:300]))
    # The thing is there as it was, whatever its time of change now says.
    if (
        after.result.worked
        and written.candidate.operation.phase == Phase.UPDATE
        and any(map(reply.shows, written.focus))
    ):
        return not any(map(reply.shows, written.candidate.markers))
    if not after.result.worked or reply.text != before.result.reply.text:
        return False
    if after.candidate.sources or any(reply.shows(marker) for marker in written.focus):
        return True
    if any(isinstance(leaf.choice.value, str) for leaf in after.candidate.leaves):
        return False
    entries = _entries(reply)
    may_be_paged = _PAGED.search(f"{after.operation.schema} {after.operation.description} {reply.text}")
    if re.search(r"\btotal\W{1,3}\d", reply.text, re.IGNORECASE) or (
        not may_be_paged and _IS_WHOLE.search(after.operation.description)
    ):
        return True
    return entries < (2 if may_be_paged else _FULL_PAGE)


def _entries(reply: Reply) -> int:
    """How many things a reply lists."""
    if not reply.data:
        return len(reply.text.strip().splitlines())
    nodes = [node for document in reply.data for node in (document, *children(document))]
    return max((len(node) for node in nodes if isinstance(node, list)), default=0)


def _words_of(reply: Reply) -> str:
    """What a write said about itself. A pending task that has come back whole is stored all the same."""
    return "" if markers_in(reply.text) and reply.data and "dry" not in reply.text else reply.text[:500]


UNSEEN_WRITES = Property(
    name="unseen_writes",
    holds_when="A write that no reader showed at once is shown within 3 s by the tool that evidently reads it.",
    applies_to=_unseen,
    experiment=_write_between_readings,
    rule=lost_write,
    look_alikes=(
        "an eventually consistent store",
        "a list whose first page is full",
        "a write that awaits approval",
        "a write-only tool, such as feedback",
    ),
)
