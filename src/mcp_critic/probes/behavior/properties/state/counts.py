"""Whether the total and the number of pages that a list states agree with what it shows."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

from mcp_critic.analysis.entries import document_of
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import Location
from mcp_critic.probes.arguments.memory import json_path
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import Listing
from mcp_critic.probes.state import paging
from mcp_critic.probes.state.claims import accuse, checked, has
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, stem_of
from mcp_critic.probes.state.snapshots import View

_TOTALS = frozenset({"total", "total_count", "total_item", "total_result", "total_match", "count_total"})
_ABOUT_A_PAGE = frozenset({"page", "paging", "pagination", "meta", "metadata", "info", "summary", "count", "stat"})
_OF_ALL_RECORDS = lazy(r"(?i)stat|summary")
_PAGE_COUNTS = ("total_page", "page_count", "num_page")
_TOTAL_IN_TEXT = (
    r"(?i)\b(?:total[\s:=*(]{1,3}|\d of )(\d+)\b(?! pages|[.,]\d)|(?<![\d.,])\b(\d+) (?:\w+ )?(?:in )?total"
)


def _is_beside_its_list(view: View, holder: tuple[Any, ...]) -> bool:
    """In an object around a list, or in one about the page. That of another object is about other things."""
    lists = paging.lists_in(view)
    is_around = not lists or any(at[: len(holder)] == holder for at in lists)
    return is_around or not _ABOUT_A_PAGE.isdisjoint(stems(str(holder[-1])))


def _total_in(view: View) -> tuple[int, Any] | None:
    """The total that a page states, and where: a JSONPath, or None in text."""
    for location, value in paging.outside_entries(view):
        stem = stem_of(str(location[-1]))
        nouns = {f"total_{noun}" for noun in view.reader.form.operation.nouns}
        if type(value) is int and stem in _TOTALS | nouns and _is_beside_its_list(view, location[:-1]):
            return value, json_path(location)
    text = view.result.reply.text if document_of(view.result.reply) is None else ""
    last_line = text.rstrip().rpartition("\n")[2]
    text = f"{text[:200]}\n{'' if tokens_in(last_line) or '|' in last_line else last_line}"
    found = re.search(_TOTAL_IN_TEXT, text)
    # In "page 1, 5 total", the word before it is about another number.
    is_apart = found and found[2] and text[: found.start()].endswith(", ")
    is_about_pages = found and "page" in text[max(0, found.start() - (0 if is_apart else 8)) : found.end()].lower()
    return (int(found[1] or found[2]), None) if found and not is_about_pages else None


def _expecting_total(path: str | None, total: int) -> Expectation:
    return (
        Expectation(path=path, equals=total)
        if path
        else Expectation(matches=rf"(?i)(total\W+|of ){total}\b|\b{total} (\w+ )?(in )?total")
    )


async def contradicts_itself(listing: Listing, whole: View, values: Values | None = None) -> bool:
    """A first page with room for everything holds as many records as its total says. `values` are its filters."""
    if not (stated := _total_in(whole)) or (listing.reader.kind is not None and not listing.shown(whole)):
        return False
    total, path = stated
    length, room = (
        listing.length(whole),
        max((value for value in listing.reader.extra.values() if type(value) is int), default=0),
    )
    numbers = [value for _, value in paging.outside_entries(whole) if type(value) is int]
    is_empty = not any(whole.result.reply.shows(own.marker) for own in listing.records)
    is_sure = (bool(listing.shown(whole)) or is_empty) if path else listing.is_all_lines_ours(whole)
    is_paged = bool(room) or not paging.counting_slots(listing.reader.form)
    if (
        total == length
        or not (is_sure or total < length)
        or (total > length > 0 and (not is_paged or length in (room, 10, 20, 25, 50)))
    ):
        return False
    # Beside a count of what is shown, a total may be of everything, matching or not.
    if total > length > 0 and length in numbers and (values or not room):
        return False
    if values and path and _OF_ALL_RECORDS.search(path):
        return False
    if (not length and paging.lists_in(whole)) or _is_of_groups(whole, total) or _is_a_sum_of_zeros(whole, total):
        return False
    if total > length > 0 and not values and not await _is_a_count(listing, total):
        return True
    if values and length and await _counts_what_is_left_out(listing, whole, total, path):
        return True
    if not length:
        results = [checked(whole, has(listing.token_of(listing.records[0], whole)))]
        return await listing.accuse(
            rules.wrong_listing, f"It gives a total of {total} beside an empty first page.", results
        )
    return await _accuse_of_miscounting(listing, whole, values or {}, total, path)


async def counts_all_for_a_query(listing: Listing, values: Values) -> None:
    """Where the total in its JSON is that of the whole list, though the query finds one record."""
    view, whole = await listing.view(values), _total_in(listing.whole)
    if view and len(listing.shown(view)) == 1 and whole and whole[1] and _total_in(view) == whole:
        await contradicts_itself(listing, view, values)


async def _accuse_of_miscounting(listing: Listing, whole: View, values: Values, total: int, path: str | None) -> bool:
    """The first call pins down how many records there are, so that in a rerun too the total must be that number."""
    if not (again := await listing.view(values)):
        return False
    length = listing.length(whole)
    as_many = Expectation(contains="mark", times=whole.times("mark"), ignore_case=True)
    results = [checked(whole, as_many), checked(again, _expecting_total(path, length))]
    message = f"It gives a total of {total} beside a page that holds all of its {length} records."
    return await listing.accuse(rules.wrong_listing, message, results, as_they_are=True)


async def _counts_what_is_left_out(listing: Listing, view: View, total: int, path: str | None) -> bool:
    """Two records are enough to show that: one that the filter lets through, and one that it doesn't."""
    outside = [record for record in listing.shown(listing.whole) if not view.shows(record)]
    pair = [*listing.shown(view)[:1], *outside[:1]]
    # A record that the server came with would be counted too.
    marked = sum(isinstance(entry.location[-1], int) for entry in listing.whole.entries if entry.location)
    is_all_ours = marked == total or listing.is_all_ours(listing.whole)
    if len(pair) < 2 or total != listing.length(listing.whole) or not is_all_ours:
        return False
    message = "With a filter, its total also counts the records that the filter leaves out."
    results = [checked(view, _expecting_total(path, 1))]
    return await accuse(
        listing.model, rules.wrong_listing, listing.tool, message, results, pair, needs_their_changes=True
    )


def _is_a_sum_of_zeros(view: View, total: int) -> bool:
    """As that of new accounts is. Only a list with pages needs to tell how long it is."""
    items = [own for own in view.entries if own.is_json and own.location and isinstance(own.location[-1], int)]
    zeros = [{at for at, value in own.members.items() if type(value) in (int, float) and not value} for own in items]
    return bool(not total and zeros and set.intersection(*zeros)) and not paging.counting_slots(view.reader.form)


def _is_of_groups(whole: View, total: int) -> bool:
    """Whether each item has a count of its own, and the total is their sum."""
    entries = [entry for entry in whole.entries if entry.is_json and entry.location]
    # An object from names to numbers, as of the records with each tag, is no page.
    if entries and all("" in entry.node and type(entry.node.get("value")) is int for entry in entries):
        return True
    sums: Counter[tuple[Location, Location]] = Counter()
    # A lone record may have been given that very number.
    given = {slot.stem for kind in whole.reader.shows for slot in kind.fields} if len(entries) == 1 else set()
    for entry in entries:
        counts = (own for own in entry.members.items() if type(own[1]) is int and stem_of(str(own[0][-1])) not in given)
        sums.update({(entry.location[:-1], at): value for at, value in counts})
    lengths = Counter(entry.location[:-1] for entry in entries)
    return any(summed == total > lengths[holder] for (holder, _), summed in sums.items())


async def _is_a_count(listing: Listing, total: int) -> bool:
    """A total may be a sum of money, and a list only the top few. A new record adds one to a count and a whole list."""
    first = listing.records[0]
    made = await listing.model.create(first.kind, listing.parent or first.parent)
    if not (made and (view := await listing.view({})) and (stated := _total_in(view))):
        return False
    longer = replace(listing, records=[*listing.records, made]).length(view)
    return (stated[0], longer) == (total + 1, listing.length(listing.whole) + 1)


async def keeps_its_total(listing: Listing, whole: View, first: View) -> None:
    totals = _total_in(whole), _total_in(first)
    if totals[0] and totals[1] and totals[0][0] != totals[1][0] and totals[0][0] == listing.length(whole):
        expectation = _expecting_total(totals[0][1], totals[0][0])
        results = [checked(whole, expectation), checked(first, expectation)]
        await listing.accuse(
            rules.wrong_listing, "Its total changes with the size of the page.", results, as_they_are=True
        )


async def counts_its_pages(listing: Listing, values: Values, whole: View, size: Slot) -> None:
    """With a size that leaves one record for a second page, and where the whole is said to be no more than one."""
    length = listing.length(whole)
    paths = {at for at, value in paging.outside_entries(whole) if type(value) is int and value in (0, 1)}
    if named := {at for at in paths if stem_of(str(at[-1])) in _PAGE_COUNTS}:
        paths = named
    elif paths:
        paths &= await _page_counts(listing, values, length, size)
    page = await listing.view({**values, size: length - 1}) if paths and length > 2 and size.takes(length - 1) else None
    for at, value in paging.outside_entries(page) if page and listing.length(page) == length - 1 else ():
        if page and at in paths and value in (0, 1):
            results = [checked(page, Expectation(path=json_path(at), equals=2))]
            message = f"Its `{at[-1]}` leaves out a last page that is not full."
            await listing.accuse(rules.wrong_listing, message, results, as_they_are=True)


async def _page_counts(listing: Listing, values: Values, length: int, size: Slot) -> set[Location]:
    """Under any name, a number of pages is that of the records if each has its own, and half of it for pairs."""
    counts = []
    for each in (1, 2):
        page = await listing.view({**values, size: each}) if length > 3 and size.takes(each) else None
        counts.append({at for at, value in paging.outside_entries(page) if value == length // each} if page else set())
    return counts[0] & counts[1]
