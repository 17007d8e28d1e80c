"""Finding the operations that change or remove a record, and the key by which each takes it."""

import re
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in, wording_of
from mcp_critic.probes.state.references import Plan, plans
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change

_Outcome: TypeAlias = Literal["exact", "harmful", "accepted", "refused", "wrong"]
_MOST_STEPS = 4
_MOST_SINGLE = 2


async def try_after_another(model: Model, form: Form) -> None:
    """Approving or restoring takes a record that has been finished or trashed first."""
    mutators = model.layout.mutators
    steps = (own for own in mutators if own.has_effect and not own.after and not hints.edits(own.form.operation))
    for step in sorted(steps, key=lambda own: len(own.fields))[:_MOST_STEPS]:
        if (mutator := await try_as_mutator(model, form, step)) and mutator.has_effect:
            mutators[:] = [*(own for own in mutators if own.form is not form), mutator]
            return


async def try_as_mutator(model: Model, form: Form, after: Mutator | None = None) -> Mutator | None:
    """The first plan that changes only its target, or else the first that changes it at all.

    Failing that, one whose names agree and which is accepted; or a delete that takes a getter's key, even if it fails.
    """
    found: dict[_Outcome, Mutator] = {}
    if _replaces_a_whole_list(form):
        return None
    possible = plans(form, await model.samples())
    for plan in [plan for plan in possible if plan.kind is after.kind][:1] if after else possible:
        target = await model.create(plan.kind, None, plan.kind.without("flag"))
        if not target or (after and not await model.prepare(after, target)):
            continue
        for wanted in list(plan.keys.values())[1:]:
            await model.some(wanted.kind, 2)
        mutator = Mutator(form, plan.kind, plan.keys, _is_sure(plan, target), after=after)
        outcome = await _try_a_plan(model, mutator, target)
        target.is_intact = False
        if outcome == "exact":
            slot, wanted = next(iter(plan.keys.items()))
            plan.kind.taken |= {slot.stem: wanted.key} if wanted.key in plan.kind.generated_keys else {}
            return mutator
        found.setdefault(outcome, mutator)
    return found.get("harmful") or found.get("accepted") or found.get("refused")


async def _try_a_plan(model: Model, mutator: Mutator, target: Record) -> _Outcome:
    form, kind = mutator.form, mutator.kind
    is_a_getters_key = {slot.stem: wanted.key for slot, wanted in mutator.keys.items()} == kind.used
    is_a_plain_delete = is_a_getters_key and hints.deletes(form.operation) and not (mutator.fields or mutator.after)
    outcome: _Outcome = "refused" if is_a_plain_delete else "wrong"
    for values in _first_calls(model, mutator, target):
        if form.operation.name in model.caller.retired or not (aimed := model.aim(mutator.keys, target)):
            break
        change = await model.change(form, aimed[0] | values, aimed[1], ())
        slot, wanted = next(iter(mutator.keys.items()))
        if change.result.worked and not (_has_hit(change, target) or _is_shown_as_its_key(change, target, wanted.key)):
            _harms_another(model, change, target)
            return "wrong"
        if change.result.worked and change.touches(target):
            await model.count_as_reached(change.result)
            mutator.removes, mutator.has_effect, mutator.is_sure = change.removes(target), True, True
            model.layout.confirmations.add(wording_of(change.result))
            mutator.works_with = list(values)
            mutator.writes_a_file = bool(change.result.stored_files)
            target.is_intact = False
            kind.is_keyed_by_place |= wanted.key in kind.generated_keys and field_hints.is_a_place(slot.field)
            if mutator.removes:
                await _see_if_it_renumbers(model, mutator)
            is_harmful = _harms_another(model, change, target)
            is_no_key = await _needs_no_key(model, mutator, change) or await _takes_the_current(model, mutator, values)
            return "wrong" if is_no_key else "harmful" if is_harmful else "exact"
        if change.result.worked and mutator.is_sure:
            outcome, mutator.works_with = "accepted", list(values)
    return outcome


def _replaces_a_whole_list(form: Form) -> bool:
    """Or a whole document. Such a call isn't aimed at the record whose text it is given."""
    takes_only_items = all((slot.list_at or slot.takes_lines) and not slot.field.is_reference for slot in form.required)
    return bool(form.required) and takes_only_items and hints.says_it_replaces(form.operation)


def _harms_another(model: Model, change: Change, target: Record) -> bool:
    """With a wrong guess at its key, a call hits some other record."""
    harmed = [own for own in model.records if own.is_intact and target not in own.lineage and change.losses(own)]
    for record in harmed:
        record.is_intact = False
    return bool(harmed)


def _has_hit(change: Change, target: Record) -> bool:
    """By its words, which nothing else changes."""
    return bool(change.removes(target) or change.losses(target) or change.gains() & change.after.tokens_of(target))


def _is_shown_as_its_key(change: Change, target: Record, name: str) -> bool:
    """A word of a reply in prose may be any number, unless a getter takes it or the record is shown with it."""
    if not name.startswith("word ") or name in target.kind.used.values() or target.keys[name].is_unguessable:
        return True
    texts = (entry.text for view in change.before if (entry := view.entry(target)))
    return any(str(target.keys[name].value).casefold() in re.findall(r"[\w-]+", text) for text in texts)


async def _takes_the_current(model: Model, mutator: Mutator, values: dict[Slot, Any]) -> bool:
    """Whether it changes the newest record without the optional slot that we took for a key, and with nonsense.

    Beside a parent's key, it may undo the last entry or rewrite them all, whatever text it is given.
    """
    ((slot, _), *others), form = mutator.keys.items(), mutator.form
    is_only_a_guess = not (slot.field.is_reference or slot.stem in mutator.kind.used or hints.deletes(form.operation))
    is_open = (mutator.removes and is_only_a_guess) if others else not slot.is_required
    if not is_open:
        return False
    for key in ({}, {slot: slot.unknown})[slot.is_required :]:
        newest = await model.create(mutator.kind)
        if not (newest and (aimed := model.aim(dict(others), newest))):
            return False
        if mutator.after and not others:
            await model.prepare(mutator.after, newest)
        change = await model.change(form, values | aimed[0] | key, aimed[1], [newest])
        _harms_another(model, change, newest)
        newest.is_intact = False
        if not (change.result.worked and change.touches(newest)):
            return False
    return True


async def _needs_no_key(model: Model, mutator: Mutator, change: Change) -> bool:
    """Whether it does its work with nonsense in the first slot. Then another slot says what the call is about."""
    slot = next(iter(mutator.keys))
    marker = model.caller.new_marker()
    # A new one each time, since the slot may be for a value that must be unique.
    unknown = slot.value(0, model.token(marker)) if slot.shape == "text" else slot.unknown
    if len(mutator.keys) < 2 or mutator.removes or not slot.takes(unknown):
        return False
    values = {
        own: model.token(marker) if own not in mutator.keys and tokens_in(value) else value
        for own, value in change.values.items()
    }
    result = await model.write(mutator.form, values | {slot: unknown})
    after = await model.again(change.after)
    # What has been taken once may refuse anybody else.
    parent = None if result.worked else await model.new_parent(mutator.kind)
    if parent and (other := await model.create(mutator.kind, parent)) and (aimed := model.aim(mutator.keys, other)):
        result = await model.write(mutator.form, values | aimed[0] | {slot: unknown})
        after = await model.snapshot(other)
        parent.is_intact = False
    return result.worked and any(view.result.reply.shows(word) for view in after for word in (marker, str(unknown)))


async def _see_if_it_renumbers(model: Model, remover: Mutator) -> None:
    """A record's number may be its place in a list, which changes when one before it is removed."""
    kind, (slot, wanted) = remover.kind, next(iter(remover.keys.items()))
    if wanted.key not in kind.generated_keys or kind.is_keyed_by_place or slot.field.is_reference:
        return
    first = await model.create(kind)
    later = await model.create(kind, first.parent) if first else None
    if not (first and later and wanted.key in later.keys and str(key := later.keys[wanted.key].value).isdecimal()):
        return
    if aimed := model.aim(remover.keys, first):
        change = await model.change(remover.form, aimed[0] | model.required_values(remover, first), aimed[1], [later])
        first.is_intact = later.is_intact = False
        entries = (view.entry(later) for pair in change.pairs(later) for view in pair)
        shown = [bool(entry and str(key) in re.findall(r"\d+", entry.text)) for entry in entries]
        has_lost_it = any(before.record is later and not after.shows(later) for before, after in change.pairs(later))
        is_still_listed = any(view.record is not later for view in change.after.showing(later))
        is_renumbered = has_lost_it or (True, False) in zip(shown[::2], shown[1::2], strict=True)
        kind.is_keyed_by_place = is_renumbered and is_still_listed
        model.misplace()


def _is_sure(plan: Plan, target: Record) -> bool:
    slot, wanted = next(iter(plan.keys.items()))
    key = target.keys.get(wanted.key)
    # Among one tool's actions, an argument has one meaning.
    is_shared = (
        slot.field.operation.name == plan.kind.form.operation.name and plan.kind.used.get(slot.stem) == wanted.key
    )
    return plan.is_named or is_shared or bool(key and key.is_unguessable)


def _first_calls(model: Model, mutator: Mutator, target: Record) -> Iterator[dict[Slot, Any]]:
    """With what is required, then with one stored field, the optional texts or everything, and at last plainly."""
    required = [slot for slot in mutator.fields if slot.is_required]
    usable = [slot for slot in mutator.fields if slot.shape != "fixed" and not slot.field.is_reference]
    tried = []
    stored = [slot for slot in usable if with_stem(mutator.kind.form.slots, slot.stem)][:_MOST_SINGLE]
    texts = [slot for slot in usable if slot.is_planted]
    for slots in (required, *([*required, slot] for slot in stored), [*required, *texts], [*required, *usable]):
        if {*slots} not in tried:
            tried.append({*slots})
            yield {slot: model.new_value(mutator.form, slot, target) for slot in slots}
    if any(not slot.is_planted for slot in required):
        mutator.form.refused = {slot for slot in required if not slot.is_planted}
        yield {slot: model.new_value(mutator.form, slot, target) for slot in required}
        mutator.form.refused = set()
