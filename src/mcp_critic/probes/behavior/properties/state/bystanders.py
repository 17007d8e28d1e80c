"""What a change has done to the records that it doesn't name. The frame's experiments ask this of each call."""

import re
from collections.abc import Iterator

from mcp_critic.model.values import scalars
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Key, Record, marker_of, markers_of, tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Difference, Loss

_ORDER = frozenset({"position", "rank", "order", "index"})


def own_fields(mutator: Mutator) -> list[Slot]:
    """Its slots for the texts that a record is created with."""
    texts = [slot for slot in mutator.kind.form.slots if slot.shape == "text"]
    return [slot for slot in mutator.fields if with_stem(texts, slot.stem.removeprefix("new_"))]


def _bodies(mutator: Mutator) -> list[Slot]:
    """Those of them that are not for the record's first text, which names it."""
    first = [slot for slot in mutator.kind.form.slots if slot.shape == "text" and slot not in mutator.kind.references]
    others = (slot for slot in own_fields(mutator) if not with_stem(first[:1], slot.stem.removeprefix("new_")))
    return [slot for slot in others if not slot.is_in_a_list]


async def is_only_out_of_sight(model: Model, mutator: Mutator, loss: Loss) -> bool:
    """A call may choose the current session or project. The record is then back with the one that it was made in."""
    if mutator.fields or mutator.removes or loss.record.kind is mutator.kind or loss.record.parents:
        return False
    earlier = model.records[: model.records.index(loss.record)]
    for home in [own for own in earlier if own.kind is mutator.kind][-1:]:
        if (aimed := model.aim(mutator.keys, home)) and (await model.write(mutator.form, *aimed)).worked:
            view = await model.view(loss.before.reader, loss.before.record)
            return bool(view and loss.token in view.tokens)
    return False


def changes_to_others(
    model: Model, mutator: Mutator, change: Change, named: list[Record], others: list[Record]
) -> Iterator[tuple[Record, str, Loss | Difference]]:
    operation, target = mutator.form.operation, named[0]
    is_of_one = hints.keeps_the_rest(operation) or hints.edits(operation)
    if (hints.reaches_further(operation) and not is_of_one) or hints.TAKES_THOSE_BEFORE.search(operation.said):
        return
    is_an_edit = hints.sets(operation) or any(slot in change.values for slot in own_fields(mutator))
    names = (target.keys[key].value for key in target.kind.used.values() if key in target.keys)
    is_an_edit |= any(name == change.values.get(slot) for name in names for slot in mutator.fields)
    for record in (*others, *(own for own in named[1:] if own in target.lineage)):
        belongs = target in record.lineage or any(own in record.lineage for own in named if own not in target.lineage)
        # A delete takes along what belongs to its target, and a tool with a list for it may be there to replace that.
        is_replaced = any(record.kind.nouns.intersection(slot.field.words) for slot in change.values)
        # What has no key of its own may have been appended to the very text that the call sets.
        is_replaced |= not model.layout.takes_an_id(record.kind) and (
            any(slot in change.values for slot in _bodies(mutator))
            or _goes_on_from_the_old_text(change, target, record)
        )
        if belongs and (change.removes(target) or not is_an_edit or is_replaced):
            continue
        whose = "what belongs to its record" if belongs else "a record that the call didn't name"
        # A reader of other records only mentions it, as a user's entry does a group.
        losses = [loss for loss in change.losses(record) if record.kind in loss.before.reader.shows]
        losses = [
            own for own in losses if not (_was_said_of_both(own, target) or _was_asked_about(own, change, target))
        ]
        for loss in [loss for loss in losses if record not in named or not _is_sent(change, loss)][:1]:
            yield record, f"It {'changed' if change.after.showing(record) else 'removed'} {whose}.", loss
        if record.kind is target.kind and (difference := _spread(change, target, record)):
            yield record, f"It changed {whose}.", difference


def _goes_on_from_the_old_text(change: Change, target: Record, record: Record) -> bool:
    """Whether only white space parted it from a text that the call has replaced."""
    ours = rf"[a-z]+{target.marker.removeprefix('mark')}[a-z]{{2}}"
    pattern = re.compile(rf"({ours})(?:\s++(?:mark|end)[a-z]++)*?\s++{record.marker}")
    texts = (text for view in change.before.showing(record) for text in view.result.reply.spellings)
    return any(token not in change.after.tokens_of(target) for text in texts for token in pattern.findall(text))


def _was_said_of_both(loss: Loss, target: Record) -> bool:
    """As the label of a link between the two, which goes when either does."""
    keys = {str(key.value) for name, key in target.keys.items() if name in target.kind.used.values()}
    for write in (own for own in loss.record.writes if loss.token in tokens_in(own.call.arguments)):
        given = write.call.arguments
        if target.marker in map(marker_of, tokens_in(given)) or keys & {str(value) for _, value in scalars(given)}:
            return True
    return False


def _was_asked_about(loss: Loss, change: Change, target: Record) -> bool:
    """A reader that fails once the target is gone, or is given its former name, says nothing of other records."""
    is_about_it = loss.after.record is target or target.marker in markers_of(loss.after.result.call.arguments)
    is_renamed = loss.after.record is not target and any(slot.stem.startswith("new_") for slot in change.values)
    return is_about_it and not loss.after.result.worked and (is_renamed or target not in loss.record.lineage)


def _is_sent(change: Change, loss: Loss) -> bool:
    """Whether what we took for a key was a new value for the field that lost its text."""
    field = loss.record.field_with(loss.token)
    keys = [(slot, value) for slot, value in change.values.items() if isinstance(value, Key)]
    return any(field and slot.name == field.name and key.stem != slot.stem for slot, key in keys)


def _spread(change: Change, target: Record, other: Record) -> Difference | None:
    """A change to a bystander that is the very change asked for. Other changes may follow from it, as a rank does."""
    own = change.differences(target)
    for difference in change.differences(other):
        at, entry = difference.old.location, difference.old.view.entry(other)
        # An item of a list of texts has no members but those of the record that it is in.
        if entry and any(own.marker in entry.text for own in target.lineage):
            continue
        is_the_same = any(mine.old.location == at for mine in own) and change.added(other) & change.added(target)
        is_sent = any(str(value).casefold() == str(difference.new).casefold() for value in change.values.values())
        is_data = difference.is_of_the_data and _ORDER.isdisjoint(difference.old.stem.split("_"))
        if is_data and (is_the_same or not change.touches(target) or (is_sent and isinstance(difference.new, str))):
            return difference
    return None
