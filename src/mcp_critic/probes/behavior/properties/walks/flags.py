"""Whether a step heeds a record's flag, where a description or the name of a total says that it counts."""

import re

from mcp_critic.model.names import stems
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.state.claims import checked, has
from mcp_critic.probes.state.records import marker_of
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.walks.walk import Move, Step, Walk

_ARE_SPARED = r"\w* (\w+ )?(are|is) ((never|not) (removed|deleted|pruned|touched)|(always )?(kept|spared))(\.|$)"
_OF_OTHERS = frozenset({"non", "not", "no", "without", "excluding", "and", "or", "percent", "rate", "ratio", "share"})


def are_spared_as_promised(walk: Walk, step: Step) -> Fault | None:
    """As in "Pinned notes are never removed", of a call that names no record."""
    command = step.move.command
    lost = step.before.markers - step.after.markers if step.done.worked and not step.move.things else set()
    for record in (own.move for own in walk.steps if own.move.marker in lost and own.move.command.kind):
        for flag in _flags_as_created(walk, record, is_on=True):
            if re.search(rf"(?i)(^|[.;] ){re.escape(flag.field.head)}{_ARE_SPARED}", command.operation.said):
                question, before = next(own for own in step.before.items() if record.marker in own[1].markers)
                kept = has(max(own for own in before.tokens if marker_of(own) == record.marker))
                results = [checked(before.result, kept), checked(step.done.result)]
                results.append(checked(step.after[question].result, kept))
                message = f"It says that it spares a record with `{flag.name}`, but removed one."
                return Fault(rules.collateral_change, command.tool, message, results)
    return None


def count_only_their_own(walk: Walk, step: Step) -> Fault | None:
    """A total such as `billable_hours` doesn't grow by the amount of a new record that isn't billable."""
    move = step.move
    for flag in _flags_as_created(walk, move, is_on=False) if move.command.kind and step.done.worked else ():
        amounts = [value for slot in move.command.amounts if (value := move.values.get(slot)) and value > 1]
        for shift in (own for own in step.shifts if own.old and own.step in amounts):
            words = shift.place.words
            if words[1:] and words[:1] == stems(flag.field.head) and _OF_OTHERS.isdisjoint(words):
                message = f"Its `{shift.place.name}` includes a record whose `{flag.name}` is false."
                return Fault(rules.wrong_total, shift.after.tool, message, shift.undone_by(step.done.result))
    return None


def _flags_as_created(walk: Walk, record: Move, *, is_on: bool) -> list[Slot]:
    """None of a record that a later call may have changed."""
    is_changed = any(record in own.move.targets and own.done.worked for own in walk.steps)
    return [] if is_changed else [slot for slot, value in record.values.items() if value is is_on]
