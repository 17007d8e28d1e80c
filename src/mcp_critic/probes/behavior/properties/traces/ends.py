"""What becomes of a link or an entry when a thing that it names is deleted or renamed."""

import re
from collections.abc import Iterator

from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.state.no_effect import FAILED
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    Effect,
    effect_of,
    of_traces,
    pairs,
    unless_refused,
)
from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.records import Key, tokens_in
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.observations import Observation
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Done, Stuck, Trace

_SHORTEST_STATE = 4

End = tuple[Command, Slot, Command]
"""A command that adds something, its slot for one of the things that it names, and a command for that thing."""


def _ends(repertoire: Repertoire) -> Iterator[End]:
    for first, second in pairs(repertoire):
        adds = first.adds and not (first.removes or hints.edits(first.operation) or hints.copies(first.operation))
        if adds and first not in second.needs and not (first.after or second.after or second.goes_by_place):
            named = (slot for slot, source in first.sources.items() if source.command is second.needs[0])
            if len(second.sources) <= len(second.needs):
                yield from ((first, slot, second) for slot in named)


async def _add_to_it(trace: Trace, subject: End) -> tuple[Effect, Done]:
    first, slot, second = subject
    aim = await trace.aim(first)
    did, thing = await effect_of(trace, first, aim, also=second), aim[slot]
    if not (did.done.worked and isinstance(thing, Done)):
        raise Stuck
    return did, thing


def _is_about(said: str, command: Command) -> bool:
    holders = (noun for own in command.needs for noun in own.operation.nouns) if len(command.sources) > 1 else ()
    is_of_a_holder = promises.mentions(said, holders) and len(said.split()) == 1
    return is_of_a_holder or promises.mentions(
        said, [*command.operation.nouns, *(names[-1] for names in command.lists)]
    )


def _has_its_field(guard: str, command: Command) -> bool:
    """As in "fails if the bed still has crops", for a command that takes a `crop`."""
    texts = [slot for slot in command.fields if slot.is_required and slot.shape == "text"]
    return any(re.search(rf"(?i)\b(has|holds|contains) (any )?{re.escape(own.stem)}s\b", guard) for own in texts[:1])


def _has_its_number(guard: str, did: Effect) -> bool:
    """As in "fails if there is still stock", of a number that the call has raised from 0. The clause ends with it."""
    raised = (own for own in did.shifts if own.old == [0] and (own.step or 0) > 0 and own.place.about & did.done.names)
    *before, last = guard.split()
    is_plain = bool(before) and promises.NOT_EMPTY.fullmatch(before[-1])
    return bool(is_plain) and promises.mentions(last, [own.place.name for own in raised])


def _states_of(repertoire: Repertoire) -> set[str]:
    """Without their endings. A refusal that names one, in any language, is for only some of the entries."""
    seen = (word for own in repertoire.commands for pair in own.states.items() for word in pair)
    slots = (slot for own in repertoire.queries for slot in own.form.slots if field_hints.A_STATE.search(slot.name))
    listed = (str(choice) for slot in slots for choice in slot.choices)
    return {word[:-1] for word in (*seen, *listed) if len(word) > _SHORTEST_STATE}


async def _delete_an_end(trace: Trace, subject: End) -> Fault | None:
    first, _, second = subject
    did, thing = await _add_to_it(trace, subject)
    deleted = await effect_of(trace, second, await trace.aim(second, thing), also=first)
    states = _states_of(trace.repertoire)
    guards = [own for own in promises.refusals(second.form, promises.NOT_EMPTY) if promises.is_unconditional(own)]
    guards = [own for own in guards if not any(re.search(rf"(?i)\b{re.escape(state)}", own) for state in states)]
    is_named = any(_is_about(own, first) or _has_its_field(own, first) or _has_its_number(own, did) for own in guards)
    if is_named or any(first.kind and "empty" in own for own in guards):
        message = f"It says that it refuses to, but deleted a thing that {first.tool} had added to."
        return await unless_refused(trace, deleted, message)
    for shift in (own.between(deleted.before, deleted.after) for own in did.additions):
        if deleted.done.result.is_an_error and shift.old and not shift.new:
            return Fault(rules.collateral_change, second.tool, FAILED, shift.undone_by(deleted.done.result))
    mutators = (own for own in trace.model.layout.mutators if own.form is second.form)
    is_gone = deleted.done.worked and not second.states and (not thing.record or any(own.removes for own in mutators))
    if not is_gone or hints.NOT_AT_ONCE.search(second.operation.said):
        return None
    if _is_about(promises.taken_along(second.operation), first):
        if fault := _is_left_behind(did, deleted):
            return fault
        for shift in did.additions[:1]:
            gone = deleted.after[shift.question].showing(shift.place, [])
            await note_held(trace.model, second.tool, [shift.after.showing(shift.place), gone], "deletion")
    return await _is_inherited(trace, did, thing, deleted)


def _is_left_behind(did: Effect, deleted: Effect) -> Fault | None:
    """What it added is all still shown in some query, or some other thing's number still includes it."""
    for shift in (*did.additions, *(own for own in did.shifts if own.step and own.old and own.place.about)):
        in_it = [own.between(did.after, deleted.after) for own in did.shifts if own.question == shift.question]
        now = shift.between(did.after, deleted.after)
        if all(own.new == own.old for own in in_it) and (shift.step is None or (shift.step > 0 and not shift.old[0])):
            results = [now.before.showing(now.place), checked(deleted.done.result)]
            results.append(now.after.showing(now.place, shift.old))
            message = f"It says that it also deletes what belongs to the record, but {now.after.tool} still has that."
            return Fault(rules.delete_ineffective, deleted.done.command.tool, message, results)
    return None


async def _is_inherited(trace: Trace, did: Effect, thing: Done, deleted: Effect) -> Fault | None:
    """A new thing with the deleted one's name or id starts with nothing of that one's."""
    gone = [shift for shift in did.additions if not deleted.after[shift.question].at(shift.place)]
    if not gone or hints.keeps_the_past(gone[0].after.query.operation):
        return None
    heir = await trace.must(thing.command, thing.aim, 0, thing.own_values)
    now = await trace.again(did.after)
    for shift in (shift.between(deleted.after, now) for shift in gone):
        if shift.new and shift.new == did.after[shift.question].at(shift.place):
            results = [checked(deleted.done.result), checked(heir.result), shift.after.showing(shift.place, [])]
            message = f"It left behind what {did.done.command.tool} had added, and a new record of that name got it."
            return Fault(rules.delete_ineffective, deleted.done.command.tool, message, results)
    return None


def _new_name(end: End) -> Slot | None:
    """The slot with which the second command changes the very text by which the first names the thing."""
    first, slot, second = end
    stem = first.sources[slot].key.removeprefix("given ")
    texts = [own for own in second.form.slots if own not in second.sources and own.shape == "text"]
    is_a_rename = second.operation.verb == "rename" and len(texts) == 1
    named = (own for own in texts if is_a_rename or own.stem in (stem, f"new_{stem}"))
    return next(named, None) if stem != first.sources[slot].key and not hints.copies(second.operation) else None


async def _rename_an_end(trace: Trace, subject: End) -> Fault | None:
    first, slot, second = subject
    did, thing = await _add_to_it(trace, subject)
    name, old = _new_name(subject), did.done.values[slot].value
    if not (name and tokens_in(old)):
        return None
    # All its words end alike.
    ours, theirs = (max(tokens_in(own))[4:] for own in (old, trace.model.token(trace.model.caller.new_marker())))
    new = old.replace(ours, theirs).replace(ours.upper(), theirs.upper())
    others = {own: None for own in second.fields if not own.is_required}
    done = await trace.must(second, await trace.aim(second, thing), 0, others | {name: new})
    now = Observation()
    for question, reading in did.after.items():
        renamed = {own: Key("", new) for own, key in reading.values.items() if getattr(key, "value", None) == old}
        now[question] = await trace.ask(reading, renamed)
    for shift in did.additions:
        after, place = now[shift.question], shift.place.renamed(ours, theirs)
        # A slug that was made of the old name may stay the key.
        is_about_it = after.result.worked and (
            after.result.reply.shows(new) or new in after.result.call.arguments.values()
        )
        if is_about_it and not (after.at(place) or after.at(shift.place)):
            wanted = [value.replace(ours, theirs) if isinstance(value, str) else value for value in shift.new]
            results = [shift.after.showing(shift.place), checked(done.result), after.showing(place, wanted)]
            message = f"After a rename, {after.tool} no longer shows what {first.tool} had added."
            return Fault(rules.collateral_change, second.tool, message, results)
    for shift in (own for own in did.shifts if own.step and own.old and own.place.about & thing.tokens):
        after, place = now[shift.question], shift.place.renamed(ours, theirs)
        if place != shift.place and after.at(place) == shift.old:
            results = [shift.after.showing(shift.place), checked(done.result), after.showing(place, shift.new)]
            message = (
                f"After a rename, the `{place.name}` of {after.tool} no longer counts what {first.tool} had added."
            )
            return Fault(rules.collateral_change, second.tool, message, results)
    return None


def _is_an_edit(end: End) -> bool:
    """Of other fields than those in which the first command's entries may be kept."""
    first, _, second = end
    has_their_list = any(slot.list_at or _is_about(slot.name, first) for slot in second.fields)
    is_plain = hints.edits(second.operation) and not (has_their_list or second.removes or _new_name(end))
    return is_plain and not first.kind and not hints.may_replace(second.operation) and len(first.sources) > 1


async def _edit_an_end(trace: Trace, subject: End) -> Fault | None:
    first, _, second = subject
    did, thing = await _add_to_it(trace, subject)
    done = await trace.must(second, await trace.aim(second, thing))
    now = await trace.again(did.after)
    shifts = [shift.between(did.after, now) for shift in did.additions]
    # An item that is known by its texts is another one after the edit, and so one must stay that has none of them.
    apart = [shift for shift in shifts if shift.place.about.isdisjoint(thing.tokens)]
    if apart and not any(shift.new for shift in shifts):
        message = f"After an edit, {apart[0].after.tool} no longer shows what {first.tool} had added."
        return Fault(rules.collateral_change, second.tool, message, apart[0].undone_by(done.result))
    return None


ENDS = of_traces(
    "ends",
    "A delete takes along the links and entries that it says it does, or refuses if it says so, and leaves none for a "
    "new record of the same name. A rename keeps them.",
    [
        Check(lambda repertoire: (end for end in _ends(repertoire) if end[2].removes), _delete_an_end),
        Check(lambda repertoire: (end for end in _ends(repertoire) if _new_name(end)), _rename_an_end),
        Check(lambda repertoire: filter(_is_an_edit, _ends(repertoire)), _edit_an_end),
    ],
    [rules.delete_ineffective, rules.collateral_change, rules.unenforced_rule],
    ("a soft delete", "an entry that keeps the name which the record had at the time"),
)
