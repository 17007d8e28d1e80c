"""Calls that must change nothing: a dry run, a failure, an unknown id, a repeat, and a read."""

import re
from collections.abc import Iterator
from typing import Any

from mcp_critic.model.patterns import lazy
from mcp_critic.model.values import strings_in
from mcp_critic.probes.arguments.choices import UNKNOWN_NUMBER
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import (
    call_with,
    change_one,
    experiment,
    remember,
    subjects,
    writers,
)
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, around_a_repeat, checked, has, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import ABSENT, Slot, least_numbers, with_stem
from mcp_critic.probes.state.snapshots import Change, View
from mcp_critic.probes.traces import promises
from mcp_critic.rules.rule import Rule

_MOST_FAILURES = 8
_MOST_TAKEN = 4
_MOST_STEPS = 2
_MOST_SHOWN = 6
_HUGE = (999_999, 9_999, 999)
LONG_TEXT = "word " * 700
_A_CODE = lazy(r"(?=.*\d)(?!\d+$)[\w.-]{5,40}")
FAILED = "It reported a failure, but had changed the data."


def not_a_dry_run(flag: Slot) -> str:
    return f"With `{flag.name}`, it changed the data all the same."


def alteration(change: Change, records: list[Record], *, counts_gains: bool = True) -> list[Result] | None:
    """Before, call and after for the first thing that the call changed."""
    for record in records:
        differences = (difference for difference in change.differences(record) if difference.is_of_the_data)
        if what := next(iter(change.losses(record)), None) or next(differences, None):
            return around(change, what)
    for word, after in _words_gained(change) if counts_gains else ():
        if before := change.before.twin_of(after):
            return [checked(before, lacks(word)), checked(change.result), checked(after, lacks(word))]
    return None


def _words_gained(change: Change) -> Iterator[tuple[str, View]]:
    """What the call was given, and a reader now shows. A code or a version can hold no marker, and counts as it is."""
    callers = tokens_in([value for slot, value in change.values.items() if field_hints.may_say_who_calls(slot.field)])
    for token in sorted(change.gains() & tokens_in(change.result.call.arguments) - callers):
        yield token, next(view for view in change.after if token in view.tokens)
    for text in (text for text in strings_in(change.result.call.arguments) if _A_CODE.fullmatch(text)):
        if not any(view.result.reply.shows(text) for view in change.before):
            showing = (view for view in change.after if view.result.reply.shows(text))
            yield from ((text, view) for view in showing if view.result.worked and not view.may_have_a_past)


def _is_noted_as_failed(change: Change) -> bool:
    """Whether what the call was given is now shown as declined or failed."""
    gained = change.gains() & tokens_in(change.result.call.arguments)
    new = (entry for view in change.after for entry in view.entries if gained & tokens_in(entry.text))
    return any(hints.A_FAILURE.search(f"{entry.location} {entry.text}") for entry in new)


async def expect_no_change(
    model: Model, change: Change, records: list[Record], rule: Rule, message: str, *, counts_gains: bool = True
) -> bool:
    """Whether nothing changed. Otherwise it is held against the call's tool."""
    tool = change.result.call.tool
    counts_gains &= not (message == FAILED and hints.NOTES_A_FAILURE.search(model.session.operations[tool].description))
    counts_gains &= not (message == FAILED and _is_noted_as_failed(change))
    if results := alteration(change, records, counts_gains=counts_gains):
        touched = list(filter(change.touches, records))
        for record in touched:
            record.is_intact = False
        await accuse(model, rule, tool, message, results, [*records[:_MOST_SHOWN], *touched[:_MOST_SHOWN]])
        return False
    for before, after in list(change.pairs(records[0]))[:1]:
        expect = list(map(has, sorted(before.tokens_of(records[0]) & after.tokens)))
        results = [records[0].creation, checked(before, *expect), checked(change.result), checked(after, *expect)]
        await note_held(model, tool, results)
    return True


def _spoilers(form: Form, keys: list[Slot], token: str) -> Iterator[dict[Slot, Any]]:
    """Values that a tool may refuse only after it has begun."""
    for slot in reversed(form.slots):
        if slot not in keys and slot.takes_words and promises.refusals(form, promises.OVER_A_LIMIT):
            yield {slot: f"{token} {LONG_TEXT}"}
        # It was seen to refuse a made-up text, which then may have to name something.
        if slot not in keys and slot in form.refused and slot.shape == "text":
            yield {slot: slot.value(0, token)}
        if slot in keys[1:] or (slot.field.is_reference and slot not in keys):
            yield {slot: slot.unknown}
        elif slot.field.kind == "boolean" and slot.is_required and hints.deletes(form.operation):
            yield {slot: False}
        elif slot not in keys and slot.shape == "choice":
            yield {slot: ABSENT}
        elif slot not in keys and slot.shape == "date":
            # As for an end that comes before the start.
            yield from ({slot: f"1999{slot.value(0, '')[4:]}"}, {slot: ABSENT})
        elif slot not in keys and slot.shape == "number":
            yield from ({slot: next(filter(slot.takes, _HUGE), UNKNOWN_NUMBER)}, {slot: -UNKNOWN_NUMBER})
        elif slot not in keys and slot.shape == "text" and len(form.slots) > len(keys) + 1:
            yield {slot: ABSENT if "@" in str(slot.plain) else ""}


def _is_needed_to_go_ahead(slot: Slot) -> bool:
    """A `confirm` that isn't said to be only for some records."""
    said = f"{slot.field.prose} {slot.field.operation.said}"
    is_conditional = re.search(r"(?i)\b(if|when|optional|skip|prompt|ignored|deprecated|for an?)\b", said)
    return slot.stem == "confirm" and slot.default is False and not is_conditional


def _is_refused_early(changes: dict[Slot, Any]) -> bool:
    """What breaks the schema seldom reaches a tool's own code."""
    return not all(slot.takes(value) for slot, value in changes.items())


async def _ask_for_a_preview(model: Model, subject: Kind | Mutator, keys: list[Slot]) -> None:
    form = subject.form
    for slot in (slot for slot in form.slots if field_hints.is_dry_run(slot.field)):
        # With a large number to keep, there is nothing to do.
        least = least_numbers(own for own in form.slots if own not in keys)
        for numbers in [{}, least] if least else [{}]:
            if outcome := await call_with(model, subject, numbers | {slot: True}):
                await expect_no_change(model, *outcome, rules.argument_ignored, not_a_dry_run(slot))
        if isinstance(subject, Mutator) and not subject.has_effect:
            await _preview_with_stored_texts(model, subject, slot)
    for slot in filter(_is_needed_to_go_ahead, form.slots if hints.deletes(form.operation) else ()):
        if outcome := await call_with(model, subject, {slot: False}):
            message = f"With `{slot.name}` false, it changed the data all the same."
            await expect_no_change(model, *outcome, rules.argument_ignored, message, counts_gains=False)


async def _preview_with_stored_texts(model: Model, mutator: Mutator, flag: Slot) -> None:
    """A call that we never saw at work may pick what belongs to its record by a text, as a find and replace does."""
    picker = next((slot for slot in mutator.fields if slot.is_required and slot.shape == "text"), None)
    if not (picker and (target := await model.create(mutator.kind)) and (aimed := model.aim(mutator.keys, target))):
        return
    owned = await model.belongings(target)
    texts = [value for record in owned for value in record.values.values() if tokens_in(value) and picker.takes(value)]
    for text in texts[:_MOST_TAKEN]:
        values = aimed[0] | model.required_values(mutator, target) | {picker: text, flag: True}
        change = await model.change(mutator.form, values, aimed[1], owned)
        if not await expect_no_change(model, change, [*owned, target], rules.argument_ignored, not_a_dry_run(flag)):
            return


async def _try_without_effect(model: Model, subject: Kind | Mutator) -> None:
    form, keys = subject.form, list(subject.keys if isinstance(subject, Mutator) else subject.references)
    await _ask_for_a_preview(model, subject, keys)
    spoilers = sorted(_spoilers(form, keys, model.token(model.caller.new_marker())), key=_is_refused_early)
    for changes in spoilers[:_MOST_FAILURES]:
        outcome = await call_with(model, subject, changes)
        has_failed = outcome and outcome[0].result.is_an_error
        if outcome and has_failed and not await expect_no_change(model, *outcome, rules.collateral_change, FAILED):
            break
    if isinstance(subject, Mutator) and subject.has_effect and not subject.after:
        await _call_too_late(model, subject)
        await _take_anothers_value(model, subject)
        await _take_anothers_place(model, subject)
    if hints.is_idempotent(form.operation):
        await _repeat(model, subject)
        if isinstance(subject, Mutator) and subject.has_effect and not subject.text_edits:
            texts = [slot for slot in subject.fields if slot.is_planted and slot not in subject.works_with]
            for text in texts[:1]:
                await _repeat(model, subject, text)
    elif (
        isinstance(subject, Mutator)
        and subject.has_effect
        and not subject.fields
        and hints.sets_a_state(form.operation)
    ):
        await _set_twice(model, subject)


async def _take_anothers_value(model: Model, mutator: Mutator) -> None:
    """A field may have to be unique, which a server finds out only when it looks at the other records."""
    edits = mutator.text_edits
    if len(mutator.fields) < 2 or not edits or not (other := await model.create(mutator.kind)):
        return
    other.is_intact = False
    taken = {slot: other.values[field] for slot, field in edits if field in other.values}
    for slot in list(taken)[:_MOST_TAKEN]:
        if not (outcome := await call_with(model, mutator, {slot: taken[slot]})):
            return
        change, records = outcome
        if change.result.is_an_error and (results := alteration(change, records)):
            await accuse(model, rules.collateral_change, change.result.call.tool, FAILED, results, [*records, other])
            return
        records[0].is_copied = other.is_copied = True


async def _take_anothers_place(model: Model, mutator: Mutator) -> None:
    """Some fields may have to be unique together, as a room and a day. The call is refused, or both records stay."""
    operation = mutator.form.operation
    if len(mutator.fields) < 2 or hints.may_replace(operation) or not (other := await model.create(mutator.kind)):
        return
    target, shown = await model.create(mutator.kind, other.parent), (await model.snapshot(other)).showing(other)
    if not (target and shown and (aimed := model.aim(mutator.keys, target))):
        return
    target.is_intact = other.is_intact = False
    taken = {slot: _value_of(other, slot, shown[0]) for slot in mutator.fields if not other.kind.is_named_by(slot)}
    taken = {slot: value for slot, value in taken.items() if value is not None and slot.takes(value)}
    # Each keeps a text by which it can be told from the other.
    spare = [slot for slot in taken if tokens_in(taken[slot]) and not slot.is_required][1:][-1:]
    values = model.required_values(mutator, target) | {slot: taken[slot] for slot in taken if slot not in spare}
    change = await model.change(mutator.form, aimed[0] | values, aimed[1], [other])
    target.is_copied = other.is_copied = True
    if change.result.is_an_error:
        await expect_no_change(model, change, [target, other], rules.collateral_change, FAILED, counts_gains=False)
    elif taken and not hints.merges(operation):
        for loss in [loss for loss in change.losses(other) if loss.token not in tokens_in(list(values.values()))][:1]:
            message = "Given the values of another record, it replaced that record."
            await accuse(model, rules.collateral_change, operation.name, message, around(change, loss), [other, target])


def _value_of(record: Record, slot: Slot, view: View) -> Any:
    """What the record was given for that field, or else what the server chose."""
    if field := with_stem(record.values, slot.stem.removeprefix("new_")):
        return record.values[field]
    return member.value if (member := view.member(record, slot.stem)) and not slot.field.is_reference else None


async def _call_too_late(model: Model, mutator: Mutator) -> None:
    """A record that has been issued or closed may refuse a change, and then stays as it is."""
    steps = (own for own in model.layout.mutators if own.kind is mutator.kind and own is not mutator)
    steps = (own for own in steps if own.has_effect and not (own.removes or own.after or own.text_edits))
    for step in sorted(steps, key=lambda own: len(own.fields))[:_MOST_STEPS]:
        record = await model.create(mutator.kind)
        if not (record and await model.prepare(step, record) and (aimed := model.aim(mutator.keys, record))):
            return
        slots = [slot for slot in mutator.fields if slot.is_required] or [
            slot for slot in mutator.fields if slot.is_planted
        ]
        values = {slot: model.new_value(mutator.form, slot, record) for slot in slots}
        change = await model.change(mutator.form, aimed[0] | values, aimed[1], ())
        if change.result.is_an_error:
            await expect_no_change(model, change, [record], rules.collateral_change, FAILED)


async def _set_twice(model: Model, mutator: Mutator) -> None:
    """A tool that marks a record as something doesn't unmark one that is so already."""
    if not (outcome := await change_one(model, mutator, [])):
        return
    first, records = outcome
    second = await model.change(mutator.form, first.values, records, ())
    records[0].is_intact = False
    was = {own.old.location: own.old.value for own in first.differences(records[0]) if own.is_of_the_data}
    for undone in [own for own in second.differences(records[0]) if (own.old.location, own.new) in was.items()][:1]:
        results = [checked(first.result), *around(second, undone)]
        await accuse(
            model,
            rules.collateral_change,
            second.result.call.tool,
            "A second, equal call undid the first.",
            results,
            records,
        )


async def _repeat(model: Model, subject: Kind | Mutator, *more: Slot) -> None:
    """The second of two equal calls changes nothing more. `more` are optional slots to fill too."""
    if isinstance(subject, Mutator):
        usable = [slot for slot in subject.fields if slot.shape != "fixed"]
        slots = (
            subject.works_with if subject.has_effect else [slot for slot in usable if slot.is_required] or usable[:1]
        )
        if not (outcome := await change_one(model, subject, [*slots, *more])) or not outcome[0].result.worked:
            return
        first, records = outcome
        remember(first, subject, records[0])
        values, named = first.values, records
    elif record := await model.create(subject):
        aimed = model.aim(subject.references, record.parents[0]) if record.parents else None
        values, records, named = (aimed[0] if aimed else {}) | record.values, [record], [record, *record.parents]
    else:
        return
    others = model.neighbors(records[0])
    second = await model.change(subject.form, values, named, others)
    message = "It says that it is idempotent, but a second, equal call changed the data again."
    if await expect_no_change(model, second, [*records, *others], rules.collateral_change, message):
        await _count_again(model, second, records, message)
    records[0].is_intact = False


async def _count_again(model: Model, second: Change, records: list[Record], message: str) -> None:
    for token in sorted(tokens_in(second.result.call.arguments), key=lambda own: (records[0].marker not in own, own)):
        for before, after in second.pairs(records[0]):
            if 0 < before.times(token) < after.times(token):
                results = around_a_repeat(before, second.result, after, token)
                await accuse(model, rules.collateral_change, second.result.call.tool, message, results, records)
                return


NO_EFFECT = Property(
    name="no_effect",
    holds_when="A dry run, and a call that reports a failure, change nothing. A call that is said to be idempotent, "
    "made twice, equals one.",
    applies_to=subjects(writers),
    experiment=experiment(_try_without_effect),
    rule=rules.collateral_change,
    other_rules=(rules.argument_ignored,),
    surroundings=("isolated",),
    look_alikes=("a history that notes the failed call", "a version or a time that moves on"),
)
