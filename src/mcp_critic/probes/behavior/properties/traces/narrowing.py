"""Whether a query's filters let through what a call has added or counted, and only if it matches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.filters import LOWER, UPPER
from mcp_critic.probes.behavior.properties.traces.shared import Check, Effect, effect_of, effective, of_traces
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.observations import Observation
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace

_A_DAY = lazy(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])")


@dataclass(frozen=True)
class _Filter:
    """One argument for a query, and whether the call's effect should then be seen."""

    slot: Slot
    value: Any
    matches: bool


def _filtered(repertoire: Repertoire) -> Iterator[tuple[Command, Query]]:
    for command in effective(repertoire):
        for query in command.shown_by if command.adds and not command.removes else ():
            if any(_may_filter(slot, command) for slot in _free_slots(query)) and query.subject is not command:
                yield command, query


def _free_slots(query: Query) -> list[Slot]:
    free = (slot for slot in query.form.optional if slot not in query.sources and slot not in query.extra)
    free = (slot for slot in free if not paging.is_for_paging(slot) and not slot.is_in_a_list)
    steering = ("include", "sort", "order", "group")
    return [slot for slot in free if slot.field.words[0] not in steering and not query.operation.action]


def _may_filter(slot: Slot, command: Command) -> bool:
    """The records' own properties try the filters by their fields."""
    is_covered = command.kind and slot.shape in ("flag", "choice") and not command.moves_a_number
    is_of_an_end = len({*command.sources.values()}) < len(command.sources)
    return is_of_an_end or (
        slot.shape in ("flag", "choice", "date") and not (is_covered and with_stem(command.fields, slot.stem))
    )


def _by_equality(slot: Slot, sample: Effect, values: Values) -> Iterator[_Filter]:
    """By a value that the call gives, or that what it adds is shown with, such as its first status."""
    own = with_stem(values, slot.stem)
    shown = (shift.new[0] for shift in sample.shifts if not shift.old and stem_of(shift.place.name) == slot.stem)
    value = values[own] if own else next(shown, None)
    others = [not value] if slot.shape == "flag" else [choice for choice in slot.choices if choice != value]
    if slot.shape in ("flag", "choice") and slot.takes(value) and not field_hints.A_THRESHOLD.search(slot.field.prose):
        is_narrowing = slot.default is False
        yield from [_Filter(slot, value, True)] if not (is_narrowing and value is False) else ()
        others = [other for other in others if not (field_hints.may_turn_a_filter_off(other) or other == slot.default)]
        # Where both calls have it by default, it may be the base that the other layers inherit from.
        is_a_base = own and slot.shape == "choice" and value == own.default == slot.default
        yield from (_Filter(slot, other, False) for other in others[-1:] if not is_a_base)


def _by_date(slot: Slot, query: Query, values: Values) -> Iterator[_Filter]:
    days = {own: value for own, value in values.items() if own.shape == "date" and _A_DAY.match(str(value))}
    # Of a start and an end, the one that it speaks of.
    dates = [value for own, value in days.items() if len(days) == 1 or promises.mentions(slot.field.prose, [own.name])]
    words, said = {*slot.stem.split("_")}, f"{slot.field.prose} {query.operation.said}"
    if (
        slot.shape != "date"
        or len(dates) != 1
        or not words & (LOWER | UPPER)
        or field_hints.ITS_OWN_TIME.search(f"{slot.name} {said}")
    ):
        return
    day, rest = date.fromisoformat(dates[0][:10]), slot.value(0, "")[10:]
    inward = timedelta(-2 if words & LOWER else 2)
    yield _Filter(slot, f"{day + inward}{rest}", True)
    yield _Filter(slot, f"{day - inward}{rest}", False)
    if not rest and (
        field_hints.INCLUSIVE.search(slot.field.prose) or promises.is_inclusive(query.operation, slot.name)
    ):
        yield _Filter(slot, str(day), True)


def _by_either_end(slot: Slot, query: Query, command: Command, values: Values) -> Iterator[_Filter]:
    """For a match or a transfer, where the query is said to go by both of its ends."""
    ends = [own for own, source in command.sources.items() if [*command.sources.values()].count(source) == 2]
    said = f"{query.operation.said} {slot.field.prose}".lower()
    is_of_both = (ends and all(own.field.words[0] in said for own in ends)) or re.search(r"either|involv|both", said)
    if ends and is_of_both and slot.field.kind == ends[0].field.kind and not with_stem(ends, slot.stem):
        yield from (_Filter(slot, values[own], True) for own in ends if slot.shape in ("text", "fixed"))


async def _filter_around_a_call(trace: Trace, subject: tuple[Command, Query]) -> Fault | None:
    command, query = subject
    sample = await effect_of(trace, command, await trace.aim(command))
    trace = trace.anew()
    aim = await trace.aim(command)
    values = trace.values_for(command, aim, 1, trace.model.caller.new_marker())
    filters = [
        own
        for slot in _free_slots(query)
        for own in (
            *_by_equality(slot, sample, values),
            *_by_date(slot, query, values),
            *_by_either_end(slot, query, command, values),
        )
    ]
    if not (filters and (whole := next(iter((await trace.observe([query])).values()), None))):
        return None
    named = {str(nth): own for nth, own in enumerate(filters)}
    before = Observation({"": whole})
    before.update({name: await trace.ask(whole, {own.slot: own.value}) for name, own in named.items()})
    done = await trace.must(command, aim, 1, values)
    effect = Effect(before, done, Observation({name: await trace.ask(own, {}) for name, own in before.items()}))
    seen = {name: [shift for shift in effect.shifts if shift.question == name] for name in before}
    usual = [shift for shift in seen[""] if shift.new and (shift.is_an_addition or shift.step)]
    for name, own in named.items():
        reading = effect.after[name]
        if not (usual and reading.result.worked):
            continue
        shift = max(usual, key=lambda shift: shift.is_an_addition).between(
            Observation({"": before[name]}), Observation({"": reading})
        )
        works = any(seen[other] for other, like in named.items() if like.slot is own.slot)
        if own.matches and not seen[name] and (works or own.slot.shape not in ("text", "fixed")):
            wanted = effect.after[""].at(shift.place)
            results = [effect.after[""].showing(shift.place), reading.showing(shift.place, wanted)]
            message = f"Filtered by `{own.slot.name}`, it leaves out a record that matches."
            return Fault(rules.wrong_listing, query.tool, message, results)
        if not own.matches and {each.place for each in seen[name] if each.new} >= {each.place for each in usual}:
            message = f"Filtered by `{own.slot.name}`, it has a record that doesn't match."
            return Fault(rules.argument_ignored, query.tool, message, shift.undone_by(done.result))
        if own.matches and shift.new and seen[name]:
            await note_held(trace.model, query.tool, [checked(done.result), reading.showing(shift.place)], "filters")
    return None


NARROWING = of_traces(
    "narrowing",
    "A list or a report with a filter shows the effect of a call that matches it, and not of one that doesn't. A last "
    "day that is said to be included is.",
    [Check(_filtered, _filter_around_a_call)],
    [rules.wrong_listing, rules.argument_ignored],
    ("a filter that is described as a threshold", "a bound on the time when a record was made"),
)
