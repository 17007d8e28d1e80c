"""Whether a part of a record's text, asked for by an offset and a length in characters, is that part."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, subjects
from mcp_critic.probes.state import paging
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader

_WORDS, _SKIPPED, _WANTED = 16, 5, 7
_STEP = len("markaaaaazqaa ")
_LENGTHS = frozenset({"length", "max", "limit", "count", "size"})


def _getters_of_windows(layout: Layout) -> Iterator[tuple[Reader, Slot, Slot]]:
    """Each with its slots for the offset and the length."""
    for reader in (own for own in layout.readers if own.kind in own.shows and not own.searches):
        numbers = paging.counting_slots(reader.form)
        offset = next((own for own in numbers if {"offset", "skip", *paging.STARTS} & {*own.field.words}), None)
        length = next((own for own in numbers if own is not offset and _LENGTHS & {*own.field.words}), None)
        said = " ".join(f"{own.name} {own.field.prose}" for own in filter(None, (offset, length)))
        if offset and length and re.search(r"(?i)char|byte", said) and not re.search(r"(?i)\blines?\b", said):
            yield reader, offset, length


async def _text_shown_by(model: Model, reader: Reader) -> Slot | None:
    """The record's main text, unless the reader shows only another."""
    assert reader.kind
    for record in await model.some(reader.kind, 1):
        view = await model.view(reader, record)
        if len(shown := {record.field_with(token) for token in view.tokens_of(record)} if view else set()) == 1:
            return shown.pop()
    return body_of(reader.kind)


async def _with_words(model: Model, reader: Reader) -> tuple[Record, list[str]] | None:
    """A record whose text is those words, each with a space after it."""
    assert reader.kind
    marker, body = model.caller.new_marker(), await _text_shown_by(model, reader)
    words = [model.token(marker) for _ in range(_WORDS)]
    if not (body and (record := await model.create(reader.kind, None, {body: " ".join(words)}, marker))):
        return None
    record.is_intact = False
    return record, words


async def _read_a_window(model: Model, subject: tuple[Reader, Slot, Slot]) -> None:
    """What the server puts before the text moves every window alike, so two windows are compared."""
    reader, offset, length = subject
    if not (
        offset.takes(_SKIPPED * _STEP) and length.takes(_WANTED * _STEP) and (made := await _with_words(model, reader))
    ):
        return
    (record, words), size = made, {length: _WANTED * _STEP}
    head, middle = [await model.view(reader, record, own) for own in (size, {**size, offset: _SKIPPED * _STEP})]
    if not (head and middle and middle.result.worked and words[0] in head.tokens and words[-1] not in head.tokens):
        return
    last = max(at for at, word in enumerate(words) if word in head.tokens)
    # It has a least length of its own.
    if last > _WANTED:
        return
    inside, outside = words[last + _SKIPPED - 1], words[last + _SKIPPED + 2]
    results = [checked(head, has(words[last])), checked(middle, has(inside), lacks(outside))]
    if inside in middle.tokens and outside not in middle.tokens:
        await note_held(model, reader.form.operation.name, [record.creation, *results], "excerpt")
    else:
        message = f"With `{offset.name}` and `{length.name}`, it shows another part of the text than was asked for."
        await accuse(model, rules.wrong_excerpt, reader.form.operation.name, message, results, [record])


def _getters_of_tails(layout: Layout) -> Iterator[tuple[Reader, Slot]]:
    """A text that is cut from the end keeps its start."""
    for reader in (own for own in layout.readers if own.kind in own.shows and not own.searches):
        for slot in (own for own, is_a_tail in paging.end_slots(reader.form) if is_a_tail):
            is_in_characters = re.match(r"(?is)(?!.*\b(truncat|cut|drop|trim)).*(char|byte)", slot.field.prose)
            yield from [(reader, slot)] if is_in_characters and slot.takes(_WANTED * _STEP) else ()


async def _read_a_tail(model: Model, subject: tuple[Reader, Slot]) -> None:
    reader, length = subject
    if not (made := await _with_words(model, reader)):
        return
    (record, words), tool = made, reader.form.operation.name
    tail = await model.view(reader, record, {length: _WANTED * _STEP})
    if tail and words[0] in tail.tokens and words[-1] not in tail.tokens:
        message = f"With `{length.name}`, it shows the start of the text, and not its end."
        await accuse(model, rules.wrong_excerpt, tool, message, [checked(tail, has(words[-1]))], [record])


TAILS = Property(
    name="tails",
    holds_when="The last characters of a record's text are from its end.",
    applies_to=subjects(_getters_of_tails),
    experiment=experiment(_read_a_tail),
    rule=rules.wrong_excerpt,
    surroundings=("isolated",),
    look_alikes=("a text that is said to be cut from the end",),
)
WINDOWS = Property(
    name="windows",
    holds_when="A part of a record's text that is asked for by an offset and a length is as long from any offset.",
    applies_to=subjects(_getters_of_windows),
    experiment=experiment(_read_a_window),
    rule=rules.wrong_excerpt,
    surroundings=("isolated",),
    look_alikes=("a heading that the server puts before the text", "a cut at the nearest word"),
)
