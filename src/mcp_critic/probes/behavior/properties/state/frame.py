"""The frame of a change: an update, a move or a delete leaves alone what it doesn't name."""

from collections.abc import Iterator
from typing import Any

from mcp_critic.analysis.entries import document_of
from mcp_critic.model.names import stems
from mcp_critic.model.values import scalars
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.bystanders import changes_to_others, is_only_out_of_sight, own_fields
from mcp_critic.probes.behavior.properties.state.landing import check_landing
from mcp_critic.probes.behavior.properties.state.no_effect import FAILED, alteration, expect_no_change
from mcp_critic.probes.behavior.properties.state.removal import (
    check_belongings,
    check_move,
    check_other_states,
    check_removal,
    check_return,
    check_searches,
    check_the_same_state,
)
from mcp_critic.probes.behavior.properties.state.shared import (
    body_of,
    change_one,
    experiment,
    remember,
    subjects,
    variants,
)
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, note_held
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, keys_in_reply, marker_of, tokens_in, wording_of
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.state.snapshots import Change, Difference, Loss
from mcp_critic.probes.traces.promises import mentions


def _in_order(layout: Layout) -> list[Mutator]:
    """Editors come late, so that they meet what the others have set."""
    return sorted(layout.mutators, key=lambda mutator: (mutator.removes, bool(own_fields(mutator))))


async def _try_each_field(model: Model, mutator: Mutator) -> None:
    await check_the_same_state(model, mutator)
    await check_other_states(model, mutator)
    ways = list(variants(mutator))
    await _edit_records_with_other_values(model, mutator, ways)
    # A delete that goes by position is right the first time.
    for slots in [[], []] if ways[0] == [] and (mutator.removes or not mutator.fields) else ways:
        if not (outcome := await change_one(model, mutator, slots)):
            return
        change, named = outcome
        target = named[0]
        if not change.result.worked:
            if change.result.is_an_error and alteration(change, named):
                await expect_no_change(model, change, named, rules.collateral_change, FAILED)
            continue
        others = [record for record in model.records if record.is_intact and record not in named]
        if await _finds_a_fault(model, mutator, change, named, others):
            for record in (target, *filter(change.touches, others)):
                record.is_intact = False
            return
        await check_removal(model, mutator, change, target)
        await check_searches(model, mutator, change, target)
        await check_return(model, mutator, change, target)
        await check_move(model, mutator, change, named)
        await check_belongings(model, mutator, change, target)
        await check_landing(model, mutator, change, target)
        await _note_what_stayed(model, mutator, change, target, others)
        remember(change, mutator, target)
        for record in others:
            record.is_intact &= not change.removes(record)
        if change.removes(target) and not slots and ways[1:]:
            return


async def _edit_records_with_other_values(model: Model, mutator: Mutator, ways: list[list[Slot]]) -> None:
    """A field that is reset to its default stays as it is in a record that happens to have that default."""
    unknown = (
        slot for slot in mutator.kind.fields if slot.shape in ("choice", "flag", "number") and slot.default is None
    )
    slots = next((own for own in ways if own), None)
    if not (slots and any(unknown) and mutator.has_effect and mutator.is_an_editor) or mutator.after:
        return
    for _ in range(2):
        if not ((target := await model.create(mutator.kind)) and (aimed := model.aim(mutator.keys, target))):
            return
        values = {slot: model.new_value(mutator.form, slot, target) for slot in slots}
        change = await model.change(mutator.form, aimed[0] | values, aimed[1], ())
        target.is_intact = False
        if change.result.worked and await _finds_a_fault(model, mutator, change, aimed[1], []):
            return


async def _finds_a_fault(
    model: Model, mutator: Mutator, change: Change, named: list[Record], others: list[Record]
) -> bool:
    target, tool = named[0], mutator.form.operation.name
    for record, message, what in (
        *changes_to_others(model, mutator, change, named, others),
        *_of_the_target(mutator, change, target),
    ):
        if isinstance(what, Loss) and await is_only_out_of_sight(model, mutator, what):
            return True
        involved = [*named, record, *(other for other in others if change.before.showing(other))][:6]
        # Which record a delete hits may depend on those that were deleted before it.
        earliest = [*named, record, *[own for own in model.records if own.kind is target.kind][:6]]
        setups = [[*named, record], involved, *([] if mutator.fields else [earliest])]
        for records in setups if record is not target else [named]:
            if await accuse(model, rules.collateral_change, tool, message, around(change, what), records):
                return True
        return False
    return False


def _of_the_target(mutator: Mutator, change: Change, target: Record) -> Iterator[tuple[Record, str, Loss | Difference]]:
    operation = mutator.form.operation
    # An item of a list is sent with all the members that it requires.
    companions = {leaf.field.location for slot in change.values for leaf in slot.companions}
    sent = [slot for slot in mutator.fields if slot in change.values or slot.field.location in companions]
    gone = list(_values_gone(change, target, sent, is_an_edit=hints.edits(operation)))
    # A list that is sent takes the place of the old one, with all the fields of its items.
    lists = {slot.list_at for slot in sent} - {None}
    gone = [own for own in gone if (own[0].list_at not in lists if own[0] else not _sets_the_body(mutator, sent))]
    left_out = [slot for slot in mutator.fields if slot not in sent and with_stem(target.values, slot.stem)]
    wiped = {field.stem for field, _ in gone if field}
    # What it does to one field that is left out and not to another is no replacement of the whole.
    shown = {own.stem for own, value in target.values.items() if tokens_in(value) & change.after.tokens_of(target)}
    is_partial = any(slot.stem in shown - wiped for slot in left_out)
    keeps = hints.keeps_the_rest(operation) or is_partial
    if hints.deletes(operation) or operation.verb == "rename":
        yield from _more_than_the_item(change, target)
    if hints.deletes(operation) or _makes_a_successor(change, target):
        return
    for field, what in gone:
        slot = with_stem(left_out, field.stem) if field else None
        if slot and isinstance(what, Loss) and field_hints.is_said_to_stay(slot.field):
            yield target, f"It changed `{slot.name}`, which the call left out.", what
    # To set a status is to replace that, and no text.
    sets_one_value = operation.verb == "set" and not any(slot.shape == "text" for slot in mutator.fields)
    if hints.may_replace(operation) and not (keeps or (sets_one_value and not hints.says_it_replaces(operation))):
        return
    edited = [slot for slot in sent if with_stem(target.values, slot.stem.removeprefix("new_"))]
    landed = {token for token in change.gains() if marker_of(token) == target.marker and token.startswith("mark")}
    said = {*stems(f"{operation!r} {operation.said}")}
    has_other_work = sent or hints.moves(operation) or _keeps_a_text(mutator, change, target)
    for field, what in gone:
        name = field.name if field else str(what.old.location[-1]) if isinstance(what, Difference) else ""
        if field and with_stem(left_out, field.stem) and (edited or mutator.is_an_editor):
            # What only this call sets, as the terms of a claim, its next call may well set anew.
            if not (with_stem(target.kind.form.slots, field.stem) or mutator.is_an_editor):
                continue
            if (isinstance(what, Difference) and _may_be_derived(what, field, sent)) or _is_its_work(left_out, field):
                continue
            yield target, f"It changed `{name}`, which the call left out.", what
        elif not sent and _only_edits(mutator) and said.isdisjoint(stems(name)):
            yield target, f"It changed `{name}`, though the call named no field.", what
        elif said.isdisjoint(stems(name)) and (
            _is_reset_by_a_new_time(mutator, what)
            or (has_other_work and _follows_from_nothing(what, sent, edited, len(landed), gone))
        ):
            yield target, f"It changed `{name}`, which the call didn't name.", what


def _makes_a_successor(change: Change, target: Record) -> bool:
    """It answers in the very words of a create, with a new id. That record has only what it was given."""
    told, names = dict(keys_in_reply(change.result)), target.kind.generated_keys[:1]
    is_another = any(told[own].value != target.keys[own].value for own in names if own in told.keys() & target.keys)
    return is_another and wording_of(change.result) == wording_of(target.creation)


def _sets_the_body(mutator: Mutator, sent: list[Slot]) -> bool:
    """A new text may have to be reviewed again. A state that every edit resets shows with the editor's other texts."""
    body, texts = body_of(mutator.kind), [slot for slot in own_fields(mutator) if not slot.is_required]
    return bool(body and with_stem(sent, body.stem) and texts[1:])


def _is_its_work(left_out: list[Slot], field: Slot) -> bool:
    """As for `resolve_finding`, whose `status` is "resolved" unless it is given."""
    slot = with_stem(left_out, field.stem)
    return bool(slot and isinstance(slot.default, str) and mentions(slot.default, [slot.field.operation.name]))


def _only_edits(mutator: Mutator) -> bool:
    """A tool that finishes a book may take a rating and notes, and still has its own work to do without them."""
    takes_every_field = all(with_stem(mutator.fields, slot.stem) for slot in mutator.kind.fields)
    return bool(mutator.fields) and (hints.edits(mutator.form.operation) or takes_every_field)


def _may_be_derived(what: Difference, field: Slot, sent: list[Slot]) -> bool:
    """Setting a status may set a progress too. It doesn't empty a field, or put its default back."""
    defaults = (slot.default for slot in (field, *what.old.record.kind.fields) if slot.stem == field.stem)
    is_reset = str(what.new).lower() in ("none", "", "0", "0.0", "false", *(str(own).lower() for own in defaults))
    inside = field.field.location[:-1]
    is_beside_it = any(
        inside and slot.field.location[:-1] == inside and field_hints.merges(slot.field) for slot in sent
    )
    return not (is_reset or is_beside_it) and any(slot.shape != "text" for slot in sent)


def _more_than_the_item(change: Change, target: Record) -> Iterator[tuple[Record, str, Loss]]:
    """A delete or a rename of one item of a record's list, such as a tag, leaves the other items."""
    named = tokens_in(change.result.call.arguments)
    items = {slot.stem for slot, value in target.values.items() if slot.is_in_a_list and tokens_in(value) & named}
    for loss in (own for own in change.losses(target) if own.after.shows(target) and own.token not in named):
        if (field := target.field_with(loss.token)) and field.stem in items:
            yield target, f"It removed another item of `{field.name}` too.", loss


def _keeps_a_text(mutator: Mutator, change: Change, target: Record) -> bool:
    """A call with only a key, which sets a state, isn't there to wipe texts. One that changes nothing else may be."""
    return not mutator.removes and any(own.is_of_the_data and own.new for own in change.differences(target))


def _follows_from_nothing(
    what: Loss | Difference, sent: list[Slot], edited: list[Slot], landed: int, gone: list[tuple[Slot | None, Any]]
) -> bool:
    """A lost text that no new one replaces under another name; or any value, after an edit of nothing but text.

    A new state may well clear another field. A new place doesn't.
    """
    if isinstance(what, Loss):
        renamed = landed - sum(slot.shape == "text" for slot in edited)
        return sum(isinstance(other, Loss) for _, other in gone) > renamed
    is_cleared = what.old.given and what.old.given.shape == "date" and what.new in (None, "", "-", "none")
    places = [
        slot for slot in sent if slot.shape == "choice" and not field_hints.A_STATE.search(slot.name) and is_cleared
    ]
    return bool(sent) and sent == edited and all(slot.shape == "text" or slot in places for slot in sent)


def _is_reset_by_a_new_time(mutator: Mutator, what: Loss | Difference) -> bool:
    """A number, such as an event's length, is back at its default. A count may start again at 0."""
    only_moves = mutator.fields and all(slot.shape in ("date", "time") for slot in mutator.fields)
    if not (only_moves and isinstance(what, Difference) and (field := what.old.given)):
        return False
    return bool(field.shape == "number" and field.default and what.now.equals(field.default))


def _values_gone(
    change: Change, target: Record, sent: list[Slot], *, is_an_edit: bool
) -> Iterator[tuple[Slot | None, Loss | Difference]]:
    """What we had given the record or made of it, apart from the fields that the call names."""
    for loss in change.losses(target):
        field = target.field_with(loss.token)
        if (
            field
            and (loss.after.shows(target) or (is_an_edit and _is_emptied(loss)))
            and not with_stem(sent, field.stem.removeprefix("new_"))
        ):
            yield field, loss
    for difference in change.differences(target):
        old, field = difference.old, difference.old.given
        is_undone = old.location in target.was and target.was[old.location] == difference.new
        is_named = with_stem(sent, field.stem.removeprefix("new_") if field else old.stem)
        if not is_named and (field or (is_undone and difference.is_of_the_data and old.stem)):
            yield field, difference


def _is_emptied(loss: Loss) -> bool:
    """Whether its getter still shows the record's id, though no word of ours is left to know it by."""
    view, ids = loss.after, [loss.record.keys.get(name) for name in loss.record.kind.generated_keys[:1]]
    is_a_getter = view.record is loss.record and not view.reader.searches and view.result.worked
    members = scalars(document_of(view.result.reply)) if is_a_getter else ()
    return any(
        key and at and (stem_of(str(at[-1])), value) == (key.stem, key.value) for at, value in members for key in ids
    )


async def _note_what_stayed(
    model: Model, mutator: Mutator, change: Change, target: Record, others: list[Record]
) -> None:
    """Only a call that did something shows that it keeps to its frame."""
    for record in others if change.touches(target) else ():
        for before, after in change.pairs(record):
            if kept := sorted(before.tokens_of(record) & after.tokens):
                expect = list(map(has, kept))
                results = [record.creation, checked(before, *expect), change.result, checked(after, *expect)]
                await note_held(model, mutator.form.operation.name, results)
                return


FRAME = Property(
    name="frame",
    holds_when="An update, a move or a delete changes only what it names: the fields that it leaves out, what belongs "
    "to the record, and all other records stay.",
    applies_to=subjects(_in_order),
    experiment=experiment(_try_each_field),
    rule=rules.collateral_change,
    other_rules=(rules.lost_write, rules.delete_ineffective, rules.wrong_listing),
    surroundings=("isolated",),
    look_alikes=(
        "a replace that says it replaces",
        "a delete that takes along what belongs to the record",
        "times, versions, ranks and derived fields",
        "a flag that only one record can have",
    ),
)
