"""What the properties of stored records have in common: their subjects, and how a fault becomes a finding."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec

from mcp_critic.analysis.replies import Reply, quoted
from mcp_critic.model.calls import Call, Case
from mcp_critic.model.evidence import Evidence
from mcp_critic.model.text import one_line, sentence
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.behavior.store import Store
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.layout import Layout, Mutator
from mcp_critic.probes.state.model import Model, other_choices
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.references import plans
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Reader, View
from mcp_critic.rules.rule import Hit, Rule

_MOST_FIELDS = 10
_MOST_STATES = 4
_LISTS = ("pages", "filters", "sorting", "changed_lists", "search", "narrowing", "ordering", "parts", "bare_records")
_T = TypeVar("_T")


def subjects(pick: Callable[[Layout], Iterable[_T]]) -> Callable[[Store], Iterable[_T]]:
    """A property's `applies_to`, which gives nothing where no records were found."""
    return lambda store: pick(store.state.layout) if store.state else ()


def experiment(run: Callable[[Model, _T], Awaitable[object]]) -> Callable[[Store, _T], Awaitable[object]]:
    def with_the_model(store: Store, subject: _T) -> Awaitable[object]:
        assert store.state
        return store.state.run(lambda model: run(model, subject))

    return with_the_model


def writers(layout: Layout) -> list[Kind | Mutator]:
    return [*layout.kinds, *layout.mutators]


def searches(layout: Layout) -> list[Reader]:
    return [reader for reader in layout.readers if reader.searches]


async def target_for(model: Model, mutator: Mutator, *, is_new: bool = False) -> Record | None:
    """A record between two others, with one of each thing that can belong to it."""
    records = await model.some(mutator.kind, 3)
    # An earlier call may have taken it along unseen.
    if records[1:] and not mutator.after and not (await model.snapshot(records[1])).showing(records[1]):
        for record in records:
            record.is_intact = False
        records = await model.some(mutator.kind, 3)
    if mutator.after:
        made = await model.create(mutator.kind)
        return made if made and await model.prepare(mutator.after, made) else None
    if is_new and records and (records[1:2] or records)[0].writes:
        (records[1:2] or records)[0].is_intact = False
        unused = (record for record in await model.some(mutator.kind, 3) if not record.writes)
        target = next(unused, None) or await model.create(mutator.kind)
    else:
        target = next(iter(records[1:2] or records), None)
    if target:
        await model.belongings(target)
    for other in dict.fromkeys(wanted.kind for wanted in mutator.keys.values() if wanted.kind is not mutator.kind):
        await model.some(other, 2)
    return target


def variants(mutator: Mutator) -> Iterator[list[Slot]]:
    """The slots to fill: what is required, each optional field by itself, and then the record's fields at once."""
    required = [slot for slot in mutator.fields if slot.is_required]
    yield required
    optional = [slot for slot in mutator.fields if not slot.is_required and slot.shape != "fixed"]
    if not hints.deletes(mutator.form.operation):
        stored = sorted(optional, key=lambda slot: not with_stem(mutator.kind.form.slots, slot.stem))
        usable = [slot for slot in stored[:_MOST_FIELDS] if not slot.field.is_reference]
        yield from ([*required, slot] for slot in usable)
        together = [slot for slot in usable if with_stem(mutator.kind.form.slots, slot.stem.removeprefix("new_"))]
        # A field that only this call sets, or a flag that was off, can be wiped only after it has been set.
        is_late = usable[-1:] != together[-1:] or any(slot.shape == "flag" for slot in usable)
        yield from [[*required, *usable[:-1][:1]]] if is_late and (required or usable[1:]) else ()
        yield from [[*required, *together]] if together[1:] else ()


async def change_one(model: Model, mutator: Mutator, slots: list[Slot]) -> tuple[Change, list[Record]] | None:
    """Aim the mutator at a record, or at a new one if it refuses that. The first of the records is its target."""
    outcome = None
    for is_new in (False, True):
        target = await target_for(model, mutator, is_new=is_new)
        if not (target and (aimed := model.aim(mutator.keys, target))):
            break
        was_new = not target.writes
        values = {slot: model.new_value(mutator.form, slot, target) for slot in slots}
        outcome = await model.change(mutator.form, aimed[0] | values, aimed[1], model.neighbors(target)), aimed[1]
        if outcome[0].result.worked or was_new or not (slots or mutator.removes or not mutator.fields):
            break
    if outcome and outcome[0].result.is_an_error:
        change, named = outcome
        # The refusal must have left the record as it was, or it is what has to be looked at.
        if (others := other_choices(change.values, None, change.result)) and not change.touches(named[0]):
            outcome = await model.change(mutator.form, change.values | others, named, model.neighbors(named[0])), named
    is_a_delete = mutator.removes or hints.deletes(mutator.form.operation)
    if outcome and not outcome[0].result.worked and is_a_delete and not mutator.after:
        return await _change_a_lone_one(model, mutator, slots) or outcome
    return outcome


async def _change_a_lone_one(model: Model, mutator: Mutator, slots: list[Slot]) -> tuple[Change, list[Record]] | None:
    """A delete may refuse a record as long as something belongs to it."""
    target, _ = [await model.create(mutator.kind) for _ in range(2)]
    if not (target and (aimed := model.aim(mutator.keys, target))):
        return None
    values = {slot: model.new_value(mutator.form, slot, target) for slot in slots}
    change = await model.change(mutator.form, aimed[0] | values, aimed[1], model.neighbors(target))
    return (change, aimed[1]) if change.result.worked else None


def are_one(model: Model, mutator: Mutator, first: Record, second: Record) -> bool:
    """As where a create answers with the id of the record that has those values already."""
    keys = [[key.value for key in (model.aim(mutator.keys, own) or ({},))[0].values()] for own in (first, second)]
    return keys[0] == keys[1]


async def spend(model: Model, mutator: Mutator, record: Record, others: Sequence[Record] = ()) -> Change | None:
    """Call it with only what it requires, on a record that is of no use afterwards. `others` are watched."""
    if not (aimed := model.aim(mutator.keys, record)):
        return None
    change = await model.change(mutator.form, aimed[0] | model.required_values(mutator, record), aimed[1], others)
    record.is_intact = False
    return change


async def call_with(
    model: Model, subject: Kind | Mutator, changes: dict[Slot, Any]
) -> tuple[Change, list[Record]] | None:
    """A call with every field set, and then `changes`. Also the records that were watched."""
    if isinstance(subject, Kind):
        records = await model.some(subject, 1)
        if not (records and (aimed := await model.references(subject, records[0].parent))):
            return None
        values = aimed[0] | model.values_for(subject, model.caller.new_marker())
        return await model.change(subject.form, values | changes, aimed[1], records), [*records, *aimed[1]]
    target = await target_for(model, subject, is_new=True)
    if not (target and (aimed := model.aim(subject.keys, target))):
        return None
    fields = (
        slot for slot in subject.fields if slot.is_required or (slot.shape != "fixed" and not slot.field.is_reference)
    )
    values = aimed[0] | {slot: model.new_value(subject.form, slot, target) for slot in fields}
    others, writes = model.neighbors(target), list(target.writes)
    change = await model.change(subject.form, values | changes, aimed[1], others)
    target.is_intact &= not change.touches(target)
    target.writes = writes
    return change, [*aimed[1], *others]


def body_of(kind: Kind) -> Slot | None:
    """The field with a record's main text. In a list, each item may be one line, whatever it holds."""
    texts = (own for own in kind.fields if own.shape == "text" and not (kind.is_named_by(own) or own.is_in_a_list))
    return min(texts, key=lambda own: (not own.takes_lines, not own.is_required, -own.position), default=None)


async def rewrite(model: Model, record: Record) -> Result | None:
    """Give its main text a new value: by an edit, or else by setting the record again."""
    kind, body = record.kind, body_of(record.kind)
    editors = (own for own in model.layout.mutators if own.kind is kind and own.has_effect and not own.after)
    for editor, slot in ((own, slot) for own in editors for slot, field in own.text_edits if field is body):
        if aimed := model.aim(editor.keys, record):
            values = model.required_values(editor, record) | {slot: model.new_value(editor.form, slot, record)}
            return await model.write(editor.form, aimed[0] | values, aimed[1])
    same = {**kind.without("flag"), **record.name}
    if made := await model.create(kind, record.parent, same, record.marker) if record.name else None:
        model.records.remove(made)
    return made.creation if made else None


async def views_of_its_past(model: Model, record: Record) -> list[View]:
    forms = filter(model.layout.reads_the_past, model.layout.forms)
    readers = [Reader(form, plan.kind, plan.keys) for form in forms for plan in plans(form, [record])[:1]]
    return [view for reader in readers if (view := await model.view(reader, record))]


async def in_each_state(model: Model, mutators: Iterable[Mutator]) -> list[Record]:
    """New records, each taken to one of the states that those calls can bring about."""
    records = []
    for mutator in (own for own in mutators if own.has_effect and not hints.deletes(own.form.operation)):
        usual = mutator.kind.without("choice")
        slots = [slot for slot in mutator.fields if field_hints.A_STATE.search(slot.name)]
        states = [{slot: choice} for slot in slots for choice in slot.choices][-_MOST_STATES:]
        flags = (slot for slot in mutator.fields if slot.shape == "flag" and hints.edits(mutator.form.operation))
        states += [{slot: True} for slot in flags if not with_stem(mutator.kind.fields, slot.stem)][:1]
        for state in states or ([] if hints.edits(mutator.form.operation) else [{}]):
            if (record := await model.create(mutator.kind, None, usual)) and (aimed := model.aim(mutator.keys, record)):
                values = aimed[0] | model.required_values(mutator, record) | state
                record.writes.append(await model.write(mutator.form, values, aimed[1]))
                record.is_intact = False
                records.append(record)
    return records


def remember(change: Change, mutator: Mutator, target: Record) -> None:
    """Bring our account of the record up to date."""
    for difference in change.differences(target):
        target.was.setdefault(difference.old.location, difference.old.value)
    sent = [slot for slot in mutator.fields if slot in change.values and change.result.worked]
    texts = [slot for slot in sent if tokens_in(change.values[slot])]
    replaced = list(filter(None, {target.field_with(loss.token) for loss in change.losses(target)}))
    for slot in sent:
        stem = slot.stem.removeprefix("new_")
        # Whatever an argument is called, it is for the field whose text it has replaced.
        is_renamed = len(replaced) == 1 and [slot] == texts
        field = replaced[0] if is_renamed and not with_stem(target.values, stem) else slot
        target.values = {own: value for own, value in target.values.items() if own.stem != stem}
        target.values[field] = change.values[slot]
    is_deleted = change.removes(target) or hints.deletes(mutator.form.operation)
    target.is_intact &= not (is_deleted or any(wanted.is_another for wanted in mutator.keys.values()))


def hits(evidence: Evidence, rule_id: str) -> Iterator[Hit]:
    """The first for each tool. Two strands may have come upon the same fault."""
    first: dict[str | None, Case] = {}
    for case in evidence.cases:
        if case.rule == rule_id and case.confirmed and case.unmet:
            first.setdefault(case.tool, case)
    return (Hit(case.name or "", _story(case), case.tool, case.id) for case in first.values())


def extending(rule: Rule) -> Rule:
    """Reports under the same declaration, for the tools that `rule` hasn't accused."""

    def check(evidence: Evidence) -> Iterator[Hit]:
        found = list(hits(evidence, rule.info.id))
        accused = {hit.tool for hit in rule.check(evidence) if hit.severity is None} if found else ()
        return (hit for hit in found if hit.tool not in accused)

    return Rule(rule.info, check)


def _story(case: Case) -> str:
    """Before, call, after."""
    *earlier, last = case.calls
    unmet = case.unmet[0]
    outcome = sentence(f"expected {unmet.expected}, and got {unmet.observed}")
    plain = (call for call in reversed(earlier) if call.tool == case.tool and not call.expect)
    blamed = last if case.property_name in _LISTS or any(check.error for check in last.expect) else next(plain, last)
    before = next((call for call in reversed(earlier) if call.expect and call.number < blamed.number), None)
    parts = [f"Before: {_spelled(before)} gave {one_line(Reply.of(before.exchange).excerpt, 160)}"] if before else []
    parts.append(f"Call: {_spelled(blamed)}")
    after = "After a restart" if last.restart else "After"
    parts.append(f"Result: {outcome}" if blamed is last else f"{after}: from {one_line(last.tool, 60)} we {outcome}")
    return " ".join(map(sentence, parts))


def _spelled(call: Call) -> str:
    arguments = quoted(msgspec.to_builtins(call.arguments)) if call.arguments else ""
    return f"{one_line(call.tool, 60)} {one_line(arguments, 140)}".rstrip()
