"""Whether a record has left the place that a delete or a move took it from. The frame's experiments ask this too."""

import re

from mcp_critic.analysis.claims import PlainResult
from mcp_critic.analysis.operations import Operation
from mcp_critic.analysis.verbs import Phase
from mcp_critic.model.cases import Expectation
from mcp_critic.model.names import stems
from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.shared import in_each_state, spend
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import accuse, around, checked, has, lacks, note_held, says_done
from mcp_critic.probes.state.layout import Mutator
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import Record, tokens_in
from mcp_critic.probes.state.slots import Slot, with_stem
from mcp_critic.probes.state.snapshots import Change, Snapshot, View
from mcp_critic.probes.traces import promises

_CANCELS = lazy(r"(?i)\W*(?:cancel|void|revoke|withdraw)s? (?:an?|one|the) (\w+)(?:[.,]| and | by |$)")
_REMOVES_IT = lazy(r"(?i)\b(removes?|deletes?) it\b")


async def check_removal(model: Model, mutator: Mutator, change: Change, target: Record) -> None:
    """A deleted record is shown as it was neither by every reader, nor by a list when its getter has lost it."""
    operation, pairs = mutator.form.operation, list(change.pairs(target))
    gone = [(before, after) for before, after in pairs if not after.shows(target)]
    same = [(before, after) for before, after in pairs if is_as_before(before, after, target)]
    if gone and not same:
        token = min(gone[0][0].tokens_of(target))
        results = [checked(gone[0][0], has(token)), change.result, checked(gone[0][1], lacks(token))]
        await note_held(model, operation.name, results, "every_field" if change.after.showing(target) else "deletion")
    is_aimed = not any(slot.is_required and slot.shape not in ("flag", "choice", "fixed") for slot in mutator.fields)
    is_aimed &= not any(_is_for_another_place(slot, change, target) for slot in mutator.fields)
    is_deferred = hints.NOT_AT_ONCE.search(f"{operation.said} {change.result.reply.text[:300]}")
    given = tokens_in(list(target.values.values()))
    is_a_delete = hints.deletes(operation) or (operation.phase == Phase.DELETE and _REMOVES_IT.search(operation.said))
    getters = [before for before, _ in gone if before.record is target and not before.reader.searches]
    # Where records have ids, a reader that goes by a text may be a filter, from which the call only hides it.
    if not is_a_delete and (ids := {*target.kind.generated_keys}):
        getters = [own for own in getters if any(wanted.key in ids for wanted in own.reader.keys.values())]
    # What replaces the contents of a record leaves a reader of those with nothing of ours.
    getters = [] if hints.may_replace(operation) and not is_a_delete else getters
    has_no_getter_left = any(given & before.tokens for before in getters)
    has_no_getter_left &= not any(
        new.record is target and not new.reader.searches and new.shows(target) for _, new in pairs
    )
    # One call may have made two things, of which the list shows the other.
    asked = tokens_in([own.result.call.arguments for own in getters])
    # A call that names more than the getter does takes an item out of a group, and the group may stay.
    names_an_item = (tokens_in(change.result.call.arguments) & given) - asked
    fetched = {token for own in getters for token in own.tokens} | (set() if names_an_item else asked)
    has_no_getter_left &= any(fetched & before.tokens_of(target) for before, _ in same[:1])
    # What ends a record needn't remove it, but its getter shows some difference.
    is_an_end = _ends_it(operation, target) and any(own.record is target and own.result.reply.data for own, _ in same)
    does_nothing = bool(is_a_delete or is_an_end) and mutator.is_sure and is_aimed and not change.touches(target)
    does_nothing &= not all(model.layout.keeps_the_past(before.reader.form) for before, _ in pairs)
    does_nothing &= not hints.empties(operation, mutator.kind.form.operation)
    if same and does_nothing and not says_done(model, change.result, target):
        # Whatever its language, a tool that fails for an unknown key claims a success for this one.
        slot = next(iter(mutator.keys))
        await model.write(mutator.form, change.values | {slot: slot.unknown})
    if same and (
        has_no_getter_left or (does_nothing and not is_deferred and _claims_it(model, change, mutator, target))
    ):
        before, after = same[0]
        token = min(before.tokens_of(target))
        # A full page may have hidden that the record is there twice, of which the call takes one.
        as_often = Expectation(contains=target.marker, times=before.times(target.marker), ignore_case=True)
        results = [
            checked(before, has(token), as_often),
            checked(change.result),
            checked(after, lacks(token), within=LAG_SECONDS),
        ]
        message = f"It reported success, but {after.result.call.tool} shows the record exactly as before."
        await accuse(model, rules.delete_ineffective, operation.name, message, results, [target], name="deletion")


def _is_for_another_place(slot: Slot, change: Change, target: Record) -> bool:
    """Whether a choice of the call, or its default, is not the one that the record was made with."""
    field = with_stem(target.values, slot.stem) if slot.shape == "choice" else None
    chosen = change.values.get(slot, slot.default)
    return bool(field and chosen is not None and chosen != target.values[field])


def _ends_it(operation: Operation, target: Record) -> bool:
    """As in "Cancel a booking", where that is what the record is called."""
    found = _CANCELS.match(operation.said)
    return bool(found and promises.mentions(found[1], _names(target)) and not operation.action)


async def check_searches(model: Model, mutator: Mutator, change: Change, target: Record) -> None:
    """A search that is said to leave out archived records no longer finds one that a list has dropped."""
    for before, after in change.pairs(target) if change.removes(target) else ():
        search = before.reader.form.operation
        is_still_found = before.reader.searches and after.shows(target) and not is_as_before(before, after, target)
        if is_still_found and hints.hides_from_a_search(mutator.form.operation, search):
            token = max(after.tokens_of(target))
            results = [checked(change.result), checked(after, lacks(token), within=LAG_SECONDS)]
            message = f"It still finds a record after {change.result.call.tool}, though it is said to leave those out."
            await accuse(model, rules.wrong_listing, search.name, message, results, [target], name="search")


def _claims_it(model: Model, change: Change, mutator: Mutator, target: Record) -> bool:
    """It may delete only a part of the record, which is then named after something else than the record's kind."""
    operation = mutator.form.operation
    is_of_a_part = bool(
        operation.verb and operation.resource - target.kind.nouns and operation.resource & _fields(target)
    )
    is_of_another = bool(operation.verb and operation.resource and not operation.resource & _names(target))
    # Removing a song from the favorites leaves it among the songs.
    is_of_another |= bool(operation.verb and operation.nouns - operation.resource - _names(target) - _holders(target))
    plain = PlainResult(change.result.call, operation)
    return not (is_of_a_part or is_of_another or hints.DID_NOTHING.search(plain.text[:300])) and says_done(
        model, change.result, target
    )


def _fields(record: Record) -> set[str]:
    return {word for slot in record.values for word in slot.field.words}


def _holders(record: Record) -> set[str]:
    return {noun for parent in record.lineage for noun in parent.kind.nouns}


def _names(record: Record) -> set[str]:
    """The words by which its kind is known."""
    keys = {word for key in (*record.kind.used, *(key.stem for key in record.keys.values())) for word in key.split("_")}
    return {*record.kind.nouns, *keys, *hints.subject_words(record.kind.form.operation)}


def is_as_before(before: View, after: View, target: Record) -> bool:
    """In the same list, and as often: it may have moved to the trash, or have been one of two that a call made."""
    old, new = before.entry(target), after.entry(target)
    is_as_often = before.times(target.marker) == after.times(target.marker)
    return bool(old and new and old.node == new.node and old.location[:-1] == new.location[:-1] and is_as_often)


async def check_move(model: Model, mutator: Mutator, change: Change, named: list[Record]) -> None:
    """A moved record is listed under its new parent, and no longer under the old one."""
    target, tool = named[0], mutator.form.operation.name
    if not any(wanted.is_another for wanted in mutator.keys.values()) or not says_done(model, change.result, target):
        return
    for before, after in change.pairs(target):
        arrived = any(
            view.reader is before.reader and view.record is named[-1] for view in change.after.showing(target)
        )
        if before.record in target.parents and arrived:
            token = max(before.tokens_of(target))
            results = [checked(before, has(token)), checked(change.result), checked(after, lacks(token))]
            if not after.shows(target):
                await note_held(model, tool, [target.creation, *results], "every_field")
            else:
                message = "It reported a move, but the record is still in its old place too."
                await accuse(model, rules.lost_write, tool, message, results, named, name="every_field")


async def check_belongings(model: Model, mutator: Mutator, change: Change, target: Record) -> None:
    """What a delete says about the things that belong to its record: that they go too, or that it refuses then."""
    operation = mutator.form.operation
    owned = [record for record in model.records if record.is_intact and target in record.parents]
    owned = [record for record in owned if not hints.copies(record.kind.form.operation)]
    if not (hints.deletes(operation) and change.removes(target)) or hints.NOT_AT_ONCE.search(operation.said):
        return
    takes_along = re.search(r"(?i)\b(?:and|with|including) (?:all|its|every|their)\b([^.;]*)", operation.said)
    for record in (
        owned if takes_along and not re.search(r"(?i)\b(kept|keeps?|stay|remain|mov)", takes_along[1]) else ()
    ):
        same = [(before, after) for before, after in change.pairs(record) if is_as_before(before, after, record)]
        if takes_along and same and record.kind.nouns.intersection(stems(takes_along[1])):
            token = max(same[0][0].tokens_of(record))
            results = [checked(same[0][0], has(token)), checked(change.result), checked(same[0][1], lacks(token))]
            message = "It says that it also deletes what belongs to the record, but that is still shown."
            await accuse(
                model, rules.delete_ineffective, operation.name, message, results, [target, record], name="promise"
            )


async def check_return(model: Model, mutator: Mutator, change: Change, target: Record) -> None:
    """A record that is brought back, as from a trash, has the texts that a reader shows of any other."""
    sibling = next(iter(model.intact(target.kind)), None)
    # One that takes the record's fields makes it anew.
    is_given_more = any(slot.is_required or with_stem(target.values, slot.stem) for slot in mutator.fields)
    if not (mutator.after and mutator.after.removes and sibling) or is_given_more:
        return
    usual = {sibling.field_with(token) for token in (await model.snapshot(sibling)).tokens_of(sibling)}
    now = await model.snapshot(target)
    for difference in (own for own in change.differences(target) if own.old.given and own.old.given.shape != "flag"):
        if difference.old.stem not in ("status", "state"):
            message = f"It brought the record back with another `{difference.old.location[-1]}`."
            results = [checked(target.writes[0]), *around(change, difference)]
            await accuse(model, rules.collateral_change, change.result.call.tool, message, results, [target])
    for slot, value in target.values.items():
        if (
            slot in usual
            and (tokens := tokens_in(value))
            and now.showing(target)
            and not tokens & now.tokens_of(target)
        ):
            view, tool = now.showing(target)[0], mutator.form.operation.name
            if not tokens & tokens_in(view.result.call.arguments):
                results = [checked(target.writes[0]), checked(change.result), checked(view, has(max(tokens)))]
                await accuse(
                    model,
                    rules.collateral_change,
                    tool,
                    f"It brought the record back without its `{slot.name}`.",
                    results,
                    [target],
                )


async def check_other_states(model: Model, mutator: Mutator) -> None:
    """A delete spares the records that it doesn't name, also those that are finished or archived."""
    operation = mutator.form.operation
    if not hints.deletes(operation) or hints.REACHES_FURTHER.search(operation.said):
        return
    steps = [own for own in model.layout.mutators if own.kind is mutator.kind and not own.after]
    others = await in_each_state(model, steps)
    target = await model.create(mutator.kind) if others else None
    if not target or (mutator.after and not await model.prepare(mutator.after, target)):
        return
    if not (change := await spend(model, mutator, target, others)):
        return
    await model.look_for_the_lost(change, others)
    for loss in [loss for own in others for loss in change.losses(own) if not change.after.showing(own)][:1]:
        message = f"It also removed another record, which had been through {loss.record.writes[0].call.tool}."
        results, records = around(change, loss), [loss.record, target]
        await accuse(
            model, rules.collateral_change, operation.name, message, results, records, needs_their_changes=True
        )


async def check_the_same_state(model: Model, mutator: Mutator) -> None:
    """A call that restores or approves one record leaves another that waits for the same, and loses nothing."""
    if not (mutator.after and mutator.has_effect):
        return
    records = [record for _ in range(2) if (record := await model.create(mutator.kind))]
    owned = await model.belongings(records[1]) if records[1:] and mutator.after.removes else []
    at_first = await model.snapshot(records[1], owned) if owned else Snapshot()
    if not (records[1:] and all([await model.prepare(mutator.after, record) for record in records])):
        return
    (other, target), tool = records, mutator.form.operation.name
    if len(mutator.keys) > 1 or not (change := await spend(model, mutator, target, [other])):
        return
    there_and_back = Change(at_first, {}, change.result, await model.again(at_first))
    is_back = there_and_back.after.showing(target) and not hints.deletes(mutator.after.form.operation)
    for loss in [loss for own in owned for loss in there_and_back.losses(own)][:1] if is_back else ():
        first, *rest = around(there_and_back, loss)
        message = "It brought the record back without what belonged to it."
        results = [first, checked(target.writes[0]), *rest]
        await accuse(model, rules.collateral_change, tool, message, results, [*owned, target])
    back = [(old, new) for old in change.before if (new := change.after.twin_of(old)) and not old.shows(other)]
    for before, after in [(old, new) for old, new in back if new.shows(other) and new.shows(target)][:1]:
        gone = lacks(max(after.tokens_of(other)))
        results = [checked(before, gone), checked(change.result), checked(after, gone)]
        message = "It also brought back a record that the call didn't name."
        await accuse(model, rules.collateral_change, tool, message, results, records, needs_their_changes=True)
