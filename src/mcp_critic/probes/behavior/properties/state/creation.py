"""The frame of a create: a new record takes the place of no other."""

from mcp_critic.model.cases import Expectation
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.property import Property
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.after_deletes import create_after_a_delete, delete_two_of_a_parent
from mcp_critic.probes.behavior.properties.state.shared import body_of, experiment, subjects
from mcp_critic.probes.behavior.properties.state.upserts import (
    create_beside,
    create_over,
    declare_again,
    overwrite,
    write_again_with_less,
    write_only_if_absent,
    write_over_a_sibling,
)
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, note_held, says_done
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Kind, Record, markers_of, tokens_in
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.state.snapshots import Change, Loss
from mcp_critic.probes.traces import promises

_MOST_REPEATED = 3
# Unlike `done` or `read`, these have nothing to do with what the record holds.
_A_MARK = lazy(r"(?i)pinned|starred|favou?rite|important|private")
_ON_A_NEW_LINE = lazy(r"(?i)\b(on|as|starting) an? (new|separate) (line|paragraph)|line of its own")


async def _create_more(model: Model, kind: Kind) -> None:
    parent = await model.new_parent(kind)
    if parent and not _sets_a_chosen_field(kind, parent):
        change, _ = await create_beside(model, kind, parent, [parent])
        if await _replaces(model, kind, change, [parent], "It changed the record that it adds to."):
            return
        await _starts_a_line(model, change, parent)
        await _append_to_a_flagged_one(model, kind)
        await _append_below_front_matter(model, kind)
    if not (records := await model.some(kind, 1 if kind in model.layout.replacers else 2, parent)):
        return
    change, made = await create_beside(model, kind, parent, records)
    if not made or await _replaces(model, kind, change, records, "A new record took the place of an earlier one."):
        return
    for before, after in change.pairs(records[0]):
        if kept := before.tokens_of(records[0]) & after.tokens:
            seen = [checked(before, has(min(kept))), change.result, checked(after, has(min(kept)))]
            await note_held(model, kind.form.operation.name, [records[0].creation, *seen])
    if kind in model.layout.kinds:
        texts = [slot for slot, value in made.values.items() if tokens_in(value) or kind.is_named_by(slot)]
        for slot in sorted(texts, key=lambda slot: not kind.is_named_by(slot))[:_MOST_REPEATED]:
            await _repeat_a_text(model, kind, slot, is_its_name=slot is texts[0] or kind.is_named_by(slot))
        for slot in [slot for slot in kind.form.required if slot.shape == "date" and slot not in texts][:1]:
            await _repeat_a_text(model, kind, slot, is_its_name=False)
        await _repeat_all_but_a_text(model, kind)
        await write_again_with_less(model, kind)
        await write_over_a_sibling(model, kind)
        await _create_with_a_like_name(model, kind)
        await _create_over_an_archived_one(model, kind)
        if kind is not model.layout.kinds[0]:
            await create_after_a_delete(model, kind)
            await delete_two_of_a_parent(model, kind)


def _sets_a_chosen_field(kind: Kind, parent: Record) -> bool:
    """As with a `section` whose choices are the parent's own fields, unless it is said to add to that."""
    chosen = (str(choice) for slot in kind.form.required for choice in slot.choices)
    adds = hints.adds(kind.form.operation) or hints.appends(kind.form.operation)
    return any(with_stem(parent.values, stem_of(own)) for own in chosen) and not adds


async def _append_to_a_flagged_one(model: Model, kind: Kind) -> None:
    """A tool that only appends a text may write the record anew, and forget a flag such as `pinned`."""
    operation = kind.form.operation
    flags = [slot for slot in kind.parent.fields if slot.shape == "flag"] if kind.parent else []
    flags = [slot for slot in flags if _A_MARK.search(slot.name) and not promises.mentions(operation.said, [slot.name])]
    only_appends = hints.appends(operation) and all(slot.shape == "text" for slot in kind.fields)
    if not (flags and only_appends and kind.parent):
        return
    if parent := await model.create(kind.parent, None, {slot: not slot.default for slot in flags}):
        change, _ = await create_beside(model, kind, parent, [parent])
        for difference in [own for own in change.differences(parent) if own.old.given in flags][:1]:
            message = f"It changed `{difference.old.location[-1]}` of the record that it adds to."
            await accuse(model, rules.collateral_change, operation.name, message, around(change, difference), [parent])
        for record in model.records:
            record.is_intact &= parent not in record.lineage


async def _append_below_front_matter(model: Model, kind: Kind) -> None:
    """A tool that parses a note may write back only its body."""
    body, marker = body_of(kind.parent) if kind.parent else None, model.caller.new_marker()
    text = f"---\nauthor: {model.token(marker)}\n---\n\n{model.token(marker)}\n"
    if not (kind.parent and body and body.takes_lines and hints.appends(kind.form.operation) and body.takes(text)):
        return
    if parent := await model.create(kind.parent, None, {body: text}, marker):
        change, _ = await create_beside(model, kind, parent, [parent])
        await _replaces(model, kind, change, [parent], "It dropped the front matter of the note that it adds to.")
        parent.is_intact = False


async def _starts_a_line(model: Model, change: Change, parent: Record) -> None:
    """A text that is said to be added on a new line isn't joined to the last word before it."""
    call = change.result.call
    if not _ON_A_NEW_LINE.search(model.session.operations[call.tool].description):
        return
    for view in change.after:
        for joined in (old + new for new in change.gains() for old in view.tokens if view.times(old + new)):
            results = [checked(change.result), checked(view, lacks(joined))]
            message = "It says that it starts a new line, but joined its text to the last one."
            await accuse(model, rules.corrupted_text, call.tool, message, results, [parent], name="text")
            return


async def _replaces(model: Model, kind: Kind, change: Change, records: list[Record], message: str) -> bool:
    for record in records:
        for loss in change.losses(record)[:1]:
            if kind in model.layout.kinds or _should_accumulate(kind, loss):
                record.is_intact = False
                tool = kind.form.operation.name
                return await accuse(model, rules.collateral_change, tool, message, around(change, loss), [record])
    return False


def _should_accumulate(kind: Kind, loss: Loss) -> bool:
    """A tool that adds a cover, or creates the current document, has room for only one."""
    operation = kind.form.operation
    if hints.may_replace(operation) or _is_the_parents_own(kind, loss):
        return False
    texts = (own for own in loss.before.entries if not own.is_json and own.location)
    # A list may only repeat a field that has room for one.
    is_listed = loss.before.times(loss.token) == 1 and any(loss.token in own.text for own in texts)
    is_an_item = is_listed or loss.before.has_as_an_item(loss.record)
    return (loss.record.kind is kind and is_an_item) or hints.appends(operation)


def _is_the_parents_own(kind: Kind, loss: Loss) -> bool:
    """A new version sets a field of its parent, whose first text is then no longer shown. A comment leaves that."""
    parent = loss.record.parent
    shared = (own for slot in kind.form.required if parent and (own := with_stem(parent.values, slot.stem)))
    first = tokens_in([parent.values[own] for own in shared if parent and own not in parent.name])
    is_replaced = parent and first and loss.before.shows(parent) and first.isdisjoint(loss.before.tokens)
    return bool(is_replaced) and not hints.appends(kind.form.operation)


def _refuses_a_duplicate(kind: Kind) -> bool:
    return hints.refuses_a_duplicate(kind.form.operation) or promises.refuses_a_repeat(kind.form, ())


async def _repeat_a_text(model: Model, kind: Kind, slot: Slot, *, is_its_name: bool) -> None:
    """Another record with the name or the author of one that exists is refused, or stands beside it."""
    operation = kind.form.operation
    if not (record := await model.create(kind)) or slot not in record.values:
        return
    await declare_again(model, kind, slot)
    if hints.may_upsert(operation):
        await write_only_if_absent(model, record, slot)
        await overwrite(model, record, slot)
        return
    watched = [record, *await model.belongings(record)] if is_its_name else [record]
    same = {own: value for own, value in record.values.items() if own is slot or own.shape == "choice"}
    same |= record.name if kind.is_named_by(slot) else {}
    # A slug may be made of a day and a title.
    slug = " ".join(str(record.keys[name].value) for name in kind.generated_keys[:1] if name in record.keys)
    same |= {own: value for own, value in record.values.items() if own.shape == "date" and str(value)[:10] in slug}
    change, made = await create_over(model, record, same, watched[1:])
    # With the old record's id, it may be an update by design.
    has_a_new_id = made and any(
        made.keys.get(name, key).value != key.value
        for name, key in record.keys.items()
        if name in kind.generated_keys[:1]
    )
    if has_a_new_id and not change.losses(record):
        # Beside a record that stays whole, what belongs to it may be shown only for the newest.
        watched = [record]
    elif made and not (hints.adds(operation) or _refuses_a_duplicate(kind) or has_a_new_id):
        # Even an update by design keeps what the tool itself has no way to give.
        watched = [] if any(own.takes_lines or own.list_at for own in kind.fields) else watched[1:]
    how = "succeeded, and" if made else "reported a failure, but"
    message = f"With the `{slot.name}` of another record, it {how} replaced that record."
    if await _replaces(model, kind, change, watched, message):
        return
    is_promised = is_its_name and hints.refuses_a_duplicate(operation) and field_hints.is_said_to_be_unique(slot.field)
    if made and is_promised and await _was_stored(model, made):
        message = f"It says that it refuses a duplicate, but took a second record with the same `{slot.name}`."
        results = [checked(change.result, Expectation(error=True))]
        await accuse(model, rules.collateral_change, operation.name, message, results, [record], name="promise")


async def _repeat_all_but_a_text(model: Model, kind: Kind) -> None:
    """An id may be made of several fields, such as an author and a year, or an entry be filed under a number."""
    operation = kind.form.operation
    text = next((slot for slot in kind.fields if slot.is_required and slot.shape == "text"), None)
    is_plain = hints.adds(operation) and not hints.may_upsert(operation) and not hints.merges(operation)
    if not (is_plain and text and any(slot.shape == "number" for slot in kind.fields)):
        return
    if kind.is_named_by(text) or not (record := await model.create(kind)):
        return
    same = {slot: value for slot, value in record.values.items() if slot is not text}
    change, _ = await create_over(model, record, same)
    for loss in [own for own in change.losses(record) if own.token in tokens_in(record.values[text])][:1]:
        message = f"With the values of another record and a new `{text.name}`, it replaced that record."
        await accuse(model, rules.collateral_change, operation.name, message, around(change, loss), [record])


async def _create_with_a_like_name(model: Model, kind: Kind) -> None:
    """Two names may differ only in what a file name drops. A tool that refuses duplicates must not mix them up."""
    name = next((slot for slot in kind.form.slots if kind.is_named_by(slot) and slot not in kind.references), None)
    if not (_refuses_a_duplicate(kind) and (record := await model.create(kind))):
        return
    record.is_intact = False
    # Or the text that its slug is made of.
    slugs = tokens_in([record.keys[key].value for key in kind.generated_keys[:1] if key in record.keys])
    if not (name := name or next(filter(None, map(record.field_with, sorted(slugs))), None)):
        return
    taken = str(record.values.get(name))
    likes = {"punctuation": f"{taken}!", "letter case": taken.swapcase(), "its ending": taken.removesuffix(".md")}
    for how, like in likes.items():
        if name.takes(like) and like != taken:
            change, made = await create_over(model, record, {name: like})
            if made:
                message = f"With a `{name.name}` that differs from another record's in {how}, it replaced that record."
                await _replaces(model, kind, change, [record], message)


async def _create_over_an_archived_one(model: Model, kind: Kind) -> None:
    """A check for duplicates may look only at the records that are listed."""
    hiders = (own for own in model.layout.mutators if own.kind is kind and own.removes and not own.after)
    hider = next((own for own in hiders if not hints.deletes(own.form.operation)), None)
    is_kept_apart = hints.adds(kind.form.operation) and not (
        hints.may_upsert(kind.form.operation) or kind.generated_keys
    )
    record = await model.create(kind) if hider and is_kept_apart else None
    if hider and record and record.name and await model.prepare(hider, record):
        change, _ = await create_beside(model, kind, record.parent, [record], record.name)
        await _replaces(model, kind, change, [record], "With the name of an archived record, it replaced that record.")


async def _was_stored(model: Model, record: Record) -> bool:
    """One that has no word of its own, as a copy, can't be seen."""
    if record.marker in markers_of(list(record.values.values())):
        return bool((await model.snapshot(record)).showing(record))
    return says_done(model, record.creation, record)


CREATION = Property(
    name="creation",
    holds_when="A create or an append replaces nothing: not the record before it, not one with the same name, and not "
    "one whose id comes free after a delete. A promise to refuse duplicates holds.",
    applies_to=subjects(lambda layout: [*layout.kinds, *layout.replacers]),
    experiment=experiment(_create_more),
    rule=rules.collateral_change,
    other_rules=(rules.argument_ignored,),
    surroundings=("isolated",),
    look_alikes=("a tool that says it overwrites", "a list whose page is full", "a thing of which there is only one"),
)
