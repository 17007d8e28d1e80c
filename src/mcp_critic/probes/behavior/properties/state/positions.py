"""Whether a tool that takes an item by its place in a record, such as a line of an invoice, takes the right one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.state import field_hints, hints, paging
from mcp_critic.probes.state.claims import accuse, around, checked, has, in_order, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.references import ways_to_name
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, View

_ITEMS = 3
_OF_PLACING = lazy(r"(?i)\bpos|index|idx|insert|\bplace|\border|\bwhere\b|\brank|\bslot")


@dataclass(frozen=True)
class Positional:
    """An operation that may take a record of `kind` by its place among those of its parent."""

    form: Form
    place: Slot
    first: int
    """The place of the first item."""
    kind: Kind

    async def call_on(self, model: Model, parent: Record, items: list[Record], places: Values) -> Change | None:
        naming = (keys for keys in ways_to_name(model.layout, self.form, parent) if self.place not in keys)
        if not ((keys := next(naming, None)) and (aimed := model.aim(keys, parent))):
            return None
        texts = [slot for slot in self.form.slots if slot.is_planted and with_stem(self.kind.form.slots, slot.stem)]
        slots = [*self.form.required, *([] if hints.deletes(self.form.operation) else texts)]
        values = {slot: model.new_value(self.form, slot, parent) for slot in slots}
        # A column, say, is one of those that the parent was given.
        values |= {
            slot: parent.values[own]
            for slot in slots
            if (own := with_stem(parent.values, slot.stem)) and own.is_in_a_list
        }
        return await model.change(self.form, {**values, **aimed[0], **places}, aimed[1], items)


def positionals(layout: Layout) -> Iterator[Positional]:
    for form in layout.forms:
        places = [slot for slot in form.slots if _is_a_place(slot)]
        is_a_creator = any(kind.form.operation is form.operation for kind in layout.kinds)
        if len(places) == 1 and not (is_a_creator or hints.says_it_reads(form.operation)):
            first = paging.first_place(places[0])
            for kind in layout.kinds:
                if kind.parent and first is not None and not hints.copies(kind.form.operation):
                    yield Positional(form, places[0], first, kind)


def _is_a_place(slot: Slot) -> bool:
    # A destination is a place too, but doesn't say which item is meant.
    return field_hints.is_a_place(slot.field) and {"id", "new", "to"}.isdisjoint(slot.field.words)


async def _without_items(model: Model, kind: Kind) -> Record | None:
    """A new parent for records of that kind, with none of its optional lists."""
    assert kind.parent
    return await model.create(kind.parent, None, {slot: None for slot in kind.parent.form.optional if slot.list_at})


async def _with_items(model: Model, kind: Kind) -> tuple[Record, list[Record]] | None:
    """A new parent with three records of that kind, and without an item of its own as far as that can be had."""
    if not (parent := await _without_items(model, kind)):
        return None
    removers = (own for own in positionals(model.layout) if own.kind is kind and hints.deletes(own.form.operation))
    for remover in list(removers)[:1] if any(slot.list_at for slot in parent.values) else ():
        await remover.call_on(model, parent, [], {remover.place: remover.first})
    items = await model.some(kind, _ITEMS, parent)
    parent.is_intact = False
    return (parent, items) if len(items) == _ITEMS else None


async def _aim_at_the_second(model: Model, subject: Positional) -> None:
    """For a list of places, at the first two, since those after a removed one move up."""
    if not (made := await _with_items(model, subject.kind)):
        return
    (parent, items), slot, tool = made, subject.place, subject.form.operation.name
    places = (
        {slot: subject.first, slot.as_second_item(): subject.first + 1}
        if slot.is_in_a_list
        else {slot: subject.first + 1}
    )
    change = await subject.call_on(model, parent, items, places)
    if not (change and change.result.worked and _are_in_order(change, items)):
        return
    hit = {item: losses[0] for item in items if (losses := change.losses(item))}
    meant = items[:2] if slot.is_in_a_list else items[1:2]
    wrong = [loss for item, loss in hit.items() if item not in meant]
    # An item may keep the number that it was given, whatever is removed before it.
    numbers = [member for loss in wrong if (member := loss.before.member(loss.record, slot.stem))]
    if any(own.equals(place) for own in numbers for place in places.values()):
        return
    if [*hit] == meant:
        await model.count_as_reached(change.result)
        loss = hit[items[1]]
        results = [checked(loss.before, has(loss.token)), change.result, checked(loss.after, lacks(loss.token))]
        await note_held(model, tool, [loss.record.creation, *results])
    elif len(hit) == len(meant) and wrong and _begins_the_list(wrong[0].before, parent, items[0], subject):
        given = " and ".join(map(str, places.values()))
        message = f"Given {given} as `{slot.name}`, it took item {items.index(wrong[0].record) + 1} of {_ITEMS}."
        await accuse(model, rules.collateral_change, tool, message, around(change, wrong[0]), [parent, *items])


async def _go_by_the_number_shown(model: Model, subject: Positional) -> None:
    """Once the first is gone, the second may have kept its number or taken that one's."""
    if not (hints.deletes(subject.form.operation) and (made := await _with_items(model, subject.kind))):
        return
    (parent, items), slot = made, subject.place
    first = await subject.call_on(model, parent, items, {slot: subject.first})
    if slot.is_in_a_list or not (first and first.losses(items[0])):
        return
    members = (view.member(items[1], slot.stem) for view in first.after.showing(items[1]))
    number = next((own.value for own in members if own and type(own.value) is int), None)
    second = await subject.call_on(model, parent, items[1:], {slot: number}) if number is not None else None
    for loss in second.losses(items[2])[:1] if second and not second.losses(items[1]) else ():
        assert second
        message = f"After an earlier removal, it took another item than the one that is shown with that `{slot.name}`."
        results = [checked(first.result), *around(second, loss)]
        await accuse(model, rules.collateral_change, second.result.call.tool, message, results, [parent, *items])


async def _take_by_place(model: Model, subject: Positional) -> None:
    await _aim_at_the_second(model, subject)
    await _go_by_the_number_shown(model, subject)


def _begins_the_list(view: View, parent: Record, item: Record, subject: Positional) -> bool:
    """Whether ours is the first item. Where places begin at 1 only by the schema, one may come before it unseen."""
    entry = view.entry(item)
    index = (
        next((step for step in entry.location if isinstance(step, int)), 0) if entry and view.record is parent else 0
    )
    return index == 0 and (
        paging.said_first_place(subject.place) is not None or subject.first == 0 or bool(entry and entry.location)
    )


def _movers(layout: Layout) -> Iterator[tuple[Form, Slot, Slot | None, Kind]]:
    """Each operation that puts an item in a place: with its slots for that place and for the item's old one."""
    for kind in (kind for kind in layout.kinds if kind.parent and not hints.copies(kind.form.operation)):
        for form in (kind.form, *(form for form in layout.forms if hints.moves(form.operation))):
            places = [slot for slot in form.slots if slot.shape == "number" and field_hints.is_a_place(slot.field)]
            # The step of a measurement, or the line of a comment, is a value to store.
            places = [
                own
                for own in places
                if form is not kind.form or _OF_PLACING.search(f"{own.name} {own.field.prose} {form.operation.said}")
            ]
            if len(places) in (1, 2) and paging.first_place(places[-1]) is not None:
                yield form, places[-1], places[0] if places[1:] else None, kind


async def _put_in_a_place(model: Model, subject: tuple[Form, Slot, Slot | None, Kind]) -> None:
    """A new item, or the first, goes to the second place. Taking it out first shifts the others, so also the last."""
    form, slot, old, kind = subject
    first = paging.first_place(slot) or 0
    for place in (1, 2) if form is not kind.form else (1,):
        parent = await _without_items(model, kind)
        unplaced = {own: None for own in kind.form.optional if field_hints.is_a_place(own.field)}
        items = [item for _ in range(_ITEMS) if parent and (item := await model.create(kind, parent, unplaced))]
        # A list of all the parents has each one's items inside it, in their order.
        readers = (own for own in model.lists_of(kind) if own.kind or kind.parent in own.shows)
        reader = max(readers, key=lambda own: bool(own.kind), default=None)
        asked = parent if reader and reader.kind else None
        if not (parent and reader and len(items) == _ITEMS and (before := await model.view(reader, asked))):
            return
        parent.is_intact = False
        if form is kind.form:
            moved = await model.create(kind, parent, {slot: first + place})
            result = moved and moved.creation
        else:
            moved, naming = items[0], ways_to_name(model.layout, form, parent if old else items[0])
            aimed = next((model.aim(keys, moved) for keys in naming if not {slot, old} & keys.keys()), None)
            values = {slot: first + place} | ({old: first} if old else {})
            result = aimed and await model.write(form, {**aimed[0], **values}, aimed[1])
        after = await model.view(reader, asked)
        if not (moved and result and result.worked and after) or _order(before, items) != items:
            return
        wanted = [item for item in items if item is not moved]
        wanted.insert(place, moved)
        order = in_order(item.marker for item in wanted)
        results, shown = [checked(result), checked(after, order)], _order(after, wanted)
        if shown == wanted:
            await note_held(model, form.operation.name, results)
        elif moved in shown and (lost := [item for item in wanted if item not in shown]):
            kept, message = has(max(before.tokens_of(lost[0]))), f"It replaced the item that was at `{slot.name}`."
            if not hints.may_replace(form.operation):
                results = [checked(before, kept), checked(result), checked(after, kept)]
                await accuse(model, rules.collateral_change, form.operation.name, message, results, [parent, *items])
            return
        elif len(shown) == len(wanted) and not any(own.list_at for own in parent.values):
            message = f"Given {first + place} as `{slot.name}`, it put the item in place {first + shown.index(moved)}."
            if shown.index(moved) == place:
                message = "It put the item in its place, but changed the order of the others."
            is_beside = re.search(r"(?i)\b(before|after)\b", f"{slot.name} {slot.field.prose}")
            if not (is_beside or re.search("(?i)swap|exchang", f"{slot.field.prose} {form.operation.said}")):
                await accuse(model, rules.lost_write, form.operation.name, message, results, [parent, *items])
            return


def _order(view: View, items: list[Record]) -> list[Record]:
    text = view.result.reply.text.casefold()
    return sorted(filter(view.shows, items), key=lambda item: text.find(item.marker))


def _are_in_order(change: Change, items: list[Record]) -> bool:
    """Whether some view has them all, and each such view has them as they were added."""
    texts = [view.result.reply.text.casefold() for view in change.before if all(map(view.shows, items))]
    places = [[text.find(item.marker) for item in items] for text in texts]
    return bool(places) and all(found == sorted(found) for found in places)


POSITIONS = Property(
    name="positions",
    holds_when="A tool that takes an item by its place in a record takes that very item, and each of several, also "
    "after an earlier one was removed.",
    applies_to=subjects(positionals),
    experiment=experiment(_take_by_place),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("items that are shown in another order than they were added", "places that count from 0, or from 1"),
)
PLACING = Property(
    name="placing",
    holds_when="An item that is inserted at a place, or moved to one, is shown in that place.",
    applies_to=subjects(_movers),
    experiment=experiment(_put_in_a_place),
    rule=rules.lost_write,
    surroundings=("isolated",),
    look_alikes=("a place that is described as the one before or after the item",),
)
