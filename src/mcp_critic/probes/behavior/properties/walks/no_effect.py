"""The steps that must change nothing: a failure, a dry run, a read, and the second of two idempotent calls."""

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import not_a_dry_run
from mcp_critic.probes.behavior.properties.traces.restraint import changed_again
from mcp_critic.probes.behavior.properties.traces.shared import changed_all_the_same
from mcp_critic.probes.behavior.properties.walks.shared import effect_at
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.walks.walk import Step, Walk


def of_a_failure(walk: Walk, step: Step) -> Fault | None:
    """A reply that isn't flagged, and shows one of our records, may only have a `status` of 500 as its data."""
    result = step.done.result
    is_a_record = result.assessment.disguised and tokens_in(result.reply.text) - tokens_in(result.call.arguments)
    has_failed = not (result.worked or is_a_record)
    return changed_all_the_same(effect_at(walk, step)) if step.shifts and has_failed else None


def of_a_dry_run(walk: Walk, step: Step) -> Fault | None:
    """What a record had stays. A server may well keep the preview itself."""
    flag = step.move.dry_run
    for shift in effect_at(walk, step).shifts if flag and step.done.worked else ():
        is_of_a_record = shift.place.markers or shift.after.query.subject
        if flag and is_of_a_record and shift.old not in ([], [None]) and (shift.step or 0) != 1:
            results = shift.undone_by(step.done.result)
            return Fault(rules.argument_ignored, step.move.command.tool, not_a_dry_run(flag), results)
    return None


def of_a_read(walk: Walk, step: Step) -> Fault | None:
    """A number may count the reads, and a place that was empty may note the first."""
    command = step.move.command
    for shift in effect_at(walk, step).shifts if command.operation.claims_read_only else ():
        if shift.step is None and shift.old not in ([], [None]) and _is_of_a_record_in_sight(shift):
            message = "It is annotated read-only, but changed a record."
            return Fault(rules.read_only_writes, command.tool, message, shift.undone_by(step.done.result))
    return None


def _is_of_a_record_in_sight(shift: Shift) -> bool:
    """One that has left a list of the most recently used hasn't changed."""
    ours = tokens_in(list(shift.place.about))
    return bool(ours) and ours <= shift.after.tokens


def of_a_repeat(walk: Walk, step: Step) -> Fault | None:
    first = step.move.repeats
    return changed_again(effect_at(walk, walk.step_of(first)), effect_at(walk, step)) if first else None
