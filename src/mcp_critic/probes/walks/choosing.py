"""Choosing a walk's next move: of a few random ones, that which tries the most that is new."""

import random
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, TypeAlias

from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, least_numbers
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.walks.walk import Move, Step, Walk

_CANDIDATES = 10
_LEAST_USES = 14
_NOVELTY_AFTER_A_FAILURE = 0.3
_MOST_PROMISE = 6
_TIGHT = 5
_SMALL_NUMBERS = (1, 2, 3, 5)
_CHANCES = {
    "field": 0.5,
    "usual field": 0.85,
    "usual number": 0.4,
    "second item": 0.4,
    "dry run": 0.3,
    "old second item": 0.7,
    "old text": 0.25,
    "another parent": 0.3,
    "removed thing": 0.03,
}

Aim: TypeAlias = dict[Slot, Move | int]


class Chooser:
    """Remembers which values each command has been given, on things in which states."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._random = random.Random(model.caller.new_marker())
        self._novelty: dict[Hashable, float] = {}
        self._seen_at_work: set[Hashable] = set()
        self._successes: Counter[Command] = Counter()
        self._promise: dict[Command, float] = {}
        self._states: dict[Move, dict[Hashable, Any]] = {}
        self._removed: set[Move] = set()
        self._seconds: dict[Slot, Slot] = {}
        self.uses: Counter[Command] = Counter()
        self.is_tight = False
        """Whether calls are to get in each other's way, by small capacities and by texts that are used again."""

    def _happens(self, event: str) -> bool:
        return self._random.random() < _CHANCES[event]

    def next_move(self, walk: Walk, commands: Sequence[Command]) -> Move | None:
        """A command gets more turns while it has much that is new to try. None once no command has any."""

        def turns(command: Command) -> float:
            return (self.uses[command] + self._random.random()) / (2 + self._promise.get(command, 0))

        for command in sorted(commands, key=turns):
            turn, aims = self._model.next_turn(command.form), (self._aim(walk, command) for _ in range(_CANDIDATES))
            moves = [self._move(walk, command, aim, turn) for aim in aims if aim is not None]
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
            self._seen_at_work.update(self._features(move) if step.done.worked else ())
            for feature in {*self._features(move)}:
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
        yield from ((move.command, slot, "old") for slot, value in move.values.items() if move.borrows(value))

    def _aim(self, walk: Walk, command: Command) -> Aim | None:
        """A parent that it names beside a record is mostly that record's, and two like slots get two things."""
        aim: Aim = {}
        prepared = [thing for own in walk.made(command.after) for thing in own.things]
        for slot, source in command.sources_by_depth:
            taken = [aim[other] for other in aim if command.sources[other] == source]
            if source.command is None:
                aim[slot] = len(taken)
                continue
            free = [own for own in walk.made(source.command) if own not in taken]
            if not self._happens("removed thing"):
                free = [own for own in free if own in prepared or self._removed.isdisjoint(own.lineage)]
            if not free:
                return None
            known = (own for thing in aim.values() if isinstance(thing, Move) for own in thing.lineage)
            parent = next((own for own in known if own in free), None)
            if parent and not (hints.moves(command.operation) or self._happens("another parent")):
                aim[slot] = parent
            else:
                aim[slot] = self._random.choice(free + 3 * [own for own in free if own in prepared])
        return aim

    def _move(self, walk: Walk, command: Command, aim: Aim, turn: int) -> Move:
        """With some of its optional fields, each with a random value."""
        marker = self._model.caller.new_marker()
        values: dict[Slot, Any] = dict.fromkeys(command.fields)
        for slot in self._free_slots(command):
            is_needed = slot.is_required or slot in command.form.needed
            if is_needed or self._happens("usual field" if slot in command.fields else "field"):
                usual = command.form.value(slot, turn, self._model.token(marker))
                values[slot] = self._value(walk, command, slot, usual)
        if self._happens("second item"):
            values |= self._second_items(walk, command, values, marker)
        if self._happens("dry run"):
            values |= {slot: True for slot in command.form.optional if field_hints.is_dry_run(slot.field)}
        return Move(command, aim, values, marker)

    def _second_items(self, walk: Walk, command: Command, values: Values, marker: str) -> dict[Slot, Any]:
        """For each list that names no thing. A call may be refused for its second item after it has done the first."""
        named = {slot.list_at for slot in command.sources}
        given = [slot for slot, value in values.items() if value is not None and slot.item == 0]
        taken = {slot.field.location for slot in values}
        turn, found = self._model.next_turn(command.form), {}
        for slot in (own for own in given if own.list_at not in named):
            second = self._seconds.setdefault(slot, slot.as_second_item())
            if second.field.location not in taken:
                found[second] = self._value(
                    walk, command, slot, command.form.value(slot, turn, self._model.token(marker)), "old second item"
                )
        return found

    def creation(self, command: Command, aim: Aim, attempt: int) -> Move:
        """For a thing to work on. A later attempt has the least numbers, and then only the required fields."""
        marker, turn = self._model.caller.new_marker(), self._model.next_turn(command.form)
        values = {slot: command.form.value(slot, turn, self._model.token(marker)) for slot in command.fields}
        least = 1 if attempt or command.takes_least else _TIGHT if self.is_tight else None
        values |= {slot: least for slot in command.amounts if least and slot.takes(least)}
        # A choice that is left out gives the state in which records usually begin.
        for slot in (own for own in command.form.optional if own in values and own not in command.form.needed):
            if attempt > 1 or (slot.shape in ("choice", "flag") and not self._happens("field")):
                values[slot] = None
        return Move(command, aim, values, marker, is_watched=False)

    def _free_slots(self, command: Command) -> list[Slot]:
        if command.kind:
            return command.fields
        kinds = self._model.layout.kinds
        others = (slot for slot in command.form.optional if slot not in command.sources and slot not in command.fields)
        usable = (slot for slot in others if slot.shape != "fixed" and not slot.field.is_reference)
        return [*command.fields, *(slot for slot in usable if not any(own.is_scoped_by(slot) for own in kinds))]

    def _value(self, walk: Walk, command: Command, slot: Slot, usual: Any, reuse: str = "old text") -> Any:
        if slot.shape == "choice":
            return self._random.choice(slot.choices)
        if slot.shape == "flag":
            return self._random.choice((True, False)) and not field_hints.is_dry_run(slot.field)
        if slot.shape == "number":
            if slot in command.amounts and self._happens("usual number"):
                return command.amount(slot, 0)
            small = [*least_numbers([slot]).values(), *filter(slot.takes, _SMALL_NUMBERS)]
            return self._random.choice([*small, usual, usual])
        if slot.takes_lines or not (self.is_tight and self._happens(reuse)):
            return usual
        given = (item for step in walk.steps for item in step.move.values.items() if tokens_in(item[1]))
        earlier = [value for own, value in given if own.stem == slot.stem.removeprefix("new_") and slot.takes(value)]
        return self._random.choice(earlier or [usual])


def _chosen(move: Move) -> list[tuple[Slot, Any]]:
    return [(slot, own) for slot, own in move.values.items() if own is not None and (slot.choices or type(own) is bool)]


def _class_of(value: Any) -> Any:
    """Whether it is left out, and for a number whether it is 0, 1, small or large."""
    if type(value) not in (int, float):
        return "given" if value is not None else None
    return value if value in (0, 1) else "small" if value in _SMALL_NUMBERS else "large"
