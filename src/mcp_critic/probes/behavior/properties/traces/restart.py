"""Whether the links and entries that a server saved are there after a restart."""

import contextlib
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, Effect, effect_of, effective, of_traces
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import note_held, restarting
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.observations import Observation
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Stuck, Trace

OF_A_SESSION = lazy(r"(?i)join|subscri|lock|watch|connect|claim|lease|open|select|use|start")


def _adders(repertoire: Repertoire) -> Iterator[list[Command]]:
    """All of them at once, since a restart takes long. The records have a check of their own."""
    adding = (own for own in effective(repertoire) if own.adds and not (own.kind or own.removes or own.states))
    commands = [own for own in adding if not hints.sets(own.operation) or len(own.sources) > 1]
    if commands := [own for own in commands if not hints.IN_MEMORY.search(own.operation.said)]:
        yield commands


async def _add_and_restart(trace: Trace, commands: list[Command]) -> Fault | None:
    made: list[tuple[Trace, Effect]] = []
    for command in commands:
        with contextlib.suppress(Stuck):
            own = trace.anew()
            effect = await effect_of(own, command, await own.aim(command))
            made += [(own, effect)] if effect.done.result.stored_files and effect.additions else []
    return await _restart_after(trace, made) if made and trace.model.session.can_reopen else None


def _each_adder(repertoire: Repertoire) -> Iterator[Command]:
    """Where a tool is there to save, a change needn't do so."""
    if not any(hints.saves_all(own.operation) for own in repertoire.commands):
        adders = (command for commands in _adders(repertoire) for command in commands if command.sources)
        yield from (command for command in adders if not OF_A_SESSION.search(repr(command)))


async def _add_without_saving(trace: Trace, command: Command) -> Fault | None:
    """It wrote to no file, though what it adds to did. No later write may come between, which could save it too."""
    effect = await effect_of(trace, command, await trace.aim(command))
    done, *earlier = effect.done.lineage
    is_unsaved = not done.result.stored_files and all(own.result.stored_files for own in earlier)
    if earlier and is_unsaved and effect.additions and trace.model.session.can_reopen:
        return await _restart_after(trace, [(trace, effect)])
    return None


async def _restart_after(trace: Trace, made: list[tuple[Trace, Effect]]) -> Fault | None:
    before = [await trace.again(effect.after) for _, effect in made]
    trace.restart_next()
    after = [await trace.again(effect.after) for _, effect in made]
    for (_, effect), old, new in zip(made, before, after, strict=True):
        shifts = [shift.between(old, new) for shift in effect.additions]
        tool = effect.done.command.tool
        # A server that has lost everything is a matter for the check of the records.
        has_kept_some = any(reading.facts for reading in new.values())
        for shift in (shift for shift in shifts if shift.old and not shift.new and has_kept_some):
            *earlier, last = shift.undone_by()
            return Fault(
                rules.lost_on_restart, tool, "What it added is gone after a restart.", [*earlier, restarting(last)]
            )
        for shift in [shift for shift in shifts if shift.new][:1]:
            results = [effect.done.result, restarting(shift.after.showing(shift.place))]
            await note_held(trace.model, tool, results, "restart")
    for _, effect in made:
        if fault := await _add_another(trace.anew(), effect.done.command):
            return fault
    return None


async def _add_another(trace: Trace, command: Command) -> Fault | None:
    """A counter that starts again hands out the number of the first entry, whose other values then change."""
    effect = await effect_of(trace, command, await trace.aim(command), 1)
    named = {str(key.value).casefold() for own in effect.done.lineage for key in own.keys.values() if key.stem}
    mine = Observation({name: own for name, own in effect.before.items() if not own.query.sources})
    for shift in mine.shifts_to(effect.after):
        is_overwritten = shift.old and isinstance(shift.old[0], str) and str((shift.new or [""])[0]).casefold() in named
        if is_overwritten and shift.place.about and shift.place.names in command.footprint:
            results = shift.undone_by(effect.done.result)
            message = "After a restart, a new entry takes the place of an earlier one."
            return Fault(rules.lost_on_restart, command.tool, message, [restarting(results[0]), *results[1:]])
    return None


LINKS_ON_RESTART = of_traces(
    "saved_links",
    "A link or an entry of a record that is kept in a file is there after a restart, and the next one doesn't take its "
    "place.",
    [Check(_adders, _add_and_restart), Check(_each_adder, _add_without_saving)],
    [rules.lost_on_restart],
    ("a store that says it is in memory",),
)
