"""Finding the few moves of a walk that a fault needs, each time in a fresh process."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from mcp_critic.model.errors import Blocked
from mcp_critic.probes.behavior.results import Request, Result
from mcp_critic.probes.behavior.session import ToolSession
from mcp_critic.probes.state.claims import accuse, checked, is_accused
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import markers_of
from mcp_critic.probes.state.sender import Interrupted
from mcp_critic.probes.traces.session import Fault
from mcp_critic.probes.traces.trace import Stuck
from mcp_critic.probes.walks.walk import Move, Step, Walk

Invariant: TypeAlias = Callable[[Walk, Step], Fault | None]
"""What must hold of every step. It makes no call."""

_SECONDS_A_TRIAL = 10
_MOST_TRIALS = 24
_TRIALS_A_FAULT = 8
_TRIES_A_TOOL = 2


class Shrinker:
    """Has a few processes for the whole walk."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._trials = 0
        self._tries: Counter[tuple[str, str]] = Counter()

    async def report(self, walk: Walk, invariant: Invariant, fault: Fault) -> None:
        """For a fault at the walk's last step."""
        self._tries[fault.rule.info.id, fault.tool] += 1
        is_known = is_accused(self._model, fault.rule, fault.tool)
        if is_known or self._tries[fault.rule.info.id, fault.tool] > _TRIES_A_TOOL:
            return
        last_trial = min(self._trials + _TRIALS_A_FAULT, _MOST_TRIALS)
        shown: tuple[Fault, list[Result]] | None = None
        kept: list[Move] = []
        for kept in _likely_enough(walk, fault):
            if self._trials < last_trial and (shown := await self._shows(walk, kept, invariant, fault)):
                break
        for move in reversed(kept[:-1]) if shown else ():
            is_needed = any(move in own.lineage[1:] or own.repeats is move for own in kept)
            if not is_needed and self._trials < last_trial and not self._model.is_out_of_time:
                fewer = [own for own in kept if own is not move]
                if again := await self._shows(walk, fewer, invariant, fault):
                    kept, shown = fewer, again
        if shown:
            fault, calls = shown
            await accuse(self._model, fault.rule, fault.tool, fault.message, fault.results, [], setup=calls)

    async def _shows(
        self, like: Walk, moves: Sequence[Move], invariant: Invariant, wanted: Fault
    ) -> tuple[Fault, list[Result]] | None:
        """The fault as these moves show it, and the calls that led there."""
        caller = self._model.caller
        self._trials += 1
        with contextlib.suppress(Blocked, Interrupted, Stuck):
            async with caller.session.fresh() as side:
                walk = like.again_in(model := Model(caller, side, self._model.layout, _SECONDS_A_TRIAL))
                for move in moves:
                    await walk.take(move)
                self._model.made_up_ids |= model.made_up_ids
                fault = invariant(walk, walk.steps[-1])
                if fault and (fault.rule, fault.tool) == (wanted.rule, wanted.tool):
                    return await _with_the_failure_last(side, fault), walk.calls
        return None


async def _with_the_failure_last(session: ToolSession, fault: Fault) -> Fault:
    """Of two readers that disagree, the wrong one may have been asked first."""
    *earlier, last = fault.results
    if all(own.call.number < last.call.number for own in earlier):
        return fault
    again = await session.call(Request(session.operations[last.call.tool], last.call.arguments, last.call.links))
    return replace(fault, results=[*earlier, checked(again, *last.call.expect, within=last.call.within)])


def _likely_enough(walk: Walk, fault: Fault) -> Iterator[list[Move]]:
    """Ever more moves, from those that the fault speaks of and those on the same things up to all."""
    last = walk.steps[-1].move
    moves = [step.move for step in walk.steps if step.done.worked or step.move is last or step.move.then_restarts]
    numbers = {result.call.number for result in fault.results}
    expected = [
        [check.path, check.matches, check.contains, check.equals] for own in fault.results for check in own.call.expect
    ]
    markers = markers_of(expected) | last.borrowed
    named = [step.move for step in walk.steps if step.done.result.call.number in numbers or step.move.marker in markers]
    least = {own for move in (last, *named) for own in move.lineage}
    related = [move for move in moves if move.then_restarts or not least.isdisjoint(move.targets)]
    more = least | {own for move in related for own in move.lineage}
    # The creation of a thing that no move names may give a list its first item, or an id its number.
    with_others = more | {own for move in moves if not move.is_watched and not move.things for own in move.lineage}
    sizes = set()
    for chosen in (least, more, with_others, moves):
        if len(kept := [move for move in moves if move in chosen]) not in sizes:
            sizes.add(len(kept))
            yield kept
