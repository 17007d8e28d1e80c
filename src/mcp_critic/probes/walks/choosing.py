"""Choosing a walk's next move: of a few random ones, that which tries the most that is new."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from mcp_critic.probes.state import hints
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import markers_of
from mcp_critic.probes.state.slots import Slot
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.walks.making import SMALL_NUMBERS, MoveMaker
from mcp_critic.probes.walks.walk import Move, Step, Walk

_CANDIDATES = 10
_LEAST_USES = 14
_NOVELTY_AFTER_A_FAILURE = 0.3
_MOST_PROMISE = 6


class Chooser:
    """Remembers which values each command has been given, on things in which states."""

    def __init__(self, model: Model) -> None:
        self._random = random.Random(model.caller.new_marker())
        self.maker = MoveMaker(model, self._random)
        self._novelty: dict[Hashable, float] = {}
        self._seen_at_work: set[Hashable] = set()
        self._successes: Counter[Command] = Counter()
        self._promise: dict[Command, float] = {}
        self._states: dict[Move, dict[Hashable, Any]] = {}
        self._removed: set[Move] = set()
        self.uses: Counter[Command] = Counter()

    def next_move(self, walk: Walk, commands: Sequence[Command]) -> Move | None:
        """A command gets more turns while it has much that is new to try. None once no command has any."""

        def turns(command: Command) -> float:
            return (self.uses[command] + self._random.random()) / (2 + self._promise.get(command, 0))

        for command in sorted(commands, key=turns):
            moves = self.maker.moves(walk, command, _CANDIDATES, self._removed)
            novelty = {move: sum(self._novelty.get(own, 1) for own in {*self._features(move)}) for move in moves}
            self._promise[command] = min(max(novelty.values(), default=0), _MOST_PROMISE)
            if self._promise[command] or (moves and self.uses[command] < _LEAST_USES):
                # What is new is often a state that it refuses, and a call must also be seen at work.
                if self._successes[command] <= self.uses[command] / 2:
                    return min(moves, key=lambda own: (self._doubts_about(own), -novelty[own]))
                return max(moves, key=novelty.__getitem__)
        return None

    def _doubts_about(self, move: Move) -> int:
        """How many of its features have been seen only in failures."""
        return sum(own in self._novelty and own not in self._seen_at_work for own in {*self._features(move)})

    def note(self, step: Step) -> None:
        """A thing's state is what has been done to it, and the last value of each of its choices and flags."""
        move = step.move
        if move.is_watched and not move.repeats:
            self.uses[move.command] += 1
            is_at_work = step.done.worked and bool(
                step.shifts or move.command.operation.claims_read_only or move.dry_run
            )
            self._successes[move.command] += is_at_work
            features = {*self._features(move)}
            self._seen_at_work.update(features if step.done.worked else ())
            for feature in features:
                # A call may have failed for another of its features.
                is_tried = step.done.worked or feature in self._novelty
                self._novelty[feature] = 0 if is_tried else _NOVELTY_AFTER_A_FAILURE
        if not step.done.worked or (move.is_watched and not step.shifts):
            return
        chosen: dict[Hashable, Any] = {slot.stem: value for slot, value in _chosen(move)}
        self._states[move] = {**chosen}
        for slot, thing in move.aim.items():
            if isinstance(thing, Move):
                is_changed = thing is move.targets[0] and not move.command.kind
                self._states.setdefault(thing, {}).update(
                    {(move.command, slot): True, **(chosen if is_changed else {})}
                )
        self._removed -= {*move.targets}
        self._removed.update(move.targets if hints.deletes(move.command.operation) and not move.targets[1:] else ())
        self._removed.update(own for own in move.targets if own.marker in step.before.markers - step.after.markers)

    def _features(self, move: Move) -> Iterator[Hashable]:
        things = [(slot, own) for slot, thing in move.aim.items() if isinstance(thing, Move) for own in thing.lineage]
        states = [None, *((slot, *state) for slot, thing in things for state in self._states.get(thing, {}).items())]
        given = [None, *_chosen(move)]
        yield from ((move.command, state, value) for state in states for value in given)
        yield from ((move.command, slot, _class_of(value)) for slot, value in move.values.items())
        yield move.command, len(move.targets)
        yield from (
            (move.command, slot, "old") for slot, value in move.values.items() if markers_of(value) & move.borrowed
        )


def _chosen(move: Move) -> list[tuple[Slot, Any]]:
    return [(slot, own) for slot, own in move.values.items() if own is not None and (slot.choices or type(own) is bool)]


def _class_of(value: Any) -> Any:
    """Whether it is left out, and for a number whether it is 0, 1, small or large."""
    if type(value) not in (int, float):
        return "given" if value is not None else None
    return value if value in (0, 1) else "small" if value in SMALL_NUMBERS else "large"
