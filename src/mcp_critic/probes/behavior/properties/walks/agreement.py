"""Whether the readers still work after a step, and show the same record alike."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_critic.analysis.entries import Entry, entries
from mcp_critic.analysis.fields import NAMES
from mcp_critic.analysis.operations import hint
from mcp_critic.model.cases import Expectation, as_template
from mcp_critic.model.patterns import lazy
from mcp_critic.model.vocabulary import JsonObject
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import keys_in
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import checked, has, is_accused, is_an_exception
from mcp_critic.probes.state.records import is_a_moment, tokens_in
from mcp_critic.probes.state.slots import stem_of
from mcp_critic.probes.traces.bookkeeping import OF_THE_PAST
from mcp_critic.probes.traces.facts import is_a_key
from mcp_critic.probes.traces.observations import Observation, Reading
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.walks.walk import Move, Step, Walk

_LEAST_SHARED = 4
_OF_ONE_REPLY = lazy(r"(?i)score|rank|index|position|relevan|depth|level|view|access|hit|age|elapsed|remaining|ago")
_ONLY_SHOWS = lazy(r"(?i)preview|render|simulat|propos|suggest|draft|stag(e|ing)|\bshow|\bget\b|\bview|compar|diff")


@dataclass(frozen=True)
class _Pair:
    """One record, as an item of a list and as its getter shows it."""

    word: str
    listed: Reading
    item: JsonObject
    got: Reading
    whole: JsonObject

    def is_like(self, other: "_Pair") -> bool:
        return self.word == other.word and self.listed.query is other.listed.query


def readers_go_on_working(walk: Walk, step: Step) -> Fault | None:
    """A list has no argument that a call could make wrong."""
    for question, before in step.before.items():
        after = step.after[question]
        if before.result.worked and not before.query.sources and step.done.worked and is_an_exception(after.result):
            works = Expectation(error=False)
            results = [checked(before.result, works), checked(step.done.result), checked(after.result, works)]
            message = f"After {step.move.command.tool} has succeeded, it fails with an exception."
            return Fault(rules.wrong_listing, after.tool, message, results)
    return None


def of_list_and_getter(walk: Walk, step: Step) -> Fault | None:
    """If they agreed before, and the step has changed only one of them, it has left the other out of date."""
    for pair in _pairs(walk, step.after) if step.shifts else ():
        for name in _differing(pair.item, pair.whole):
            earlier = (own for own in _pairs(walk, step.before) if own.is_like(pair))
            agreed = [own.item[name] for own in earlier if name in own.item and own.item[name] == own.whole[name]]
            if pair.whole[name] in agreed:
                right, wrong, value = pair.listed, pair.got, pair.item[name]
            else:
                right, wrong, value = pair.got, pair.listed, pair.whole[name]
            results = [_showing(own, pair.word, name, value) for own in (right, wrong)]
            if pair.whole[name] in agreed or pair.item[name] in agreed:
                message = f"After it, {right.tool} has a record's new `{name}`, and {wrong.tool} still the old one."
                return Fault(rules.lost_write, step.move.command.tool, message, [checked(step.done.result), *results])
            if is_accused(walk.model, rules.wrong_total, right.tool):
                return None
            message = f"It gives a record another `{name}` than {right.tool} does."
            return Fault(rules.wrong_listing, wrong.tool, message, results)
    return None


def of_reply_and_getter(walk: Walk, step: Step) -> Fault | None:
    """A write that changes nothing in any reader doesn't answer with the whole record in a new state."""
    if not (step.done.worked and _writes_at_once(step.move)) or step.before.shifts_to(step.after):
        return None
    getters = {own.form for own in walk.model.layout.readers if own.kind in own.shows and not own.searches}
    asked = (own for own in step.after.values() if own.query.form in getters and own.result.worked)
    for reading in (own for own in asked if keys_in(own.values) == keys_in(step.done.values)):
        for told, shown in itertools.product(_records_in(step.done.result), _records_in(reading.result)):
            new = tokens_in([value for value in told.values() if isinstance(value, str)]) - tokens_in(shown)
            if new and told.keys() == shown.keys() and _has_the_same_ids(told, shown):
                there = has(max(new))
                results = [checked(step.done.result, there), checked(reading.result, there, within=LAG_SECONDS)]
                message = f"Its reply has the record with another text, but {reading.tool} still shows the old one."
                return Fault(rules.lost_write, step.move.command.tool, message, results)
    return None


def _writes_at_once(move: Move) -> bool:
    """To one record that exists."""
    operation = move.command.operation
    is_a_write = hint(operation.tool, "readOnlyHint") is False or hints.sets(operation)
    only_shows = move.dry_run or _ONLY_SHOWS.search(f"{operation!r} {operation.said}")
    is_of_one = len(move.targets) == 1 and not move.command.kind
    return is_a_write and is_of_one and not (only_shows or hints.NOT_AT_ONCE.search(operation.said))


def _records_in(result: Result) -> list[JsonObject]:
    return [own.node for own in entries(result.reply) if own.is_json and not _is_an_item(own)]


def _has_the_same_ids(told: JsonObject, shown: JsonObject) -> bool:
    """Not so a copy, or a version that is a record of its own."""
    has_a_text = any(tokens_in(value) and value == shown[name] for name, value in told.items())
    ids = [name for name in told if is_a_key(name) or stem_of(name) in NAMES | {"slug", "key"}]
    # In another state, it may be a draft that waits for another call.
    ids += [name for name, value in told.items() if isinstance(value, bool) or field_hints.A_STATE.search(name)]
    return has_a_text and len(told) >= _LEAST_SHARED and all(told[name] == shown[name] for name in ids)


def _showing(reading: Reading, marker: str, name: str, value: Any) -> Result:
    expectation = Expectation(about=marker, path=json_path((name,)), equals=as_template(value))
    return checked(reading.result, expectation, within=LAG_SECONDS)


def _pairs(walk: Walk, observation: Observation) -> Iterator[_Pair]:
    """Each record's item in a list, with what its getter shows, where the item is a part of that."""
    readers = [own for own in walk.model.layout.readers if not own.searches]
    lists = {own.form for own in readers if own.kind not in own.shows}
    getters = {own.form for own in readers if own.kind in own.shows}
    shown: dict[str, list[tuple[Reading, Entry]]] = {}
    for reading in (own for own in observation.values() if own.result.worked and own.query.form in lists | getters):
        for entry in (own for own in entries(reading.result.reply) if own.is_json):
            if words := tokens_in([own for own in entry.node.values() if isinstance(own, str)][:8]):
                shown.setdefault(min(words), []).append((reading, entry))
    for word, found in shown.items():
        # With a record in it twice, a reply may have two versions or two sides of it.
        once = [own for own in found if [reading for reading, _ in found].count(own[0]) == 1]
        wholes = [own for own in once if own[0].query.form in getters and not _is_an_item(own[1])]
        items = [own for own in once if own[0].query.form in lists and _is_an_item(own[1])]
        for (listed, item), (got, whole) in itertools.product(items, wholes if len(wholes) == 1 else ()):
            if _is_a_part(item.node, whole.node):
                yield _Pair(word, listed, item.node, got, whole.node)


def _is_a_part(item: JsonObject, whole: JsonObject) -> bool:
    """Whether the getter has each of its members, and the same ids and texts."""
    names = (name for name, value in item.items() if is_a_key(name) or (isinstance(value, str) and tokens_in(value)))
    return len(item) >= _LEAST_SHARED and item.keys() <= whole.keys() and all(item[own] == whole[own] for own in names)


def _is_an_item(entry: Entry) -> bool:
    return any(isinstance(step, int) for step in entry.location)


def _differing(item: JsonObject, whole: JsonObject) -> Iterator[str]:
    """The numbers, flags and single words. A list may shorten a text, round a number, or count what it leaves out."""
    lengths = {len(value) for node in (item, whole) for value in node.values() if isinstance(value, list)}
    for name, value in item.items():
        other = whole[name]
        if value == other or OF_THE_PAST.search(name.lower()) or _OF_ONE_REPLY.search(name) or is_a_moment(value):
            continue
        if type(value) in (int, float) and type(other) in (int, float):
            yield from [name] if abs(value - other) >= 1 and lengths.isdisjoint((value, other)) else ()
        elif type(value) is type(other) is bool:
            yield name
        elif type(value) is type(other) is str and all(own.isalpha() and not tokens_in(own) for own in (value, other)):
            yield from [name] if value.casefold() != other.casefold() and other not in ("ok", "success") else ()
