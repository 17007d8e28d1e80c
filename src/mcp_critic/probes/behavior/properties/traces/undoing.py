"""Whether a call that takes back an earlier one leaves the totals as they were before both."""

import itertools
import re
from collections.abc import Iterator

from mcp_critic.model.patterns import lazy
from mcp_critic.probes.behavior.properties.state import rules
from mcp_critic.probes.behavior.properties.traces.shared import (
    Check,
    Effect,
    Pair,
    effect_of,
    effective,
    of_traces,
    pairs,
)
from mcp_critic.probes.state import hints
from mcp_critic.probes.state.claims import checked, note_held
from mcp_critic.probes.state.slots import stem_of, with_stem
from mcp_critic.probes.traces import promises
from mcp_critic.probes.traces.commands import Command, Repertoire
from mcp_critic.probes.traces.facts import number_in
from mcp_critic.probes.traces.observations import Shift
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Trace

_COUNTS_THE_PAST = lazy(r"(?i)\bever\b|includ\w+ (\w+ )?(delet|remov|trash|archiv)|histor|so far|lifetime|all.time")
_KEEPS_A_PART = lazy(r"(?i)\bfee|partial|percent|%|minus|less\b|penalt")
_STAYS = lazy(r"(?i)\b(not|no|never|without|kept|keeps?|stays?|remains?|still)\b")
_UNDOES = lazy(r"(?i)(undo|revers|revert|takes? back)")
_STRIKES_OUT = lazy(r"(?i)\b(void|retract|undo|strike|revoke|un[a-z]{3,})")


def _undoings(repertoire: Repertoire) -> Iterator[Pair]:
    for first, second in pairs(repertoire):
        is_a_step = second.removes or second.states or not second.fields
        takes_it_back = second.states and promises.gives_back_after(second.operation, first.states.values())
        if (first in second.needs or takes_it_back) and is_a_step and (first.moves_a_number or second.states):
            yield first, second


async def _do_and_undo(trace: Trace, subject: Pair) -> Fault | None:
    first, second = subject
    did = await effect_of(trace, first, await trace.aim(first), 1, also=second)
    if not did.done.worked:
        return None
    aim, made = await trace.aim(second, did.done), len(trace.done)
    if trace.done[-1] is not did.done and not second.after:
        return None
    done = await trace.must(second, aim)
    undid = Effect(did.after, done, await trace.again(did.after))
    moved = [shift for shift in did.shifts if shift.step and _outlives_it(shift, did, undid)]
    restored = [shift for shift in moved if not shift.between(did.before, undid.after).step]
    # Where only a getter shows the thing, no query that was asked before it existed can show that it is gone.
    if not ((undid.shifts or (second.removes and done.says_done)) and len(trace.done) == made + 1):
        return None
    for shift in restored[:1]:
        results = [shift.after.showing(shift.place), done.result, undid.after[shift.question].showing(shift.place)]
        await note_held(trace.model, second.tool, results)
    return (
        _still_counts_it(did, undid, [shift for shift in moved if shift not in restored])
        or _gives_nothing_back(did, undid, moved, restored)
        or _undoes_only_a_part(did, undid, moved)
        or _still_shows_it(did, undid)
        or await _gives_back_twice(trace, undid, restored)
    )


def _outlives_it(shift: Shift, did: Effect, undid: Effect) -> bool:
    """Whether it is a number of something else than the thing that the first call made."""
    is_there = number_in(undid.after[shift.question].at(shift.place)) is not None
    return is_there and bool(shift.old) and shift.place.about.isdisjoint(did.done.tokens)


def _as_before_both(shift: Shift, undid: Effect, tool: str, message: str) -> Fault:
    results = [shift.after.showing(shift.place), checked(undid.done.result)]
    results.append(undid.after[shift.question].showing(shift.place, shift.old))
    return Fault(rules.wrong_total, tool, message, results)


def _is_a_field(shift: Shift, command: Command) -> bool:
    """Whether it was given to a thing when that was made, as a stock is. A delete needn't put such a number back."""
    return any(with_stem(own.fields, stem_of(shift.place.name)) for own in command.needs if own.kind)


def _still_counts_it(did: Effect, undid: Effect, kept: list[Shift]) -> Fault | None:
    first, second = did.done.command, undid.done.command
    is_gone = all(not own.between(did.before, undid.after).is_an_addition for own in did.additions)
    deletes = hints.deletes(second.operation) or _STRIKES_OUT.match(re.split("[=.]", repr(second.operation))[-1])
    if not (deletes and is_gone and first.adds) or hints.NOT_AT_ONCE.search(second.operation.said):
        return None
    # The number of one thing shows best whose fault it is.
    for shift in sorted(kept, key=lambda own: not own.place.about):
        query = shift.after.query.operation
        is_stale = not shift.between(undid.before, undid.after).step
        # A number that it set, such as a reading, and one of calls made, such as total_published, are no sums.
        is_no_sum = number_in(shift.new) in did.done.values.values() and shift.old not in ([0], [None])
        is_no_sum |= shift.place.name.endswith("ed") and promises.mentions(
            shift.place.name, [first.operation.verb or ""]
        )
        # A step that took a record out of a state has left nothing in that state's count.
        is_no_sum |= bool(first.states) and (shift.step or 0) < 0
        if is_stale and not (is_no_sum or _is_a_field(shift, first) or _COUNTS_THE_PAST.search(query.said)):
            if shift.place.about or shift.after.query.sources:
                message = f"After it, the `{shift.place.name}` of {query.name} still includes what it removed."
                return _as_before_both(shift, undid, second.tool, message)
            message = f"Its `{shift.place.name}` still includes what {second.tool} has removed."
            return _as_before_both(shift, undid, query.name, message)
    return None


def _gives_nothing_back(did: Effect, undid: Effect, moved: list[Shift], restored: list[Shift]) -> Fault | None:
    """It says that it frees or refunds what the first call took, and no such number is as it was."""
    second = undid.done.command
    said = re.sub(r"(?i)\b(not|no|never|without|nothing)\b[^.;]*", "", second.operation.said)
    taken = [shift for shift in moved if (shift.step or 0) < 0]
    keeps_a_part = _KEEPS_A_PART.search(said)
    if (
        taken
        and promises.GIVES_BACK.search(said)
        and not (second.amounts or keeps_a_part)
        and not any(own in restored for own in taken)
    ):
        shift = taken[0]
        message = f"It says that it gives back what {did.done.command.tool} took, but `{shift.place.name}` is off."
        return _as_before_both(shift, undid, second.tool, message)
    return None


def _undoes_only_a_part(did: Effect, undid: Effect, moved: list[Shift]) -> Fault | None:
    """A tool that says it undoes the first call answers for the numbers that it names."""
    first, second = did.done.command, undid.done.command
    said = " ".join(own for own in re.split(r"[.;]", second.operation.said) if not _STAYS.search(own))
    if second.after is not first or second.amounts or not _UNDOES.match(said) or _KEEPS_A_PART.search(said):
        return None
    for shift in (own for own in moved if promises.mentions(said, [own.place.name])):
        is_stale = not shift.between(undid.before, undid.after).step
        if is_stale and not _COUNTS_THE_PAST.search(shift.after.query.operation.said):
            message = f"It says that it undoes {first.tool}, but `{shift.place.name}` stays as it is."
            return _as_before_both(shift, undid, second.tool, message)
    return None


def _still_shows_it(did: Effect, undid: Effect) -> Fault | None:
    """A query that leaves out what is in the new state, or a count of the old one, is as it was before the change."""
    second = undid.done.command
    for old, new in second.states.items():
        for shift in (*did.additions, *(own for own in did.shifts if own.step and own.old)):
            query, name = shift.after.query, " ".join(shift.place.names).replace("_", " ")
            is_unmoved = undid.after[shift.question].at(shift.place) == shift.new
            if not is_unmoved or query.subject is did.done.command:
                continue
            if shift.step == 1 and old in (*name.split(), *shift.place.about) and shift.place.about <= {old}:
                message = f"It still counts a record as {old} that {second.tool} has made {new}."
                return _as_before_both(shift, undid, query.tool, message)
            in_it = [own for own in did.shifts if own.question == shift.question]
            is_whole = all(undid.after[own.question].at(own.place) for own in in_it)
            is_kept = shift.step is None or not any(own.question == shift.question for own in undid.shifts)
            if is_whole and is_kept and promises.leaves_out(query.operation, old, new):
                message = f"It is said to leave out what is {new}, but still has it after {second.tool}."
                fault = _as_before_both(shift, undid, query.tool, message)
                return fault if shift.step else Fault(rules.wrong_listing, fault.tool, message, fault.results)
    return None


async def _gives_back_twice(trace: Trace, undid: Effect, restored: list[Shift]) -> Fault | None:
    second = undid.done.command
    if not restored or second.fields or not (second.states or second.removes):
        return None
    done = await trace.send(second, undid.done.aim)
    after = await trace.again(undid.after)
    for shift in restored:
        again = shift.between(undid.after, after)
        if again.step and again.step == shift.between(undid.before, undid.after).step:
            message = f"Called again on the same thing, it moved `{shift.place.name}` a second time."
            return Fault(rules.wrong_total, second.tool, message, again.undone_by(done.result))
    return None


def _removers_of_parts(repertoire: Repertoire) -> Iterator[Command]:
    """Those that take a thing which was made with amounts, and a place in it."""
    for command in effective(repertoire):
        if command.removes and command.amounts and command.subject and command.subject.amounts:
            yield command


async def _remove_the_only_part(trace: Trace, command: Command) -> Fault | None:
    """A total that was the product of the part's quantity and price is no longer that."""
    effect = await effect_of(trace, command, await trace.aim(command))
    gone = [shift for shift in effect.shifts if not shift.new and number_in(shift.old)] if effect.done.worked else []
    for first, second in itertools.combinations(gone, 2):
        product, before, after = first.old[0] * second.old[0], first.before, first.after
        if first.question != second.question or 1 in (first.old[0], second.old[0]):
            continue
        for place in (
            own for own in before.facts if "total" in own.words and before.at(own) == after.at(own) == [product]
        ):
            results = [before.showing(place), checked(effect.done.result), after.showing(place, [0])]
            message = f"After it, the `{place.name}` of {after.tool} still includes what it removed."
            return Fault(rules.wrong_total, command.tool, message, results)
    return None


UNDOING = of_traces(
    "undoing",
    "After a delete, the counts and sums are as they were before the record was made. A cancellation that says so "
    "gives back what was taken, and only once. A list or a total that says it leaves out a state does.",
    [Check(_undoings, _do_and_undo), Check(_removers_of_parts, _remove_the_only_part)],
    [rules.wrong_total, rules.wrong_listing],
    ("a count of calls, or of all that was ever created", "a soft delete", "a refund less a fee"),
)
