"""Whether a stock that is moved to another place adds to what is there already."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effect_of, effective, of_traces
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace


def _movers_of_stock(repertoire: Repertoire) -> Iterator[tuple[Command, Slot, Slot]]:
    """Each with its slots for an item, which is put into a place with an amount, and for the last place."""
    for command in (own for own in effective(repertoire) if not hints.may_replace(own.operation)):
        for slot, source in command.sources.items():
            item = source.command
            if item and item.amounts and len(item.sources) == 1 and source.key.startswith("given "):
                places = [own for own, other in command.sources.items() if other.command is item.subject]
                yield from [(command, slot, max(places, key=lambda own: own.position))] if places[1:] else ()


async def _move_onto_the_same(trace: Trace, subject: tuple[Command, Slot, Slot]) -> Fault | None:
    command, item, destination = subject
    aim = await trace.aim(command)
    moved, there = aim[item], aim[destination]
    if not isinstance(moved, Done) or there in moved.lineage:
        return None
    amount = moved.command.amounts[0]
    names = {slot: value for slot, value in moved.own_values.items() if slot is not amount}
    same = await trace.must(moved.command, dict.fromkeys(moved.aim, there), 1, names)
    effect = await effect_of(trace, command, aim)
    held, sent = same.values[amount], next((effect.done.values[own] for own in command.amounts), moved.values[amount])
    for shift in (own for own in effect.shifts if own.old == [held] and not own.place.about.isdisjoint(moved.tokens)):
        results = [shift.before.showing(shift.place), checked(effect.done.result)]
        results.append(shift.after.showing(shift.place, [held + sent]))
        if shift.new == [held + sent]:
            await note_held(trace.model, command.tool, results)
        elif shift.new == [sent]:
            message = f"What it moved took the place of the `{shift.place.name}` that was there, which is now lost."
            return Fault(rules.lost_write, command.tool, message, results)
    return None


TRANSFERS = of_traces(
    "transfers",
    "A stock that is moved to a place which has the same item adds to that.",
    [Check(_movers_of_stock, _move_onto_the_same)],
    [rules.lost_write],
    ("a move that says it replaces", "a place that lists both side by side"),
)
