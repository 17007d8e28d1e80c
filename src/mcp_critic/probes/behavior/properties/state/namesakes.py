"""Whether records are kept apart whose names differ in only one part, such as the namespace."""

from collections.abc import Iterator

from mcp_critic.analysis.fields import IDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import are_one, experiment, subjects, variants
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Change, Snapshot


def _parts(layout: Layout) -> Iterator[tuple[Kind, Slot]]:
    """Each part of a name that one reader takes together with another."""
    for kind in layout.kinds:
        getters = (reader for reader in layout.readers if reader.kind is kind and not reader.searches)
        together = {wanted.key for reader in getters if len(reader.keys) > 1 for wanted in reader.keys.values()}
        parts = [slot for slot in kind.fields if f"given {slot.stem}" in together and slot.shape == "text"]
        yield from ((kind, slot) for slot in (*kind.scopes, *(parts if parts[1:] else ())))


async def _work_on_a_namesake(model: Model, subject: tuple[Kind, Slot]) -> None:
    """The bystander is the one that the readers are asked about."""
    kind, part = subject
    if not ((record := await model.create(kind)) and (aimed := await model.references(kind, record.parent))):
        return
    record.is_intact = False
    choices = (choice for choice in part.choices if choice != part.plain)
    other = next(choices, None) or part.value(0, model.token(model.caller.new_marker()))
    values = aimed[0] | model.values_for(kind, model.caller.new_marker()) | record.name | {part: other}
    # An optional part that no reader takes with the name may be a plain field, which a second call updates.
    readers = (own for own in model.layout.readers if own.kind is kind and not own.searches)
    is_a_part = any(slot.name == part.name for reader in readers for slot in reader.form.slots)
    if not (is_a_part and await _spares_it(model, kind.form, values, record, part)):
        return
    mutators = (own for own in model.layout.mutators if own.kind is kind and own.has_effect and not own.after)
    by_name = [own for own in mutators if all(wanted.key.startswith("given ") for wanted in own.keys.values())]
    for mutator in by_name:
        slot = next((own for own in mutator.form.slots if own.name == part.name), None)
        if slot and (keys := model.aim(mutator.keys, record)):
            await model.write(kind.form, values, record.parents)
            fields = model.required_values(mutator, record)
            fields = {
                own: model.token(model.caller.new_marker()) if tokens_in(value) else value
                for own, value in fields.items()
            }
            if not await _spares_it(model, mutator.form, keys[0] | fields | {slot: other}, record, part):
                return
    for form in (form for form in model.layout.forms if hints.deletes(form.operation)):
        slot = next((own for own in form.slots if own.name == part.name), None)
        is_for_it = part.name in form.operation.own_part if form.operation.action else part in kind.scopes
        if slot and is_for_it and form.required in ([], [slot]):
            is_exact = isinstance(part.default, str) and not hints.MATCHES_LOOSELY.search(slot.field.prose)
            # With a name that the record's own begins with, too.
            for name in [other, *filter(None, [part.default[:-1]] if is_exact else ())]:
                await _spares_it(model, form, {slot: name}, record, part)


async def _spares_it(model: Model, form: Form, values: Values, record: Record, part: Slot) -> bool:
    before, earlier = await model.snapshot(record), model.writes[-1]
    result = await model.write(form, values, record.parents)
    change, tool = Change(before, dict(values), result, await model.again(before)), form.operation.name
    for loss in change.losses(record)[:1]:
        message = f"It also changed a record of the same name in another `{part.name}`."
        setup = [record.creation, earlier]
        return not await accuse(model, rules.collateral_change, tool, message, around(change, loss), [], setup=setup)
    for old, new in list(change.pairs(record))[:1] if result.worked else ():
        kept = has(max(old.tokens_of(record)))
        await note_held(model, tool, [record.creation, checked(old, kept), result, checked(new, kept)], "frame")
    return True


def _children(layout: Layout) -> Iterator[Kind]:
    """The kinds whose records are named only together with their parent."""
    for kind in (kind for kind in layout.kinds if len(kind.references) == 1 and not hints.copies(kind.form.operation)):
        keys = [wanted.key for own in layout.mutators if own.kind is kind for wanted in own.keys.values()]
        if any(key.startswith("parent ") for key in keys) or hints.may_replace(kind.form.operation):
            yield kind


async def _needs_the_parent(model: Model, mutator: Mutator) -> bool:
    """Among the arguments of several actions, the parent may be for others. Then this one works without it."""
    parents = [
        slot for slot, wanted in mutator.keys.items() if wanted.key.startswith("parent ") and not slot.is_required
    ]
    if not (parents and mutator.form.operation.action) or any(slot.default for slot in parents):
        return True
    record = await model.create(mutator.kind, await model.new_parent(mutator.kind))
    if not (record and (aimed := model.aim(mutator.keys, record))):
        return False
    record.is_intact = False
    values = {slot: key for slot, key in aimed[0].items() if slot not in parents}
    return not (await model.write(mutator.form, values | model.required_values(mutator, record), aimed[1])).worked


async def _work_on_a_cousin(model: Model, kind: Kind) -> None:
    """Each is the first in a new parent, so the two have the same number. They are given the same name too."""
    parents = [await model.new_parent(kind) for _ in range(2)]
    if not (all(parents) and (other := await model.create(kind, parents[0]))):
        return
    name = next((slot for slot in kind.fields if slot.shape == "text" and slot.is_required), None)
    # With an id that exists, a tool that creates or updates means that very record.
    name = None if name and name.field.head in IDS and hints.may_upsert(kind.form.operation) else name
    before = Snapshot([view for view in await model.snapshot(other) if view.record in other.lineage])
    before = Snapshot([view for view in before if not view.reader.searches])
    target = await model.create(kind, parents[1], {name: other.values[name]} if name else None)
    for record in filter(None, (*parents, other, target)):
        record.is_intact = False
    mutators = [own for own in model.layout.mutators if own.kind is kind and own.has_effect and not own.after]
    # Two parents may share one record, such as a tag.
    mutators = [own for own in mutators if target and not are_one(model, own, other, target)]
    mutators = [own for own in mutators if await _needs_the_parent(model, own)]
    for mutator in (None, *sorted(mutators, key=lambda own: own.removes)) if target else ():
        assert target
        if mutator and (aimed := model.aim(mutator.keys, target)):
            slots = next((own for own in variants(mutator) if own), [])
            values = {slot: model.new_value(mutator.form, slot, target) for slot in slots}
            await model.write(mutator.form, aimed[0] | values, aimed[1])
        change = Change(before, {}, model.writes[-1], await model.again(before))
        differences = (own for own in change.differences(other) if own.is_of_the_data)
        if what := next(iter(change.losses(other)), None) or next(differences, None):
            message, tool = (
                "It also changed a record of the same name or number in another parent.",
                change.result.call.tool,
            )
            await accuse(model, rules.collateral_change, tool, message, around(change, what), [other, target])
            return


COUSINS = Property(
    name="cousins",
    holds_when="A call on a record in one parent leaves alone the one of the same name or number in another.",
    applies_to=subjects(_children),
    experiment=experiment(_work_on_a_cousin),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("a rank or a count that follows from all records",),
)
NAMESAKES = Property(
    name="namesakes",
    holds_when="A call on a record leaves alone one of the same name in another namespace, project or folder.",
    applies_to=subjects(_parts),
    experiment=experiment(_work_on_a_namesake),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("a name that must be unique across all namespaces",),
)
