"""Whether each value that a record is given comes back: every field, and the falsy values too."""

import re
from dataclasses import replace
from typing import Any

from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.capture import SECRET_NAME
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.objects import (
    create_with_falsy_members,
    merge_into_an_object,
    set_other_members,
)
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects, target_for, writers
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held, says_done
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, is_a_moment, marker_of, tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Member, Snapshot, View

_OF_ALL = lazy(r"(?i)^[^.]*\b(all|every)( the| its)? \w+([.,]|$| and )")
_FALSY: dict[str, Any] = {"number": 0, "flag": False, "text": ""}


async def _check(model: Model, subject: Kind | Mutator) -> None:
    if isinstance(subject, Kind):
        await _create_with_every_field(model, subject)
        await _create_with_falsy_values(model, subject)
        await create_with_falsy_members(model, subject)
        await set_other_members(model, subject)
    elif subject.has_effect and not hints.deletes(subject.form.operation):
        await _set_falsy_values(model, subject)
        await _set_empty_lists(model, subject)
        await merge_into_an_object(model, subject)


def _members(snapshot: Snapshot, record: Record, slot: Slot) -> list[Member]:
    stem = slot.stem.removeprefix("new_")
    views = (view for view in snapshot.showing(record) if not view.has_as_an_event(record))
    return [member for view in views if (member := view.member(record, stem))]


def _shown_value(snapshot: Snapshot, record: Record, slot: Slot) -> tuple[View, Expectation] | None:
    value = record.values[slot]
    for view in snapshot.showing(record):
        if tokens := tokens_in(value) & (view.tokens | tokens_in(view.result.call.arguments)):
            return view, has(max(tokens))
    members = [] if tokens_in(value) else _members(snapshot, record, slot)
    return next(((member.view, member.expecting(member.value)) for member in members if member.equals(value)), None)


async def _create_with_every_field(model: Model, kind: Kind) -> None:
    """Two records that were given different values don't show the same one in its place."""
    records = [record for _ in range(2) if (record := await model.create(kind))]
    snapshots = [await model.snapshot(record) for record in records]
    if len(records) < 2:
        return
    tool, held = kind.form.operation.name, []
    for slot in records[0].values:
        if slot not in records[1].values or records[0].values[slot] == records[1].values[slot]:
            continue
        shown = [_shown_value(snapshot, record, slot) for snapshot, record in zip(snapshots, records, strict=True)]
        held += [shown[0]] if shown[0] else []
        if await _stored_otherwise(model, snapshots, records, slot):
            return
        choices = (choice for own in kind.form.slots if own is not slot for choice in own.choices)
        if all(shown) or SECRET_NAME.search(slot.name) or field_hints.is_for_some_choices(slot.field, choices):
            continue
        if model.layout.may_be_a_choice(slot):
            continue
        at = shown.index(None)
        members = [_empty_or_named(snapshot, record, slot) for snapshot, record in zip(snapshots, records, strict=True)]
        value, wanted = records[at].values[slot], None
        if all(members) and len({str(member.value) for both in members for member in both}) == 1:
            member = members[at][0]
            wanted = member.view, has(max(tokens_in(value))) if tokens_in(value) else member.expecting(value)
        elif not any(shown) and (view := await _shows_it_once_edited(model, snapshots[at], kind, slot)):
            wanted = view, has(max(tokens_in(value)))
        if wanted and not (await _only_clamps(model, kind, slot) or await _depends_on_another(model, kind, slot)):
            results = [checked(records[at].creation), checked(*wanted, within=LAG_SECONDS)]
            message = f"It reported success, but the record doesn't have the `{slot.name}` that it was given."
            await accuse(model, rules.lost_write, tool, message, results, [records[at]], name="every_field")
            return
    views = {view: [expectation for own, expectation in held if own is view] for view, _ in held}
    if views:
        results = [records[0].creation, *(checked(view, *expect) for view, expect in views.items())]
        await note_held(model, tool, results, "every_field")
    for view in snapshots[0].showing(records[0]):
        results = [records[0].creation, checked(view, *map(has, sorted(view.tokens_of(records[0]))))]
        await note_held(model, view.result.call.tool, results, "round_trip")


async def _only_clamps(model: Model, kind: Kind, slot: Slot) -> bool:
    """Whether it stores small numbers, and so has a range that its schema doesn't tell."""
    if slot.shape != "number" or "maximum" in slot.field.schema:
        return False
    for value in (2, 3) if slot.field.kind == "integer" else (0.25, 0.75):
        record = await model.create(kind, changes={slot: value})
        if not record or not _shown_value(await model.snapshot(record), record, slot):
            return False
    kind.form.refused.add(slot)
    return True


async def _depends_on_another(model: Model, kind: Kind, slot: Slot) -> bool:
    """Whether it is stored, or at least looked at, where the other optional fields have their defaults."""
    others = {own: None for own in kind.form.optional if own.stem != slot.stem and own not in kind.form.needed}
    if others.keys().isdisjoint(kind.fields):
        return False
    for _ in range(2):
        record = await model.create(kind, changes=others)
        is_turned_down = not record and bool(tokens_in(model.writes[-1].reply.text))
        if not (is_turned_down or (record and _shown_value(await model.snapshot(record), record, slot))):
            return False
    kind.form.refused.add(slot)
    return True


async def _shows_it_once_edited(model: Model, snapshot: Snapshot, kind: Kind, field: Slot) -> View | None:
    """The view whose reader shows that text field of another record, after an edit has set it."""
    editors = (own for own in model.layout.mutators if own.kind is kind and own.has_effect and not own.after)
    edits = [(editor, slot) for editor in editors for slot, own in editor.text_edits if own is field]
    for editor, slot in edits[:1] if not kind.form.operation.action and field not in kind.form.refused else ():
        if (target := await model.create(kind)) and (aimed := model.aim(editor.keys, target)):
            target.is_intact, value = False, model.new_value(editor.form, slot, target)
            change = await model.change(
                editor.form, aimed[0] | model.required_values(editor, target) | {slot: value}, aimed[1], ()
            )
            readers = {
                view.reader for view in change.after if tokens_in(value) & view.tokens and not view.may_have_a_past
            }
            return next((view for view in snapshot if view.reader in readers and view.record), None)
    return None


async def _stored_otherwise(model: Model, snapshots: list[Snapshot], records: list[Record], slot: Slot) -> bool:
    """In both records, its member holds another field's text, a number without its fraction, or another day."""
    members = [
        next(iter(_members(snapshot, record, slot)), None) for snapshot, record in zip(snapshots, records, strict=True)
    ]
    is_distorted = all(member and _is_distorted(member, member.record.values[slot]) for member in members)
    if not is_distorted or (slot.shape == "number" and field_hints.may_round(slot.field)):
        return False
    member, record = members[0], records[0]
    assert member
    value = record.values[slot]
    results = [checked(record.creation), checked(member.view, member.expecting(value))]
    message = f"It reported success, but the record's `{slot.name}` is not what it was given."
    return await accuse(
        model, rules.lost_write, record.creation.call.tool, message, results, [record], name="every_field"
    )


def _is_distorted(member: Member, value: Any) -> bool:
    if tokens := tokens_in(value):
        shown = tokens_in(member.value) - tokens_in(member.view.result.call.arguments)
        # The `name` of its `phase` is rightly the text of `first_phase`.
        holders = {word for step in member.location[:-1] for word in stems(str(step))}
        fields = filter(None, map(member.record.field_with, shown))
        if any(holders & {*field.field.words} for field in fields):
            return False
        return member.is_json and {*map(marker_of, shown)} == {member.record.marker} and not shown & tokens
    if isinstance(value, float):
        return member.has_lost_the_fraction_of(value)
    return (
        isinstance(value, str)
        and is_a_moment(value)
        and str(member.value)[:8] == value[:8]
        and not member.equals(value)
    )


def _empty_or_named(snapshot: Snapshot, record: Record, slot: Slot) -> list[Member]:
    """An empty list is no member of an entry, but tells as much as a null."""
    entries = ((view, view.entry(record)) for view in snapshot.showing(record))
    empty = (
        Member(view, record, (name,), [])
        for view, entry in entries
        if entry and entry.is_json and tokens_in(record.values[slot])
        for name, value in entry.node.items()
        if name == slot.name and value == []
    )
    return [*_members(snapshot, record, slot), *empty]


def _falsy_slots(form: Form, slots: list[Slot]) -> dict[Slot, Any]:
    """Not where that value is the default, and so stands for leaving the field out."""
    usable = (slot for slot in slots if slot.shape in _FALSY and not slot.is_in_a_list and slot not in form.refused)
    return {
        slot: _FALSY[slot.shape]
        for slot in usable
        if slot.takes(_FALSY[slot.shape]) and not field_hints.gives_a_meaning_to(slot.field, _FALSY[slot.shape])
    }


async def _create_with_falsy_values(model: Model, kind: Kind) -> None:
    """A 0 or a false is stored, and not taken for a field that was left out."""
    tool, usual = kind.form.operation.name, next(iter(await model.some(kind, 1)), None)
    snapshot = await model.snapshot(usual) if usual else Snapshot()
    shown = [slot for slot in usual.values if _shown_value(snapshot, usual, slot)] if usual else []
    # An edit has put its own slots among the record's values.
    shown = [slot for slot in kind.fields if with_stem(shown, slot.stem)]
    for slot, value in _falsy_slots(kind.form, shown).items():
        if value == "":
            await _create_with_an_empty_text(model, kind, slot)
        if value == "" or slot.default == value or not (record := await model.create(kind, changes={slot: value})):
            continue
        record.is_intact = False
        now = await model.snapshot(record)
        if usual and value is not False:
            await _is_still_listed(model, now, usual, record, slot)
        members = _members(now, record, slot)
        is_kept = any(member.equals(value) for member in members)
        default = slot.default if is_kept or not members else await _default_of(model, kind, slot)
        is_lost = all(
            not member.equals(value) and (member.equals(default) or _is_null(member) or value is False)
            for member in members
        )
        namesakes = (own for form in model.layout.forms for own in form.slots if own.name == slot.name)
        is_for_none = field_hints.takes_zero_for_none(slot.field) or any(
            field_hints.explains_zero(own.field) for own in namesakes
        )
        # With no least value in the schema, a count that starts at 1 may be kept from going below that.
        is_lost &= not (type(default) is int and default == 1 and "minimum" not in slot.field.schema)
        is_lost &= not (is_for_none and any(map(_is_null, members)))
        if members and is_lost and not (value is False and _is_null(members[0])):
            results = [checked(record.creation), checked(members[0].view, _falsy_expectation(members[0], value))]
            message = f"It took {str(value).lower()} in `{slot.name}` for no value."
            await accuse(model, rules.lost_write, tool, message, results, [record], name="every_field")


async def _create_with_an_empty_text(model: Model, kind: Kind, slot: Slot) -> None:
    """A record whose value is empty is there all the same, unless that is said to be the way to delete one."""
    said = f"{slot.field.prose} {kind.form.operation.said}"
    deletes = re.search("(?i)delet|remov", said) and re.search(r"(?i)empty|blank|''|\"\"", said)
    is_a_value = slot.is_required and kind.used and not (kind.is_named_by(slot) or deletes)
    record = await model.create(kind, changes={slot: ""}) if is_a_value and not model.layout.takes_an_id(kind) else None
    if not record:
        return
    record.is_intact, views = False, await model.snapshot(record)
    getters = [own for own in views if own.record is record and not own.reader.searches and kind in own.reader.shows]
    # An empty text has no first line to ask for.
    getters = [own for own in getters if all(slot in own.reader.keys for slot in own.reader.form.required)]
    is_listed = any(own.record is not record for own in views.showing(record))
    for view in [own for own in getters[:1] if is_listed and own.result.is_an_error]:
        message = f"It doesn't find a record whose `{slot.name}` is empty, though a list has that."
        results = [checked(record.creation), checked(view, Expectation(error=False))]
        await accuse(model, rules.lost_write, view.result.call.tool, message, results, [record], name="every_field")


async def _is_still_listed(model: Model, now: Snapshot, usual: Record, record: Record, slot: Slot) -> None:
    """In a list that is said to be of all records, and that has room for one more."""
    lists = (own for own in now if own.record is not record and own.shows(usual) and not own.shows(record))
    # A quantity of 0 may be how a line is taken out of a cart.
    for view in lists if now.showing(record) or slot.field.head not in ("quantity", "qty", "count") else ():
        is_of_all = _OF_ALL.search(view.reader.form.operation.said)
        later = await model.create(record.kind, record.parent) if is_of_all else None
        again = await model.view(view.reader, view.record) if later else None
        if later and again and again.shows(later) and not again.shows(record):
            message = f"It says that it lists all, but leaves out a record whose `{slot.name}` is 0."
            results = [checked(again, has(later.marker), has(record.marker))]
            await accuse(model, rules.wrong_listing, again.result.call.tool, message, results, [record, later])


async def _default_of(model: Model, kind: Kind, slot: Slot) -> Any:
    """From the schema, or else from a record that is made without the field."""
    if slot.default is not None or slot.is_required or not (bare := await model.create(kind, changes={slot: None})):
        return slot.default
    bare.is_intact = False
    return next((member.value for member in _members(await model.snapshot(bare), bare, slot)), None)


def _is_null(member: Member) -> bool:
    return str(member.value).lower() in ("none", "null", "-")


def _falsy_expectation(member: Member, value: Any) -> Expectation:
    is_a_number = value is False and type(member.value) is int
    return member.expecting(0 if is_a_number else "no" if member.value == "yes" else value)


def _stands_beside_the_old_text(change: Change, target: Record, slot: Slot) -> bool:
    """A call that adds one more text has nothing to add if that is empty."""
    old = tokens_in([value for own, value in target.values.items() if with_stem([slot], own.stem)])
    return bool(old & change.after.tokens_of(target)) and not any(loss.token in old for loss in change.losses(target))


async def _set_falsy_values(model: Model, mutator: Mutator) -> None:
    """After the field has been seen to take an ordinary value, it takes 0, false or an empty text too."""
    form = mutator.form
    for slot, falsy in _falsy_slots(form, mutator.fields).items():
        target = await target_for(model, mutator) if slot.default != falsy or slot.is_required else None
        if not (target and (aimed := model.aim(mutator.keys, target))):
            continue
        required = model.required_values(mutator, target)
        usual = True if falsy is False else model.new_value(form, slot, target)
        first = await model.change(form, aimed[0] | required | {slot: usual}, aimed[1], ())
        adds = _stands_beside_the_old_text(first, target, slot)
        target.values = {own: value for own, value in target.values.items() if not with_stem([slot], own.stem)}
        target.values[slot] = usual
        creating = with_stem(mutator.kind.form.slots, slot.stem.removeprefix("new_"))
        is_needed = falsy == "" and (creating is None or creating.is_required or slot.is_required)
        # In a row to import, an empty cell is no value.
        is_needed |= falsy == "" and form.operation.phase == Phase.CREATE
        if first.result.worked and _shown_value(first.after, target, slot) and not (is_needed or adds):
            second = await model.change(form, aimed[0] | required | {slot: falsy}, aimed[1], ())
            kept = _shown_value(second.after, target, slot)
            # Once it has gone from one reader, another that still has it shows an earlier version.
            is_replaced = any(loss.token in tokens_in(usual) for loss in second.losses(target))
            is_kept = kept and not (is_replaced or kept[0].has_as_an_event(target))
            if kept and is_kept and says_done(model, second.result, target):
                members = _members(second.after, target, slot)
                wanted = Expectation(lacks=kept[1].contains) if falsy == "" else _falsy_expectation(members[0], falsy)
                results = [checked(first.result), checked(second.result), checked(kept[0], wanted, within=LAG_SECONDS)]
                spelled = "an empty text" if falsy == "" else str(falsy).lower()
                message = f"It took {spelled} in `{slot.name}` for no value, and kept the old one."
                await accuse(
                    model, rules.lost_write, form.operation.name, message, results, [target], name="every_field"
                )
        target.is_intact = False


async def _set_empty_lists(model: Model, mutator: Mutator) -> None:
    """A list that has been seen to take the old one's place does so when it is empty too."""
    form = mutator.form
    for slot in (slot for slot in mutator.fields if slot.is_in_a_list and slot.shape == "text" and slot.item == 0):
        is_meant = not field_hints.gives_a_meaning_to(slot.field, "") and not slot.field.is_reference
        target = await target_for(model, mutator, is_new=True) if is_meant else None
        if not (target and (aimed := model.aim(mutator.keys, target))):
            continue
        target.is_intact = False
        values = aimed[0] | model.required_values(mutator, target)
        values[slot] = item = model.new_value(form, slot, target)
        first = await model.change(form, values, aimed[1], ())
        lost = (target.field_with(loss.token) for loss in first.losses(target))
        if not any(field and field.stem == slot.stem for field in lost):
            continue
        del values[slot]
        whole = replace(slot, field=replace(slot.field, location=slot.field.location[:-1]))
        second = await model.change(form, values | {whole: []}, aimed[1], ())
        kept = next((view for view in second.after if tokens_in(item) & view.tokens), None)
        if kept and says_done(model, second.result, target) and not second.touches(target):
            gone = checked(kept, lacks(max(tokens_in(item))), within=LAG_SECONDS)
            message = f"It took an empty list in `{slot.name}` for no value, and kept the old one."
            results = [checked(first.result), checked(second.result), gone]
            await accuse(model, rules.lost_write, form.operation.name, message, results, [target], name="every_field")


STORED_VALUES = Property(
    name="stored_values",
    holds_when="Each value that a record is created or updated with comes back: numbers, dates and choices, "
    "and 0, false and an empty text or list too.",
    applies_to=subjects(writers),
    experiment=experiment(_check),
    rule=rules.lost_write,
    other_rules=(rules.wrong_listing, rules.collateral_change),
    surroundings=("isolated",),
    look_alikes=("a value that is stored in another spelling", "a 0 or an empty text that is described as no value"),
)
