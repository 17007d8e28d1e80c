"""Whether a restart undoes a step of the walk."""

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.restart import OF_A_SESSION
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, restarting
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.walks.walk import Step, Walk


def undoes_nothing(walk: Walk, step: Step) -> Fault | None:
    """A fact is back where it was before the last call that changed it, in a server that has kept its records."""
    forms = walk.model.layout.forms
    has_kept_most = 2 * len(step.restarted.markers) >= len(step.after.markers) > 0
    if not has_kept_most or any(hints.saves_all(form.operation) for form in forms):
        return None
    for shift in sorted(step.after.shifts_to(step.restarted), key=lambda own: not own.place.about):
        changes = (
            (earlier, own)
            for earlier in reversed(walk.steps)
            for own in earlier.shifts
            if (own.question, own.place) == (shift.question, shift.place)
        )
        cause, change = next(changes, (None, None))
        if not (cause and change and change.old == shift.new and cause.done.worked):
            continue
        command = cause.move.command
        query = shift.after.query
        is_data = not (walk.model.layout.keeps_the_past(query.form) or hints.IN_MEMORY.search(query.operation.said))
        if is_data and _is_meant_to_last(command):
            before, after = shift.undone_by()
            results = [checked(cause.done.result), before, restarting(after)]
            return Fault(rules.lost_on_restart, command.tool, "What it did is undone by a restart.", results)
    return None


def _is_meant_to_last(command: Command) -> bool:
    """A call that names no record may set something for the session, unless it says otherwise."""
    said = command.operation.said
    if hints.ends_with_the_process(command.operation) or command.operation.claims_read_only:
        return False
    return bool(hints.PERSISTS.search(said)) or (bool(command.needs) and not OF_A_SESSION.search(repr(command)))
