"""Whether a capacity, a stock or a balance is kept to: neither overdrawn, nor refused one too early."""

import re
from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    Effect,
    changed_all_the_same,
    effect_of,
    effective,
    of_traces,
    unless_refused,
)
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.facts import number_in
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Aim, Done, Trace

_A_LIMIT = lazy(
    r"(?i)\bmax|limit|capacit|kapazit|\bseats?\b|\bslots?\b|\bplaces\b|\bspots\b|\bthe most\b|at most|quota|"
    r"plazas|aforo|\bcupo|plätze|\bposti\b|\bcopies\b"
)
_HAS_ROOM_BEYOND = lazy(r"(?i)wait.?list|waiting|espera|warte|attente|overbook|evict|oldest|drops?\b|warn")
_KEEPS_SOME = lazy(r"(?i)minimum|at least|reserve|\bfees?\b|\bkeep")
_SIZES = (2, 3)

Limit = tuple[Command, Slot, Slot]
"""A command, its slot for a thing, and the field of that thing which may limit it."""


def _limits(repertoire: Repertoire) -> Iterator[Limit]:
    for command in effective(repertoire):
        if command.removes or command.after or command.edits:
            continue
        for slot, source in command.sources.items():
            numbers = source.command.amounts if source.command and source.command.kind else []
            for field in (own for own in numbers if all(map(own.takes, _SIZES)) and "retr" not in own.name):
                if _A_LIMIT.search(f"{field.name.replace('_', ' ')} {field.field.prose}"):
                    yield command, slot, field


def _ones(command: Command) -> dict[Slot, int]:
    return {slot: 1 for slot in command.amounts[:1] if slot.takes(1)}


async def _aims(trace: Trace, limit: Limit, size: int, count: int) -> list[Aim]:
    """At one new thing of that size. Any other thing that the command names is another each time."""
    command, slot, field = limit
    creator = command.sources[slot].command
    assert creator
    aims = [await trace.aim(command, await trace.make(creator, None, {field: size}))]
    other = next((own for own in command.sources if aims[0][own] is not aims[0][slot]), None)
    return aims + [await trace.varied(aims[0], other, nth) if other else aims[0] for nth in range(1, count)]


async def _fill(trace: Trace, limit: Limit, size: int) -> list[Done]:
    """The calls up to the first that is refused."""
    calls: list[Done] = []
    for aim in await _aims(trace, limit, size, size + 2):
        calls.append(await trace.send(limit[0], aim, 0, _ones(limit[0])))
        if not calls[-1].worked:
            break
    return calls


def _is_promised(limit: Limit) -> bool:
    command, _, field = limit
    others = [own for own in field.field.siblings if own != field.name and _A_LIMIT.search(own)]
    said = promises.refusals(command.form, promises.OVER_A_LIMIT)
    is_of_it = any(
        promises.mentions(own, [field.name]) or re.search(r"(?i)\bfull\b|sold out|voll|llen", own) for own in said
    )
    is_of_it |= any(field.name in slot.field.prose for slot in command.amounts)
    return (is_of_it or bool(said and not others and not command.amounts)) and not _HAS_ROOM_BEYOND.search(
        command.operation.said
    )


async def _fill_it_up(trace: Trace, limit: Limit) -> Fault | None:
    command, _, field = limit
    calls = await _fill(trace, limit, _SIZES[0])
    taken = sum(done.worked for done in calls)
    if taken == len(calls):
        return await _go_beyond(trace.anew(), limit) if _is_promised(limit) else None
    if taken == _SIZES[0]:
        return (
            changed_all_the_same(await effect_of(trace, command, calls[-1].aim, 0, _ones(command)))
            or await _free_a_place(trace, calls)
            or await _take_more_than_is_left(trace.anew(), limit)
            or await _fill_at_once(trace.anew(), limit)
        )
    # Only a second size shows that this field is what it goes by.
    calls = await _fill(trace.anew(), limit, _SIZES[1]) if abs(taken - _SIZES[0]) == 1 else []
    if not calls or calls[-1].worked or len(calls) - 1 != taken + 1:
        return None
    is_over = taken > _SIZES[0]
    message = f"With `{field.name}` {_SIZES[1]}, it takes {taken + 1} calls."
    decisive = checked(calls[-1 - is_over].result, Expectation(error=is_over))
    return Fault(rules.wrong_limit, command.tool, message, [decisive])


async def _go_beyond(trace: Trace, limit: Limit) -> Fault | None:
    """The limit may be for the amount of one call, or for the number of calls."""
    command, _, field = limit
    size = _SIZES[0]
    aims = await _aims(trace, limit, size, size + 1)
    amounts = [slot for slot in command.amounts if field.name in slot.field.prose] or command.amounts
    # Among one tool's actions, it is the capacity itself.
    amounts = [slot for slot in amounts if slot.name != field.name or not command.operation.action]
    for aim in () if amounts else aims[:size]:
        await trace.must(command, aim)
    beyond = {slot: size + 1 for slot in amounts if slot.takes(size + 1)}
    if len(beyond) < len(amounts):
        return None
    effect = await effect_of(trace, command, aims[-1], 0, beyond)
    return await unless_refused(trace, effect, f"It says that it keeps to `{field.name}`, but went beyond it.")


async def _take_more_than_is_left(trace: Trace, limit: Limit) -> Fault | None:
    """Where one call with an amount of the whole size has been seen to fill it, one with more is refused."""
    (command, _, field), size = limit, _SIZES[0]
    if not (slot := next((own for own in _ones(command) if own.takes(size + 1)), None)):
        return None
    whole, another = await _aims(trace, limit, size, 2)
    await trace.must(command, whole, 0, {slot: size})
    if (await trace.send(command, another, 0, {slot: 1})).worked:
        return None
    trace = trace.anew()
    effect = await effect_of(trace, command, (await _aims(trace, limit, size, 1))[0], 0, {slot: size + 1})
    if _HAS_ROOM_BEYOND.search(command.operation.said) or not any(abs(own.step or 0) > size for own in effect.shifts):
        return None
    return await unless_refused(trace, effect, f"With `{field.name}` {size}, it took a `{slot.name}` of {size + 1}.")


async def _free_a_place(trace: Trace, calls: list[Done]) -> Fault | None:
    command = calls[0].command
    for other in trace.repertoire.followers(command):
        said = other.operation.said
        frees = promises.GIVES_BACK.search(said) and not re.search(r"(?i)\b(not|no|never)\b", said)
        if command in other.needs and frees and other.shown_by and not other.amounts:
            freeing = await trace.must(other, await trace.aim(other, calls[0]))
            again = await trace.send(command, calls[-1].aim, 0, calls[-1].own_values)
            if again.result.reply.text == calls[-1].result.reply.text:
                message = f"It says that it frees a place, but {command.tool} is refused as before."
                results = [checked(freeing.result), checked(again.result, Expectation(error=False))]
                return Fault(rules.wrong_limit, other.tool, message, results)
            return None
    return None


async def _fill_at_once(trace: Trace, limit: Limit) -> Fault | None:
    command, _, field = limit
    size, model = _SIZES[0], trace.model
    aims = await _aims(trace, limit, size, 3 * size)
    before = await trace.observe(command.shown_by)
    calls = [{**trace.values_for(command, aim, 0, model.caller.new_marker()), **_ones(command)} for aim in aims]
    results = await trace.send_together(command, calls)
    taken = sum(result.worked for result in results)
    for shift in before.shifts_to(await trace.again(before)) if taken > size else ():
        if shift.old and shift.step and abs(shift.step) == taken:
            wanted = [(number_in(shift.old) or 0) + size * shift.step // taken]
            message = (
                f"With `{field.name}` {size}, it took {taken} calls that came at once. One by one, it takes {size}."
            )
            return Fault(rules.wrong_limit, command.tool, message, [*results, shift.after.showing(shift.place, wanted)])
    return None


def _withdrawals(repertoire: Repertoire) -> Iterator[Command]:
    for command in effective(repertoire):
        may_draw = not command.edits or promises.refusals(command.form, promises.BELOW_ZERO)
        if command.moves_a_number and command.amounts and command.sources and may_draw:
            yield command


async def _overdraw(trace: Trace, command: Command) -> Fault | None:
    """A number that goes down by the amount can be drawn down to 0, and no further."""
    aim = await trace.aim(command)
    usual = await effect_of(trace, command, aim)
    # A sum over all records goes down too.
    shifts = sorted(usual.shifts, key=lambda shift: not (shift.place.about or shift.after.query.sources))
    moved = [(shift, slot) for shift in shifts for slot in command.amounts if shift.old and shift.new]
    drawn = [(own, slot) for own, slot in moved if own.step == -usual.done.values[slot]]
    if not drawn and promises.refusals(command.form, promises.BELOW_ZERO):
        # An amount with a sign draws when it is negative.
        drawn = [(own, slot) for own, slot in moved if own.step == usual.done.values[slot] and slot.takes(-1)]
        # The stock is larger than a sum of its changes, which may well be negative.
        drawn.sort(key=lambda own: -(number_in(own[0].new) or 0))
    shift, slot = next(iter(drawn), (None, None))
    if not (shift and slot and usual.done.worked) or (left := number_in(shift.new)) is None:
        return None
    fields = (with_stem(own.amounts, stem_of(shift.place.name)) for own in command.needs)
    has_a_floor = any(field and not field.takes(-1) for field in fields)
    is_promised = has_a_floor or promises.refusals(command.form, promises.OVER_A_LIMIT)
    if re.search(
        r"(?i)overdraft|credit l|on credit|backorder|(may|can) (go|become|be) negative", command.operation.said
    ):
        return None
    name = f"`{shift.place.name}`" if shift.place.name else "what is left"
    sign = 1 if shift.step == -usual.done.values[slot] else -1
    too_much = usual if left < 0 else await _draw(trace, usual, slot, sign * (int(left) + 1))
    after = shift.between(too_much.before, too_much.after) if too_much else None
    if too_much and after and is_promised and (number_in(after.new) or 0) < 0:
        return await unless_refused(trace, too_much, f"It took more than there was, and {name} is below 0.")
    if too_much and (fault := changed_all_the_same(too_much)):
        return fault
    # A split leaves something in both parts.
    keeps_some = _KEEPS_SOME.search(command.operation.said) or usual.done.spins_off
    if not too_much or too_much.done.worked or left < 2 or keeps_some:
        return None
    everything = await _draw(trace, usual, slot, sign * left)
    if everything and not everything.done.worked and (rest := await _draw(trace, usual, slot, sign * (left - 1))):
        message = f"It refuses to take all of {name}, but takes all but one."
        results = [checked(everything.done.result, Expectation(error=False))]
        return Fault(rules.wrong_limit, command.tool, message, results) if rest.done.worked else None
    return None


async def _draw(trace: Trace, like: Effect, slot: Slot, amount: float) -> Effect | None:
    return await effect_of(trace, like.done.command, like.done.aim, 0, {slot: amount}) if slot.takes(amount) else None


LIMITS = of_traces(
    "limits",
    "A record with a capacity takes exactly that many, also when the calls come at once, and one more after a place is "
    "freed. A stock or a balance can be drawn down to 0, and no further if that is promised.",
    [Check(_limits, _fill_it_up), Check(_withdrawals, _overdraw)],
    [rules.wrong_limit, rules.unenforced_rule, rules.collateral_change],
    ("a waiting list", "an overdraft", "a minimum balance"),
)
