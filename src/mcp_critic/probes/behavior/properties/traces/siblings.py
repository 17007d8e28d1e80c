"""Whether a call on a thing with no text of its own, such as a booking, spares the others of the same parent."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, Effect, Pair, effect_of, of_traces, pairs
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import note_held
from mcp_critic.probes.traces.commands import Repertoire
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace


def _by_id(repertoire: Repertoire) -> Iterator[Pair]:
    """The second takes an id that the first has handed out, and removes that thing or changes its state."""
    for first, second in pairs(repertoire):
        takes_its_id = any(own.command is first and not own.key.startswith("given ") for own in second.sources.values())
        is_of_one = not (hints.reaches_further(second.operation) or hints.merges(second.operation))
        if first.adds and not first.kind and takes_its_id and is_of_one and (second.removes or second.states):
            yield first, second


def _of_its_own(effect: Effect, other: Effect) -> list[Shift]:
    """What it added under a name or a day that the other call's additions don't have."""
    taken = {name for shift in other.additions for name in shift.place.about}
    return [shift for shift in effect.additions if shift.place.about - taken]


def _has_changed(shift: Shift) -> bool:
    return bool(shift.old) and shift.new != shift.old


async def _call_on_the_second(trace: Trace, subject: Pair) -> Fault | None:
    """The earlier one is watched, since an id that is a place changes only for those after the target."""
    first, second = subject
    aim = await trace.aim(first)
    other, target = [await effect_of(trace, first, aim, turn, also=second) for turn in (0, 1)]
    if not (other.done.worked and target.done.worked):
        return None
    done = await trace.must(second, await trace.aim(second, target.done))
    now = await trace.again(target.after)
    of_the_target = [shift.between(target.after, now) for shift in _of_its_own(target, other)]
    of_the_other = [shift.between(target.after, now) for shift in _of_its_own(other, target)]
    made = [(own.question, own.place.names, own.new) for own in filter(_has_changed, of_the_target)]
    for shift in (
        own for own in filter(_has_changed, of_the_other) if (own.question, own.place.names, own.new) in made
    ):
        message = f"It did the same to another thing that {first.tool} had made, which the call didn't name."
        return Fault(rules.collateral_change, second.tool, message, shift.undone_by(done.result))
    if made and (kept := next((own for own in of_the_other if own.new and own.new == own.old), None)):
        await note_held(trace.model, second.tool, kept.undone_by(done.result), "frame")
    return None


SIBLINGS = of_traces(
    "siblings",
    "A call that removes or cancels one thing with no text of its own, such as a booking, spares the others that "
    "belong to the same record.",
    [Check(_by_id, _call_on_the_second)],
    [rules.collateral_change],
    ("a tool that says it also takes the earlier ones", "the next in line, which takes the place of the target"),
)
