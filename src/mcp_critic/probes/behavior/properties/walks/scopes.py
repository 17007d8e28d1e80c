"""Whether a value that is set under one choice, such as an environment, stays out of the others."""

import json
import re

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.records import is_a_moment
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.walks.walk import Step, Walk


def are_kept_apart(walk: Walk, step: Step) -> Fault | None:
    """One choice may be the base that the others inherit from, so it takes two that have each spread."""
    if not (spread := _spread(step)):
        return None
    slot, shift = spread
    for earlier in (own for own in walk.steps if own.move.command is step.move.command and _spread(own)):
        if earlier.move.values.get(slot) != step.move.values[slot]:
            message = f"Given one `{slot.name}`, it set `{shift.place.name}` in all of them."
            results = [checked(earlier.done.result), *shift.undone_by(step.done.result)]
            return Fault(rules.collateral_change, step.move.command.tool, message, results)
    return None


def a_source_stays(walk: Walk, step: Step) -> Fault | None:
    """A copy from one choice to another changes nothing under the first."""
    operation, values = step.move.command.operation, step.move.values
    ends = [slot for slot, value in values.items() if slot.choices[1:] and value is not None]
    sources = [slot for slot in ends if slot.field.words[0] in ("source", "from", "src")]
    if not (
        re.match(r"(?i)cop(y|ies)\b", operation.said)
        and len(sources) == 1
        and len({str(values[own]) for own in ends}) == 2
    ):
        return None
    for shift in (own for own in step.shifts if values[sources[0]] in own.place.names and own.old and step.done.worked):
        if shift.old != [None] and not is_a_moment(shift.old[0]) and (shift.step or 0) != 1:
            message = f"It says that it copies from `{sources[0].name}`, but changed `{shift.place.name}` there."
            return Fault(rules.collateral_change, operation.name, message, shift.undone_by(step.done.result))
    return None


def _spread(step: Step) -> tuple[Slot, Shift] | None:
    """Its one choice, and a place under another that has changed as the chosen one has, if that holds for all."""
    scopes = [(slot, value) for slot, value in step.move.values.items() if slot.choices[2:] and value is not None]
    if len(scopes) != 1 or step.move.command.kind or not step.done.worked:
        return None
    ((slot, chosen),) = scopes
    for own in (shift for shift in step.shifts if chosen in shift.place.names and shift.old and shift.new):
        others = [other for other in slot.choices if other != chosen]
        places = {own.place.selector.replace(json.dumps(chosen), json.dumps(other)) for other in others}
        alike = [shift for shift in step.shifts if shift.question == own.question and shift.new == own.new]
        if len(spread := [shift for shift in alike if shift.place.selector in places]) == len(others):
            return slot, spread[0]
    return None
