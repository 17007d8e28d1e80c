"""Whether ids still name the right records once one has been deleted. The checks of a create ask this too."""

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import spend
from mcp_critic.probes.behavior.properties.state.upserts import create_beside
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind

_ANOTHER = "After an earlier delete, it removed another record than the one that it was given."


def _remover_by_id(model: Model, kind: Kind) -> Mutator | None:
    removers = (mutator for mutator in model.layout.mutators if mutator.kind is kind and mutator.removes)
    remover = min(removers, key=lambda mutator: not hints.deletes(mutator.form.operation), default=None)
    return remover if kind.generated_keys and not kind.is_keyed_by_place else None


async def create_after_a_delete(model: Model, kind: Kind) -> None:
    """An id that is made from the number of records is one that is still in use. No earlier delete may confuse that."""
    if not (remover := _remover_by_id(model, kind)):
        return
    parent = await model.new_parent(kind)
    first, newest = [await model.create(kind, parent) for _ in range(2)]
    if not (first and newest and (deleted := await spend(model, remover, first)) and deleted.result.worked):
        return
    change, made = await create_beside(model, kind, newest.parent, [newest])
    siblings = (own for own in model.records if own.kind is kind and own not in (first, made))
    ids = [own.keys.get(kind.generated_keys[0]) for own in siblings if own.parent is newest.parent]
    # Which record it hits depends on all that came before. With only these, it is the newest.
    if not (
        made and (new := made.keys.get(kind.generated_keys[0])) and any(key and key.value == new.value for key in ids)
    ):
        return
    tool, setup = kind.form.operation.name, [*map(checked, (first.creation, newest.creation, deleted.result))]
    for before, after in list(change.pairs(newest))[:1]:
        kept = has(max(before.tokens_of(newest)))
        results = [*setup, checked(before, kept), checked(made.creation), checked(after, kept)]
        message = "After a delete, a new record took the place of another."
        if await accuse(model, rules.collateral_change, tool, message, results, []):
            return
    setup.append(checked(made.creation))
    message = "After a delete, a new record got the id of another."
    getters = (view for view in await model.snapshot(made) if view.record is made and not view.reader.searches)
    if view := next(getters, None):
        await accuse(model, rules.collateral_change, tool, message, [*setup, checked(view, lacks(newest.marker))], [])
    elif (removal := await spend(model, remover, made, [newest])) and removal.result.worked:
        newest.is_intact = False
        for loss in removal.losses(newest)[:1]:
            await accuse(model, rules.collateral_change, tool, message, [*setup, *around(removal, loss)], [])


async def delete_after_a_delete(model: Model, deleter: Mutator) -> None:
    """An id that is used as a place is right only until the first record has gone."""
    records = await model.some(deleter.kind, 3) if deleter.kind.generated_keys else []
    if not (records and (change := await spend(model, deleter, records[0], records[1:]))):
        return
    first, *others = records
    for loss in [loss for own in others for loss in change.losses(own) if change.after.showing(first)][:1]:
        loss.record.is_intact, tool = False, deleter.form.operation.name
        await accuse(model, rules.collateral_change, tool, _ANOTHER, around(change, loss), [], setup=model.writes)


async def delete_two_of_a_parent(model: Model, kind: Kind) -> None:
    """The same for the items of one record, whose ids may begin anew in each. The second still has its id."""
    remover = _remover_by_id(model, kind)
    parent = await model.new_parent(kind) if remover and not remover.after else None
    if not (remover and parent and len(items := await model.some(kind, 3, parent)) == 3):
        return
    first = await spend(model, remover, items[0], items[1:])
    is_steady = first and first.removes(items[0]) and not any(map(first.differences, items[1:]))
    second = await spend(model, remover, items[1], items[2:]) if is_steady else None
    parent.is_intact = False
    for loss in second.losses(items[2])[:1] if second and not second.removes(items[1]) else ():
        assert first and second
        results = [checked(first.result), *around(second, loss)]
        await accuse(model, rules.collateral_change, remover.form.operation.name, _ANOTHER, results, items)
