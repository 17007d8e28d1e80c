"""Whether a list's pages hold each record once, and agree with its limit and its total."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mcp_critic.analysis.entries import document_of
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import strings_in, table
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.counts import contradicts_itself, counts_its_pages, keeps_its_total
from mcp_critic.probes.behavior.properties.state.lists import Listing, listings
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints, paging
from mcp_critic.probes.state.claims import checked, has, lacks, note_held
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.state.snapshots import Reader, View

_SIZE = 2
_GROUP = 5
_MOST_PAGES = 14
_SEVERAL_PARTS = lazy(r"\bthe [^.,]{1,80}, the [^.]{1,120} and the ")


@dataclass(frozen=True)
class _Walk:
    """The pages of a list, from the first to the last."""

    views: list[View]
    is_complete: bool

    def times_shown(self, record: Record) -> int:
        return sum(view.shows(record) for view in self.views)


async def _page_through(model: Model, subject: tuple[Reader, Kind]) -> None:
    if listing := await Listing.of(model, *subject):
        await check_pages(listing, {}, listing.whole)
        await _page_through_ties(listing, subject[1])
        await _has_an_empty_first_page(listing)


def _lists_of_groups(layout: Layout) -> Iterator[tuple[Reader, Slot]]:
    """Each getter that has pages and goes by a text of the record's, as by its deck, with the field for that text."""
    for reader in (own for own in layout.readers if own.kind in own.shows and not own.searches and len(own.keys) == 1):
        assert reader.kind
        (wanted,) = reader.keys.values()
        field = with_stem(reader.kind.fields, wanted.key.removeprefix("given "))
        if field and field.shape == "text" and paging.counting_slots(reader.form):
            yield reader, field


async def _page_through_a_group(model: Model, subject: tuple[Reader, Slot]) -> None:
    reader, field = subject
    assert reader.kind
    group, records = f"group{model.caller.new_marker()[4:-2]}", list[Record]()
    while len(records) < _GROUP and (record := await model.create(reader.kind, None, {field: group})):
        record.is_intact = False
        records.append(record)
    of_the_group = replace(reader, kind=None, keys={}, extra=reader.extra | dict.fromkeys(reader.keys, group))
    whole = await model.view(of_the_group, None) if len(records) == _GROUP else None
    if whole and all(whole.shows(own) and whole.has_as_an_item(own) for own in records):
        await check_pages(Listing(model, of_the_group, None, records, whole), {}, whole)


async def _has_an_empty_first_page(listing: Listing) -> None:
    """Though a shorter page has records, with nothing else changed."""
    size = paging.size_slot(listing.reader.form) or paging.likely_size_slot(listing.reader.form)
    if listing.whole.tokens or not (size and size.takes(_SIZE)):
        return
    short, whole = await listing.view({size: _SIZE}), await listing.view({})
    if short and whole and (shown := listing.shown(short)):
        there = has(max(short.tokens_of(shown[0])))
        message = f"Its first page is empty, but has records with a smaller `{size.name}`."
        await listing.accuse(
            rules.wrong_listing, message, [checked(short, there), checked(whole, there)], as_they_are=True
        )


async def _page_through_ties(listing: Listing, kind: Kind) -> None:
    """A cursor that is made of a date or a priority skips the other records that have the same."""
    model, first = listing.model, listing.records[0]
    same = {slot: value for slot, value in first.values.items() if slot.shape in ("number", "date", "choice")}
    if same and any(paging.is_for_paging(slot) for slot in paging.cursor_slots(listing.reader.form)):
        for _ in range(_SIZE):
            await model.create(kind, first.parent, same)
        if tied := await Listing.of(model, listing.reader, kind):
            await check_pages(tied, {}, tied.whole)


async def check_pages(listing: Listing, values: Values, whole: View) -> None:
    """`whole` is the largest page for `values`."""
    size = paging.size_slot(listing.reader.form) or await _size_by_experiment(listing, whole)
    if await contradicts_itself(listing, whole, values) or not size or not size.takes(_SIZE):
        return
    values = {**values, size: _SIZE}
    first = await listing.view(values)
    if first and first.result.reply.text == whole.result.reply.text and not field_hints.pages_this_action(size.field):
        return
    if first is None or not first.result.worked or await _breaks_its_limit(listing, size, whole, first):
        return
    walks = await _walks(listing, values, whole, first, size)
    all_but_one = listing.length(whole) - 1
    longer = (
        await listing.view({**values, size: all_but_one}) if all_but_one > _SIZE and size.takes(all_but_one) else None
    )
    if any([await _says_there_is_no_more(listing, whole, [page]) for page in filter(None, (first, longer))]):
        return
    # With no next page to ask for, and no word on it, a total may just be how many it returns.
    if walks or "total" in listing.reader.form.operation.said.lower():
        await keeps_its_total(listing, whole, first)
    if walks:
        await _compare(listing, whole, walks)
        await counts_its_pages(listing, values, whole, size)
    if not await _begins_unlike_the_whole(listing, whole, first) and not walks and (shown := listing.shown(first)):
        await note_held(
            listing.model, listing.tool, [checked(first, *(has(min(first.tokens_of(own))) for own in shown))]
        )


async def _walks(listing: Listing, values: Values, whole: View, first: View, size: Slot) -> list[_Walk]:
    """Each way in which its arguments may lead from the first page to the last."""
    cursors = [slot for slot in paging.cursor_slots(listing.reader.form) if paging.cursor_in(first, slot)]
    walks = [await _by_cursor(listing, values, first, slot) for slot in cursors]
    for slot in await _page_numbers(listing, values, whole, first, size):
        tried = [await _by_position(listing, values, first, slot, *way) for way in paging.positions(slot, size, _SIZE)]
        # A number that is not named for paging and leads to no further record may be a bound or a filter.
        if paging.is_for_paging(slot) or any(view.tokens - first.tokens for walk in tried for view in walk.views):
            walks += tried
        if paging.cursor_in(first, slot):
            await _compare(listing, whole, [await _by_cursor(listing, values, first, slot)])
    return walks or await _by_last_id(listing, values, first)


async def _size_by_experiment(listing: Listing, whole: View) -> Slot | None:
    """A number that makes the list as long as it says."""
    for slot in paging.counting_slots(listing.reader.form) if len(listing.shown(whole)) > _SIZE + 1 else ():
        views = [await listing.view({slot: size}) for size in (_SIZE, _SIZE + 1) if slot.takes(size)]
        lengths = [len(listing.shown(view)) for view in views if view]
        # With the default of a page, it is the size also where it is one off.
        is_one_off = lengths in ([_SIZE + 1, _SIZE + 2], [_SIZE - 1, _SIZE]) and slot is paging.likely_size_slot(
            listing.reader.form
        )
        if lengths == [_SIZE, _SIZE + 1] or is_one_off:
            listing.reader.form.page_size = None if await _ends_a_range(listing, slot) else slot
            return listing.reader.form.page_size
    return None


async def _ends_a_range(listing: Listing, end: Slot) -> bool:
    """A page that starts one later is as long. A range that does is shorter."""
    starts = [slot for slot in paging.counting_slots(listing.reader.form) if slot is not end and slot.takes(_SIZE)]
    views = [await listing.view({end: _SIZE, slot: _SIZE}) for slot in starts if paging.STARTS & {*slot.field.words}]
    return any(view and len(listing.shown(view)) < _SIZE for view in views)


def _may_limit_another_list(size: Slot, view: View) -> bool:
    """A reply may have several lists or sections. An empty one counts if the limit or the tool is for it."""
    document = document_of(view.result.reply)
    empty = (word for name, value in table(document).items() if value == [] for word in stems(name))
    about = {*stems(size.field.prose), *size.field.operation.nouns}
    texts = [view.result.reply.text] if document is None else strings_in(document)
    sections = max((len(re.findall(r"(?m)^#{2,3} (?!.*mark)", text)) for text in texts), default=0)
    # Those that have nothing in them may be left out.
    has_parts = sections > 1 or (not size.field.prose and _SEVERAL_PARTS.search(size.field.operation.description))
    return len(paging.lists_in(view)) > 1 or not about.isdisjoint(empty) or bool(has_parts)


async def _breaks_its_limit(listing: Listing, size: Slot, whole: View, first: View) -> bool:
    shown, everything = listing.shown(first), listing.shown(whole)
    if listing.hits(first) > _SIZE and not _may_limit_another_list(size, first):
        rule = rules.argument_ignored if len(shown) == len(everything) > _SIZE + 1 else rules.wrong_listing
        results = [checked(first, lacks(min(first.tokens_of(shown[-1]))))]
        return await listing.accuse(rule, f"With `{size.name}` {_SIZE}, it lists more than that.", results)
    is_all_ours = listing.is_all_ours(whole) and document_of(whole.result.reply) is not None
    # A transfer may be two items of the list.
    is_short = listing.length(first) < min(_SIZE, len(everything))
    if is_short and (is_all_ours or (shown == everything[:1] and listing.begins_with_ours(whole))):
        missing = next(record for record in everything if record not in shown)
        expectation = has(min(whole.tokens_of(missing)))
        message = f"With `{size.name}` {_SIZE}, it lists fewer than that, although there are more."
        return await listing.accuse(
            rules.wrong_listing, message, [checked(whole, expectation), checked(first, expectation)]
        )
    return False


async def _page_numbers(listing: Listing, values: Values, whole: View, first: View, size: Slot) -> list[Slot]:
    """Those named for paging. Or else those that are no field of the records, and whose least gives the first page."""
    # What shows only one of our records, however large its page, is no list of them.
    if len(listing.shown(whole)) == 1:
        return []
    numbers = [slot for slot in paging.counting_slots(listing.reader.form) if slot is not size]
    if found := [*filter(paging.is_for_paging, numbers)]:
        return found
    for slot in numbers:
        is_a_field = any(with_stem(listing.records[0].values, word) for word in (slot.stem, *slot.field.words))
        if not is_a_field and (start := paging.first_position(slot)) is not None:
            view = await listing.view({**values, slot: start})
            found += [slot] if view and view.tokens == first.tokens else []
    return found


async def _by_position(listing: Listing, values: Values, first: View, slot: Slot, start: int, step: int) -> _Walk:
    views = [first]
    for position in range(start, start + step * _MOST_PAGES, step):
        view = await listing.view({**values, slot: position}) if slot.takes(position) else None
        if (
            view is None
            or view.result.reply.text == views[-1].result.reply.text
            or view.tokens == first.tokens != set()
        ):
            return _Walk([*views, *filter(None, [view])], is_complete=view is not None)
        if not view.tokens and any(page.tokens for page in views):
            return _Walk([*views, *([view] if view.result.worked else [])], is_complete=True)
        views.append(view)
    return _Walk(views, is_complete=False)


async def _by_cursor(listing: Listing, values: Values, first: View, slot: Slot) -> _Walk:
    views = [first]
    while (cursor := paging.cursor_in(views[-1], slot)) and len(views) < _MOST_PAGES:
        view = await listing.view({**values, slot: cursor})
        if view is None or not view.result.worked:
            return _Walk(views, is_complete=False)
        views.append(view)
        if view.tokens == views[-2].tokens:
            break
    return _Walk(views, is_complete=len(views) < _MOST_PAGES)


async def _by_last_id(listing: Listing, values: Values, first: View) -> list[_Walk]:
    """Where the next page is the one after the id of this page's last record."""
    slots = (slot for slot in listing.reader.form.optional if "after" in slot.field.words and slot.shape != "date")
    slot, names = next(slots, None), listing.records[0].kind.generated_keys
    if not (slot and names and re.search(r"(?i)\bid\b", slot.field.prose) and listing.is_all_ours(listing.whole)):
        return []
    views = [first]
    while (shown := listing.shown(views[-1])) and len(views) < _MOST_PAGES:
        view = await listing.view({**values, slot: shown[-1].keys.get(names[0])})
        if view is None or not view.result.worked:
            return []
        views.append(view)
        if view.tokens == views[-2].tokens:
            break
    return [_Walk(views, is_complete=len(views) < _MOST_PAGES)]


async def _compare(listing: Listing, whole: View, walks: list[_Walk]) -> None:
    """One way of reading its arguments must give each record once."""
    seen = [record for record in listing.records if any(walk.times_shown(record) for walk in walks)]
    expected = listing.shown(whole) or listing.records

    def wrong(walk: _Walk) -> list[Record]:
        return [
            record
            for record in expected
            if walk.times_shown(record) > 1 or (walk.is_complete and not walk.times_shown(record))
        ]

    walk = min(walks, key=lambda walk: len(wrong(walk)))
    record = next(iter(wrong(walk) or expected))
    sample = whole if whole.shows(record) else next((view for view in walk.views if view.tokens), whole)
    token = listing.token_of(record, sample)
    like = record if sample.shows(record) else next(iter(listing.shown(sample)), record)
    times = max(1, sample.times(listing.token_of(like, sample)))
    once = Expectation(contains=token, times=times, over=len(walk.views), ignore_case=True)
    *earlier, last = walk.views
    results = [*(checked(view) for view in earlier), checked(last, once)]
    if wrong(walk) and seen:
        what = "is on more than one of its pages" if walk.times_shown(record) else "is on none of its pages"
        await listing.accuse(rules.wrong_listing, f"A record {what}.", results)
    elif walk.is_complete and seen and not await _says_there_is_no_more(listing, whole, walk.views):
        await note_held(listing.model, listing.tool, results)


async def _says_there_is_no_more(listing: Listing, whole: View, pages: list[View]) -> bool:
    """A flag such as has_more that ends the list while records are still to come."""
    waiting = {*listing.shown(whole)}
    for page in pages:
        waiting -= {*listing.shown(page)}
        for location, value in paging.outside_entries(page) if waiting else ():
            if value is False and {"more", "next"}.intersection(stem_of(str(location[-1])).split("_")):
                results = [checked(page, Expectation(path=json_path(location), equals=True))]
                message = "A page says that there is no more, but there is."
                return await listing.accuse(rules.wrong_listing, message, results)
    return False


async def _begins_unlike_the_whole(listing: Listing, whole: View, first: View) -> bool:
    """In a list that promises an order. The last few are a fair first page too, as of a conversation."""
    everything, shown = listing.shown(whole), {*listing.shown(first)}
    is_ordered = re.search(r"(?i)\bfirst\b|\bsorted|\border", listing.reader.form.operation.said)
    if any(is_a_tail for _, is_a_tail in paging.end_slots(listing.reader.form)):
        return False
    if is_ordered and listing.is_all_ours(whole) and len(shown) == _SIZE and shown != {*everything[-_SIZE:]}:
        for record in [record for record in everything[:_SIZE] if record not in shown][:1]:
            return await listing.accuse_of_cutting_first(whole, first, record)
    return False


PAGES = Property(
    name="pages",
    holds_when="A list's pages together hold each record once, a limit limits, and the total agrees with them.",
    applies_to=subjects(listings),
    experiment=experiment(_page_through),
    rule=rules.wrong_listing,
    other_rules=(rules.argument_ignored,),
    surroundings=("isolated",),
    look_alikes=(
        "pages that count from 0",
        "records that the server comes with",
        "a total beside a count of the matches",
    ),
)
GROUP_PAGES = Property(
    name="group_pages",
    holds_when="The pages of the records that share a text, such as the cards of one deck, hold each of them once.",
    applies_to=subjects(_lists_of_groups),
    experiment=experiment(_page_through_a_group),
    rule=rules.wrong_listing,
    other_rules=(rules.argument_ignored,),
    surroundings=("isolated",),
    look_alikes=("a name that only one record can have",),
)
