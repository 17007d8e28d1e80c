"""An object of any members, such as metadata or a payload. The check of stored values asks this."""

import re
from dataclasses import replace

from mcp_critic.model.names import stems
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import target_for
from mcp_critic.probes.behavior.properties.state.upserts import create_over
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, tokens_in
from mcp_critic.probes.state.slots import Slot

_CONTROL = "seven"
_MEMBERS = {_CONTROL: 7, "zero": 0, "off": False}


def _object_of(member: Slot) -> Slot:
    return replace(member, field=replace(member.field, location=member.field.location[:-1]), companions=())


async def create_with_falsy_members(model: Model, kind: Kind) -> None:
    """Where a reader shows a member that is 7, it shows those that are 0 and false beside it."""
    for slot in [own for own in kind.fields if own.is_made_up and "type" not in own.field.schema][:1]:
        if not (
            record := await model.create(kind, None, {slot.as_member(name): own for name, own in _MEMBERS.items()})
        ):
            return
        record.is_intact = False
        members = (view.member(record, _CONTROL) for view in (await model.snapshot(record)).showing(record))
        shown = [own for own in members if own and own.is_json]
        for name in (name for name in _MEMBERS if shown and not any(own.view.member(record, name) for own in shown)):
            lost = replace(shown[0], location=(*shown[0].location[:-1], name))
            results = [checked(record.creation), checked(lost.view, lost.expecting(_MEMBERS[name]))]
            message = f"It dropped a member of `{slot.object_name}` that was {str(_MEMBERS[name]).lower()}."
            await accuse(
                model, rules.lost_write, kind.form.operation.name, message, results, [record], name="every_field"
            )
            return


def _keeps_the_others(member: Slot) -> bool:
    """In a sentence that names the object. What an upsert merges may be another of its arguments."""
    field = member.field
    about_it = (own for own in re.split(r"[.;]", field.operation.said) if {*field.parent_words} & {*stems(own)})
    said = (field_hints.with_its_object(field), *about_it)
    return field_hints.merges(field) and any("merg" in own.lower() or hints.KEEPS_THE_REST.search(own) for own in said)


async def set_other_members(model: Model, kind: Kind) -> None:
    """A tool that sets members of a record by its name, and says that it keeps the others, does."""
    slots = (own for own in kind.fields if own.is_made_up and own.shape == "text" and _keeps_the_others(own))
    slot = next(slots, None)
    if not (slot and (record := await model.create(kind)) and record.name):
        return
    other = {slot: None, _object_of(slot): {"other": model.token(model.caller.new_marker())}}
    change, made = await create_over(model, record, record.name | other)
    for loss in [own for own in change.losses(record) if made and own.token in tokens_in(record.values[slot])][:1]:
        message = f"It says that it keeps the other `{slot.object_name}`, but dropped one."
        tool, results = kind.form.operation.name, around(change, loss)
        await accuse(model, rules.collateral_change, tool, message, results, [record], name="promise")


async def merge_into_an_object(model: Model, mutator: Mutator) -> None:
    """An object of any members that is said to be merged keeps those that a second call doesn't name."""
    form = mutator.form
    for slot in (slot for slot in mutator.fields if slot.is_made_up and slot.shape == "text"):
        target = await target_for(model, mutator, is_new=True) if field_hints.merges(slot.field) else None
        if not (target and (aimed := model.aim(mutator.keys, target))):
            continue
        target.is_intact = False
        values = aimed[0] | model.required_values(mutator, target) | {slot: model.new_value(form, slot, target)}
        first = await model.change(form, values, aimed[1], ())
        whole = _object_of(slot)
        others = {own: value for own, value in values.items() if own is not slot}
        second = await model.change(form, others | {whole: {"other": model.token(target.marker)}}, aimed[1], ())
        for loss in [own for own in second.losses(target) if own.token in tokens_in(values[slot])][:1]:
            message = f"It says that it merges `{slot.object_name}`, but dropped a member that the call didn't name."
            results = [checked(first.result), *around(second, loss)]
            await accuse(
                model, rules.collateral_change, form.operation.name, message, results, [target], name="promise"
            )
