"""Whether what is moved to another place adds to what is there already, and is taken from where it was."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, Pair, effect_of, effective, of_traces, pairs
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace


def _movers_of_stock(repertoire: Repertoire) -> Iterator[tuple[Command, Command, Slot]]:
    """Each with the command that puts an amount in a named place or under a name, and its own slot for where to."""
    for command in (own for own in effective(repertoire) if not hints.may_replace(own.operation)):
        for slot, source in command.sources.items():
            stock = source.command
            if stock and stock.amounts and len(stock.sources) == 1 and source.key.startswith("given "):
                parents = [own for own, other in command.sources.items() if other.command is stock.subject]
                labels = [own for own in command.fields if own.field.head == slot.field.head and own.is_required]
                ends = parents if parents[1:] else labels
                yield from [(command, stock, max(ends, key=lambda own: own.position))] if ends else ()


async def _move_onto_the_same(trace: Trace, subject: tuple[Command, Command, Slot]) -> Fault | None:
    """The destination is another parent, with an item of the same name, or another label in the same parent."""
    command, stock, destination = subject
    aim, amount = await trace.aim(command), stock.amounts[0]
    moved = next(own for own in trace.done if own.command is stock)
    if destination in aim and aim[destination] not in moved.lineage:
        names = {slot: value for slot, value in moved.own_values.items() if slot is not amount}
        there = await trace.must(stock, dict.fromkeys(moved.aim, aim[destination]), 1, names)
        effect = await effect_of(trace, command, aim)
    elif label := next((own for own in stock.fields if own.field.head == destination.field.head), None):
        there = await trace.must(stock, moved.aim, 1)
        effect = await effect_of(trace, command, aim, 0, {destination: there.values[label]})
    else:
        return None
    held, sent = there.values[amount], next((effect.done.values[own] for own in command.amounts), moved.values[amount])
    for shift in (own for own in effect.shifts if own.old == [held] and not own.place.about.isdisjoint(there.tokens)):
        results = [shift.before.showing(shift.place), checked(effect.done.result)]
        results.append(shift.after.showing(shift.place, [held + sent]))
        if shift.new == [held + sent]:
            await note_held(trace.model, command.tool, results)
        elif shift.new == [sent]:
            message = f"What it moved took the place of the `{shift.place.name}` that was there, which is now lost."
            return Fault(rules.lost_write, command.tool, message, results)
    return None


def _movers_of_parts(repertoire: Repertoire) -> Iterator[Pair]:
    """The first adds a record to a parent, and the second takes that record to another."""
    for first, second in pairs(repertoire):
        if first.kind and first.subject and first.moves_a_number and first in second.needs and not second.amounts:
            yield from [(first, second)] if hints.moves(second.operation) or len(second.sources) == 3 else ()


async def _move_to_another_parent(trace: Trace, subject: Pair) -> Fault | None:
    """What the new parent's sum gains, the old one's loses."""
    first, second = subject
    aim = await trace.aim(first)
    origin = next(iter(aim.values()))
    slots = [slot for slot, source in second.sources.items() if source.command is first.subject]
    if not (first.subject and slots and isinstance(origin, Done)):
        return None
    destination = await trace.make(first.subject)
    did = await effect_of(trace, first, aim, also=second)
    if not did.done.worked:
        return None
    last = max(slots, key=lambda slot: slot.position)
    moved = await effect_of(trace, second, {**await trace.aim(second, did.done), last: destination}, also=first)
    gains = {(own.place.names, own.step) for own in moved.shifts if own.old and own.place.about & destination.tokens}
    # A count, or a number such as `total_received`, may be of all that ever came.
    sums = (own for own in did.shifts if own.step not in (None, 0, 1) and not re.search(r"ed\b|ed_", own.place.name))
    for shift in (own for own in sums if own.old and own.place.about & origin.tokens):
        later = shift.between(moved.before, moved.after)
        has_left = later.after.tokens.isdisjoint(did.done.tokens) and later.before.tokens & did.done.tokens
        if has_left and (shift.place.names, shift.step) in gains and later.new == later.old:
            results = [later.before.showing(shift.place), checked(moved.done.result)]
            message = f"After it, the `{shift.place.name}` of the old parent still includes what it moved."
            return Fault(
                rules.wrong_total, second.tool, message, [*results, later.after.showing(shift.place, shift.old)]
            )
    return None


TRANSFERS = of_traces(
    "transfers",
    "A stock that is moved to a place which has the same item adds to that. A record that is moved to another parent "
    "no longer counts in the sums of the old one.",
    [Check(_movers_of_stock, _move_onto_the_same), Check(_movers_of_parts, _move_to_another_parent)],
    [rules.lost_write, rules.wrong_total],
    ("a move that says it replaces", "a place that lists both side by side"),
)
