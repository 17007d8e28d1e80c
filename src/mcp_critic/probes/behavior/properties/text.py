"""Whether awkward text comes back as it was written."""

import re
from collections.abc import Iterator

from mcp_critic.analysis.fidelity import damage
from mcp_critic.analysis.fields import Field
from mcp_critic.analysis.markers import between_markers
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.replies import Reply
from mcp_critic.model.calls import CaseKind
from mcp_critic.model.cases import LONG_TEXT, Expectation
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import scalars
from mcp_critic.probes.arguments.candidates import Leaf
from mcp_critic.probes.behavior.properties.property import Property, reader_of, violation_hit, violations
from mcp_critic.probes.behavior.store import Pair, Reading, Store, Written
from mcp_critic.rules.rule import Hit, rule

PIECES = {
    "dollar signs": "$& $$ $1 $` 5$",
    "quotes": """it's "quoted" 100% a&b+c,d;e""",
    "backslashes": r"C:\new\table \1 \\ x",
    "emoji and accents": "größe 漢字 🙂🚀",
}
BODY_PIECES = {"line breaks": "one\ntwo\nthree"}
_LONG = {"long multi-byte text": LONG_TEXT}
_TRANSFORMS = lazy(
    r"slug|sanitiz|sanitis|normali[sz]|escap|\bstrip|convert|render|translat(?!ion\b)|summari[sz]|templat|regex|"
    r"regular expression|substitut|interpolat|collaps|redact|ascii|punctuation|special char|\bclean|single.line|"
    r"one.line|\bsed\b",
    re.IGNORECASE,
)
SHORTENS = lazy(r"truncat|preview|snippet|excerpt|up to|at most|first \d|max|limit|offset|page|length", re.IGNORECASE)
SAYS_CUT = lazy(r"truncat|…|\.\.\.|\bmore\b|omitted|next", re.IGNORECASE)
_A_PREVIEW = lazy(r"(?i)preview|snippet|excerpt")
_A_DOCUMENT = lazy(r"(?i)content|body|code|markdown|note|lines|paragraph|detail")
_MOST_FIELDS = 2


def transforms(operation: Operation, said: str = "") -> bool:
    """Whether it, or `said`, tells of a change to the text. A store of templates or translations only keeps them."""
    about = f"{operation.name} {operation.description} {said}"
    stored = operation.resource & {"template", "translation"} if operation.verb else ()
    return bool(_TRANSFORMS.search(re.sub("(?i)" + "|".join(stored), "", about)))


def is_a_line_by_design(reply: Reply, field: Field, value: str) -> bool:
    """The write's own reply has the text with spaces for the line breaks, and nothing names the field as a document."""
    lines = (" ".join(spelling.split()) for spelling in reply.spellings)
    is_flattened = damage(value, reply) and any(" ".join(value.split()) in line for line in lines)
    is_a_document = _A_DOCUMENT.search(f"{field.name} {field.prose}") or "description" in field.words
    return bool(is_flattened) and not is_a_document


async def _try_awkward_text(store: Store, pair: Pair) -> None:
    await _try_pieces(store, pair, in_lines=PIECES, in_bodies=PIECES | BODY_PIECES)


async def _try_long_text(store: Store, pair: Pair) -> None:
    await _try_pieces(store, pair, in_lines={}, in_bodies=_LONG)


async def _try_pieces(store: Store, pair: Pair, *, in_lines: dict[str, str], in_bodies: dict[str, str]) -> None:
    """Put each piece into the writer's text fields, until one comes back damaged."""
    writer, planted = pair.writer.operation, pair.writer.of_origin("plant")
    bodies = [leaf for leaf in planted if leaf.choice.style == "body"]
    for leaf in (bodies or [leaf for leaf in planted if leaf.choice.style == "line"])[:_MOST_FIELDS]:
        if transforms(writer, f"{leaf.field.prose} {leaf.field.siblings}"):
            continue
        for name, piece in (in_bodies if bodies else in_lines).items():
            if await _TextField(store, pair, leaf).finds_damage(name, piece):
                return


class _TextField:
    """One text field of a writer, and the readers that show plain text in it unchanged."""

    def __init__(self, store: Store, pair: Pair, leaf: Leaf) -> None:
        self._store = store
        self._pair = pair
        self._field = leaf.field
        plain = leaf.choice.value
        self._readings = [
            reading
            for reading in pair.readings
            if plain not in str(reading.candidate.arguments)
            and damage(plain, reading.result.reply) is None
            and not transforms(reading.operation)
        ]
        self._is_in_file = any(check.file for check in pair.written.result.call.expect)

    async def finds_damage(self, name: str, piece: str) -> bool:
        """Write `piece`, and say whether it is confirmed that no reader shows it whole."""
        store = self._store
        if not (self._readings or self._is_in_file) or not (sent := await self._write(piece)):
            return False
        written, text = sent
        if not self._readings:
            return await store.confirm(await store.record("text", written, name=name))
        harmed: list[Reading] = []
        for earlier in self._readings:
            if not (reading := await self._read(earlier, written, text)):
                continue
            if not reading.result.unmet:
                await store.record_aside(*harmed)
                await store.record("text", written, reading.result, name=name)
                if piece is LONG_TEXT and reading.is_keyed(written):
                    store.long_readings.append((reading.candidate, written.focus))
                return False
            harmed.append(reading)
        telling = next((reading for reading in harmed if _is_telling(reading, written, text)), None)
        await store.record_aside(*(reading for reading in harmed if reading is not telling))
        if telling is None:
            await store.excuse(written, f"No reader shows {name} whole, but each may shorten what it shows.")
            return False
        if "\n" in text and is_a_line_by_design(written.result.reply, self._field, text):
            await store.record_aside(telling)
            await store.excuse(written, "Its own reply shows that it keeps this text on one line.")
            return False
        if not await self._plain_text_survives(telling):
            await store.excuse(written, "The reader no longer shows plain text either, as when its page is full.")
            return False
        harm = damage(text, telling.result.reply)
        kind: CaseKind = "round_trip" if harm and harm.kind == "absent" else "text"
        return await store.confirm(await store.record(kind, written, telling.result, name=name))

    async def _write(self, piece: str) -> tuple[Written, str] | None:
        store, like = self._store, self._pair.writer
        subject = await store.caller.supply(like)
        text = between_markers(store.caller.new_marker(), piece)
        in_file = None if self._readings else Expectation(intact=text)
        written = await store.write(like, subject, in_file, pinned={self._field.location: text})
        return (
            (written, text) if written and any(leaf.choice.value == text for leaf in written.candidate.leaves) else None
        )

    async def _read(self, earlier: Reading, written: Written, text: str) -> Reading | None:
        within = self._pair.patience if self._pair.lags else 0
        return await self._store.reread(earlier, written.focus, expect=[Expectation(intact=text)], within=within)

    async def _plain_text_survives(self, reading: Reading) -> bool:
        """The control. A list may have reached the end of its first page since the pair was found."""
        if not (sent := await self._write("plain")):
            return False
        control = await self._read(reading, *sent)
        await self._store.record("setup", sent[0])
        await self._store.record_aside(control)
        return bool(control and not control.result.unmet)


def is_only_in_a_preview(reply: Reply, text: str) -> bool:
    """Whether each member of the JSON that has the text is named as an excerpt of it."""
    names = [str(at[-1]) for at, value in scalars(reply.documents) if text.split()[0] in str(value)]
    return bool(names) and all(map(_A_PREVIEW.search, names))


def _is_telling(reading: Reading, written: Written, text: str) -> bool:
    """Whether the damage is a fault. A list or a search may shorten text, but a getter must say so if it does."""
    reply, reader = reading.result.reply, reading.operation
    harm = damage(text, reply)
    if (
        harm is None
        or reading.result.call.exchange.outcome != "result"
        or (len(text) > 1000 and not reading.result.worked)
    ):
        return False
    if is_only_in_a_preview(reply, text):
        return False
    if harm.kind == "altered" and not SAYS_CUT.search(harm.found):
        return True
    if harm.kind == "absent":
        return len(text) < 1000 and reader.verb not in ("search", "find")
    definitions = f"{reader.tool} {written.candidate.operation.description} {written.result.reply.text[:300]}"
    is_getter = reading.is_keyed(written) and reader.verb not in ("search", "find", "list", "recall")
    return is_getter and not (SHORTENS.search(definitions) or any(map(SAYS_CUT.search, reply.spellings)))


@rule(
    "behavior.corrupted_text",
    "error",
    expected="Text comes back as it was written, apart from letter case, the space around it, and described changes. "
    "A part of it is a true part, with no character broken in the middle.",
    remedy="Store text as data: not as a replacement pattern or a format string, and decode it as one stream of UTF-8. "
    "Refuse what can't be kept whole.",
)
def corrupted_text(evidence: Evidence) -> Iterator[Hit]:
    for case in violations(evidence, "text"):
        yield violation_hit(
            case, f"A write with {case.name} reported success, but {reader_of(case)} shows different text."
        )


TEXT = Property(
    name="text",
    holds_when="Dollar signs, quotes, backslashes, emoji and line breaks come back as they were written.",
    applies_to=lambda store: store.pairs,
    experiment=_try_awkward_text,
    rule=corrupted_text,
    look_alikes=("trimmed or lower-cased text", "a described change, such as a slug", "the escapes of HTML or JSON"),
)
LONG_TEXTS = Property(
    name="long_text",
    holds_when="A long text of multi-byte characters comes back whole.",
    applies_to=lambda store: store.pairs,
    experiment=_try_long_text,
    rule=corrupted_text,
    look_alikes=("a preview in a list", "a cut that the tool announces"),
)
