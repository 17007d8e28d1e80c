"""Whether a call on one link or entry, which it names by several values, spares those that differ in one of them."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.caller import LAG_SECONDS
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    Effect,
    Pair,
    effect_of,
    effective,
    keys_in,
    of_traces,
    pairs,
)
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, stem_of, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.observations import Observation, Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace

_IN_BULK = 4


def _lost(effect: Effect, now: Observation) -> list[Shift]:
    """Those of its additions that are gone."""
    later = (shift.between(effect.after, now) for shift in effect.additions)
    return [shift for shift in later if len(shift.new) < len(shift.old)]


def _lost_since(effects: list[Effect], before: Observation, now: Observation) -> list[Shift]:
    """Those of their additions that were still there at one time, and are gone at a later one."""
    later = ((shift, shift.between(before, now)) for effect in effects for shift in effect.additions)
    # Two entries that are known by the same names share a place, where each has its value.
    return [
        own
        for added, own in later
        if any(value in own.old and value not in own.new for value in added.new if value not in added.old)
    ]


def _names(first: Command, second: Command) -> list[Slot]:
    """The slots of `first` whose values `second` takes too."""
    sources = list(second.sources.values())
    given = {source.key for source in sources if source.command is first}
    shared = {slot.stem for slot in second.fields if slot.shape == "choice" and field_hints.is_meant_for_it(slot.field)}
    own = {slot.stem: slot for slot in first.fields[::-1] if f"given {slot.stem}" in given or slot.stem in shared}
    ours = list(first.sources.values())
    return [
        *(slot for slot, source in first.sources.items() if sources.count(source) >= ours.count(source)),
        *own.values(),
    ]


def _another(slot: Slot, than: Effect) -> object:
    return next((choice for choice in slot.choices if choice != than.done.values.get(slot)), None)


def _removals(repertoire: Repertoire) -> Iterator[tuple[Command, Command, Slot]]:
    for first, second in pairs(repertoire):
        names = _names(first, second)
        if (
            len(names) > 1
            and (second.removes or second.after is first)
            and not (second.amounts or second.goes_by_place)
        ):
            yield from ((first, second, slot) for slot in names if len(slot.choices) != 1)


async def _remove_one_of_two(trace: Trace, subject: tuple[Command, Command, Slot]) -> Fault | None:
    first, second, slot = subject
    aim = await trace.aim(first)
    other_aim = await trace.varied(aim, slot) if slot in first.sources else aim
    other = await effect_of(trace, first, other_aim, also=second)
    same: Values = {own: other.done.values[own] for own in _names(first, second) if own in first.fields}
    differing = {slot: _another(slot, other)} if slot.choices[1:] else {}
    shared = {own: same[own] for own in same if own is not slot}
    did = await effect_of(trace, first, aim, 1, shared | differing, also=second)
    if not (other.done.worked and did.done.worked) or not other.additions:
        return None
    others = [other]
    # Of the values that the server came with, there may be no third.
    if not (slot.choices or first.uses_what_is_there):
        later_aim = await trace.varied(aim, slot, 2) if slot in first.sources else aim
        others.append(await effect_of(trace, first, later_aim, 2, shared, also=second))
    choices = {own: did.done.values[name] for own in second.fields for name in same if own.stem == name.stem}
    before = await trace.again(others[-1].after)
    done = await trace.must(second, await trace.aim(second, did.done), 0, choices)
    now = await trace.again(before)
    if not _lost(did, now) or _lost(did, before) or _has_removed_an_end(did, now):
        return None
    for shift in _lost_since(others, before, now)[:1]:
        message = f"It also removed what had been added with another `{slot.name}`."
        return Fault(rules.collateral_change, second.tool, message, shift.undone_by(done.result))
    for shift in _lost(did, now)[:1]:
        results = [shift.before.showing(shift.place), done.result, shift.after.showing(shift.place)]
        await note_held(trace.model, second.tool, results, "deletion")
    return None


def _has_removed_an_end(link: Effect, now: Observation) -> bool:
    """As a merge of two things does, which takes all the links of one along."""
    if any(own.result.worked and not now[question].result.worked for question, own in link.after.items()):
        return True
    before, after = (tokens_in([own.result.reply.text for own in seen.values()]) for seen in (link.after, now))
    names = keys_in(link.done.values)
    return any(tokens_in(name) & before - after and _is_listed_alone(name, link.before) for name in names)


def _is_listed_alone(name: object, unlinked: Observation) -> bool:
    """Whether it was shown before it had that link. Otherwise it may go from a list of links with its last one."""
    return bool(tokens_in(name) & tokens_in([own.result.reply.text for own in unlinked.values()]))


def _emptiers(repertoire: Repertoire) -> Iterator[Pair]:
    """The second takes only the thing that the first adds to, and says that it deletes all that is in there."""
    for first, second in pairs(repertoire):
        opening = re.split(r"[.;]", second.operation.said)[0]
        is_total = promises.EVERY.search(opening) and not re.search(r"(?i)\b(that|which|older|but|except)\b", opening)
        # A copy stands beside the thing that it was made of, and isn't in it.
        is_total = is_total and not hints.copies(first.operation)
        takes_the_holder = all(source.command is not first for source in second.sources.values())
        if is_total and second.removes and takes_the_holder and len(first.sources) == 1 and not second.fields:
            yield first, second


async def _empty_it(trace: Trace, subject: Pair) -> Fault | None:
    first, second = subject
    aim = await trace.aim(first)
    made = [await effect_of(trace, first, aim, turn) for turn in range(_IN_BULK)]
    done = await trace.must(second, await trace.aim(second, made[0].done))
    now = await trace.again(made[-1].after)
    there = [effect for effect in made if effect.additions and not _lost(effect, made[-1].after)]
    left = [effect for effect in there if not _lost(effect, now)]
    if 0 < len(left) < len(there):
        shift = left[0].additions[0].between(made[-1].after, now)
        results = [shift.before.showing(shift.place), checked(done.result), shift.after.showing(shift.place, [])]
        message = f"It says that it deletes all, but left {len(left)} of {len(there)}."
        return Fault(rules.delete_ineffective, second.tool, message, results)
    return None


def _in_bulk(repertoire: Repertoire) -> Iterator[Pair]:
    """The second may change all that the first has added to a thing, or all that has come to some state."""
    for first in (own for own in effective(repertoire) if own.adds and not own.after):
        for second in (own for own in effective(repertoire) if own is not first and not own.kind):
            takes_its_holder = second.subject in first.needs and (second.removes or first in second.needs)
            if takes_its_holder or (second.subject is None and second.after and first in second.after.needs):
                yield first, second


async def _spare_the_rest(trace: Trace, subject: Pair) -> Fault | None:
    """What belongs to another thing stays, and so does what hasn't come to that state."""
    first, second = subject
    step = second.after if second.after is not first and second.after and second.after.states else None
    apart = trace.anew()
    other = await effect_of(apart, first, await apart.aim(first), also=second)
    if step and second.subject:
        await apart.must(step, await apart.aim(step, other.done))
    own = await effect_of(trace, first, await trace.aim(first), also=second)
    aim = await trace.aim(second, await trace.must(first, own.done.aim, 1))
    spared = [(other, "another record's")] if second.subject else []
    spared += [(own, f"not {next(iter(step.states.values()))}")] if step and _says_only(second, step) else []
    before = [await trace.again(effect.after) for effect, _ in spared]
    done = await trace.must(second, aim)
    for (effect, whose), old in zip(spared, before, strict=True):
        new = await trace.again(old)
        for shift in (shift.between(old, new) for shift in effect.additions):
            is_changed = shift.old and not shift.new if second.removes else shift.old != shift.new and second.states
            if is_changed and not shift.place.about.isdisjoint(effect.done.names) and shift.after.result.worked:
                message = f"It also changed what {first.tool} had added, which is {whose}."
                return Fault(rules.collateral_change, second.tool, message, shift.undone_by(done.result))
    return None


def _says_only(command: Command, step: Command) -> bool:
    """Whether it is named for the state that the step brings about, as clear_completed is."""
    return promises.mentions(repr(command.operation), [*step.states.values(), step.operation.verb or ""])


def _copied(repertoire: Repertoire) -> Iterator[Pair]:
    """The second makes a thing of its own out of what the first added, as an order of a cart."""
    for second in effective(repertoire):
        if second.after and second.after.adds and any(query.subject is second for query in second.shown_by):
            yield second.after, second


async def _add_afterwards(trace: Trace, subject: Pair) -> Fault | None:
    first, second = subject
    made = await trace.must(second, await trace.aim(second))
    before = await trace.observe(query for query in second.shown_by if query.subject is second)
    done = await trace.must(first, next(own for own in made.lineage if own.command is first).aim, 1)
    for shift in before.shifts_to(await trace.again(before)):
        if shift.place.names in first.footprint and shift.place.about and shift.new:
            message = f"What {first.tool} adds afterwards shows in what it has made, too."
            return Fault(rules.collateral_change, second.tool, message, shift.undone_by(done.result))
    return None


def _keyed_setters(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Those that may store a value under a second name, as a translation under its language."""
    for command in effective(repertoire):
        names = [slot for slot in command.fields if slot.shape in ("choice", "text") and not slot.takes_lines]
        if command.sources and not (command.kind or command.removes) and len(command.fields) > 1:
            yield from ((command, slot) for slot in names[:1] if slot.shape == "text" or slot.choices[1:])


async def _set_under_two_names(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    command, slot = subject
    aim = await trace.aim(command)
    one = await effect_of(trace, command, aim)
    name = str(one.done.values.get(slot)).casefold()
    under_it = [shift for shift in one.shifts if f"[{name!r}]".replace("'", '"') in shift.place.selector and shift.new]
    if not (under_it and promises.keeps_the_others(command.operation)):
        return None
    two = await effect_of(trace, command, aim, 1, {slot: _another(slot, one)} if slot.choices else None)
    for shift in (shift.between(two.before, two.after) for shift in under_it):
        if two.done.worked and not shift.new:
            message = f"Setting the value for one `{slot.name}` removed that for another."
            return Fault(rules.collateral_change, command.tool, message, shift.undone_by(two.done.result))
    return None


def _joiners(repertoire: Repertoire) -> Iterator[tuple[Command, Slot]]:
    """Those that are named for adding one thing to another, each with its slot for the one that is added."""
    for command in (own for own in effective(repertoire) if len(own.sources) > 1 and not (own.kind or own.after)):
        if command.operation.verb == "add" and not hints.may_replace(command.operation):
            yield command, max(command.sources, key=lambda slot: slot.position)


async def _add_a_second(trace: Trace, subject: tuple[Command, Slot]) -> Fault | None:
    """Only where the first is shown as an item of a list, which has room for more."""
    command, slot = subject
    aim = await trace.aim(command)
    other = await trace.varied(aim, slot)
    first = await effect_of(trace, command, aim)
    second = await trace.must(command, other)
    for shift in _lost(first, await trace.again(first.after)):
        if "[?" in shift.place.selector.partition(f'"{shift.place.name}"')[2]:
            message = f"Adding another `{slot.name}` removed the one before."
            return Fault(rules.collateral_change, command.tool, message, shift.undone_by(second.result))
    return None


def _declared_again(repertoire: Repertoire) -> Iterator[Pair]:
    """Each command, with the creator of a thing that it adds to, where that may be called twice."""
    for command in effective(repertoire):
        for creator in command.needs:
            is_idempotent = creator.operation.claims_idempotence
            if creator.kind and is_idempotent and not hints.says_it_replaces(creator.operation):
                yield from [(command, creator)] if not (command.removes or hints.sets(command.operation)) else ()


async def _create_it_again(trace: Trace, subject: Pair) -> Fault | None:
    command, creator = subject
    did = await effect_of(trace, command, await trace.aim(command))
    thing = next(own for own in did.done.lineage if own.command is creator)
    done = await trace.must(creator, thing.aim, 0, thing.own_values)
    now = await trace.again(did.after)
    moved = (own for own in did.shifts if own.step and own.old and not own.place.about.isdisjoint(thing.tokens))
    moved = (own for own in moved if not with_stem(creator.fields, stem_of(own.place.name)))
    reset = [own.between(did.after, now) for own in moved if now[own.question].at(own.place) == own.old]
    for shift in [*_lost(did, now), *reset][:1]:
        message = f"It is annotated idempotent, but a second, equal call removed what {command.tool} had added."
        return Fault(rules.collateral_change, creator.tool, message, shift.undone_by(done.result))
    return None


def _deletes_of_links(repertoire: Repertoire) -> Iterator[Pair]:
    """A delete that was never seen to change anything, with the command whose names it takes."""
    for first in effective(repertoire):
        for second in repertoire.followers(first):
            is_its_inverse = first.operation.resource & second.operation.resource and len(_names(first, second)) > 1
            if hints.deletes(second.operation) and is_its_inverse and not (second.shown_by or second.fields):
                yield from [(first, second)] if not hints.NOT_AT_ONCE.search(second.operation.said) else ()


async def _delete_in_vain(trace: Trace, subject: Pair) -> Fault | None:
    first, second = subject
    did = await effect_of(trace, first, await trace.aim(first))
    done = await trace.must(second, await trace.aim(second, did.done))
    now = await trace.again(did.after)
    if did.additions and not did.after.shifts_to(now) and done.says_done:
        shift = did.additions[0].between(did.after, now)
        gone = checked(shift.after.result, *shift.after.showing(shift.place, []).call.expect, within=LAG_SECONDS)
        message = f"It reported success, but {shift.after.tool} still shows what {first.tool} added."
        results = [shift.before.showing(shift.place), checked(done.result), gone]
        return Fault(rules.delete_ineffective, second.tool, message, results)
    return None


LINKS = of_traces(
    "links",
    "Removing a link or an entry removes it, and spares those that differ in one of its names. A delete of all leaves "
    "none. A value that is set under one name leaves the others, and so does a create that is made twice.",
    [
        Check(_removals, _remove_one_of_two),
        Check(_deletes_of_links, _delete_in_vain),
        Check(_emptiers, _empty_it),
        Check(_in_bulk, _spare_the_rest),
        Check(_joiners, _add_a_second),
        Check(_copied, _add_afterwards),
        Check(_keyed_setters, _set_under_two_names),
        Check(_declared_again, _create_it_again),
    ],
    [rules.collateral_change, rules.delete_ineffective],
    ("a link that takes the place of the one before", "a delete of only what is old or finished"),
)
