"""Calls that name no record, but say which ones they mean or that they are a dry run."""

import re
from typing import Any

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import expect_no_change, not_a_dry_run
from mcp_critic.probes.behavior.properties.state.shared import experiment, in_each_state, subjects, writers
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record
from mcp_critic.probes.state.slots import Slot, least_numbers, with_stem
from mcp_critic.probes.state.snapshots import Change
from mcp_critic.probes.traces import promises

_MOST_WATCHED = 12
_LARGE = 9999
_SWEEPS = lazy(
    r"(?i)\W*(permanently )?(delete|remove|clear|empty|purge|sweep|prune|clean)(?!.*\b(includ|even|whether|both))"
)
_UNDER_WAY = lazy(r"(?i)(in|on).?(progress|hold|review)|doing|blocked|waiting|paused")
_AN_END = lazy(r"(?i)trash|(?<![a-z])(bin|done)(?![a-z])|completed|finished|archived|closed|cancel+ed")


def _bulk_writers(layout: Layout) -> list[Form]:
    """Also one that needs no more than a date, and had no effect when it was given a record's text."""
    idle = {
        own for own in layout.mutators if not own.has_effect and all(slot.shape == "date" for slot in own.form.required)
    }
    known = {each.form.operation for each in writers(layout) if each not in idle}
    known |= {reader.form.operation for reader in layout.readers}
    return [form for form in layout.forms if form.operation not in known and not hints.says_it_reads(form.operation)]


async def _call_without_a_key(model: Model, form: Form) -> None:
    if form.operation.name in model.caller.retired or not model.layout.kinds:
        return
    for slot in (slot for slot in form.slots if field_hints.is_dry_run(slot.field)):
        watched = await in_each_state(model, model.layout.mutators)
        watched += [own for own in model.records if not (own.is_copied or own in watched)][-_MOST_WATCHED:]
        watched += [record for record in model.records if record.writes and record not in watched][:_MOST_WATCHED]
        # Far from today, a date takes in every record or none. So does a threshold at one of its ends.
        values = {own: own.value(0, "") for own in form.required if own.shape == "date"} | {slot: True}
        for numbers in _ends_of(form):
            change = await model.change(form, values | numbers, [], watched)
            if watched and change.result.worked:
                touched = sorted(watched, key=lambda own: not change.touches(own))[:3]
                await expect_no_change(model, change, touched, rules.argument_ignored, not_a_dry_run(slot))
    if hints.deletes(form.operation):
        await _delete_by_a_field(model, form)
    opening = re.split(r"[.;]", form.operation.said)[0] if not form.operation.action else ""
    if not form.required and _SWEEPS.match(opening or repr(form)) and (state := _AN_END.search(f"{form!r} {opening}")):
        await _sweep_beside_a_new_record(model, form, state[0].lower())


def _ends_of(form: Form) -> list[dict[Slot, Any]]:
    """Its numbers as they are by default, then each at its least, and then each at its greatest."""
    numbers = [slot for slot in form.slots if slot.shape == "number"]
    greatest = {slot: slot.field.schema.get("maximum", _LARGE) for slot in numbers}
    return [{}, least_numbers(numbers), greatest] if numbers else [{}]


async def _sweep_beside_a_new_record(model: Model, form: Form, state: str) -> None:
    """What empties the trash, or clears what is done, spares a record that was just made."""
    for kind in model.layout.kinds[:1]:
        bare = kind.without("choice", "flag", "date")
        if not (record := await model.create(kind, None, bare)) or any(
            state in str(own) for own in record.values.values()
        ):
            return
        steps = await in_each_state(model, (own for own in model.layout.mutators if own.kind is kind and not own.after))
        change = await model.change(form, {}, [], [record, *steps])
        record.is_intact = False
        await _spares_what_waits(model, change, steps)
        for loss in change.losses(record)[:1] if not change.after.showing(record) else ():
            message = (
                "It also removed a new record, though it is said to take only those that are finished or discarded."
            )
            tool, results = form.operation.name, around(change, loss)
            await accuse(model, rules.collateral_change, tool, message, results, [record], needs_every_write=True)


async def _spares_what_waits(model: Model, change: Change, records: list[Record]) -> None:
    """A record that is shown as under way or on hold is not finished, whatever else may count as that."""
    said = model.session.operations[change.result.call.tool].description
    for loss in [loss for own in records for loss in change.losses(own)[:1] if not change.after.showing(own)]:
        state = next(filter(None, (loss.before.member(loss.record, stem) for stem in ("status", "state"))), None)
        step = loss.record.writes[0].call
        # One that is archived by a flag keeps its state.
        is_ended = _AN_END.search(f"{step.tool} {step.arguments}") or hints.HIDDEN.search(step.tool)
        is_under_way = state and _UNDER_WAY.fullmatch(str(state.value)) and not is_ended
        if state and is_under_way and not promises.mentions(said, [str(state.value)]):
            message = f"It also removed a record that is {state.value}, though it is said to take finished ones."
            tool, results = change.result.call.tool, around(change, loss)
            await accuse(
                model, rules.collateral_change, tool, message, results, [loss.record], needs_their_changes=True
            )


async def _delete_by_a_field(model: Model, form: Form) -> None:
    """It takes the records that have that value, and spares the others."""
    for kind in model.layout.kinds:
        slot = next(
            (slot for slot in form.slots if slot.shape == "choice" and with_stem(kind.form.slots, slot.stem)), None
        )
        field = with_stem(kind.form.slots, slot.stem) if slot else None
        records = [record for _ in range(2) if slot and (record := await model.create(kind))]
        if not (slot and field and records[1:]) or not slot.takes(value := records[0].values.get(field)):
            continue
        before = await model.snapshot(None, records)
        result = await model.write(form, {slot: value})
        change = Change(before, {slot: value}, result, await model.again(before))
        for record in model.records:
            record.is_intact = False
        for loss in (
            change.losses(records[1])[:1]
            if records[1].values.get(field) != value and not field_hints.A_THRESHOLD.search(slot.field.prose)
            else ()
        ):
            message = f"It also removed a record with another `{slot.name}`."
            await accuse(model, rules.collateral_change, form.operation.name, message, around(change, loss), records)
        return


BULK = Property(
    name="bulk",
    holds_when="A call on many records at once changes none in a dry run, and deletes only those that it describes.",
    applies_to=subjects(_bulk_writers),
    experiment=experiment(_call_without_a_key),
    rule=rules.collateral_change,
    other_rules=(rules.argument_ignored,),
    surroundings=("isolated",),
    look_alikes=("a value that is described as a threshold",),
)
