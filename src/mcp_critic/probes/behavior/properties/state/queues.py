"""The order of a list whose records have no parent, such as a queue, when one is inserted, moved or edited."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.lists import Listing
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects, variants
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, hints, paging
from mcp_critic.probes.state.claims import accuse, checked, in_order, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.references import ways_to_name
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import View

_MIDDLE = 2
_KEEPS_ITS_PLACE = lazy(r"(?i)\b(keeps?|preserv\w+|without (chang|los)ing) (its|their|the) (place|position|order)\b")
_IS_BESIDE = lazy(r"(?i)swap|exchang|\b(before|after)\b")


def _in_order(records: list[Record]) -> Expectation:
    return in_order(own.marker for own in records)


def _is_a_mover(form: Form) -> bool:
    """It may change nothing but the order, and then is none of the mutators that have been learned."""
    return hints.moves(form.operation) or bool(re.match(r"(?i)\W*move", form.operation.said))


def _reorderers(layout: Layout) -> Iterator[tuple[Kind, Form, Slot | None]]:
    """What inserts a record at a place or moves one there, with its slot; and an editor that says it moves none."""
    for kind in (kind for kind in layout.kinds if not kind.parent):
        for form in (kind.form, *filter(_is_a_mover, layout.forms)):
            places = [
                slot for slot in form.slots if field_hints.is_a_place(slot.field) and slot.field.kind == "integer"
            ]
            yield from [(kind, form, slot) for slot in places if not (form is kind.form and slot.is_required)][-1:]
        editors = (own for own in layout.mutators if own.kind is kind and own.is_an_editor and not own.after)
        yield from ((kind, own.form, None) for own in editors if _KEEPS_ITS_PLACE.search(own.form.operation.said))


async def _reorder(model: Model, subject: tuple[Kind, Form, Slot | None]) -> None:
    kind, form, slot = subject
    reader = next(iter(model.lists_of(kind)), None)
    if not (reader and (listing := await Listing.of(model, reader, kind)) and listing.shown(listing.whole)[3:]):
        return
    keys = next((own for own in ways_to_name(model.layout, form, listing.records[0]) if slot not in own), {})
    mutator = Mutator(form, kind, keys, is_sure=True)
    if slot is None:
        await _edit_in_place(listing, mutator)
        return
    first, said = paging.first_place(slot), f"{form.operation.said} {slot.field.prose}"
    if first is None or hints.says_it_replaces(form.operation) or re.search("(?i)swap", said):
        return
    if form is kind.form:
        await _insert(listing, kind, slot, first)
    elif keys:
        await _move(listing, mutator, slot, first)


async def _insert(listing: Listing, kind: Kind, slot: Slot, first: int) -> None:
    """In the second place, which shows that the list is in the order of these places, and then in the first."""
    model = listing.model
    for place in (1, 0):
        made, after = await model.create(kind, None, {slot: first + place}), await listing.view({})
        if not (made and after and after.shows(made)) or await _displaces(listing, made.creation, after, None, slot):
            return
        top, listing = listing.shown(after)[0], replace(listing, records=[*listing.records, made], whole=after)
        if listing.shown(after).index(made) != place:
            if not place and not _IS_BESIDE.search(slot.field.prose):
                message = f"Given {first} as `{slot.name}`, it didn't put the record first."
                results = [checked(made.creation), checked(after, _in_order([made, top]))]
                await accuse(model, rules.lost_write, made.creation.call.tool, message, results, [top], name="placing")
            return


async def _move(listing: Listing, mover: Mutator, slot: Slot, first: int) -> None:
    """To the top, which shows that the list is in the order of these places, and then from there to the middle."""
    model, operation = listing.model, mover.form.operation
    for old, new in ((-1, 0), (0, _MIDDLE)):
        moved = listing.shown(listing.whole)[old]
        if not (aimed := model.aim(mover.keys, moved)):
            return
        moved.writes.append(result := await model.write(mover.form, aimed[0] | {slot: first + new}, aimed[1]))
        after = await listing.view({})
        if not (result.worked and after and after.shows(moved)) or await _displaces(
            listing, result, after, moved, slot
        ):
            return
        listing = replace(listing, whole=after)
        if not (listing.begins_with_ours(after) and listing.is_all_ours(after)):
            return
        if (place := listing.shown(after).index(moved)) != new:
            # If it is still first, the number may be a key to sort by, with gaps.
            if new and place and not _IS_BESIDE.search(f"{operation.said} {slot.field.prose}"):
                others = [own for own in listing.shown(after) if own is not moved][: _MIDDLE + 1]
                results = [checked(result), checked(after, _in_order([*others[:new], moved, *others[new:]]))]
                message = f"Given {first + new} as `{slot.name}`, it put the record in place {first + place}."
                await accuse(model, rules.lost_write, operation.name, message, results, listing.records, name="placing")
            return


async def _displaces(listing: Listing, result: Result, after: View, moved: Record | None, slot: Slot) -> bool:
    """The list may begin with records that aren't ours, so only the order of the others is judged here."""
    others = [own for own in listing.shown(listing.whole) if own is not moved][:_MIDDLE]
    results = [checked(listing.whole, _in_order(others)), checked(result), checked(after, _in_order(others))]
    if [own for own in listing.shown(after) if own in others] == others:
        await note_held(listing.model, result.call.tool, results, "frame")
        return False
    message = f"It displaced the record that was at `{slot.name}`."
    await accuse(listing.model, rules.collateral_change, result.call.tool, message, results, listing.records)
    return True


async def _edit_in_place(listing: Listing, editor: Mutator) -> None:
    """Of a text that the list can't be sorted by without the record's leaving its place."""
    model, (target, following, *_) = listing.model, listing.shown(listing.whole)
    slots = next((own for own in variants(editor) if own and all(slot.shape == "text" for slot in own)), None)
    if not (slots and (aimed := model.aim(editor.keys, target))):
        return
    values = {slot: model.new_value(editor.form, slot, target) for slot in slots}
    result, after = await model.write(editor.form, aimed[0] | values, aimed[1]), await listing.view({})
    target.is_intact = False
    if after and [own for own in listing.shown(after) if own in (target, following)] == [following, target]:
        order = _in_order([target, following])
        results = [checked(listing.whole, order), checked(result), checked(after, order)]
        message = "It says that the record keeps its place, but moved it."
        await accuse(model, rules.collateral_change, result.call.tool, message, results, [target, following])


REORDERING = Property(
    name="reordering",
    holds_when="A record that is inserted in a list, or moved in it, comes to that place, and the others stay and keep "
    "their order. An edit that is said to keep a record's place does.",
    applies_to=subjects(_reorderers),
    experiment=experiment(_reorder),
    rule=rules.collateral_change,
    other_rules=(rules.lost_write,),
    surroundings=("isolated",),
    look_alikes=("a move that is said to swap", "a place that is described as the one before or after the record"),
)
