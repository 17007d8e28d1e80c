"""Whether the numbers that a call is given end up where they should: in their own field, added up, or replaced."""

import itertools
import re
from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, Effect, effect_of, effective, of_traces
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.facts import number_in
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace

_AT_ONCE = 5
_MOST_NUMBERS = 2
_ADDS_TO = lazy(r"(?i)\W*((add|deposit|credit|top.?up)s?\b[^.]* (in)?to |(soma|suma|addiert|erhöht)\b)")


def _with_amounts(repertoire: Repertoire) -> Iterator[Command]:
    """The records' own properties check what a plain create stores."""
    commands = (command for command in effective(repertoire) if command.amounts and not command.removes)
    return (own for own in commands if not own.kind or (own.sources and hints.may_upsert(own.operation)))


def _setters(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    for command in (own for own in effective(repertoire) if own.sources and not own.removes):
        numbers = (slot for slot in command.amounts if slot.takes(0) and (slot.is_required or _begins_at_zero(slot)))
        yield from ((command, slot) for slot in numbers if not field_hints.gives_a_meaning_to(slot.field, 0))


def _begins_at_zero(slot: Slot) -> bool:
    """With 0 as its default, a call can't tell it from one that is left out."""
    field = slot.field
    return field.schema.get("minimum") == 0 and slot.default is None and not field_hints.explains_zero(field)


async def _set_to_zero(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """Where a second call has been seen to put its number in the place of the first one's."""
    command, slot = subject
    first = await effect_of(trace, command, await trace.aim(command))
    second = await _again(trace, first, 1)
    amounts = [effect.done.values[slot] for effect in (first, second)]
    replaced = [shift for shift in second.shifts if [*shift.old, *shift.new] == amounts]
    if not replaced or (await _again(trace, first, 0)).after[replaced[0].question].at(replaced[0].place) != amounts[:1]:
        return None
    zero = await _again(trace, first, 0, {slot: 0})
    shift = replaced[0].between(zero.before, zero.after)
    if shift.new == shift.old and zero.done.says_done:
        results = [shift.before.showing(shift.place), checked(zero.done.result), shift.after.showing(shift.place, [0])]
        return Fault(rules.lost_write, command.tool, f"It took 0 in `{slot.name}` for no value.", results)
    return None


def _landings(effect: Effect, slot: Slot) -> list[Shift]:
    return [
        shift for shift in effect.shifts if stem_of(shift.place.name) == slot.stem.removeprefix("new_") and shift.new
    ]


async def _again(trace: Trace, like: Effect, turn: int, changes: dict[Slot, int] | None = None) -> Effect:
    """With the same names, and other amounts."""
    command = like.done.command
    names = {slot: value for slot, value in like.done.own_values.items() if slot not in command.amounts}
    return await effect_of(trace, command, like.done.aim, turn, names | (changes or {}))


async def _give_amounts(trace: Trace, command: Command) -> Fault | None:
    first = await effect_of(trace, command, await trace.aim(command))
    if not first.done.worked:
        return None
    for slot in command.amounts:
        for shift in [own for own in _landings(first, slot) if own.new == [first.done.values[slot]]][:1]:
            await note_held(
                trace.model, command.tool, [first.done.result, shift.after.showing(shift.place)], "every_field"
            )
    if fault := _swaps(first):
        return fault
    second = await _again(trace, first, 1)
    if not second.done.worked:
        return None
    return _overwrites(first, second) or await _counts_both(trace, first, second) or await _drops_zero(trace, second)


def _swaps(effect: Effect) -> Fault | None:
    command, values = effect.done.command, effect.done.values
    for one, other in itertools.permutations(command.amounts, 2):
        crossed = [
            [shift for shift in _landings(effect, slot) if shift.new == [values[wrong]] != [values[slot]]]
            for slot, wrong in ((one, other), (other, one))
        ]
        if all(crossed):
            shift = crossed[0][0]
            results = [checked(effect.done.result), shift.after.showing(shift.place, [values[one]])]
            return Fault(rules.lost_write, command.tool, f"It stored `{one.name}` as `{other.name}`.", results)
    return None


def _overwrites(first: Effect, second: Effect) -> Fault | None:
    command = first.done.command
    said = command.operation.said
    for slot in command.amounts:
        amounts = [effect.done.values[slot] for effect in (first, second)]
        own = _landings(second, slot) if promises.ADDS_UP.search(said) else []
        others = [shift for shift in second.shifts if promises.adds_to(said, " ".join(shift.place.names[-2:]), slot)]
        for shift in (*own, *others):
            if [*shift.old, *shift.new] == amounts and amounts[0] != amounts[1]:
                results = [shift.before.showing(shift.place), checked(second.done.result)]
                results.append(shift.after.showing(shift.place, [sum(amounts)]))
                message = f"It says that it adds to `{shift.place.name}`, but replaced it."
                return Fault(rules.lost_write, command.tool, message, results)
    return None


async def _counts_both(trace: Trace, first: Effect, second: Effect) -> Fault | None:
    """A call that replaces the one before leaves neither that one's value beside its own, nor its count."""
    command = first.done.command
    is_idempotent = command.operation.claims_idempotence
    if not (is_idempotent or re.search(r"(?i)\breplac(es|ing)\b", command.operation.said)):
        return None
    message = "It says that it replaces the earlier value, but that still counts."
    for slot in command.amounts:
        for shift in _landings(second, slot):
            if shift.new == [first.done.values[slot], second.done.values[slot]] and not is_idempotent:
                results = [checked(second.done.result), shift.after.showing(shift.place, shift.new[1:])]
                return Fault(rules.wrong_total, command.tool, message, results)
    third = await _again(trace, first, 0)
    for shift in first.shifts if third.done.worked and second.shifts else ():
        steps = [shift.between(effect.before, effect.after).step for effect in (first, second, third)]
        if shift.old and shift.step and steps == [shift.step, 0, shift.step]:
            later = shift.between(first.after, third.after)
            return Fault(
                rules.wrong_total, command.tool, message, later.undone_by(second.done.result, third.done.result)
            )
    return None


async def _drops_zero(trace: Trace, usual: Effect) -> Fault | None:
    command = usual.done.command
    for slot in (own for own in command.amounts if own.takes(0) and not field_hints.gives_a_meaning_to(own.field, 0)):
        if field_hints.takes_zero_for_none(slot.field):
            continue
        shown = [shift for shift in _landings(usual, slot) if shift.new == [usual.done.values[slot]]]
        zero = await _again(trace, usual, 1, {slot: 0}) if shown else None
        for shift in _landings(zero, slot) if zero and zero.done.worked else ():
            if zero and shift.new == [None] and shift.place.names == shown[0].place.names:
                results = [checked(zero.done.result), shift.after.showing(shift.place, [0])]
                return Fault(rules.lost_write, command.tool, f"It took 0 in `{slot.name}` for no value.", results)
    return None


def _editable_numbers(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each editor, with a number that its record is created with too."""
    for editor in (own for own in effective(repertoire) if own.edits and own.subject and own.subject.kind):
        made_with = editor.subject.amounts if editor.subject else []
        yield from [(editor, slot) for slot in editor.amounts if with_stem(made_with, slot.stem)][:_MOST_NUMBERS]


async def _create_and_edit(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """The place in which the edit's number turns up was empty, whatever the reader calls it."""
    editor, slot = subject
    aim = await trace.aim(editor)
    made = next(own for own in trace.done if own.command is editor.subject)
    first = made.values.get(with_stem(made.values, slot.stem) or slot)
    if field_hints.is_for_some_choices(slot.field, [choice for own in made.values for choice in own.choices]):
        return None
    only_it = {own: None for own in editor.fields if own is not slot and not own.is_required}
    effect = await effect_of(trace, editor, aim, 1, only_it)
    shown = (value for reading in effect.before.values() for values in reading.facts.values() for value in values)
    if not first or first in shown or any(str(first) in own.result.reply.text for own in effect.before.values()):
        return None
    for shift in (own for own in effect.shifts if own.new == [effect.done.values[slot]] and own.old in ([], [None])):
        if promises.mentions(shift.place.name, [slot.name]):
            message = f"It reported success, but the record doesn't have the `{slot.name}` that it was given."
            results = [checked(made.result), shift.before.showing(shift.place, [first])]
            return Fault(rules.lost_write, made.command.tool, message, results)
    return None


def _top_ups(repertoire: Repertoire) -> Iterator[tuple[Command, Command]]:
    """Each that says it adds an amount to a thing, with another command that moves a number of such a thing."""
    movers = [own for own in effective(repertoire) if own.moves_a_number and len(own.amounts) == len(own.sources) == 1]
    for adder, other in itertools.permutations(movers, 2):
        is_said_to_add = _ADDS_TO.match(adder.operation.said) and not hints.REPLACES.search(adder.operation.said)
        if is_said_to_add and adder.subject is other.subject and adder.amounts[0].stem == other.amounts[0].stem:
            yield adder, other


async def _top_up(trace: Trace, subject: tuple[Command, Command]) -> Fault | None:
    """A number that the other command moves by its amount is a balance, which an amount that is added can't replace."""
    adder, other = subject
    drawn = await effect_of(trace, other, await trace.aim(other), also=adder)
    taken = drawn.done.values[other.amounts[0]]
    added = await effect_of(trace, adder, await trace.aim(adder, drawn.done), 1, also=other)
    amount = added.done.values[adder.amounts[0]]
    for balance in (own for own in drawn.shifts if own.step == -taken and own.old and own.question in added.before):
        shift = balance.between(added.before, added.after)
        if shift.new == [amount] and (old := number_in(shift.old) or 0) > 2 * amount:
            results = [shift.before.showing(shift.place), checked(added.done.result)]
            results.append(shift.after.showing(shift.place, [old + amount]))
            message = f"It says that it adds to the record, but replaced its `{shift.place.name}`."
            return Fault(rules.lost_write, adder.tool, message, results)
    return None


def _from_zero(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """The numbers that are said to begin at 0."""
    for command in effective(repertoire):
        yield from ((command, slot) for slot in command.amounts if slot.field.schema.get("minimum") == 0)


async def _give_zero(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """It is refused in the very words in which a call without it is."""
    command, slot = subject
    aim = await trace.aim(command)
    zero = await trace.send(command, aim, 0, {slot: 0})
    if zero.worked or not slot.takes(0):
        return None
    without = await trace.send(command, aim, 0, {slot: None}) if not slot.is_required else None
    said = zero.result.reply.text
    is_missed = (
        said == without.result.reply.text
        if without
        else re.search(rf"(?i)\b(is required|missing|(needs|requires) {re.escape(slot.name)}\W*$)", said)
    )
    if is_missed and (await trace.send(command, aim, 0, {slot: 1})).worked:
        results = [checked(zero.result, Expectation(error=False))]
        return Fault(rules.lost_write, command.tool, f"It took 0 in `{slot.name}` for no value, and refused.", results)
    return None


def _counting(repertoire: Repertoire) -> Iterator[Command]:
    for command in effective(repertoire):
        if command.moves_a_number and command.sources and not (command.removes or hints.sets(command.operation)):
            yield command


async def _count_at_once(trace: Trace, command: Command) -> Fault | None:
    """A number that each call moves by the same step, such as a stock, has moved by all the steps."""
    aim, ones = await trace.aim(command), {slot: 1 for slot in command.amounts if slot.takes(1)}
    first, second = [await effect_of(trace, command, aim, 0, ones) for _ in range(2)]
    shared = (own for own in second.shifts if own.question in first.before)
    moving = [own for own in shared if own.step and own.step == own.between(first.before, first.after).step]
    if not moving:
        return None
    marker = trace.model.caller.new_marker
    calls = [{**trace.values_for(command, aim, 0, marker()), **ones} for _ in range(_AT_ONCE)]
    results = await trace.send_together(command, calls)
    now = await trace.again(second.after)
    for shift in (own.between(second.after, now) for own in moving[:1] if all(result.worked for result in results)):
        step = moving[0].step or 0
        if shift.step is not None and round(shift.step - _AT_ONCE * step, 6):
            # The control: it hasn't just come to a limit.
            later = await effect_of(trace, command, aim, 0, ones)
            if shift.between(later.before, later.after).step == step:
                wanted = shift.place.expecting([(number_in(shift.old) or 0) + _AT_ONCE * step])
                results.append(checked(shift.after.result, wanted, within=LAG_SECONDS))
                message = (
                    f"Of {_AT_ONCE} parallel calls that reported success, some didn't count. One by one, each did."
                )
                return Fault(rules.lost_concurrent_write, command.tool, message, results)
    return None


AMOUNTS = of_traces(
    "amounts",
    "Each number that a call is given is stored in its own field, 0 too. It adds to the earlier one or replaces it, as "
    "the tool says. Calls that each move a number all do so when they are sent at once.",
    [
        Check(_with_amounts, _give_amounts),
        Check(_setters, _set_to_zero),
        Check(_editable_numbers, _create_and_edit),
        Check(_top_ups, _top_up),
        Check(_from_zero, _give_zero),
        Check(_counting, _count_at_once),
    ],
    [rules.lost_write, rules.wrong_total, rules.lost_concurrent_write],
    ("a version that goes up with each call", "a history of the earlier values", "a 0 that is described as no value"),
)
