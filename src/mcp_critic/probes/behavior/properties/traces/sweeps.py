"""Whether a call on all that is in one parent, such as a queue or an inbox, spares what is in another."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, Effect, effective, fill, of_traces
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.observations import Observation, Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Aim, Done, Trace


def _sweeps(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each that takes only a thing to which records can belong, and has no text or number to store."""
    for command in (own for own in effective(repertoire) if len(own.sources) == 1 and not own.kind):
        (slot,) = command.sources
        is_of_all = re.search(
            rf"(?i)\b(all|every|any|each|other) (\w+ )?{re.escape(slot.field.words[0])}", command.operation.said
        )
        is_a_parent = any(own.kind and command.subject in own.needs for own in repertoire.commands)
        stores_nothing = all(own.shape in ("choice", "flag") for own in command.fields)
        if is_a_parent and stores_nothing and not (is_of_all or field_hints.says_who_calls(slot.field)):
            yield command, slot


def _changes_to(effect: Effect, things: Trace) -> list[Shift]:
    """To the words and flags of those things. A number may be a share or a rank among all."""
    ours = {token for own in things.done if own.command.needs for token in own.tokens}
    return [own for own in effect.shifts if own.old and own.step is None and own.place.about & ours]


async def _prepare(trace: Trace, command: Command) -> Aim:
    """A parent with what the command was seen to need, or else with one of everything."""
    aim = await trace.aim(command)
    for thing in (own for own in aim.values() if isinstance(own, Done) and not command.after):
        await fill(trace, thing)
    return aim


async def _sweep_one_of_two(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """The other parent has been through the same calls. The control is that it refuses one that doesn't exist."""
    (command, slot), other = subject, trace.anew()
    await _prepare(other, command)
    aim = await _prepare(trace, command)
    queries = trace.queries_for(command, *(own.command for own in trace.done))
    if not slot.takes(slot.unknown) or (await trace.send(command, aim, 0, {slot: slot.unknown})).worked:
        return None
    before = Observation(await other.observe(queries) | await trace.observe(queries))
    effect = Effect(before, await trace.must(command, aim), await trace.again(before))
    made = [(own.after.query, own.place.names, bool(own.new)) for own in _changes_to(effect, trace)]
    for shift in (
        own for own in _changes_to(effect, other) if (own.after.query, own.place.names, bool(own.new)) in made
    ):
        message = f"It did the same to what belongs to another `{slot.name}`."
        return Fault(rules.collateral_change, command.tool, message, shift.undone_by(effect.done.result))
    return None


SWEEPS = of_traces(
    "sweeps",
    "A call that removes or marks what is in one parent, such as the finished jobs of a queue, spares another's.",
    [Check(_sweeps, _sweep_one_of_two)],
    [rules.collateral_change],
    ("a call that is said to be for all parents", "a name that only says who calls"),
)
