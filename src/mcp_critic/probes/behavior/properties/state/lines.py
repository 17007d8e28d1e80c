"""Whether the head, the tail or a range of lines of a record's text is that part of it."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, subjects
from mcp_critic.probes.state import paging
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Reader, View

_LINES = 7


def _getters_of_lines(layout: Layout) -> Iterator[Reader]:
    for reader in (own for own in layout.readers if own.kind in own.shows and not own.searches):
        if any("line" in f"{slot.name} {slot.field.prose}".lower() for slot in paging.counting_slots(reader.form)):
            yield reader


def _parts(reader: Reader) -> Iterator[tuple[Values, range]]:
    """Arguments, with the lines that they ask for."""
    for slot, is_a_tail in paging.end_slots(reader.form):
        yield {slot: 2}, range(_LINES - 2, _LINES) if is_a_tail else range(2)
    for end in (own for own in reader.form.slots if {"head", "tail"} <= {*own.choices}):
        for slot in paging.counting_slots(reader.form)[:1]:
            yield from (({end: "head", slot: 2}, range(2)), ({end: "tail", slot: 2}, range(_LINES - 2, _LINES)))
    if (slots := paging.range_slots(reader.form)) and (first := paging.first_place(slots[0])) is not None:
        yield {slots[0]: first + 2, slots[1]: first + 4}, range(2, 5)


async def _start_at_the_first_line(model: Model, reader: Reader, record: Record, whole: View, top: str) -> None:
    """Whatever the server puts before the text, nothing of it comes before the place that is said to be the first."""
    starts = (own for own in paging.counting_slots(reader.form) if paging.STARTS & {*own.field.words})
    for slot, first in [(own, first) for own in starts if (first := paging.said_first_place(own)) is not None][:1]:
        view = await model.view(reader, record, {slot: first})
        is_later = view and view.tokens_of(record) & tokens_in(whole.result.reply.text.partition(top)[2])
        if view and is_later and top not in view.tokens and "after" not in slot.field.words:
            message = f"With the first line as `{slot.name}`, it leaves that line out."
            results = [checked(whole, has(top)), checked(view, has(top))]
            await accuse(model, rules.wrong_excerpt, view.result.call.tool, message, results, [record])


async def _read_some_lines(model: Model, reader: Reader) -> None:
    assert reader.kind
    marker, body = model.caller.new_marker(), body_of(reader.kind)
    lines = [model.token(marker) for _ in range(_LINES)]
    record = await model.create(reader.kind, None, {body: "\n".join(lines)}, marker) if body else None
    if not (record and (whole := await model.view(reader, record)) and whole.tokens.issuperset(lines)):
        await _read_what_was_added(model, reader)
        return
    record.is_intact = False
    await _end_a_range_at_a_line(model, reader, [record], lines[0], lines[_LINES // 2])
    await _start_at_the_first_line(model, reader, record, whole, lines[0])
    # A heading or front matter may come before our first line, and moves all the others.
    moved_by = whole.result.reply.text.partition(lines[0])[0].count("\n")
    for values, wanted in _parts(reader):
        view = await model.view(reader, record, dict.fromkeys(reader.extra) | dict(values))
        shown = [at for at, line in enumerate(lines) if view and line in view.tokens]
        checks = [(has if at in wanted else lacks)(line) for at, line in enumerate(lines)]
        is_shifted = len(shown) == len(wanted) or (wanted.start == 0 and len(shown) < len(wanted))
        is_shifted |= shown == [at - moved_by for at in wanted if at >= moved_by]
        is_shifted &= not (wanted.stop == _LINES and shown[:1] == [0])
        if view and shown == [*wanted]:
            await note_held(model, view.result.call.tool, [record.creation, checked(view, *checks)], "excerpt")
            if body and wanted.stop == _LINES:
                await _end_with_a_line_break(model, reader, body)
        elif view and shown and not is_shifted:
            names = " and ".join(f"`{slot.name}`" for slot in values)
            message = f"With {names}, it shows other lines of the text than were asked for."
            await accuse(model, rules.wrong_excerpt, view.result.call.tool, message, [checked(view, *checks)], [record])


async def _end_with_a_line_break(model: Model, reader: Reader, body: Slot) -> None:
    """A last line break ends the last line, and begins no other."""
    assert reader.kind
    for slot in [own for own, is_a_tail in paging.end_slots(reader.form) if is_a_tail][:1]:
        marker = model.caller.new_marker()
        lines = [model.token(marker) for _ in range(_LINES)]
        record = await model.create(reader.kind, None, {body: "".join(f"{line}\n" for line in lines)}, marker)
        view = await model.view(reader, record, dict.fromkeys(reader.extra) | {slot: 2}) if record else None
        longer = await model.view(reader, record, {slot: _LINES}) if record else None
        # It may have added a line break of its own, and so a blank line.
        ends_so = longer and longer.result.reply.text.endswith((lines[-1], f"{lines[-1]}\n"))
        if record and view and ends_so and view.tokens & {*lines} == {lines[-1]}:
            message = f"With `{slot.name}`, it counts the line break at the end of the text as a line."
            results = [checked(view, has(lines[-2]))]
            await accuse(model, rules.wrong_excerpt, view.result.call.tool, message, results, [record])


async def _read_what_was_added(model: Model, reader: Reader) -> None:
    """A document that is created with no text of its own gets its lines from other tools."""
    child = next((own for own in model.layout.kinds if own.parent is reader.kind and own in reader.shows), None)
    parent = await model.new_parent(child) if child else None
    added = await model.some(child, 3, parent) if child and parent else []
    whole = await model.view(reader, parent) if added[2:] else None
    if parent and whole and all(map(whole.shows, added)):
        first, middle = (max(whole.tokens_of(own)) for own in added[:2])
        await _end_a_range_at_a_line(model, reader, [parent, *added], first, middle)


async def _end_a_range_at_a_line(model: Model, reader: Reader, records: list[Record], top: str, line: str) -> None:
    """Whatever the server puts before the text, the line that begins the range from a place ends the range to it."""
    record = records[0]
    slots, whole = paging.range_slots(reader.form), await model.view(reader, record)
    if not (slots and whole and (first := paging.first_place(slots[0])) is not None):
        return
    place = first + whole.result.reply.text.partition(line)[0].count("\n")
    ranges: list[Values] = [{slots[0]: place}, {slots[0]: place + 1}, {slots[0]: first, slots[1]: place}]
    rest, later, part = [await model.view(reader, record, values) for values in ranges]
    if rest and later and part and line in rest.tokens - later.tokens - part.tokens and top in part.tokens:
        message = f"Its range doesn't end with the line at `{slots[1].name}`."
        results = [checked(rest, has(line)), checked(later, lacks(line)), checked(part, has(line))]
        await accuse(model, rules.wrong_excerpt, part.result.call.tool, message, results, records)


LINES = Property(
    name="lines",
    holds_when="The head, the tail or a range of a record's text has as many of its lines as were asked for.",
    applies_to=subjects(_getters_of_lines),
    experiment=experiment(_read_some_lines),
    rule=rules.wrong_excerpt,
    surroundings=("isolated",),
    look_alikes=("a heading that the server puts before the text",),
)
