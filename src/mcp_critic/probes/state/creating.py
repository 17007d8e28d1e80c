"""Finding values with which an operation creates a record, and then another."""

import re

from mcp_critic.probes.state import field_hints
from mcp_critic.probes.state.bounds import as_refused
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import named_in

_MOST_TRIED = 6
_MOST_CHOOSERS = 3


async def first_record(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """With every field set. If that is refused, the fields that are to blame are found one by one."""
    form = kind.form
    # Which places there are depends on the records before it.
    places = {slot for slot in form.optional if field_hints.is_a_place(slot.field)}
    form.refused = {*places}
    if record := await model.create(kind, parent):
        return record
    if record := await _keep_to_its_bounds(model, kind, parent) or await _follow_the_refusals(model, kind, parent):
        return record
    form.refused = {*places}
    form.modest = {slot for slot in form.slots if slot.shape == "date"}
    if form.modest and (record := await model.create(kind, parent)):
        return record
    form.modest = set()
    doubtful = [
        slot for slot in form.slots if slot not in kind.references and not (slot.is_required and slot.is_planted)
    ]
    # Left plain, a start and an end would be the same.
    times = {slot for slot in doubtful if slot.shape in ("date", "time")}
    # The fields that an action needs are optional in the schema that it shares.
    for kept in (set(), {slot for slot in doubtful if slot.is_planted}) if form.operation.action else (set(), times):
        form.refused = {*doubtful} - kept | places
        if form.refused and (record := await model.create(kind, parent)):
            break
    # A number that is taken only now and then would cast doubt on each field that is tried after it.
    doubtful.sort(key=lambda slot: slot.shape == "number")
    for slot in (
        [slot for slot in doubtful if slot in form.refused - places and slot.shape != "fixed"] if record else ()
    ):
        form.refused.discard(slot)
        wider = await model.create(kind, parent)
        if not wider and slot.shape in ("number", "date"):
            form.modest.add(slot)
            # The tries so far may have used up the parent's stock.
            parent = parent and await model.new_parent(kind)
            # It may take some of the small numbers, and not others.
            wider = await model.create(kind, parent) and await model.create(kind, parent)
        form.refused |= set() if wider else {slot}
        record = wider or record
    if record is None:
        form.refused = set()
    return record


async def _keep_to_its_bounds(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """A refusal may tell a field's range or choices. The other tools for such records have those too."""
    known = {own.form.operation for own in model.layout.kinds}
    alike = [own for own in model.layout.forms if own.operation.nouns & kind.nouns and own.operation not in known]
    for _ in range(_MOST_TRIED):
        if not (model.writes and (told := as_refused(kind.fields, model.writes[-1].complaint))):
            break
        slot, keywords = told
        for form in (kind.form, *alike):
            form.bound(slot.name, slot.field.kind, keywords)
        if record := await model.create(kind, parent):
            return record
    return None


async def _follow_the_refusals(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """Send the fields that a refusal names if they were left out. For an action, leave out those that were sent."""
    form = kind.form
    for _ in range(_MOST_TRIED):
        said = model.writes[-1].complaint if model.writes else ""
        named = {*named_in(form.optional, said)}
        named -= {slot for slot in named if slot.field.is_reference or field_hints.is_a_place(slot.field)}
        unsent, sent = named - {*kind.fields} - form.refused, named & {*kind.fields} - form.needed
        if not (unsent or (sent and form.operation.action)):
            break
        form.needed |= unsent
        form.refused |= set() if unsent else sent
        if record := await model.create(kind, parent):
            return record
    return None


async def with_the_other_end(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """A refusal that quotes one of our texts, and not the key beside it, may want another such key there."""
    if len(kind.references) != 1 or not model.writes or model.writes[-1].call.tool != kind.form.operation.name:
        return None
    refused, (wanted,) = model.writes[-1], kind.references.values()
    quoted = tokens_in(refused.complaint)
    slots = [own for own in kind.form.required if len(own.field.location) == 1 and own.shape == "text"]
    named = [own for own in slots if quoted & tokens_in(refused.call.arguments.get(own.name))]
    if len(named) != 1 or named[0] in kind.references or not slots[2:]:
        return None
    kind.references = kind.references | {named[0]: wanted}
    return await first_record(model, kind, parent)


async def second_record(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """It may refuse what the first took: the same code, another large number, or an optional field."""
    second = await another_record(model, kind, parent) or await _count_up(model, kind, parent)
    second = second or await with_small_numbers(model, kind, parent)
    if not second and kind.form.optional:
        kind.form.refused |= {slot for slot in kind.form.optional if not (slot.is_planted or slot in kind.references)}
        second = await model.create(kind, parent)
    return second


async def with_small_numbers(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """A large one may use up a stock, or be a number of nights that runs into the next booking."""
    numbers = {slot for slot in kind.fields if slot.shape == "number"} - kind.form.modest
    kind.form.modest |= numbers
    return await model.create(kind, parent) if numbers else None


async def another_record(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """If it is refused, some of its choices may be: a sale needs a purchase first. Those are then left out."""
    form, record = kind.form, await model.create(kind, parent)
    slots = (slot for slot in kind.fields if slot.choices[1:] and slot not in {*form.refused, *form.choices})
    for slot in [] if record else list(slots)[:_MOST_CHOOSERS]:
        others = {own: own.plain for own in kind.fields if own.choices}
        made = [
            (value, await model.create(kind, parent, others | {slot: value})) for value in slot.choices[:_MOST_TRIED]
        ]
        if (taken := [value for value, own in made if own]) and len(taken) < len(made):
            form.choices[slot] = taken
    return record or (await model.create(kind, parent) if form.choices else None)


async def _count_up(model: Model, kind: Kind, parent: Record | None) -> Record | None:
    """A value with a syntax of its own, such as a network or a version, may have to differ from the last record's."""
    form = kind.form
    same = (slot for slot in kind.fields if isinstance(slot.plain, str) and form.value(slot, 0, "") == slot.plain)
    ways = [(slot, nth) for slot in same for nth in reversed(range(len(re.findall(r"\d+", slot.plain))))]
    for slot, nth in ways[:_MOST_TRIED]:
        form.counted = {slot: nth}
        if await model.create(kind, parent) and (record := await model.create(kind, parent)):
            return record
    form.counted = {}
    return None
