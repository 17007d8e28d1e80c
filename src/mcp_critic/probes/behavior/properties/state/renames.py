"""A rename or a move to a name that is free, is another's, or is its own. The checks of unknown ids ask this."""

from typing import Any

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.twins import new_values
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, tolerating
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change


async def _names_of(model: Model, mutator: Mutator) -> list[Slot]:
    """The fields by which a record is taken, or of which its key is made."""
    kind, wanted = mutator.kind, next(iter(mutator.keys.values()))
    names = [slot for slot in kind.form.slots if kind.is_named_by(slot)]
    names = names or [slot for slot in kind.fields if f"given {slot.stem}" == wanted.key]
    for sample in () if names else await model.some(kind, 1):
        in_its_key = tokens_in(key.value) if (key := sample.keys.get(wanted.key)) else set()
        sources = (slot for slot, value in sample.values.items() if tokens_in(value) & in_its_key)
        return [slot for slot in sources if with_stem(mutator.fields, slot.stem)]
    return names


async def rename_onto_another(model: Model, mutator: Mutator) -> None:
    """A record that is given another's name doesn't take that one's place."""
    operation, kind = mutator.form.operation, mutator.kind
    names = await _names_of(model, mutator)
    key_slot, wanted = next(iter(mutator.keys.items()))
    # A slug is made by the server, and a rename takes a new one.
    slug = next((slot for slot in mutator.fields if slot.stem == f"new_{key_slot.stem}" and not names), None)
    new = [slot for slot in mutator.fields if slot.shape == "text" and names]
    new = [] if any(field_hints.is_a_passage(slot.field) for slot in mutator.keys) else new
    pairs = [(slot, name) for name in reversed(names) if (slot := with_stem(new, name.stem))]
    slot, name = next(iter(pairs), (new[0], names[-1]) if len(new) == 1 else (None, None))
    if not (slot := slot or slug) or hints.may_replace(operation) or not (other := await model.create(kind)):
        return
    alike = {own: value for own, value in other.name.items() if own is not name}
    if (target := await model.create(kind, other.parent, alike)) and (aimed := model.aim(mutator.keys, target)):
        values = (
            aimed[0]
            | new_values(model, mutator, target)
            | {slot: other.values.get(name) if name else other.keys.get(wanted.key)}
        )
        owned = await model.belongings(other)
        before = await model.snapshot(other, owned)
        change = Change(before, values, await model.write(mutator.form, values, aimed[1]), await model.again(before))
        target.is_intact = other.is_intact = False
        for loss in [loss for own in (other, *owned) for loss in change.losses(own)][:1]:
            message = f"Given another record's name as `{slot.name}`, it replaced that record."
            await accuse(
                model, rules.collateral_change, operation.name, message, around(change, loss), [*owned, other, target]
            )


def _where_it_is(mutator: Mutator, record: Record) -> dict[Slot, Any]:
    """For each slot that takes a new name, scope or parent, the one that the record has."""
    had = {slot: slot.default for slot in record.kind.scopes} | record.values
    had |= {slot: record.keys[wanted.key] for slot, wanted in [*mutator.keys.items()][:1] if wanted.key in record.keys}
    new = (slot for slot in mutator.fields if slot.stem.startswith("new_") and slot.shape == "text")
    found = {slot: had[own] for slot in new if (own := with_stem(had, slot.stem.removeprefix("new_")))}
    for slot, wanted in mutator.keys.items():
        if wanted.is_another and (holder := next((own for own in record.lineage[1:] if own.kind is wanted.kind), None)):
            found[slot] = holder.keys.get(wanted.key)
    return {slot: value for slot, value in found.items() if value}


async def move_to_where_it_is(model: Model, mutator: Mutator) -> None:
    """A move that writes the new record and then deletes the old one loses it if the two are one."""
    operation = mutator.form.operation
    has_a_destination = any(own.is_another for own in mutator.keys.values())
    has_a_destination |= any(slot.stem.startswith("new_") for slot in mutator.fields)
    is_a_passage = any(field_hints.is_a_passage(slot.field) for slot in mutator.keys)
    if not has_a_destination or is_a_passage or mutator.after or hints.deletes(operation) or hints.merges(operation):
        return
    if not ((record := await model.create(mutator.kind)) and (aimed := model.aim(mutator.keys, record))):
        return
    record.is_intact = False
    # A state that it needs too may be one that hides the record.
    sets_a_state = any(slot.is_required and slot.shape in ("choice", "flag") for slot in mutator.fields)
    if sets_a_state or not (same := _where_it_is(mutator, record)):
        return
    values = aimed[0] | model.required_values(mutator, record) | same
    change = await model.change(mutator.form, values, [record], [])
    for loss in change.losses(record)[:1] if not change.after.showing(record) else ():
        before, call, after = around(change, loss)
        message = f"Given the `{next(iter(same)).name}` that the record has already, it lost the record."
        await accuse(
            model, rules.collateral_change, operation.name, message, [before, tolerating(call), after], [record]
        )


async def rename_to_a_free_name(model: Model, mutator: Mutator) -> None:
    """A list has the new name then, and the getter no longer gives the record as it was under its old key."""
    operation = mutator.form.operation
    slot = next((own for own in mutator.fields if own.is_required and own.stem.startswith("new_")), None)
    if not (slot and operation.verb == "rename" and not mutator.after and (record := await model.create(mutator.kind))):
        return
    record.is_intact, before = False, await model.snapshot(record)
    if not (aimed := model.aim(mutator.keys, record)):
        return
    values = aimed[0] | model.required_values(mutator, record)
    change = Change(before, values, await model.write(mutator.form, values, aimed[1]), await model.again(before))
    new, pairs = tokens_in(values[slot]), [pair for pair in change.pairs(record) if not pair[0].reader.searches]
    is_still_there = any(old.record is record and old.result.is_like(now.result) for old, now in pairs)
    for old, now in pairs if is_still_there else ():
        left = {token for token in old.tokens_of(record) & now.tokens if with_stem([slot], _stem_with(record, token))}
        # The old name may live on in the same entry, as its id or as an alias.
        parts = [part for entry in now.entries for part in _items_of(entry.text)] or now.result.reply.text.splitlines()
        left = {token for token in left if any(token in own and not new & tokens_in(own) for own in parts)}
        if old.record is not record and new & now.tokens and left and not now.may_have_a_past:
            results = [checked(change.result), checked(now, has(max(new & now.tokens)), lacks(max(left)))]
            message = "It reported a rename, but the record is still there under its old name too."
            await accuse(model, rules.lost_write, operation.name, message, results, [record], name="every_field")
            return


def _items_of(text: str) -> list[str]:
    """Two items of a list that follow each other and have the same marker are read as one entry."""
    return text.split("\n- ") if text.startswith("- ") else [text]


def _stem_with(record: Record, token: str) -> str:
    return field.stem if (field := record.field_with(token)) else ""
