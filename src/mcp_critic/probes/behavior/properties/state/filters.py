"""Whether a list's filters and its sort do what they say."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.counts import contradicts_itself
from mcp_critic.probes.behavior.properties.state.lists import Listing, listings
from mcp_critic.probes.behavior.properties.state.pages import check_pages
from mcp_critic.probes.behavior.properties.state.shared import experiment, in_each_state, subjects
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import checked, has, lacks, note_held
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, is_a_day, marker_of, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Reader, View
from mcp_critic.probes.traces import promises

LOWER = frozenset({"min", "minimum", "from", "since", "after", "start", "von", "ab", "desde", "depui", "du", "dal"})
UPPER = frozenset({"max", "maximum", "to", "until", "before", "end", "bis", "hasta", "au", "al"})
_OR_EQUAL = lazy(r"(?i)at (least|most)|or (more|less|higher|lower|later|earlier)|>=|<=")
_OVERRIDES = lazy(r"(?i)overrid|instead|preceden|ignored|ignores|either")
_OVERLAPS = lazy(r"overlap|(at least one|any) (day|night) (in|within|during)")
_OF_ANY_DATE = promises.beginnings("day date time after before yyyy iso format first last only")
_MOST_VALUES = 3
_MOST_PAIRS = 6


@dataclass(frozen=True)
class _Filter:
    """Arguments for a list, and whether each record should then be in it. None where that is open."""

    values: Values
    wants: Callable[[Record], bool | None]
    is_a_guess: bool = False
    """Whether it may go by something else than we think, and so rightly give nothing."""

    @property
    def name(self) -> str:
        return " and ".join(f"`{slot.name}`" for slot in self.values)


def _filters(listing: Listing) -> Iterator[_Filter]:
    size = paging.size_slot(listing.reader.form)
    for slot in listing.reader.form.slots:
        if slot.field.words[0] == "include":
            yield from _by_inclusion(listing, slot)
        is_taken = slot in (size, *listing.reader.keys, *listing.reader.extra) or paging.is_for_paging(slot)
        # A key that has a default says where to look, and a server may show there what is shared with it.
        is_a_key = slot.field.is_reference or f"parent {slot.stem}" in listing.records[0].keys
        is_a_scope = is_a_key and "default" in slot.field.prose.lower()
        # A text that is always there, being required or having a default, may say who is asking.
        is_a_scope |= bool(slot.is_required or slot.default) and slot.shape == "text" and not _is_said_to_filter(slot)
        is_a_scope |= field_hints.says_who_calls(slot.field)
        if is_taken or is_a_scope or slot.field.words[0] in ("include", "sort", "order"):
            continue
        yield from _by_parent(listing, slot)
        yield from _by_equality(listing, slot) if slot.shape != "fixed" else ()
        yield from _by_bound(listing, slot) if slot.shape in ("number", "date") else ()


def _is_said_to_filter(slot: Slot) -> bool:
    operation = slot.field.operation
    return "by" in stems(operation.name) or bool(field_hints.NARROWS.search(f"{slot.field.prose} {operation.said}"))


def _by_inclusion(listing: Listing, slot: Slot) -> Iterator[_Filter]:
    """Without `include_archived`, a record that the list itself shows as archived doesn't belong in it."""
    state = slot.stem.removeprefix("include_")

    def wants(record: Record) -> bool | None:
        is_flagged = any(listing.value_of(record, stem) is True for stem in (state, f"is_{state}"))
        return False if is_flagged or listing.value_of(record, "status") == state else None

    if slot.field.kind == "boolean" and False in map(wants, listing.records):
        yield _Filter({slot: False}, wants)


def _by_parent(listing: Listing, slot: Slot) -> Iterator[_Filter]:
    name, first = f"parent {slot.stem}", listing.records[0]
    if key := first.keys.get(name):
        yield _Filter(
            {slot: key}, lambda own: None if _may_have_moved(listing, own) else own.keys[name].value == key.value
        )


def _may_have_moved(listing: Listing, record: Record) -> bool:
    """By a call that was aimed at it, or since the list shows it with another parent."""
    entry, parents = listing.whole.entry(record), {own.marker for own in record.lineage}
    others = (own for own in listing.model.records if own.kind is record.kind.parent and own.marker not in parents)
    return bool(record.writes) or any(own.marker in entry.text for own in others if entry)


def _by_equality(listing: Listing, slot: Slot) -> Iterator[_Filter]:
    # A choice of JSON that the list shows for no record is about the reply.
    offers_json = "json" in (str(choice).lower() for choice in slot.choices)
    if offers_json and not any(listing.whole.member(record, slot.stem) for record in listing.records):
        return
    known = {record: listing.value_of(record, slot.stem, slot.choices) for record in listing.records}
    if slot.shape == "flag":
        known = {record: bool(value) if value in (0, 1) else None for record, value in known.items()}
    values = [value for value in dict.fromkeys(known.values()) if value is not None and slot.takes(value)]
    values = [value for value in values if not field_hints.may_turn_a_filter_off(value)]
    is_exact = not field_hints.A_THRESHOLD.search(slot.field.prose)
    # Two filters by texts get those of two records, so that "both" and "either" differ. Neither tops the list.
    tried = values[:_MOST_VALUES] if slot.shape in ("choice", "flag") else (values * 3)[1 + slot.position % 2 :][:1]
    tried += _unused_choices(listing, slot, values)[:1] if len(values) == 1 else []
    for value in [*tried, 0] if tried and _asks_for_zero(listing, slot) else tried:
        # A flag that is false unless given may only be a way to narrow the list.
        if value is False and slot.default is False:
            continue

        def wants(record: Record, value: Any = value) -> bool | None:
            return None if known[record] is None else known[record] == value or (False if is_exact else None)

        yield _Filter({slot: value}, wants)


def _unused_choices(listing: Listing, slot: Slot, used: list[Any]) -> list[Any]:
    """Only where a record is created with the same ones, since a filter's own choice may stand for several."""
    field = with_stem(listing.records[0].kind.form.required, slot.stem)
    others = (own for own in slot.choices if own not in used and not field_hints.may_turn_a_filter_off(own))
    return [*others] if field and {*field.choices} == {*slot.choices} else []


def _asks_for_zero(listing: Listing, slot: Slot) -> bool:
    """Whether 0 is a value that a record can have, and no way to turn the filter off."""
    field = with_stem(listing.records[0].values, slot.stem)
    is_a_value = field and all(
        own.shape == "number" and "minimum" in own.field.schema and own.takes(0) for own in (slot, field)
    )
    return (
        bool(is_a_value)
        and slot.default is None
        and not re.search(r"(?i)\b(all|any|no|every|disabl\w*|off|ignor\w*)\b", slot.field.prose)
    )


def _by_bound(listing: Listing, slot: Slot) -> Iterator[_Filter]:
    """A date whose name doesn't tell which bound it is still keeps the record of that day, if that is included."""
    words, said = slot.stem.split("_"), f"{slot.field.prose} {listing.reader.form.operation.said}"
    is_lower, rest = bool(LOWER.intersection(words)), [word for word in words if word not in LOWER | UPPER]
    rest = rest[:-1] if slot.shape == "date" and words[1:] and words[-1] == "by" else rest
    is_a_guess = len(rest) == len(words)
    if is_a_guess and not (slot.shape == "date" and _includes_its_day(slot, listing.reader)):
        return
    dates = [own for own in listing.records[0].kind.fields if own.shape == slot.shape == "date"]
    if len(dates) == 2 and _OVERLAPS.search(said) and not is_a_guess and {*rest} <= {"date", "day", "time"}:
        field: Slot | None = dates[is_lower]
    else:
        field = _bounded_field(listing, slot, set() if is_a_guess else {*rest}, said)
    known = {record: listing.value_of(record, field.stem) for record in listing.records} if field else {}
    if not (field or is_a_guess) and slot.shape == "date":
        known = _days_shown(listing, "_".join(rest))
    known = {record: value for record, value in known.items() if value is not None and slot.takes(value)}
    if len(ordered := sorted({*known.values()})) < 3:
        return
    bound = ordered[len(ordered) // 2]
    is_inclusive = field_hints.INCLUSIVE.search(said) or _OR_EQUAL.search(said)

    def wants(record: Record) -> bool | None:
        if record not in known or known[record] == bound:
            return True if record in known and (is_inclusive or {"min", "max"} & {*words}) else None
        return None if is_a_guess else bool(known[record] > bound) == is_lower

    yield _Filter({slot: bound}, wants, is_a_guess)


def _includes_its_day(slot: Slot, reader: Reader) -> bool:
    """By its own description, or by what the tool's says of a range whose ends are described alike."""
    ends = [own.field.prose for own in reader.form.optional if own.shape == "date"]
    said = reader.form.operation.said if ends == [slot.field.prose] * 2 else ""
    return bool(field_hints.INCLUSIVE.search(f"{slot.field.prose} {said}"))


def _days_shown(listing: Listing, stem: str) -> dict[Record, Any]:
    """For a day that the server works out, such as that of an expiry."""
    members = {record: listing.whole.member(record, stem) for record in listing.records}
    return {record: own.value for record, own in members.items() if own and is_a_day(own.value)}


def _bounded_field(listing: Listing, slot: Slot, words: set[str], said: str) -> Slot | None:
    """The one that the bound is named after, or that its description names, or else the record's only date."""
    fields = {own: {*own.stem.split("_")} for own in listing.records[0].values if own.shape == slot.shape}
    named = [own for own, name in fields.items() if words and (words <= name or _begin_alike(words, name))]
    if named or not words <= {"date"}:
        return next(iter(named), None)
    described = [own for own, name in fields.items() if set() < name - {"date"} <= {*stems(slot.field.prose)}]
    alike = [
        own
        for own in fields
        if promises.beginnings(own.field.prose) & promises.beginnings(slot.field.prose) - _OF_ANY_DATE
    ]
    described = described or (alike if len(alike) == 1 and slot.shape == "date" else [])
    is_its_own = field_hints.ITS_OWN_TIME.search(slot.field.prose if any(own.is_required for own in fields) else said)
    meant = described or ([*fields] if slot.shape == "date" and not is_its_own else [])
    return meant[0] if len(meant) == 1 else None


def _begin_alike(bound: set[str], field: set[str]) -> bool:
    """As `started_to` and `start_date` do."""
    return set() < promises.beginnings(*bound) - _OF_ANY_DATE == promises.beginnings(*field) - _OF_ANY_DATE


async def _try_filters(model: Model, subject: tuple[Reader, Kind]) -> None:
    reader, kind = subject
    if not reader.form.slots:
        return
    if kind.parent and len(parents := await model.some(kind.parent, 2)) > 1:
        await model.some(kind, 5)
        stranger = await model.some(
            kind, 1, next(own for own in parents if own is not model.intact(kind)[0].parents[0])
        )
    else:
        stranger = []
    if not (listing := await Listing.of(model, reader, kind)):
        return
    # A comparison is asked about two parents.
    asked = (model.aim(reader.keys, listing.parent) or ({}, []))[1] if listing.parent else []
    theirs = [listing.parent, *(own for own in asked if own.kind is kind.parent)]
    if listing.parent and stranger and {*theirs}.isdisjoint(stranger[0].lineage) and listing.whole.shows(stranger[0]):
        results = [checked(listing.whole, lacks(max(listing.whole.tokens_of(stranger[0]))))]
        await listing.accuse(rules.wrong_listing, "It lists a record that belongs to another.", results)
        return
    if listing.parent and stranger and await contradicts_itself(listing, listing.whole):
        return
    held = []
    for tried in _filters(listing):
        if (view := await _holds(listing, tried)) is None:
            return
        held += [(tried, view)] if view is not listing.whole else []
    await _combine(listing, held)
    await _combine_with_a_day(listing, held)


async def _combine_with_a_day(listing: Listing, held: list[tuple[_Filter, View]]) -> None:
    """Whatever a day means to the list, a record that another filter leaves out stays out with it."""
    known = {slot for tried in _filters(listing) for slot in tried.values}
    days = [slot for slot in listing.reader.form.optional if slot.shape == "date" and slot not in known]
    others = [tried for tried, _ in held if all(slot.shape != "date" for slot in tried.values)]
    said = " ".join([listing.reader.form.operation.said, *(slot.field.prose for slot in listing.reader.form.slots)])
    for slot, tried in [] if _OVERRIDES.search(said) else [*itertools.product(days, others)][:_MOST_PAIRS]:
        left_out = (own for own in listing.shown(listing.whole) if tried.wants(own) is False)
        dates = (value for own in left_out for field, value in own.values.items() if field.shape == "date")
        day = next((own for date in dates for own in (date, date[:10]) if slot.takes(own)), None)
        if day and await _holds(listing, _both(tried, _Filter({slot: day}, lambda _: None))) is None:
            return


async def _combine(listing: Listing, held: list[tuple[_Filter, View]]) -> None:
    """The filters that work alone, with each other and with the list's pages and total."""
    for tried, view in held:
        if await _cuts_first(listing, tried, view):
            return
    for both in _in_pairs(held)[:_MOST_PAIRS]:
        if await _holds(listing, both) is None:
            return
    narrowing = [
        (tried, view) for tried, view in held if 1 < len(listing.shown(view)) < len(listing.shown(listing.whole))
    ]
    for tried, view in narrowing[-1:]:
        await check_pages(listing, tried.values, view)
    for tried, view in held if not narrowing else ():
        if listing.shown(view) and await contradicts_itself(listing, view, tried.values):
            return


def _in_pairs(held: list[tuple[_Filter, View]]) -> list[_Filter]:
    """For each two arguments, the values with the fewest records in common, which show best if one is ignored."""
    pairs = sorted(itertools.combinations(held, 2), key=lambda pair: len(pair[0][1].tokens & pair[1][1].tokens))
    chosen: dict[frozenset[Slot], _Filter] = {}
    for (first, _), (second, _) in pairs:
        if first.values.keys() != second.values.keys():
            chosen.setdefault(frozenset({*first.values, *second.values}), _both(first, second))
    return [*chosen.values()]


async def _cuts_first(listing: Listing, tried: _Filter, view: View) -> bool:
    """A page of one has the first match, also where the list's first record is none."""
    size, shown = paging.size_slot(listing.reader.form), listing.shown(view)
    is_telling = shown and shown[:1] != listing.shown(listing.whole)[:1] and listing.begins_with_ours(view)
    page = await listing.view({**tried.values, size: 1}) if size and size.takes(1) and is_telling else None
    if not (page and page.result.worked) or page.tokens:
        return False
    expectation = has(max(view.tokens_of(shown[0])))
    results = [checked(view, expectation), checked(page, expectation)]
    return await listing.accuse(rules.wrong_listing, f"It cuts the page before it filters by {tried.name}.", results)


async def _look_again(model: Model, subject: tuple[Reader, Kind]) -> None:
    reader, kind = subject
    if any(slot.shape in ("choice", "flag") and not with_stem(kind.fields, slot.stem) for slot in reader.form.optional):
        await in_each_state(model, (own for own in model.layout.mutators if own.kind is kind))
    if (listing := await Listing.of(model, *subject)) and not await contradicts_itself(listing, listing.whole):
        for tried in _filters(listing):
            if (view := await _holds(listing, tried)) is None or await _cuts_first(listing, tried, view):
                return
            is_narrower = 0 < len(listing.shown(view)) < len(listing.shown(listing.whole))
            if is_narrower and await contradicts_itself(listing, view, tried.values):
                return


def _both(first: _Filter, second: _Filter) -> _Filter:
    def wants(record: Record) -> bool | None:
        each = first.wants(record), second.wants(record)
        return False if False in each else None if None in each else True

    return _Filter({**first.values, **second.values}, wants)


def _is_for_the_action(slot: Slot, action: str) -> bool:
    said, name = slot.field.operation.own_part, re.escape(slot.name)
    is_in_its_part = re.search(rf"(?i)(given|filter\w* by) {name}\b|\((optional\w* )?(\w+, )*{name}[,)]", said)
    is_in_its_part = is_in_its_part or re.search(rf"(?i)\b{name}\b(,? (and |or )?\w+){{0,3}} filters?\b", said)
    return bool(
        is_in_its_part or re.search(rf"(?i)filter|(?<!but )(?<!the )\b{re.escape(action)}\b(?! of )", slot.field.prose)
    )


def _may_be_pinned(listing: Listing, record: Record, tried: _Filter) -> bool:
    """Whether a step that is no edit, and left the field alone, may have put it where a list always shows it."""
    steps = {own.form.operation.name for own in listing.model.layout.mutators if not own.is_an_editor}
    is_as_given = all(with_stem(record.kind.fields, slot.stem) and slot.shape == "text" for slot in tried.values)
    return is_as_given and any(write.call.tool in steps for write in record.writes)


async def _holds(listing: Listing, tried: _Filter) -> View | None:
    """The filtered list, unless it is wrong."""
    whole, view = listing.whole, await listing.view(tried.values)
    if view is None or not view.result.worked or (tried.is_a_guess and not listing.shown(view)):
        return view and whole
    everything = listing.shown(whole)
    extra = [record for record in listing.shown(view) if tried.wants(record) is False]
    if listing.shown(view) != everything:
        extra = [record for record in extra if not _may_be_pinned(listing, record, tried)]
    missing = [record for record in everything if tried.wants(record) and not view.shows(record)]
    # In another order, a page of the same length has other records.
    if view.markers - whole.markers and len(view.markers) >= len(whole.markers):
        missing = []
    # An argument that adds the details of one record to an overview of all is no filter.
    if extra and any(view.tokens_of(record) - whole.tokens_of(record) for record in everything):
        return whole
    if extra:
        is_ignored = listing.shown(view) == everything and len(tried.values) == 1
        # The arguments of a tool with several actions are not all meant for each.
        action = listing.reader.form.operation.action
        if action and not all(_is_for_the_action(slot, action[1]) for slot in tried.values):
            return whole
        rule = rules.argument_ignored if is_ignored else rules.wrong_listing
        message = f"Filtered by {tried.name}, it lists a record that doesn't match."
        results = [checked(view, lacks(max(view.tokens_of(extra[0]))))]
        if not await replace(listing, records=extra[:1]).accuse(rule, message, results):
            await listing.accuse(rule, message, results)
    elif missing:
        # A text that no reader shows may be one that such a record doesn't keep.
        asked = {token for token in tokens_in([*tried.values.values()]) if marker_of(token) == missing[0].marker}
        if asked - whole.tokens and asked - (await listing.model.snapshot(missing[0])).tokens_of(missing[0]):
            return whole
        expectation = has(max(whole.tokens_of(missing[0])))
        message = f"Filtered by {tried.name}, it leaves out a record that matches."
        await listing.accuse(rules.wrong_listing, message, [checked(whole, expectation), checked(view, expectation)])
    else:
        kept = [has(max(view.tokens_of(record))) for record in listing.shown(view) if tried.wants(record)]
        left = [lacks(max(whole.tokens_of(record))) for record in everything if tried.wants(record) is False]
        if kept and left:
            await note_held(listing.model, listing.tool, [checked(view, kept[0], left[0])])
        return view
    return None


FILTERS = Property(
    name="filters",
    holds_when="A filter keeps the records that match and no others, alone, with another and page by page.",
    applies_to=subjects(listings),
    experiment=experiment(_try_filters),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a filter that is described as a threshold",),
)
CHANGED_LISTS = Property(
    name="changed_lists",
    holds_when="Totals and filters are still right after records have been changed and deleted.",
    applies_to=subjects(lambda layout: listings(layout) if layout.mutators else ()),
    experiment=experiment(_look_again),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a soft delete that a filter can still show",),
)
