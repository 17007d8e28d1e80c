"""Calls that take a list: each item counts, and one that fails as a whole has done none of them."""

import re
from typing import Any

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import LONG_TEXT, expect_no_change
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects, variants, writers
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held, says_done
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, least_numbers
from mcp_critic.probes.state.snapshots import Change
from mcp_critic.probes.traces import promises

_SKIPS_DUPLICATES = lazy(r"(?i)duplicate|already exist|unique")
_OF_DUPLICATES = lazy(r"(?i)^(?!.*\b(unknown|missing|invalid|or|fail\w*|errors?)\b).*(duplicate|already)")
_FAILED = "It reported a failure, but had carried out a part of its list."


async def _send_two(model: Model, subject: Kind | Mutator) -> None:
    if isinstance(subject, Kind):
        await _create_two(model, subject)
        await _create_two_rows(model, subject)
        await _refer_to_nothing_second(model, subject)
        await _spoil_the_second(model, subject)
    elif subject.has_effect and next(iter(subject.keys)).list_at is not None:
        await _change_two(model, subject)


def _second_items(values: dict[Slot, Any], like: Slot) -> dict[Slot, Any]:
    """Those of `values` that are in the same list as `like`, as its second item."""
    return {
        slot.as_second_item(): value
        for slot, value in values.items()
        if slot.list_at == like.list_at and slot.item == 0
    }


async def _create_two(model: Model, kind: Kind) -> None:
    """Two items in each list of texts or of objects, and then a new item beside one that exists."""
    if not (earlier := await model.create(kind)):
        return
    lists = {
        slot.list_at: slot
        for slot, value in earlier.values.items()
        if slot.list_at and tokens_in(value) and slot.item == 0
    }
    parent, tool = earlier.parent, kind.form.operation.name
    references = (await model.references(kind, parent) or ({}, []))[0]
    for slot in list(lists.values())[:2]:
        second = _second_items(references | model.values_for(kind, marker := model.caller.new_marker()), slot)
        if not (record := await model.create(kind, parent, second, marker)):
            continue
        record.is_intact = False
        first = tokens_in(record.values[slot])
        token = max(tokens_in([value for own, value in second.items() if own.name == slot.name][:1]))
        snapshot = await model.snapshot(record)
        lists_it = [view for view in snapshot if first & view.tokens and not view.reader.searches]
        is_part_of_it = slot.is_in_a_list or any(view.record is not record for view in lists_it)
        showing = next((view for view in snapshot if token in view.tokens and not view.reader.searches), None)
        if showing and not lists_it and (usual := await model.snapshot(earlier)).showing(earlier):
            lists_it, token = (
                [showing] if usual.tokens_of(earlier) & tokens_in(earlier.values[slot]) else [],
                max(first),
            )
            is_part_of_it, showing = slot.is_in_a_list or showing.record is not record, None
        if showing:
            await note_held(model, tool, [record.creation, checked(showing, has(token))])
        elif lists_it and is_part_of_it and says_done(model, record.creation, record):
            results = [checked(record.creation), checked(lists_it[0], has(token), within=LAG_SECONDS)]
            await accuse(
                model, rules.lost_write, tool, f"Of two items in `{slot.name}`, it kept one.", results, [record]
            )
        values = references | model.values_for(kind, model.caller.new_marker())
        values |= _second_items(references | earlier.values, slot)
        change = await model.change(kind.form, values, earlier.parents, [earlier])
        await _if_it_failed(model, change, [earlier])
        earlier.is_copied, earlier.is_intact = True, False
        if not slot.is_in_a_list and not change.touches(earlier):
            await _send_an_item_twice(model, change, earlier, slot, references)


async def _send_an_item_twice(model: Model, repeat: Change, earlier: Record, slot: Slot, references: Values) -> None:
    """An item that exists already makes no second record, so neither does one that is twice in the same call."""
    kind, token = earlier.kind, max(tokens_in(earlier.values[slot]))
    listing = (pair for pair in repeat.pairs(earlier) if pair[0].record is not earlier and not pair[0].reader.searches)
    before, after = next(listing, (None, None))
    is_promised = _SKIPS_DUPLICATES.search(kind.form.operation.said)
    if not (is_promised and before and after and 0 < before.times(token) == after.times(token)):
        return
    values = model.values_for(kind, marker := model.caller.new_marker())
    record = await model.create(kind, earlier.parent, values | _second_items({**references, **values}, slot), marker)
    if record and (view := await model.view(before.reader, before.record)):
        record.is_intact, twice = False, max(tokens_in(values[slot]))
        if view.times(twice) == 2 * before.times(token):
            once = Expectation(contains=twice, times=before.times(token), ignore_case=True)
            message = "It says that it takes no duplicate, but stored an item twice that was twice in one call."
            results = [checked(record.creation), checked(view, once)]
            await accuse(model, rules.unenforced_rule, record.creation.call.tool, message, results, record.parents)


async def _create_two_rows(model: Model, kind: Kind) -> None:
    """In a list of lists, the outer one gets a second item."""
    slot = next((own for own in kind.fields if own.field.location[1:] == (0, 0) and own.shape == "text"), None)
    if not slot:
        return
    token = model.token(marker := model.caller.new_marker())
    record = await model.create(kind, None, {slot.as_second_item(slot.field.location[:1]): token}, marker)
    for view in (await model.snapshot(record)).showing(record)[:1] if record else ():
        if record and token not in view.tokens and says_done(model, record.creation, record):
            results = [checked(record.creation), checked(view, has(token), within=LAG_SECONDS)]
            message = f"Of two items in `{slot.name}`, it kept one."
            await accuse(model, rules.lost_write, kind.form.operation.name, message, results, [record])


async def _refer_to_nothing_second(model: Model, kind: Kind) -> None:
    """A good item, and then one whose parent doesn't exist."""
    slot = next((slot for slot in kind.references if slot.list_at), None)
    if not (slot and (at := slot.list_at) and (aimed := await model.references(kind, None))):
        return
    values, second = (aimed[0] | model.values_for(kind, model.caller.new_marker()) for _ in range(2))
    second[slot] = slot.unknown
    values |= {own.as_second_item(at): value for own, value in second.items() if own.field.location[: len(at)] == at}
    await _if_it_failed(model, await model.change(kind.form, values, aimed[1], ()), aimed[1])


async def _spoil_the_second(model: Model, kind: Kind) -> None:
    """A good item, and then one that few schemas rule out.

    Its first text is only a space, very long or the same again; or its numbers are 0; or its day doesn't exist.
    """
    texts = (own for own in kind.fields if own.list_at and own.shape == "text")
    slot = next((own for own in texts if own.is_required or own.companions), None)
    if slot and (earlier := await model.some(kind, 1)) and (aimed := await model.references(kind, earlier[0].parent)):
        may_refuse = promises.refusals(kind.form) or hints.ATOMIC.search(kind.form.operation.said)
        fields = [own for own in kind.fields if own.list_at == slot.list_at]
        no_days = {own: "2031-02-30" for own in fields if own.shape == "date"}
        spoilers: list[Values] = [{slot: " "}, {slot: LONG_TEXT}, {slot: None}, least_numbers(fields), no_days]
        for spoiler in filter(None, spoilers if may_refuse else spoilers[:1]):
            values, second = (aimed[0] | model.values_for(kind, model.caller.new_marker()) for _ in range(2))
            spoiled = {own: values[own] if value is None else value for own, value in spoiler.items()}
            values |= _second_items(second | spoiled, slot)
            await _if_it_failed(model, await model.change(kind.form, values, aimed[1], earlier), earlier)


async def _change_two(model: Model, mutator: Mutator) -> None:
    slot, operation = next(iter(mutator.keys)), mutator.form.operation
    for is_spoiled in (False, True):
        first = await model.create(mutator.kind)
        # One call is for one environment or language.
        same = {own: value for own, value in first.values.items() if own.shape == "choice"} if first else {}
        records = list(filter(None, [first, first and await model.create(mutator.kind, first.parent, same)]))
        calls = [(model.aim(mutator.keys, record) or ({}, []))[0] for record in records]
        if len(calls) < 2 or not all(calls):
            return
        # One call can name only one parent.
        if any(calls[1][own].value != key.value for own, key in calls[0].items() if own.list_at != slot.list_at):
            return
        for values, record in zip(calls, records, strict=True):
            slots = next((own for own in variants(mutator) if own), [])
            values |= {own: model.new_value(mutator.form, own, record) for own in slots}
            record.is_intact = False
        if is_spoiled:
            calls[1][slot] = slot.unknown
        change = await model.change(mutator.form, calls[0] | _second_items(calls[1], slot), records, ())
        done = [record for record in records if change.touches(record)]
        if is_spoiled:
            await _if_it_failed(model, change, records)
        elif (
            len(done) == 1
            and (mutator.removes or hints.deletes(operation))
            and says_done(model, change.result, done[0])
        ):
            left = next(record for record in records if record not in done)
            for before, after in list(change.pairs(left))[:1]:
                token = max(before.tokens_of(left))
                results = [
                    checked(before, has(token)),
                    checked(change.result),
                    checked(after, lacks(token), within=LAG_SECONDS),
                ]
                message = "Given two records, it reported success, but one is shown as before."
                await accuse(model, rules.delete_ineffective, operation.name, message, results, records)


async def _if_it_failed(model: Model, change: Change, records: list[Record]) -> None:
    """Unless it reports on each item, which a batch may do under an error too."""
    result = change.result
    description = model.session.operations[result.call.tool].description
    said = result.reply.text[:500]
    # To skip what it has already is no word on any other failure.
    about_it = (
        own for own in re.split(r"[.;\n]", description) if _OF_DUPLICATES.search(said) or not _OF_DUPLICATES.search(own)
    )
    reports_each = any(map(hints.GOES_ON.search, (said, *about_it))) and not hints.ATOMIC.search(description)
    if result.is_an_error and not reports_each:
        await expect_no_change(model, change, records, rules.collateral_change, _FAILED)


BATCHES = Property(
    name="batches",
    holds_when="A call with two items in a list carries out both. If it reports a failure, it has carried out neither.",
    applies_to=subjects(writers),
    experiment=experiment(_send_two),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("a batch that reports on each item", "one that says it skips what it can't do"),
)
