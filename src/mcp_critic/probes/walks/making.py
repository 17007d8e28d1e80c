"""Making up moves: the things that a command is aimed at, and random values for its fields."""

import random
from typing import Any, TypeAlias

from mcp_critic.probes.state import field_hints, hints
from mcp_critic.probes.state.model import Model
from mcp_critic.probes.state.records import tokens_in
from mcp_critic.probes.state.sender import Values
from mcp_critic.probes.state.slots import Slot, least_numbers
from mcp_critic.probes.traces.commands import Command
from mcp_critic.probes.walks.walk import Move, Walk

_TIGHT = 5
SMALL_NUMBERS = (1, 2, 3, 5)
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


class MoveMaker:
    """Makes up moves, without regard to what has been tried."""

    def __init__(self, model: Model, chance: random.Random) -> None:
        self._model = model
        self._random = chance
        self._seconds: dict[Slot, Slot] = {}
        self.is_tight = False
        """Whether calls are to get in each other's way, by small capacities and by texts that are used again."""

    def _happens(self, event: str) -> bool:
        return self._random.random() < _CHANCES[event]

    def moves(self, walk: Walk, command: Command, count: int, removed: set[Move]) -> list[Move]:
        """Few of them name a thing that has been `removed`. There are none if the command has nothing to work on."""
        turn, aims = self._model.next_turn(command.form), (self._aim(walk, command, removed) for _ in range(count))
        return [self._move(walk, command, aim, turn) for aim in aims if aim is not None]

    def _aim(self, walk: Walk, command: Command, removed: set[Move]) -> Aim | None:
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
                free = [own for own in free if own in prepared or removed.isdisjoint(own.lineage)]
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
            small = [*least_numbers([slot]).values(), *filter(slot.takes, SMALL_NUMBERS)]
            return self._random.choice([*small, usual, usual])
        if slot.takes_lines or not (self.is_tight and self._happens(reuse)):
            return usual
        given = (item for step in walk.steps for item in step.move.values.items() if tokens_in(item[1]))
        earlier = [value for own, value in given if own.stem == slot.stem.removeprefix("new_") and slot.takes(value)]
        return self._random.choice(earlier or [usual])
