"""The time from a start to an end, as a booking has it."""

from datetime import datetime, timedelta

from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.traces.trace import Stuck


def span_of(command: Command) -> list[Slot]:
    """Its start and its end, if it has them."""
    for shape in ("time", "date"):
        if len(slots := [slot for slot in command.fields if slot.shape == shape]) > 1:
            return slots[:2]
    return []


def moved_by(moment: str, start: str, end: str, share: float) -> str:
    """By that share of the time from `start` to `end`, and written as it was."""
    day = "" if "-" in moment else "2000-01-01T"
    try:
        at, first, last = (datetime.fromisoformat(day + own) for own in (moment, start, end))
        moved = (at + timedelta(seconds=(last - first).total_seconds() * share)).isoformat(moment[10:11] or "T")
    except (ValueError, TypeError, OverflowError):
        raise Stuck from None
    written = moved[len(day) :][: min(len(moment), 19 - len(day))]
    return written + moment[len(written) :]
