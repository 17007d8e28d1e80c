"""Whether a copy of a record is its own from then on."""

from collections.abc import Iterator

from mcp_critic.model.cases import Expectation
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import experiment, subjects
from mcp_critic.probes.behavior.results import Result
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, note_held
from mcp_critic.probes.state.forms import Form
from mcp_critic.probes.state.layout import Layout
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Key, Kind, Record, keys_in_reply, tokens_in
from mcp_critic.probes.state.references import plans
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import ABSENT, Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, View

_MOST_PLANS = 6
_SHARED = "What is added to the original afterwards shows in its copy too."


def _copiers(layout: Layout) -> Iterator[tuple[Form, Kind]]:
    """Each operation that copies, with each kind of record that can belong to what it copies."""
    for form in _copying_forms(layout):
        yield from ((form, kind) for kind in layout.kinds if kind.parent and not hints.copies(kind.form.operation))


def _copying_forms(layout: Layout) -> Iterator[Form]:
    return (form for form in layout.forms if hints.copies(form.operation) and not hints.says_it_reads(form.operation))


async def _copy_beside_another(model: Model, form: Form) -> None:
    """To a new name, which leaves the original, and then to the name of another record, which leaves that."""
    plan = next(iter(plans(form, [own for own in await model.samples() if not own.kind.references])), None)
    records = [record for _ in range(2) if plan and (record := await model.create(plan.kind))]
    if not (plan and records[1:] and (aimed := model.aim(dict(list(plan.keys.items())[:1]), records[0]))):
        return
    original, other = records
    texts = (slot for slot in form.slots if slot.shape == "text" and not original.kind.is_scoped_by(slot))
    name = next((slot for slot in texts if slot not in aimed[0]), None)
    names = [] if hints.may_replace(form.operation) or len(other.name) != 1 else [*other.name.values()]
    owned = await _descendants(model, original)
    watched = {original: "the original", other: "the record that had the new name"}
    watched |= dict.fromkeys(owned, "what belonged to the original")
    records += owned
    original.is_intact = other.is_intact = False
    for value in (model.token(model.caller.new_marker()), *names):
        needed = (slot for slot in form.slots if slot.shape == "date" or (slot.is_required and slot not in aimed[0]))
        values = {slot: model.new_value(form, slot, original) for slot in needed} | aimed[0]
        values |= {name: value} if name else {}
        before = await model.snapshot(original, [other, *owned])
        change = Change(before, values, await model.write(form, values, [original]), await model.again(before))
        for record, whose in watched.items():
            for loss in change.losses(record)[:1]:
                message = f"It says that it copies, but {whose} is gone."
                await accuse(
                    model, rules.collateral_change, form.operation.name, message, around(change, loss), records
                )
                return
        if await _has_moved(model, change, original):
            return
        for difference in [own for own in change.differences(original) if own.old.given][:1]:
            if difference.new in values.values():
                message = f"It says that it copies, but changed the original's `{difference.old.location[-1]}`."
                await accuse(
                    model, rules.collateral_change, form.operation.name, message, around(change, difference), records
                )
                return
        if value not in names and change.result.worked:
            await _compare_with_the_original(model, form, change, original)
            await _change_the_original(model, change, original)


async def _has_moved(model: Model, change: Change, original: Record) -> bool:
    """A list still shows its texts, as those of the copy, but its getter has lost it."""
    for before, after in change.pairs(original):
        if before.record is original and not before.reader.searches and after.result.is_an_error:
            kept = has(max(before.tokens_of(original)))
            results = [checked(before, kept), checked(change.result), checked(after, kept)]
            message = "It says that it copies, but the original is gone."
            return await accuse(model, rules.collateral_change, change.result.call.tool, message, results, [original])
    return False


async def _descendants(model: Model, record: Record) -> list[Record]:
    """One of each kind that can belong to it, and to those."""
    children = await model.belongings(record)
    return [own for child in children for own in (child, *await _descendants(model, child))]


async def _compare_with_the_original(model: Model, form: Form, change: Change, original: Record) -> None:
    """A list that now has some of its texts twice has each twice that the copy is said to have."""
    for before, after in change.pairs(original):
        tokens = sorted(before.tokens_of(original))
        doubled = [token for token in tokens if after.times(token) == 2 * before.times(token)]
        for token in (own for own in tokens if doubled and after.times(own) == before.times(own)):
            field = original.field_with(token)
            if (
                field
                and field_hints.is_said_to_be_copied(field.field, form.operation)
                and not with_stem(change.values, field.stem)
            ):
                twice = Expectation(contains=token, times=2 * before.times(token), ignore_case=True)
                results = [checked(change.result), checked(after, twice)]
                message = f"It says that it copies `{field.name}`, but the copy lacks that."
                await accuse(model, rules.lost_write, form.operation.name, message, results, [original], name="promise")
                return


async def _change_the_original(model: Model, copying: Change, original: Record) -> None:
    """A list shows a word that is added to it as often as one that is added to a record without a copy."""
    mutators = (own for own in model.layout.mutators if own.kind is original.kind and own.has_effect)
    adders = [
        own for own in mutators if not (own.removes or own.after) and any(slot.is_planted for slot in own.works_with)
    ]
    keeping = [own for own in adders if not any(map(original.kind.is_named_by, own.works_with))]
    for mutator in sorted(keeping, key=lambda own: bool(own.text_edits))[:1]:
        reader, control = next(iter(model.lists_of(original.kind)), None), await model.create(original.kind)
        if not (reader and control and all([await model.prepare(mutator, own) for own in (original, control)])):
            return
        view = await model.view(reader, None)
        ours, usual = (
            max(tokens_in(own.writes[-1].call.arguments) - tokens_in([*own.values.values()]), default=ABSENT)
            for own in (original, control)
        )
        if view and view.times(ours) == 2 * view.times(usual) > 0:
            once = Expectation(contains=ours, times=view.times(usual), ignore_case=True)
            results = [checked(copying.result), checked(original.writes[-1]), checked(view, once)]
            await accuse(model, rules.collateral_change, copying.result.call.tool, _SHARED, results, [original])


async def _add_to_the_original(model: Model, subject: tuple[Form, Kind]) -> None:
    form, kind = subject
    reader = next((own for own in model.lists_of(kind) if own.kind and len(own.keys) == 1), None)
    original = await model.new_parent(kind) if reader else None
    if not (reader and original and (earlier := await model.create(kind, original))):
        return
    original.is_intact = False
    if not (copied := await _copy(model, form, original)):
        return
    (copying, names), (slot, wanted) = copied, next(iter(reader.keys.items()))
    for key in _new_keys(copying, original, wanted.key) or names:
        before = await model.view(reader, original, {slot: key})
        if not (before and before.shows(earlier) and (later := await model.create(kind, original))):
            continue
        if after := await model.view(reader, original, {slot: key}):
            token = max(after.tokens_of(later), default=later.marker)
            results = [checked(copying), checked(later.creation), checked(after, lacks(token))]
            if after.shows(later):
                await accuse(model, rules.collateral_change, form.operation.name, _SHARED, results, [original, earlier])
            else:
                await note_held(model, form.operation.name, [earlier.creation, *results], "frame")
                await _edit_in_the_original(model, copying, after, {slot: key}, earlier)
        return


async def _copy(model: Model, form: Form, original: Record) -> tuple[Result, list[str]] | None:
    """By the first way to name the original that works. Also the new names that the call was given."""
    for plan in plans(form, [original])[:_MOST_PLANS]:
        # A second slot for the same key is for the new name.
        first, *others = plan.keys.items()
        keys = dict([first, *(own for own in others if own[1] != first[1])])
        if aimed := model.aim(keys, original):
            texts = (slot for slot in form.slots if slot.shape == "text" and slot not in keys)
            names: dict[Slot, str] = {
                slot: slot.value(0, model.token(model.caller.new_marker()))
                for slot in texts
                if not (slot.field.is_reference or original.kind.is_scoped_by(slot))
            }
            if (copying := await model.write(form, aimed[0] | names, aimed[1])).worked:
                return copying, list(names.values())
    return None


def _new_keys(copying: Result, original: Record, name: str) -> list[Key]:
    """The copy's key is where the original's was in its reply. In another sentence, it has the same form."""
    known = {str(key.value) for key in original.keys.values() if not key.is_inherited}
    new = {own: key for own, key in keys_in_reply(copying) if str(key.value) not in known}
    alike = [key for key in new.values() if name in original.keys and key.has_the_form_of(original.keys[name].value)]
    return list(dict.fromkeys([*alike[:1], *filter(None, [new.get(name)])]))


async def _edit_in_the_original(model: Model, copying: Result, copy: View, keys: Values, item: Record) -> None:
    """A shallow copy has a list of its own, with the very same items in it."""
    editors = (own for own in model.layout.mutators if own.kind is item.kind and own.has_effect and not own.removes)
    for editor, (slot, _) in [(own, edit) for own in editors for edit in own.text_edits][:1]:
        if slot not in editor.form.refused and (aimed := model.aim(editor.keys, item)):
            values = model.required_values(editor, item) | {slot: model.new_value(editor.form, slot, item)}
            edit, token = await model.write(editor.form, aimed[0] | values, aimed[1]), max(tokens_in(values[slot]))
            if (after := await model.view(copy.reader, copy.record, keys)) and token in after.tokens:
                results = [checked(copying), checked(edit), checked(after, lacks(token))]
                message = "An edit in the original afterwards shows in its copy too."
                await accuse(model, rules.collateral_change, copying.call.tool, message, results, item.lineage)


COPIES = Property(
    name="copies",
    holds_when="What is added to a record or edited in it after it was copied doesn't show in the copy.",
    applies_to=subjects(_copiers),
    experiment=experiment(_add_to_the_original),
    rule=rules.collateral_change,
    surroundings=("isolated",),
    look_alikes=("a copy that starts with all that the original has",),
)
ORIGINALS = Property(
    name="originals",
    holds_when="A copy leaves the original in place, has the fields that it is said to, and doesn't take the place of "
    "another record.",
    applies_to=subjects(_copying_forms),
    experiment=experiment(_copy_beside_another),
    rule=rules.collateral_change,
    other_rules=(rules.lost_write,),
    surroundings=("isolated",),
    look_alikes=("a copy that says it overwrites",),
)
