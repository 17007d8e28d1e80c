"""Whether a list, or a tool that takes the next record, goes by the order that it promises."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_critic.analysis.entries import document_of
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import scalars
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import Check, effective, of_traces
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import checked, has, in_order, note_held
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command, Query, Repertoire
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, NeedsAnEmptyServer, Trace

_DOWN = r"highest|largest|biggest|greatest|most(?! recent)|best|longest|heaviest|latest|most recent|newest|descending"
_UP = r"lowest|smallest|least|cheapest|shortest|earliest|soonest|nearest|oldest|ascending|alphabetical\w*"
_PROMISE = lazy(
    rf"(?i)\b(?:(?:sorted|ordered|ranked|in order) (?:\w+ )?(?:by|of) (?:the |their |its )?(?P<by>\w+(?: \w+)?)"
    rf"(?:[ ,(]+(?P<way>{_DOWN}|{_UP}))?|(?P<end>{_DOWN}|{_UP})(?P<of>(?:[ -]\w+){{0,2}}) first"
    rf"|(?P<top>highest|lowest)[ -](?P<rank>priority|score|bid))"
)
_BY_THE_CLOCK = lazy(
    r"(?i)\b((sort|order)\w* by|order of) (\w+ ){0,2}(start(?![ _]?(date|day))|time)\b|\b(time|start) order"
)
_OF_SEVERAL_LENGTHS = (85, 730, 9, 126)
_OF_TIME = ("earliest", "soonest", "nearest")


@dataclass(frozen=True)
class _Promise:
    """That the things which a command makes are shown in the order of one of its fields."""

    command: Command
    shower: Command | Query
    slot: Slot
    is_down: bool | None


def _promised(repertoire: Repertoire) -> Iterator[_Promise]:
    for command in (own for own in effective(repertoire) if own.adds and len(own.sources) < 2):
        takers = (own for own in repertoire.commands if command not in own.needs or own.after is command)
        takers = (own for own in takers if not own.kind and all(map(_leaves_the_choice_to_it, own.fields)))
        showers: list[Command | Query] = [*(own for own in command.shown_by if own.subject is not command), *takers]
        for shower in showers:
            if (found := _PROMISE.search(shower.operation.said)) and not _has_a_sort(shower):
                yield from _read(found, command, shower)


def _leaves_the_choice_to_it(slot: Slot) -> bool:
    return not slot.is_required or field_hints.may_say_who_calls(slot.field)


def _has_a_sort(shower: Command | Query) -> bool:
    return any({"sort", "order"} & {*slot.field.words} and slot.default for slot in shower.form.slots)


def _read(found: re.Match[str], command: Command, shower: Command | Query) -> Iterator[_Promise]:
    way = (found["way"] or found["end"] or found["top"] or "").lower()
    named = {*stems(found["by"] or found["of"] or found["rank"] or ""), *(["price"] if way == "cheapest" else [])}
    fields = [slot for slot in command.fields if slot.shape in ("number", "date", "text") or _ranks(slot)]
    meant = [slot for slot in fields if named & {*slot.field.words} and not slot.is_in_a_list]
    dates = [slot for slot in fields if slot.shape == "date"]
    meant = meant or (dates if way in _OF_TIME or (named & {"day", "date"} and not named & {"creation"}) else [])
    # A priority of 1 may be the highest.
    is_inverted = (
        meant and meant[0].shape == "number" and re.search(r"(?i)\b[01]\b|lower|smaller", meant[0].field.prose)
    )
    is_ranked = meant and meant[0].field.head in ("priority", "rank") and meant[0].shape == "number"
    is_open = (
        not way or is_inverted or (is_ranked and not re.search(r"(?i)higher|larger|greater", meant[0].field.prose))
    )
    if len(meant) == 1 and " first" not in found.string[: found.start()]:
        yield _Promise(command, shower, meant[0], None if is_open else bool(re.fullmatch(_DOWN, way)))


def _ranks(slot: Slot) -> list[str]:
    ranks = {field_hints.RANKS[choice]: choice for choice in map(str, slot.choices) if choice in field_hints.RANKS}
    return [ranks[rank] for rank in sorted(ranks)] if len(ranks) > 2 else []


def _ascending(trace: Trace, promise: _Promise) -> list[Any]:
    command, slot = promise.command, promise.slot
    if slot.shape == "number":
        return [command.amount(slot, turn) for turn in range(3)]
    made = (command.form.value(slot, turn, trace.model.token(trace.model.caller.new_marker())) for turn in range(3))
    return _ranks(slot) or sorted(made)


def _word_of(done: Done, slot: Slot, result: Result) -> str | None:
    """What a reply shows of it."""
    words = sorted(done.tokens) or [str(done.values[slot])[:10]] * (slot.shape == "date")
    return next((word for word in words if result.reply.shows(word)), None)


async def _make_three(trace: Trace, promise: _Promise) -> Fault | None:
    """The middle one comes first, so that neither the order of creation nor its reverse is right."""
    command, shower, slot = promise.command, promise.shower, promise.slot
    aim, values = await trace.aim(command), _ascending(trace, promise)
    if len({*values}) < 3:
        return None
    made = {nth: await trace.must(command, aim, 0, {slot: values[nth]}) for nth in (1, 2, 0)}
    if isinstance(shower, Query):
        whole = await trace.read(shower)
        result = whole.result
    else:
        plain = {own: None for own in shower.fields if not own.is_required}
        result = (await trace.must(shower, await trace.aim(shower, made[0]), 0, plain)).result
    words = {nth: word for nth, done in made.items() if (word := _word_of(done, slot, result))}
    order = sorted(words, key=lambda nth: result.reply.text.casefold().find(words[nth]))
    if not order and tokens_in(result.reply.text):
        raise NeedsAnEmptyServer
    rights = [way for way, is_down in (([0, 1, 2], False), ([2, 1, 0], True)) if promise.is_down in (None, is_down)]
    if order and not any(order == right[: len(order)] for right in rights):
        best = rights[0][0]
        ahead = words.get(best) or max(made[best].tokens, default="")
        wanted = in_order(words[nth] for nth in rights[0] if nth in words) if best in words else has(ahead)
        message = f"It promises an order by `{slot.name}`, but doesn't keep to it."
        return Fault(rules.wrong_listing, shower.tool, message, [checked(result, wanted)]) if ahead else None
    if order[1:]:
        held = in_order(words[nth] for nth in order)
        await note_held(trace.model, shower.tool, [checked(result, held)], "sorting")
    size = paging.size_slot(shower.form)
    if not (isinstance(shower, Query) and size and size.takes(1) and len(order) == 3):
        return None
    page, text = (await trace.ask(whole, {size: 1})).result, result.reply.text.casefold()
    first = min(tokens_in(text) - tokens_in(result.call.arguments), key=text.find, default="")
    # The last few are a fair first page too, as of a conversation.
    is_a_tail = promise.is_down is not True and re.search(r"(?i)\b(last|recent|latest)\b", shower.operation.said)
    if first and tokens_in(page.reply.text) and not (page.reply.shows(first) or is_a_tail):
        results = [checked(result, has(first)), checked(page, has(first))]
        return Fault(rules.wrong_listing, shower.tool, "It cuts the page before it sorts.", results)
    return None


def _calendars(repertoire: Repertoire) -> Iterator[tuple[Command, Query, Slot, Slot]]:
    """Each list that is said to go by the time of its records, with their slots for a day and for a time of day."""
    for command in (own for own in effective(repertoire) if own.kind):
        days, times = ([slot for slot in command.fields if slot.shape == shape] for shape in ("date", "time"))
        lists = (own for own in command.shown_by if own.subject is not command and not _has_a_sort(own))
        for query in (own for own in lists if len(days) == 1 and times and _BY_THE_CLOCK.search(own.operation.said)):
            yield command, query, days[0], times[0]


async def _make_three_on_a_day(trace: Trace, subject: tuple[Command, Query, Slot, Slot]) -> Fault | None:
    """The control is that it goes by their days, and so not by the time when they were made."""
    command, query, day, time = subject
    if await _make_three(trace, _Promise(command, query, day, None)):
        return None
    # Three may be in order by chance.
    for _ in range(2):
        same_day = {day: command.form.value(day, trace.model.next_turn(command.form), "")}
        if fault := await _make_three(trace.anew(same_day), _Promise(command, query, time, None)):
            return fault
    return None


def _sorts(repertoire: Repertoire) -> Iterator[tuple[Query, Slot]]:
    for query in (query for query in repertoire.queries if not query.sources):
        yield from ((query, slot) for slot in query.form.slots if slot.choices and "sort" in slot.field.words)


async def _sort_what_is_there(trace: Trace, subject: tuple[Query, Slot]) -> Fault | None:
    """For records with no text, and those that the server came with: the order of their digits is no order."""
    query, slot = subject
    for command in (own for own in effective(trace.repertoire) if own.adds and not own.kind and query in own.shown_by):
        named = [own for own in command.amounts if {*own.field.words} & {*stems(" ".join(map(str, slot.choices)))}]
        for number in _OF_SEVERAL_LENGTHS if named else ():
            await trace.send(command, await trace.aim(command), 0, {own: number for own in named if own.takes(number)})
    whole = await trace.read(query)
    for choice in slot.choices:
        result = (await trace.ask(whole, {slot: choice})).result
        columns: dict[str, list[float]] = {}
        for at, value in scalars(document_of(result.reply)):
            is_in_an_item = type(value) in (int, float) and len(at) > 1 and isinstance(at[-2], int)
            if is_in_an_item and {*stems(str(choice))} & {*stems(str(at[-1]))}:
                columns.setdefault(f"{json_path(at[:-2])}[*]{json_path(at[-1:])[1:]}", []).append(value)
        for path, values in columns.items():
            for is_down in (False, True):
                if values == sorted(values, key=str, reverse=is_down) != sorted(values, reverse=is_down) and values[3:]:
                    wanted = Expectation(path=path, equals=sorted(values, reverse=is_down))
                    message = f"Sorted by `{choice}`, its numbers are in the order of their text."
                    return Fault(rules.wrong_listing, query.tool, message, [checked(result, wanted)])
    return None


ORDERING = of_traces(
    "ordering",
    "A list that is said to be sorted by a field is, also on a short page and within a day. A tool that takes the "
    "record with the highest priority takes that one.",
    [Check(_promised, _make_three), Check(_calendars, _make_three_on_a_day), Check(_sorts, _sort_what_is_there)],
    [rules.wrong_listing],
    ("a priority of which 1 is the highest", "a page of the last few, as of a conversation"),
)
