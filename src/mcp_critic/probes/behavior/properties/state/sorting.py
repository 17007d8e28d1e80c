"""Whether a list that is asked to sort does."""

import asyncio
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import Listing, expecting_order, listings
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.behavior.properties.state.text_order import sorts_as_text
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, is_a_moment
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, stem_of
from mcp_critic.probes.state.snapshots import Reader, View

_DIRECTIONS = {"asc": False, "ascending": False, "desc": True, "descending": True}
_PROMISED_ORDER = lazy(
    r"^(?!.*(?:first|then|\bby\b).*(?:first|then)).*?\b(newest|latest|most recent|oldest) first(?!.*then)",
    re.IGNORECASE,
)
_OF_ORDER = lazy(r"(?i)descend|order|sort|revers|first")
_BY_DAY = lazy(r"(?i)\b(date|day)\b")
_MOST_CHOICES = 6
_ENOUGH = 4


@dataclass(frozen=True)
class _Order:
    """The records of one view, with the values by which they should be sorted."""

    view: View
    values: Values
    ranked: list[tuple[Record, Any]]
    is_down: bool | None

    @property
    def inversions(self) -> list[tuple[Record, Record]]:
        """The neighbors that are the wrong way round. With no direction given, either will do."""
        steps = [(first, second) for first, second in itertools.pairwise(self.ranked) if first[1] != second[1]]
        ways = (False, True) if self.is_down is None else (self.is_down,)
        wrong = ([(first[0], second[0]) for first, second in steps if (first[1] > second[1]) != way] for way in ways)
        return min(wrong, key=len)

    @property
    def is_grouped(self) -> bool:
        """As where pinned records come first: its one inversion is where a flag changes."""
        flags = [slot for slot in self.ranked[0][0].values if slot.shape == "flag"]
        runs = (
            [value for value, _ in itertools.groupby(own.values.get(slot) for own, _ in self.ranked)] for slot in flags
        )
        return len(self.inversions) == 1 and any(len(run) == 2 for run in runs)

    @property
    def is_by_spelling(self) -> bool:
        """Whether enough numbers are in the order of their digits."""
        texts = [str(value) for _, value in self.ranked if not isinstance(value, str)]
        return len({*texts}) > _ENOUGH and texts in (sorted(texts), sorted(texts, reverse=True))

    def expecting(self, first: Record, second: Record) -> Expectation:
        return expecting_order(self.view, first, second)


async def _try_sorting(model: Model, subject: tuple[Reader, Kind]) -> None:
    slots = subject[0].form.slots
    direction = next((slot for slot in slots if _directions(slot)), None)
    choosers = [slot for slot in slots if slot.choices and slot is not direction]
    promised = _PROMISED_ORDER.search(subject[0].form.operation.said)
    if not (listing := await Listing.of(model, *subject)) or await sorts_as_text(listing):
        return
    if direction and await _ignores_its_direction(listing, direction):
        return
    if promised:
        await _keeps_its_promised_order(listing, is_newest_first=promised[1].lower() != "oldest")
    for slot in choosers:
        if await _rearranges_only_the_page(listing, slot):
            return
        tried = [await _order(listing, *way) for way in _ways(listing, slot, direction)]
        orders = [order for order in tried if order and len({value for _, value in order.ranked}) > 1]
        right = [order for order in orders if not order.inversions]
        # In any language, it is a sort if one of its choices rearranges the list into that field's order.
        rearranges = any(len(order.ranked) >= _ENOUGH and order.view.tokens == listing.whole.tokens for order in right)
        is_a_sort = {"sort", "order"}.intersection(slot.field.words) or (
            rearranges and len({tuple(listing.shown(order.view)) for order in orders}) > 1
        )
        wrong = [order for order in orders if order.inversions and not order.is_grouped]
        is_a_sort = is_a_sort or any(
            order.is_by_spelling and order.view.tokens == listing.whole.tokens for order in wrong
        )
        if is_a_sort and wrong:
            first, second = wrong[0].inversions[0]
            message = f"Sorted by `{next(iter(wrong[0].values.values()))}`, its records are out of order."
            await listing.accuse(
                rules.wrong_listing, message, [checked(wrong[0].view, wrong[0].expecting(second, first))]
            )
        elif is_a_sort and right and not await _cuts_before_it_sorts(listing, right):
            first, second = (record for record, _ in right[0].ranked[:2])
            await note_held(model, listing.tool, [checked(right[0].view, right[0].expecting(first, second))])


async def _ignores_its_direction(listing: Listing, direction: Slot) -> bool:
    """A list with nothing else to sort by is reversed by its direction, unless its records are all from one moment."""
    form = listing.reader.form
    others = [slot for slot in form.slots if slot is not direction and {"sort", "order"}.intersection(slot.field.words)]
    ways = {is_down: value for value, is_down in _directions(direction)}
    is_for_it = not form.operation.action or form.operation.action[1] in direction.field.prose
    if others or not is_for_it or listing.reader.searches or len(ways) < 2:
        return False
    up, down = [await listing.view({direction: ways[is_down]}) for is_down in (False, True)]
    if not (up and down and len(shown := listing.shown(up)) >= _ENOUGH):
        return False
    first, last = shown[0], shown[-1]
    results = [checked(up, expecting_order(up, first, last)), checked(down, expecting_order(up, last, first))]
    if listing.shown(down) == shown[::-1]:
        await note_held(listing.model, listing.tool, results)
        return await _reverses_only_the_page(listing, {direction: ways[True]}, down)
    if listing.shown(down) != shown or not await _is_the_same_later(listing, direction, list(ways.values())):
        return False
    return await listing.accuse(rules.argument_ignored, f"Its order is the same for each `{direction.name}`.", results)


async def _reverses_only_the_page(listing: Listing, values: Values, down: View) -> bool:
    size, shown = paging.size_slot(listing.reader.form), listing.shown(down)
    page = await listing.view({**values, size: 2}) if size and size.takes(2) and listing.is_all_ours(down) else None
    is_reversed = page and listing.shown(page) == shown[-2:]
    return bool(page and is_reversed and await listing.accuse_of_cutting_first(down, page, shown[0]))


async def _is_the_same_later(listing: Listing, direction: Slot, ways: list[Any]) -> bool:
    """With a record from another second. All of ours are from the same day, unless they were given a date."""
    first, said = listing.records[0], f"{direction.field.prose} {listing.reader.form.operation.said}"
    if _BY_DAY.search(said) and not any(slot.shape == "date" for slot in first.values):
        return False
    await asyncio.sleep(1)
    newer = await listing.model.create(first.kind, first.parent)
    views = [await listing.view({direction: way}) for way in ways]
    orders = [replace(listing, records=[*listing.records, newer]).shown(view) for view in views if view and newer]
    return len(orders) == 2 and orders[0] == orders[1] and newer in orders[0]


async def _cuts_before_it_sorts(listing: Listing, orders: list[_Order]) -> bool:
    """A short page is the beginning of the sorted list."""
    size = paging.size_slot(listing.reader.form)
    is_a_tail = dict(paging.end_slots(listing.reader.form)).get(size) if size else False
    for order in orders if size and size.takes(2) and not is_a_tail else ():
        first, (_, value), *_ = order.ranked
        is_clear = listing.shown(order.view)[0] is first[0] and first[1] != value and listing.is_all_ours(order.view)
        if size and is_clear and (page := await listing.view({**order.values, size: 2})) and not page.shows(first[0]):
            return await listing.accuse_of_cutting_first(order.view, page, first[0])
    return False


async def _rearranges_only_the_page(listing: Listing, slot: Slot) -> bool:
    """Whatever a choice sorts by: if it puts another record first, that one is on the first of the short pages."""
    size, usual = paging.size_slot(listing.reader.form), listing.shown(listing.whole)
    if not (size and size.takes(2) and listing.is_all_ours(listing.whole)):
        return False
    is_a_tail = dict(paging.end_slots(listing.reader.form)).get(size)
    for choice in slot.choices[:_MOST_CHOICES]:
        view, again = [await listing.view({slot: choice}) for _ in range(2)]
        if not (view and again and (order := listing.shown(view))):
            continue
        few = 1 if order[0] in usual[:2] and size.takes(1) and not is_a_tail else 2
        if order == listing.shown(again) and {*order} == {*usual} and order[0] not in usual[:few]:
            page = await listing.view({slot: choice, size: few})
            if page and {*listing.shown(page)} == {*usual[:few]}:
                return await listing.accuse_of_cutting_first(view, page, order[0])
    return False


async def _keeps_its_promised_order(listing: Listing, *, is_newest_first: bool) -> None:
    """By their dates if they were given one. Times of creation that are equal leave the order open."""
    shown = [record for record in listing.shown(listing.whole) if record.is_intact]
    dates = [slot for slot in listing.records[0].values if slot.shape == "date"]
    entries = filter(None, map(listing.whole.entry, shown))
    times = {str(value) for entry in entries for value in entry.members.values() if is_a_moment(value)}
    made = [(record, record.creation.call.number) for record in shown]
    keys = [made, *([(record, record.values.get(slot, "")) for record in shown] for slot in dates)]
    if len(shown) < _ENOUGH or (not dates and 0 < len(times) < len(shown)):
        return
    orders = [_Order(listing.whole, {}, ranked, is_newest_first) for ranked in keys]
    if all(order.inversions and not order.is_grouped for order in orders):
        first, second = orders[-1].inversions[0]
        message = f"It says that it lists the {'newest' if is_newest_first else 'oldest'} first, but doesn't."
        await listing.accuse(
            rules.wrong_listing, message, [checked(listing.whole, orders[-1].expecting(second, first))]
        )
    # Records are stored with the oldest first, so a short page of the newest was meant to be.
    elif is_newest_first and not orders[0].inversions:
        await _cuts_before_it_sorts(listing, orders[:1])


def _directions(slot: Slot) -> list[tuple[Any, bool]]:
    # A plain `desc` may as well ask for the descriptions.
    is_of_order = slot.stem == "descending" or (slot.stem == "desc" and _OF_ORDER.search(slot.field.prose))
    if slot.shape == "flag" and is_of_order:
        return [(False, False), (True, True)]
    return [(choice, _DIRECTIONS[str(choice).lower()]) for choice in slot.choices if str(choice).lower() in _DIRECTIONS]


def _ways(listing: Listing, slot: Slot, direction: Slot | None) -> Iterator[tuple[Values, str, bool | None]]:
    """For each choice that names a field: the arguments, that field, and whether the order descends."""
    for choice in slot.choices[:_MOST_CHOICES]:
        words = stem_of(str(choice)).split("_")
        stem = "_".join(word for word in words if word not in _DIRECTIONS)
        if not (stem := _field_meant(listing, stem)):
            continue
        if direction:
            yield from (({slot: choice, direction: value}, stem, is_down) for value, is_down in _directions(direction))
        else:
            yield {slot: choice}, stem, next((_DIRECTIONS[word] for word in words if word in _DIRECTIONS), None)


def _field_meant(listing: Listing, stem: str) -> str:
    """The one of that name, or else one that adds a unit to it, as `weight_kg` does."""
    with_a_unit = [
        own.stem for own in listing.records[0].values if re.fullmatch(rf"{re.escape(stem)}_(\w\w?|date|cent)", own.stem)
    ]
    entry = next(filter(None, map(listing.whole.entry, listing.records)), None)
    shown = (stem_of(str(at[-1])) for at, value in (entry.members.items() if entry else ()) if type(value) is not str)
    with_a_unit += [own for own in shown if own == f"{stem}_cent"]
    with_a_unit += [own.stem for own in listing.records[0].values if own.stem == f"year_{stem}"]
    known = (
        own
        for own in (stem, *with_a_unit)
        if any(listing.value_of(record, own) is not None for record in listing.records)
    )
    return next(known, "")


async def _order(listing: Listing, values: Values, stem: str, is_down: bool | None) -> _Order | None:
    """Numbers, dates, our own words and a scale from low to high have one order. That of another choice is unknown."""
    if (view := await listing.view(values)) is None:
        return None
    known = [(record, listing.value_of(record, stem)) for record in listing.shown(view) if record.is_intact]
    on_a_scale = [(record, field_hints.RANKS[value]) for record, value in known if str(value) in field_hints.RANKS]
    if len({rank for _, rank in on_a_scale}) > 2:
        return _Order(view, values, on_a_scale, None)
    ranked = [
        (record, value)
        for record, value in known
        if type(value) in (int, float) or (isinstance(value, str) and (record.marker in value or is_a_moment(value)))
    ]
    return _Order(view, values, ranked, is_down) if len({isinstance(value, str) for _, value in ranked}) == 1 else None


SORTING = Property(
    name="sorting",
    holds_when="A list that is sorted by a number, a date or a text is in that order, also on a short page. "
    "So is one that promises the newest or the oldest first, and a direction reverses it. None has numbers or "
    "priorities in the order of their spelling.",
    applies_to=subjects(listings),
    experiment=experiment(_try_sorting),
    rule=rules.wrong_listing,
    other_rules=(rules.argument_ignored,),
    surroundings=("isolated",),
    look_alikes=(
        "a status with an order of its own",
        "pinned records that come first",
        "records made in the same second",
    ),
)
