"""Whether a record that waits for another is ready once that one is finished, and never waits for itself."""

import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effect_of, effective, of_traces, unless_refused
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, has, note_held
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Trace

_WAITS = lazy(r"(?i)block|depend|prerequisite|\bwaits? (for|on)")
_A_CYCLE = lazy(r"(?i)\bcycl|circular|(?<!self.)\bloops?\b")
_IS_READY = lazy(r"(?i)ready|blocke[dr]|actionable|available|depend|prerequisite|can (be )?start")
_FINISHED = ("done", "closed", "completed", "finished", "resolved")

Wait = tuple[Command, Command, dict[Slot, str]]
"""A command that makes one record wait for another, and one that deletes a record or finishes it with those values."""


def _links(repertoire: Repertoire) -> Iterator[Command]:
    """Between two records of one kind. With a type to choose, a rule may hold for only some links."""
    for link in (own for own in effective(repertoire) if len(own.sources) == 2 and not own.after):
        if len({*link.sources.values()}) == 1 and not any(slot.choices[1:] for slot in link.form.slots):
            yield link


def _waits(repertoire: Repertoire) -> Iterator[Wait]:
    for link in (own for own in _links(repertoire) if _WAITS.search(f"{own!r} {own.operation.said}")):
        steps = [own for own in repertoire.followers(link) if len(own.sources) == 1 and not own.after]
        yield from [(link, step, values) for step in steps for values in _ways_to_finish(step)][:2]
        deletes = (own for own in steps if own.removes and hints.deletes(own.operation))
        yield from [(link, own, {}) for own in deletes if not _may_leave_it_waiting(own.operation.said)][:1]


def _may_leave_it_waiting(said: str) -> bool:
    return bool(hints.NOT_AT_ONCE.search(said) or re.search(r"(?i)\b(stays?|remains?|still|keeps?)\b", said))


def _ways_to_finish(step: Command) -> Iterator[dict[Slot, str]]:
    choices = [{slot: choice} for slot in step.form.slots for choice in slot.choices if choice in _FINISHED]
    yield from choices[:1] or ([{}] if {*step.states.values()} & {*_FINISHED} else [])


async def _finish_what_it_waits_for(trace: Trace, subject: Wait) -> Fault | None:
    """In a list that had both records, and only one of them once they were linked."""
    link, step, values = subject
    aim = await trace.aim(link)
    ends = [own for own in aim.values() if isinstance(own, Done) and own.record]
    before = await trace.observe(
        own for own in link.shown_by if not own.sources and _IS_READY.search(f"{own!r} {own.operation.said}")
    )
    await trace.must(link, aim)
    for question, linked in (await trace.again(before)).items():
        markers = {own: own.record.marker for own in ends if own.record}
        listed = [own for own, marker in markers.items() if before[question].result.reply.shows(marker)]
        waiting = [own for own in listed if not linked.result.reply.shows(markers[own])]
        if (len(listed), len(waiting)) != (2, 1):
            continue
        awaited = next(own for own in listed if own not in waiting)
        others = {slot: None for slot in step.fields if not slot.is_required}
        done = await trace.must(step, await trace.aim(step, awaited), 0, others | values)
        now = await trace.ask(linked, {})
        results = [checked(done.result), checked(now.result, has(markers[waiting[0]]))]
        if now.result.reply.shows(markers[waiting[0]]):
            await note_held(trace.model, now.tool, results)
        elif now.result.worked and not now.result.reply.shows(markers[awaited]) and await _is_left(trace, waiting[0]):
            did = "deleted" if hints.deletes(step.operation) else "finished"
            message = f"It still leaves out a record, though {step.tool} has {did} the one that it waited for."
            return Fault(rules.wrong_listing, now.tool, message, results)
        return None
    return None


async def _is_left(trace: Trace, thing: Done) -> bool:
    """A delete may take along what depends on its target."""
    return bool(thing.record and (await trace.model.snapshot(thing.record)).showing(thing.record))


def _acyclic(repertoire: Repertoire) -> Iterator[Command]:
    return (link for link in _links(repertoire) if promises.refusals(link.form, _A_CYCLE))


async def _close_a_cycle(trace: Trace, link: Command) -> Fault | None:
    """Of two records, and then of three, which a look at the direct links alone doesn't see."""
    start, end = link.sources
    for length in (2, 3):
        own = trace.anew()
        aims = [await own.aim(link)]
        for _ in range(length - 2):
            aims.append({**await own.varied(aims[-1], end), start: aims[-1][end]})
        for aim in aims:
            await own.must(link, aim)
        closing = await effect_of(own, link, {start: aims[-1][end], end: aims[0][start]})
        message = f"It says that it refuses a cycle, but took one of {length} records."
        if fault := await unless_refused(own, closing, message):
            return fault
    return None


BLOCKING = of_traces(
    "blocking",
    "A list that leaves out a record while it waits for another has it again once that one is finished or deleted. A "
    "link that would close a cycle is refused if that is promised.",
    [Check(_waits, _finish_what_it_waits_for), Check(_acyclic, _close_a_cycle)],
    [rules.wrong_listing, rules.unenforced_rule, rules.collateral_change],
    ("a link to a parent or a duplicate, which doesn't say that one waits",),
)
