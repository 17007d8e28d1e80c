"""What a tool that creates or replaces a record does with a name that exists. The frame of a create asks this."""

from collections.abc import Sequence

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, says_done, tolerating
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.state.snapshots import Change

_LEAVES_IT = lazy(r"(?i)\bor (leaves?|returns?|gets?|keeps?|reuses?) (it|the existing|an existing)\b")
_IF_ABSENT = lazy(r"(only_)?if_(absent|missing|new|not_exist)|nx$|create_only|no_(overwrite|clobber)")


async def create_beside(
    model: Model, kind: Kind, parent: Record | None, watched: list[Record], changes: Values | None = None
) -> tuple[Change, Record | None]:
    """Create a record between two snapshots of others."""
    await model.references(kind, parent)
    before = await model.snapshot(watched[0], watched[1:])
    made = await model.create(kind, parent, changes)
    change = Change(before, {}, model.writes[-1], await model.again(before))
    await model.look_for_the_lost(change, watched)
    return change, made


async def create_over(
    model: Model, record: Record, changes: Values, also_watched: Sequence[Record] = ()
) -> tuple[Change, Record | None]:
    """With some of a record's values. Neither is of use afterwards, since the one may have replaced the other."""
    change, made = await create_beside(model, record.kind, record.parent, [record, *also_watched], changes)
    for spent in filter(None, (record, made)):
        spent.is_intact = False
    return change, made


async def write_again_with_less(model: Model, kind: Kind) -> None:
    """A tool that sets a record by its name keeps a text that is left out, if it says so."""
    operation = kind.form.operation
    texts = (slot for slot in kind.fields if slot.shape == "text" and not (slot.is_required or kind.is_named_by(slot)))
    kept = [slot for slot in texts if field_hints.stays_if_left_out(slot.field)]
    if not (kept and hints.may_upsert(operation) and (record := await model.create(kind))):
        return
    # An entry for a day is named by that, and a record with no id by the only text that it needs.
    needed = {slot: value for slot, value in record.values.items() if slot.is_required}
    name = record.name or {slot: value for slot, value in needed.items() if slot.shape == "date"}
    name = name or (needed if len(needed) == 1 and not kind.generated_keys else {})
    if not name:
        return
    same = {slot: value for slot, value in record.values.items() if slot.shape == "choice"} | name
    change, made = await create_over(model, record, same | dict.fromkeys(kept))
    for loss in change.losses(record) if made else ():
        if (field := record.field_with(loss.token)) and field in kept:
            message = f"It changed `{field.name}`, which the call left out."
            await accuse(model, rules.collateral_change, operation.name, message, around(change, loss), [record])
            return


async def write_over_a_sibling(model: Model, kind: Kind) -> None:
    """An entry that is set again, by its name or its language, leaves the parent's other entries."""
    parent = await model.new_parent(kind) if hints.may_upsert(kind.form.operation) else None
    if len(entries := await model.some(kind, 2, parent) if parent else []) < 2:
        return
    first, other = entries
    texts = [slot for slot, value in first.values.items() if tokens_in(value)]
    name = texts[0] if len(texts) > 1 else None
    same = {slot: value for slot, value in first.values.items() if slot.shape == "choice" or slot is name}
    if any(other.values.get(slot) != value for slot, value in same.items()):
        change, made = await create_beside(model, kind, parent, [other], same)
        for spent in filter(None, (parent, first, made)):
            spent.is_intact = False
        for loss in change.losses(other)[:1]:
            message, tool = "Setting one entry again changed another.", kind.form.operation.name
            await accuse(model, rules.collateral_change, tool, message, around(change, loss), entries)


async def write_only_if_absent(model: Model, record: Record, name: Slot) -> None:
    """With a flag such as `if_absent`, a tool that replaces otherwise leaves what has that name."""
    kind, operation = record.kind, record.kind.form.operation
    flags = [own for own in kind.form.optional if own.field.kind == "boolean" and _IF_ABSENT.match(own.stem)]
    if not (flags and kind.is_named_by(name) and (kept := await model.create(kind))):
        return
    change, _ = await create_over(model, kept, kept.name | {flags[0]: True})
    for loss in change.losses(kept)[:1]:
        message = f"With `{flags[0].name}`, it replaced a record that exists."
        before, write, after = around(change, loss)
        await accuse(model, rules.argument_ignored, operation.name, message, [before, tolerating(write), after], [kept])


async def overwrite(model: Model, record: Record, name: Slot) -> None:
    """A tool that says it replaces what has that name leaves the new texts there."""
    kind, operation = record.kind, record.kind.form.operation
    if not (kind.is_named_by(name) and hints.says_it_replaces(operation)):
        return
    # Each new text is shorter than the old, whose end must not stay.
    marker = model.caller.new_marker()
    short = {slot: model.token(marker) for slot in record.values if slot.takes_words and tokens_in(record.values[slot])}
    change, made = await create_over(model, record, short | record.name)
    if not (made and says_done(model, made.creation, record)):
        return
    for before, after in change.pairs(record):
        fields = [
            slot
            for slot in made.values
            if slot not in record.name and tokens_in(record.values.get(slot)) & before.tokens
        ]
        if fields and before.record is record and not before.reader.searches:
            results = [
                checked(made.creation),
                checked(after, has(token := max(tokens_in(made.values[fields[0]]))), within=LAG_SECONDS),
            ]
            if token not in after.tokens:
                message = f"It says that it replaces, but the record has kept its old `{fields[0].name}`."
                await accuse(model, rules.lost_write, operation.name, message, results, [record], name="every_field")
            elif (
                (end := min(tokens_in(record.values[fields[0]]))) in after.tokens
                and end.startswith("end")
                and f"mark{end[3:]}" not in after.tokens
            ):
                message = "It replaced a text with a shorter one, and left the end of the old."
                results = [checked(made.creation), checked(after, lacks(end))]
                await accuse(model, rules.corrupted_text, operation.name, message, results, [record], name="text")
            return


async def declare_again(model: Model, kind: Kind, name: Slot) -> None:
    """A create that says it leaves a record which exists, or returns it, leaves what belongs to that record too."""
    operation = kind.form.operation
    is_promised = _LEAVES_IT.search(operation.said) and not hints.REPLACES.search(operation.said)
    if not (is_promised and kind.is_named_by(name) and (record := await model.create(kind))):
        return
    owned = await model.belongings(record)
    change, _ = await create_over(model, record, record.values, owned)
    for loss in [loss for own in owned for loss in change.losses(own)][:1]:
        message = "It says that it leaves a record which exists, but removed what belonged to it."
        await accuse(model, rules.collateral_change, operation.name, message, around(change, loss), [record, *owned])
