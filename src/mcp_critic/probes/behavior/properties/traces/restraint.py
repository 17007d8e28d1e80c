"""Calls that must leave every fact as it is: a dry run, a read, and the second of two that are idempotent."""

from collections.abc import Iterator
from dataclasses import replace

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import not_a_dry_run
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    Effect,
    effect_of,
    effective,
    fill,
    of_traces,
)
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.bookkeeping import is_of_the_past
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace

_FOR_RETRIES = lazy(r"(?i)\bidempoten|\bretr(y|ies)\b[^.]{0,20}\bsafe|\bsafe[^.]{0,20}\bretr(y|ies)\b")
_REPEATED = "It says that it is idempotent, but a second, equal call changed the data again."


def _own_shifts(effect: Effect) -> list[Shift]:
    """In the places that the command changes when it does its work."""
    shifts = effect.shifts if effect.done.worked else []
    return [shift for shift in shifts if shift.place.names in effect.done.command.footprint]


def _dry_runs(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    for command in (own for own in effective(repertoire) if not own.kind):
        yield from ((command, slot) for slot in command.form.slots if field_hints.is_dry_run(slot.field))


async def _run_dry(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    effect = await effect_of(trace, command, await trace.aim(command), 1, {slot: True})
    for shift in _own_shifts(effect)[:1]:
        return Fault(rules.argument_ignored, command.tool, not_a_dry_run(slot), shift.undone_by(effect.done.result))
    return None


def _idempotent(repertoire: Repertoire) -> Iterator[Command]:
    """The records' own properties see a repeated text, and no repeated number or link."""
    for command in effective(repertoire):
        if (
            hints.is_idempotent(command.operation)
            and (command.moves_a_number or len(command.sources) > 1)
            and not command.removes
        ):
            yield command


async def _call_twice(trace: Trace, command: Command) -> Fault | None:
    aim = await trace.aim(command)
    first = await effect_of(trace, command, aim, 1)
    return changed_again(first, await effect_of(trace, command, aim, 1, first.done.own_values))


def changed_again(first: Effect, second: Effect) -> Fault | None:
    """Of two equal calls, the second has moved a number as far again, added the same again, or undone the first."""
    command = second.done.command
    for shift in [own for own in _own_shifts(second) if own.question in first.before] if first.done.worked else ():
        earlier = shift.between(first.before, first.after)
        is_undone = shift.old and isinstance(shift.old[0], bool) and shift.new == earlier.old != []
        if (shift.step and shift.step == earlier.step) or is_undone:
            return Fault(rules.collateral_change, command.tool, _REPEATED, shift.undone_by(second.done.result))
        if shift.old and shift.is_an_addition and earlier.is_an_addition and (as_often := _as_often_as_before(shift)):
            results = [
                checked(shift.before.result, as_often),
                checked(second.done.result),
                checked(shift.after.result, as_often),
            ]
            return Fault(rules.collateral_change, command.tool, _REPEATED, results)
    return None


def _as_often_as_before(shift: Shift) -> Expectation | None:
    if isinstance(word := shift.new[0], str):
        times = shift.before.result.reply.text.casefold().count(word.casefold())
        return Expectation(contains=word, times=times, ignore_case=True)
    if not (path := shift.place.list_path):
        return None
    items = [item for place, values in shift.before.facts.items() if place.list_path == path for item in values]
    return Expectation(path=path, equals=items)


def _read_only(repertoire: Repertoire) -> Iterator[Query]:
    """Those about one thing, such as a preview of its bill."""
    return (query for query in repertoire.queries if query.subject and query.operation.claims_read_only)


async def _read_a_full_thing(trace: Trace, query: Query) -> Fault | None:
    """Once it has one of all that can be added to it. No value may change that is named after what a command takes."""
    commands, subject = effective(trace.repertoire), query.subject
    # The checks of records have tried their own readers.
    if not subject or any(own.form is query.form for own in trace.model.layout.readers):
        return None
    # What it changes may have been taken for noise.
    trace = Trace(trace.model, replace(trace.repertoire, noise=set()))
    await fill(trace, await trace.make(subject))
    before = await trace.observe(own for own in trace.repertoire.queries if own is not query)
    noise = {shift.place for shift in await trace.unsteady(before)}
    read = await trace.send_query(query)
    known = [name for own in commands for name in (*own.operation.nouns, *(slot.name for slot in own.amounts))]
    for shift in await trace.unsteady(before):
        if (
            shift.old
            and promises.mentions(shift.place.name, known)
            and shift.place not in noise
            and not is_of_the_past(shift.place, subject)
        ):
            message = f"It is annotated read-only, but changed `{shift.place.name}`."
            return Fault(rules.read_only_writes, query.tool, message, shift.undone_by(read))
    return None


def _is_for_retries(slot: Slot) -> bool:
    is_a_key = slot.shape == "text" and slot.field.head in ("key", "id", "token", "ref", "reference", "nonce")
    return "idempotency" in slot.field.words or bool(is_a_key and _FOR_RETRIES.search(slot.field.prose))


def _with_a_key_for_retries(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    for command in (own for own in effective(repertoire) if own.adds):
        yield from ((command, slot) for slot in command.form.slots if _is_for_retries(slot))


async def _retry(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    aim, key = await trace.aim(command), slot.value(0, trace.model.token(trace.model.caller.new_marker()))
    first = await effect_of(trace, command, aim, 1, {slot: key})
    second = await effect_of(trace, command, aim, 1, first.done.own_values)
    for shift in second.additions[:1] if first.done.worked and second.done.worked else ():
        message = f"A second call with the same `{slot.name}` added another record."
        results = [checked(first.done.result), checked(second.done.result), shift.after.showing(shift.place, shift.old)]
        return Fault(rules.collateral_change, command.tool, message, results)
    for shift in _own_shifts(second) if first.done.worked else ():
        is_an_amount = shift.step and abs(shift.step) in (first.done.values.get(own) for own in command.amounts)
        if (
            is_an_amount
            and shift.question in first.before
            and shift.step == shift.between(first.before, first.after).step
        ):
            message = f"A second call with the same `{slot.name}` moved `{shift.place.name}` again."
            return Fault(rules.collateral_change, command.tool, message, shift.undone_by(second.done.result))
    return None


RESTRAINT = of_traces(
    "restraint",
    "A dry run or a read-only tool changes no link and no number. Nor does the second of two equal calls that are said "
    "to be idempotent, or that have the same idempotency key.",
    [
        Check(_dry_runs, _run_dry),
        Check(_idempotent, _call_twice),
        Check(_read_only, _read_a_full_thing),
        Check(_with_a_key_for_retries, _retry),
    ],
    [rules.collateral_change, rules.argument_ignored, rules.read_only_writes],
    ("a version or a count of calls that moves on",),
)
