"""Whether a list has its numbers or priorities in the order of their spelling. The check of sorting asks this."""

from dataclasses import replace
from typing import Any

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import Listing, expecting_order
from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.claims import checked
from mcp_critic.probes.state.records import Record
from mcp_critic.probes.state.slots import Slot

# So many that no other order is this one by chance.
_ENOUGH = 10
_MOST_CHOICES = 6


def _rank(value: Any) -> float | None:
    return value if type(value) in (int, float) else field_hints.RANKS.get(str(value))


def _in_text_order(listing: Listing, slot: Slot) -> tuple[Record, Record] | None:
    """Two records that are the wrong way round, if all are in the order of that field's text and in no true one."""
    shown = [own for own in listing.shown(listing.whole) if own.is_intact and not own.writes]
    # In groups, as under the keys of an object, they have no one order.
    if len({entry.location[:-1] for entry in filter(None, map(listing.whole.entry, shown))}) > 1:
        return None
    ranked = [(own, rank) for own in shown if (rank := _rank(own.values.get(slot))) is not None]
    texts, ranks = [str(own.values[slot]) for own, _ in ranked], [rank for _, rank in ranked]
    if len({*ranks}) < 3 or texts not in (sorted(texts), sorted(texts, reverse=True)):
        return None
    if ranks in (sorted(ranks), sorted(ranks, reverse=True)):
        return None
    # "High" comes first in the alphabet and is the greatest.
    is_down = (texts == sorted(texts)) != (slot.shape == "number")
    pairs = ((first, second) for at, first in enumerate(ranked) for second in ranked[at + 1 :] if first[1] != second[1])
    return next((first[0], second[0]) for first, second in pairs if (first[1] < second[1]) == is_down)


async def sorts_as_text(listing: Listing) -> bool:
    """As it is, or with a choice for its order. No name must tell the field, so this works in any language."""
    reader = listing.reader
    slots = (slot for slot in reader.form.slots if {"sort", "order"} & {*slot.field.words})
    for chosen in [{slot: choice} for slot in slots for choice in slot.choices][:_MOST_CHOICES]:
        other = await Listing.of(listing.model, replace(reader, extra=reader.extra | chosen), listing.records[0].kind)
        if other and await _is_by_spelling(other):
            return True
    return await _is_by_spelling(listing)


async def _is_by_spelling(listing: Listing) -> bool:
    """Only a suspicion gets the further records."""
    model, first = listing.model, listing.records[0]
    for slot in (
        own for own in first.kind.fields if own.shape in ("number", "choice") and _in_text_order(listing, own)
    ):
        await model.some(first.kind, _ENOUGH, first.parent)
        longer = await Listing.of(model, listing.reader, first.kind)
        if longer and len(longer.shown(longer.whole)) >= _ENOUGH and (pair := _in_text_order(longer, slot)):
            order = expecting_order(longer.whole, pair[1], pair[0])
            message = f"It sorts by the spelling of `{slot.name}`, and not by its value."
            return await longer.accuse(rules.wrong_listing, message, [checked(longer.whole, order)])
    return False
