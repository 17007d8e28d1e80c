"""Whether a total that is said to leave out what is cancelled, or to count only what is open, does."""

import re
from collections.abc import Iterator

from mcp_critic.model.names import words
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, Effect, effect_of, effective, of_traces
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace
from mcp_critic.probes.traces.transitions import Transition, states_in, transitions

_MOST_TRANSITIONS = 6


def _endings(repertoire: Repertoire) -> Iterator[tuple[Command, Transition]]:
    """Each command that adds to a total, with each way to take what it made to a state that some query speaks of."""
    said = " ".join(query.operation.said for query in repertoire.queries)
    for adder in (own for own in effective(repertoire) if own.adds and not (own.removes or own.after)):
        steps = [own for own in effective(repertoire) if own.subject is adder and not (own.after or own.kind)]
        ways = [way for step in steps for way in transitions(step)]
        # What it hides may be known by nothing but its verb.
        hiding = (own for own in steps if own.removes and not own.states)
        ways += (Transition(own, {}, "", verb) for own in hiding for verb in words(own.tool)[:1])
        ways = [way for way in ways if promises.mentions(said, [way.new, way.old, *way.command.states])]
        yield from ((adder, way) for way in ways[:_MOST_TRANSITIONS])


async def _add_and_end(trace: Trace, subject: tuple[Command, Transition]) -> Fault | None:
    adder, transition = subject
    did = await effect_of(trace, adder, await trace.aim(adder), 1, also=transition.command)
    if not did.done.worked:
        return None
    before = await trace.observe(trace.queries_for(adder, transition.command))
    done = await transition.take(trace, did.done)
    ended = Effect(before, done, await trace.again(before))
    seen = [(old, new) for old, new in states_in(ended.shifts) if new == transition.new]
    old, new = seen[0] if seen else (transition.old, transition.new)
    if not ended.shifts or (transition.values and not seen):
        return None
    for shift in (own for own in did.shifts if own.step and own.question in before and own.new):
        now = shift.between(ended.before, ended.after)
        is_its_own = any(own.place.about == shift.place.about for own in ended.shifts if own.place.about)
        # Where another sum has gone back, this one may be the gross total beside it.
        is_beside_one = any(own.question == shift.question and (own.step or 0) < -1 for own in ended.shifts)
        if now.new == now.old and not (is_its_own or is_beside_one) and _is_said_to_drop_it(shift, did, old, new):
            results = [now.before.showing(now.place), checked(done.result), now.after.showing(now.place, shift.old)]
            message = f"Its `{shift.place.name}` is said to leave out what is {new}, but still includes it."
            return Fault(rules.wrong_total, shift.after.tool, message, results)
    return None


def _is_said_to_drop_it(shift: Shift, did: Effect, old: str, new: str) -> bool:
    """By its own name, as an `open_cost` is, or by a sentence about it, or by one that is about no number by name."""
    # What is in progress or overdue may still count as open.
    old = old if promises.AN_END.match(new) and not old.startswith("not ") else ""
    if old and shift.place.words[:1] == [old] and shift.old:
        return True
    defined = re.search(rf"(?i)(\w+) \w+ \((neither|not) [^)]*\b{re.escape(new)}\b", shift.after.query.operation.said)
    if defined and new:
        return defined[1].lower() in [*shift.place.words, *map(str.lower, shift.place.names)]
    names = {own.place.name for own in did.shifts if own.question == shift.question and own.step}
    states = "|".join(re.escape(state.removeprefix("not ")[:4]) for state in (old, new) if state)
    for sentence in re.split(r"[.;](?:\s|$)", shift.after.query.operation.said):
        clause = promises.clause_that_leaves_out(sentence, old, new)
        # The noun of the records, as in "cancelled orders", names no number.
        about = re.sub(rf"(?i)\b({states})\w* \w+", "", clause)
        named = {name for name in names if promises.mentions(about, [name])}
        # A plain count beside them may be of all that there are.
        if clause and (shift.place.name in named or (not named and shift.step != 1)):
            return True
    return False


EXCLUSIONS = of_traces(
    "exclusions",
    "A total that is said to leave out what is cancelled, or to be of what is open, goes back once a record is "
    "cancelled or closed.",
    [Check(_endings, _add_and_end)],
    [rules.wrong_total],
    ("another number of the same report, such as a gross total", "a count of all the records"),
)
