"""Records that belong to another of their own kind, such as subtasks."""

import re
from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.removal import is_as_before
from mcp_critic.probes.behavior.properties.state.shared import experiment, spend, subjects, variants
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, note_held
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Snapshot
from mcp_critic.probes.traces import promises

_OF_DESCENDANTS = r"(?i)\bsub|child|descend|nested|repl(y|ies)|below|under"
_OF_A_CYCLE = lazy(r"(?i)descendant|cycl|circular|own (sub|child)")
_GENERATIONS = 3


def _parent_slot(kind: Kind) -> Slot | None:
    free = (slot for slot in kind.form.optional if slot not in kind.references and not slot.is_in_a_list)
    named = (own for own in free if "parent" in own.field.words or re.match(r"(?i).{0,20}\bparent", own.field.prose))
    return next(named, None)


def _nesting(layout: Layout) -> Iterator[tuple[Mutator, Slot]]:
    """Each mutator of a kind that takes a parent, with the slot for that."""
    for mutator in (own for own in layout.mutators if own.has_effect and not own.after):
        if (slot := _parent_slot(mutator.kind)) and (
            hints.deletes(mutator.form.operation) or hints.edits(mutator.form.operation)
        ):
            yield mutator, slot


def _movers(layout: Layout) -> Iterator[tuple[Mutator, Slot, Slot]]:
    """Each that may give a record a new parent, with its slot for that and the creator's."""
    for mutator in (own for own in layout.mutators if not (own.after or hints.deletes(own.form.operation))):
        if (slot := _parent_slot(mutator.kind)) and (new_parent := _destination(mutator, slot)):
            yield mutator, new_parent, slot


def _destination(mutator: Mutator, parent: Slot) -> Slot | None:
    """The slot that is named as the creator's, or else any further id that a move takes."""
    target = next(iter(mutator.keys))
    slots = [own for own in (mutator.form.slots if len(mutator.keys) > 1 else mutator.fields) if own is not target]
    ids = (own for own in slots if own.field.is_reference and hints.moves(mutator.form.operation))
    return with_stem(slots, parent.stem) or next(ids, None)


async def _move_a_family(model: Model, subject: tuple[Mutator, Slot, Slot]) -> None:
    await _move_under_another(model, *subject)
    await _move_under_a_descendant(model, *subject)


async def _move_under_another(model: Model, mutator: Mutator, new_parent: Slot, slot: Slot) -> None:
    """What is under the record stays, whether it goes along or not."""
    first, wanted = next(iter(mutator.keys.items()))
    family, other = await _family(model, mutator.kind, slot, wanted.key), await model.create(mutator.kind)
    if not (family[1:] and other and wanted.key in other.keys and (aimed := model.aim({first: wanted}, family[0]))):
        return
    (root, *descendants), other.is_intact = family, False
    values = model.required_values(mutator, root) | aimed[0] | {new_parent: other.keys[wanted.key]}
    change = await model.change(mutator.form, values, [root, other], descendants)
    await model.look_for_the_lost(change, descendants)
    for loss in change.losses(descendants[0])[:1] if not change.after.showing(descendants[0]) else ():
        message, tool = "It lost what was under the record that it moved.", mutator.form.operation.name
        await accuse(model, rules.collateral_change, tool, message, around(change, loss), [*family, other])


async def _move_under_a_descendant(model: Model, mutator: Mutator, new_parent: Slot, slot: Slot) -> None:
    """That is refused if it is promised. In any case, the records don't vanish from a list that had them."""
    first, wanted = next(iter(mutator.keys.items()))
    family = await _family(model, mutator.kind, slot, wanted.key)
    if not (family[1:] and (aimed := model.aim({first: wanted}, family[0]))):
        return
    root, *descendants = family
    model.is_crowded, operation = True, mutator.form.operation
    values = model.required_values(mutator, root) | aimed[0] | {new_parent: descendants[-1].keys.get(wanted.key)}
    change = await model.change(mutator.form, values, [root], descendants)
    if not (change.result.worked and change.touches(root)):
        return
    if any("never" not in own.lower() for own in promises.refusals(mutator.form, _OF_A_CYCLE)):
        message = "It says that it refuses a move under the record's own descendant, but took one."
        results = [checked(change.result, Expectation(error=True))]
        await accuse(model, rules.unenforced_rule, operation.name, message, results, family)
        return
    for before, after in change.pairs(root):
        if before.record is None and all(map(before.shows, family)) and not any(map(after.shows, family)):
            there = has(max(before.tokens_of(root)))
            message = f"It moved a record under its own descendant, and {after.result.call.tool} has lost them all."
            results = [checked(before, there), checked(change.result), checked(after, there)]
            await accuse(model, rules.collateral_change, operation.name, message, results, family)


async def _family(model: Model, kind: Kind, slot: Slot, key: str) -> list[Record]:
    """A record, its child, and that one's child, as far as the server nests them."""
    family = [record] if (record := await model.create(kind, None, {slot: None})) else []
    while record and key in record.keys and len(family) < _GENERATIONS:
        record = await model.create(kind, record.parent, {slot: record.keys[key]})
        family += filter(None, [record])
    for member in family:
        member.is_intact = False
    return family


async def _work_on_a_family(model: Model, subject: tuple[Mutator, Slot]) -> None:
    mutator, slot = subject
    family = await _family(model, mutator.kind, slot, next(iter(mutator.keys.values())).key)
    if family[1:]:
        await (_delete_the_root if hints.deletes(mutator.form.operation) else _edit_a_child)(
            model, mutator, slot, family
        )


async def _delete_the_root(model: Model, mutator: Mutator, _: Slot, family: list[Record]) -> None:
    operation, (root, *descendants) = mutator.form.operation, family
    is_promised = re.search(_OF_DESCENDANTS, promises.taken_along(operation))
    is_due = is_promised and not hints.NOT_AT_ONCE.search(operation.said)
    # What has lost its place in a tree is no longer listed, but may still be there.
    getters = [own for own in model.layout.readers if own.kind is root.kind and not own.searches]
    asked = Snapshot(filter(None, [await model.view(own, descendants[-1]) for own in getters if is_due]))
    if not (is_due and (change := await spend(model, mutator, root, descendants))):
        return
    change.before.extend(view for view in asked if view not in change.before)
    change.after.extend(view for view in await model.again(asked) if view not in change.after)
    for record in descendants if change.removes(root) else ():
        # Its parent's getter has gone with the parent, so any view that is as it was counts.
        pairs = sorted(change.pairs(record), key=lambda pair: not is_as_before(pair[0], pair[1], record))
        for before, after in pairs[:1]:
            token = max(before.tokens_of(record))
            results = [
                checked(before, has(token)),
                checked(change.result),
                checked(after, lacks(token), within=LAG_SECONDS),
            ]
            if not after.shows(record):
                await note_held(model, operation.name, results, "deletion")
            elif is_as_before(before, after, record) or not change.removes(record):
                message = "It says that it also deletes what is under the record, but that is still shown."
                await accuse(model, rules.delete_ineffective, operation.name, message, results, family, name="promise")


async def _edit_a_child(model: Model, mutator: Mutator, slot: Slot, family: list[Record]) -> None:
    child, operation = family[1], mutator.form.operation
    slots = next((own for own in variants(mutator) if own and not with_stem(own, slot.stem)), None)
    if not (slots and (aimed := model.aim(mutator.keys, child))) or hints.may_replace(operation):
        return
    values = {own: model.new_value(mutator.form, own, child) for own in slots}
    change = await model.change(mutator.form, aimed[0] | values, aimed[1], ())
    for difference in change.differences(child):
        if difference.old.stem == slot.stem and not difference.new and difference.old.is_json:
            message = f"It cleared `{slot.name}`, which the call left out."
            await accuse(model, rules.collateral_change, operation.name, message, around(change, difference), family)


TREES = Property(
    name="trees",
    holds_when="A record keeps its parent through an edit. A delete that says it takes along subtasks or replies takes "
    "those of every level.",
    applies_to=subjects(_nesting),
    experiment=experiment(_work_on_a_family),
    rule=rules.delete_ineffective,
    other_rules=(rules.collateral_change,),
    surroundings=("isolated",),
    look_alikes=("a delete that hands the children to their grandparent", "a soft delete"),
)
CYCLES = Property(
    name="cycles",
    holds_when="A move loses nothing that is under the record. One under its own descendant is refused if that is "
    "promised, and takes no records out of their list.",
    applies_to=subjects(_movers),
    experiment=experiment(_move_a_family),
    rule=rules.unenforced_rule,
    other_rules=(rules.collateral_change,),
    surroundings=("isolated",),
    look_alikes=("a server that takes the move and still lists the records",),
)
