"""Whether a step that says it clears a field, as reopening does a resolution, leaves that empty."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, Effect, Pair, of_traces, pairs
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace


def _cleared_by(command: Command) -> str:
    """What it says that it clears, with no condition."""
    for sentence in re.split(r"[.;](?:\s|$)", command.operation.said):
        found = re.search(r"(?i)\b(?:clear(?:s|ing)?|with no) (?:its |the |their )?([\w ,]+)", sentence)
        if found and not re.search(r"(?i)\b(if|unless|when|not|never|empty|null|pass|to clear)\b|n't", sentence):
            return re.split(r"(?i)\b(?:but|keep\w*|leav\w+|preserv\w+|sets?|while)\b", found[1])[0]
    return ""


def _clearers(repertoire: Repertoire) -> Iterator[Pair]:
    """Each step that says so, after the one that it takes back."""
    for first, second in pairs(repertoire):
        takes_it_back = second.after is first or (first.states and not first.kind and first.subject is second.subject)
        if takes_it_back and not second.removes and _cleared_by(second):
            yield first, second


async def _set_and_clear(trace: Trace, subject: Pair) -> Fault | None:
    first, second = subject
    aim = await trace.aim(first)
    before = await trace.observe(trace.queries_for(first, second))
    did = Effect(before, await trace.must(first, aim), await trace.again(before))
    undid = Effect(did.after, await trace.must(second, await trace.aim(second, did.done)), await trace.again(before))
    named = {*re.findall(r"\w+", _cleared_by(second).lower())}
    filled = (
        own for own in did.shifts if own.new and own.old in ([], [None], [""]) and own.place.name.lower() in named
    )
    for shift in filled if undid.shifts else ():
        now = shift.between(undid.before, undid.after)
        results = [now.before.showing(now.place), checked(undid.done.result), now.after.showing(now.place, shift.old)]
        if now.new == shift.new and not promises.mentions(" ".join(shift.place.names[:-1]), ["history"]):
            return Fault(
                rules.lost_write, second.tool, f"It says that it clears `{shift.place.name}`, but keeps it.", results
            )
        if now.new == shift.old:
            await note_held(trace.model, second.tool, results, "every_field")
    return None


CLEARING = of_traces(
    "clearing",
    "A step that says it clears a field, as reopening may do with a resolution, leaves that empty.",
    [Check(_clearers, _set_and_clear)],
    [rules.lost_write],
    ("a history that keeps the old value", "a field that is cleared only on request"),
)
