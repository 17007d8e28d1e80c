"""Whether a day that is said to be the latest of a record's entries stays when an earlier entry is added."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effect_of, effective, of_traces
from mcp_critic.probes.state.claims import note_held
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace


def _dated_entries(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    for command in (own for own in effective(repertoire) if own.adds and own.subject and not own.edits):
        dates = [slot for slot in command.fields if slot.shape == "date"]
        said = " ".join([command.operation.said, *(query.operation.said for query in command.shown_by)])
        is_promised = re.search("(?i)latest|most recent", said)
        yield from [(command, dates[0])] if len(dates) == 1 and is_promised else ()


def _is_said_to_be_the_latest(shift: Shift, command: Command) -> bool:
    """The latest entry may be the one that was added last, unlike the latest date."""
    said = f"{command.operation.said} {shift.after.query.operation.said}"
    promise = rf"(?i)\b{re.escape(shift.place.name)}\b(?:(?!\band\b)[^.;,]){{0,40}}\b(latest|most recent) (date|day)"
    return bool(shift.place.name and re.search(promise, said))


async def _add_an_earlier_one(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    first = await effect_of(trace, command, aim := await trace.aim(command))
    day = first.done.values[slot]
    shifts = [own for own in first.before.shifts_to(first.after) if own.new == [day]]
    shift = next((own for own in shifts if _is_said_to_be_the_latest(own, command)), None)
    if not (shift and day[:4].isdecimal()):
        return None
    earlier = f"{int(day[:4]) - 1}{day[4:]}"
    second = await effect_of(trace, command, aim, 0, {slot: earlier})
    now = shift.between(second.before, second.after)
    if now.new == [earlier]:
        message = f"With an earlier `{slot.name}`, it moved `{shift.place.name}` back, which is said to be the latest."
        return Fault(rules.wrong_total, command.tool, message, now.undone_by(second.done.result))
    if second.done.worked and now.new == [day]:
        await note_held(trace.model, command.tool, now.undone_by(second.done.result))
    return None


LATEST = of_traces(
    "latest",
    "A day that is said to be the latest of a record's entries doesn't go back when an earlier one is added.",
    [Check(_dated_entries, _add_an_earlier_one)],
    [rules.wrong_total],
    ("the day of the entry that was added last",),
)
