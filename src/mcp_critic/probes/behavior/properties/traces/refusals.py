"""Whether a tool refuses what it says that it refuses, and has then changed nothing."""

import itertools
import re
from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.unknown_ids import created_anew, misses
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    changed_all_the_same,
    effect_of,
    effective,
    note_a_disguise,
    of_traces,
    unless_refused,
)
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, is_an_exception, lacks, tolerating
from mcp_critic.probes.state.records import Key
from mcp_critic.probes.state.slots import Slot, least_numbers
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace
from mcp_critic.probes.traces.transitions import Transition, transitions

_MOST_STATES = 4
_HUGE = (999_999, 9_999, 999, 99)


def _is_promised_to_exist(command: Command, slot: Slot) -> bool:
    """Where it takes several keys, the promise must name this one, or be of all."""
    said = promises.refusals(command.form, promises.UNKNOWN)
    is_of_all = len({*command.sources.values()}) == 1
    named = (own for own in said if is_of_all or promises.mentions(own, [slot.name]) or promises.OF_BOTH.search(own))
    return any(not re.search(r"(?i)must not|(may|can) ?not (already )?exist", own) for own in named)


def _named_things(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    for command in effective(repertoire):
        is_intricate = len(command.sources) > 1 or command.moves_a_number
        yield from ((command, slot) for slot in command.sources if is_intricate or _is_promised_to_exist(command, slot))


async def _name_what_isnt_there(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    aim = await trace.aim(command)
    key = trace.values_for(command, aim, 0, "")[slot]
    miss = next(filter(slot.takes, misses(slot, key, is_loose=True)), None)
    if miss is None:
        return None
    effect = await effect_of(trace, command, aim, 0, {slot: miss})
    if _is_promised_to_exist(command, slot):
        message = f"It says that it fails for a `{slot.name}` that doesn't exist, but reported success."
        fault = await unless_refused(trace, effect, message, needs_an_effect=False)
    else:
        await note_a_disguise(trace, effect.done)
        fault = changed_all_the_same(effect)
    if fault or not slot.is_in_a_list or effect.done.worked:
        return fault
    return changed_all_the_same(await effect_of(trace, command, aim, 0, {slot.as_second_item(): slot.unknown}))


def _of_existing_things(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each that is said to work on an existing thing, with the slot for the name that we gave that thing."""
    for command in (own for own in effective(repertoire) if not own.removes):
        for slot, source in command.sources_by_depth[:1]:
            if source.key.startswith("given ") and promises.takes_only_what_exists(command.operation):
                yield command, slot


async def _name_a_new_thing(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    name = slot.value(0, token := trace.model.token(trace.model.caller.new_marker()))
    aim, creator = await trace.aim(command), command.sources[slot].command
    effect = await effect_of(trace, command, aim, 0, {slot: name}, also=creator)
    lists = {reader.form for reader in trace.model.layout.readers if creator and creator.kind in reader.shows}
    for reading in (own for own in effect.after.values() if own.query.form in lists and token in own.tokens):
        if effect.done.worked and not hints.keeps_the_past(reading.query.operation):
            results = [tolerating(effect.done.result), checked(reading.result, lacks(token))]
            return Fault(rules.collateral_change, command.tool, created_anew(slot), results)
    return None


def _with_amounts(repertoire: Repertoire) -> Iterator[Command]:
    for command in effective(repertoire):
        if command.moves_a_number and (command.amounts or (command.after and len(command.after.sources) > 1)):
            yield command


async def _ask_for_too_much(trace: Trace, command: Command) -> Fault | None:
    """By itself, or in the second of two earlier calls, as in the second line of an order."""
    aim = await trace.aim(command)
    asking = command if command.amounts or not command.after else command.after
    huge = {slot: next(filter(slot.takes, _HUGE), slot.plain) for slot in asking.amounts[:1]}
    if asking is not command:
        earlier = next(own for own in trace.done if own.command is asking)
        await trace.must(asking, await trace.varied(earlier.aim, list(asking.sources)[-1]), 0, huge)
    elif at := next((slot.list_at for slot in huge), None):
        # The second line is of another thing, since equal lines may be added up before any is taken.
        other = await trace.anew().aim(command)
        line = {**trace.values_for(command, other, 0, trace.model.caller.new_marker()), **huge}
        second = {slot.as_second_item(): value for slot, value in line.items() if slot.list_at == at}
        if fault := changed_all_the_same(await effect_of(trace, command, aim, 0, second)):
            return fault
    return changed_all_the_same(await effect_of(trace, command, aim, 0, huge if asking is command else None))


def _drawing(repertoire: Repertoire) -> Iterator[tuple[Command, Command]]:
    """Each that moves a number, with what made a thing that has amounts, such as a stock."""
    for command in (own for own in effective(repertoire) if own.moves_a_number and not own.removes):
        yield from [(command, own) for own in command.needs if own.kind and own.amounts][-1:]


async def _draw_from_nothing(trace: Trace, subject: tuple[Command, Command]) -> Fault | None:
    command, creator = subject
    aim = await trace.aim(command, await trace.make(creator, None, least_numbers(creator.amounts)))
    return changed_all_the_same(await effect_of(trace, command, aim))


def _of_closed_ends(repertoire: Repertoire) -> Iterator[tuple[Command, Slot, Transition]]:
    """Each command on several things, with its slot for the last, and a way to take that one to another state."""
    for command in (own for own in effective(repertoire) if len(own.sources) > 1):
        slot = max(command.sources, key=lambda own: own.position)
        steps = (own for own in effective(repertoire) if own.subject is command.sources[slot].command)
        ways = [way for step in steps if not (step.kind or step.after or step.removes) for way in transitions(step)]
        yield from ((command, slot, way) for way in ways[:_MOST_STATES] if way.command is not command)


async def _name_a_closed_thing(trace: Trace, subject: tuple[Command, Slot, Transition]) -> Fault | None:
    """It may find that out only after it has begun on the first."""
    command, slot, transition = subject
    aim = await trace.aim(command)
    if not isinstance(thing := aim[slot], Done):
        return None
    await transition.take(trace, thing)
    return changed_all_the_same(await effect_of(trace, command, aim))


def _two_ended(repertoire: Repertoire) -> Iterator[tuple[Command, Slot, Slot]]:
    for command in effective(repertoire):
        for first, second in itertools.combinations(command.sources, 2):
            if command.sources[first] == command.sources[second] and not first.is_in_a_list:
                yield command, first, second


async def _name_one_thing_twice(trace: Trace, subject: tuple[Command, Slot, Slot]) -> Fault | None:
    """A transfer to itself is refused if that is promised, and in any case makes nothing out of nothing."""
    command, first, second = subject
    aim = await trace.aim(command)
    usual = await effect_of(trace, command, aim)
    own = await effect_of(trace, command, {**aim, second: aim[first]})
    if promises.needs_two_things(command.form):
        message = f"It says that `{first.name}` and `{second.name}` must differ, but took the same for both."
        return await unless_refused(trace, own, message)
    for shift in (shift for shift in own.shifts if shift.step and shift.old):
        steps = [other.step for other in usual.shifts if other.place.names == shift.place.names]
        if shift.step in steps and -(shift.step or 0) in steps and abs(shift.step or 0) in own.done.values.values():
            message = f"From one record to the same, it changed that record's `{shift.place.name}`."
            return Fault(rules.wrong_total, command.tool, message, shift.undone_by(own.done.result))
    return None


def _in_any_case(repertoire: Repertoire) -> Iterator[tuple[Command | Query, Slot]]:
    each: list[Command | Query] = [*repertoire.queries, *effective(repertoire)]
    for own in each:
        for slot, source in own.sources.items():
            if source.command and slot.field.kind == "string" and promises.ANY_CASE.search(slot.field.prose):
                yield own, slot


async def _name_it_in_another_case(trace: Trace, subject: tuple[Command | Query, Slot]) -> Fault | None:
    own, slot = subject
    if isinstance(own, Command):
        aim = await trace.aim(own)
        key = trace.values_for(own, aim, 0, "")[slot]
        result = (await trace.send(own, aim, 0, {slot: _swapped(slot, key)})).result
        control = result if result.worked else (await trace.send(own, aim)).result
    else:
        await trace.make(own.subject or trace.repertoire.commands[0])
        reading = await trace.read(own)
        control, result = (
            reading.result,
            (await trace.ask(reading, {slot: _swapped(slot, reading.values[slot])})).result,
        )
    if control.worked and result.is_an_error:
        message = (
            f"It says that letter case doesn't matter in `{slot.name}`, but doesn't find a record in another case."
        )
        return Fault(rules.wrong_listing, own.tool, message, [checked(result, Expectation(error=False))])
    return None


def _swapped(slot: Slot, key: Key) -> Key | str:
    swapped = str(key.value).swapcase()
    return swapped if slot.takes(swapped) else key


def _getters(repertoire: Repertoire) -> Iterator[tuple[Query, Command]]:
    """Each query about a thing, with a command that adds to such a thing."""
    for query in (query for query in repertoire.queries if query.subject):
        adding = (own for own in effective(repertoire) if query.subject in own.needs and query in own.shown_by)
        yield from ((query, command) for command in itertools.islice(adding, 1))


async def _read_an_empty_thing(trace: Trace, subject: tuple[Query, Command]) -> Fault | None:
    query, command = subject
    aim = await trace.aim(command)
    for reading in (await trace.observe([query])).values():
        if is_an_exception(reading.result):
            await trace.must(command, aim)
            if (await trace.ask(reading, {})).result.worked:
                message = f"It fails with an exception on a record that {command.tool} hasn't been called on yet."
                return Fault(
                    rules.wrong_listing, query.tool, message, [checked(reading.result, Expectation(error=False))]
                )
    return None


REFUSALS = of_traces(
    "refusals",
    "A tool that says it fails for an unknown key, or for the same thing at both ends, does. A refusal changes no "
    "number and no link. A key in another letter case works if that is promised, and so does a record with nothing in "
    "it yet.",
    [
        Check(_named_things, _name_what_isnt_there),
        Check(_of_existing_things, _name_a_new_thing),
        Check(_with_amounts, _ask_for_too_much),
        Check(_drawing, _draw_from_nothing),
        Check(_of_closed_ends, _name_a_closed_thing),
        Check(_two_ended, _name_one_thing_twice),
        Check(_in_any_case, _name_it_in_another_case),
        Check(_getters, _read_an_empty_thing),
    ],
    [rules.unenforced_rule, rules.collateral_change, rules.wrong_total, rules.wrong_listing],
    ("a tool that says it skips what is unknown", "a history that notes the failed call"),
)
