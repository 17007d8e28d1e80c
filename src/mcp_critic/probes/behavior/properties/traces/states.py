"""Whether a tool refuses a record in a state that it says it doesn't take, such as a closed one."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_critic.model.names import words
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    effect_of,
    effective,
    fill,
    of_traces,
    unless_refused,
)
from mcp_critic.probes.state import hints
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Aim, Done, Stuck, Trace
from mcp_critic.probes.traces.transitions import Transition, transitions

_TAKEN = "It took a record that is {}, though that is said to be refused."
_ANYWHERE = "(?:any|some|either|one|at|an?)"
# The first states that a later one may count as.
_BROAD = ("open", "active", "pending", "new", "todo", "queued", "scheduled", "planned", "booked", "waiting")


def _setters(repertoire: Repertoire, command: Command) -> Iterator[Command]:
    """Those that may change a thing which the command takes."""
    return (own for own in effective(repertoire) if own.needs and not own.kind and own.subject in command.needs)


def _ways(setter: Command, command: Command) -> list[Transition]:
    """A state that no reader names is known by the verb, where `command` fails if a record "is concluded"."""
    if seen := list(transitions(setter)):
        return seen
    operation = setter.operation
    verbs = words(operation.action[1] if operation.action else operation.name)[:1]
    # With an amount, it may reserve or refund only a part.
    is_a_step = not (setter.removes or setter.edits or setter.amounts or hints.sets(operation) or hints.adds(operation))
    states = [f"{verb.removesuffix('e')}ed" for verb in verbs if is_a_step]
    said = " ".join(promises.refusals(command.form))
    return [Transition(setter, {}, "", own) for own in states if re.search(rf"\b(is|been) (already )?{own}\b", said)]


def _where_it_counts(change: Transition, command: Command) -> list[Transition]:
    """A state that is refused only in one place, as "enabled in production", must be brought about there."""
    said = " ".join(promises.refusals(command.form)).lower()
    found = re.search(rf"\b{re.escape(change.new)} (?:in|on) (?:the )?(?!{_ANYWHERE}\b)(\w+)", said)
    if not found:
        return [change]
    slots = (slot for slot in change.command.form.slots if found[1] in slot.choices and slot not in change.values)
    return [replace(change, values=change.values | {slot: found[1]}) for slot in slots][:1]


def _forbidden(repertoire: Repertoire) -> Iterator[tuple[Transition, Command, int]]:
    """With the place, among the things that the command names, of the one to bring to that state."""
    for command in effective(repertoire):
        setters = _setters(repertoire, command)
        # An editor that can set the state itself takes a record in any.
        changes = (
            own for setter in setters for own in _ways(setter, command) if not (own.values and setter is command)
        )
        # The state out of which it takes a record is none that it refuses.
        changes = (each for own in changes if own.new not in command.states for each in _where_it_counts(own, command))
        found = {
            own.new: own
            for own in changes
            if promises.forbids(command.form, own.old, own.new)
            or (
                not own.values
                and own.command is not command
                and promises.ends(own.command.operation, command.operation, own.new)
            )
        }
        places = (0, -1) if promises.refusals(command.form, promises.OF_BOTH) else (0,)
        yield from ((change, command, place) for change in found.values() for place in places)


def _thing_in(aim: Aim, change: Transition, place: int = 0) -> Done:
    things = (own for thing in aim.values() if isinstance(thing, Done) for own in thing.lineage)
    return [own for own in things if own.command is change.command.subject][place]


async def _call_in_that_state(trace: Trace, subject: tuple[Transition, Command, int]) -> Fault | None:
    change, command, place = subject
    aim = await trace.aim(command)
    thing = _thing_in(aim, change, place)
    # A delete may have begun with what belongs to the record before it refuses.
    if command.removes and thing.command is command.subject:
        await fill(trace, thing)
    await change.take(trace, thing)
    message = _TAKEN.format(change.new)
    is_explicit = promises.forbids(command.form, "", change.new)
    return await unless_refused(trace, await effect_of(trace, command, aim), message, needs_an_effect=not is_explicit)


def _only_in_the_first(repertoire: Repertoire) -> Iterator[tuple[list[Transition], Command]]:
    """Each that says it takes a record only in the state that it begins in, with the choices that end that state."""
    for command in effective(repertoire):
        for setter in (own for own in _setters(repertoire, command) if own is not command):
            chosen = [own for own in transitions(setter) if own.values and not own.old]
            for first in list(setter.states)[:1]:
                others = [own for own in chosen if own.new != first]
                if others and all(promises.forbids(command.form, first, own.new) for own in others):
                    yield from [(others, command)] if first in _BROAD else (([own], command) for own in others)


async def _call_in_every_other_state(trace: Trace, subject: tuple[list[Transition], Command]) -> Fault | None:
    """One may count as the first, as "in progress" does as open. So of several, it must take all, and at least two."""
    changes, command = subject
    aim, taken = await trace.aim(command), []
    for change in changes:
        with contextlib.suppress(Stuck):
            await change.take(trace, _thing_in(aim, change))
            if not (effect := await effect_of(trace, command, aim)).done.worked:
                return None
            taken.append((change.new, effect))
    if len(taken) < min(len(changes), 2) or not taken[-1][1].shifts:
        return None
    return await unless_refused(trace, taken[-1][1], _TAKEN.format(taken[-1][0]))


def _ways_out_of_an_end(repertoire: Repertoire) -> Iterator[tuple[Transition, Transition]]:
    """Each choice that its tool calls final, with one that it doesn't."""
    for command in effective(repertoire):
        chosen = [own for own in transitions(command) if own.values and not own.old]
        ends = [own for own in chosen if promises.is_final(command.operation, own.new)]
        others = (own for own in chosen if own not in ends and own.values.keys() == ends[0].values.keys())
        if ends and (other := next(others, None)):
            yield from ((end, other) for end in ends)


async def _leave_an_end(trace: Trace, subject: tuple[Transition, Transition]) -> Fault | None:
    end, other = subject
    command = end.command
    aim = await trace.aim(command)
    await end.take(trace, _thing_in(aim, end))
    values = {slot: None for slot in command.fields if not slot.is_required} | other.values
    effect = await effect_of(trace, command, aim, 0, values)
    return await unless_refused(trace, effect, f"It says that {end.new} is final, but then set {other.new}.")


STATES = of_traces(
    "states",
    "A tool that says it takes only an open record, or no closed one, refuses one that has been closed. So it is for "
    "any state that a call was seen to change. A state that is said to be final is never left.",
    [
        Check(_forbidden, _call_in_that_state),
        Check(_only_in_the_first, _call_in_every_other_state),
        Check(_ways_out_of_an_end, _leave_an_end),
    ],
    [rules.unenforced_rule, rules.collateral_change],
    ("a call that changes nothing and says so",),
)
