"""Calls that name a record which doesn't exist, or only nearly, or one of two that are alike."""

import re
import string
from collections.abc import Iterator
from typing import Any

from mcp_critic.analysis.claims import PlainResult
from mcp_critic.model.cases import Expectation
from mcp_critic.probes.arguments.choices import UNKNOWN_NUMBER
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import expect_no_change
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects, target_for, writers
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, lacks
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Key, Kind, Record, tokens_in
from mcp_critic.probes.state.slots import ABSENT, Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Loss, Snapshot


async def _name_what_isnt_there(model: Model, subject: Kind | Mutator) -> None:
    if isinstance(subject, Kind):
        await _link_to_nothing(model, subject)
        await _add_to_a_twin(model, subject)
    elif subject.has_effect:
        await _aim_beside(model, subject)
        if not await _aim_at_a_twin(model, subject):
            await _aim_at_a_look_alike(model, subject)
        await _aim_at_a_prefix(model, subject)
        await _rename_onto_another(model, subject)


def misses(slot: Slot, key: Key, *, is_loose: bool) -> Iterator[Any]:
    """One that is far from every key, and then some that are near to this one."""
    text = str(key.value)
    if slot.field.kind != "string" or text.isdecimal():
        yield str(UNKNOWN_NUMBER) if slot.field.kind == "string" else UNKNOWN_NUMBER
    elif key.call and re.search(r"\d", text):
        nines = re.sub(r"\d", "9", text)
        longer = re.sub(r"9+", r"\g<0>9", nines)
        yield longer if len(text) < 12 and slot.takes(longer) else nines
    else:
        yield ABSENT
        yield from () if is_loose else (text[:-1], f"{text}x")


def _fields(model: Model, mutator: Mutator, target: Record) -> dict[Slot, Any]:
    required = [slot for slot in mutator.fields if slot.is_required]
    optional = [slot for slot in mutator.fields if slot.shape != "fixed" and not slot.field.is_reference]
    slots = required or ([] if mutator.removes else optional)
    return {slot: model.new_value(mutator.form, slot, target) for slot in slots}


async def _aim_beside(model: Model, mutator: Mutator) -> None:
    operation, slot = mutator.form.operation, next(iter(mutator.keys))
    target = await target_for(model, mutator)
    if not (target and (aimed := model.aim(mutator.keys, target))):
        return
    is_loose = bool(hints.MATCHES_LOOSELY.search(f"{operation.description} {slot.field.prose}"))
    # A passage to find or a label is no key, and a part of it may well match.
    is_loose |= mutator.keys[slot].key not in mutator.kind.used.values() and bool(
        mutator.kind.used or not mutator.removes
    )
    is_loose |= field_hints.is_a_passage(slot.field)
    others = [*model.neighbors(target), *filter(None, [await model.create(mutator.kind)])]
    wrong = [*misses(slot, key := aimed[0][slot], is_loose=is_loose)]
    # The beginning of an id is a way to name a record, unless it is said not to be.
    if key.call and not is_loose and field_hints.EXACT.search(f"{operation.description} {slot.field.prose}"):
        wrong += filter(None, [str(key.value)[:-1].rstrip(string.digits)])
        others = [*dict.fromkeys([*others, *(own for own in model.records if not own.is_copied)])]
    for number, miss in enumerate(filter(slot.takes, wrong)):
        before = await model.snapshot(target, others)
        values = aimed[0] | _fields(model, mutator, target) | {slot: miss}
        result = await model.write(mutator.form, values, aimed[1][1:])
        change = Change(before, values, result, await model.again(before))
        message = f"Given a `{slot.name}` that no record has, it changed one that exists."
        if not await expect_no_change(
            model, change, [target, *others], rules.collateral_change, message, counts_gains=False
        ):
            return
        if not number and hints.deletes(operation) and _says_it_did(change, mutator):
            message = "Asked to delete what never existed, it answered that it had."
            results = [checked(result, Expectation(error=True))]
            await accuse(model, rules.phantom_delete, operation.name, message, results, [])
        if change.gains():
            target.is_intact = False
            return
        if not number and hints.sets(operation) and await _claims_an_update(model, change, mutator, target):
            message = "Asked to change what doesn't exist, it answered that it had."
            results = [checked(result, Expectation(error=True))]
            await accuse(model, rules.phantom_update, operation.name, message, results, [])


async def _claims_an_update(model: Model, change: Change, mutator: Mutator, target: Record) -> bool:
    """An update may create what is missing, so a getter must still refuse that key."""
    slot, wanted = next(iter(mutator.keys.items()))
    getters = (own for own in model.layout.readers if not own.searches and [*own.keys.values()] == [wanted])
    if not (_says_it_did(change, mutator) and (getter := next(getters, None))):
        return False
    view = await model.view(getter, target, dict.fromkeys(getter.keys, change.values[slot]))
    return bool(view and not view.result.worked)


def _says_it_did(change: Change, mutator: Mutator) -> bool:
    operation = mutator.form.operation
    plain = PlainResult(change.result.call, operation)
    is_told = hints.TOLERATES_ABSENCE.search(operation.description) or hints.DID_NOTHING.search(plain.text[:300])
    says_so = plain.claim == "done" or re.search(r'"(deleted|removed|updated)":', plain.text[:300])
    return change.result.worked and bool(says_so) and not is_told


async def _aim_at_a_twin(model: Model, mutator: Mutator) -> bool:
    """Of two records that differ only in their id, the other one stays. False if there can't be two."""
    kind = mutator.kind
    if not next(iter(mutator.keys.values())).key.startswith(("$", "word")) or not (twin := await model.create(kind)):
        return False
    owned = await model.belongings(twin) if mutator.removes else []
    target = await model.create(kind, twin.parent, twin.values, twin.marker)
    twin.is_intact = False
    if not (target and (aimed := model.aim(mutator.keys, target))):
        return False
    target.is_intact = False
    if _are_one(model, mutator, target, twin):
        return False
    views = (await model.snapshot(twin)).showing(twin)
    before = Snapshot([view for view in views if view.record is twin and not view.reader.searches] or views)
    is_its_own = all(view.record is twin and not view.reader.searches for view in before)
    # The second may have replaced the first, or have been taken for it.
    if not is_its_own and not all(view.times(max(view.tokens_of(twin))) > 1 for view in before):
        return False
    values = aimed[0] | _fields(model, mutator, target)
    theirs = Snapshot([view for view in await model.snapshot(twin, owned) if view.record in (twin, *owned)])
    result = await model.write(mutator.form, values, aimed[1])
    change = Change(theirs, values, result, await model.again(theirs) if owned else theirs)
    for loss in [loss for own in owned for loss in change.losses(own)][:1]:
        message = "It also removed what belongs to another record, which differs from its target only in the id."
        await accuse(
            model, rules.collateral_change, result.call.tool, message, around(change, loss), [*owned, twin, target]
        )
    change = Change(before, values, result, await model.again(before))
    differences = [difference for difference in change.differences(twin) if is_its_own and difference.is_of_the_data]
    if what := next(iter(change.losses(twin)), None) or next(iter(differences), None):
        message = "It also changed another record, which differs from its target only in the id."
        await accuse(model, rules.collateral_change, result.call.tool, message, around(change, what), [twin, target])
    return True


def _are_one(model: Model, mutator: Mutator, first: Record, second: Record) -> bool:
    """As where a create answers with the id of the record that has those values already."""
    keys = [[key.value for key in (model.aim(mutator.keys, own) or ({},))[0].values()] for own in (first, second)]
    return keys[0] == keys[1]


async def _aim_at_a_look_alike(model: Model, mutator: Mutator) -> None:
    """Of two records that differ only in their name, or in their first text, the other one stays."""
    kind, key = mutator.kind, next(iter(mutator.keys.values())).key
    if key not in (*kind.generated_keys, *kind.used.values(), *kind.keys[:1]) or not (
        other := await model.create(kind)
    ):
        return
    other.is_intact = False
    texts = [slot for slot, value in other.values.items() if tokens_in(value)]
    alike = {slot: value for slot, value in other.values.items() if slot not in (*other.name, *texts[:1])}
    target = await model.create(kind, other.parent, alike) if alike else None
    if not (target and (aimed := model.aim(mutator.keys, target))):
        return
    target.is_intact = False
    before = Snapshot([view for view in await model.snapshot(other) if not view.reader.searches])
    # The second may have been taken for the first, or have replaced it.
    if _are_one(model, mutator, target, other) or not any(view.shows(target) for view in await model.snapshot(target)):
        return
    if not all(map(before.tokens_of(other).intersection, (tokens_in(other.values[slot]) for slot in texts[:2]))):
        return
    values = aimed[0] | _fields(model, mutator, target)
    change = Change(before, values, await model.write(mutator.form, values, aimed[1]), await model.again(before))
    await model.look_for_the_lost(change, [other])
    for loss in [loss for loss in change.losses(other) if _was_its_own(loss)][:1]:
        message = "It also changed another record, which has some of its target's values."
        await accuse(
            model, rules.collateral_change, change.result.call.tool, message, around(change, loss), [other, target]
        )


def _was_its_own(loss: Loss) -> bool:
    """A list may have shown the word only for the target, which has it too."""
    entry = loss.before.entry(loss.record)
    is_in_its_entry = entry and loss.token in entry.text and (entry.is_json or not loss.after.shows(loss.record))
    return loss.before.record is loss.record or bool(is_in_its_entry)


async def _aim_at_a_prefix(model: Model, mutator: Mutator) -> None:
    """A record whose name begins with the target's stays."""
    kind, (slot, wanted) = mutator.kind, next(iter(mutator.keys.items()))
    said = f"{mutator.form.operation.description} {slot.field.prose}"
    is_exact = mutator.removes and field_hints.EXACT.search(said) and not field_hints.is_a_passage(slot.field)
    names = (own for own in kind.form.slots if kind.is_named_by(own) or is_exact)
    name = next((own for own in names if wanted.key == f"given {own.stem}"), None)
    if not name or hints.MATCHES_LOOSELY.search(said) or not (target := await model.create(kind)):
        return
    target.is_intact, marker = False, model.caller.new_marker()
    longer = {name: f"{target.values[name]}{model.token(marker)}"}
    other = await model.create(kind, target.parent, longer, marker)
    if not (other and (aimed := model.aim(mutator.keys, target))):
        return
    other.is_intact = False
    before = await model.snapshot(other)
    values = aimed[0] | _fields(model, mutator, target)
    change = Change(before, values, await model.write(mutator.form, values, aimed[1]), await model.again(before))
    for loss in change.losses(other)[:1]:
        message = "It also changed another record, whose name begins with its target's."
        await accuse(
            model, rules.collateral_change, change.result.call.tool, message, around(change, loss), [target, other]
        )


async def _rename_onto_another(model: Model, mutator: Mutator) -> None:
    """A record that is given another's name doesn't take that one's place."""
    operation, kind = mutator.form.operation, mutator.kind
    names = [slot for slot in kind.form.slots if kind.is_named_by(slot)]
    names = names or [slot for slot in kind.fields if f"given {slot.stem}" == next(iter(mutator.keys.values())).key]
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
            | _fields(model, mutator, target)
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


async def _add_to_a_twin(model: Model, kind: Kind) -> None:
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


async def _link_to_nothing(model: Model, kind: Kind) -> None:
    aimed = await model.references(kind, None) if kind.references else None
    if not aimed:
        return
    slot = list(kind.references)[-1]
    miss = next(filter(slot.takes, misses(slot, aimed[0][slot], is_loose=True)), None)
    if miss is None or not (record := await model.create(kind, changes={slot: miss})):
        return
    record.is_intact = False
    snapshot = await model.snapshot(record)
    parents = (
        view for view in snapshot if view.reader.kind is None and kind.references[slot].kind in view.reader.shows
    )
    # A server may make the missing thing, which is then listed beside the link.
    if any(view.result.reply.text.count(str(miss)) > view.shows(record) for view in parents):
        return
    for view in snapshot.showing(record)[:1]:
        token = min(view.tokens_of(record) & tokens_in(list(record.values.values())))
        message = f"It stored a record whose `{slot.name}` refers to nothing."
        creation = checked(record.creation)
        results = [creation, checked(view, lacks(token))]
        await accuse(model, rules.dangling_link, kind.form.operation.name, message, results, record.parents)


UNKNOWN_IDS = Property(
    name="unknown_ids",
    holds_when="A call that names an unknown or a near-miss id changes nothing, and one that names a record spares "
    "another that is like it. Nothing that never existed is said to be deleted or changed, or is linked to.",
    applies_to=subjects(writers),
    experiment=experiment(_name_what_isnt_there),
    rule=rules.collateral_change,
    other_rules=(rules.phantom_delete, rules.phantom_update, rules.dangling_link),
    surroundings=("isolated",),
    look_alikes=(
        "a tool that says it matches loosely",
        "an update that creates what is missing",
        "a delete that says that it found nothing",
    ),
)
