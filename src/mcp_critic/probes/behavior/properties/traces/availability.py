"""Whether a time is free, and is shown so, beside a booking and once that has been cancelled."""

import re
from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effective, of_traces
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, has, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.slots import with_stem
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.observations import Reading
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.spans import moved_by, span_of
from mcp_critic.probes.traces.trace import Trace

_FREES_THE_TIME = lazy(r"(?i)\b(free|releas)\w* (up )?(its|the|their) \w")
_MAY_TOUCH = lazy(
    r"(?i)(back.to.back|touch|adjacent|ends (just )?(as|when))[^.]{0,60}(\bnot?|n't) (an? )?(clash|conflict|overlap)"
)
_OF_FREE_TIME = lazy(r"(?i)avail|\bfree|_free|slot|vacan")


def _cancellations(repertoire: Repertoire) -> Iterator[tuple[Command, Command]]:
    """Each command that books a day, with each that takes nothing but that booking."""
    for booking in effective(repertoire):
        if booking.adds and any(slot.shape == "date" for slot in booking.fields):
            steps = (own for own in effective(repertoire) if own.subject is booking and not own.after)
            yield from ((booking, own) for own in steps if not any(slot.is_required for slot in own.fields))


def _calendars(trace: Trace) -> Iterator[Form]:
    """What says that it shows free times, and needs a day."""
    for form in (own for own in trace.model.layout.forms if _OF_FREE_TIME.search(f"{own!r} {own.operation.said}")):
        if hints.says_it_reads(form.operation) and any(slot.shape == "date" for slot in form.required):
            yield form


async def _book_and_cancel(trace: Trace, subject: tuple[Command, Command]) -> Fault | None:
    """That the time is free is shown by the server itself, which takes the same booking again only after the cancel."""
    booking, cancel = subject
    if not (form := next(_calendars(trace), None)):
        return None
    aim = await trace.aim(booking)
    values = trace.values_for(booking, aim, 0, trace.model.caller.new_marker())
    days = [value for slot, value in values.items() if slot.shape == "date"]
    asked = {slot: days[0][:10] for slot in form.required if slot.shape == "date"}
    asked |= {slot: values[own] for slot in form.required if (own := with_stem(values, slot.stem))}
    query = Query(form, extra=asked)
    free = await trace.read(query)
    done = await trace.must(booking, aim, 0, values)
    busy = await trace.read(query)
    if not (free.result.worked and free.facts != busy.facts) or tokens_in(busy.result.reply.text) & done.tokens:
        return None
    await trace.model.count_as_reached(busy.result)
    is_exclusive = not (await trace.send(booking, aim, 0, values)).worked
    cancelled = await trace.must(cancel, await trace.aim(cancel, done))
    now = await trace.read(query)
    results = [checked(done.result), checked(cancelled.result), checked(now.result, *_as_in(free, busy))]
    if now.facts == free.facts:
        await note_held(trace.model, query.tool, results)
    elif is_exclusive and now.facts == busy.facts and (await trace.send(booking, aim, 0, values)).worked:
        message = f"It still shows a time as taken after {cancel.tool}, though {booking.tool} takes that again."
        return Fault(rules.wrong_listing, query.tool, message, results)
    return None


async def _book_again(trace: Trace, subject: tuple[Command, Command]) -> Fault | None:
    """After a step that says it frees the time, the same booking is no longer refused in the same words."""
    booking, cancel = subject
    said = cancel.operation.said
    if not _FREES_THE_TIME.search(said) or re.search(r"(?i)\b(not|no|never|if)\b", said):
        return None
    done = await trace.must(booking, aim := await trace.aim(booking))
    refused = await trace.send(booking, aim, 0, done.own_values)
    cancelled = await trace.must(cancel, await trace.aim(cancel, done))
    again = await trace.send(booking, aim, 0, done.own_values)
    if refused.worked or again.result.reply.text != refused.result.reply.text:
        return None
    # The control: it is the time that is refused, and no name that must be unique.
    others = {slot: value for slot, value in done.own_values.items() if slot.shape not in ("date", "time")}
    if not (await trace.send(booking, aim, 0, others)).worked:
        return None
    message = f"It says that it frees the time, but {booking.tool} still refuses that."
    results = [checked(cancelled.result), checked(again.result, Expectation(error=False))]
    return Fault(rules.wrong_limit, cancel.tool, message, results)


def _timed(repertoire: Repertoire) -> Iterator[Command]:
    return (own for own in effective(repertoire) if own.kind and span_of(own))


async def _ask_back_to_back(trace: Trace, booking: Command) -> Fault | None:
    """A tool that looks for clashes finds the booking at its own time, and not just before or after that."""
    span = span_of(booking)
    for form in (own for own in trace.model.layout.forms if _MAY_TOUCH.search(own.operation.said)):
        ends = [with_stem(form.required, slot.stem) for slot in span]
        if not (ends[0] and ends[1] and form.operation.is_read_only):
            continue
        done = await trace.must(booking, await trace.aim(booking))
        same = {slot: done.values[own] for slot in form.required if (own := with_stem(done.values, slot.stem))}
        clash = await trace.read(Query(form, extra=same))
        start, end = (done.values[slot] for slot in span)
        for token in sorted(tokens_in(clash.result.reply.text) & done.tokens - tokens_in([*same.values()]))[:1]:
            for times in ((end, moved_by(end, start, end, 1)), (moved_by(start, start, end, -1), start)):
                beside = await trace.ask(clash, {ends[0]: times[0], ends[1]: times[1]})
                results = [checked(clash.result, has(token)), checked(beside.result, lacks(token))]
                if beside.result.reply.shows(token):
                    message = "It says that times which only touch don't clash, but shows such a booking."
                    return Fault(rules.wrong_listing, clash.tool, message, results)
            await note_held(trace.model, clash.tool, [done.result, *results])
    return None


def _as_in(free: Reading, busy: Reading) -> list[Expectation]:
    """For one place that the booking has changed. One that it has emptied tells most."""
    changed = [place for place in free.facts | busy.facts if free.at(place) != busy.at(place)]
    place = max(changed, key=lambda own: bool(free.at(own)))
    return [place.expecting(free.at(place), instead_of=busy.at(place))]


AVAILABILITY = of_traces(
    "availability",
    "A cancellation that says it frees a time lets that be booked again. Such a time is shown as free. So is one "
    "that only touches a booking, if that is promised.",
    [Check(_cancellations, _book_and_cancel), Check(_cancellations, _book_again), Check(_timed, _ask_back_to_back)],
    [rules.wrong_listing, rules.wrong_limit],
    ("a day's agenda that still has the cancelled booking", "a step that frees nothing, such as a check-in"),
)
