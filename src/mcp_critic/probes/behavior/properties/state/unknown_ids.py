"""Calls that name a record which doesn't exist, or only nearly."""

import re
import string
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mcp_critic.analysis.claims import PlainResult
from mcp_critic.analysis.operations import Operation
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import strings_in
from mcp_critic.probes.arguments.choices import UNKNOWN_NUMBER
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import expect_no_change
from mcp_critic.probes.behavior.properties.state.renames import (
    move_to_where_it_is,
    rename_onto_another,
    rename_to_a_free_name,
)
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects, target_for, writers
from mcp_critic.probes.behavior.properties.state.twins import (
    add_to_a_twin,
    aim_at_a_look_alike,
    aim_at_a_prefix,
    aim_at_a_twin,
    new_values,
)
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, checked, lacks, tolerating
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Key, Kind, Record, tokens_in
from mcp_critic.probes.state.slots import ABSENT, Slot
from mcp_critic.probes.state.snapshots import Change

_SHORT_ID = 7
_ANOTHER_CASE = lazy(r"(?i)creat|missing|unknown|upsert|otherwise|\b(or|if|when|unless)\b|\bnew\b(?! (line|paragraph))")


async def _name_what_isnt_there(model: Model, subject: Kind | Mutator) -> None:
    if isinstance(subject, Kind):
        await _link_to_nothing(model, subject)
        await _append_to_nothing(model, subject)
        await add_to_a_twin(model, subject)
    elif subject.has_effect:
        await _aim_beside(model, subject)
        if not await aim_at_a_twin(model, subject):
            await aim_at_a_look_alike(model, subject)
        await aim_at_a_prefix(model, subject)
        await rename_to_a_free_name(model, subject)
        await rename_onto_another(model, subject)
        await move_to_where_it_is(model, subject)


def misses(slot: Slot, key: Key, *, is_loose: bool) -> Iterator[Any]:
    """One that is far from every key, and then some that are near to this one."""
    text = str(key.value)
    if slot.field.kind != "string" or text.isdecimal():
        yield str(UNKNOWN_NUMBER) if slot.field.kind == "string" else UNKNOWN_NUMBER
    elif key.call and re.search(r"\d", text) and not tokens_in(text):
        nines = re.sub(r"\d", "9", text)
        longer = re.sub(r"9+", r"\g<0>9", nines)
        yield longer if len(text) < 12 and slot.takes(longer) else nines
    else:
        yield ABSENT
        yield from () if is_loose else (text[:-1], f"{text}x")


def _as_the_beginning_of(key: Key, beginning: str, record: Record) -> Key | str:
    """A random id is another in the next process, so its beginning is taken from the reply there."""
    before, found, _ = record.creation.unredacted.text.partition(str(key.value))
    if not (found and key.is_unguessable and key.call == record.creation.call.number):
        return beginning
    rest = len(str(key.value)) - len(beginning)
    return replace(key, value=beginning, selector=rf"{re.escape(before[-6:])}(\S{{{len(beginning)}}})\S{{{rest}}}")


async def _is_never_shortened(model: Model, record: Record, name: str, beginning: str) -> bool:
    """Whether no reader shows a short form of its id, and the getter doesn't take that beginning of it."""
    whole, views = str(record.keys[name].value), await model.snapshot(record)
    getters = (own.reader for own in views.showing(record) if own.record is record and not own.reader.searches)
    taking = [(own, slot) for own in getters for slot, wanted in own.keys.items() if wanted.key == name]
    is_shortened = any(own.times(whole[:_SHORT_ID].lower()) > own.times(whole.lower()) for own in views)
    for getter, slot in taking[:1] if not is_shortened else ():
        view = await model.view(getter, record, {slot: beginning}) if slot.takes(beginning) else None
        return bool(view and view.result.is_an_error)
    return False


async def _aim_beside(model: Model, mutator: Mutator) -> None:
    operation, slot = mutator.form.operation, next(iter(mutator.keys))
    target = await target_for(model, mutator)
    if not (target and (aimed := model.aim(mutator.keys, target))):
        return
    is_loose = bool(hints.MATCHES_LOOSELY.search(f"{operation.said} {slot.field.prose}"))
    # A passage to find or a label is no key, and a part of it may well match.
    is_loose |= mutator.keys[slot].key not in mutator.kind.used.values() and bool(
        mutator.kind.used or not mutator.removes
    )
    is_loose |= field_hints.is_a_passage(slot.field)
    others = [*model.neighbors(target), *filter(None, [await model.create(mutator.kind)])]
    wrong = [*misses(slot, key := aimed[0][slot], is_loose=is_loose)]
    # The beginning of an id is a way to name a record, unless words, other ids or the getter rule that out.
    beginning, name = str(key.value)[:-1].rstrip(string.digits), mutator.keys[slot].key
    is_shared = any(
        str(own.keys[name].value).startswith(beginning)
        for own in others
        if own.kind is target.kind and name in own.keys
    )
    is_exact = field_hints.EXACT.search(f"{operation.said} {slot.field.prose}")
    may_be_a_miss = key.call and beginning and not is_loose
    if may_be_a_miss and (is_shared or is_exact or await _is_never_shortened(model, target, name, beginning)):
        wrong.append(_as_the_beginning_of(key, beginning, target) if not is_shared else beginning)
        others = [*dict.fromkeys([*others, *(own for own in model.records if not own.is_copied)])]
    for number, miss in enumerate(own for own in wrong if slot.takes(getattr(own, "value", own))):
        before = await model.snapshot(target, others)
        values = aimed[0] | new_values(model, mutator, target) | {slot: miss}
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
            await _look_for_a_new_record(model, change, mutator)
            return
        if not number and hints.sets(operation) and await _claims_an_update(model, change, mutator, target):
            message = "Asked to change what doesn't exist, it answered that it had."
            results = [checked(result, Expectation(error=True))]
            await accuse(model, rules.phantom_update, operation.name, message, results, [])


def _appends_only_to_existing(operation: Operation, kind: Kind) -> bool:
    """As in "append to an existing page", with no word of another case."""
    found = re.search(r"(?i)\b(?:to|of) an existing (\w+)", operation.said)
    has_another_case = _ANOTHER_CASE.search(f"{operation.said} {' '.join(strings_in(operation.schema))}")
    names = {*kind.nouns, *hints.subject_words(kind.form.operation)}
    return bool(hints.appends(operation) and found and names.issuperset(stems(found[1])) and not has_another_case)


def created_anew(slot: Slot) -> str:
    return f"Given a `{slot.name}` that no record has, it created one."


async def _look_for_a_new_record(model: Model, change: Change, mutator: Mutator) -> None:
    """An edit that is said to be of an existing record makes none under an id that the server never handed out."""
    operation, (slot, wanted) = mutator.form.operation, next(iter(mutator.keys.items()))
    is_promised = re.search(r"(?i)\bexisting\b", operation.said) and not re.search(r"(?i)creat|\badd", operation.said)
    is_an_edit = hints.edits(operation) and not hints.may_upsert(operation)
    if is_promised and is_an_edit and wanted.key in mutator.kind.generated_keys:
        lists = model.lists_of(mutator.kind)
        for view in (own for own in change.after if own.reader in lists and not own.may_have_a_past):
            for token in sorted(change.gains() & view.tokens & tokens_in(change.result.call.arguments))[:1]:
                results = [tolerating(change.result), checked(view, lacks(token))]
                await accuse(model, rules.collateral_change, operation.name, created_anew(slot), results, [])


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
    is_told = hints.TOLERATES_ABSENCE.search(operation.said) or hints.DID_NOTHING.search(plain.text[:300])
    says_so = plain.claim == "done" or re.search(r'"(deleted|removed|updated)":', plain.text[:300])
    return change.result.worked and bool(says_so) and not is_told


async def _append_to_nothing(model: Model, kind: Kind) -> None:
    """What is said to add to an existing record doesn't make one, in the list that another tool makes them for."""
    operation, others = kind.form.operation, [own for own in model.layout.kinds if own is not kind and not own.parent]
    named = [(slot, own) for own in others for slot in kind.form.required[:1] if own.is_named_by(slot)]
    for slot, other in [own for own in named if _appends_only_to_existing(operation, own[1])][:1]:
        name = slot.value(0, token := model.token(model.caller.new_marker()))
        if (lists := model.lists_of(other)) and (record := await model.create(kind, changes={slot: name})):
            record.is_intact, view = False, await model.view(lists[0], None)
            if view and token in view.tokens and not view.may_have_a_past:
                results = [tolerating(record.creation), checked(view, lacks(token))]
                await accuse(model, rules.collateral_change, operation.name, created_anew(slot), results, [])


async def _link_to_nothing(model: Model, kind: Kind) -> None:
    aimed = await model.references(kind, None) if kind.references else None
    if not aimed:
        return
    slot = list(kind.references)[-1]
    if re.search(rf"(?i)\b{re.escape(slot.field.head)} is (added|created|made) if", kind.form.operation.said):
        return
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
    "another that is like it. A rename or a move to a name that is taken loses nothing. Nothing that never "
    "existed is said to be deleted or changed, or is linked to.",
    applies_to=subjects(writers),
    experiment=experiment(_name_what_isnt_there),
    rule=rules.collateral_change,
    other_rules=(rules.lost_write, rules.phantom_delete, rules.phantom_update, rules.dangling_link),
    surroundings=("isolated",),
    look_alikes=(
        "a tool that says it matches loosely",
        "an update that creates what is missing",
        "a delete that says that it found nothing",
    ),
)
