"""Whether a call on one record spares another that is like it. The experiments on unknown ids ask this too."""

from typing import Any

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import are_one
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, lacks
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Difference, Loss, Snapshot


def new_values(model: Model, mutator: Mutator, target: Record) -> dict[Slot, Any]:
    """For the fields that it needs, or else for all that it takes."""
    required = [slot for slot in mutator.fields if slot.is_required]
    optional = [slot for slot in mutator.fields if slot.shape != "fixed" and not slot.field.is_reference]
    slots = required or ([] if mutator.removes else optional)
    return {slot: model.new_value(mutator.form, slot, target) for slot in slots}


async def aim_at_a_twin(model: Model, mutator: Mutator) -> bool:
    """Of two records that differ only in their id, the other one stays. False if there can't be two."""
    kind = mutator.kind
    if hints.TAKES_THOSE_BEFORE.search(mutator.form.operation.said):
        return True
    if not next(iter(mutator.keys.values())).key.startswith(("$", "word")) or not (twin := await model.create(kind)):
        return False
    owned = await model.belongings(twin) if mutator.removes else []
    target = await model.create(kind, twin.parent, twin.values, twin.marker)
    # A time may have to be free. Then they share their texts.
    texts = {slot: value for slot, value in twin.values.items() if tokens_in(value)}
    has_a_time = any(slot.shape in ("date", "time") for slot in twin.values)
    how = "differs from its target only in the id" if target else "has the same texts as its target"
    target = target or (await model.create(kind, twin.parent, texts, twin.marker) if has_a_time else None)
    twin.is_intact = False
    if not (target and (aimed := model.aim(mutator.keys, target))):
        return False
    target.is_intact = False
    if are_one(model, mutator, target, twin):
        return False
    views = (await model.snapshot(twin)).showing(twin)
    before = Snapshot([view for view in views if view.record is twin and not view.reader.searches] or views)
    is_its_own = all(view.record is twin and not view.reader.searches for view in before)
    # The second may have replaced the first, or have been taken for it.
    if not is_its_own and not all(view.times(max(view.tokens_of(twin))) > 1 for view in before):
        return False
    values = aimed[0] | new_values(model, mutator, target)
    theirs = Snapshot([view for view in await model.snapshot(twin, owned) if view.record in (twin, *owned)])
    result = await model.write(mutator.form, values, aimed[1])
    change = Change(theirs, values, result, await model.again(theirs) if owned else theirs)
    for loss in [loss for own in owned for loss in change.losses(own)][:1]:
        message = f"It also removed what belongs to another record, which {how}."
        await accuse(
            model, rules.collateral_change, result.call.tool, message, around(change, loss), [*owned, twin, target]
        )
    change = Change(before, values, result, await model.again(before))
    differences = [difference for difference in change.differences(twin) if is_its_own and difference.is_of_the_data]
    if what := next(iter(change.losses(twin)), None) or next(iter(differences), None):
        message = f"It also changed another record, which {how}."
        await accuse(model, rules.collateral_change, result.call.tool, message, around(change, what), [twin, target])
    return True


async def aim_at_a_look_alike(model: Model, mutator: Mutator) -> None:
    """Of two records that differ only in their name, or in their first text, the other one stays."""
    kind, key = mutator.kind, next(iter(mutator.keys.values())).key
    names_one_record = key in (*kind.generated_keys, *kind.used.values(), *kind.keys[:1])
    if not (names_one_record and (other := await model.create(kind))):
        return
    other.is_intact = False
    texts = [slot for slot, value in other.values.items() if tokens_in(value)]
    alike = {slot: value for slot, value in other.values.items() if slot not in (*other.name, *texts[:1])}
    target = await model.create(kind, other.parent, alike) if alike else None
    # One of the texts may have to be unique. Then they share only those that the call must be given.
    needed = {
        slot: value for slot, value in alike.items() if slot not in texts or with_stem(mutator.form.required, slot.stem)
    }
    target = target or (await model.create(kind, other.parent, needed) if needed and needed != alike else None)
    if not (target and (aimed := model.aim(mutator.keys, target))):
        return
    target.is_intact = False
    before = Snapshot([view for view in await model.snapshot(other) if not view.reader.searches])
    # The second may have been taken for the first, or have replaced it.
    is_whole = all(before.tokens_of(other) & tokens_in(other.values[slot]) for slot in texts[:2])
    if are_one(model, mutator, target, other) or not (is_whole and (await model.snapshot(target)).showing(target)):
        return
    values = aimed[0] | new_values(model, mutator, target)
    change = Change(before, values, await model.write(mutator.form, values, aimed[1]), await model.again(before))
    await model.look_for_the_lost(change, [other])
    # A flag that only one record can have is taken from the other. One that the other is given too is not.
    spread = (own for own in change.differences(other) if own.old.view.record is other and _was_sent(own, values))
    reaches_further = hints.REACHES_FURTHER.search(mutator.form.operation.said)
    if what := next(filter(_was_its_own, change.losses(other)), None) or (not reaches_further and next(spread, None)):
        message = "It also changed another record, which has some of its target's values."
        await accuse(
            model, rules.collateral_change, change.result.call.tool, message, around(change, what), [other, target]
        )


def _was_sent(difference: Difference, values: dict[Slot, Any]) -> bool:
    slot = with_stem(values, difference.old.stem)
    return bool(slot and not field_hints.is_a_place(slot.field) and values[slot] == difference.new)


def _was_its_own(loss: Loss) -> bool:
    """A list may have shown the word only for the target, which has it too."""
    entry = loss.before.entry(loss.record)
    is_in_its_entry = entry and loss.token in entry.text and (entry.is_json or not loss.after.shows(loss.record))
    return loss.before.record is loss.record or bool(is_in_its_entry)


async def aim_at_a_prefix(model: Model, mutator: Mutator) -> None:
    """A record whose name begins with the target's stays."""
    kind = mutator.kind
    # Of a project and a document, the second.
    own_keys = [
        (slot, wanted)
        for slot, wanted in mutator.keys.items()
        if wanted.kind is kind and wanted.key.startswith("given ")
    ]
    slot, wanted = max(own_keys, key=lambda own: own[0].position, default=next(iter(mutator.keys.items())))
    said = f"{mutator.form.operation.said} {slot.field.prose}"
    is_exact = mutator.removes and field_hints.EXACT.search(said) and not field_hints.is_a_passage(slot.field)
    names = (own for own in kind.form.slots if kind.is_named_by(own) or is_exact)
    name = next((own for own in names if wanted.key == f"given {own.stem}"), None)
    if not name or hints.MATCHES_LOOSELY.search(said) or not (target := await model.create(kind)):
        return
    target.is_intact, marker = False, model.caller.new_marker()
    longer = target.name | {name: f"{target.values[name]}{model.token(marker)}"}
    other = await model.create(kind, target.parent, longer, marker)
    if not (other and (aimed := model.aim(mutator.keys, target))):
        return
    owned = await model.belongings(other) if mutator.removes else []
    other.is_intact = False
    before = await model.snapshot(other, owned)
    values = aimed[0] | new_values(model, mutator, target)
    change = Change(before, values, await model.write(mutator.form, values, aimed[1]), await model.again(before))
    for loss in [loss for own in (other, *owned) for loss in change.losses(own)][:1]:
        message, records = (
            "It also changed another record, whose name begins with its target's.",
            [target, other, *owned],
        )
        await accuse(model, rules.collateral_change, change.result.call.tool, message, around(change, loss), records)


async def add_to_a_twin(model: Model, kind: Kind) -> None:
    """What is added to the second of two records that differ only in their id isn't shown of the first."""
    wanted = next(iter(kind.references.values()), None)
    reader = next((own for own in model.lists_of(kind) if own.kind and wanted in own.keys.values()), None)
    if not (
        reader and wanted and wanted.key in wanted.kind.generated_keys and (first := await model.create(wanted.kind))
    ):
        return
    second = await model.create(first.kind, first.parent, first.values, first.marker)
    keys = [own.keys.get(wanted.key) for own in (first, second) if own]
    is_apart = len({key.value for key in keys if key}) == 2
    added = await model.create(kind, second) if is_apart and len(kind.references) == 1 else None
    for record in filter(None, (first, second)):
        record.is_intact = False
    if second and added and (view := await model.view(reader, first)) and view.shows(added):
        own = await model.view(reader, second)
        if own and own.result.worked and not own.shows(added):
            message = "It added to another record, which differs from the one that it was given only in the id."
            results = [checked(added.creation), checked(view, lacks(max(view.tokens_of(added))))]
            await accuse(model, rules.collateral_change, added.creation.call.tool, message, results, [first, second])
