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
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader

_WORDS, _SKIPPED, _WANTED = 16, 5, 7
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


def _getters_of_tails(layout: Layout) -> Iterator[tuple[Reader, None, Slot]]:
    """They have a length, and no offset."""
    for reader in (own for own in layout.readers if own.kind in own.shows and not own.searches):
        for slot, is_a_tail in paging.end_slots(reader.form):
            yield from [(reader, None, slot)] if is_a_tail and re.search(r"(?i)char|byte", slot.field.prose) else ()


async def _text_shown_by(model: Model, reader: Reader) -> Slot | None:
    """The record's main text, unless the reader shows only another."""
    assert reader.kind
    for record in await model.some(reader.kind, 1):
        view = await model.view(reader, record)
        if len(shown := {record.field_with(token) for token in view.tokens_of(record)} if view else set()) == 1:
            return shown.pop()
    return body_of(reader.kind)


async def _read_a_window(model: Model, subject: tuple[Reader, Slot | None, Slot]) -> None:
    """What the server puts before the text moves every window alike, so two windows are compared."""
    reader, offset, length = subject
    assert reader.kind
    marker = model.caller.new_marker()
    words = [model.token(marker) for _ in range(_WORDS)]
    step, body = len(words[0]) + 1, await _text_shown_by(model, reader)
    if not (body and (not offset or offset.takes(_SKIPPED * step)) and length.takes(_WANTED * step)):
        return
    if not (record := await model.create(reader.kind, None, {body: " ".join(words)}, marker)):
        return
    record.is_intact = False
    size = {length: _WANTED * step}
    if not offset:
        tail = await model.view(reader, record, size)
        if tail and words[0] in tail.tokens and words[-1] not in tail.tokens:
            message = f"With `{length.name}`, it shows the start of the text, and not its end."
            await accuse(
                model, rules.wrong_excerpt, tail.result.call.tool, message, [checked(tail, has(words[-1]))], [record]
            )
        return
    head, middle = [await model.view(reader, record, own) for own in (size, {**size, offset: _SKIPPED * step})]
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


WINDOWS = Property(
    name="windows",
    holds_when="A part of a record's text that is asked for by an offset and a length is as long from any offset. "
    "A tail is its end.",
    applies_to=subjects(lambda layout: [*_getters_of_windows(layout), *_getters_of_tails(layout)]),
    experiment=experiment(_read_a_window),
    rule=rules.wrong_excerpt,
    surroundings=("isolated",),
    look_alikes=("a heading that the server puts before the text", "a cut at the nearest word"),
)
