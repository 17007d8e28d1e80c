"""Whether a record's history, asked for its last few entries, shows the newest."""

import asyncio
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, rewrite, subjects
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints, paging
from mcp_critic.probes.state.claims import accuse, checked, has, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in
from mcp_critic.probes.state.references import plans
from mcp_critic.probes.state.slots import TURNS_A_YEAR, Slot, with_stem
from mcp_critic.probes.state.snapshots import Reader, View

_ENTRIES = 4
_FEW = 2


def _histories(layout: Layout) -> Iterator[tuple[Form, Slot]]:
    """These are no readers of the model, since they go on showing what a change has taken away."""
    for form in (form for form in layout.forms if layout.kinds and layout.keeps_the_past(form)):
        yield from ((form, slot) for slot, is_a_tail in paging.end_slots(form) if is_a_tail)


async def _add_to_its_past(model: Model, record: Record, nth: int) -> Result | None:
    """By an entry of its own, by a change of an amount with a reason, by an edit, or by setting it again."""
    layout, kind = model.layout, record.kind
    if child := next(
        (own for own in layout.kinds if own.parent is kind and not hints.copies(own.form.operation)), None
    ):
        # The latest may be meant by date.
        dates = {slot: child.form.value(slot, nth * TURNS_A_YEAR, "") for slot in child.fields if slot.shape == "date"}
        return made.creation if (made := await model.create(child, record, dates)) else None
    for mutator in (own for own in layout.mutators if own.kind is kind and own.has_effect and not own.after):
        reasons = [slot for slot in mutator.fields if slot.shape == "text" and not with_stem(kind.fields, slot.stem)]
        has_an_amount = any(slot.shape == "number" and slot.is_required for slot in mutator.fields)
        if reasons and has_an_amount and not mutator.removes and (aimed := model.aim(mutator.keys, record)):
            values = model.required_values(mutator, record) | {reasons[0]: model.token(model.caller.new_marker())}
            return await model.write(mutator.form, aimed[0] | values, aimed[1])
    return await rewrite(model, record)


async def _past_of(model: Model, form: Form) -> tuple[Reader, Record | None, list[Result]]:
    """That of one record, or else that of the whole store, in which new records are the entries."""
    plan = next(iter(plans(form, [own for own in await model.samples() if not own.parents])), None)
    if plan and (record := await model.create(plan.kind)):
        record.is_intact = False
        writes = [write for nth in range(_ENTRIES) if (write := await _add_to_its_past(model, record, nth))]
        return Reader(form, plan.kind, plan.keys), record, writes
    made = [await model.create(model.layout.kinds[0]) for _ in range(0 if form.required else _ENTRIES)]
    return Reader(form), None, [own.creation for own in made if own]


async def _lacks_a_later_one(model: Model, whole: View, slot: Slot) -> bool:
    """The control, since entries from the same second may be in any order."""
    await asyncio.sleep(1)
    if whole.record:
        write = await _add_to_its_past(model, whole.record, _ENTRIES)
    else:
        write = made.creation if (made := await model.create(model.layout.kinds[0])) else None
    now = await model.view(whole.reader, whole.record, {slot: _FEW})
    return bool(write and now and not (tokens_in(write.call.arguments) - whole.tokens) & now.tokens)


async def _read_the_last_few(model: Model, subject: tuple[Form, Slot]) -> None:
    form, slot = subject
    reader, record, writes = await _past_of(model, form)
    if len(writes) < _ENTRIES:
        return
    whole, part = [await model.view(reader, record, values) for values in ({}, {slot: _FEW})]
    if not (whole and part):
        return
    shown = [tokens_in(write.call.arguments) & whole.tokens for write in writes]
    *earlier, newest = (own - set.intersection(*shown) for own in shown)
    if not (all(earlier) and newest):
        return
    results = [*map(checked, writes), checked(whole, has(max(newest))), checked(part, has(max(newest)))]
    if newest & part.tokens:
        await note_held(model, form.operation.name, results)
    elif any(own & part.tokens for own in earlier) and await _lacks_a_later_one(model, whole, slot):
        message = f"With `{slot.name}`, it shows earlier entries, and not the last."
        await accuse(model, rules.wrong_listing, form.operation.name, message, results, filter(None, [record]))


HISTORIES = Property(
    name="histories",
    holds_when="A history that is asked for its last few entries shows the newest.",
    applies_to=subjects(_histories),
    experiment=experiment(_read_the_last_few),
    rule=rules.wrong_listing,
    surroundings=("isolated",),
    look_alikes=("a history that holds only the earlier values",),
)
