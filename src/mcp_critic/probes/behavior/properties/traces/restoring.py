"""Whether a record that is brought back spares a new one which has taken its name."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effective, of_traces
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, has, tolerating
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace


def _restorers(repertoire: Repertoire) -> Iterator[tuple[Command, Command]]:
    """Each that works only on what has been removed, with the creator of such a record."""
    for command in (own for own in effective(repertoire) if own.after and own.after.removes and not own.removes):
        creators = (own for own in command.needs if own.kind and not hints.may_upsert(own.operation))
        if (creator := next(creators, None)) and not hints.REPLACES.search(command.operation.said):
            yield command, creator


async def _restore_over_a_namesake(trace: Trace, subject: tuple[Command, Command]) -> Fault | None:
    command, creator = subject
    aim = await trace.aim(command)
    old = next(own for own in trace.done if own.command is creator)
    if not (old.record and old.record.name):
        return None
    heir = await trace.must(creator, old.aim, 0, old.record.name)
    before = await trace.observe(trace.queries_for(creator, command))
    done = await trace.send(command, aim)
    after = await trace.again(before)
    for token in sorted((heir.tokens - tokens_in([*old.record.name.values()])) & before.tokens - after.tokens):
        question = next(name for name, reading in before.items() if token in reading.tokens)
        results = [checked(before[question].result, has(token)), tolerating(done.result)]
        results.append(checked(after[question].result, has(token)))
        message = "It brought a record back over a newer one with the same name, which is lost."
        return Fault(rules.collateral_change, command.tool, message, results)
    return None


RESTORING = of_traces(
    "restoring",
    "A record that is brought back from the trash doesn't replace a newer one that has taken its name.",
    [Check(_restorers, _restore_over_a_namesake)],
    [rules.collateral_change],
    ("a restore that says it replaces", "a create that refuses the name of a record in the trash"),
)
