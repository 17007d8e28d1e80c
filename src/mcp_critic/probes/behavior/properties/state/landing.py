"""Whether what a change asked for has happened, in every reader. The frame's experiments ask this of each call."""

import re
from typing import Any

from mcp_critic.analysis.entries import Entry, entries
from mcp_critic.analysis.fields import NAMES
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import accuse, around_a_repeat, checked, has, lacks, note_held, says_done
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Key, Record, keys_in_reply, tokens_in
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.state.snapshots import Change, Member, Reader, View


async def check_landing(model: Model, mutator: Mutator, change: Change, target: Record) -> None:
    """Each value that the call gave to a field of the record is shown in the old one's place."""
    tool = mutator.form.operation.name
    if _has_a_successor(mutator, change, target) or _makes_a_namesake(mutator):
        target.is_intact = False
        return
    if _waits_for_another_step(mutator, change, target):
        return
    given = [slot for slot in mutator.fields if slot in change.values and slot.shape != "fixed"]
    for slot in given:
        value = change.values[slot]
        seen = [(after, _outcome(before, after, target, slot, value)) for before, after in change.pairs(target)]
        showing = [(view, outcome[1]) for view, outcome in seen if outcome and outcome[0]]
        stale = [(view, outcome[1]) for view, outcome in seen if outcome and not outcome[0]]
        stale = [own for own in stale if own[0].member(target, slot.stem) or not _keeps_its_key(mutator, change, slot)]
        is_meant = field_hints.is_meant_for_it(slot.field) or not mutator.has_effect
        is_meant &= not _stands_beside_the_old([view for view, _ in showing], target, slot)
        is_meant &= not any(field_hints.goes_with(slot.field, own.name) for own in mutator.fields if own not in given)
        not_chosen = (each for own in given if own is not slot for each in own.choices if each != change.values[own])
        is_for_another = field_hints.is_for_some_choices(slot.field, not_chosen)
        is_meant &= bool(showing) or not (is_for_another or model.layout.may_be_a_choice(slot))
        if stale and is_meant and (showing or _was_to_be_stored(model, mutator, change, target, value)):
            (view, expectation), name = stale[0], stale[0][0].result.call.tool
            # The reading before the call may be what filled a cache.
            earlier = map(checked, filter(None, [change.before.twin_of(view)]))
            results = [*earlier, checked(change.result), checked(view, expectation, within=LAG_SECONDS)]
            message = f"It reported success, but {name} doesn't show the new `{slot.name}`."
            await accuse(model, rules.lost_write, tool, message, results, [target], name="every_field")
        elif showing:
            await note_held(model, tool, [change.result, *(checked(*shown) for shown in showing)], "every_field")
    for slot in given:
        if slot.is_in_a_list and field_hints.is_meant_for_it(slot.field):
            await _check_the_old_items(model, change, target, slot)
    if not given and not change.removes(target) and mutator.has_effect:
        await _note_an_effect(model, tool, change, target)
    if not change.touches(target) and not hints.NOT_AT_ONCE.search(mutator.form.operation.said):
        await _compare_with_its_reply(model, mutator, change, target)
    if hints.sets(mutator.form.operation):
        await _look_for_a_copy(model, change, target)
        await _look_for_the_old_name(model, mutator, change, target)


def _stands_beside_the_old(showing: list[View], target: Record, slot: Slot) -> bool:
    """As an answer does beside its question. A reader of the old text needn't show the new one then."""
    old = tokens_in([value for own, value in target.values.items() if with_stem([slot], own.stem)])
    is_a_single_text = bool(showing) and not slot.is_in_a_list and not hints.sets(slot.field.operation)
    return is_a_single_text and all(old & view.tokens and not view.may_have_a_past for view in showing)


def _keeps_its_key(mutator: Mutator, change: Change, slot: Slot) -> bool:
    """Whether its reply has the new name beside the old key, which we took for that name since a slug equalled it."""
    key_slot, wanted = next(iter(mutator.keys.items()))
    told = (own.node for own in entries(change.result.reply) if own.is_json)
    asked = change.result.call.arguments
    is_kept = any(all(own.get(each.name) == asked.get(each.name) for each in (key_slot, slot)) for own in told)
    return is_kept and wanted.key == f"given {slot.stem}"


def _has_a_successor(mutator: Mutator, change: Change, target: Record) -> bool:
    """Whether the reply is the record under a new id, as in a store that never overwrites, or after a split."""
    if not target.has_another_id_in(told := dict(keys_in_reply(change.result))):
        return False
    # A reply to a message is a whole new record, which may be in another inbox than those that are watched.
    if told.keys() >= dict(keys_in_reply(target.creation)).keys() and not hints.sets(mutator.form.operation):
        return True
    is_twice = any(after.times(target.marker) > before.times(target.marker) for before, after in change.pairs(target))
    return is_twice or bool(change.gains())


def _waits_for_another_step(mutator: Mutator, change: Change, target: Record) -> bool:
    """Whether it answers with a new text in a state that it wasn't given, as a draft or a version under review is."""
    told = View(Reader(mutator.form), target, change.result).entry(target)
    if change.touches(target) or not (told and told.is_json and tokens_in([*change.values.values()])):
        return False
    shown = [entry for _, after in change.pairs(target) if (entry := after.entry(target))]
    given = {slot.stem for slot in change.values}
    return any(
        own.members.get(at, value) != value and stem_of(str(at[-1])) not in given
        for own in shown
        for at, value in told.members.items()
        if isinstance(value, bool) or field_hints.A_STATE.search(str(at[-1]))
    )


def _makes_a_namesake(mutator: Mutator) -> bool:
    """Whether it creates a thing of another kind, which we happened to give the record's name."""
    operation, (slot, wanted) = mutator.form.operation, next(iter(mutator.keys.items()))
    if not hints.adds(operation) or slot.field.is_reference or not wanted.key.startswith("given "):
        return False
    # A field that both calls have ties them together, unless it is as common as `name`.
    shares_a_field = wanted.key == f"given {slot.stem}" and slot.stem not in NAMES
    names_the_kind = mutator.kind.nouns.intersection([*operation.nouns, *stems(operation.said[:200])])
    return not (shares_a_field or names_the_kind)


async def _check_the_old_items(model: Model, change: Change, target: Record, slot: Slot) -> None:
    """A list that is said to be replaced has lost its old items, and one that is said to be added to has kept them."""
    is_replaced = field_hints.replaces_the_items(slot.field)
    old = tokens_in([value for own, value in target.values.items() if own.is_in_a_list and own.stem == slot.stem])
    for before, after in change.pairs(target) if is_replaced is not None and not target.is_copied else ():
        if (shown := old & before.tokens) and tokens_in(change.values[slot]) & after.tokens:
            if (wrong := shown & after.tokens if is_replaced else shown - after.tokens) and not after.may_have_a_past:
                token = min(wrong)
                wanted = lacks(token) if is_replaced else has(token)
                results = [checked(before, has(token)), checked(change.result), checked(after, wanted)]
                said = "replaces `{}`, but the old ones stay" if is_replaced else "adds to `{}`, but the old ones go"
                tool, message = change.result.call.tool, f"It says that it {said.format(slot.name)}."
                await accuse(model, rules.collateral_change, tool, message, results, [target], name="promise")
            return


async def _compare_with_its_reply(model: Model, mutator: Mutator, change: Change, target: Record) -> None:
    """A reply that is the whole record, in a new state, has promised that state."""
    told = View(Reader(mutator.form), target, change.result).entry(target)
    if not (told and told.is_json) or mutator.fields:
        return
    for _, after in change.pairs(target):
        if not (shown := after.entry(target)) or shown.members.keys() != told.members.keys():
            continue
        # With another word of ours in it, the entry is a copy's.
        if tokens_in(shown.node) != tokens_in(told.node):
            continue
        for at, value in told.members.items():
            if shown.members[at] != value and re.fullmatch(r"\D+", str(value)):
                expectation = Member(after, target, at, value).expecting(value)
                results = [checked(change.result), checked(after, expectation, within=LAG_SECONDS)]
                message = f"Its reply has a new `{at[-1]}`, but {after.result.call.tool} still shows the old one."
                tool = change.result.call.tool
                await accuse(model, rules.lost_write, tool, message, results, [target], name="every_field")
                return


async def _look_for_a_copy(model: Model, change: Change, target: Record) -> None:
    """A record that was listed once is not listed twice, under the same id, after an edit or a move."""
    key = next((target.keys[name] for name in target.kind.generated_keys if name in target.keys), None)
    for before, after in change.pairs(target) if key and not target.is_copied else ():
        own = [
            [entry for entry in view.entries if target.marker in entry.text and key and _has_key(entry, key)]
            for view in (before, after)
        ]
        if [*map(len, own)] == [1, 2] and before.reader in model.lists_of(target.kind):
            token = max(before.tokens_of(target) & after.tokens, default=target.marker)
            results = around_a_repeat(before, change.result, after, token)
            message = f"After it, {after.result.call.tool} has the record twice, with the same id."
            target.is_intact = False
            await accuse(model, rules.collateral_change, change.result.call.tool, message, results, [target])
            return


async def _look_for_the_old_name(model: Model, mutator: Mutator, change: Change, target: Record) -> None:
    """A renamed record isn't listed whole under both names. A redirect has only the old name."""
    new = next((slot for slot in change.values if slot.stem.startswith("new_") and target.kind.is_named_by(slot)), None)
    if not new or target.is_copied or hints.copies(mutator.form.operation):
        return
    old = tokens_in([value for slot, value in target.values.items() if with_stem([new], slot.stem)])
    for before, after in change.pairs(target):
        has_both = old & after.tokens and tokens_in(change.values[new]) & after.tokens
        if has_both and before.reader.kind is None and _is_whole_under_the_old_name(change, target, change.values[new]):
            results = [checked(change.result), checked(after, lacks(max(old)))]
            message = f"After it, {after.result.call.tool} has the record under both its old and its new name."
            target.is_intact = False
            await accuse(model, rules.collateral_change, change.result.call.tool, message, results, [target])
            return
        for token in sorted(before.tokens_of(target) - old)[:1] if has_both and before.reader.kind is None else ():
            if after.times(token) == 2 * before.times(token):
                results = around_a_repeat(before, change.result, after, token)
                message = f"After it, {after.result.call.tool} has the record under both its old and its new name."
                target.is_intact = False
                await accuse(model, rules.collateral_change, change.result.call.tool, message, results, [target])
                return


def _is_whole_under_the_old_name(change: Change, target: Record, new: str) -> bool:
    """Its getter shows it exactly as before, with no word of the new name."""
    pairs = (pair for pair in change.pairs(target) if pair[0].record is target and not pair[0].reader.searches)
    return any(old.result.reply.text == now.result.reply.text and not now.result.reply.shows(new) for old, now in pairs)


def _has_key(entry: Entry, key: Key) -> bool:
    return entry.is_json and any(stem_of(name) == key.stem and value == key.value for name, value in entry.node.items())


def _outcome(before: View, after: View, target: Record, slot: Slot, value: Any) -> tuple[bool, Expectation] | None:
    """Whether the view shows the new value, or else the old one. None if it shows neither."""
    stem = slot.stem.removeprefix("new_")
    if tokens := tokens_in(value):
        field = with_stem(target.values, stem)
        # What another tool has set under that name may be for another part of the record.
        is_the_same = field is slot or with_stem(target.kind.form.slots, stem)
        old = tokens_in(target.values[field]) if field and is_the_same else set()
        # A slug that was made of the old text stays.
        old -= tokens_in([target.keys[name].value for name in target.kind.generated_keys if name in target.keys])
        if shown := tokens & {*after.tokens, *(tokens_in(after.result.call.arguments) if after.shows(target) else ())}:
            return True, has(min(shown))
        if old & after.tokens:
            return False, has(max(tokens))
    was, member = before.member(target, stem), after.member(target, stem)
    if not (was and member) or was.equals(value) or _shows_another_field(was, stem):
        return None
    # A getter may say which of the record's environments or languages it shows.
    if after.record is target and any(
        own.stem == stem and member.equals(own.default) for own in after.reader.form.optional
    ):
        return None
    if member.equals(value):
        return True, member.expecting(member.value)
    # In "Weight: 9 reps x 80 lb", the label is not that of the next number.
    if not member.is_json and after.times(str(value)) > before.times(str(value)):
        return None
    is_wrong = member.value == was.value or any(map(member.equals, slot.choices))
    is_wrong |= member.has_lost_the_fraction_of(value) and not field_hints.may_round(slot.field)
    return (False, _expecting_a_change(member, value)) if is_wrong else None


def _shows_another_field(member: Member, stem: str) -> bool:
    """As a folder's `description` is the record's `folder_description`, and a file's `content` has several fields."""
    fields = {field.stem for field in filter(None, map(member.record.field_with, tokens_in(member.value)))}
    return len(fields) > 1 or any(own.removeprefix("new_") != stem and own.endswith(stem) for own in fields)


def _expecting_a_change(member: Member, value: Any) -> Expectation:
    if tokens := tokens_in(value):
        return has(max(tokens))
    if isinstance(value, bool) and not isinstance(member.value, bool):
        spellings = {"0": 1, "1": 0, "yes": "no", "no": "yes"}
        return member.expecting(spellings.get(str(member.value), value))
    return member.expecting(value)


def _was_to_be_stored(model: Model, mutator: Mutator, change: Change, target: Record, value: Any) -> bool:
    """A `quantity` may as well be how many to sell, so it takes more than the field's name."""
    operation, reply = mutator.form.operation, change.result.reply
    optional = [
        slot for slot in mutator.fields if not slot.is_required and with_stem(target.kind.form.slots, slot.stem)
    ]
    is_an_editor = hints.sets(operation) or (len(optional) > 1 and mutator.has_effect and not mutator.removes)
    is_claimed = bool(reply.data) and any(reply.shows(token) for token in tokens_in(value))
    # It has set the field to another of the choices than the one that it was given.
    is_claimed |= any(
        value in own.choices and new in own.choices for own in mutator.fields for _, new in change.added(target)
    )
    is_deferred = hints.NOT_AT_ONCE.search(operation.said) and not mutator.has_effect
    return (
        mutator.is_sure and (is_an_editor or is_claimed) and not is_deferred and says_done(model, change.result, target)
    )


async def _note_an_effect(model: Model, tool: str, change: Change, target: Record) -> None:
    """For a call with nothing but a key: a reader shows the state that its own reply says the record is in."""
    for difference in change.differences(target):
        word = str(difference.old.location[-1] if isinstance(difference.new, bool) else difference.new)
        is_told = change.result.reply.shows(word) or word[:5].casefold() in tool.casefold()
        if difference.is_of_the_data and difference.new is not None and is_told:
            old = difference.old
            results = [checked(old.view, old.expecting(old.value)), change.result]
            await note_held(
                model, tool, [*results, checked(difference.after, old.expecting(difference.new))], "every_field"
            )
            return
