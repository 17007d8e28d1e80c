"""Whether a call that clears out one parent, such as a queue or an inbox, spares what is like that in another."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effective, of_traces
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.claims import checked, has, note_held
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace


def _is_about_one(slot: Slot, said: str) -> bool:
    """As in "from a queue". The name of whoever calls says nothing of what is meant."""
    noun = re.escape(slot.field.words[0])
    is_of_one = re.search(rf"(?i)\b(an?|one|the|this|that) (\w+ )?{noun}\b", said)
    is_of_all = re.search(rf"(?i)\b(all|every|any|each|other) (\w+ )?{noun}", said)
    return bool(is_of_one) and not (is_of_all or field_hints.says_who_calls(slot.field))


def _sweeps(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Each that takes only a parent, and removes what an earlier call has put there or finished."""
    for command in (own for own in effective(repertoire) if own.removes and own.after and len(own.sources) == 1):
        (slot,) = command.sources
        if _is_about_one(slot, command.operation.said):
            yield command, slot


async def _sweep_one_of_two(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """The other parent has been through the same calls."""
    (command, slot), other = subject, trace.anew()
    await other.aim(command)
    aim = await trace.aim(command)
    before = await other.observe(other.queries_for(command, *command.needs))
    done = await trace.must(command, aim)
    after = await other.again(before)
    theirs = {token for own in other.done for token in own.tokens} & before.tokens
    for token in sorted(theirs - after.tokens)[:1] or sorted(theirs)[-1:]:
        question = next(name for name, reading in before.items() if token in reading.tokens)
        results = [checked(before[question].result, has(token)), checked(done.result)]
        results.append(checked(after[question].result, has(token)))
        if token not in after.tokens:
            message = f"It also removed what belongs to another `{slot.name}`."
            return Fault(rules.collateral_change, command.tool, message, results)
        if token in after[question].tokens:
            await note_held(trace.model, command.tool, results, "frame")
    return None


SWEEPS = of_traces(
    "sweeps",
    "A call that clears out one parent, such as the finished jobs of a queue, spares those of another.",
    [Check(_sweeps, _sweep_one_of_two)],
    [rules.collateral_change],
    ("a call that is said to be for all parents", "a name that only says who calls"),
)
