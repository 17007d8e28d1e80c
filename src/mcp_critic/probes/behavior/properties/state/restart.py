"""Whether what a server stored is there after a restart with the same files."""

import re
from collections.abc import Iterator

from mcp_critic.analysis.fidelity import damage
from mcp_critic.analysis.markers import between_markers
from mcp_critic.model.cases import Expectation, as_template
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import (
    change_one,
    experiment,
    remember,
    spend,
    subjects,
    variants,
)
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, checked, has, lacks, note_held, restarting
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.slots import with_stem
from mcp_critic.probes.state.snapshots import Change, Difference, Snapshot, View

_MOST_RESTARTS = 3
_MOST_CHANGED = 6
_AWKWARD = 'größe 漢字 "a", b;c|d=e'


async def _restart(model: Model, layout: Layout) -> None:
    """Once with a new record of each kind, and once after each change that wrote to no file."""
    said = " ".join(form.operation.said for form in layout.forms)
    records = [record for kind in layout.kinds if (record := await model.create(kind))]
    is_on_disk, silent = any(record.creation.stored_files for record in records), _silent_actions(records)
    is_promised = bool(hints.PERSISTS.search(said)) and not hints.IN_MEMORY.search(said)
    # SQLite's journal outlasts a call whose transaction is still open.
    is_promised |= any(path.endswith("-journal") for write in model.writes for path in write.call.effects.created)
    if not (records and model.session.can_reopen and (is_on_disk or is_promised)):
        return
    before, removed = Snapshot(), await _remove_some(model, layout)
    changed = await _change_some(model, layout)
    kinds = [
        record.kind for record in records if is_promised or any(own.creation.stored_files for own in record.lineage)
    ]
    records = [record for kind in kinds if (record := await _with_awkward_text(model, kind))]
    if not records:
        return
    records[1:1] = await _with_like_names(model, records[0].kind)
    for record in (*records, *changed, *removed):
        before += [view for view in await model.snapshot(record) if view not in before]
    change = await _across_a_restart(model, before, records[-1].creation)
    if not any(map(change.after.showing, records)):
        await _lost_everything(model, change, records, is_promised=is_promised, said=said)
        return
    for record in records:
        await _compare(model, change, record, record.creation)
    is_whole = not any(next(_faults(change, record), None) for record in records)
    for record in (*removed, *changed):
        if is_whole and (record in changed or change.after.showing(record)) and change.touches(record):
            await _compare(model, change, record, record.writes[-1])
    # The parents come last, since a new one that takes an old id would spoil the others.
    for record in {own.kind: own for own in reversed(records)}.values():
        await _create_afterwards(model, record)
    # Where a tool is there to save, a change needn't do so.
    if not any(hints.saves_all(form.operation) for form in layout.forms):
        await _restart_after_the_silent(model, [*records, *silent] if is_on_disk else [])


def _silent_actions(records: list[Record]) -> list[Record]:
    """Those that went to no file, though another action of their tool stores what it is given under such a key."""

    def key(record: Record) -> list[str]:
        return [record.kind.form.operation.name, *(slot.name for slot in record.kind.form.required[:1])]

    stored = [key(own) for own in records if own.creation.stored_files]
    return [own for own in records if not (own.creation.stored_files or own.parents) and key(own) in stored]


async def _restart_after_the_silent(model: Model, records: list[Record]) -> None:
    """After each change, and each creation of such a record, that wrote to no file."""
    silent = [mutator for mutator in model.layout.mutators if mutator.has_effect and not mutator.writes_a_file]
    for mutator in silent[:_MOST_RESTARTS]:
        await _restart_after(model, mutator)
    for kind in [own.kind for own in records if not own.creation.stored_files][:_MOST_RESTARTS]:
        if record := await model.create(kind):
            change = await _across_a_restart(model, await model.snapshot(record), record.creation)
            await _compare(model, change, record, record.creation)


async def _with_awkward_text(model: Model, kind: Kind) -> Record | None:
    """With what a hand-written file format may not read back."""
    marker = model.caller.new_marker()
    free = (
        slot for slot in kind.form.slots if slot.takes_words and slot.shape == "text" and slot not in kind.references
    )
    texts = {
        slot: between_markers(model.token(marker), _AWKWARD + ("\nmore" if slot.takes_lines else ""))
        for slot in free
        if slot not in kind.form.refused and not kind.is_named_by(slot)
    }
    return await model.create(kind, None, texts, marker) or await model.create(kind)


async def _with_like_names(model: Model, kind: Kind) -> list[Record]:
    """Two that are apart in memory may share a file."""
    name = next((slot for slot in kind.fields if kind.is_named_by(slot)), None)
    if not (name and not hints.may_upsert(kind.form.operation) and (first := await model.create(kind))):
        return []
    first.is_intact, like = False, f"{first.values.get(name)}!"
    second = await model.create(kind, first.parent, {name: like}) if name.takes(like) else None
    if second:
        second.is_intact = False
        first.writes.append(second.creation)
    return [first] if second else []


def _faults(change: Change, record: Record) -> Iterator[tuple[str, View, View, Expectation]]:
    """Each with its message, the views before and after, and what should hold of both."""
    for loss in change.losses(record):
        field = record.field_with(loss.token)
        what = f"The record's `{field.name}`" if field and loss.after.shows(record) else "What it stored"
        yield f"{what} is gone after a restart.", loss.before, loss.after, has(loss.token)
    different = "What it stored is different after a restart."
    for before, after in change.pairs(record):
        if before.record is record and not (before.reader.searches or after.result.worked):
            yield "What it stored can't be fetched after a restart.", before, after, has(max(before.tokens_of(record)))
        for text in (value for value in record.values.values() if _AWKWARD in str(value)):
            if damage(text, before.result.reply) is None and damage(text, after.result.reply):
                yield different, before, after, Expectation(intact=as_template(text))
    for own in (own for own in change.differences(record) if own.is_of_the_data or _is_undone(own, record)):
        yield different, own.old.view, own.after, own.old.expecting(own.old.value)
    for token in sorted(change.gains() & tokens_in(list(record.values.values()))):
        after = next(view for view in change.after if token in view.tokens)
        if old := change.before.twin_of(after):
            yield "What it removed is back after a restart.", old, after, lacks(token)


def _is_undone(difference: Difference, record: Record) -> bool:
    """Whether one of the record's own numbers is back where it was before a call moved it."""
    old = difference.old
    return bool(with_stem(record.kind.fields, old.stem)) and (old.location, difference.new) in record.was.items()


async def _change_some(model: Model, layout: Layout) -> list[Record]:
    """A new record for each change that writes to a file, with as many of its fields changed as can be."""
    changed = []
    for mutator in [own for own in layout.mutators if own.writes_a_file and not own.removes][:_MOST_CHANGED]:
        record = await model.create(mutator.kind)
        if mutator.after and not (record and await model.prepare(mutator.after, record)):
            continue
        if record and (aimed := model.aim(mutator.keys, record)):
            values = {slot: model.new_value(mutator.form, slot, record) for slot in max(variants(mutator), key=len)}
            change = await model.change(mutator.form, aimed[0] | values, aimed[1], ())
            # A flag that is true by default may have been given the value that the record has.
            if not change.touches(record) and mutator.fields and not mutator.works_with:
                change = await model.change(mutator.form, aimed[0], aimed[1], ())
            remember(change, mutator, record)
            record.is_intact = False
            changed += [record] if change.result.worked else []
    return changed


async def _remove_some(model: Model, layout: Layout) -> list[Record]:
    removed = []
    for mutator in (mutator for mutator in layout.mutators if mutator.removes and mutator.writes_a_file):
        outcome = await change_one(model, mutator, [slot for slot in mutator.fields if slot.is_required])
        if outcome and outcome[0].removes(target := outcome[1][0]):
            target.is_intact = False
            removed += [] if outcome[0].after.showing(target) else [target]
    return removed


async def _across_a_restart(model: Model, before: Snapshot, write: Result) -> Change:
    model.restart_next()
    return Change(before, {}, write, await model.again(before))


async def _lost_everything(
    model: Model, change: Change, records: list[Record], *, is_promised: bool, said: str
) -> None:
    """Unless it promised more, that is a fault only if it then writes over the file that held the old records."""
    record = records[0]
    for old in model.records:
        old.is_intact = False
    newer = await model.create(record.kind)
    overwrites = newer and newer.creation.stored_files & record.creation.stored_files
    if is_promised or (overwrites and not hints.IN_MEMORY.search(said)):
        await _compare(model, change, record, record.creation)


async def _compare(model: Model, change: Change, record: Record, write: Result) -> None:
    """A record may have left a full page, so a second difference is tried if the first doesn't come again."""
    tool, faults = write.call.tool, [*_faults(change, record)]
    for message, before, after, expectation in [*faults[:1], *faults[1:][-1:]]:
        if hints.ends_with_the_process(model.session.operations[tool]):
            return
        results = [checked(write), checked(before, expectation), restarting(checked(after, expectation))]
        if await accuse(model, rules.lost_on_restart, tool, message, results, [record]):
            return
    for before, after in list(change.pairs(record))[:1] if not faults else ():
        expect = list(map(has, sorted(before.tokens_of(record))))
        await note_held(model, tool, [write, restarting(checked(after, *expect))])


async def _create_afterwards(model: Model, record: Record) -> None:
    """A counter that starts again hands out an id that it has before. With only this record there, it is this one's."""
    before, kind = await model.snapshot(record), record.kind
    if not (kind.generated_keys and before.showing(record) and (newer := await model.create(kind, record.parent))):
        return
    siblings = (own for own in model.records if own.kind is kind and own is not newer)
    ids = [key.value for own in (newer, *siblings) if (key := own.keys.get(kind.generated_keys[0]))]
    if ids[:1] and ids[0] not in ids[1:]:
        counted = [int(found[1]) for own in ids if (found := re.fullmatch(r"\D{0,12}(\d{1,4})", str(own)))]
        if len(counted) == len(ids) and counted[0] < max(counted):
            await _create_in_a_gap(model, kind)
        return
    tool, restarted = newer.creation.call.tool, restarting(newer.creation)
    message, old = "After a restart, a new record gets the id of an earlier one.", before.showing(record)[0]
    if after := (await model.again(before)).twin_of(old):
        kept = checked(after, has(max(old.tokens_of(record))))
        if await accuse(model, rules.lost_on_restart, tool, message, [restarted, kept], [record]):
            return
    for view in [own for own in await model.snapshot(newer) if own.record is newer and not own.reader.searches][:1]:
        results = [restarted, checked(view, lacks(record.marker))]
        if not await accuse(model, rules.lost_on_restart, tool, message, results, [record]):
            await _create_in_a_gap(model, kind)


async def _create_in_a_gap(model: Model, kind: Kind) -> None:
    """A counter that starts at the number of records is right until one has been deleted."""
    deleter = next((own for own in model.layout.mutators if own.kind is kind and own.removes and not own.after), None)
    first = await model.create(kind) if deleter else None
    second = await model.create(kind, first.parent) if first else None
    if not (deleter and first and second and (deleted := await spend(model, deleter, first))):
        return
    third = await model.create(kind, first.parent)
    # A list comes first, since records may be numbered anew at each start. Only the rerun has the restart.
    views = (await model.snapshot(second)).showing(second) if third else []
    for view in sorted(views, key=lambda own: own.record is not None)[:1]:
        assert third
        message = "After a delete and a restart, a new record takes the place of an earlier one."
        results = [restarting(third.creation), checked(view, has(max(view.tokens_of(second))))]
        setup = [first.creation, second.creation, deleted.result]
        await accuse(model, rules.lost_on_restart, third.creation.call.tool, message, results, [], setup=setup)


async def _restart_after(model: Model, mutator: Mutator) -> None:
    """No later write may come between, since that could save this one too."""
    for slots in variants(mutator):
        outcome = await change_one(model, mutator, slots)
        if outcome and outcome[0].result.worked and outcome[0].touches(outcome[1][0]):
            change, (target, *_) = outcome
            remember(change, mutator, target)
            await check_after_a_restart(model, change, target)
            target.is_intact = False
            return


async def check_after_a_restart(model: Model, change: Change, target: Record) -> None:
    await _compare(model, await _across_a_restart(model, change.after, change.result), target, change.result)


RESTART = Property(
    name="restart",
    holds_when="What a server stored on disk, or says that it keeps, is there after a restart with the same files. "
    "What it deleted stays deleted, and a new record gets a new id.",
    applies_to=subjects(lambda layout: [layout]),
    experiment=experiment(_restart),
    rule=rules.lost_on_restart,
    surroundings=("isolated",),
    look_alikes=("a store that says it is in memory", "a server that writes only a log", "one that saves as it ends"),
)
