"""What the properties of traces have in common."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from mcp_critic.model.cases import Expectation
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import FAILED
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.records import Key, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.bookkeeping import is_of_the_past
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.observations import Observation, Shift
from mcp_critic.probes.traces.session import Fault, Law
from mcp_critic.probes.traces.trace import Aim, Done, Trace
from mcp_critic.rules.rule import Rule

_T = TypeVar("_T")
Pair = tuple[Command, Command]


@dataclass(frozen=True)
class Check(Generic[_T]):
    """A law, with what to try it on."""

    subjects: Callable[[Repertoire], Iterable[_T]]
    law: Law[_T]


def of_traces(
    name: str, holds_when: str, checks: Sequence[Check[Any]], reports: Sequence[Rule], look_alikes: tuple[str, ...]
) -> Property[Any]:
    return Property(
        name=name,
        holds_when=holds_when,
        applies_to=lambda store: checks if store.state else (),
        experiment=lambda store, check: store.tracer.check(check.law, check.subjects),
        rule=reports[0],
        other_rules=tuple(reports[1:]),
        surroundings=("isolated",),
        look_alikes=look_alikes,
    )


def effective(repertoire: Repertoire) -> list[Command]:
    return [command for command in repertoire.commands if command.shown_by]


def pairs(repertoire: Repertoire) -> Iterator[Pair]:
    """Each command, with each that can follow it on the same things."""
    for first in effective(repertoire):
        yield from ((first, second) for second in repertoire.followers(first) if second.shown_by)


@dataclass(frozen=True)
class Effect:
    """One call, between two observations."""

    before: Observation
    done: Done
    after: Observation

    @cached_property
    def shifts(self) -> list[Shift]:
        return [
            shift for shift in self.before.shifts_to(self.after) if not is_of_the_past(shift.place, self.done.command)
        ]

    @property
    def additions(self) -> list[Shift]:
        """What is there now that wasn't, apart from numbers and bare words, which other calls may move."""
        found = (shift for shift in self.shifts if shift.is_an_addition and shift.step is None)
        found = (shift for shift in found if shift.place.about and (shift.place.names or shift.new[0] is True))
        # An id that the server makes up is another when the calls are made again.
        return sorted(found, key=lambda shift: not tokens_in(shift.new))


def keys_in(values: Values) -> list[Any]:
    return [key.value for key in values.values() if isinstance(key, Key)]


async def fill(trace: Trace, thing: Done) -> list[Command]:
    """Give it one of all that can be added to it. Returns the commands for that."""
    followers = (own for own in effective(trace.repertoire) if thing.command in own.needs)
    adders = [own for own in followers if not (own.removes or own.states or own.after)]
    for command in adders:
        await trace.send(command, await trace.aim(command, thing))
    return adders


async def effect_of(
    trace: Trace,
    command: Command,
    aim: Aim,
    turn: int = 0,
    values: Values | None = None,
    *,
    also: Command | None = None,
) -> Effect:
    """Through the queries that show the command's effect, and that of `also`."""
    before = await trace.observe(trace.queries_for(command, *filter(None, [also])))
    done = await trace.send(command, aim, turn, values)
    return Effect(before, done, await trace.again(before))


def changed_all_the_same(effect: Effect) -> Fault | None:
    """For a call that reported a failure: a part of what it does when it succeeds."""
    done, command = effect.done, effect.done.command
    goes_on = hints.GOES_ON.search(f"{command.operation.said} {done.result.reply.text[:500]}")
    noted = " ".join(f"{own.place.names} {own.new}" for own in effect.shifts if own.is_an_addition)
    if hints.NOTES_A_FAILURE.search(command.operation.said) or hints.A_FAILURE.search(noted):
        return None
    if done.result.is_an_error and (not goes_on or hints.ATOMIC.search(command.operation.said)):
        callers = tokens_in([own for slot, own in done.own_values.items() if field_hints.may_say_who_calls(slot.field)])
        shifts = (own for own in effect.shifts if own.place.names in command.footprint or _shows_a_value(own, done))
        # A server may note a new caller, and count it, before it looks at the call.
        has_a_new_caller = any(shift.place.about & callers and shift.place.about <= callers for shift in effect.shifts)
        for shift in (own for own in shifts if not has_a_new_caller or own.place.about - callers):
            return Fault(rules.collateral_change, command.tool, FAILED, shift.undone_by(done.result))
    return None


def _shows_a_value(shift: Shift, done: Done) -> bool:
    """Whether a record that the call names has got one of its texts, keys or amounts, or its state, or lost a text."""
    given = {str(getattr(value, "value", value)).casefold() for value in done.values.values()}
    asked = {str(key.value).casefold() for key in shift.after.values.values() if isinstance(key, Key)}
    texts = [value.casefold() for value in shift.new if isinstance(value, str) and value not in shift.old]
    has_a_text = any(text in given - asked and (tokens_in(text) or re.search(r"\D\d", text)) for text in texts)
    has_an_amount = bool(shift.step and shift.old) and any(
        1 < done.values.get(slot, 0) == abs(shift.step or 0) for slot in done.command.amounts
    )
    has_lost_a_text = bool(tokens_in(shift.old)) and not shift.new
    is_of_a_named_record = bool(asked & given or (done.names - done.tokens) & shift.place.about)
    return is_of_a_named_record and (has_a_text or has_an_amount or has_lost_a_text or _is_its_outcome(shift, done))


def _is_its_outcome(shift: Shift, done: Done) -> bool:
    """Whether a state has become the one that the command is named for, as "superseded"."""
    states = [own for own in (*shift.old, *shift.new) if isinstance(own, str) and own.isalpha()]
    is_a_state = len(states) == 2 and field_hints.A_STATE.search(shift.place.name)
    is_named_so = is_a_state and promises.mentions(states[1], [repr(done.command.operation)])
    return bool(is_named_so) and not hints.A_FAILURE.search(states[1])


async def note_a_disguise(trace: Trace, done: Done) -> None:
    """For a call that could not succeed, which leaves no doubt that an error in its reply is one."""
    if done.result.assessment.disguised:
        await trace.model.caller.record("control", done.command.tool, [done.result], "a call that it must refuse")


async def unless_refused(trace: Trace, effect: Effect, message: str, *, needs_an_effect: bool = True) -> Fault | None:
    """The fault of a call that should have been refused. One that changes nothing may have said no in its own words."""
    done, refusal = effect.done, Expectation(error=True)
    if done.worked and (effect.shifts or (not needs_an_effect and done.says_done)):
        return Fault(rules.unenforced_rule, done.command.tool, message, [checked(done.result, refusal)])
    await note_a_disguise(trace, done)
    if fault := changed_all_the_same(effect):
        return fault
    if done.result.is_an_error:
        await note_held(trace.model, done.command.tool, [checked(done.result, refusal)], "refusals")
    return None
