"""Whether a reader that is asked for the first or the last few records, or for a range of them, shows those."""

from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import Listing, listed_kinds, main_kinds
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import paging
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Change, Reader, Snapshot, View

_FEW = 2
_MOST_PLACES = 4


def _readers_of_parts(layout: Layout) -> Iterator[tuple[Reader, Kind]]:
    for reader in (own for own in layout.readers if not own.searches):
        has_parts = paging.range_slots(reader.form) or [*paging.end_slots(reader.form)]
        for kind in main_kinds(reader, listed_kinds(layout, reader)):
            yield from [(reader, kind)] if has_parts or _numbers_of_one_parent(reader, kind) else ()


def _numbers_of_one_parent(reader: Reader, kind: Kind) -> list[Slot]:
    """Its only number, which may say in any language how many of a parent's last records to show."""
    numbers = [slot for slot in paging.counting_slots(reader.form) if slot not in reader.keys and slot.takes(1)]
    return numbers if reader.kind and reader.kind is kind.parent and len(numbers) == 1 else []


async def _read_in_parts(model: Model, subject: tuple[Reader, Kind]) -> None:
    reader, kind = subject
    if not (listing := await Listing.of(model, reader, kind)):
        return
    for slot, is_a_tail in paging.end_slots(reader.form):
        await _read_an_end(listing, slot, is_a_tail=is_a_tail)
    for slot in _numbers_of_one_parent(reader, kind):
        await _add_to_another_parent(listing, slot, kind)
    if slots := paging.range_slots(reader.form):
        await _read_a_range(listing, *slots)


async def _read_an_end(listing: Listing, slot: Slot, *, is_a_tail: bool) -> None:
    """The last few are those that were added last, whichever way round the whole is shown."""
    view = await listing.view({slot: _FEW})
    if not (view and view.result.worked):
        return
    for record in listing.shown(view)[-1:]:
        await _shows_the_same_numbers(listing, slot, view, record)
    everything = sorted(listing.shown(listing.whole), key=lambda record: record.creation.call.number)
    has_dates = any(own.shape == "date" for own in listing.records[0].values)
    is_reversed = is_a_tail and not has_dates and listing.shown(listing.whole) == everything[::-1]
    # Our dates are out of order, so a list in the order of creation doesn't go by them.
    if not ((listing.shown(listing.whole) == everything or is_reversed) and len(everything) > 2 * _FEW):
        return
    wanted, other = (everything[-1], everything[0]) if is_a_tail else (everything[0], everything[-1])
    results = [checked(view, has(max(listing.whole.tokens_of(wanted))))]
    if is_a_tail and listing.hits(view) == _FEW + 1 and await _is_off_by(1, listing, slot, everything):
        extra = checked(view, lacks(max(listing.whole.tokens_of(everything[-_FEW - 1]))))
        await listing.accuse(rules.wrong_listing, f"With `{slot.name}` {_FEW}, it shows {_FEW + 1} records.", [extra])
    elif is_a_tail and listing.shown(view) == [wanted] and await _is_off_by(-1, listing, slot, everything):
        second = checked(view, has(max(listing.whole.tokens_of(everything[-_FEW]))))
        await listing.accuse(
            rules.wrong_listing, f"With `{slot.name}` {_FEW}, it shows only the last record.", [second]
        )
    elif view.shows(wanted) and not view.shows(other):
        await note_held(listing.model, listing.tool, results)
    elif (is_a_tail and {*listing.shown(view)} == {*everything[-_FEW - 1 : -1]}) or (
        not view.shows(wanted)
        and _opens_like_the_whole(listing, view.result.reply.text) == is_a_tail
        and (is_a_tail or view.shows(other))
    ):
        end = "last" if is_a_tail else "first"
        await listing.accuse(rules.wrong_listing, f"With `{slot.name}`, it doesn't show the {end} records.", results)


async def _shows_the_same_numbers(listing: Listing, slot: Slot, part: View, record: Record) -> None:
    """A running balance doesn't begin anew in a part. The number of a line may."""
    for difference in Change(Snapshot([listing.whole]), {}, part.result, Snapshot([part])).differences(record):
        old = difference.old
        if old.is_json and {"balance", "running", "cumulative"} & {*old.stem.split("_")}:
            message = f"With `{slot.name}`, an entry has another `{old.location[-1]}` than in the whole list."
            results = [checked(view, old.expecting(old.value)) for view in (listing.whole, part)]
            await listing.accuse(rules.wrong_listing, message, results)


async def _add_to_another_parent(listing: Listing, slot: Slot, kind: Kind) -> None:
    """The last few of all records are not those of one parent."""
    model, other = listing.model, await listing.model.new_parent(kind)
    newest = await model.create(kind, listing.parent)
    before = await listing.view({slot: 1})
    is_a_tail = newest and before and before.shows(newest) and not listing.shown(before)
    stranger = await model.create(kind, other) if other and is_a_tail else None
    # An entry between two parents belongs to both.
    stranger = stranger if stranger and listing.parent not in stranger.lineage else None
    if newest and before and stranger and (after := await listing.view({slot: 1})) and not after.tokens_of(newest):
        there = has(max(before.tokens_of(newest)))
        results = [checked(before, there), checked(stranger.creation), checked(after, there)]
        message = f"It takes the last `{slot.name}` of all records, before it keeps to those that it was asked for."
        await accuse(model, rules.wrong_listing, listing.tool, message, results, [newest])


async def _is_off_by(error: int, listing: Listing, slot: Slot, everything: list[Record]) -> bool:
    """Each further one that is asked for adds one record, so it is records that the number counts."""
    sizes = (_FEW + 1, _FEW + 2) if error < 0 else (_FEW - 1, _FEW + 1)
    views = [await listing.view({slot: size}) for size in sizes]
    is_of_lines = "line" in f"{slot.name} {slot.field.prose}".lower()
    return not is_of_lines and all(
        view and {*listing.shown(view)} == {*everything[-size - error :]}
        for view, size in zip(views, sizes, strict=True)
    )


def _opens_like_the_whole(listing: Listing, text: str) -> bool:
    """Whether a part has the oldest record, or else only lines that come before it."""
    oldest = min(listing.shown(listing.whole), key=lambda record: record.creation.call.number)
    return oldest.marker in text.casefold() or listing.whole.result.reply.text.startswith(text.strip())


async def _read_a_range(listing: Listing, start: Slot, end: Slot) -> None:
    """The range that ends at a record's place ends with that record."""
    first = paging.first_place(start)
    if first is None or not (found := await _a_middle_place(listing, start, first)):
        return
    place, rest = found
    shown = listing.shown(rest)
    if not (part := await listing.view({start: first, end: place})) or not listing.shown(part):
        return
    checks = [has(max(rest.tokens_of(shown[0]))), *(lacks(max(rest.tokens_of(own))) for own in shown[1:2])]
    results = [checked(rest, checks[0]), checked(part, *checks)]
    if listing.shown(part)[-1] is shown[0]:
        await note_held(listing.model, listing.tool, results)
    else:
        await listing.accuse(rules.wrong_listing, f"Its range doesn't end with the record at `{end.name}`.", results)


async def _a_middle_place(listing: Listing, start: Slot, first: int) -> tuple[int, View] | None:
    """One from which on a record is shown, and after which it isn't, with the range from there."""
    everything = listing.shown(listing.whole)
    for place in filter(start.takes, range(first + _FEW, first + _FEW + _MOST_PLACES)):
        rest, later = [await listing.view({start: own}) for own in (place, place + 1)]
        shown = listing.shown(rest) if rest else []
        if rest and later and 1 < len(shown) < len(everything) and listing.shown(later) == shown[1:]:
            return place, rest
    return None


PARTS = Property(
    name="parts",
    holds_when="The first or the last few records are those, and a range that is said to include its end does.",
    applies_to=subjects(_readers_of_parts),
    experiment=experiment(_read_in_parts),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a range whose end is left out by design", "records that are sorted by a date of their own"),
)
