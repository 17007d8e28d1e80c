"""Whether what must be unique, or must not overlap, stays so: in a create, in an edit, and in parallel calls."""

import re
from collections.abc import Iterator
from typing import Any

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    effect_of,
    effective,
    of_traces,
    unless_refused,
)
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.spans import moved_by, span_of
from mcp_critic.probes.traces.trace import Aim, Done, Trace

_AROUND = "surrounds"
_AT_ONCE = 6
_MOST_TEXTS = 4
_A_CONFLICT = lazy(r"(?i)exists|taken|in use|duplicat|unique|overlap|clash|conflict|booked|\bholds?\b")
_IS_TAKEN = lazy(r"(?i)\bis (already )?(taken|occupied|in use)")
_A_LENGTH = lazy(r"((duration|length)_)?(minute|hour)")


def _times(done: Done) -> dict[Slot, Any]:
    return {slot: value for slot, value in done.own_values.items() if slot.shape in ("date", "time")}


def _editors(trace: Trace, command: Command) -> list[Command]:
    editors = (own for own in trace.repertoire.followers(command) if command in own.needs and not own.after)
    return [own for own in editors if own.shown_by and not (own.removes or own.kind or hints.copies(own.operation))]


def _in_slots_of(editor: Command, values: Values) -> dict[Slot, Any]:
    """Those of a creator's values that the editor takes too."""
    free = [slot for slot in editor.form.slots if slot not in editor.sources]
    return {slot: value for own, value in values.items() if (slot := with_stem(free, own.stem))}


async def _edit_to(trace: Trace, thing: Done, values: Values, what: str, beside: Slot | None = None) -> Fault | None:
    """Each editor that takes all those fields must refuse them, as the creator did, or else change `beside` too."""
    for editor in _editors(trace, thing.command):
        given = _in_slots_of(editor, values)
        is_a_rename = editor.operation.verb == "rename" and len(editor.fields) == len(values) == 1
        is_a_rename &= all(slot.shape == "text" for slot in values)
        # Beside an id, the name that it changes is a field of its own.
        is_a_rename &= not any(with_stem(thing.values, slot.stem.removeprefix("new_")) for slot in editor.fields)
        given = given or (dict(zip(editor.fields, values.values(), strict=True)) if is_a_rename else {})
        if len(given) == len(values) and not re.search(r"(?i)merg|overwrit|swap", editor.operation.said):
            kept = {slot: thing.values.get(with_stem(thing.values, slot.stem) or slot) for slot in editor.fields}
            kept = {slot: value if slot.is_required else None for slot, value in kept.items() if value is not None}
            others = {slot: None for slot in editor.fields if not slot.is_required} | kept
            effect = await effect_of(trace, editor, await trace.aim(editor, thing), 0, others | given)
            has_landed = any(value in shift.new for shift in effect.shifts for value in values.values())
            has_landed |= any(shift.place.about & tokens_in([*values.values()]) for shift in effect.shifts)
            has_landed |= any(
                str(value)[:10] in shift.place.about for shift in effect.shifts for value in values.values()
            )
            if beside:
                has_landed &= not any(
                    stem_of(shift.place.name) == beside.stem for shift in effect.before.shifts_to(effect.after)
                )
                has_landed &= any(
                    stem_of(place.name) == beside.stem for own in effect.after.values() for place in own.facts
                )
            message = f"It took {what}, which {thing.command.tool} refuses."
            if (has_landed or not effect.done.worked) and (fault := await unless_refused(trace, effect, message)):
                return fault
    return None


def _texts(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    for command in (own for own in effective(repertoire) if own.kind):
        names = (slot for slot in command.fields if slot.shape in ("text", "code") and not slot.is_in_a_list)
        yield from ((command, slot) for slot in [slot for slot in names if not slot.takes_lines][:_MOST_TEXTS])


async def _repeat_a_text(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    aim = await trace.aim(command)
    first = await trace.must(command, aim)
    taken = {slot: first.values[slot]}
    if (await trace.send(command, aim, 1, taken)).worked:
        return None
    second = await trace.must(command, aim, 1)
    other_case = {slot: str(taken[slot]).swapcase()}
    said = f"{slot.field.prose} {' '.join(promises.refusals(command.form))}"
    if promises.ANY_CASE.search(said) and slot.takes(other_case[slot]):
        message = f"It says that letter case doesn't matter, but took a `{slot.name}` that is taken in another case."
        if fault := await unless_refused(trace, await effect_of(trace, command, aim, 2, other_case), message):
            return fault
    return (
        await _keep_its_own(trace, first, taken)
        or await _edit_to(trace, second, taken, f"another record's `{slot.name}`")
        or await _race(trace, command, aim)
    )


async def _keep_its_own(trace: Trace, thing: Done, values: Values) -> Fault | None:
    """An editor that takes other values than these, which must be unique, doesn't hold a record against itself."""
    for editor in _editors(trace, thing.command):
        given = _in_slots_of(editor, values)
        has_other_fields = len(editor.form.slots) > len(given) + len(editor.sources)
        has_other_fields &= editor.operation.verb != "rename"
        # To give a record its own name may rightly be refused by a tool that is only there to rename.
        is_of_another = any(re.search(r"(?i)\b(an)?other\b", own) for own in promises.refusals(editor.form))
        if len(given) < len(values) or not (is_of_another or (editor.edits and has_other_fields)):
            continue
        aim = await trace.aim(editor, thing)
        others = {slot: None for slot in editor.fields if not slot.is_required}
        own = await trace.send(editor, aim, 0, others | given)
        is_a_conflict = own.result.is_an_error and _A_CONFLICT.search(own.result.reply.text[:300])
        if is_a_conflict and (await trace.send(editor, aim)).worked:
            message = f"It refuses a record's own `{next(iter(given)).name}`, as if another record had that."
            results = [checked(own.result, Expectation(error=False))]
            return Fault(rules.wrong_limit, editor.tool, message, results)
    return None


async def _race(trace: Trace, command: Command, aim: Aim) -> Fault | None:
    """Of equal calls, of which it takes only the first when they come one by one."""
    model = trace.model
    control = await effect_of(trace, command, aim)
    values = trace.values_for(command, aim, 0, model.caller.new_marker())
    results = await trace.send_together(command, [values] * _AT_ONCE)
    tokens = [max(tokens_in(list(own.values())), default="") for own in (control.done.own_values, values)]
    for reading in (await trace.again(control.after)).values() if sum(own.worked for own in results) > 1 else ():
        once, times = (reading.result.reply.text.casefold().count(token) for token in tokens)
        if all(tokens) and 0 < once < times:
            seen = checked(reading.result, Expectation(contains=tokens[1], times=once, ignore_case=True))
            message = f"Of {_AT_ONCE} equal calls at once it stored several. One by one, it takes only the first."
            return Fault(rules.unenforced_rule, command.tool, message, [*results, seen])
    return None


def _movers(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each that says it fails if a place is taken, with its slot for the place that a record was created with."""
    for command in (own for own in effective(repertoire) if own.subject and own.subject.kind and not own.kind):
        said = " ".join(promises.refusals(command.form, _IS_TAKEN))
        made_with = command.subject.form.slots if command.subject else []
        free = (own for own in command.form.slots if own not in command.sources and own.shape in ("number", "code"))
        named = (own for own in free if promises.mentions(said, [own.name]) and with_stem(made_with, own.stem))
        yield from [(command, slot) for slot in named][:1]


async def _move_onto_another(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """The control is that its creator refuses that place, so that nothing else tells the two apart."""
    command, slot = subject
    aim = await trace.aim(command)
    thing = next(own for own in reversed(trace.done) if own.command is command.subject)
    field = with_stem(thing.command.form.slots, slot.stem) or slot
    place = trace.values_for(command, aim, 1, trace.model.caller.new_marker()).get(slot, slot.plain)
    await trace.must(thing.command, thing.aim, 0, {field: place})
    if not slot.takes(place) or (await trace.send(thing.command, thing.aim, 0, {field: place})).worked:
        return None
    effect = await effect_of(trace, command, aim, 0, {slot: place})
    if effect.done.worked and not any(own.new == [place] for own in effect.shifts):
        return None
    return await unless_refused(trace, effect, f"It says that it fails if the `{slot.name}` is taken, but took it.")


def _repeated(repertoire: Repertoire) -> Iterator[Command]:
    """What an edit says of duplicates is about the values of other records."""
    for command in (own for own in effective(repertoire) if own.states or not own.edits):
        if promises.refuses_a_repeat(command.form, [*command.states.values(), command.last_word]):
            yield command


async def _repeat_the_call(trace: Trace, command: Command) -> Fault | None:
    aim = await trace.aim(command)
    first = await trace.must(command, aim)
    # A step that can be taken once is taken again with other words, or it would show no difference.
    same = None if command.states else first.own_values
    effect = await effect_of(trace, command, aim, 0, same)
    is_a_step = (command.states or command.last_word) and not (command.kind or hints.edits(command.operation))
    if is_a_step and effect.done.result.reply.text == first.result.reply.text:
        message = "It says that it refuses a second such call, but answered it as it did the first."
        return Fault(
            rules.unenforced_rule, command.tool, message, [checked(effect.done.result, Expectation(error=True))]
        )
    # A place that the record itself has taken may be free for it.
    may_be_its_own = bool(promises.refusals(command.form, _IS_TAKEN))
    return await unless_refused(trace, effect, rules.REPEAT_TAKEN, needs_an_effect=bool(command.kind) or may_be_its_own)


def _timed(repertoire: Repertoire) -> Iterator[Command]:
    for command in effective(repertoire):
        if command.adds and any(slot.shape in ("date", "time") for slot in command.fields):
            yield command


async def _end_before_the_start(trace: Trace, command: Command) -> Fault | None:
    if not (span := span_of(command)):
        return None
    aim = await trace.aim(command)
    usual = trace.values_for(command, aim, 0, "")
    swapped = dict(zip(span, (usual[span[1]], usual[span[0]]), strict=True))
    effect = await effect_of(trace, command, aim, 0, swapped)
    if promises.puts_in_order(command.form, *span):
        message = f"It says that `{span[1].name}` can't be before `{span[0].name}`, but took that."
        if fault := await unless_refused(trace, effect, message):
            return fault
    if effect.done.worked:
        return None
    thing, what = await trace.must(command, aim), f"a `{span[1].name}` before the `{span[0].name}`"
    start, end = (thing.values[slot] for slot in span)
    earlier = moved_by(start, start, end, -1)
    return (
        await _edit_to(trace, thing, {span[1]: earlier}, what)
        or await _edit_to(trace, thing, {span[0]: end, span[1]: start}, what)
        or await _edit_to(trace, thing, {span[0]: moved_by(end, start, end, 1)}, what, beside=span[1])
    )


async def _overlap(trace: Trace, command: Command) -> Fault | None:
    """The things that it names stay the same, and so do its short texts, one of which may be the room."""
    aim = await trace.aim(command)
    first = await trace.must(command, aim)
    shared = {slot: value for slot, value in first.own_values.items() if slot.shape != "text" or not slot.takes_words}
    is_promised = any(map(promises.OVERLAPS.search, promises.refusals(command.form)))
    same = await effect_of(trace, command, aim, 0, first.own_values if is_promised else shared)
    if is_promised and (
        fault := await unless_refused(trace, same, "It says that it refuses an overlap, but took one.")
    ):
        return fault
    if same.done.worked:
        return None
    place = {slot: value for slot, value in first.own_values.items() if slot not in _times(first)}
    later = await trace.must(command, aim, 0, place)
    is_an_overlap = is_promised or promises.OVERLAPS.search(same.done.result.reply.text)
    if fault := await _overlap_in_part(trace, first, is_promised=bool(is_an_overlap)):
        return fault
    return (
        await _edit_to(trace, later, _times(first), "another record's time")
        or await _keep_its_own(trace, first, _times(first))
        or await _race(trace, command, aim)
    )


def _is_a_length(slot: Slot, value: Any) -> bool:
    return bool(_A_LENGTH.fullmatch(slot.stem)) and type(value) in (int, float) and value > 1


def _partial_overlaps(first: Done) -> Iterator[tuple[str, dict[Slot, Any]]]:
    """By a start and an end, or else by a start and a length of more than a day or a minute."""
    if span := span_of(first.command):
        start, end = (first.values[slot] for slot in span)
        for name, shares in {_AROUND: (-1, 1), "begins before": (-1, 0), "ends after": (0, 1)}.items():
            moved = (moved_by(moment, start, end, share) for moment, share in zip((start, end), shares, strict=True))
            yield name, dict(zip(span, moved, strict=True))
    elif nights := next((own for own in first.command.amounts if own.stem in ("night", "day")), None):
        for slot in [slot for slot in first.own_values if slot.shape == "date"][:1] if first.values[nights] > 1 else ():
            earlier, later = (moved_by(first.values[slot], "2000-01-01", "2000-01-02", days) for days in (-1, 1))
            yield _AROUND, {slot: earlier, nights: first.values[nights] + 2}
            yield from (("begins before", {slot: earlier}), ("ends after", {slot: later}))
    elif overlap := _overlap_by_hours(first):
        yield overlap
    elif any(_is_a_length(slot, first.values.get(slot, slot.default)) for slot in first.command.form.slots):
        for slot in [slot for slot in first.own_values if slot.shape == "time"][:1]:
            for name, minutes in {"begins before": -1, "ends after": 1}.items():
                yield name, {slot: moved_by(first.values[slot], "00:00", "00:01", minutes)}


def _overlap_by_hours(first: Done) -> tuple[str, dict[Slot, Any]] | None:
    """Where the start is a number on the clock, and the length a number of hours."""
    hours = [slot for slot in first.command.amounts if "hour" in slot.field.words and slot in first.values]
    start = next((slot for slot in hours if "hours" not in slot.name), None)
    length = next((slot for slot in hours if "hours" in slot.name and slot.takes(2)), None)
    if start and length and start.takes(first.values[start] - 1):
        return "begins before", {start: first.values[start] - 1, length: 2}
    if start and length and first.values[length] > 1 and start.takes(first.values[start] + 1):
        return "ends after", {start: first.values[start] + 1}
    return None


async def _overlap_in_part(trace: Trace, first: Done, *, is_promised: bool) -> Fault | None:
    """With no promise that we can read, to refuse an overlap at either end shows that it means to refuse any."""
    ways = dict(_partial_overlaps(first))
    for name in sorted(ways, key=lambda own: own == _AROUND) if is_promised or _AROUND in ways else ():
        effect = await effect_of(trace, first.command, first.aim, 0, first.own_values | ways[name])
        if effect.done.worked and not (is_promised or name == _AROUND):
            return None
        message = f"It refuses the same time, but took an overlap that {name} the other."
        if fault := await unless_refused(trace, effect, message):
            return fault
    return None


UNIQUENESS = of_traces(
    "uniqueness",
    "A repeat, an overlap or an end before the start is refused if that is promised. What a create refuses, such as "
    "a taken name, an edit refuses too, unless it is the record's own, and so do calls that come at once.",
    [
        Check(_texts, _repeat_a_text),
        Check(_movers, _move_onto_another),
        Check(_repeated, _repeat_the_call),
        Check(_timed, _end_before_the_start),
        Check(_timed, _overlap),
    ],
    [rules.unenforced_rule, rules.collateral_change, rules.wrong_limit],
    ("a rename that is said to merge", "a repeat that changes nothing and says so"),
)
